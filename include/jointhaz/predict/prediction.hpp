// Dynamic prediction: a subject's survival, risks and markers, given their visits so far and that they are still
// event-free. Each subject's time in `subjects` is their landmark, and their event is 0. Results have a row for each
// subject, in the order given, and do not depend on who else is in the table. Times are on the study's clock.
#pragma once

#include <Eigen/Core>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/data/visits.hpp"
#include "jointhaz/inference/fitted_model.hpp"
#include "jointhaz/model/marginal_options.hpp"

namespace jointhaz {

/// Any sequence of times converts to it, and so does a braced list.
struct time_list {
  std::vector<double> values;

  template <number_sequence Times>
  time_list(const Times& times) : values{detail::to_vector<double>("predict", "times", times)} {}
  time_list(std::initializer_list<double> times) : values{times} {}
};

/// Lengths of time that count from each subject's own landmark.
struct after_landmark {
  std::vector<double> windows;

  explicit after_landmark(time_list lengths) : windows{std::move(lengths.values)} {}
  explicit after_landmark(std::initializer_list<double> lengths) : windows{lengths} {}
};

/// Times on the study's clock, in any form that a time_list takes, or else after_landmark({...}).
struct horizon_list {
  std::vector<double> values;
  bool are_windows = false;

  template <number_sequence Times>
  horizon_list(const Times& times) : horizon_list{time_list(times)} {}
  horizon_list(std::initializer_list<double> times) : values{times} {}
  horizon_list(time_list times) : values{std::move(times.values)} {}
  horizon_list(after_landmark lengths) : values{std::move(lengths.windows)}, are_windows{true} {}
};

struct prediction_band {
  Eigen::ArrayXXd estimate;
  Eigen::ArrayXXd lower;
  Eigen::ArrayXXd upper;
};

/// P(T > horizon | T > landmark, the visits), averaged over the random effects. T is the first event of any cause.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXXd predict_survival(const fitted_model& fit, const subjects& people,
                                                               const visits& measured, const horizon_list& horizons,
                                                               const marginal_options& options = {});

/// The same from parameters given by hand.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXXd predict_survival(const joint_model& model,
                                                               const joint_parameters& parameters,
                                                               const subjects& people, const visits& measured,
                                                               const horizon_list& horizons,
                                                               const marginal_options& options = {});

/// With a confidence interval for each probability, from the uncertainty in the parameters.
[[nodiscard]] JOINTHAZ_ENGINE prediction_band predict_survival_band(const fitted_model& fit, const subjects& people,
                                                                    const visits& measured,
                                                                    const horizon_list& horizons, double level = 0.95,
                                                                    const marginal_options& options = {});

/// P(T <= horizon, and of this cause | T > landmark, the visits). Over the causes these sum to 1 with the survival.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXXd predict_incidence(const fitted_model& fit, const subjects& people,
                                                                const visits& measured, const horizon_list& horizons,
                                                                const std::string& cause,
                                                                const marginal_options& options = {});

[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXXd predict_incidence(const joint_model& model,
                                                                const joint_parameters& parameters,
                                                                const subjects& people, const visits& measured,
                                                                const horizon_list& horizons, const std::string& cause,
                                                                const marginal_options& options = {});

[[nodiscard]] JOINTHAZ_ENGINE prediction_band predict_incidence_band(const fitted_model& fit, const subjects& people,
                                                                     const visits& measured,
                                                                     const horizon_list& horizons,
                                                                     const std::string& cause, double level = 0.95,
                                                                     const marginal_options& options = {});

/// A latent marker m(t), which is the linear predictor of its family, at any times, with a band for the random effects
/// and the parameters. A new measurement would also vary about it.
[[nodiscard]] JOINTHAZ_ENGINE prediction_band predict_marker(const fitted_model& fit, const subjects& people,
                                                             const visits& measured, const time_list& times,
                                                             const std::string& marker, double level = 0.95,
                                                             const marginal_options& options = {});

/// The same from parameters given by hand, which are taken as known.
[[nodiscard]] JOINTHAZ_ENGINE prediction_band predict_marker(const joint_model& model,
                                                             const joint_parameters& parameters, const subjects& people,
                                                             const visits& measured, const time_list& times,
                                                             const std::string& marker, double level = 0.95,
                                                             const marginal_options& options = {});

/// A model's only marker needs no name.
[[nodiscard]] inline prediction_band predict_marker(const fitted_model& fit, const subjects& people,
                                                    const visits& measured, const time_list& times, double level = 0.95,
                                                    const marginal_options& options = {}) {
  return predict_marker(fit, people, measured, times, std::string{}, level, options);
}

[[nodiscard]] inline prediction_band predict_marker(const joint_model& model, const joint_parameters& parameters,
                                                    const subjects& people, const visits& measured,
                                                    const time_list& times, double level = 0.95,
                                                    const marginal_options& options = {}) {
  return predict_marker(model, parameters, people, measured, times, std::string{}, level, options);
}

/// The expected value of a measurement, averaged over the random effects: a probability for one trial, a count for no
/// offset, or a mean level. Its band is that of predict_marker, taken to this scale.
[[nodiscard]] JOINTHAZ_ENGINE prediction_band predict_expected_value(const fitted_model& fit, const subjects& people,
                                                                     const visits& measured, const time_list& times,
                                                                     const std::string& marker = {},
                                                                     double level = 0.95,
                                                                     const marginal_options& options = {});

[[nodiscard]] JOINTHAZ_ENGINE prediction_band predict_expected_value(
    const joint_model& model, const joint_parameters& parameters, const subjects& people, const visits& measured,
    const time_list& times, const std::string& marker = {}, double level = 0.95, const marginal_options& options = {});

/// For each level of an ordinal marker, in order, its probability, averaged over the random effects.
[[nodiscard]] JOINTHAZ_ENGINE std::vector<Eigen::ArrayXXd> predict_levels(
    const fitted_model& fit, const subjects& people, const visits& measured, const time_list& times,
    const std::string& marker = {}, const marginal_options& options = {});

[[nodiscard]] JOINTHAZ_ENGINE std::vector<Eigen::ArrayXXd> predict_levels(
    const joint_model& model, const joint_parameters& parameters, const subjects& people, const visits& measured,
    const time_list& times, const std::string& marker = {}, const marginal_options& options = {});

}  // namespace jointhaz
