// The definitions of the members of subjects that read start-stop rows.
#pragma once

#include "jointhaz/detail/design/covariate_tables.hpp"

namespace jointhaz {

namespace detail {

/// Each subject's covariates from their rows, which `order` lists. One that ever differs between them gets a history.
[[nodiscard]] inline covariate_set covariates_by_subject(covariate_set by_row, const episode_table& table,
                                                         const std::vector<Eigen::Index>& order) {
  const Eigen::MatrixXd x = std::move(by_row.values);
  covariate_set set = std::move(by_row);
  set.values.resize(std::ssize(table.first) - 1, x.cols());
  for (Eigen::Index k = 0; k < x.cols(); ++k) {
    history changes{{0}, {}, {}};
    for (Eigen::Index row = 0; row < set.values.rows(); ++row) {
      set.values(row, k) = x(nth(order, nth(table.first, row)), k);
      for (Eigen::Index j = nth(table.first, row) + 1; j < nth(table.first, row + 1); ++j) {
        if (is_same_value(x(nth(order, j), k), x(nth(order, j - 1), k))) continue;
        changes.times.push_back(nth(table.rows, j).start);
        changes.values.push_back(x(nth(order, j), k));
      }
      changes.first.push_back(std::ssize(changes.times));
    }
    if (!changes.times.empty()) nth(set.histories, k) = std::make_shared<const history>(std::move(changes));
  }
  return set;
}

/// A row that overlaps the one before by no more than rounding is made to follow it.
inline void follow(const episode_table::episode& before, episode_table::episode& next) {
  if (is_after(before.stop, next.start) || next.stop <= before.stop) {
    fail("subjects", "the rows (", before.start, ", ", before.stop, "] and (", next.start, ", ", next.stop,
         "] overlap");
  }
  next.start = std::max(next.start, before.stop);
}

using state_pair = std::array<int, 2>;  // The state that is left, and the one that is entered.

/// The distinct transitions, in the order in which their states are first occupied. Of states that are first occupied
/// together, those that no transition enters come first. Each row has the codes of its two states, and its start.
[[nodiscard]] inline std::vector<state_pair> transitions_seen(const std::vector<double>& before,
                                                              const std::vector<double>& after,
                                                              const std::vector<double>& start, std::size_t states) {
  std::vector<double> earliest(states, infinity<double>());
  std::vector<char> is_entered(states);
  std::vector<state_pair> moves;
  for (std::size_t i = 0; i < start.size(); ++i) {
    const state_pair move{static_cast<int>(before[i]), static_cast<int>(after[i])};
    nth(earliest, move[0]) = std::min(nth(earliest, move[0]), start[i]);
    if (move[0] == move[1] || std::find(moves.begin(), moves.end(), move) != moves.end()) continue;
    moves.push_back(move);
    nth(is_entered, move[1]) = 1;
  }
  const auto rank = [&](const state_pair& move) {
    return std::tuple{nth(earliest, move[0]), nth(is_entered, move[0]), move[0], nth(earliest, move[1]), move[1]};
  };
  std::sort(moves.begin(), moves.end(), [&](const state_pair& a, const state_pair& b) { return rank(a) < rank(b); });
  return moves;
}

/// A row that follows another without a gap must be in the state that the other ended in.
inline void require_connected_states(const episode_table& table, const subjects& people) {
  for (Eigen::Index row = 0; row < people.size(); ++row) {
    const auto own = table.of(row);
    for (std::size_t j = 1; j < own.size(); ++j) {
      const episode_table::episode& last = own[j - 1];
      const int reached = last.cause == 0 ? last.state : nth(table.transitions, last.cause - 1)[1];
      if (own[j].start > last.stop || own[j].state == reached) continue;
      fail("subjects", "a row ends in the state ", nth(table.states, reached), " at ", own[j].start,
           ", but the next is in ", nth(table.states, own[j].state), " (", label(people, row), ")");
    }
  }
}

}  // namespace detail

JOINTHAZ_ENGINE subjects subjects::from_episodes(const identifiers& id, const std::vector<double>& start,
                                                 const std::vector<double>& stop, const std::vector<double>& cause,
                                                 name_list cause_names, covariate_table covariates, name_list names,
                                                 const std::vector<double>& state) {
  using detail::nth;
  detail::require_size(who, "start", start.size(), "id", id.size());
  detail::require_size(who, "stop", stop.size(), "id", id.size());
  detail::require_size(who, "event", cause.size(), "id", id.size());
  subjects result{roster_of(id.subset(id.first_appearances()), {}, {})};
  detail::episode_table table;
  const std::vector<Eigen::Index> order = detail::by_subject_and_time(result.roster(), id, start, table.first);
  const auto read = [&](Eigen::Index i, bool is_first, bool is_only) {
    const double code = nth(cause, i);
    if (!(code >= 0 && code <= static_cast<double>(cause_names.size()) && code == std::trunc(code))) {
      detail::fail(who, "a row's event must be a whole number from 0 to ", cause_names.size(), ", got ", code);
    }
    detail::require_non_negative(who, "start", nth(start, i));
    const bool may_be_empty = is_only && code == 0;  // As for a prediction from the very start.
    if (const double t = detail::require_finite(who, "stop", nth(stop, i));
        t < nth(start, i) || (t == nth(start, i) && !may_be_empty)) {
      detail::fail(who, "stop must be after start, got ", nth(start, i), " and ", t);
    }
    table.rows.push_back(
        {nth(start, i), nth(stop, i), static_cast<int>(code), state.empty() ? 0 : static_cast<int>(nth(state, i))});
    if (!is_first) detail::follow(table.rows.end()[-2], table.rows.back());
  };
  std::vector<int> last_causes;
  for (Eigen::Index row = 0; row < result.size(); ++row) {
    const Eigen::Index first = nth(table.first, row);
    const Eigen::Index end = nth(table.first, row + 1);
    for (Eigen::Index j = first; j < end; ++j) {
      detail::naming([&] { return detail::label(result, row); },
                     [&] { read(nth(order, j), j == first, end == first + 1); });
    }
    last_causes.push_back(table.rows.back().cause);
  }
  result.tables_.cause_names = std::move(cause_names);
  result.tables_.covariates = std::make_shared<const detail::covariate_set>(detail::covariates_by_subject(
      detail::checked_covariates(id, std::move(covariates), std::move(names)), table, order));
  result.observe(
      [&](std::size_t i) -> observation<> {
        return {table.of(static_cast<Eigen::Index>(i)).back().stop, last_causes[i] > 0};
      },
      last_causes);
  result.tables_.episodes = std::make_shared<const detail::episode_table>(std::move(table));
  return result;
}

JOINTHAZ_ENGINE subjects subjects::from_transitions(const identifiers& id, const std::vector<double>& start,
                                                    const std::vector<double>& stop, const any_column& from,
                                                    const any_column& to, covariate_table covariates, name_list names) {
  using detail::nth;
  detail::require_size(who, "start", start.size(), "id", id.size());
  detail::require_size(who, "from", from.size(), "id", id.size());
  detail::require_size(who, "to", to.size(), "id", id.size());
  name_list states{""};  // With a level already there, numbers are coded as text is.
  const std::vector<double> before = detail::coded("from", from, states);
  const std::vector<double> after = detail::coded("to", to, states);

  for (std::size_t i = 0; i < id.size(); ++i) {
    if (detail::is_nan(before[i]) || detail::is_nan(after[i]))
      detail::fail(who, "a state is missing (", id.label(i), ")");
  }
  std::vector<detail::state_pair> moves = detail::transitions_seen(before, after, start, states.size());
  name_list causes;
  for (const auto& [left, entered] : moves) causes.push_back(nth(states, left) + "->" + nth(states, entered));
  if (causes.empty()) causes.emplace_back();
  std::vector<double> codes(id.size());
  for (std::size_t i = 0; i < id.size(); ++i) {
    if (before[i] == after[i]) continue;
    const detail::state_pair move{static_cast<int>(before[i]), static_cast<int>(after[i])};
    codes[i] = static_cast<double>(std::find(moves.begin(), moves.end(), move) - moves.begin() + 1);
  }

  subjects result =
      from_episodes(id, start, stop, codes, std::move(causes), std::move(covariates), std::move(names), before);
  detail::episode_table table = *result.tables_.episodes;
  table.states = std::move(states);
  table.transitions = std::move(moves);
  detail::require_connected_states(table, result);
  result.tables_.episodes = std::make_shared<const detail::episode_table>(std::move(table));
  return result;
}

JOINTHAZ_ENGINE void subjects::require_entries_before_episodes(const std::vector<double>& entries) const {
  if (!tables_.episodes) return;
  for (Eigen::Index row = 0; row < size(); ++row) {
    if (const double start = tables_.episodes->of(row)[0].start; detail::nth(entries, row) > start) {
      detail::fail(who, "entry must not be after the first row's start, got ", detail::nth(entries, row), " and ",
                   start, " (", detail::label(*this, row), ")");
    }
  }
}

}  // namespace jointhaz
