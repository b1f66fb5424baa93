// Integrates a block of integrands: finds their modes, and chooses a grid, trapezoid trees, panels or sampling.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "jointhaz/core/errors.hpp"
#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/marginal/bent_integral.hpp"
#include "jointhaz/detail/marginal/control_variates.hpp"
#include "jointhaz/detail/marginal/hermite_integral.hpp"
#include "jointhaz/detail/marginal/mode.hpp"
#include "jointhaz/detail/marginal/moving_grid.hpp"
#include "jointhaz/detail/marginal/panels.hpp"
#include "jointhaz/detail/marginal/piecewise_integral.hpp"
#include "jointhaz/detail/marginal/rule.hpp"
#include "jointhaz/detail/marginal/sampler.hpp"

namespace jointhaz::detail {

class normal_integrator {
 public:
  explicit normal_integrator(const normal_integrand& f)
      : grid{f}, moments{f.shape}, f_{f}, mode_{f}, hermite_{f, mode_, grid, moments}, controls_{f, grid, moments} {
    grid.mode.fill(0.0);
  }

  /// There is a memory for each integral, and the lanes repeat the integrals in order. Sets log_value and the moments,
  /// in the first lanes. An integral that turns out to need panels, and is not alone, is only marked as that.
  void integrate(slice<rule_memory* const> integrals, const integration_rule& rule, derivatives wanted) {
    integrals_ = integrals;
    if (f_.dimensions() == 0) return evaluate_once(wanted);
    if (rule.is_sampled()) {
      if (!sampler) sampler.emplace(f_);
      log_value = sampler->integrate(integrals, rule, wanted);
      return;
    }
    if (f_.dimensions() > max_dimensions) {
      fail("joint_model", "this needs a grid over the random effects, which takes at most ", max_dimensions,
           " dimensions, but there are ", f_.dimensions());
    }
    sampler.reset();
    find_mode(rule);
    if (!needs_panels_alone()) sum_grid_or_trees(rule, wanted);
    const bool by_panels = needs_panels_alone();  // Those sums may have found that it does.
    if (by_panels && !sum_pieces(rule, wanted)) sum_panels(rule, wanted);
    normalise();
    if (rule.fixed == nullptr) controls_.apply(wanted);
    if (by_panels && integrals_[0]->needs_sampling) log_value = std::numeric_limits<double>::quiet_NaN();
    const bool moves = rule.fixed != nullptr && !by_panels && !rule.is_for_moments;
    if (moves && wanted == derivatives::first) add_moving_grid(f_, grid, moments);
  }

  /// The moments are in x, where z = mode + spread x.
  [[nodiscard]] slice<const block> mode() const { return sampler ? sampler->axes.mode.all() : f_.used(grid.mode); }
  [[nodiscard]] const block_matrix& spread() const { return sampler ? sampler->axes.spread : grid.spread; }

  /// The posterior mean of a product of two of (1, x, g), each given by its position in that list.
  [[nodiscard]] const block& mean(Index a, Index b) const { return sampler ? sampler->mean(a, b) : moments.mean(a, b); }

  /// The logarithm of the mean of the terms' product: -infinity where that is impossible, and NaN where it has none.
  block log_value;
  product_grid grid;
  posterior_moments moments;
  std::optional<lattice_sampler> sampler;  // If the last integrals were sampled, it stands for the two above.

 private:
  [[nodiscard]] std::size_t dimensions() const { return static_cast<std::size_t>(f_.dimensions()); }

  void evaluate_once(derivatives wanted) {
    grid.place();
    moments.clear(wanted);
    const block_point nowhere{};
    const block value = grid.add_point(nowhere, 1.0, wanted, moments);
    log_value = select(value <= impossible, -std::numeric_limits<double>::infinity(), value);
    for (rule_memory* one : integrals_) one->is_settled = true;
  }

  void find_mode(const integration_rule& rule) {
    for (Index lane = 0, k = 0; lane < lanes; ++lane, k = k + 1 < integrals_.size() ? k + 1 : 0) {
      for (std::size_t d = 0; d < dimensions(); ++d) mode_.at[d][lane] = integrals_[k]->mode[d];
    }
    mode_.find(rule.is_for_moments || rule.fixed != nullptr ? mode_finder::exact : mode_finder::rough);
    for (Index lane = 0; lane < integrals_.size(); ++lane) {
      rule_memory& one = *integrals_[lane];
      const bool possible = mode_.height[lane] > impossible;
      for (std::size_t d = 0; d < dimensions(); ++d) one.mode[d] = possible ? mode_.at[d][lane] : 0;
      const bool has_wall =
          (mode_.stalled[lane] && !is_bent(rule)) || (rule.fixed != nullptr && mode_.began_far_off[lane]);
      one.needs_panels = possible && (one.needs_panels || has_wall);
    }

    grid.mode = mode_.at;
    grid.height = mode_.height;
    grid.reach = reach_for(rule);
  }

