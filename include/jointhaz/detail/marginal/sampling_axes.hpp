// The coordinates in which an integrand is sampled, z = mode + spread x, and its terms to second order at the mode.
// docs/derivations.md describes them, under "Sampling".
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "jointhaz/detail/marginal/integrand.hpp"
#include "jointhaz/detail/marginal/lattice.hpp"

namespace jointhaz::detail {

/// A *slope* is a term's derivative in one of its predictors. Those of the scored terms are numbered as the predictors
/// are, and those of any others follow in a second run.
class sampling_axes {
 public:
  explicit sampling_axes(const normal_integrand& f)
      : mode{f.dimensions()},
        spread{f.dimensions(), f.dimensions()},
        directions{f.shape.predictors, f.dimensions()},
        slopes{count_slopes(f)},
        curvature{slopes.size(), f.shape.predictors},
        jacobian{slopes.size(), f.dimensions()},
        lightness{f.dimensions()},
        f_{f},
        origin_{f.shape.predictors},
        predictors_{f.shape.predictors},
        turn_{f.dimensions(), f.dimensions()},
        spare_{f.dimensions()},
        scales_{f.dimensions()},
        skews_{f.dimensions()} {}

  /// Call after setting `mode`, with the entries of the triangular spread there.
  void place(slice<const block> triangular) {
    assign(spread.entries(), triangular);
    log_volume = 0.0;
    for (Index d = 0; d < mode.size(); ++d) log_volume += floored_log(spread(d, d));
    f_.change_coordinates(mode, spread, origin_, directions);
    assign(predictors_, origin_);
    expand_terms();
    turn_to_terms();
    measure_skews();
  }

  /// Sets the gradient and minus the Hessian, in x at the mode, of the log-prior plus the concave terms.
  void expand_concave_part(slice<block> gradient, block_matrix& precision) const {
    fill(gradient, 0);
    fill(precision.entries(), 0);
    const auto add = [&](slice<const block> loadings, const block& slope, double sign, slice<const block> derivative) {
      add_multiple(gradient, slope, loadings);
      for (Index d = 0; d < mode.size(); ++d) add_multiple(precision.row(d), sign * loadings[d], derivative);
    };
    for (Index d = 0; d < mode.size(); ++d) add(spread.row(d), -mode[d], 1, spread.row(d));
    for (const placed_term& term : f_.terms) {
      for (Index k = 0; k < term.size && term.density->is_concave(); ++k)
        add(directions.row(term.first + k), slopes[first_slope(term) + k], -1, jacobian.row(first_slope(term) + k));
    }
  }

  /// Moves the terms to x, and returns the log-integrand there.
  block move_to(slice<const block> x, derivatives wanted) {
    f_.move_to(origin_, directions, x, wanted, predictors_);
    block squares = 0.0;
    for (Index d = 0; d < mode.size(); ++d) squares += square(mode[d] + dot(x, spread.row(d)));
    return f_.value_of_terms() - 0.5 * squares;
  }

  /// Calls use(number, value) for each slope, where the terms now are.
  template <class Use>
  void for_each_slope(const Use& use) const {
    for (const placed_term& one : f_.terms) {
      for (Index k = 0; k < one.size; ++k) {
        block slope;
        one.density->gradient(k, {&slope, 1});
        use(first_slope(one) + k, slope);
      }
    }
  }

  /// Sets x, for which the integrand is closer to normal in y, and its mirror image for -y. Returns the logarithms of
  /// their Jacobians.
  [[gnu::flatten]] std::pair<block, block> skew(slice<const block> y, slice<block> x, slice<block> mirrored) const {
    log_product jacobian_here;
    log_product jacobian_mirrored;
    for (Index d = 0; d < y.size(); ++d) {
      const block radius = root(multiply_add(y[d], y[d], bend_width * bend_width));
      const block even = skews_[d] * (radius - bend_width);
      const block tilt = skews_[d] * y[d] / radius;
      x[d] = even + scales_[d] * y[d];
      mirrored[d] = even - scales_[d] * y[d];
      jacobian_here.multiply(scales_[d] + tilt);
      jacobian_mirrored.multiply(scales_[d] - tilt);
    }
    return {jacobian_here.value(), jacobian_mirrored.value()};
  }

  block_vector mode;
  block_matrix spread;
  block_matrix directions;  // The predictors' loadings on x.
  block log_volume;         // log det spread.
  block height;             // The log-integrand at the mode.
  block_vector slopes;      // At the mode,
  block_matrix curvature;   // with their derivatives in the predictors,
  block_matrix jacobian;    // and in x.
  block_vector lightness;   // Of each axis's tails, for the lattice.

 private:
  static constexpr double bend_width = 2;  // In y. Beyond it the map to x is nearly straight.

  [[nodiscard]] static Index count_slopes(const normal_integrand& f) {
    const bool are_scored = std::all_of(f.terms.begin(), f.terms.end(), [](const auto& one) { return one.is_scored; });
    return (are_scored ? 1 : 2) * f.shape.predictors;
  }

  [[nodiscard]] Index first_slope(const placed_term& one) const {
    return one.first + (one.is_scored ? 0 : f_.shape.predictors);
  }

  void expand_terms() {
    fill(spare_, 0);
    height = move_to(spare_, derivatives::second);
    for_each_slope([&](Index k, const block& slope) { slopes[k] = slope; });
    fill(jacobian.entries(), 0);
    const block unit = 1.0;
    for (const placed_term& one : f_.terms) {
      packed_.resize(packed(one.size, 0));
      one.density->weighted_curvature({&unit, 1}, packed_);
      for (Index k = 0; k < one.size; ++k) {
        for (Index l = 0; l < one.size; ++l) {
          curvature(first_slope(one) + k, one.first + l) = packed_[packed(k, l)];
          add_multiple(jacobian.row(first_slope(one) + k), packed_[packed(k, l)], directions.row(one.first + l));
        }
      }
    }
  }

