// The trapezoid rule along a level, for a wall that Hermite rules resolve too slowly.
//
// A term is analytic in its level within pi / 2 of the real axis. So the rule converges geometrically wherever the wall
// lies, at a spacing that is known beforehand and needs no check.
#pragma once

#include <cmath>
#include <numbers>

#include "jointhaz/detail/marginal/hermite_rule.hpp"
#include "jointhaz/detail/marginal/integrand.hpp"

namespace jointhaz::detail {

inline constexpr double root_two_pi = 2.5066282746310002;

/// The most that a unit of z along dimension d moves any level towards a wall.
[[nodiscard]] inline block level_steepness(const normal_integrand& f, Index d) {
  block steepest = 0.0;
  for (const placed_term& one : f.terms) {
    const auto& levels = f.shape.random_levels;
    if (std::find(levels.begin(), levels.end(), one.first) != levels.end())
      steepest = larger(absolute(f.loadings(one.first, d) * one.density->steepness(0)), steepest);
  }
  return steepest;
}

/// Nodes for each unit of z. They resolve both the wall and the peak, whose standard deviation is `width`.
[[nodiscard]] inline double even_density(double steepness, double width, double tolerance) {
  constexpr double pi_squared = std::numbers::pi * std::numbers::pi;
  const double digits = 4 - std::log(tolerance);
  const double curvature = 1 / (width * width) + steepness * steepness;
  return std::hypot(steepness * digits / pi_squared, std::sqrt(curvature * digits / (2 * pi_squared)));
}

/// Makes the nodes the whole numbers from -half to half.
inline void set_even_rule(Index half, hermite_rule& rule) {
  if (rule.nodes.size() == 2 * half + 1) return;
  rule.nodes.resize(2 * half + 1);
  for (Index j = 0; j <= 2 * half; ++j) rule.nodes[j] = static_cast<double>(j - half);
  rule.log_weights = {2 * half + 1, -std::log(root_two_pi)};
}

}  // namespace jointhaz::detail
