// The discrimination and calibration of dynamic predictions. docs/validation.md has the formulas.
//
// Among those at risk at the landmark, a case is one whose next event comes by the horizon and is of the cause. The
// controls are those with another cause by then, and those followed beyond it without an event. Each is weighted by
// their case weight over their probability of staying uncensored. Standard errors are from influence functions.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <initializer_list>
#include <string>
#include <vector>

#include "jointhaz/predict/landmark.hpp"

namespace jointhaz {

/// Probabilities of being a case: one for each of rows_at_risk, or else one for each subject, of which only those at
/// risk are read. Any sequence of numbers converts to it.
struct risk_list {
  std::vector<double> values;

  template <number_sequence Risks>
  risk_list(const Risks& risks) : values{detail::to_vector<double>("score_predictions", "risks", risks)} {}
  risk_list(std::initializer_list<double> risks) : values{risks} {}
};

struct score_options {
  /// Those of a Cox model of censoring, at their values at the landmark. Without any it is Kaplan-Meier's.
  std::vector<std::string> censoring_covariates{};
  double level = 0.95;
  marginal_options prediction{};  // For the risks of a fit.
  /// Takes whole-number weights as sampling weights, as joint_fit::robust does. Otherwise they are counts of copies.
  bool robust = false;
};

struct score_estimate {
  double estimate = 0;
  double standard_error = 0;
  double lower = 0;
  double upper = 0;

