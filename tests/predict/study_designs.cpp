// Simulated studies with episodes, drawn covariates and accrual: the fit must recover what they were drawn from.
#include "support/direct.hpp"

namespace study_designs_tests {
namespace {

using namespace direct;

void check_recovery(const jh::joint_model& model, const by_name& truth, const jh::simulated_study& study) {
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model);
  CHECK(fit.names().size() == truth.size());
  for (const auto& [name, value] : truth) {
    INFO(name);
    CHECK(fit.estimate(name) == within(value, 3.5 * fit.standard_error(name)));
  }
}

const jh::joint_model events_alone{.has_markers = false};
const jh::joint_parameters unit_rate{.named = {{"log_lambda", 0}, {"log_rho", 0}}};

TEST_CASE("recurrences in gap time and death are recovered, with a shared frailty") {
  const jh::joint_model model{
      .events = {{.name = "flare", .frailty = true, .clock = jh::time_scale::gap, .recurs = true},
                 {.name = "death", .frailty = true}},
      .has_markers = false};
  const by_name truth{{"flare:log_lambda", -0.3},    {"flare:log_rho", -0.3}, {"flare:gamma[drug]", -0.5},
                      {"death:log_lambda", -2},      {"death:log_rho", 0.2},  {"death:gamma[drug]", 0.3},
                      {"death:alpha[frailty]", 0.7}, {"var[frailty]", 0.4}};
  const jh::study_design plan{
      .size = 1100, .follow_up = 3, .dropout_rate = 0.1, .accrual = 1, .drawn_covariates = {jh::balanced_arms("drug")}};
  const jh::simulated_study study = jh::simulate_study(model, {.named = truth}, plan, 1);
  check_recovery(model, truth, study);
  CHECK(study.subjects.covariates().sum() == 550);
  CHECK(study.subjects.event_times("flare") ==
        jh::simulate_study(model, {.named = truth}, plan, 1, {2}).subjects.event_times("flare"));
}

TEST_CASE("transitions are recovered under the model's own names, and a fit's values remember their states") {
  const jh::joint_model model{
      .events = {{.name = "relapse", .from = "well", .to = "ill"},
                 {.name = "recovery", .clock = jh::time_scale::gap, .from = "ill", .to = "well"},
                 {.name = "death", .from = "ill", .to = "dead"}},
      .has_markers = false};
  const by_name truth{{"relapse:log_lambda", -0.5}, {"relapse:log_rho", 0.2},   {"recovery:log_lambda", 0},
                      {"recovery:log_rho", 0.5},    {"death:log_lambda", -1.5}, {"death:log_rho", 0.3}};
  const jh::simulated_study study = jh::simulate_study(model, {.named = truth}, {.size = 600, .follow_up = 4}, 2);
  check_recovery(model, truth, study);
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects);
  const jh::simulated_study again =
      jh::simulate_study(events_alone, fit.parameters(), {.size = 100, .follow_up = 4}, 3);
  CHECK(again.subjects.events() > 100);
}

TEST_CASE("factors, strata, histories and the covariates of visits are recovered") {
  constexpr Index size = 500;
  const Eigen::ArrayXd ids = Eigen::ArrayXd::LinSpaced(size, 1, size);
  const Eigen::ArrayXd zero = Eigen::ArrayXd::Zero(size);
  const jh::study_design plan{
      .visit_times = {0, 1, 2, 3},
      .follow_up = 4,
      .missed_visits = 0.2,
      .population = jh::subjects{ids, zero, zero, zero, {"dose"}}.with_history("dose", ids, ids / 100, zero + 1),
      .drawn_covariates = {jh::balanced_arms("arm", {0, 1}, {"placebo", "drug"}),
                           {"site", std::bernoulli_distribution{0.5}}},
      .visit_covariates = {{"lab",
                            [](Index /*row*/, double t, std::mt19937_64& engine) { return t > 0 && engine() % 2 == 0; },
                            {"old", "new"}}}};
  const jh::joint_model model{.marker = {.random = jh::polynomial_basis(0), .covariates = {"dose", "lab"}},
                              .event = {.strata = "site", .recurs = true}};
  const by_name truth{{"log_lambda[site=0]", -2},
                      {"log_rho[site=0]", 0},
                      {"log_lambda[site=1]", -1},
                      {"log_rho[site=1]", -0.3},
                      {"gamma[dose]", 0.6},
                      {"gamma[arm=drug]", -0.5},
                      {"alpha", 0.5},
                      {"beta[intercept]", 0.3},
                      {"beta[time]", 0.1},
                      {"beta[dose]", -0.7},
                      {"beta[lab=new]", 1.5},
                      {"sigma", 0.4},
                      {"var[intercept]", 0.5}};
  const jh::simulated_study study = jh::simulate_study(model, {.named = truth}, plan, 4);
  check_recovery(model, truth, study);

  jh::study_design without = plan;
  without.visit_covariates.clear();
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model);
  CHECK_REFUSED(jh::simulate_study(fit.model(), fit.parameters(), without, 4), "visit_covariates", "lab");
}

TEST_CASE("accrual is uniform, and covariates are drawn afresh from the seed") {
  const jh::joint_model model{.event = {.covariates = {}}, .has_markers = false};
  const jh::study_design plan{.size = 4001,
                              .follow_up = 2,
                              .accrual = 1.5,
                              .drawn_covariates = {{"age", std::normal_distribution{60.0, 10.0}}}};
  const jh::subjects people = jh::simulate_study(model, unit_rate, plan, 5).subjects;
  CHECK(static_cast<double>(people.events()) / 4001 == within(1 - (std::exp(-0.5) - std::exp(-2.0)) / 1.5, 0.025));
  CHECK(people.covariates().mean() == within(60, 0.55));
  CHECK(people.covariates() == jh::simulate_study(model, unit_rate, plan, 5, {2}).subjects.covariates());
  CHECK(people.covariates() != jh::simulate_study(model, unit_rate, plan, 6).subjects.covariates());
}

TEST_CASE("designs that cannot be simulated are refused") {
  const auto simulate = [](const jh::study_design& plan) {
    return jh::simulate_study(events_alone, unit_rate, plan, 1);
  };
  CHECK_REFUSED(simulate({.size = 5, .follow_up = 1, .accrual = 2}), "accrual", "got 2");
  CHECK_REFUSED(simulate({.size = 5, .follow_up = 1, .population = jh::subjects{{1}, {0.0}, {0}}}), "population");
  CHECK_REFUSED(simulate({.size = 5, .follow_up = 1, .drawn_covariates = {{"age"}}}), "age", "draw or block");
  CHECK_REFUSED(
      simulate({.size = 5, .follow_up = 1, .drawn_covariates = {jh::balanced_arms("a"), jh::balanced_arms("a")}}),
      "twice");
  CHECK_REFUSED(simulate({.size = 5, .follow_up = 1, .drawn_covariates = {jh::balanced_arms("a", {0, 2}, {"x", "y"})}}),
                "level", "got 2");
  CHECK_REFUSED(jh::simulate_study({.event = {.recurs = true}, .has_markers = false}, unit_rate,
                                   {.size = 1, .follow_up = 1e5}, 1),
                "at most 10000 events", "id 1");
}

}  // namespace
}  // namespace study_designs_tests
