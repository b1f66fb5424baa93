// Marginal cumulative incidence beyond a landmark.
//
// The fall in survival over each stretch of time is divided among the causes, in proportion to the integrals of their
// marginal densities there. So the incidences and the survival sum to 1 whatever the error of quadrature.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/detail/predict/cause_fractions.hpp"
#include "jointhaz/detail/predict/survival_curves.hpp"

namespace jointhaz::detail {

class incidence_curve {
 public:
  incidence_curve(predictor& from, Index row, Index cause, bool for_band)
      : from_{from},
        fractions_{from, row},
        row_{row},
        cause_{cause},
        for_band_{for_band},
        at_{from.get_forecast_start(row)},
        changes_{zeros(for_band ? from.root.cols() : 0)},
        survival_changes_{changes_} {}

  /// Goes on to a later horizon, at which survival is known.
  void advance(double horizon, const survival_point& survival) {
    // A smaller fall than this is not followed to where it happens. Under sampling it may be no more than the error.
    const double negligible_fall =
        survival.is_sampled ? sampled_prediction_tolerance * from_.error_allowance / 2 : from_.runner.rule.tolerance;
    const auto cut_at = [&](double cut) {
      survival_point point = survival_curves{from_, {row_, 1}, {&cut, 1}, for_band_}.get_point(row_, 0);
      point.log_survival = std::clamp(point.log_survival, survival.log_survival, log_survival_);
      add_stretch(cut, point);
    };
    if (const double cut = at_ * (1 + first_instant); is_at_restart() && !has_one_cause() && cut < horizon) cut_at(cut);
    while (next_cut() < horizon / 2 && !has_one_cause() && fall_to(survival.log_survival) > negligible_fall)
      cut_at(next_cut());
    add_stretch(horizon, survival);
  }

  [[nodiscard]] double value() const { return std::min(incidence_, 1.0); }
  [[nodiscard]] const VectorXd& changes() const { return changes_; }
  [[nodiscard]] double standard_error() const { return length(changes_); }

 private:
  static constexpr double max_ratio = 8;         // Of the ends of a stretch.
  static constexpr double first_instant = 1e-9;  // As a share of the landmark.

  /// A Weibull in gap time can be infinite just after an event, where times on the study's clock are too coarse to
  /// integrate it. So the first instant is a stretch of its own, whose fall in survival is exact.
  [[nodiscard]] bool is_at_restart() const {
    const list<cause_design>& causes = from_.data.design->causes;
    return at_ == from_.landmark(row_) && from_.data.people.cause(row_) > 0 &&
           std::any_of(causes.begin(), causes.end(),
                       [](const cause_design& one) { return one.has_power() && one.model.clock == time_scale::gap; });
  }

  [[nodiscard]] bool has_one_cause() const { return from_.data.design->causes.size() == 1; }
  [[nodiscard]] double next_cut() const { return at_ > 0 ? max_ratio * at_ : 1; }
  [[nodiscard]] double fall_to(double log_survival) const {
    return log_survival < log_survival_ ? -std::exp(log_survival_) * std::expm1(log_survival - log_survival_) : 0;
  }

  void add_stretch(double end, const survival_point& survival) {
    const double log_survival = survival.log_survival;
    if (survival.is_sampled) fractions_.skip_quadrature();
    const double fall = fall_to(log_survival);
    VectorXd changes = zeros(changes_.size());
    add_multiple(changes, std::exp(log_survival), survival.log_changes);
    if (fall > 0) {
      VectorXd share_changes = zeros(changes_.size());
      const double share = has_one_cause() ? 1 : share_until(std::min(end, 2 * next_cut()), fall, share_changes);
      incidence_ += share * fall;
      add_multiple(changes_, share, survival_changes_);
      add_multiple(changes_, -share, changes);
      add_multiple(changes_, fall, share_changes);
    }
    at_ = std::max(at_, end);
    log_survival_ = log_survival;
    survival_changes_ = std::move(changes);
  }

  /// The cause's fraction of the events from here to `end`.
  [[nodiscard]] double share_until(double end, double fall, VectorXd& changes) {
    const double fraction = fractions_.integrate(at_, end, fall)[cause_];
    if (for_band_) changes = fractions_.get_sensitivities(cause_);
    return fraction;
  }

  predictor& from_;
  cause_fractions fractions_;
  Index row_;
  Index cause_;
  bool for_band_;
  double at_;
  double log_survival_ = 0;
  double incidence_ = 0;
  VectorXd changes_;           // Of the incidence, for one standard error along each column of the root;
  VectorXd survival_changes_;  // and of the survival.
};

/// With a `critical_value`, also the interval of that many standard errors, which is that of 1 less the incidence.
[[nodiscard]] inline prediction_band incidence_band(predictor& from, const horizon_list& given, const std::string& name,
                                                    double critical_value = 0) {
  const Index cause = place_of_part(predictor::who, "cause", name, from.data.design->causes);
  const sorted_horizons horizons{given.values};
  prediction_band band = from.empty_band(horizons.places.size(), critical_value > 0);
  for (Index row = 0; row < band.estimate.rows(); ++row) {
    const survival_curves survival{from, {row, 1}, horizons.times, critical_value > 0, given.are_windows};
    const double origin = given.are_windows ? from.landmark(row) : 0;
    incidence_curve curve{from, row, cause, critical_value > 0};
    list<std::pair<double, double>> found;
    for (Index j = 0; j < horizons.times.size(); ++j) {
      curve.advance(origin + horizons.times[j], survival.get_point(row, j));
      found.emplace_back(curve.value(), curve.standard_error());
    }
    for (Index j = 0; j < horizons.places.size(); ++j) {
      const auto [incidence, error] = found[horizons.places[j]];
      band.estimate(row, j) = incidence;
      if (critical_value > 0) set_probability(band, row, j, incidence, error, critical_value, true);
    }
  }
  return band;
}

}  // namespace jointhaz::detail
