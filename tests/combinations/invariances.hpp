// The invariances that one randomly drawn model must have.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <sstream>
#include <string>
#include <variant>
#include <vector>

#include "operations.hpp"

namespace combinations {

struct case_report {
  bool is_fitted = false;  // Without a maximum there is nothing to compare.
  std::string fit_message{};
  int comparison_count = 0;
  std::vector<std::string> failures{};
};

class case_checker {
 public:
  /// `keep_going` is called during the first fit, and cancels the case by returning false.
  case_checker(std::uint64_t seed, std::function<bool()> keep_going)
      : drawn_{draw_features(seed)}, records_{simulate_records(drawn_, seed)}, keep_going_{std::move(keep_going)} {}

  case_report run() {
    run_guarded("as simulated", [&] {
      const represented_study study{drawn_, records_, {}};
      const jh::joint_fit fit = fit_study(study, [&](const jh::fit_progress& /*progress*/) { return keep_going_(); });
      report_.fit_message = fit.message();
      report_.is_fitted = fit.is_readable();
      if (!report_.is_fitted) return;
      tolerance_ = std::holds_alternative<jh::quasi_monte_carlo>(fit.quadrature()) ? sampled_tolerance : fit_tolerance;
      run_guarded("batches", [&] { check_batches(study, fit); });
      run_guarded("saving", [&] { check_saving(study, fit); });
      run_guarded("total probability", [&] { check_total_probability(study, fit); });
      run_guarded("posterior", [&] { check_posterior(study); });
      const results expected = run_operations(study, fit);
      for (const representation& form : list_representations())
        run_guarded(form.name, [&] { check_representation(form, expected); });
    });
    return report_;
  }

 private:
  /// Both are relative to 1 plus the expected value. Two searches end within 0.005 standard errors of one maximum, and
  /// a sampled integral moves it by up to 0.02.
  static constexpr double fit_tolerance = 3e-3;
  static constexpr double sampled_tolerance = 3e-2;
  static constexpr double probability_tolerance = 2e-4;  // Of a sum of predictions, each within 1e-4.

  static jh::joint_fit fit_study(const represented_study& study,
                                 const std::function<bool(const jh::fit_progress&)>& progress = {}) {
    return jh::fit_joint_model(study.tables.subjects, study.tables.visits, study.model,
                               {.progress = progress, .priors = make_priors(study.drawn)})
        .accept_boundary();
  }

  [[nodiscard]] std::vector<representation> list_representations() const {
    std::vector<representation> forms{{.name = "split rows and other names", .splits_rows = true, .renames = true},
                                      {.name = "days for years", .time_unit = 365.25}};
    if (drawn_.has_weights) forms.push_back({.name = "copies for weights", .expands_weights = true});
    if (is_free_of_time_origin(drawn_)) forms.push_back({.name = "age for time", .time_shift = 65});
    return forms;
  }

  /// Valid input must not throw.
  void run_guarded(const std::string& name, const std::function<void()>& check) {
    try {
      check();
    } catch (const std::exception& error) {
      report_.failures.push_back(name + ": threw " + error.what());
    }
  }

  /// Each value must be within absolute + relative |expected|.
  void compare(const std::string& name, const std::vector<double>& actual, const std::vector<double>& expected,
               double absolute, double relative) {
    ++report_.comparison_count;
    std::ostringstream message;
    message.precision(10);
    if (actual.size() != expected.size()) message << actual.size() << " values, expected " << expected.size();
    for (std::size_t k = 0; k < actual.size() && message.view().empty(); ++k) {
      if (!(std::abs(actual[k] - expected[k]) <= absolute + relative * std::abs(expected[k])))
        message << "value " << k << " is " << actual[k] << ", expected " << expected[k];
    }
    if (!message.view().empty()) report_.failures.push_back(name + ": " + message.str());
  }

