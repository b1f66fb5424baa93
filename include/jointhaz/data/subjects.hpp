// The table of a study that has a row for each subject. It owns its data, and copies share it.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "jointhaz/core/access.hpp"
#include "jointhaz/core/linkage.hpp"
#include "jointhaz/data/names.hpp"
#include "jointhaz/data/subject_tables.hpp"

namespace jointhaz {

template <class S>
concept observation_sequence = sequence<S> && std::convertible_to<element_t<S>, observation<>>;

class subjects {
  using name_list = std::vector<std::string>;

 public:
  /// event is 1 for an event at `time` and 0 for right censoring. Covariates without names are x1, x2, ....
  template <number_sequence Time = detail::braced, number_sequence Event = detail::braced>
  subjects(identifiers id, const Time& time, const Event& event, covariate_table covariates = {}, name_list names = {})
      : subjects{roster_of(std::move(id), std::move(covariates), std::move(names))} {
    observe_times(column("time", time), column("event", event));
  }

  /// Any mixture of kinds of observation.
  template <observation_sequence Observations>
  subjects(identifiers id, const Observations& seen, covariate_table covariates = {}, name_list names = {})
      : subjects{roster_of(std::move(id), std::move(covariates), std::move(names))} {
    observe_all(seen, {});
  }

  /// Each event lies in [lower, upper], as for observation::between.
  template <number_sequence Lower = detail::braced, number_sequence Upper = detail::braced>
  [[nodiscard]] static subjects between(identifiers id, const Lower& lower, const Upper& upper,
                                        covariate_table covariates = {}, name_list names = {}) {
    subjects result{roster_of(std::move(id), std::move(covariates), std::move(names))};
    result.observe_bounds(result.column("lower", lower), result.column("upper", upper), {});
    return result;
  }

  /// Competing risks: cause is 0 for right censoring at `time`, and k for an event of the k-th of `cause_names`.
  template <number_sequence Time = detail::braced, number_sequence Cause = detail::braced>
  [[nodiscard]] static subjects by_cause(identifiers id, const Time& time, const Cause& cause, name_list cause_names,
                                         covariate_table covariates = {}, name_list names = {}) {
    subjects result = with_causes(std::move(id), std::move(cause_names), std::move(covariates), std::move(names));
    const std::vector<double> times = result.column("time", time);
    const std::vector<int> causes = result.checked_causes(result.column("cause", cause));
    result.observe([&](std::size_t i) -> observation<> { return {times[i], causes[i] > 0}; }, causes);
    return result;
  }

  /// The same with any mixture of kinds of observation. The cause is 0 for those that are right-censored.
  template <observation_sequence Observations, number_sequence Cause = detail::braced>
  [[nodiscard]] static subjects by_cause(identifiers id, const Observations& seen, const Cause& cause,
                                         name_list cause_names, covariate_table covariates = {}, name_list names = {}) {
    subjects result = with_causes(std::move(id), std::move(cause_names), std::move(covariates), std::move(names));
    result.observe_all(seen, result.checked_causes(result.column("cause", cause)));
    return result;
  }

  /// The same with each event in [lower, upper].
  template <number_sequence Lower = detail::braced, number_sequence Upper = detail::braced,
            number_sequence Cause = detail::braced>
  [[nodiscard]] static subjects between_by_cause(identifiers id, const Lower& lower, const Upper& upper,
                                                 const Cause& cause, name_list cause_names,
                                                 covariate_table covariates = {}, name_list names = {}) {
    subjects result = with_causes(std::move(id), std::move(cause_names), std::move(covariates), std::move(names));
    result.observe_bounds(result.column("lower", lower), result.column("upper", upper),
                          result.checked_causes(result.column("cause", cause)));
    return result;
  }

  // NOLINTBEGIN(performance-unnecessary-value-param): the check misses a move into a dependent call.

  /// Start-stop rows, any number for a subject. Each is a time at risk, (start, stop], and `event` is 1 if it ends in
  /// one. A covariate that differs between a subject's rows gets a history.
  template <number_sequence Start = detail::braced, number_sequence Stop = detail::braced,
            number_sequence Event = detail::braced>
  [[nodiscard]] static subjects episodes(const identifiers& id, const Start& start, const Stop& stop,
                                         const Event& event, covariate_table covariates = {}, name_list names = {}) {
    return from_episodes(id, numbers(start), numbers(stop), numbers(event), {""}, std::move(covariates),
                         std::move(names));
  }

  /// The same with several causes, such as a recurrent one and death. In every row the subject is at risk of them all.
  template <number_sequence Start = detail::braced, number_sequence Stop = detail::braced,
            number_sequence Cause = detail::braced>
  [[nodiscard]] static subjects episodes_by_cause(const identifiers& id, const Start& start, const Stop& stop,
                                                  const Cause& cause, name_list cause_names,
                                                  covariate_table covariates = {}, name_list names = {}) {
    detail::require_own_names(who, "cause", cause_names);
    return from_episodes(id, numbers(start), numbers(stop), numbers(cause), std::move(cause_names),
                         std::move(covariates), std::move(names));
  }

