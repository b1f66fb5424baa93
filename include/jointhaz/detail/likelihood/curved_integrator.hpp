// The cumulative hazard under any link and any baseline, by Kronrod panels.
//
// A block's panels last from one node of the random effects to the next, with all that depends on time alone. A panel
// that is too rough in any lane is halved in all of them, which costs the others nothing. Panels end at the
// breakpoints of linked curves, so they are made again if those move.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "jointhaz/detail/likelihood/cumulative_hazard.hpp"
#include "jointhaz/detail/likelihood/curve_breakpoints.hpp"
#include "jointhaz/detail/likelihood/moving_limits.hpp"
#include "jointhaz/detail/likelihood/origin_rule.hpp"
#include "jointhaz/detail/likelihood/pointwise_hazard.hpp"
#include "jointhaz/detail/marginal/kronrod_panel.hpp"

namespace jointhaz::detail {

class curved_integrator final : public hazard_integrator {
 public:
  curved_integrator(const cause_design& cause, const custom_baseline& baseline)
      : cause_{cause},
        baseline_{baseline},
        point_{cause, baseline},
        breakpoints_{cause},
        limit_derivatives_{cause, point_} {}

  void set_shape(double rho, double log_unit) override {
    rho_ = rho;
    log_unit_ = log_unit;
    from_origin_.set_shape(rho);
    limit_derivatives_.set_shape(rho, log_unit);
  }

  void start_block(double tolerance) override {
    tolerance_ = tolerance;
    for (chain& one : chains_) release(one);
    chains_.clear();
  }

  void integrate(slice<const block> predictors, const lane_range& range, derivatives wanted,
                 predictor_sums& out) override {
    point_.set_predictors(predictors);
    chain& own = chain_for(range);
    if (!breakpoints_.is_smooth()) {
      if (!own.panels.empty() && !breakpoints_.are_unchanged(own.predictors, predictors)) release(own);
      own.predictors.resize(predictors.size());
      assign(own.predictors, predictors);
    }
    out.total = 0.0;
    Index used = 0;
    while (any(out.total < largest_cumulative_hazard)) {
      if (used == own.panels.size() && !extend(own)) break;
      out.total += sum(*own.panels[used++], wanted);
    }
    const lane_mask is_rough = refine(own, used, smaller(tolerance_ * range.slack, loosest), wanted, out.total);
    out.clear(depth_for(wanted));
    block last = 0.0;
    for (const std::unique_ptr<panel>& one : own.panels.all().part(0, used)) {
      out.total += one->sums.total;
      last = select(one->hi > one->lo, one->sums.total, last);
      if (wanted != derivatives::none) add_multiple(out.gradient, 1.0, one->sums.gradient);
      if (order_for(wanted) > 1) add_multiple(out.curvature, 1.0, one->sums.curvature);
    }
    for (Index k = 0; k < own.limits.size() && wanted != derivatives::none; ++k)
      limit_derivatives_.add_terms(own.limits[k], range, order_for(wanted), out);
    const lane_mask diverges = (range.to.value() > farthest) & (last > tolerance_ * larger(out.total, faded));
    out.total = select(is_rough, unfinished, select(diverges, infinity<double>(), out.total));
    if (own.is_refined) count_use(own);
  }

 private:
  using rule_type = kronrod_panel::rule_type;

  static constexpr Index most_panels = 2000;
  static constexpr Index most_kept = 48;    // More than this owe little to the next node's needs.
  static constexpr double max_ratio = 4;    // Of a panel's ends, where t has a power or the range is far.
  static constexpr double far_ratio = 1e6;  // A range that reaches so far starts with a short panel, lest it miss all.
  static constexpr double farthest = 1e25;  // A hazard that has not faded by then has no finite integral.
  static constexpr double largest_exponent = 600;
  static constexpr int longest_lifetime = 32;
  static constexpr double loosest = 0.3;   // Of the relative errors that a slack can allow.
  static constexpr double faded = 1e-250;  // A total below this is that of samples that underflowed.

