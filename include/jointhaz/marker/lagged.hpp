// The link that looks back in time.
#pragma once

#include "jointhaz/marker/polynomial_marker.hpp"
#include "jointhaz/marker/weighted_sum.hpp"

namespace jointhaz {
namespace detail {

/// `before` until the lag, and inner(t - lag) from then on.
template <marker M>
struct delayed_marker {
  static_assert(check_marker_members<M>());

  using scalar_type = scalar_of<M>;
  static constexpr bool holds_user_function = detail::holds_user_function<M>();

  M inner;
  real_t<scalar_type> lag;
  scalar_type before;

  template <scalar Time>
  [[nodiscard]] marker_value_t<M, Time> value(const Time& t) const {
    using R = marker_value_t<M, Time>;
    return primal(t) < lag ? as<R>(before) : as<R>(inner.value(earlier(t)));
  }

  /// Adding the lag back can round a knot to t or below it, and that knot is then already behind.
  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    const auto shift = static_cast<Real>(lag);
    if (t < shift) return shift;
    Real knot = detail::next_breakpoint(inner, Real{t - shift});
    while (is_finite(knot) && knot + shift <= t) knot = detail::next_breakpoint(inner, knot);
    return knot + shift;
  }

  template <scalar Time>
    requires piecewise_linear<M>
  [[nodiscard]] line<marker_value_t<M, Time>> line_over(const Time& from, const Time& to) const {
    using R = marker_value_t<M, Time>;
    if (primal(from) < lag) return {as<R>(before), as<R>(0)};
    const auto part = inner.line_over(earlier(from), earlier(to));
    return {as<R>(part.start), as<R>(part.slope)};
  }

  [[nodiscard]] auto slope() const { return from_zero(slope_of(inner)); }

  /// The area of `before` throughout, plus that of the marker's excess over it once the lag has passed.
  [[nodiscard]] auto area() const {
    const auto held = constant_marker<scalar_type>{before}.area();
    return weighted_sum(1, held, 1, from_zero(weighted_sum(1, area_under(inner), -1, held)));
  }

  template <scalar R>
  [[nodiscard]] auto examined(const examination<R>& how) const {
    return delayed_marker<decltype(detail::examined(inner, how))>{
        detail::examined(inner, how.earlier(static_cast<real_t<R>>(lag))), lag, before};
  }

  template <scalar Time>
  [[nodiscard]] Time earlier(const Time& t) const {
    return t - static_cast<real_t<Time>>(lag);
  }

  template <marker Other>
  [[nodiscard]] delayed_marker<Other> from_zero(const Other& other) const {
    return {other, lag, as<scalar_of<Other>>(0)};
  }
};

}  // namespace detail

/// m(t - lag), held at m(0) before then.
template <marker M>
[[nodiscard]] detail::delayed_marker<M> lagged(const M& m, const real_t<scalar_of<M>>& lag) {
  return {m, detail::require_finite_non_negative("lagged", "lag", lag),
          detail::as<scalar_of<M>>(m.value(real_t<scalar_of<M>>{0}))};
}

}  // namespace jointhaz
