// A cause's cumulative hazard in each lane, with its derivatives in the predictors.
#pragma once

#include "jointhaz/detail/design/joint_design.hpp"
#include "jointhaz/detail/likelihood/effects_integral.hpp"
#include "jointhaz/detail/simd/hazard_form.hpp"
#include "jointhaz/detail/simd/outcomes.hpp"

namespace jointhaz::detail {

/// One time in each lane.
struct lane_times {
  block at;
  block logs;

  void set(Index lane, const logged_time& t) {
    at[lane] = t.at;
    logs[lane] = t.log;
  }

  [[nodiscard]] times view() const { return {at.data(), logs.data(), any(at <= 0.0)}; }
};

/// A range of time in each lane, on the cause's clock.
struct lane_range {
  times from;
  times to;
  block stratum = 0.0;
  block origin = 0.0;  // The study's time when that clock reads 0.
  block slack = 1.0;   // Its integral may have this many times the usual error.
};

[[nodiscard]] inline depth depth_for(derivatives wanted) {
  if (wanted == derivatives::none) return depth::value;
  return wanted == derivatives::first ? depth::gradient : depth::hessian;
}

/// A sum, with its derivatives in some predictors.
struct predictor_sums {
  explicit predictor_sums(Index predictors) : gradient{predictors}, curvature{packed(predictors, 0)} {}

  void clear(depth wanted = depth::hessian) {
    total = 0.0;
    if (wanted != depth::value) fill(gradient, 0);
    if (wanted == depth::hessian) fill(curvature, 0);
  }

  /// Takes the other's in some lanes.
  void take(const lane_mask& where, const predictor_sums& other) {
    total = select(where, other.total, total);
    for (Index k = 0; k < gradient.size(); ++k) gradient[k] = select(where, other.gradient[k], gradient[k]);
    for (Index k = 0; k < curvature.size(); ++k) curvature[k] = select(where, other.curvature[k], curvature[k]);
  }

  block total = 0.0;
  block_vector gradient;
  block_vector curvature;  // A packed triangle.
};

class hazard_integrator {
 public:
  hazard_integrator() = default;
  hazard_integrator(const hazard_integrator&) = delete;
  hazard_integrator& operator=(const hazard_integrator&) = delete;
  virtual ~hazard_integrator() = default;

  /// A Weibull's shape is the same in all lanes, so it is set here and its predictor is not read. Its power is of t
  /// over a unit of time.
  virtual void set_shape(double rho, double log_unit) = 0;

  /// Forgets the last block's times. The tolerance is of the relative error, where there is any.
  virtual void start_block(double tolerance) = 0;

  /// A lane that has no value gets a total of NaN.
  virtual void integrate(slice<const block> predictors, const lane_range& range, derivatives wanted,
                         predictor_sums& out) = 0;
};

}  // namespace jointhaz::detail
