// How an integral over random effects is to be taken, and what is remembered of it from one evaluation to the next.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>

#include "jointhaz/detail/marginal/hermite_rule.hpp"
#include "jointhaz/detail/marginal/integrand.hpp"

namespace jointhaz::detail {

enum class error_control : std::uint8_t {
  complete,   // Raise the orders until the tolerance is met.
  one_check,  // Check them once, and raise those that fall short for next time.
  frozen,     // Take the remembered orders, for a smooth result, unless the axes have changed much.
};

struct integration_rule {
  double tolerance = 1e-8;              // In the logarithm of each integral.
  const hermite_rule* fixed = nullptr;  // If given, every integral has this rule in every dimension.
  error_control control = error_control::complete;
  bool is_for_moments = false;    // The mode and the moments are wanted for themselves, and not for a gradient.
  std::function<void()> pause{};  // Called often in long work. It may throw.
  Index nodes = 0;                // If there are any, every integral is sampled at so many.
  std::uint64_t seed = 0;
  bool bounds_weights = false;  // Sample any integrand that is not log-concave from a defensive_mixture.
  /// If finite, an integral whose quadrature has a higher predicted cost, or fails, is marked as needs_sampling.
  double node_budget = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool is_sampled() const { return nodes > 0; }
};

/// What node_budget limits. A node of the outer coordinates moves every term, and costs as much as 20 of a level.
[[nodiscard]] inline double get_quadrature_cost(double outer_nodes, double level_nodes) {
  return outer_nodes * (20 + level_nodes);
}

/// The scale of one integral's importance sampling proposal.
struct sampling_proposal {
  list<double> factor;   // Triangular, by rows. Times its transpose it is the covariance.
  double steepness = 0;  // The largest of any term along an axis of z.
};

struct rule_memory {
  static constexpr std::uint8_t top_rung = hermite_ladder.size() - 2;  // The one above is its check.
  static constexpr std::uint8_t top_level_rung = 7;                    // Above it a level takes the trapezoid rule,
  static constexpr std::uint8_t even_rung = top_rung + 1;              // which this stands for.
  static constexpr float unchecked = -1;

  /// Lets the integral try cheaper rules again.
  void retry_cheaper_rules() {
    needs_panels = false;
    for (std::uint8_t& rung : rungs) rung = rung == even_rung ? top_level_rung : rung;
  }

  /// The first `levels` dimensions move levels alone.
  void set_rung(std::size_t d, std::uint8_t rung, Index levels) {
    rungs[d] = static_cast<Index>(d) < levels && rung > top_level_rung ? even_rung : rung;
  }

  [[nodiscard]] bool is_even(std::size_t d) const { return rungs[d] == even_rung; }
  [[nodiscard]] bool has_even_rule() const { return std::find(rungs.begin(), rungs.end(), even_rung) != rungs.end(); }

  /// Moves each order to where its last error suggests that the tolerance will be met.
  void aim_at(double tolerance) {
    constexpr double gain_of_rung = 1000;  // On a smooth integrand one rung divides the error by up to about this.
    for (std::size_t d = 0; d < rungs.size(); ++d) {
      const double error = std::exchange(errors[d], unchecked);
      if (error > tolerance) rungs[d] = rung_for(hermite_ladder[rungs[d]], error, tolerance);
      if (error >= 0 && error * gain_of_rung < tolerance && rungs[d] > 0) --rungs[d];
    }
  }

  /// A higher order than this one. The digits that a rule gets right grow a little less than in proportion to it.
  [[nodiscard]] static std::uint8_t rung_for(int order, double error, double tolerance) {
    constexpr double worst_error = 0.02;
    const double digits = std::log(tolerance) / std::log(std::min(error, worst_error));
    const double wanted = 0.9 * order * digits * std::sqrt(std::sqrt(digits));
    std::uint8_t rung = 0;
    while (rung < top_rung && (hermite_ladder[rung] <= order || hermite_ladder[rung] < wanted)) ++rung;
    return rung;
  }

  std::array<double, max_dimensions> mode{};
  std::array<float, max_dimensions> errors{unchecked, unchecked, unchecked, unchecked};  // At the present rungs.
  std::array<float, max_dimensions> steepness{};     // Along each axis, at the last check.
  double correction = 0;                             // What one more rung in each dimension added.
  std::array<std::uint8_t, max_dimensions> rungs{};  // On hermite_ladder.
  bool has_orders = false;
  bool is_settled = false;      // The last check met the tolerance.
  bool needs_panels = false;    // No Hermite rule will do. It must be integrated in a block of its own.
  bool needs_sampling = false;  // It exceeded the rule's node_budget, and has no value.

  // Under sampling only these count.
  std::uint64_t key = 0;      // Integrals with the same key have the same points.
  double sampling_error = 0;  // The change in the logarithm from half of the nodes. A bent integral has one too.
  list<double> sampled_mode{};
  sampling_proposal* proposal = nullptr;  // Optional, and the caller's: see exchange_proposals.
};

}  // namespace jointhaz::detail
