// Markers, bases and links, as functions of time.

#include <jointhaz/conditional.hpp>
#include <numbers>

#include "../support/check.hpp"
#include "../support/oracle.hpp"

namespace {

template <class Marker>
constexpr bool closed =
    decltype(jh::current_value_hazard{jh::weibull{1, 1}, std::declval<Marker>(), 1})::has_closed_form;

}  // namespace

TEST_CASE("adaptors keep the closed form wherever the result is piecewise linear") {
  const jh::linear_marker line{1, 2};
  const jh::polynomial_marker quadratic{1, 2, 3};
  const jh::step_marker steps{{0, 1}, {1, 2}};
  STATIC_REQUIRE(closed<decltype(jh::slope_of(quadratic))>);
  STATIC_REQUIRE(closed<decltype(jh::area_under(steps))>);
  STATIC_REQUIRE(closed<decltype(jh::time_average(line))>);
  STATIC_REQUIRE(closed<decltype(jh::lagged(line, 1))>);
  STATIC_REQUIRE(closed<decltype(jh::weighted_sum(1, line, 0.5, jh::slope_of(line), 2, steps))>);
  STATIC_REQUIRE(!closed<decltype(quadratic)>);
  STATIC_REQUIRE(!closed<decltype(jh::area_under(line))>);
}

TEST_CASE("interpolated markers take points in any order and are flat outside them") {
  const jh::piecewise_linear_marker line{{4, 1, 2}, {0.0, 3.0, 5.0}};
  const jh::step_marker steps{std::vector{4, 1, 2}, Eigen::Array3d{0, 3, 5}};
  for (const auto& [t, sloping, held] : {std::array{0.0, 3.0, 3.0}, {1.5, 4, 3}, {2, 5, 5}, {3, 2.5, 5}, {9, 0, 0}}) {
    CHECK(line.value(t) == within(sloping, 4 * eps));
    CHECK(steps.value(t) == held);
  }
  const jh::piecewise_linear_marker early{{-2, 2}, {0, 4}};
  CHECK(jh::area_under(early).value(3.0) == within(6 + 4, 16 * eps));
}

TEST_CASE("the spline bases are those of R, and are defined outside their knots") {
  // splines::ns(t, knots = c(1, 4), Boundary.knots = c(0.5, 14.2)) and splines::bs(..., intercept = TRUE).
  const table rows = reference("splines");
  const jh::basis<> natural = jh::natural_spline_basis({0.5, 1.0, 4.0, 14.2});
  const jh::basis<> cubic = jh::bspline_basis({0.5, 1.0, 4.0, 14.2});
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    const double t = rows.number(i, "t");
    CHECK(natural(t)[0] == 1);
    for (int k = 1; k <= 3; ++k) CHECK(natural(t)[k] == within(rows.number(i, "ns" + std::to_string(k)), 1e-13));
    for (int k = 1; k <= 6; ++k) CHECK(cubic(t)[k - 1] == within(rows.number(i, "bs" + std::to_string(k)), 1e-13));
  }
}

TEST_CASE("a spline whose first knot is zero is defined before it too") {
  const jh::basis<> natural = jh::natural_spline_basis({0, 1, 4});
  CHECK(natural(-3).isApprox(natural(0) - 3 * jh::slope_of(natural)(0), 1e-13));
  CHECK(jh::bspline_basis({0, 1, 4})(-3) == Eigen::VectorXd::Unit(5, 0));
}

