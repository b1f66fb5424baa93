// The definitions of what predict/states.hpp declares.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "jointhaz/detail/predict/state_curve.hpp"
#include "jointhaz/detail/predict/survival_curves.hpp"
#include "jointhaz/predict/states.hpp"

namespace jointhaz {
namespace detail {

[[nodiscard]] inline state_quantity state_called(const predictor& from, const std::string& name) {
  if (!from.data.design->causes[0].is_transition()) {
    fail<std::invalid_argument>("predict_state", "the model has no transitions, and so no state \"", name,
                                "\"; predict_events takes a cause");
  }
  return {.state = require_name("predict_state", "the model has", "state", name, state_graph{*from.data.design}.names)};
}

[[nodiscard]] inline state_quantity events_called(const predictor& from, const std::string& name) {
  return {.cause = place_of_part("predict_events", "cause", name, from.data.design->causes)};
}

/// Whether a subject can come back to the state that a cause leaves, after it.
[[nodiscard]] inline bool can_repeat(const state_graph& graph, Index cause) {
  list<Index> reached{1, graph.to[cause]};
  const auto has = [&](Index state) { return std::find(reached.begin(), reached.end(), state) != reached.end(); };
  for (Index next = 0; next < reached.size(); ++next) {
    for (Index k = 0; k < graph.from.size(); ++k) {
      if (graph.from[k] == reached[next] && !has(graph.to[k])) reached.push_back(graph.to[k]);
    }
  }
  return has(graph.from[cause]);
}

/// By the delta method, on the logit of a probability and on the logarithm of a count.
[[nodiscard]] inline std::pair<double, double> interval_about(double value, double half_width, bool is_probability) {
  constexpr double widest = 100;
  const double scale = is_probability ? value * (1 - value) : value;
  if (scale == 0) return {value, value};
  const double ratio = std::exp(std::min(half_width / scale, widest));
  if (!is_probability) return {value / ratio, value * ratio};
  return {std::min(value, value / (value + (1 - value) * ratio)),
          std::max(value, value / (value + (1 - value) / ratio))};
}

/// With a `critical_value`, also the interval of that many standard errors.
[[nodiscard]] inline prediction_band state_band(const predictor& from, const time_list& given, state_quantity wanted,
                                                const state_options& options, double critical_value = 0) {
  if (!(options.tolerance >= 1e-8 && options.tolerance <= 1))
    fail("state_options", "tolerance must be from 1e-8 to 1, got ", options.tolerance);
  for (const double t : given.values) require_finite_non_negative(predictor::who, "horizons", t);
  const sorted_horizons horizons{given.values};
  const spell_reader spells{*from.data.design, from.data.people};
  const bool is_probability = wanted.cause == none || !can_repeat(spells.graph, wanted.cause);
  prediction_band band = from.empty_band(horizons.places.size(), critical_value > 0);
  if (horizons.times.empty()) return band;
  const auto fill_row = [&](state_curve& curve, Index row) {
    const VectorXd values = curve.estimate(row);
    const VectorXd errors = critical_value > 0 ? curve.standard_errors() : VectorXd{};
    for (Index j = 0; j < horizons.places.size(); ++j) {
      const double value = std::clamp(values[horizons.places[j]], 0.0, is_probability ? 1 : HUGE_VAL);
      band.estimate(row, j) = value;
      if (critical_value > 0)
        std::tie(band.lower(row, j), band.upper(row, j)) =
            interval_about(value, critical_value * errors[horizons.places[j]], is_probability);
    }
  };
  const segments parts{from.data.people.size(), 1};
  for_each_segment(parts.count(), options.threads, [&](Index segment) {
    state_curve curve{from, spells, wanted, horizons.times, options.tolerance};
    for (Index row = parts.begin(segment); row < parts.end(segment); ++row)
      naming([&] { return label(from.data.people, row); }, [&] { fill_row(curve, row); });
  });
  return band;
}

}  // namespace detail

JOINTHAZ_ENGINE Eigen::ArrayXXd predict_state(const fitted_model& fit, const subjects& people, const visits& measured,
                                              const time_list& horizons, const std::string& state,
                                              const state_options& options) {
  const detail::predictor from{detail::estimates_of(fit), people, measured, {}};
  return detail::state_band(from, horizons, detail::state_called(from, state), options).estimate;
}

JOINTHAZ_ENGINE Eigen::ArrayXXd predict_state(const joint_model& model, const joint_parameters& parameters,
                                              const subjects& people, const visits& measured, const time_list& horizons,
                                              const std::string& state, const state_options& options) {
  const detail::predictor from{model, parameters, people, measured, {}};
  return detail::state_band(from, horizons, detail::state_called(from, state), options).estimate;
}

JOINTHAZ_ENGINE prediction_band predict_state_band(const fitted_model& fit, const subjects& people,
                                                   const visits& measured, const time_list& horizons,
                                                   const std::string& state, double level,
                                                   const state_options& options) {
  const detail::predictor from{detail::estimates_of(fit), people, measured, {}};
  return detail::state_band(from, horizons, detail::state_called(from, state), options,
                            detail::normal_half_width(detail::predictor::who, level));
}

JOINTHAZ_ENGINE Eigen::ArrayXXd predict_events(const fitted_model& fit, const subjects& people, const visits& measured,
                                               const time_list& horizons, const std::string& cause,
                                               const state_options& options) {
  const detail::predictor from{detail::estimates_of(fit), people, measured, {}};
  return detail::state_band(from, horizons, detail::events_called(from, cause), options).estimate;
}

JOINTHAZ_ENGINE Eigen::ArrayXXd predict_events(const joint_model& model, const joint_parameters& parameters,
                                               const subjects& people, const visits& measured,
                                               const time_list& horizons, const std::string& cause,
                                               const state_options& options) {
  const detail::predictor from{model, parameters, people, measured, {}};
  return detail::state_band(from, horizons, detail::events_called(from, cause), options).estimate;
}

JOINTHAZ_ENGINE prediction_band predict_events_band(const fitted_model& fit, const subjects& people,
                                                    const visits& measured, const time_list& horizons,
                                                    const std::string& cause, double level,
                                                    const state_options& options) {
  const detail::predictor from{detail::estimates_of(fit), people, measured, {}};
  return detail::state_band(from, horizons, detail::events_called(from, cause), options,
                            detail::normal_half_width(detail::predictor::who, level));
}

}  // namespace jointhaz
