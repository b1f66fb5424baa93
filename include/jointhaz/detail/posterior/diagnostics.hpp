// R-hat and effective sizes, as defined by Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/core/list.hpp"
#include "jointhaz/detail/inference/distributions.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"
#include "jointhaz/detail/posterior/sample_statistics.hpp"

namespace jointhaz::detail {

struct mixing {
  double r_hat;
  double bulk_ess;
  double tail_ess;
};

/// For any quantity with so many draws, one chain after another. One that never moves has an infinite R-hat.
class mixing_judge {
 public:
  mixing_judge(Index draws, Index chains) : draws_{draws}, chains_{chains}, half_{draws / chains / 2} {
    const Index size = 2 * chains * half_;
    scores_ = zeros(2 * size - 1);
    for (Index k = size; k < scores_.size(); ++k) {  // Blom's, for every whole and half rank.
      scores_[k] = normal_half_width("r_hat", static_cast<double>(k + 1 - size) / (static_cast<double>(size) + 0.25));
      scores_[2 * size - 2 - k] = -scores_[k];
    }
  }

  [[nodiscard]] mixing operator()(const double* x) const {
    constexpr double tail = 0.05;
    const list<double> sorted = sorted_copy(x, draws_);
    const MatrixXd split = halves(x);
    const half_chains bulk{normal_scores(split)};
    MatrixXd other = split;
    const double median = sorted_quantile(sorted, 0.5);
    for (Index k = 0; k < split.size(); ++k) other.data()[k] = std::abs(split.data()[k] - median);
    mixing result{std::max(bulk.r_hat(), half_chains{normal_scores(other)}.r_hat()), bulk.effective_size(),
                  infinity<double>()};
    for (const double probability : {tail, 1 - tail}) {
      const double limit = sorted_quantile(sorted, probability);
      for (Index k = 0; k < split.size(); ++k) other.data()[k] = split.data()[k] <= limit ? 1 : 0;
      result.tail_ess = std::min(result.tail_ess, half_chains{other}.effective_size());
    }
    return result;
  }

 private:
  /// A column for each.
  class half_chains {
   public:
    explicit half_chains(MatrixXd values) : centred_{std::move(values)}, length_{static_cast<double>(centred_.rows())} {
      VectorXd means(centred_.cols());
      for (Index j = 0; j < means.size(); ++j) {
        means[j] = mean_of(column(centred_, j), centred_.rows());
        for (Index i = 0; i < centred_.rows(); ++i) centred_(i, j) -= means[j];
      }
      within_ = autocovariance(0) * length_ / (length_ - 1);
      total_ = autocovariance(0) + variance_of(means.data(), means.size());
    }

    [[nodiscard]] double r_hat() const { return within_ > 0 ? std::sqrt(total_ / within_) : infinity<double>(); }

    /// Geyer's initial monotone sequence: the autocorrelations are summed in pairs while those are positive.
    [[nodiscard]] double effective_size() const {
      constexpr Index longest_lag = 5000;  // It bounds the time for chains that are far from mixed.
      if (!(within_ > 0)) return 0;
      const auto correlation = [&](Index lag) { return lag == 0 ? 1 : 1 - (within_ - autocovariance(lag)) / total_; };
      double time = -1;
      double least = infinity<double>();
      for (Index lag = 0;; lag += 2) {
        const double even = correlation(lag);
        const double pair = even + correlation(lag + 1);
        if (!(pair > 0) || lag >= std::min(centred_.rows() - 5, longest_lag)) {
          time += pair >= 0 ? even : std::max(even, 0.0);
          break;
        }
        least = std::min(least, pair);
        time += 2 * least;
      }
      const auto size = static_cast<double>(centred_.size());
      return size / std::max(time, 1 / std::log10(size));
    }

   private:
    [[nodiscard]] double autocovariance(Index lag) const {
      double sum = 0;
      for (Index j = 0; j < centred_.cols(); ++j)
        sum += dot(column(centred_, j), column(centred_, j) + lag, centred_.rows() - lag);
      return sum / static_cast<double>(centred_.size());
    }

    MatrixXd centred_;
    double length_;
    double within_ = 0;
    double total_ = 0;
  };

  /// A chain of odd length loses its middle draw.
  [[nodiscard]] MatrixXd halves(const double* x) const {
    const Index length = draws_ / chains_;
    MatrixXd result(half_, 2 * chains_);
    for (Index j = 0; j < result.cols(); ++j)
      std::copy_n(x + j / 2 * length + j % 2 * (length - half_), half_, column(result, j));
    return result;
  }

  /// Ties share their mean rank.
  [[nodiscard]] MatrixXd normal_scores(const MatrixXd& values) const {
    const double* x = values.data();
    const list<Index> order = rising_order(x, values.size());
    MatrixXd result(values.rows(), values.cols());
    for (Index first = 0, end = 0; first < order.size(); first = end) {
      while (end < order.size() && x[order[end]] == x[order[first]]) ++end;
      for (Index k = first; k < end; ++k) result.data()[order[k]] = scores_[first + end - 1];
    }
    return result;
  }

  Index draws_;
  Index chains_;
  Index half_;
  VectorXd scores_;
};

}  // namespace jointhaz::detail
