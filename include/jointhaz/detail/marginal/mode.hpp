// The mode of the integrand in each lane of a block, and the curvature there.
#pragma once

#include <cstdint>

#include "jointhaz/core/hashing.hpp"
#include "jointhaz/detail/marginal/integrand.hpp"
#include "jointhaz/detail/simd/elementary.hpp"

namespace jointhaz::detail {

/// A log-density below this has overflowed: the data are impossible there.
inline constexpr double impossible = -1e270;

class mode_search {
 public:
  /// Precisions: the squared step, in standard deviations, at which a search ends.
  static constexpr double rough = 1e-4;
  static constexpr double exact = 1e-13;

  explicit mode_search(const normal_integrand& f)
      : spread{f.dimensions(), f.dimensions()},
        f_{f},
        predictors_{f.shape.predictors},
        curvature_{f.dimensions(), f.dimensions()},
        trial_spread_{f.dimensions(), f.dimensions()},
        trial_{f.dimensions()},
        step_{f.dimensions()},
        spare_{f.dimensions()} {}

  /// Newton's method from `at`, shortening any step that goes down, until the squared step in standard deviations is
  /// below `precision`. It leaves the mode in `at`. Each lane's result depends on that lane alone.
  void find(slice<block> at, double precision) {
    assign(predictors_, f_.centre);
    const slice<block> trial = trial_;
    const slice<block> step = step_;
    assign(trial, at);
    block decrement;
    block value = newton_step(trial, step, decrement);
    began_far_off = ~(value > far_below);
    if (any(began_far_off)) {
      look_around(trial, value);
      assign(at, trial);
      value = newton_step(trial, step, decrement);
    }
    height = value;
    assign(spread.entries(), trial_spread_.entries());
    lane_mask searching = value > impossible;
    stalled = lane_mask{};
    block shortening = 1.0;
    block retained = backtracking;  // Of a step that goes down. A stretched one falls back to Newton's.
    for (int steps = 0; steps < max_steps && any(searching); ++steps) {
      const block slack = relative_rounding * (1.0 + absolute(height)) + get_cancellation_error();
      const lane_mask rose = searching & (value >= height - slack) & (decrement < -impossible);
      const lane_mask arrived = rose & (decrement < precision * larger(inverse_of_large * absolute(value), 1.0));
      height = select(rose, value, height);
      for (Index k = 0; k < spread.entries().size(); ++k) {
        spread.entries()[k] = select(rose, trial_spread_.entries()[k], spread.entries()[k]);
      }
      const block stretch =
          f_.shape.is_bent ? smaller(longest_bent_step / get_length(step), 1.0) : stretch_for(decrement, trial);
      if (any(searching & ~rose)) retained = smaller(retained, get_max_retained(at, trial));
      for (Index d = 0; d < f_.dimensions(); ++d) {
        const block shorter = at[d] + retained * (trial[d] - at[d]);
        const block onward = trial[d] + stretch * step[d];
        at[d] = select(arrived, onward, select(rose, trial[d], at[d]));
        trial[d] = select(rose, onward, select(searching, shorter, at[d]));
      }
      shortening = select(rose, 1.0, backtracking * shortening);
      retained = select(rose & (stretch > 1.0), 1.0 / stretch, backtracking);
      stalled = stalled | (searching & (shortening < shortest_step));
      searching = searching & ~(arrived | stalled);
      if (any(searching)) value = newton_step(trial, step, decrement);
    }
    stalled = stalled | searching;
  }

  /// The relative error of the integrand itself, near the mode.
  [[nodiscard]] block rounding() const {
    constexpr double share = 1e-13;  // Of its logarithm.
    return share * absolute(height) + get_cancellation_error();
  }

  block height;         // The log-integrand at the mode. At or below `impossible` where no possible point was found.
  block_matrix spread;  // Upper triangular; times its transpose it is the inverse curvature at the mode.
  lane_mask stalled;    // The search ended against a wall. `at` is the highest point that it saw.
  lane_mask began_far_off;

 private:
  static constexpr int max_steps = 100;
  static constexpr double relative_rounding = 1e-12;  // Of the log-integrand.
  static constexpr double inverse_of_large = 1e-6;  // Of a log-integrand beyond which the precision is relative to it.
  static constexpr double backtracking = 0.25;      // What is kept of a step that went down.
  static constexpr double shortest_step = 1e-6;     // As a share of Newton's.
  static constexpr Index max_diagonal_dimensions = 6;
  static constexpr double far_below = -1e6;
  static constexpr double longest_bent_step = 1.5;  // In the prior's standard deviations.
  /// The prior makes every pivot at least 1 where the terms are concave. Elsewhere this keeps the step uphill.
  static constexpr double least_pivot = 0.05;

  /// The log-density of a large count is a difference of terms, such as y eta and exp(eta), that are at least as large
  /// as its curvature. This estimates their rounding error from the largest pivot of the curvature.
  [[nodiscard]] block get_cancellation_error() const {
    constexpr double error_per_curvature = 4e-15;
    constexpr double max_error = 1e-4;
    block min_scale = 1.0;
    for (Index d = 0; d < f_.dimensions(); ++d) min_scale = smaller(min_scale, spread(d, d));
    return error_per_curvature / larger(square(min_scale), error_per_curvature / max_error);
  }

  [[nodiscard]] static block get_length(slice<const block> x) { return root(larger(dot(x, x), least_positive)); }