  void check_representation(const representation& form, const results& expected) {
    const represented_study study{drawn_, records_, form};
    const jh::joint_fit fit = fit_study(study);
    for (const auto& [name, values] : run_operations(study, fit)) {
      if (!expected.contains(name)) continue;  // One of the two fits is at a boundary.
      compare(form.name + ": " + name, values, expected.at(name), tolerance_,
              name == "log-likelihood" ? 0 : tolerance_);
    }
  }

  /// The same bits are promised for a patient in any table.
  void check_batches(const represented_study& study, const jh::fitted_model& fit) {
    const jh::landmark_study patients = study.make_patients();
    const auto batch = predict_all(study, fit, patients.subjects, patients.visits);
    const Eigen::Index row = patients.subjects.size() - 1;
    const jh::subjects patient = patients.subjects.subset({row});
    for (const auto& [name, band] : predict_all(study, fit, patient, patients.visits.of(patient))) {
      std::vector<double> actual;
      std::vector<double> expected;
      const jh::prediction_band& all = batch.at(name);
      append_band(actual, band);
      append_band(expected, {all.estimate.row(row), all.lower.row(row), all.upper.row(row)});
      compare("alone and in a batch: " + name, actual, expected, 0, 0);
    }
  }

  void check_saving(const represented_study& study, const jh::fitted_model& fit) {
    std::stringstream file;
    jh::save(fit, file);
    const jh::fitted_model loaded = jh::load_model(file, study.model);
    const auto run_without_data = [&](const jh::fitted_model& model) {
      results found{{"criteria", {model.aic(), model.bic()}}};
      run_predictions(study, model, found);
      run_validation(study, model, found);
      run_simulation(study, model, found);
      return found;
    };
    const results expected = run_without_data(fit);
    for (const auto& [name, values] : run_without_data(loaded))
      compare("loaded and saved: " + name, values, expected.at(name), 0, 0);
  }

  void check_total_probability(const represented_study& study, const jh::fitted_model& fit) {
    const auto [patients, visits, rows] = study.make_patients();
    const std::vector<double> times{horizon, 2 * follow_up};
    const auto check_sums = [&](const std::string& name, const Eigen::ArrayXXd& sums, double tolerance) {
      std::vector<double> values;
      append_values(values, sums);
      compare(name, values, std::vector<double>(values.size(), 1), tolerance, 0);
    };
    Eigen::ArrayXXd sums = jh::predict_survival(fit, patients, visits, times);
    for (const std::string& cause : study.causes) sums += jh::predict_incidence(fit, patients, visits, times, cause);
    check_sums("incidences and survival", sums, probability_tolerance);
    if (!drawn_.has_states()) return;
    sums.setZero();
    for (int state = 0; state < 3; ++state)
      sums += jh::predict_state(fit, patients, visits, times, study.form.get_state_name(state));
    check_sums("state probabilities", sums, probability_tolerance);
  }

  /// A sampler would take minutes over the costlier models, so its density is compared, at a few points.
  void check_posterior(const represented_study& study) {
    if (!drawn_.has_weights) return;
    const represented_study copies{drawn_, records_, {.expands_weights = true}};
    const auto make_density = [&](const represented_study& source) {
      return jh::log_posterior{
          source.tables.subjects, source.tables.visits, source.model, {.priors = make_priors(drawn_)}};
    };
    const jh::log_posterior weighted = make_density(study);
    const jh::log_posterior repeated = make_density(copies);
    const auto summarise = [](const jh::log_posterior& density) {
      std::vector<double> estimates(static_cast<std::size_t>(density.size()));
      density.to_estimates({density.centre().data(), estimates.size()}, estimates);
      append_values(estimates, density.covariance().diagonal().cwiseSqrt());
      return estimates;
    };
    compare("copies for weights: posterior", summarise(repeated), summarise(weighted), tolerance_, tolerance_);
    ++report_.comparison_count;
    if (weighted.priors() != repeated.priors()) report_.failures.emplace_back("copies for weights: other priors");
  }

  features drawn_;
  std::vector<subject_record> records_;
  std::function<bool()> keep_going_;
  double tolerance_ = fit_tolerance;
  case_report report_;
};

}  // namespace combinations
