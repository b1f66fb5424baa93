// Finds a model's columns in a study's tables, and refuses values that are missing or that the model does not know.
#pragma once

#include <algorithm>
#include <vector>

#include "jointhaz/detail/design/columns.hpp"
#include "jointhaz/detail/design/covariate_tables.hpp"

namespace jointhaz::detail {

/// What start-stop rows say of each cause: the states that it joins, or else whether any row follows one of its events.
inline void set_roles(const episode_table& episodes, const subjects& people, data_names& names) {
  for (const std::string& cause : people.cause_names()) names.roles.push_back({.name = cause});
  for (std::size_t k = 0; k < episodes.transitions.size(); ++k) {
    names.roles[k].from = nth(episodes.states, episodes.transitions[k][0]);
    names.roles[k].to = nth(episodes.states, episodes.transitions[k][1]);
  }
  if (!episodes.states.empty()) return;
  for (Index row = 0; row < people.size(); ++row) {
    const auto own = episodes.of(row);
    for (const episode_table::episode& one : own.first(own.size() - 1)) {
      if (one.cause > 0) nth(names.roles, one.cause - 1).recurs = true;
    }
  }
}

/// The states in which the subjects start. If any subject is followed
/// from time 0, a later first row says nothing of the start unless no transition leads to its state.
[[nodiscard]] inline std::vector<std::string> find_initial_states(const episode_table& episodes, Index subject_count) {
  bool is_followed_from_zero = false;
  for (Index row = 0; row < subject_count; ++row) is_followed_from_zero |= episodes.of(row)[0].start == 0;
  std::vector<std::string> states;
  for (Index row = 0; row < subject_count; ++row) {
    const episode_table::episode& first = episodes.of(row)[0];
    const auto enters_state = [&](const std::array<int, 2>& transition) { return transition[1] == first.state; };
    if (is_followed_from_zero && first.start > 0 &&
        std::any_of(episodes.transitions.begin(), episodes.transitions.end(), enters_state))
      continue;
    const std::string& name = nth(episodes.states, first.state);
    if (place_of(name, states) == none) states.push_back(name);
  }
  std::sort(states.begin(), states.end());
  return states;
}

/// What a study's tables call their columns and causes. It shares the tables.
[[nodiscard]] inline data_names names_in(const subjects& people, const visits& measured) {
  const subject_tables& tables = access::contents(people);
  data_names names{people.covariate_names(), measured.names(), people.cause_names()};
  names.visit_covariates = measured.covariate_names();
  for (const covariate_set* set : {tables.covariates.get(), &access::contents(measured).covariates}) {
    for (std::size_t k = 0; k < set->names.size(); ++k) {
      if (!set->levels[k].empty()) names.factors.push_back(set->names[k]);
      if (set->histories[k]) names.changing_covariates.push_back(set->names[k]);
    }
  }
  names.levels_of = [people, measured](const std::string& name, bool needs_reference) {
    const bool is_of_visit = place_of(name, measured.covariate_names()) != none;
    const covariate_set& set =
        is_of_visit ? access::contents(measured).covariates : *access::contents(people).covariates;
    const Index k = place_of(name, set.names);
    std::vector<std::string> levels;
    for (const double value : distinct_values(set, k)) levels.push_back(set.label(k, value));
    if (needs_reference && !levels.empty() && levels[0] != nth(set.levels, k)[0]) {
      fail<std::invalid_argument>("joint_model", "the reference level \"", nth(set.levels, k)[0], "\" of ", name,
                                  " does not occur; the levels are ", listed(levels),
                                  ", and as_factor chooses another");
    }
    return levels;
  };
  if (tables.episodes) set_roles(*tables.episodes, people, names);
  if (tables.episodes && !tables.episodes->states.empty())
    names.initial_states = find_initial_states(*tables.episodes, people.size());
  if (const time_column& entries = tables.events->entries(); !entries.empty())
    names.risk_origin = *std::min_element(entries.at.begin(), entries.at.begin() + people.size());
  return names;
}

/// One column's values. It refers to the model and the visits.
class column_reader {
 public:
  column_reader(const covariate_column& column, const joint_model& model, const subjects& people,
                const visits& measured)
      : people_{people} {
    const covariate_set& of_subjects = *access::contents(people).covariates;
    const bool is_given_whole = column.parts.size() > 1 && place_of(column.name, of_subjects.names) != none;
    for (const covariate_column::part& one :
         is_given_whole ? list<covariate_column::part>{1, {column.name, ""}} : column.parts) {
      const bool is_of_visit = place_of(one.covariate, model.visit_covariates) != none;
      const covariate_set& set = is_of_visit ? access::contents(measured).covariates : of_subjects;
      if (is_of_visit && measured.size() == 0) continue;
      const Index k = require_name("joint_model", is_of_visit ? "the visits have" : "the subjects have", "covariate",
                                   one.covariate, set.names);
      if (nth(set.histories, k) && !nth(set.histories, k)->times.empty() && !column.changes) {
        fail<std::invalid_argument>("joint_model", one.covariate,
                                    " changes over time here, but the model has it as fixed; to allow that, list it in "
                                    "changing_covariates when you fit");
      }
      if (one.level.empty() && !nth(set.levels, k).empty()) {
        fail<std::invalid_argument>("joint_model", one.covariate,
                                    " is a factor here, but the model has it as a number");
      }
      parts_.push_back({&set, k, is_of_visit, !one.level.empty()});
      if (!one.level.empty()) find_level(one.level, model);
    }
  }

