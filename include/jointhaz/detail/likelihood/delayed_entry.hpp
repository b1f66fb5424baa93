// Checks of entries and landmarks against a model's risk origin and initial states.
//
// The random effects are normal among those who are event-free at the risk origin. The model says nothing of their
// distribution before it, so these checks apply where the hazards have random effects.
#pragma once

#include <algorithm>

#include "jointhaz/detail/likelihood/spells.hpp"

namespace jointhaz::detail {

/// @throws std::domain_error if a subject's follow-up starts before the risk origin.
inline void require_entries_from_origin(const joint_design& design, const subjects& table) {
  const double origin = design.get_risk_origin();
  if (design.shape.dimensions == 0 || origin == 0) return;
  for (Index row = 0; row < table.size(); ++row) {
    if (const double entry = events_of(table).entry(row); entry < origin) {
      fail("joint_model", "risk_origin must not be after any entry, got ", origin, " and an entry at ", entry, " (",
           label(table, row), "); lower or reset risk_origin, or give the entries by with_entry");
    }
  }
}

/// A landmark of 0 stands for the risk origin.
/// @throws std::domain_error if any other landmark, or any event, is before the risk origin.
inline void require_landmarks_from_origin(const joint_design& design, const subjects& table) {
  const double origin = design.get_risk_origin();
  if (design.shape.dimensions == 0 || origin == 0) return;
  const auto refuse = [&](const char* what, double time, Index row) {
    fail("predict", "the model counts survival from its risk_origin ", origin, ", and cannot take ", what, " at ", time,
         " (", label(table, row), "); fit it with an earlier risk_origin");
  };
  for (Index row = 0; row < table.size(); ++row) {
    const double landmark = events_of(table).time(row);
    if (landmark > 0 && landmark < origin) refuse("a landmark", landmark, row);
  }
  for_each_event(table, 0, false, [&](Index row, double time) {
    if (time <= origin) refuse("an event", time, row);
  });
}

/// A subject who enters late in a state that a transition leads to reached it at an unknown time. The probability of
/// that depends on their random effects, and a gap-time clock starts at it.
/// @throws std::domain_error if either applies to some subject. A model's only initial state is exempt.
inline void require_entries_in_initial_states(const joint_design& design, const subjects& table,
                                              const spell_reader& spells) {
  if (!design.causes[0].is_transition()) return;
  const state_graph& graph = spells.graph;
  for (Index row = 0; row < table.size(); ++row) {
    const double entry = events_of(table).entry(row);
    const Index state = spells.get_first_state(row);
    if (entry == 0 || !graph.is_entered(state) || (graph.initial.size() == 1 && graph.initial[0] == state)) continue;
    const auto refuse = [&](const char* reason) {
      fail("subjects", "delayed entry in a later state is not supported, but ", label(table, row), " has the entry ",
           entry, " in the state ", nth(graph.names, state), ". The time at which it was reached is unknown, and ",
           reason);
    };
    if (design.shape.dimensions > 0 && entry > design.get_risk_origin())
      refuse("reaching it selects on the random effects; leave such subjects out");
    const auto has_gap_clock = [&](const cause_design& cause) {
      return cause.model.from == nth(graph.names, state) && cause.model.clock == time_scale::gap;
    };
    if (std::any_of(design.causes.begin(), design.causes.end(), has_gap_clock))
      refuse("gap time counts from it; use the calendar clock, or leave such subjects out");
  }
}

}  // namespace jointhaz::detail
