// Textbook examples, exercises and checks, with values worked by hand or in 30-digit arithmetic.

#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"

TEST_CASE("a constant marker scales the baseline") {
  const jh::weibull baseline{0.02, 2.0};
  const jh::current_value_hazard model{baseline, jh::constant_marker{1.5}, 0.4};
  CHECK(jh::cumulative_hazard(baseline, 3.0) == relative(0.18, 8 * eps));
  CHECK(jh::hazard(baseline, 3.0) == relative(0.12, 8 * eps));
  CHECK(jh::hazard_ratio(model, 1.5) == within(1.822, 5e-4));
  CHECK(jh::cumulative_hazard(model, 3.0) == within(0.3280, 5e-5));
  CHECK(jh::survival(model, 3.0) == relative(std::exp(-0.18 * std::exp(0.6)), 8 * eps));
  CHECK(jh::hazard(model, 3.0) == within(0.2187, 5e-5));
  CHECK(jh::density(model, 3.0) == within(0.1575, 5e-5));
}

TEST_CASE("an event contributes the density, and censoring the survival") {
  const jh::current_value_hazard model{jh::weibull{0.02, 2.0}, jh::constant_marker{1.5}, 0.4};
  CHECK(jh::contribution(model, jh::event{3.0}) == within(0.1575, 5e-5));
  CHECK(jh::contribution(model, jh::right_censored{3.0}) == within(0.7204, 5e-5));
  CHECK(jh::contribution(model, 3.0, 1) == within(0.1575, 5e-5));
  CHECK(jh::contribution(model, 3, false) == within(0.7204, 5e-5));
  CHECK(jh::log_contribution(model, 3.0, true) == relative(std::log(0.12) + 0.6 - 0.18 * std::exp(0.6), 8 * eps));
}

TEST_CASE("a linear marker enters through its whole path") {
  const jh::weibull baseline{0.04, 2.0};
  const jh::current_value_hazard model{baseline, jh::linear_marker{2.0, 0.3}, 0.5};
  const double by_parts = 0.08 * std::exp(1.0) * (std::exp(0.3) * -0.7 + 1) / 0.0225;
  CHECK(jh::cumulative_hazard(model, 2.0) == relative(by_parts, 1e-14));
  CHECK(jh::survival(model, 2.0) == within(0.58711748, 5e-9));
  CHECK(jh::hazard(model, 2.0) == relative(0.16 * std::exp(1.3), 8 * eps));
  CHECK(jh::density(model, 2.0) == within(0.3447, 5e-5));
  CHECK(jh::hazard_ratio(model, 1) == relative(std::exp(0.5), 2 * eps));

  // The pitfall: the marker at the end, applied to the whole follow-up, overstates H by a tenth here.
  const double endpoint = jh::cumulative_hazard(baseline, 2.0) * std::exp(0.5 * 2.6);
  CHECK(endpoint / jh::cumulative_hazard(model, 2.0) == within(1.1025, 1e-4));
}

TEST_CASE("the exercises") {
  CHECK(jh::cumulative_hazard(jh::weibull{0.1, 2}, 2) == relative(0.4, 4 * eps));
  const jh::current_value_hazard unrelated{jh::weibull{0.3, 1}, jh::linear_marker{5, -2}, 0};
  CHECK(jh::survival(unrelated, 4) == within(0.3012, 5e-5));
  CHECK(jh::density(unrelated, 4) == within(0.09036, 5e-6));
}

TEST_CASE("a hazard is a rate, not a probability") {
  CHECK(1000 * jh::survival(jh::weibull{-std::log(0.9), 1}, 10) == within(348.68, 5e-3));
  CHECK(1000 * jh::survival(jh::weibull{0.1, 1}, 10) == within(367.88, 5e-3));
  const jh::weibull memoryless{0.1, 1};
  CHECK(jh::conditional_survival(memoryless, 12, 13) == relative(std::exp(-0.1), 4 * eps));
  CHECK(jh::event_probability(memoryless, 12, 13) == relative(-std::expm1(-0.1), 8 * eps));
  CHECK(jh::event_probability(memoryless, 5, 5 + 0x1p-30) * 0x1p30 == relative(0.1, 1e-9));
}

