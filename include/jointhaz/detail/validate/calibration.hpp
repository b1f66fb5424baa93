// Observed against predicted risk: by groups, as a smooth curve, and by logistic regression.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "jointhaz/detail/validate/scores.hpp"

namespace jointhaz {
namespace detail {

[[nodiscard]] inline calibration_points empty_points(Index count) {
  return {Eigen::ArrayXd(count), Eigen::ArrayXd(count), Eigen::ArrayXd(count), Eigen::ArrayXd(count)};
}

/// Wilson's interval for a proportion p of n subjects, where `z2_over_n` is z^2 / n.
inline void set_wilson_interval(double p, double z2_over_n, calibration_points& points, Index g) {
  const double centre = p + z2_over_n / 2;
  const double half_width = std::sqrt(z2_over_n * (p * (1 - p) + z2_over_n / 4));
  points.lower[g] = std::clamp((centre - half_width) / (1 + z2_over_n), 0.0, p);
  points.upper[g] = std::clamp((centre + half_width) / (1 + z2_over_n), p, 1.0);
}

/// It refers to the outcomes.
template <on_demand>
class calibrator {
 public:
  static constexpr const char* who = "calibration";

  calibrator(const horizon_outcomes& seen, list<double> risks)
      : seen_{seen}, risks_{std::move(risks)}, known_{by_risk(seen, risks_)} {}

  void set_groups(int wanted, calibration_result& result) const {
    list<sort_key> keys;
    for (Index i = 0; i < risks_.size(); ++i) keys.push_back({risks_[i], i});
    sort_keys(keys);
    const list<Index> starts = group_starts(keys, wanted);
    result.groups = empty_points(starts.size() - 1);
    for (Index g = 0; g + 1 < starts.size(); ++g) {
      list<double> weights(risks_.size());
      double total = 0;
      double predicted = 0;
      Index group_size = 0;
      for (Index j = starts[g]; j < starts[g + 1]; ++j) {
        const Index i = keys[j].place;
        weights[i] = seen_.weights[i];
        total += seen_.set.people[i].weight;
        predicted += seen_.set.people[i].weight * risks_[i];
        group_size += static_cast<Index>(seen_.set.people[i].copies);
      }
      result.group_sizes.push_back(group_size);
      set_point(weights, predicted / total, false, result.groups, g);
    }
  }

  /// Local linear regression with a tricube kernel, as in loess.
  [[nodiscard]] calibration_points curve(int points, double span) const {
    calibration_points result = empty_points(points);
    for (int g = 0; g < points; ++g) {
      const double at = std::lerp(known_[0].value, known_.back().value, g / (points - 1.0));
      const double width = bandwidth(at, span);
      list<double> weights(risks_.size());
      for (const auto& [risk, i] : known_) {
        const double u = risk == at ? 0 : std::abs(risk - at) / width;
        const double root = 1 - u * u * u;
        if (u < 1) weights[i] = seen_.weights[i] * root * root * root;
      }
      set_point(weights, at, true, result, g);
    }
    return result;
  }

  /// The slope of the logistic regression on the logit of the risk; or its intercept, with the slope held at 1.
  [[nodiscard]] score_estimate regression(bool has_slope) const {
    constexpr int max_iterations = 200;
    constexpr double settled = 1e-10;
    constexpr double surest = 1e-12;  // A risk of 0 or 1 has no logit.
    list<double> logits = risks_;
    for (double& x : logits) x = std::log(std::max(x, surest) / std::max(1 - x, surest));
    const Index size = has_slope ? 2 : 1;
    VectorXd beta = zeros(size);
    list<double> d(risks_.size());
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      VectorXd score = zeros(size);
      MatrixXd information = zeros(size, size);
      for (const sort_key& key : known_) {
        const Index i = key.place;
        const std::array x{1.0, logits[i]};
        const double p = 1 / (1 + std::exp(-beta[0] - (has_slope ? beta[1] : 1) * logits[i]));
        d[i] = seen_.weights[i] * (seen_.outcome(i) - p);
        add_multiple(score.data(), d[i], x.data(), size);
        for (Index a = 0; a < size; ++a)
          add_multiple(column(information, a), seen_.weights[i] * p * (1 - p) * nth(x, a), x.data(), size);
      }
      if (!factor_in_place(information)) break;
      const VectorXd step = solve_factored(information, score);
      if (length(step) > settled * (1 + length(beta))) {
        add_multiple(beta, std::min(1.0, std::max(1.0, length(beta) / 2) / length(step)), step);
        continue;
      }
      VectorXd last = zeros(size);
      last[size - 1] = 1;
      const VectorXd inverse_row = solve_factored(information, last);  // The last coefficient's.
      for (Index i = 0; i < d.size(); ++i) d[i] *= inverse_row[0] + (has_slope ? inverse_row[1] * logits[i] : 0);
      return seen_.set.estimate(seen_.with_censoring(beta[size - 1], std::move(d)));
    }
    fail<convergence_error>(who, "the slope is not finite, since the risks separate the cases from the controls");
  }

