// What a newcomer writes first must work, or say what to write instead.

#include "../support/studies.hpp"

namespace first_guesses_tests {

double log_likelihood(const jh::marker_family& /*family*/, int own) { return own; }

TEST_CASE("a function of the caller's may have the name of one of the library's") {
  CHECK(log_likelihood(jh::marker_family::poisson(), {}) == 0);
}

TEST_CASE("arms can be given by name") {
  const jh::study_design design{
      .size = 30, .follow_up = 1, .drawn_covariates = {jh::balanced_arms("arm", {"placebo", "active", "active"})}};
  const jh::joint_parameters truth{.named = {{"log_lambda", 0}, {"log_rho", 0}, {"gamma[arm=active]", 0}}};
  const std::vector<std::string> arms =
      jh::simulate_study({.has_markers = false}, truth, design, 1).subjects.labels("arm");
  CHECK(std::ranges::count(arms, "placebo") == 10);
  CHECK(std::ranges::count(arms, "active") == 20);
}

TEST_CASE("a study can be simulated from a fit") {
  const jh::study_design design{.visit_times = {0, 1}, .follow_up = 5, .population = pbc::subjects()};
  CHECK(jh::simulate_study(pbc_fit(), design, 1).visits.values().sum() ==
        jh::simulate_study({}, pbc_fit().parameters(), design, 1).visits.values().sum());
}

TEST_CASE("a form that no marker or cause would take is refused") {
  const auto likelihood = [](const jh::joint_model& model) {
    return jh::marginal_likelihood{pbc::subjects_by_cause(), pbc::markers({"albumin"}), model}.size();
  };
  CHECK_REFUSED(likelihood({.marker = {.covariates = {"drug"}}, .markers = {{.name = "albumin"}}}), "`marker` is set");
  const jh::event_model unadjusted{.covariates = {}};
  CHECK_REFUSED(likelihood({.event = unadjusted, .events = {{.name = "death"}, {.name = "transplant"}}}),
                "`event` is set");
  CHECK(likelihood({.event = unadjusted, .events = {{.name = "death"}}}) == likelihood({}) - 2);
}

TEST_CASE("common slips in the tables and the parameters are named") {
  CHECK_REFUSED(jh::subjects::by_cause({1, 2, 3}, {1, 2, 3}, {0, 1, 2}, {"censored", "dialysis", "death"}), "leave",
                "censored");
  CHECK(jh::subjects::by_cause({1, 2}, {1, 2}, {1, 2}, {"censored", "death"}).events("censored") == 1);
  CHECK_REFUSED((jh::visits{{1, 1}, {0, 1}, {0.5, not_a_number}}), "value", "has a name may have gaps");
  CHECK_REFUSED(jh::simulate_study({.has_markers = false}, {.named = {{"gamma[drug]", 0}}},
                                   {.follow_up = 1, .population = pbc::subjects()}, 1),
                "log_lambda", "log_rho");
}

}  // namespace first_guesses_tests