TEST_CASE("the shape sets the direction of the baseline, and a marker can change it") {
  CHECK(jh::hazard(jh::weibull{0.1, 1.5}, 2) > jh::hazard(jh::weibull{0.1, 1.5}, 1));
  CHECK(jh::hazard(jh::weibull{0.1, 1.0}, 2) == jh::hazard(jh::weibull{0.1, 1.0}, 1));
  CHECK(jh::hazard(jh::weibull{0.1, 0.5}, 2) < jh::hazard(jh::weibull{0.1, 0.5}, 1));
  const jh::current_value_hazard rising{jh::weibull{0.1, 1}, jh::linear_marker{0, 1}, 0.5};
  CHECK(jh::hazard(rising, 2) / jh::hazard(rising, 1) == relative(std::exp(0.5), 8 * eps));
}

TEST_CASE("covariates multiply the hazard") {
  const jh::weibull baseline{0.02, 1.7};
  const Eigen::Vector2d x{1, 60};
  const Eigen::Vector2d gamma{-0.5, 0.02};
  const jh::proportional_hazard model{baseline, x, gamma};
  CHECK(jh::log_hazard(model, 3) == within(0.7 + std::log(0.02 * 1.7 * std::pow(3, 0.7)), 8 * eps));
  CHECK(jh::cumulative_hazard(jh::proportional_hazard{baseline, 0.7}, 3) ==
        relative(std::exp(0.7) * 0.02 * std::pow(3, 1.7), 8 * eps));
  CHECK(jh::log_hazard(jh::proportional_hazard{baseline, x.transpose(), 2 * gamma}, 3) ==
        within(0.7 + jh::log_hazard(model, 3), 8 * eps));
  CHECK_REFUSED((jh::proportional_hazard{baseline, x, Eigen::VectorXd::Ones(3)}), "gamma", "3", "2");
}

TEST_CASE("every parameterisation of the Weibull gives the same survival") {
  const auto expected = within(0.835270211411272, 1e-14);
  CHECK(jh::survival(jh::weibull{0.02, 2}, 3) == expected);
  CHECK(jh::survival(jh::weibull<>::from_shape_scale(2, 7.07106781186548), 3) == expected);
  CHECK(jh::survival(jh::weibull<>::from_log_lambda(std::log(0.02), 2), 3) == expected);
  CHECK(jh::survival(jh::weibull<>::from_aft(std::log(7.07106781186548), 0.5), 3) == expected);
}

TEST_CASE("a shape below 1 is exact by closed form and by every policy") {
  const jh::weibull baseline{0.1, 0.5};
  const jh::linear_marker line{1.0, 0.3};
  const auto expected = relative(0.258738400714763, 1e-14);
  const auto by = [&](auto policy) {
    return jh::cumulative_hazard(jh::current_value_hazard{baseline, line, 0.5, policy}, 2);
  };
  CHECK(by(jh::automatic{}) == expected);
  CHECK(by(jh::gauss_kronrod<15>{}) == expected);
  CHECK(by(jh::gauss_kronrod<31>{}) == expected);
  CHECK(by(jh::gauss_kronrod<61>{}) == expected);
  CHECK(by(jh::fixed_gauss_kronrod<15>{}) == expected);
  CHECK(by(jh::fixed_gauss_kronrod<21, 3>{}) == expected);
}

TEST_CASE("overflow gives the limit") {
  const jh::current_value_hazard offset{jh::weibull<>::from_log_lambda(-795, 1), jh::constant_marker{800}, 1};
  CHECK(jh::cumulative_hazard(offset, 2) == relative(296.826318205153, 1e-12));
  CHECK(jh::log_contribution(offset, jh::event{2}) == relative(-291.826318205153, 1e-12));
  const jh::current_value_hazard doomed{jh::weibull{1, 1}, jh::constant_marker{800}, 1};
  CHECK(jh::log_contribution(doomed, jh::event{2}) == -inf);
  CHECK(jh::log_cumulative_hazard(doomed, 2) == relative(800 + std::log(2), 2 * eps));
  CHECK(jh::cdf(doomed, 2) == 1);
}

