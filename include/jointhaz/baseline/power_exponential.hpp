// The integral of rho u^(rho - 1) exp(rate (u - from)) over [from, to], at every shape, rate and interval.
//
// Each method below is used only where its terms do not cancel, and is smooth in its arguments, so that dual numbers
// pass through it. Boost's 1F1 and incomplete gammas branch on exact values, which loses derivatives.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <utility>

#include "jointhaz/core/elementary.hpp"

namespace jointhaz::detail {

/// 1 - (from / to)^power, for 0 < from <= to.
template <scalar T>
[[nodiscard]] T one_minus_power_of_ratio(const T& from, const T& to, const T& power) {
  using std::log;
  const bool far_apart = primal(from) < epsilon<T>() * primal(to);
  const T log_ratio = far_apart ? T(T(log(to)) - T(log(from))) : log_one_plus(T(T(to - from) / from));
  return -exp_minus_one(T(-power * log_ratio));
}

/// An interval is narrow when its half-width is at most this share of its middle.
inline constexpr double narrow_width = 1.0 / 3;

template <scalar T>
class power_exponential {
 public:
  power_exponential(T rho, T rate) : rho_{std::move(rho)}, rate_{std::move(rate)} {}

  [[nodiscard, gnu::noinline]] scaled<T> integral(const T& from, const T& to) const {
    const Real z = primal(rate_) * primal(to);
    if (!is_finite(to) && primal(rate_) >= 0) return scaled<T>::infinite();
    if (z == infinity<T>()) return scaled<T>::infinite();
    if (is_narrow(from, to)) return narrow(from, to);
    if (z >= -small_drift() && z <= series_limit()) return power_series(from, to);
    if (z > 0) return lower_difference(from, to);

    // A falling exponential: each side of the mode is the difference of its own small tail.
    const Real mode = std::max(primal(rho_), small_drift()) + (primal(from) == 0 ? Real{6} : Real{0});
    const Real pivot = mode / -primal(rate_);
    if (primal(from) >= pivot) return upper_difference(from, to);
    if (primal(to) <= pivot) return lower_difference(from, to);
    if constexpr (std::floating_point<T>) {
      if (from == 0 && rho_ < 30) return scaled<T>{std::tgamma(rho_ + 1), -rho_ * std::log(-rate_)} - upper(from, to);
    }
    const auto split = as<T>(pivot);
    const scaled<T> before = is_narrow(from, split)  ? narrow(from, split)
                             : mode <= small_drift() ? power_series(from, split)
                                                     : lower_difference(from, split);
    const scaled<T> after = is_narrow(split, to) ? narrow(split, to) : upper_difference(split, to);
    return before + after.times_exp(T(rate_ * (split - from)));
  }

 private:
  using Real = real_t<T>;

  /// The power series alternates below z = 0, and cancels little down to minus this.
  [[nodiscard]] static Real small_drift() { return Real{1.5}; }

  /// Beyond this z the hazard near 0 is lost in rounding beside that near the end, as `lower`'s fraction needs.
  [[nodiscard]] Real series_limit() const {
    using std::log;
    const Real digits = static_cast<Real>(std::numeric_limits<Real>::digits) * Real{0.75} + 8;
    return primal(rho_) < static_cast<Real>(0.01) ? Real{digits - log(primal(rho_))} : digits;
  }

  /// Whether the logarithm of the integrand is flat enough for `narrow` to be quick and to lose no digits.
  [[nodiscard]] bool is_narrow(const T& from, const T& to) const {
    if (!is_finite(to) || primal(from) == 0) return false;
    const Real half = (primal(to) - primal(from)) / 2;
    const Real w = half / (primal(from) + half);
    const Real drift = primal(rate_) * half;
    return w <= narrow_width && magnitude(Real{(primal(rho_) - 1) * w + drift}) <= 2 && magnitude(Real{drift * w}) <= 1;
  }

  /// By the Taylor series of y = (1 + w v)^(rho - 1) exp(drift v) on [-1, 1]:
  /// (n + 1) y_(n+1) = ((rho - 1 - n) w + drift) y_n + drift w y_(n-1).
  [[nodiscard]] scaled<T> narrow(const T& from, const T& to) const {
    using std::log;
    const T half = (to - from) / Real{2};
    const T middle = from + half;
    const T w = half / middle;
    const T drift = rate_ * half;
    const T tilt = (rho_ - Real{1}) * w + drift;
    const T bend = drift * w;
    T odd = tilt;
    T even = (T(tilt - w) * odd + bend) * Real{0.5};
    T mean = even / Real{3} + Real{1};
    Real hidden{dual<T> ? 1 : 0};  // The derivative in rho falls as w^n even where every y_n is 0.
    convergence<T> series;
    for (Real n{2}; !series.reached((magnitude(odd) + magnitude(even) + hidden) / 8, Real{1}); n += 2) {
      odd = (T(tilt - w * n) * even + bend * odd) * Real{1 / (n + 1)};
      even = (T(tilt - w * Real{n + 1}) * odd + bend * even) * Real{1 / (n + 2)};
      mean += T(even * Real{1 / (n + 3)});
      hidden *= primal(w) * primal(w);
    }
    return {rho_ * w * mean * Real{2}, rho_ * T(log(middle)) + drift};
  }

