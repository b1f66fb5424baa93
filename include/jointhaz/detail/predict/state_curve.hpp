// One subject's probability of a state, or expected number of events, to a tolerance.
//
// The rule over the random effects is raised on a coarse grid of times until it settles: a Gauss-Hermite
// rule, or a lattice where that would cost too much. Then the steps are halved, and the results are extrapolated to
// steps of length 0. Each halving changes less than the last, so that change can be averaged by ever fewer nodes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "jointhaz/detail/predict/occupation.hpp"
#include "jointhaz/detail/predict/posterior_nodes.hpp"
#include "jointhaz/detail/predict/predictor.hpp"

namespace jointhaz::detail {

/// Each thread needs its own. It refers to all that it is given.
class state_curve {
 public:
  /// The horizons rise.
  state_curve(const predictor& from, const spell_reader& spells, state_quantity wanted, slice<const double> horizons,
              double tolerance)
      : from_{from},
        spells_{spells},
        wanted_{wanted},
        given_horizons_{horizons},
        horizons_{horizons.size()},
        tolerance_{tolerance},
        allowance_{tolerance / 5},
        nodes_{from.data},
        occupation_{from.data, spells.graph, wanted} {}

  /// At each horizon.
  [[nodiscard]] VectorXd estimate(Index row) {
    row_ = row;
    now_ = spells_.of(row).back();
    if (given_horizons_[0] < from_.landmark(row))
      fail(predictor::who, "the horizon ", given_horizons_[0], " is before the landmark ", from_.landmark(row));
    now_.start = from_.get_forecast_start(row);
    for (Index j = 0; j < horizons_.size(); ++j) horizons_[j] = std::max(given_horizons_[j], now_.start);
    now_.stop = horizons_.back();
    list_cuts();
    condition_on(from_.point);
    is_sampled_ = false;
    std::optional<rule_choice> choice = nodes_.allows_grid() ? choose_grid() : std::nullopt;
    if (!choice) choice = choose_lattice();
    return extrapolated(choice->coarse) + (choice->accurate - choice->coarse);
  }

  /// Of the latest estimate, by the delta method.
  [[nodiscard]] VectorXd standard_errors() {
    constexpr double step = 1e-3;  // In standard errors.
    constexpr int halvings = 1;
    const VectorXd centre = average(rung_, halvings);
    VectorXd errors = zeros(centre.size());
    for (Index k = 0; k < from_.root.cols(); ++k) {
      const model_point moved = from_.moved(k, step);
      condition_on(moved);
      const VectorXd values = average(rung_, halvings);
      for (Index j = 0; j < errors.size(); ++j) errors[j] = std::hypot(errors[j], (values[j] - centre[j]) / step);
    }
    return errors;
  }

 private:
  static constexpr std::size_t first_rung = 2;
  static constexpr double max_nodes = 3e6;
  static constexpr double first_steps = 12;
  static constexpr int max_halvings = 12;
  static constexpr double max_work = 5e8;  // Cumulative hazards in one average: some seconds.

  static constexpr Index min_lattice_nodes = 256;

  /// The averages on the first grid of times: by the rule at rung_, and to the tolerance.
  struct rule_choice {
    VectorXd coarse;
    VectorXd accurate;
  };

  /// The averages under one rule, and what the last halving of the steps added to them.
  struct halving {
    std::size_t rung;
    VectorXd values;
    VectorXd changes;
  };

  void condition_on(const model_point& point) {
    for (const auto& hazard : occupation_.hazards) hazard->set_point(point);
    if (!nodes_.condition_on(point, from_.surviving(row_, now_.start, 0)))
      fail(predictor::who, "the data up to the landmark are impossible at these parameters");
  }

  /// A rung is an index in hermite_ladder, or under sampling the number of times that min_lattice_nodes are doubled.
  [[nodiscard]] double count_nodes(std::size_t rung) const {
    return is_sampled_ ? static_cast<double>(min_lattice_nodes << rung)
                       : std::pow(hermite_ladder[rung], nodes_.dimensions());
  }