  /// The rows of a multi-state model. The subject is in the state `from` during a row, and in `to` after it; where
  /// nothing happened the two are the same. Each transition that was seen is a cause, named as in "healthy->ill".
  template <number_sequence Start = detail::braced, number_sequence Stop = detail::braced>
  [[nodiscard]] static subjects transitions(const identifiers& id, const Start& start, const Stop& stop,
                                            const any_column& from, const any_column& to,
                                            covariate_table covariates = {}, name_list names = {}) {
    return from_transitions(id, numbers(start), numbers(stop), from, to, std::move(covariates), std::move(names));
  }

  // NOLINTEND(performance-unnecessary-value-param)

  /// Adds a covariate or replaces one. Text makes it a factor.
  [[nodiscard]] JOINTHAZ_ENGINE subjects with_covariate(const std::string& name, const any_column& values) const;

  /// Adds a factor, from text or from codes. Without a `reference`, that is its least level.
  [[nodiscard]] subjects with_factor(const std::string& name, const any_column& values,
                                     const std::string& reference = {}) const {
    return with_covariate(name, values).as_factor(name, reference);
  }

  /// Makes a factor of a covariate that is already there, or changes its reference.
  [[nodiscard]] JOINTHAZ_ENGINE subjects as_factor(const std::string& name, const std::string& reference = {}) const;

  /// A covariate that changes. Each value holds from just after its time until the subject's next. Before the first,
  /// a subject has the table's value. One who has none there needs a first value by the start of follow-up.
  template <number_sequence Time = detail::braced>
  [[nodiscard]] subjects with_history(const std::string& name, const identifiers& id, const Time& time,
                                      const any_column& value) const {
    return add_history(name, id, numbers(time), value);
  }

  /// Case weights: each subject's log-likelihood counts that many times.
  template <number_sequence Weights = detail::braced>
  [[nodiscard]] subjects with_weights(const Weights& weights) const {
    return weighted(column("weights", weights));
  }

  /// The subjects in these rows, in this order, with all that belongs to them.
  [[nodiscard]] JOINTHAZ_ENGINE subjects subset(const std::vector<Eigen::Index>& rows) const;

  /// The same subjects, each under observation only from their entry on.
  template <number_sequence Entry = detail::braced>
  [[nodiscard]] subjects with_entry(const Entry& entry) const {
    const std::vector<double> entries = column("entry", entry);
    std::vector<int> causes;
    for (Eigen::Index row = 0; row < size(); ++row) causes.push_back(cause(row));
    require_entries_before_episodes(entries);
    subjects result = *this;
    result.observe(
        [&](std::size_t i) -> observation<> { return delayed_entry{entries[i], seen(static_cast<Eigen::Index>(i))}; },
        causes);
    return result;
  }

  [[nodiscard]] Eigen::Index size() const { return static_cast<Eigen::Index>(roster().ids.size()); }
  [[nodiscard]] std::string id(Eigen::Index row) const {
    return roster().ids.text(static_cast<std::size_t>(checked(row)));
  }
  [[nodiscard]] observation<> seen(Eigen::Index row) const { return tables_.events->seen(checked(row)); }
  [[nodiscard]] const Eigen::MatrixXd& covariates() const& { return tables_.covariates->values; }
  [[nodiscard]] Eigen::MatrixXd covariates() const&& { return covariates(); }
  [[nodiscard]] const name_list& covariate_names() const& { return tables_.covariates->names; }
  [[nodiscard]] name_list covariate_names() const&& { return covariate_names(); }

  /// Each subject's value of a covariate or level of a factor, as text, at the start. A missing one is empty.
  [[nodiscard]] JOINTHAZ_ENGINE name_list labels(const std::string& covariate) const;

  [[nodiscard]] double weight(Eigen::Index row) const {
    return tables_.weights ? detail::nth(*tables_.weights, checked(row)) : 1;
  }

  /// How follow-up ended: 0 for right censoring, and otherwise from 1.
  [[nodiscard]] int cause(Eigen::Index row) const { return tables_.events->cause(checked(row)); }

  /// A table that was not made by cause has one, whose name is empty.
  [[nodiscard]] const name_list& cause_names() const& { return tables_.cause_names; }
  [[nodiscard]] name_list cause_names() const&& { return cause_names(); }

  /// Events of any cause and any kind: seen, or known to lie in an interval.
  [[nodiscard]] Eigen::Index events() const { return std::ssize(times_of_events(0, false)); }

  [[nodiscard]] Eigen::Index events(const std::string& cause) const { return std::ssize(event_times(cause)); }

  /// When they happened, or the middles of their intervals. With `as_gaps`, each is from the subject's last event.
  [[nodiscard]] std::vector<double> event_times(const std::string& cause, bool as_gaps = false) const {
    const bool is_only = cause_names().size() == 1 && cause.empty();
    return times_of_events(
        is_only ? 0 : 1 + detail::require_name(who, "the subjects have", "cause", cause, cause_names()), as_gaps);
  }

