// The stretches of time that a study's data cover.
#pragma once

#include <algorithm>

#include "jointhaz/detail/design/comparison.hpp"
#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

inline constexpr time_range no_time{infinity<double>(), -infinity<double>()};

/// The least range that holds both.
[[nodiscard]] inline time_range hull(time_range a, time_range b) {
  return {std::min(a.from, b.from), std::max(a.to, b.to)};
}

/// From the first entry to the last end of follow-up.
[[nodiscard]] inline time_range range_of(const subjects& people) {
  const event_table& events = events_of(people);
  time_range range = no_time;
  for (Index row = 0; row < events.size(); ++row) range = hull(range, {events.entry(row), events.upper(row)});
  return range;
}

/// Calls use(t) for each time at which a marker was measured.
template <class Use>
void for_each_time_of(const study& data, Index marker, const Use& use) {
  const marker_column& own = data.columns[marker];
  const double* times = data.measured.times().data() + own.first;
  for (Index k = 0; k < own.size; ++k) {
    if (!is_nan(own.values[k])) use(times[k]);
  }
}

[[nodiscard]] inline time_range range_of(const study& data, Index marker) {
  time_range range = no_time;
  for_each_time_of(data, marker, [&](double t) { range = hull(range, {t, t}); });
  return range;
}

[[nodiscard]] inline bool is_linked(const joint_design& design, Index marker) {
  const auto is_own = [&](const link& one) { return one.marker() == design.markers[marker].model.name; };
  return std::any_of(design.causes.begin(), design.causes.end(), [&](const cause_design& cause) {
    return std::any_of(cause.model.links.begin(), cause.model.links.end(), is_own);
  });
}

}  // namespace jointhaz::detail
