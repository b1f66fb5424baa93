// The definition of standardised_marker_residuals.
#pragma once

#include <cmath>
#include <string>

#include "jointhaz/detail/inference/quantile_residuals.hpp"
#include "jointhaz/detail/inference/residuals.hpp"

namespace jointhaz {

JOINTHAZ_ENGINE visit_residuals standardised_marker_residuals(const joint_fit& fit, const visits& measured,
                                                              const std::string& marker) {
  const detail::model_point point = detail::estimates_of(fit).point();
  const Eigen::Index k = detail::place_of_part("marker_residuals", "marker", marker, point.design.markers);
  const detail::marker_design& own = point.design.markers[k];
  if (!own.is_absorbed()) {
    detail::fail<std::invalid_argument>("standardised_marker_residuals",
                                        "the marker must be Gaussian and linear, but is ",
                                        detail::family_name(own.model.family), ": use quantile_residuals");
  }
  visit_residuals result = marker_residuals(fit, measured, marker);
  const Eigen::MatrixXd covariance = fit.effects_covariance();
  const double sigma = std::exp(point.log_sigma(k));
  const auto& times = detail::access::contents(measured).times();
  for (Eigen::Index visit = 0; visit < result.subject.size(); ++visit) {
    const Eigen::VectorXd z = own.model.random(detail::nth(times, visit));
    double variance = sigma * sigma;
    for (Eigen::Index j = 0; j < z.size(); ++j) {
      variance += z[j] * detail::dot(z.data(), &covariance(own.effects.first, own.effects.first + j), z.size());
    }
    result.subject[visit] /= sigma;
    result.population[visit] /= std::sqrt(variance);
  }
  return result;
}

}  // namespace jointhaz
