// A fitted subject's hazard exactly at a cut: a baseline's pieces are (a, b], and a marker's [a, b).

#include "../support/studies.hpp"

TEST_CASE("where a fitted baseline and marker jump together, an event has the earlier rate and the later marker") {
  const jh::joint_fit fit =
      jh::fit_joint_model(pbc::subjects({}), pbc::visits(),
                          {.marker = {.mean = jh::step_basis({2, 3}), .random = jh::polynomial_basis(0)},
                           .event = {.baseline = jh::baseline_family::piecewise_constant({1, 2})}});
  const jh::joint_parameters p = fit.parameters();
  const jh::subject_hazard model = fit.hazard_model(1);

  // The first step is replaced by the constant, so the others are differences from it.
  const double level = p.beta[0] + fit.random_effects().mean(1, 0);
  const Eigen::Array3d linked = p.alpha[0] * (level + Eigen::Array3d{0, p.beta[1], p.beta[2]});
  const Eigen::Array3d at_end_of_year = p.baseline.array() + linked;
  const Eigen::Array3d in_year = (p.baseline.array() + Eigen::Array3d{linked[0], linked[0], linked[1]}).exp();

  for (int year = 1; year <= 3; ++year) {
    CAPTURE(year);
    CHECK(jh::log_contribution(model, jh::event{static_cast<double>(year)}) ==
          relative(at_end_of_year[year - 1] - in_year.head(year).sum(), 1e-14));
    CHECK(model.log_smooth_part(year) == relative(at_end_of_year[year - 1], 1e-14));
  }
  CHECK(jh::log_hazard(model, 0) == relative(at_end_of_year[0], 1e-14));
}
