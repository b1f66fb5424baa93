// Times against each other: visits at the end of follow-up, knots against the data, and units.

#include "../support/studies.hpp"

TEST_CASE("a visit that rounding puts after the end of follow-up is at the end") {
  const auto value_with = [](double end, const auto& visit_time) {
    const jh::marginal_likelihood likelihood{{{1}, {end}, {1}, {{1}}}, {{1}, std::array{visit_time}, {2}}};
    return likelihood.log_likelihood(likelihood.to_vector(pbc_maximum()));
  };
  CHECK(value_with(0.3, 3 * 0.1) == value_with(0.3, 0.3));
  CHECK(value_with(0.3, 0.3F) == value_with(0.3, 0.3));
  CHECK(value_with(0.2, 70.2 - 70) == value_with(0.2, 0.2));
  CHECK(value_with(12, std::nextafter(12, inf)) == value_with(12, 12));
  CHECK_REFUSED(value_with(0.3, 0.3000000001), "id 1", "0.3000000001");

  jh::joint_parameters immortal = frailty_parameters();
  immortal.baseline[0] = -50;
  const jh::visits last = jh::simulate_study(frailty_model(), immortal, {1, {3 * 0.1}, 0.3}, 1).visits;
  REQUIRE(last.size() == 1);
  CHECK(last.times()[0] == 0.3);
}

TEST_CASE("knots that do not span the data are refused, with the call that was meant") {
  // The trial's visits run from 0 to 14.11 years, and its follow-up to 14.31.
  const auto fit = [](const jh::joint_model& model, bool is_meant = false) {
    return jh::fit_joint_model(pbc::subjects(), pbc::visits(), model,
                               {.quadrature = jh::laplace, .allow_extrapolation = is_meant});
  };
  CHECK_REFUSED(fit({{.mean = jh::natural_spline_basis({1, 4})}}), "marker.mean",
                "natural_spline_basis({0, 1, 4, 14.2})", "allow_extrapolation");
  CHECK_REFUSED(fit({{.random = jh::natural_spline_basis({0, 2})}}), "marker.random", "({0, 2, 14.2})");
  CHECK_REFUSED(fit({{.mean = jh::bspline_basis({1, 4})}}), "knots", "bspline_basis({0, 1, 4, 14.4}, 3)");
  CHECK_REFUSED(fit({{.mean = jh::bspline_basis({0, 4, 14}, 2)}}), "bspline_basis({0, 4, 14, 14.4}, 2)");
  CHECK_REFUSED(fit({{.mean = jh::bspline_basis({0.1, 15.0})}}), "bspline_basis({0, 0.1, 15}, 3)");
  CHECK_REFUSED(fit({.event = {.baseline = jh::baseline_family::spline({3, 7})}}),
                "baseline_family::spline({0, 3, 7, 14.4}, 3)");
  CHECK_REFUSED(jh::fit_joint_model(pbc::subjects(), {.baseline = jh::baseline_family::spline({0, 3, 7})}),
                "event.baseline");

  CHECK(fit({{.mean = jh::natural_spline_basis({0, 2, 8})}}).converged());
  CHECK(fit({{.mean = jh::bspline_basis({0.0, 4.0, 14.2})}}).converged());
  CHECK(fit({{.mean = jh::step_basis({1, 4})}}).converged());
  CHECK(fit({{.mean = jh::bspline_basis({0, 8})}}, true).converged());
  CHECK(fit({{.mean = jh::natural_spline_basis({1, 4})}}, true).log_likelihood() ==
        within(fit({}).log_likelihood(), 1e-5));
}

TEST_CASE("under delayed entry a baseline's knots may start at birth or at the first entry") {
  const table rows = pbc::read("pbc_subjects");
  const jh::subjects by_age =
      jh::subjects{rows["id"], rows["age"] + rows["years"], rows["death"]}.with_entry(rows["age"]);
  const auto from = [&](double first) {
    return jh::fit_joint_model(by_age, {.baseline = jh::baseline_family::spline({first, 100.0}, 2)});
  };
  CHECK(from(0).log_likelihood() == within(from(rows["age"].minCoeff()).log_likelihood(), 1e-6));
  CHECK_REFUSED(from(40), "spline({26.2, 40, 100}, 2)");
}

TEST_CASE("a trend is not carried a hundred times beyond every visit, unless that is meant") {
  const table rows = pbc::read("pbc_subjects");
  const jh::subjects in_days{rows["id"], 365.25 * rows["years"], rows["death"]};
  CHECK_REFUSED(jh::fit_joint_model(in_days, pbc::visits()), "same unit", "14.1", "5225", "allow_extrapolation");
  CHECK_REFUSED(jh::fit_joint_model(in_days, pbc::visits(), {{.mean = jh::bspline_basis({0, 15})}}), "same unit");
  CHECK(jh::fit_joint_model(in_days, pbc::visits(), {}, {.allow_extrapolation = true}).converged());
  CHECK(jh::fit_joint_model(in_days, pbc::visits(), frailty_model()).converged());
  CHECK(jh::fit_joint_model(in_days, pbc::visits(), {.event = {.links = {}}}).converged());
}
