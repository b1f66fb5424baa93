// One study and its model, written down in any of several equivalent ways.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <jointhaz/jointhaz.hpp>
#include <string>
#include <vector>

#include "records.hpp"

namespace combinations {

namespace jh = jointhaz;

struct representation {
  std::string name = "as simulated";
  bool expands_weights = false;  // Each subject is repeated, in place of a weight.
  bool splits_rows = false;      // Each time at risk is two start-stop rows, and the rows are in reverse order.
  bool renames = false;          // States and levels have names in the opposite alphabetical order.
  double time_unit = 1;          // The length of the records' unit of time.
  double time_shift = 0;         // What the records' time 0 is called.

  [[nodiscard]] double convert_time(double t) const { return time_shift + time_unit * t; }

  [[nodiscard]] std::vector<double> convert_times(std::vector<double> times) const {
    for (double& t : times) t = convert_time(t);
    return times;
  }

  /// 0 is healthy, 1 is ill and 2 is dead.
  [[nodiscard]] std::string get_state_name(int state) const {
    return (renames ? std::array{"well", "sick", "deceased"} : std::array{"healthy", "ill", "lost"})
        .at(static_cast<std::size_t>(state));
  }

  [[nodiscard]] std::string get_level_name(int level) const {
    return (renames ? std::array{"z", "m,n", "a"} : std::array{"east", "north", "west"})
        .at(static_cast<std::size_t>(level));
  }

  [[nodiscard]] std::vector<std::string> get_cause_names(const features& drawn) const {
    const auto name_transition = [&](int from, int to) { return get_state_name(from) + "->" + get_state_name(to); };
    if (drawn.has_states()) return {name_transition(0, 1), name_transition(0, 2), name_transition(1, 2)};
    if (drawn.process == "single" || drawn.process == "recurrent") return {"first"};
    return {"first", "second"};
  }
};

inline std::string get_marker_name(std::size_t index) { return index == 0 ? "size" : "score"; }

struct study_tables {
  jh::subjects subjects;
  jh::visits visits;
};

/// A subject's id is 10 times their index among the records, plus the number of their copy.
inline std::vector<int> list_ids(const std::vector<subject_record>& records, const representation& form) {
  std::vector<int> ids;
  for (std::size_t index = 0; index < records.size(); ++index) {
    for (int copy = 0; copy < (form.expands_weights ? records[index].weight : 1); ++copy)
      ids.push_back(10 * static_cast<int>(index) + copy);
  }
  if (form.splits_rows) std::reverse(ids.begin(), ids.end());
  return ids;
}

inline const subject_record& get_record(const std::vector<subject_record>& records, int id) {
  return records.at(static_cast<std::size_t>(id / 10));
}

/// The table of outcomes, without covariates. An event in an interval has no start-stop form, so its row is not split.
inline jh::subjects make_outcomes(const features& drawn, const std::vector<subject_record>& records,
                                  const representation& form) {
  std::vector<int> ids;
  std::vector<double> starts;
  std::vector<double> stops;
  std::vector<double> causes;
  std::vector<jh::observation<>> observations;
  std::vector<std::string> states_before;
  std::vector<std::string> states_after;
  const bool splits_rows = form.splits_rows && !drawn.has_intervals;
  for (const int id : list_ids(records, form)) {
    const subject_record& subject = get_record(records, id);
    const auto add_row = [&](double start, double stop, int state, int cause) {
      ids.push_back(id);
      starts.push_back(form.convert_time(start));
      stops.push_back(form.convert_time(stop));
      causes.push_back(cause);
      states_before.push_back(form.get_state_name(state));
      states_after.push_back(form.get_state_name(cause == 0 ? state : cause));
      observations.push_back(subject.interval_width > 0
                                 ? jh::interval_censored{stops.back(), form.convert_time(stop + subject.interval_width)}
                                 : jh::observation<>{stops.back(), cause > 0});
    };
    for (const auto [start, stop, state, cause] : subject.episodes) {
      const double middle = splits_rows ? std::lerp(start, stop, 0.4) : start;
      add_row(middle, stop, state, cause);
      if (splits_rows) add_row(start, middle, state, 0);
    }
  }
  if (drawn.has_states()) return jh::subjects::transitions(ids, starts, stops, states_before, states_after);
  if (drawn.has_episodes() || splits_rows)
    return jh::subjects::episodes_by_cause(ids, starts, stops, causes, form.get_cause_names(drawn));
  return jh::subjects::by_cause(ids, observations, causes, form.get_cause_names(drawn));
}

inline jh::subjects make_subjects(const features& drawn, const std::vector<subject_record>& records,
                                  const representation& form) {
  const std::vector<int> ids = list_ids(records, form);
  const auto make_column = [&](const auto& get_value) {
    std::vector<decltype(get_value(records[0]))> column;
    column.reserve(ids.size());
    for (const int id : ids) column.push_back(get_value(get_record(records, id)));
    return column;
  };
  using record = const subject_record&;
  jh::subjects table =
      make_outcomes(drawn, records, form)
          .with_entry(make_column([&](record subject) { return form.convert_time(subject.entry); }))
          .with_covariate("drug", make_column([](record subject) { return subject.drug; }))
          .with_factor("site", make_column([&](record subject) { return form.get_level_name(subject.site); }),
                       form.get_level_name(0))
          .with_factor("sex", make_column([&](record subject) { return form.get_level_name(subject.sex); }));
  if (drawn.has_history) {
    table = table.with_covariate("exposed", std::vector<double>(ids.size(), 0))
                .with_history("exposed", ids,
                              make_column([&](record subject) { return form.convert_time(subject.exposure_time); }),
                              std::vector<double>(ids.size(), 1));
  }
  if (!drawn.has_weights || form.expands_weights) return table;
  return table.with_weights(make_column([](record subject) { return subject.weight; }));
}

inline jh::visits make_visits(const features& drawn, const std::vector<subject_record>& records,
                              const representation& form) {
  if (drawn.markers.empty()) return {};
  std::vector<int> ids;
  std::vector<double> times;
  std::vector<double> laboratories;
  std::vector<std::vector<double>> columns(drawn.markers.size());
  for (const int id : list_ids(records, form)) {
    for (const visit& measured : get_record(records, id).visits) {
      ids.push_back(id);
      times.push_back(form.convert_time(measured.time));
      laboratories.push_back(measured.laboratory);
      for (std::size_t k = 0; k < columns.size(); ++k) columns[k].push_back(measured.values[k]);
    }
  }
  std::vector<std::string> names(columns.size());
  for (std::size_t k = 0; k < names.size(); ++k) names[k] = get_marker_name(k);
  return jh::visits{ids, times, columns, names}.with_covariates(laboratories, {"laboratory"});
}

inline study_tables make_tables(const features& drawn, const std::vector<subject_record>& records,
                                const representation& form) {
  return {make_subjects(drawn, records, form), make_visits(drawn, records, form)};
}

}  // namespace combinations
