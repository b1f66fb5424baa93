// How far the error of integration moves a fit's log-likelihood and its estimates.
// docs/derivations.md derives it, under "Sampling".
#pragma once

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "jointhaz/detail/inference/observed_information.hpp"
#include "jointhaz/detail/inference/records.hpp"

namespace jointhaz {
namespace detail {

/// Errors in the log-likelihood and its gradient, added in squares. One in the gradient moves the maximum by the
/// covariance times it.
class squared_errors {
 public:
  /// `root` times its transpose is the covariance of theta. It may be empty.
  squared_errors(const model_point& point, const MatrixXd& root) {
    if (root.size() == 0) return;
    const MatrixXd reported = product(reported_values{point.design, point.in, point.theta}.jacobian, root);
    const MatrixXd by_estimate = transposed(reported);
    influence_ = product(root, by_estimate);
    for (Index k = 0; k < influence_.cols(); ++k) {
      const double error = std::sqrt(dot(column(by_estimate, k), column(by_estimate, k), by_estimate.rows()));
      for (Index j = 0; j < influence_.rows() && error > 0; ++j) influence_(j, k) /= error;
    }
    estimates_.resize(influence_.cols());
  }

  void add(double value, const VectorXd& gradient) {
    value_ += value * value;
    for (Index k = 0; k < estimates_.size(); ++k)
      estimates_[k] += std::pow(dot(column(influence_, k), gradient.data(), gradient.size()), 2);
  }

  [[nodiscard]] integration_error roots_times(double factor) const {
    const double largest = estimates_.empty() ? 0 : *std::max_element(estimates_.begin(), estimates_.end());
    return {factor * std::sqrt(value_), factor * std::sqrt(largest)};
  }

 private:
  MatrixXd influence_;  // Column k times the gradient is the move of estimate k, in its standard errors.
  double value_ = 0;
  list<double> estimates_;
};

/// Two independent shifts of a subject's lattice differ with twice the variance of one. Subjects with the same key
/// share their shifts, so their differences add before they are squared.
[[nodiscard]] inline integration_error sampling_error(likelihood_plan& plan, const model_point& point,
                                                      const MatrixXd& root) {
  constexpr double deviations = 3;  // So that the largest of a hundred errors is seldom beyond it.
  integration_rule rule = plan.runner.rule;
  const list<std::uint64_t>& keys = plan.runner.keys();
  MatrixXd scores = zeros(point.design.size(), keys.size());
  list<double> values{keys.size()};
  for (const double sign : {1.0, -1.0}) {
    add_multiple(scores, sign, subject_scores(plan, point, rule));
    plan.require_values("integration_error", true);
    plan.for_each_part([&](Index row, double part) { values[row] += sign * part; });
    rule.seed = ~rule.seed;
  }
  list<Index> rows{keys.size()};
  std::iota(rows.begin(), rows.end(), Index{0});
  std::sort(rows.begin(), rows.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
  squared_errors errors{point, root};
  for (Index k = 0; k < rows.size();) {
    double value = 0;
    VectorXd gradient = zeros(scores.rows());
    for (const std::uint64_t key = keys[rows[k]]; k < rows.size() && keys[rows[k]] == key; ++k) {
      value += values[rows[k]];
      add_multiple(gradient.data(), 1, column(scores, rows[k]), gradient.size());
    }
    errors.add(value, gradient);
  }
  return errors.roots_times(deviations / std::sqrt(2.0));
}

/// The difference from a tighter adaptive rule.
[[nodiscard]] inline integration_error quadrature_error(const fit_record& fit, const fitted_record& fitted) {
  constexpr double tightening = 100;
  constexpr double tightest = 1e-13;
  const model_point point = fitted.point();
  likelihood_plan own{fit.data, fit.options};
  const double tolerance = std::min(own.runner.rule.tolerance / tightening, adaptive_gauss_hermite::usual_tolerance);
  const bool is_fixed = own.runner.rule.fixed != nullptr;
  const adaptive_gauss_hermite tighter =
      is_fixed ? adaptive_gauss_hermite{} : adaptive_gauss_hermite{std::max(tolerance, tightest)};
  likelihood_plan reference{fit.data, {tighter, fit.options.threads}};
  evaluation change = sum_derivatives(own, point, own.runner.rule, derivatives::first);
  const evaluation exact = sum_derivatives(reference, point, reference.runner.rule, derivatives::first);
  reference.require_values("integration_error", true);
  add_multiple(change.gradient, -1, exact.gradient);
  squared_errors errors{point, fitted.covariance_root};
  errors.add(fitted.log_likelihood - exact.value, change.gradient);
  return errors.roots_times(1);
}

}  // namespace detail

JOINTHAZ_ENGINE integration_error joint_fit::integration_error() const {
  const detail::fitted_record& fitted = fitted_model::contents();
  const std::lock_guard<std::mutex> lock{fit_->error_mutex};
  if (!fit_->error) fit_->error = detail::quadrature_error(*fit_, fitted);
  return *fit_->error;
}

}  // namespace jointhaz
