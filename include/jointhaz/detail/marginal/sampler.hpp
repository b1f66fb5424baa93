// Integrates a block of integrands of any dimension, by importance sampling at the points of a lattice.
// docs/derivations.md derives it, under "Sampling".
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/marginal/defensive_mixture.hpp"
#include "jointhaz/detail/marginal/mode.hpp"
#include "jointhaz/detail/marginal/proposal.hpp"
#include "jointhaz/detail/marginal/rule.hpp"
#include "jointhaz/detail/marginal/sampling_axes.hpp"

namespace jointhaz::detail {

/// The features are 1, x and the slopes, in that order.
class lattice_sampler {
 public:
  /// The integrand must have its terms.
  explicit lattice_sampler(const normal_integrand& f)
      : axes{f},
        f_{f},
        finder_{f},
        lattice_{f.dimensions()},
        plain_{1 + f.dimensions()},
        y_{f.dimensions()},
        points_{2, f.dimensions()},
        features_{plain_ + axes.slopes.size(), batch},
        weighted_{plain_, batch},
        sums_{features_.rows(), features_.rows()},
        defects_{f.dimensions(), plain_} {}

  /// There is a memory for each integral, and the lanes repeat the integrals in order. Returns their logarithms.
  block integrate(slice<rule_memory* const> integrals, const integration_rule& rule, derivatives wanted) {
    find_mode(integrals);
    exchange_proposals(f_, integrals, finder_.spread);
    axes.place(finder_.spread.entries());
    std::array<std::uint64_t, lanes> keys{};
    for (Index k = 0; k < integrals.size(); ++k) nth(keys, k) = hashed(integrals[k]->key, rule.seed);
    place_mixture(rule);
    begin_lattice(rule.nodes, {keys.data(), integrals.size()});
    const bool has_moments = wanted != derivatives::none;
    sum_lattice(rule, has_moments);
    for (block* sum : {&mass_, &normal_mass_, &alternating_mass_}) add_copies(*sum, integrals.size());
    if (has_moments) set_moments(integrals.size());

    const lane_mask is_possible = ~(finder_.height <= impossible);
    for (Index k = 0; k < integrals.size(); ++k) {
      integrals[k]->sampling_error = is_possible[k] ? std::abs(alternating_mass_[k] / mass_[k]) : 0;
      integrals[k]->is_settled = true;
    }
    // Dividing by the same rule's sum of a normal density makes it exact for one.
    const block ratio = mass_ / normal_mass_;
    const block log_value = axes.height + axes.log_volume + log_of_mass(ratio);
    return select(is_possible, log_value, -std::numeric_limits<double>::infinity());
  }

  /// For the one integral that was last integrated: calls visit(x, log_weight) for each block of nodes of another
  /// lattice. The weights are the rule's, without the integrand.
  template <std::invocable<slice<const block>, const block&> Visit>
  void for_each_node(const integration_rule& rule, bool has_logistic_tails, const Visit& visit) {
    const block_vector lightness = has_logistic_tails ? block_vector{f_.dimensions(), 0.0} : get_lightness();
    begin_lattice(rule.nodes, {&rule.seed, 1});
    for (Index round = 0; round < lattice_.rounds(); ++round, lattice_.advance()) {
      const block log_jacobian = set_point(lightness);
      for_each_node_of_point(
          log_jacobian, [&](slice<const block> x, const block& log_factor) { visit(x, log_jacobian + log_factor); });
    }
  }

  /// The posterior mean of the product of two features. Unless the moments are the normal ones, one must be 1 or an x.
  [[nodiscard]] const block& mean(Index a, Index b) const { return sums_(std::max(a, b), std::min(a, b)); }

  /// Replaces the moments by those of the terms' quadratic expansion, under which x is standard normal and the slopes
  /// are linear in it. As in posterior_moments, the mean of two slopes includes the derivative of one in the other.
  void take_normal_moments() {
    fill(sums_.entries(), 0);
    for (Index a = 0; a < plain_; ++a) sums_(a, a) = 1.0;
    for (Index k = 0; k < f_.shape.predictors; ++k) {
      const slice<block> row = sums_.row(plain_ + k);
      row[0] = axes.slopes[k];
      assign(row.from(1), axes.jacobian.row(k));
      for (Index l = 0; l <= k; ++l)
        row[plain_ + l] = dot(row.part(0, plain_), sums_.row(plain_ + l)) + axes.curvature(k, l);
    }
  }

