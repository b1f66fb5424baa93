// The series for steep slopes, against Simpson's rule.
#include <cmath>
#include <jointhaz/detail/simd/steep_series.hpp>
#include <utility>

#include "support/check.hpp"

namespace steep_series_tests {
namespace {

/// The integral of x^(s - 1) exp(z x) over (0, 1) and its derivative in s, in y = -s log x.
std::pair<double, double> by_simpson(double s, double z) {
  constexpr int steps = 120000;
  constexpr double step = 60.0 / steps;
  std::pair<double, double> sums{};
  for (int k = 0; k <= steps; ++k) {
    const double y = k * step;
    const double weight =
        (k == 0 || k == steps ? 1 : 2 + 2 * (k % 2)) * step / 3 * std::exp(z * std::exp(-y / s) - y) / s;
    sums = {sums.first + weight, sums.second - weight * y / s};
  }
  return sums;
}

TEST_CASE("the steep series integrates rising and falling hazards in one block") {
  jh::detail::block z = 0.0;
  z[0] = -64;
  z[1] = -7.5;
  z[2] = 8;
  z[3] = 64;
  for (const double s : {0.7, 3.0}) {
    const jh::detail::steep_series series{s, z, true};
    for (Eigen::Index lane = 0; lane < 5; ++lane) {
      CAPTURE(s, z[lane]);
      const auto [value, slope] = by_simpson(s, z[lane]);
      const double factor = std::exp(std::min(z[lane], 0.0));
      CHECK(factor * series.sum[lane] / value == within(1, 1e-7));
      CHECK(factor * series.by_shape[lane] / slope == within(1, 1e-6));
    }
  }
}

}  // namespace
}  // namespace steep_series_tests
