// One cause's hazard for a block of subjects: its logarithm summed over their events, and its integrals.
#pragma once

#include <algorithm>
#include <vector>

#include "jointhaz/detail/likelihood/curve_breakpoints.hpp"
#include "jointhaz/detail/likelihood/lane_pieces.hpp"
#include "jointhaz/detail/likelihood/model_point.hpp"
#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// What was seen of a block's subjects.
struct lane_outcomes {
  lane_times from;
  lane_times time;
  lane_times upper;
  block cause;
};

/// Where all subjects share the cause's functions of time, each range is one piece and needs no map.
class subject_hazards {
 public:
  subject_hazards(const study& data, Index cause)
      : end_slopes{data.design->causes[cause].predictors.size},
        cause_{data.design->causes[cause]},
        number_{static_cast<double>(cause + 1)},
        table_{data.pieces[cause].get()},
        strata_{data.strata[cause]},
        local_{table_ != nullptr ? table_->maker.local : cause_},
        integrals_{local_},
        point_{local_, integrals_.baseline()},
        breakpoints_{cause_},
        predictors_{local_.predictors.size},
        sums_{local_.predictors.size},
        at_events_{cause_.predictors.size},
        event_slopes_{cause_.predictors.size} {}

  void set_point(const model_point& point) { integrals_.set_point(point, cause_); }

  /// The outcomes must last while the hazards are used.
  void load(const lane_outcomes& seen, const lane_integrals& integrals, double tolerance) {
    integrals_.start_block(tolerance);
    seen_ = &seen;
    slack = 1.0;
    const lane_mask is_own = absolute(seen.cause - number_) < 0.5;
    in_window = is_own & (seen.upper.at > seen.time.at);
    const lane_mask has_event = is_own & ~in_window;
    if (table_ != nullptr) {
      load_pieces(seen, integrals, has_event);
      set_end_slopes_of_pieces();
    } else {
      load_shared(seen, integrals, has_event);
    }
    if (cause_.is_linear()) set_event_slopes();
  }

  [[nodiscard]] bool is_linear_in_effects() const { return cause_.curved_links.empty(); }

  /// The sum of log h over the events. Its derivatives are then in `of_events`.
  [[nodiscard]] block log_hazards(slice<const block> predictors, derivatives wanted) {
    if (cause_.is_linear()) return at_events_.total + select(events > 0.0, dot(event_slopes_, predictors), 0.0);
    sum_events(predictors, wanted, at_events_);
    return at_events_.total;
  }

  [[nodiscard]] const predictor_sums& of_events() const { return at_events_; }

  /// H(from, time), or for a window H(time, upper).
  void integrate(bool is_window, slice<const block> predictors, derivatives wanted, predictor_sums& out) {
    survived_.slack = window_.slack = slack;
    if (table_ == nullptr) return integrals_.integrate(predictors, is_window ? window_ : survived_, wanted, out);
    out.clear(depth_for(wanted));
    for (const lane_piece& one : (is_window ? window_pieces_ : survived_pieces_).all()) {
      one.to_local(predictors, predictors_);
      lane_range range = one.range();
      range.slack = slack;
      integrals_.integrate(predictors_, range, wanted, sums_);
      add_local(one, wanted, out);
    }
  }

