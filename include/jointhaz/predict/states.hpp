// Predictions for recurrent events and multi-state models. Each subject's landmark is the end of their last row, and
// all their rows and visits inform their random effects. Horizons are finite times on the study's clock. A covariate
// follows any history that is given beyond the landmark, and otherwise holds its last value.
#pragma once

#include <Eigen/Core>
#include <string>

#include "jointhaz/predict/prediction.hpp"

namespace jointhaz {

struct state_options {
  double tolerance = 1e-4;  // Of each result: absolute up to 1, and relative above.
  jointhaz::threads threads{};
};

/// P(in this state at the horizon | the rows and visits so far), averaged over the random effects.
/// @throws convergence_error if the tolerance cannot be met.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXXd predict_state(const fitted_model& fit, const subjects& people,
                                                            const visits& measured, const time_list& horizons,
                                                            const std::string& state,
                                                            const state_options& options = {});

/// The same from parameters given by hand.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXXd predict_state(const joint_model& model,
                                                            const joint_parameters& parameters, const subjects& people,
                                                            const visits& measured, const time_list& horizons,
                                                            const std::string& state,
                                                            const state_options& options = {});

/// With a confidence interval, from the uncertainty in the parameters.
[[nodiscard]] JOINTHAZ_ENGINE prediction_band predict_state_band(const fitted_model& fit, const subjects& people,
                                                                 const visits& measured, const time_list& horizons,
                                                                 const std::string& state, double level = 0.95,
                                                                 const state_options& options = {});

/// The expected number of events of a cause between the landmark and the horizon. For one that can happen only once,
/// that is its probability, whatever other events come first. A model's only cause needs no name.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXXd predict_events(const fitted_model& fit, const subjects& people,
                                                             const visits& measured, const time_list& horizons,
                                                             const std::string& cause = {},
                                                             const state_options& options = {});

[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXXd predict_events(const joint_model& model,
                                                             const joint_parameters& parameters, const subjects& people,
                                                             const visits& measured, const time_list& horizons,
                                                             const std::string& cause = {},
                                                             const state_options& options = {});

[[nodiscard]] JOINTHAZ_ENGINE prediction_band predict_events_band(const fitted_model& fit, const subjects& people,
                                                                  const visits& measured, const time_list& horizons,
                                                                  const std::string& cause = {}, double level = 0.95,
                                                                  const state_options& options = {});

}  // namespace jointhaz
