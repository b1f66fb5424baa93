// Places the knots that a model leaves to the data, at quantiles, as R's ns and bs do for a given df.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/data/case_weights.hpp"
#include "jointhaz/detail/design/resolve.hpp"
#include "jointhaz/detail/inference/extrapolation.hpp"

namespace jointhaz::detail {

/// A time, and the number of visits or events at it, from a subject's frequency weight.
struct counted_time {
  double time;
  Index count;
};

/// The times of one marker's visits or one cause's events, from which bases take their knots.
class knot_source {
 public:
  /// `what` names the times in messages. A B-spline is flat outside its knots, so those also span `needed`.
  knot_source(std::string what, std::vector<counted_time> sample, time_range needed)
      : what_{std::move(what)}, needed_{needed} {
    std::sort(sample.begin(), sample.end(),
              [](const counted_time& a, const counted_time& b) { return a.time < b.time; });
    for (Index total = 0; const auto [time, count] : sample) {
      times_.push_back(time);
      cumulative_counts_.push_back(total += count);
    }
    if (!times_.empty()) rounding_ = tie_share * (times_.back() - times_.front());
    for (const double t : times_) {
      if (distinct_.empty() || t - distinct_.back() > rounding_) distinct_.push_back(t);
    }
  }

  /// A basis that has its knots is returned as it is. Each function needs a distinct time, or a hazard could put a
  /// spike on each. Under a penalty the count is only a limit, and so is lowered.
  [[nodiscard]] time_basis placed(const std::string& field, const time_basis& given, bool is_penalised = false) const {
    if (!given.request()) return given;
    using type = time_basis::knot_request::type;
    auto [kind, functions, degree] = *given.request();
    if (!distinct_.empty() && std::ssize(distinct_) < functions) {
      if (!is_penalised) {
        fail<std::invalid_argument>("joint_model", field, " has ", functions, " functions, but the ", what_,
                                    " have only ", distinct_.size(), " distinct time",
                                    distinct_.size() == 1 ? "" : "s");
      }
      functions = std::max({static_cast<int>(distinct_.size()), degree + 1, least_penalised_functions});
    }
    const time_range seen = times_.empty() ? no_time : time_range{times_.front(), times_.back()};
    const time_range ends = kind == type::bspline || distinct_.size() < 2 ? hull(seen, needed_) : seen;
    const int intervals = functions - (kind == type::natural_spline ? 1 : degree);
    if (kind == type::steps && intervals == 1) return step_basis({});
    if (!(ends.from < ends.to)) fail<std::invalid_argument>("joint_model", "there are no ", what_, " to place ", field);

    const std::vector<double> knots = knots_within(ends, intervals);
    if (kind == type::natural_spline) return natural_spline_basis(knots);
    if (kind == type::bspline) return bspline_basis(knots, degree);
    return step_basis(std::vector<double>{knots.begin() + 1, knots.end() - 1}, field.c_str());
  }

 private:
  static constexpr double tie_share = 1e-9;  // Times that differ by this share of their range differ by rounding.

  /// The two ends, and between them the quantiles k / intervals of some sorted times, by R's default rule.
  /// `cumulative_counts` has the number of observations up to each time, or is empty if each time is one.
  [[nodiscard]] static std::vector<double> quantiles(const std::vector<double>& sorted, time_range ends, int intervals,
                                                     const std::vector<Index>& cumulative_counts = {}) {
    const Index total = cumulative_counts.empty() ? std::ssize(sorted) : cumulative_counts.back();
    const auto get_order_statistic = [&](Index rank) {
      const auto above = std::upper_bound(cumulative_counts.begin(), cumulative_counts.end(), rank);
      return nth(sorted, cumulative_counts.empty() ? rank : above - cumulative_counts.begin());
    };
    std::vector<double> knots(static_cast<std::size_t>(intervals) + 1, ends.from);
    knots.back() = ends.to;
    for (Index k = 1; k < intervals; ++k) {
      const Index remainder = k * ((total - 1) % intervals);  // The position k (total - 1) / intervals, in two parts.
      const Index rank = k * ((total - 1) / intervals) + remainder / intervals;
      nth(knots, k) = std::lerp(get_order_statistic(rank), get_order_statistic(rank + 1),
                                static_cast<double>(remainder % intervals) / intervals);
    }
    return knots;
  }

  /// Where quantiles tie, with each other or an end, those of the distinct times keep the number of functions. With
  /// fewer than two times the knots are evenly spaced, and the fit says what the data lack.
  [[nodiscard]] std::vector<double> knots_within(time_range ends, int intervals) const {
    if (distinct_.size() < 2) return quantiles({ends.from, ends.to}, ends, intervals);
    const std::vector<double> knots = quantiles(times_, ends, intervals, cumulative_counts_);
    const auto are_tied = [&](double a, double b) { return b - a <= rounding_; };
    const bool has_ties = std::adjacent_find(knots.begin(), knots.end(), are_tied) != knots.end();
    return has_ties ? quantiles(distinct_, ends, intervals) : knots;
  }

