// What Leibniz's rule adds to the derivatives of a cumulative hazard at a breakpoint that moves with the predictors.
// docs/derivations.md derives it, under "Curves that are not smooth".
#pragma once

#include <algorithm>

#include "jointhaz/core/line_breakpoint.hpp"
#include "jointhaz/detail/likelihood/cumulative_hazard.hpp"
#include "jointhaz/detail/likelihood/pointwise_hazard.hpp"

namespace jointhaz::detail {

/// A breakpoint in some lanes. Its time is on the cause's clock, and has derivatives in the predictors.
struct moving_limit {
  explicit moving_limit(Index predictor_count) : time{predictor_count} {}

  /// The breakpoint's variables start at predictor `first`. One that does not move is left out.
  void set_lane(Index lane, double t, const line_breakpoint& breakpoint, Index first) {
    if (std::ranges::count(breakpoint.gradient, 0.0) == breakpoint.gradient.size()) return;
    is_present[lane] = 1;
    time.total[lane] = t;
    for (Index k = 0; k < breakpoint.gradient.size(); ++k) {
      time.gradient[first + k][lane] = breakpoint.gradient[k];
      for (Index l = 0; l <= k; ++l)
        time.curvature[packed(first + k, first + l)][lane] = breakpoint.hessian[packed(k, l)];
    }
  }

  block is_present = 0.0;
  predictor_sums time;
};

/// It refers to the cause and the hazard.
class limit_derivatives {
 public:
  limit_derivatives(const cause_design& cause, pointwise_hazard& hazard)
      : cause_{cause}, hazard_{hazard}, gradient_{cause.predictors.size} {}

  void set_shape(double rho, double log_unit) {
    rho_ = rho;
    log_unit_ = log_unit;
  }

  /// Adds the terms of the integral up to the limit, and those of the integral from it. The hazard must have its
  /// predictors.
  void add_terms(const moving_limit& limit, const lane_range& range, int derivative_order, predictor_sums& sums) {
    constexpr double relative_offset = 1e-11;  // It selects a side of the breakpoint.
    constexpr double relative_step = 1e-7;     // Of the difference quotient for d log h / dt.
    const lane_mask is_present = limit.is_present > 0.0;
    const block t = select(is_present, limit.time.total, 1.0);
    for (const double side : {-1.0, 1.0}) {
      const block unit = side * (range.origin + t);
      const block near = t + relative_offset * unit;
      const block far = near + relative_step * unit;
      const block far_value = derivative_order > 1 ? evaluate_log_hazard(far, range, 0) : 0.0;
      const block value = evaluate_log_hazard(near, range, derivative_order - 1);
      const lane_mask counts = is_present & (absolute(value) < max_exponent);
      const block weight = select(counts, -side * lane_exp(select(counts, value, 0.0)), 0.0);
      add_multiple(sums.gradient, weight, limit.time.gradient);
      if (derivative_order > 1) add_hessian(limit.time, counts, weight, (far_value - value) / (far - near), sums);
    }
  }

 private:
  static constexpr double max_exponent = 600;

  /// With derivative_order 1 it also sets `gradient_`.
  [[nodiscard]] block evaluate_log_hazard(block t, const lane_range& range, int derivative_order) {
    t = larger(t, least_positive);
    hazard_.set_time(t, range.origin, range.stratum, time_);
    hazard_.evaluate(time_, derivative_order);
    if (derivative_order > 0) assign(gradient_, hazard_.gradient);
    if (!cause_.has_power()) return hazard_.value;
    const block log_time = lane_log(t);
    const block log_power = rho_ * (log_time - log_unit_);
    gradient_.back() = 1.0 + log_power;
    return hazard_.value + std::log(rho_) + log_power - log_time;
  }

  void add_hessian(const predictor_sums& time, const lane_mask& counts, const block& weight,
                   const block& time_derivative, predictor_sums& sums) const {
    for (Index k = 0; k < gradient_.size(); ++k) {
      for (Index l = 0; l <= k; ++l) {
        const block factor = gradient_[k] * time.gradient[l] + gradient_[l] * time.gradient[k] +
                             time_derivative * time.gradient[k] * time.gradient[l] + time.curvature[packed(k, l)];
        sums.curvature[packed(k, l)] += select(counts, weight * factor, 0.0);
      }
    }
  }

  const cause_design& cause_;
  pointwise_hazard& hazard_;
  double rho_ = 1;
  double log_unit_ = 0;
  hazard_time time_;
  block_vector gradient_;  // Of log h.
};

}  // namespace jointhaz::detail
