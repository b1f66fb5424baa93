// A non-negative number held as factor * exp(exponent).
#pragma once

#include <cmath>
#include <limits>

#include "jointhaz/core/scalar.hpp"

namespace jointhaz {
namespace detail {

/// exp(x) is a normal number, with room to spare, for |x| up to this.
template <scalar T>
[[nodiscard]] constexpr real_t<T> exp_range() {
  return static_cast<real_t<T>>(0.68 * static_cast<double>(std::numeric_limits<real_t<T>>::max_exponent));
}

/// exp(x), where an overflow or an infinite x leaves no NaN in the derivatives.
template <scalar T>
[[nodiscard]] T saturating_exp(const T& x) {
  using std::exp;
  if constexpr (dual<T> && !taped<T>) {
    const real_t<T> value = exp(primal(x));
    if (value == 0 || !is_finite(value)) return T(value);
  }
  return exp(x);
}

}  // namespace detail

/// Gives an integral and its logarithm for one elementary function each, and never overflows on the way.
template <scalar T>
struct scaled {
  T factor = detail::as<T>(0);
  T exponent = detail::as<T>(0);

  [[nodiscard]] static scaled infinite() { return {detail::as<T>(1), T(detail::infinity<T>())}; }

  [[nodiscard]] T log() const {
    using std::log;
    if (primal(factor) == 0) return T(-detail::infinity<T>());
    const T log_factor = log(factor);
    return log_factor + exponent;
  }

  [[nodiscard]] T value() const {
    using std::exp;
    if (detail::magnitude(exponent) > detail::exp_range<T>()) [[unlikely]] {
      return detail::saturating_exp(log());
    }
    const T scale = exp(exponent);
    return factor * scale;
  }

  /// This number times exp(shift).
  template <scalar U>
  [[nodiscard]] scaled<promote_t<T, U>> times_exp(const U& shift) const {
    using R = promote_t<T, U>;
    return {detail::as<R>(factor), detail::as<R>(exponent) + detail::operand<R>(shift)};
  }

  [[nodiscard]] friend scaled operator+(const scaled& a, const scaled& b) {
    if (a.is_zero()) return b.is_zero() ? scaled{a.factor + b.factor, b.exponent} : b;
    if (b.is_zero()) return a;
    const bool a_leads = primal(a.exponent) >= primal(b.exponent);
    const scaled& large = a_leads ? a : b;
    const scaled& small = a_leads ? b : a;
    if (!detail::is_finite(large.exponent)) return large;
    const T share = scaled{small.factor, small.exponent - large.exponent}.value();
    return {large.factor + share, large.exponent};
  }

  /// For a > b, where the two do not nearly cancel.
  [[nodiscard]] friend scaled operator-(const scaled& a, const scaled& b) {
    if (b.is_zero() || !detail::is_finite(a.exponent)) return a;
    const T share = scaled{b.factor, b.exponent - a.exponent}.value();
    return {a.factor - share, a.exponent};
  }

 private:
  [[nodiscard]] bool is_zero() const { return primal(factor) == 0 || primal(exponent) == -detail::infinity<T>(); }
};

namespace detail {

template <scalar T>
[[nodiscard]] const scaled<T>& to_scaled(const scaled<T>& x) {
  return x;
}

template <scalar T>
[[nodiscard]] scaled<plain_t<T>> to_scaled(const T& x) {
  using R = plain_t<T>;
  return primal(x) == infinity<T>() ? scaled<R>::infinite() : scaled<R>{as<R>(x), as<R>(0)};
}

}  // namespace detail
}  // namespace jointhaz
