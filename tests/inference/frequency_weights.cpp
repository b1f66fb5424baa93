// A whole-number weight is that many copies of a subject.
#include <cmath>
#include <jointhaz/jointhaz.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "pbc.hpp"
#include "support/check.hpp"

namespace frequency_weight_tests {
namespace {

/// The PBC trial with weights of 1 to 4 that depend on the patient, and the same with copies. Times are rounded up to
/// quarters of a year, so that there are ties.
struct weighted_trial {
  table patients = pbc::read("pbc_subjects");
  Eigen::ArrayXd weights = 1 + 2 * patients["death"] + (patients["age"] > 55).cast<double>();
  std::vector<Eigen::Index> source_rows = list_source_rows();
  Eigen::ArrayXd years = (4 * patients["years"]).ceil() / 4;
  jh::subjects weighted =
      jh::subjects{patients["id"], years, patients["death"], {patients["age"]}, {"age"}}.with_weights(weights);
  jh::subjects copies{Eigen::ArrayXd::LinSpaced(std::ssize(source_rows), 1, weights.sum()),
                      repeat(years),
                      repeat(patients["death"]),
                      {repeat(patients["age"])},
                      {"age"}};

  [[nodiscard]] std::vector<Eigen::Index> list_source_rows() const {
    std::vector<Eigen::Index> rows;
    for (Eigen::Index row = 0; row < weights.size(); ++row)
      rows.insert(rows.end(), static_cast<std::size_t>(weights[row]), row);
    return rows;
  }

  [[nodiscard]] Eigen::ArrayXd repeat(const Eigen::ArrayXd& column) const { return column(source_rows); }
};

}  // namespace

TEST_CASE("knots, default priors and BIC take weights as copies") {
  const weighted_trial trial;
  const auto fit = [](const jh::subjects& subjects) {
    return jh::fit_joint_model(subjects, {.baseline = jh::baseline_family::spline(jh::time_basis::natural_spline(3))},
                               {.priors = jh::prior_set::defaults()});
  };
  const jh::joint_fit weighted = fit(trial.weighted);
  const jh::joint_fit copies = fit(trial.copies);
  CHECK((weighted.estimates() - copies.estimates()).cwiseAbs().maxCoeff() < 1e-6);
  CHECK(weighted.bic() == within(copies.bic(), 1e-5));
  std::stringstream file;
  jh::save(weighted, file);
  CHECK(jh::load_model(file).bic() == weighted.bic());
}

TEST_CASE("WAIC and leave-one-out take weights as copies") {
  const weighted_trial trial;
  const auto sample = [](const jh::subjects& subjects) {
    return jh::sample_posterior(subjects, jh::event_model{}, {.draws = 1000, .chains = 1}).accept_unconverged();
  };
  const jh::joint_posterior weighted = sample(trial.weighted);
  const jh::joint_posterior copies = sample(trial.copies);
  CHECK(weighted.priors() == copies.priors());
  const Eigen::MatrixXd pointwise = jh::pointwise_log_likelihood(weighted);
  CHECK(pointwise.cols() == trial.copies.size());
  const auto check_same = [](const jh::predictive_accuracy& actual, const jh::predictive_accuracy& expected) {
    CHECK(actual.elpd == within(expected.elpd, 1e-3));
    CHECK(actual.pointwise.sum() == within(expected.elpd, 1e-3));
    CHECK(actual.effective_parameters == within(expected.effective_parameters, 1e-3));
    CHECK(actual.standard_error == within(expected.standard_error, 1e-3));
  };
  check_same(jh::waic(weighted), jh::waic(copies));
  check_same(jh::waic(pointwise), jh::waic(copies));
  check_same(jh::leave_one_out(weighted), jh::leave_one_out(copies));

  const jh::joint_posterior fractional = sample(trial.weighted.with_weights(trial.weights + 1e-9));
  check_same(jh::waic(fractional), jh::waic(copies));
  CHECK_REFUSED(jh::pointwise_log_likelihood(fractional), "whole numbers", "waic");
}

TEST_CASE("scores, calibration and Kaplan-Meier bands take weights as copies") {
  const weighted_trial trial;
  const Eigen::ArrayXd risks = trial.patients["age"] / 100;
  const jh::score_options options{.censoring_covariates =
                                      GENERATE(std::vector<std::string>{}, std::vector<std::string>{"age"})};
  const jh::prediction_scores actual = jh::score_predictions(risks, trial.weighted, 2, 7, "", options);
  const jh::prediction_scores expected = jh::score_predictions(trial.repeat(risks), trial.copies, 2, 7, "", options);
  CHECK(actual.at_risk == expected.at_risk);
  CHECK(actual.cases == expected.cases);
  for (const auto score :
       {&jh::prediction_scores::auc, &jh::prediction_scores::concordance, &jh::prediction_scores::brier}) {
    CHECK((actual.*score).estimate == within((expected.*score).estimate, 1e-10));
    CHECK((actual.*score).standard_error == within((expected.*score).standard_error, 1e-10));
  }

  const jh::calibration_result calibrated = jh::calibration(risks, trial.weighted, 2, 7, "", {.scoring = options});
  const jh::calibration_result repeated =
      jh::calibration(trial.repeat(risks), trial.copies, 2, 7, "", {.scoring = options});
  CHECK(calibrated.group_sizes == repeated.group_sizes);
  CHECK(calibrated.slope.standard_error == within(repeated.slope.standard_error, 1e-8));
  CHECK((calibrated.groups.lower - repeated.groups.lower).abs().maxCoeff() < 1e-9);
  CHECK((calibrated.curve.lower - repeated.curve.lower).abs().maxCoeff() < 1e-9);

  const jh::group_curves curve = jh::kaplan_meier(trial.weighted, {5});
  CHECK(curve.lower(0, 0) == within(jh::kaplan_meier(trial.copies, {5}).lower(0, 0), 1e-12));
  CHECK(curve.at_risk(0, 0) == (trial.years >= 5).select(trial.weights, 0).sum());
}

TEST_CASE("the bootstrap draws the copies that weights stand for") {
  const weighted_trial trial;
  const jh::subjects subjects = trial.weighted.with_weights(1000 * trial.weights);
  const jh::joint_fit by_counts = jh::fit_joint_model(subjects);
  for (const jh::joint_fit& fit : {by_counts, by_counts.robust()}) {
    const Eigen::ArrayXd estimates = jh::bootstrap(fit, subjects, {}, {}, {}, "", {.resamples = 300}).estimates.col(2);
    const double deviation = std::sqrt((estimates - fit.estimate("gamma[age]")).square().mean());
    CHECK(deviation == relative(fit.standard_error("gamma[age]"), 0.2));
  }
}

}  // namespace frequency_weight_tests
