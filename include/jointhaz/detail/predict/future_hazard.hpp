// One cause's cumulative hazard over steps of time beyond a landmark, with a value of the random effects in each lane.
#pragma once

#include <algorithm>

#include "jointhaz/detail/likelihood/model_point.hpp"
#include "jointhaz/detail/likelihood/stratified_hazard.hpp"
#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// It refers to the study and the graph.
class future_hazard {
 public:
  future_hazard(const study& data, const state_graph& graph, Index cause)
      : cause_{data.design->causes[cause]},
        graph_{graph},
        state_{graph.from[cause]},
        maker_{*data.design, cause, data.people},
        integrals_{maker_.local},
        local_{maker_.local.predictors.size},
        sums_{maker_.local.predictors.size} {}
  future_hazard(const future_hazard&) = delete;

  void set_point(const model_point& point) { integrals_.set_point(point, cause_); }

  [[nodiscard]] bool has_gap_time() const { return cause_.model.clock == time_scale::gap; }

  /// The power of the time since an event at t with which H first grows.
  [[nodiscard]] double first_power(Index row, double t) const {
    return has_gap_time() ? integrals_.rho(maker_.stratum(row, t))[0] : 1;
  }

  /// The pieces of the hazard of a subject who is at risk throughout a spell.
  const list<piece>& pieces(Index row, spell time) {
    time.state = state_;
    made_.pieces.clear();
    made_.weights.clear();
    maker_.append(row, {&time, 1}, graph_, made_);
    return made_.pieces;
  }

  /// Sets H over each step. The first is from `start`, and the predictors are those of all causes.
  void integrate(Index row, double last_event, double start, slice<const double> ends, slice<const block> predictors,
                 slice<block> steps) {
    fill(steps, 0);
    pieces(row, {start, ends[ends.size() - 1], last_event});
    for (Index step = 0, next = 0; const piece& one : made_.pieces) {
      fill(local_, 0);
      for (const auto [local, predictor] : maker_.map)
        local_[local] += made_.weights[next++] * predictors[cause_.predictors.first + predictor];
      block before = 0.0;
      for (double from = one.from; from < one.to;) {
        while (ends[step] <= from) ++step;
        const double to = std::min(one.to, ends[step]);
        // Wide ranges are the kernel's fastest. A difference loses digits only where no one of a cohort is left.
        const block sum = over(one, (has_gap_time() ? one.from : from) - one.origin, to - one.origin);
        steps[step] += larger(sum - before, 0.0);
        if (has_gap_time()) before = sum;
        from = to;
      }
    }
  }

 private:
  static constexpr double tolerance = 1e-8;
  static constexpr double largest = 1e100;  // Sums and products of these are finite.

  [[nodiscard]] block over(const piece& one, double from, double to) {
    const lane_times lower{from, log_time(from)};
    const lane_times upper{to, log_time(to)};
    integrals_.start_block(tolerance);
    integrals_.integrate(local_, {from > 0 ? lower.view() : times{}, upper.view(), one.stratum, one.origin},
                         derivatives::none, sums_);
    return smaller(sums_.total, largest);
  }

  const cause_design& cause_;
  const state_graph& graph_;
  Index state_;
  piece_maker maker_;
  stratified_hazard integrals_;

  piece_list made_;
  block_vector local_;
  predictor_sums sums_;
};

}  // namespace jointhaz::detail
