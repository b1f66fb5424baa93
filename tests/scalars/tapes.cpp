// Numbers that hide their derivatives: on a tape that is made anew each time, and on one that is replayed.

#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"
#include "../support/oracle.hpp"
#include "../support/tape.hpp"

namespace {

double wave(double t) { return std::sin(60 * t); }

/// Records f at each of the points, and replays it at each. The reference is f in double, and its differences.
template <class F>
void check_replays(const char* name, std::initializer_list<double> points, const F& f) {
  for (const double recorded : points) {
    const tape::number<true> output = f(tape::record_from<true>(recorded));
    for (const double x : points) {
      CAPTURE(name, recorded, x);
      constexpr double h = 1e-4;
      const double slope = (f(x - 2 * h) - 8 * f(x - h) + 8 * f(x + h) - f(x + 2 * h)) / (12 * h);
      const tape::result got = tape::replay(output, x);
      CHECK(got.value == within(f(x), 1e-12 * (1 + std::abs(f(x)))));
      CHECK(got.derivative == within(slope, 1e-8 * (1 + std::abs(slope))));
    }
  }
}

}  // namespace

TEST_CASE("a hidden derivative is right where its coefficient is 0 or nearly") {
  using number = tape::number<false>;
  const jh::weibull flat{1, 1};
  const auto integral = [](const oracle::function& f) {
    std::vector<oracle::real> knots;
    for (int k = 1; k < 20; ++k) knots.push_back(0.1L * k);
    return static_cast<double>(oracle::integral(f, 0, 2, knots));
  };
  const auto area = [](oracle::real t) { return (1 - std::cos(60 * t)) / 60; };
  const double on_trend = integral([](oracle::real t) { return std::exp(0.3L * t) * std::sin(60 * t); });
  const jh::function_marker pulse{[](double t) { return t > 1.17 && t < 1.18 ? 1.0 : 0.0; }};
  const jh::linear_marker trend{0, 0.3};

  for (const double b : {0.0, 1e-12}) {
    CAPTURE(b);
    const auto derivative = [&](const auto& f) { return tape::replay(f(tape::record_from<false>(b)), b).derivative; };
    const auto of_exposure = [&](const auto& marker_at) {
      return derivative(
          [&](number x) { return jh::cumulative_hazard(jh::current_value_hazard{flat, marker_at(x), 1}, 2); });
    };
    CHECK(of_exposure([&](number x) { return jh::weighted_sum(1, trend, x, jh::function_marker{wave}); }) ==
          within(on_trend, 1e-10));
    CHECK(of_exposure([&](number x) { return jh::function_marker{[x](double t) { return 0.3 * t + x * wave(t); }}; }) ==
          within(on_trend, 1e-10));
    CHECK(of_exposure([&](number x) { return jh::weighted_sum(x, pulse); }) == within(0.01, 1e-10));
    CHECK(of_exposure([&](number x) {
            return jh::area_under(jh::function_marker{[x](double t) { return x * wave(t); }});
          }) == within(integral(area), 1e-10));

    const auto model = [&](number x) { return jh::current_value_hazard{flat, jh::function_marker{wave}, x}; };
    CHECK(derivative([&](number x) { return jh::restricted_mean(model(x), 2); }) ==
          within(integral([&](oracle::real t) { return -std::exp(-t) * area(t); }), 1e-10));
    CHECK(derivative([&](number x) { return jh::cumulative_incidence(jh::competing_risks{model(x), flat}, 1, 2); }) ==
          within(integral([&](oracle::real t) { return std::exp(-2 * t) * (std::sin(60 * t) - area(t)); }), 1e-10));
  }
}

TEST_CASE("a tape is right wherever it is replayed") {
  const jh::delayed_entry seen{0.5, jh::interval_censored{2, 5}};
  check_replays("fixed rule", {-6, 0, 1e-3, 1.5}, [&](const auto& x) {
    using std::exp;
    const jh::proportional_hazard baseline{jh::weibull{0.1, exp(x * 0.2)}, x};
    const jh::current_value_hazard model{baseline, jh::linear_marker{0.2, x}, 0.5, jh::fixed_gauss_kronrod<>{}};
    return jh::log_contribution(model, seen) + jh::log_contribution(model, jh::event{3.0}) + jh::cdf(model, 1);
  });
  check_replays("closed forms", {-40, -6, 0, 1e-3, 2}, [&](const auto& x) {
    const jh::current_value_hazard steps{jh::piecewise_constant{{1.0}, {0.1, 0.2}}, jh::linear_marker{0.2, x}, 0.5};
    return jh::log_contribution(steps, seen) + jh::log_survival(jh::gompertz{0.1, x}, 2);
  });
  check_replays("weibull alone", {0.1, 1, 6},
                [&](const auto& x) { return jh::log_contribution(jh::weibull{0.1, x}, seen); });
}

TEST_CASE("a limit that depends on the parameters is not put on a tape") {
  const auto x = tape::record_from<true>(1);
  CHECK_REFUSED(jh::survival(jh::gompertz{0.1, x}, inf), "tape", "inf");
  CHECK_REFUSED(jh::hazard(jh::gompertz{0.1, x}, inf), "tape", "inf");
  CHECK_REFUSED(jh::hazard(jh::weibull{0.1, x}, 0), "tape", "t = 0");
}
