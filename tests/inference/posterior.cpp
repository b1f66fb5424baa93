// The posterior, against Stan, quadrature, R's posterior and loo, and its own prior.
#include <jointhaz/detail/posterior/diagnostics.hpp>
#include <sstream>
#include <thread>

#include "pbc.hpp"
#include "support/allocations.hpp"
#include "support/calibration.hpp"
#include "support/check.hpp"

namespace posterior_tests {
namespace {

using Eigen::Index;

jh::subjects first_patients(Index count, double time_unit = 1, double drug_unit = 1) {
  const table rows = pbc::read("pbc_subjects");
  return {rows["id"].head(count),
          rows["years"].head(count) * time_unit,
          rows["death"].head(count),
          {rows["drug"].head(count) * drug_unit},
          {"drug"}};
}

jh::visits first_visits(Index count, double time_unit = 1, double marker_unit = 1) {
  const table rows = pbc::read("pbc_visits");
  const Index size = (rows["id"] <= static_cast<double>(count)).count();
  return {rows["id"].head(size), rows["year"].head(size) * time_unit, rows["bilirubin"].head(size).log() * marker_unit};
}

/// Under the priors of posterior.stan.
const jh::joint_posterior& small_posterior() {
  static const jh::joint_posterior posterior = jh::sample_posterior(
      first_patients(40), first_visits(40), {},
      {.draws = 2000,
       .chains = 2,
       .seed = 1,
       .priors = {{"log_lambda", jh::normal_prior{-4, 2}},
                  {"log_rho", jh::normal_prior{0, 0.5}},
                  {"gamma[drug]", jh::student_t_prior{4, 0, 1}},
                  {"alpha", jh::custom_prior{[](double alpha) { return -std::abs(alpha + 1) / 2; }, "laplace(-1, 2)"}},
                  {"beta*", jh::normal_prior{0, 2}},
                  {"sigma", jh::half_normal_prior{1}},
                  {"sd[intercept]", jh::half_student_t_prior{3, 1}},
                  {"sd[time]", jh::half_normal_prior{0.5}},
                  {"cor", jh::lkj_prior{1.5}}},
       .warm_up = 200});
  return posterior;
}

TEST_CASE("The posterior of 40 patients agrees with Stan's") {
  const table stan = reference("posterior_stan");
  const auto rows = small_posterior().summary();
  REQUIRE(std::ssize(rows) == stan.size());
  for (Index k = 0; k < stan.size(); ++k) {
    const jh::posterior_summary& row = nth(rows, k);
    INFO(row.name);
    CHECK(row.mean == within(stan.number(k, "mean"),
                             4 * std::hypot(stan.number(k, "mcse_mean"), row.sd / std::sqrt(row.bulk_ess))));
    CHECK(row.sd == relative(stan.number(k, "sd"), 0.12));
  }
  CHECK(small_posterior().integration_error() < 0.01);
}

TEST_CASE("True values have uniform ranks in the posteriors of small studies") {
  double count = 0;
  double mean = 0;
  double square = 0;
  for (std::uint64_t seed = 1; seed <= 16; ++seed) {
    for (const int rank : calibration::ranks(seed, 12, 2).value_or(std::vector<int>{})) {
      const double centred = (rank + 0.5) / (calibration::thinned_draws + 1) - 0.5;
      ++count;
      mean += centred;
      square += centred * centred;
    }
  }
  REQUIRE(count >= 140);
  CHECK(mean / count == within(0, 3.5 / std::sqrt(12 * count)));
  CHECK(square / count == within(1.0 / 12, 3.5 / std::sqrt(180 * count)));
}

TEST_CASE("R-hat, effective sizes, WAIC and leave-one-out are those of R") {
  const table expected = reference("posterior_diagnostics");
  Index next = 0;
  const auto check_next = [&](double value) {
    INFO(expected.text(next, "name"));
    CHECK(value == relative(expected.number(next++, "value"), 1e-9));
  };
  std::minstd_rand0 engine{1};
  const auto uniform = [&] { return static_cast<double>(engine()) / std::minstd_rand0::modulus; };
  for (const auto& [memory, offset] : {std::pair{-0.4, 0.0}, {0.5, 0.0}, {0.9, 1.0}}) {
    Eigen::MatrixXd chains(251, 4);
    for (Index chain = 0; chain < chains.cols(); ++chain) {
      double x = 0;
      for (Index draw = 0; draw < chains.rows(); ++draw) {
        if (uniform() < 0.8) x = memory * x - std::log(uniform());
        chains(draw, chain) = x + offset * static_cast<double>(chain + 1);
      }
    }
    const jh::detail::mixing found = jh::detail::mixing_judge{chains.size(), 4}(chains.data());
    for (const double value : {found.r_hat, found.bulk_ess, found.tail_ess}) check_next(value);
  }
  Eigen::MatrixXd logs(1000, 5);
  for (Index j = 0; j < logs.cols(); ++j) {
    for (Index draw = 0; draw < logs.rows(); ++draw)
      logs(draw, j) = std::log(uniform()) * static_cast<double>(j + 1) / 5;
  }
  const jh::predictive_accuracy loo = jh::leave_one_out(logs);
  for (const jh::predictive_accuracy& one : {jh::waic(logs), loo}) {
    for (const double value : {one.elpd, one.standard_error, one.effective_parameters}) check_next(value);
  }
  for (const double shape : loo.pareto_k) check_next(shape);
  CHECK(std::ssize(loo.unreliable) == (loo.pareto_k > 2.0 / 3).count());
  logs(3, 2) = -inf;
  CHECK_REFUSED(jh::waic(logs), "finite", "draw 3", "row 2");
}

TEST_CASE("A draw's pointwise values, predictions and simulations are those of its parameters") {
  const jh::joint_posterior& posterior = small_posterior();
  const jh::fitted_model drawn = posterior.at_draw(1234);
  CHECK(drawn.estimate("alpha") == posterior.draws("alpha")[1234]);
  const jh::marginal_likelihood likelihood{first_patients(40), first_visits(40)};
  const Eigen::ArrayXd each = likelihood.log_contributions(likelihood.to_vector(drawn.estimates()));
  const Eigen::MatrixXd logs = jh::pointwise_log_likelihood(posterior);
  for (Index row = 0; row < each.size(); ++row) CHECK(logs(1234, row) == within(each[row], 1e-4));

  const jh::subjects patient{{"A"}, {2.0}, {0}, {{1}}, {"drug"}};
  const jh::visits so_far{{"A", "A"}, {0, 1}, {0.5, 0.9}};
  const auto survival = [&](Index draw) {
    return jh::predict_survival(posterior.model(), posterior.at_draw(draw).parameters(), patient, so_far, {7})(0, 0);
  };
  const jh::prediction_band two = jh::predict_survival_band(posterior, patient, so_far, {7}, 0.5, {.draws = 2});
  CHECK(two.estimate(0, 0) == within((survival(0) + survival(1000)) / 2, 1e-7));
  CHECK(two.upper(0, 0) - two.lower(0, 0) == within(std::abs(survival(0) - survival(1000)) / 2, 1e-7));

  const jh::prediction_band marker = jh::predict_marker(posterior, patient, so_far, {1, 4}, {}, 0.95, {.draws = 50});
  const jh::prediction_band plugged =
      jh::predict_marker(jh::fit_joint_model(first_patients(40), first_visits(40)), patient, so_far, {1, 4});
  for (Index j = 0; j < 2; ++j) {
    CHECK(marker.lower(0, j) == within(plugged.lower(0, j), 0.15));
    CHECK(marker.upper(0, j) == within(plugged.upper(0, j), 0.15));
  }

  const jh::study_design plan{.visit_times = {0}, .follow_up = 5, .population = first_patients(40)};
  CHECK(jh::simulate_study(posterior, plan, 3).visits.size() == 40);
  CHECK_REFUSED(posterior.at_draw(2000), "draw", "2000");
}

TEST_CASE("A posterior prints its priors, and writes a CSV") {
  std::ostringstream text;
  text << small_posterior();
  for (const char* line : {"alpha ~ laplace(-1, 2)", "sd[time] ~ half_normal(0.5)", "cor ~ lkj(1.5)", "Tail ESS"})
    CHECK(text.str().find(line) != std::string::npos);
  std::ostringstream csv;
  jh::write_csv(small_posterior(), csv);
  CHECK(csv.str().starts_with(".chain,.iteration,.draw,\"log_lambda\","));
  CHECK(csv.str().find("\n2,1,1001,") != std::string::npos);
}

TEST_CASE("A saved posterior has the same draws, and is not taken for a fit") {
  std::stringstream file;
  jh::save(small_posterior(), file);
  const jh::posterior_draws loaded = jh::load_posterior(file);
  CHECK(loaded.draws() == small_posterior().draws());
  CHECK(loaded.priors() == small_posterior().priors());
  CHECK(loaded.r_hat("alpha") == small_posterior().r_hat("alpha"));
  file.seekg(0);
  CHECK_REFUSED(jh::load_model(file), "load_posterior");
  std::stringstream other;
  jh::save(jh::fit_joint_model(first_patients(40)), other);
  CHECK_REFUSED(jh::load_posterior(other), "load_model");
}

TEST_CASE("A penalised fit is the posterior's mode, and has one under separation or with no variance") {
  const jh::joint_fit plain = jh::fit_joint_model(pbc::subjects());
  const jh::joint_fit pulled =
      jh::fit_joint_model(pbc::subjects(), {}, {.priors = {{"gamma[drug]", jh::normal_prior{0.2, 0.1}}}});
  const double precision = std::pow(plain.standard_error("gamma[drug]"), -2);
  CHECK(pulled.estimate("gamma[drug]") ==
        within((precision * plain.estimate("gamma[drug]") + 20) / (precision + 100), 1e-3));
  CHECK(pulled.standard_error("gamma[drug]") == relative(1 / std::sqrt(precision + 100), 5e-3));
  CHECK(pulled.effective_parameters() == within(2 + precision / (precision + 100), 0.02));

  const table rows = pbc::read("pbc_subjects");
  const jh::subjects separated{rows["id"], rows["years"], rows["death"], {rows["death"]}, {"died"}};
  CHECK_FALSE(jh::fit_joint_model(separated).converged());
  std::ostringstream text;
  text << jh::fit_joint_model(separated, {}, {.priors = jh::prior_set::defaults()});
  CHECK(text.str().find("gamma[died] ~ normal(0, ") != std::string::npos);

  const jh::subjects people{{1, 2, 3, 4}, {2.0, 3.0, 4.0, 5.0}, {1, 1, 0, 1}};
  const jh::visits alike{{1, 1, 2, 2, 3, 3, 4, 4}, {0, 1, 0, 1, 0, 1, 0, 1}, {1, -1, -1, 1, 2, -2, -2, 2}};
  const jh::joint_model model{.marker = {.random = jh::polynomial_basis(0)}, .event = {.links = {}}};
  CHECK(jh::fit_joint_model(people, alike, model).status() == jh::fit_status::at_boundary);
  CHECK(jh::fit_joint_model(people, alike, model, {.priors = jh::prior_set::defaults()}).estimate("var[intercept]") >
        0.1);
  CHECK_REFUSED(jh::fit_joint_model(separated, {}, {.priors = {{"gamma*", jh::horseshoe_prior{}}}}), "horseshoe");
}

TEST_CASE("What rests on the likelihood's maximum refuses a fit with priors") {
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects(), {}, {.priors = jh::prior_set::defaults()});
  CHECK_REFUSED(jh::profile_interval(fit, "gamma[drug]"), "priors");
  CHECK_REFUSED(jh::proportional_hazards_test(fit), "priors");
  CHECK_REFUSED(jh::likelihood_ratio_test(jh::fit_joint_model(pbc::subjects(), {.covariates = {}}), fit), "priors");
}

TEST_CASE("The same seed gives the same draws on any threads, and too few cannot be read") {
  const auto sample = [](std::uint64_t seed, int threads) {
    return jh::sample_posterior(first_patients(30), first_visits(30), {},
                                {.draws = 36, .chains = 3, .seed = seed, .threads = {threads}, .warm_up = 50});
  };
  const jh::joint_posterior one = sample(1, 1);
  CHECK(one.status() == jh::posterior_status::not_mixed);
  CHECK_FAILS_WITH(jh::fit_error, one.mean("alpha"), "not mixed");
  CHECK_FAILS_WITH(jh::fit_error, jh::waic(one), "not mixed");
  CHECK(one.bulk_ess("alpha") < 300);
  CHECK(one.accept_unconverged().draws() == sample(1, 2).accept_unconverged().draws());
}

TEST_CASE("Sampling can be cancelled, and the callback's own error comes through") {
  const auto sample = [](const std::function<bool(const jh::sampling_progress&)>& progress) {
    return jh::sample_posterior(first_patients(30), {}, {.draws = 4'000'000, .threads = {2}, .progress = progress});
  };
  const jh::joint_posterior stopped = sample([caller = std::this_thread::get_id()](const jh::sampling_progress& now) {
    CHECK(std::this_thread::get_id() == caller);
    return now.draws == 0;
  });
  CHECK(stopped.status() == jh::posterior_status::cancelled);
  CHECK_FAILS_WITH(jh::fit_error, stopped.accept_unconverged().draws(), "cancelled");
  CHECK_FAILS_WITH(jh::fit_error, stopped.r_hat("log_rho"), "no draws");
  CHECK_REFUSED(sample([](const jh::sampling_progress&) -> bool { throw std::domain_error{"mine"}; }), "mine");
}

TEST_CASE("Bad priors and options are refused") {
  const auto with = [](const char* name, const jh::prior& prior) {
    return jh::sample_posterior(first_patients(30), first_visits(30), {}, {.priors = {{name, prior}}});
  };
  CHECK_REFUSED(with("alpa", jh::normal_prior{}), "alpa", "alpha");
  CHECK_REFUSED(with("alpha", jh::normal_prior{0, -1}), "alpha", "-1");
  CHECK_REFUSED(with("alpha", jh::half_normal_prior{}), "positive", "alpha");
  CHECK_REFUSED(with("cov*", jh::normal_prior{}), "lkj_prior");
  CHECK_REFUSED(with("error_cor", jh::lkj_prior{}), "error_cor");
  CHECK_REFUSED(with("sigma", jh::ridge_prior{}), "gammas and alphas", "sigma");
  CHECK_REFUSED(with("alpha", jh::custom_prior{}), "no function");
  CHECK_REFUSED(with("alpha", jh::custom_prior{[](double x) { return std::log(x); }}), "finite");
  CHECK_REFUSED(jh::sample_posterior(first_patients(30), {}, {.draws = 1001}), "multiple", "1001");
  CHECK_REFUSED(jh::sample_posterior(first_patients(30), {}, {.draws = 4'000'000'000}), "at most");
  CHECK(jh::sample_posterior(jh::subjects{{1, 2}, {1.0, 2.0}, {0, 0}}).status() ==
        jh::posterior_status::not_identified);
}

TEST_CASE("The default priors do not depend on the units") {
  const auto at_centre = [](double time, double drug, double marker) {
    const jh::log_posterior density{first_patients(30, time, drug), first_visits(30, time, marker)};
    Eigen::VectorXd values(density.size());
    density.to_estimates({density.centre().data(), 10}, {values.data(), 10});
    return values;
  };
  const Eigen::VectorXd plain = at_centre(1, 1, 1);
  const Eigen::VectorXd scaled = at_centre(365, 0.01, 50);
  Index k = 1;
  for (const double ratio : {1.0, 100.0, 0.02, 50.0, 50.0 / 365, 50.0, 2500.0, 2500.0 / 365, 2500.0 / 365 / 365}) {
    CHECK(scaled[k] == relative(ratio * plain[k], 1e-3));
    ++k;
  }
}

TEST_CASE("The default priors of a baseline on log time depend on neither its unit nor a covariate's origin") {
  const table trial = pbc::read("pbc_subjects");
  const auto penalised = [&](const jh::baseline_family& family, double time, double origin) {
    const jh::subjects people{trial["id"].head(40),
                              time * trial["years"].head(40),
                              trial["death"].head(40),
                              {origin + trial["age"].head(40)},
                              {"age"}};
    return jh::fit_joint_model(people, {.baseline = family}, {.priors = jh::prior_set::defaults()});
  };
  for (const jh::baseline_family& family :
       {jh::baseline_family::royston_parmar(2), jh::baseline_family::log_logistic(jh::multiplier::free)}) {
    const jh::joint_fit plain = penalised(family, 1, 0);
    const jh::joint_fit moved = penalised(family, 365, 2000);
    for (const std::string& name : {plain.names()[1], plain.names().back()})
      CHECK(moved.estimate(name) == within(plain.estimate(name), 1e-3 * plain.standard_error(name)));
  }
}

TEST_CASE("After its first call the log-posterior allocates nothing") {
  const jh::log_posterior density{pbc::subjects({"drug", "age"}),
                                  pbc::markers({"bilirubin", "albumin"}),
                                  {},
                                  {.priors = {{"alpha*", jh::horseshoe_prior{1}}}}};
  std::vector<double> x(density.centre().begin(), density.centre().end());
  std::vector<double> gradient(x.size());
  const double at_centre = density(x, gradient);
  x[0] += 0.1;
  double moved = 0;
  CHECK(allocations_in([&] { moved = density(x, gradient); }) == 0);
  CHECK(moved != at_centre);
}

/// Along a direction of about a standard deviation in each coordinate, away from the centre.
void check_gradient(const jh::log_posterior& density) {
  const Eigen::MatrixXd covariance = density.covariance();
  draws random{1};
  std::vector<double> x(static_cast<std::size_t>(density.size()));
  for (Index k = 0; k < density.size(); ++k)
    nth(x, k) = density.centre()[k] + random.uniform(-0.5, 0.5) * std::sqrt(covariance(k, k));
  std::vector<double> gradient(x.size());
  const double value = density(x, gradient);
  for (Index k = 0; k < density.size(); ++k) {
    const double sd = std::sqrt(covariance(k, k));
    std::vector<double> moved = x;
    nth(moved, k) += 1e-4 * sd;
    const double above = density(moved);
    nth(moved, k) -= 2e-4 * sd;
    INFO(nth(density.names(), k));
    CHECK(nth(gradient, k) * sd == within((above - density(moved)) / 2e-4, 5e-3));
  }
  CHECK(density(x, gradient) == value);
}

TEST_CASE("The log-posterior's gradient is that of its values, under every kind of coordinate") {
  const jh::subjects people = pbc::subjects({"drug", "age"});
  check_gradient({people,
                  pbc::markers(),
                  {.correlated_errors = true},
                  {.priors = {{"alpha*", jh::horseshoe_prior{}},
                              {"gamma*", jh::ridge_prior{}},
                              {"log_lambda", jh::normal_prior{-5, 3}},
                              {"*var[albumin:time]", jh::half_normal_prior{1e-3}}}}});
  check_gradient({people,
                  pbc::markers(),
                  {.event = {.baseline = jh::baseline_family::penalised_spline(), .links = {}},
                   .covariance = jh::covariance_structure::low_rank(2)}});
}

/// Each correlation of a K by K matrix has the variance 1 / (2 shape + K - 1).
TEST_CASE("Data with no weight leave the LKJ, ridge and horseshoe priors") {
  const Eigen::ArrayXd weights = Eigen::ArrayXd::Constant(4, 1e-12);
  const jh::subjects four{
      {1, 2, 3, 4}, {1.0, 2.0, 3.0, 4.0}, {1, 0, 1, 1}, {{0, 1, 1, 0}, {50, 60, 40, 70}}, {"drug", "age"}};
  const jh::visits once{
      {1, 2, 3, 4}, {0, 0, 0, 0}, {{1, 2, 3, 5}, {2, 1, 4, 3}, {3, 5, 1, 2}}, {"bilirubin", "albumin", "prothrombin"}};
  const jh::joint_posterior prior =
      jh::sample_posterior(
          four.with_weights(weights), once,
          {.marker = {.mean = jh::polynomial_basis(0), .random = jh::polynomial_basis(0)}, .event = {.links = {}}},
          {.draws = 1500,
           .chains = 1,
           .priors = {{"cor", jh::lkj_prior{1}},
                      {"log_rho", jh::normal_prior{0, 0.1}},
                      {"gamma[drug]", jh::ridge_prior{1e-3}},
                      {"gamma[age]", jh::horseshoe_prior{1e-4}}},
           .warm_up = 200,
           .target_acceptance = 0.8})
          .accept_unconverged();
  const auto of = [&](const std::string& name) { return prior.draws(name); };
  for (const auto& [a, b] :
       {std::pair{"bilirubin:intercept", "albumin:intercept"}, {"albumin:intercept", "prothrombin:intercept"}}) {
    const Eigen::ArrayXd squares = of(std::string{"cov["} + a + "," + b + "]").square() /
                                   of(std::string{"var["} + a + "]") / of(std::string{"var["} + b + "]");
    CHECK(squares.mean() == within(0.25, 0.035));
  }
  CHECK((of("tau[gamma[drug]]") < 1e-3).cast<double>().mean() == within(0.5, 0.06));
  CHECK((of("lambda[gamma[age]]") < 1).cast<double>().mean() == within(0.5, 0.06));
  CHECK((of("gamma[drug]") / of("tau[gamma[drug]]")).square().mean() == relative(4, 0.2));  // Its SD is about 1 / 2.
}

}  // namespace
}  // namespace posterior_tests
