// Where a fit starts the parameters of a marker that is linear in its coefficients.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// Solves a positive semi-definite system. A small ridge takes care of a singular one.
[[nodiscard]] inline VectorXd solve_with_ridge(MatrixXd& gram, VectorXd right) {
  constexpr double ridge = 1e-10;         // As a share of each diagonal entry.
  constexpr double least_entry = 1e-300;  // For a column of zeros.
  for (Index k = 0; k < gram.rows(); ++k) gram(k, k) = gram(k, k) * (1 + ridge) + least_entry;
  return factor_in_place(gram) ? solve_factored(gram, std::move(right)) : zeros(gram.rows());
}

/// One marker's mean from least squares over all visits; sigma from what each subject's own curve leaves; and the rest
/// of the variance shared among the random effects.
class marker_start {
 public:
  /// `subject_counts` weighs the subjects. With `samples_noise`, sigma is from the first few of them, which is quicker
  /// but depends on the order of the rows.
  marker_start(const study& data, Index marker, const Eigen::ArrayXd& subject_counts, bool samples_noise)
      : data_{data},
        subject_counts_{subject_counts},
        index_{marker},
        marker_{data.design->markers[marker]},
        y_{marker_.coefficients.size} {
    const index_range own = marker_.effects;
    for (const Index i : data.design->effect_coefficients.all().part(own.first, own.size)) {
      random_.push_back(i - marker_.coefficients.first);
    }
    pool();
    fit_mean();
    estimate_noise(samples_noise);
    share_variance();
  }

  double average = 0;
  double log_spread = 0;      // Of the standard deviation of all its values.
  VectorXd beta;              // On the mean's functions.
  double noise = 0;           // sigma^2.
  MatrixXd factor;            // U.
  MatrixXd effect_precision;  // A typical inverse of D, whatever the basis and the origin of time.

 private:
  [[nodiscard]] double gram(Index row, Index a, Index b) const {
    return data_.summaries(data_.gram(index_, a, b), row);
  }
  [[nodiscard]] double pooled(Index a, Index b) const { return pooled_[packed(a, b)]; }
  [[nodiscard]] double count() const { return pooled(0, 0); }

  /// All subjects' sums together, with the values centred at the overall average.
  void pool() {
    const auto centre = [&](Index row) { return data_.summaries(data_.centres[index_], row); };
    pooled_ = zeros(packed(y_ + 1, 0));
    for (Index row = 0; row < data_.people.size(); ++row) {
      const double* sums = column(data_.summaries, row) + data_.gram(index_, 0, 0);
      for (Index k = 0; k < pooled_.size(); ++k) pooled_[k] += subject_counts_[row] * sums[k];
      average += subject_counts_[row] * sums[0] * centre(row);
    }
    average /= count();
    within_squares_ = pooled(y_, y_);
    for (Index row = 0; row < data_.people.size(); ++row) {
      const double shift = centre(row) - average;
      for (Index a = 0; a < y_; ++a) pooled_[packed(a, y_)] += subject_counts_[row] * shift * gram(row, 0, a);
      pooled_[packed(y_, y_)] += subject_counts_[row] * shift * shift * gram(row, 0, 0);
    }
    log_spread = std::log(pooled(y_, y_) / count()) / 2;
  }

  void fit_mean() {
    constexpr double least_share = 1e-12;  // Of the total sum of squares. Less is rounding.
    const Index size = std::ssize(marker_.model.mean);
    MatrixXd normal(size, size);
    VectorXd right(size);
    for (Index b = 0; b < size; ++b) {
      right[b] = pooled(b, y_);
      for (Index a = 0; a < size; ++a) normal(a, b) = pooled(a, b);
    }
    beta = solve_with_ridge(normal, right);
    variance_ = std::max(pooled(y_, y_) - dot(beta, right), least_share * pooled(y_, y_)) / count();
  }

