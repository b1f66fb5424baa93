// The AUC, the concordance and the Brier scores, each in O(n log n).
#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/validate/landmark.hpp"
#include "jointhaz/detail/validate/risk_set.hpp"

namespace jointhaz {
namespace detail {

/// The cases and the controls, by rising risk.
template <on_demand = void>
[[nodiscard]] list<sort_key> by_risk(const horizon_outcomes& seen, const list<double>& risks) {
  list<sort_key> keys;
  keys.reserve(risks.size());
  for (Index i = 0; i < risks.size(); ++i) {
    if (seen.weights[i] > 0) keys.push_back({risks[i], i});
  }
  sort_keys(keys);
  return keys;
}

/// Sums of weights by rank, from 1, in a Fenwick tree.
class ranked_weights {
 public:
  explicit ranked_weights(Index ranks) : tree_(ranks + 1), at_rank_(ranks + 1) {}

  void add(Index rank, double weight) {
    for (Index k = rank; k < tree_.size(); k += k & -k) tree_[k] += weight;
    at_rank_[rank] += weight;
    total_ += weight;
  }

  /// A tie counts as half.
  [[nodiscard]] double below(Index rank) const {
    double sum = at_rank_[rank] / 2;
    for (Index k = rank - 1; k > 0; k -= k & -k) sum += tree_[k];
    return sum;
  }

  [[nodiscard]] double total() const { return total_; }

 private:
  list<double> tree_;
  list<double> at_rank_;
  double total_ = 0;
};

/// For each subject, the weight of those they are compared with, and of those among them whom the risks put in the
/// right order. A tie counts as half.
struct pair_counts {
  list<double> compared;
  list<double> concordant;
  list<Index> rank;  // Of a case's risk among the cases' distinct risks, from 1.

  /// Of the cases with the controls.
  pair_counts(const horizon_outcomes& seen, const list<double>& risks)
      : compared(risks.size()), concordant(risks.size()), rank(risks.size()) {
    const list<sort_key> keys = by_risk(seen, risks);
    double cases_below = 0;
    double controls_below = 0;
    for (Index first = 0, end = 0, ranks = 0; first < keys.size(); first = end) {
      end = end_of_ties(keys, first);
      double cases = 0;
      double controls = 0;
      for (Index j = first; j < end; ++j)
        (seen.is_case(keys[j].place) ? cases : controls) += seen.weights[keys[j].place];
      if (cases > 0) ++ranks;
      for (Index j = first; j < end; ++j) {
        const Index i = keys[j].place;
        compared[i] = seen.is_case(i) ? seen.control_weight : seen.case_weight;
        concordant[i] = seen.is_case(i) ? controls_below + controls / 2 : seen.case_weight - cases_below - cases / 2;
        rank[i] = ranks;
      }
      cases_below += cases;
      controls_below += controls;
    }
  }

  /// Compares each case with the earlier cases, or with the later ones.
  void add_cases(const horizon_outcomes& seen, bool with_earlier) {
    list<Index> order;
    for (Index i = 0; i < rank.size(); ++i) {
      if (seen.is_case(i)) order.push_back(i);
    }
    if (!with_earlier) std::reverse(order.begin(), order.end());
    ranked_weights passed{order.size()};
    for (Index next = 0; const Index i : order) {
      for (; seen.set.people[order[next]].time != seen.set.people[i].time; ++next)
        passed.add(rank[order[next]], seen.weights[order[next]]);
      const double below = passed.below(rank[i]);
      compared[i] += passed.total();
      concordant[i] += with_earlier ? passed.total() - below : below;
    }
  }