TEST_CASE("slopes and areas agree with calculus, exact or numerical") {
  const auto check = [](const auto& m, const std::vector<oracle::real>& knots) {
    for (const double t : {0.3, 1.7, 2.9, 7.7}) {
      const auto area = static_cast<double>(
          oracle::integral([&](oracle::real u) { return m.value(static_cast<double>(u)); }, 0, t, knots));
      CHECK(jh::area_under(m).value(t) == within(area, 1e-12));
      CHECK(jh::time_average(m).value(t) == within(area / t, 1e-12));
      CHECK(jh::slope_of(m).value(t) == within((m.value(t + 1e-5) - m.value(t - 1e-5)) / 2e-5, 1e-8));
    }
    CHECK(jh::time_average(m).value(0.0) == within(m.value(0.0), 4 * eps));
  };
  const jh::basis_marker spline{jh::bspline_basis({0.5, 2.0, 5.0}), {0.3, -1.0, 0.5, 2.0, 1.0}};
  const jh::function_marker kinked{[](double t) { return std::sin(t) + std::abs(t - 2); }, {2.0}};
  check(spline, {0.5, 2, 5});
  check(kinked, {2});
  check(jh::lagged(spline, 0.75), {0.75, 1.25, 2.75, 5.75});
  check(jh::weighted_sum(2, jh::polynomial_marker{1, 0.5, -0.1}, -1, kinked), {2});
  check(jh::transformed(spline, [](double m) { return std::tanh(m); }), {0.5, 2, 5});

  const auto slope = jh::slope_of(kinked);
  CHECK(slope.value(0.0) == within(0, 1e-11));
  CHECK(slope.value(2.0) == within(std::cos(2.0) + 1, 1e-11));
  const jh::function_marker daily{[](double t) { return std::cos(2 * std::numbers::pi * t); }};
  CHECK(jh::area_under(daily).value(730.25) == within(1 / (2 * std::numbers::pi), 1e-11));
  const jh::function_marker pole{[](double t) { return 1 / (std::abs(t - 1.3) + 1e-300); }};
  CHECK_FAILS_WITH(jh::convergence_error, jh::area_under(pole).value(2.0), "tolerance");
  const jh::function_marker in_days{[](double t) { return std::log1p(t / 365); }};
  CHECK(jh::slope_of(in_days).value(1000.0) == relative(1.0 / 1365, 1e-11));
}

TEST_CASE("a numerical link gives the hazard that its formula does") {
  const auto exposure = [](const auto& m) {
    return jh::cumulative_hazard(jh::current_value_hazard{jh::weibull{0.1, 0.6}, m, 0.7}, 9);
  };
  const auto by_formula = [](const oracle::function& m) {
    const auto hazard = [&](oracle::real t) { return 0.06L * std::pow(t, -0.4L) * std::exp(0.7L * m(t)); };
    return relative(static_cast<double>(oracle::integral(hazard, 0, 9, {3, 6})), 1e-10);
  };
  const jh::function_marker wave{[](double t) { return std::cos(3 * t); }};
  CHECK(exposure(jh::area_under(wave)) == by_formula([](auto t) { return std::sin(3 * t) / 3; }));
  CHECK(exposure(jh::time_average(wave)) == by_formula([](auto t) { return std::sin(3 * t) / (3 * t); }));
  CHECK(exposure(jh::slope_of(wave)) == by_formula([](auto t) { return -3 * std::sin(3 * t); }));
}

TEST_CASE("a mixed-model trajectory takes bases or any design rows") {
  const Eigen::Vector3d beta{1, 0.5, -0.1};
  const Eigen::Vector2d b{0.3, -0.2};
  const auto by_rows = jh::mixed_marker([](double t) { return Eigen::Vector3d{1, t, t * t}; }, beta,
                                        [](double t) { return Eigen::Vector2d{1, t}; }, b);
  const auto by_bases = jh::mixed_marker(jh::polynomial_basis(2), beta, jh::polynomial_basis(1), b);
  CHECK(by_rows.value(2.0) == within(1.5, 8 * eps));
  CHECK(by_bases.value(2.0) == within(1.5, 8 * eps));
  CHECK_REFUSED(jh::mixed_marker(jh::polynomial_basis(1), beta, jh::polynomial_basis(1), b), "3", "2");
}

TEST_CASE("a design of any smooth functions can be tabulated once as a basis") {
  const auto row = [](double t) { return Eigen::Vector3d{1, std::exp(-2 * t), std::abs(t - 3) * std::log1p(t)}; };
  const jh::basis<> table = jh::tabulated_basis(row, 10, {3.0});
  draws draw{11};
  for (int i = 0; i < 200; ++i) {
    const double t = draw.uniform(0, 10);
    CHECK((table(t) - row(t)).cwiseAbs().maxCoeff() < 1e-11);
  }
  CHECK((table(50) - row(10)).cwiseAbs().maxCoeff() < 1e-11);
  CHECK_REFUSED(jh::tabulated_basis([](double t) { return Eigen::Vector2d{1, std::sqrt(t - 1)}; }, 10), "nan");
}

TEST_CASE("start-stop rows carry a time-varying covariate") {
  const jh::weibull baseline{0.1, 0.7};
  const double rows = jh::log_contribution(jh::proportional_hazard{baseline, 0.2}, jh::right_censored{2}) +
                      jh::log_contribution(jh::proportional_hazard{baseline, 0.9}, jh::delayed_entry{2, jh::event{5}});
  const jh::current_value_hazard stepped{baseline, jh::step_marker{{0, 2}, {0.2, 0.9}}, 1};
  CHECK(rows == relative(jh::log_contribution(stepped, jh::event{5}), 1e-14));
}
