// What was seen of one subject's event time.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "jointhaz/core/checks.hpp"

namespace jointhaz {

enum class censoring : std::uint8_t {
  none,      // The event was seen at `time`.
  right,     // It had not happened by `time`.
  interval,  // It happened after `time` and by `upper`.
};

/// Any observation, with its kind chosen at run time. The named kinds below all convert to it.
template <scalar T = double>
class observation {
 public:
  using scalar_type = T;

  /// The (T, delta) form: an event if delta is 1 or true, and right censoring if it is 0 or false.
  template <scalar Time, class Delta>
    requires std::is_arithmetic_v<Delta>
  observation(const Time& time, Delta delta)
      : observation{"observation", delta == Delta{0} ? censoring::right : censoring::none, detail::as<T>(time),
                    detail::as<T>(time)} {
    if (delta != Delta{0} && delta != Delta{1}) {
      detail::fail("observation", "event must be 0 (censored) or 1 (event), got ", delta);
    }
  }

  /// The event lies in [lower, upper]: equal bounds mean that it was seen, and an infinite upper bound that it was not.
  [[nodiscard]] static observation between(const T& lower, const T& upper) {
    const bool open = primal(upper) == detail::infinity<T>();
    const censoring kind = open                             ? censoring::right
                           : primal(lower) == primal(upper) ? censoring::none
                                                            : censoring::interval;
    return {"observation", kind, lower, open ? lower : upper};
  }

  [[nodiscard]] censoring kind() const { return kind_; }
  [[nodiscard]] const T& entry() const { return entry_; }  // 0, unless the entry was delayed.
  [[nodiscard]] const T& time() const { return time_; }    // The last time known to be free of the event.
  [[nodiscard]] const T& upper() const { return upper_; }  // The same as time(), except for an interval.

 protected:
  observation(const char* who, censoring kind, const T& time, const T& upper)
      : kind_{kind}, entry_{detail::as<T>(0)}, time_{time}, upper_{upper} {
    if (kind == censoring::none) detail::require_positive(who, "the time of an event", time);
    if (kind == censoring::right) detail::require_non_negative(who, "time", time);
    if (kind == censoring::interval) require_width(who, "lower");
  }

  /// A left-censored event is then known to follow the entry.
  template <scalar U>
  observation(const T& entry, const observation<U>& seen)
      : kind_{seen.kind()}, entry_{entry}, time_{detail::as<T>(seen.time())}, upper_{detail::as<T>(seen.upper())} {
    detail::require_finite("delayed_entry", "entry", entry);
    if (kind_ == censoring::interval && primal(time_) == 0) {
      time_ = entry;
      require_width("delayed_entry", "entry");
    }
    detail::require_interval("delayed_entry", "entry", entry, "the observed time", time_);
    if (primal(seen.entry()) > primal(entry)) entry_ = detail::as<T>(seen.entry());
  }

 private:
  void require_width(const char* who, const char* first) const {
    detail::require_non_negative(who, first, time_);
    if (!(primal(time_) < primal(upper_))) {
      detail::fail(who, first, " must be before the upper bound, got ", primal(time_), " and ", primal(upper_));
    }
  }

  censoring kind_;
  T entry_;
  T time_;
  T upper_;
};

template <scalar Time, class Delta>
  requires std::is_arithmetic_v<Delta>
observation(const Time&, Delta) -> observation<plain_t<Time>>;

/// The event was seen at this time, which is after 0.
template <scalar T = double>
struct event : observation<T> {
  explicit event(const T& time) : observation<T>{"event", censoring::none, time, time} {}
};

/// The event had not happened by this time.
template <scalar T = double>
struct right_censored : observation<T> {
  explicit right_censored(const T& time) : observation<T>{"right_censored", censoring::right, time, time} {}
};

/// The event had happened by this time.
template <scalar T = double>
struct left_censored : observation<T> {
  explicit left_censored(const T& time)
      : observation<T>{"left_censored", censoring::interval, detail::as<T>(0), time} {}
};

/// The event happened in (lower, upper].
template <scalar T = double>
struct interval_censored : observation<T> {
  template <scalar Lower, scalar Upper>
  interval_censored(const Lower& lower, const Upper& upper)
      : observation<T>{"interval_censored", censoring::interval, detail::as<T>(lower), detail::as<T>(upper)} {}
};

/// The subject came under observation at `entry`, having had no event. A start-stop row is one of these.
template <scalar T = double>
struct delayed_entry : observation<T> {
  template <scalar Entry, scalar U>
  delayed_entry(const Entry& entry, const observation<U>& seen) : observation<T>{detail::as<T>(entry), seen} {}
};

template <std::integral T>
event(const T&) -> event<double>;

template <std::integral T>
right_censored(const T&) -> right_censored<double>;

template <std::integral T>
left_censored(const T&) -> left_censored<double>;

template <scalar Lower, scalar Upper>
  requires detail::guided<Lower>
interval_censored(const Lower&, const Upper&) -> interval_censored<promote_t<Lower, Upper>>;

template <scalar Entry, scalar U>
  requires detail::guided<Entry>
delayed_entry(const Entry&, const observation<U>&) -> delayed_entry<promote_t<Entry, U>>;

}  // namespace jointhaz
