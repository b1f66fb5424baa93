// Where a fit starts, and the origins and scales that it takes from the data.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/data/case_weights.hpp"
#include "jointhaz/detail/design/coordinates.hpp"
#include "jointhaz/detail/design/naming.hpp"
#include "jointhaz/detail/inference/curve_start.hpp"
#include "jointhaz/detail/inference/marker_start.hpp"

namespace jointhaz::detail {

/// Constant hazards, no covariate effects and no associations, in coordinates centred at the data's averages.
struct fit_start {
  /// Default priors are scaled by these values, so they clear `samples_noise`, which depends on the order of the rows.
  explicit fit_start(const study& data, bool samples_noise = true)
      : subject_counts{get_subject_counts(data.people)},
        in{*data.design},
        theta{zeros(data.design->size())},
        effect_precision{zeros(data.design->effects(), data.design->effects())} {
    const joint_design& design = *data.design;
    const double size = subject_counts.sum();
    for (Index row = 0; row < data.people.size(); ++row) {
      for (Index k = 0; k < in.covariate_origins.size(); ++k) {
        if (design.covariates[k].is_centred)
          in.covariate_origins[k] += subject_counts[row] * data.summaries(k, row) / size;
      }
    }
    start_hazards(data);
    MatrixXd factor = zeros(design.effects(), design.normals());
    for (Index k = 0; k < design.markers.size(); ++k) {
      if (design.markers[k].curve) {
        start_curve(data, k, factor);
      } else {
        start_marker(design, k, marker_start{data, k, subject_counts, samples_noise}, factor);
      }
    }
    if (const Index last = design.effects() - 1; design.has_frailty()) {
      factor(last, last) = std::sqrt(usual_frailty_variance);
      effect_precision(last, last) = 1 / usual_frailty_variance;
    }
    for (Index i = 0; i < design.effects(); ++i) {
      double variance = 0;
      for (Index j = 0; j < design.effects(); ++j) variance += factor(i, j) * factor(i, j);
      effect_scales.push_back(std::sqrt(variance));
      // Loadings of 0 are a saddle. Any small ones that differ by column will do.
      for (Index j = design.effects(); j < design.normals(); ++j) {
        factor(i, j) = loading_share * effect_scales[i] * std::sin(static_cast<double>((1 + i) * (1 + j)));
      }
    }
    put_factor(design, in, factor, theta);
  }

  Eigen::ArrayXd subject_counts;  // The weight of each subject in all these summaries.
  coordinates in;
  VectorXd theta;
  list<double> log_spreads;    // Of each marker.
  list<double> effect_scales;  // The standard deviation that each effect starts with.
  MatrixXd effect_precision;

 private:
  static constexpr double usual_frailty_variance = 0.5;
  static constexpr double loading_share = 0.2;  // Of an effect's standard deviation.
  static constexpr double least_events = 0.5;   // Keeps the crude rate of a cause without events above 0.

  void start_hazards(const study& data) {
    const event_table& events = events_of(data.people);
    const double size = subject_counts.sum();
    double at_risk = 0;
    double typical_time = 0;
    for (Index row = 0; row < events.size(); ++row) {
      at_risk += subject_counts[row] * ((events.time(row) + events.upper(row)) / 2 - events.entry(row));
      typical_time += subject_counts[row] * events.upper(row) / size;
    }
    in.log_time_unit = std::log(typical_time);
    for (Index k = 0; k < data.design->causes.size(); ++k) {
      const cause_design& cause = data.design->causes[k];
      double count = 0;
      for_each_event(data.people, k + 1, false, [&](Index row, double /*time*/) { count += subject_counts[row]; });
      const double person_time =
          data.episodes() != nullptr ? data.pieces[k]->time_at_risk(events, subject_counts) : at_risk;
      const double log_rate = std::log(std::max(count, least_events) / person_time);
      const double level = log_rate + (cause.has_power() ? in.log_time_unit : 0);
      const std::vector<double> custom = cause.model.baseline.starts(log_rate);
      for (Index stratum = 0; stratum < cause.baselines(); ++stratum) {
        double* baseline = theta.data() + cause.first_of_baseline(stratum);
        if (cause.is_custom()) {
          std::copy(custom.begin(), custom.end(), baseline);
        } else {
          std::fill_n(baseline, cause.levels.size, level);
        }
      }
    }
  }

  void start_family(const marker_design& marker, double noise) {
    const list<family_parameter> own = parameters_of(marker.model.family, noise);
    for (Index j = 0; j < own.size(); ++j) theta[marker.parameters.end() - own.size() + j] = own[j].start;
  }

  void start_curve(const study& data, Index k, MatrixXd& factor) {
    const marker_design& marker = data.design->markers[k];
    const curve_start start{data, k, subject_counts};
    log_spreads.push_back(std::log(start.noise) / 2);
    start_family(marker, start.noise);
    for (Index j = 0, effect = marker.effects.first; j < start.means.size(); ++j) {
      theta[place_of(prefixed(marker.model.name, "beta[" + nth(marker.model.curve->parameters(), j).name + "]"),
                     data.design->names)] = start.means[j];
      if (marker.curve->effects[j] == none) continue;
      factor(effect, effect) = start.spreads[j];
      effect_precision(effect, effect) = std::pow(start.spreads[j], -2);
      ++effect;
    }
  }

  void start_marker(const joint_design& design, Index k, const marker_start& start, MatrixXd& factor) {
    const marker_design& marker = design.markers[k];
    in.marker_origins[k] = start.average;
    log_spreads.push_back(start.log_spread);
    std::copy_n(start.beta.data(), start.beta.size(), theta.data() + marker.parameters.first);
    theta[marker.parameters.first] += start.average;
    start_family(marker, start.noise);
    for (Index j = 0, first = marker.effects.first; j < marker.effects.size; ++j) {
      for (Index i = 0; i < marker.effects.size; ++i) {
        factor(first + i, first + j) = start.factor(i, j);
        effect_precision(first + i, first + j) = start.effect_precision(i, j);
      }
    }
  }
};

}  // namespace jointhaz::detail
