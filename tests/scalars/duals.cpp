// Derivatives through forward-mode numbers, against a 50-digit table and against each other.

#include <Eigen/Core>
#include <boost/math/differentiation/autodiff.hpp>
#include <jointhaz/conditional.hpp>
#include <unsupported/Eigen/AutoDiff>

#include "../support/check.hpp"

namespace {

namespace autodiff = boost::math::differentiation;
using eigen_dual = Eigen::AutoDiffScalar<Eigen::Matrix<double, 5, 1>>;
using second_order = autodiff::autodiff_fvar<double, 2>;

const std::array<std::string, 5> parameter_names{"lambda", "rho", "alpha", "intercept", "slope"};

template <class Dual>
void check_gradient_table() {
  const table rows = reference("gradient");
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    INFO("line " << i + 2 << ", " << rows.text(i, "family"));
    std::array<Dual, 5> x;
    for (std::size_t k = 0; k < 5; ++k) x[k] = Dual{rows.number(i, parameter_names[k]), 5, static_cast<int>(k)};
    const auto check = [&](const auto& marker, double tolerance) {
      const jh::current_value_hazard model{jh::weibull{x[0], x[1]}, marker, x[2]};
      const Dual h = jh::cumulative_hazard(model, rows.number(i, "from"), rows.number(i, "to"));
      for (std::size_t k = 0; k < 5; ++k) {
        const double expected = rows.number(i, "d_" + parameter_names[k]);
        CHECK(nth(h.derivatives(), k) == within(expected, tolerance * (std::abs(expected) + h.value())));
      }
    };
    check(jh::linear_marker{x[3], x[4]}, 1e-12);
    check(jh::function_marker{[&](double t) { return Dual{x[3] + x[4] * t}; }}, 1e-9);
  }
}

/// f(x) takes any scalar. Its first two derivatives must match central differences in long double.
template <class F>
void check_second_order(const F& f, double x) {
  const second_order got = f(autodiff::make_fvar<double, 2>(x));
  constexpr long double h = 1e-4L;
  const std::array<long double, 5> y{f(x - 2 * h), f(x - h), f(x + 0 * h), f(x + h), f(x + 2 * h)};
  const auto first = static_cast<double>((y[0] - 8 * y[1] + 8 * y[3] - y[4]) / (12 * h));
  const auto second = static_cast<double>((-y[0] + 16 * y[1] - 30 * y[2] + 16 * y[3] - y[4]) / (12 * h * h));
  CHECK(got.derivative(0) == relative(static_cast<double>(y[2]), 1e-12));
  CHECK(got.derivative(1) == within(first, 1e-9 * (1 + std::abs(first))));
  CHECK(got.derivative(2) == within(second, 1e-7 * (1 + std::abs(second))));
}

}  // namespace

TEST_CASE("Eigen's duals give the exact gradient by closed form and by quadrature") {
  check_gradient_table<eigen_dual>();
}

TEST_CASE("so do those of dynamic size") { check_gradient_table<Eigen::AutoDiffScalar<Eigen::VectorXd>>(); }

TEST_CASE("one dual of dynamic size can stand among constants") {
  const auto gradient = []<class Dual>(const Dual& x, std::size_t position) {
    std::array<Dual, 5> p{Dual{0.7}, Dual{0.7}, Dual{0.7}, Dual{0.7}, Dual{0.7}};
    p.at(position) = x;
    Dual sum = x;
    const auto add = [&](const auto& model) {
      for (const double end : {1.2, 40.0}) {
        sum += jh::log_contribution(model, jh::delayed_entry{0.01, jh::interval_censored{1, end}});
      }
      sum += jh::log_density(model, 2);
      sum += jh::quantile(model, 0.3);
    };
    for (const double sign : {1.0, -1.0}) {
      add(jh::current_value_hazard{jh::weibull{p[0], p[1]}, jh::linear_marker{p[2], p[3] * sign}, p[4]});
    }
    add(jh::current_value_hazard{jh::gompertz{p[0], p[1]}, jh::linear_marker{p[2], p[3]}, p[4]});
    add(jh::current_value_hazard{jh::weibull{p[0], p[1]}, jh::polynomial_marker{p[2], p[3], -0.1}, p[4]});
    const jh::basis_marker spline{jh::bspline_basis({0, 2}, 2), std::array{p[0], p[1], p[2]}};
    add(jh::current_value_hazard{jh::weibull{0.1, 0.7}, jh::weighted_sum(p[3], jh::lagged(jh::area_under(spline), 0.5)),
                                 p[4] * 0.01});
    return sum.derivatives()[0];
  };
  for (std::size_t position = 0; position < 5; ++position) {
    CHECK(gradient(Eigen::AutoDiffScalar<Eigen::VectorXd>{0.7, 5, 0}, position) ==
          relative(gradient(eigen_dual{0.7, 5, 0}, position), 1e-12));
  }
}

