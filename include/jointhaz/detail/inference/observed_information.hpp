// The log-likelihood with its gradient and its information, under any rule.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/detail/inference/singular_kinks.hpp"
#include "jointhaz/detail/likelihood/derivative_sums.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline evaluation sum_derivatives(likelihood_plan& plan, const model_point& point,
                                                const integration_rule& rule, derivatives wanted, bool afresh = false) {
  return std::move(derivative_sums{plan}.evaluate(point, rule, wanted, afresh));
}

/// Columns of the information, as differences of the gradient under the orders or the nodes last used.
class gradient_differences {
 public:
  static constexpr double step = 1e-4;    // In units.
  static constexpr double offset = 0.02;  // From the point to the differences beside it, in units.

  /// `gradient` is the rule's at the point.
  gradient_differences(likelihood_plan& plan, const model_point& point, integration_rule rule, VectorXd gradient)
      : plan_{plan}, point_{point}, rule_{std::move(rule)}, gradient_{std::move(gradient)} {
    rule_.control = error_control::frozen;
  }

  [[nodiscard]] VectorXd forward(Index k, double unit) const {
    // A node's score jumps as it crosses a kink, so the step must be long enough for many nodes to do that.
    if (point_.design.shape.is_piecewise) return across(VectorXd::Unit(gradient_.size(), k), unit);
    VectorXd moved = point_.theta;
    moved[k] += step * unit;
    return slope(gradient_, gradient_at(moved), moved[k] - point_.theta[k]);
  }

  /// The information times a direction, by a central difference over one unit.
  [[nodiscard]] VectorXd across(const VectorXd& direction, double unit) const {
    return slope(gradient_at(point_.theta - unit / 2 * direction), gradient_at(point_.theta + unit / 2 * direction),
                 unit);
  }

  /// The same under sampling, as the mean of the differences on either side, neither of which spans the point. Under a
  /// curve the gradient's sampling error varies too fast for so short a step.
  [[nodiscard]] VectorXd beside(const VectorXd& direction, double unit) const {
    if (point_.design.shape.has_curve) return across(direction, unit);
    VectorXd mean = zeros(gradient_.size());
    for (const double side : {-unit, unit}) {
      const VectorXd from = point_.theta + offset * side * direction;
      const VectorXd before = gradient_at(from);
      add_multiple(mean, 0.5, slope(before, gradient_at(from + step * side * direction), step * side));
    }
    return mean;
  }

 private:
  [[nodiscard]] VectorXd gradient_at(const VectorXd& theta) const {
    return sum_derivatives(plan_, {point_.design, point_.in, theta}, rule_, derivatives::first).gradient;
  }

  [[nodiscard]] static VectorXd slope(VectorXd before, const VectorXd& after, double move) {
    for (Index j = 0; j < before.size(); ++j) before[j] = (before[j] - after[j]) / move;
    return before;
  }

  likelihood_plan& plan_;
  const model_point& point_;
  integration_rule rule_;
  VectorXd gradient_;
};

/// Louis's identity gives the information, except in the parameters of correlated errors, under a fixed rule, for which
/// it does not hold, and at a singular kink. Those columns are differences of the gradient. `units` has a small move in
/// each parameter. Under sampling the identity is applied to each posterior's normal approximation, so it is only
/// enough to steer by.
[[nodiscard]] inline evaluation with_louis_information(likelihood_plan& plan, const model_point& point,
                                                       const integration_rule& rule, const VectorXd& units,
                                                       bool afresh = false) {
  const joint_design& design = point.design;
  const bool is_differenced = (rule.fixed != nullptr && design.shape.dimensions > 0) ||
                              (!rule.is_sampled() && has_singular_kink(plan.runner.data, point));
  evaluation result =
      sum_derivatives(plan, point, rule, is_differenced ? derivatives::first : derivatives::second, afresh);
  if (!result.is_usable()) return result;
  if (is_differenced) result.information = zeros(design.size(), design.size());
  const gradient_differences differences{plan, point, rule, result.gradient};
  for (Index k = 0; k < design.size(); ++k) {
    if (!is_differenced && (design.error_correlations.size == 0 || design.parameters[k].kind != local_kind::error))
      continue;
    const VectorXd own = differences.forward(k, units[k]);
    for (Index j = 0; j < design.size(); ++j) result.information(j, k) = result.information(k, j) = own[j];
  }
  return result;
}

