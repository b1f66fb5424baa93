// Predictions from several markers and causes, against brute force and closed forms.
#include "support/several.hpp"

namespace several_predictions_tests {
namespace {

using several::Index;

constexpr double reach_95 = 1.959963984540054;

/// One with both markers, one without b, and one at time 0 without visits.
const several::people patients{
    {{{"x", 1}, {"w", 0.3}},
     1.5,
     1.5,
     0,
     {{0, {{"a", 0.9}, {"b", 0.2}}}, {0.7, {{"b", 0.5}}}, {1.4, {{"a", 1.6}, {"b", -0.1}}}}},
    {{{"x", 0}, {"w", -0.6}}, 2, 2, 0, {{0, {{"a", 0.1}}}, {1, {{"a", 0.6}}}, {2, {{"a", 0.4}}}}},
    {{{"x", 0}, {"w", 0.9}}, 0, 0, 0, {}}};

jh::subjects at_landmark() { return several::subjects_of(patients, several::causes); }
jh::visits so_far() { return several::visits_of(patients, {"b", "a"}); }

/// sqrt(g'V g) for each entry, with g by central differences in the parameters as they are reported.
Eigen::ArrayXXd delta_method(const std::function<Eigen::ArrayXXd(const jh::joint_parameters&)>& predict) {
  constexpr double step = 1e-2;
  const jh::joint_fit& fit = several::fit();
  const Eigen::MatrixXd root = fit.covariance().llt().matrixL();
  const auto at = [&](Index k, double by) {
    jh::estimate_vector moved = fit.estimates();
    for (Index j = 0; j < moved.size(); ++j) moved[j] += by * root(j, k);
    return predict(moved.parameters());
  };
  Eigen::ArrayXXd variance = 0 * at(0, 0);
  for (Index k = 0; k < root.cols(); ++k) variance += ((at(k, step) - at(k, -step)) / (2 * step)).square();
  return variance.sqrt();
}

/// The band of a probability p is symmetric in log(-log p).
void check_log_log(double p, double low, double high, double error) {
  const double spread = reach_95 * error / (p * -std::log(p));
  CHECK(std::log(std::log(low) / std::log(p)) == relative(spread, 1e-3));
  CHECK(std::log(std::log(high) / std::log(p)) == relative(-spread, 1e-3));
}

TEST_CASE("incidences and survival are those of brute force") {
  const oracle::joint_model plain = several::brute_force(several::truth());
  const jh::joint_parameters truth{.named = several::truth()};
  constexpr double horizon = 3;
  const Eigen::ArrayXXd survival = jh::predict_survival(several::model(), truth, at_landmark(), so_far(), {horizon});
  for (Index row = 0; const oracle::person& who : patients) {
    CAPTURE(row);
    const double alive = plain.posterior(who).mass;
    CHECK(survival(row, 0) == within(plain.times_outcome(plain.given_visits(who), who, horizon, 0).mass / alive, 1e-6));
    const Eigen::ArrayXXd dropout =
        jh::predict_incidence(several::model(), truth, at_landmark(), so_far(), {horizon}, "dropout");
    CHECK(dropout(row++, 0) == within(plain.event_within(who, who.lower, horizon, 2) / alive, 1e-6));
  }
}

TEST_CASE("incidences rise, and sum to 1 with survival, out to infinity") {
  const std::vector<double> horizons{2, 2.001, 3, 6, 40, 1e4, inf};
  const jh::fitted_model& fit = several::fit();
  const Eigen::ArrayXXd survival = jh::predict_survival(fit, at_landmark(), so_far(), horizons);
  const Eigen::ArrayXXd death = jh::predict_incidence(fit, at_landmark(), so_far(), horizons, "death");
  const Eigen::ArrayXXd dropout = jh::predict_incidence(fit, at_landmark(), so_far(), horizons, "dropout");
  CHECK(death(1, 0) == 0);
  for (Index row = 0; row < survival.rows(); ++row) {
    for (Index j = 0; j < survival.cols(); ++j) {
      CAPTURE(row, j);
      CHECK(survival(row, j) + death(row, j) + dropout(row, j) == within(1, 1e-12));
      if (j > 0) CHECK((death(row, j) >= death(row, j - 1) && dropout(row, j) >= dropout(row, j - 1)));
    }
  }
  const Eigen::ArrayXXd unsorted = jh::predict_incidence(fit, at_landmark(), so_far(), {40, 3, 40}, "death");
  for (Index row = 0; row < survival.rows(); ++row) {
    CHECK(unsorted(row, 0) == within(death(row, 4), 1e-7));
    CHECK(unsorted(row, 1) == within(death(row, 2), 1e-7));
    CHECK(unsorted(row, 2) == unsorted(row, 0));
  }
}

TEST_CASE("proportional causes share the events in the ratio of their hazards, in any unit of time") {
  const jh::event_model form{.covariates = {}};
  jh::joint_model model{.marker = {.name = "a"}, .events = {form, form}};
  model.events[0].name = "death";
  model.events[1].name = "dropout";
  for (const double unit : {1e-6, 1.0, 3e7}) {
    CAPTURE(unit);
    jh::joint_parameters values{.D = Eigen::MatrixXd{{0.5, 0}, {0, 0.04 / (unit * unit)}},
                                .named = {{"a:beta[intercept]", 0}, {"a:beta[time]", 0.1 / unit}, {"a:sigma", 0.3}}};
    for (const auto& [cause, rate] : oracle::by_name{{"death", 0.2}, {"dropout", 0.3}}) {
      values.named.insert({{cause + ":log_lambda", std::log(rate / std::sqrt(unit))},
                           {cause + ":log_rho", std::log(0.5)},
                           {cause + ":alpha[a]", 0.8}});
    }
    const jh::subjects newcomer{{1}, {0.0}, {0}};
    const std::vector<double> horizons{0.5 * unit, 25 * unit, inf};
    const Eigen::ArrayXXd survival = jh::predict_survival(model, values, newcomer, {}, horizons);
    const Eigen::ArrayXXd death = jh::predict_incidence(model, values, newcomer, {}, horizons, "death");
    for (Index j = 0; j < death.cols(); ++j) CHECK(death(0, j) == within(0.4 * (1 - survival(0, j)), 1e-7));
  }
}

TEST_CASE("the share of each cause in the long run does not depend on the unit of time") {
  // With hazards 0.2 and 0.6 t, the first cause takes 0.2 sqrt(pi / 1.2) exp(1 / 30) erfc(sqrt(1 / 30)).
  const double share = 0.2 * std::sqrt(std::numbers::pi / 1.2) * std::exp(1.0 / 30) * std::erfc(std::sqrt(1.0 / 30));
  const jh::joint_model model{.marker = {.name = "a"},
                              .events = {{.name = "early", .links = {}}, {.name = "late", .links = {}}}};
  for (const double unit : {1e-9, 1e-4, 1.0, 3e7}) {
    CAPTURE(unit);
    const jh::joint_parameters values{.D = Eigen::MatrixXd{{1, 0}, {0, 1}},
                                      .named = {{"a:beta[intercept]", 0},
                                                {"a:beta[time]", 0},
                                                {"a:sigma", 1},
                                                {"early:log_lambda", std::log(0.2 / unit)},
                                                {"early:log_rho", 0},
                                                {"late:log_lambda", std::log(0.3 / (unit * unit))},
                                                {"late:log_rho", std::log(2.0)}}};
    CHECK(jh::predict_incidence(model, values, jh::subjects{{1}, {0.0}, {0}}, {}, {inf}, "early")(0, 0) ==
          within(share, 1e-7));
  }
}

TEST_CASE("bands for survival and incidence are those of the delta method") {
  const jh::joint_fit& fit = several::fit();
  const jh::subjects people = several::subjects_of({patients[0]}, several::causes);
  const jh::visits measured = several::visits_of({patients[0]}, several::markers);
  const std::vector<double> horizons{2.5, 5};
  const jh::prediction_band survival = jh::predict_survival_band(fit, people, measured, horizons);
  const jh::prediction_band death = jh::predict_incidence_band(fit, people, measured, horizons, "death");
  const Eigen::ArrayXXd survival_error = delta_method([&](const jh::joint_parameters& at) {
    return jh::predict_survival(fit.model(), at, people, measured, horizons);
  });
  const Eigen::ArrayXXd death_error = delta_method([&](const jh::joint_parameters& at) {
    return jh::predict_incidence(fit.model(), at, people, measured, horizons, "death");
  });
  for (const Index j : {0, 1}) {
    check_log_log(survival.estimate(0, j), survival.lower(0, j), survival.upper(0, j), survival_error(0, j));
    check_log_log(1 - death.estimate(0, j), 1 - death.upper(0, j), 1 - death.lower(0, j), death_error(0, j));
  }
  const jh::prediction_band at_once = jh::predict_incidence_band(fit, people, measured, {1.5}, "death");
  CHECK(at_once.lower(0, 0) == 0);
  CHECK(at_once.upper(0, 0) == 0);
}

TEST_CASE("each marker is predicted by name, with the variance of its effects and of the parameters") {
  const jh::joint_fit& fit = several::fit();
  const oracle::joint_model plain = several::brute_force(fit.parameters().named);
  constexpr double t = 3;
  for (const oracle::marker& marker : plain.markers) {
    const auto by_hand = [&](const jh::joint_parameters& at) {
      return jh::predict_marker(fit.model(), at, at_landmark(), so_far(), {t}, marker.name);
    };
    const jh::prediction_band known = by_hand(fit.parameters());
    const jh::prediction_band estimated = jh::predict_marker(fit, at_landmark(), so_far(), {t}, marker.name);
    const Eigen::ArrayXXd error = delta_method([&](const jh::joint_parameters& at) { return by_hand(at).estimate; });
    const std::vector<double> z = plain.loadings(marker.name, t);
    for (Index row = 0; const oracle::person& who : patients) {
      CAPTURE(marker.name, row);
      const oracle::effects_measure exact = plain.posterior(who);
      double mean = plain.mean(who, marker, t);
      double variance = 0;
      for (Index i = 0; i < 3; ++i) {
        mean += nth(z, i) * exact.mean[i];
        for (Index j = 0; j < 3; ++j) variance += nth(z, i) * exact.covariance(i, j) * nth(z, j);
      }
      CHECK(estimated.estimate(row, 0) == within(mean, 1e-6));
      CHECK(known.upper(row, 0) == within(mean + reach_95 * std::sqrt(variance), 1e-6));
      CHECK(std::pow((mean - estimated.lower(row, 0)) / reach_95, 2) - variance ==
            relative(std::pow(error(row, 0), 2), 5e-3));
      ++row;
    }
  }
}

TEST_CASE("a prediction needs its cause, its marker and the model's columns by name") {
  const jh::joint_fit& fit = several::fit();
  CHECK_REFUSED(jh::predict_incidence(fit, at_landmark(), so_far(), {3}, "cure"), "cause \"cure\"", "death, dropout");
  CHECK_REFUSED(jh::predict_incidence(fit, at_landmark(), so_far(), {3}, ""), "cause", "death, dropout");
  CHECK_REFUSED(jh::predict_incidence(fit, at_landmark(), so_far(), {1.7}, "death"), "before the landmark");
  CHECK_REFUSED(jh::predict_marker(fit, at_landmark(), so_far(), {3}), "marker", "a, b");
  CHECK_REFUSED(jh::predict_marker(fit, at_landmark(), so_far(), {3}, "c"), "marker \"c\"");
  CHECK_REFUSED(jh::predict_survival(fit, at_landmark(), several::visits_of(patients, {"a", "B"}), {3}),
                "marker \"b\"");
  CHECK_REFUSED(jh::predict_survival(fit, at_landmark(), jh::visits{{1}, {0.0}, {0.5}}, {3}), "marker \"a\"");
}

TEST_CASE("a prediction ignores other columns, and the order of the causes in its table") {
  const jh::joint_fit& fit = several::fit();
  const Eigen::ArrayXXd usual = jh::predict_incidence(fit, at_landmark(), so_far(), {3}, "death");
  const jh::subjects reversed = several::subjects_of(patients, {"dropout", "death"});
  const jh::visits wider = several::visits_of(patients, {"c", "a", "b"});
  const Eigen::ArrayXXd fitted = jh::predict_incidence(fit, reversed, wider, {3}, "death");
  const Eigen::ArrayXXd by_hand =
      jh::predict_incidence(several::model(), fit.parameters(), reversed, wider, {3}, "death");
  for (Index row = 0; row < usual.rows(); ++row) {
    CHECK(fitted(row, 0) == within(usual(row, 0), 1e-12));
    CHECK(by_hand(row, 0) == within(usual(row, 0), 1e-8));
  }
}

TEST_CASE("parameters by hand keep their markers when a patient's table lacks one") {
  const jh::joint_fit& fit = several::fit();
  const jh::subjects people = several::subjects_of({patients[1]}, several::causes);
  const jh::visits only_a = several::visits_of({patients[1]}, {"a"});
  const double usual = jh::predict_survival(fit, at_landmark(), so_far(), {3})(1, 0);
  CHECK(jh::predict_survival(fit, people, only_a, {3})(0, 0) == within(usual, 1e-8));
  CHECK(jh::predict_survival(several::model(), fit.parameters(), people, only_a, {3})(0, 0) == within(usual, 1e-8));
}

TEST_CASE("a fit's parameters choose their markers from a wider table") {
  const jh::joint_model open{.marker = {.random = jh::polynomial_basis(0)}};
  const jh::joint_fit fit = several::fit_of(several::sample(), open);
  const jh::visits wider = several::visits_of(patients, {"c", "b", "a"});
  CHECK(jh::predict_survival(open, fit.parameters(), at_landmark(), wider, {3})(0, 0) ==
        within(jh::predict_survival(fit, at_landmark(), so_far(), {3})(0, 0), 1e-8));
}

}  // namespace
}  // namespace several_predictions_tests