  struct sample {
    hazard_time time;
    block log_scale;  // Of the power of t, or of a change of variable.
    block factor;     // The rest of the height that is not the hazard.
  };

  struct panel {
    predictor_sums sums;
    block lo = 0.0;
    block hi = 0.0;
    block error = 0.0;
    std::array<sample, rule_type::samples> samples{};
  };

  /// The panels of one range, so far as they have been needed.
  struct chain {
    block from;
    block end;
    block origin;
    block stratum;
    list<std::unique_ptr<panel>> panels{};
    block_vector predictors{};  // At which the curves' breakpoints were found.
    list<moving_limit> limits{};
    bool is_refined = false;
    int age = 0;  // Halved panels are given up after some uses, since the node that needed them may have been far out.
    int lifetime = 1;
  };

  [[nodiscard]] static const rule_type& rule() { return rule_type::get(); }

  void release(chain& one) {
    for (std::unique_ptr<panel>& kept : one.panels) spare_.push_back(std::move(kept));
    one.panels.clear();
    one.limits.clear();
    one.is_refined = false;
    one.age = 0;
  }

  /// Of a chain with halved panels. Each time that they are given up, the next ones last twice as long.
  void count_use(chain& one) {
    ++one.age;
    if (one.panels.size() <= most_kept && one.age < one.lifetime) return;
    release(one);
    one.lifetime = std::min(2 * one.lifetime, longest_lifetime);
  }

  /// The lanes in which a panel from `lo` has a Weibull's power in its weights.
  [[nodiscard]] lane_mask weighted_lanes(const block& lo) const { return cause_.has_power() ? lo <= 0.0 : lane_mask{}; }

  /// The k of t = hi x^k in each lane. It is 1 but for a panel from 0 under a baseline of the user's.
  [[nodiscard]] block smoothing_powers(const block& stratum, const block& lo, const block& hi) const {
    constexpr double smooth_power = 6;  // Of x, in the cumulative hazard.
    constexpr double largest_k = 20;
    constexpr double rounding = 1e-12;
    block k = 1.0;
    if (!baseline_.is_used()) return k;
    for (Index i = 0; i < lanes; ++i) {
      const double power = lo[i] == 0 && hi[i] > 0 ? baseline_.origin_power(stratum[i], hi[i]) : 1;
      if (power > 0 && std::abs(power - 1) > rounding) k[i] = std::min(std::ceil(smooth_power / power), largest_k);
    }
    return k;
  }

  [[nodiscard]] chain& chain_for(const lane_range& range) {
    const block from = range.from.all_zero() ? 0.0 : range.from.value();
    const block end = larger(smaller(range.to.value(), farthest), from);
    for (chain& one : chains_) {
      if (is_zero(one.from - from) && is_zero(one.end - end) && is_zero(one.origin - range.origin) &&
          is_zero(one.stratum - range.stratum))
        return one;
    }
    return chains_.emplace_back(chain{from, end, range.origin, range.stratum});
  }

  /// Adds a panel up to each lane's next breakpoint, unless all have reached their ends.
  bool extend(chain& own) {
    const block lo = own.panels.empty() ? own.from : own.panels.back()->hi;
    if (!any(lo < own.end)) return false;
    block hi = own.end;
    for (Index i = 0; i < lanes; ++i) {
      if (own.end[i] > far_ratio * std::max(own.from[i], 1.0) || (lo[i] > 0 && cause_.shapes() > 0))
        hi[i] = std::min(hi[i], lo[i] > 0 ? max_ratio * lo[i] : 1);
      hi[i] = std::min(hi[i], next_breakpoint_of(cause_, lo[i], own.origin[i]));
      if (baseline_.is_used()) hi[i] = std::min(hi[i], baseline_.of(own.stratum[i]).next_breakpoint(lo[i]));
    }
    if (!breakpoints_.is_smooth()) stop_at_curve_breakpoints(own, lo, hi);
    own.panels.push_back(make_panel(own, lo, hi));
    return true;
  }