TEST_CASE("time zero and infinity give the limits") {
  for (const auto& [rho, at_zero, at_infinity] : {std::array{0.5, inf, 0.0}, {1.0, 0.3, 0.3}, {2.0, 0.0, inf}}) {
    const jh::weibull model{0.3, rho};
    CHECK(jh::cumulative_hazard(model, 0) == 0);
    CHECK(jh::hazard(model, 0) == relative(at_zero, 2 * eps));
    CHECK(jh::hazard(model, inf) == relative(at_infinity, 2 * eps));
    CHECK(jh::survival(model, inf) == 0);
    CHECK(jh::density(model, inf) == 0);
    CHECK(jh::log_cdf(model, 0) == -inf);
  }
  CHECK(jh::hazard(jh::current_value_hazard{jh::weibull{1, 3}, jh::linear_marker{0, -1e-9}, 1}, inf) == 0);
  CHECK_REFUSED(jh::event{0.0}, "event", "0");
}

TEST_CASE("an interval from zero is left censoring") {
  const jh::weibull model{0.1, 1.5};
  CHECK(jh::log_contribution(model, jh::interval_censored{0, 2}) == within(-1.40095456446268, 1e-14));
  CHECK(jh::log_contribution(model, jh::left_censored{2}) == within(-1.40095456446268, 1e-14));
  CHECK(jh::log_cdf(model, 1e-300) == relative(std::log(0.1) + 1.5 * std::log(1e-300), 4 * eps));
  CHECK(jh::log_cdf(model, 100) == relative(-std::exp(-100.0), 1e-12));
}

TEST_CASE("each link is its own model") {
  const jh::linear_marker m{1, 0.5};
  const auto with = [](const auto& link) {
    return jh::cumulative_hazard(jh::current_value_hazard{jh::weibull{0.1, 1}, link, 0.4}, 2);
  };
  CHECK(with(m) == within(0.366858115425599, 1e-14));
  CHECK(with(jh::slope_of(m)) == within(0.244280551632034, 1e-14));
  CHECK(with(jh::area_under(m)) == within(0.362474626567194, 1e-14));
  CHECK(with(jh::time_average(m)) == within(0.330294102749239, 1e-14));
  CHECK(with(jh::lagged(m, 1)) == within(0.314329521138746, 1e-14));
}

TEST_CASE("a fading hazard leaves a cured fraction") {
  const auto check = [](const auto& model) {
    CHECK(jh::survival(model, inf) == within(0.818730753077982, 1e-14));
    CHECK(jh::quantile(model, 0.1) == within(1.49648519103457, 1e-13));
    CHECK(jh::quantile(model, 0.5) == inf);
    CHECK(jh::restricted_mean(model, inf) == inf);
  };
  check(jh::current_value_hazard{jh::weibull{0.1, 1}, jh::linear_marker{0, -0.5}, 1});
  check(jh::current_value_hazard{jh::weibull{0.1, 1}, jh::function_marker{[](double t) { return -0.5 * t; }}, 1});
  check(jh::gompertz{0.1, -0.5});
}

TEST_CASE("incidences of competing risks sum to 1 with the survival") {
  const jh::competing_risks risks{jh::weibull{0.2, 1}, jh::gompertz{0.3, 0}};
  CHECK(jh::cumulative_incidence(risks, 1, 25) == within(0.399998509338731, 1e-12));
  CHECK(jh::cumulative_incidence(risks, 2, 25) == within(0.599997764008097, 1e-12));
  CHECK(jh::survival(risks, 25) == relative(std::exp(-12.5), 1e-14));
  CHECK(jh::cumulative_incidence(risks, 1, inf) == within(0.4, 1e-12));
  CHECK(jh::hazard(risks, 1) == relative(0.5, 4 * eps));
  CHECK(jh::contribution(risks, jh::event{2}, 2) == relative(0.3 * std::exp(-1.0), 8 * eps));
  CHECK(jh::contribution(risks, jh::right_censored{2}, 0) == relative(std::exp(-1.0), 8 * eps));
  CHECK(jh::contribution(risks, jh::delayed_entry{1, jh::interval_censored{2, 4}}, 1) ==
        relative(0.4 * (std::exp(-0.5) - std::exp(-1.5)), 1e-12));
  CHECK_REFUSED(jh::contribution(risks, jh::event{2}, 3), "cause", "3");
  CHECK_REFUSED(jh::contribution(risks, jh::right_censored{2}, 1), "cause", "1");
}
