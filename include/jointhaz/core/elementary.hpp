// Elementary functions that stay exact near zero, for every scalar, derivatives included.
#pragma once

#include <cmath>

#include "jointhaz/core/checks.hpp"
#include "jointhaz/core/scaled.hpp"

namespace jointhaz::detail {

/// Decides when a series or a continued fraction has converged. A dual takes further terms: its k-th derivative
/// starts k terms late, and each of them carries a factor that grows with the index.
template <scalar T>
class convergence {
  static_assert(check_not_taped<T>());

 public:
  static constexpr int max_terms = 1'000'000;

  [[nodiscard]] bool reached(const real_t<T>& term, const real_t<T>& sum) {
    if (++terms_ > max_terms) fail<convergence_error>("cumulative_hazard", "no convergence in ", max_terms, " terms");
    const real_t<T> negligible = epsilon<T>() / (dual<T> ? 4096 : 8);
    return !(term > negligible * sum) && ++small_terms_ > derivative_order<T>;
  }

 private:
  int terms_ = 0;
  int small_terms_ = 0;
};

/// (e^x - 1) / x without a branch, for x from -1e9 up to overflow. It is a short series at x / 2^k, doubled k times by
/// exprel(2 y) = exprel(y) (1 + e^y) / 2.
template <scalar T>
[[nodiscard]] T unbranched_exprel(const T& x) {
  using std::exp, std::ldexp;
  using Real = real_t<T>;
  constexpr int doublings = 36;
  constexpr int terms = 8;
  const auto halved = [&](int times) -> T { return x * Real{ldexp(Real{1}, -times)}; };
  const T small = halved(doublings);
  auto result = as<T>(1);
  for (int n = terms; n > 1; --n) result = T(result * small) / static_cast<Real>(n) + Real{1};
  for (int k = doublings; k > 0; --k) result *= T(T(T(exp(halved(k))) + Real{1}) / Real{2});
  return result;
}

/// e^x - 1. Few dual types have it, so a dual is expanded about its value: exact at every order.
template <scalar T>
[[nodiscard]] T exp_minus_one(const T& x) {
  using std::exp, std::expm1;
  if constexpr (taped<T>) {
    return is_finite(x) ? T(x * unbranched_exprel(x)) : T(expm1(primal(x)));
  } else if constexpr (dual<T>) {
    const real_t<T> at = primal(x);
    if (!is_finite(at)) return T(expm1(at));
    const T growth = exp(x - at) - real_t<T>{1};
    return growth * real_t<T>{exp(at)} + real_t<T>{expm1(at)};
  } else {
    return expm1(x);
  }
}

/// log(1 + x), in the manner of exp_minus_one.
template <scalar T>
[[nodiscard]] T log_one_plus(const T& x) {
  using std::log, std::log1p;
  if constexpr (dual<T>) {
    const real_t<T> at = primal(x);
    const T ratio = (x - at) / real_t<T>{1 + at} + real_t<T>{1};
    return log(ratio) + real_t<T>{log1p(at)};
  } else {
    return log1p(x);
  }
}

/// (e^x - 1) / x for |x| <= 1. The quotient's derivatives cancel near 0, so a dual takes the series.
template <scalar T>
[[nodiscard]] T exprel(const T& x) {
  if constexpr (taped<T>) {
    return unbranched_exprel(x);
  } else if constexpr (dual<T>) {
    T term = x / real_t<T>{2};
    T sum = term + real_t<T>{1};
    convergence<T> series;
    for (int n = 3; !series.reached(magnitude(term), magnitude(sum)); ++n) {
      term = term * x / static_cast<real_t<T>>(n);
      sum += term;
    }
    return sum;
  } else {
    return x == 0 ? T{1} : T{exp_minus_one(x) / x};
  }
}

/// The integral of exp(rate * u) over [0, width]. The width may be infinite.
template <scalar T>
[[nodiscard]] scaled<T> exponential_integral(const T& rate, const T& width) {
  const real_t<T> one{1};
  if (!is_finite(width)) {
    refuse_on_tape<T>("cumulative_hazard", width);
    return primal(rate) < 0 ? scaled<T>{-one / rate} : scaled<T>::infinite();
  }
  const T x = rate * width;
  if (taped<T> || magnitude(x) <= 1) return {width * exprel(x)};
  if (primal(x) < 0) return {(saturating_exp(x) - one) / rate};
  return {(one - saturating_exp(T{-x})) / rate, x};
}

/// log(1 - exp(-h)): the log-probability of an event, from its cumulative hazard.
template <scalar T>
[[nodiscard]] T log_one_minus_exp_negative(const scaled<T>& h) {
  using std::log;
  const T minus_h = -h.value();
  if ((!taped<T> && primal(minus_h) < -1) || !is_finite(minus_h)) return log_one_plus(T{-saturating_exp(minus_h)});
  if (!dual<T> && primal(minus_h) < -epsilon<T>()) return log(T(-exp_minus_one(minus_h)));
  const T correction = log(exprel(minus_h));
  return h.log() + correction;
}

}  // namespace jointhaz::detail
