// Gathers what was drawn for each segment of a simulated study's subjects into its tables.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/design/subsets.hpp"
#include "jointhaz/detail/likelihood/spells.hpp"
#include "jointhaz/detail/predict/enrolment.hpp"

namespace jointhaz::detail {

struct drawn_visits {
  std::vector<Index> ids;
  std::vector<double> times;
  std::vector<double> values;  // Each visit's markers in turn.
  std::vector<Index> places;   // In the schedule, if visits have covariates.
};

struct drawn_episodes {
  list<Index> rows;
  list<spell> spells;

  void add(Index row, const spell& one) {
    rows.push_back(row);
    spells.push_back(one);
  }
};

/// Whether a model's data need start-stop rows.
[[nodiscard]] inline bool has_episodes(const joint_design& design) {
  return std::any_of(design.causes.begin(), design.causes.end(),
                     [](const cause_design& cause) { return cause.model.recurs || cause.is_transition(); });
}

[[nodiscard]] inline std::vector<std::string> cause_names_of(const joint_design& design) {
  std::vector<std::string> names;
  for (const cause_design& cause : design.causes) names.push_back(cause.model.name);
  return names;
}

[[nodiscard]] inline subjects single_outcomes(const joint_design& design, const std::vector<double>& times,
                                              const std::vector<double>& causes) {
  const std::vector<Index> ids = ids_from_one(std::ssize(times));
  const std::vector<std::string> names = cause_names_of(design);
  return is_unnamed(names) ? subjects{ids, times, causes} : subjects::by_cause(ids, times, causes, names);
}

/// The causes have the model's names and order, even those that no one had, so that the same model fits the table.
[[nodiscard]] inline subjects joined_episodes(const joint_design& design, const list<drawn_episodes>& parts) {
  std::vector<Index> ids;
  std::vector<double> starts;
  std::vector<double> stops;
  std::vector<double> causes;
  for (const drawn_episodes& part : parts) {
    for (Index j = 0; j < part.rows.size(); ++j) {
      ids.push_back(part.rows[j] + 1);
      starts.push_back(part.spells[j].start);
      stops.push_back(part.spells[j].stop);
      causes.push_back(part.spells[j].cause == none ? 0 : static_cast<double>(part.spells[j].cause + 1));
    }
  }
  const std::vector<std::string> names = cause_names_of(design);
  subjects people = is_unnamed(names) ? subjects::episodes(ids, starts, stops, causes)
                                      : subjects::episodes_by_cause(ids, starts, stops, causes, names);
  if (!design.causes[0].is_transition()) return people;

  const state_graph graph{design};
  subject_tables tables = access::contents(people);
  episode_table table = *tables.episodes;
  table.states = graph.names;
  for (Index k = 0; k < design.causes.size(); ++k)
    table.transitions.push_back({static_cast<int>(graph.from[k]), static_cast<int>(graph.to[k])});
  for (Index next = 0; const drawn_episodes& part : parts) {
    for (const spell& one : part.spells) nth(table.rows, next++).state = static_cast<int>(one.state);
  }
  tables.episodes = std::make_shared<const episode_table>(std::move(table));
  return access::make<subjects>(std::move(tables));
}

[[nodiscard]] inline visits table_of(const joint_design& design, drawn_visits& all) {
  if (design.markers[0].model.name.empty()) return {all.ids, all.times, all.values};
  covariate_table columns;
  columns.values.resize(std::ssize(all.ids), design.markers.size());
  std::vector<std::string> names;
  for (Index k = 0; k < design.markers.size(); ++k) {
    names.push_back(design.markers[k].model.name);
    for (Index row = 0; row < columns.values.rows(); ++row)
      columns.values(row, k) = nth(all.values, row * design.markers.size() + k);
  }
  all.values = {};
  return {all.ids, all.times, std::move(columns), std::move(names)};
}

[[nodiscard]] inline visits joined_visits(const joint_design& design, list<drawn_visits> parts,
                                          const visits& scheduled) {
  if (design.markers.empty()) return {};
  drawn_visits all = std::move(parts[0]);
  for (drawn_visits& part : parts.all().from(1)) {
    all.ids.insert(all.ids.end(), part.ids.begin(), part.ids.end());
    all.times.insert(all.times.end(), part.times.begin(), part.times.end());
    all.values.insert(all.values.end(), part.values.begin(), part.values.end());
    all.places.insert(all.places.end(), part.places.begin(), part.places.end());
    part = {};
  }
  return with_covariate_set(table_of(design, all), some_rows(access::contents(scheduled).covariates, all.places));
}

}  // namespace jointhaz::detail
