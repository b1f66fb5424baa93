// Where the integrand's second derivative is unbounded beside a breakpoint, so that no quadrature of it converges.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/detail/inference/subject_path.hpp"

namespace jointhaz::detail {

/// Whether a plausible value of some random effect moves a breakpoint of a link to time 0.
[[nodiscard]] inline bool reaches_time_zero(const study& data, const model_point& point, Index cause,
                                            const curved_link& link) {
  constexpr double max_distance = 4.5;  // In standard deviations.
  const joint_design& design = point.design;
  MatrixXd effects = zeros(design.effects() + 1, design.effects());  // A standard deviation of each, and then none.
  for (Index k = 0; k < design.factor.size; ++k) {
    double& deviation = effects(point.in.factor[k].effect, point.in.factor[k].effect);
    deviation = std::hypot(deviation, point.factor_value(k));
  }
  subject_path path{point, data, data.measured};
  breakpoint_finder finder = link.formula->make_finder();
  const Index first = design.causes[cause].predictors.first + link.first_of_formula();
  list<line_breakpoint> breakpoints;
  for (Index row = 0; row < data.people.size() && breakpoints.empty(); ++row) {
    const list<double> origin = path.choose(row, effects, design.effects()).get_predictors();
    for (Index j = 0; j < design.effects(); ++j) {
      list<double> direction = path.choose(row, effects, j).get_predictors();
      for (Index k = 0; k < direction.size(); ++k) direction[k] -= origin[k];
      finder.append_breakpoints({origin, direction, -max_distance, max_distance}, first, 0, breakpoints);
    }
  }
  return !breakpoints.empty();
}

/// A curve can have a fractional power of the time since a breakpoint. So has a cumulative hazard whose baseline has a
/// power of time, where a jump of a link passes the origin of its clock. Where two jumps cross, the second derivative
/// has a delta function at their corner, which no line of nodes meets.
[[nodiscard]] inline bool has_singular_kink(const study& data, const model_point& point) {
  const joint_design& design = point.design;
  const auto can_jumps_cross = [](const curve_formula& formula) {
    return formula.has_moving_jump && formula.switch_variables.size() > 1;
  };
  for (const marker_design& marker : design.markers) {
    if (marker.curve && (marker.curve->formula->has_singular_kink || can_jumps_cross(*marker.curve->formula)))
      return true;
  }
  for (Index k = 0; k < design.causes.size() && design.shape.is_piecewise; ++k) {
    const cause_design& cause = design.causes[k];
    for (const curved_link& link : cause.curved_links) {
      if (!link.formula || !link.formula->has_moving_jump) continue;
      if (can_jumps_cross(*link.formula)) return true;
      if (cause.shapes() == 0) continue;
      if (cause.model.clock == time_scale::gap || reaches_time_zero(data, point, k, link)) return true;
    }
  }
  return false;
}

}  // namespace jointhaz::detail
