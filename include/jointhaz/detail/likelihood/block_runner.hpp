// Evaluates a list of integrals a block at a time, on any number of threads and with the same bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>

#include "jointhaz/core/pool.hpp"
#include "jointhaz/detail/design/shape.hpp"
#include "jointhaz/detail/likelihood/grouping.hpp"
#include "jointhaz/detail/likelihood/sampling_keys.hpp"
#include "jointhaz/detail/likelihood/widest_workers.hpp"
#include "jointhaz/model/marginal_options.hpp"

namespace jointhaz::detail {

/// It refers to the study.
class block_runner {
 public:
  block_runner(const study& of, const marginal_options& options, bool conditions_on_start = false)
      : data{of}, team_{options.threads} {
    layout_.conditions_on_start = conditions_on_start;
    std::visit([this](const auto& policy) { follow(policy); }, options.quadrature);
  }

  /// The point must last while integrals are evaluated.
  void set_point(const model_point& point) {
    point_ = &point;
    ++point_number_;
    const bool is_pivoted = point.in.factor != point.design.factor_entries;
    if (std::exchange(layout_.is_pivoted, is_pivoted) != is_pivoted) workers_.clear();
  }

  [[nodiscard]] const model_point& point() const { return *point_; }

  /// Evaluates the integrals. If derivatives are wanted, each counts in one of the blocks that reach `visit`, and those
  /// of a segment come in order, on one thread. Integrals whose orders fall short are sorted again before they climb,
  /// so that a few hard ones do not hold up many blocks.
  void sweep(const integral_order& order, grouping grouped, const integration_rule& how, derivatives wanted,
             const block_visitor& visit = {}) {
    order_ = order;
    sweep_in_order(grouped, how, wanted, visit);
  }

  void sweep(slice<effects_integral> integrals, grouping grouped, const integration_rule& how, derivatives wanted,
             const block_visitor& visit = {}) {
    order_.clear();
    order_.reserve(integrals.size());
    for (effects_integral& one : integrals) order_.push_back(&one);
    sweep_in_order(grouped, how, wanted, visit);
  }

  /// @throws convergence_error naming the first subject whose integral has no value, or if `positive`, is 0. Those
  /// marked as needs_sampling are left to the caller.
  void require_values(const char* who, slice<const effects_integral> integrals, bool positive = false) const {
    for (const effects_integral& one : integrals) {
      if (one.rule.needs_sampling) continue;
      if (positive ? is_finite(one.log_value) : !is_nan(one.log_value)) continue;
      fail<convergence_error>(who, "the average over the random effects has no value at these parameters (",
                              label(data.people, one.row), ")");
    }
  }

  [[nodiscard]] double case_weight(Index row) const { return case_weights == nullptr ? 1 : nth(*case_weights, row); }

  /// Each subject's, under sampling.
  [[nodiscard]] const list<std::uint64_t>& keys() const { return keys_; }

  /// The rule for a caller that controls the error of sampling itself.
  [[nodiscard]] integration_rule get_sampled_rule(Index nodes, std::uint64_t seed) const {
    return {
        .tolerance = sampled_rule_tolerance, .pause = rule.pause, .nodes = nodes, .seed = seed, .bounds_weights = true};
  }

  const study& data;
  const std::vector<double>* case_weights = nullptr;  // They multiply the weights that visitors see.
  integration_rule rule;                              // As the options ask.

 private:
  static constexpr double fixed_rule_tolerance = 1e-11;   // For where a fixed rule's nodes are negligible, or it fails.
  static constexpr double sampled_rule_tolerance = 1e-5;  // For integrals over time.

  static constexpr Index most_information_entries = 1 << 25;  // Of all segments' sums together.

  void follow(const adaptive_gauss_hermite& policy) {
    rule.tolerance = policy.tolerance.value_or(data.design->shape.is_bent ? adaptive_gauss_hermite::bent_tolerance
                                                                          : adaptive_gauss_hermite::usual_tolerance);
    if (!(rule.tolerance >= 1e-13 && rule.tolerance <= 1))
      fail("adaptive_gauss_hermite", "tolerance must be from 1e-13 to 1, got ", rule.tolerance);
    if (needs_sampling(*data.design)) follow(quasi_monte_carlo{});
  }

  void follow(const fixed_gauss_hermite& policy) {
    const int order = policy.order;
    const Index dimensions = data.design->shape.dimensions;
    const Index normals = dimensions > 0 ? data.design->normals() : 0;
    if (dimensions > max_dimensions) {
      fail("fixed_gauss_hermite", "a fixed rule, even laplace, takes at most ", max_dimensions,
           " integrated dimensions, but there are ", dimensions, "; use the default rule or quasi_monte_carlo");
    }
    if (order > 1 && normals > max_dimensions) {
      fail("fixed_gauss_hermite", "a fixed rule integrates every random effect, so it takes at most ", max_dimensions,
           ", but there are ", normals, "; use the adaptive rule or laplace");
    }
    if (order < 1 || order > max_hermite_order || std::pow(order, normals) > max_grid_nodes) {
      fail("fixed_gauss_hermite", "order must be from 1 to ", max_hermite_order, ", with at most ", max_grid_nodes,
           " nodes in all, got ", order);
    }
    // Across a kink a fixed rule's sum jumps with the parameters, so it has no derivatives.
    if (data.design->shape.is_piecewise) return follow(adaptive_gauss_hermite{});
    rule.fixed = &fixed_.emplace(order);
    rule.tolerance = fixed_rule_tolerance;
    layout_.takes_every_effect = order > 1;  // So that the grid does not turn with the parameters.
  }

