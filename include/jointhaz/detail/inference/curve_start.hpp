// Where a fit starts the parameters of a nonlinear curve.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// Least squares of one curve through all subjects' working values, by Levenberg and Marquardt's method. A weak pull
/// towards the user's values keeps it from running off where the average curve lacks a feature that subjects have.
///
/// The pull needs a scale for each parameter. Far from the data only its size is to be had. Near them it is how far the
/// curve stays straight in that parameter, so the result does not depend on the units.
class curve_start {
 public:
  /// `subject_counts` weighs the subjects.
  curve_start(const study& data, Index marker, const Eigen::ArrayXd& subject_counts)
      : data_{data},
        subject_counts_{subject_counts},
        marker_{data.design->markers[marker]},
        table_{data.measurements[marker]},
        curve_{*marker_.curve->formula} {
    for (Index row = 0; row < subject_counts.size(); ++row)
      visit_count_ += subject_counts[row] * static_cast<double>(table_.first[row + 1] - table_.first[row]);
    const std::vector<curve_parameter>& given = marker_.model.curve->parameters();
    means = zeros(std::ssize(given));
    for (Index k = 0; k < means.size(); ++k) means[k] = nth(given, k).start;
    if (const Index row = sums_at(means).first_failure; row != none) {
      const bool is_mended = search_axes(false);
      if (!is_mended) refuse(row);
    }
    VectorXd first = means;
    VectorXd scales = get_scales(first);
    normal_equations now = descend(first, scales);
    if (is_saturated(now)) {
      means = first;
      static_cast<void>(search_axes(true));
      first = means;
      scales = get_scales(first);
      now = descend(first, scales);
    }
    for (int round = 0; round < rescalings; ++round) {
      for (Index k = 0; k < scales.size(); ++k) {
        if (now.straight_range(k) > 0) scales[k] = std::max(now.straight_range(k), std::abs(means[k] - first[k]));
      }
      now = descend(first, scales);
    }
    // The noise takes a quarter of the variance about the curve, and the parameters share the other three equally.
    // No spread exceeds half the move over which the curve stays straight.
    noise = now.squares / count() / 4;
    for (Index k = 0; k < means.size(); ++k) {
      const double equal_share = std::sqrt(3 * noise * count() / (now.gram(k, k) * static_cast<double>(means.size())));
      spreads.push_back(std::min(equal_share, 0.5 * (now.straight_range(k) > 0 ? now.straight_range(k) : scales[k])));
    }
  }

  VectorXd means;
  list<double> spreads;  // A standard deviation for each parameter's random effect.
  double noise;          // A quarter of the variance about the curve.

 private:
  static constexpr int max_steps = 60;
  static constexpr int rescalings = 4;
  static constexpr double pull_weight = 30;  // A move by a parameter's scale costs this much, in chi-squared.

  struct normal_equations {
    MatrixXd gram;
    VectorXd right;
    VectorXd bends;  // The sum of the squares of each second derivative.
    double squares = 0;
    Index first_failure = none;  // The subject at whose visit the curve had no value.

    /// The move in a parameter over which the curve's slope in it changes by its own size. It is infinite for one that
    /// enters linearly, and NaN for one that has no effect.
    [[nodiscard]] double straight_range(Index k) const { return std::sqrt(gram(k, k) / bends[k]); }
  };

  [[nodiscard]] double count() const { return visit_count_; }

  [[nodiscard]] static VectorXd get_scales(VectorXd values) {
    for (Index k = 0; k < values.size(); ++k) values[k] = std::max(std::abs(values[k]), 1.0);
    return values;
  }

  /// Whether some parameter has no effect, as after an overflow within the curve. One that moves a jump never has any.
  [[nodiscard]] bool is_saturated(const normal_equations& sums) const {
    const curve_design& places = *marker_.curve;
    for (Index k = 0; k < means.size(); ++k) {
      if (sums.gram(k, k) == 0 &&
          std::ranges::count(places.formula->switch_variables, places.means[k] - places.first) == 0)
        return true;
    }
    return false;
  }

  /// Moves the means to the least of the squares and the pull, and returns the sums there.
  [[nodiscard]] normal_equations descend(const VectorXd& first, const VectorXd& scales) {
    constexpr double least_gain = 1e-4;
    constexpr double damping_after_gain = 0.25;
    constexpr double damping_after_loss = 8;
    const auto pull_cost = [&](const VectorXd& at) {
      double sum = 0;
      for (Index k = 0; k < at.size(); ++k) sum += pull_weight * std::pow((at[k] - first[k]) / scales[k], 2);
      return sum;
    };
    normal_equations now = sums_at(means);
    double damping = 1;
    for (int steps = 0; steps < max_steps; ++steps) {
      VectorXd next = means;
      add_multiple(next, 1, step(now, first, scales, damping));
      normal_equations there = sums_at(next);
      const double gain = (1 - there.squares / now.squares) * count() + pull_cost(means) - pull_cost(next);
      damping *= gain > 0 ? damping_after_gain : damping_after_loss;
      if (gain > 0) {
        means = std::move(next);
        now = std::move(there);
      }
      if (std::abs(gain) < least_gain) break;
    }
    return now;
  }

