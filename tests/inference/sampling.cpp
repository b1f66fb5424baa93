// Quasi-Monte Carlo over the random effects: against quadrature where both can go, and against brute force beyond.
#include <variant>

#include "support/several.hpp"

namespace sampling_tests {
namespace {

using several::causes;
using several::markers;

/// Death sees a random quadratic and a random line, and dropout sees the line: five dimensions.
jh::joint_model five_dimensions() {
  return {.markers = {{.name = "a", .random = jh::polynomial_basis(2)}, {.name = "b"}},
          .events = {{.name = "death", .covariates = {"x"}}, {.name = "dropout", .covariates = {"w"}, .links = {"b"}}},
          .covariance = jh::covariance_structure::diagonal()};
}

oracle::by_name truth() {
  return {
      {"death:log_lambda", -3},    {"death:log_rho", 0.2},       {"death:gamma[x]", -0.4},  {"death:alpha[a]", 0.7},
      {"death:alpha[b]", -0.4},    {"dropout:log_lambda", -2.5}, {"dropout:log_rho", 0},    {"dropout:gamma[w]", -0.5},
      {"dropout:alpha[b]", 0.6},   {"a:beta[intercept]", 0.5},   {"a:beta[time]", 0.2},     {"a:sigma", 0.3},
      {"b:beta[intercept]", -0.3}, {"b:beta[time]", -0.1},       {"b:sigma", 0.5},          {"var[a:intercept]", 0.6},
      {"var[a:time]", 0.09},       {"var[a:time^2]", 0.004},     {"var[b:intercept]", 0.5}, {"var[b:time]", 0.09}};
}

oracle::joint_model brute_force() {
  return {{{"a", oracle::powers(1), oracle::powers(2)}, {"b"}},
          {{"death", {{"a"}, {"b"}}, oracle::weibull, {"x"}}, {"dropout", {{"b"}}, oracle::weibull, {"w"}}},
          {},
          truth()};
}

several::people drawn(Eigen::Index size) {
  return several::people_of(jh::simulate_study(five_dimensions(), {.named = truth()}, several::design_for(size), 3));
}

jh::marginal_likelihood likelihood_of(const several::people& all, const jh::marginal_options& options = {},
                                      const jh::joint_model& model = five_dimensions()) {
  return {several::subjects_of(all, causes), several::visits_of(all, markers), model, options};
}

/// Seen twice, and then followed to time 1.5.
oracle::person patient(int cause) {
  return {{{"x", 1}, {"w", 0.3}}, 1.5, 1.5, cause, {{0, {{"a", 1.2}, {"b", 0.1}}}, {1, {{"a", 1.9}, {"b", 0.6}}}}};
}

TEST_CASE("five dimensions agree with brute force") {
  several::people all{patient(0), patient(1), patient(2)};
  all[2].entry = 0.5;
  const jh::marginal_likelihood likelihood = likelihood_of(all);
  const Eigen::VectorXd theta = likelihood.to_vector({.named = truth()});
  const Eigen::ArrayXd each = likelihood.log_contributions(theta);
  for (Eigen::Index row = 0; row < 3; ++row)
    CHECK(each[row] == within(brute_force().log_likelihood(nth(all, row)), 2e-3));

  const jh::random_effects found = likelihood.posterior(theta);
  const oracle::effects_measure expected = brute_force().posterior(all[1]);
  for (Eigen::Index k = 0; k < 5; ++k) {
    CHECK(found.mean(1, k) == within(expected.mean[k], 1e-3 * std::sqrt(expected.covariance(k, k))));
    CHECK(found.covariance(1, 6 * k) == relative(expected.covariance(k, k), 2e-3));
  }
}

TEST_CASE("predictions in five dimensions agree with brute force") {
  const oracle::person who = patient(0);
  const oracle::joint_model exact = brute_force();
  const double expected = exact.times_outcome(exact.given_visits(who), who, 2.5, 0).mass / exact.posterior(who).mass;
  const jh::subjects subject{{1}, {1.5}, {0}, {{1}, {0.3}}, {"x", "w"}};
  const jh::visits seen = several::visits_of({who}, markers);
  const jh::joint_parameters given{.named = truth()};
  CHECK(jh::predict_survival(five_dimensions(), given, subject, seen, {2.5})(0, 0) == within(expected, 1e-3));
}

TEST_CASE("sampling agrees with quadrature under windows and delayed entry") {
  several::people all{several::sample().begin(), several::sample().begin() + 12};
  all[1].entry = all[1].lower / 2;
  all[2].cause = 1;
  all[2].upper = all[2].lower + 0.5;
  const jh::marginal_likelihood grid = likelihood_of(all, {}, several::model());
  const jh::marginal_likelihood sampled = likelihood_of(all, {jh::quasi_monte_carlo{}}, several::model());
  oracle::by_name values = several::truth();
  values["death:alpha[b]"] = 0;  // A direction vanishes here, so differences must not span the point.
  values["dropout:alpha[b]"] = 0;
  for (const oracle::by_name& at : {several::truth(), values}) {
    const Eigen::VectorXd theta = grid.to_vector({.named = at});
    const jh::marginal_gradient expected = grid.log_likelihood_gradient(theta);
    const jh::marginal_gradient found = sampled.log_likelihood_gradient(theta);
    const Eigen::MatrixXd information = grid.information(theta);
    const Eigen::MatrixXd differences = sampled.information(theta);
    CHECK(found.log_likelihood == within(expected.log_likelihood, 2e-3));
    for (Eigen::Index k = 0; k < theta.size(); ++k) {
      CHECK(found.gradient[k] == within(expected.gradient[k], 3e-3 * std::sqrt(std::abs(information(k, k)))));
      CHECK(differences(k, k) == relative(information(k, k), 0.03));
    }
  }
}

TEST_CASE("a sampled fit is within its reported error of the exact one") {
  const jh::joint_fit& exact = several::fit();
  const jh::joint_fit sampled =
      several::fit_of(several::sample(), several::model(), {.quadrature = jh::quasi_monte_carlo{128}});
  const jh::integration_error reported = sampled.integration_error();
  double largest = 0;
  for (const std::string& name : exact.names()) {
    largest = std::max(largest, std::abs(sampled.estimate(name) - exact.estimate(name)) / exact.standard_error(name));
    CHECK(sampled.standard_error(name) == relative(exact.standard_error(name), 0.01));
  }
  CHECK(largest < reported.estimates);
  CHECK(largest > reported.estimates / 10);
  CHECK(sampled.log_likelihood() == within(exact.log_likelihood(), reported.log_likelihood));
  CHECK((jh::martingale_residuals(sampled) - jh::martingale_residuals(exact)).abs().maxCoeff() < 0.01);
}

TEST_CASE("a score test under sampling agrees with quadrature's") {
  const several::people all{several::sample().begin(), several::sample().begin() + 160};
  const jh::joint_model model =
      GENERATE(jh::joint_model{.marker = {.random = jh::polynomial_basis(0)}}, several::model());
  const auto statistic = [&](const jh::marginal_policy& rule) {
    return jh::proportional_hazards_test(several::fit_of(all, model, {.quadrature = rule})).global.statistic;
  };
  CHECK(statistic(jh::quasi_monte_carlo{256}) == relative(statistic(jh::adaptive_gauss_hermite{}), 0.02));
}

TEST_CASE("quadrature reports its error too") {
  const jh::joint_fit& exact = several::fit();
  CHECK(exact.integration_error().estimates < 1e-5);
  CHECK(exact.integration_error().log_likelihood < 1e-5);
  const jh::joint_fit rough = several::fit_of(several::sample(), several::model(), {.quadrature = jh::laplace});
  double largest = 0;
  for (const std::string& name : exact.names())
    largest = std::max(largest, std::abs(rough.estimate(name) - exact.estimate(name)) / rough.standard_error(name));
  CHECK(rough.integration_error().estimates == relative(largest, 0.1));
}

TEST_CASE("the default rule samples beyond four dimensions, and says so") {
  const several::people all = drawn(128);
  const jh::joint_fit fit = several::fit_of(all, five_dimensions());
  REQUIRE(fit.converged());
  CHECK(std::holds_alternative<jh::quasi_monte_carlo>(fit.quadrature()));
  CHECK(fit.integration_error().estimates < jh::integration_error::target);
  CHECK(several::has(several::printed(fit), "Sampled in 5 dimensions"));
  CHECK(fit.estimate("death:alpha[a]") == within(0.7, 3 * fit.standard_error("death:alpha[a]")));
  CHECK(jh::martingale_residuals(fit, "death").sum() == within(0, 0.01));  // It is the score of log lambda.
  const double mean_hazard = jh::cox_snell_residuals(fit).mean();
  CHECK(jh::randomised_cox_snell_residuals(fit, 1).mean() == within(mean_hazard, 0.05));
}

TEST_CASE("sampling depends on the seed, and on neither threads nor the order of rows") {
  several::people all = drawn(100);
  const auto gradient = [&](int threads, std::uint64_t seed) {
    const jh::marginal_likelihood likelihood =
        likelihood_of(all, {jh::quasi_monte_carlo{64, seed}, jh::threads{threads}});
    return likelihood.log_likelihood_gradient(likelihood.to_vector({.named = truth()}));
  };
  const jh::marginal_gradient first = gradient(1, 0);
  CHECK(gradient(3, 0).log_likelihood == first.log_likelihood);
  CHECK(gradient(3, 0).gradient == first.gradient);
  CHECK(std::abs(gradient(1, 1).log_likelihood - first.log_likelihood) > 1e-6);
  std::reverse(all.begin(), all.end());
  for (oracle::person& one : all) std::reverse(one.visits.begin(), one.visits.end());
  CHECK(gradient(1, 0).log_likelihood == within(first.log_likelihood, 1e-8));
  CHECK((gradient(1, 0).gradient - first.gradient).cwiseAbs().maxCoeff() < 1e-6);
}

TEST_CASE("a sampled fit can be cancelled, and a bad rule is refused") {
  const several::people all = drawn(40);
  const auto stop = [](const jh::fit_progress& now) { return now.iteration < 2; };
  CHECK(several::fit_of(all, five_dimensions(), {.progress = stop}).status() == jh::fit_status::cancelled);
  CHECK_REFUSED(likelihood_of(all, {jh::quasi_monte_carlo{1000}}), "nodes", "power of 2", "1000");
  CHECK_REFUSED(likelihood_of(all, {jh::quasi_monte_carlo{-16}}), "nodes", "-16");
  CHECK_REFUSED(likelihood_of(all, {jh::laplace}), "at most 4", "there are 5", "quasi_monte_carlo");
}

}  // namespace
}  // namespace sampling_tests
