// A simulated study before anything has happened: its subjects' covariates, and those of their scheduled visits.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/core/list.hpp"
#include "jointhaz/detail/design/covariate_tables.hpp"
#include "jointhaz/detail/likelihood/spells.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"
#include "jointhaz/predict/simulation.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline Index size_of(const study_design& plan) {
  return plan.population && plan.size == 0 ? plan.population->size() : plan.size;
}

inline void require_design(const study_design& plan) {
  constexpr const char* who = "study_design";
  constexpr Index most = 1'000'000'000;
  if (size_of(plan) < 1 || size_of(plan) > most) fail(who, "size must be from 1 to ", most, ", got ", size_of(plan));
  if (plan.population) require_size(who, "population", plan.population->size(), "the study", size_of(plan));
  require_positive(who, "follow_up", plan.follow_up);
  require_finite_non_negative(who, "dropout_rate", plan.dropout_rate);
  require_finite_non_negative(who, "visit_jitter", plan.visit_jitter);
  if (!(plan.missed_visits >= 0 && plan.missed_visits <= 1)) {
    fail(who, "missed_visits must be from 0 to 1, got ", plan.missed_visits);
  }
  if (!(plan.accrual >= 0 && plan.accrual <= plan.follow_up)) {
    fail(who, "accrual must be from 0 to follow_up, which is ", plan.follow_up, ", got ", plan.accrual);
  }
  for (const double t : plan.visit_times) require_finite_non_negative(who, "visit_times", t);
  for (const drawn_covariate& one : plan.drawn_covariates) {
    if (static_cast<bool>(one.draw) != one.block.empty()) fail(who, one.name, " needs either draw or block");
  }
  for (const drawn_visit_covariate& one : plan.visit_covariates) {
    if (!one.draw) fail(who, one.name, " needs draw");
  }
}

/// Each covariate has its own, so that adding one changes neither the others nor the outcomes' variates.
[[nodiscard]] inline std::mt19937_64 engine_for(std::uint64_t seed, const std::string& name) {
  std::vector<std::uint64_t> words{seed & 0xffffffffU, seed >> 32U, 0};
  for (const char letter : name) words.push_back(static_cast<unsigned char>(letter));
  std::seed_seq seeds(words.begin(), words.end());
  return std::mt19937_64{seeds};
}

/// With levels, the values are places among them.
inline void add_drawn_column(covariate_set& set, const std::string& name, const std::vector<double>& values,
                             const std::vector<std::string>& levels) {
  constexpr const char* who = "study_design";
  if (place_of(name, set.names) >= 0) fail<std::invalid_argument>(who, "the covariate ", name, " is given twice");
  if (!levels.empty()) require_own_names(who, "level", levels);
  for (const double x : values) {
    if (levels.empty() || (x >= 0 && x < static_cast<double>(levels.size()) && x == std::trunc(x))) continue;
    fail(who, name, " must be the place of a level, from 0 to ", levels.size() - 1, ", got ", x);
  }
  set_column(set, name, values, std::ssize(values));
  set.levels.back() = levels;
}

/// It takes a copy, since a distribution may remember its last draw.
[[nodiscard]] inline std::vector<double> values_of(drawn_covariate one, Index size, std::uint64_t seed) {
  std::mt19937_64 engine = engine_for(seed, one.name);
  std::vector<double> values(static_cast<std::size_t>(size));
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (one.draw) {
      values[row] = one.draw(engine);
      continue;
    }
    const std::size_t k = row % one.block.size();  // One step of Fisher and Yates's shuffle.
    std::swap(one.block[k], one.block[k + engine() % (one.block.size() - k)]);
    values[row] = one.block[k];
  }
  return values;
}

[[nodiscard]] inline std::vector<Index> ids_from_one(Index size) {
  std::vector<Index> ids(static_cast<std::size_t>(size));
  std::iota(ids.begin(), ids.end(), Index{1});
  return ids;
}

