// A block of integrals whose posteriors are far from normal, as under a nonlinear curve.
//
// Each integral has its own trapezoid_tree, and its lanes evaluate the nodes that the tree asks for. The derivatives
// take a second pass, over the nodes that matter.
#pragma once

#include <algorithm>
#include <functional>

#include "jointhaz/detail/marginal/bent_integrand.hpp"

namespace jointhaz::detail {

/// It refers to the integrand, the grid and the moments.
class bent_integral {
 public:
  bent_integral(const normal_integrand& f, product_grid& grid, posterior_moments& moments)
      : f_{f}, grid_{grid}, moments_{moments}, integrand_{f, grid, moments} {}

  /// The grid must have its mode, height and reach. Leaves the sums, not yet normalised, in the first lanes of the
  /// moments. An integral with breakpoints, or with too many nodes, is marked as needing panels.
  void run(slice<rule_memory* const> integrals, const block_matrix& mode_spread, const integration_rule& rule,
           derivatives wanted) {
    count_ = integrals.size();
    integrand_.place(mode_spread, rule.tolerance);
    grow_trees(integrals, mode_spread, rule);

    block mass = 1.0;
    for (Index k = 0; k < count_; ++k) {
      if (integrals[k]->needs_panels) trees_[k].nodes.clear();
      if (!trees_[k].nodes.empty()) mass[k] = keep_weighty_nodes(trees_[k], rule.tolerance);
      remember_size(trees_[k].nodes.size(), *integrals[k]);
      integrals[k]->sampling_error = rule.tolerance;
    }
    moments_.clear(wanted);
    if (wanted == derivatives::none) {
      moments_.plain()[0] = mass;
      return;
    }
    sweep(wanted, false, rule, [](Index /*k*/) {});
    for (block& sum : moments_.all()) {
      for (Index lane = lanes; lane-- > count_;) sum[lane - count_] += sum[lane];
    }
    scale(moments_.all(), mass / larger(moments_.plain()[0], least_positive));
  }

 private:
  static constexpr Index most_nodes = 200000;

  /// Gives each tree the values that it asks for, until it is settled or has too many nodes.
  void grow_trees(slice<rule_memory* const> integrals, const block_matrix& mode_spread, const integration_rule& rule) {
    constexpr Index largest_batch = 6;
    const Index batch = std::min(1 + lanes / count_ / 2, largest_batch);
    trees_.resize(std::max(trees_.size(), count_));
    list<char> is_open{count_, 0};
    for (Index k = 0; k < count_; ++k) {
      const trapezoid_tree::outline known = integrand_.make_outline(k, mode_spread, rule.tolerance, batch);
      bool& needs_panels = integrals[k]->needs_panels;
      const bool is_possible = grid_.height[k] > impossible;
      for (Index d = known.innermost; d < known.end && is_possible && !needs_panels; ++d)
        needs_panels = !integrand_.find_breakpoints(k, known, {}, d).empty();
      is_open[k] = is_possible && !needs_panels ? 1 : 0;
      trees_[k].start(known);
      if (is_open[k] == 0) trees_[k].nodes.clear();
    }
    const auto ask_for_more = [&](Index k) {
      if (is_open[k] == 0) return;
      if (trees_[k].nodes.size() > most_nodes) integrals[k]->needs_panels = true;
      const bool is_over = integrals[k]->needs_panels || trees_[k].advance();
      if (is_over) is_open[k] = 0;
    };
    sweep(derivatives::none, true, rule, ask_for_more);
  }

  /// Evaluates every tree's nodes in order. When one has none left it calls refill(k), which may add more.
  void sweep(derivatives wanted, bool sets_values, const integration_rule& rule,
             const std::function<void(Index)>& refill) {
    constexpr int blocks_between_pauses = 256;
    list<Index> next{count_, 0};
    for (int rounds = 1;; ++rounds) {
      if (rule.pause && rounds % blocks_between_pauses == 0) rule.pause();
      for (Index k = 0; k < count_; ++k) {
        if (next[k] == trees_[k].nodes.size()) refill(k);
      }
      block_point x;
      fill(f_.used(x), 0);
      block weight = 0.0;
      block share = 0.0;
      std::array<trapezoid_tree::node*, lanes> taken{};
      for (Index lane = 0, k = 0; lane < lanes; ++lane, k = k + 1 < count_ ? k + 1 : 0) {
        if (next[k] == trees_[k].nodes.size()) continue;
        nth(taken, lane) = &trees_[k].nodes[next[k]++];
        const trapezoid_tree::node& one = *nth(taken, lane);
        for (Index d = integrand_.get_innermost(); d < f_.dimensions(); ++d) nth(x, d)[lane] = nth(one.x, d);
        weight[lane] = sets_values ? 1 : one.weight;
        share[lane] = one.share;
      }
      if (is_zero(weight)) return integrand_.relax_terms(1.0);
      integrand_.relax_terms(share);
      const block values = integrand_.evaluate(x, weight, wanted);
      if (!sets_values) continue;
      for (Index lane = 0; lane < lanes; ++lane) {
        if (nth(taken, lane) != nullptr) nth(taken, lane)->value = is_nan(values[lane]) ? 0 : values[lane];
      }
    }
  }

  /// Returns the integral, of all the nodes.
  static double keep_weighty_nodes(trapezoid_tree& tree, double tolerance) {
    constexpr double negligible_share = 3e-3;  // Of the tolerance.
    const double mass = tree.finish();
    tree.nodes.erase_if([&](const trapezoid_tree::node& one) { return one.share < negligible_share * tolerance; });
    return mass;
  }

  /// As the rungs of a grid of that size, so that integrals of like cost come to share a block.
  void remember_size(Index nodes, rule_memory& one) const {
    const double along_each =
        std::pow(static_cast<double>(nodes), 1 / static_cast<double>(f_.dimensions() - integrand_.get_innermost()));
    std::uint8_t rung = 0;
    while (rung < rule_memory::top_rung && hermite_ladder[rung] < along_each) ++rung;
    for (Index d = 0; d < f_.dimensions(); ++d)
      nth(one.rungs, d) = d < std::max(f_.levels(), integrand_.get_innermost()) ? 0 : rung;
    one.correction = 0;
    one.is_settled = true;
    one.errors.fill(rule_memory::unchecked);
  }

  const normal_integrand& f_;
  product_grid& grid_;
  posterior_moments& moments_;
  bent_integrand integrand_;
  Index count_ = 0;
  list<trapezoid_tree> trees_;
};

}  // namespace jointhaz::detail
