// What the policies promise: honest errors, bounded work, and no quiet failure.

#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"

namespace {

template <class Path, class Policy = jh::automatic>
auto along(Path path, double rho = 1, Policy policy = {}) {
  return jh::current_value_hazard{jh::weibull{1, rho}, jh::function_marker{path}, 1, policy};
}

}  // namespace

TEST_CASE("one call gives the value, the error and the count of evaluations") {
  std::size_t calls = 0;
  const auto counted = [&calls](double t) { return ++calls > 0 ? std::sin(9 * t) : 0; };
  const auto adaptive = jh::integrate_hazard(along(counted, 0.5), 0, 3);
  CHECK(adaptive.evaluations == calls);
  CHECK(adaptive.error() <= 1e-10 * adaptive.value());

  const auto coarse = jh::integrate_hazard(along(counted, 0.5, jh::fixed_gauss_kronrod<15>{}), 0, 3);
  const auto fine = jh::integrate_hazard(along(counted, 0.5, jh::fixed_gauss_kronrod<15, 32>{}), 0, 3);
  CHECK(coarse.evaluations == 17);
  CHECK(fine.evaluations == 32 * coarse.evaluations);
  CHECK(std::abs(coarse.value() / adaptive.value() - 1) > 1e-3);
  CHECK(coarse.value() == within(adaptive.value(), coarse.error()));
  CHECK(fine.value() == relative(adaptive.value(), 1e-10));

  const jh::current_value_hazard closed{jh::weibull{1, 2}, jh::linear_marker{0, 1}, 1};
  CHECK(jh::integrate_hazard(closed, 0, 1).evaluations == 0);
}

TEST_CASE("an undeclared jump is found wherever it lies, and so is a declared one") {
  draws draw{10};
  for (int i = 0; i < 400; ++i) {
    const double at = i % 2 == 0 ? draw.uniform() : 1 - draw.log_uniform(1e-9, 1e-2);
    const auto path = [at](double t) { return t < at ? 0.0 : 2.0; };
    const double exact = at + (1 - at) * std::exp(2.0);
    CHECK(jh::cumulative_hazard(along(path), 1) == relative(exact, 1e-10));
    const auto declared = jh::integrate_hazard(
        jh::current_value_hazard{jh::gompertz{1, 0}, jh::function_marker{path, {7.0, at}}, 1}, 0, 1);
    CHECK(declared.value() == relative(exact, 1e-10));
    CHECK(declared.evaluations < 46 + 1024 + 64);  // Two panels, and a search that halves its way to the jump.
  }
}

TEST_CASE("a layer thinner than the first node is seen") {
  const double exact = 1 + 1e-7 * 1.3179021514544039;  // The last is the integral of (e^x - 1) / x over [0, 1].
  CHECK(jh::cumulative_hazard(along([](double t) { return std::exp(-1e7 * t); }), 1) == relative(exact, 1e-10));
}

TEST_CASE("a marker that is singular at zero is integrated") {
  CHECK(jh::cumulative_hazard(along([](double t) { return -0.5 * std::log(t); }), 4) == relative(4, 1e-10));
}

TEST_CASE("a tolerance that cannot be met throws after bounded work") {
  std::size_t calls = 0;
  const auto noise = [&calls](double t) { return ++calls > 0 ? std::sin(1e13 * t) : 0; };
  CHECK_FAILS_WITH(jh::convergence_error, jh::survival(along(noise), 1), "tolerance", "1e-10");
  CHECK(calls < 50 * jh::max_subdivisions);
  CHECK_FAILS_WITH(jh::convergence_error,
                   jh::survival(along([](double t) { return t; }, 1, jh::gauss_kronrod<>{1e-20}), 1), "1e-20");
  CHECK_FAILS_WITH(jh::convergence_error, jh::survival(along([](double t) { return -std::log(std::abs(t - 0.3)); }), 1),
                   "tolerance");
  CHECK_REFUSED(jh::gauss_kronrod<>{-1}, "relative_tolerance", "-1");
}

TEST_CASE("up to infinity an integral converges, diverges or is refused") {
  CHECK(jh::cumulative_hazard(along([](double t) { return -t * t; }), inf) ==
        relative(std::sqrt(std::acos(-1.0)) / 2, 1e-10));
  CHECK(jh::cumulative_hazard(along([](double t) { return -2 * std::log1p(t); }), 1, inf) == relative(0.5, 1e-10));
  CHECK(jh::cumulative_hazard(along([](double t) { return std::sin(t); }), inf) == inf);
  CHECK(jh::cumulative_hazard(along([](double t) { return -std::log1p(t); }), inf) == inf);
  CHECK_FAILS_WITH(jh::convergence_error, jh::survival(along([](double t) { return -1.01 * std::log1p(t); }), inf),
                   "slowly");
}

TEST_CASE("over a vast range a hazard that has faded gives its whole integral") {
  const double half_gaussian = std::sqrt(std::acos(-1.0)) / 2;
  const jh::polynomial_marker falling{0, 0, -1};
  const jh::piecewise_polynomial<> delayed{jh::lagged(jh::polynomial_basis(2), 1), {0, 0, -1}};
  const jh::function_marker knotted{[](double t) { return -t * t; }, {0.5}};
  for (const double to : {1e6, 1e9, 1e12, 1e15, 1e100, 1e300, std::numeric_limits<double>::max()}) {
    for (const double from : {0.0, 1e-3, 1.0}) {
      CAPTURE(from, to);
      const auto check = [&](const auto& baseline, const auto& marker, double exact) {
        CHECK(jh::cumulative_hazard(jh::current_value_hazard{baseline, marker, 1}, from, to) == relative(exact, 1e-10));
      };
      const double tail = half_gaussian * std::erfc(from);
      check(jh::weibull{1, 1}, falling, tail);
      check(jh::weibull{1, 2}, falling, std::exp(-from * from));
      check(jh::gompertz{1, 0}, falling, tail);
      check(jh::gompertz{1, 0}, knotted, tail);
      check(jh::piecewise_constant{{1.5}, {1, 2}}, falling, tail + half_gaussian * std::erfc(1.5));
      check(jh::gompertz{1, 0}, jh::function_marker{[](double t) { return -3 * std::log1p(t); }, {2}},
            (std::pow(1 + from, -2) - std::pow(1 + to, -2)) / 2);
      check(jh::weibull{1, 1}, delayed, 1 - from + half_gaussian);
      check(jh::gompertz{1, 0}, delayed, 1 - from + half_gaussian);
    }
  }
}

