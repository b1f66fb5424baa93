// Random numbers that are the same with every standard library.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>

namespace jointhaz::detail {

/// One segment's random numbers. <random>'s distributions differ between libraries, and under clang those of
/// libstdc++ spend most of their time on a logarithm of a constant.
class variates {
 public:
  variates(std::uint64_t seed, std::ptrdiff_t segment) {
    std::seed_seq seeds{seed & 0xffffffffU, seed >> 32U, static_cast<std::uint64_t>(segment)};
    engine_.seed(seeds);
  }

  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52; }
  double exponential() { return -std::log(1 - uniform()); }

  /// By Marsaglia's polar method, which gives two at a time.
  double normal() {
    if (std::exchange(has_spare_, false)) return spare_;
    while (true) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double squared = x * x + y * y;
      if (squared >= 1) continue;
      const double stretch = std::sqrt(-2 * std::log(squared) / squared);
      spare_ = x * stretch;
      has_spare_ = true;
      return y * stretch;
    }
  }

 private:
  std::mt19937_64 engine_;
  double spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace jointhaz::detail
