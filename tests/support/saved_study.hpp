// A fit that uses most of what a model can have. data/saved_version_1.json is this fit, saved.
#pragma once

#include <string>
#include <vector>

#include "pbc.hpp"
#include "saved_text.hpp"

namespace saved_study {

/// `band` is a factor of age, and `late` turns 1 at a time that differs between patients.
inline jh::joint_fit rich_fit() {
  const table rows = pbc::read("pbc_subjects");
  std::vector<std::string> band;
  for (const double age : rows["age"]) band.emplace_back(age < 45 ? "young" : age < 55 ? "middle" : "old");
  const Eigen::ArrayXd zeros = 0 * rows["id"];
  const jh::subjects people =
      pbc::subjects_by_cause({"drug", "female"})
          .with_factor("band", band, "young")
          .with_covariate("late", zeros)
          .with_history("late", rows["id"], Eigen::ArrayXd{rows["id"] / 50}, Eigen::ArrayXd{zeros + 1});
  const Eigen::ArrayXd first = (pbc::read("pbc_labs")["year"] == 0).cast<double>();
  const jh::basis<> constant = jh::polynomial_basis(0);
  const jh::joint_model model{.markers = {{.name = "bilirubin",
                                           .mean = jh::time_basis::natural_spline(2),
                                           .random = constant,
                                           .covariates = {"first"}},
                                          {.name = "albumin", .random = constant, .time_interactions = {"drug"}}},
                              .events = {{.name = "death",
                                          .baseline = jh::baseline_family::piecewise_constant({3}),
                                          .covariates = {"band", "drug", "late"},
                                          .links = {"bilirubin", jh::value_of("bilirubin").times("drug"),
                                                    jh::recent_area("bilirubin", 2), jh::random_effects_of("albumin")},
                                          .strata = "female",
                                          .varying_effects = {{"drug"}}},
                                         {.name = "transplant",
                                          .covariates = {},
                                          .links = {saved_text::with_tanh().event.links[0].of("bilirubin"),
                                                    jh::recent_change("albumin", 1).times(jh::polynomial_basis(1))}}},
                              .correlated_errors = true};
  return jh::fit_joint_model(people, pbc::markers({"bilirubin", "albumin"}).with_covariates({first}, {"first"}), model);
}

inline jh::subjects rich_patient() {
  return jh::subjects{{"A"}, {2.0}, {0}, {{1}, {1}}, {"drug", "female"}}
      .with_factor("band", std::vector<std::string>{"old"})
      .with_history("late", {"A", "A"}, {0, 1}, std::vector{0.0, 1.0});
}

inline jh::visits rich_visits() {
  return jh::visits{{"A", "A"}, {0, 2}, {{0.5, 1.4}, {1.2, 1.1}}, {"bilirubin", "albumin"}}.with_covariates({{1, 0}},
                                                                                                            {"first"});
}

}  // namespace saved_study
