// Steps the probabilities of a model's states over a grid of times, with a value of the random effects in each lane.
//
// Those in a state at the start of a step leave it by their exact cumulative hazard, which the causes share in
// proportion to theirs. Those who enter during a step do so uniformly, and may move on within it, so the entries solve
// a small linear system. Where a cause's clock is gap time, each step's entrants go on as two cohorts, whose clocks
// start at its Gauss points. Probability is conserved at any step length, and the error falls about as its square.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numbers>
#include <utility>

#include "jointhaz/detail/predict/future_hazard.hpp"

namespace jointhaz::detail {

/// The probability of a state, or else the expected number of events of a cause.
struct state_quantity {
  Index state = none;
  Index cause = none;
};

/// It refers to the study and the graph.
class occupation {
 public:
  occupation(const study& data, const state_graph& graph, state_quantity wanted)
      : graph_{graph},
        wanted_{wanted},
        states_{std::ssize(graph.names)},
        exits_{states_},
        has_cohorts_{states_, 0},
        steps_{graph.from.size()},
        moving_{graph.from.size()},
        gauss_errors_{graph.from.size()},
        pooled_{states_},
        staying_{states_},
        system_{states_, states_} {
    for (Index k = 0; k < graph.from.size(); ++k) {
      hazards.push_back(std::make_unique<future_hazard>(data, graph, k));
      exits_[graph.from[k]].push_back(k);
      if (hazards[k]->has_gap_time()) has_cohorts_[graph.from[k]] = 1;
    }
  }

  /// Whether the work grows as the square of the number of steps.
  [[nodiscard]] bool has_cohorts() const {
    return std::find(has_cohorts_.begin(), has_cohorts_.end(), 1) != has_cohorts_.end();
  }

  /// The quantity at the end of each step, for a subject whose present spell is `now`.
  const block_vector& solve(Index row, const spell& now, slice<const double> ends, slice<const block> predictors) {
    row_ = row;
    ends_ = ends;
    predictors_ = predictors;
    for (block_vector* sums : {&values_, &entries_, &pooled_}) fill(*sums, 0);
    values_.resize(ends.size());
    entries_.resize(ends.size() * states_);
    for (Index k = 0; k < hazards.size(); ++k) {
      steps_[k].resize(ends.size());
      hazards[k]->integrate(row, now.last_event, now.start, ends, predictors, steps_[k]);
    }
    if (has_cohorts_[now.state] != 0) follow_cohort(now.state, 0, 1.0, 0.0);
    if (has_cohorts_[now.state] == 0) pooled_[now.state] = 1.0;
    for (Index step = 0; step < ends.size(); ++step) {
      leave_pools(step);
      admit_entrants(step, step == 0 ? now.start : ends[step - 1]);
      if (wanted_.state != none) values_[step] += pooled_[wanted_.state];
      if (wanted_.cause != none && step > 0) values_[step] += values_[step - 1];
    }
    return values_;
  }

  list<std::unique_ptr<future_hazard>> hazards;

 private:
  static constexpr double least_staying = 1e-12;     // This keeps the system regular.
  static constexpr double least_gauss_error = 1e-6;  // Where the rule is exact for every H, their sizes decide.
  static constexpr std::array<double, 2> gauss_points{(1 + std::numbers::inv_sqrt3) / 2,
                                                      (1 - std::numbers::inv_sqrt3) / 2};

  /// One cause's part in what happens to entrants within their step.
  struct wait {
    Index cause;
    double power;
    block whole;  // H(v) = whole v^power.
    double reached = 0;
    block growth = 0.0;
    block incidence = 0.0;
    block mean = 0.0;
  };

  [[nodiscard]] static block survival(const block& cumulative) { return lane_exp(clamped(-cumulative, -100, 0)); }

  [[nodiscard]] slice<block> entries_in(Index step) { return entries_.all().part(step * states_, states_); }

