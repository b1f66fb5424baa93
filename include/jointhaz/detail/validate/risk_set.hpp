// Those at risk at a landmark, and their weighted outcomes at a horizon.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "jointhaz/data/case_weights.hpp"
#include "jointhaz/detail/inference/distributions.hpp"
#include "jointhaz/detail/validate/censoring.hpp"
#include "jointhaz/predict/scores.hpp"

namespace jointhaz::detail {

/// A statistic, and its derivative in the logarithm of each subject's case weight.
struct statistic {
  double value = 0;
  list<double> influence{};

  void add(double multiple, const statistic& other) {
    value += multiple * other.value;
    influence.resize(other.influence.size());
    add_multiple(influence.data(), multiple, other.influence.data(), influence.size());
  }
};

/// The subjects are in order of time, and so is every list that goes with them.
class risk_set {
 public:
  static constexpr const char* who = "score_predictions";

  risk_set(const subjects& outcomes, double from, double last_horizon, const std::string& cause_name,
           const score_options& options)
      : table{outcomes},
        landmark{require_finite_non_negative(who, "landmark", from)},
        cause{cause_code(who, outcomes, cause_name)},
        critical_value{normal_half_width(who, options.level)},
        people{follow(last_horizon, get_copy_counts(outcomes, options.robust))},
        censoring{who, people, covariates(options.censoring_covariates)} {
    for (const followed_subject& subject : people) copy_count += subject.copies;
  }
  risk_set(const risk_set&) = delete;

  [[nodiscard]] Index size() const { return people.size(); }

  /// Checks risks that are in the table's order, and puts them in this one.
  [[nodiscard]] list<double> arranged(const double* risks, Index count) const {
    if (count != size() && count != table.size()) {
      fail<std::invalid_argument>(who, "there are ", count, " risks, but ", table.size(), " subjects, of whom ", size(),
                                  " are at risk at the landmark ", landmark);
    }
    list<double> result(size());
    for (Index i = 0; i < size(); ++i) {
      const double risk = risks[count == size() ? people[i].place : people[i].row];
      if (!(risk >= 0 && risk <= 1))
        fail(who, "a risk must be from 0 to 1, got ", risk, " (", label(table, people[i].row), ")");
      result[i] = risk;
    }
    return result;
  }

  [[nodiscard]] list<double> arranged(const risk_list& risks) const {
    return arranged(risks.values.data(), std::ssize(risks.values));
  }

  /// With a Wald interval, cut to the values that are possible.
  [[nodiscard]] score_estimate estimate(const statistic& found, double least = -infinity<double>(),
                                        double most = infinity<double>()) const {
    double squares = 0;
    for (Index i = 0; i < size(); ++i) squares += found.influence[i] * found.influence[i] / people[i].copies;
    const double error = std::sqrt(squares * copy_count / std::max(copy_count - 1, 1.0));
    return {found.value, error, std::max(found.value - critical_value * error, least),
            std::min(found.value + critical_value * error, most)};
  }

  subjects table;
  double landmark;
  int cause;
  double critical_value;  // The half-width of an interval, in standard errors.
  list<followed_subject> people;
  censoring_model censoring;
  double copy_count = 0;  // The number at risk, with the copies that frequency weights stand for.

 private:
  [[nodiscard]] list<followed_subject> follow(double horizon, const Eigen::ArrayXd& copies) const {
    if (!(require_finite(who, "horizon", horizon) > landmark))
      fail(who, "the horizon ", horizon, " must be after the landmark ", landmark);
    list<followed_subject> found;
    list<sort_key> keys;
    found.reserve(table.size());
    keys.reserve(table.size());
    const double unit = largest_weight(table);
    for (Index row = 0; row < table.size(); ++row) {
      const std::optional<next_event> next = next_event_after(who, table, row, landmark, horizon, cause);
      if (!next) continue;
      keys.push_back({next->time, found.size()});
      found.push_back({next->time, table.weight(row) / unit, copies[row], next->cause, found.size(), row});
    }
    if (found.empty()) fail(who, "nobody is at risk at the landmark ", landmark);
    sort_keys(keys);
    for (Index first = 0, end = 0; first < keys.size(); first = end) {  // Events come before tied censorings.
      end = end_of_ties(keys, first);
      std::partition(keys.begin() + first, keys.begin() + end,
                     [&](const sort_key& key) { return found[key.place].cause > 0; });
    }
    list<followed_subject> sorted;
    sorted.reserve(found.size());
    for (const sort_key& key : keys) sorted.push_back(found[key.place]);
    return sorted;
  }

