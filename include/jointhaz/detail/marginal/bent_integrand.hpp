// The integrand of a non-Gaussian posterior, at nodes that an adaptive rule chooses.
//
// A lone level is integrated within each node, by a Hermite rule about its conditional mode.
#pragma once

#include <algorithm>

#include "jointhaz/detail/marginal/boundary_moments.hpp"
#include "jointhaz/detail/marginal/even_rule.hpp"
#include "jointhaz/detail/marginal/first_orders.hpp"
#include "jointhaz/detail/marginal/mode.hpp"
#include "jointhaz/detail/marginal/trapezoid_tree.hpp"

namespace jointhaz::detail {

/// It refers to the integrand, the grid and the moments.
class bent_integrand {
 public:
  bent_integrand(const normal_integrand& f, product_grid& grid, posterior_moments& moments)
      : f_{f},
        grid_{grid},
        moments_{moments},
        sums_{f},
        has_line_{f.levels() == 1 && f.dimensions() > 1},
        predictors_{f.shape.predictors},
        origin_{f.shape.predictors},
        direction_{f.shape.predictors} {}

  /// The first of the coordinates that the nodes give.
  [[nodiscard]] Index get_innermost() const { return has_line_ ? 1 : 0; }

  /// The axes are those of z, each in its standard deviation given the later ones.
  void place(const block_matrix& mode_spread, double tolerance) {
    fill(grid_.spread.entries(), 0);
    for (Index d = 0; d < f_.dimensions(); ++d) grid_.spread(d, d) = mode_spread(d, d);
    grid_.place();
    assign(predictors_, grid_.origin);
    if (!has_line_) return;
    const double steepest =
        largest_of(select(grid_.height > impossible, level_steepness(f_, 0) * mode_spread(0, 0), 0.0));
    constexpr double loosest = 1e-5;  // The level's rule is never checked, so it is chosen for at least this.
    level_rule_ = &ladder_rule(std::max<std::size_t>(first_rung(steepest, std::min(tolerance, loosest)), 1));
    is_level_steep_ = level_rule_->nodes.size() > hermite_ladder[1];
  }

  /// Of one lane, in all the coordinates that the nodes give. Call after `place`.
  [[nodiscard]] trapezoid_tree::outline make_outline(Index lane, const block_matrix& mode_spread, double tolerance,
                                                     Index batch) const {
    trapezoid_tree::outline known{get_innermost(), f_.dimensions(), {}, {}, tolerance, batch};
    for (Index d = 0; d < f_.dimensions(); ++d) {
      nth(known.reach, d) = grid_.reach[lane] / mode_spread(d, d)[lane];
      for (Index inner = 0; inner < d; ++inner)
        nth(nth(known.slopes, d), inner) = mode_spread(inner, d)[lane] / mode_spread(inner, inner)[lane];
    }
    return known;
  }

  /// The terms' breakpoints along coordinate d through x, in increasing order, where the inner coordinates follow their
  /// conditional means.
  [[nodiscard]] list<line_breakpoint> find_breakpoints(Index lane, const trapezoid_tree::outline& known,
                                                       const trapezoid_tree::point& x, Index d) {
    f_.for_each_random_predictor([&](Index k) {
      direction_[k] = grid_.directions(k, d)[lane];
      for (Index inner = get_innermost(); inner < d; ++inner)
        direction_[k] += nth(nth(known.slopes, d), inner) * grid_.directions(k, inner)[lane];
    });
    for (Index k = 0; k < origin_.size(); ++k) origin_[k] = grid_.origin[k][lane] - nth(x, d) * direction_[k];
    f_.for_each_random_predictor([&](Index k) {
      for (Index j = get_innermost(); j < f_.dimensions(); ++j) origin_[k] += nth(x, j) * grid_.directions(k, j)[lane];
    });
    const line_segment segment{origin_, direction_, -nth(known.reach, d), nth(known.reach, d)};
    list<line_breakpoint> breakpoints;
    for (const placed_term& factor : f_.terms) {
      const Index known_count = breakpoints.size();
      factor.density->append_breakpoints(lane, segment.drop_variables(factor.first), breakpoints);
      for (line_breakpoint& found : breakpoints.all().from(known_count)) found.first_variable += factor.first;
    }
    std::ranges::stable_sort(breakpoints, {}, &line_breakpoint::position);
    return breakpoints;
  }

  /// The next nodes have about these shares of the integral. One with little may have a larger error.
  void relax_terms(const block& share) const {
    constexpr double usual_share = 3e-3;
    const block factor = larger(usual_share / larger(share, 1e-20), 1.0);
    for (const placed_term& one : f_.terms) one.density->relax(factor);
  }

