// Weighted values of the hazards' predictors that stand for their posterior, given a subject's data.
#pragma once

#include <cmath>
#include <cstddef>

#include "jointhaz/detail/likelihood/subject_block.hpp"
#include "jointhaz/quadrature/quasi_monte_carlo.hpp"

namespace jointhaz::detail {

/// How far the nodes reach. What grows exponentially in the random effects needs more than the defaults.
struct tail_coverage {
  double min_log_weight = -45;      // Relative to the mode's. A node with less is left out.
  bool has_logistic_tails = false;  // Of the lattice's proposal, along every axis.
};

/// A Gauss-Hermite grid or a lattice about the mode, weighted by the integrand. It refers to the study, and to the
/// latest point.
class posterior_nodes {
 public:
  explicit posterior_nodes(const study& data, tail_coverage tails = {})
      : subject_{data, {}}, mode_{subject_.integrand}, tails_{tails} {}

  [[nodiscard]] Index dimensions() const { return subject_.integrand.dimensions(); }
  [[nodiscard]] bool allows_grid() const { return dimensions() <= max_dimensions; }

  /// Takes the data in this integral. Returns whether they are possible.
  [[nodiscard]] bool condition_on(const model_point& point, const effects_integral& seen) {
    seen_ = seen;
    subject_.set_point(point);
    if (!allows_grid()) return place_lattice();
    // Only the mode is needed, so a budget of one node rules out panels.
    integrate({.fixed = &laplace_, .node_budget = 1});
    if (!is_finite(seen_.log_value) && !seen_.rule.needs_sampling) return false;
    if (dimensions() == 0) return true;
    mode_.at = subject_.integrator.grid.mode;
    mode_.find(mode_precision);
    return true;
  }

  /// Calls use(predictors, weights) for each block of nodes, with a node in each lane. The weights are not normalised.
  /// The rule is a fixed one, if allows_grid(), or a sampled one.
  template <class Use>
  void for_each_block(const integration_rule& rule, const Use& use) {
    if (dimensions() == 0) return use(subject_.integrand.centre, block{1.0});
    block_vector predictors = subject_.integrand.centre;
    const auto add_block = [&](slice<const block> z, const block& log_rule_weights) {
      const normal_integrand& f = subject_.integrand;
      f.move_to(f.centre, f.loadings, z, derivatives::none, predictors);
      const block log_weights = log_rule_weights + f.value_of_terms() - 0.5 * dot(z, z);
      const lane_mask matters = log_weights > tails_.min_log_weight;
      if (any(matters))
        use(predictors, select(matters, lane_exp(clamped(log_weights, tails_.min_log_weight, 700)), 0.0));
    };
    rule.is_sampled() ? for_each_lattice_block(rule, add_block) : for_each_grid_block(*rule.fixed, add_block);
  }

 private:
  static constexpr double mode_precision = 1e-12;

  void integrate(const integration_rule& rule) {
    effects_integral* const only = &seen_;
    subject_.integrate({&only, 1}, rule, derivatives::none);
  }

  /// Has the sampler choose its axes. Returns whether the data are possible.
  bool place_lattice() {
    integrate({.nodes = quasi_monte_carlo::min_nodes, .bounds_weights = true});
    return subject_.integrator.sampler->axes.height[0] > impossible;
  }

  /// Calls visit(z, the rule's log-weights less the log-integrand at the mode).
  template <class Visit>
  void for_each_grid_block(const hermite_rule& rule, const Visit& visit) const {
    list<Index> counters{dimensions(), 0};
    block_point z = mode_.at;
    for (bool has_more = true; has_more;) {
      block log_weights = grid_axis::unused;
      for (Index lane = 0; lane < lanes && has_more; has_more = advance(counters, rule.nodes.size())) {
        if (place(rule, counters, lane, z, log_weights)) ++lane;
      }
      visit(subject_.integrand.used(z), log_weights - mode_.height);
    }
  }

  /// The same.
  template <class Visit>
  void for_each_lattice_block(const integration_rule& rule, const Visit& visit) {
    if (!subject_.integrator.sampler) place_lattice();
    lattice_sampler& sampler = *subject_.integrator.sampler;
    const sampling_axes& axes = sampler.axes;
    block_vector z{dimensions()};
    sampler.for_each_node(rule, tails_.has_logistic_tails, [&](slice<const block> x, const block& log_weights) {
      for (Index d = 0; d < dimensions(); ++d) z[d] = axes.mode[d] + dot(x, axes.spread.row(d));
      visit(z, log_weights - axes.height);
    });
  }

  /// Returns false after the last node.
  [[nodiscard]] static bool advance(list<Index>& counters, Index order) {
    for (Index& counter : counters) {
      if (++counter < order) return true;
      counter = 0;
    }
    return false;
  }

  /// Puts z = mode + spread x in a lane, unless x is a corner of the grid, farther out than the end of any axis.
  bool place(const hermite_rule& rule, const list<Index>& counters, Index lane, block_point& z,
             block& log_weights) const {
    constexpr double least_squared_reach = 40;  // A normal density has fallen by 2e-9 there.
    double squares = 0;
    for (const Index j : counters) squares += rule.nodes[j] * rule.nodes[j];
    if (squares > std::max(least_squared_reach, 1.01 * rule.nodes[0] * rule.nodes[0])) return false;
    log_weights[lane] = 0;
    for (Index i = 0; i < dimensions(); ++i) {
      double sum = nth(mode_.at, i)[lane];
      for (Index j = i; j < dimensions(); ++j) sum += mode_.spread(i, j)[lane] * rule.nodes[counters[j]];
      nth(z, i)[lane] = sum;
      log_weights[lane] += rule.log_weights[counters[i]];
    }
    return true;
  }

  hermite_rule laplace_{1};
  effects_integral seen_{.row = 0, .time = {}};
  subject_block subject_;
  mode_finder mode_;
  tail_coverage tails_;
};

}  // namespace jointhaz::detail