  [[nodiscard]] double work(std::size_t rung, int halvings) const {
    constexpr double least_nodes = 16;  // Fewer cost as much, since they fill no block.
    const double nodes = std::max(count_nodes(rung), least_nodes);
    constexpr double first_step = 100;  // What a cohort's first step costs, beside a later one.
    const auto steps = static_cast<double>(step_ends(halvings).size());
    return nodes * steps * (occupation_.has_cohorts() ? steps + first_step : 1);
  }

  /// Raises the order until two agree. There is no result if sampling is expected to be cheaper.
  [[nodiscard]] std::optional<rule_choice> choose_grid() {
    constexpr double sampling_cost = 20;  // The usual product of the nodes and the tolerance.
    const double node_limit =
        std::min(max_nodes, std::max(sampling_cost / tolerance_, sampling_cost / sampled_prediction_tolerance));
    VectorXd coarse = average(rung_ = first_rung, 0);
    if (nodes_.dimensions() == 0) return rule_choice{coarse, coarse};
    for (; rung_ + 1 < hermite_ladder.size() && count_nodes(rung_ + 1) <= node_limit && work(rung_ + 1, 0) <= max_work;
         ++rung_) {
      VectorXd accurate = average(rung_ + 1, 0);
      if (is_small(accurate - coarse, coarse)) return rule_choice{coarse, accurate};
      coarse = std::move(accurate);
    }
    return std::nullopt;
  }

  [[nodiscard]] rule_choice choose_lattice() {
    constexpr double tolerance_fraction = 0.75;  // The rest is for the steps in time.
    constexpr std::size_t max_coarse_rung = 7;
    is_sampled_ = true;
    sampling_problem problem{
        .evaluate = [this](slice<const Index> /*items*/, Index nodes,
                           std::uint64_t seed) { return MatrixXd{average({.nodes = nodes, .seed = seed}, 0)}; },
        .get_tolerances =
            [this](const VectorXd& means) { return VectorXd{tolerance_fraction * tolerance_ * means.cwiseMax(1.0)}; },
        .describe = [this](Index /*item*/) { return concatenate("the prediction to the horizon ", now_.stop); }};
    const double max_replicate_nodes = max_work / work(0, 0) * min_lattice_nodes / replicate_count;
    while (problem.max_nodes > min_lattice_nodes && static_cast<double>(problem.max_nodes) > max_replicate_nodes)
      problem.max_nodes /= 2;
    sampled_estimate estimate = sample_to_tolerance(problem)[0];
    rung_ = 0;
    while (rung_ < max_coarse_rung && min_lattice_nodes << rung_ < estimate.nodes) ++rung_;
    return {average(rung_, 0), std::move(estimate.means)};
  }

  /// Steps end at the horizons, and wherever a hazard may jump.
  void list_cuts() {
    cuts_.clear();
    cuts_.append(horizons_.begin(), horizons_.end());
    for (const auto& hazard : occupation_.hazards) {
      for (const piece& one : hazard->pieces(row_, now_)) cuts_.push_back(one.to);
    }
    std::sort(cuts_.begin(), cuts_.end());
  }

  /// The steps are even in the root of the time since the landmark, where a hazard may be infinite.
  [[nodiscard]] list<double> step_ends(int halvings) const {
    const double span = now_.stop - now_.start;
    list<double> ends;
    for (double last = now_.start; const double cut : cuts_) {
      if (cut == last) continue;
      const double lower = std::sqrt((last - now_.start) / span);
      const double width = std::sqrt((cut - now_.start) / span) - lower;
      const Index count = static_cast<Index>(std::ceil(first_steps * width)) << halvings;
      for (Index j = 1; j < count; ++j) {
        const double root = lower + width * static_cast<double>(j) / static_cast<double>(count);
        if (const double t = now_.start + span * root * root; t > last && t < cut) ends.push_back(last = t);
      }
      ends.push_back(last = cut);
    }
    return ends;
  }

  [[nodiscard]] VectorXd average(std::size_t rung, int halvings) {
    if (is_sampled_) return average({.nodes = min_lattice_nodes << rung}, halvings);
    return average({.fixed = &ladder_rule(rung)}, halvings);
  }