  /// For values at which the curve overflows, as with rates for the wrong unit of time. It takes the best of some long
  /// moves in one parameter or in all, for as long as that gains much. Returns whether the curve is then finite.
  [[nodiscard]] bool search_axes(bool skips_saturated) {
    constexpr double enough_gain = 0.95;
    double least = infinity<double>();
    for (Index round = 0; round < 4 * means.size(); ++round) {
      const VectorXd from = means;
      const double before = least;
      for (const double move : {-1, 1, -2, 2, -4, 4, -8, 8}) {
        for (Index axis = 0; axis <= from.size(); ++axis) {
          VectorXd next = from;
          const bool moves_all = axis == from.size();
          for (Index k = 0; k < next.size(); ++k) next[k] += moves_all || k == axis ? move : 0;
          const normal_equations there = sums_at(next);
          if (!(there.squares < enough_gain * least) || (skips_saturated && is_saturated(there))) continue;
          least = there.squares;
          means = std::move(next);
        }
      }
      if (least == before) break;
    }
    return is_finite(least);
  }

  [[nodiscard]] VectorXd step(const normal_equations& now, const VectorXd& first, const VectorXd& scales,
                              double damping) const {
    MatrixXd gram = now.gram;
    VectorXd right = now.right;
    for (Index k = 0; k < right.size(); ++k) {
      const double pull = pull_weight * now.squares / count() / std::pow(scales[k], 2);
      gram(k, k) = (gram(k, k) + pull) * (1 + damping);
      right[k] -= pull * (means[k] - first[k]);
    }
    return factor_in_place(gram) ? solve_factored(gram, std::move(right)) : zeros(right.size());
  }

  [[nodiscard]] normal_equations sums_at(const VectorXd& p) {
    const curve_design& places = *marker_.curve;
    normal_equations sums{zeros(p.size(), p.size()), zeros(p.size()), zeros(p.size())};
    block_vector coefficients{marker_.coefficients.size};
    for (Index k = 0; k < p.size(); ++k) coefficients[places.means[k]] = p[k];
    block_vector slopes{p.size()};
    for (Index first = 0, row = 0; first < table_.values.size(); first += lanes) {
      block t;
      block y;
      block root_weights = 0.0;
      block rows;
      for (Index lane = 0; lane < lanes; ++lane) {
        const Index i = std::min(first + lane, table_.values.size() - 1);
        while (table_.first[row + 1] <= i) ++row;
        rows[lane] = static_cast<double>(row);
        t[lane] = table_.times[i];
        y[lane] = working_value(marker_.model.family, table_.values[i]);
        root_weights[lane] = i == first + lane ? std::sqrt(subject_counts_[row]) : 0;
        for (const auto [coefficient, covariate] : data_.design->given_coefficients) {
          if (marker_.coefficients.holds(coefficient))
            coefficients[coefficient - marker_.coefficients.first][lane] = data_.summaries(covariate, row);
        }
      }
      curve_.set_inputs(coefficients.all().from(places.first));
      curve_.evaluate(t, 2);
      const block residual = root_weights * (y - coefficients[0] - curve_.value());
      for (Index k = 0; k < p.size(); ++k)
        slopes[k] = places.means[k] == 0 ? root_weights : root_weights * curve_.slope(places.means[k] - places.first);
      const lane_mask fails = ~(square(residual) + dot(slopes, slopes) < infinity<double>());
      if (any(fails)) {
        const auto failure = static_cast<Index>(smallest_of(select(fails, rows, infinity<double>())));
        return {{}, {}, {}, infinity<double>(), failure};
      }
      sums.squares += sum_of(square(residual));
      for (Index k = 0; k < p.size(); ++k) {
        sums.right[k] += sum_of(slopes[k] * residual);
        if (const Index own = places.means[k] - places.first; places.means[k] != 0)
          sums.bends[k] += sum_of(square(root_weights * curve_.bend(own, own)));
        for (Index l = 0; l <= k; ++l) sums.gram(l, k) += sum_of(slopes[k] * slopes[l]);
      }
    }
    return sums;
  }

  [[noreturn]] void refuse(Index row) const {
    fail("nonlinear_curve", "at and around its starting values, the curve", marker_.model.name.empty() ? "" : " of ",
         marker_.model.name, " or its derivative is not finite at some visit (", label(data_.people, row), ")");
  }

  const study& data_;
  const Eigen::ArrayXd& subject_counts_;
  double visit_count_ = 0;  // With the weights.
  const marker_design& marker_;
  const measurement_table& table_;
  lane_curve curve_;
};

}  // namespace jointhaz::detail