  /// Lowers each lane's `hi` to the first breakpoint of a linked curve after `lo`.
  void stop_at_curve_breakpoints(chain& range, const block& lo, block& hi) {
    moving_limit limit{range.predictors.size()};
    for (Index i = 0; i < lanes; ++i) {
      const double origin = range.origin[i];
      const auto [found, first] = breakpoints_.find_next_time(range.predictors, i, origin + lo[i], origin + hi[i]);
      if (found == nullptr) continue;
      hi[i] = std::min(found->position - origin, hi[i]);
      limit.set_lane(i, hi[i], *found, first);
    }
    if (!is_zero(limit.is_present)) range.limits.push_back(std::move(limit));
  }

  /// From 0 a Weibull's power is in the weights. For a baseline of the user's t = hi x^k, which smooths any power.
  [[nodiscard]] std::unique_ptr<panel> make_panel(const chain& own, const block& lo, const block& hi) {
    if (spare_.empty()) spare_.push_back(std::make_unique<panel>(panel{predictor_sums{cause_.predictors.size}}));
    std::unique_ptr<panel> made = std::move(spare_.back());
    spare_.pop_back();
    made->lo = lo;
    made->hi = hi;
    const block k = smoothing_powers(own.stratum, lo, hi);
    const lane_mask is_weighted = weighted_lanes(lo);
    for (std::size_t j = 0; j < rule_type::samples; ++j) {
      sample& one = made->samples[j];
      const block stretch = any(k > 1.0) ? lane_exp((k - 1.0) * std::log(rule().nodes[j])) : 1.0;
      const block t = larger(lo + (hi - lo) * rule().nodes[j] * stretch, least_positive);
      point_.set_time(t, own.origin, own.stratum, one.time);
      one.log_scale = floored_log(cause_.has_power() ? select(is_weighted, hi, t) : (hi - lo) * k * stretch);
      if (cause_.has_power()) one.log_scale = rho_ * (one.log_scale - log_unit_);
      one.factor = select(hi > lo, cause_.has_power() ? select(is_weighted, 1.0, rho_ * (hi - lo) / t) : 1.0, 0.0);
    }
    return made;
  }

  /// Halves each of the first `used` panels whose error matters. Returns the lanes in which some still does.
  [[nodiscard]] lane_mask refine(chain& own, Index& used, const block& tolerance, derivatives wanted, block total) {
    for (Index k = 0; k < used; ++k) {
      const panel& one = *own.panels[k];
      const lane_mask is_rough = (one.error > tolerance * larger(total, faded)) & (one.hi - one.lo > 1e-13 * one.hi);
      if (!any(is_rough)) continue;
      if (used == most_panels) return is_rough;
      own.is_refined = true;
      const block middle = 0.5 * (one.lo + one.hi);
      own.panels.insert(own.panels.begin() + k + 1, make_panel(own, middle, one.hi));
      spare_.push_back(std::exchange(own.panels[k], make_panel(own, one.lo, middle)));
      static_cast<void>(sum(*own.panels[k], wanted));
      static_cast<void>(sum(*own.panels[k + 1], wanted));
      ++used;
      total = 0.0;
      for (const std::unique_ptr<panel>& other : own.panels.all().part(0, used)) total += other->sums.total;
      k = -1;  // The total has changed, so every panel is judged again.
    }
    return lane_mask{};
  }

