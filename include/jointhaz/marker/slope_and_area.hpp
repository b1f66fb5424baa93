// The links that take a marker's slope, its area or its time average. A marker that knows the answer provides
// slope(), area() or average(); for any other it is found numerically, to near rounding.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

#include "jointhaz/marker/examined.hpp"

namespace jointhaz {
namespace detail {

/// The cuts that an examination adds to the inner marker would only narrow the windows, and so cost digits.
template <marker M, marker Declared>
struct examined_slope : marker_adaptor<M> {
  const Declared* declared;

  template <scalar Time>
  [[nodiscard]] marker_value_t<M, Time> value(const Time& t) const {
    return numerical_derivative<marker_value_t<M, Time>>(path_of{this->inner}, *declared, t);
  }
};

template <marker M>
struct numerical_slope : marker_adaptor<M> {
  template <scalar Time>
  [[nodiscard]] marker_value_t<M, Time> value(const Time& t) const {
    return numerical_derivative<marker_value_t<M, Time>>(path_of{this->inner}, this->inner, t);
  }

  template <scalar R>
  [[nodiscard]] auto examined(const examination<R>& how) const {
    return examined_slope<decltype(detail::examined(this->inner, how)), M>{{detail::examined(this->inner, how)},
                                                                           &this->inner};
  }
};

template <marker M>
struct numerical_area : marker_adaptor<M> {
  template <scalar Time>
  [[nodiscard]] marker_value_t<M, Time> value(const Time& t) const {
    using R = marker_value_t<M, Time>;
    return over_examined<R>(static_cast<real_t<R>>(primal(t)),
                            [&](const auto& m) { return numerical_integral<R>(path_of{m}, m, t); });
  }

  template <std::size_t Count, std::size_t N>
    requires std::same_as<scalar_of<M>, double>
  [[nodiscard]] std::array<double, N> value_at_nodes(const std::array<double, N>& t) const {
    return over_examined<double>(as_eigen(t).maxCoeff(),
                                 [&](const auto& m) { return numerical_integrals(path_of{m}, m, t); });
  }

  template <scalar R>
  [[nodiscard]] auto examined(const examination<R>& how) const {
    return numerical_area<decltype(detail::examined(this->inner, how))>{
        {detail::examined(this->inner, how.from_zero())}};
  }

  /// integrate(the marker), examined up to `to` unless an enclosing integral has seen to that.
  template <scalar R, class Integrate>
  [[nodiscard]] auto over_examined(const real_t<R>& to, const Integrate& integrate) const {
    if constexpr (detail::holds_user_function<M>()) {
      findings found;
      return integrate_examined(
          examination<R>{real_t<R>{0}, to, calculus_tolerance<R>()}, found,
          [this](const examination<R>& how) { return detail::examined(this->inner, how); }, integrate);
    } else {
      return integrate(this->inner);
    }
  }

  [[nodiscard]] const M& slope() const { return this->inner; }
};

template <marker M, marker Area>
struct average_from_area : marker_adaptor<M> {
  Area total;

  template <scalar Time>
  [[nodiscard]] marker_value_t<M, Time> value(const Time& t) const {
    using R = marker_value_t<M, Time>;
    return primal(t) == 0 ? as<R>(this->inner.value(t)) : R(as<R>(total.value(t)) / operand<R>(t));
  }

  template <std::size_t Count, std::size_t N>
    requires std::same_as<scalar_of<M>, double>
  [[nodiscard]] std::array<double, N> value_at_nodes(const std::array<double, N>& t) const {
    std::array<double, N> values = detail::value_at_nodes<Count>(total, t);
    as_eigen(values) /= as_eigen(t);
    return values;
  }

  /// Even a polynomial's area, divided by t, may need resolving on its own. The inner marker is read at 0 alone.
  template <scalar R>
  [[nodiscard]] auto examined(const examination<R>& how) const {
    average_from_area<marker_reference<M>, decltype(detail::examined(total, how))> average{
        {{&this->inner}}, detail::examined(total, how)};
    if constexpr (hides_partials<R> && !detail::holds_user_function<M>()) {
      return examined_marker{std::move(average), how};
    } else {
      return average;
    }
  }

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return std::min(detail::next_breakpoint(this->inner, t), detail::next_breakpoint(total, t));
  }
};

}  // namespace detail

/// m'(t). At a breakpoint it is the slope just after; jumps add nothing.
template <marker M>
[[nodiscard]] auto slope_of(const M& m) {
  if constexpr (requires {
                  { m.slope() } -> marker;
                }) {
    return m.slope();
  } else {
    static_assert(!detail::offers_slope<M>, "slope() must be const, take no arguments and return a marker");
    return detail::numerical_slope<M>{{m}};
  }
}

/// The integral of m over [0, t].
template <marker M>
[[nodiscard]] auto area_under(const M& m) {
  if constexpr (requires {
                  { m.area() } -> marker;
                }) {
    return m.area();
  } else {
    static_assert(!detail::offers_area<M>, "area() must be const, take no arguments and return a marker");
    return detail::numerical_area<M>{{m}};
  }
}

/// The mean of m over [0, t], and m(0) at 0.
template <marker M>
[[nodiscard]] auto time_average(const M& m) {
  if constexpr (requires {
                  { m.average() } -> marker;
                }) {
    return m.average();
  } else {
    static_assert(!detail::offers_average<M>, "average() must be const, take no arguments and return a marker");
    return detail::average_from_area<M, decltype(area_under(m))>{{m}, area_under(m)};
  }
}

}  // namespace jointhaz
