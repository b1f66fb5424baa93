// The observations of many subjects, checked once and laid out for vectorised work.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/data/event_table.hpp"
#include "jointhaz/event/observation.hpp"

namespace jointhaz {

/// Owns a copy of the observations: build it once and use it for every parameter value. Rows count from 0.
class cohort {
 public:
  /// event is 1 (or true) for an event at `time`, and 0 for right censoring.
  template <number_sequence Time = detail::braced, number_sequence Event = detail::braced>
  cohort(const Time& time, const Event& event) {
    const auto times = read("time", time);
    const auto events = read("event", event);
    detail::require_size("cohort", "event", events.size(), "time", times.size());
    fill(times.size(), [&](std::size_t i) { return observation<>{times[i], events[i]}; });
  }

  /// Delayed entry, or start-stop rows.
  template <number_sequence Entry = detail::braced, number_sequence Time = detail::braced,
            number_sequence Event = detail::braced>
  cohort(const Entry& entry, const Time& time, const Event& event) : cohort{cohort{time, event}.with_entry(entry)} {}

  /// Any mixture of kinds.
  template <sequence Observations>
    requires std::convertible_to<element_t<Observations>, observation<>>
  explicit cohort(const Observations& seen) {
    auto next = std::begin(seen);
    fill(std::size(seen), [&](std::size_t /*row*/) -> observation<> { return *next++; });
  }

  /// Each event lies in [lower, upper], as for observation::between: lower 0 is left censoring.
  template <number_sequence Lower = detail::braced, number_sequence Upper = detail::braced>
  [[nodiscard]] static cohort between(const Lower& lower, const Upper& upper) {
    const auto lowers = read("lower", lower);
    const auto uppers = read("upper", upper);
    detail::require_size("cohort", "upper", uppers.size(), "lower", lowers.size());
    cohort result;
    result.fill(lowers.size(), [&](std::size_t i) { return observation<>::between(lowers[i], uppers[i]); });
    return result;
  }

  template <number_sequence Entry = detail::braced>
  [[nodiscard]] cohort with_entry(const Entry& entry) const {
    const auto entries = read("entry", entry);
    detail::require_size("cohort", "entry", entries.size(), "time", size());
    cohort result;
    result.fill(entries.size(), [&](std::size_t i) -> observation<> {
      return delayed_entry{entries[i], subject(static_cast<Eigen::Index>(i))};
    });
    result.table_.set_weights(table_.weights());
    return result;
  }

  /// Case weights multiply the log-contributions. A weight of 0 leaves its row out.
  template <number_sequence Weights = detail::braced>
  [[nodiscard]] cohort with_weights(const Weights& weights) const {
    std::vector<double> checked = detail::finite_vector<double>("cohort", "weights", weights);
    detail::require_size("cohort", "weights", checked.size(), "time", size());
    for (Eigen::Index i = 0; i < size(); ++i) {
      detail::naming_row(i, [&] { detail::require_non_negative("cohort", "weight", detail::nth(checked, i)); });
    }
    cohort result = *this;
    result.table_.set_weights(std::move(checked));
    return result;
  }

  [[nodiscard]] Eigen::Index size() const { return table_.size(); }

  [[nodiscard]] double weight(Eigen::Index row) const {
    return table_.weight(detail::require_row("cohort", row, size()));
  }

  [[nodiscard]] observation<> subject(Eigen::Index row) const {
    return table_.seen(detail::require_row("cohort", row, size()));
  }

 private:
  friend const detail::event_table& table_of(const cohort& data) { return data.table_; }

  cohort() = default;

  template <number_sequence S>
  [[nodiscard]] static std::vector<double> read(const char* name, const S& values) {
    return detail::to_vector<double>("cohort", name, values);
  }

  template <class Row>
  void fill(std::size_t count, Row&& row) {
    const auto naming = [&](Eigen::Index i) {
      return detail::naming_row(i, [&] { return row(static_cast<std::size_t>(i)); });
    };
    table_ = detail::event_table{static_cast<Eigen::Index>(count), naming};
  }

  detail::event_table table_;
};

}  // namespace jointhaz