  template <identifier Id>
  [[nodiscard]] Eigen::Index row_of(const Id& id) const {
    return roster().row_of(std::array<std::decay_t<const Id>, 1>{id}, 0, who);
  }

 private:
  friend struct detail::access;
  static constexpr const char* who = "subjects";

  explicit subjects(detail::subject_tables tables) : tables_{std::move(tables)} {}

  [[nodiscard]] const detail::subject_tables& contents() const { return tables_; }
  [[nodiscard]] const detail::subject_roster& roster() const { return *tables_.roster; }
  [[nodiscard]] Eigen::Index checked(Eigen::Index row) const { return detail::require_row(who, row, size()); }

  /// Causes count from 1, and 0 stands for any.
  [[nodiscard]] JOINTHAZ_ENGINE std::vector<double> times_of_events(Eigen::Index cause, bool as_gaps) const;

  [[nodiscard]] static JOINTHAZ_ENGINE detail::subject_tables roster_of(identifiers ids, covariate_table covariates,
                                                                        name_list names);

  [[nodiscard]] static JOINTHAZ_ENGINE subjects with_causes(identifiers ids, name_list causes,
                                                            covariate_table covariates, name_list names);

  template <number_sequence S>
  [[nodiscard]] std::vector<double> column(const char* name, const S& values) const {
    detail::require_size(who, name, values.size(), "id", size());
    return detail::to_vector<double>(who, name, values);
  }

  template <number_sequence S>
  [[nodiscard]] static std::vector<double> numbers(const S& values) {
    return detail::to_vector<double>(who, "a column", values);
  }

  [[nodiscard]] static JOINTHAZ_ENGINE subjects from_episodes(const identifiers& id, const std::vector<double>& start,
                                                              const std::vector<double>& stop,
                                                              const std::vector<double>& cause, name_list cause_names,
                                                              covariate_table covariates, name_list names,
                                                              const std::vector<double>& state = {});
  [[nodiscard]] static JOINTHAZ_ENGINE subjects from_transitions(const identifiers& id,
                                                                 const std::vector<double>& start,
                                                                 const std::vector<double>& stop,
                                                                 const any_column& from, const any_column& to,
                                                                 covariate_table covariates, name_list names);
  [[nodiscard]] JOINTHAZ_ENGINE subjects add_history(const std::string& name, const identifiers& id,
                                                     const std::vector<double>& time, const any_column& value) const;
  [[nodiscard]] JOINTHAZ_ENGINE subjects weighted(std::vector<double> weights) const;
  [[nodiscard]] JOINTHAZ_ENGINE subjects with_covariate_set(detail::covariate_set set) const;
  JOINTHAZ_ENGINE void require_entries_before_episodes(const std::vector<double>& entries) const;

  [[nodiscard]] JOINTHAZ_ENGINE std::vector<int> checked_causes(const std::vector<double>& codes) const;

  JOINTHAZ_ENGINE void observe_times(const std::vector<double>& times, const std::vector<double>& events);

  JOINTHAZ_ENGINE void observe_bounds(const std::vector<double>& lower, const std::vector<double>& upper,
                                      const std::vector<int>& causes);

  template <observation_sequence Observations>
  void observe_all(const Observations& seen, const std::vector<int>& causes) {
    detail::require_size(who, "observations", std::size(seen), "id", size());
    auto next = std::begin(seen);
    observe([&](std::size_t /*row*/) -> observation<> { return *next++; }, causes);
  }

  JOINTHAZ_ENGINE void observe(const std::function<observation<>(std::size_t)>& given, const std::vector<int>& causes);

  detail::subject_tables tables_;
};

namespace detail {

[[nodiscard]] inline const event_table& events_of(const subjects& people) { return *access::contents(people).events; }

/// Calls visit(row, time) for each event of `cause`, which counts from 1 and is 0 for any. The time of an event in an
/// interval is its middle. With `as_gaps` it is from the subject's last event.
template <std::invocable<Eigen::Index, double> Visit>
void for_each_event(const subjects& table, Eigen::Index cause, bool as_gaps, const Visit& visit) {
  const event_table& events = events_of(table);
  const episode_table* episodes = access::contents(table).episodes.get();
  const auto matches = [&](int code) { return code > 0 && (cause == 0 || code == cause); };
  for (Eigen::Index row = 0; row < table.size(); ++row) {
    if (episodes == nullptr) {
      if (matches(events.cause(row))) visit(row, std::midpoint(events.time(row), events.upper(row)));
      continue;
    }
    for (double origin = 0; const episode_table::episode& episode : episodes->of(row)) {
      if (matches(episode.cause)) visit(row, episode.stop - origin);
      if (as_gaps && episode.cause > 0) origin = episode.stop;
    }
  }
}

/// How messages name a subject.
[[nodiscard]] inline std::string label(const subjects& people, Eigen::Index row) {
  return access::contents(people).roster->ids.label(static_cast<std::size_t>(row));
}

}  // namespace detail
}  // namespace jointhaz
