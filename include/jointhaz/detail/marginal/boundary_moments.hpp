// The delta functions in the integrand's derivatives, where a kink or a jump crosses a line of nodes.
// docs/derivations.md derives them, under "Curves that are not smooth".
#pragma once

#include "jointhaz/core/line_breakpoint.hpp"
#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/marginal/grid.hpp"

namespace jointhaz::detail {

/// A node beside a breakpoint of a line, as a limit of integration on one side.
struct boundary_side {
  const line_breakpoint* breakpoint;  // Its variables are the predictors.
  Index dimension;
  double sign;  // 1 below the breakpoint, and -1 above it.
};

/// The grid's spread must be diagonal. It refers to the integrand and the grid.
class boundary_moments {
 public:
  boundary_moments(const normal_integrand& f, const product_grid& grid)
      : f_{f},
        grid_{grid},
        first_{f.shape.predictors},
        second_{packed(f.shape.predictors, 0)},
        axis_{f.shape.predictors},
        factors_{monomial_table::of(f.dimensions()).count_up_to(3)},
        factor_derivatives_{factors_.size()} {}

  /// Takes a side for each of the first lanes, with the nodes x that the terms are at.
  void load(slice<const boundary_side> sides, const block_point& x) {
    for (const slice<block> values : {first_.all(), second_.all(), axis_.all(), f_.used(is_axis_)}) fill(values, 0);
    sign_ = offset_ = prior_derivative_ = 0.0;
    root_ = x;
    for (Index lane = 0; lane < sides.size(); ++lane) {
      const auto& [breakpoint, d, sign] = sides[lane];
      const Index first = breakpoint->first_variable;
      for (Index k = 0; k < breakpoint->gradient.size(); ++k) {
        first_[first + k][lane] = breakpoint->gradient[k];
        for (Index l = 0; l <= k; ++l) second_[packed(first + k, first + l)][lane] = breakpoint->hessian[packed(k, l)];
      }
      f_.for_each_random_predictor(
          [&, dimension = d](Index k) { axis_[k][lane] = grid_.directions(k, dimension)[lane]; });
      const double scale = grid_.spread(d, d)[lane];
      prior_derivative_[lane] = -scale * (nth(grid_.mode, d)[lane] + scale * nth(x, d)[lane]);
      sign_[lane] = sign;
      offset_[lane] = breakpoint->position - nth(x, d)[lane];
      nth(root_, d)[lane] = breakpoint->position;
      nth(is_axis_, d)[lane] = 1;
    }
  }

  /// The nodes are those loaded, with the first coordinate multiplied by each entry of `line`, as for moment_sums.
  void add(slice<const block> line, slice<const block> weights, derivatives derivative_order,
           posterior_moments& moments) {
    set_gradients(line.size());
    for (Index j = 0; j < line.size(); ++j) {
      set_factors(line[j], moments);
      // The integrand is extrapolated to the breakpoint, so that the two sides cancel where it is continuous.
      const block weight = sign_ * weights[j] * lane_exp(clamped(offset_ * axis_derivatives_[j], -1, 1));
      for (Index k = 0; k < first_.size(); ++k) {
        const slice<block> sums = moments.with_gradient(k);
        add_multiple(sums, weight * first_[k], factors_.all().part(0, sums.size()));
        for (Index l = 0; l <= k && derivative_order == derivatives::second; ++l) {
          if (is_zero(first_[k]) && is_zero(first_[l]) && is_zero(second_[packed(k, l)])) continue;
          const slice<block> pair_sums = moments.with_pair(k, l);
          const block product = first_[k] * first_[l];
          const block factor = gradients_(k, j) * first_[l] + gradients_(l, j) * first_[k] + second_[packed(k, l)] +
                               axis_derivatives_[j] * product;
          add_multiple(pair_sums, weight * factor, factors_.all().part(0, pair_sums.size()));
          add_multiple(pair_sums, weight * product, factor_derivatives_.all().part(0, pair_sums.size()));
        }
      }
    }
  }

 private:
  void set_gradients(Index node_count) {
    gradients_.reshape(f_.shape.predictors, node_count);
    fill(gradients_.entries(), 0);
    axis_derivatives_ = {node_count, prior_derivative_};
    block_vector gradient{node_count};
    for (const placed_term& factor : f_.terms) {
      for (Index k = factor.first; k < factor.first + factor.size; ++k) {
        factor.density->gradient(k - factor.first, gradient);
        add_multiple(axis_derivatives_, axis_[k], gradient);
        if (factor.is_scored) assign(gradients_.row(k), gradient);
      }
    }
  }

  /// Each monomial at the breakpoint, and its derivative along the line.
  void set_factors(const block& first_multiplier, const posterior_moments& moments) {
    factors_[0] = 1.0;
    factor_derivatives_[0] = 0.0;
    for (Index m = 1; m < factors_.size(); ++m) {
      const Index parent = moments.monomials[m].parent;
      const Index d = moments.monomials[m].last;
      const block coordinate = d == 0 ? first_multiplier * root_[0] : nth(root_, d);
      factors_[m] = factors_[parent] * coordinate;
      factor_derivatives_[m] = factor_derivatives_[parent] * coordinate + factors_[parent] * nth(is_axis_, d);
    }
  }

  const normal_integrand& f_;
  const product_grid& grid_;
  block_vector first_;   // The derivatives of the breakpoint's position in the predictors,
  block_vector second_;  // and a packed triangle of its second derivatives.
  block_vector axis_;    // The derivative of each predictor along the line.
  block_point is_axis_{};
  block_point root_{};
  block sign_ = 0.0;
  block offset_ = 0.0;
  block prior_derivative_ = 0.0;
  block_matrix gradients_;         // Of the scored terms, with a column for each node.
  block_vector axis_derivatives_;  // Of the log-integrand along the line, at each node.
  block_vector factors_;
  block_vector factor_derivatives_;
};

}  // namespace jointhaz::detail
