// Simulated studies in which the hazards are proportional, and the rate at which the test of that rejects them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <jointhaz/jointhaz.hpp>
#include <string>
#include <vector>

namespace null_studies {

namespace jh = jointhaz;

struct scenario {
  jh::joint_model model;
  jh::joint_parameters parameters;
  Eigen::Index subject_count;
  jh::fit_options options{};
};

/// Independent markers with random intercepts and slopes, of which the hazard has the current values.
inline scenario make_scenario(const std::vector<jh::marker_family>& families, double sigma,
                              Eigen::Index subject_count) {
  scenario result{{.covariance = jh::covariance_structure::independent_markers()},
                  {.named = {{"log_lambda", -2.5}, {"log_rho", 0.1}, {"gamma[drug]", -0.3}}},
                  subject_count};
  for (const jh::marker_family& family : families) {
    const std::string name = "m" + std::to_string(result.model.markers.size());
    const std::string intercept = name + ":intercept";
    const std::string slope = name + ":time";
    result.model.markers.push_back({.name = name, .family = family});
    result.parameters.named.insert({{"alpha[" + name + "]", 0.4},
                                    {name + ":beta[intercept]", -1},
                                    {name + ":beta[time]", 0.2},
                                    {"var[" + intercept + "]", 4},
                                    {std::string{"cov["}.append(intercept).append(",").append(slope).append("]"), 0.1},
                                    {"var[" + slope + "]", 0.16}});
    if (family.kind() == jh::marker_family::type::gaussian) result.parameters.named[name + ":sigma"] = sigma;
  }
  return result;
}

inline jh::simulated_study simulate(const scenario& truth, std::uint64_t seed) {
  return jh::simulate_study(truth.model, truth.parameters,
                            {.size = truth.subject_count,
                             .visit_times = {0, 1, 2, 3, 4, 6, 8},
                             .follow_up = 10,
                             .dropout_rate = 0.05,
                             .drawn_covariates = {jh::balanced_arms("drug")}},
                            seed);
}

/// Of the global test, over the studies whose fits have a maximum.
struct rejection_summary {
  int study_count = 0;
  int below_five_percent = 0;
  int below_one_percent = 0;
  int term_above_global = 0;  // Studies in which a term's statistic exceeds the global one.
  double max_statistic = 0;
};

inline rejection_summary count_rejections(const scenario& truth, std::uint64_t seed_count) {
  constexpr double rounding = 1e-9;
  rejection_summary summary;
  for (std::uint64_t seed = 1; seed <= seed_count; ++seed) {
    const jh::simulated_study study = simulate(truth, seed);
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, truth.model, truth.options);
    if (!fit.converged()) continue;
    const jh::proportional_hazards_tests tests = jh::proportional_hazards_test(fit);
    const auto is_above_global = [&](const jh::term_test& term) {
      return term.statistic > tests.global.statistic + rounding;
    };
    ++summary.study_count;
    summary.below_five_percent += tests.global.p_value < 0.05 ? 1 : 0;
    summary.below_one_percent += tests.global.p_value < 0.01 ? 1 : 0;
    summary.term_above_global += std::ranges::any_of(tests.terms, is_above_global) ? 1 : 0;
    summary.max_statistic = std::max(summary.max_statistic, tests.global.statistic);
  }
  return summary;
}

}  // namespace null_studies