  [[nodiscard]] block exit_hazard(Index state, Index step) const {
    block sum = 0.0;
    for (const Index k : exits_[state]) sum += steps_[k][step];
    return sum;
  }

  /// Calls use(cause, its share of those who leave).
  template <class Use>
  void divide(Index state, Index step, const block& leaving, const Use& use) const {
    const block each = leaving / larger(exit_hazard(state, step), 1e-100);
    for (const Index k : exits_[state]) use(k, each * steps_[k][step]);
  }

  void move(Index cause, Index step, const block& share) {
    if (cause == wanted_.cause) values_[step] += share;
    if (graph_.to[cause] != none) entries_in(step)[graph_.to[cause]] += share;
  }

  void leave(Index state, Index step, const block& leaving) {
    divide(state, step, leaving, [&](Index k, const block& share) { move(k, step, share); });
  }

  /// In calendar time, all who are in a state have the same hazard.
  void leave_pools(Index step) {
    for (Index state = 0; state < states_; ++state) {
      if (has_cohorts_[state] != 0) continue;
      const block leaving = pooled_[state] * (1.0 - survival(exit_hazard(state, step)));
      leave(state, step, leaving);
      pooled_[state] -= leaving;
    }
  }

  /// From a step to the last. So far the cohort has run `cumulative`.
  void follow_cohort(Index state, Index first, const block& size, block cumulative) {
    block surviving = survival(cumulative);
    for (Index step = first; step < values_.size(); ++step) {
      cumulative += exit_hazard(state, step);
      const block before = std::exchange(surviving, survival(cumulative));
      leave(state, step, size * (before - surviving));
      if (state == wanted_.state) values_[step] += size * surviving;
    }
  }

  /// Makes so many of `steps_`, from this one on, those of a subject who enters the state at `entry`.
  void restart_clocks(Index state, Index step, double entry, Index count) {
    for (const Index k : exits_[state]) {
      if (hazards[k]->has_gap_time())
        hazards[k]->integrate(row_, entry, entry, ends_.part(step, count), predictors_,
                              steps_[k].all().part(step, count));
    }
  }

  /// Under constant hazards, the chance of staying from a uniform time to the end of the step is (1 - exp(-H)) / H.
  void set_plain_moves(Index state, Index step) {
    constexpr double small = 1e-5;
    const block whole = exit_hazard(state, step);
    staying_[state] =
        select(whole < small, 1.0 - 0.5 * whole, larger((1.0 - survival(whole)) / larger(whole, small), least_staying));
    divide(state, step, 1.0 - staying_[state], [&](Index k, const block& share) { moving_[k] = share; });
  }

  /// The same where each H grows as a power of the wait v, which is uniform. The rule is the trapezoid in logit v, so
  /// it holds even where the usual wait is a tiny part of the step.
  void set_gap_moves(Index state, Index step, double middle) {
    constexpr double spacing = 0.4;
    constexpr int lowest = -60;
    constexpr int highest = 30;
    restart_clocks(state, step, middle, 1);
    waits_.clear();
    for (const Index k : exits_[state]) {
      const double power = hazards[k]->first_power(row_, middle);
      waits_.push_back({k, power, (hazards[k]->has_gap_time() ? std::exp2(power) : 1) * steps_[k][step]});
      const double error = (std::pow(gauss_points[0], power) + std::pow(gauss_points[1], power)) / 2 - 1 / (1 + power);
      gauss_errors_[k] = (std::abs(error) + least_gauss_error) * waits_.back().whole;
    }
    block surviving = 1.0;
    block staying = 0.0;
    double mass = 0;
    for (int j = lowest; j <= highest; ++j) {
      const double v = 1 / (1 + std::exp(-spacing * j));
      const double weight = v * (1 - v);
      block cumulative = 0.0;
      block growth = 0.0;
      for (wait& one : waits_) {
        const double reached = std::pow(v, one.power);
        growth += one.growth = (reached - std::exchange(one.reached, reached)) * one.whole;
        cumulative += reached * one.whole;
      }
      const block before = std::exchange(surviving, survival(cumulative));
      const block each = (before - surviving) / larger(growth, 1e-100);
      for (wait& one : waits_) one.mean += weight * (one.incidence += each * one.growth);
      staying += weight * surviving;
      mass += weight;
    }
    staying_[state] = larger((1 / mass) * staying, least_staying);
    for (const wait& one : waits_) moving_[one.cause] = ((1 - least_staying) / mass) * one.mean;
  }

