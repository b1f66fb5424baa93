// Identities that must hold for any input, on seeded random ones.

#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"

namespace {

struct random_line {
  double lambda, rho, alpha, intercept, slope, end;

  explicit random_line(draws& draw)
      : lambda{draw.log_uniform(1e-3, 1)},
        rho{draw.log_uniform(0.05, 20)},
        alpha{draw.sign() * draw.uniform(0.1, 2)},
        intercept{draw.uniform(-3, 3)},
        slope{draw.sign() * draw.log_uniform(1e-3, 20)},
        end{draw.log_uniform(0.1, 5)} {}

  [[nodiscard]] auto closed(double unit = 1) const {
    return jh::current_value_hazard{jh::weibull{lambda / std::pow(unit, rho), rho},
                                    jh::linear_marker{intercept, slope / unit}, alpha};
  }

  [[nodiscard]] auto wavy(double unit = 1) const {
    const jh::function_marker path{[*this, unit](double t) { return intercept + std::sin(slope * t / unit); }};
    return jh::current_value_hazard{closed(unit).baseline(), path, alpha};
  }
};

}  // namespace

TEST_CASE("the cumulative hazard adds over intervals") {
  draws draw{1};
  for (int i = 0; i < 3000; ++i) {
    const random_line x{draw};
    const double b = x.end * draw.log_uniform(0.01, 1);
    const double a = i % 2 == 0 ? 0 : b * draw.log_uniform(1e-6, 1);
    const auto check = [&](const auto& model, double tolerance) {
      CHECK(jh::cumulative_hazard(model, a, b) + jh::cumulative_hazard(model, b, x.end) ==
            relative(jh::cumulative_hazard(model, a, x.end), tolerance));
    };
    check(x.closed(), 2e-13);
    check(x.wavy(), 2e-10);
  }
}

TEST_CASE("a wide interval loses no digits where nearly all the hazard lies before it") {
  for (const double rho : {3e-5, 1e-4, 1e-3}) {
    const jh::current_value_hazard model{jh::weibull{1, rho}, jh::linear_marker{0, 1e-30}, 1};
    CHECK(jh::cumulative_hazard(model, 0.3, 1) == relative(-std::expm1(rho * std::log(0.3)), 8 * eps));
  }
}

TEST_CASE("without association the marker drops out") {
  draws draw{2};
  for (int i = 0; i < 500; ++i) {
    random_line x{draw};
    x.alpha = 0;
    const double plain = x.lambda * std::pow(x.end, x.rho);
    CHECK(jh::cumulative_hazard(x.closed(), x.end) == relative(plain, 1e-13));
    CHECK(jh::cumulative_hazard(x.wavy(), x.end) == relative(plain, 1e-13));
    CHECK(jh::hazard(x.wavy(), x.end) == relative(x.rho * plain / x.end, 1e-13));
  }
}

TEST_CASE("the unit of time changes neither the answer nor the work") {
  draws draw{3};
  for (int i = 0; i < 500; ++i) {
    const random_line x{draw};
    const double unit = draw.log_uniform(1e-7, 1e7);
    CHECK(jh::cumulative_hazard(x.closed(unit), x.end * unit) ==
          relative(jh::cumulative_hazard(x.closed(), x.end), 5e-13));
    const auto years = jh::integrate_hazard(x.wavy(), 0, x.end);
    const auto other = jh::integrate_hazard(x.wavy(unit), 0, x.end * unit);
    CHECK(other.value() == relative(years.value(), 2e-10));
    CHECK(other.evaluations == years.evaluations);
  }
}

TEST_CASE("closed form and quadrature agree, and the error estimate covers the difference") {
  draws draw{4};
  for (int i = 0; i < 2000; ++i) {
    const random_line x{draw};
    const double from = i % 2 == 0 ? 0 : x.end * draw.log_uniform(1e-9, 1);
    const auto model = x.closed();
    const double exact = jh::cumulative_hazard(model, from, x.end);
    for (const double tolerance : {1e-4, 1e-8, 1e-12}) {
      const jh::current_value_hazard forced{model.baseline(), model.trajectory(), x.alpha,
                                            jh::gauss_kronrod<>{tolerance}};
      const auto result = jh::integrate_hazard(forced, from, x.end);
      CHECK(result.relative_error <= tolerance);
      CHECK(result.value() == within(exact, result.error() + 2e-13 * exact));
    }
  }
}

TEST_CASE("survival is a probability, and the density is minus its slope") {
  draws draw{5};
  for (int i = 0; i < 300; ++i) {
    const random_line x{draw};
    const auto model = x.closed();
    const double s = jh::survival(model, x.end);
    CHECK((s >= 0 && s <= 1));
    CHECK(s + jh::cdf(model, x.end) == within(1, 2 * eps));
    if (s < 1e-10) continue;
    const jh::interval_censored around{x.end * (1 - 1e-7), x.end * (1 + 1e-7)};
    CHECK(jh::contribution(model, around) / (around.upper() - around.time()) ==
          relative(jh::density(model, x.end), 1e-6));
  }
}

