// A number with its derivative in one variable, for the slope of a function of the user's.
#pragma once

#include <cmath>
#include <compare>
#include <concepts>
#include <type_traits>
#include <utility>

#include "jointhaz/core/elementary.hpp"

namespace jointhaz {
namespace detail {

/// Its functions are found unqualified. A tie in a comparison is settled by the derivatives, so at a corner a function
/// takes the branch that holds just after it.
template <class T>
struct tangent {
  using Real = real_t<T>;

  T value = as<T>(0);
  T slope = as<T>(0);

  tangent() = default;
  tangent(T at, T derivative) : value{std::move(at)}, slope{std::move(derivative)} {}

  template <class U>
    requires(!std::same_as<U, tangent> && scalar<U> && derivative_order<U> <= derivative_order<T>)
  tangent(const U& constant) : value{as<T>(constant)} {}

  friend tangent operator+(const tangent& a) { return a; }
  friend tangent operator-(const tangent& a) { return {-a.value, -a.slope}; }
  friend tangent operator+(const tangent& a, const tangent& b) { return {a.value + b.value, a.slope + b.slope}; }
  friend tangent operator-(const tangent& a, const tangent& b) { return {a.value - b.value, a.slope - b.slope}; }
  friend tangent operator*(const tangent& a, const tangent& b) {
    return {a.value * b.value, weighted<T>(a.slope, b.value) + weighted<T>(b.slope, a.value)};
  }
  friend tangent operator/(const tangent& a, const tangent& b) {
    const T ratio = a.value / b.value;
    return {ratio, T(a.slope - weighted<T>(ratio, b.slope)) / b.value};
  }
  tangent& operator+=(const tangent& b) { return *this = *this + b; }
  tangent& operator-=(const tangent& b) { return *this = *this - b; }
  tangent& operator*=(const tangent& b) { return *this = *this * b; }
  tangent& operator/=(const tangent& b) { return *this = *this / b; }

  friend std::partial_ordering operator<=>(const tangent& a, const tangent& b) {
    const bool is_tied = primal(a.value) == primal(b.value);
    const Real x = primal(is_tied ? a.slope : a.value);
    const Real y = primal(is_tied ? b.slope : b.value);
    if (x == y) return std::partial_ordering::equivalent;
    if (x < y) return std::partial_ordering::less;
    return x > y ? std::partial_ordering::greater : std::partial_ordering::unordered;
  }
  friend bool operator==(const tangent& a, const tangent& b) { return std::is_eq(a <=> b); }

  /// f(x), given f and f' at the value.
  [[nodiscard]] tangent chain(const T& f, const T& derivative) const { return {f, weighted<T>(slope, derivative)}; }

  friend tangent exp(const tangent& x) {
    const T f = saturating_exp(x.value);
    return x.chain(f, f);
  }
  friend tangent expm1(const tangent& x) { return x.chain(exp_minus_one(x.value), saturating_exp(x.value)); }
  friend tangent log1p(const tangent& x) { return x.chain(log_one_plus(x.value), Real{1} / T(x.value + Real{1})); }
  friend tangent log(const tangent& x) {
    using std::log;
    return x.chain(log(x.value), Real{1} / x.value);
  }
  friend tangent sqrt(const tangent& x) {
    using std::sqrt;
    const T f = sqrt(x.value);
    return x.chain(f, Real{0.5} / f);
  }
  friend tangent sin(const tangent& x) {
    using std::cos, std::sin;
    return x.chain(sin(x.value), cos(x.value));
  }
  friend tangent cos(const tangent& x) {
    using std::cos, std::sin;
    return x.chain(cos(x.value), -T(sin(x.value)));
  }
  friend tangent atan(const tangent& x) {
    using std::atan;
    return x.chain(atan(x.value), Real{1} / T(T(x.value * x.value) + Real{1}));
  }
  friend tangent tanh(const tangent& x) {
    using std::cosh, std::tanh;
    const T inverse = Real{1} / T(cosh(x.value));
    return x.chain(tanh(x.value), inverse * inverse);
  }
  friend tangent erfc(const tangent& x) {
    using std::acos, std::erfc, std::sqrt;
    return x.chain(erfc(x.value), saturating_exp(T(-x.value * x.value)) * Real{-2 / sqrt(acos(Real{-1}))});
  }
  friend tangent erf(const tangent& x) {
    using std::erf;
    return {erf(x.value), -erfc(x).slope};
  }
  friend tangent pow(const tangent& base, const tangent& power) {
    using std::log, std::pow;
    const T f = pow(base.value, power.value);
    tangent result = base.chain(f, weighted<T>(power.value, T(pow(base.value, T(power.value - Real{1})))));
    if (primal(base.value) > 0) result.slope += T(T(f * T(log(base.value))) * power.slope);
    return result;
  }
  friend tangent floor(const tangent& x) {
    using std::floor;
    const tangent whole{Real{floor(primal(x.value))}};
    return x < whole ? whole - 1 : whole;
  }

  friend tangent ceil(const tangent& x) { return -floor(-x); }
  friend tangent fmod(const tangent& a, const tangent& b) { return a - b * (a / b < 0 ? ceil(a / b) : floor(a / b)); }
  friend tangent tan(const tangent& x) { return sin(x) / cos(x); }
  friend tangent sinh(const tangent& x) { return (expm1(x) - expm1(-x)) / 2; }
  friend tangent cosh(const tangent& x) { return (exp(x) + exp(-x)) / 2; }
  friend tangent log2(const tangent& x) { return log(x) / log(tangent{2}); }
  friend tangent log10(const tangent& x) { return log(x) / log(tangent{10}); }
  friend tangent abs(const tangent& x) { return x < 0 ? -x : x; }
  friend tangent fabs(const tangent& x) { return abs(x); }
  friend tangent fmax(const tangent& a, const tangent& b) { return a < b ? b : a; }
  friend tangent fmin(const tangent& a, const tangent& b) { return b < a ? b : a; }
};

}  // namespace detail

template <class T>
struct scalar_traits<detail::tangent<T>> : detail::traits_base<detail::tangent<T>, real_t<T>, 1 + derivative_order<T>> {
  static constexpr bool replayed = detail::taped<T>;
  static real_t<T> primal(const detail::tangent<T>& x) { return jointhaz::primal(x.value); }
};

}  // namespace jointhaz
