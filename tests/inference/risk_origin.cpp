// The time from which survival is counted under delayed entry.
#include <cmath>
#include <fstream>
#include <jointhaz/jointhaz.hpp>
#include <numbers>
#include <optional>
#include <vector>

#include "pbc.hpp"
#include "support/check.hpp"

namespace risk_origin_tests {
namespace {

/// h = 0.2 exp(b), where b is standard normal.
const jh::joint_parameters frailty_parameters{
    .named = {{"log_lambda", std::log(0.2)}, {"log_rho", 0}, {"var[frailty]", 1}}};

jh::joint_model make_frailty_model(std::optional<double> origin) {
  return {.event = {.frailty = true}, .has_markers = false, .risk_origin = origin};
}

/// The mean of h^power exp(-h duration), by the trapezoidal rule.
double average_over_frailty(double power, double duration) {
  constexpr double step = 0.05;
  double sum = 0;
  for (int k = -200; k <= 200; ++k) {
    const double hazard = 0.2 * std::exp(k * step);
    sum += std::pow(hazard, power) * std::exp(-hazard * duration - k * step * k * step / 2);
  }
  return sum * step / std::sqrt(2 * std::numbers::pi);
}

const jh::subjects late_subjects = jh::subjects{{1, 2}, {5.0, 4.0}, {1, 0}}.with_entry({3.0, 1.0});

Eigen::ArrayXd get_contributions(const jh::subjects& subjects, std::optional<double> origin) {
  const jh::marginal_likelihood likelihood{subjects, {}, make_frailty_model(origin)};
  return likelihood.log_contributions(likelihood.to_vector(frailty_parameters));
}

}  // namespace

TEST_CASE("both integrals of a delayed entry start at the risk origin") {
  const double origin = GENERATE(0.0, 0.5, 1.0);
  const double expected = std::log(average_over_frailty(1, 5 - origin) / average_over_frailty(0, 3 - origin));
  CHECK(get_contributions(late_subjects, origin)[0] == within(expected, 1e-7));
  const auto rows = jh::subjects::episodes({1, 1}, {3.0, 4.0}, {4.0, 5.0}, {0, 1}).with_entry({3.0});
  CHECK(get_contributions(rows, origin)[0] == within(expected, 1e-7));
}

TEST_CASE("the risk origin defaults to the earliest entry, and may not be later") {
  const Eigen::ArrayXd contributions = get_contributions(late_subjects, std::nullopt);
  CHECK(contributions[0] == within(std::log(average_over_frailty(1, 4) / average_over_frailty(0, 2)), 1e-7));
  CHECK(contributions[1] == within(std::log(average_over_frailty(0, 3)), 1e-7));
  CHECK_REFUSED(get_contributions(late_subjects, 2.0), "risk_origin", "2", "entry at 1", "id 2");
  CHECK_REFUSED(get_contributions(late_subjects, -1.0), "risk_origin", "-1");
  CHECK_REFUSED(get_contributions(late_subjects, not_a_number), "risk_origin", "nan");
}

TEST_CASE("predictions count survival from the risk origin") {
  const jh::joint_model model = make_frailty_model(65.0);
  const auto predict = [&](double landmark, const std::vector<double>& horizons) {
    return jh::predict_survival(model, frailty_parameters, {{"A"}, {landmark}, {0}}, {}, horizons);
  };
  CHECK(predict(67, {70})(0, 0) == within(average_over_frailty(0, 5) / average_over_frailty(0, 2), 1e-7));
  CHECK_REFUSED(predict(60, {70}), "risk_origin 65", "landmark at 60", "id \"A\"");

  // A landmark of 0 stands for the origin.
  const jh::subjects newcomer{{"A"}, {0.0}, {0}};
  const Eigen::ArrayXXd survival = predict(0, {0, 30, 70});
  const Eigen::ArrayXXd incidence = jh::predict_incidence(model, frailty_parameters, newcomer, {}, {0, 30, 70}, "");
  const Eigen::ArrayXXd events = jh::predict_events(model, frailty_parameters, newcomer, {}, {0, 30, 70});
  for (Eigen::Index j = 0; j < 3; ++j) {
    const double expected = j < 2 ? 1 : average_over_frailty(0, 5);
    CHECK(survival(0, j) == within(expected, 1e-7));
    CHECK(incidence(0, j) == within(1 - expected, 1e-7));
    CHECK(events(0, j) == within(1 - expected, 1e-4));
  }
  const auto early_event = jh::subjects::episodes({1, 1}, {0, 50}, {50, 66}, {1, 0});
  jh::joint_model recurrent = model;
  recurrent.event.recurs = true;
  CHECK_REFUSED(jh::predict_survival(recurrent, frailty_parameters, early_event, {}, {70}), "an event at 50");
}

TEST_CASE("simulated subjects enter at the risk origin") {
  constexpr int size = 20000;
  const jh::subjects simulated =
      jh::simulate_study(make_frailty_model(65.0), frailty_parameters, {.size = size, .follow_up = 70}, 1).subjects;
  CHECK(simulated.seen(0).entry() == 65);
  CHECK(static_cast<double>(simulated.events()) / size == within(1 - average_over_frailty(0, 5), 0.012));
  CHECK_REFUSED(jh::simulate_study(make_frailty_model(65.0), frailty_parameters, {.size = 1, .follow_up = 10}, 1),
                "follow_up", "risk_origin 65", "10");
}

TEST_CASE("age as the time scale gives the fit that time in the study gives") {
  const table patients = pbc::read("pbc_subjects");
  const table visits = pbc::read("pbc_visits");
  const auto fit_from = [&](double age, std::optional<double> origin) {
    return jh::fit_joint_model(
        jh::subjects{patients["id"], Eigen::ArrayXd{patients["years"] + age}, patients["death"]}.with_entry(
            Eigen::ArrayXd::Constant(312, age)),
        {visits["id"], Eigen::ArrayXd{visits["year"] + age}, visits["bilirubin"].log()},
        {.event = {.baseline = jh::baseline_family::gompertz()}, .risk_origin = origin});
  };
  const jh::joint_fit from_zero = fit_from(0, std::nullopt);
  const jh::joint_fit by_age = fit_from(65, std::nullopt);
  CHECK(by_age.model().risk_origin == 65.0);
  CHECK(by_age.log_likelihood() == within(from_zero.log_likelihood(), 1e-5));
  CHECK(by_age.estimate("alpha") == within(from_zero.estimate("alpha"), 1e-4));
  CHECK((jh::martingale_residuals(by_age) - jh::martingale_residuals(from_zero)).abs().maxCoeff() < 1e-4);
  CHECK(jh::average_survival(by_age, by_age.data(), {70}).estimate(0, 0) ==
        within(jh::average_survival(from_zero, from_zero.data(), {5}).estimate(0, 0), 1e-5));
  // Parameters carry their origin to a model that names none.
  const jh::subjects patient{{"A"}, {67.0}, {0}};
  CHECK(jh::predict_survival({.event = {.baseline = jh::baseline_family::gompertz()}}, by_age.parameters(), patient, {},
                             {70})(0, 0) == within(jh::predict_survival(by_age, patient, {}, {70})(0, 0), 1e-7));
}

TEST_CASE("files of version 1 have the risk origin 0, and predict what they did") {
  const jh::subjects patient{{"A"}, {2.0}, {0}, {{1}}, {"drug"}};
  const jh::visits visits{{"A", "A", "A"}, {0, 1, 2}, {0.5, 0.9, 1.4}};
  std::ifstream model_file{JOINTHAZ_TEST_DATA "/saved_version_1_entry.json"};
  const jh::fitted_model model = jh::load_model(model_file);
  CHECK(model.model().risk_origin == 0.0);
  CHECK(jh::predict_survival(model, patient, visits, {7})(0, 0) == within(0.366983647843, 1e-7));
  CHECK(model.bic() == within(3765.39155316, 1e-7));
  CHECK_REFUSED(jh::bootstrap(model, pbc::subjects(), pbc::visits(), {}, {}), "priors", "fit it again");

  std::ifstream posterior_file{JOINTHAZ_TEST_DATA "/saved_version_1_posterior.json"};
  const jh::posterior_draws posterior = jh::load_posterior(posterior_file);
  CHECK(posterior.model().risk_origin == 0.0);
  CHECK(posterior.mean("alpha") == within(1.10726328886, 1e-10));
  CHECK(jh::predict_survival_band(posterior, patient, visits, {7}).estimate(0, 0) == within(0.521337177367, 1e-7));
}

}  // namespace risk_origin_tests
