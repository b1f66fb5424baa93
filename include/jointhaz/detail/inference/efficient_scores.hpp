// Neyman's C(alpha): the scores of some added parameters, less their regression on the nuisance parameters' scores.
// docs/derivations.md derives it, under "The test of proportional hazards".
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <cmath>
#include <optional>

#include "jointhaz/detail/inference/null_derivatives.hpp"
#include "jointhaz/detail/inference/wald_test.hpp"

namespace jointhaz::detail {

/// The parameters' axes, made orthogonal in a metric to one axis after another, by Gram and Schmidt's method.
class orthogonal_axes {
 public:
  explicit orthogonal_axes(const MatrixXd& metric)
      : axes_{MatrixXd::Identity(metric.rows(), metric.cols())}, remainder_{metric}, diagonal_{metric.diagonal()} {}

  /// Takes axis k out of the others. Returns false, and does nothing, if those already taken out span it.
  bool eliminate(Index k) {
    constexpr double min_fraction = 1e-10;  // Of its squared length. Less is rounding error.
    if (std::abs(remainder_(k, k)) <= min_fraction * std::abs(diagonal_[k])) return false;
    Eigen::RowVectorXd coefficients = remainder_.row(k) / remainder_(k, k);
    coefficients[k] = 0;
    axes_.noalias() -= axes_.col(k).eval() * coefficients;
    remainder_.noalias() -= remainder_.col(k).eval() * coefficients;
    return true;
  }

  [[nodiscard]] MatrixXd get_axes(const list<Index>& indices) const {
    return axes_(Eigen::seqN(0, axes_.rows()), indices);
  }

 private:
  MatrixXd axes_;
  MatrixXd remainder_;  // The metric times the axes.
  VectorXd diagonal_;
};

/// Raises `variance` to `bound` along each of their generalised eigenvectors where it is lower. A singular bound leaves
/// it unchanged.
inline void raise_to_bound(MatrixXd& variance, const MatrixXd& bound) {
  const Eigen::LLT<MatrixXd> cholesky{bound};
  if (cholesky.info() != Eigen::Success) return;
  const MatrixXd factor = cholesky.matrixL();
  const MatrixXd whitened = cholesky.matrixL().solve(cholesky.matrixL().solve(variance).transpose().eval());
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver{whitened};
  const MatrixXd deficit_factor =
      (factor * solver.eigenvectors()) * (1 - solver.eigenvalues().array()).max(0).sqrt().matrix().asDiagonal();
  variance += deficit_factor * deficit_factor.transpose();
}

/// Every test takes a block of one variance matrix, so no part has a larger statistic than the whole.
class efficient_scores {
 public:
  /// `nuisance` and `tested` are parameters that the larger model adds. Their variance by the observed information is
  /// kept above `min_variance_fraction` of that by the products of the scores.
  efficient_scores(null_derivatives& derivatives, const list<Index>& nuisance, const list<Index>& tested,
                   double min_variance_fraction, bool is_robust) {
    orthogonal_axes by_information{derivatives.information};
    for (const Index k : derivatives.fitted_indices) by_information.eliminate(k);
    list<Index> added;
    orthogonal_axes spanned = by_information;
    for (const Index k : nuisance) {
      if (spanned.eliminate(k)) added.push_back(k);
    }
    const Index nuisance_count = added.size();
    added.append(tested.begin(), tested.end());

    MatrixXd axes = by_information.get_axes(added);
    MatrixXd variance = get_observed_variance(derivatives, axes);
    if (min_variance_fraction > 0)
      raise_to_bound(variance, min_variance_fraction * get_product_variance(derivatives, added));

    MatrixXd contrasts = MatrixXd::Identity(added.size(), added.size()).rightCols(tested.size());
    contrasts.topRows(nuisance_count) = -variance.topLeftCorner(nuisance_count, nuisance_count)
                                             .ldlt()
                                             .solve(variance.topRightCorner(nuisance_count, tested.size()));
    axes *= contrasts;
    scores_ = axes.transpose() * derivatives.gradient;
    variance_ = is_robust ? congruent(derivatives.get_cluster_products(), axes) : congruent(variance, contrasts);
  }

  /// Of `count` consecutive tested parameters. There is none if their variance is singular.
  [[nodiscard]] std::optional<chi_squared_test> get_test(Index first, Index count) const {
    return quadratic_form_test(scores_.segment(first, count), variance_.block(first, first, count, count));
  }

 private:
  /// Under sampling the axes come from an approximate information. One Newton step with the fit's covariance makes them
  /// orthogonal to the fit's parameters in the observed information.
  [[nodiscard]] static MatrixXd get_observed_variance(null_derivatives& derivatives, MatrixXd& axes) {
    if (!derivatives.is_sampled()) return congruent(derivatives.information, axes);
    const MatrixXd images = derivatives.multiply_by_information(axes);
    const MatrixXd residuals = derivatives.covariance_root.transpose() * images;
    const MatrixXd variance = axes.transpose() * images - residuals.transpose() * residuals;
    axes -= derivatives.covariance_root * residuals;
    return (variance + variance.transpose()) / 2;
  }

  [[nodiscard]] static MatrixXd get_product_variance(const null_derivatives& derivatives, const list<Index>& added) {
    orthogonal_axes by_products{derivatives.score_products};
    for (const Index k : derivatives.fitted_indices) by_products.eliminate(k);
    return congruent(derivatives.score_products, by_products.get_axes(added));
  }

  VectorXd scores_;
  MatrixXd variance_;
};

}  // namespace jointhaz::detail
