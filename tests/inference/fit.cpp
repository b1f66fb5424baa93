// Fits against exact maxima, and what a fit says when there is none.

#include <sstream>

#include "../support/studies.hpp"

namespace {

/// Tolerances are in standard errors, for the estimates, and relative, for the standard errors.
void check_fit(const std::string& name, const jh::joint_fit& fit, double tolerance = 2e-3,
               double in_log_likelihood = 1e-4) {
  INFO(name << ": " << fit.message());
  REQUIRE(fit.converged());
  const table rows = reference("fits");
  std::size_t checked = 0;
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    if (rows.text(i, "fit") != name) continue;
    std::string parameter = rows.text(i, "parameter");
    std::replace(parameter.begin(), parameter.end(), ';', ',');
    INFO(parameter);
    if (parameter == "log_likelihood") {
      CHECK(fit.log_likelihood() == within(rows.number(i, "estimate"), in_log_likelihood));
      continue;
    }
    const double error = rows.number(i, "standard_error");
    CHECK(fit.estimate(parameter) == within(rows.number(i, "estimate"), tolerance * error));
    CHECK(fit.standard_error(parameter) == relative(error, tolerance));
    ++checked;
  }
  CHECK(checked == fit.names().size());
}

void check_not_identified(const jh::joint_fit& fit, const std::vector<std::string>& expected) {
  INFO(fit.message());
  CHECK(fit.status() == jh::fit_status::not_identified);
  CHECK(fit.parameters_at_fault() == expected);
  CHECK_FAILS_WITH(jh::fit_error, fit.standard_error("log_lambda"), "did not converge", expected.back().c_str());
}

jh::joint_fit pbc_with(const std::vector<Eigen::ArrayXd>& columns, const std::vector<std::string>& names) {
  const table rows = pbc::read("pbc_subjects");
  return jh::fit_joint_model({rows["id"], rows["years"], rows["death"], columns, names}, pbc::visits());
}

}  // namespace

TEST_CASE("the exact maxima of the PBC trial") {
  check_fit("pbc_linear", pbc_fit());
  check_fit("pbc_adjusted", jh::fit_joint_model(pbc::subjects({"drug", "age", "female"}), pbc::visits(),
                                                {.marker = {.covariates = {"drug"}, .time_interactions = {"drug"}}}));
  check_fit("pbc_slope", jh::fit_joint_model(pbc::subjects(), pbc::visits(),
                                             {.event = {.links = {jh::link::value, jh::link::slope}}}));
}

TEST_CASE("a spline mean agrees with R's JM, which is itself approximate") {
  check_fit("pbc_spline",
            jh::fit_joint_model(pbc::subjects(), pbc::visits(),
                                {.marker = {.mean = jh::natural_spline_basis({0.0, 1.0, 4.0, 14.2})}}),
            0.1, 0.15);
}

TEST_CASE("without a marker the fit is survreg's") {
  check_fit("pbc", jh::fit_joint_model(pbc::subjects({"drug", "age", "female"})));
  const table lung = pbc::read("lung");
  check_fit("lung",
            jh::fit_joint_model(
                {lung["id"], lung["days"], lung["death"], std::vector{lung["age"], lung["sex"]}, {"age", "sex"}}));
}

TEST_CASE("a piecewise-constant baseline without covariates has the occurrence-exposure rates") {
  const table rows = pbc::read("pbc_subjects");
  const Eigen::ArrayXd years = rows["years"];
  const Eigen::ArrayXd entry = years / 3;
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects({}).with_entry(entry),
                                                {.baseline = jh::baseline_family::piecewise_constant({4})});
  const double late_deaths = (rows["death"] * (years >= 4).cast<double>()).sum();
  CHECK(fit.estimate("log_rate[1]") == within(std::log(late_deaths / (years.max(4) - entry.max(4)).sum()), 1e-4));
  CHECK(fit.standard_error("log_rate[1]") == relative(1 / std::sqrt(late_deaths), 1e-3));
}

