// The observations of a block of subjects, as the kernels read them.
#pragma once

#include <cstddef>
#include <limits>

#include "jointhaz/data/event_table.hpp"
#include "jointhaz/detail/simd/block.hpp"

namespace jointhaz::detail {

/// One time in each lane, and its logarithm. That of 0 is a vast negative number, so that 0 times it is 0.
struct times {
  const double* at = nullptr;
  const double* logs = nullptr;
  bool has_zeros = false;

  [[nodiscard]] bool all_zero() const { return at == nullptr; }
  [[nodiscard]] block value() const { return block::load(at); }
  [[nodiscard]] block log() const { return block::load(logs); }

  /// The time in each lane that has an event, and 0 in the others, whose times may be infinite.
  [[nodiscard]] block of_events(const block& event) const {
    return smaller(value(), std::numeric_limits<double>::max()) * event;
  }
};

/// A block of observations. Without `entry` all enter at 0; without `upper` none is an interval.
struct outcomes {
  times entry;
  times time;
  times upper;
  const double* event = nullptr;
};

static_assert(event_table::padding % std::size_t{lanes} == 0);

/// The block of rows from `first` on, which is a multiple of `lanes`.
[[nodiscard]] inline outcomes outcomes_from(const event_table& table, Index first) {
  const auto part = [&](const time_column& column) {
    return column.empty() ? times{} : times{column.at.data() + first, column.logs.data() + first, column.has_zeros};
  };
  return {part(table.entries()), part(table.times()), part(table.uppers()), table.events().data() + first};
}

}  // namespace jointhaz::detail
