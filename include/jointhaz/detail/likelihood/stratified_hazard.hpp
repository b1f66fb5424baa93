// A cause's cumulative hazard with all its derivatives, where each lane has the Weibull shape of its stratum.
#pragma once

#include <memory>

#include "jointhaz/detail/likelihood/polynomial_integrator.hpp"
#include "jointhaz/detail/likelihood/proportional_integrator.hpp"

namespace jointhaz::detail {

/// The cause has no predictors of its subjects' own. It refers to the cause.
class stratified_hazard {
 public:
  explicit stratified_hazard(const cause_design& cause) : cause_{cause}, other_{cause.predictors.size} {}

  /// `owner` has the baseline's parameters: it is the cause, or the one that this is a piece of.
  void set_point(const model_point& point, const cause_design& owner) {
    baseline_.set_point(point, owner);
    log_unit_ = cause_.has_power() ? point.in.log_time_unit : 0;
    shapes_.resize(cause_.has_power() ? owner.baselines() : 1);
    for (Index k = 0; k < shapes_.size(); ++k) {
      shapes_[k].rho = point.rho(owner, k);
      shapes_[k].is_set = false;
    }
  }

  /// Call for each block of subjects.
  void start_block(double tolerance) {
    tolerance_ = tolerance;
    for (shape& one : shapes_) one.has_started = false;
  }

  [[nodiscard]] const custom_baseline& baseline() const { return baseline_; }
  [[nodiscard]] double log_unit() const { return log_unit_; }

  [[nodiscard]] block rho(const block& stratum) const {
    block result = shapes_[0].rho;
    if (shapes_.size() == 1) return result;
    for (Index lane = 0; lane < lanes; ++lane) result[lane] = shapes_[static_cast<Index>(stratum[lane])].rho;
    return result;
  }

  /// Each stratum in the block takes a pass, so a block should have few.
  void integrate(slice<const block> predictors, const lane_range& range, derivatives wanted, predictor_sums& out) {
    if (shapes_.size() == 1) return integrator(shapes_[0]).integrate(predictors, range, wanted, out);
    block left = range.stratum;
    for (bool is_first = true; is_finite(smallest_of(left)); is_first = false) {
      const double stratum = smallest_of(left);
      integrator(shapes_[static_cast<Index>(stratum)]).integrate(predictors, range, wanted, is_first ? out : other_);
      if (!is_first) out.take(left <= stratum, other_);
      left = select(left <= stratum, infinity<double>(), left);
    }
  }

 private:
  struct shape {
    double rho = 1;
    bool is_set = false;
    bool has_started = false;
    std::unique_ptr<hazard_integrator> integrator;
  };

  [[nodiscard]] std::unique_ptr<hazard_integrator> make_integrator() const {
    if (cause_.is_linear()) return std::make_unique<polynomial_integrator>(cause_, baseline_);
    if (proportional_integrator::covers(cause_, baseline_)) return std::make_unique<proportional_integrator>(baseline_);
    return std::make_unique<curved_integrator>(cause_, baseline_);
  }

  /// A stratum's is made, and brought up to the point and the block, only when some lane needs it.
  [[nodiscard]] hazard_integrator& integrator(shape& one) {
    if (!one.integrator) one.integrator = make_integrator();
    if (!one.is_set) one.integrator->set_shape(one.rho, log_unit_);
    if (!one.has_started) one.integrator->start_block(tolerance_);
    one.is_set = one.has_started = true;
    return *one.integrator;
  }

  const cause_design& cause_;
  custom_baseline baseline_;
  double log_unit_ = 0;
  double tolerance_ = 0;
  list<shape> shapes_;
  predictor_sums other_;
};

}  // namespace jointhaz::detail