TEST_CASE("row order, units and centring do not matter") {
  const table people = pbc::read("pbc_subjects");
  const table seen = pbc::read("pbc_visits");
  for (const auto& [time, marker, origin] : {std::array{365.25, 1e3, 1e5}, {3.2e7, 1e-9, 1e-6}, {1e-3, 1.0, -300.0}}) {
    CAPTURE(time, marker);
    const jh::joint_fit fit = jh::fit_joint_model(
        {people["id"].reverse(), time * people["years"].reverse(), people["death"].reverse(),
         1e4 + people["drug"].reverse()},
        {seen["id"].reverse(), time * seen["year"].reverse(), origin + marker * seen["bilirubin"].log().reverse()});
    REQUIRE(fit.converged());
    CHECK(fit.log_likelihood() + 140 * std::log(time) + 1945 * std::log(marker) ==
          within(pbc_fit().log_likelihood(), 1e-6));
    CHECK(fit.estimate("alpha") * marker == within(pbc_fit().estimate("alpha"), 1e-4));
    CHECK(fit.standard_error("gamma[x1]") == relative(pbc_fit().standard_error("gamma[drug]"), 1e-3));
  }
}

TEST_CASE("nor does the origin of a covariate of the marker") {
  const table people = pbc::read("pbc_subjects");
  const auto fit = [&](double origin) {
    return jh::fit_joint_model({people["id"], people["years"], people["death"], origin + people["drug"], {"drug"}},
                               pbc::visits(), {.marker = {.covariates = {"drug"}, .time_interactions = {"drug"}}});
  };
  CHECK(fit(1e6).log_likelihood() == within(fit(0).log_likelihood(), 1e-6));
}

TEST_CASE("richer models recover the parameters that generated them") {
  jh::joint_parameters truth{numbers({-3.5, -3, -2.5}),
                             numbers({0.4}),
                             numbers({0.6, 0.1}),
                             numbers({0.5, 0.2, -0.01}),
                             0.4,
                             Eigen::MatrixXd{{0.8, 0.04, 0}, {0.04, 0.04, -0.001}, {0, -0.001, 0.0004}}};
  const jh::joint_model model{.marker = {.mean = jh::polynomial_basis(2), .random = jh::polynomial_basis(2)},
                              .event = {.baseline = jh::baseline_family::piecewise_constant({2, 4}),
                                        .covariates = {"x1"},
                                        .links = {jh::link::value, jh::link::slope}}};
  const jh::simulated_study study = jh::simulate_study(
      model, truth, {250, {0, 1, 2, 3, 4, 5, 6}, 6.5, 0.03, 0.2, 0, Eigen::VectorXd::LinSpaced(250, -1, 1)}, 32);
  const jh::fit_options loose{jh::adaptive_gauss_hermite{1e-5}};
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model, loose);
  INFO(fit);
  REQUIRE(fit.converged());
  for (const auto& [name, value] : {std::pair{"alpha", 0.6},
                                    {"alpha_slope", 0.1},
                                    {"log_rate[2]", -2.5},
                                    {"beta[time^2]", -0.01},
                                    {"var[time^2]", 0.0004},
                                    {"sigma", 0.4}}) {
    CHECK(fit.estimate(name) == within(value, 3.3 * fit.standard_error(name)));
  }
}

