// The Kronrod rule for a panel that starts at 0, with a Weibull's power of time in its weights.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "jointhaz/detail/marginal/kronrod_panel.hpp"

namespace jointhaz::detail {

struct origin_rule {
  using rule_type = kronrod_panel::rule_type;

  void set_shape(double rho) {
    constexpr double step = 1e-4;  // Relative to rho, for the second derivative.
    const rule_type& rule = rule_type::get();
    gap = std::pow(rule.nodes[0], std::min(rho, 1.0));
    gain = 3 * std::pow(kronrod_panel::points / 2.0, -2 * rho);
    weights = {rule.power_weights(rho), rule.power_weights_derivative(rho)};
    const auto above = rule.power_weights_derivative(rho * (1 + step));
    const auto below = rule.power_weights_derivative(rho * (1 - step));
    for (std::size_t j = 0; j < rule_type::samples; ++j) {
      weights[1][j] *= rho;
      weights[2][j] = weights[1][j] + rho * (above[j] - below[j]) / (2 * step);
    }
  }

  std::array<rule_type::values<double>, 3> weights{};  // With two derivatives in log rho.
  double gap = 0;                                      // The weight before the first node.

  /// The integral's error is below that of interpolation by at most the fall in the weights' own Legendre coefficients,
  /// which go as k^(-2 rho).
  double gain = 0;
};

}  // namespace jointhaz::detail
