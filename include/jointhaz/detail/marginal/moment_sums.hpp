// Adds a line of nodes to the posterior moments.
//
// Along a line only the first coordinate changes. So each quantity is summed with the powers of that coordinate alone,
// and those few sums are multiplied by the monomials in the others once for the whole line.
#pragma once

#include <array>

#include "jointhaz/detail/marginal/moments.hpp"

namespace jointhaz::detail {

class moment_sums {
 public:
  explicit moment_sums(const normal_integrand& f)
      : f_{f},
        monomials_{monomial_table::of(f.dimensions())},
        outer_{monomials_.count_up_to(monomial_table::max_degree)} {}

  /// The nodes are x, with its first coordinate multiplied by each entry of `line`. The terms must be at them.
  /// Returns the sum of the weights.
  block add(const block_point& x, slice<const block> line, slice<const block> weights, derivatives wanted,
            posterior_moments& moments) {
    line_ = line;
    outer_[0] = 1.0;
    for (Index k = 1; k < moments.plain().size(); ++k) {
      outer_[k] = outer_[monomials_[k].parent] * f_.used(x)[monomials_[k].last];
    }
    powers sums;
    if (wanted == derivatives::none) sum_powers<1>(weights, sums);
    if (wanted == derivatives::first) sum_powers<2>(weights, sums);
    if (wanted == derivatives::second) sum_powers<4>(weights, sums);
    spread(sums, moments.plain());
    if (wanted != derivatives::none) add_gradients(weights, wanted, moments);
    if (wanted == derivatives::second) add_pairs(weights, moments);
    return sums[0];
  }

 private:
  using powers = std::array<block, monomial_table::max_degree + 1>;

  /// sums[k] is the sum over the line of weight(j) line[j]^k.
  template <int Degree, class Weight>
  void sum_powers_of(const Weight& weight, powers& sums) const {
    std::array<block, Degree + 1> held;
    held.fill(0.0);
    for (Index j = 0; j < line_.size(); ++j) {
      block product = weight(j);
      held[0] += product;
#pragma GCC unroll 4
      for (std::size_t k = 1; k <= Degree; ++k) held[k] += product *= line_[j];
    }
#pragma GCC unroll 5
    for (std::size_t k = 0; k <= Degree; ++k) sums[k] = held[k];
  }

  template <int Degree>
  [[gnu::flatten, gnu::noinline]] void sum_powers(slice<const block> weights, powers& sums) const {
    sum_powers_of<Degree>([&](Index j) { return weights[j]; }, sums);
  }

  template <int Degree>
  [[gnu::flatten, gnu::noinline]] void sum_powers(slice<const block> a, slice<const block> b, powers& sums) const {
    sum_powers_of<Degree>([&](Index j) { return a[j] * b[j]; }, sums);
  }

  [[gnu::noinline]] void spread(const powers& sums, slice<block> moments) const {
    for (Index k = 0; k < moments.size(); ++k) {
      moments[k] = multiply_add(sums[monomials_[k].exponents[0]], outer_[k], moments[k]);
    }
  }

  void add_gradients(slice<const block> weights, derivatives wanted, posterior_moments& moments) {
    gradients_.reshape(f_.shape.predictors, line_.size());
    for (const placed_term& one : f_.terms) {
      for (Index k = one.first; k < one.first + one.size && one.is_scored; ++k) {
        one.density->gradient(k - one.first, gradients_.row(k));
        powers sums;
        if (wanted == derivatives::first) sum_powers<1>(weights, gradients_.row(k), sums);
        if (wanted == derivatives::second) sum_powers<3>(weights, gradients_.row(k), sums);
        spread(sums, moments.with_gradient(k));
      }
    }
  }

  void add_pairs(slice<const block> weights, posterior_moments& moments) {
    constexpr Index degree = 2;
    weighted_.resize(line_.size());
    for (const placed_term& one : f_.terms) {
      if (!one.is_scored) continue;
      curvatures_.reshape(degree + 1, packed(one.size, 0));
      assign(weighted_, weights);
      for (Index power = 0; power <= degree; ++power) {
        one.density->weighted_curvature(weighted_, curvatures_.row(power));
        for (Index j = 0; j < line_.size(); ++j) weighted_[j] *= line_[j];
      }
      for (Index k = one.first; k < one.first + one.size; ++k) {
        for (Index j = 0; j < line_.size(); ++j) weighted_[j] = weights[j] * gradients_(k, j);
        for (Index l = 0; l <= k; ++l) {
          powers sums;
          sum_powers<degree>(weighted_, gradients_.row(l), sums);
          for (Index power = 0; power <= degree && l >= one.first; ++power) {
            sums[static_cast<std::size_t>(power)] += curvatures_(power, packed(k - one.first, l - one.first));
          }
          spread(sums, moments.with_pair(k, l));
        }
      }
    }
  }

  const normal_integrand& f_;
  const monomial_table& monomials_;
  slice<const block> line_;
  block_vector outer_;  // Each monomial at x.
  block_vector weighted_;
  block_matrix gradients_;
  block_matrix curvatures_;
};

}  // namespace jointhaz::detail
