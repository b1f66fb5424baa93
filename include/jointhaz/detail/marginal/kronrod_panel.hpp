// One panel of an adaptive integral whose integrand is sampled in batches.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "jointhaz/quadrature/kronrod_rule.hpp"

namespace jointhaz::detail {

struct kronrod_panel {
  static constexpr std::size_t points = 21;
  static constexpr double caution = 200;  // As in QUADPACK.
  using rule_type = kronrod_rule<double, points>;
  static constexpr std::size_t samples = rule_type::samples;  // The last two are probes beside the ends, of no weight.

  double lo;
  double hi;
  rule_type::values<double> values{};
  double mass = 0;
  double error = 0;

  [[nodiscard]] double node(std::size_t j) const { return lo + (hi - lo) * rule_type::get().nodes[j]; }
  [[nodiscard]] double weight(std::size_t j) const { return (hi - lo) * rule_type::get().weights[j]; }

  /// The samples from left to right.
  [[nodiscard]] static std::size_t in_order(std::size_t k) { return k == 0 ? points : k <= points ? k - 1 : k; }

  /// Sets the mass and its error from the values. The rule bounds the error of interpolation, at degree 20, but it
  /// integrates to degree 31. So where the integrand is resolved, the relative error is raised to the power 1.5.
  void finish() {
    mass = 0;
    for (std::size_t j = 0; j < points; ++j) mass += weight(j) * values[j];
    error = (hi - lo) * rule_type::get().error(values, false);
    if (caution * error < mass) error *= std::sqrt(caution * error / mass);
  }
};

}  // namespace jointhaz::detail
