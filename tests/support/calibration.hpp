// Simulation-based calibration (Talts et al. 2018): parameters drawn from the prior have uniform ranks among the draws
// of the posterior of a study simulated from them.
#pragma once

#include <cmath>
#include <cstdint>
#include <jointhaz/core/variates.hpp>
#include <jointhaz/jointhaz.hpp>
#include <optional>
#include <vector>

namespace calibration {

inline constexpr int thinned_draws = 49;

/// The rank of each true value, from 0 to thinned_draws. A study without events has none; leaving studies out for
/// their data does not disturb the ranks.
inline std::optional<std::vector<int>> ranks(std::uint64_t seed, Eigen::Index subjects, Eigen::Index thinning) {
  namespace jh = jointhaz;
  const jh::prior_set priors{{"log_lambda", jh::normal_prior{-1.5, 0.5}},
                             {"log_rho", jh::normal_prior{0, 0.3}},
                             {"gamma*", jh::normal_prior{0, 0.5}},
                             {"alpha", jh::normal_prior{0, 0.7}},
                             {"beta*", jh::normal_prior{0, 0.4}},
                             {"sigma", jh::normal_prior{0.5, 0.1}},
                             {"sd[intercept]", jh::half_normal_prior{1}},
                             {"var[time]", jh::half_normal_prior{0.1}},
                             {"cor", jh::lkj_prior{1}}};
  jh::detail::variates random{seed, -1};
  const double intercept_sd = std::abs(random.normal());
  const double slope_variance = 0.1 * std::abs(random.normal());
  const std::vector<double> truth{-1.5 + 0.5 * random.normal(),
                                  0.3 * random.normal(),
                                  0.5 * random.normal(),
                                  0.7 * random.normal(),
                                  0.4 * random.normal(),
                                  0.4 * random.normal(),
                                  0.5 + 0.1 * random.normal(),
                                  intercept_sd * intercept_sd,
                                  (2 * random.uniform() - 1) * intercept_sd * std::sqrt(slope_variance),
                                  slope_variance};
  jh::joint_parameters parameters;
  for (const char* name : {"log_lambda", "log_rho", "gamma[arm]", "alpha", "beta[intercept]", "beta[time]", "sigma",
                           "var[intercept]", "cov[intercept,time]", "var[time]"}) {
    parameters.named.emplace(name, truth[parameters.named.size()]);
  }
  const auto study = jh::simulate_study(
      {}, parameters,
      {.size = subjects, .visit_times = {0, 1, 2}, .follow_up = 3, .drawn_covariates = {jh::balanced_arms("arm")}},
      seed);
  if (study.subjects.events() == 0) return std::nullopt;
  const Eigen::MatrixXd draws =
      jh::sample_posterior(
          study.subjects, study.visits, {},
          {.draws = thinned_draws * thinning, .chains = 1, .seed = seed, .priors = priors, .warm_up = 100})
          .accept_unconverged()
          .draws();
  std::vector<int> result(truth.size());
  for (std::size_t k = 0; k < truth.size(); ++k) {
    for (Eigen::Index draw = 0; draw < draws.rows(); draw += thinning)
      result[k] += draws(draw, static_cast<Eigen::Index>(k)) < truth[k] ? 1 : 0;
  }
  return result;
}

}  // namespace calibration
