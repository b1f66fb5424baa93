// Predictions and simulations from a posterior. A band's estimate is the posterior mean, and its tails are equal.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <string>

#include "jointhaz/inference/posterior.hpp"
#include "jointhaz/predict/prediction.hpp"
#include "jointhaz/predict/simulation.hpp"

namespace jointhaz {

struct credible_options {
  Eigen::Index draws = 400;  // At most so many, evenly spaced.
  marginal_policy quadrature = adaptive_gauss_hermite{};
  jointhaz::threads threads{};  // They share the draws.
};

/// The band of anything that can be computed from a model with known parameters. With threads, `quantity` is called
/// from several at once.
template <detail::on_demand = void>
[[nodiscard]] prediction_band credible_band(const posterior_draws& posterior,
                                            const std::function<Eigen::ArrayXXd(const fitted_model&)>& quantity,
                                            double level = 0.95, const credible_options& options = {});

template <detail::on_demand Demand = void>
[[nodiscard]] prediction_band predict_survival_band(const posterior_draws& posterior, const subjects& people,
                                                    const visits& measured, const time_list& horizons,
                                                    double level = 0.95, const credible_options& options = {}) {
  const auto survival = [&](const fitted_model& at) {
    return predict_survival(at, people, measured, horizons, {options.quadrature});
  };
  return credible_band<Demand>(posterior, survival, level, options);
}

template <detail::on_demand Demand = void>
[[nodiscard]] prediction_band predict_incidence_band(const posterior_draws& posterior, const subjects& people,
                                                     const visits& measured, const time_list& horizons,
                                                     const std::string& cause, double level = 0.95,
                                                     const credible_options& options = {}) {
  const auto incidence = [&](const fitted_model& at) {
    return predict_incidence(at, people, measured, horizons, cause, {options.quadrature});
  };
  return credible_band<Demand>(posterior, incidence, level, options);
}

/// The band is for the random effects and the parameters together. At each draw the marker is taken to be normal.
template <detail::on_demand = void>
[[nodiscard]] prediction_band predict_marker(const posterior_draws& posterior, const subjects& people,
                                             const visits& measured, const time_list& times,
                                             const std::string& marker = {}, double level = 0.95,
                                             const credible_options& options = {});

/// A study from the posterior predictive distribution: the seed picks a draw, and then subjects under it.
template <detail::on_demand = void>
[[nodiscard]] simulated_study simulate_study(const posterior_draws& posterior, const study_design& plan,
                                             std::uint64_t seed, threads team = {});

}  // namespace jointhaz