  /// The term is not smooth where a breakpoint of a linked curve crosses an event, an end of a range or a knot.
  void append_breakpoints(Index lane, const line_segment& segment, list<line_breakpoint>& breakpoints) {
    if (breakpoints_.is_smooth()) return;
    std::vector<double> times{seen_->from.at[lane], seen_->time.at[lane]};
    if (in_window[lane]) times.push_back(seen_->upper.at[lane]);
    if (table_ == nullptr) {
      const double end = times.back();
      for (double t = next_breakpoint_of(cause_, times[0]); t < end; t = next_breakpoint_of(cause_, t))
        times.push_back(t);
    }
    for (const lane_pieces* pieces : {&survived_pieces_, &window_pieces_}) {
      for (const lane_piece& part : pieces->all()) {
        if (part.is_there[lane] > 0)
          times.insert(times.end(), {part.origin[lane] + part.from.at[lane], part.origin[lane] + part.to.at[lane]});
      }
    }
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());
    for (const double t : times) {
      if (is_finite(t)) breakpoints_.append_breakpoints(segment, t, breakpoints);
    }
  }

  block slack = 1.0;  // For the next integrals, as in a lane_range.
  lane_mask in_window;
  block events;             // How many each lane has.
  block_vector end_slopes;  // The derivatives of log h at the end of follow-up, but for curved links.

 private:
  static constexpr double farthest_end = 1e20;  // Slopes are judged no later than this, where powers of t are finite.

  void load_shared(const lane_outcomes& seen, const lane_integrals& integrals, const lane_mask& has_event) {
    survived_ = {any(seen.from.at > 0.0) ? seen.from.view() : times{}, seen.time.view()};
    for (Index lane = 0; lane < lanes && !strata_.empty(); ++lane)
      survived_.stratum[lane] = strata_[integrals[lane].row];
    if (any(in_window)) window_ = {survived_.to, seen.upper.view(), survived_.stratum};
    events = indicator(has_event);
    not_at_risk_ = 0.0;
    point_.set_time(select(has_event, seen.time.at, smaller(seen.upper.at, farthest_end)), 0.0, survived_.stratum,
                    event_times_[0], has_event);
    assign(end_slopes, event_times_[0].functions.all().part(0, std::ssize(cause_.functions)));
  }

  void load_pieces(const lane_outcomes& seen, const lane_integrals& integrals, const lane_mask& has_event) {
    survived_pieces_.gather(*table_, integrals, [&](Index lane, const piece& /*one*/) {
      return std::pair{seen.from.at[lane], seen.time.at[lane]};
    });
    window_pieces_.gather(*table_, integrals, [&](Index lane, const piece& /*one*/) {
      return std::pair{seen.time.at[lane], in_window[lane] ? seen.upper.at[lane] : 0};
    });
    not_at_risk_ = indicator(has_event);
    event_pieces_.gather(*table_, integrals, [&](Index lane, const piece& one) {
      const double t = seen.time.at[lane];
      const bool has_last = has_event[lane] && one.from < t && t <= one.to;
      if (has_last) not_at_risk_[lane] = 0;
      const bool has_earlier = one.ends_in_event && one.to > seen.from.at[lane] && one.to <= t;
      return std::pair{0.0, has_last || has_earlier ? t : 0};
    });
    events = 0.0;
    event_times_.resize(std::max(event_times_.size(), event_pieces_.all().size()));
    for (Index k = 0; const lane_piece& one : event_pieces_.all()) {
      events += one.is_there;
      point_.set_time(one.to.at, one.origin, one.stratum, event_times_[k++]);
    }
  }

  /// Each lane's later pieces replace its earlier ones.
  void set_end_slopes_of_pieces() {
    fill(end_slopes, 0);
    for (const lane_pieces* pieces : {&survived_pieces_, &window_pieces_}) {
      for (const lane_piece& one : pieces->all()) {
        point_.set_time(smaller(one.to.at, farthest_end), one.origin, one.stratum, end_time_);
        fill(predictors_, 0);
        assign(predictors_, end_time_.functions.all().part(0, std::ssize(local_.functions)));
        scale(end_slopes, 1.0 - one.is_there);
        one.add_gradient(predictors_, end_slopes);
      }
    }
  }

  /// A linear log h is summed once, at predictors of 0. A Weibull's shape is already in that sum, so it gets no slope.
  void set_event_slopes() {
    fill(event_slopes_, 0);
    sum_events(event_slopes_, derivatives::second, at_events_);
    assign(event_slopes_, at_events_.gradient);
    if (cause_.has_power()) event_slopes_[cause_.first_shape()] = 0.0;
    for (Index k = 0; k < cause_.own.size(); ++k) {
      if (cause_.own[k].adds_to == own_predictor::target::shape) event_slopes_[cause_.first_shape() + 1 + k] = 0.0;
    }
  }

  void sum_events(slice<const block> predictors, derivatives wanted, predictor_sums& out) {
    if (table_ == nullptr) return at_event(predictors, event_times_[0], survived_, events > 0.0, wanted, out);
    out.clear(depth_for(wanted));
    out.total = select(not_at_risk_ > 0.0, -largest_cumulative_hazard, 0.0);
    for (Index k = 0; const lane_piece& one : event_pieces_.all()) {
      one.to_local(predictors, predictors_);
      at_event(predictors_, event_times_[k++], one.range(), one.is_there > 0.0, wanted, sums_);
      add_local(one, wanted, out);
    }
  }

  /// log h at the end of the range, which is at t, and 0 in the lanes without an event.
  void at_event(slice<const block> predictors, const hazard_time& t, const lane_range& range,
                const lane_mask& has_event, derivatives wanted, predictor_sums& out) {
    point_.set_predictors(predictors);
    point_.evaluate(t, order_for(wanted));
    out.clear(depth_for(wanted));
    const lane_mask is_possible = absolute(point_.value) < largest_cumulative_hazard;
    const lane_mask has_slope = has_event & is_possible;
    out.total = select(has_event, select(is_possible, point_.value, -largest_cumulative_hazard), 0.0);
    for (Index k = 0; k < out.gradient.size() && wanted != derivatives::none; ++k)
      out.gradient[k] = select(has_slope, point_.gradient[k], 0.0);
    for (Index k = 0; k < point_.curvature.size() && order_for(wanted) > 1; ++k)
      out.curvature[k] = select(has_slope, point_.curvature[k], 0.0);
    if (!cause_.has_power()) return;
    const block rho = integrals_.rho(range.stratum);
    const block log_power = select(has_event, rho * (range.to.log() - integrals_.log_unit()), 0.0);
    out.total += select(has_event, lane_log(rho) + log_power - range.to.log(), 0.0);
    out.gradient.back() = indicator(has_event) + log_power;
    out.curvature.back() = log_power;
  }

  void add_local(const lane_piece& one, derivatives wanted, predictor_sums& out) {
    out.total += sums_.total;
    if (wanted != derivatives::none) one.add_gradient(sums_.gradient, out.gradient);
    if (depth_for(wanted) == depth::hessian) one.add_curvature(sums_.curvature, predictors_, out.curvature);
  }

  const cause_design& cause_;
  double number_;  // Counting from 1.
  const piece_table* table_;
  const list<double>& strata_;
  const cause_design& local_;

  stratified_hazard integrals_;
  pointwise_hazard point_;
  curve_breakpoints breakpoints_;
  const lane_outcomes* seen_ = nullptr;
  list<hazard_time> event_times_{1};
  hazard_time end_time_;
  lane_range survived_;
  lane_range window_;
  lane_pieces survived_pieces_;
  lane_pieces window_pieces_;
  lane_pieces event_pieces_;   // Each ends at an event.
  block not_at_risk_;          // 1 where the last event is of a cause that the subject cannot then have.
  block_vector predictors_;    // The local ones,
  predictor_sums sums_;        // and the sums in them.
  predictor_sums at_events_;   // Over the events. If log h is linear it is taken once, at predictors of 0,
  block_vector event_slopes_;  // and these carry it to any others.
};

}  // namespace jointhaz::detail
