// What a fit of several markers and causes says of each subject, against brute force.
#include "support/several.hpp"

namespace by_cause_and_marker_tests {
namespace {

using several::Index;

constexpr Index checked_subjects = 8;

oracle::joint_model fitted() { return several::brute_force(several::fit().parameters().named); }

double latent(const oracle::joint_model& plain, const oracle::person& who, std::size_t marker, double t, Index row) {
  double sum = plain.mean(who, plain.markers[marker], t);
  for (Index k = 0; const double z : plain.loadings(plain.markers[marker].name, t)) {
    sum += z * several::fit().random_effects().mean(row, k++);
  }
  return sum;
}

/// Events are known only to the year, and every third subject enters late if `with_entry`.
several::people coarsened(bool with_entry) {
  several::people all = several::sample();
  for (int count = 0; oracle::person & one : all) {
    if (one.cause > 0) {
      one.lower = std::floor(one.lower);
      one.upper = one.lower + 1;
    }
    if (with_entry && ++count % 3 == 0 && one.lower >= 1) one.entry = 0.5;
  }
  return all;
}

TEST_CASE("random effects and residuals by cause are those of brute force") {
  const jh::joint_fit& fit = several::fit();
  const oracle::joint_model plain = fitted();
  const Eigen::ArrayXd any_cause = jh::martingale_residuals(fit);
  std::vector<Eigen::ArrayXd> martingale;
  std::vector<Eigen::ArrayXd> cox_snell;
  for (const std::string& cause : several::causes) {
    martingale.push_back(jh::martingale_residuals(fit, cause));
    cox_snell.push_back(jh::cox_snell_residuals(fit, cause));
    CHECK(martingale.back().sum() == within(0, 2e-3));  // It is the score of the cause's log_lambda.
  }
  for (Index row = 0; row < checked_subjects; ++row) {
    CAPTURE(row);
    const oracle::person& who = nth(several::sample(), row);
    const oracle::effects_measure exact = plain.posterior(who);
    for (Index i = 0; i < 3; ++i) {
      CHECK(fit.random_effects().mean(row, i) == within(exact.mean[i], 1e-6));
      for (Index j = 0; j < 3; ++j)
        CHECK(fit.random_effects().covariance(row, 3 * i + j) == within(exact.covariance(i, j), 1e-6));
    }
    for (const int k : {0, 1}) {
      CHECK(nth(cox_snell, k)[row] == within(nth(exact.cumulative_hazards, k), 1e-6));
      CHECK(nth(martingale, k)[row] == within((who.cause == k + 1 ? 1 : 0) - nth(exact.cumulative_hazards, k), 1e-6));
    }
    CHECK(any_cause[row] == within(martingale[0][row] + martingale[1][row], 1e-12));
  }
  CHECK_REFUSED(jh::martingale_residuals(fit, "cure"), "cause \"cure\"", "death, dropout");
}

TEST_CASE("competing events in intervals have their fit, and residuals that sum to their count") {
  const several::people all = coarsened(false);
  const jh::joint_fit fit = several::fit_of(all);
  for (const std::string& name : fit.names()) {
    CAPTURE(name);
    CHECK(fit.estimate(name) == within(several::fit().estimate(name), fit.standard_error(name)));
  }
  for (const std::string& cause : several::causes) {
    CAPTURE(cause);
    const Eigen::ArrayXd martingale = jh::martingale_residuals(fit, cause);
    CHECK(martingale.sum() == within(0, 2e-3));

    // Each subject's draws average to their posterior mean, within the error that their own spread gives.
    constexpr int seeds = 4;
    double difference = 0;
    double variance = 0;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      const Eigen::ArrayXd drawn = jh::randomised_cox_snell_residuals(fit, seed, cause);
      for (Index row = 0; row < drawn.size(); ++row) {
        const int outcome = nth(all, row).cause;
        const double error =
            drawn[row] + martingale[row] - (outcome > 0 && nth(several::causes, outcome - 1) == cause ? 1 : 0);
        difference += error;
        variance += error * error;
      }
    }
    CHECK(difference == within(0, 4 * std::sqrt(variance)));
    CHECK(variance / (seeds * 300) < 0.05);
  }
}

TEST_CASE("with entry and intervals, residuals by cause and effects are those of brute force") {
  several::people all = coarsened(true);
  all.resize(120);
  const jh::joint_fit fit = several::fit_of(all).accept_boundary();
  const oracle::joint_model plain = several::brute_force(fit.parameters().named);
  const Eigen::ArrayXd martingale = jh::martingale_residuals(fit, "death");
  const auto row =
      std::find_if(all.begin(), all.end(), [](const oracle::person& one) { return one.cause == 2 && one.entry > 0; }) -
      all.begin();
  const oracle::person& who = all.at(static_cast<std::size_t>(row));

  // The residual is the slope of the log-density in a rise of the log-hazard after entry.
  const auto log_mass = [&](double rise) {
    oracle::joint_model raised = plain;
    raised.knots = {who.entry};
    raised.causes[0].log_hazard = [&](const auto& p, double t) {
      return oracle::weibull(p, t) + (t > who.entry ? rise : 0);
    };
    return std::log(raised.event_within(who, who.lower, who.upper, 2));
  };
  CHECK(martingale[row] == within((log_mass(1e-4) - log_mass(-1e-4)) / 2e-4, 1e-5));

  double mass = 0;
  double slope = 0;
  double square = 0;
  for (const oracle::node& t : oracle::time_rule<6>(who.lower, who.upper, {})) {
    const oracle::effects_measure at = plain.times_outcome(plain.given_visits(who), who, t.at, 2);
    mass += t.weight * at.mass;
    slope += t.weight * at.mass * at.mean[1];
    square += t.weight * at.mass * (at.covariance(1, 1) + at.mean[1] * at.mean[1]);
  }
  CHECK(fit.random_effects().mean(row, 1) == within(slope / mass, 1e-6));
  CHECK(fit.random_effects().covariance(row, 4) == within(square / mass - std::pow(slope / mass, 2), 1e-6));
}

TEST_CASE("each marker has its residuals, with NaN where it was not measured") {
  const oracle::joint_model plain = fitted();
  const several::people& all = several::sample();
  const jh::visits together = several::visits_of(all, {"b", "a"});
  const jh::visits apart = jh::visits::combine({several::visits_of(all, {"a"}), several::visits_of(all, {"b"})});
  for (const std::size_t k : {0U, 1U}) {
    const std::string& name = several::markers[k];
    const jh::visit_residuals found = jh::marker_residuals(several::fit(), together, name);
    const jh::visit_residuals second = jh::marker_residuals(several::fit(), apart, name);
    for (Index row = 0, i = 0; row < checked_subjects; ++row) {
      for (const oracle::visit& at : nth(all, row).visits) {
        if (at.values.contains(name)) {
          const double y = at.values.at(name);
          CHECK(found.subject[i] == within(y - latent(plain, nth(all, row), k, at.time, row), 1e-12));
          CHECK(found.population[i] == within(y - plain.mean(nth(all, row), plain.markers[k], at.time), 1e-12));
          CHECK(second.subject[i + (k == 0 ? 0 : together.size())] == found.subject[i]);
        } else {
          CHECK(std::isnan(found.subject[i]));
        }
        CHECK(std::isnan(second.subject[i++ + (k == 0 ? together.size() : 0)]));
      }
    }
  }
  CHECK_REFUSED(jh::marker_residuals(several::fit(), together), "marker", "a, b");
  CHECK_REFUSED(jh::marker_residuals(several::fit(), together, "c"), "marker \"c\"");
  CHECK(jh::marker_residuals(several::fit(), several::visits_of(all, {"a"}), "b").subject.isNaN().all());
}

TEST_CASE("a subject's hazard of each cause is the model's at their effects") {
  const jh::joint_fit& fit = several::fit();
  const oracle::joint_model plain = fitted();
  constexpr Index row = 3;
  const oracle::person& who = nth(several::sample(), row);
  const auto p = [&](const char* name) { return fit.estimate(name); };
  const double w = who.covariates.at("w");
  const std::vector<oracle::curve> log_hazards{
      [&](double t) {
        return p("death:log_lambda") + p("death:log_rho") + std::expm1(p("death:log_rho")) * std::log(t) +
               p("death:gamma[x]") * who.covariates.at("x") + p("death:gamma[w]") * w +
               p("death:alpha[a]") * latent(plain, who, 0, t, row) +
               p("death:alpha[b]") * latent(plain, who, 1, t, row);
      },
      [&](double t) {
        return p("dropout:log_lambda") + p("dropout:growth") * t + p("dropout:gamma[w]") * w +
               p("dropout:alpha[b]") * latent(plain, who, 1, t, row);
      }};
  for (const std::size_t k : {0U, 1U}) {
    const jh::subject_hazard hazard = fit.hazard_model(row, several::causes[k]);
    CHECK(hazard.log_hazard(2.5) == within(log_hazards[k](2.5), 1e-12));
    double cumulative = 0;
    for (const oracle::node& t : oracle::time_rule(1, 4, {})) cumulative += t.weight * std::exp(log_hazards[k](t.at));
    CHECK(hazard.cumulative_hazard(1, 4).log() == within(std::log(cumulative), 1e-10));
  }
  CHECK_REFUSED(fit.hazard_model(row), "cause", "death, dropout");
}

}  // namespace
}  // namespace by_cause_and_marker_tests
