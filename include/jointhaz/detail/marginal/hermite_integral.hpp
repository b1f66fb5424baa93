// A block of integrals on a Gauss-Hermite grid, each lane to the tolerance with its own orders.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "jointhaz/detail/marginal/even_levels.hpp"
#include "jointhaz/detail/marginal/first_orders.hpp"
#include "jointhaz/detail/marginal/hermite_axis.hpp"
#include "jointhaz/detail/marginal/mode.hpp"

namespace jointhaz::detail {

/// It refers to all that it is given.
class hermite_integral {
 public:
  hermite_integral(const normal_integrand& f, const mode_finder& mode, product_grid& grid, posterior_moments& moments)
      : f_{f}, mode_{mode}, grid_{grid}, moments_{moments}, even_{f, mode}, trial_{f.shape} {}

  /// The grid must have its mode, height and reach. Leaves the sums, not yet normalised, in the first lanes of the
  /// moments. An integral that no order resolves is marked as needing panels.
  void run(slice<rule_memory* const> integrals, const integration_rule& rule, derivatives wanted) {
    integrals_ = integrals;
    assign(grid_.spread.entries(), mode_.spread.entries());
    grid_.place();
    if (rule.fixed != nullptr || (rule.control == error_control::frozen && !have_axes_changed(f_, grid_, integrals_))) {
      for (rule_memory* one : integrals_) one->is_settled = true;
      return sum_at_present_orders(rule, wanted);
    }

    // The orders usually pass their check, so the derivatives are summed at once.
    choose_first_orders(f_, grid_, integrals_, rule.tolerance);
    for (rule_memory* memory : integrals_) memory->needs_panels = memory->needs_panels || is_over_budget(*memory, rule);
    sum_at_present_orders(rule, wanted);
    while (!check_orders(rule) && rule.control != error_control::one_check)
      sum_at_present_orders(rule, derivatives::none);
    if (summed_ != wanted) sum_at_present_orders(rule, wanted);
  }

 private:
  static constexpr double max_hermite_nodes = 1e7;

  /// A shift in the posterior mean, in standard deviations, counts as this much of an error in the logarithm.
  static constexpr double weight_of_mean = 1.0 / 16;

  [[nodiscard]] std::size_t dimensions() const { return static_cast<std::size_t>(f_.dimensions()); }

  /// Along the dimensions from `first` to before `end`.
  [[nodiscard]] static double count_nodes(const rule_memory& memory, Index first, Index end) {
    double node_count = 1;
    for (Index d = first; d < end; ++d) node_count *= hermite_ladder[nth(memory.rungs, d)];
    return node_count;
  }

  /// The grid is summed once, and once more for the check of each dimension.
  [[nodiscard]] bool is_over_budget(const rule_memory& memory, const integration_rule& rule) const {
    const double cost =
        get_quadrature_cost(count_nodes(memory, f_.levels(), f_.dimensions()), count_nodes(memory, 0, f_.levels()));
    return static_cast<double>(1 + f_.dimensions()) * cost > rule.node_budget;
  }

  void sum_at_present_orders(const integration_rule& rule, derivatives wanted) {
    if (rule.pause) rule.pause();
    if (rule.fixed == nullptr) even_.space(integrals_, rule.tolerance, grid_);
    for (std::size_t d = 0; d < dimensions(); ++d) set_axis(rule, d, 0, grid_.axes[d]);
    grid_.prepare_line();
    sum_grid(rule, wanted, moments_);
    summed_ = wanted;
  }

  /// Lanes that would be idle each take a part of the last dimension.
  [[nodiscard]] Index copies() const { return lanes / integrals_.size(); }

  void set_axis(const integration_rule& rule, std::size_t d, std::size_t higher, grid_axis& axis) {
    std::array<const hermite_rule*, lanes> all;
    const slice<const hermite_rule*> rules{all.data(), lanes};
    const bool is_dealt = d + 1 == dimensions();
    const Index size = is_dealt ? integrals_.size() : lanes;
    for (Index lane = 0; lane < size; ++lane) {
      if (lane >= integrals_.size()) {
        rules[lane] = rules[lane - integrals_.size()];
        continue;
      }
      rules[lane] = rule.fixed != nullptr ? rule.fixed : &adaptive_rule(d, lane, higher);
    }
    set_hermite_axis({all.data(), size}, is_dealt ? copies() : 1, axis);
  }

  /// An integral that is left for panels takes the least rule, and so does the trapezoid rule in another's check.
  [[nodiscard]] const hermite_rule& adaptive_rule(std::size_t d, Index lane, std::size_t higher) {
    const rule_memory& one = *integrals_[lane];
    if (one.is_even(d) && higher == 0 && !one.needs_panels) return even_.rule(d, lane);
    const std::size_t rung = one.needs_panels || one.is_even(d) ? 0 : one.rungs[d] + higher;
    if (ladder_[rung] == nullptr) ladder_[rung] = &ladder_rule(rung);
    return *ladder_[rung];
  }

  void sum_grid(const integration_rule& rule, derivatives wanted, posterior_moments& sums) {
    sums.clear(wanted);
    grid_.add_all(wanted, sums, rule.pause);
    if (copies() == 1) return;
    for (block& sum : sums.all()) add_copies(sum, integrals_.size());
  }

