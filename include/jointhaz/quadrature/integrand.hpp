// What a quadrature policy is given, and what it returns.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <utility>

#include "jointhaz/core/breakpoints.hpp"
#include "jointhaz/core/concepts.hpp"

namespace jointhaz {

/// The positive function power * t^(power - 1) * exp(log_smooth_part(t)), with `next_breakpoint(t)`.
/// `singular` says whether the power is there at all; if not, it is 1.
template <scalar Power, class LogSmooth, class Breakpoints, bool Singular>
struct integrand {
  static constexpr bool singular = Singular;

  Power power;
  LogSmooth log_smooth_part;
  const Breakpoints& breakpoints;

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return detail::next_breakpoint(breakpoints, t);
  }

  /// The logarithm of the whole function, for t > 0.
  template <scalar Time>
  [[nodiscard]] auto log_value(const Time& t) const {
    using std::log;
    using R = promote_t<Power, Time, decltype(log_smooth_part(t))>;
    auto result = detail::as<R>(log_smooth_part(t));
    if constexpr (Singular) {
      const auto exponent = detail::as<R>(power);
      result += R(log(exponent) + (exponent - real_t<R>{1}) * detail::operand<R>(Time(log(t))));
    }
    return result;
  }
};

/// exp(log_value(t)), split at the breakpoints of another object, which must outlive the result.
template <class LogValue, class Breakpoints>
[[nodiscard]] integrand<int, LogValue, Breakpoints, false> make_integrand(LogValue log_value,
                                                                          const Breakpoints& breakpoints) {
  return {1, std::move(log_value), breakpoints};
}

/// The same, times power * t^(power - 1).
template <scalar Power, class LogSmooth, class Breakpoints>
[[nodiscard]] integrand<Power, LogSmooth, Breakpoints, true> make_integrand(const Power& power, LogSmooth log_smooth,
                                                                            const Breakpoints& breakpoints) {
  return {power, std::move(log_smooth), breakpoints};
}

template <scalar T>
struct integral {
  scaled<T> estimate;
  real_t<T> relative_error{};
  std::size_t evaluations = 0;

  [[nodiscard]] T value() const { return estimate.value(); }

  /// The estimated absolute error of value().
  [[nodiscard]] real_t<T> error() const {
    return relative_error == 0 ? relative_error : real_t<T>{relative_error * primal(value())};
  }
};

namespace detail {

template <class F, class Time>
using integral_scalar_t = promote_t<decltype(F::power), Time,
                                    decltype(std::declval<const F&>().log_smooth_part(std::declval<const Time&>()))>;

/// Stands for any integrand in the concept below.
using example_integrand = integrand<double, double (*)(double), smooth_everywhere, true>;

}  // namespace detail

/// integrate(f, from, to) returns an `integral`, for 0 <= from <= to <= infinity.
template <class P>
concept quadrature_policy = requires(const P& policy, const detail::example_integrand& f, double t) {
  { policy.integrate(f, t, t) } -> std::same_as<integral<double>>;
};

}  // namespace jointhaz
