// The size of an ordinary change in each parameter, measured from the data so that no default prior depends on units.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/detail/inference/observed_information.hpp"
#include "jointhaz/detail/inference/starting_values.hpp"

namespace jointhaz::detail {

/// At a fit's start a subject's score in a hazard's coefficient is their martingale residual times its covariate or
/// link. So the ratio of the sums of squares is that column's variance, whatever kind of column it is, once the part
/// that a constant would explain is taken off. A marker's coefficient has the standard error that one subject would
/// give it.
[[nodiscard]] inline VectorXd parameter_units(const study& data, const fit_start& start) {
  constexpr double rounding = 1e-12;
  constexpr double rough_tolerance = 1e-3;
  constexpr Index rough_nodes = 256;
  const joint_design& design = *data.design;
  likelihood_plan plan{data, {}};
  plan.runner.case_weights = nullptr;
  integration_rule rule = plan.runner.rule;
  rule.tolerance = rough_tolerance;
  rule.nodes = std::min(rule.nodes, rough_nodes);
  MatrixXd scores = zeros(design.size(), data.people.size());
  MatrixXd residuals = zeros(data.people.size(), design.causes.size());
  plan.evaluate_afresh({design, start.in, start.theta}, rule, derivatives::first, [&](const evaluated_block& done) {
    done.add_scores(scores, &effects_integral::row);
    for (Index k = 0; k < residuals.cols(); ++k) done.add_level_scores(k, column(residuals, k));
  });
  scores = transposed(scores);
  for (Index row = 0; row < scores.rows(); ++row) {
    scores.row(row) *= std::sqrt(start.subject_counts[row]);
    residuals.row(row) *= std::sqrt(start.subject_counts[row]);
  }
  const auto sum_of_products = [&](const double* x, const double* y) { return dot(x, y, scores.rows()); };

  VectorXd units(design.size());
  for (Index k = 0; k < design.size(); ++k) {
    const double* own = column(scores, k);
    const double squares = sum_of_products(own, own);
    units[k] = start.subject_counts.sum() / squares;
    for (Index c = 0; c < design.causes.size(); ++c) {
      if (!design.causes[c].parameters.holds(k)) continue;
      const double of_constant = sum_of_products(column(residuals, c), column(residuals, c));
      const double shared =
          design.parameters[k].part == role::baseline ? 0 : sum_of_products(own, column(residuals, c));
      const double rest = squares - shared * (shared / of_constant);
      units[k] = rest > rounding * squares ? of_constant / rest : 1;
    }
    units[k] = units[k] > 0 && is_finite(units[k]) ? std::sqrt(units[k]) : 1;
  }
  return units;
}

}  // namespace jointhaz::detail