  /// The share of the pairs that are concordant. The sums meet each pair twice.
  [[nodiscard]] statistic share(const horizon_outcomes& seen) const {
    const double pairs = dot(seen.weights.data(), compared.data(), rank.size());
    const double value = std::clamp(dot(seen.weights.data(), concordant.data(), rank.size()) / pairs, 0.0, 1.0);
    list<double> d(rank.size());
    for (Index i = 0; i < d.size(); ++i) d[i] = 2 * seen.weights[i] * (concordant[i] - value * compared[i]) / pairs;
    return seen.with_censoring(value, std::move(d));
  }
};

template <on_demand = void>
[[nodiscard]] statistic brier_score(const horizon_outcomes& seen, list<double> risks) {
  for (Index i = 0; i < risks.size(); ++i) risks[i] = (seen.outcome(i) - risks[i]) * (seen.outcome(i) - risks[i]);
  return seen.mean_of(std::move(risks));
}

/// In the order of score_statistics.
inline constexpr std::array<score_estimate prediction_scores::*, 4> score_fields{
    &prediction_scores::auc, &prediction_scores::concordance, &prediction_scores::brier,
    &prediction_scores::scaled_brier};

template <on_demand = void>
[[nodiscard]] list<statistic> score_statistics(const horizon_outcomes& seen, const list<double>& risks) {
  seen.require_both_kinds();
  list<statistic> all;
  pair_counts pairs{seen, risks};
  all.push_back(pairs.share(seen));
  pairs.add_cases(seen, true);
  pairs.add_cases(seen, false);
  all.push_back(pairs.share(seen));
  all.push_back(brier_score(seen, risks));

  // The observed risk minimises the null score, so its own error adds nothing.
  const statistic null = brier_score(seen, {risks.size(), seen.case_weight / (seen.case_weight + seen.control_weight)});
  const double ratio = all.back().value / null.value;
  statistic scaled;
  scaled.add(-1 / null.value, all.back());
  scaled.add(ratio / null.value, null);
  scaled.value = 1 - ratio;
  all.push_back(std::move(scaled));
  return all;
}

template <on_demand = void>
[[nodiscard]] prediction_scores summarised(const horizon_outcomes& seen, const list<statistic>& all,
                                           bool is_difference = false) {
  prediction_scores scores{seen.set.landmark, seen.horizon, static_cast<Index>(seen.set.copy_count), seen.cases,
                           seen.controls};
  for (Index k = 0; const auto field : score_fields) {
    const bool is_scaled = field == &prediction_scores::scaled_brier;
    scores.*field =
        is_difference ? seen.set.estimate(all[k]) : seen.set.estimate(all[k], is_scaled ? -infinity<double>() : 0, 1);
    ++k;
  }
  return scores;
}

/// The horizons that are after a landmark, on the study's clock.
template <on_demand = void>
[[nodiscard]] std::vector<double> horizons_after(double landmark, const horizon_list& horizons) {
  std::vector<double> later;
  for (const double given : horizons.values) {
    const double t =
        require_finite_non_negative(risk_set::who, "horizons", given) + (horizons.are_windows ? landmark : 0);
    if (t > landmark) later.push_back(t);
  }
  if (later.empty()) fail(risk_set::who, "no horizon is after the landmark ", landmark);
  return later;
}

}  // namespace detail

template <detail::on_demand>
prediction_scores score_predictions(const risk_list& risks, const subjects& outcomes, double landmark, double horizon,
                                    const std::string& cause, const score_options& options) {
  const detail::risk_set set{outcomes, landmark, horizon, cause, options};
  const detail::horizon_outcomes seen{set, horizon};
  return detail::summarised(seen, detail::score_statistics(seen, set.arranged(risks)));
}

template <detail::on_demand Demand>
std::vector<prediction_scores> score_grid(const fitted_model& fit, const subjects& people, const visits& measured,
                                          const time_list& landmarks, const horizon_list& horizons,
                                          const std::string& cause, const score_options& options) {
  std::vector<prediction_scores> scores;
  for (const double landmark : landmarks.values) {
    const std::vector<double> times = detail::horizons_after(landmark, horizons);
    const detail::risk_set set{people, landmark, *std::max_element(times.begin(), times.end()),
                               detail::get_table_cause(fit, people, cause), options};
    const Eigen::ArrayXXd risks =
        predict_risks<Demand>(fit, people, measured, landmark, times, cause, options.prediction);
    for (Eigen::Index j = 0; j < risks.cols(); ++j) {
      const detail::horizon_outcomes seen{set, detail::nth(times, j)};
      scores.push_back(
          detail::summarised(seen, detail::score_statistics(seen, set.arranged(&risks(0, j), risks.rows()))));
    }
  }
  return scores;
}

template <detail::on_demand>
prediction_scores compare_predictions(const risk_list& first, const risk_list& second, const subjects& outcomes,
                                      double landmark, double horizon, const std::string& cause,
                                      const score_options& options) {
  const detail::risk_set set{outcomes, landmark, horizon, cause, options};
  const detail::horizon_outcomes seen{set, horizon};
  detail::list<detail::statistic> differences = detail::score_statistics(seen, set.arranged(first));
  const detail::list<detail::statistic> others = detail::score_statistics(seen, set.arranged(second));
  for (Eigen::Index k = 0; k < others.size(); ++k) differences[k].add(-1, others[k]);
  return detail::summarised(seen, differences, true);
}

template <detail::on_demand>
roc_points roc_curve(const risk_list& risks, const subjects& outcomes, double landmark, double horizon,
                     const std::string& cause, const score_options& options) {
  const detail::risk_set set{outcomes, landmark, horizon, cause, options};
  const detail::horizon_outcomes seen{set, horizon};
  seen.require_both_kinds();
  const detail::list<detail::sort_key> keys = detail::by_risk(seen, set.arranged(risks));
  Eigen::Index point = 1;
  for (Eigen::Index j = 0; j < keys.size(); j = detail::end_of_ties(keys, j)) ++point;
  roc_points curve{Eigen::ArrayXd(point), Eigen::ArrayXd(point), Eigen::ArrayXd(point)};
  double cases_below = 0;
  double controls_below = 0;
  for (Eigen::Index j = 0; point-- > 0;) {
    curve.threshold[point] = point > 0 ? keys[j].value : detail::infinity<double>();
    curve.sensitivity[point] = cases_below;
    curve.specificity[point] = controls_below;
    for (; j < keys.size() && keys[j].value == curve.threshold[point]; ++j)
      (seen.is_case(keys[j].place) ? cases_below : controls_below) += seen.weights[keys[j].place];
  }
  for (Eigen::Index k = 0; k < curve.threshold.size(); ++k) {
    curve.sensitivity[k] = 1 - curve.sensitivity[k] / cases_below;
    curve.specificity[k] /= controls_below;
  }
  return curve;
}

template <detail::on_demand>
score_estimate integrated_brier_score(const Eigen::ArrayXXd& risks, const subjects& outcomes, double landmark,
                                      const horizon_list& horizons, const std::string& cause,
                                      const score_options& options) {
  constexpr const char* who = "integrated_brier_score";
  const std::vector<double> times = detail::horizons_after(landmark, horizons);
  detail::require_size(who, "a row of risks", risks.cols(), "the horizons after the landmark", times.size());
  const detail::risk_set set{outcomes, landmark, times.back(), cause, options};
  detail::statistic mean;
  for (Eigen::Index j = 0; j < risks.cols(); ++j) {
    const double t = detail::nth(times, j);
    const double before = j > 0 ? detail::nth(times, j - 1) : landmark;
    const double after = j + 1 < risks.cols() ? detail::nth(times, j + 1) : t;
    if (t <= before) detail::fail(who, "the horizons must rise, got ", before, " and ", t);
    mean.add((after - before) / (2 * (times.back() - landmark)),
             detail::brier_score({set, t}, set.arranged(risks.data() + j * risks.rows(), risks.rows())));
  }
  return set.estimate(mean, 0, 1);
}

}  // namespace jointhaz
