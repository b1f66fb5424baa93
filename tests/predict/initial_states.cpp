// The state in which each subject of a multi-state model starts.
#include <cmath>
#include <fstream>
#include <jointhaz/jointhaz.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/check.hpp"

namespace initial_state_tests {
namespace {

constexpr int subject_count = 400;
constexpr int ill_count = 80;

/// Illness-death data with constant hazards, in which the first `ill_count` subjects are ill at the start.
jh::subjects simulate_illness(const std::string& healthy_name, double first_time = 0) {
  draws random{3};
  std::vector<int> ids;
  std::vector<double> starts;
  std::vector<double> stops;
  std::vector<std::string> states_before;
  std::vector<std::string> states_after;
  for (int id = 0; id < subject_count; ++id) {
    double time = first_time;
    for (std::string state = id < ill_count ? "ill" : healthy_name; state != "dead" && time < 6;) {
      const double wait = -std::log(1 - random.uniform()) / (state == "ill" ? 0.6 : 0.15);
      ids.push_back(id);
      starts.push_back(time);
      stops.push_back(time = std::min(time + wait, 6.0));
      states_before.push_back(state);
      if (time < 6) state = state != "ill" && random.uniform() < 0.7 ? "ill" : "dead";
      states_after.push_back(state);
    }
  }
  return jh::subjects::transitions(ids, starts, stops, states_before, states_after);
}

/// The conditional survival of a Weibull transition, from its estimates.
double get_survival(const jh::fitted_model& fit, const std::string& transition, double t) {
  return std::exp(-std::exp(fit.estimate(transition + ":log_lambda")) *
                  std::pow(t, std::exp(fit.estimate(transition + ":log_rho"))));
}

}  // namespace

TEST_CASE("averages start each subject in their own state, however it is spelt") {
  const std::string healthy = GENERATE("healthy", "well");
  const jh::subjects subjects = simulate_illness(healthy);
  const jh::joint_fit fit = jh::fit_joint_model(subjects);
  CHECK(fit.model().events[0].from == healthy);
  const double ill_fraction = static_cast<double>(ill_count) / subject_count;
  const double from_ill = get_survival(fit, "ill->dead", 3);
  const double from_healthy = get_survival(fit, healthy + "->ill", 3) * get_survival(fit, healthy + "->dead", 3);
  CHECK(jh::average_survival(fit, subjects, {3}).estimate(0, 0) ==
        within(ill_fraction * from_ill + (1 - ill_fraction) * from_healthy, 1e-9));
  CHECK(jh::average_incidence(fit, subjects, {3}, "ill->dead").estimate(0, 0) ==
        within(ill_fraction * (1 - from_ill), 1e-7));
}

TEST_CASE("an ambiguous initial state is asked for") {
  const jh::subjects subjects = simulate_illness("well");
  std::stringstream file;
  jh::save(jh::fit_joint_model(subjects), file);
  const jh::fitted_model fit = jh::load_model(file);
  const jh::subjects without_state{{"A"}, {0.0}, {0}};
  CHECK_REFUSED(jh::predict_survival(fit, without_state, {}, {3}), "ambiguous", "ill, well", "transitions", "id \"A\"");
  CHECK_REFUSED(jh::predict_state(fit, without_state, {}, {3}, "dead"), "ambiguous");
  CHECK_REFUSED(jh::average_survival(fit, without_state, {3}), "ambiguous");
  CHECK_REFUSED(jh::simulate_study(fit, {.size = 5, .follow_up = 3}, 1), "ambiguous", "initial_state");
  CHECK_REFUSED(jh::simulate_study(fit, {.size = 5, .follow_up = 3, .initial_state = "sick"}, 1), "sick");

  const auto with_state = jh::subjects::transitions({"A"}, {0}, {0}, {"ill"}, {"ill"});
  CHECK(jh::predict_survival(fit, with_state, {}, {3})(0, 0) == within(get_survival(fit, "ill->dead", 3), 1e-9));
  jh::joint_model stated = fit.model();
  stated.initial_states = {"ill"};
  CHECK(jh::predict_survival(stated, fit.parameters(), without_state, {}, {3})(0, 0) ==
        within(get_survival(fit, "ill->dead", 3), 1e-9));
}

TEST_CASE("simulated subjects start in their own states") {
  const jh::subjects subjects = simulate_illness("well");
  const jh::joint_fit fit = jh::fit_joint_model(subjects);
  const auto count_ill_at_start = [](const jh::subjects& table) {
    return jh::rows_at_risk(table, 0, "ill->dead").size();
  };
  CHECK(count_ill_at_start(jh::simulate_study(fit, {.follow_up = 6, .population = subjects}, 1).subjects) == ill_count);
  CHECK(count_ill_at_start(jh::simulate_study(fit, {.size = 7, .follow_up = 6, .initial_state = "ill"}, 1).subjects) ==
        7);
}

TEST_CASE("a model of version 1 asks for an initial state that it had guessed") {
  std::ifstream file{JOINTHAZ_TEST_DATA "/saved_version_1_states.json"};
  const jh::fitted_model fit = jh::load_model(file);
  CHECK_REFUSED(jh::predict_state(fit, {{1}, {0.0}, {0}}, {}, {2}, "dead"), "ambiguous");
  CHECK(jh::predict_state(fit, jh::subjects::transitions({1}, {0}, {0}, {"well"}, {"well"}), {}, {2}, "dead")(0, 0) ==
        within(0.122315582705, 1e-4));
}

TEST_CASE("delayed entry in a later state is refused where its history matters") {
  const jh::subjects rows = simulate_illness("well", 1);
  Eigen::ArrayXd entries = Eigen::ArrayXd::Ones(subject_count);
  const jh::subjects together = rows.with_entry(entries);
  entries[subject_count - 1] = 0.5;
  const jh::subjects staggered = rows.with_entry(entries);
  const auto make_likelihood = [](const jh::subjects& subjects, const jh::event_model& event) {
    return jh::marginal_likelihood{subjects, {}, {.event = event, .has_markers = false}}.size();
  };
  CHECK_REFUSED(make_likelihood(staggered, {.frailty = true}), "entry in a later state", "id 0", "ill",
                "random effects");
  CHECK_REFUSED(make_likelihood(staggered, {.clock = jh::time_scale::gap}), "entry in a later state", "gap time");
  CHECK(make_likelihood(staggered, {}) == 6);                // A Markov model needs no history.
  CHECK(make_likelihood(together, {.frailty = true}) == 9);  // Nor does an entry at the risk origin.
}

}  // namespace initial_state_tests
