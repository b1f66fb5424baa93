// Every operation after a fit, reduced to numbers that no representation may change. A new operation joins them here.
#pragma once

#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "models.hpp"

namespace combinations {

/// By the operation's name. Where an operation does not apply to a representation it is left out.
using results = std::map<std::string, std::vector<double>>;

inline constexpr double landmark = 1.5;
inline constexpr double horizon = 3.5;

template <class Values>
void append_values(std::vector<double>& values, const Eigen::DenseBase<Values>& added) {
  for (const double value : added.reshaped()) values.push_back(value);
}

inline void append_band(std::vector<double>& values, const jh::prediction_band& band) {
  for (const Eigen::ArrayXXd* part : {&band.estimate, &band.lower, &band.upper}) append_values(values, *part);
}

/// One representation of a study. It refers to the features and the records.
struct represented_study {
  const features& drawn;
  const std::vector<subject_record>& records;
  representation form;
  study_tables tables = make_tables(drawn, records, form);
  jh::joint_model model = make_model(drawn, form);
  std::vector<std::string> causes = form.get_cause_names(drawn);

  [[nodiscard]] Eigen::Index get_row(std::size_t record_index) const {
    return tables.subjects.row_of(10 * static_cast<int>(record_index));
  }

  /// The subjects of the first `record_count` records, with all their copies.
  [[nodiscard]] jh::subjects make_subset(int record_count) const {
    std::vector<Eigen::Index> rows;
    for (const int id : list_ids(records, form)) {
      if (id < 10 * record_count) rows.push_back(tables.subjects.row_of(id));
    }
    return tables.subjects.subset(rows);
  }

