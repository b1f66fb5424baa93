// What every prediction needs: a model at its estimates, the subjects to predict for, and their integrals.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>
#include <variant>

#include "jointhaz/detail/inference/fitted_model.hpp"
#include "jointhaz/detail/predict/given_model.hpp"
#include "jointhaz/detail/predict/sampling_control.hpp"
#include "jointhaz/predict/prediction.hpp"

namespace jointhaz::detail {

class predictor {
 public:
  static constexpr const char* who = "predict";

  predictor(const fitted_record& fit, const subjects& people, const visits& measured, const marginal_options& options)
      : data{fit.design, people, measured},
        in{fit.in},
        point{*data.design, in, fit.theta},
        root{fit.covariance_root},
        runner{data, options} {
    set_error_control(options.quadrature);
    require_event_free();
    require_landmarks_from_origin(*data.design, people);
  }

  predictor(const joint_model& model, const joint_parameters& given, const subjects& people, const visits& measured,
            const marginal_options& options)
      : data{resolve_given(model, given, people, measured), people, measured},
        in{*data.design},
        point{*data.design, in, to_vector(*data.design, given)},
        root(data.design->size(), 0),
        runner{data, options} {
    set_error_control(options.quadrature);
    require_event_free();
    require_landmarks_from_origin(*data.design, people);
  }

  [[nodiscard]] double landmark(Index row) const { return events_of(data.people).time(row); }

  /// The time from which survival is counted. Without random effects in the hazards, survival to the landmark cancels,
  /// and is left out.
  [[nodiscard]] logged_time start(Index row) const {
    return {data.design->shape.dimensions == 0 ? landmark(row) : data.design->get_risk_origin()};
  }

  /// The time from which events are predicted: the landmark, or the risk origin for a landmark of 0.
  [[nodiscard]] double get_forecast_start(Index row) const { return std::max(landmark(row), start(row).at); }

  /// The density of a subject's visits and of no event by t.
  [[nodiscard]] effects_integral surviving(Index row, double t, Index slot) const {
    return {.row = row, .time = {std::max(t, start(row).at)}, .from = start(row), .slot = slot};
  }

  /// Whether every integral is to be sampled, with its error controlled by the caller.
  [[nodiscard]] bool skips_quadrature() const { return skips_quadrature_; }

  /// Whether the user has given a quasi_monte_carlo rule, which is used as it is.
  [[nodiscard]] bool has_explicit_sampling() const { return !skips_quadrature_ && runner.rule.is_sampled(); }

  /// Declares that the subjects are the rows of `group` from `first_row` on, and that only the group's weighted mean is
  /// needed. Its weights sum to 1. The subjects' sampling errors are then made independent, so that each may be larger,
  /// and they share one budget for quadrature.
  void set_averaged_group(const subjects& group, Index first_row) {
    constexpr double max_allowance = 8;      // The bias of a sampled ratio does not average out.
    constexpr double min_node_budget = 5e4;  // Enough for a straight marker, at any horizon.
    double squared_weights = 0;
    for (Index row = 0; row < group.size(); ++row) squared_weights += group.weight(row) * group.weight(row);
    error_allowance = std::clamp(1 / std::sqrt(squared_weights), 1.0, max_allowance);
    runner.rule.node_budget = std::max(runner.rule.node_budget / static_cast<double>(group.size()), min_node_budget);
    first_averaged_row_ = first_row;
    const bool has_largest_grid = data.design->shape.dimensions == max_dimensions && is_finite(runner.rule.node_budget);
    skips_quadrature_ = skips_quadrature_ || (has_largest_grid && is_in_large_group());
  }

  /// Whether each subject's error may be so large that few nodes are enough.
  [[nodiscard]] bool is_in_large_group() const { return error_allowance >= 4; }

  /// For effects_integral::stream.
  [[nodiscard]] std::uint64_t get_stream(Index row) const {
    return first_averaged_row_ == none ? 0 : hashed(0, static_cast<std::uint64_t>(first_averaged_row_ + row));
  }

  void require_possible_landmark(const effects_integral& at_landmark) const {
    runner.require_values(who, {&at_landmark, 1});
    if (!is_finite(at_landmark.log_value))
      fail(who, "survival to the landmark is impossible (", label(data.people, at_landmark.row), ")");
  }

