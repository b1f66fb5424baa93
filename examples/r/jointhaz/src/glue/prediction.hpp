// Predictions and simulated studies.
#pragma once

#include "fitting.hpp"

namespace glue {

[[nodiscard]] inline jh::prediction_band band_of(const fields& given, const jh::fitted_model& fitted,
                                                 const jh::subjects& people, const jh::visits& measured,
                                                 const jh::time_list& times) {
  const std::string type = given.text("type");
  const std::string of = given.text("of");
  const double level = given.number("level");
  const jh::threads team{given.integer("threads")};
  if (type == "survival") return jh::predict_survival_band(fitted, people, measured, times, level, {.threads = team});
  if (type == "risk") return jh::predict_incidence_band(fitted, people, measured, times, of, level, {.threads = team});
  if (type == "marker") return jh::predict_marker(fitted, people, measured, times, of, level, {.threads = team});
  if (type == "events") return jh::predict_events_band(fitted, people, measured, times, of, level, {.threads = team});
  if (type == "state") return jh::predict_state_band(fitted, people, measured, times, of, level, {.threads = team});
  return jh::predict_expected_value(fitted, people, measured, times, of, level, {.threads = team});
}

[[nodiscard]] inline List to_r(const jh::prediction_band& band) {
  return List::create(Named("estimate") = to_r(band.estimate), Named("lower") = to_r(band.lower),
                      Named("upper") = to_r(band.upper));
}

/// At the given times, or in windows after each subject's landmark.
[[nodiscard]] inline List predictions(const fields& given, const jh::prediction_call& predict) {
  const jh::subjects people = subjects_of(given["subjects"]);
  const jh::visits measured = visits_of(given["visits"]);
  if (!given.has("window")) return to_r(predict(people, measured, given.numbers("times")));
  return to_r(jh::predict_in_windows(people, measured, jh::after_landmark(given.numbers("window")), predict));
}

inline SEXP predict(const fields& given) {
  return predictions(given, std::bind_front(band_of, given, fitted_in(given)));
}

/// A row for each subject, or their start-stop rows if they have any. Subjects count from 1.
[[nodiscard]] inline List outcome_rows(const jh::subjects& people) {
  using episode = jh::detail::episode_table::episode;
  const auto& table = jh::detail::access::contents(people).episodes;
  std::vector<episode> rows;
  std::vector<double> subject;
  for (Eigen::Index row = 0; row < people.size(); ++row) {
    const episode only{0, people.seen(row).time(), people.cause(row), 0};
    for (const episode& one : table ? table->of(row) : std::span{&only, 1}) rows.push_back(one);
    subject.resize(rows.size(), static_cast<double>(row + 1));
  }
  return List::create(
      Named("subject") = subject, Named("start") = column_of(rows, &episode::start),
      Named("stop") = column_of(rows, &episode::stop), Named("cause") = column_of(rows, &episode::cause),
      Named("state") = column_of(rows, &episode::state), Named("causes") = to_r(people.cause_names()),
      Named("states") = to_r(table ? table->states : strings{}), Named("has_episodes") = table != nullptr);
}

inline SEXP simulate(const fields& given) {
  const jh::fitted_model fitted = fitted_in(given);
  const NumericVector schedule = given.numbers("visit_times");
  const jh::study_design plan{.visit_times = {schedule.begin(), schedule.end()},
                              .follow_up = given.number("follow_up"),
                              .dropout_rate = given.number("dropout_rate"),
                              .population = subjects_of(given["subjects"])};
  const jh::simulated_study study = jh::simulate_study(fitted.model(), fitted.parameters(), plan, given.seed());
  List markers;
  for (const std::string& name : study.visits.names()) markers.push_back(to_r(study.visits.values(name)));
  return List::create(
      Named("outcomes") = outcome_rows(study.subjects), Named("time") = to_r(study.visits.times()),
      Named("subject") = column_of(study.visits.rows_in(study.subjects), [](auto row) { return row + 1; }),
      Named("markers") = markers, Named("effects") = to_r(study.random_effects));
}

}  // namespace glue