TEST_CASE("under interval censoring and delayed entry the covariance is the inverse curvature") {
  const jh::simulated_study study = plain_study(200, 33);
  std::vector<jh::observation<>> seen;
  for (Eigen::Index i = 0; i < 200; ++i) {
    const jh::observation<>& exact = study.subjects.seen(i);
    const jh::observation<> coarse = exact.kind() == jh::censoring::none
                                         ? jh::interval_censored{std::floor(exact.time()), std::ceil(exact.time())}
                                         : exact;
    seen.push_back(i % 3 == 0 && coarse.time() >= 1 ? jh::delayed_entry{0.5, coarse} : coarse);
  }
  const jh::subjects people{Eigen::ArrayXi::LinSpaced(200, 1, 200), seen};
  for (const jh::marginal_policy policy : {jh::marginal_policy{}, {jh::laplace}}) {
    const jh::joint_fit fit = jh::fit_joint_model(people, study.visits, {}, {policy});
    REQUIRE(fit.converged());
    const jh::marginal_likelihood likelihood{people, study.visits, {}, {policy}};
    const Eigen::VectorXd theta = likelihood.to_vector(fit.parameters());
    CHECK(likelihood.log_likelihood(theta) == within(fit.log_likelihood(), 1e-6));
    Eigen::MatrixXd information(9, 9);
    for (Eigen::Index k = 0; k < 9; ++k) {
      const Eigen::VectorXd step = 1e-3 * Eigen::VectorXd::Unit(9, k);
      information.col(k) = (likelihood.log_likelihood_gradient(theta - step).gradient -
                            likelihood.log_likelihood_gradient(theta + step).gradient) /
                           2e-3;
    }
    CHECK(fit.standard_error("alpha") ==
          relative(std::sqrt(information.llt().solve(Eigen::VectorXd::Unit(9, 2))[2]), 2e-3));
  }
}

TEST_CASE("what the data cannot determine is named") {
  const table rows = pbc::read("pbc_subjects");
  check_not_identified(pbc_with({rows["age"], rows["drug"], rows["age"]}, {"age", "drug", "copy"}),
                       {"gamma[age]", "gamma[copy]"});
  check_not_identified(pbc_with({rows["drug"], 0.1 + 0 * rows["age"]}, {"drug", "site"}), {"gamma[site]"});
  check_not_identified(pbc_with({(1 - rows["death"]) * rows["drug"]}, {"spared"}), {"gamma[spared]"});
  check_not_identified(jh::fit_joint_model({rows["id"], rows["years"], 0 * rows["death"]}, pbc::visits()),
                       {"log_lambda", "log_rho", "alpha"});
  const jh::joint_fit empty_piece =
      jh::fit_joint_model(pbc::subjects(), {.baseline = jh::baseline_family::piecewise_constant({5, 14})});
  CHECK(empty_piece.parameters_at_fault() == std::vector<std::string>{"log_rate[2]"});
  CHECK(jh::fit_joint_model(pbc::subjects(), jh::visits{}).status() == jh::fit_status::not_identified);
  const jh::visits all_alike{{1, 1, 2}, {0, 0.5, 0}, {3, 3, 3}};
  CHECK_FAILS_WITH(jh::fit_error, jh::fit_joint_model(pbc::subjects(), all_alike).estimates(), "never varies", "alpha");
}

TEST_CASE("a B-spline mean without inner knots is the polynomial of its degree") {
  const auto fit = [](const jh::basis<>& mean) {
    return jh::fit_joint_model(pbc::subjects(), pbc::visits(), {.marker = {.mean = mean}});
  };
  const jh::joint_fit spline = fit(jh::bspline_basis({0, 15}, 2));
  const jh::joint_fit polynomial = fit(jh::polynomial_basis(2));
  CHECK(spline.log_likelihood() == within(polynomial.log_likelihood(), 1e-6));
  CHECK(spline.estimate("beta[intercept]") == within(polynomial.estimate("beta[intercept]"), 1e-4));
  CHECK(spline.estimate("beta[time1]") == within(7.5 * polynomial.estimate("beta[time]"), 1e-4));
  CHECK_REFUSED(fit(jh::area_under(jh::polynomial_basis(1))), "mean", "constant 1");
}