  /// Evaluates integrals that are in order of subject. With `for_band`, returns a column for each slot: the change in
  /// its logarithm, weighted over its integrals, for one standard error along each column of the root.
  MatrixXd evaluate(slice<effects_integral> integrals, const integration_rule& rule, Index slots, bool for_band) {
    MatrixXd scores = zeros(for_band ? point.theta.size() : 0, slots);
    runner.set_point(point);
    runner.sweep(integrals, grouping::by_subject, rule, for_band ? derivatives::first : derivatives::none,
                 [&](const evaluated_block& done) { done.add_scores(scores, &effects_integral::slot); });
    runner.require_values(who, integrals);
    return for_band ? product(transposed(root), scores) : scores;
  }

  /// The parameters, moved by so many standard errors along a column of the root.
  [[nodiscard]] model_point moved(Index k, double errors) const {
    VectorXd theta = point.theta;
    add_multiple(theta.data(), errors, column(root, k), theta.size());
    return {*data.design, in, std::move(theta)};
  }

  /// The change in a quantity for one standard error along each column of the root. `step` is in standard errors.
  [[nodiscard]] VectorXd get_central_differences(double step,
                                                 const std::function<double(const model_point&)>& quantity) const {
    VectorXd differences(root.cols());
    for (Index k = 0; k < root.cols(); ++k)
      differences[k] = (quantity(moved(k, step)) - quantity(moved(k, -step))) / (2 * step);
    return differences;
  }

  [[nodiscard]] prediction_band empty_band(Index columns, bool with_limits) const {
    const Index rows = data.people.size();
    return {Eigen::ArrayXXd(rows, columns), Eigen::ArrayXXd(with_limits ? rows : 0, columns),
            Eigen::ArrayXXd(with_limits ? rows : 0, columns)};
  }

  study data;
  coordinates in;
  model_point point;
  MatrixXd root;  // Times its transpose, the parameters' covariance.
  block_runner runner;
  double error_allowance = 1;  // It multiplies the tolerance of each subject's sampled probabilities.

 private:
  /// Under the default rule, an integral whose quadrature needs more nodes is sampled.
  static constexpr double default_node_budget = 1e7;

  void set_error_control(const marginal_policy& policy) {
    skips_quadrature_ = std::holds_alternative<adaptive_gauss_hermite>(policy) && runner.rule.is_sampled();
    if (is_default_rule(policy)) runner.rule.node_budget = default_node_budget;
  }

  void require_event_free() const {
    const spell_reader spells{*data.design, data.people};
    for (Index row = 0; row < data.people.size(); ++row) {
      if (data.episodes() != nullptr ? spells.of(row).back().state != none : events_of(data.people).cause(row) == 0)
        continue;
      fail(who, "event must be 0, with the landmark as the time, but ", label(data.people, row), " has had the event");
    }
  }

  bool skips_quadrature_ = false;
  Index first_averaged_row_ = none;
};

/// The interval of a probability whose logarithm is `log_p`, by the delta method on log(-log p). `change` is the
/// standard error of log p, and `critical_value` the half-width in standard errors. Returns the logarithms of its ends.
[[nodiscard]] inline std::pair<double, double> log_log_interval(double log_p, double change, double critical_value) {
  constexpr double widest = 100;
  const double spread = log_p < 0 && is_finite(log_p) ? std::fmin(change / -log_p, widest) : 0;
  return {log_p * std::exp(critical_value * spread), log_p * std::exp(-critical_value * spread)};
}

/// Sets a probability and that interval. For an incidence it is the interval of 1 less itself.
inline void set_probability(prediction_band& band, Index row, Index j, double value, double error,
                            double critical_value, bool is_incidence) {
  const double p = band.estimate(row, j) = std::clamp(value, 0.0, 1.0);
  const auto [lower, upper] =
      log_log_interval(is_incidence ? std::log1p(-p) : std::log(p), error / (is_incidence ? 1 - p : p), critical_value);
  band.lower(row, j) = std::min(p, is_incidence ? -std::expm1(upper) : std::exp(lower));
  band.upper(row, j) = std::max(p, is_incidence ? -std::expm1(lower) : std::exp(upper));
}

}  // namespace jointhaz::detail