/// Differences with common points cancel most of the error of sampling, so they can do with fewer nodes. Under a curve
/// they cancel less, because a narrow ridge of the posterior moves across the nodes. A kink needs all of them.
[[nodiscard]] inline Index nodes_for_information(const joint_design& design, Index nodes) {
  constexpr Index min_nodes = 256;
  constexpr Index saving = 16;
  constexpr Index min_curve_nodes = 2048;
  constexpr Index curve_saving = 4;
  if (design.shape.has_curve) return std::max(min_curve_nodes, nodes / (design.shape.is_piecewise ? 1 : curve_saving));
  return std::max(std::min(nodes, min_nodes), nodes / saving);
}

/// The observed information under sampling. `approximate` is by with_louis_information, and sets the steps.
///
/// Where an association or an entry of U is 0 a sampled direction can vanish, and the gradient then jumps by its error
/// of sampling. So such a parameter takes its differences beside the point. Each entry is the mean of its two
/// estimates, unless only one of them was taken at the point itself, and then it is that one.
[[nodiscard]] inline MatrixXd sampled_information(likelihood_plan& plan, const model_point& point,
                                                  integration_rule rule, const evaluation& approximate) {
  constexpr double near_zero = gradient_differences::offset / 2;  // In standard errors, with the others held.
  constexpr double least_information = 1;                         // Stands in where there is none.
  const Index size = point.design.size();
  rule.nodes = nodes_for_information(point.design, rule.nodes);
  rule.control = error_control::frozen;
  const gradient_differences differences{plan, point, rule,
                                         sum_derivatives(plan, point, rule, derivatives::first).gradient};
  list<double> trust{size, 1.0};
  MatrixXd columns(size, size);
  for (Index k = 0; k < size; ++k) {
    const double curvature = std::abs(approximate.information(k, k));
    const double unit = 1 / std::sqrt(curvature > 0 ? curvature : least_information);
    const local_kind kind = point.design.parameters[k].kind;
    const bool scales_a_direction = kind == local_kind::association || kind == local_kind::factor;
    const bool is_near_jump = scales_a_direction && std::abs(point.theta[k]) < near_zero * unit;
    if (is_near_jump || point.design.shape.has_curve) trust[k] = 0;
    const VectorXd own =
        trust[k] > 0 ? differences.forward(k, unit) : differences.beside(VectorXd::Unit(size, k), unit);
    std::copy_n(own.data(), size, column(columns, k));
  }
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < j; ++i) columns(i, j) += 0.5 * (1 + trust[i] - trust[j]) * (columns(j, i) - columns(i, j));
  }
  mirror_upper(columns);
  return columns;
}

/// With the observed information, whatever the rule.
[[nodiscard]] inline evaluation with_information(likelihood_plan& plan, const model_point& point,
                                                 const integration_rule& rule, const VectorXd& units,
                                                 bool afresh = false) {
  evaluation result = with_louis_information(plan, point, rule, units, afresh);
  if (rule.is_sampled() && result.is_usable()) result.information = sampled_information(plan, point, rule, result);
  return result;
}

/// Each subject's part of the gradient, a column each. It leaves their values in the plan.
[[nodiscard]] inline MatrixXd subject_scores(likelihood_plan& plan, const model_point& point,
                                             const integration_rule& rule) {
  MatrixXd scores = zeros(point.design.size(), plan.runner.data.people.size());
  plan.evaluate_afresh(point, rule, derivatives::first,
                       [&](const evaluated_block& done) { done.add_scores(scores, &effects_integral::row); });
  return scores;
}

}  // namespace jointhaz::detail