[[nodiscard]] inline subjects with_covariate_set(const subjects& people, std::shared_ptr<const covariate_set> set) {
  subject_tables tables = access::contents(people);
  tables.covariates = std::move(set);
  return access::make<subjects>(std::move(tables));
}

/// The subjects at time 0.
[[nodiscard]] inline subjects enrol(const study_design& plan, std::uint64_t seed) {
  const Index size = size_of(plan);
  const std::vector<double> nothing(static_cast<std::size_t>(size));
  subjects fixed{ids_from_one(size), nothing, nothing, plan.covariates, plan.covariate_names};
  if (!plan.population && plan.drawn_covariates.empty()) return fixed;
  covariate_set set = plan.population ? *access::contents(*plan.population).covariates : covariate_set{};
  for (Index k = 0; k < fixed.covariates().cols(); ++k) {
    const double* values = column(fixed.covariates(), k);
    add_drawn_column(set, nth(fixed.covariate_names(), k), {values, values + size}, {});
  }
  for (const drawn_covariate& one : plan.drawn_covariates)
    add_drawn_column(set, one.name, values_of(one, size, seed), one.levels);
  return with_covariate_set(fixed, std::make_shared<const covariate_set>(std::move(set)));
}

/// Under a multi-state model, gives each enrolled subject the state in which `plan` starts them.
[[nodiscard]] inline subjects add_initial_states(const subjects& enrolled, const joint_design& design,
                                                 const study_design& plan) {
  constexpr const char* function_name = "study_design";
  if (!design.causes[0].is_transition()) {
    if (plan.initial_state.empty()) return enrolled;
    fail<std::invalid_argument>(function_name, "initial_state is \"", plan.initial_state,
                                "\", but the model has no transitions");
  }
  const state_graph graph{design};
  list<Index> states{enrolled.size()};
  if (!plan.initial_state.empty()) {
    std::fill(states.begin(), states.end(), graph.get_state_index(function_name, plan.initial_state));
  } else if (plan.population && has_states(*plan.population)) {
    const spell_reader spells{design, *plan.population};
    for (Index row = 0; row < states.size(); ++row) states[row] = spells.get_first_state(row);
  } else {
    std::fill(states.begin(), states.end(),
              graph.get_initial_state(function_name, "set initial_state, or give a population that has states"));
  }
  return start_in_states(enrolled, graph, states, 0);
}

/// The set has a row for each visit. A factor keeps the levels that occur, and its reference.
[[nodiscard]] inline visits with_covariate_set(visits measured, const covariate_set& set) {
  for (Index k = 0; k < std::ssize(set.names); ++k) {
    const std::vector<double> values{column(set.values, k), column(set.values, k) + measured.size()};
    if (nth(set.levels, k).empty()) {
      measured = measured.with_covariates(values, {nth(set.names, k)});
      continue;
    }
    std::vector<std::string> labels;
    labels.reserve(values.size());
    for (const double value : values) labels.push_back(set.label(k, value));
    measured = measured.with_factor(nth(set.names, k), labels, nth(set.levels, k)[0]);
  }
  return measured;
}

/// Each subject's scheduled visits in turn, if they have covariates. Only those covariates mean anything.
[[nodiscard]] inline visits schedule(const study_design& plan, Index size, std::uint64_t seed) {
  if (plan.visit_covariates.empty()) return {};
  std::vector<double> values(static_cast<std::size_t>(size) * plan.visit_times.size());
  covariate_set set;
  for (const drawn_visit_covariate& one : plan.visit_covariates) {
    std::mt19937_64 engine = engine_for(seed, one.name);
    const auto draw = one.draw;  // NOLINT(performance-unnecessary-copy-initialization): it may remember its last draw.
    for (Index row = 0, next = 0; row < size; ++row) {
      for (const double t : plan.visit_times) nth(values, next++) = draw(row, t, engine);
    }
    add_drawn_column(set, one.name, values, one.levels);
  }
  const std::vector<double> nothing(values.size());
  return with_covariate_set(visits{nothing, nothing, nothing}, set);
}

}  // namespace jointhaz::detail
