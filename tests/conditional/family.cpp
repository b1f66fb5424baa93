// Every baseline, marker, link and kind of observation together, against integrals of formulas written out by hand.

#include <Eigen/LU>
#include <jointhaz/conditional.hpp>
#include <vector>

#include "../support/any_marker.hpp"
#include "../support/check.hpp"
#include "../support/oracle.hpp"

namespace {

using oracle::real;

/// A marker by hand: its value, its slope and its area.
struct by_hand {
  oracle::function value, slope, area;
};

const std::vector<real>& all_knots() {
  static const std::vector<real> knots{0.75, 1, 1.75, 2.5, 3, 3.25, 4};
  return knots;
}

/// The library's answers for one model, behind a common type so that the checks are compiled once.
using contribution_of = std::function<double(const jh::observation<>&)>;

void check_observations(const contribution_of& got, const oracle::function& log_hazard) {
  const auto between = [&](real from, real to) {
    return oracle::integral([&](real t) { return std::exp(log_hazard(t)); }, from, to, all_knots());
  };
  const real early = between(0, 0.5);
  const real middle = between(0.5, 2);
  const real late = between(2, 4.5);
  const auto expect = [&](const jh::observation<>& seen, real value) {
    CHECK(got(seen) == within(static_cast<double>(value), 1e-10));
  };
  expect(jh::event{4.5}, log_hazard(4.5) - early - middle - late);
  expect(jh::right_censored{2}, -early - middle);
  expect(jh::left_censored{2}, std::log(-std::expm1(-early - middle)));
  expect(jh::interval_censored{2, 4.5}, -early - middle + std::log(-std::expm1(-late)));
  expect(jh::delayed_entry{0.5, jh::event{2}}, log_hazard(2) - middle);
  expect(jh::delayed_entry{0.5, jh::right_censored{4.5}}, -middle - late);
  expect(jh::delayed_entry{0.5, jh::left_censored{2}}, std::log(-std::expm1(-middle)));
  expect(jh::delayed_entry{0.5, jh::interval_censored{2, 4.5}}, -middle + std::log(-std::expm1(-late)));
}

/// An any_marker that keeps its closed form.
struct any_linear_marker : any_marker {
  std::function<jh::line<double>(double, double)> line_over;
};

/// A baseline of a user's own, with a singularity that it does not declare.
struct log_logistic {
  [[nodiscard]] static double log_hazard(double t) { return std::log(0.08 / (std::pow(t, 0.2) + 0.1 * t)); }
  [[nodiscard]] static double cumulative_hazard(double from, double to) {
    return std::log1p(0.1 * std::pow(to, 0.8)) - std::log1p(0.1 * std::pow(from, 0.8));
  }
};

template <class Marker>
void check_baselines(const Marker& m, const oracle::function& path) {
  const auto check = [&](const char* name, const auto& baseline, const oracle::function& log_baseline) {
    INFO("baseline: " << name);
    const jh::current_value_hazard model{baseline, m, 0.4};
    check_observations([&](const jh::observation<>& seen) { return jh::log_contribution(model, seen); },
                       [&](real t) { return log_baseline(t) + 0.4L * path(t); });
  };
  check("Weibull", jh::weibull{0.1, 0.5}, [](real t) { return std::log(0.05L / std::sqrt(t)); });
  check("proportional", jh::proportional_hazard{jh::weibull{0.01, 2}, 0.5},
        [](real t) { return std::log(0.02L * t) + 0.5L; });
  check("Gompertz", jh::gompertz{0.05, 0.2}, [](real t) { return std::log(0.05L) + 0.2L * t; });
  check("steps", jh::piecewise_constant{{1, 3}, {0.1, 0.02, 0.2}}, [](real t) {
    return std::log(t < 1 ? 0.1L : t < 3 ? 0.02L : 0.2L);
  });
  check("spline", jh::spline_baseline{jh::bspline_basis({0, 4}), {-3, -1, -4, -2}}, [](real t) {
    const real x = std::min<real>(t / 4, 1);  // Without inner knots the B-splines are Bernstein's polynomials.
    return -3 * std::pow(1 - x, 3) - 3 * x * (1 - x) * (1 - x) - 12 * x * x * (1 - x) - 2 * x * x * x;
  });
  check("user's", log_logistic{},
        [](real t) { return std::log(0.08L * std::pow(t, -0.2L) / (1 + 0.1L * std::pow(t, 0.8L))); });
}

template <jh::marker Marker>
void check_link(const char* name, const Marker& m, const oracle::function& path) {
  INFO("link: " << name);
  const any_marker erased = erase(m);
  if constexpr (jh::piecewise_linear<Marker>) {
    check_baselines(any_linear_marker{erased, [&](double from, double to) { return m.line_over(from, to); }}, path);
  } else {
    check_baselines(erased, path);
  }
}

template <jh::marker Marker>
void check_links(const Marker& m, const by_hand& hand) {
  check_link("value", m, hand.value);
  check_link("slope", jh::slope_of(m), hand.slope);
  check_link("area", jh::area_under(m), hand.area);
  check_link("average", jh::time_average(m), [&](real t) { return t > 1e-12L ? hand.area(t) / t : hand.value(0); });
  check_link("lag", jh::lagged(m, 0.75), [&](real t) { return hand.value(std::max<real>(t - 0.75L, 0)); });
  check_link("transform", jh::transformed(m, [](double x) { return std::sin(x); }),
             [&](real t) { return std::sin(hand.value(t)); });
  check_link("sum", jh::weighted_sum(0.5, m, 2, jh::slope_of(m)),
             [&](real t) { return hand.value(t) / 2 + 2 * hand.slope(t); });
}

real past(real t, real knot, int power) { return t >= knot ? std::pow(t - knot, power) : 0; }

}  // namespace