  /// Far below the mode of a large count, Newton's step is as long as the count. So a step that went down is at once
  /// cut to a length that is plausible under the prior.
  [[nodiscard]] block get_max_retained(slice<const block> at, slice<const block> trial) {
    constexpr double max_length = 16;  // In the prior's standard deviations, beyond the distance from the origin.
    assign(spare_, trial);
    add_multiple(spare_, -1.0, at);
    return (max_length + get_length(at)) / get_length(spare_);
  }

  /// Far above the mode a term like -exp(x) outweighs the prior, the decrement is its size, and a Newton step lowers x
  /// by only 1. So the step is stretched by the logarithm of how far it outweighs the prior.
  [[nodiscard]] static block stretch_for(const block& decrement, slice<const block> z) {
    const block excess = decrement / (1.0 + dot(z, z));
    if (!any(excess > 20.0)) return 1.0;
    return larger(lane_log(clamped(excess, 1, 1e300)) - 2.0, 1.0);
  }

  [[nodiscard]] block value_at(slice<const block> z, derivatives wanted) {
    f_.move_to(f_.centre, f_.loadings, z, wanted, predictors_);
    return f_.value_of_terms() - 0.5 * dot(z, z);
  }

  [[nodiscard]] bool has_all_diagonals() const { return f_.dimensions() <= max_diagonal_dimensions; }

  [[nodiscard]] Index count_directions() const {
    Index count = 1;
    for (Index d = 0; d < f_.dimensions() && d < max_diagonal_dimensions; ++d) count *= 3;
    return has_all_diagonals() ? count : 3 * f_.dimensions() + count;
  }

  /// Each coordinate is -distance, 0 or distance. With all the diagonals, the direction's digits in base 3 say which.
  /// Otherwise the axes come first, and then diagonals chosen by a hash.
  void set_direction(Index direction, double distance, slice<block> z) const {
    Index digits = direction;
    for (Index d = 0; d < z.size(); ++d, digits /= 3) {
      Index digit = digits % 3;
      if (!has_all_diagonals() && direction < 3 * z.size()) {
        digit = d == direction / 3 ? direction % 3 : 1;
      } else if (!has_all_diagonals()) {
        digit = static_cast<Index>(hashed(0, static_cast<std::uint64_t>(direction * z.size() + d)) % 3);
      }
      z[d] = distance * static_cast<double>(digit - 1);
    }
  }

  /// Where the start is all but impossible, as for survival to a far horizon under a rising marker, its derivatives
  /// say little. This tries the origin, and the axes at growing distances, with the diagonals.
  void look_around(slice<block> best, block& best_value) {
    constexpr double farthest = 32;
    const Index directions = count_directions();
    best_value = select(best_value > impossible, best_value, impossible);
    for (double distance = 1; distance <= farthest; distance *= 2) {
      const lane_mask lost = best_value <= far_below;
      if (!any(lost)) break;
      for (Index direction = 0; direction < directions; ++direction) {
        const slice<block> z = spare_;
        set_direction(direction, distance, z);
        const block value = value_at(z, derivatives::none);
        const lane_mask higher = lost & (value > best_value);
        best_value = select(higher, value, best_value);
        for (Index d = 0; d < f_.dimensions(); ++d) best[d] = select(higher, z[d], best[d]);
      }
    }
  }

  /// Returns the log-integrand at z. Sets Newton's step, its squared length in standard deviations, and trial_spread_.
  block newton_step(slice<const block> z, slice<block> step, block& decrement) {
    const block value = value_at(z, derivatives::second_in_effects);
    for (Index i = 0; i < f_.dimensions(); ++i) {
      step[i] = -z[i];
      fill(curvature_.row(i), 0);
      curvature_(i, i) = 1.0;
    }
    for (const placed_term& one : f_.terms) add_term(one, step);
    set_inverse_factor(curvature_, least_pivot, trial_spread_);
    decrement = solve_in_place(trial_spread_, step);
    return value;
  }

  void add_term(const placed_term& one, slice<block> gradient) {
    const block unit = 1.0;
    second_.resize(packed(one.size, 0));
    one.density->weighted_curvature({&unit, 1}, second_);
    f_.for_each_random_predictor([&](Index k) {
      if (!one.holds(k)) return;
      block slope;
      one.density->gradient(k - one.first, {&slope, 1});
      add_multiple(gradient, slope, f_.loadings.row(k));
      const slice<block> row = spare_;
      fill(row, 0);
      f_.for_each_random_predictor([&](Index l) {
        if (one.holds(l)) add_multiple(row, second_[packed(k - one.first, l - one.first)], f_.loadings.row(l));
      });
      for (Index i = 0; i < f_.dimensions(); ++i) {
        add_multiple(curvature_.row(i), -f_.loadings(k, i), row.part(0, i + 1));
      }
    });
  }

  const normal_integrand& f_;
  block_vector predictors_;
  block_vector second_;
  block_matrix curvature_;
  block_matrix trial_spread_;
  block_vector trial_;
  block_vector step_;
  block_vector spare_;
};

/// The same, with a point that a grid can take.
class mode_finder : public mode_search {
 public:
  explicit mode_finder(const normal_integrand& f) : mode_search{f}, dimensions_{f.dimensions()} {}

  void find(double precision) { mode_search::find({at.data(), dimensions_}, precision); }

  block_point at;  // Where to start, and then the mode.

 private:
  Index dimensions_;
};

}  // namespace jointhaz::detail