  sampling_axes axes;

 private:
  static constexpr Index batch = 8;  // Nodes whose products are summed together, which saves passes over the sums.
  static constexpr Index rounds_between_pauses = 256;

  void find_mode(slice<rule_memory* const> integrals) {
    for (Index lane = 0; lane < lanes; ++lane) {
      const list<double>& last = integrals[lane % integrals.size()]->sampled_mode;
      for (Index d = 0; d < f_.dimensions(); ++d) axes.mode[d][lane] = last.empty() ? 0 : last[d];
    }
    finder_.find(axes.mode, mode_search::exact);
    for (Index lane = 0; lane < integrals.size(); ++lane) {
      list<double>& last = integrals[lane]->sampled_mode;
      last.resize(finder_.height[lane] > impossible ? f_.dimensions() : 0);
      for (Index d = 0; d < last.size(); ++d) last[d] = axes.mode[d][lane];
    }
  }

  void place_mixture(const integration_rule& rule) {
    if (!f_.shape.has_curve && (!rule.bounds_weights || f_.is_concave())) return mixture_.reset();
    if (!mixture_) mixture_.emplace(f_.dimensions());
    mixture_->place(axes);
  }

  void begin_lattice(Index nodes, slice<const std::uint64_t> keys) {
    lattice_.begin(nodes / 2 / (mixture_ ? defensive_mixture::component_count : 1), keys);
  }

  [[nodiscard]] const block_vector& get_lightness() const { return mixture_ ? mixture_->lightness : axes.lightness; }

  /// Sets y_ to the lattice's present point. Returns the logarithm of its Jacobian, or `impossible` in an idle lane.
  block set_point(slice<const block> lightness) {
    return select(lattice_.is_live(), lattice_.set_point(lightness, y_), impossible);
  }

  /// Each point of the lattice gives two nodes, y and -y, or two for each component of a mixture.
  void sum_lattice(const integration_rule& rule, bool has_moments) {
    mass_ = normal_mass_ = alternating_mass_ = 0.0;
    if (has_moments) fill(sums_.entries(), 0);
    Index held = 0;
    for (Index round = 0; round < lattice_.rounds(); ++round, lattice_.advance()) {
      if (rule.pause && round % rounds_between_pauses == 0) rule.pause();
      const block log_jacobian = set_point(get_lightness());
      block point_mass = 0.0;
      for_each_node_of_point(log_jacobian, [&](slice<const block> x, const block& log_factor) {
        const block value = axes.move_to(x, has_moments ? derivatives::first : derivatives::none);
        const block weight = weight_of(value - axes.height + log_jacobian + log_factor);
        point_mass += weight;
        if (has_moments) hold(x, weight, held++);
      });
      mass_ += point_mass;
      alternating_mass_ += lattice_.parity() * point_mass;
      if (held == batch) add_products(std::exchange(held, 0));
    }
    if (held > 0) add_products(held);
  }

  /// Calls visit(x, log_factor) for each node of the point y_, whose weight is exp(log_jacobian + log_factor). Adds
  /// their sum of a normal density to normal_mass_.
  template <std::invocable<slice<const block>, const block&> Visit>
  void for_each_node_of_point(const block& log_jacobian, const Visit& visit) {
    static_assert(batch % (2 * defensive_mixture::component_count) == 0);
    if (!mixture_) {
      normal_mass_ += 2.0 * weight_of(log_jacobian - 0.5 * dot(y_, y_));
      const auto [here, mirrored] = axes.skew(y_, points_.row(0), points_.row(1));
      visit(points_.row(0), here);
      visit(points_.row(1), mirrored);
      return;
    }
    const slice<block> x = points_.row(0);
    for (Index index = 0; index < defensive_mixture::component_count; ++index) {
      for (const double sign : {1.0, -1.0}) {
        const block log_factor = mixture_->set_node(index, sign, y_, x);
        normal_mass_ += weight_of(log_jacobian + log_factor - 0.5 * dot(x, x));
        visit(x, log_factor);
      }
    }
  }