  [[nodiscard]] VectorXd average(const integration_rule& rule, int halvings) {
    const list<double> ends = step_ends(halvings);
    VectorXd sums = zeros(horizons_.size());
    const Index first = std::upper_bound(horizons_.begin(), horizons_.end(), now_.start) - horizons_.begin();
    double mass = 0;
    const auto add = [&](slice<const block> predictors, const block& weights) {
      const block_vector& values = occupation_.solve(row_, now_, ends, predictors);
      for (Index j = first; j < sums.size(); ++j) {
        const block& value = values[std::lower_bound(ends.begin(), ends.end(), horizons_[j]) - ends.begin()];
        for (Index lane = 0; lane < lanes; ++lane) sums[j] += weights[lane] > 0 ? weights[lane] * value[lane] : 0;
      }
      for (Index lane = 0; lane < lanes; ++lane) mass += weights[lane];
    };
    if (!ends.empty()) nodes_.for_each_block(rule, add);
    for (Index j = first; j < sums.size(); ++j) sums[j] /= mass;
    std::fill_n(sums.data(), first, now_.state == wanted_.state ? 1 : 0);
    if (!is_finite(length(sums)))
      fail<convergence_error>(predictor::who, "the hazards have no value by the horizon ", now_.stop);
    return sums;
  }

  [[nodiscard]] bool is_small(const VectorXd& changes, const VectorXd& values) const {
    for (Index j = 0; j < values.size(); ++j) {
      if (std::abs(changes[j]) > allowance_ * std::max(values[j], 1.0)) return false;
    }
    return true;
  }

  [[nodiscard]] halving halve(std::size_t rung, int halvings, const VectorXd& before) {
    halving result{rung, average(rung, halvings), {}};
    result.changes = result.values;
    add_multiple(result.changes, -1, before);
    return result;
  }

  /// The same halving under the lowest rule that gives nearly the same changes.
  [[nodiscard]] halving with_fewest_nodes(halving found, int halvings, const VectorXd& values) {
    const VectorXd changes = found.changes;
    while (found.rung > 0 && work(found.rung - 1, 0) < work(found.rung, 0)) {
      halving lower = halve(found.rung - 1, halvings, average(found.rung - 1, halvings - 1));
      VectorXd misses = lower.changes;
      add_multiple(misses, -1, changes);
      if (!is_small(misses, values)) break;
      found = std::move(lower);
    }
    return found;
  }

  /// Richardson's extrapolation. A halving divides the error by 4, or by as little as 2 under an infinite hazard, and
  /// the last two changes show which.
  [[nodiscard]] VectorXd extrapolated(VectorXd values) {
    halving last{rung_, values, zeros(values.size())};
    VectorXd limits = values;
    VectorXd moves = last.changes;
    for (int halvings = 1; halvings <= max_halvings && work(last.rung, halvings) <= max_work; ++halvings) {
      halving next = halve(last.rung, halvings, last.values);
      for (Index j = 0; j < values.size(); ++j) {
        const double change = next.changes[j];
        const double ratio = last.changes[j] * change > 0 ? std::clamp(last.changes[j] / change, 2.0, 4.0) : 4;
        values[j] += change;
        const double limit = values[j] + change / (ratio - 1);
        moves[j] = limit - std::exchange(limits[j], limit);
      }
      if (halvings > 1 && is_small(moves, limits)) return limits;
      last = with_fewest_nodes(std::move(next), halvings, limits);
    }
    fail<convergence_error>(predictor::who, "the steps in time do not reach the tolerance by the horizon ", now_.stop,
                            "; ask for a nearer one, or a larger tolerance");
  }

  const predictor& from_;
  const spell_reader& spells_;
  state_quantity wanted_;
  slice<const double> given_horizons_;
  list<double> horizons_;  // Those, but none before the subject's forecast starts.
  double tolerance_;
  double allowance_;  // For each estimate of error.
  posterior_nodes nodes_;
  occupation occupation_;
  Index row_ = 0;
  spell now_{0, 0};  // From the landmark to the last horizon.
  list<double> cuts_;
  std::size_t rung_ = first_rung;
  bool is_sampled_ = false;
};

}  // namespace jointhaz::detail