  void follow(const quasi_monte_carlo& policy) {
    if (policy.nodes < quasi_monte_carlo::min_nodes || policy.nodes > quasi_monte_carlo::max_nodes ||
        !std::has_single_bit(static_cast<unsigned>(policy.nodes))) {
      fail("quasi_monte_carlo", "nodes must be a power of 2 from ", quasi_monte_carlo::min_nodes, " to ",
           quasi_monte_carlo::max_nodes, ", got ", policy.nodes);
    }
    if (data.design->shape.dimensions == 0) return;
    rule.nodes = policy.nodes;
    rule.seed = policy.seed;
    rule.tolerance = sampled_rule_tolerance;
    keys_ = sampling_keys(data);
  }

  void sweep_in_order(grouping grouped, integration_rule how, derivatives wanted, const block_visitor& visit) {
    const bool has_orders = data.design->shape.dimensions > 0 && how.fixed == nullptr && !how.is_sampled();
    if (how.is_sampled() && keys_.empty()) keys_ = sampling_keys(data);
    for (Index k = 0; k < order_.size() && how.is_sampled(); ++k) {
      order_[k]->rule.key = keys_[order_[k]->row] + order_[k]->stream;
      order_[k]->rule.needs_panels = order_[k]->rule.needs_sampling = false;
    }
    if (has_orders && how.control != error_control::frozen) {
      for (effects_integral* one : order_) one->rule.aim_at(how.tolerance);
    }
    if (grouped == grouping::by_subject) {
      set_subject_starts(order_, starts_);
      return run_groups(how, wanted, visit);
    }
    if (how.control == error_control::complete) how.control = error_control::one_check;
    while (!order_.empty()) {
      if (has_orders) sort_by_orders(order_, data.design->shape.dimensions, sorted_);
      if (how.is_sampled()) sort_by_time(order_);
      if (!data.batches.empty()) sort_by_batch(order_, data.batches);

      const Index dimensions = has_orders ? data.design->shape.dimensions : 0;
      set_block_starts(order_, kind_.lanes, dimensions, data.design->normals(), starts_);
      run_groups(how, wanted, visit);
      order_.erase_if([](const effects_integral* one) { return one->rule.is_settled; });
    }
  }

  /// Groups for each segment: enough that starting one costs little beside them.
  [[nodiscard]] Index grain(Index groups, derivatives wanted) const {
    const Index dimensions = data.design->shape.dimensions;
    const Index subjects = data.design->markers.empty() ? 4096 : dimensions <= 2 ? 128 : 32;
    const Index entries = wanted == derivatives::second ? data.design->size() * data.design->size() : 0;
    return std::max(subjects / kind_.lanes, groups * entries / most_information_entries);
  }

  /// A group lies in one segment, of which there are at most segments::max_count.
  void run_groups(const integration_rule& how, derivatives wanted, const block_visitor& visit) {
    const segments parts{starts_.size() - 1, grain(starts_.size() - 1, wanted)};
    const auto run_segment = [&](Index segment, block_worker& work) {
      if (std::exchange(work.point_number, point_number_) != point_number_) work.set_point(*point_);
      for (Index group = parts.begin(segment); group < parts.end(segment); ++group) {
        for (Index first = starts_[group]; first < starts_[group + 1]; first += kind_.lanes) {
          const Index count = std::min(kind_.lanes, starts_[group + 1] - first);
          run_block({segment, {&order_[first], count}, work}, how, wanted, visit);
        }
      }
    };
    for_each_segment(parts.count(), team_, [&](Index segment) {
      workers_.lend([&] { return kind_.make(data, layout_); }, [&](block_worker& work) { run_segment(segment, work); });
    });
  }

  /// An integral that needs panels takes a block to itself, after the others.
  void run_block(evaluated_block done, const integration_rule& how, derivatives wanted,
                 const block_visitor& visit) const {
    const slice<effects_integral* const> all = done.integrals;
    const auto needs_panels = [](const effects_integral* one) { return one->rule.needs_panels; };
    if (all.size() > 1 && !std::all_of(all.begin(), all.end(), needs_panels)) integrate(done, how, wanted, visit);
    for (Index k = 0; k < all.size(); ++k) {
      if (all.size() > 1 && !needs_panels(all[k])) continue;
      done.integrals = all.part(k, 1);
      naming([&] { return label(data.people, all[k]->row); }, [&] { integrate(done, how, wanted, visit); });
    }
  }

  void integrate(evaluated_block& done, const integration_rule& how, derivatives wanted,
                 const block_visitor& visit) const {
    done.work.integrate(done.integrals, how, wanted);
    if (wanted == derivatives::none) return;
    done.weights = {};
    bool has_any = false;
    for (Index lane = 0; lane < done.integrals.size(); ++lane) {
      const effects_integral& one = *done.integrals[lane];
      const bool is_done = one.rule.is_settled && (done.integrals.size() == 1 || !one.rule.needs_panels);
      if (!is_done || !is_finite(one.log_value)) continue;
      nth(done.weights, lane) = one.weight * case_weight(one.row);
      has_any = true;
    }
    if (!has_any) return;
    done.work.take_scores(done.weights, how.is_sampled() ? derivatives::first : wanted);
    visit(done);
  }

  worker_kind kind_ = widest_workers();
  threads team_;
  block_layout layout_;
  std::optional<hermite_rule> fixed_;
  list<std::uint64_t> keys_;
  const model_point* point_ = nullptr;
  Index point_number_ = 0;
  pool<block_worker> workers_;
  integral_order order_;  // The integrals that a sweep has left,
  list<Index> starts_;    // and where each group of them starts, and then their count.
  integral_order sorted_;
};

}  // namespace jointhaz::detail
