// Markers that determine the random effects almost exactly, or leave them far from normal, are not diagnosed as flat.
#include <boost/math/quadrature/trapezoidal.hpp>
#include <cmath>
#include <jointhaz/jointhaz.hpp>
#include <string>
#include <vector>

#include "support/check.hpp"

namespace informative_markers_tests {
namespace {

using Eigen::Index;
using Eigen::VectorXd;
using family = jh::marker_family;

constexpr Index subject_count = 150;
using named_values = decltype(jh::joint_parameters::named);

/// The marker has a random intercept, and a random slope if `degree` is 1. `named` adds to the parameters.
jh::simulated_study simulate(const family& measurements, int degree, named_values named, std::uint64_t seed) {
  named.insert({{"log_lambda", -2.5}, {"log_rho", 0}, {"alpha", 0.15}, {"beta[time]", -0.1}});
  if (degree > 0) named.insert({{"var[time]", 0.04}, {"cov[intercept,time]", 0}});
  return jh::simulate_study({.marker = {.random = jh::polynomial_basis(degree), .family = measurements}},
                            {.named = named}, {.size = subject_count, .visit_times = {0, 1, 2, 3, 4}, .follow_up = 5},
                            seed);
}

jh::simulated_study simulate_counts(int degree, std::uint64_t seed) {
  return simulate(family::poisson(), degree, {{"beta[intercept]", 6}, {"var[intercept]", 10}}, seed);
}

/// Along column k of the covariance, scaled to move parameter k by its standard error, the curvature must be 1.
/// This takes it from values of the log-likelihood, which owe nothing to the scores or to Louis's identity.
void check_standard_errors(const jh::joint_fit& fit, const jh::visits& visits) {
  constexpr double step = 0.1;
  const jh::marginal_likelihood likelihood{fit.data(), visits, fit.model()};
  const auto get_log_likelihood = [&](const VectorXd& move) {
    jh::joint_parameters parameters;
    for (Index k = 0; const std::string& name : fit.names()) parameters.named[name] = fit.estimate(name) + move[k++];
    return likelihood.log_likelihood(likelihood.to_vector(parameters));
  };
  const double maximum = get_log_likelihood(VectorXd::Zero(likelihood.size()));
  for (Index k = 0; const std::string& name : fit.names()) {
    const VectorXd move = step / fit.standard_error(name) * fit.covariance().col(k++);
    const double above = get_log_likelihood(move);
    const double below = get_log_likelihood(-move);
    CAPTURE(name);
    CHECK((2 * maximum - above - below) / (step * step) == within(1, 5e-3));
    CHECK((above - below) / (2 * step) == within(0, 5e-3));
  }
}

TEST_CASE("Poisson counts from 0 to a million converge, with the likelihood's standard errors") {
  const int degree = GENERATE(0, 1);
  const std::uint64_t seed = GENERATE(1U, 2U, 3U);
  CAPTURE(degree, seed);
  const jh::simulated_study study = simulate_counts(degree, seed);
  const jh::joint_fit fit = jh::fit_joint_model(
      study.subjects, study.visits, {.marker = {.random = jh::polynomial_basis(degree), .family = family::poisson()}});
  REQUIRE(fit.converged());
  CHECK(fit.iterations() < 20);
  check_standard_errors(fit, study.visits);
}

TEST_CASE("the information for large counts is that of direct integration over each subject's log mean") {
  const std::vector<double> counts{0, 1, 7, 90, 2500, 40'000, 1e6, 3e8};
  const Eigen::ArrayXd ids = Eigen::ArrayXd::LinSpaced(8, 1, 8);
  const auto constant = jh::polynomial_basis(0);
  const jh::marginal_likelihood likelihood{
      jh::subjects{ids, ids, Eigen::ArrayXd::Ones(8)},
      jh::visits{ids, Eigen::ArrayXd::Zero(8), counts},
      {.marker = {.mean = constant, .random = constant, .family = family::poisson()}, .event = {.links = {}}}};
  constexpr double mean = 6;
  constexpr double variance = 36;
  // With the log mean as the missing datum, Louis's identity gives 1 / variance - var(eta | y) / variance^2.
  double expected = 0;
  for (const double count : counts) {
    const double centre = std::log(count + 1);
    const double reach = count < 10 ? 60 : 12 / std::sqrt(count);
    const auto integrate_power = [&](int power) {
      const auto integrand = [&](double x) {
        const double log_prior = -std::pow(centre + x - mean, 2) / (2 * variance);
        return std::pow(x, power) * std::exp(count * x - (count + 1) * std::expm1(x) + log_prior);
      };
      return boost::math::quadrature::trapezoidal(integrand, -reach, reach, 1e-10);
    };
    const double shift = integrate_power(1) / integrate_power(0);
    expected += 1 / variance - (integrate_power(2) / integrate_power(0) - shift * shift) / (variance * variance);
  }
  const VectorXd theta = likelihood.to_vector(
      {.named = {{"log_lambda", -1}, {"log_rho", 0}, {"beta[intercept]", mean}, {"var[intercept]", variance}}});
  REQUIRE(likelihood.names()[2] == "beta[intercept]");
  CHECK(likelihood.information(theta)(2, 2) == relative(expected, 1e-4));
}

TEST_CASE("a negative binomial on large Poisson counts reaches the Poisson's likelihood or a higher one") {
  const int degree = GENERATE(0, 1);
  const std::uint64_t seed = GENERATE(1U, 2U, 3U);
  CAPTURE(degree, seed);
  const jh::simulated_study study = simulate_counts(degree, seed);
  const auto fit_family = [&](const family& measurements) {
    return jh::fit_joint_model(study.subjects, study.visits,
                               {.marker = {.random = jh::polynomial_basis(degree), .family = measurements}});
  };
  const jh::joint_fit poisson = fit_family(family::poisson());
  const jh::joint_fit fit = fit_family(family::negative_binomial());
  CHECK(fit.iterations() < 60);
  if (fit.converged()) {
    CHECK(fit.log_likelihood() > poisson.log_likelihood() - 1e-3);
    CHECK(fit.standard_error("beta[intercept]") == relative(poisson.standard_error("beta[intercept]"), 5e-3));
  } else {
    CHECK(fit.status() == jh::fit_status::at_boundary);
    CHECK(fit.parameters_at_fault() == std::vector<std::string>{"size"});
  }
}

TEST_CASE("other precise families converge, with the likelihood's standard errors") {
  struct precise_family {
    family measurements;
    named_values named;
  };
  const std::vector<precise_family> cases{{family::negative_binomial(), {{"beta[intercept]", 9}, {"size", 1000}}},
                                          {family::binomial(1e6), {}},
                                          {family::binomial(1e8), {}},
                                          {family::probit(1e6), {{"var[intercept]", 1}}},
                                          {family::gamma(), {{"shape", 1e6}}}};
  auto [measurements, named] = cases[GENERATE(0U, 1U, 2U, 3U, 4U)];
  CAPTURE(static_cast<int>(measurements.kind()));
  named.insert({{"beta[intercept]", 0}, {"var[intercept]", 4}});
  const jh::simulated_study study = simulate(measurements, 1, named, 1);
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, {.marker = {.family = measurements}});
  REQUIRE(fit.converged());
  check_standard_errors(fit, study.visits);
}

TEST_CASE("a covariate that separates the events is still diagnosed beside large counts") {
  const jh::simulated_study study = simulate_counts(1, 1);
  std::vector<double> is_censored;
  for (Index row = 0; row < subject_count; ++row) is_censored.push_back(study.subjects.cause(row) == 0 ? 1 : 0);
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects.with_covariate("censored", is_censored), study.visits,
                                                {.marker = {.family = family::poisson()}});
  CHECK(fit.status() == jh::fit_status::not_identified);
  CHECK(fit.parameters_at_fault() == std::vector<std::string>{"gamma[censored]"});
}

TEST_CASE("a sampled fit of a tumour curve agrees with quadrature") {
  const auto log_size = [](auto t, auto p) { return p[0] + log(exp(-t * exp(p[1])) + exp(t * exp(p[2])) - 1.0); };
  const jh::joint_model model{
      .marker = {.curve = jh::nonlinear_curve{log_size, {{"start", 4}, {"shrinkage", 0}, {"growth", -0.5}}}},
      .event = {.links = {}},
      .covariance = jh::covariance_structure::diagonal()};
  const jh::joint_parameters truth{.named = {{"log_lambda", -0.5},
                                             {"log_rho", 0},
                                             {"beta[start]", 3.7},
                                             {"beta[shrinkage]", -1},
                                             {"beta[growth]", -1},
                                             {"sigma", 0.14},
                                             {"var[start]", 0.3},
                                             {"var[shrinkage]", 2},
                                             {"var[growth]", 0.9}}};
  const jh::simulated_study study = jh::simulate_study(
      model, truth, {.size = 100, .visit_times = {0, 0.12, 0.25, 0.4, 0.6, 0.9, 1.2}, .follow_up = 2}, 1);
  const jh::joint_fit exact = jh::fit_joint_model(study.subjects, study.visits, model);
  const jh::joint_fit sampled =
      jh::fit_joint_model(study.subjects, study.visits, model, {.quadrature = jh::quasi_monte_carlo{4096}});
  REQUIRE(sampled.converged());
  const double reported_error = sampled.integration_error().estimates;
  CHECK(reported_error < 0.3);
  for (const std::string& name : exact.names()) {
    CAPTURE(name);
    CHECK(sampled.estimate(name) == within(exact.estimate(name), reported_error * exact.standard_error(name)));
    CHECK(sampled.standard_error(name) == relative(exact.standard_error(name), 0.1));
  }
}

}  // namespace
}  // namespace informative_markers_tests