  /// The distance from the mode beyond which the integrand is negligible. Concave terms leave it below a standard
  /// normal about the mode. Otherwise it is below the prior.
  [[nodiscard]] block reach_for(const integration_rule& rule) const {
    constexpr double lowest_height = -1e4;
    const double fall = 6 - std::log(rule.tolerance);  // In the log-integrand: to the tolerance over exp(6).
    const block beyond_prior = root(dot(f_.used(mode_.at), f_.used(mode_.at))) +
                               root(2.0 * (fall + clamped(-mode_.height, 0, -lowest_height)));
    return f_.is_concave() ? select(mode_.stalled, beyond_prior, std::sqrt(2 * fall)) : beyond_prior;
  }

  [[nodiscard]] bool is_bent(const integration_rule& rule) const { return f_.shape.is_bent && rule.fixed == nullptr; }

  [[nodiscard]] bool needs_panels_alone() const { return integrals_.size() == 1 && integrals_[0]->needs_panels; }

  /// For a rule with so many nodes along each outer axis, and so many of the levels at each of those.
  [[nodiscard]] double predict_cost(double nodes_per_axis, double level_nodes) const {
    return get_quadrature_cost(std::pow(nodes_per_axis, f_.dimensions() - f_.levels()), level_nodes);
  }

  [[nodiscard]] bool is_tree_over_budget(const integration_rule& rule) const {
    constexpr double nodes_per_axis = 20;
    constexpr double level_nodes = 10;
    return predict_cost(nodes_per_axis, level_nodes) > rule.node_budget;
  }

  void sum_grid_or_trees(const integration_rule& rule, derivatives wanted) {
    if (!is_bent(rule)) return hermite_.run(integrals_, rule, wanted);
    const bool is_over_budget = is_tree_over_budget(rule);
    for (rule_memory* memory : integrals_) memory->needs_panels = memory->needs_panels || is_over_budget;
    if (!bent_) bent_.emplace(f_, grid, moments);
    bent_->run(integrals_, mode_.spread, rule, wanted);
  }

  /// Returns false, and sums nothing, unless the integrand has breakpoints.
  bool sum_pieces(const integration_rule& rule, derivatives derivative_order) {
    if (!is_bent(rule) || is_tree_over_budget(rule) || !(grid.height[0] > impossible)) return false;
    if (!piecewise_) piecewise_.emplace(f_, grid, moments);
    if (!piecewise_->run(mode_.spread, rule, derivative_order)) return false;
    for (std::size_t d = 0; d < dimensions(); ++d) integrals_[0]->mode[d] = grid.mode[d][0];
    integrals_[0]->correction = 0;
    integrals_[0]->is_settled = true;
    return true;
  }

  void sum_panels(const integration_rule& rule, derivatives wanted) {
    const double tolerance = std::max(rule.tolerance, mode_.rounding()[0]);
    constexpr double panel_nodes_per_axis = 300;
    panel_integral panels{f_, grid, moments, tolerance, rule.pause};
    rule_memory& memory = *integrals_[0];
    memory.correction = 0;
    memory.is_settled = true;
    // A level that is out of range is no valid input, and sampling would take minutes to find that out.
    const bool has_fallback = is_finite(rule.node_budget) && panels.are_levels_in_range();
    memory.needs_sampling =
        has_fallback && predict_cost(panel_nodes_per_axis, panels.count_level_nodes(mode_.spread)) > rule.node_budget;
    if (memory.needs_sampling) return;
    try {
      panels.run(mode_.spread, wanted);
    } catch (const convergence_error&) {
      if (!has_fallback) throw;
      memory.needs_sampling = true;
    }
  }

  void normalise() {
    block volume = moments.plain()[0];
    scale(moments.all(), 1.0 / volume);
    for (Index d = 0; d < f_.dimensions(); ++d) volume *= grid.spread(d, d);
    log_value = grid.height + log_of_mass(volume);
    log_value = select(grid.height <= impossible, -std::numeric_limits<double>::infinity(), log_value);
  }

  const normal_integrand& f_;
  mode_finder mode_;
  hermite_integral hermite_;
  control_variates controls_;
  std::optional<bent_integral> bent_;
  std::optional<piecewise_integral> piecewise_;
  slice<rule_memory* const> integrals_;
};

}  // namespace jointhaz::detail