  void admit_entrants(Index step, double start) {
    const slice<block> entries = entries_in(step);
    fill(system_.entries(), 0);
    for (Index state = 0; state < states_; ++state) {
      system_(state, state) = 1.0;
      if (!graph_.is_entered(state)) continue;
      has_cohorts_[state] != 0 ? set_gap_moves(state, step, (start + ends_[step]) / 2) : set_plain_moves(state, step);
      for (const Index k : exits_[state]) {
        if (graph_.to[k] != none) system_(graph_.to[k], state) -= moving_[k];
      }
    }
    eliminate(entries);
    for (Index state = 0; state < states_; ++state) {
      if (!graph_.is_entered(state)) continue;
      if (wanted_.cause != none && graph_.from[wanted_.cause] == state)
        values_[step] += entries[state] * moving_[wanted_.cause];
      if (has_cohorts_[state] == 0) pooled_[state] += entries[state] * staying_[state];
      if (has_cohorts_[state] != 0) follow_entrants(state, step, start);
    }
  }

  /// Those who stay differ a little from the two cohorts. The rest leave in the next step, by the causes at fault.
  void follow_entrants(Index state, Index step, double start) {
    const block size = entries_in(step)[state];
    if (state == wanted_.state) values_[step] += size * staying_[state];
    if (step + 1 == ends_.size()) return;
    block rest = size * staying_[state];
    for (const double left : gauss_points) {
      restart_clocks(state, step, ends_[step] - left * (ends_[step] - start), ends_.size() - step);
      block cumulative = 0.0;
      for (const Index k : exits_[state]) cumulative += (hazards[k]->has_gap_time() ? 1 : left) * steps_[k][step];
      follow_cohort(state, step + 1, 0.5 * size, cumulative);
      rest -= 0.5 * size * survival(cumulative);
    }
    block total = 1e-200;
    for (const Index k : exits_[state]) total += gauss_errors_[k];
    for (const Index k : exits_[state]) move(k, step + 1, rest * (gauss_errors_[k] / total));
  }

  /// Gauss and Jordan's method. The diagonal dominates each column, so it needs no pivoting.
  void eliminate(slice<block> right) {
    for (Index j = 0; j < states_; ++j) {
      for (Index i = 0; i < states_; ++i) {
        if (i == j) continue;
        const block factor = -system_(i, j) / system_(j, j);
        add_multiple(system_.row(i), factor, system_.row(j));
        right[i] += factor * right[j];
      }
    }
    for (Index j = 0; j < states_; ++j) right[j] = right[j] / system_(j, j);
  }

  const state_graph& graph_;
  state_quantity wanted_;
  Index states_;
  list<list<Index>> exits_;  // The causes that leave each state.
  list<int> has_cohorts_;
  list<block_vector> steps_;   // Each cause's cumulative hazard over each step.
  block_vector moving_;        // The share of a step's entrants who leave by each cause within it.
  block_vector gauss_errors_;  // Of the two cohorts, in the mean of each H over their first step.
  block_vector values_;
  block_vector entries_;  // Into each state, in each step.
  block_vector pooled_;   // The probability of each state without cohorts.
  block_vector staying_;  // The share of a step's entrants who are still there at its end.
  block_matrix system_;
  list<wait> waits_;
  Index row_ = 0;  // These three are those of the latest call.
  slice<const double> ends_;
  slice<const block> predictors_;
};

}  // namespace jointhaz::detail
