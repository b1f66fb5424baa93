// Knots that do not span the data, and times in two units: slips that would fit another model than was meant.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "jointhaz/basis/inspection.hpp"
#include "jointhaz/detail/design/resolve.hpp"
#include "jointhaz/detail/inference/time_ranges.hpp"

namespace jointhaz::detail {

/// The share of follow-up that may lie beyond each end of a B-spline, so that a boundary knot can be a round number.
inline constexpr double follow_up_slack = 0.01;

/// A natural spline must leave less than this share of the visits outside its knots. Knots at the usual outer
/// quantiles leave a fifth at most.
inline constexpr double most_visits_outside = 1.0 / 3;

/// Follow-up must be shorter than this many times the furthest visit. Days for years make it 365 or more.
inline constexpr double furthest_extrapolation = 100;

template <class... Parts>
[[noreturn]] void refuse_extrapolation(const Parts&... parts) {
  fail<std::invalid_argument>("fit", concatenate(parts...),
                              " If the model is meant as it is, set allow_extrapolation in the fit's options.");
}

/// The highest power of time in any function on a piece.
[[nodiscard]] inline std::size_t degree_on(const basis<>& functions, std::size_t piece) {
  std::size_t degree = 0;
  functions.for_each_term(piece, [&](std::size_t /*function*/, std::span<const double> p) {
    for (std::size_t k = degree + 1; k < p.size(); ++k) degree = p[k] != 0 ? k : degree;
  });
  return degree;
}

[[nodiscard]] inline bool has_tails_of_degree(const basis<>& functions, std::size_t degree) {
  return functions.pieces() >= 3 && degree_on(functions, 0) == degree &&
         degree_on(functions, functions.pieces() - 1) == degree;
}

[[nodiscard]] inline bool is_bspline(const basis<>& functions) {
  return functions.order() > 1 && has_tails_of_degree(functions, 0) &&
         combines_to_one(functions, [](std::size_t /*k*/) { return 1.0; });
}

[[nodiscard]] inline bool is_natural_spline(const basis<>& functions) {
  return functions.order() == 4 && has_tails_of_degree(functions, 1);
}

[[nodiscard]] inline time_range boundary_knots(const basis<>& spline) {
  return {spline.start(1), spline.start(spline.pieces() - 1)};
}

/// The least number of three digits that is not below x.
[[nodiscard]] inline double rounded_up(double x) {
  if (x == 0) return 0;
  const double decimals = 2 - std::floor(std::log10(std::abs(x)));
  const double scale = std::pow(10.0, std::abs(decimals));
  return decimals > 0 ? std::ceil(x * scale) / scale : std::ceil(x / scale) * scale;
}

/// The spline's knots in braces, with a boundary added at each end where the data go further.
[[nodiscard]] inline std::string knots_spanning(const basis<>& spline, time_range data) {
  const time_range knots = boundary_knots(spline);
  std::string text = data.from < knots.from ? concatenate("{", 0 - rounded_up(-data.from), ", ") : "{";
  for (std::size_t piece = 1; piece < spline.pieces(); ++piece) {
    text += concatenate(piece > 1 ? ", " : "", spline.start(piece));
  }
  return data.to > knots.to ? concatenate(text, ", ", rounded_up(data.to), "}") : text + "}";
}

/// A B-spline is flat outside its knots. `maker` is the function that made it, and either range may be no_time.
inline void require_bspline_spans(const std::string& field, const char* maker, const basis<>& functions,
                                  time_range visited, time_range followed) {
  if (!is_bspline(functions)) return;
  const time_range knots = boundary_knots(functions);
  const auto holds = [&](time_range range, double share) {
    const double slack = share * std::max(range.to - range.from, 0.0);
    return range.from >= knots.from - slack && range.to <= knots.to + slack;
  };
  if (holds(visited, time_rounding) && holds(followed, follow_up_slack)) return;
  const time_range data = hull(visited, followed);
  refuse_extrapolation("the knots of ", field, " run from ", knots.from, " to ", knots.to, ", but the data from ",
                       data.from, " to ", data.to,
                       ", and a B-spline is flat outside its knots. Unlike R's, they include both boundaries: did you "
                       "mean ",
                       maker, "(", knots_spanning(functions, data), ", ", functions.order() - 1, ")?");
}

/// A natural spline is straight outside its knots.
inline void require_natural_spline_spans(const std::string& field, const basis<>& functions, const study& data,
                                         Index marker) {
  if (!is_natural_spline(functions)) return;
  const time_range knots = boundary_knots(functions);
  const Index all = data.value_counts[marker];
  Index outside = 0;
  for_each_time_of(data, marker, [&](double t) { outside += t < knots.from || t > knots.to ? 1 : 0; });
  if (outside == 0 || static_cast<double>(outside) < most_visits_outside * static_cast<double>(all)) return;
  refuse_extrapolation("the knots of ", field, " run from ", knots.from, " to ", knots.to, ", which leaves ", outside,
                       " of the ", all,
                       " visits outside, where a natural spline is straight. Unlike R's, they include both boundaries: "
                       "did you mean natural_spline_basis(",
                       knots_spanning(functions, range_of(data, marker)), ")?");
}

/// The name that the table has for a model's cause. A table's only cause goes by any name if it has none.
[[nodiscard]] inline std::string find_table_cause(const subjects& table, const event_model& cause) {
  return is_unnamed(table.cause_names()) ? std::string{} : cause.name;
}

/// What a baseline's knots must span: follow-up, or on the gap clock the gaps that end in an event.
[[nodiscard]] inline time_range baseline_range(const event_model& cause, const subjects& people) {
  if (cause.clock != time_scale::gap) return range_of(people);
  const std::vector<double> gaps = people.event_times(find_table_cause(people, cause), true);
  return gaps.empty() ? range_of(people) : time_range{0, *std::max_element(gaps.begin(), gaps.end())};
}

/// Visits that are all at time 0 have no unit.
inline void require_one_unit(const std::string& marker, time_range visited, time_range followed) {
  const double furthest = std::max(-visited.from, visited.to);
  if (furthest <= 0 || followed.to < furthest_extrapolation * furthest) return;
  refuse_extrapolation("the visits", marker.empty() ? "" : " of ", marker, " run from ", visited.from, " to ",
                       visited.to, ", but the marker's trend would be carried on to the end of follow-up at ",
                       followed.to, ". Are the times of the visits and of the subjects in the same unit?");
}

/// `model` is as the caller gave it, with its knots placed. A marker that is linked to a hazard is needed throughout
/// follow-up, and any other only at its visits.
inline void require_no_extrapolation(const joint_model& model, const study& data) {
  const joint_design& design = *data.design;
  const time_range at_risk = range_of(data.people);
  for (Index k = 0; k < design.markers.size(); ++k) {
    const std::string& name = design.markers[k].model.name;
    const marker_model& marker = part_called(name, model.marker, model.markers);
    const time_range visited = range_of(data, k);
    const time_range followed = is_linked(design, k) ? at_risk : no_time;
    if (marker.curve || marker.mean.order() > 1 || marker.random.order() > 1) require_one_unit(name, visited, followed);
    const auto require_spans = [&](const char* field, const basis<>& functions) {
      require_bspline_spans(prefixed(name, field), "bspline_basis", functions, visited, followed);
      require_natural_spline_spans(prefixed(name, field), functions, data, k);
    };
    require_spans("marker.mean", marker.mean);
    require_spans("marker.random", marker.random);
  }
  for (const cause_design& cause : design.causes) {
    const auto require_spans = [&](const std::string& field, const basis<>& functions) {
      require_bspline_spans(prefixed(cause.model.name, field), "bspline_basis", functions, no_time, at_risk);
    };
    for (const varying_effect& effect : cause.model.varying_effects) {
      require_spans("the effect of " + effect.covariate, effect.functions);
    }
    for (const link& one : cause.model.links) {
      if (one.time_functions()) require_spans(one.name() + " times a basis", *one.time_functions());
    }
    if (!cause.has_knots()) continue;
    require_bspline_spans(prefixed(cause.model.name, "event.baseline"), "baseline_family::spline",
                          *cause.model.baseline.functions(), no_time, baseline_range(cause.model, data.people));
  }
}

}  // namespace jointhaz::detail