TEST_CASE("a fit that cannot be attempted is refused") {
  const std::vector<double> none;
  CHECK_REFUSED(jh::fit_joint_model({none, none, none}), "no subjects");
  CHECK_REFUSED(jh::fit_joint_model(pbc::subjects(), jh::event_model{}, {.max_iterations = -1}), "max_iterations",
                "-1");
  CHECK_REFUSED(jh::fit_joint_model(pbc::subjects(), {.covariates = {"dose"}}), "dose", "drug");
  const jh::marker_model flat{.mean = jh::polynomial_basis(0), .time_interactions = {"drug"}};
  CHECK_REFUSED(jh::fit_joint_model(pbc::subjects(), pbc::visits(), {flat}), "drug", "constant");
}

TEST_CASE("a variance at its boundary is reported as that") {
  jh::joint_parameters truth = pbc_maximum();
  truth.D = Eigen::MatrixXd{{1, 0}, {0, 0}};
  int boundaries = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const jh::simulated_study study = plain_study(150, seed, truth);
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits);
    INFO(fit.message());
    if (fit.converged()) continue;
    ++boundaries;
    REQUIRE(fit.status() == jh::fit_status::at_boundary);
    CHECK_FAILS_WITH(jh::fit_error, fit.estimate("alpha"), "boundary", "var[time]");
    const jh::joint_fit simpler =
        jh::fit_joint_model(study.subjects, study.visits, {.marker = {.random = jh::polynomial_basis(0)}});
    CHECK(fit.accept_boundary().log_likelihood() >= simpler.log_likelihood() - 1e-6);
    const Eigen::MatrixXd d = fit.accept_boundary().parameters().D;
    CHECK(d(1, 1) - d(0, 1) * d(0, 1) / d(0, 0) == within(0, 1e-9));  // The slope's variance given the intercept.
  }
  CHECK(boundaries >= 2);
}

TEST_CASE("with little or no variance in the slopes a fit still ends at the maximum, in few steps") {
  // These seeds give a saddle or a long flat ridge near the boundary.
  const std::vector<std::pair<double, std::uint64_t>> cases{{0, 5},   {0, 41},     {0, 69},   {0, 162},   {0, 190},
                                                            {0, 196}, {3e-4, 172}, {3e-4, 0}, {3e-4, 148}};
  for (const auto& [variance, seed] : cases) {
    jh::joint_parameters truth = pbc_maximum();
    truth.D = Eigen::MatrixXd{{1, 0}, {0, variance}};
    const jh::simulated_study study = plain_study(150, seed, truth);
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits);
    INFO(seed << ": " << fit.message());
    REQUIRE((fit.converged() || fit.status() == jh::fit_status::at_boundary));
    CHECK(fit.iterations() < 80);

    const jh::marginal_likelihood likelihood{study.subjects, study.visits};
    const Eigen::VectorXd& e = fit.last_iterate();
    const auto at = [&](double covariance, double slope_variance) {
      const Eigen::MatrixXd d{{e[7], covariance}, {covariance, slope_variance}};
      return likelihood.log_likelihood(
          likelihood.to_vector({e.head(2), e.segment(2, 1), e.segment(3, 1), e.segment(4, 2), e[6], d}));
    };
    const double best = at(e[8], e[9]);
    for (const double more : {1e-6, 1e-5, 1e-4}) CHECK(at(e[8], e[9] + more) < best + 2e-5);
    CHECK(at(e[8], e[8] * e[8] / e[7]) < best + 2e-5);  // The same covariance, at a correlation of 1.
  }
}

TEST_CASE("a third random effect that the data do not have is a boundary") {
  for (const std::uint64_t seed : {61U, 154U}) {
    const jh::simulated_study study = plain_study(120, seed);
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, {{.random = jh::polynomial_basis(2)}});
    INFO(fit.message());
    CHECK(fit.status() == jh::fit_status::at_boundary);
  }
}