  /// Sets a panel's sums and its error, and returns its total. Where the log-hazard overflows or has no value, that is
  /// infinite.
  block sum(panel& one, derivatives wanted) {
    const int order = order_for(wanted);
    const lane_mask is_weighted = weighted_lanes(one.lo);
    one.sums.clear(depth_for(wanted));
    std::array<block, rule_type::samples> heights;
    lane_mask is_vast{};
    for (std::size_t j = 0; j < heights.size(); ++j) {
      const sample& at = one.samples[j];
      const bool is_probe = j >= kronrod_panel::points;
      point_.evaluate(at.time, is_probe ? 0 : order);
      const block exponent = point_.value + at.log_scale;
      is_vast = is_vast | ~(exponent < largest_exponent);
      heights[j] = lane_exp(select(exponent < largest_exponent, larger(exponent, -700.0), 0.0)) * at.factor;
      if (is_probe) continue;
      const block weight = heights[j] * select(is_weighted, from_origin_.weights[0][j], rule().weights[j]);
      one.sums.total += weight;
      if (order > 0) add_derivatives(weight, order, one.sums);
      if (order > 0 && cause_.has_power())
        add_rho_derivatives(j, at.log_scale, select(is_weighted, heights[j], 0.0), weight, is_weighted, wanted,
                            one.sums);
    }
    one.error = error_of(heights, is_weighted, one.sums.total);
    one.sums.total = select(is_vast & (one.hi > one.lo), infinity<double>(), one.sums.total);
    if (order > 0 && any(~(one.hi > one.lo))) one.sums.take(~(one.hi > one.lo), nothing_);
    return one.sums.total;
  }

  /// The rule bounds the error of interpolation, and its integral is better than that, as for a kronrod_panel.
  [[nodiscard]] block error_of(const std::array<block, rule_type::samples>& heights, const lane_mask& is_weighted,
                               const block& total) const {
    const block error = rule().lane_error(heights, select(is_weighted, from_origin_.gap, rule().nodes[0]));
    return error * smaller(root(kronrod_panel::caution * error / larger(absolute(total), faded)) +
                               select(is_weighted, from_origin_.gain, 0.0),
                           1.0);
  }

  [[nodiscard]] slice<const block> slopes() const {
    return point_.gradient.all().part(0, cause_.predictors.size - (cause_.has_power() ? 1 : 0));
  }

  [[gnu::flatten]] void add_derivatives(const block& weight, int order, predictor_sums& sums) const {
    const slice<const block> g = slopes();
    const bool is_bent = !point_.curvature.empty();
    for (Index k = 0, next = 0; k < g.size(); ++k) {
      const block pull = weight * g[k];
      sums.gradient[k] += pull;
      for (Index l = 0; l <= k && order > 1; ++l, ++next) {
        sums.curvature[next] = multiply_add(
            pull, g[l],
            is_bent ? multiply_add(weight, point_.curvature[next], sums.curvature[next]) : sums.curvature[next]);
      }
    }
  }

  /// A weight is exp(s) times rho, or times a weight from 0. In log rho, s = log_scale is its own derivative.
  void add_rho_derivatives(std::size_t j, const block& s, const block& from_origin, const block& weight,
                           const lane_mask& is_weighted, derivatives wanted, predictor_sums& sums) const {
    const auto of_rest = [&](std::size_t order) {
      return select(is_weighted, from_origin * from_origin_.weights[order][j], weight);
    };
    const block first = multiply_add(s, weight, of_rest(1));
    sums.gradient.back() += first;
    if (wanted != derivatives::second) return;
    add_multiple(sums.curvature.all().from(packed(slopes().size(), 0)), first, slopes());
    sums.curvature.back() += s * (weight + first + of_rest(1)) + of_rest(2);
  }

  const cause_design& cause_;
  const custom_baseline& baseline_;
  pointwise_hazard point_;
  curve_breakpoints breakpoints_;
  limit_derivatives limit_derivatives_;
  predictor_sums nothing_{cause_.predictors.size};
  double rho_ = 1;
  double log_unit_ = 0;
  double tolerance_ = 0;
  origin_rule from_origin_;
  list<chain> chains_;
  list<std::unique_ptr<panel>> spare_;
};

}  // namespace jointhaz::detail