TEST_CASE("family: constant marker") {
  check_links(jh::constant_marker{0.7},
              {[](real) { return 0.7L; }, [](real) { return 0.0L; }, [](real t) { return 0.7L * t; }});
}

TEST_CASE("family: linear marker") {
  check_links(jh::linear_marker{1, -0.5},
              {[](real t) { return 1 - t / 2; }, [](real) { return -0.5L; }, [](real t) { return t - t * t / 4; }});
}

TEST_CASE("family: polynomial and mixed-model markers") {
  const by_hand hand{[](real t) { return 1 + t / 2 - t * t / 8; }, [](real t) { return 0.5L - t / 4; },
                     [](real t) { return t + t * t / 4 - t * t * t / 24; }};
  check_links(jh::polynomial_marker{1, 0.5, -0.125}, hand);
  check_links(jh::mixed_marker(jh::polynomial_basis(2), Eigen::Vector3d{0.25, 1, -0.125}, jh::polynomial_basis(1),
                               Eigen::Vector2d{0.75, -0.5}),
              hand);
}

TEST_CASE("family: step marker") {
  check_links(jh::step_marker{{0.0, 1.0, 2.5}, {0.5, 1.5, -0.5}},
              {[](real t) { return 0.5L + past(t, 1, 0) - 2 * past(t, 2.5, 0); }, [](real) { return 0.0L; },
               [](real t) { return t / 2 + past(t, 1, 1) - 2 * past(t, 2.5, 1); }});
}

TEST_CASE("family: piecewise-linear marker") {
  check_links(jh::piecewise_linear_marker{{0.0, 1.0, 2.5}, {0.0, 1.0, 0.25}},
              {[](real t) { return t - 1.5L * past(t, 1, 1) + past(t, 2.5, 1) / 2; },
               [](real t) { return 1 - 1.5L * past(t, 1, 0) + past(t, 2.5, 0) / 2; },
               [](real t) { return t * t / 2 - 0.75L * past(t, 1, 2) + past(t, 2.5, 2) / 4; }});
}

TEST_CASE("family: natural spline marker") {
  // A natural cubic spline on the knots 0, 1 and 2.5, in truncated powers.
  const auto cubes = [](real t, int power) {
    return 0.06L * past(t, 0, power) - 0.1L * past(t, 1, power) + 0.04L * past(t, 2.5, power);
  };
  const by_hand hand{[&](real t) { return 1 - t / 2 + cubes(t, 3); }, [&](real t) { return -0.5L + 3 * cubes(t, 2); },
                     [&](real t) { return t - t * t / 4 + cubes(t, 4) / 4; }};
  const jh::basis<> functions = jh::natural_spline_basis({0.0, 1.0, 2.5});
  Eigen::Matrix3d rows;
  Eigen::Vector3d values;
  for (int i = 0; i < 3; ++i) {
    rows.row(i) = functions(i);
    values[i] = static_cast<double>(hand.value(i));
  }
  check_links(jh::basis_marker{functions, Eigen::Vector3d{rows.inverse() * values}}, hand);
}

TEST_CASE("family: function marker") {
  check_links(jh::function_marker{[](double t) { return std::cos(t) + 0.3 * std::abs(t - 1); }, {1.0}},
              {[](real t) { return std::cos(t) + 0.3L * std::abs(t - 1); },
               [](real t) { return -std::sin(t) + (t < 1 ? -0.3L : 0.3L); },
               [](real t) { return std::sin(t) + 0.3L * (t - t * t / 2 + past(t, 1, 2)); }});
}