  /// The first few subjects who are at risk at the landmark, as they stood then.
  [[nodiscard]] jh::landmark_study make_patients() const {
    constexpr std::size_t patient_count = 2;
    std::vector<Eigen::Index> rows;
    for (std::size_t index = 0; rows.size() < patient_count; ++index) {
      if (records.at(index).episodes.back().stop > landmark) rows.push_back(get_row(index));
    }
    const jh::subjects patients = tables.subjects.subset(rows);
    return jh::at_landmark(patients, tables.visits.of(patients), form.convert_time(landmark));
  }
};

/// Each has a row for each patient.
inline std::map<std::string, jh::prediction_band> predict_all(const represented_study& study,
                                                              const jh::fitted_model& fit, const jh::subjects& patients,
                                                              const jh::visits& visits) {
  const std::vector<double> times = study.form.convert_times({landmark + 0.5, horizon});
  const auto without_limits = [](const Eigen::ArrayXXd& values) { return jh::prediction_band{values, values, values}; };
  std::map<std::string, jh::prediction_band> bands;
  bands["survival"] = jh::predict_survival_band(fit, patients, visits, times);
  bands["incidence"] = jh::predict_incidence_band(fit, patients, visits, times, study.causes[0]);
  if (study.drawn.has_recurrences())
    bands["event count"] = without_limits(jh::predict_events(fit, patients, visits, times, study.causes[0]));
  if (study.drawn.has_states())
    bands["state"] = without_limits(jh::predict_state(fit, patients, visits, times, study.form.get_state_name(1)));
  for (std::size_t k = 0; k < study.drawn.markers.size(); ++k) {
    const std::string name = get_marker_name(k);
    bands["marker " + name] = jh::predict_marker(fit, patients, visits, times, name);
    if (study.drawn.markers[k].family == "ordinal") {
      bands["level of " + name] = without_limits(jh::predict_levels(fit, patients, visits, times, name)[1]);
    } else if (study.drawn.markers[k].family != "custom") {
      bands["expected " + name] = jh::predict_expected_value(fit, patients, visits, times, name);
    }
  }
  return bands;
}

inline void run_inference(const represented_study& study, const jh::joint_fit& fit, results& found) {
  double exact_events = 0;  // The density of each is inversely proportional to the unit of time.
  for (const subject_record& subject : study.records) {
    for (const episode& row : subject.episodes)
      exact_events += row.cause > 0 && subject.interval_width == 0 ? subject.weight : 0;
  }
  found["log-likelihood"] = {fit.log_likelihood() + exact_events * std::log(study.form.time_unit)};
  found["penalties of AIC and BIC"] = {fit.aic() + 2 * fit.log_likelihood(), fit.bic() + 2 * fit.log_likelihood()};

  std::vector<int> clusters = list_ids(study.records, study.form);
  for (int& id : clusters) id /= 10;
  const std::string name = study.causes.back() + ":gamma[drug]";
  if (study.form.time_shift == 0) {  // Otherwise this is the drug's effect at another time, if it varies.
    found["estimate and errors"] = {fit.estimate(name), fit.standard_error(name),
                                    fit.robust(clusters).standard_error(name)};
  }
  if (study.drawn.has_factor) found["Wald test"] = {jh::wald_test(fit, study.causes[0] + ":gamma[site]").statistic};
  if (study.drawn.has_priors || !fit.converged()) return;
  if (!study.drawn.has_varying_effect)
    found["proportional hazards"] = {jh::proportional_hazards_test(fit).global.statistic};
  if (study.form.time_shift != 0 || !study.drawn.runs_refits) return;
  const jh::interval_estimate profile = jh::profile_interval(fit, name);
  found["profile interval"] = {profile.lower, profile.upper};
}

inline void run_residuals(const represented_study& study, const jh::joint_fit& fit, results& found) {
  const Eigen::ArrayXd martingale = jh::martingale_residuals(fit, study.causes[0]);
  const Eigen::ArrayXd cox_snell = jh::cox_snell_residuals(fit);
  for (std::size_t index = 0; index < study.records.size(); ++index) {
    found["martingale residuals"].push_back(martingale[study.get_row(index)]);
    // Under intervals they are draws, whose axes follow the parameterisation.
    if (!study.drawn.has_intervals) found["Cox-Snell residuals"].push_back(cox_snell[study.get_row(index)]);
  }
  if (study.drawn.markers.empty()) return;
  const jh::visits visits = study.tables.visits.of(study.tables.subjects.subset({study.get_row(0)}));
  const std::string_view family = study.drawn.markers[0].family;
  if (family == "ordinal" || family == "detection limit" || family == "custom") return;  // They have no mean to give.
  const jh::visit_residuals residuals = jh::marker_residuals(fit, visits, get_marker_name(0));
  append_values(found["marker residuals"], residuals.subject);
  append_values(found["marker residuals"], residuals.population);
}

inline void run_predictions(const represented_study& study, const jh::fitted_model& fit, results& found) {
  const jh::landmark_study patients = study.make_patients();
  for (const auto& [name, band] : predict_all(study, fit, patients.subjects, patients.visits))
    append_band(found["predicted " + name], band);
  const jh::subjects subjects = study.make_subset(2);
  const std::vector<double> times = study.form.convert_times({0, horizon});
  append_band(found["average survival"], jh::average_survival(fit, subjects, times));
  append_band(found["average incidence"], jh::average_incidence(fit, subjects, times, study.causes[0]));
  if (study.drawn.markers.empty() || study.drawn.markers[0].family == "ordinal" ||
      study.drawn.markers[0].family == "custom")
    return;
  append_band(found["average marker"], jh::average_marker(fit, subjects, times, get_marker_name(0)));
}

inline void run_validation(const represented_study& study, const jh::fitted_model& fit, results& found) {
  if (study.drawn.has_intervals) return;  // Scores and nonparametric curves refuse them.
  const jh::subjects subjects = study.make_subset(subject_count / 2);
  const jh::visits visits = study.tables.visits.of(subjects);
  const double from = study.form.convert_time(landmark);
  const double to = study.form.convert_time(horizon);
  const jh::prediction_scores scores = jh::score_predictions(fit, subjects, visits, from, to, study.causes[0]);
  found["Brier score"] = {scores.brier.estimate, scores.brier.standard_error, static_cast<double>(scores.cases)};
  append_band(found["Kaplan-Meier"], jh::kaplan_meier(subjects, {to}));
  append_band(found["Aalen-Johansen"], jh::aalen_johansen(subjects, {to}, study.causes[0]));
  // Copies have ids, and so draws, of their own.
  if (study.form.expands_weights || study.form.time_shift != 0 || !study.drawn.runs_refits) return;
  const jh::bootstrap_result resampled = jh::bootstrap(fit, study.tables.subjects, study.tables.visits, {}, {},
                                                       study.causes[0], {.resamples = 2, .allow_failures = true});
  const std::vector<std::string>& names = fit.names();
  append_values(found["bootstrap"],
                resampled.estimates.col(jh::detail::place_of(study.causes.back() + ":gamma[drug]", names)));
}

/// The variates go by row, so the population is the same few subjects in every representation.
inline void run_simulation(const represented_study& study, const jh::fitted_model& fit, results& found) {
  if (study.form.time_shift != 0) return;  // The variates go to other combinations of the random effects.
  std::vector<Eigen::Index> rows;
  for (std::size_t index = 0; index < 12; ++index) rows.push_back(study.get_row(index));
  const auto draw_laboratory = [](Eigen::Index /*row*/, double /*time*/, std::mt19937_64& /*engine*/) { return 0.3; };
  const jh::simulated_study simulated = jh::simulate_study(fit,
                                                           {.follow_up = study.form.convert_time(horizon),
                                                            .population = study.tables.subjects.subset(rows),
                                                            .visit_covariates = {{"laboratory", draw_laboratory}}},
                                                           1);
  for (Eigen::Index row = 0; row < simulated.subjects.size(); ++row)
    found["simulated times"].push_back(simulated.subjects.seen(row).time() / study.form.time_unit);
}

inline results run_operations(const represented_study& study, const jh::joint_fit& fit) {
  results found;
  run_inference(study, fit, found);
  run_residuals(study, fit, found);
  run_predictions(study, fit, found);
  run_validation(study, fit, found);
  run_simulation(study, fit, found);
  return found;
}

}  // namespace combinations