TEST_CASE("inversion undoes the cumulative hazard from any start") {
  draws draw{6};
  for (int i = 0; i < 3000; ++i) {
    const random_line x{draw};
    const double from = i % 2 == 0 ? 0 : x.end * draw.log_uniform(0.01, 0.999);
    const auto check = [&](const auto& model, double share, double tolerance) {
      const double target = share * jh::cumulative_hazard(model, from, x.end);
      const double t = jh::inverse_cumulative_hazard(model, target, from);
      REQUIRE(t <= x.end);
      CHECK(jh::cumulative_hazard(model, from, t) ==
            within(target, tolerance * target + 16 * eps * t * jh::hazard(model, t)));
    };
    check(x.closed(), draw.uniform(0.01, 0.999), 5e-13);
    if (i % 5 == 0) check(x.wavy(), 0.7, 3e-10);
    check(jh::current_value_hazard{jh::gompertz{x.lambda, x.slope / 3}, x.closed().trajectory(), x.alpha}, 0.9, 1e-12);
    check(jh::proportional_hazard{x.closed().baseline(), x.intercept}, 0.9, 1e-12);
  }
}

TEST_CASE("a quantile is infinite exactly when the hazard fades first") {
  draws draw{7};
  for (int i = 0; i < 500; ++i) {
    random_line x{draw};
    x.slope = -std::abs(x.slope) * (x.alpha > 0 ? 1 : -1);
    const double total =
        x.lambda * std::exp(x.alpha * x.intercept) * std::tgamma(x.rho + 1) / std::pow(-x.alpha * x.slope, x.rho);
    CHECK(jh::cumulative_hazard(x.closed(), inf) == relative(total, 2e-13));
    CHECK(jh::inverse_cumulative_hazard(x.closed(), total * (1 + 1e-9)) == inf);
    CHECK(jh::inverse_cumulative_hazard(x.closed(), total * (1 - 1e-9)) < inf);
  }
}

TEST_CASE("the mean of a Weibull is its restricted mean without a horizon") {
  for (const double rho : {0.3, 1.0, 2.5, 12.0}) {
    for (const double scale : {1e-4, 7.0, 3e5}) {
      CHECK(jh::restricted_mean(jh::weibull<>::from_shape_scale(rho, scale), inf) ==
            relative(scale * std::tgamma(1 + 1 / rho), 1e-10));
    }
  }
  CHECK(jh::restricted_mean(jh::weibull{0.1, 1}, 5) == relative(10 * -std::expm1(-0.5), 1e-12));
  CHECK(jh::restricted_mean(jh::weibull{0.1, 1}, 0) == 0);
  const jh::piecewise_constant steps{{2}, {0.1, 0.5}};
  CHECK(jh::restricted_mean(steps, 6) ==
        relative(10 * -std::expm1(-0.2) + std::exp(-0.2) * 2 * -std::expm1(-2.0), 1e-12));
}

TEST_CASE("a hazard with a marker can be the baseline of another, and keeps the closed form") {
  const jh::weibull baseline{0.1, 0.6};
  const jh::piecewise_linear_marker first{{0, 1, 3}, {0.5, -1, 2}};
  const jh::linear_marker second{1, -0.7};
  const jh::current_value_hazard nested{jh::current_value_hazard{baseline, first, 0.8}, second, 0.5};
  const jh::current_value_hazard summed{baseline, jh::weighted_sum(0.8, first, 0.5, second), 1, jh::gauss_kronrod<>{}};
  static_assert(decltype(nested)::has_closed_form);
  CHECK(jh::cumulative_hazard(nested, 0.4, 5) == relative(jh::cumulative_hazard(summed, 0.4, 5), 1e-12));
}

TEST_CASE("the incidences of causes with different shapes sum to the cdf") {
  draws draw{8};
  for (int i = 0; i < 60; ++i) {
    const random_line x{draw};
    const jh::competing_risks risks{x.closed(), jh::weibull{0.2, draw.log_uniform(0.2, 4)},
                                    jh::piecewise_constant{{0.5}, {0.1, 0.3}}};
    double sum = 0;
    for (int cause = 1; cause <= 3; ++cause) sum += jh::cumulative_incidence(risks, cause, x.end);
    CHECK(sum == relative(jh::cdf(risks, x.end), 3e-10));
  }
}

TEST_CASE("the array exp and log are good to two units in the last place") {
  draws draw{9};
  for (int i = 0; i < 2000; ++i) {
    const Eigen::Array<double, 32, 1> x = draw.array(32, -1, 1) * draw.log_uniform(1e-9, 708);
    const Eigen::Array<double, 32, 1> exps = jh::detail::bounded_exp(x);
    const Eigen::Array<double, 32, 1> logs = jh::detail::bounded_log(exps);
    const Eigen::Index j = i % 32;
    CHECK(exps[j] == relative(std::exp(x[j]), 2 * eps));
    CHECK(jh::detail::bounded_exp<1>(x)[j] == relative(std::expm1(x[j]), 2 * eps));
    CHECK(logs[j] == relative(std::log(exps[j]), 2 * eps));
  }
}
