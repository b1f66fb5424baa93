// The model that has given features, in the units and the names of a representation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "representation.hpp"

namespace combinations {

inline jh::marker_family make_family(std::string_view name) {
  using family = jh::marker_family;
  if (name == "bernoulli") return family::bernoulli();
  if (name == "binomial") return family::binomial(binomial_trials);
  if (name == "probit") return family::probit();
  if (name == "poisson") return family::poisson("laboratory");
  if (name == "negative binomial") return family::negative_binomial();
  if (name == "ordinal") return family::ordinal({0, 1, 2});
  if (name == "student t") return family::student_t(5);
  if (name == "gamma") return family::gamma();
  if (name == "beta") return family::beta();
  if (name == "detection limit") return family::detection_limit(detection_limit);
  if (name == "proportional") return family::proportional_error();
  if (name == "combined") return family::combined_error();
  if (name != "custom") return family::gaussian();
  const auto log_logistic_density = [](auto y, auto eta, auto p) {
    const auto z = (y - eta) / exp(p[0]);
    return -p[0] - 2.0 * log(exp(z / 2.0) + exp(-z / 2.0));
  };
  return family::of("logistic", log_logistic_density, {{"log_scale", -1}});
}

/// The curve converts the time itself, so its parameters are the same in every representation.
inline jh::nonlinear_curve make_curve(const marker_features& marker, const representation& form) {
  const auto smooth = [form](auto t, auto p) {
    return p[0] + p[2] * exp(-(t - form.time_shift) / form.time_unit * exp(p[1]));
  };
  const auto kinked = [form](auto t, auto p) {
    return p[0] + p[2] * fmax((t - form.time_shift) / form.time_unit - exp(p[1]), 0.0);
  };
  const std::vector<jh::curve_parameter> parameters{
      {"level", 0}, {"log_time", 0, marker.has_second_effect}, {"amplitude", 1, false}};
  if (marker.mean == "smooth curve") return {smooth, parameters};
  if (marker.has_second_effect) return {kinked, parameters};
  // An estimated change point without a random effect would put kinks in the likelihood itself, so this one is known.
  const auto broken_stick = [form](auto t, auto p) {
    const auto years = (t - form.time_shift) / form.time_unit;
    return p[0] + p[1] * years + p[2] * fmax(years - 1.25, 0.0);
  };
  return {broken_stick, {{"level", 0}, {"slope", 0, false}, {"amplitude", 1, false}}};
}

inline jh::marker_model make_marker(const marker_features& marker, std::size_t index, const representation& form) {
  jh::marker_model model{.name = get_marker_name(index), .family = make_family(marker.family)};
  if (marker.has_covariates) model.covariates = {"drug", "laboratory"};
  if (marker.has_curve()) {
    model.curve = make_curve(marker, form);
    return model;
  }
  if (marker.mean == "spline") model.mean = jh::time_basis::natural_spline(2);
  if (marker.has_covariates) model.time_interactions = {"drug"};
  model.random = jh::polynomial_basis(marker.has_second_effect ? 1 : 0);
  return model;
}

inline std::vector<jh::link> make_links(const marker_features& marker, std::size_t index, const representation& form) {
  const std::string name = get_marker_name(index);
  const jh::link value = jh::value_of(name);
  const double typical_value = marker.family == "proportional" || marker.family == "combined" ? 10 : 0;
  const auto saturate = [typical_value](double m) { return std::tanh((m - typical_value) / 3); };
  if (marker.link == "none") return {};
  if (marker.link == "slope") return {jh::slope_of(value)};
  if (marker.link == "area") return {jh::area_under(value)};
  if (marker.link == "average") return {jh::time_average(value)};
  if (marker.link == "lag") return {jh::lagged(value, 0.5 * form.time_unit)};
  if (marker.link == "recent change") return {jh::recent_change(value, form.time_unit)};
  if (marker.link == "random effects") return {jh::random_effects_of(name)};
  if (marker.link == "expected value") return {jh::expected_value_of(value)};
  if (marker.link == "transformed") return {jh::transformed(value, saturate, "tanh")};
  if (marker.link == "times drug") return {value, value.times("drug")};
  if (marker.link == "times time") return {value, value.times(jh::polynomial_basis(1))};
  if (marker.link == "function of parameters") return {jh::function_of(name, [](auto p) { return p[0]; }, "level")};
  return {value};
}

inline jh::baseline_family make_baseline(std::string_view name) {
  using family = jh::baseline_family;
  if (name == "gompertz") return family::gompertz();
  if (name == "piecewise") return family::piecewise_constant(jh::pieces{3});
  if (name == "spline") return family::spline(jh::time_basis::natural_spline(2));
  if (name == "penalised") return family::penalised_spline(jh::time_basis::bspline(5));
  if (name == "log-normal") return family::log_normal();
  if (name == "log-logistic") return family::log_logistic();
  if (name == "royston-parmar") return family::royston_parmar(2);
  if (name == "generalised gamma") return family::generalised_gamma();
  return family::weibull();
}

/// The first cause has every feature. The others have few events, and so only the drug, the links and a plain baseline.
inline jh::joint_model make_model(const features& drawn, const representation& form) {
  jh::joint_model model{.correlated_errors = drawn.has_correlated_errors, .has_markers = !drawn.markers.empty()};
  if (drawn.has_diagonal_covariance) model.covariance = jh::covariance_structure::diagonal();
  std::vector<jh::link> links;
  for (std::size_t k = 0; k < drawn.markers.size(); ++k) {
    model.markers.push_back(make_marker(drawn.markers[k], k, form));
    for (const jh::link& link : make_links(drawn.markers[k], k, form)) links.push_back(link);
  }
  for (const std::string& name : form.get_cause_names(drawn)) {
    model.events.push_back({.name = name,
                            .baseline = make_baseline(drawn.baseline == "weibull" ? "weibull" : "gompertz"),
                            .covariates = {"drug"},
                            .links = links,
                            .frailty = drawn.has_frailty});
  }
  jh::event_model& first = model.events[0];
  first.baseline = make_baseline(drawn.baseline);
  first.recurs = drawn.has_recurrences();
  if (drawn.has_factor) first.covariates.names.emplace_back("site");
  if (drawn.has_history) first.covariates.names.emplace_back("exposed");
  if (drawn.has_strata) first.strata = "sex";
  if (drawn.has_varying_effect) first.varying_effects = {{"drug"}};
  if (drawn.has_gap_time) (drawn.has_states() ? model.events.back() : first).clock = jh::time_scale::gap;
  return model;
}

inline jh::prior_set make_priors(const features& drawn) {
  if (!drawn.has_priors) return {};
  return {{"*:gamma[drug]", jh::normal_prior{0, 0.3}}};
}

/// Whether the model is the same family of distributions wherever time 0 lies. It is not if anything counts from 0.
inline bool is_free_of_time_origin(const features& drawn) {
  const auto counts_from_zero = [&](const marker_features& marker) {
    const bool has_slope = marker.has_second_effect && !marker.has_curve();
    return marker.link == "area" || marker.link == "average" || marker.link == "lag" ||
           marker.link == "recent change" || (has_slope && drawn.has_diagonal_covariance);
  };
  const bool has_free_baseline = drawn.baseline == "gompertz" || drawn.baseline == "piecewise" ||
                                 drawn.baseline == "spline" || drawn.baseline == "penalised";
  return has_free_baseline && !drawn.has_priors && !drawn.has_gap_time &&
         std::none_of(drawn.markers.begin(), drawn.markers.end(), counts_from_zero);
}

}  // namespace combinations
