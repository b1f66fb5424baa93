// The predictors at which a subject's curves have their breakpoints in time, for rules that integrate over time last.
#pragma once

#include <algorithm>

#include "jointhaz/detail/likelihood/block_runner.hpp"
#include "jointhaz/detail/likelihood/curve_breakpoints.hpp"

namespace jointhaz::detail {

/// It refers to the runner's design.
class typical_predictors {
 public:
  /// If the random effects move a breakpoint they are taken at their posterior mean, given the data in `observed`.
  typical_predictors(block_runner& runner, integration_rule rule, effects_integral observed)
      : design_{*runner.data.design}, predictors_{design_.predictors()} {
    constexpr double coarse_tolerance = 0.1;
    if (std::ranges::all_of(design_.causes, [](const cause_design& cause) { return cause.curved_links.empty(); }))
      return;
    const model_point& point = runner.point();
    list<double> covariates;
    for (Index k = 0; k < design_.covariates.size(); ++k)
      covariates.push_back(runner.data.summaries(k, observed.row) - point.in.covariate_origins[k]);
    list<double> locals{point.varying_locals()};
    point.set_locals<double>(covariates, locals);
    const slice<double> coefficients =
        locals.all().part(design_.local(local_kind::coefficient, 0), design_.coefficients);
    if (design_.shape.is_piecewise) {
      rule.tolerance = coarse_tolerance;
      runner.sweep({&observed, 1}, grouping::by_subject, rule, derivatives::first, [&](const evaluated_block& done) {
        for (const Index k : design_.effect_coefficients) coefficients[k] = done.work.posterior_of(k).mean[0];
      });
    }
    point.set_predictors<double>(locals, coefficients, predictors_);
  }

  /// The first time after t at which some cause's log-hazard is not smooth, or infinity.
  [[nodiscard]] double find_next_breakpoint(double t) const {
    double next = infinity<double>();
    for (const cause_design& cause : design_.causes)
      next = std::min(next, detail::find_next_breakpoint(cause, &predictors_[cause.predictors.first], t));
    return next;
  }

 private:
  const joint_design& design_;
  list<double> predictors_;
};

}  // namespace jointhaz::detail