TEST_CASE("second derivatives are right where the formulas branch") {
  const auto line = [](auto rho, auto slope, const jh::observation<>& seen) {
    using T = jh::promote_t<decltype(rho), decltype(slope)>;
    return jh::log_contribution(jh::current_value_hazard{jh::weibull<T>{0.1, rho}, jh::linear_marker<T>{0.5, slope}, 1},
                                seen);
  };
  for (const jh::observation<> seen :
       std::initializer_list<jh::observation<>>{jh::event{2}, jh::interval_censored{0, 2},
                                                jh::interval_censored{1.5, 2}, jh::delayed_entry{0.01, jh::event{2}}}) {
    for (const double slope : {0.0, 0.4, -3.0, -30.0}) {
      CAPTURE(seen.time(), slope);
      check_second_order([&](auto b) { return line(1.0, b, seen); }, slope);
      for (const double rho : {1.0, 2.0, 0.4}) check_second_order([&](auto r) { return line(r, slope, seen); }, rho);
    }
  }
  check_second_order([](auto growth) { return jh::survival(jh::gompertz{0.1, growth}, 3); }, 0);
  check_second_order(
      [](auto rho) {
        return jh::log_cumulative_hazard(jh::current_value_hazard{jh::weibull{0.1, rho}, jh::linear_marker{0, 40}, 1},
                                         2);
      },
      1);
}

TEST_CASE("quadrature resolves a derivative even where the value is flat") {
  const jh::function_marker wave{[](const auto& t) {
    using std::sin;
    return sin(20 * t);
  }};
  const auto by_alpha =
      jh::cumulative_hazard(jh::current_value_hazard{jh::weibull{1, 1}, wave, eigen_dual{0, 5, 0}}, 3);
  CHECK(by_alpha.derivatives()[0] == within((1 - std::cos(60.0)) / 20, 1e-10));
  const auto by_rho =
      jh::cumulative_hazard(jh::current_value_hazard{jh::weibull{1, eigen_dual{1, 5, 0}}, wave, 0}, 1e-9, 2);
  CHECK(by_rho.derivatives()[0] == within(2 * std::log(2.0) - 1e-9 * std::log(1e-9), 1e-10));
}

TEST_CASE("derivatives pass through times, knots, links, inversion and summaries") {
  const auto curved = [](auto c) {
    using T = decltype(c);
    const jh::basis_marker<T> spline{jh::bspline_basis<jh::real_t<T>>({0, 1, 4}), {T(0.5), c, T(-0.5), T(1), T(0)}};
    return jh::current_value_hazard{jh::piecewise_constant<T>{{2}, {T(0.1), T(0.3)}},
                                    jh::weighted_sum(1, jh::lagged(spline, 0.5), c, jh::slope_of(spline)), 0.7};
  };
  const auto straight = [](auto rho) {
    return jh::current_value_hazard{jh::weibull{0.1, rho}, jh::linear_marker<jh::real_t<decltype(rho)>>{1, 0.3}, 0.5};
  };
  check_second_order([&](auto c) { return jh::log_density(curved(c), 3); }, 0.3);
  check_second_order([&](auto rho) { return jh::quantile(straight(rho), 0.4); }, 0.8);
  check_second_order([&](auto rho) { return jh::restricted_mean(straight(rho), 4); }, 1.0);
  check_second_order([&](auto t) { return jh::survival(straight(jh::real_t<decltype(t)>{0.6}), t); }, 2);
  check_second_order(
      [](auto t) {
        using Real = jh::real_t<decltype(t)>;
        return jh::survival(
            jh::current_value_hazard{jh::weibull<Real>{0.1, 0.6}, jh::polynomial_marker{1, 0.3, -0.1}, 0.5}, t);
      },
      2);
}

TEST_CASE("at time zero and under overflow the derivatives are numbers") {
  for (const double rho : {0.5, 1.0, 2.0}) {
    const jh::current_value_hazard model{jh::weibull{0.3, eigen_dual{rho, 5, 0}}, jh::linear_marker{1, 1},
                                         eigen_dual{1, 5, 1}};
    CHECK(jh::cumulative_hazard(model, 0).derivatives().isZero(0));
    CHECK(jh::survival(model, 2000).derivatives().isZero(0));
    CHECK(jh::survival(model, inf).derivatives().isZero(0));
    CHECK(jh::cdf(model, inf).derivatives().isZero(0));
    CHECK(jh::log_contribution(model, jh::interval_censored{0, 2}).derivatives().allFinite());
  }
}
