// Robust errors, Wald tests, profile intervals and standardised residuals, against R (make_reporting.R).
#include <sstream>

#include "support/studies.hpp"

namespace reporting_tests {
namespace {

double from_r(const std::string& name) {
  static const table values = reference("reporting");
  Eigen::Index row = 0;
  while (values.text(row, "name") != name) ++row;
  return values.number(row, "value");
}

const table& people() {
  static const table rows = pbc::read("pbc_subjects");
  return rows;
}

Eigen::ArrayXd id_modulo(double divisor) {
  Eigen::ArrayXd values = people()["id"];
  for (double& x : values) x = std::fmod(x, divisor);
  return values;
}

jh::subjects patients() {
  const table& rows = people();
  return {rows["id"],
          rows["years"],
          rows["death"],
          {rows["drug"], rows["age"], rows["female"], id_modulo(20)},
          {"drug", "age", "female", "centre"}};
}

/// With age also as a factor of three levels.
jh::subjects banded() {
  const Eigen::ArrayXd age = people()["age"];
  return patients().with_factor("band", Eigen::ArrayXd{(age >= 45).cast<double>() + (age >= 55).cast<double>()});
}

const jh::event_model three_covariates{.covariates = {"drug", "age", "female"}};

const jh::joint_fit& weibull() {
  static const jh::joint_fit fit = jh::fit_joint_model(patients(), three_covariates);
  return fit;
}

/// The first 40 patients, who have the first rows of both tables.
struct small_study {
  table seen = pbc::read("pbc_visits");
  Eigen::Index rows = (seen["id"] <= 40).count();
  jh::subjects first{people()["id"].head(40), people()["years"].head(40), people()["death"].head(40)};
  jh::visits measured{seen["id"].head(rows), seen["year"].head(rows), seen["bilirubin"].head(rows).log()};

