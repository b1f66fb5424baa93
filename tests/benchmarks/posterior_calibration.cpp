// Simulation-based calibration on studies of 16 subjects: each parameter's ranks in ten bins, and a test of uniformity.
#include <array>
#include <cstdio>
#include <string>

#include "../support/calibration.hpp"

int main(int count, char** arguments) {
  constexpr int bins = 10;
  const std::uint64_t studies = count > 1 ? std::stoul(arguments[1]) : 1000;
  std::array<std::array<int, bins>, 10> counts{};
  double expected = 0;
  for (std::uint64_t seed = 1; seed <= studies; ++seed) {
    const auto ranks = calibration::ranks(seed, 16, 4);
    if (!ranks) continue;
    expected += 1.0 / bins;
    for (std::size_t k = 0; k < counts.size(); ++k)
      ++counts[k][static_cast<std::size_t>((*ranks)[k] * bins / (calibration::thinned_draws + 1))];
  }
  for (const auto& parameter : counts) {
    double statistic = 0;
    for (const int seen : parameter) {
      statistic += (seen - expected) * (seen - expected) / expected;
      std::printf("%5d", seen);
    }
    std::printf("   chi-squared %.1f on %d degrees of freedom\n", statistic, bins - 1);
  }
}
