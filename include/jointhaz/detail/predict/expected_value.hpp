// The definitions of the predictions on the scale of the measurements.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "jointhaz/detail/design/family_distribution.hpp"
#include "jointhaz/detail/predict/marker_band.hpp"

namespace jointhaz {
namespace detail {

/// The mean of an inverse link over a normal eta, by the trapezoid rule. The range covers that of exp(eta), whose
/// integrand has its mode at z = sd.
[[nodiscard]] inline double get_normal_mean(const eta_function& function, double mean, double sd) {
  constexpr double max_z = 8;
  constexpr double max_sd = 30;  // Beyond max_z + max_sd the normal density underflows.
  constexpr double tolerance = 1e-12;
  const double density = even_density(sd, 1, tolerance);
  double sum = 0;
  const auto last = static_cast<Index>((max_z + std::min(sd, max_sd)) * density);
  for (auto j = static_cast<Index>(-max_z * density); j <= last; ++j) {
    const double z = static_cast<double>(j) / density;
    sum += std::exp(-z * z / 2) * function(mean + sd * z);
  }
  return sum / (density * root_two_pi);
}

/// The posterior mean of each function of a marker's linear predictor.
[[nodiscard]] inline std::vector<Eigen::ArrayXXd> posterior_means(predictor& from, Index marker, const time_list& times,
                                                                  const std::vector<eta_function>& functions) {
  constexpr double max_normal_variance = 1e8;  // It bounds the nodes of get_normal_mean.
  std::vector<Eigen::ArrayXXd> means(functions.size(), from.empty_band(std::ssize(times.values), false).estimate);
  std::vector<averaged_function> averaged;
  averaged.reserve(functions.size());
  for (const eta_function& function : functions) averaged.push_back({function});
  marker_average average{from, marker, times.values, averaged};
  marker_moments eta;
  for (Index row = 0; row < from.data.people.size(); ++row) {
    bool is_normal = !from.data.design->markers[marker].curve && has_normal_posterior(from, row);
    if (is_normal && eta.mean.rows() == 0) eta = moments_of_marker(from, marker, times.values, false);
    is_normal = is_normal && (eta.variance.row(row) <= max_normal_variance).all();
    const MatrixXd row_means = is_normal ? MatrixXd{} : average.get_means(row);
    for (Index k = 0; k < std::ssize(functions); ++k) {
      for (Index j = 0; j < std::ssize(times.values); ++j) {
        const double mean = is_normal
                                ? get_normal_mean(nth(functions, k), eta.mean(row, j), std::sqrt(eta.variance(row, j)))
                                : row_means(k, j);
        nth(means, k)(row, j) = require_no_overflow(mean, from, marker, row, nth(times.values, j));
      }
    }
  }
  return means;
}

/// The probability of each of an ordinal marker's levels.
[[nodiscard]] inline std::vector<eta_function> level_functions(const model_point& point, Index marker) {
  const marker_design& own = point.design.markers[marker];
  const family_distribution family{own, point.theta.data()};
  std::vector<eta_function> all;
  all.reserve(own.model.family.details().levels.size());
  for (Index level = 0; level < std::ssize(own.model.family.details().levels); ++level)
    all.emplace_back([family, level](double eta) { return family.level_probability(level, eta); });
  return all;
}

/// An expected value rises with eta, so the ends of eta's band give its own.
[[nodiscard]] inline prediction_band expected_band(predictor& from, const time_list& times, const std::string& name,
                                                   double level) {
  const Index k = place_of_part(predictor::who, "marker", name, from.data.design->markers);
  const marker_model& marker = from.data.design->markers[k].model;
  if (marker.family.kind() == family_type::custom) {
    fail<std::invalid_argument>(predictor::who, "the expected value of the family ", family_name(marker.family),
                                " is not known: use predict_marker");
  }
  const std::vector<double>& levels = marker.family.details().levels;
  const auto mean_level = [&levels, chances = level_functions(from.point, k)](double eta) {
    double sum = 0;
    for (std::size_t j = 0; j < levels.size(); ++j) sum += levels[j] * chances[j](eta);
    return sum;
  };
  const eta_function mean = levels.empty() ? inverse_link(marker.family, marker.name) : mean_level;
  prediction_band band = marker_band(from, times, name, normal_half_width(predictor::who, level));
  if (!mean) return band;
  band.estimate = posterior_means(from, k, times, {mean})[0];
  for (Eigen::ArrayXXd* end : {&band.lower, &band.upper})
    std::transform(end->data(), end->data() + end->size(), end->data(), mean);
  return band;
}

[[nodiscard]] inline std::vector<Eigen::ArrayXXd> level_tables(predictor& from, const time_list& times,
                                                               const std::string& name) {
  const Index k = place_of_part(predictor::who, "marker", name, from.data.design->markers);
  if (const marker_family& family = from.data.design->markers[k].model.family; family.kind() != family_type::ordinal)
    fail<std::invalid_argument>("predict_levels", "the marker must be ordinal, but is ", family_name(family));
  return posterior_means(from, k, times, level_functions(from.point, k));
}

}  // namespace detail

JOINTHAZ_ENGINE prediction_band predict_expected_value(const fitted_model& fit, const subjects& people,
                                                       const visits& measured, const time_list& times,
                                                       const std::string& marker, double level,
                                                       const marginal_options& options) {
  detail::predictor from{detail::estimates_of(fit), people, measured, options};
  return detail::expected_band(from, times, marker, level);
}

JOINTHAZ_ENGINE prediction_band predict_expected_value(const joint_model& model, const joint_parameters& parameters,
                                                       const subjects& people, const visits& measured,
                                                       const time_list& times, const std::string& marker, double level,
                                                       const marginal_options& options) {
  detail::predictor from{model, parameters, people, measured, options};
  return detail::expected_band(from, times, marker, level);
}

JOINTHAZ_ENGINE std::vector<Eigen::ArrayXXd> predict_levels(const fitted_model& fit, const subjects& people,
                                                            const visits& measured, const time_list& times,
                                                            const std::string& marker,
                                                            const marginal_options& options) {
  detail::predictor from{detail::estimates_of(fit), people, measured, options};
  return detail::level_tables(from, times, marker);
}

JOINTHAZ_ENGINE std::vector<Eigen::ArrayXXd> predict_levels(const joint_model& model,
                                                            const joint_parameters& parameters, const subjects& people,
                                                            const visits& measured, const time_list& times,
                                                            const std::string& marker,
                                                            const marginal_options& options) {
  detail::predictor from{model, parameters, people, measured, options};
  return detail::level_tables(from, times, marker);
}

}  // namespace jointhaz
