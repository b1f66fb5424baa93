// What the steepness of the terms along a grid's axes says about the orders, before any sum is taken.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "jointhaz/detail/marginal/grid.hpp"
#include "jointhaz/detail/marginal/rule.hpp"

namespace jointhaz::detail {

/// The most that a standard deviation along axis d moves any term. `directions` has the predictors' loadings.
[[nodiscard]] inline block steepness_along(const normal_integrand& f, const block_matrix& directions, Index d) {
  constexpr double largest = 1e30;  // A float holds it.
  block steepest = 0.0;
  for (const placed_term& one : f.terms) {
    block sum = 0.0;
    f.for_each_random_predictor([&](Index k) {
      if (!one.holds(k)) return;
      sum += directions(k, d) * one.density->steepness(k - one.first);
    });
    steepest = larger(absolute(sum), steepest);
  }
  return smaller(steepest, largest);
}

/// The rung at which a check begins if none is remembered.
[[nodiscard]] inline std::uint8_t first_rung(double steepness, double tolerance) {
  constexpr double rough_tolerance = 1e-4;
  if (tolerance > rough_tolerance) return 0;
  // The steepest that each rung tends to resolve.
  constexpr std::array usual_limits{0.0, 0.2, 0.45, 0.8, 1.2, 1.7, 2.4};
  return static_cast<std::uint8_t>(
      std::count_if(usual_limits.begin(), usual_limits.end(), [&](double limit) { return limit <= steepness; }));
}

/// The least rung whose check has nodes out in the tails that hold as much as the tolerance.
[[nodiscard]] inline std::uint8_t rung_reaching_tails(double tolerance) {
  constexpr std::array tails_missed{1e-4, 1e-6, 1e-9};  // By rungs 1, 2 and 3.
  std::uint8_t rung = 1;
  for (const double missed : tails_missed) {
    if (tolerance < missed) ++rung;
  }
  return rung;
}

/// Sets the orders with which a check begins, and notes the steepness that they are checked at.
inline void choose_first_orders(const normal_integrand& f, const product_grid& grid,
                                slice<rule_memory* const> integrals, double tolerance) {
  // A term steeper than this can be flat at every node and a wall just beyond them.
  constexpr double wall_steepness = 2;
  const std::uint8_t reaching = rung_reaching_tails(tolerance);
  for (std::size_t d = 0; d < static_cast<std::size_t>(f.dimensions()); ++d) {
    const block steepness = steepness_along(f, grid.directions, static_cast<Index>(d));
    for (Index lane = 0; lane < integrals.size(); ++lane) {
      rule_memory& one = *integrals[lane];
      std::uint8_t rung = one.has_orders ? one.rungs[d] : first_rung(steepness[lane], tolerance);
      if (!(steepness[lane] <= wall_steepness)) rung = std::max(rung, reaching);
      one.set_rung(d, rung, f.levels());
      one.steepness[d] = static_cast<float>(steepness[lane]);
    }
  }
  for (rule_memory* one : integrals) one->has_orders = true;
}

/// Whether the steepness along an axis is far from what it was at the last check. Near a singular covariance the axes
/// turn quickly, and a small change in the parameters can take a wall from one axis to another that has fewer nodes.
[[nodiscard]] inline bool have_axes_changed(const normal_integrand& f, const product_grid& grid,
                                            slice<rule_memory* const> integrals) {
  constexpr double share = 0.15;
  constexpr double gentle = 0.02;  // A slope that even the least rule resolves.
  for (std::size_t d = 0; d < static_cast<std::size_t>(f.dimensions()); ++d) {
    const block steepness = steepness_along(f, grid.directions, static_cast<Index>(d));
    for (Index lane = 0; lane < integrals.size(); ++lane) {
      const double checked = integrals[lane]->steepness[d];
      if (std::abs(steepness[lane] - checked) > share * checked + gentle && !integrals[lane]->needs_panels) return true;
    }
  }
  return false;
}

}  // namespace jointhaz::detail