  [[nodiscard]] jh::joint_fit unlinked(int degree) const {
    return jh::fit_joint_model(first, measured,
                               {.marker = {.random = jh::polynomial_basis(degree)}, .event = {.links = {}}});
  }
};

void check_errors(const jh::joint_fit& fit, const std::string& prefix) {
  for (const std::string& name : three_covariates.covariates.names) {
    CHECK(fit.standard_error("gamma[" + name + "]") == relative(from_r(prefix + name), 1e-3));
  }
}

void check_profile(const jh::joint_fit& fit, const char* name, const std::string& in_r) {
  INFO(name);
  const jh::interval_estimate range = jh::profile_interval(fit, name);
  CHECK(range.estimate == fit.estimate(name));
  CHECK(range.lower == within(from_r(in_r + ".lower"), 1e-3 * fit.standard_error(name)));
  CHECK(range.upper == within(from_r(in_r + ".upper"), 1e-3 * fit.standard_error(name)));
}

std::string printed(const jh::joint_fit& fit) {
  std::ostringstream text;
  text << fit;
  return text.str();
}

}  // namespace

TEST_CASE("robust errors are those of survreg") {
  const jh::joint_fit& fit = weibull();
  check_errors(fit.robust(), "robust.");
  check_errors(fit.robust(id_modulo(20)), "clustered.");
  check_errors(fit.robust("centre"), "clustered.");
  check_errors(fit.robust(std::string{"centre"}).robust(), "robust.");
  check_errors(jh::fit_joint_model(patients().with_weights(1 + id_modulo(3)), three_covariates).robust(), "weighted.");
  CHECK(fit.robust().estimates() == fit.estimates());
  CHECK(fit.robust("centre").clusters() == 20);
  CHECK_FALSE(fit.is_robust());
  CHECK(printed(fit).find("Robust") == std::string::npos);
  CHECK(printed(fit.robust()).find("Robust (sandwich) standard errors, by subject") != std::string::npos);
  CHECK(printed(fit.robust("centre")).find("by 20 clusters") != std::string::npos);

  CHECK_REFUSED(fit.robust({1, 2, 3}), "cluster", "3", "312");
  CHECK_REFUSED(fit.robust(id_modulo(1)), "2 clusters", "1");
  CHECK_REFUSED(fit.robust("hospital"), "hospital", "centre");
  CHECK_REFUSED(jh::profile_interval(fit.robust(), "gamma[age]"), "robust");
  CHECK_REFUSED(jh::likelihood_ratio_test(fit, fit.robust()), "robust");
}

TEST_CASE("a robust joint fit has the sandwich of the likelihood's scores, and bands use it") {
  const jh::joint_fit robust = pbc_fit().robust();
  const jh::marginal_likelihood likelihood{pbc::subjects(), pbc::visits(), robust.model()};
  const Eigen::VectorXd theta = likelihood.to_vector(robust.parameters());
  const Eigen::MatrixXd influence = likelihood.information(theta).llt().solve(likelihood.scores(theta).transpose());
  CHECK(robust.standard_error("alpha") == relative(influence.row(3).norm(), 1e-3));
  CHECK(robust.standard_error("sigma") == relative(robust.estimate("sigma") * influence.row(6).norm(), 1e-3));

  // Entering each subject twice halves the model's variance. Clustered by subject, the sandwich is not misled.
  const table& rows = people();
  const auto twice = [&](const char* name) -> Eigen::ArrayXd { return rows[name].replicate(2, 1); };
  const jh::joint_fit doubled =
      jh::fit_joint_model({Eigen::ArrayXd::LinSpaced(624, 1, 624), twice("years"), twice("death")});
  const jh::joint_fit single = jh::fit_joint_model({rows["id"], rows["years"], rows["death"]});
  const auto width = [](const jh::fitted_model& fit) {
    const auto band = jh::predict_survival_band(fit, {{1}, {0}, {0}}, {}, {5}, 0.95);
    return band.upper(0, 0) - band.lower(0, 0);
  };
  CHECK(width(doubled.robust(twice("id"))) == relative(width(single.robust()), 1e-2));
  CHECK(width(doubled.robust()) == relative(width(single.robust()) / std::sqrt(2), 2e-2));
}

TEST_CASE("Wald tests are those from survreg's covariance") {
  const jh::joint_fit& fit = weibull();
  const std::vector<std::string> gammas{"gamma[drug]", "gamma[age]", "gamma[female]"};
  const jh::chi_squared_test pair = jh::wald_test(fit, {"gamma[drug]", "gamma[female]"});
  CHECK(pair.statistic == relative(from_r("wald.pair"), 1e-3));
  CHECK(pair.degrees_of_freedom == 2);
  CHECK(pair.p_value == relative(std::exp(-pair.statistic / 2), 1e-12));
  CHECK(jh::wald_test(fit, {"gamma[age]", "gamma[age]"}).statistic ==
        relative(jh::wald_test(fit, "gamma[age]").statistic, 1e-12));
  CHECK(jh::wald_test(fit.robust("centre"), gammas).statistic == relative(from_r("wald.clustered"), 1e-3));

  const jh::chi_squared_test factor =
      jh::wald_test(jh::fit_joint_model(banded(), {.covariates = {"drug", "band"}}), "gamma[band]");
  CHECK(factor.statistic == relative(from_r("wald.factor"), 1e-3));
  CHECK(factor.degrees_of_freedom == 2);

  const Eigen::MatrixXd redundant{{1, 0, -1}, {0, 0, 0}, {0, 1e-7, 1e-8}, {1, 10, 0}};
  const jh::chi_squared_test contrasts = jh::wald_test(fit, gammas, redundant, {0.2, 0, 0.5e-8, 0.7});
  CHECK(contrasts.statistic == relative(from_r("wald.contrasts"), 1e-3));
  CHECK(contrasts.degrees_of_freedom == 2);
  const Eigen::MatrixXd of_all{{0, 0, 1, 0, -1}, {0, 0, 0, 10, 1}};
  CHECK(jh::wald_test(fit, of_all, {0.2, 0.5}).statistic == relative(contrasts.statistic, 1e-10));

  CHECK_REFUSED(jh::wald_test(fit, gammas, redundant, {0.2, 0, 0.5e-8, 0.8}), "row 3", "0.8");
  CHECK_REFUSED(jh::wald_test(fit, gammas, redundant, {0.2}), "null_values", "1", "4");
  CHECK_REFUSED(jh::wald_test(fit, redundant), "contrasts", "3", "5");
  CHECK_REFUSED(jh::wald_test(fit, Eigen::MatrixXd::Zero(1, 5)), "no row");
  CHECK_REFUSED(jh::wald_test(fit, Eigen::MatrixXd::Constant(1, 5, not_a_number)), "contrasts", "nan");
  CHECK_REFUSED(jh::wald_test(fit, {"gamma[sex]"}), "gamma[sex]", "gamma[female]");
  CHECK_REFUSED(jh::wald_test(fit, std::vector<std::string>{}), "no names");
  CHECK_REFUSED(jh::wald_test(fit.robust(id_modulo(2)), gammas), "singular", "clusters");
  CHECK_REFUSED(jh::wald_test(pbc_fit(), {"var[time]"}), "var[time]", "boundary");
}

TEST_CASE("profile intervals are those of Poisson regressions and of a mixed model") {
  check_profile(weibull(), "log_lambda", "log_lambda");
  check_profile(weibull(), "log_rho", "log_rho");
  check_profile(weibull(), "gamma[female]", "female");
  const jh::joint_fit mixed = small_study{}.unlinked(0);
  check_profile(mixed, "sigma", "sigma");
  check_profile(mixed, "var[intercept]", "variance");
  check_profile(small_study{}.unlinked(1), "cov[intercept,time]", "covariance");
  CHECK_REFUSED(jh::profile_interval(mixed, "sigma", 95), "level", "95");
  CHECK_REFUSED(jh::profile_interval(mixed, "tau"), "tau");
}

TEST_CASE("a variance that the data cannot tell from 0 has a lower bound of 0") {
  // Four subjects are measured twice, at +-1 about their means. The likelihood is that of the means, whose variance is
  // v + sigma^2 / 2, times that of the differences.
  for (const double spread : {1.5, 0.5}) {
    const jh::visits measured{
        {1, 1, 2, 2, 3, 3, 4, 4},
        {0, 1, 0, 1, 0, 1, 0, 1},
        {spread + 1, spread - 1, spread - 1, spread + 1, 1 - spread, -1 - spread, -1 - spread, 1 - spread}};
    const auto level = jh::polynomial_basis(0);
    const jh::joint_fit fit = jh::fit_joint_model({{1, 2, 3, 4}, {2, 3, 5, 9}, {1, 1, 1, 0}}, measured,
                                                  {.marker = {.mean = level, .random = level}, .event = {.links = {}}});
    CHECK(fit.converged() == (spread > 1));
    const auto profile = [&](double v) {
      double best = -inf;
      for (int k = 100; k < 5000; ++k) {
        const double half = k * 1e-3;
        best = std::max(best, -2 * (std::log(half * (v + half)) + 1 / half + spread * spread / (v + half)));
      }
      return best;
    };
    const jh::interval_estimate range = jh::profile_interval(fit.accept_boundary(), "var[intercept]");
    CHECK(range.lower == 0);
    CHECK(2 * (profile(range.estimate) - profile(range.upper)) == within(3.841459, 1e-3));
  }
}

TEST_CASE("an association has no bounds if its marker may not vary between subjects") {
  const small_study study;
  const Eigen::ArrayXd ids = study.seen["id"].head(study.rows);
  const Eigen::ArrayXd y = draws{1}.array(study.rows, -1, 1) + 0.15 * (3 * ids).sin();
  const jh::joint_fit fit =
      jh::fit_joint_model(study.first, {ids, study.seen["year"].head(study.rows), y}, frailty_model());
  // With a variance of 0 every alpha has this likelihood, and it is not rejected.
  const auto count = static_cast<double>(study.rows);
  const double without = jh::fit_joint_model(study.first).log_likelihood() -
                         count / 2 * (1 + std::log(2 * std::numbers::pi * (y - y.mean()).square().mean()));
  REQUIRE(2 * (fit.log_likelihood() - without) < 3.84);
  const jh::interval_estimate range = jh::profile_interval(fit, "alpha");
  CHECK(range.lower == -inf);
  CHECK(range.upper == inf);
}

TEST_CASE("tests of proportional hazards are the score tests of a log-linear hazard") {
  const jh::event_model model{.covariates = {"drug", "age", "band"}};
  const jh::joint_fit fit = jh::fit_joint_model(banded(), model);
  const jh::proportional_hazards_tests tests = jh::proportional_hazards_test(fit);
  REQUIRE(tests.terms.size() == 3);
  for (std::size_t k = 0; k < 3; ++k) {
    CHECK(tests.terms[k].name == "gamma[" + model.covariates.names[k] + "]");
    CHECK(tests.terms[k].statistic == within(from_r("ph." + model.covariates.names[k]), 1e-3));
  }
  CHECK(tests.terms[2].degrees_of_freedom == 2);
  CHECK(tests.global.statistic == within(from_r("ph.global"), 1e-3));
  CHECK(tests.global.degrees_of_freedom == 4);
  CHECK(jh::proportional_hazards_test(fit.robust("centre")).global.statistic == within(from_r("ph.clustered"), 1e-3));
  CHECK(jh::proportional_hazards_test(fit, jh::time_basis::steps(3)).global.degrees_of_freedom == 8);

  const table& rows = people();
  const jh::subjects in_days =
      jh::subjects{rows["id"], 365 * rows["years"], rows["death"], {rows["drug"], 1975 - rows["age"]}, {"drug", "age"}}
          .with_factor("band", banded().labels("band"));
  CHECK(jh::proportional_hazards_test(jh::fit_joint_model(in_days, model)).global.statistic ==
        within(tests.global.statistic, 1e-3));

  const jh::event_model varying{.covariates = {"drug", "age"}, .varying_effects = {{"drug"}}};
  CHECK(jh::proportional_hazards_test(jh::fit_joint_model(patients(), varying)).terms.size() == 1);
  CHECK_REFUSED(jh::proportional_hazards_test(jh::fit_joint_model(patients(), {.covariates = {}})), "no covariate");
}

TEST_CASE("the test of a link agrees with a refit in which its association changes") {
  jh::joint_model model{.event = {.baseline = jh::baseline_family::gompertz(), .covariates = {"age"}}};
  const jh::subjects given = pbc::subjects({"age"});
  const jh::joint_fit fit = jh::fit_joint_model(given, pbc::visits(), model);
  const jh::proportional_hazards_tests tests = jh::proportional_hazards_test(fit);
  REQUIRE(tests.terms.size() == 2);
  CHECK(tests.terms[1].name == "alpha");
  model.event.links.push_back(jh::link::value.times(jh::polynomial_basis(1)));
  const jh::joint_fit refit = jh::fit_joint_model(given, pbc::visits(), model);
  // The two statistics differ by a term of the order of 1 / sqrt(events).
  CHECK(tests.terms[1].statistic == relative(jh::likelihood_ratio_test(fit, refit).statistic, 1 / std::sqrt(140)));
}

TEST_CASE("standardised residuals are those of nlme") {
  const small_study study;
  const jh::visit_residuals residuals = jh::standardised_marker_residuals(study.unlinked(1), study.measured);
  CHECK(residuals.subject[9] == within(from_r("residual.subject"), 1e-4));
  CHECK(residuals.population[9] == within(from_r("residual.population"), 1e-4));
}

}  // namespace reporting_tests
