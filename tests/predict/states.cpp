// Predictions for recurrent events and transitions, against closed forms, direct integrals and R's survival.
#include "support/direct.hpp"

namespace states_tests {
namespace {

using namespace direct;

constexpr double tolerance = 1e-4;
constexpr auto gap = jh::time_scale::gap;
const jh::subjects newcomer{{1}, {0.0}, {0}};

/// The mean of f(b), which is positive, where b ~ N(0, variance) before data with this log-likelihood.
double posterior_mean(double variance, const curve& log_likelihood, const curve& f) {
  const auto mean = [&](const curve& g) {
    return log_mean(MatrixXd{{variance}}, 0.2,
                    [&](const VectorXd& b) { return log_likelihood(b[0]) + std::log(g(b[0])); });
  };
  return std::exp(mean(f) - mean([](double /*b*/) { return 1.0; }));
}

TEST_CASE("a reversible chain with constant hazards has its closed form, on either clock") {
  const jh::joint_parameters p{.named = {{"well->ill:log_lambda", std::log(0.6)},
                                         {"well->ill:log_rho", 0},
                                         {"ill->well:log_lambda", std::log(1.4)},
                                         {"ill->well:log_rho", 0}}};
  const auto people = jh::subjects::transitions({1, 2}, {0, 0}, {1, 1}, {"well", "well"}, {"well", "ill"});
  for (const auto clock : {jh::time_scale::calendar, gap}) {
    const jh::joint_model model{
        .events = {{.name = "well->ill", .clock = clock}, {.name = "ill->well", .clock = clock}}, .has_markers = false};
    const Eigen::ArrayXXd ill = jh::predict_state(model, p, people, {}, {4, 1, 1.5}, "ill");
    CHECK(ill(0, 1) == 0);
    CHECK(ill(1, 1) == 1);
    CHECK(ill(0, 0) == within(0.3 - 0.3 * std::exp(-6.0), tolerance));
    CHECK(ill(0, 2) == within(0.3 - 0.3 * std::exp(-1.0), tolerance));
    CHECK(ill(1, 2) == within(0.3 + 0.7 * std::exp(-1.0), tolerance));
    CHECK(jh::predict_events(model, p, people, {}, {4}, "well->ill")(0, 0) ==
          within(0.6 * (2.1 + 0.15 * -std::expm1(-6.0)), tolerance));
    CHECK(jh::predict_state(model, p, people.subset({1}), {}, {4, 1, 1.5}, "ill")(0, 2) == ill(1, 2));
    CHECK(jh::predict_survival(model, p, people, {}, {2})(1, 0) == within(std::exp(-1.4), 1e-9));

    const auto untroubled = jh::subjects::transitions({1}, {0}, {1}, {"ill"}, {"ill"});
    CHECK(jh::predict_state(model, p, untroubled, {}, {1.5}, "ill")(0, 0) == within(ill(1, 2), tolerance));
    CHECK(jh::predict_incidence(model, p, untroubled, {}, {2}, "ill->well")(0, 0) == within(-std::expm1(-1.4), 1e-7));
    CHECK(jh::predict_incidence(model, p, untroubled, {}, {2}, "well->ill")(0, 0) == 0);

    CHECK_REFUSED(jh::predict_state(model, p, people, {}, {2}, "gone"), "gone", "well");
    CHECK_REFUSED(jh::predict_state(model, p, people, {}, {0.5}, "ill"), "before the landmark", "id 1");
    CHECK_REFUSED(jh::predict_state(model, p, people, {}, {inf}, "ill"), "horizons", "finite");
    CHECK_REFUSED(jh::predict_state(model, p, people, {}, {2}, "ill", {.tolerance = 0}), "tolerance");
  }
}

TEST_CASE("recurrences and death are predicted from a landmark at an event") {
  const auto people = jh::subjects::episodes_by_cause({1, 1}, {0, 0.5}, {0.5, 2}, {1, 1}, {"flare", "death"});
  const jh::joint_model model{
      .events = {{.name = "flare", .frailty = true, .recurs = true}, {.name = "death", .frailty = true}},
      .has_markers = false};
  const jh::joint_parameters p{.named = {{"flare:log_lambda", -0.3},
                                         {"flare:log_rho", 0},
                                         {"death:log_lambda", -2},
                                         {"death:log_rho", 0},
                                         {"death:alpha[frailty]", 0.6},
                                         {"var[frailty]", 0.8}}};
  const curve flare = [](double b) { return std::exp(b - 0.3); };
  const curve death = [](double b) { return std::exp(0.6 * b - 2); };
  const curve either = [&](double b) { return flare(b) + death(b); };
  const auto mean = [&](const curve& f) {
    return posterior_mean(0.8, [&](double b) { return 2 * b - 2 * either(b); }, f);
  };
  CHECK(jh::predict_events(model, p, people, {}, {5}, "death")(0, 0) ==
        within(mean([&](double b) { return -std::expm1(-3 * death(b)); }), tolerance));
  CHECK(jh::predict_events(model, p, people, {}, {5}, "flare")(0, 0) ==
        relative(mean([&](double b) { return -std::expm1(-3 * death(b)) * flare(b) / death(b); }), tolerance));
  CHECK(jh::predict_survival(model, p, people, {}, {5})(0, 0) ==
        within(mean([&](double b) { return std::exp(-3 * either(b)); }), 1e-7));
  CHECK(jh::predict_incidence(model, p, people, {}, {5}, "death")(0, 0) ==
        within(mean([&](double b) { return -std::expm1(-3 * either(b)) * death(b) / either(b); }), 1e-6));
  CHECK_REFUSED(jh::predict_state(model, p, people, {}, {5}, "ill"), "no transitions");
  CHECK_REFUSED(jh::predict_events(model, p, jh::subjects::episodes_by_cause({1}, {0}, {1}, {2}, {"flare", "death"}),
                                   {}, {5}, "flare"),
                "id 1", "has had");
}

TEST_CASE("bursts of recurrences in gap time leave the risk of death as it is") {
  const jh::joint_model model{
      .events = {{.name = "flare", .frailty = true, .clock = gap, .recurs = true}, {.name = "death", .frailty = true}},
      .has_markers = false};
  const jh::joint_parameters p{.named = {{"flare:log_lambda", -0.5},
                                         {"flare:log_rho", -0.5},
                                         {"death:log_lambda", -2},
                                         {"death:log_rho", 0},
                                         {"death:alpha[frailty]", 0.6},
                                         {"var[frailty]", 0.6}}};
  CHECK(jh::predict_events(model, p, newcomer, {}, {3}, "death")(0, 0) ==
        within(posterior_mean(
                   0.6, [](double /*b*/) { return 0.0; },
                   [](double b) { return -std::expm1(-3 * std::exp(0.6 * b - 2)); }),
               tolerance));
}

TEST_CASE("a clock that restarts at illness gives the convolution of the two waits") {
  const jh::joint_model model{
      .events = {{.name = "well->ill"}, {.name = "ill->dead", .clock = gap}, {.name = "ill->cured", .clock = gap}},
      .has_markers = false};
  const auto fell_ill = jh::subjects::transitions({1}, {0}, {1}, {"well"}, {"ill"});
  for (const double rho : {0.4, 0.7, 2.5}) {
    INFO("rho " << rho);
    const jh::joint_parameters p{.named = {{"well->ill:log_lambda", -1},
                                           {"well->ill:log_rho", std::log(0.6)},
                                           {"ill->dead:log_lambda", -0.5},
                                           {"ill->dead:log_rho", std::log(rho)},
                                           {"ill->cured:log_lambda", -1},
                                           {"ill->cured:log_rho", 0}}};
    const curve log_stays = [&](double u) { return -std::exp(-0.5) * std::pow(u, rho) - std::exp(-1) * u; };
    const curve log_falls = [](double t) {
      return log_weibull(-1, std::log(0.6), t) - std::exp(-1) * std::pow(t, 0.6);
    };
    const double ill = cumulative([&](double t) { return log_falls(t) + log_stays(3 - t); }, 0, 1.5) +
                       cumulative([&](double u) { return log_falls(3 - u) + log_stays(u); }, 0, 1.5);
    CHECK(jh::predict_state(model, p, newcomer, {}, {3}, "ill")(0, 0) == within(ill, tolerance));
    // In w = u^rho the density is bounded.
    const double dead =
        cumulative([&](double w) { return -0.5 + log_stays(std::pow(w, 1 / rho)); }, 0, std::pow(2, rho));
    CHECK(jh::predict_state(model, p, fell_ill, {}, {3}, "dead")(0, 0) == within(dead, tolerance));
    CHECK(jh::predict_incidence(model, p, fell_ill, {}, {3}, "ill->dead")(0, 0) == within(dead, 5e-8));
  }
}

TEST_CASE("state probabilities agree with survival's Aalen-Johansen estimate") {
  const jh::joint_model model{.events = {{.name = "well->ill", .frailty = true, .clock = gap},
                                         {.name = "well->dead"},
                                         {.name = "ill->well", .frailty = true, .clock = gap},
                                         {.name = "ill->dead", .clock = gap}},
                              .has_markers = false};
  const jh::joint_parameters p{.named = {{"well->ill:log_lambda", -1},
                                         {"well->ill:log_rho", std::log(0.7)},
                                         {"well->dead:log_lambda", -2.5},
                                         {"well->dead:log_rho", 0},
                                         {"ill->well:log_lambda", -0.5},
                                         {"ill->well:log_rho", std::log(1.5)},
                                         {"ill->well:alpha[frailty]", -0.5},
                                         {"ill->dead:log_lambda", -1.2},
                                         {"ill->dead:log_rho", std::log(0.8)},
                                         {"var[frailty]", 0.5}}};
  const table expected = reference("aalen_johansen");
  Eigen::ArrayXXd total = Eigen::ArrayXXd::Zero(1, expected.size());
  for (const char* state : {"well", "ill", "dead"}) {
    const Eigen::ArrayXXd found = jh::predict_state(model, p, newcomer, {}, expected["time"], state);
    total += found;
    // Three standard errors of a proportion among 200,000.
    for (Index j = 0; j < expected.size(); ++j) CHECK(found(0, j) == within(expected.number(j, state), 0.0034));
  }
  CHECK((total - 1).abs().maxCoeff() < 3 * tolerance);
}

TEST_CASE("with markers and a history, a first event's count is its incidence") {
  const jh::subjects people =
      jh::subjects::by_cause({1}, {1.0}, {0}, {"a", "b"}, {{0.0}}, {"x"}).with_history("x", {1}, {2.2}, {1});
  const jh::visits seen{{1, 1}, {0.0, 1.0}, {0.4, 1.1}};
  const jh::joint_model model{
      .events = {{.name = "a"}, {.name = "b", .baseline = jh::baseline_family::piecewise_constant({1.7})}}};
  const jh::joint_parameters p{.D = MatrixXd{{0.5, 0.05}, {0.05, 0.1}},
                               .named = {{"a:log_lambda", -3},
                                         {"a:log_rho", 0.2},
                                         {"a:gamma[x]", 0.9},
                                         {"a:alpha", 0.8},
                                         {"b:log_rate[0]", -2},
                                         {"b:log_rate[1]", -1},
                                         {"b:gamma[x]", -0.4},
                                         {"b:alpha", -0.3},
                                         {"beta[intercept]", 0.3},
                                         {"beta[time]", 0.2},
                                         {"sigma", 0.5}}};
  const Eigen::ArrayXXd expected = jh::predict_incidence(model, p, people, seen, {2, 6}, "a");
  CHECK((jh::predict_events(model, p, people, seen, {2, 6}, "a") - expected).abs().maxCoeff() < tolerance);
  CHECK((jh::predict_events(model, p, people, seen, {2, 6}, "a", {.tolerance = 1e-6}) - expected).abs().maxCoeff() <
        1e-6);
}

TEST_CASE("the frailty model of the CGD trial, with its residuals, hazards and bands") {
  const table cgd{JOINTHAZ_EXAMPLE_DATA "/cgd_episodes.csv"};
  const auto people = jh::subjects::episodes(cgd["id"], cgd["start"], cgd["stop"], cgd["infection"],
                                             {cgd["interferon"], cgd["age"]}, {"interferon", "age"});
  const jh::joint_fit fit = jh::fit_joint_model(people, jh::event_model{.frailty = true});
  CHECK(fit.log_likelihood() == within(-528.377562465, 1e-5));
  CHECK(fit.estimate("gamma[interferon]") == within(-1.06246291088, 1e-4));
  CHECK(fit.standard_error("gamma[interferon]") == within(0.310888449312, 1e-4));
  CHECK(fit.estimate("var[frailty]") == within(0.618851846319, 1e-4));

  // The first child had two infections, and was followed until `end`.
  const double end = people.seen(0).time();
  const double rho = std::exp(fit.estimate("log_rho"));
  const double scale =
      std::exp(fit.estimate("log_lambda") + fit.estimate("gamma[interferon]") + 12 * fit.estimate("gamma[age]"));
  const double frailty = posterior_mean(
      fit.estimate("var[frailty]"), [&](double b) { return 2 * b - scale * std::pow(end, rho) * std::exp(b); },
      [](double b) { return std::exp(b); });
  CHECK(jh::martingale_residuals(fit)[0] == within(2 - frailty * scale * std::pow(end, rho), 1e-6));
  CHECK(jh::cox_snell_residuals(fit)[0] == within(frailty * scale * std::pow(end, rho), 1e-6));
  CHECK(jh::cumulative_hazard(fit.hazard_model(0), 700.0) ==
        relative(scale * std::exp(fit.random_effects().mean(0, 0)) * std::pow(700, rho), 1e-9));
  CHECK(jh::predict_events(fit, people.subset({0}), {}, {700})(0, 0) ==
        within(frailty * scale * (std::pow(700, rho) - std::pow(end, rho)), tolerance));

  // For a new child the logarithm of the count is linear in all the parameters but log rho.
  const jh::subjects child{{1}, {0.0}, {0}, {{1}, {12}}, {"interferon", "age"}};
  const jh::prediction_band band = jh::predict_events_band(fit, child, {}, {300});
  const VectorXd slopes{{1, rho * std::log(300), 1, 12, 0.5}};
  CHECK(std::log(band.upper(0, 0) / band.estimate(0, 0)) ==
        relative(1.959964 * std::sqrt(slopes.dot(fit.covariance().lazyProduct(slopes))), 2e-3));
}

TEST_CASE("the bands and residuals of a multi-state fit are those of its separate transitions") {
  // Exponential waits, whose log rates have the variance 1 / events.
  const auto people = jh::subjects::transitions({1, 1, 2, 2, 3, 4, 4}, {0, 1, 0, 2, 0, 0, 1}, {1, 3, 2, 3, 4, 1, 4},
                                                {"well", "ill", "well", "ill", "well", "well", "ill"},
                                                {"ill", "dead", "ill", "dead", "well", "ill", "ill"});
  const jh::joint_fit fit =
      jh::fit_joint_model(people, jh::event_model{.baseline = jh::baseline_family::piecewise_constant({})});
  CHECK(jh::martingale_residuals(fit, "ill->dead")[0] == within(1 - 2.0 / 3, 1e-6));
  CHECK(jh::martingale_residuals(fit, "ill->dead")[2] == 0);
  CHECK(jh::cox_snell_residuals(fit)[3] == within(3.0 / 8 + 1, 1e-6));
  CHECK(jh::randomised_cox_snell_residuals(fit, 1)[3] == within(3.0 / 8 + 1, 1e-6));
  CHECK(jh::cumulative_hazard(fit.hazard_model(0, "ill->dead"), 10.0) == within(2.0 / 3, 1e-6));

  const auto now = jh::subjects::transitions({1}, {0}, {1}, {"well"}, {"ill"});
  const double reach = 1.959964 / std::sqrt(2);
  const double alive = std::exp(-1.0);
  CHECK(jh::predict_survival_band(fit, now, {}, {4}).lower(0, 0) == within(std::exp(-std::exp(reach)), 1e-5));
  CHECK(jh::predict_incidence_band(fit, now, {}, {4}, "ill->dead").upper(0, 0) ==
        within(-std::expm1(-std::exp(reach)), 1e-5));
  CHECK(jh::predict_state_band(fit, now, {}, {4}, "ill").upper(0, 0) ==
        within(1 / (1 + (1 / alive - 1) * std::exp(-reach / (1 - alive))), 1e-3));
  const Eigen::ArrayXXd dead = jh::predict_state(fit, people, {}, {5}, "dead", {.threads = {2}});
  CHECK(dead(0, 0) == within(1, 1e-12));
  CHECK((dead == jh::predict_state(fit, people, {}, {5}, "dead")).all());
  CHECK(jh::predict_survival(fit, people, {}, {5})(0, 0) == 1);
  CHECK(jh::predict_incidence(fit, people, {}, {5}, "ill->dead")(0, 0) == 0);
}

}  // namespace
}  // namespace states_tests