TEST_CASE("the start of a vast range counts under a lasting hazard, in an area and by the fixed policy") {
  const auto floored = [](double t) { return std::log(std::exp(-t) + 1e-15); };
  CHECK(jh::cumulative_hazard(along(floored), 1e15) == relative(2, 1e-10));
  CHECK(jh::area_under(jh::function_marker{[](double t) { return std::exp(-t); }}).value(1e100) == relative(1, 1e-12));
  CHECK(jh::cumulative_hazard(along([](double t) { return -t; }, 1, jh::fixed_gauss_kronrod<>{}), 1e100) ==
        relative(1, 1e-10));
}

TEST_CASE("a range is vast too for a hazard that fades at once") {
  for (const double rate : {1e20, 1e100, 1e150}) {
    const jh::current_value_hazard model{jh::weibull{rate, 1}, jh::polynomial_marker{0, 0, -rate * rate}, 1};
    for (const double to : {1.0, 1e9, 1e300}) {
      CAPTURE(rate, to);
      CHECK(jh::cumulative_hazard(model, to) == relative(std::sqrt(std::acos(-1.0)) / 2, 1e-10));
    }
  }
}

TEST_CASE("a century in seconds takes one panel") {
  const jh::current_value_hazard model{jh::gompertz{1e-9, 0}, jh::polynomial_marker{0, 0, -1e-20}, 1};
  CHECK(jh::integrate_hazard(model, 0, 3.2e9).evaluations == 23);
  CHECK(jh::integrate_hazard(model, 86400, 3.2e9).evaluations == 23);
}

TEST_CASE("bad arguments are named") {
  CHECK_REFUSED(jh::bspline_basis({0, 1}, 11), "degree", "11");
  CHECK_REFUSED(jh::step_marker(std::vector<double>{}, std::vector<double>{}), "times", "empty");
  CHECK_REFUSED(jh::step_marker(Eigen::Matrix2d::Zero(), Eigen::Vector4d::Zero()), "times", "2 by 2");
  const jh::weibull model{0.1, 2};
  CHECK_REFUSED((jh::weibull{-1, 2}), "lambda", "-1");
  CHECK_REFUSED((jh::weibull{1, not_a_number}), "rho", "nan");
  CHECK_REFUSED((jh::gompertz{1, inf}), "growth", "inf");
  CHECK_REFUSED((jh::linear_marker{0, inf}), "slope", "inf");
  CHECK_REFUSED((jh::current_value_hazard{model, jh::constant_marker{1}, not_a_number}), "alpha");
  CHECK_REFUSED((jh::piecewise_constant{{2, 1}, {1, 1, 1}}), "cuts", "2", "1");
  CHECK_REFUSED((jh::piecewise_constant{{2}, {1, 1, 1}}), "rates", "3");
  CHECK_REFUSED((jh::step_marker{{1, 1}, {2, 3}}), "times", "twice");
  CHECK_REFUSED(jh::polynomial_basis(12), "degree", "12");
  CHECK_REFUSED(jh::polynomial_basis(-1), "degree", "-1");
  CHECK_REFUSED(jh::bspline_basis({1}), "knots");
  CHECK_REFUSED(jh::lagged(jh::constant_marker{1}, -2), "lag", "-2");
  CHECK_REFUSED(jh::survival(model, -2), "survival", "-2");
  CHECK_REFUSED(jh::cumulative_hazard(model, 3, 1), "from", "3", "1");
  CHECK_REFUSED(jh::quantile(model, 1.5), "p", "1.5");
  CHECK_REFUSED(jh::contribution(model, 1.0, 2), "event", "2");
  CHECK_REFUSED((jh::interval_censored{2, 2}), "lower");
  CHECK_REFUSED((jh::delayed_entry{6, jh::event{5}}), "entry", "6", "5");
  CHECK_REFUSED((jh::delayed_entry{6, jh::left_censored{5}}), "entry", "6", "5");
  CHECK_REFUSED(jh::survival(along([](double t) { return std::log(1 - t); }), 2), "marker", "nan");
}

TEST_CASE("a Kronrod rule on n Gauss nodes is exact up to degree 3n + 1") {
  for (const std::size_t n : {3U, 4U, 7U, 10U, 30U, 100U}) {
    const jh::detail::kronrod_nodes<double> source{n};
    std::vector<jh::detail::kronrod_nodes<double>::node> rule(2 * n + 1);
    for (std::size_t k = 0; k <= 2 * n; ++k) rule[k] = source[k];
    for (std::size_t degree = 0; degree <= 3 * n + 1; degree += 2) {
      CAPTURE(n, degree);
      double sum = 0;
      for (std::size_t k = 0; k <= 2 * n; ++k) sum += rule[k].weight * std::pow(rule[k].x, static_cast<double>(degree));
      CHECK(sum == relative(2 / static_cast<double>(degree + 1), 1e-12));
    }
  }
}
