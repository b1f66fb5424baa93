// Rows of observed event times, stored by column.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/event/observation.hpp"

namespace jointhaz::detail {

/// log t, but for 0 a vast negative number, so that 0 times it is 0.
[[nodiscard]] inline double log_time(double t) { return t > 0 ? std::log(t) : -1e200; }

/// A time for each row, and its log_time.
struct time_column {
  std::vector<double> at;
  std::vector<double> logs;
  bool has_zeros = false;

  time_column() = default;
  explicit time_column(std::vector<double> times) : at{std::move(times)}, logs{at} {
    for (double& t : logs) {
      has_zeros = has_zeros || t == 0;
      t = log_time(t);
    }
  }

  [[nodiscard]] bool empty() const { return at.empty(); }
};

/// Rows count from 0, and are not checked against the size.
class event_table {
 public:
  /// The columns' lengths are a multiple of this, so that they can be read in whole blocks. The extra rows have a
  /// weight of 0, and are censored at the last row's time, so that they cost no more to evaluate than it does.
  static constexpr std::size_t padding = 32;

  event_table() = default;

  /// Calls row(i) once for each i in order, for its observation<>. `causes` is empty, or has an entry for each row.
  template <class Row>
  event_table(Eigen::Index count, Row&& row, std::vector<int> causes = {}) : size_{count}, causes_{std::move(causes)} {
    if (!causes_.empty()) require_size("event_table", "cause", causes_.size(), "time", count);
    const std::size_t padded = (static_cast<std::size_t>(count) + padding - 1) / padding * padding;
    event_.resize(padded);
    std::vector<double> entry(padded);
    std::vector<double> time(padded);
    std::vector<double> upper(padded);
    for (Eigen::Index i = 0; i < count; ++i) {
      const observation<> seen = row(i);
      nth(entry, i) = seen.entry();
      nth(time, i) = seen.time();
      nth(upper, i) = seen.upper();
      nth(event_, i) = seen.kind() == censoring::none ? 1 : 0;
    }
    keep(std::move(entry), std::move(time), std::move(upper));
  }

  /// One for each row, which the caller has checked.
  void set_weights(std::vector<double> weights) {
    weights_ = std::move(weights);
    if (!weights_.empty()) weights_.resize(event_.size());
  }

  [[nodiscard]] Eigen::Index size() const { return size_; }

  [[nodiscard]] observation<> seen(Eigen::Index row) const {
    const observation<> from_zero =
        is_interval(row) ? interval_censored{time(row), upper(row)} : observation{time(row), is_exact(row)};
    return entry_.empty() ? from_zero : delayed_entry{entry(row), from_zero};
  }

  [[nodiscard]] bool is_exact(Eigen::Index row) const { return nth(event_, row) != 0; }
  [[nodiscard]] bool is_interval(Eigen::Index row) const { return upper(row) > time(row); }

  /// 0 for right censoring. Any other row has its entry in the column of causes, or else 1.
  [[nodiscard]] int cause(Eigen::Index row) const {
    if (!is_exact(row) && !is_interval(row)) return 0;
    return causes_.empty() ? 1 : nth(causes_, row);
  }

  [[nodiscard]] double weight(Eigen::Index row) const { return weights_.empty() ? 1 : nth(weights_, row); }

  [[nodiscard]] double entry(Eigen::Index row) const { return entry_.empty() ? 0 : nth(entry_.at, row); }
  [[nodiscard]] double time(Eigen::Index row) const { return nth(time_.at, row); }
  [[nodiscard]] double upper(Eigen::Index row) const { return nth((upper_.empty() ? time_ : upper_).at, row); }

  [[nodiscard]] double log_of_entry(Eigen::Index row) const {
    return entry_.empty() ? log_time(0) : nth(entry_.logs, row);
  }
  [[nodiscard]] double log_of_time(Eigen::Index row) const { return nth(time_.logs, row); }
  [[nodiscard]] double log_of_upper(Eigen::Index row) const { return nth((upper_.empty() ? time_ : upper_).logs, row); }

  [[nodiscard]] const time_column& entries() const { return entry_; }  // Empty if all enter at 0.
  [[nodiscard]] const time_column& times() const { return time_; }
  [[nodiscard]] const time_column& uppers() const { return upper_; }             // Empty if no row is an interval.
  [[nodiscard]] const std::vector<double>& events() const { return event_; }     // 1 where is_exact, and else 0.
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }  // Empty if none were set.

 private:
  void keep(std::vector<double> entry, std::vector<double> time, std::vector<double> upper) {
    for (auto i = static_cast<std::size_t>(size_); i < time.size(); ++i) upper[i] = time[i] = time[i - 1];
    if (std::any_of(entry.begin(), entry.end(), [](double t) { return t > 0; })) entry_ = time_column{std::move(entry)};
    if (upper != time) upper_ = time_column{std::move(upper)};
    time_ = time_column{std::move(time)};
  }

  Eigen::Index size_ = 0;
  time_column entry_;
  time_column time_;
  time_column upper_;
  std::vector<double> event_;
  std::vector<double> weights_;
  std::vector<int> causes_;
};

}  // namespace jointhaz::detail
