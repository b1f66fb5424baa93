// A ready-made baseline's closed form, against quadrature of its log-hazard.

#include "../support/studies.hpp"

namespace closed_form_baselines_tests {

struct only_log_hazard {
  jh::log_normal<> hidden;

  [[nodiscard]] double log_hazard(double t) const { return hidden.log_hazard(t); }
};

TEST_CASE("without links a ready-made baseline has the likelihood and derivatives of its quadrature") {
  const auto make = [](std::span<const double> p) { return only_log_hazard{{p[0], std::exp(p[1])}}; };
  const jh::baseline_family by_quadrature = jh::baseline_family::of(make, {{"meanlog", 0}, {"log_sdlog", 0}});
  const jh::subjects single = jh::subjects::between({1, 2, 3, 4, 5}, {1, 2, 3, 0, 2.5}, {1, inf, 4.5, 2, 2.5},
                                                    {{0, 1, 1, 0, 1}, {5, 3, 1, 2, 4}}, {"site", "age"})
                                  .with_entry({0, 1, 2.99, 0, 0.5});
  const jh::subjects recurrent =
      jh::subjects::episodes({1, 1, 2, 3, 3}, {0, 1, 0, 0.5, 2}, {1, 3, 2, 2, 2.2}, {1, 1, 0, 1, 0},
                             {{0, 0, 1, 1, 1}, {5, 5, 1, 2, 2}}, {"site", "age"});
  for (const bool recurs : {false, true}) {
    const auto likelihood = [&](const jh::baseline_family& family) {
      const jh::event_model event{.baseline = family, .covariates = {"age"}, .strata = "site", .frailty = recurs};
      return jh::marginal_likelihood{recurs ? recurrent : single, {}, {.event = event, .has_markers = false}};
    };
    const jh::marginal_likelihood closed = likelihood(jh::baseline_family::log_normal());
    const jh::marginal_likelihood integrated = likelihood(by_quadrature);
    const Eigen::VectorXd theta = Eigen::VectorXd::LinSpaced(closed.size(), 0.6, -0.2);
    CHECK(closed.log_likelihood(theta) == within(integrated.log_likelihood(theta), 1e-7));
    CHECK((closed.scores(theta) - integrated.scores(theta)).norm() < 1e-6);
    CHECK((closed.information(theta) - integrated.information(theta)).norm() < 1e-4);
  }
}

}  // namespace closed_form_baselines_tests
