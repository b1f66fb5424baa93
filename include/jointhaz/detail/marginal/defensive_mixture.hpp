// Importance sampling of a posterior that one normal density does not cover, as under a nonlinear curve.
// docs/derivations.md describes it, under "Sampling".
#pragma once

#include <array>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/marginal/sampling_axes.hpp"

namespace jointhaz::detail {

/// Normal densities in x, in which the quadratic expansion of the terms that are not concave is raised to falling
/// powers. The last power is 0, so that component has the prior's tails and the importance weights are bounded.
/// Each component integrates the fraction of the integrand that it has of the components' sum.
class defensive_mixture {
 public:
  static constexpr Index component_count = 4;

  explicit defensive_mixture(Index dimensions)
      : lightness{dimensions, block{1.0}},
        components_{component_count, component{dimensions}},
        base_precision_{dimensions, dimensions},
        base_gradient_{dimensions},
        workspace_{dimensions, dimensions},
        offset_{dimensions} {}

  /// The axes must have been placed.
  void place(const sampling_axes& axes) {
    constexpr std::array<double, component_count> powers{1, 0.2, 0.03, 0};
    axes.expand_concave_part(base_gradient_, base_precision_);
    for (Index c = 0; c < component_count; ++c) {
      const double power = nth(powers, c);
      component& normal = components_[c];
      assign(normal.precision.entries(), base_precision_.entries());
      scale(normal.precision.entries(), 1 - power);
      for (Index d = 0; d < offset_.size(); ++d) normal.precision(d, d) += power;
      assign(workspace_.entries(), normal.precision.entries());
      set_inverse_factor(workspace_, least_positive, normal.factor);
      assign(normal.mean, base_gradient_);
      scale(normal.mean, 1 - power);
      solve_in_place(normal.factor, normal.mean);
      normal.log_volume = 0.0;
      for (Index d = 0; d < offset_.size(); ++d) normal.log_volume += floored_log(normal.factor(d, d));
    }
  }

  /// Sets x to a component's node for `sign` times the standard normal y. Returns the logarithm of the Jacobian times
  /// the component's fraction at x.
  block set_node(Index index, double sign, slice<const block> y, slice<block> x) {
    constexpr double max_exponent = 600;
    const component& source = components_[index];
    for (Index d = 0; d < y.size(); ++d) x[d] = source.mean[d] + sign * dot(y.from(d), source.factor.row(d).from(d));
    const block source_log_density = -0.5 * dot(y, y) - source.log_volume;
    block density_ratio = 1.0;
    for (Index c = 0; c < component_count; ++c) {
      if (c == index) continue;
      density_ratio +=
          lane_exp(clamped(get_log_density(components_[c], x) - source_log_density, -max_exponent, max_exponent));
    }
    return source.log_volume - lane_log(density_ratio);
  }

  block_vector lightness;  // For the lattice. The components cover the tails, so y is nearly normal.

 private:
  struct component {
    explicit component(Index dimensions)
        : mean{dimensions}, precision{dimensions, dimensions}, factor{dimensions, dimensions} {}

    block_vector mean;
    block_matrix precision;
    block_matrix factor;     // Upper triangular. Times its transpose it is the covariance.
    block log_volume = 0.0;  // log det factor.
  };

  /// Less a constant.
  [[nodiscard]] block get_log_density(const component& normal, slice<const block> x) {
    for (Index d = 0; d < x.size(); ++d) offset_[d] = x[d] - normal.mean[d];
    block squares = 0.0;
    for (Index d = 0; d < x.size(); ++d) squares += offset_[d] * dot(offset_, normal.precision.row(d));
    return -0.5 * squares - normal.log_volume;
  }

  list<component> components_;
  block_matrix base_precision_;  // Of the prior and the concave terms, at the mode.
  block_vector base_gradient_;
  block_matrix workspace_;
  block_vector offset_;
};

}  // namespace jointhaz::detail
