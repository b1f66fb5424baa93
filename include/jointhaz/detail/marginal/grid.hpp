// The sum of the integrand over a product grid about its mode: z = mode + spread x.
//
// `spread` is upper triangular, so the first coordinates move the terms' levels alone. The terms are therefore moved
// once for each node of the outer coordinates, and that serves every node of the inner ones.
#pragma once

#include <array>
#include <functional>

#include "jointhaz/detail/marginal/moment_sums.hpp"
#include "jointhaz/detail/simd/elementary.hpp"

namespace jointhaz::detail {

/// The nodes of one coordinate, in each lane. The integral of f(x) / sqrt(2 pi) is the sum of exp(log_weight) f(node).
struct grid_axis {
  static constexpr double unused = -1e4;  // The log-weight of a node that a lane does not have.

  block_vector nodes;
  block_vector log_weights;
};

class product_grid {
 public:
  /// The exponential of a larger shift of a level is clamped.
  static constexpr double max_shift = 600;

  explicit product_grid(const normal_integrand& f)
      : spread{f.dimensions(), f.dimensions()},
        directions{f.shape.predictors, f.dimensions()},
        origin{f.shape.predictors},
        f_{f},
        sums_{f},
        predictors_{f.shape.predictors} {}

  /// Call after setting `mode`, `spread`, `height` and `reach`.
  void place() {
    f_.change_coordinates(f_.used(mode), spread, origin, directions);
    assign(predictors_, origin);
    first_dimensions_.clear();
    for (const placed_term& one : f_.terms) first_dimensions_.push_back(first_dimension_of(one));
  }

  /// Call after setting the first axis.
  void prepare_line() {
    const bool has_line = f_.levels() > 0;
    const Index size = has_line ? axes[0].nodes.size() : 1;
    steps_.resize(size);
    line_log_weights_.resize(size);
    weights_.resize(size);
    shifts_.resize(size * f_.terms.size());
    for (Index j = 0; j < size; ++j) {
      steps_[j] = has_line ? spread(0, 0) * axes[0].nodes[j] : 0.0;
      line_log_weights_[j] = has_line ? axes[0].log_weights[j] - 0.5 * square(steps_[j]) : 0.0;
      for (Index t = 0; t < f_.terms.size(); ++t) {
        shifts_[t * size + j] =
            has_line ? shift_of(directions(f_.terms[t].first, 0) * axes[0].nodes[j]) : level_shift{};
      }
    }
  }

  /// Adds the whole grid to the moments. A large one takes seconds, so it calls `pause`, if there is one, on the way.
  void add_all(derivatives wanted, posterior_moments& moments, const std::function<void()>& pause) {
    constexpr Index nodes_between_pauses = 64;
    Index count = 0;
    block_point x;
    has_moved_ = false;
    for_each_node(f_.levels(), f_.dimensions(), x, 0.0, [&](const block& log_weight) {
      if (pause && ++count % nodes_between_pauses == 0) pause();
      add_levels(x, log_weight, wanted, moments, true);
    });
  }

  /// Adds the nodes that have the outer coordinates of x, and returns their weight. Within one sum over the grid, a
  /// term whose own coordinates have not changed can stay where it is.
  block add_levels(block_point x, block log_weight, derivatives wanted, posterior_moments& moments,
                   bool may_stay = false) {
    fill(f_.used(x).part(0, f_.levels()), 0);
    block_point offset;
    const lane_mask matters = within_reach(x, f_.levels(), offset) & (log_weight > grid_axis::unused / 2);
    if (!any(matters)) return 0.0;
    move_terms(x, matters, wanted, may_stay);

    block mass = 0.0;
    for_each_node(std::min(f_.levels(), Index{1}), f_.levels(), x, select(matters, log_weight, grid_axis::unused),
                  [&](const block& total) { mass += add_line(x, total, wanted, moments); });
    return mass;
  }

  /// Adds the single point x, with a weight of either sign. Returns the terms' value there.
  block add_point(const block_point& x, const block& weight, derivatives wanted, posterior_moments& moments) {
    f_.move_to(origin, directions, x, wanted, predictors_);
    const block value = f_.value_of_terms();
    sums_.add(x, {&unit_, 1}, {&weight, 1}, wanted, moments);
    return value;
  }

  block_point mode;
  block_matrix spread;
  block height;  // The log-integrand at the mode. Weights are relative to it.
  block reach;   // The distance from the mode, in z, beyond which the integrand is negligible.
  std::array<grid_axis, max_dimensions> axes;
  block_matrix directions;  // The predictors' loadings on x,
  block_vector origin;      // and their values at the mode.

 private:
  [[nodiscard, gnu::noinline]] static level_shift shift_of(const block& shift) {
    return {shift, lane_exp(clamped(shift, -max_shift, max_shift))};
  }

  /// The first coordinate that moves a term, or the number of dimensions if none does.
  [[nodiscard]] Index first_dimension_of(const placed_term& one) const {
    Index first = f_.dimensions();
    f_.for_each_random_predictor([&](Index k) {
      if (!one.holds(k)) return;
      Index d = 0;
      while (d < first && is_zero(directions(k, d))) ++d;
      first = d;
    });
    return first;
  }

