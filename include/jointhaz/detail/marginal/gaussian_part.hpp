// Absorbs the Gaussian terms exactly, and finds the few directions through which the other terms see what is left.
// docs/derivations.md has the algebra, under "Projection".
#pragma once

#include <algorithm>

#include "jointhaz/detail/marginal/integrand.hpp"
#include "jointhaz/detail/simd/elementary.hpp"

namespace jointhaz::detail {

/// u ~ N(0, I) times exp(r'u - u'W u / 2) is a normal density times a constant: u = mean + factor w, for a standard
/// normal w. The other terms depend on w only through z = directions w, whose rows are orthonormal or 0.
class gaussian_part {
 public:
  gaussian_part(const integrand_shape& shape, Index size, bool projects)
      : precision{size, size},
        mean{size},
        factor{size, size},
        directions{shape.dimensions, size},
        predictor_loadings{shape.predictors, size},
        shape_{shape},
        projects_{projects},
        lengths_{shape.predictors} {}

  /// Without a projection z is w itself.
  [[nodiscard]] bool projects() const { return projects_; }

  /// From W in the lower triangle of `precision` and r in `mean`. Returns the logarithm of the constant.
  block absorb() {
    for (Index j = 0; j < mean.size(); ++j) precision(j, j) += 1.0;
    set_inverse_factor(precision, 1, factor);
    block log_constant = 0.5 * solve_in_place(factor, mean);
    constexpr Index most_factors = 8;  // So many multiply without underflow.
    for (Index first = 0; first < mean.size(); first += most_factors) {
      block volume = 1.0;
      for (Index j = first; j < std::min(first + most_factors, mean.size()); ++j) volume *= factor(j, j);
      log_constant += floored_log(volume);
    }
    return log_constant;
  }

  /// From the predictors' loadings on w, which it overwrites, sets the directions and their loadings on z.
  void project(block_matrix& loadings) {
    if (!projects_) {
      for (const list<Index>* rows : {&shape_.random_levels, &shape_.random_others}) {
        for (const Index k : *rows) assign(loadings.row(k), predictor_loadings.row(k));
      }
      return;
    }
    for (const list<Index>* rows : {&shape_.random_levels, &shape_.random_others}) {
      for (const Index k : *rows) {
        lengths_[k] = squared_length(k);
        fill(loadings.row(k), 0);
      }
    }
    for (Index d = shape_.dimensions, first = 0; first < shape_.stages.size(); ++first) {
      for (Index count = 0; count < shape_.stages[first].dimensions; ++count) {
        choose_direction(shape_.stages.all().from(first), directions.row(--d));
        for (const integrand_shape::stage& later : shape_.stages.all().from(first))
          remove_direction(d, later.rows, loadings);
      }
    }
  }

  block_matrix precision;
  block_vector mean;
  block_matrix factor;  // Upper triangular.
  block_matrix directions;
  block_matrix predictor_loadings;  // On w.

 private:
  /// What is left of a row is rounding if its square is below this share of the row's.
  static constexpr double rounding_share = 1e-26;
  /// A later row is preferred only if this much more of it is left, so that the axes seldom swap.
  static constexpr double preference = 100;

  [[nodiscard]] block squared_length(Index k) const {
    return dot(predictor_loadings.row(k), predictor_loadings.row(k));
  }

  /// Gram-Schmidt with pivoting in each lane, among the first stage's rows. Where none of them is left, as when an
  /// association is 0, a later stage may be counting on this direction, and gives it. Failing that it is 0.
  void choose_direction(slice<const integrand_shape::stage> stages, slice<block> direction) const {
    fill(direction, 0);
    block best_share = rounding_share / preference;
    block best_length = 1.0;
    for (const integrand_shape::stage& one : stages) {
      const lane_mask is_wanting = best_share <= rounding_share / preference;
      if (!any(is_wanting)) break;
      for (const Index k : one.rows) {
        const block length = squared_length(k);
        const lane_mask better = is_wanting & (length > preference * best_share * lengths_[k]);
        if (!any(better)) continue;
        best_share = select(better, length / lengths_[k], best_share);
        best_length = select(better, length, best_length);
        for (Index j = 0; j < direction.size(); ++j)
          direction[j] = select(better, predictor_loadings(k, j), direction[j]);
      }
    }
    scale(direction, 1.0 / root(best_length));
  }

  void remove_direction(Index d, const list<Index>& rows, block_matrix& loadings) {
    for (const Index k : rows) {
      loadings(k, d) = dot(directions.row(d), predictor_loadings.row(k));
      add_multiple(predictor_loadings.row(k), -loadings(k, d), directions.row(d));
    }
  }

  const integrand_shape& shape_;
  bool projects_;
  block_vector lengths_;
};

}  // namespace jointhaz::detail
