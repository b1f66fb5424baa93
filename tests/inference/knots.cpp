// Bases given by a count, against the knots that R places.
#include "support/smoothing.hpp"
#include "support/studies.hpp"

namespace knot_tests {
namespace {

using jh::baseline_family;
using jh::time_basis;

/// A spline's knots with both boundaries, or the cuts of steps.
std::vector<double> knots_of(const jh::basis<>& functions) {
  std::vector<double> knots;
  for (std::size_t piece = 1; piece < functions.pieces(); ++piece) knots.push_back(functions.start(piece));
  return knots;
}

void check_knots(const jh::basis<>& functions, const std::vector<double>& expected) {
  const std::vector<double> knots = knots_of(functions);
  REQUIRE(knots.size() == expected.size());
  for (std::size_t k = 0; k < knots.size(); ++k) CHECK(knots[k] == within(expected[k], 1e-12));
}

/// The model that a fit has, which needs no iteration.
jh::joint_model placed(const jh::joint_model& model, const jh::subjects& people = pbc::subjects(),
                       const jh::visits& measured = pbc::visits()) {
  return jh::fit_joint_model(people, measured, model, {.max_iterations = 0}).model();
}

double end_of_follow_up() { return pbc::read("pbc_subjects")["years"].maxCoeff(); }

TEST_CASE("a count of functions has R's knots, and gives the fit that those knots give") {
  const jh::joint_model model{.marker = {.mean = time_basis::natural_spline(3)},
                              .event = {.baseline = baseline_family::piecewise_constant(jh::pieces{4})}};
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects(), pbc::visits(), model);
  check_knots(fit.model().marker.mean, from_r("visits_ns3"));
  check_knots(*fit.model().event.baseline.functions(), from_r("deaths_quartiles"));

  const jh::joint_model by_hand{.marker = {.mean = jh::natural_spline_basis(from_r("visits_ns3"))},
                                .event = {.baseline = baseline_family::piecewise_constant(from_r("deaths_quartiles"))}};
  for (const jh::joint_model& same : {model, by_hand}) {
    const jh::marginal_likelihood likelihood{pbc::subjects(), pbc::visits(), same};
    CHECK(likelihood.log_likelihood(likelihood.to_vector(fit.parameters())) == within(fit.log_likelihood(), 1e-5));
  }
}

TEST_CASE("a B-spline by a count reaches the end of follow-up if a hazard needs it") {
  std::vector<double> expected = from_r("visits_bs5");
  const jh::marker_model marker{.mean = time_basis::bspline(5)};
  check_knots(placed({.marker = marker, .event = {.links = {}}}).marker.mean, expected);
  expected.back() = end_of_follow_up();
  check_knots(placed({.marker = marker}).marker.mean, expected);
}

TEST_CASE("each cause has the knots of its own events") {
  const jh::joint_model model =
      placed({.events = {{.name = "transplant", .baseline = baseline_family::spline(time_basis::bspline(4, 2))},
                         {.name = "death", .baseline = baseline_family::spline(time_basis::natural_spline(4))}}},
             pbc::subjects_by_cause());
  check_knots(*model.events[0].baseline.functions(), from_r("deaths_ns4"));
  const std::vector<double> inner = from_r("transplants_bs4_quadratic");
  check_knots(*model.events[1].baseline.functions(), {0, inner[0], inner[1], end_of_follow_up()});
}

TEST_CASE("each marker has the knots of the visits at which it was measured") {
  const jh::subjects people{{1, 2}, {9, 9}, {1, 0}};
  const Eigen::ArrayXd early{{1, 3, 2, not_a_number, not_a_number}};
  const Eigen::ArrayXd late{{not_a_number, not_a_number, 1, 4, 2}};
  const jh::visits measured{{1, 2, 1, 2, 1}, {0, 1, 3, 4, 8}, {early, late}, {"early", "late"}};
  const jh::joint_model model = placed({.marker = {.mean = time_basis::natural_spline(2)}}, people, measured);
  check_knots(model.markers[0].mean, {0, 1, 3});
  check_knots(model.markers[1].mean, {3, 4, 8});
}

TEST_CASE("effects that vary in time have the knots of the events") {
  const time_basis curve = time_basis::natural_spline(4);
  const jh::joint_model model = placed(
      {.event = {.links = {jh::link::value, jh::link::value.times(curve)}, .varying_effects = {{"drug", curve}}}});
  check_knots(*model.event.links[1].time_functions(), from_r("deaths_ns4"));
  check_knots(model.event.varying_effects[0].functions, from_r("deaths_ns4"));
}

TEST_CASE("a baseline on the gap clock has the knots of the gaps") {
  // The gaps that end in an event are 1, 2, 4, 3 and 5.
  const jh::subjects people =
      jh::subjects::episodes({1, 1, 1, 2, 2, 2}, {0, 1, 3, 0, 3, 8}, {1, 3, 7, 3, 8, 20}, {1, 1, 1, 1, 1, 0});
  const jh::event_model model{.baseline = baseline_family::spline(time_basis::bspline(2, 1)),
                              .clock = jh::time_scale::gap};
  check_knots(*jh::fit_joint_model(people, model).model().event.baseline.functions(), {0, 3, 5});
}

TEST_CASE("tied quantiles give way to those of the distinct times") {
  // A sixth of the visits are at time 0, so the first of seven inner knots would be there.
  check_knots(placed({.marker = {.mean = time_basis::natural_spline(8)}}).marker.mean, from_r("visits_distinct_ns8"));

  const jh::subjects people{{1, 2, 3, 4, 5, 6, 7}, {0.1, 0.3, 0.1 + 0.2, 0.3, 0.3, 0.3, 0.7}, {1, 1, 1, 1, 1, 1, 1}};
  const auto fit_pieces = [&](int count) {
    return jh::fit_joint_model(people, {.baseline = baseline_family::piecewise_constant(jh::pieces{count})});
  };
  check_knots(*fit_pieces(3).model().event.baseline.functions(), {0.1 + 0.2 * 2 / 3, 0.3 + 0.4 / 3});
  CHECK(fit_pieces(1).estimate("log_rate[0]") == within(std::log(7 / 2.3), 1e-6));
  CHECK_REFUSED(fit_pieces(4), "event.baseline has 4 functions", "events have only 3 distinct times");
}

TEST_CASE("a count that makes no basis is refused, and so is one without data") {
  CHECK_REFUSED(time_basis::natural_spline(0), "natural_spline", "df", "got 0");
  CHECK_REFUSED(time_basis::bspline(2), "df must be from 3", "got 2");
  CHECK_REFUSED(time_basis::bspline(5, 0), "degree", "got 0");
  CHECK_REFUSED(baseline_family::piecewise_constant(jh::pieces{201}), "pieces", "200", "got 201");
  CHECK_REFUSED(jh::simulate_study({.marker = {.mean = time_basis::natural_spline(3)}}, frailty_parameters(),
                                   {.size = 5, .visit_times = {0, 1}, .follow_up = 2}, 1),
                "mean");
}

}  // namespace
}  // namespace knot_tests