  void require_spread() const {
    if (known_[0].value == known_.back().value) fail(who, "there is no slope, since every risk is ", known_[0].value);
  }

 private:
  /// Where each group starts among the sorted risks, and then their count. Each run of equal risks goes to the group in
  /// which the middle of its weight falls.
  [[nodiscard]] list<Index> group_starts(const list<sort_key>& keys, int wanted) const {
    constexpr double rounding = 1e-9;  // So that the scale of the weights moves nobody.
    list<Index> starts;
    double below = 0;
    double group = -1;
    for (Index first = 0, end = 0; first < keys.size(); first = end) {
      end = end_of_ties(keys, first);
      const double before = below;
      for (Index j = first; j < end; ++j) below += seen_.set.people[keys[j].place].weight;
      const double next = std::min(std::floor(wanted * (before + below) / (2 * seen_.total) + rounding), wanted - 1.0);
      if (next != group) starts.push_back(first);
      group = next;
    }
    starts.push_back(keys.size());
    return starts;
  }

  /// A little more than the distance from a risk within which that share of the weight lies.
  [[nodiscard]] double bandwidth(double at, double span) const {
    constexpr double margin = 1.001;  // The furthest keep some weight, in case they are all that there is.
    Index left = 0;
    Index right = known_.size() - 1;
    for (double spare = (1 - span) * (seen_.case_weight + seen_.control_weight);;) {
      const bool is_left = at - known_[left].value > known_[right].value - at;
      const sort_key& furthest = known_[is_left ? left++ : right--];
      spare -= seen_.weights[furthest.place];
      if (spare < 0 || left > right) return margin * std::abs(furthest.value - at);
    }
  }

  /// The weighted mean of the outcomes, or their least-squares line at a risk. Its interval is Wilson's, for the number
  /// of subjects that would give its variance.
  void set_point(const list<double>& weights, double at, bool has_line, calibration_points& points, Index g) const {
    double total = 0;
    double centre = 0;
    double mean = 0;
    for (const auto& [risk, i] : known_) {
      total += weights[i];
      centre += weights[i] * (risk - at);
      mean += weights[i] * seen_.outcome(i);
    }
    if (total == 0)
      fail(who, "all in the group about the risk ", at, " were censored by the horizon: take fewer groups");
    centre /= total;
    mean /= total;
    double risk_squares = 0;
    double slope = 0;
    for (const auto& [risk, i] : known_) {
      risk_squares += weights[i] * (risk - at - centre) * (risk - at - centre);
      slope += weights[i] * (risk - at - centre) * (seen_.outcome(i) - mean);
    }
    constexpr double tied = 1e-12;  // Risks with a variance so far below their distance from `at` give no line.
    const double inverse = has_line && risk_squares > tied * total * centre * centre ? 1 / risk_squares : 0;
    slope *= inverse;
    list<double> d(risks_.size());
    double squares = 0;
    for (const auto& [risk, i] : known_) {
      const double share = weights[i] * (1 / total - centre * (risk - at - centre) * inverse);
      d[i] = share * (seen_.outcome(i) - mean - slope * (risk - at - centre));
      squares += share * share / seen_.set.people[i].copies;
    }
    const double p = std::clamp(mean - slope * centre, 0.0, 1.0);
    const double error = seen_.set.estimate(seen_.with_censoring(p, std::move(d))).standard_error;
    const bool is_inside = p > 0 && p < 1 && mean > 0 && mean < 1;
    const double inverse_n = is_inside && !has_line ? error * error / (p * (1 - p)) : squares;
    points.predicted[g] = at;
    points.observed[g] = p;
    set_wilson_interval(p, seen_.set.critical_value * seen_.set.critical_value * inverse_n, points, g);
  }

  const horizon_outcomes& seen_;
  list<double> risks_;
  list<sort_key> known_;  // The cases and the controls, by risk.
};

}  // namespace detail

template <detail::on_demand Demand>
calibration_result calibration(const risk_list& risks, const subjects& outcomes, double landmark, double horizon,
                               const std::string& cause, const calibration_options& options) {
  constexpr const char* who = detail::calibrator<Demand>::who;
  constexpr int most = 1000;
  if (options.groups < 1 || options.groups > most)
    detail::fail(who, "groups must be from 1 to ", most, ", got ", options.groups);
  if (options.points < 2 || options.points > most)
    detail::fail(who, "points must be from 2 to ", most, ", got ", options.points);
  if (!(options.span > 0 && options.span <= 1))
    detail::fail(who, "span must be above 0 and at most 1, got ", options.span);
  const detail::risk_set set{outcomes, landmark, horizon, cause, options.scoring};
  const detail::horizon_outcomes seen{set, horizon};
  seen.require_both_kinds();
  const detail::calibrator<Demand> from{seen, set.arranged(risks)};
  from.require_spread();
  calibration_result result{
      {}, {}, from.curve(options.points, options.span), from.regression(true), from.regression(false)};
  from.set_groups(options.groups, result);
  return result;
}

}  // namespace jointhaz