  /// Sets the coordinates of x from `first` to before `end` to each of their nodes, and calls visit(log-weight).
  template <class Visit>
  void for_each_node(Index first, Index end, block_point& x, const block& log_weight, const Visit& visit) const {
    std::array<Index, max_dimensions> counters{};
    const slice<Index> at{counters.data(), max_dimensions};
    const slice<const grid_axis> axis{axes.data(), max_dimensions};
    for (Index d = first - 1; d < end;) {
      block total = log_weight;
      for (d = first; d < end; ++d) {
        f_.used(x)[d] = axis[d].nodes[at[d]];
        total += axis[d].log_weights[at[d]];
      }
      visit(total);
      for (d = first; d < end && ++at[d] == axis[d].nodes.size(); ++d) at[d] = 0;
    }
  }

  /// Lanes that do not matter go to the mode, where the terms are cheap, unless that would move a term that could stay.
  void move_terms(block_point& x, const lane_mask& matters, derivatives wanted, bool may_stay) {
    const Index outermost = may_stay ? *std::max_element(first_dimensions_.begin(), first_dimensions_.end()) : 0;
    const slice<block> now = f_.used(x);
    // One more than the last coordinate that has changed. On the first move even a term without any must move.
    Index changed = may_stay && has_moved_ ? 0 : now.size() + 1;
    has_moved_ = has_moved_ || may_stay;
    for (Index d = 0; d < now.size(); ++d) {
      if (d < outermost || outermost <= f_.levels() || outermost == now.size()) now[d] = select(matters, now[d], 0.0);
      if (changed <= d && !is_zero(now[d] - f_.used(last_)[d])) changed = d + 1;
    }
    stays_.clear();
    for (const Index first : first_dimensions_) stays_.push_back(first >= changed ? 1 : 0);
    f_.move_to(origin, directions, x, wanted, predictors_, stays_);
    assign(f_.used(last_), now);
  }

  /// Sets z - mode, and says whether its entries from `first` on leave it within reach.
  [[nodiscard]] lane_mask within_reach(const block_point& x, Index first, block_point& offset) const {
    const slice<block> v = f_.used(offset);
    for (Index d = 0; d < v.size(); ++d) v[d] = dot(f_.used(x).from(d), spread.row(d).from(d));
    return dot(v.from(first), v.from(first)) <= square(reach);
  }

  block add_line(block_point x, const block& log_weight, derivatives wanted, posterior_moments& moments) {
    const bool has_line = f_.levels() > 0;
    block_point z;
    const lane_mask matters = within_reach(x, has_line ? 1 : 0, z) & (log_weight > grid_axis::unused / 2);
    if (!any(matters)) return 0.0;
    add_multiple(f_.used(z), 1.0, f_.used(mode));
    start_weights(select(matters, log_weight - 0.5 * dot(f_.used(z), f_.used(z)) - height, -1e300), z[0]);
    for (Index t = 0; t < f_.terms.size(); ++t) {
      const slice<const block> levels = f_.used(x).part(0, f_.levels());
      const level_shift common =
          f_.levels() > 1 ? shift_of(dot(levels, directions.row(f_.terms[t].first))) : level_shift{};
      f_.terms[t].density->add_values(common, shifts_.all().part(t * steps_.size(), steps_.size()), weights_);
    }
    exponentiate_weights();
    if (has_line) x[0] = 1.0;
    return sums_.add(x, has_line ? axes[0].nodes.all() : slice<block>{&unit_, 1}, weights_, wanted, moments);
  }

  /// The rule's weights and the normal density, along the line from z0.
  [[gnu::noinline]] void start_weights(const block& common, const block& z0) {
    const block base = common;
    const block slope = -z0;
    for (Index j = 0; j < weights_.size(); ++j)
      weights_[j] = multiply_add(slope, steps_[j], base + line_log_weights_[j]);
  }

  /// A weight far out is exactly 0, whatever it then multiplies: what is taken off is more than the least exponential.
  [[gnu::flatten, gnu::noinline]] void exponentiate_weights() {
    constexpr double least_exponent = -100;
    constexpr double largest_exponent = 700;
    constexpr double negligible = 1e-40;
    for (block& weight : weights_)
      weight = larger(lane_exp(clamped(weight, least_exponent, largest_exponent)) - negligible, 0.0);
  }

  const normal_integrand& f_;
  moment_sums sums_;
  block unit_ = 1.0;
  block_vector predictors_;
  block_vector steps_;  // In z0, along the line.
  block_vector line_log_weights_;
  block_vector weights_;
  list<Index> first_dimensions_;  // The first coordinate that moves each term.
  list<char> stays_;
  bool has_moved_ = false;
  block_point last_;
  list<level_shift> shifts_;  // Of each term in turn, along the line.
};

}  // namespace jointhaz::detail
