// The incomplete gamma and beta functions, and the normal quantile. (Boost's would add over a second to the time to
// compile every file that includes the library.)
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "jointhaz/core/traced.hpp"

namespace jointhaz::detail {

/// A probability and its complement, each to its own relative accuracy.
struct tails {
  double below;
  double above;

  [[nodiscard]] tails swapped() const { return {above, below}; }
};

/// std::lgamma sets a global, and so is not safe on threads.
[[nodiscard]] inline double log_gamma(double x) { return lgamma(traced{x}).unrecorded_value(); }

[[nodiscard]] inline tails logistic_tails(double x) { return {1 / (1 + std::exp(-x)), 1 / (1 + std::exp(x))}; }

[[nodiscard]] inline tails normal_tails(double z) {
  return {std::erfc(-z / std::numbers::sqrt2) / 2, std::erfc(z / std::numbers::sqrt2) / 2};
}

/// Newton's method on the logarithm of the smaller tail, which is concave, rises to the root from Chernoff's bound.
/// A tail that has underflowed gives about 37.
[[nodiscard]] inline double normal_quantile(const tails& p) {
  const double log_tail = std::log(std::max(std::min(p.below, p.above), 1e-300));
  double z = -std::sqrt(-2 * log_tail);
  for (double step = 1; step > 1e-9; z += step) {
    const double tail = normal_tails(z).below;
    step = (log_tail - std::log(tail)) * tail * std::exp(z * z / 2) * std::sqrt(2 * std::numbers::pi);
  }
  return p.below < p.above ? z : -z;
}

/// first + a1 / (b1 + a2 / (b2 + ...)), where term(k) gives (ak, bk), by Lentz's method.
template <class Term>
[[nodiscard]] double continued_fraction(double first, const Term& term) {
  constexpr int most_terms = 1'000'000;  // Those below need about the root of their largest shape.
  const auto off_zero = [](double x) { return x == 0 ? 1e-300 : x; };
  double value = off_zero(first);
  double c = value;
  double d = 0;
  for (int k = 1; k < most_terms; ++k) {
    const auto [a, b] = term(k);
    d = 1 / off_zero(b + a * d);
    c = off_zero(b + a / c);
    value *= c * d;
    if (!(std::abs(c * d - 1) > 1e-15)) break;
  }
  return value;
}

/// Of the gamma distribution with a rate of 1: DLMF 8.7.1 below the mean, and Legendre's fraction above.
[[nodiscard]] inline tails gamma_tails(double shape, double x) {
  if (std::isinf(x)) return {1, 0};
  const double front = std::exp(shape * std::log(x) - x - log_gamma(shape));
  if (x < shape + 1) {
    double sum = 0;
    double next = shape;
    for (double term = 1 / shape; term > 1e-17 * sum; term *= x / ++next) sum += term;
    return {front * sum, 1 - front * sum};
  }
  const double above = front / continued_fraction(x + 1 - shape, [&](int k) {
                         return std::pair{k * (shape - k), x + 1 - shape + 2 * k};
                       });
  return {1 - above, above};
}

/// Of the beta distribution at x.below, where x.above is 1 less that: DLMF 8.17.22, on the side where it is quick.
[[nodiscard]] inline tails beta_tails(double a, double b, tails x) {
  const bool is_high = x.below > (a + 1) / (a + b + 2);
  if (is_high) {
    std::swap(a, b);
    x = x.swapped();
  }
  const double front =
      std::exp(a * std::log(x.below) + b * std::log(x.above) + log_gamma(a + b) - log_gamma(a) - log_gamma(b));
  const double near = front / a / continued_fraction(1, [&](int k) {
                        const int m = k / 2;
                        const double top = k % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m);
                        return std::pair{top * x.below / ((a + k - 1) * (a + k)), 1.0};
                      });
  return is_high ? tails{1 - near, near} : tails{near, 1 - near};
}

}  // namespace jointhaz::detail
