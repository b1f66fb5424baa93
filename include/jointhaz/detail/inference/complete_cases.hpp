// The definition of complete_cases.
#pragma once

#include "jointhaz/detail/likelihood/covariate_reader.hpp"
#include "jointhaz/inference/complete_cases.hpp"

namespace jointhaz {

namespace detail {

/// Marks the subjects and the visits that lack what some terms need.
class incomplete_rows {
 public:
  incomplete_rows(const subjects& people, const visits& measured)
      : names{names_in(people, measured)},
        of_subjects{people.size(), 0},
        of_visits{measured.size(), 0},
        subjects_{*access::contents(people).covariates},
        visits_{access::contents(measured)} {}

  /// A covariate of the visits matters only where the marker was measured.
  void require(const std::vector<std::string>& terms, const marker_column& marker = {}) {
    for (const std::string& term : terms) {
      if (term.empty()) continue;
      for (const std::string& name : covariates_in(term, names)) {
        if (const Index k = place_of(name, names.visit_covariates); k != none) {
          mark_visits(k, marker);
        } else {
          mark_subjects(require_name("complete_cases", "the subjects have", "covariate", name, names.covariates));
        }
      }
    }
  }

  data_names names;
  list<char> of_subjects;
  list<char> of_visits;

 private:
  void mark_visits(Index k, const marker_column& marker) {
    for (Index i = 0; i < marker.size; ++i) {
      const Index visit = marker.first + i;
      if (!is_nan(marker.values[i]) && is_nan(visits_.covariates.values(visit, k))) of_visits[visit] = 1;
    }
  }

  void mark_subjects(Index k) {
    const history* changes = nth(subjects_.histories, k).get();
    for (Index row = 0; row < of_subjects.size(); ++row) {
      if (is_nan(subjects_.values(row, k))) of_subjects[row] = 1;
      if (changes == nullptr) continue;
      for (Index j = nth(changes->first, row); j < nth(changes->first, row + 1); ++j) {
        if (is_nan(nth(changes->values, j))) of_subjects[row] = 1;
      }
    }
  }

  const covariate_set& subjects_;
  const visit_tables& visits_;
};

}  // namespace detail

JOINTHAZ_ENGINE complete_study complete_cases(const subjects& people, const visits& measured,
                                              const joint_model& model) {
  detail::incomplete_rows lacking{people, measured};
  for (const marker_model& marker : detail::markers_of(model, lacking.names)) {
    const Eigen::Index k = std::max<Eigen::Index>(detail::place_of(marker.name, measured.names()), 0);
    const auto column =
        measured.names().empty() ? detail::marker_column{} : detail::nth(detail::access::contents(measured).columns, k);
    lacking.require(marker.covariates, column);
    lacking.require(marker.time_interactions, column);
    lacking.require({marker.family.details().offset.covariate, marker.family.details().trials.covariate}, column);
    if (!marker.curve) continue;
    lacking.require(marker.curve->options().covariates, column);
    for (const curve_parameter& one : marker.curve->parameters()) lacking.require(one.covariates, column);
  }
  for (const event_model& cause : detail::causes_of(model, lacking.names)) {
    lacking.require(cause.covariates.takes_all ? people.covariate_names() : cause.covariates.names);
    lacking.require({cause.strata});
    for (const varying_effect& effect : cause.varying_effects) lacking.require({effect.covariate});
    for (const link& one : cause.links) lacking.require({one.covariate()});
  }
  std::vector<Eigen::Index> kept;
  std::vector<std::string> dropped;
  for (Eigen::Index row = 0; row < people.size(); ++row) {
    if (lacking.of_subjects[row] == 0) {
      kept.push_back(row);
    } else {
      dropped.push_back(people.id(row));
    }
  }
  std::vector<Eigen::Index> kept_visits;
  for (Eigen::Index visit = 0; const Eigen::Index row : measured.rows_in(people)) {
    if (lacking.of_subjects[row] == 0 && lacking.of_visits[visit] == 0) kept_visits.push_back(visit);
    ++visit;
  }
  return {people.subset(kept), measured.subset(kept_visits), std::move(dropped),
          measured.size() - std::ssize(kept_visits)};
}

}  // namespace jointhaz