  /// to^rho sum_n rho / (rho + n) z^n / n! (1 - r^(rho + n)), with z = rate to and r = from / to.
  [[nodiscard]] scaled<T> power_series(const T& from, const T& to) const {
    using std::log;
    const T z = rate_ * to;
    const T log_to = log(to);
    const T ratio = from / to;
    const T gap = (to - from) / to;
    T span = primal(from) == 0 ? as<T>(1) : one_minus_power_of_ratio(from, to, rho_);  // 1 - r^(rho + n)
    T sum = span;
    T power = rho_;
    convergence<T> series;
    for (Real n{1};; ++n) {
      const T shape = rho_ + n;
      const T share = Real{1} / T(shape * n);  // One division serves both.
      const T last = power * z;
      power = last * T(share * shape);
      span = span * ratio + gap;
      const T term = last * T(share * span);
      sum += term;
      if (n > magnitude(z) && series.reached(magnitude(term), magnitude(sum))) break;
    }
    return {sum, rho_ * log_to - rate_ * from};
  }

  /// 1 / (b_0 + a_1 / (b_1 + a_2 / ...)) with b_n = first + n step, by Steed's method. Convergence is judged as if
  /// no |a_n| were below n: at a whole shape one vanishes and ends the value, but not its derivatives.
  template <class Numerator>
  [[nodiscard]] static T continued_fraction(const T& first, const Real& step, const Numerator& numerator) {
    T ratio = Real{1} / first;
    T change = ratio;
    T sum = ratio;
    Real bound = magnitude(change);
    convergence<T> fraction;
    for (Real n{1}; !fraction.reached(4 * bound, magnitude(sum)); ++n) {
      const T a = numerator(n);
      const T link = a * ratio;
      const Real previous = primal(ratio);
      ratio = Real{1} / T(first + Real{n * step} + link);
      change *= T(-link * ratio);
      bound *= magnitude(Real{std::max(magnitude(a), n) * previous * primal(ratio)});
      sum += change;
    }
    return sum;
  }

  [[nodiscard]] T log_size_at(const T& from, const T& u) const {
    using std::log;
    return rho_ * T(log(u)) + T(rate_ * (u - from));
  }

  /// A tiny shape times a tiny fraction would underflow.
  [[nodiscard]] scaled<T> from_fraction(const T& fraction, const T& from, const T& u) const {
    using std::log;
    if (primal(fraction) < epsilon<T>()) return {rho_, log_size_at(from, u) + T(log(fraction))};
    return {rho_ * fraction, log_size_at(from, u)};
  }

  /// The integral over [0, u]: u^rho exp(rate (u - from)) 1F1(1; rho + 1; -z), with z = rate u.
  [[nodiscard]] scaled<T> lower(const T& from, const T& u) const {
    const T z = rate_ * u;
    if (primal(z) > series_limit()) {  // DLMF 8.9.1, contracted.
      const T fraction = continued_fraction(rho_ + z, Real{1}, [&](const Real& n) -> T { return z * Real{-n}; });
      return from_fraction(fraction, from, u);
    }
    if (primal(z) > 0) return power_series(as<T>(0), u).times_exp(T(-rate_ * from));
    T term = -z / (rho_ + Real{1});
    T sum = term + Real{1};
    convergence<T> series;
    for (Real n{2}; !series.reached(magnitude(term) * n / 8, magnitude(sum)); ++n) {
      term *= T(-z / (rho_ + n));
      sum += term;
    }
    return {sum, log_size_at(from, u)};
  }

  /// The integral over [u, infinity) for a negative rate, by Legendre's fraction for the incomplete gamma function.
  [[nodiscard]] scaled<T> upper(const T& from, const T& u) const {
    if (!is_finite(Real{primal(rate_) * primal(u)})) return {};
    const T first = Real{1} - rho_ - T(rate_ * u);
    const T fraction = continued_fraction(first, Real{2}, [&](const Real& n) -> T { return (rho_ - n) * n; });
    return from_fraction(fraction, from, u);
  }

  [[nodiscard]] scaled<T> lower_difference(const T& from, const T& to) const {
    return primal(from) == 0 ? lower(from, to) : lower(from, to) - lower(from, from);
  }

  [[nodiscard]] scaled<T> upper_difference(const T& from, const T& to) const {
    return upper(from, from) - upper(from, to);
  }

  T rho_;
  T rate_;
};

}  // namespace jointhaz::detail
