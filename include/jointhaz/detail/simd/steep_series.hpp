// The integral of x^(s - 1) exp(z x) over (0, 1), for slopes beyond the reach of the centred series.
#pragma once

#include <cmath>

#include "jointhaz/detail/simd/block.hpp"

namespace jointhaz::detail {

/// For z > 0 it is the sum of z^k / (k! (s + k)). Otherwise, by Kummer's transformation, it is exp(z) times the sum of
/// |z|^k / (s (s + 1) ... (s + k)). So every term is positive. The factor exp(z) is left to the caller.
struct steep_series {
  static constexpr double reach = 64;  // Of |z|. The terms needed grow with it.

  [[gnu::noinline]] steep_series(double s, const block& z, bool with_derivative = false) {
    const block size = absolute(z);
    const lane_mask rises = z > 0.0;
    const double largest = largest_of(size);
    const auto terms = static_cast<int>(largest + 9 * std::sqrt(largest) + 10);  // A Poisson tail is then below 1e-17.
    block term = 1 / s;
    block log_slope = -term;  // Of the term, in s.
    block total = term;
    block slope = term * log_slope;
    for (int k = 1; k <= terms; ++k) {
      const double both = 1 / ((s + k) * k);
      const double inverse = both * k;
      term *= size * select(rises, (s + (k - 1)) * both, inverse);
      total += term;
      if (!with_derivative) continue;
      log_slope = select(rises, 0.0, log_slope) - inverse;
      slope = multiply_add(term, log_slope, slope);
    }
    sum = total;
    by_shape = slope;
  }

  block sum;
  block by_shape;  // Its derivative in s, if that was asked for.
};

}  // namespace jointhaz::detail
