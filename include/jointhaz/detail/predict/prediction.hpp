// The definitions of the predictions.
#pragma once

#include <string>

#include "jointhaz/detail/predict/expected_value.hpp"
#include "jointhaz/detail/predict/incidence.hpp"
#include "jointhaz/detail/predict/marker_band.hpp"

namespace jointhaz {

JOINTHAZ_ENGINE Eigen::ArrayXXd predict_survival(const fitted_model& fit, const subjects& people,
                                                 const visits& measured, const horizon_list& horizons,
                                                 const marginal_options& options) {
  detail::predictor from{detail::estimates_of(fit), people, measured, options};
  return detail::survival_band(from, horizons).estimate;
}

JOINTHAZ_ENGINE Eigen::ArrayXXd predict_survival(const joint_model& model, const joint_parameters& parameters,
                                                 const subjects& people, const visits& measured,
                                                 const horizon_list& horizons, const marginal_options& options) {
  detail::predictor from{model, parameters, people, measured, options};
  return detail::survival_band(from, horizons).estimate;
}

JOINTHAZ_ENGINE prediction_band predict_survival_band(const fitted_model& fit, const subjects& people,
                                                      const visits& measured, const horizon_list& horizons,
                                                      double level, const marginal_options& options) {
  detail::predictor from{detail::estimates_of(fit), people, measured, options};
  return detail::survival_band(from, horizons, detail::normal_half_width(detail::predictor::who, level));
}

JOINTHAZ_ENGINE Eigen::ArrayXXd predict_incidence(const fitted_model& fit, const subjects& people,
                                                  const visits& measured, const horizon_list& horizons,
                                                  const std::string& cause, const marginal_options& options) {
  detail::predictor from{detail::estimates_of(fit), people, measured, options};
  return detail::incidence_band(from, horizons, cause).estimate;
}

JOINTHAZ_ENGINE Eigen::ArrayXXd predict_incidence(const joint_model& model, const joint_parameters& parameters,
                                                  const subjects& people, const visits& measured,
                                                  const horizon_list& horizons, const std::string& cause,
                                                  const marginal_options& options) {
  detail::predictor from{model, parameters, people, measured, options};
  return detail::incidence_band(from, horizons, cause).estimate;
}

JOINTHAZ_ENGINE prediction_band predict_incidence_band(const fitted_model& fit, const subjects& people,
                                                       const visits& measured, const horizon_list& horizons,
                                                       const std::string& cause, double level,
                                                       const marginal_options& options) {
  detail::predictor from{detail::estimates_of(fit), people, measured, options};
  return detail::incidence_band(from, horizons, cause, detail::normal_half_width(detail::predictor::who, level));
}

JOINTHAZ_ENGINE prediction_band predict_marker(const fitted_model& fit, const subjects& people, const visits& measured,
                                               const time_list& times, const std::string& marker, double level,
                                               const marginal_options& options) {
  detail::predictor from{detail::estimates_of(fit), people, measured, options};
  return detail::marker_band(from, times, marker, detail::normal_half_width(detail::predictor::who, level));
}

JOINTHAZ_ENGINE prediction_band predict_marker(const joint_model& model, const joint_parameters& parameters,
                                               const subjects& people, const visits& measured, const time_list& times,
                                               const std::string& marker, double level,
                                               const marginal_options& options) {
  detail::predictor from{model, parameters, people, measured, options};
  return detail::marker_band(from, times, marker, detail::normal_half_width(detail::predictor::who, level));
}

}  // namespace jointhaz
