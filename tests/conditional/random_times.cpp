// Simulated event times against the distribution that they should have.

#include <jointhaz/conditional.hpp>
#include <random>
#include <vector>

#include "../support/check.hpp"

namespace {

/// sqrt(n) times the Kolmogorov-Smirnov distance. It exceeds 1.95 with probability 0.001.
template <jh::hazard_model M>
double kolmogorov_smirnov(const M& model, double entry = 0) {
  std::mt19937_64 engine{12};
  const jh::event_time_distribution draw{model, entry};
  std::vector<double> times(4000);
  for (double& t : times) t = draw(engine);
  std::sort(times.begin(), times.end());
  const auto n = static_cast<double>(times.size());
  double below = 0;
  double distance = 0;
  for (const double t : times) {
    const double p = jh::event_probability(model, entry, t);
    distance = std::max(distance, std::abs(p - below / n));
    if (t == inf) break;
    distance = std::max(distance, std::abs(p - ++below / n));
  }
  return std::sqrt(n) * distance;
}

}  // namespace

TEST_CASE("simulated times follow the model's cdf") {
  for (const double rho : {0.4, 1.0, 2.5}) {
    const jh::weibull baseline{0.1, rho};
    CHECK(kolmogorov_smirnov(baseline) < 1.95);
    CHECK(kolmogorov_smirnov(jh::current_value_hazard{baseline, jh::linear_marker{1, 0.3}, 0.5}) < 1.95);
    CHECK(kolmogorov_smirnov(jh::current_value_hazard{baseline, jh::linear_marker{1, -0.6}, 0.5}, 1.5) < 1.95);
    CHECK(kolmogorov_smirnov(jh::current_value_hazard{baseline, jh::polynomial_marker{1, 0.4, -0.1}, 0.8}) < 1.95);
    const jh::basis_marker spline{jh::natural_spline_basis({0, 1, 4, 12}), {0.5, 1.0, -0.5, 1.0}};
    CHECK(kolmogorov_smirnov(jh::current_value_hazard{baseline, spline, 0.8}, 0.5) < 1.95);
  }
}

TEST_CASE("a cured subject's draw is never, and uses the engine like any other") {
  const jh::event_time_distribution cured{jh::gompertz{0.1, -0.5}};
  const jh::event_time_distribution mortal{jh::weibull{1, 1}};
  std::mt19937 first{13};
  std::mt19937 second = first;
  int never = 0;
  for (int i = 0; i < 10000; ++i) {
    const bool outlives = mortal(second) > 0.2;
    never += outlives ? 1 : 0;
    CHECK((cured(first) == inf) == outlives);
  }
  CHECK(first == second);
  CHECK(never / 1e4 == within(0.818730753077982, 0.015));
}

TEST_CASE("competing draws follow the cumulative incidences") {
  const jh::competing_risks risks{jh::weibull{0.2, 0.6}, jh::gompertz{0.05, 0.4}};
  const jh::competing_event_distribution draw{risks, 0.5};
  std::mt19937_64 engine{14};
  std::array<double, 3> by_four{};
  for (int i = 0; i < 20000; ++i) {
    const auto [time, cause] = draw(engine);
    by_four.at(static_cast<std::size_t>(time <= 4 ? cause : 0)) += 1 / 2e4;
  }
  CHECK(by_four[1] == within(jh::cumulative_incidence(risks, 1, 0.5, 4), 0.012));
  CHECK(by_four[2] == within(jh::cumulative_incidence(risks, 2, 0.5, 4), 0.012));
}
