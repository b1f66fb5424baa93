// The definitions of what predict/landmark.hpp declares.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/validate/follow_up.hpp"
#include "jointhaz/predict/landmark.hpp"

namespace jointhaz {
namespace detail {

/// Without the changes that came after each subject's end.
template <on_demand = void>
[[nodiscard]] std::shared_ptr<const covariate_set> covariates_until(covariate_set set, const list<double>& ends) {
  for (std::shared_ptr<const history>& changes : set.histories) {
    if (!changes) continue;
    history kept{{0}, {}, {}};
    for (Index row = 0; row < ends.size(); ++row) {
      for (Index j = nth(changes->first, row); j < nth(changes->first, row + 1); ++j) {
        if (is_after(nth(changes->times, j), ends[row])) break;
        kept.times.push_back(nth(changes->times, j));
        kept.values.push_back(nth(changes->values, j));
      }
      kept.first.push_back(std::ssize(kept.times));
    }
    changes = std::make_shared<const history>(std::move(kept));
  }
  return std::make_shared<const covariate_set>(std::move(set));
}

/// Every subject must be at risk at their end. An event at that very time is kept.
template <on_demand = void>
[[nodiscard]] episode_table episodes_until(const episode_table& all, const list<double>& ends) {
  episode_table kept{{0}, {}, all.states, all.transitions};
  for (Index row = 0; row < ends.size(); ++row) {
    for (const episode_table::episode& one : all.of(row)) {
      const bool is_cut = one.stop > ends[row];
      kept.rows.push_back(is_cut ? episode_table::episode{std::min(one.start, ends[row]), ends[row], 0, one.state}
                                 : one);
      if (one.stop >= ends[row]) break;
    }
    kept.first.push_back(std::ssize(kept.rows));
  }
  return kept;
}

/// The subjects in these rows, each of whom is at risk at their end, and their visits.
template <on_demand = void>
[[nodiscard]] landmark_study study_until(const subjects& people, const visits& measured, std::vector<Index> rows,
                                         const list<double>& ends) {
  subject_tables tables = access::contents(people.subset(rows));
  tables.covariates = covariates_until(*tables.covariates, ends);
  std::vector<int> causes(rows.size());
  if (tables.episodes) {
    tables.episodes = std::make_shared<const episode_table>(episodes_until(*tables.episodes, ends));
    for (Index i = 0; i < ends.size(); ++i) nth(causes, i) = tables.episodes->of(i).back().cause;
  }
  const auto seen = [&](Index i) -> observation<> {
    return delayed_entry{std::min(events_of(people).entry(nth(rows, i)), ends[i]),
                         observation{ends[i], nth(causes, i) > 0}};
  };
  tables.events = std::make_shared<const event_table>(ends.size(), seen, causes);

  list<Index> places(people.size(), -1);
  for (Index i = 0; i < ends.size(); ++i) places[nth(rows, i)] = i;
  const std::vector<Index> owners = measured.rows_in(people);
  std::vector<Index> so_far;
  for (Index visit = 0; const auto& table : access::contents(measured).tables) {
    for (const double t : table->times) {
      const Index i = places[nth(owners, visit)];
      if (i >= 0 && !is_after(t, ends[i], table->rounding)) so_far.push_back(visit);
      ++visit;
    }
  }
  return {access::make<subjects>(std::move(tables)), measured.subset(so_far), std::move(rows)};
}

}  // namespace detail

template <detail::on_demand>
landmark_study at_landmark(const subjects& people, const visits& measured, const time_list& landmarks) {
  constexpr const char* who = "at_landmark";
  const bool is_shared = landmarks.values.size() == 1;
  if (!is_shared) detail::require_size(who, "landmarks", landmarks.values.size(), "the subjects", people.size());
  std::vector<Eigen::Index> rows;
  detail::list<double> ends;
  for (Eigen::Index row = 0; row < people.size(); ++row) {
    const double t =
        detail::require_finite_non_negative(who, "landmark", detail::nth(landmarks.values, is_shared ? 0 : row));
    if (!detail::next_event_after(who, people, row, t, t)) continue;
    rows.push_back(row);
    ends.push_back(t);
  }
  return detail::study_until(people, measured, std::move(rows), ends);
}

template <detail::on_demand>
std::vector<Eigen::Index> rows_at_risk(const subjects& people, double landmark, const std::string& cause) {
  constexpr const char* who = "rows_at_risk";
  detail::require_finite_non_negative(who, "landmark", landmark);
  const int code = detail::cause_code(who, people, cause);
  std::vector<Eigen::Index> rows;
  for (Eigen::Index row = 0; row < people.size(); ++row) {
    if (detail::next_event_after(who, people, row, landmark, landmark, code)) rows.push_back(row);
  }
  return rows;
}

template <detail::on_demand Demand>
Eigen::ArrayXXd predict_risks(const fitted_model& fit, const subjects& people, const visits& measured, double landmark,
                              const horizon_list& horizons, const std::string& cause, const marginal_options& options) {
  const std::vector<Eigen::Index> rows =
      rows_at_risk<Demand>(people, landmark, detail::get_table_cause(fit, people, cause));
  const landmark_study then = detail::study_until(people, measured, rows, {std::ssize(rows), landmark});
  if (fit.model().events.size() > 1 || people.cause_names().size() > 1)
    return predict_incidence(fit, then.subjects, then.visits, horizons, cause, options);
  Eigen::ArrayXXd risks = predict_survival(fit, then.subjects, then.visits, horizons, options);
  for (Eigen::Index i = 0; i < risks.size(); ++i) risks.data()[i] = 1 - risks.data()[i];
  return risks;
}

}  // namespace jointhaz
