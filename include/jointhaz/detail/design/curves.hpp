// A nonlinear curve as a marker's linear part and a formula, and the links of that formula.
#pragma once

#include <algorithm>
#include <optional>

#include "jointhaz/detail/design/curve_area.hpp"
#include "jointhaz/detail/design/curve_switches.hpp"

namespace jointhaz::detail {

/// A marker's parameters from its coefficients, which are the constant, the formula's variables and its covariates.
[[nodiscard]] inline std::vector<traced> parameters_from(const curve_design& curve, const traced& constant,
                                                         traced_values variables) {
  std::vector<traced> p;
  p.reserve(static_cast<std::size_t>(curve.means.size()));
  for (Index k = 0; k < curve.means.size(); ++k) {
    p.push_back(curve.means[k] < curve.first ? constant : variables[curve.means[k] - curve.first]);
    if (curve.effects[k] != none && curve.effects[k] != curve.means[k])
      p.back() += variables[curve.effects[k] - curve.first];
  }
  return p;
}

/// The curve without its additive parameter.
[[nodiscard]] inline curve_formula nonlinear_part(const nonlinear_curve& given, const curve_design& places,
                                                  Index variables) {
  const std::size_t covariates = given.options().covariates.size();
  const Index additive = std::find(places.means.begin(), places.means.end(), 0) - places.means.begin();
  const auto function = [given, places, covariates, additive](traced_values x) {
    const std::vector<traced> p = parameters_from(places, 0, x);
    const traced_values fixed = x.subspan(x.size() - 1 - covariates, covariates);
    if (additive < places.means.size()) require_additive(given, additive, x.back().unrecorded_value(), p, fixed);
    return given.function()(x.back(), p, fixed);
  };
  return probe_switches({function, variables, static_cast<Index>(covariates), given.options().breakpoints}, given,
                        places, 0);
}

/// Its inputs are the marker's constant, and then the variables of its formula.
[[nodiscard]] inline curve_formula function_of_parameters(const link& one, const marker_design& marker) {
  const curve_design& curve = *marker.curve;
  const auto function = [of = one.of_parameters(), curve](traced_values x) {
    return of(traced_values{parameters_from(curve, x[0], x.subspan(1))});
  };
  return probe_switches({function, 1 + curve.formula->variables(), 0, {}}, *marker.model.curve, curve, 1);
}

/// One step of a link. It moves the breakpoints too.
[[nodiscard]] inline std::function<time_function(const time_function&)> traced_step(link::step next,
                                                                                    std::vector<double>& breakpoints) {
  using operation = link::operation;
  const auto step = [next, before = breakpoints](const time_function& f) -> time_function {
    return [next, before, f](const traced& t) {
      const traced earlier = fmax(t - next.lag, 0);
      switch (next.kind) {
        case operation::slope:
          return traced::slope(f, t);
        case operation::lag:
          return f(earlier);
        case operation::recent_change:
          return f(t) - f(earlier);
        case operation::area:
          return traced_area(f, t, before);
        case operation::recent_area:
          return traced_area(f, t, before) - traced_area(f, earlier, before);
        case operation::average:
          return where_positive(t, traced_area(f, t, before) / t, f(t));
        default:
          return f(t);
      }
    };
  };
  if (next.lag == 0) return step;
  std::vector<double> later{next.lag};
  for (const double t : breakpoints) later.push_back(t + next.lag);
  if (next.kind == operation::lag) breakpoints.clear();
  breakpoints.insert(breakpoints.end(), later.begin(), later.end());
  std::sort(breakpoints.begin(), breakpoints.end());
  return step;
}

/// The linear steps of a link, applied to a formula. With `stops_at_area`, a last time average is left as an area.
[[nodiscard]] inline curve_formula linked_formula(const link& definition, const curve_formula& formula,
                                                  bool stops_at_area) {
  constexpr int most_areas = 2;  // Each multiplies the work by fifty.
  std::vector<double> breakpoints = formula.breakpoints;
  std::vector<std::function<time_function(const time_function&)>> steps;
  for (int areas = 0; link::step next : definition.steps()) {
    if (next.kind == link::operation::average && stops_at_area) next.kind = link::operation::area;
    if (next.kind == link::operation::area || next.kind == link::operation::average ||
        next.kind == link::operation::recent_area)
      ++areas;
    if (areas > most_areas)
      fail<std::invalid_argument>("joint_model", "a link of a nonlinear curve has at most ", most_areas,
                                  " areas, unlike ", definition.name());
    steps.push_back(traced_step(next, breakpoints));
  }
  const auto function = [curve = formula.function(), steps](traced_values x) {
    time_function f = [&](const traced& t) {
      std::vector<traced> inputs{x.begin(), x.end()};
      inputs.back() = t;
      return curve(traced_values{inputs});
    };
    for (const auto& step : steps) f = step(f);
    return f(x.back());
  };
  curve_formula linked{function, formula.variables(), formula.size() - formula.variables(), std::move(breakpoints)};
  linked.switch_variables = formula.switch_variables;
  linked.has_moving_jump = formula.has_moving_jump ||
                           (!formula.switch_variables.empty() &&
                            std::ranges::count(definition.steps(), link::operation::slope, &link::step::kind) > 0);
  return linked;
}

}  // namespace jointhaz::detail
