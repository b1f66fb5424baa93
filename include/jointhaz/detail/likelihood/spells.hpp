// When each subject is at risk of each cause: from start-stop rows, or from the one row of any other table.
#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/data/subjects.hpp"
#include "jointhaz/detail/design/joint_design.hpp"
#include "jointhaz/detail/design/listing.hpp"

namespace jointhaz::detail {

/// A time (start, stop] in one state.
struct spell {
  double start;
  double stop;
  double last_event = 0;  // Where gap time starts.
  Index state = 0;        // `none` once follow-up has ended for good.
  Index cause = none;     // Of an event at `stop`.
};

/// A model's states, and where each cause leads. Without transitions there is one state, which only a cause that does
/// not recur leaves.
struct state_graph {
  explicit state_graph(const joint_design& design) {
    const auto state = [&](const std::string& name) {
      if (place_of(name, names) == none) names.push_back(name);
      return place_of(name, names);
    };
    for (const cause_design& cause : design.causes) {
      from.push_back(state(cause.model.from));
      const Index without_transition = cause.model.recurs ? 0 : none;
      to.push_back(cause.is_transition() ? state(cause.model.to) : without_transition);
    }
    for (const std::string& name : design.model.initial_states) initial.push_back(get_state_index("joint_model", name));
    if (initial.empty()) initial.push_back(0);
  }

  [[nodiscard]] Index get_state_index(const char* function_name, const std::string& name) const {
    return require_name(function_name, "the model has", "state", name, names);
  }

  /// The state of a subject whose data do not give one.
  /// @throws std::invalid_argument, which ends in `remedy`, if the model has several initial states.
  [[nodiscard]] Index get_initial_state(const char* function_name, const char* remedy) const {
    if (initial.size() == 1) return initial[0];
    std::vector<std::string> choices;
    for (const Index state : initial) choices.push_back(nth(names, state));
    fail<std::invalid_argument>(function_name, "the initial state is ambiguous, since the model's initial_states are ",
                                listed(choices), ": ", remedy);
  }

  /// Whether some transition leads to the state.
  [[nodiscard]] bool is_entered(Index state) const { return std::find(to.begin(), to.end(), state) != to.end(); }

  /// Whether no event can follow.
  [[nodiscard]] bool is_final(Index state) const { return std::find(from.begin(), from.end(), state) == from.end(); }

  std::vector<std::string> names;
  list<Index> initial;  // The states in which subjects start.
  list<Index> from;
  list<Index> to;
};

[[nodiscard]] inline bool has_states(const subjects& table) {
  const episode_table* episodes = access::contents(table).episodes.get();
  return episodes != nullptr && !episodes->states.empty();
}

/// `table`, whose subjects are all censored at `time`, with one empty row for each there, in their entry of `states`.
[[nodiscard]] inline subjects start_in_states(const subjects& table, const state_graph& graph,
                                              const list<Index>& states, double time) {
  episode_table episodes{{0}, {}, graph.names};
  for (const Index state : states) {
    episodes.rows.push_back({time, time, 0, static_cast<int>(state)});
    episodes.first.push_back(std::ssize(episodes.rows));
  }
  subject_tables tables = access::contents(table);
  tables.episodes = std::make_shared<const episode_table>(std::move(episodes));
  return access::make<subjects>(std::move(tables));
}

/// It refers to the design and the subjects.
class spell_reader {
 public:
  spell_reader(const joint_design& design, const subjects& people)
      : graph{design}, people_{people}, table_{access::contents(people).episodes.get()} {
    std::vector<std::string> names;
    for (const cause_design& cause : design.causes) names.push_back(cause.model.name);
    const bool are_alone = names.size() == 1 && people.cause_names().size() == 1;
    for (const std::string& name : people.cause_names()) {
      const bool needs_no_name = are_alone && (name.empty() || names[0].empty());
      causes_.push_back(needs_no_name ? 0 : place_of(name, names));
    }
  }

  /// The design's cause for one of the table's, which counts from 1.
  [[nodiscard]] Index cause_for(int code, Index row) const {
    if (code > 0 && causes_[code - 1] == none) {
      fail<std::invalid_argument>("subjects", "the model has no cause \"", nth(people_.cause_names(), code - 1), "\" (",
                                  label(people_, row), ")");
    }
    return code == 0 ? none : causes_[code - 1];
  }

  /// The last goes on for ever, in the state that follow-up left the subject in. A table without start-stop rows has
  /// only that one, since its outcome is given with each integral.
  [[nodiscard]] list<spell> of(Index row) const {
    spell next{0, infinity<double>(), 0, get_first_state(row)};
    if (table_ == nullptr) return {1, next};
    list<spell> all;
    for (const episode_table::episode& one : table_->of(row)) {
      if (!table_->states.empty()) next.state = state_called(nth(table_->states, one.state), row);
      const Index cause = cause_for(one.cause, row);
      if (next.state == none || (cause != none && graph.from[cause] != next.state)) {
        fail("subjects", "the row (", one.start, ", ", one.stop,
             "] cannot follow the subject's earlier events in this model (", label(people_, row), ")");
      }
      all.push_back({one.start, one.stop, next.last_event, next.state, cause});
      next.start = one.stop;
      if (cause == none) continue;
      next.last_event = one.stop;
      next.state = graph.to[cause];
    }
    all.push_back(next);
    return all;
  }

  /// The state of the subject's first row, or the model's initial state if the table has no states.
  [[nodiscard]] Index get_first_state(Index row) const {
    if (has_states(people_)) return state_called(nth(table_->states, table_->of(row)[0].state), row);
    return naming([&] { return label(people_, row); },
                  [&] {
                    return graph.get_initial_state("subjects",
                                                   "give each subject's state, as a row of subjects::transitions");
                  });
  }

  state_graph graph;

 private:
  [[nodiscard]] Index state_called(const std::string& name, Index row) const {
    return naming([&] { return label(people_, row); }, [&] { return graph.get_state_index("subjects", name); });
  }

  const subjects& people_;
  const episode_table* table_;
  list<Index> causes_;
};

}  // namespace jointhaz::detail
