// The two distributions that intervals and tests need.
#pragma once

#include <cmath>
#include <numbers>

#include "jointhaz/core/errors.hpp"

namespace jointhaz::detail {

/// The half-width, in standard errors, of a two-sided normal interval. Newton's method on the logarithm of the tail,
/// which is concave, falls to the root from Chernoff's bound. (Boost's special functions would add a second to the
/// time to compile every file that includes the library.)
[[nodiscard]] inline double normal_half_width(const char* who, double level) {
  if (!(level > 0 && level < 1)) fail(who, "level must be between 0 and 1, got ", level);
  const double log_tail = std::log1p(-level);
  double x = std::sqrt(-log_tail);
  for (double last = 2 * x; x < last;) {
    last = x;
    const double tail = std::erfc(x);
    const double log_here = x < 0.5 ? std::log1p(-std::erf(x)) : std::log(tail);
    x += (log_here - log_tail) * tail * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
  }
  return std::numbers::sqrt2 * x;
}

/// P(X > x) for a chi-squared X, by the recurrence that adds two degrees of freedom at a time.
[[nodiscard]] inline double chi_squared_tail(double x, int degrees) {
  if (x <= 0) return 1;
  const double half = x / 2;
  const bool is_odd = degrees % 2 == 1;
  double tail = is_odd ? std::erfc(std::sqrt(half)) : 0;
  double log_term = is_odd ? std::log(2 * std::numbers::inv_sqrtpi * std::sqrt(half)) - half : -half;
  for (int known = degrees % 2; known < degrees; known += 2) {
    tail += std::exp(log_term);
    log_term += std::log(half / (known / 2.0 + 1));
  }
  return std::fmin(tail, 1);
}

}  // namespace jointhaz::detail
