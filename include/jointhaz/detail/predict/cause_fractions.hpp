// The fraction of a subject's events within an interval of time that each cause has, from their marginal densities.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "jointhaz/detail/likelihood/time_windows.hpp"
#include "jointhaz/detail/predict/predictor.hpp"

namespace jointhaz::detail {

/// For one subject's intervals, in order of time. It refers to the predictor.
class cause_fractions {
 public:
  cause_fractions(predictor& source, Index row) : source_{source}, row_{row}, stream_{source.get_stream(row)} {}

  /// For the intervals from now on. Call it once survival is sampled, after which quadrature would gain no accuracy.
  void skip_quadrature() { is_sampled_ = true; }

  /// `probability` is that of any event in the interval. The smaller it is, the larger the fractions' error may be.
  [[nodiscard]] const VectorXd& integrate(double start, double end, double probability) {
    densities_ = {};
    for (Index k = 0; k < source_.data.design->causes.size(); ++k)
      densities_.windows.push_back({row_, static_cast<int>(k) + 1, start, end, source_.start(row_)});
    source_.runner.set_point(source_.point);
    if (!is_sampled_) {
      choose_times(source_.runner.rule, probability);
      is_sampled_ = densities_.needs_sampling;  // A later interval would need more nodes still.
    }
    fractions_ = is_sampled_ ? sample_fractions(probability) : get_fractions();
    return fractions_;
  }

  /// Of the latest interval: the change in a cause's fraction for one standard error along each column of the root.
  [[nodiscard]] VectorXd get_sensitivities(Index cause) {
    rule_.control = error_control::frozen;
    rule_.node_budget = infinity<double>();
    const MatrixXd log_changes = source_.evaluate(densities_.nodes, rule_, fractions_.size(), true);
    return fractions_[cause] * (log_changes.col(cause) - product(log_changes, fractions_));
  }

 private:
  static constexpr Index initial_nodes = 128;

  void choose_times(const integration_rule& rule, double probability) {
    constexpr double max_tolerance = 1e-2;
    constexpr double max_node_budget = 2e6;  // Lower than for survival, since there are dozens of integrals.
    rule_ = rule;
    if (is_finite(rule.node_budget)) rule_.node_budget = std::min(rule.node_budget, max_node_budget);
    rule_.tolerance = std::clamp(rule.tolerance / probability, rule.tolerance, std::max(max_tolerance, rule.tolerance));
    densities_.integrate(source_.runner, rule_);
  }

  [[nodiscard]] VectorXd get_fractions() const {
    source_.runner.require_values(predictor::who, densities_.nodes);
    scaled<double> total;
    for (const time_window& window : densities_.windows) total = total + scaled<double>{1, window.log_value};
    if (!is_finite(total.log())) {
      fail<convergence_error>(predictor::who, "survival falls too suddenly after ", densities_.windows[0].lo,
                              " to be divided among the causes (", label(source_.data.people, row_), ")");
    }
    VectorXd fractions(densities_.windows.size());
    for (Index k = 0; k < fractions.size(); ++k) fractions[k] = std::exp(densities_.windows[k].log_value - total.log());
    return fractions;
  }

  /// The times are chosen with common points, under which the densities are smooth. Then each time takes its own
  /// points, so that the sampling errors average out, within an interval and over the intervals. An error of
  /// tolerance / sqrt(probability) in each interval's fractions then sums to at most the tolerance in an incidence.
  [[nodiscard]] VectorXd sample_fractions(double probability) {
    constexpr double tolerance_fraction = 0.75;  // Survival has its own error, which is independent.
    choose_times(source_.runner.get_sampled_rule(initial_nodes, 0), probability);
    for (effects_integral& node : densities_.nodes) node.stream = ++stream_;
    const double tolerance =
        tolerance_fraction * sampled_prediction_tolerance * source_.error_allowance / std::sqrt(probability);
    const auto evaluate = [&](slice<const Index> /*items*/, Index nodes, std::uint64_t seed) {
      rule_ = source_.runner.get_sampled_rule(nodes, seed);
      densities_.reevaluate(source_.runner, rule_);
      return MatrixXd{get_fractions()};
    };
    const auto describe = [&](Index /*item*/) {
      return concatenate("the incidence to ", densities_.windows[0].hi, " (", label(source_.data.people, row_), ")");
    };
    return sample_to_tolerance(
               {.initial_nodes = initial_nodes,
                .max_nodes = quasi_monte_carlo::max_nodes,
                .evaluate = evaluate,
                .get_tolerances = [&](const VectorXd& means) { return VectorXd::Constant(means.size(), tolerance); },
                .describe = describe})[0]
        .means;
  }

  predictor& source_;
  Index row_;
  bool is_sampled_ = false;
  std::uint64_t stream_;  // The last one used.
  window_integrals densities_;
  integration_rule rule_;  // Of their latest evaluation.
  VectorXd fractions_;
};

}  // namespace jointhaz::detail
