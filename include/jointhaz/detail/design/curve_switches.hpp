// What the design must know of a curve's switches before it meets any data, from probes around the starting values.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "jointhaz/detail/design/additive_parameter.hpp"

namespace jointhaz::detail {

/// The difference across a jump does not shrink with the interval, as that across a kink or a square root does. One
/// that is slight beside the function's change nearby is a join of two approximations, as in a guard against 0 / 0.
[[nodiscard]] inline bool has_jump(const std::function<double(double)>& evaluate, double position) {
  constexpr double narrow = 1e-10;
  constexpr double wide = 1e-8;
  constexpr double nearby = 0.1;
  constexpr double max_shrinkage = 0.1;
  constexpr double slight_fraction = 0.02;
  constexpr double rounding = 1e-9;
  const auto get_difference = [&](double width) { return evaluate(position + width) - evaluate(position - width); };
  const double jump = get_difference(narrow);
  return std::abs(jump) > rounding * std::abs(evaluate(position)) &&
         std::abs(get_difference(wide) - jump) < max_shrinkage * std::abs(jump) &&
         !(std::abs(jump) < slight_fraction * std::abs(get_difference(nearby)));
}

/// Whether the second derivative in variable k grows as a negative power of the distance from a breakpoint at `inputs`,
/// as it does for sqrt(fmax(t - lag, 0)). A power gives the same ratio between successive distances; rounding does not.
[[nodiscard]] inline bool has_unbounded_curvature(lane_curve& curve, slice<const double> inputs, Index k, double t) {
  constexpr std::array<double, 3> distances{1e-7, 1e-9, 1e-11};
  constexpr double min_log_ratio = 0.4;
  constexpr double max_mismatch = 0.1;
  block_vector moved;
  moved.append(inputs.begin(), inputs.end());
  for (const double side : {-1.0, 1.0}) {
    for (Index j = 0; j < std::ssize(distances); ++j)
      moved[k][j] = inputs[k] + side * nth(distances, j) * std::max(std::abs(inputs[k]), 1.0);
    curve.set_inputs(moved);
    curve.evaluate_unchecked(t, 2);
    const block& curvature = curve.bend(k, k);
    const double log_ratio = std::log(curvature[1] / curvature[0]);
    if (log_ratio > min_log_ratio && std::abs(std::log(curvature[2] / curvature[1]) / log_ratio - 1) < max_mismatch)
      return true;
  }
  return false;
}

/// Returns the formula with what its switches show. From `first` on its variables are the curve's.
[[nodiscard]] inline curve_formula probe_switches(curve_formula formula, const nonlinear_curve& given,
                                                  const curve_design& places, Index first) {
  breakpoint_finder finder = formula.make_finder();
  lane_curve curve{formula};
  const auto probe_kinks = [&](list<double> inputs, Index k, double t) {
    const double centre = inputs[k];
    list<double> direction{inputs.size(), 0.0};
    direction[k] = std::max(std::abs(centre), 1.0);
    list<line_breakpoint> breakpoints;
    finder.append_breakpoints({inputs, direction, -1, 1}, 0, t, breakpoints);
    const auto evaluate = [&](double position) {
      inputs[k] = centre + position * direction[k];
      return formula(inputs.data(), t);
    };
    for (const line_breakpoint& breakpoint : breakpoints) {
      formula.has_moving_jump = formula.has_moving_jump || has_jump(evaluate, breakpoint.position);
      inputs[k] = centre + breakpoint.position * direction[k];
      formula.has_singular_kink = formula.has_singular_kink || has_unbounded_curvature(curve, inputs, k, t);
    }
  };
  for_each_probe(given, [&](double t, traced_values p, traced_values x) {
    list<double> inputs{formula.size(), 0.0};
    for (Index k = 0; k < places.means.size(); ++k) {
      if (places.means[k] >= places.first) inputs[places.means[k] - places.first + first] = p[k].unrecorded_value();
    }
    for (Index k = formula.variables(); k < formula.size(); ++k)
      inputs[k] = x[k - formula.variables()].unrecorded_value();
    finder.record_at(inputs.data(), t);
    for (Index k = 0; k < formula.variables(); ++k) {
      if (finder.depends_on(k)) probe_kinks(inputs, k, t);
    }
    return !finder.is_smooth();
  });
  for (Index k = 0; k < formula.variables(); ++k) {
    if (finder.depends_on(k)) formula.switch_variables.push_back(k);
  }
  return formula;
}

}  // namespace jointhaz::detail
