// Calls that would give a plausible but meaningless number.
#include <cmath>
#include <concepts>
#include <jointhaz/jointhaz.hpp>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "pbc.hpp"
#include "support/check.hpp"

namespace misuse_tests {

TEST_CASE("a likelihood-ratio test needs the same times at risk and strata") {
  const table rows{JOINTHAZ_EXAMPLE_DATA "/cgd_episodes.csv"};
  const auto fit = [&](const Eigen::ArrayXd& start, const Eigen::ArrayXd& arm, const jh::covariate_choice& covariates) {
    return jh::fit_joint_model(
        jh::subjects::episodes(rows["id"], start, rows["stop"], rows["infection"], {arm, rows["age"]}, {"arm", "age"}),
        jh::event_model{.covariates = covariates, .strata = "arm"});
  };
  const jh::joint_fit smaller = fit(rows["start"], rows["interferon"], {});
  const Eigen::ArrayXd later = (rows["start"] > 0).select((rows["start"] + rows["stop"]) / 2, rows["start"]);
  CHECK_REFUSED(jh::likelihood_ratio_test(smaller, fit(later, rows["interferon"], {"age"})), "times at risk");
  CHECK_REFUSED(jh::likelihood_ratio_test(smaller, fit(rows["start"], (rows["age"] > 10).cast<double>(), {"age"})),
                "the covariate arm");
}

TEST_CASE("a likelihood-ratio test takes split rows as the same data") {
  const table rows = pbc::read("pbc_subjects");
  const auto stack = [](const Eigen::ArrayXd& first, const Eigen::ArrayXd& second) {
    return (Eigen::ArrayXd(2 * first.size()) << first, second).finished();
  };
  const Eigen::ArrayXd middle = rows["years"] / 2;
  const auto split = jh::subjects::episodes(stack(rows["id"], rows["id"]), stack(0 * middle, middle),
                                            stack(middle, rows["years"]), stack(0 * middle, rows["death"]));
  const jh::joint_fit larger = jh::fit_joint_model(pbc::subjects({"age"}));
  CHECK(jh::likelihood_ratio_test(jh::fit_joint_model(split), larger).statistic ==
        within(2 * (larger.log_likelihood() - jh::fit_joint_model(pbc::subjects({})).log_likelihood()), 1e-6));
}

TEST_CASE("a likelihood-ratio test needs the same family columns, functions and risk origin") {
  const Eigen::ArrayXd entries = (pbc::read("pbc_subjects")["years"] / 2).min(1.0);
  const jh::subjects subjects = pbc::subjects().with_entry(entries);
  const jh::visits visits = pbc::visits();
  const jh::joint_model plain{.marker = {.random = jh::polynomial_basis(0)},
                              .event = {.baseline = jh::baseline_family::gompertz(), .covariates = {}}};
  // make_input(setting) gives a model and its visits. The larger fit has the drug too.
  const auto test_drug = [&](const auto& make_input, double smaller_setting, double larger_setting) {
    const auto [smaller, smaller_visits] = make_input(smaller_setting);
    auto [larger, larger_visits] = make_input(larger_setting);
    larger.event.covariates = {"drug"};
    return jh::likelihood_ratio_test(jh::fit_joint_model(subjects, smaller_visits, smaller),
                                     jh::fit_joint_model(subjects, larger_visits, larger));
  };
  const auto with_limit = [&](double limit) {
    jh::joint_model model = plain;
    model.marker.family = jh::marker_family::detection_limit("limit");
    return std::pair{model, visits.with_covariates({Eigen::ArrayXd::Constant(visits.size(), limit)}, {"limit"})};
  };
  const auto with_transform = [&](double scale) {
    jh::joint_model model = plain;
    model.event.links = {jh::transformed(jh::link::value, [scale](double m) { return std::tanh(m / scale); })};
    return std::pair{model, visits};
  };
  const auto with_density = [&](double scale) {
    const auto log_density = [scale](auto y, auto eta, auto /*parameters*/) {
      return -std::log(scale) - (y - eta) * (y - eta) / (scale * scale);
    };
    jh::joint_model model = plain;
    model.marker.family = jh::marker_family::of("own", log_density);
    return std::pair{model, visits};
  };
  const auto with_origin = [&](double origin) {
    jh::joint_model model = plain;
    model.risk_origin = origin;
    return std::pair{model, visits};
  };
  CHECK(test_drug(with_limit, -0.5, -0.5).degrees_of_freedom == 1);
  CHECK_REFUSED(test_drug(with_limit, -0.5, -0.3), "limits");
  CHECK_REFUSED(test_drug(with_transform, 4, 8), "the same function");
  CHECK_REFUSED(test_drug(with_density, 1, 0.7), "family");
  CHECK_REFUSED(test_drug(with_origin, 0, 0.01), "risk_origin");
}

TEST_CASE("scoring refuses a cause that the table or the fit lacks") {
  const jh::subjects deaths = pbc::subjects({"drug", "age"});
  const jh::joint_fit two_causes = jh::fit_joint_model(pbc::subjects_by_cause());
  const jh::joint_fit named = jh::fit_joint_model(deaths, {.name = "death"});
  const Eigen::ArrayXd risks = pbc::read("pbc_subjects")["age"] / 100;
  CHECK_REFUSED(jh::score_predictions(two_causes, deaths, {}, 2, 5, "transplant"), "no cause", "transplant");
  CHECK_REFUSED(jh::score_predictions(two_causes, deaths, {}, 2, 5), "name the cause");
  CHECK_REFUSED(jh::cross_validate(two_causes, deaths, {}, {2}, {5}, "transplant"), "transplant");
  CHECK_REFUSED(jh::score_predictions(named, deaths, {}, 2, 5, "transplant"), "transplant");
  CHECK_REFUSED(jh::score_predictions(named, pbc::subjects_by_cause(), {}, 2, 5, "transplant"), "transplant");
  CHECK_REFUSED(jh::score_predictions(risks, deaths, 2, 5, "transplant"), "transplant");
  CHECK_REFUSED(jh::aalen_johansen(deaths, {5}, "transplant"), "transplant");
  CHECK_REFUSED(deaths.events("transplant"), "transplant");
  CHECK(jh::score_predictions(named, deaths, {}, 2, 5, "death").auc.estimate ==
        jh::score_predictions(jh::fit_joint_model(deaths), deaths, {}, 2, 5).auc.estimate);
}

TEST_CASE("a posterior draw has estimates, but no errors and no criteria") {
  const jh::joint_posterior posterior =
      jh::sample_posterior(pbc::subjects(), jh::event_model{}, {.draws = 12, .chains = 1}).accept_unconverged();
  const jh::fitted_model draw = posterior.at_draw(3);
  CHECK(draw.estimate("log_rho") == posterior.draws("log_rho")[3]);
  std::ostringstream file;
  CHECK_REFUSED(draw.standard_error("log_rho"), "at_draw");
  CHECK_REFUSED(draw.hazard_ratio("gamma[drug]"), "at_draw");
  CHECK_REFUSED(draw.log_likelihood(), "at_draw");
  CHECK_REFUSED(draw.aic(), "at_draw");
  CHECK_REFUSED(draw.bic(), "at_draw");
  CHECK_REFUSED(jh::wald_test(draw, "gamma[drug]"), "at_draw");
  CHECK_REFUSED(jh::tabulate_estimates(draw), "at_draw");
  CHECK_REFUSED(jh::bootstrap(draw, pbc::subjects(), {}, {}, {}), "at_draw");
  CHECK_REFUSED((jh::save(draw, file), 0), "at_draw");
}

TEST_CASE("the results of a temporary outlive it") {
  static_assert(std::same_as<decltype(std::declval<jh::joint_fit>().random_effects()), jh::random_effects>);
  static_assert(std::same_as<decltype(std::declval<jh::joint_posterior>().draws()), Eigen::MatrixXd>);
  static_assert(std::same_as<decltype(std::declval<jh::joint_fit&>().covariance()), const Eigen::MatrixXd&>);
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects());
  const jh::joint_fit robust = fit.robust();
  const Eigen::MatrixXd& covariance = fit.robust().covariance();
  std::vector<std::string> names;
  for (const std::string& name : jh::fit_joint_model(pbc::subjects()).names()) names.push_back(name);
  CHECK(names == fit.names());
  CHECK(covariance == robust.covariance());
}

TEST_CASE("a cluster's column may not enter the hazard by default") {
  const Eigen::ArrayXd centres = (pbc::read("pbc_subjects")["id"] / 20).floor();
  const jh::subjects subjects = pbc::subjects().with_covariate("centre", centres);
  CHECK_REFUSED(jh::fit_joint_model(subjects).robust("centre"), "centre", "in the hazard", "listed");
  CHECK(jh::fit_joint_model(subjects, {.covariates = {"drug"}}).robust("centre").covariance() ==
        jh::fit_joint_model(pbc::subjects()).robust(centres).covariance());
  CHECK(jh::fit_joint_model(subjects, {.covariates = {"drug", "centre"}}).robust("centre").clusters() == 16);
}

}  // namespace misuse_tests