  /// Returns the weighted integrand, relative to the grid's height, and adds it to the moments of this order.
  block evaluate(block_point x, const block& weight, derivatives derivative_order) {
    const block sum = set_values(x, weight, derivative_order);
    if (has_line_) x[0] = 1.0;
    if (derivative_order != derivatives::none) sums_.add(x, line_, values_, derivative_order, moments_);
    return sum;
  }

  /// Adds the delta functions at some breakpoints to the moments. There is a side for each of the first lanes.
  void add_boundaries(block_point x, const block& weight, slice<const boundary_side> sides,
                      derivatives derivative_order, boundary_moments& sums) {
    static_cast<void>(set_values(x, weight, derivatives::first));
    if (has_line_) x[0] = 1.0;
    sums.load(sides, x);
    sums.add(line_, values_, derivative_order, moments_);
  }

 private:
  static constexpr double least_exponent = -700;  // Of the integrand, relative to its height at the mode.
  static constexpr double largest_exponent = 300;

  /// Moves the terms to x, and sets the weighted integrand at each level. Returns their sum.
  block set_values(const block_point& x, const block& weight, derivatives derivative_order) {
    f_.move_to(grid_.origin, grid_.directions, x, derivative_order, predictors_);
    block common = -grid_.height;
    for (Index d = get_innermost(); d < f_.dimensions(); ++d)
      common -= 0.5 * square(nth(grid_.mode, d) + grid_.spread(d, d) * nth(x, d));
    block width = 1.0;
    line_ = {1, has_line_ ? 0.0 : 1.0};
    if (has_line_) width = centre_line();
    set_line_values(common);
    const block factor = weight * width * std::pow(root_two_pi, static_cast<double>(get_innermost() - f_.dimensions()));
    block sum = 0.0;
    for (Index j = 0; j < line_.size(); ++j) {
      const block exponent = values_[j] + (has_line_ ? level_rule_->log_weights[j] : 0.0);
      values_[j] = select((exponent > least_exponent) & (weight > 0.0),
                          factor * lane_exp(clamped(exponent, least_exponent, largest_exponent)), 0.0);
      sum += values_[j];
    }
    return sum;
  }

  /// The log-integrand at each level of `line_`.
  void set_line_values(const block& common) {
    values_.resize(line_.size());
    shifts_.resize(line_.size());
    for (Index j = 0; j < line_.size(); ++j)
      values_[j] = has_line_ ? common - 0.5 * square(grid_.mode[0] + grid_.spread(0, 0) * line_[j]) : common;
    for (const placed_term& one : f_.terms) {
      const bool needs_factor = has_line_ && !is_zero(one.density->steepness(0));
      for (Index j = 0; j < line_.size() && has_line_; ++j) {
        shifts_[j].shift = grid_.directions(one.first, 0) * line_[j];
        shifts_[j].factor =
            needs_factor ? lane_exp(clamped(shifts_[j].shift, -product_grid::max_shift, product_grid::max_shift)) : 1.0;
      }
      one.density->add_values({}, shifts_, values_);
    }
  }

  /// Puts the level's rule about its conditional mode, by Newton's method on differences. Returns its width.
  block centre_line() {
    constexpr double farthest = 1e3;
    constexpr int steps_if_steep = 4;
    constexpr double least_bend = 1e-4;  // A second difference outside these is not used.
    constexpr double largest_bend = 1e20;
    block centre = 0.0;
    block width = 1.0;
    for (int steps = is_level_steep_ ? steps_if_steep : 1; steps > 0; --steps) {
      line_.resize(3);
      for (Index j = 0; j < 3; ++j) line_[j] = centre + static_cast<double>(j - 1) * width;
      set_line_values(0.0);
      const block bend = 2.0 * values_[1] - values_[0] - values_[2];
      const lane_mask is_sound = (bend > least_bend) & (bend < largest_bend);
      centre = select(is_sound, clamped(centre + width * 0.5 * (values_[2] - values_[0]) / bend, -farthest, farthest),
                      centre);
      width = select(is_sound, width / root(bend), width);
    }
    line_.resize(level_rule_->nodes.size());
    for (Index j = 0; j < line_.size(); ++j) line_[j] = multiply_add(width, level_rule_->nodes[j], centre);
    return width;
  }

  const normal_integrand& f_;
  product_grid& grid_;
  posterior_moments& moments_;
  moment_sums sums_;
  bool has_line_;
  const hermite_rule* level_rule_ = nullptr;
  bool is_level_steep_ = false;
  block_vector predictors_;
  block_vector line_;
  block_vector values_;
  list<level_shift> shifts_;
  list<double> origin_;  // A line of the predictors in one lane.
  list<double> direction_;
};

}  // namespace jointhaz::detail