  /// The sum of squares that a subject's own random curve leaves of their residuals from the mean.
  [[nodiscard]] double own_squares(Index row, MatrixXd& normal, VectorXd& right) const {
    const auto with_residual = [&](Index a) {
      double sum = gram(row, a, y_);
      for (Index b = 0; b < beta.size(); ++b) sum -= beta[b] * gram(row, a, b);
      return sum;
    };
    double squares = with_residual(y_);
    for (Index b = 0; b < beta.size(); ++b) squares -= beta[b] * with_residual(b);
    for (Index j = 0; j < random_.size(); ++j) {
      right[j] = with_residual(random_[j]);
      for (Index i = 0; i <= j; ++i) normal(i, j) = gram(row, random_[i], random_[j]);
    }
    return squares - dot(right, solve_with_ridge(normal, right));
  }

  /// A sample of subjects is enough, as long as any with an outlier that would outweigh it are counted too.
  void estimate_noise(bool samples_noise) {
    constexpr double enough_freedom = 400;
    constexpr double outlier_share = 0.02;  // Of all subjects' squares about their own averages.
    constexpr double little_freedom = 10;
    constexpr double least_share = 1e-7;  // Of the variance about the mean.
    const auto effects = static_cast<double>(random_.size());
    double squares = 0;
    double freedom = 0;
    double sampled_freedom = 0;  // The same without the weights.
    double outlier_squares = 0;
    MatrixXd normal(random_.size(), random_.size());
    VectorXd right(random_.size());
    for (Index row = 0; row < data_.people.size(); ++row) {
      const double weight = subject_counts_[row];
      const bool is_sampled = !samples_noise || sampled_freedom < enough_freedom;
      const bool is_outlier = weight * gram(row, y_, y_) >= outlier_share * within_squares_;
      if (gram(row, 0, 0) <= effects || !(is_sampled || is_outlier)) continue;
      (is_sampled ? squares : outlier_squares) += weight * own_squares(row, normal, right);
      if (!is_sampled) continue;
      freedom += weight * (gram(row, 0, 0) - effects);
      sampled_freedom += gram(row, 0, 0) - effects;
    }
    // A few repeated visits can agree by chance, so with few of them the start leans to half the variance.
    const double guess = freedom < little_freedom ? variance_ / 2 : 0;
    noise =
        std::clamp((squares + guess) / (freedom + 1) + outlier_squares / count(), least_share * variance_, variance_);
  }

  /// The effects start independent at time 0, or where the visits begin if that is far from it.
  void share_variance() {
    constexpr double least_random_share = 0.25;  // Of the variance about the mean.
    constexpr double far_from_zero = 2;          // A function's mean over the visits, in its standard deviations.
    constexpr double least_spread = 1e-6;        // As a share of that mean. Less is rounding.
    const Index effects = random_.size();
    const double random_variance = std::max(variance_ - noise, least_random_share * variance_);
    factor = zeros(effects, effects);
    effect_precision = zeros(effects, effects);
    factor(0, 0) = std::sqrt(random_variance / 1.5);  // The intercept takes two thirds, and the others share a half.
    for (Index j = 0; j < effects; ++j) {
      for (Index i = 0; i < effects; ++i) {
        effect_precision(i, j) =
            pooled(random_[i], random_[j]) / count() * static_cast<double>(effects) / random_variance;
      }
      if (j == 0) continue;
      const double mean = pooled(0, random_[j]) / count();
      const double spread = std::sqrt(std::max(pooled(random_[j], random_[j]) / count() - mean * mean, 0.0));
      const bool starts_late = std::abs(mean) > far_from_zero * spread && spread > least_spread * std::abs(mean);
      const double origin = starts_late ? mean - std::copysign(spread, mean) : 0;
      const double size = std::hypot(mean - origin, spread);
      factor(j, j) = size > 0 ? std::sqrt(random_variance / static_cast<double>(2 * (effects - 1))) / size : 1;
      factor(0, j) = -origin * factor(j, j);
    }
  }

  const study& data_;
  const Eigen::ArrayXd& subject_counts_;
  Index index_;
  const marker_design& marker_;
  Index y_;             // The column of the values.
  list<Index> random_;  // The columns of the random functions.
  VectorXd pooled_;
  double within_squares_ = 0;
  double variance_ = 0;  // About the mean.
};

}  // namespace jointhaz::detail