  /// What one more rung along an axis does, in each lane.
  struct axis_check {
    block change = 0.0;  // In the logarithm of the sum.
    block excess = 0.0;  // The error over what is allowed.
  };

  /// The error is not monotone in the order, so the posterior mean must agree too: both agreeing by chance is rare.
  /// Leaves the higher sums in trial_.
  [[nodiscard]] axis_check check_axis(const integration_rule& rule, std::size_t d) {
    block is_checked = 0.0;
    for (Index lane = 0; lane < integrals_.size(); ++lane) is_checked[lane] = integrals_[lane]->is_even(d) ? 0 : 1;
    if (is_zero(is_checked)) return {};
    set_axis(rule, d, 1, spare_axis_);
    std::swap(spare_axis_, grid_.axes[d]);
    if (d == 0) grid_.prepare_line();
    sum_grid(rule, derivatives::none, trial_);
    std::swap(spare_axis_, grid_.axes[d]);
    const auto mean = static_cast<Index>(d) + 1;
    const block mass = moments_.plain()[0];
    const block change = trial_.plain()[0] / mass - 1.0;
    const block shift = trial_.plain()[mean] / trial_.plain()[0] - moments_.plain()[mean] / mass;
    const block excess =
        larger(absolute(change), weight_of_mean * absolute(shift)) / larger(rule.tolerance, mode_.rounding());
    return {select(is_checked > 0.0, change, 0.0), select(is_checked > 0.0, excess, 0.0)};
  }

  /// The lanes that failed the check of an outer axis take its rung and its sums, so that the next check is the only
  /// new pass over the grid. Returns whether any did.
  bool adopt_check(const integration_rule& rule, std::size_t d, const block& excess) {
    block climbs = 0.0;
    for (Index lane = 0; lane < integrals_.size(); ++lane) {
      rule_memory& one = *integrals_[lane];
      if (!(excess[lane] > 1) || !counts(lane) || one.rungs[d] == rule_memory::top_rung) continue;
      ++one.rungs[d];
      for (Index copy = lane; copy < lanes; copy += integrals_.size()) climbs[copy] = 1;
    }
    if (is_zero(climbs)) return false;
    for (Index k = 0; k < trial_.plain().size(); ++k)
      moments_.plain()[k] = select(climbs > 0.0, trial_.plain()[k], moments_.plain()[k]);
    summed_ = derivatives::none;
    set_axis(rule, d, 0, grid_.axes[d]);
    return true;
  }

  [[nodiscard]] bool counts(Index lane) const {
    return mode_.height[lane] > impossible && !integrals_[lane]->needs_panels;
  }

  /// Compares the grid with one a rung higher in each dimension, and raises the orders that fall short. Returns whether
  /// the sums stand.
  bool check_orders(const integration_rule& rule) {
    const bool climbs_last = rule.control != error_control::one_check && f_.dimensions() > f_.levels();
    block correction = 0.0;
    block_point excess;
    for (std::size_t d = dimensions(); d-- > 0;) {
      axis_check found = check_axis(rule, d);
      while (climbs_last && d + 1 == dimensions() && adopt_check(rule, d, found.excess)) found = check_axis(rule, d);
      excess[d] = found.excess;
      correction += found.change;
    }
    bool settled = true;
    for (Index lane = 0; lane < integrals_.size(); ++lane) {
      rule_memory& one = *integrals_[lane];
      one.correction = counts(lane) ? correction[lane] : 0;
      one.is_settled = !counts(lane) || !raise_orders(one, excess, lane, rule);
      settled = settled && (one.is_settled || one.needs_panels);
    }
    return settled;
  }

  /// Returns whether any was raised.
  bool raise_orders(rule_memory& one, const block_point& excess, Index lane, const integration_rule& rule) const {
    const double tolerance = rule.tolerance;
    bool raised = false;
    for (std::size_t d = 0; d < dimensions(); ++d) {
      const double error = excess[d][lane] * tolerance;
      if (!one.is_even(d)) one.errors[d] = static_cast<float>(std::min(error, 1.0));
      if (error > tolerance) {
        raised = true;
        one.needs_panels = one.needs_panels || one.rungs[d] == rule_memory::top_rung;
        one.set_rung(d, rule_memory::rung_for(hermite_ladder[one.rungs[d]], error, tolerance), f_.levels());
      }
    }
    if (raised) one.errors.fill(rule_memory::unchecked);
    one.needs_panels =
        one.needs_panels || count_nodes(one, 0, f_.dimensions()) > max_hermite_nodes || is_over_budget(one, rule);
    return raised;
  }

  const normal_integrand& f_;
  const mode_finder& mode_;
  product_grid& grid_;
  posterior_moments& moments_;
  even_levels even_;
  derivatives summed_ = derivatives::none;  // What the moments hold.
  posterior_moments trial_;
  grid_axis spare_axis_;
  slice<rule_memory* const> integrals_;
  std::array<const hermite_rule*, hermite_ladder.size()> ladder_{};
};

}  // namespace jointhaz::detail