  /// Two-sided, for a true value of 0. It is the test of a difference.
  [[nodiscard]] double p_value() const {
    return estimate == 0 ? 1 : std::erfc(std::abs(estimate) / (std::sqrt(2.0) * standard_error));
  }
};

struct prediction_scores {
  double landmark = 0;
  double horizon = 0;
  Eigen::Index at_risk = 0;  // The cases, the controls, and those censored by the horizon.
  Eigen::Index cases = 0;
  Eigen::Index controls = 0;
  score_estimate auc{};
  score_estimate brier{};
  score_estimate scaled_brier{};  // 1 less its ratio to the Brier score of giving everyone the observed risk.
  score_estimate concordance{};   // As the AUC, but it also compares each case with the later cases.
};

/// Those whose risk is at least a threshold are called cases. The thresholds fall from infinity.
struct roc_points {
  Eigen::ArrayXd threshold;
  Eigen::ArrayXd sensitivity;
  Eigen::ArrayXd specificity;
};

/// The observed risk, with its interval, at each predicted risk.
struct calibration_points {
  Eigen::ArrayXd predicted;
  Eigen::ArrayXd observed;
  Eigen::ArrayXd lower;
  Eigen::ArrayXd upper;
};

struct calibration_options {
  int groups = 10;     // Of equal weight. Equal risks share a group, so there may be fewer.
  double span = 0.75;  // The share of the subjects that each point of the smooth curve rests on.
  int points = 50;     // Of that curve, evenly from the least risk to the greatest.
  score_options scoring{};
};

struct calibration_result {
  calibration_points groups;
  std::vector<Eigen::Index> group_sizes;
  calibration_points curve;
  score_estimate slope;      // Of a logistic regression on the logit of the risk. Ideally 1.
  score_estimate intercept;  // Of that regression with its slope held at 1. Ideally 0.
};

/// @throws std::domain_error if there are no cases, no controls, or nobody left uncensored.
template <detail::on_demand = void>
[[nodiscard]] prediction_scores score_predictions(const risk_list& risks, const subjects& outcomes, double landmark,
                                                  double horizon, const std::string& cause = {},
                                                  const score_options& options = {});

/// A fit's scores at each landmark in turn, for each horizon that is later. The horizons may be after_landmark({...}).
template <detail::on_demand = void>
[[nodiscard]] std::vector<prediction_scores> score_grid(const fitted_model& fit, const subjects& people,
                                                        const visits& measured, const time_list& landmarks,
                                                        const horizon_list& horizons, const std::string& cause = {},
                                                        const score_options& options = {});

/// The scores of the first risks less those of the second, with the errors of paired differences.
template <detail::on_demand = void>
[[nodiscard]] prediction_scores compare_predictions(const risk_list& first, const risk_list& second,
                                                    const subjects& outcomes, double landmark, double horizon,
                                                    const std::string& cause = {}, const score_options& options = {});

template <detail::on_demand = void>
[[nodiscard]] roc_points roc_curve(const risk_list& risks, const subjects& outcomes, double landmark, double horizon,
                                   const std::string& cause = {}, const score_options& options = {});

template <detail::on_demand = void>
[[nodiscard]] calibration_result calibration(const risk_list& risks, const subjects& outcomes, double landmark,
                                             double horizon, const std::string& cause = {},
                                             const calibration_options& options = {});

/// The mean of the Brier score from the landmark, where it is 0, to the last horizon, by the trapezoid rule. The
/// horizons rise, and `risks` has a column for each.
template <detail::on_demand = void>
[[nodiscard]] score_estimate integrated_brier_score(const Eigen::ArrayXXd& risks, const subjects& outcomes,
                                                    double landmark, const horizon_list& horizons,
                                                    const std::string& cause = {}, const score_options& options = {});

namespace detail {

template <on_demand Demand>
[[nodiscard]] risk_list risks_of(const fitted_model& fit, const subjects& people, const visits& measured,
                                 double landmark, double horizon, const std::string& cause,
                                 const score_options& options) {
  const Eigen::ArrayXXd risks =
      predict_risks<Demand>(fit, people, measured, landmark, {horizon}, cause, options.prediction);
  return std::vector<double>(risks.data(), risks.data() + risks.size());
}

}  // namespace detail

// The same for a fit and whole histories, by predict_risks.

template <detail::on_demand Demand = void>
[[nodiscard]] prediction_scores score_predictions(const fitted_model& fit, const subjects& people,
                                                  const visits& measured, double landmark, double horizon,
                                                  const std::string& cause = {}, const score_options& options = {}) {
  return score_predictions<Demand>(detail::risks_of<Demand>(fit, people, measured, landmark, horizon, cause, options),
                                   people, landmark, horizon, detail::get_table_cause(fit, people, cause), options);
}

/// Each fit has its own visits, since they may have different markers.
template <detail::on_demand Demand = void>
[[nodiscard]] prediction_scores compare_predictions(const fitted_model& first, const visits& first_visits,
                                                    const fitted_model& second, const visits& second_visits,
                                                    const subjects& people, double landmark, double horizon,
                                                    const std::string& cause = {}, const score_options& options = {}) {
  return compare_predictions<Demand>(
      detail::risks_of<Demand>(first, people, first_visits, landmark, horizon, cause, options),
      detail::risks_of<Demand>(second, people, second_visits, landmark, horizon, cause, options), people, landmark,
      horizon, detail::get_table_cause(first, people, cause), options);
}

template <detail::on_demand Demand = void>
[[nodiscard]] roc_points roc_curve(const fitted_model& fit, const subjects& people, const visits& measured,
                                   double landmark, double horizon, const std::string& cause = {},
                                   const score_options& options = {}) {
  return roc_curve<Demand>(detail::risks_of<Demand>(fit, people, measured, landmark, horizon, cause, options), people,
                           landmark, horizon, detail::get_table_cause(fit, people, cause), options);
}

template <detail::on_demand Demand = void>
[[nodiscard]] calibration_result calibration(const fitted_model& fit, const subjects& people, const visits& measured,
                                             double landmark, double horizon, const std::string& cause = {},
                                             const calibration_options& options = {}) {
  return calibration<Demand>(detail::risks_of<Demand>(fit, people, measured, landmark, horizon, cause, options.scoring),
                             people, landmark, horizon, detail::get_table_cause(fit, people, cause), options);
}

/// Over 32 equal steps.
template <detail::on_demand Demand = void>
[[nodiscard]] score_estimate integrated_brier_score(const fitted_model& fit, const subjects& people,
                                                    const visits& measured, double landmark, double horizon,
                                                    const std::string& cause = {}, const score_options& options = {}) {
  constexpr int steps = 32;
  std::vector<double> times(steps);
  for (int j = 0; j < steps; ++j) detail::nth(times, j) = horizon - (horizon - landmark) * (steps - 1 - j) / steps;
  return integrated_brier_score<Demand>(
      predict_risks<Demand>(fit, people, measured, landmark, times, cause, options.prediction), people, landmark, times,
      detail::get_table_cause(fit, people, cause), options);
}

}  // namespace jointhaz