  /// Exactly 0 far out.
  [[nodiscard, gnu::noinline]] static block weight_of(const block& log_weight) {
    constexpr double negligible = -200;
    return select(log_weight < negligible, 0.0, lane_exp(clamped(log_weight, negligible, 600)));
  }

  void hold(slice<const block> x, const block& weight, Index node) {
    features_(0, node) = 1.0;
    weighted_(0, node) = weight;
    for (Index d = 0; d < x.size(); ++d) {
      features_(1 + d, node) = x[d];
      weighted_(1 + d, node) = weight * x[d];
    }
    const lane_mask counts = weight > 0.0;
    axes.for_each_slope([&](Index k, const block& slope) { features_(plain_ + k, node) = select(counts, slope, 0.0); });
  }

  void add_products(Index nodes) {
    for (Index a = 0; a < features_.rows(); ++a) {
      for (Index b = 0; b < std::min(a + 1, plain_); ++b)
        sums_(a, b) += dot(features_.row(a).part(0, nodes), weighted_.row(b));
    }
  }

  void set_moments(Index integrals) {
    const block inverse_mass = 1.0 / mass_;
    for (Index a = 0; a < sums_.rows(); ++a) {
      for (block& sum : sums_.row(a).part(0, plain_)) {
        add_copies(sum, integrals);
        sum *= inverse_mass;
      }
    }
    for (Index a = 0; a < plain_; ++a) {
      for (Index b = 0; b < a; ++b) sums_(b, a) = sums_(a, b);
    }
    set_defects();
    subtract_defects();
  }

  /// By Stein's identity E grad Psi = 0 and E grad Psi x' + I = 0, where Psi is the log-integrand. These are what the
  /// rule gives for them: m in the first column, and M in the others.
  void set_defects() {
    fill(defects_.entries(), 0);
    block_vector z{plain_};  // The means of one coordinate of z times 1 and each x.
    for (Index d = 0; d < f_.dimensions(); ++d) {
      defects_(d, 1 + d) += 1.0;
      fill(z, 0);
      add_multiple(z, axes.mode[d], plain_row(0));
      for (Index j = 0; j < f_.dimensions(); ++j) add_multiple(z, axes.spread(d, j), plain_row(1 + j));
      for (Index i = 0; i < f_.dimensions(); ++i) add_multiple(defects_.row(i), -axes.spread(d, i), z);
    }
    for (Index k = 0; k < axes.slopes.size(); ++k) {
      for (Index i = 0; i < f_.dimensions(); ++i)
        add_multiple(defects_.row(i), axes.directions(k % f_.shape.predictors, i), plain_row(plain_ + k));
    }
  }

  /// For a feature near f0 + J x, adding J m to E f and f0 m' + J M to E f x' removes the error of the linear part.
  void subtract_defects() {
    for (Index i = 0; i < f_.dimensions(); ++i) {
      sums_(1 + i, 0) += defects_(i, 0);
      for (Index j = 0; j <= i; ++j) sums_(1 + i, 1 + j) += 0.5 * (defects_(i, 1 + j) + defects_(j, 1 + i));
      for (Index k = 0; k < f_.shape.predictors; ++k) {
        add_multiple(sums_.row(plain_ + k), axes.jacobian(k, i), defects_.row(i));
        sums_(plain_ + k, 1 + i) += axes.slopes[k] * defects_(i, 0);
      }
    }
  }

  [[nodiscard]] slice<const block> plain_row(Index feature) const { return sums_.row(feature).part(0, plain_); }

  const normal_integrand& f_;
  mode_search finder_;
  shifted_lattice lattice_;
  std::optional<defensive_mixture> mixture_;  // Under a curve, or if the rule bounds the weights.
  Index plain_;                               // The features without the slopes.
  block_vector y_;
  block_matrix points_;    // x at y and at -y.
  block_matrix features_;  // At each node of a batch,
  block_matrix weighted_;  // and the plain ones times its weight.
  block_matrix sums_;
  block_matrix defects_;
  block mass_;
  block normal_mass_;
  block alternating_mass_;  // The even points' less the odd ones'.
};

}  // namespace jointhaz::detail
