// The marginal likelihood, times any prior, as a log-density for the optimiser.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "jointhaz/detail/inference/information_correction.hpp"
#include "jointhaz/detail/inference/log_prior.hpp"

namespace jointhaz::detail {

/// Whether every Weibull's shape is one that can be evaluated in reasonable time.
[[nodiscard]] inline bool has_sane_shapes(const joint_design& design, const VectorXd& theta) {
  constexpr double largest_log_rho = 8;
  for (const cause_design& cause : design.causes) {
    if (!cause.has_power()) continue;
    for (Index stratum = 0; stratum < cause.baselines(); ++stratum) {
      if (!(std::abs(theta[cause.first_of_baseline(stratum) + 1]) < largest_log_rho)) return false;
    }
  }
  return true;
}

class likelihood_density final : public log_density {
 public:
  /// `least_log_sigmas` are for each marker: below them the likelihood is lost in rounding.
  likelihood_density(likelihood_plan& plan, list<double> least_log_sigmas)
      : plan_{plan}, design_{*plan.runner.data.design}, least_log_sigmas_{std::move(least_log_sigmas)} {}

  /// Parameters too extreme to evaluate give an unusable result, and leave the reason in `trouble`.
  [[nodiscard]] evaluation evaluate(const VectorXd& theta, precision wanted) override {
    if (!is_sane(theta)) return {};
    integration_rule rule = rule_for(wanted);
    const bool keeps_orders = wanted == last_precision_ && is_near_last_check(theta);
    if (keeps_orders) {
      rule.control = error_control::frozen;
    } else {
      checked_at_ = {};
      const bool is_new_precision = wanted != last_precision_;
      if (!is_new_precision) ++checks_;
      if (is_new_precision || checks_ % panel_memory == 0) plan_.retry_cheaper_rules();
    }
    last_precision_ = wanted;
    try {
      const model_point point{design_, *in, theta};
      evaluation result = with_louis_information(plan_, point, rule, units);
      if (!result.is_usable()) plan_.require_values("fit", true);
      if (rule.is_sampled() && result.is_usable()) correction_.apply(plan_, point, rule, wanted, units, result);
      if (!keeps_orders) checked_at_ = theta;
      if (prior != nullptr && result.is_usable()) add_evaluation(result, prior->at(*in, theta));
      if (scale != 1) scale_evaluation(result, scale);
      // Under a curve the sampling error is not smooth in theta. `noise` is a sum of the subjects' independent errors.
      if (rule.is_sampled() && design_.shape.has_curve)
        result.resolution = result.noise / std::sqrt(static_cast<double>(plan_.runner.data.people.size()));
      return result;
    } catch (const convergence_error& error) {
      trouble = error.what();
    } catch (const std::domain_error& error) {
      trouble = error.what();
    }
    return {};
  }

  /// Whether every precision gives the same values.
  [[nodiscard]] bool is_exact() const { return design_.shape.dimensions == 0 && plan_.windows.windows.empty(); }

  const coordinates* in = nullptr;
  const log_prior* prior = nullptr;
  double scale = 1;  // It multiplies the whole log-density.
  VectorXd units;    // About a standard error of each parameter, with the others held.
  std::string trouble;

 private:
  // The tolerances of rough and of close evaluations. Bent posteriors take trapezoid rules, whose errors are well
  // within their tolerances.
  static constexpr std::pair usual_tolerances{1e-3, 1e-5};
  static constexpr std::pair bent_tolerances{2e-2, 1e-3};
  static constexpr Index rough_nodes = 64;
  static constexpr Index close_nodes = 256;
  static constexpr int panel_memory = 4;  // Checks, after which panels that a far trial point needed are dropped.

  [[nodiscard]] integration_rule rule_for(precision wanted) const {
    integration_rule rule = plan_.runner.rule;
    if (wanted == precision::rough) rule.fixed = nullptr;
    if (wanted == precision::full || rule.fixed != nullptr) return rule;
    const auto [rough, close] = design_.shape.is_bent ? bent_tolerances : usual_tolerances;
    rule.tolerance = std::max(rule.tolerance, wanted == precision::rough ? rough : close);
    const Index max_nodes = wanted == precision::rough ? rough_nodes : close_nodes;
    rule.nodes = std::min(rule.nodes, max_nodes * (design_.shape.has_curve ? defensive_mixture::component_count : 1));
    return rule;
  }

  /// Within a fraction of a standard error the same orders have about the same errors.
  [[nodiscard]] bool is_near_last_check(const VectorXd& theta) const {
    constexpr double nearby = 1;
    bool is_near = checked_at_.size() > 0;
    for (Index k = 0; k < checked_at_.size(); ++k)
      is_near = is_near && std::abs(theta[k] - checked_at_[k]) < nearby * units[k];
    return is_near;
  }

  [[nodiscard]] bool is_sane(const VectorXd& theta) const {
    bool sane = has_sane_shapes(design_, theta);
    for (Index k = 0; k < design_.markers.size(); ++k) {
      sane = sane && (design_.markers[k].sigma == none || theta[design_.markers[k].sigma] > least_log_sigmas_[k]);
    }
    return sane;
  }

  likelihood_plan& plan_;
  const joint_design& design_;
  list<double> least_log_sigmas_;
  precision last_precision_ = precision::rough;
  int checks_ = 0;
  information_correction correction_;
  VectorXd checked_at_;  // Empty unless the orders passed their check there.
};

}  // namespace jointhaz::detail