  /// A term departs from a quadratic mostly along the gradient of its first slope, such as that of a cumulative
  /// hazard, and a lattice is best for what depends on few axes. So the axes follow each term's slopes in turn.
  /// They then owe nothing to the pivots of the projection, and move smoothly with the parameters. A curve's
  /// slopes turn too fast with them, so under one the axes follow the predictors alone.
  void turn_to_terms() {
    fill(turn_.entries(), 0);
    block count = 0.0;
    for (const placed_term& one : f_.terms) {
      f_.for_each_random_predictor([&](Index k) {
        if (one.holds(k) && !f_.shape.has_curve) offer_axis(jacobian.row(first_slope(one) + k - one.first), count);
      });
    }
    f_.for_each_random_predictor([&](Index k) { offer_axis(directions.row(k), count); });
    for (Index d = 0; d < mode.size(); ++d) offer_axis(spread.row(d), count);
    for (block_matrix* matrix : {&spread, &directions, &jacobian}) {
      for (Index i = 0; i < matrix->rows(); ++i) {
        for (Index d = 0; d < mode.size(); ++d) spare_[d] = dot(matrix->row(i), turn_.row(d));
        assign(matrix->row(i), spare_);
      }
    }
  }

  /// One step of Gram-Schmidt, in the lanes where the vector is independent of the `count` axes so far.
  void offer_axis(slice<const block> vector, block& count) {
    constexpr double least_share = 1e-10;  // Of its squared length.
    const auto size = static_cast<double>(mode.size());
    if (all(count >= size)) return;
    assign(spare_, vector);
    for (int pass = 0; pass < 2; ++pass) {  // The second removes the rounding of the first.
      for (Index d = 0; d < mode.size(); ++d) add_multiple(spare_, -dot(spare_, turn_.row(d)), turn_.row(d));
    }
    const block left = dot(spare_, spare_);
    const lane_mask is_new = (left > larger(least_share * dot(vector, vector), 1e-280)) & (count < size);
    scale(spare_, 1.0 / root(left));
    for (Index d = 0; d < mode.size(); ++d) {
      const lane_mask is_next = is_new & (absolute(count - static_cast<double>(d)) < 0.5);
      for (Index j = 0; j < mode.size() && any(is_next); ++j) turn_(d, j) = select(is_next, spare_[j], turn_(d, j));
    }
    count += indicator(is_new);
  }

  /// On each side of each axis, finds the normal curve that falls as far as the integrand has at a probe.
  void measure_skews() {
    constexpr double probe = 2.5;
    constexpr double narrowest = 0.5;  // Standard deviations of that curve.
    constexpr double widest = 4;
    constexpr double most_skew = 0.75;  // As a share of the scale. Below 1 the map is monotone.
    const auto width_at = [&](Index d, double x) {
      fill(spare_, 0);
      spare_[d] = x;
      const block fall = height - move_to(spare_, derivatives::none);
      const block width = probe / root(2.0 * larger(fall, 1e-6));
      return select(width > narrowest, smaller(width, widest), narrowest);
    };
    block_vector lopsidedness{mode.size()};
    const double bend = std::hypot(probe, bend_width) - bend_width;
    for (Index d = 0; d < mode.size(); ++d) {
      const block right = width_at(d, probe);
      const block left = width_at(d, -probe);
      lopsidedness[d] = (right - left) / (right + left);
      scales_[d] = 0.5 * (right + left);
    }
    widen(lopsidedness);
    for (Index d = 0; d < mode.size(); ++d)
      skews_[d] = scales_[d] * clamped(lopsidedness[d] * (probe / bend), -most_skew, most_skew);
  }

  /// Where a lopsided term levels off it stops confining any of its axes, though a probe along one alone may not show
  /// that. So each axis is widened, and given heavier tails, by its own lopsidedness and that of the terms that bend
  /// it.
  void widen(const block_vector& lopsidedness) {
    constexpr double tail_growth = 200;
    constexpr double widening = 2;
    constexpr double coupling = 2;
    block_vector risks{mode.size()};
    for (Index d = 0; d < mode.size(); ++d) risks[d] = square(lopsidedness[d]);
    for (const placed_term& one : f_.terms) {
      const slice<block> shares = spare_;  // The term's, in the curvature along each axis.
      block own = 0.0;
      for (Index d = 0; d < mode.size(); ++d) {
        shares[d] = 0.0;
        for (Index k = 0; k < one.size; ++k)
          shares[d] -= directions(one.first + k, d) * jacobian(first_slope(one) + k, d);
        shares[d] = clamped(shares[d], 0, 1);
        own += shares[d] * square(lopsidedness[d]);
      }
      add_multiple(risks, coupling * own, shares);
    }
    for (Index d = 0; d < mode.size(); ++d) {
      lightness[d] = 1.0 / (1.0 + tail_growth * risks[d]);
      scales_[d] *= 1.0 + widening * smaller(risks[d], 1 / widening);
    }
  }

  const normal_integrand& f_;
  block_vector origin_;  // The predictors at the mode.
  block_vector predictors_;
  block_vector packed_;
  block_matrix turn_;  // Each row is a new axis, in the old ones.
  block_vector spare_;
  block_vector scales_;
  block_vector skews_;
};

}  // namespace jointhaz::detail
