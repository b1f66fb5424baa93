// Windows after each subject's own landmark, for markers, states and counts of events. Survival and incidence take them
// in their own horizon_list.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <functional>
#include <string>
#include <vector>

#include "jointhaz/predict/states.hpp"

namespace jointhaz {

/// A prediction at times on the study's clock. Its limits may be left empty.
using prediction_call = std::function<prediction_band(const subjects&, const visits&, const time_list&)>;

/// Any prediction in windows. It calls `predict` once for each distinct landmark, with the subjects who have it.
template <detail::on_demand = void>
[[nodiscard]] prediction_band predict_in_windows(const subjects& people, const visits& measured,
                                                 const after_landmark& lengths, const prediction_call& predict);

// These deduce their windows, so that a braced list always means times on the study's clock.

template <std::same_as<after_landmark> Windows>
[[nodiscard]] prediction_band predict_marker(const fitted_model& fit, const subjects& people, const visits& measured,
                                             const Windows& lengths, const std::string& marker = {},
                                             double level = 0.95, const marginal_options& options = {}) {
  const auto predict = [&](const subjects& some, const visits& seen, const time_list& times) {
    return predict_marker(fit, some, seen, times, marker, level, options);
  };
  return predict_in_windows(people, measured, lengths, predict);
}

template <std::same_as<after_landmark> Windows>
[[nodiscard]] prediction_band predict_expected_value(const fitted_model& fit, const subjects& people,
                                                     const visits& measured, const Windows& lengths,
                                                     const std::string& marker = {}, double level = 0.95,
                                                     const marginal_options& options = {}) {
  const auto predict = [&](const subjects& some, const visits& seen, const time_list& times) {
    return predict_expected_value(fit, some, seen, times, marker, level, options);
  };
  return predict_in_windows(people, measured, lengths, predict);
}

template <std::same_as<after_landmark> Windows>
[[nodiscard]] Eigen::ArrayXXd predict_state(const fitted_model& fit, const subjects& people, const visits& measured,
                                            const Windows& lengths, const std::string& state,
                                            const state_options& options = {}) {
  const auto predict = [&](const subjects& some, const visits& seen, const time_list& times) {
    return prediction_band{predict_state(fit, some, seen, times, state, options), {}, {}};
  };
  return predict_in_windows(people, measured, lengths, predict).estimate;
}

template <std::same_as<after_landmark> Windows>
[[nodiscard]] prediction_band predict_state_band(const fitted_model& fit, const subjects& people,
                                                 const visits& measured, const Windows& lengths,
                                                 const std::string& state, double level = 0.95,
                                                 const state_options& options = {}) {
  const auto predict = [&](const subjects& some, const visits& seen, const time_list& times) {
    return predict_state_band(fit, some, seen, times, state, level, options);
  };
  return predict_in_windows(people, measured, lengths, predict);
}

template <std::same_as<after_landmark> Windows>
[[nodiscard]] Eigen::ArrayXXd predict_events(const fitted_model& fit, const subjects& people, const visits& measured,
                                             const Windows& lengths, const std::string& cause = {},
                                             const state_options& options = {}) {
  const auto predict = [&](const subjects& some, const visits& seen, const time_list& times) {
    return prediction_band{predict_events(fit, some, seen, times, cause, options), {}, {}};
  };
  return predict_in_windows(people, measured, lengths, predict).estimate;
}

template <std::same_as<after_landmark> Windows>
[[nodiscard]] prediction_band predict_events_band(const fitted_model& fit, const subjects& people,
                                                  const visits& measured, const Windows& lengths,
                                                  const std::string& cause = {}, double level = 0.95,
                                                  const state_options& options = {}) {
  const auto predict = [&](const subjects& some, const visits& seen, const time_list& times) {
    return predict_events_band(fit, some, seen, times, cause, level, options);
  };
  return predict_in_windows(people, measured, lengths, predict);
}

}  // namespace jointhaz
