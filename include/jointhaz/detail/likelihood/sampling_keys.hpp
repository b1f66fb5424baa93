// The numbers from which each subject's lattice takes its shifts.
#pragma once

#include <cstdint>

#include "jointhaz/core/hashing.hpp"
#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// A hash of each subject's own times and values. So the subjects' errors are independent and average out, yet they owe
/// nothing to ids, to the order of rows or markers, or to who else is in the table.
[[nodiscard]] inline list<std::uint64_t> sampling_keys(const study& data) {
  const event_table& events = events_of(data.people);
  list<std::uint64_t> keys{events.size()};
  for (Index row = 0; row < keys.size(); ++row) keys[row] = hashed(hashed(0, events.entry(row)), events.time(row));
  const placed_visits placed{data.people, data.measured};
  for (const marker_column& marker : data.columns) {
    placed.for_each_value(marker, [&](Index visit, Index row, double value) {
      keys[row] += hashed(hashed(0, placed.time(visit)), value);
    });
  }
  return keys;
}

}  // namespace jointhaz::detail
