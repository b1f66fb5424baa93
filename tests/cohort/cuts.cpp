// An event exactly at a cut: a baseline's pieces are (a, b], and a marker's [a, b).

#include <array>
#include <cmath>
#include <jointhaz/cohort.hpp>

#include "../support/check.hpp"

TEST_CASE("a baseline takes a time at a cut from the earlier piece") {
  const auto check = [](const auto& baseline) {
    CHECK(jh::hazard(baseline, 0) == relative(0.1, 4 * eps));
    CHECK(jh::hazard(baseline, 2) == relative(0.1, 4 * eps));
    CHECK(jh::hazard(baseline, std::nextafter(2.0, 3.0)) == relative(0.5, 4 * eps));
    CHECK(jh::hazard(baseline, 3) == relative(0.5, 4 * eps));
    CHECK(jh::hazard(baseline, 4) == relative(0.2, 4 * eps));
    CHECK(jh::cumulative_hazard(baseline, 2, 4) == relative(0.7, 1e-14));
    for (const double width : {0x1p-51, 0x1p-48, 0x1p-40}) {  // From one rounding up.
      CAPTURE(width);
      CHECK(jh::cumulative_hazard(baseline, 2, 2 + width) == relative(0.5 * width, 1e-13));
      CHECK(jh::cumulative_hazard(baseline, 2 - width, 2) == relative(0.1 * width, 1e-13));
    }
  };
  const jh::piecewise_constant steps{{2, 3}, {0.1, 0.5, 0.2}};
  check(steps);
  check(jh::spline_baseline{jh::step_basis({2, 3}), steps.coefficients()});
}

TEST_CASE("time 0 is in the piece that follows it, even where a basis has an earlier one") {
  const jh::basis<> slopes = jh::slope_of(jh::bspline_basis({0, 1, 3}, 1));  // 0 before time 0.
  const jh::spline_baseline baseline{slopes, {0, 2, 1}};
  CHECK(jh::log_hazard(baseline, 0) == within(2, 1e-15));
  CHECK(jh::log_hazard(baseline, 1) == within(2, 1e-15));
  CHECK(jh::log_hazard(baseline, 3) == within(-0.5, 1e-15));
}

TEST_CASE("with whole-number times the score of each log rate is its events less its rate times its person-time") {
  const jh::cohort data{{1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4},
                        {1, 1, 0, 1, 1, 1, 0, 1, 1, 0, 1, 1, 0, 0, 0, 0}};
  const auto check = [&](const auto& baseline) {
    const jh::cohort_gradient got = jh::log_likelihood_gradient(baseline, data);
    CHECK(got.log_likelihood == relative(5 * std::log(0.1) + 4 * std::log(0.5) - 29 * 0.1 - 15 * 0.5, 1e-14));
    CHECK(jh::log_likelihood(baseline, data) == relative(got.log_likelihood, 1e-14));
    CHECK(got.parameters[0] == relative(5 - 29 * 0.1, 1e-14));
    CHECK(got.parameters[1] == relative(4 - 15 * 0.5, 1e-14));
  };
  const jh::piecewise_constant steps{{2}, {0.1, 0.5}};
  check(steps);
  check(jh::spline_baseline{jh::step_basis({2}), steps.coefficients()});
}

TEST_CASE("where a baseline and a marker jump together, an event has the earlier rate and the later marker") {
  const jh::piecewise_constant steps{{1, 2}, {0.1, 0.5, 0.2}};
  const Eigen::RowVector3d values{0.3, -0.4, 0.9};
  const jh::basis_markers markers{jh::step_basis({2, 3}), values.replicate(3, 1)};
  const jh::current_value_hazard model{steps, markers, 1};
  const jh::cohort data{{1, 2, 3}, {1, 1, 1}};
  const std::array log_hazards{std::log(0.1) + 0.3, std::log(0.5) - 0.4, std::log(0.2) + 0.9};
  const std::array in_year{0.1 * std::exp(0.3), 0.5 * std::exp(0.3), 0.2 * std::exp(-0.4)};

  const Eigen::ArrayXd each = jh::log_contributions(model, data);
  double cumulative = 0;
  for (Eigen::Index i = 0; i < 3; ++i) {
    CAPTURE(i);
    cumulative += nth(in_year, i);
    const within expected = relative(nth(log_hazards, i) - cumulative, 1e-14);
    CHECK(each[i] == expected);
    CHECK(jh::log_contribution(model.subject(i), data.subject(i)) == expected);
  }

  const jh::cohort_gradient got = jh::log_likelihood_gradient(model, data);
  CHECK(got.parameters[0] == relative(1 - 3 * in_year[0], 1e-14));
  CHECK(got.parameters[1] == relative(1 - 2 * in_year[1], 1e-14));
  CHECK(got.parameters[2] == relative(1 - in_year[2], 1e-14));
  CHECK(got.markers(1, 0) == relative(-in_year[0] - in_year[1], 1e-14));
  CHECK(got.markers(1, 1) == relative(1, 1e-14));
}

TEST_CASE("one subject's exponent joins the baseline's cuts and the marker's") {
  const jh::piecewise_constant steps{{1, 2}, {0.1, 0.5, 0.2}};
  const jh::basis<> line_from_lag = jh::lagged(jh::polynomial_basis(1), 1.5);
  const jh::detail::hazard_form form{jh::detail::baseline_form{steps}, &line_from_lag, 2};
  const jh::basis<> exponent = jh::detail::exponent_of(form, 0.25, std::array{0.3, -0.4});
  CHECK(exponent.pieces() == 4);
  CHECK(exponent(0.5)[0] == relative(std::log(0.1) + 0.25 + 2 * 0.3, 1e-14));
  CHECK(exponent(1.75)[0] == relative(std::log(0.5) + 0.25 + 2 * (0.3 - 0.4 * 0.25), 1e-14));
  CHECK(exponent(3.5)[0] == relative(std::log(0.2) + 0.25 + 2 * (0.3 - 0.4 * 2), 1e-14));
}
