// A joint model at one parameter vector, and the local values that it gives a subject.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "jointhaz/detail/design/reported.hpp"

namespace jointhaz::detail {

/// It refers to the design and the coordinates.
class model_point {
 public:
  model_point(const joint_design& of, const coordinates& axes, VectorXd at)
      : design{of}, in{axes}, theta{std::move(at)}, shared_{of.locals(), 0.0} {
    for (Index k = 0; k < design.size(); ++k) {
      if (design.parameters[k].covariate != none) with_covariates_.push_back(k);
    }
    take_theta();
  }

  void move_to(const VectorXd& at) {
    theta = at;
    take_theta();
  }

  [[nodiscard]] double log_sigma(Index marker) const { return shared_[design.local(local_kind::error, marker)]; }
  [[nodiscard]] double precision(Index marker) const { return std::exp(-2 * log_sigma(marker)); }
  [[nodiscard]] double factor_value(Index entry) const { return theta[design.factor.first + entry]; }

  /// 1 if the baseline is not a Weibull.
  [[nodiscard]] double rho(const cause_design& cause, Index stratum) const {
    return cause.has_power() ? std::exp(theta[cause.first_of_baseline(stratum) + 1]) : 1;
  }

  /// The parameters of one stratum's baseline.
  [[nodiscard]] std::span<const double> baseline(const cause_design& cause, Index stratum) const {
    return {theta.data() + cause.first_of_baseline(stratum), theta.data() + cause.first_of_baseline(stratum + 1)};
  }

  /// Sets the first local values: the predictors without their links, the markers' mean coefficients, and the
  /// associations. Value is a number or a block of them, and the covariates are less their origins.
  template <class Value>
  void set_locals(slice<const Value> covariates, slice<Value> locals) const {
    for (Index k = 0; k < locals.size(); ++k) locals[k] = shared_[k];
    for (const auto [coefficient, covariate] : design.given_coefficients)
      locals[design.local(local_kind::coefficient, coefficient)] = covariates[covariate];
    for (const Index k : with_covariates_) {
      locals[design.local(design.parameters[k])] += theta[k] * covariates[design.parameters[k].covariate];
    }
  }

  [[nodiscard]] Index varying_locals() const { return design.local(local_kind::error, 0); }

  /// What an association multiplies in one predictor, given the markers' coefficients.
  template <class Value>
  [[nodiscard]] Value link_value(const linked_predictor& one, slice<const Value> coefficients) const {
    Value sum = one.constant - (one.centred_marker == none ? 0.0 : in.marker_origins[one.centred_marker]);
    for (const linked_predictor::entry& entry : one.entries) sum += entry.weight * coefficients[entry.coefficient];
    return sum;
  }

  template <class Value>
  [[nodiscard]] Value association(const linked_predictor& one, slice<const Value> locals) const {
    return one.association == none ? Value(1.0) : locals[design.local(local_kind::association, one.association)];
  }

  template <class Value>
  void set_predictors(slice<const Value> locals, slice<const Value> coefficients, slice<Value> predictors) const {
    std::copy_n(locals.begin(), design.predictors(), predictors.begin());
    for (const linked_predictor& one : design.links) {
      predictors[one.predictor] += association(one, locals) * link_value(one, coefficients);
    }
  }

  const joint_design& design;
  const coordinates& in;
  VectorXd theta;

 private:
  void take_theta() {
    require_parameters(design, theta);
    for (Index k = 0; k < design.size(); ++k) {
      if (design.parameters[k].covariate == none) shared_[design.local(design.parameters[k])] = theta[k];
    }
    for (Index k = 0; k < design.markers.size(); ++k) require_positive("joint_parameters", "1 / sigma^2", precision(k));
  }

  list<double> shared_;  // The local values of a subject whose covariates are at their origins.
  list<Index> with_covariates_;
};

}  // namespace jointhaz::detail
