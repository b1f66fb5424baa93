// What is read from a fit.

#include <sstream>

#include "../support/studies.hpp"

TEST_CASE("intervals, criteria, tests and the printed table") {
  const jh::joint_fit& fit = pbc_fit();
  CHECK(fit.interval("alpha").upper == within(1.24039961 + 1.959964 * 0.09322727, 5e-4));
  CHECK(fit.hazard_ratio("alpha", 0.9).lower == within(std::exp(1.24039961 - 1.644854 * 0.09322727), 2e-3));
  CHECK(fit.interval("sigma").lower == within(0.34712627 * std::exp(-1.959964 * 0.00667222 / 0.34712627), 5e-5));
  CHECK(fit.aic() == within(2 * 1919.21307678 + 20, 1e-3));
  CHECK(fit.bic() == within(2 * 1919.21307678 + 10 * std::log(312), 1e-3));
  CHECK(fit.message() == "converged");
  CHECK_REFUSED(fit.estimate("beta"), "beta", "beta[time]");
  CHECK_REFUSED(fit.hazard_ratio("sigma"), "sigma");
  CHECK_REFUSED(fit.interval("alpha", 95), "level", "95");

  const jh::joint_fit richer =
      jh::fit_joint_model(pbc::subjects(), pbc::visits(), {.event = {.links = {jh::link::value, jh::link::slope}}});
  const jh::likelihood_ratio test = jh::likelihood_ratio_test(fit, richer);
  CHECK(test.statistic == within(2 * (1919.21307678 - 1914.51082482), 1e-3));
  CHECK(test.degrees_of_freedom == 1);
  CHECK(test.p_value == relative(std::erfc(std::sqrt(test.statistic / 2)), 1e-10));
  CHECK_REFUSED(jh::likelihood_ratio_test(richer, fit), "goes first", "11 and 10");
  CHECK_REFUSED(jh::likelihood_ratio_test(jh::fit_joint_model(pbc::subjects()), fit), "same data");

  std::ostringstream text;
  text << fit;
  for (const char* part : {"312 subjects, 140 events, 1945 visits", "-1919.213", "gamma[drug]", "1.240", "<0.0001",
                           "3.457", "; converged in", "p  Hazard ratio"}) {
    INFO(text.str() << "lacks " << part);
    CHECK(text.str().find(part) != std::string::npos);
  }
}

TEST_CASE("a fit gives each subject's hazard model and residuals") {
  const jh::joint_fit& fit = pbc_fit();
  const jh::joint_parameters p = fit.parameters();
  const Eigen::RowVectorXd b = fit.random_effects().mean.row(1);
  const jh::current_value_hazard by_hand{
      jh::proportional_hazard{jh::weibull<>::from_log_lambda(p.baseline[0], std::exp(p.baseline[1])), p.gamma[0]},
      jh::linear_marker{p.beta[0] + b[0], p.beta[1] + b[1]}, p.alpha[0]};
  CHECK(jh::survival(fit.hazard_model(1), 9) == relative(jh::survival(by_hand, 9), 1e-13));
  CHECK(jh::hazard(fit.hazard_model(1), 9) == relative(jh::hazard(by_hand, 9), 1e-13));
  CHECK(jh::quantile(fit.hazard_model(1), 0.5) == relative(jh::quantile(by_hand, 0.5), 1e-13));

  CHECK(jh::martingale_residuals(fit).sum() == within(0, 1e-2));
  CHECK(jh::cox_snell_residuals(fit).minCoeff() > 0);
  CHECK(jh::cox_snell_residuals(fit)[1] == relative(jh::cumulative_hazard(by_hand, fit.data().seen(1).time()), 0.1));
  const jh::joint_fit plain = jh::fit_joint_model(pbc::subjects());
  CHECK(jh::cox_snell_residuals(plain)[0] ==
        relative(jh::cumulative_hazard(plain.hazard_model(0), plain.data().seen(0).time()), 1e-12));

  const jh::visits measured = pbc::visits();
  const jh::visit_residuals residuals = jh::marker_residuals(fit, measured);
  REQUIRE(measured.id(3) == "2");
  CHECK(residuals.subject[3] == within(measured.values()[3] - by_hand.trajectory().value(measured.times()[3]), 1e-13));
  CHECK(residuals.population[3] == within(measured.values()[3] - p.beta[0] - p.beta[1] * measured.times()[3], 1e-13));
}

TEST_CASE("fits that are not nested are not compared") {
  const jh::subjects people = pbc::subjects({"drug", "age"});
  const auto fit = [&](const jh::event_model& model) { return jh::fit_joint_model(people, model); };
  const auto steps = jh::baseline_family::piecewise_constant({3, 6});
  CHECK_REFUSED(jh::likelihood_ratio_test(fit({.covariates = {}}), fit({.baseline = steps, .covariates = {"age"}})),
                "not nested", "log_lambda");

  const table rows = pbc::read("pbc_subjects");
  const jh::joint_fit in_months = jh::fit_joint_model({rows["id"], 12 * rows["years"], rows["death"], rows["age"]});
  CHECK_REFUSED(jh::likelihood_ratio_test(fit({.covariates = {}}), in_months), "same data");

  const jh::joint_fit curved = jh::fit_joint_model(
      pbc::subjects(), pbc::visits(), {.marker = {.mean = jh::polynomial_basis(4), .random = jh::polynomial_basis(0)}});
  CHECK_REFUSED(jh::likelihood_ratio_test(pbc_fit(), curved), "not nested", "random effects");
}

TEST_CASE("a fit without a marker says so") {
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects());
  std::ostringstream text;
  text << fit;
  CHECK(text.str().starts_with("Proportional-hazards model"));
  CHECK(text.str().find("Marker") == std::string::npos);
  CHECK_REFUSED(jh::marker_residuals(fit, pbc::visits()), "no marker");
  CHECK_REFUSED(jh::predict_survival(fit, {{1}, {2}, {0}, {{1}}, {"drug"}}, {{1}, {0}, {0.5}}, {7}), "no marker",
                "visits");
}