  /// For a subject at a time, and perhaps at a visit.
  [[nodiscard]] double operator()(Index row, double t = 0, Index visit = none) const {
    double product = 1;
    for (const part& one : parts_) {
      const double x = one.set->at(one.column, one.is_of_visit ? visit : row, t);
      if (is_nan(x) || (!one.unknown.empty() && std::binary_search(one.unknown.begin(), one.unknown.end(), x)))
        refuse(one, x, row, t);
      const double indicator = x == one.code ? 1 : 0;
      product *= one.is_indicator ? indicator : x;
    }
    return product;
  }

  /// Appends the times at which a subject's value may change.
  void add_changes(Index row, std::vector<double>& times) const {
    for (const part& one : parts_) {
      const history* changes = nth(one.set->histories, one.column).get();
      if (changes == nullptr) continue;
      times.insert(times.end(), changes->times.begin() + nth(changes->first, row),
                   changes->times.begin() + nth(changes->first, row + 1));
    }
  }

 private:
  struct part {
    const covariate_set* set;
    Index column;
    bool is_of_visit;
    bool is_indicator;
    double code = missing;                            // Of the level.
    std::vector<double> unknown{};                    // The codes of levels that the model lacks, rising,
    const std::vector<std::string>* known = nullptr;  // and those that it has.
  };

  void find_level(const std::string& level, const joint_model& model) {
    part& one = parts_.back();
    const std::string& name = nth(one.set->names, one.column);
    const factor_levels* as_factor = levels_in(model.factors, name);
    one.known = &(as_factor != nullptr ? as_factor : levels_in(model.strata_levels, name))->levels;
    for (const double value : distinct_values(*one.set, one.column)) {
      const std::string text = one.set->label(one.column, value);
      if (text == level) one.code = value;
      if (place_of(text, *one.known) == none) one.unknown.push_back(value);
    }
  }

  /// For messages: since when the value at t has held, if it has a history.
  [[nodiscard]] static std::string since_change(const part& one, Index row, double t) {
    const history* changes = nth(one.set->histories, one.column).get();
    if (changes == nullptr) return "";
    const Index last = changes->last_before(row, t);
    return last == none ? " at the start" : concatenate(" from time ", nth(changes->times, last));
  }

  [[noreturn]] void refuse(const part& one, double x, Index row, double t) const {
    const std::string& name = nth(one.set->names, one.column);
    const std::string when = one.is_of_visit ? concatenate(" at time ", t) : since_change(one, row, t);
    if (is_nan(x))
      fail("subjects", name, " is missing", when, " (", label(people_, row),
           "); complete_cases keeps those that have it");
    fail("subjects", name, " has the level \"", one.set->label(one.column, x), "\"", when, " (", label(people_, row),
         "), but the model knows only ", listed(*one.known));
  }

  subjects people_;
  list<part> parts_;
};

}  // namespace jointhaz::detail
