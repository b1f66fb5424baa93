// A likelihood-ratio test is given only for nested models of the same data.

#include "../support/studies.hpp"

namespace {

jh::joint_fit fit_marker(const jh::marker_model& marker) {
  return jh::fit_joint_model(pbc::subjects({"drug", "age"}), pbc::visits(), {marker}, {jh::laplace});
}

int degrees_between(const jh::joint_fit& smaller, const jh::joint_fit& larger) {
  return jh::likelihood_ratio_test(smaller, larger).degrees_of_freedom;
}

}  // namespace

TEST_CASE("the marker's bases are nested by their spans") {
  const jh::basis<> spline = jh::natural_spline_basis({0.0, 1.0, 4.0, 14.4});
  const jh::joint_fit line = fit_marker({});
  const jh::joint_fit quadratic = fit_marker({.mean = jh::polynomial_basis(2)});
  const jh::joint_fit natural = fit_marker({.mean = spline});
  const jh::joint_fit cubic = fit_marker({.mean = jh::bspline_basis({0.0, 1.0, 4.0, 14.4})});
  CHECK(degrees_between(line, natural) == 2);
  CHECK(degrees_between(fit_marker({.mean = jh::natural_spline_basis({0.0, 4.0, 14.4})}), natural) == 1);
  CHECK(degrees_between(quadratic, cubic) == 3);
  CHECK(degrees_between(natural, cubic) == 2);
  CHECK_REFUSED(degrees_between(quadratic, natural), "not nested", "marker.mean");
  CHECK_REFUSED(degrees_between(fit_marker({.mean = jh::natural_spline_basis({0.0, 4.01, 14.4})}), natural),
                "not nested");
  CHECK_REFUSED(degrees_between(line, fit_marker({.mean = spline, .random = jh::step_basis({2})})), "not nested",
                "random effects");

  const jh::joint_fit interacting = fit_marker({.time_interactions = {"drug"}});
  CHECK(degrees_between(interacting, fit_marker({.mean = spline, .time_interactions = {"drug"}})) == 4);
  CHECK_REFUSED(degrees_between(interacting, fit_marker({.mean = spline, .covariates = {"drug"}})), "not nested",
                "drug");

  // These functions are not 0 at time 0, so a multiple of t needs the covariate's main effect as well.
  const jh::basis<> earlier = jh::natural_spline_basis({-1.0, 4.0, 14.4});
  CHECK_REFUSED(degrees_between(interacting, fit_marker({.mean = earlier, .time_interactions = {"drug"}})),
                "not nested", "drug");
  CHECK(degrees_between(interacting,
                        fit_marker({.mean = earlier, .covariates = {"drug"}, .time_interactions = {"drug"}})) == 3);
}

TEST_CASE("so are baselines") {
  using family = jh::baseline_family;
  const auto fit = [](const family& baseline) { return jh::fit_joint_model(pbc::subjects(), {.baseline = baseline}); };
  const jh::joint_fit exponential = fit(family::piecewise_constant({}));
  const jh::joint_fit steps = fit(family::piecewise_constant({3, 6}));
  const jh::joint_fit spline = fit(family::spline({0, 5, 15}, 2));
  CHECK(degrees_between(fit(family::piecewise_constant({6})), steps) == 1);
  CHECK(degrees_between(exponential, fit(family::weibull())) == 1);
  CHECK(degrees_between(exponential, spline) == 3);
  CHECK(degrees_between(fit(family::spline({0, 20}, 1)), spline) == 2);
  CHECK_REFUSED(degrees_between(fit(family::piecewise_constant({4})), steps), "not nested", "cuts");
  CHECK_REFUSED(degrees_between(fit(family::spline({0, 7, 15}, 1)), spline), "not nested", "knots");
  CHECK_REFUSED(degrees_between(steps, spline), "not nested");
}

TEST_CASE("the data of two fits are compared themselves, in any order") {
  const table people = pbc::read("pbc_subjects");
  const table seen = pbc::read("pbc_visits");
  const std::array<Eigen::ArrayXd, 8> columns{people["id"],  people["years"], people["death"], people["drug"],
                                              people["age"], seen["id"],      seen["year"],    seen["bilirubin"].log()};
  const auto degrees_with = [](const std::array<Eigen::ArrayXd, 8>& c) {
    return degrees_between(pbc_fit(),
                           jh::fit_joint_model({c[0], c[1], c[2], {c[4], c[3]}, {"age", "drug"}}, {c[5], c[6], c[7]}));
  };
  auto reordered = columns;
  for (Eigen::ArrayXd& column : reordered) column.reverseInPlace();
  reordered[0] += 1000;
  reordered[5] += 1000;
  CHECK(degrees_with(reordered) == 1);

  // A swap keeps every count and every total.
  const auto swapped = [&](std::size_t column, Eigen::Index i, Eigen::Index j) {
    auto changed = columns;
    std::swap(changed.at(column)[i], changed.at(column)[j]);
    return changed;
  };
  CHECK_REFUSED(degrees_with(swapped(2, 0, 1)), "same data", "events");
  CHECK_REFUSED(degrees_with(swapped(3, 0, 4)), "same data", "drug");
  CHECK_REFUSED(degrees_with(swapped(6, 0, 1)), "same data", "visits");
  CHECK_REFUSED(degrees_with(swapped(7, 0, 2)), "same data", "visits");
}