  /// Scaled to [-1/2, 1/2], with a row for each number, and for each level of a factor but the first that occurs.
  [[nodiscard]] MatrixXd covariates(const std::vector<std::string>& names) const {
    list<list<double>> rows;
    for (const std::string& name : names) {
      const Index k = require_name(who, "the subjects have", "covariate", name, table.covariate_names());
      list<double> x;
      for (const followed_subject& one : people) x.push_back(require_known(who, table, k, one.row, landmark));
      const Index levels = std::ssize(nth(access::contents(table).covariates->levels, k));
      for (Index level = 0; level < levels; ++level) {
        const auto code = static_cast<double>(level);
        if (code == x[0] || std::find(x.begin(), x.end(), code) == x.end()) continue;
        for (double& value : rows.emplace_back(x)) value = value == code ? 1 : 0;
      }
      if (levels == 0) rows.push_back(std::move(x));
    }
    MatrixXd result(rows.size(), size());
    for (Index a = 0; a < rows.size(); ++a) {
      const auto [least, most] = std::minmax_element(rows[a].begin(), rows[a].end());
      for (Index i = 0; i < size(); ++i)
        result(a, i) = *most > *least ? (rows[a][i] - *least) / (*most - *least) - 0.5 : 0;
    }
    return result;
  }
};

/// It refers to the risk set.
struct horizon_outcomes {
  horizon_outcomes(const risk_set& at_risk, double until)
      : set{at_risk}, horizon{until}, weights{set.censoring.weights(horizon)} {
    for (Index i = 0; i < set.size(); ++i) {
      total += set.people[i].weight;
      if (weights[i] == 0) continue;
      (is_case(i) ? case_weight : control_weight) += weights[i];
      (is_case(i) ? cases : controls) += static_cast<Index>(set.people[i].copies);
    }
    // If the last to be followed were censored by the horizon, G is 0 there and nobody stands for them.
    const double last = set.people.back().time;
    if (last > horizon) return;
    for (Index i = set.size() - 1; i >= 0 && set.people[i].time == last; --i) {
      if (set.people[i].cause == 0) refuse("nobody is left uncensored at the horizon");
    }
  }

  [[nodiscard]] bool is_case(Index i) const {
    return set.people[i].cause == set.cause && set.people[i].time <= horizon;
  }
  [[nodiscard]] double outcome(Index i) const { return is_case(i) ? 1 : 0; }

  void require_both_kinds() const {
    if (cases == 0) refuse("there are no cases");
    if (controls == 0) refuse("there are no controls");
  }

  /// From its value and its derivatives in the logarithms of `weights`.
  [[nodiscard]] statistic with_censoring(double value, list<double> derivatives) const {
    set.censoring.add_influence(derivatives, horizon);
    return {value, std::move(derivatives)};
  }

  /// The mean over all at risk of something that is known for the cases and the controls.
  [[nodiscard]] statistic mean_of(list<double> values) const {
    double mean = 0;
    for (Index i = 0; i < set.size(); ++i) {
      values[i] *= weights[i] / total;
      mean += values[i];
    }
    statistic result = with_censoring(mean, std::move(values));
    for (Index i = 0; i < set.size(); ++i) result.influence[i] -= mean * set.people[i].weight / total;
    return result;
  }

  const risk_set& set;
  double horizon;
  list<double> weights;
  double total = 0;  // Of the case weights.
  double case_weight = 0;
  double control_weight = 0;
  Index cases = 0;
  Index controls = 0;

 private:
  [[noreturn]] void refuse(const char* why) const {
    fail(risk_set::who, why, " (landmark ", set.landmark, ", horizon ", horizon, ", ", set.size(), " at risk)");
  }
};

}  // namespace jointhaz::detail
