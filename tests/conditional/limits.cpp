// The exact value, or the refusal, at 0, at infinity and at the stated limits.

#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"

TEST_CASE("every kind of model and policy has the same limits at 0 and at infinity") {
  const auto check = [](const auto& model) {
    CHECK(jh::integrate_hazard(model, 0, 0).value() == 0);
    CHECK(jh::log_cumulative_hazard(model, 0) == -inf);
    CHECK(jh::cumulative_hazard(model, inf) == inf);
    CHECK(jh::cumulative_hazard(model, 1, inf) == inf);
    CHECK(jh::cumulative_hazard(model, inf, inf) == 0);
    CHECK(jh::integrate_hazard(model, inf, inf).value() == 0);
    CHECK(jh::density(model, inf) == 0);
    CHECK(jh::inverse_cumulative_hazard(model, inf) == inf);
  };
  const jh::weibull baseline{0.1, 0.7};
  check(baseline);
  check(jh::gompertz{0.1, 0});
  check(jh::competing_risks{baseline, jh::gompertz{0.1, 0}});
  for (const double slope : {0.0, 0.5}) {
    const jh::linear_marker line{1, slope};
    check(jh::current_value_hazard{baseline, line, 1});
    check(jh::current_value_hazard{baseline, line, 1, jh::gauss_kronrod<>{}});
    check(jh::current_value_hazard{baseline, line, 1, jh::fixed_gauss_kronrod<>{}});
  }
}

TEST_CASE("hazards of 0 and of infinity add up") {
  const auto at_zero = [](double first, double second) {
    return jh::hazard(jh::competing_risks{jh::weibull{0.2, first}, jh::weibull{0.3, second}}, 0);
  };
  CHECK(at_zero(0.5, 0.5) == inf);
  CHECK(at_zero(2, 2) == 0);
  CHECK(at_zero(2, 1) == relative(0.3, 4 * eps));
  CHECK(at_zero(1, 2) == relative(0.2, 4 * eps));
  CHECK(jh::cumulative_incidence(jh::competing_risks{jh::weibull{0.2, 1}, jh::gompertz{0.3, 0}}, 1, inf, inf) == 0);
}

TEST_CASE("an infinite marker gives a hazard of 0 or of infinity, by quadrature too") {
  const auto with = [](double level) {
    const jh::function_marker path{[level](double t) { return t < 1 ? 0 : level; }, {1}};
    return jh::current_value_hazard{jh::weibull{0.1, 1}, path, 1};
  };
  CHECK(jh::cumulative_hazard(with(-inf), 3) == relative(0.1, 1e-14));
  CHECK(jh::cumulative_hazard(with(-inf), 2, inf) == 0);
  CHECK(jh::cumulative_hazard(with(inf), 3) == inf);
  CHECK(jh::cumulative_hazard(with(inf), inf) == inf);
  CHECK(jh::hazard(with(inf), inf) == inf);
}

TEST_CASE("an incidence is refused where the survival falls within the rounding of the time") {
  const jh::competing_risks fierce{jh::weibull{1, 1}, jh::gompertz{1e30, 0}};
  CHECK(jh::cumulative_incidence(fierce, 1, 5) == relative(1e-30, 1e-9));
  CHECK_FAILS_WITH(jh::convergence_error, jh::cumulative_incidence(fierce, 2, 1, 5), "suddenly", "t = 1");
  const jh::competing_risks abrupt{jh::weibull{1, 1}, jh::weibull{1, 1e30}};
  CHECK_FAILS_WITH(jh::convergence_error, jh::cumulative_incidence(abrupt, 2, 5), "suddenly");
}

TEST_CASE("of two delayed entries the later counts, and certainty takes for ever") {
  CHECK(jh::delayed_entry{1, jh::delayed_entry{2, jh::event{3}}}.entry() == 2);
  CHECK(jh::delayed_entry{2, jh::delayed_entry{1, jh::event{3}}}.entry() == 2);
  CHECK(jh::quantile(jh::weibull{1, 2}, 1) == inf);
}

TEST_CASE("what lies past a limit is refused, with its value") {
  CHECK_REFUSED(jh::right_censored{-2}, "time", "-2");
  CHECK_REFUSED(jh::weibull(-not_a_number, 1), "lambda", "got nan");
  CHECK_REFUSED(jh::piecewise_constant({0, 1}, {1, 2, 3}), "first cut", "0");
  CHECK_REFUSED(jh::lagged(jh::polynomial_basis(1), -1), "lag", "-1");
  CHECK_REFUSED((jh::piecewise_polynomial<double, 1>{jh::polynomial_basis(2), {1, 2, 3}}), "degree", "2");
  const jh::current_value_hazard too_fine{jh::weibull{1, 1}, jh::linear_marker{0, 1}, 1, jh::gauss_kronrod<>{1e-17}};
  CHECK_FAILS_WITH(jh::convergence_error, jh::survival(too_fine, 1), "1e-17", "number type");
}
