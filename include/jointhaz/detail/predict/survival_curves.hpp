// Marginal survival beyond a landmark: the ratio of two integrals, censored at the horizon and at the landmark.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "jointhaz/detail/predict/sampled_survival.hpp"

namespace jointhaz::detail {

/// The horizons in rising order, each once, and where each of those given is among them.
struct sorted_horizons {
  explicit sorted_horizons(const std::vector<double>& given) {
    for (const double t : given) times.push_back(require_non_negative(predictor::who, "horizons", t));
    std::sort(times.begin(), times.end());
    times.truncate(std::unique(times.begin(), times.end()) - times.begin());
    for (const double t : given) places.push_back(std::lower_bound(times.begin(), times.end(), t) - times.begin());
  }

  list<double> times;
  list<Index> places;
};

struct survival_point {
  double log_survival = 0;
  VectorXd log_changes;     // Its change for one standard error along each column of the root.
  bool is_sampled = false;  // With its error controlled to sampled_prediction_tolerance.
};

/// log P(T > t | T > landmark), for a run of subjects at rising times, or windows after their landmarks.
class survival_curves {
 public:
  survival_curves(predictor& from, index_range rows, slice<const double> times, bool for_band, bool are_windows = false)
      : rows_{rows}, count_{times.size()} {
    list<effects_integral> integrals;
    integrals.reserve(rows.size * (count_ + 1));
    for (Index row = rows.first; row < rows.end(); ++row) {
      const double landmark = from.landmark(row);
      const double origin = are_windows ? landmark : 0;
      if (count_ > 0 && origin + times[0] < landmark) {
        fail(predictor::who, "the horizon ", times[0], " is before the landmark ", landmark, " of ",
             label(from.data.people, row), "; after_landmark gives windows from each subject's own");
      }
      integrals.push_back(from.surviving(row, landmark, integrals.size()));
      for (const double t : times) integrals.push_back(from.surviving(row, origin + t, integrals.size()));
    }
    points_ = {integrals.size(), {0, zeros(for_band ? from.root.cols() : 0)}};
    if (!from.skips_quadrature()) apply_rule(from, integrals, for_band);
    sample_remaining(from, integrals, for_band);

    // The error of integration must not let it rise.
    for (const effects_integral& integral : integrals) {
      if (!is_after_landmark(integrals, integral)) continue;
      double& log_survival = points_[integral.slot].log_survival;
      log_survival = std::min(points_[integral.slot - 1].log_survival, log_survival);
    }
  }

  /// `time` is an index in the times given.
  [[nodiscard]] const survival_point& get_point(Index row, Index time) const { return points_[slot(row, time)]; }

 private:
  /// The landmark is time -1.
  [[nodiscard]] Index slot(Index row, Index time) const { return (row - rows_.first) * (count_ + 1) + time + 1; }

  [[nodiscard]] bool is_after_landmark(slice<const effects_integral> integrals,
                                       const effects_integral& integral) const {
    return integral.time.at > integrals[slot(integral.row, -1)].time.at;
  }

  /// Under a curved log-hazard, survival to a far horizon can drop from a positive value straight to 0. A posterior
  /// mean of scores misses how that step moves.
  [[nodiscard]] static bool has_true_steps(const joint_design& design) {
    return std::any_of(design.causes.begin(), design.causes.end(), [](const cause_design& cause) {
      return cause.link_functions.order() > 2 || !cause.curved_links.empty();
    });
  }

  /// Sets the results that the options' rule gives within its node budget.
  void apply_rule(predictor& from, slice<effects_integral> integrals, bool for_band) {
    MatrixXd changes = from.evaluate(integrals, from.runner.rule, integrals.size(), for_band);
    for (effects_integral& integral : integrals) {
      const effects_integral& landmark = integrals[slot(integral.row, -1)];
      if (landmark.rule.needs_sampling) integral.rule.needs_sampling = true;
      if (integral.rule.needs_sampling) continue;
      from.require_possible_landmark(landmark);
      if (for_band && integral.rule.needs_panels && has_true_steps(*from.data.design))
        changes.col(integral.slot) = get_differences(from, integral);
      if (!is_after_landmark(integrals, integral)) continue;
      points_[integral.slot] = {integral.log_value - landmark.log_value,
                                changes.col(integral.slot) - changes.col(landmark.slot)};
    }
  }

  void sample_remaining(predictor& from, slice<const effects_integral> integrals, bool for_band) {
    list<effects_integral> items;
    for (const effects_integral& integral : integrals) {
      if ((from.skips_quadrature() || integral.rule.needs_sampling) && is_after_landmark(integrals, integral))
        items.push_back(integral);
    }
    if (items.empty()) return;
    sampled_survival sampled{from, items};
    const MatrixXd changes = for_band ? sampled.get_sensitivities() : MatrixXd(0, items.size());
    for (Index k = 0; k < items.size(); ++k)
      points_[items[k].slot] = {std::log(sampled.get_survival(k)), changes.col(k), true};
  }

  [[nodiscard]] static VectorXd get_differences(predictor& from, const effects_integral& integral) {
    constexpr double step = 1e-2;  // In standard errors.
    integration_rule rule = from.runner.rule;
    rule.node_budget = infinity<double>();
    return from.get_central_differences(step, [&](const model_point& point) {
      effects_integral moved = integral;
      from.runner.set_point(point);
      from.runner.sweep(slice<effects_integral>{&moved, 1}, grouping::by_subject, rule, derivatives::none);
      return moved.log_value;
    });
  }

  index_range rows_;
  Index count_;
  list<survival_point> points_;
};

/// With a `critical_value`, also the interval of that many standard errors.
[[nodiscard]] inline prediction_band survival_band(predictor& from, const horizon_list& given,
                                                   double critical_value = 0) {
  constexpr Index integrals_in_batch = 32768;  // This bounds the memory.
  const sorted_horizons horizons{given.values};
  prediction_band band = from.empty_band(horizons.places.size(), critical_value > 0);
  const Index batch = std::max<Index>(1, integrals_in_batch / (horizons.times.size() + 1));
  for (Index first = 0; first < band.estimate.rows(); first += batch) {
    const index_range rows{first, std::min(batch, band.estimate.rows() - first)};
    const survival_curves curves{from, rows, horizons.times, critical_value > 0, given.are_windows};
    for (Index row = rows.first; row < rows.end(); ++row) {
      for (Index j = 0; j < horizons.places.size(); ++j) {
        const survival_point& point = curves.get_point(row, horizons.places[j]);
        band.estimate(row, j) = std::exp(point.log_survival);
        if (critical_value == 0) continue;
        const auto [lower, upper] = log_log_interval(point.log_survival, length(point.log_changes), critical_value);
        band.lower(row, j) = std::exp(lower);
        band.upper(row, j) = std::exp(upper);
      }
    }
  }
  return band;
}

}  // namespace jointhaz::detail
