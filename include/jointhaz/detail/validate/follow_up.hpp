// Who is at risk at a landmark, and what happens to them next.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/core/list.hpp"
#include "jointhaz/data/visits.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

/// Whatever validation sorts is sorted as these, so that one sort is compiled.
struct sort_key {
  double value;
  Index place;
};

template <on_demand = void>
void sort_keys(list<sort_key>& keys) {
  std::sort(keys.begin(), keys.end(), [](const sort_key& a, const sort_key& b) { return a.value < b.value; });
}

/// The end of the run of equal values that starts at `first`.
[[nodiscard]] inline Index end_of_ties(const list<sort_key>& keys, Index first) {
  Index end = first + 1;
  while (end < keys.size() && keys[end].value == keys[first].value) ++end;
  return end;
}

/// The table's code for a cause, from 1. Its only cause needs no name.
[[nodiscard]] inline int cause_code(const char* who, const subjects& people, const std::string& cause) {
  const std::vector<std::string>& names = people.cause_names();
  if (names.size() == 1 && cause.empty()) return 1;
  if (is_unnamed(names)) {
    fail<std::invalid_argument>(who, "the subjects have no cause \"", cause,
                                "\", but one event without a name; make the table by subjects::by_cause");
  }
  if (cause.empty()) fail<std::invalid_argument>(who, "name the cause: ", listed(names));
  return 1 + static_cast<int>(require_name(who, "the subjects have", "cause", cause, names));
}

/// Case weights are divided by this, so that their squares and products are in range whatever their scale.
[[nodiscard]] inline double largest_weight(const subjects& people) {
  const std::vector<double>* weights = access::contents(people).weights.get();
  return weights == nullptr || weights->empty() ? 1 : *std::max_element(weights->begin(), weights->end());
}

struct next_event {
  double time;
  int cause;  // 0 for censoring.
};

/// A subject's first event after t, or the end of their unbroken follow-up; nothing if they are not at risk at t. With
/// a `cause` that is a transition, they must be in the state that it leaves. An event may lie in an interval only if
/// that is over by t, or starts at `horizon` or later.
[[nodiscard]] inline std::optional<next_event> next_event_after(const char* who, const subjects& people, Index row,
                                                                double t, double horizon, int cause = 0) {
  const event_table& events = events_of(people);
  if (is_after(events.entry(row), t) || events.upper(row) <= t) return std::nullopt;
  if (events.is_interval(row) && events.time(row) < horizon) {
    fail(who, "interval-censored outcomes cannot be used here, but the event of ", label(people, row), " lies between ",
         events.time(row), " and ", events.upper(row));
  }
  const episode_table* table = access::contents(people).episodes.get();
  if (table == nullptr) return next_event{events.upper(row), events.cause(row)};
  const auto rows = table->of(row);
  auto now = rows.begin();
  while (now->stop <= t) ++now;
  if (is_after(now->start, t)) return std::nullopt;
  if (cause > 0 && !table->transitions.empty() && nth(table->transitions, cause - 1)[0] != now->state)
    return std::nullopt;
  while (now->cause == 0 && now + 1 != rows.end() && !is_after(now[1].start, now->stop)) ++now;
  return next_event{now->stop, now->cause};
}

/// A covariate as it was known at t, which includes a change at t.
[[nodiscard]] inline double known_at(const covariate_set& set, Index k, Index row, double t) {
  return set.at(k, row, std::nextafter(t + time_rounding * t, infinity<double>()));
}

[[nodiscard]] inline double require_known(const char* who, const subjects& people, Index k, Index row, double t) {
  const double x = known_at(*access::contents(people).covariates, k, row, t);
  if (is_nan(x)) fail(who, nth(people.covariate_names(), k), " is missing (", label(people, row), ")");
  return x;
}

}  // namespace jointhaz::detail
