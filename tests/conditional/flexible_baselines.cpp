// The log-logistic, log-normal, generalised gamma and Royston-Parmar baselines; exact slopes; and horizons.

#include <Eigen/Core>
#include <jointhaz/conditional.hpp>
#include <unsupported/Eigen/AutoDiff>

#include "../support/check.hpp"

namespace flexible_baseline_tests {
namespace {

template <class T, class Visit>
auto with_baseline(const std::string& family, const std::array<T, 3>& p, const Visit& visit) {
  if (family == "log_logistic") return visit(jh::log_logistic{p[0], p[1]});
  if (family == "log_normal") return visit(jh::log_normal{p[0], p[1]});
  if (family == "generalised_gamma") return visit(jh::generalised_gamma{p[0], p[1], p[2]});
  return visit(jh::royston_parmar{{0.25, 1, 4}, p});
}

const jh::function_marker saturating{[](double t) { return t / (1 + t); }};

TEST_CASE("the flexible baselines match mpmath in both tails, and take a Weibull's samples of a marker") {
  std::size_t samples = 0;
  std::size_t weibull_samples = 0;
  const table rows = reference("flexible_baselines");
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    INFO("line " << i + 2);
    const auto at = [&](const char* column) { return rows.number(i, column); };
    const auto near = [&](const char* column) { return within(at(column), 2e-13 * (1 + std::abs(at(column)))); };
    with_baseline(rows.text(i, "family"), std::array{at("a"), at("b"), at("c")}, [&](const auto& baseline) {
      CHECK(jh::log_hazard(baseline, at("to")) == near("log_hazard"));
      CHECK(jh::log_cumulative_hazard(baseline, at("from"), at("to")) == near("log_cumulative"));
      if (at("with_marker") == 0) return;
      const jh::current_value_hazard model{baseline, saturating, 1};
      const auto found = jh::integrate_hazard(model, at("from"), at("to"));
      CHECK(found.value() == relative(at("with_marker"), 1e-10));
      CHECK(jh::inverse_cumulative_hazard(model, at("with_marker"), at("from")) == relative(at("to"), 1e-9));
      const jh::current_value_hazard plain{jh::weibull{1, 1.5}, saturating, 1};
      samples += found.evaluations;
      weibull_samples += jh::integrate_hazard(plain, at("from"), at("to")).evaluations;
    });
  }
  CHECK(samples <= weibull_samples * 5 / 4);
}

TEST_CASE("dual numbers pass through the flexible baselines") {
  using dual = Eigen::AutoDiffScalar<Eigen::Vector3d>;
  const table rows = reference("flexible_baselines");
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    if (rows.number(i, "with_marker") == 0) continue;
    INFO("line " << i + 2);
    const auto f = [&](const auto& p) {
      return with_baseline(rows.text(i, "family"), p, [&](const auto& baseline) {
        const jh::current_value_hazard model{baseline, saturating, 1};
        auto sum = jh::log_cumulative_hazard(model, rows.number(i, "from"), rows.number(i, "to"));
        return sum += jh::log_hazard(model, rows.number(i, "to"));
      });
    };
    const std::array p{rows.number(i, "a"), rows.number(i, "b"), rows.number(i, "c")};
    const dual found = f(std::array{dual{p[0], 3, 0}, dual{p[1], 3, 1}, dual{p[2], 3, 2}});
    for (std::size_t k = 0; k < 3; ++k) {
      std::array above = p;
      std::array below = p;
      above[k] += 1e-6;
      below[k] -= 1e-6;
      const double expected = (f(above) - f(below)) / 2e-6;
      CHECK(nth(found.derivatives(), k) == within(expected, 1e-7 * (1 + std::abs(expected))));
    }
  }
}

TEST_CASE("the flexible baselines have their limits at 0 and infinity, and refuse bad parameters") {
  CHECK(jh::hazard(jh::log_logistic{1, 4}, 0) == relative(0.25, 1e-15));
  CHECK(jh::hazard(jh::generalised_gamma{std::log(4), 1, 1}, 0) == relative(0.25, 1e-14));
  CHECK(jh::hazard(jh::generalised_gamma{0, 2, 1}, 0) == inf);
  CHECK(jh::hazard(jh::log_normal{0, 1}, 0) == 0);
  CHECK(jh::hazard(jh::log_normal{0, 1}, inf) == 0);
  CHECK(jh::survival(jh::royston_parmar{{1, 2}, {0, 1}}, inf) == 0);
  CHECK(jh::quantile(jh::generalised_gamma{0, 1, 1e-12}, 0.975) == relative(std::exp(1.959963984540054), 1e-10));
  // The integral of exp(-t) / (1 + t) is Gompertz's constant.
  const jh::current_value_hazard fading{jh::proportional_hazard{jh::log_logistic{1, 1}, 1}, jh::linear_marker{-1, -1},
                                        1};
  CHECK(jh::cumulative_hazard(fading, inf) == relative(0.596347362323194, 1e-10));
  CHECK_REFUSED(jh::log_logistic(-1, 1), "shape", "-1");
  CHECK_REFUSED(jh::log_normal(0, 0), "sdlog");
  CHECK_REFUSED(jh::generalised_gamma(0, 1, not_a_number), "Q");
  CHECK_REFUSED(jh::royston_parmar({0, 1}, {0, 1}), "knots", "positive");
  CHECK_REFUSED(jh::royston_parmar({1, 2, 4}, {0, 1, 5}), "positive hazard");
}

