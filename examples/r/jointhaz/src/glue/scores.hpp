// The discrimination and calibration of a fit's predictions, on a study with whole histories.
#pragma once

#include "fitting.hpp"

namespace glue {

[[nodiscard]] inline jh::score_options scoring_of(const fields& given, int thread_count = 1) {
  return {.level = given.number("level"), .prediction = {.threads = {thread_count}}, .robust = given.flag("robust")};
}

[[nodiscard]] inline jh::horizon_list horizons_of(const fields& given) {
  if (!given.has("window")) return given.numbers("times");
  return jh::after_landmark(given.numbers("window"));
}

[[nodiscard]] inline NumericVector to_r(const jh::score_estimate& score) {
  return {score.estimate, score.standard_error, score.lower, score.upper, score.p_value()};
}

[[nodiscard]] inline List to_r(const jh::prediction_scores& one) {
  return List::create(Named("landmark") = one.landmark, Named("horizon") = one.horizon,
                      Named("at_risk") = static_cast<double>(one.at_risk),
                      Named("cases") = static_cast<double>(one.cases),
                      Named("scores") = List::create(Named("auc") = to_r(one.auc), Named("brier") = to_r(one.brier),
                                                     Named("scaled_brier") = to_r(one.scaled_brier),
                                                     Named("concordance") = to_r(one.concordance)));
}

[[nodiscard]] inline List to_r(const jh::calibration_points& points) {
  return List::create(Named("predicted") = to_r(points.predicted), Named("observed") = to_r(points.observed),
                      Named("lower") = to_r(points.lower), Named("upper") = to_r(points.upper));
}

/// With `folds`, they are cross-validated.
[[nodiscard]] inline std::vector<jh::prediction_scores> scores_of(const fields& given) {
  const jh::fitted_model fitted = fitted_in(given);
  const jh::subjects people = subjects_of(given["subjects"]);
  const jh::visits measured = visits_of(given["visits"]);
  const jh::time_list landmarks{given.numbers("landmark")};
  const std::string cause = given.text("cause");
  const int thread_count = given.integer("threads");
  if (!given.has("folds")) {
    return jh::score_grid(fitted, people, measured, landmarks, horizons_of(given), cause,
                          scoring_of(given, thread_count));
  }
  const jh::resampling_options options{.folds = given.integer("folds"),
                                       .seed = given.seed(),
                                       .threads = {thread_count},
                                       .progress = unless_interrupted,
                                       .scoring = scoring_of(given)};
  return jh::cross_validate(fitted, people, measured, landmarks, horizons_of(given), cause, options).scores;
}

inline SEXP scores(const fields& given) {
  List rows;
  for (const jh::prediction_scores& one : scores_of(given)) rows.push_back(to_r(one));
  return rows;
}

/// Of those at risk at the landmark.
inline SEXP risks(const fields& given) {
  return to_r(jh::predict_risks(fitted_in(given), subjects_of(given["subjects"]), visits_of(given["visits"]),
                                given.number("landmark"), {given.number("horizon")}, given.text("cause")));
}

inline SEXP compare(const fields& given) {
  return to_r(jh::compare_predictions(given.numbers("first"), given.numbers("second"), subjects_of(given["subjects"]),
                                      given.number("landmark"), given.number("horizon"), given.text("cause"),
                                      scoring_of(given)));
}

inline SEXP roc_curve(const fields& given) {
  const jh::roc_points curve = jh::roc_curve(given.numbers("risks"), subjects_of(given["subjects"]),
                                             given.number("landmark"), given.number("horizon"), given.text("cause"));
  return List::create(Named("threshold") = to_r(curve.threshold), Named("sensitivity") = to_r(curve.sensitivity),
                      Named("specificity") = to_r(curve.specificity));
}

inline SEXP calibration(const fields& given) {
  const jh::calibration_result result = jh::calibration(
      given.numbers("risks"), subjects_of(given["subjects"]), given.number("landmark"), given.number("horizon"),
      given.text("cause"), {.groups = given.integer("groups"), .scoring = scoring_of(given)});
  return List::create(Named("groups") = to_r(result.groups), Named("curve") = to_r(result.curve),
                      Named("slope") = to_r(result.slope), Named("intercept") = to_r(result.intercept));
}

}  // namespace glue