TEST_CASE("subjects who are all alike are a boundary, and too few of them leave alpha undetermined") {
  jh::joint_parameters truth = pbc_maximum();
  truth.D.setZero();
  const jh::simulated_study alike = plain_study(150, 8, truth);
  CHECK(jh::fit_joint_model(alike.subjects, alike.visits).status() == jh::fit_status::at_boundary);
  const jh::simulated_study tiny = plain_study(12, 29);
  CHECK_FAILS_WITH(jh::fit_error, jh::fit_joint_model(tiny.subjects, tiny.visits).estimates(), "running to infinity",
                   "alpha");
}

TEST_CASE("one wild measurement does not derail the search") {
  const jh::simulated_study study = plain_study(2000, 39);
  std::vector<int> id;
  for (Eigen::Index i = 0; i < study.visits.size(); ++i) id.push_back(std::stoi(study.visits.id(i)));
  for (const double wild : {300.0, 1e5}) {
    Eigen::ArrayXd values = study.visits.values();
    values[values.size() - 20] = wild;
    const jh::visits measured{id, study.visits.times(), values};
    const jh::joint_model model{.marker = {.random = jh::polynomial_basis(0)}, .event = {.links = {}}};
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, measured, model).accept_boundary();
    INFO(fit.message());
    CHECK(fit.iterations() < 60);
    CHECK(fit.estimate("sigma") == relative(wild / std::sqrt(static_cast<double>(values.size())), 0.15));
  }
}

TEST_CASE("a very precise marker is fitted, and an exact one is a boundary") {
  jh::joint_parameters truth = pbc_maximum();
  truth.sigma = 1e-4;
  const jh::simulated_study precise = plain_study(200, 38, truth);
  const jh::joint_fit fit = jh::fit_joint_model(precise.subjects, precise.visits);
  INFO(fit.message());
  CHECK(fit.estimate("sigma") == within(1e-4, 3 * fit.standard_error("sigma")));
  CHECK(fit.standard_error("var[intercept]") == relative(fit.estimate("var[intercept]") * std::sqrt(2.0 / 200), 0.02));

  truth.sigma = 1e-300;
  CHECK_REFUSED(plain_study(200, 38, truth), "sigma");
  truth.sigma = 1e-30;
  const jh::simulated_study exact = plain_study(200, 38, truth);
  const jh::joint_fit unbounded = jh::fit_joint_model(exact.subjects, exact.visits);
  CHECK(unbounded.status() == jh::fit_status::at_boundary);
  CHECK(unbounded.parameters_at_fault() == std::vector<std::string>{"sigma"});
}

TEST_CASE("a callback follows the fit and can cancel it, and so can a limit") {
  std::vector<jh::fit_progress> seen;
  const auto until_third = [&](const jh::fit_progress& now) { return seen.emplace_back(now).iteration < 3; };
  const jh::joint_fit cancelled = jh::fit_joint_model(pbc::subjects(), pbc::visits(), {}, {.progress = until_third});
  CHECK(cancelled.status() == jh::fit_status::cancelled);
  REQUIRE(seen.size() == 4);
  CHECK(seen.back().log_likelihood > seen.front().log_likelihood);
  CHECK_FAILS_WITH(jh::fit_error, cancelled.log_likelihood(), "cancelled");
  CHECK(cancelled.last_iterate().allFinite());

  const jh::joint_fit limited = jh::fit_joint_model(pbc::subjects(), pbc::visits(), {}, {.max_iterations = 2});
  CHECK(limited.status() == jh::fit_status::iteration_limit);
  std::ostringstream text;
  text << limited;
  CHECK(text.str().find("NOT CONVERGED") != std::string::npos);
  CHECK(text.str().find("Estimate") == std::string::npos);
}

TEST_CASE("threads change no bit of a fit") {
  const jh::simulated_study study = plain_study(1100, 34);
  const jh::joint_fit one = jh::fit_joint_model(study.subjects, study.visits);
  const jh::joint_fit three = jh::fit_joint_model(study.subjects, study.visits, {}, {.threads = {3}});
  CHECK(one.estimates() == three.estimates());
  CHECK(one.covariance() == three.covariance());
}
