// The derivatives of a larger model's log-likelihood at a fit's estimates, where the parameters that it adds are 0.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "jointhaz/detail/inference/sandwich.hpp"

namespace jointhaz::detail {

/// The fit's options, with the default rule in place of a fixed one, for which Louis's identity does not hold.
[[nodiscard]] inline marginal_options get_score_test_options(const joint_fit& fit) {
  const marginal_options& options = access::contents(fit).options;
  const bool is_fixed = std::holds_alternative<fixed_gauss_hermite>(options.quadrature);
  return is_fixed ? marginal_options{.threads = options.threads} : options;
}

/// It refers to the fit and to the larger study. A penalised fit's penalty is in the gradient and in every matrix.
class null_derivatives {
 public:
  null_derivatives(const char* function_name, const joint_fit& fit, const study& larger)
      : function_name_{function_name},
        fitted_{estimates_of(fit)},
        sandwich_{sandwich_record::of(fit)},
        design_{*larger.design},
        parameterisation_{fitted_.in},
        plan_{larger, get_score_test_options(fit)} {
    match_parameters();
    const model_point point{design_, parameterisation_, theta_};
    const MatrixXd scores = subject_scores(plan_, point, plan_.runner.rule);
    plan_.require_values(function_name, true);
    score_products = penalty_;
    for (Index row = 0; row < scores.cols(); ++row)
      score_products.noalias() += scores.col(row) * (scores.col(row) / larger.people.weight(row)).transpose();

    // Columns that are differences need a scale, which an added parameter takes from its scores.
    VectorXd scales = standard_errors_from_root(covariance_root);
    for (Index k = 0; k < scales.size(); ++k) {
      if (scales[k] == 0) scales[k] = score_products(k, k) > 0 ? 1 / std::sqrt(score_products(k, k)) : 1;
    }
    evaluation sums = with_louis_information(plan_, point, plan_.runner.rule, scales, true);
    plan_.require_values(function_name, true);
    if (!sums.is_usable() || !score_products.allFinite())
      fail<convergence_error>(function_name, "the derivatives overflow at the estimates");
    subtract_penalty(sums, penalty_, theta_);
    gradient = std::move(sums.gradient);
    information = std::move(sums.information);
  }

  [[nodiscard]] bool is_sampled() const { return plan_.runner.rule.is_sampled(); }

  /// The observed information times each column, by differences of the gradient. Taking them along the directions that
  /// are needed keeps collinear parameters from magnifying their error.
  [[nodiscard]] MatrixXd multiply_by_information(const MatrixXd& directions) {
    constexpr Index node_factor = 4;  // A test needs few columns of the information, so it can afford more nodes.
    // In standard errors. The sampling axes turn quickly near an association of 0, so a short step would be noisy.
    const double width = design_.shape.has_curve ? 1 : 0.3;
    integration_rule rule = plan_.runner.rule;
    rule.nodes = std::min(rule.nodes, node_factor * nodes_for_information(design_, rule.nodes));
    const model_point point{design_, parameterisation_, theta_};
    const gradient_differences differences{plan_, point, rule, gradient};
    MatrixXd result = penalty_ * directions;
    for (Index j = 0; j < directions.cols(); ++j) {
      const double variance = directions.col(j).dot(score_products * directions.col(j));
      result.col(j) += differences.across(directions.col(j), variance > 0 ? width / std::sqrt(variance) : width);
    }
    if (!result.allFinite()) fail<convergence_error>(function_name_, "the derivatives overflow near the estimates");
    return result;
  }

  /// The middle of a robust fit's sandwich: the sum of u u' over its clusters.
  [[nodiscard]] MatrixXd get_cluster_products() {
    return penalty_ +
           detail::score_products(function_name_, plan_, {design_, parameterisation_, theta_}, sandwich_->clusters);
  }

  list<Index> fitted_indices;  // Of the fit's parameters, among the larger model's.
  VectorXd gradient;
  MatrixXd information;      // Under sampling, that of each posterior's normal approximation.
  MatrixXd score_products;   // The sum of u u' over the subjects, with a case weight as that many copies.
  MatrixXd covariance_root;  // Of the fit's model-based covariance, with a row of zeros for each added parameter.

 private:
  void match_parameters() {
    const MatrixXd& root = sandwich_ != nullptr ? sandwich_->model_root : fitted_.covariance_root;
    parameterisation_.covariate_origins = coordinates{design_}.covariate_origins;
    theta_ = VectorXd::Zero(design_.size());
    penalty_ = MatrixXd::Zero(design_.size(), design_.size());
    covariance_root = MatrixXd::Zero(design_.size(), root.cols());
    for (Index k = 0; k < fitted_.design->size(); ++k) {
      const parameter& source = fitted_.design->parameters[k];
      const Index index = place_of(source.name, design_.names);
      fitted_indices.push_back(index);
      theta_[index] = fitted_.theta[k];
      covariance_root.row(index) = root.row(k);
      if (source.covariate == none) continue;
      parameterisation_.covariate_origins[design_.parameters[index].covariate] =
          fitted_.in.covariate_origins[source.covariate];
    }
    if (fitted_.penalty.size() > 0) penalty_(fitted_indices, fitted_indices) = fitted_.penalty;
  }

  const char* function_name_;
  const fitted_record& fitted_;
  const sandwich_record* sandwich_;  // Null unless the fit is robust.
  const joint_design& design_;
  coordinates parameterisation_;
  likelihood_plan plan_;
  VectorXd theta_;
  MatrixXd penalty_;
};

}  // namespace jointhaz::detail
