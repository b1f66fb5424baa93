// Control variates that keep the scores and the information accurate when the data determine the effects precisely.
// docs/derivations.md derives them, under "Precise markers".
//
// If the terms have c times the prior's precision, g is of the order of sqrt(c), and E g g' and E G cancel to 1 part in
// c. That multiplies the rule's error by c. Integration by parts gives Stein's identity for any polynomial f,
//   E (directions' g) f + E (grad f - spread' z f) = 0,
// and the rule's value for the left side is its *defect*. Subtracting a multiple of the defects changes no exact
// moment. With the coefficients of g's regression on the log-integrand's gradient, it removes the large errors.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>

#include "jointhaz/detail/marginal/grid.hpp"

namespace jointhaz::detail {

/// It refers to all that it is given.
class control_variates {
 public:
  control_variates(const normal_integrand& f, const product_grid& grid, posterior_moments& moments)
      : f_{f}, grid_{grid}, moments_{moments}, monomials_{moments.monomials} {}

  /// Corrects E g f and E (g g' + G) f. The moments must be normalised, and summed to this derivative order.
  void apply(derivatives derivative_order) {
    constexpr double max_volume = 0.3;  // Of the posterior, over the prior's. Above it the errors are not magnified.
    if (derivative_order == derivatives::none || !std::ranges::all_of(f_.terms, &placed_term::is_scored)) return;
    block volume = 1.0;
    for (Index d = 0; d < f_.dimensions(); ++d) volume *= grid_.spread(d, d);
    const lane_mask is_precise = volume < max_volume;
    if (!any(is_precise)) return;

    set_prior_gradient();
    defects_.reshape(f_.dimensions(), moments_.with_gradient(0).size());
    set_defects(moments_.plain(), [&](Index k) { return moments_.with_gradient(k); }, defects_, 0);
    set_coefficients(is_precise);
    if (derivative_order == derivatives::second) correct_pairs();
    for (Index k = 0; k < f_.shape.predictors; ++k) subtract_defects(k, defects_, 0, moments_.with_gradient(k));
  }

 private:
  /// Row i has the coefficients of -(spread' z)_i on 1 and x.
  void set_prior_gradient() {
    prior_gradient_.reshape(f_.dimensions(), 1 + f_.dimensions());
    fill(prior_gradient_.entries(), 0);
    for (Index i = 0; i < f_.dimensions(); ++i) {
      for (Index d = 0; d < f_.dimensions(); ++d) {
        prior_gradient_(i, 0) -= grid_.spread(d, i) * f_.used(grid_.mode)[d];
        add_multiple(prior_gradient_.row(i).from(1), -grid_.spread(d, i), grid_.spread.row(d));
      }
    }
  }

  /// Sets a row of `defects` for each coordinate, from `first_row`, with a column for each monomial. `base` has the
  /// moments of some function, to one degree more, and get_derivative(k) those of its derivative in predictor k.
  template <std::invocable<Index> Derivative>
  void set_defects(slice<const block> base, const Derivative& get_derivative, block_matrix& defects,
                   Index first_row) const {
    for (Index i = 0; i < f_.dimensions(); ++i) {
      const slice<block> row = defects.row(first_row + i);
      fill(row, 0);
      f_.for_each_random_predictor([&](Index k) { add_multiple(row, grid_.directions(k, i), get_derivative(k)); });
      for (Index m = 0; m < row.size(); ++m) {
        for (Index j = 0; j <= f_.dimensions(); ++j) row[m] += prior_gradient_(i, j) * base[monomials_.product(m, j)];
        if (const Index raised = monomials_.product(m, 1 + i); raised < row.size())
          row[raised] += static_cast<double>(monomials_[raised].exponents.at(static_cast<std::size_t>(i))) * base[m];
      }
    }
  }

  /// K = -cov(g, x), from the corrected moments. Each iteration multiplies K's error by the defects of degree 1.
  void set_coefficients(const lane_mask& is_precise) {
    constexpr int iteration_count = 4;
    coefficients_.reshape(f_.shape.predictors, f_.dimensions());
    fill(coefficients_.entries(), 0);
    means_.resize(1 + f_.dimensions());
    for (Index k = 0; k < f_.shape.predictors; ++k) {
      for (int iteration = 0; iteration < iteration_count; ++iteration) {
        assign(means_, moments_.with_gradient(k).part(0, means_.size()));
        subtract_defects(k, defects_, 0, means_);
        for (Index d = 0; d < f_.dimensions(); ++d)
          coefficients_(k, d) = select(is_precise, means_[0] * moments_.plain()[1 + d] - means_[1 + d], 0.0);
      }
    }
  }

  /// Subtracts row k of K times the defects from `first_row`.
  void subtract_defects(Index k, const block_matrix& defects, Index first_row, slice<block> target) const {
    for (Index d = 0; d < f_.dimensions(); ++d)
      add_multiple(target, -coefficients_(k, d), defects.row(first_row + d).part(0, target.size()));
  }

  /// g g' + G is a second derivative, so the correction is applied to one index and then to the other.
  void correct_pairs() {
    const Index dimensions = f_.dimensions();
    const Index size = monomials_.count_up_to(2);
    pair_defects_.reshape(f_.shape.predictors * dimensions, size);
    second_defects_.reshape(dimensions * dimensions, size);
    corrected_defects_.reshape(dimensions, size);
    for (Index l = 0; l < f_.shape.predictors; ++l) {
      set_defects(
          moments_.with_gradient(l), [&](Index k) { return moments_.with_pair(k, l); }, pair_defects_, l * dimensions);
    }
    for (Index j = 0; j < dimensions; ++j) {
      set_defects(
          defects_.row(j), [&](Index k) { return pair_defects_.row(k * dimensions + j); }, second_defects_,
          j * dimensions);
    }
    for (Index k = 0; k < f_.shape.predictors; ++k) {
      for (Index i = 0; i < dimensions; ++i) {
        assign(corrected_defects_.row(i), pair_defects_.row(k * dimensions + i));
        for (Index j = 0; j < dimensions; ++j)
          add_multiple(corrected_defects_.row(i), -coefficients_(k, j), second_defects_.row(j * dimensions + i));
      }
      for (Index l = 0; l <= k; ++l) {
        subtract_defects(k, pair_defects_, l * dimensions, moments_.with_pair(k, l));
        subtract_defects(l, corrected_defects_, 0, moments_.with_pair(k, l));
      }
    }
  }

  const normal_integrand& f_;
  const product_grid& grid_;
  posterior_moments& moments_;
  const monomial_table& monomials_;
  block_matrix prior_gradient_;
  block_matrix coefficients_;       // K, with a row for each predictor.
  block_matrix defects_;            // Of the integrand,
  block_matrix pair_defects_;       // of its derivative in each predictor,
  block_matrix second_defects_;     // and of each row of defects_.
  block_matrix corrected_defects_;  // Of one derivative, after its correction.
  block_vector means_;
};

}  // namespace jointhaz::detail