TEST_CASE("a differentiable function has an exact slope, under every link") {
  using std::cos, std::exp, std::sin;
  const jh::function_marker wave{jh::differentiable{[](const auto& t) { return sin(6 * t) + t / 2; }}};
  CHECK(jh::slope_of(wave).value(5000.0) == relative(6 * cos(3e4) + 0.5, 1e-14));
  CHECK(jh::slope_of(jh::slope_of(wave)).value(2.0) == relative(-36 * sin(12.0), 1e-14));
  CHECK(jh::slope_of(jh::lagged(jh::weighted_sum(2, wave), 1)).value(5001.0) == relative(12 * cos(3e4) + 1, 1e-14));
  const auto squared = jh::transformed(wave, jh::differentiable{[](const auto& m) { return m * m; }});
  CHECK(jh::slope_of(squared).value(5000.0) == relative(2 * (sin(3e4) + 2500) * (6 * cos(3e4) + 0.5), 1e-14));

  const jh::function_marker corner{jh::differentiable{[](const auto& t) { return t <= 2 ? 1.0 : t * t - 3; }}, {2}};
  CHECK(jh::slope_of(corner).value(2.0) == 4);
  CHECK(jh::cumulative_hazard(jh::current_value_hazard{jh::weibull{1, 1}, jh::slope_of(corner), 1}, 3) ==
        relative(2 + (exp(6.0) - exp(4.0)) / 2, 1e-10));

  using dual = Eigen::AutoDiffScalar<Eigen::Vector3d>;
  const dual rate{0.5, 3, 0};
  const jh::function_marker growth{jh::differentiable{[&](const auto& t) { return exp(rate * t); }}};
  CHECK(jh::slope_of(growth).value(2.0).derivatives()[0] == relative(2 * exp(1.0), 1e-14));

  const jh::function_marker unmarked{[](const auto& t) { return std::exp(t); }};
  CHECK(jh::slope_of(unmarked).value(1.0) == relative(exp(1.0), 1e-10));
}

TEST_CASE("each function of a differentiable callable has the slope that differences give") {
  using namespace std;  // NOLINT(google-build-using-namespace)
  const auto f = [](const auto& t) {
    return expm1(t) * log1p(t) + sqrt(t) / log(2 + t) + atan(t) * tanh(t) + erf(t) - 2 * erfc(t) + pow(t, 1.5) +
           pow(2, t) + tan(t) + sinh(t) * cosh(t) + log2(t) + log10(t) + abs(-t) + fmax(t, 0.1) * fmin(t, 3) +
           fmod(5 * t, 2) + cos(t);
  };
  CHECK(jh::slope_of(jh::function_marker{jh::differentiable{f}}).value(0.7) ==
        relative((f(0.7 + 1e-6) - f(0.7 - 1e-6)) / 2e-6, 1e-8));
}

TEST_CASE("nothing beyond a horizon is asked for") {
  double latest = 0;
  const jh::function_marker watched{[&](double t) { return latest = std::max(latest, t), std::log1p(t); }};
  const jh::current_value_hazard model{jh::weibull{1, 1}, watched, 1};  // H = t + t^2 / 2.
  CHECK(jh::quantile(model, 0.2, 0.7) == relative(std::sqrt(1 - 2 * std::log(0.8)) - 1, 1e-10));
  CHECK(jh::quantile(model, 0.9, 0.7) == inf);
  CHECK(jh::inverse_cumulative_hazard(model, 1, 0.1, 0.7) == inf);
  CHECK(jh::quantile(jh::weibull{1, 1}, 0.9, 0.7) == inf);
  const jh::event_time_distribution times{model, 0.1, 0.7};
  const jh::competing_event_distribution first{jh::competing_risks{model, model}, 0.1, 0.7};
  std::mt19937_64 engine{1};
  for (int k = 0; k < 30; ++k) {
    std::mt19937_64 same = engine;
    const double whole = std::sqrt(1.21 + 2 * std::exponential_distribution<double>{}(same)) - 1;
    CHECK(times(engine) == relative(whole <= 0.7 ? whole : inf, 1e-9));
    const auto [when, cause] = first(engine);
    CHECK((cause == 0) == (when > 0.7));
  }
  CHECK(latest <= 0.7);
  CHECK_REFUSED(jh::quantile(model, 0.5, not_a_number), "horizon");
  CHECK_REFUSED(jh::event_time_distribution(model, 2, 1), "entry", "horizon");
}

}  // namespace
}  // namespace flexible_baseline_tests