  std::string what_;
  std::vector<double> times_;
  std::vector<Index> cumulative_counts_;
  std::vector<double> distinct_;
  time_range needed_;
  double rounding_ = 0;
};

[[nodiscard]] inline bool lacks_knots(const marker_model& marker) {
  return marker.mean.request() || marker.random.request();
}

[[nodiscard]] inline bool lacks_knots(const std::optional<time_basis>& functions) {
  return functions && functions->request();
}

[[nodiscard]] inline bool lacks_knots(const event_model& cause) {
  bool lacks = lacks_knots(cause.baseline.functions());
  for (const varying_effect& effect : cause.varying_effects) lacks = lacks || effect.functions.request();
  for (const link& one : cause.links) lacks = lacks || lacks_knots(one.time_functions());
  return lacks;
}

/// The times at which a marker was measured. A lone column of the visits goes by any name.
[[nodiscard]] inline std::vector<counted_time> list_visit_times(const subjects& people, const visits& measured,
                                                                const std::string& marker) {
  std::vector<counted_time> times;
  if (measured.names().empty()) return times;
  const Eigen::ArrayXd copies = get_copy_counts(people);
  const std::vector<Index> subject_rows = measured.rows_in(people);
  const Eigen::ArrayXd values = measured.values(measured.names().size() == 1 ? measured.names()[0] : marker);
  for (Index row = 0; row < values.size(); ++row) {
    if (!is_nan(values[row]))
      times.push_back({measured.times()[row], static_cast<Index>(copies[nth(subject_rows, row)])});
  }
  return times;
}

[[nodiscard]] inline std::vector<counted_time> list_event_times(const subjects& people, const event_model& cause,
                                                                bool as_gaps) {
  std::vector<counted_time> times;
  const Eigen::ArrayXd copies = get_copy_counts(people);
  const Index code = 1 + place_of(find_table_cause(people, cause), people.cause_names());
  for_each_event(people, code, as_gaps,
                 [&](Index row, double time) { times.push_back({time, static_cast<Index>(copies[row])}); });
  return times;
}

/// A marker that is linked to a hazard is needed throughout follow-up.
inline void place_knots(marker_model& marker, const std::vector<event_model>& causes, const subjects& people,
                        const visits& measured) {
  bool has_link = false;
  for (const event_model& cause : causes) {
    for (const link& one : cause.links) has_link = has_link || one.marker().empty() || one.marker() == marker.name;
  }
  std::vector<counted_time> times = list_visit_times(people, measured, marker.name);
  const time_range needed = has_link || times.empty() ? range_of(people) : no_time;
  const knot_source source{"visits", std::move(times), needed};
  marker.mean = source.placed(prefixed(marker.name, "marker.mean"), marker.mean);
  marker.random = source.placed(prefixed(marker.name, "marker.random"), marker.random);
}

inline void place_knots(event_model& cause, const subjects& people) {
  if (lacks_knots(cause.baseline.functions())) {
    const knot_source on_clock{"events", list_event_times(people, cause, cause.clock == time_scale::gap),
                               baseline_range(cause, people)};
    cause.baseline = cause.baseline.with_functions(on_clock.placed(
        prefixed(cause.name, "event.baseline"), *cause.baseline.functions(), cause.baseline.is_penalised()));
  }
  const knot_source source{"events", list_event_times(people, cause, false), range_of(people)};
  for (varying_effect& effect : cause.varying_effects) {
    effect.functions = source.placed(prefixed(cause.name, "the effect of " + effect.covariate), effect.functions);
  }
  for (link& one : cause.links) {
    if (!lacks_knots(one.time_functions())) continue;
    one = one.with_time_functions(
        source.placed(prefixed(cause.name, one.name() + " times a basis"), *one.time_functions()));
  }
}

/// The same model with every knot placed. Each marker and cause has its own, so it lists them.
[[nodiscard]] inline joint_model with_knots_placed(joint_model model, const data_names& names, const subjects& people,
                                                   const visits& measured) {
  std::vector<marker_model> markers = markers_of(model, names);
  std::vector<event_model> causes = causes_of(model, names);
  for (marker_model& marker : markers) {
    if (lacks_knots(marker)) place_knots(marker, causes, people, measured);
  }
  for (event_model& cause : causes) {
    if (lacks_knots(cause)) place_knots(cause, people);
  }
  model.marker = {};
  model.event = {};
  model.markers = std::move(markers);
  model.events = std::move(causes);
  return model;
}

}  // namespace jointhaz::detail
