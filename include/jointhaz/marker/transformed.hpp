// The link through a nonlinear function of the marker.
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>

#include "jointhaz/marker/slope_and_area.hpp"

namespace jointhaz {
namespace detail {

/// g'(m(t)) m'(t).
template <marker Outer, marker Inner>
struct chained_slope {
  using scalar_type = promote_t<scalar_of<Outer>, scalar_of<Inner>>;

  Outer outer;
  Inner inner;

  template <scalar Time>
  [[nodiscard]] promote_t<scalar_type, Time> value(const Time& t) const {
    return weighted<promote_t<scalar_type, Time>>(inner.value(t), outer.value(t));
  }

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return std::min(detail::next_breakpoint(outer, t), detail::next_breakpoint(inner, t));
  }
};

template <marker M, class Transform>
struct transformed_marker : marker_adaptor<M> {
  using scalar_type = plain_t<std::invoke_result_t<const Transform&, const scalar_of<M>&>>;
  static constexpr bool holds_user_function = true;

  Transform transform;

  template <scalar Time>
  [[nodiscard]] auto value(const Time& t) const {
    const auto m = this->inner.value(t);
    return plain_t<decltype(transform(m))>(transform(m));
  }

  template <class Own = Transform>
    requires requires(const Own& g) { g.differentiated(); }
  [[nodiscard]] auto slope() const {
    using Outer = transformed_marker<M, decltype(transform.differentiated())>;
    return chained_slope<Outer, decltype(slope_of(this->inner))>{{{this->inner}, transform.differentiated()},
                                                                 slope_of(this->inner)};
  }

  /// The transform can make a pulse of a smooth marker, so the result is examined as well as the argument.
  template <scalar R>
  [[nodiscard]] auto examined(const examination<R>& how) const {
    const auto same = [this](const auto& m) { return transform(m); };
    using Inner = decltype(detail::examined(this->inner, how));
    return examined_marker{transformed_marker<Inner, decltype(same)>{{detail::examined(this->inner, how)}, same}, how};
  }
};

}  // namespace detail

/// transform(m(t)).
template <marker M, std::invocable<const scalar_of<M>&> Transform>
[[nodiscard]] detail::transformed_marker<M, Transform> transformed(const M& m, Transform transform) {
  return {{m}, std::move(transform)};
}

}  // namespace jointhaz
