// Gauss-Hermite rules, and the ladder of orders that the adaptive policy climbs.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <mutex>
#include <utility>

#include "jointhaz/core/list.hpp"

namespace jointhaz::detail {

/// The integral of f(x) / sqrt(2 pi) is close to the sum of exp(log_weights[j]) f(nodes[j]), if f is near normal.
struct hermite_rule {
  list<double> nodes;
  list<double> log_weights;

  hermite_rule() = default;

  /// A weight is the inverse sum of the squared Hermite functions at its node, which keeps its relative accuracy far
  /// out in the tails.
  [[gnu::cold]] explicit hermite_rule(int order) {
    constexpr double farthest = 37;  // A normal density underflows beyond it.
    for (int j = 0; j < order; ++j) {
      const double x = node(order, j);
      if (std::abs(x) > farthest) continue;
      double previous = 0;
      double current = std::exp(-x * x / 4);
      double squares = 0;
      for (int k = 0; k < order; ++k) {
        squares += current * current;
        previous = std::exchange(current, (x * current - std::sqrt(k) * previous) / std::sqrt(k + 1));
      }
      nodes.push_back(x);
      log_weights.push_back(-std::log(squares));
    }
  }

 private:
  /// The nodes are symmetric about 0.
  [[nodiscard]] static double node(int order, int j) {
    if (2 * j + 1 == order) return 0;
    return 2 * j < order ? root(order, j) : -root(order, order - 1 - j);
  }

  /// A negative root of the Hermite polynomial, by bisection: the ratios of successive polynomials at x have as many
  /// positive signs as there are roots below x.
  [[nodiscard]] static double root(int order, int rank) {
    double lo = -2 * std::sqrt(order);
    double hi = 0;
    for (double x = lo / 2; lo < x && x < hi; x = (lo + hi) / 2) {
      int below = 0;
      double ratio = 1;
      for (int k = 0; k < order; ++k) {
        ratio = x - k / ratio;
        if (ratio >= 0) ++below;
      }
      (below > rank ? hi : lo) = x;
    }
    return hi;
  }
};

inline constexpr std::array<int, 11> hermite_ladder{3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112};

/// The rule on a rung of that ladder, made on first use.
[[nodiscard]] inline const hermite_rule& ladder_rule(std::size_t rung) {
  static std::array<hermite_rule, hermite_ladder.size()> rules;
  static std::array<std::once_flag, hermite_ladder.size()> made;
  std::call_once(made.at(rung), [rung] { rules[rung] = hermite_rule{hermite_ladder[rung]}; });
  return rules[rung];
}

}  // namespace jointhaz::detail
