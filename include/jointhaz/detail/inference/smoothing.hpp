// The penalty on a baseline's roughness, and the choice of its weight. docs/smoothing.md derives the criterion.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <memory>
#include <vector>

#include "jointhaz/detail/inference/log_prior.hpp"
#include "jointhaz/detail/optimise/eigen_system.hpp"

namespace jointhaz::detail {

/// The weights of three consecutive coefficients in their second difference.
inline constexpr std::array<double, 3> second_difference{1.0, -2.0, 1.0};

/// The second differences of a run of x.
[[nodiscard]] inline VectorXd second_differences(const double* x, index_range run) {
  VectorXd result(run.size - 2);
  for (Index k = 0; k < result.size(); ++k) result[k] = dot(second_difference.data(), x + run.first + k, 3);
  return result;
}

/// What the data say of one baseline's second differences, to second order and with all other parameters integrated
/// out. Along their principal axes they have information h and, at 0, a score z. Their prior is N(0, 1 / lambda).
class roughness_evidence {
 public:
  /// From the maximum under the weight `lambda`, where the differences have the variances 1 / (h + lambda) and the
  /// values z / (h + lambda).
  roughness_evidence(index_range run, double lambda, const VectorXd& theta, const MatrixXd& covariance_root) {
    MatrixXd root(run.size - 2, covariance_root.cols());
    for (Index j = 0; j < root.cols(); ++j) {
      std::copy_n(second_differences(column(covariance_root, j), run).data(), root.rows(), column(root, j));
    }
    const eigen_system covariance{times_transpose(root)};
    score_ = transposed_product(covariance.vectors, second_differences(theta.data(), run));
    information_ = zeros(score_.size());
    for (Index k = 0; k < score_.size(); ++k) {
      const double precision = 1 / std::max(covariance.values[k], least_variance / lambda);
      information_[k] = std::max(precision - lambda, 0.0);
      score_[k] *= precision;
    }
  }

  /// How many of the differences the data determine under this weight.
  [[nodiscard]] double freedom(double lambda) const {
    return sum_over_axes([&](double h, double /*z*/) { return h / (h + lambda); });
  }

  /// The weight of highest marginal likelihood. If that rises for ever, one that leaves a negligible freedom.
  [[nodiscard]] double best_weight() const {
    const double total = sum_over_axes([](double h, double /*z*/) { return h; });
    const double most = std::max(total / negligible_freedom, least_weight);
    double best = most;
    for (int k = 1; most * std::pow(grid_ratio, -k) > least_weight; ++k) {
      const double lambda = most * std::pow(grid_ratio, -k);
      if (criterion(lambda) > criterion(best)) best = lambda;
    }
    double lo = std::max(best / grid_ratio, least_weight);
    double hi = std::min(best * grid_ratio, most);
    for (int k = 0; k < bisections; ++k) {
      const double middle = std::sqrt(lo * hi);
      (is_rising(middle) ? lo : hi) = middle;
    }
    return hi;
  }

 private:
  static constexpr double least_weight = 0.01;  // The differences of the log-hazard then have a prior deviation of 10.
  static constexpr double negligible_freedom = 1e-3;
  static constexpr double least_variance = 1e-15;  // As a share of the prior's. Any less is rounding.
  static constexpr double grid_ratio = 1.5;        // The criterion can have several maxima, which a grid tells apart.
  static constexpr int bisections = 30;

  template <class Term>
  [[nodiscard]] double sum_over_axes(const Term& term) const {
    double sum = 0;
    for (Index k = 0; k < score_.size(); ++k) sum += term(information_[k], score_[k]);
    return sum;
  }

  /// Twice the log of the marginal likelihood, less its value for an infinite weight.
  [[nodiscard]] double criterion(double lambda) const {
    return sum_over_axes([&](double h, double z) { return z * z / (h + lambda) - std::log1p(h / lambda); });
  }

  /// The criterion's slope in log lambda is the freedom less lambda times the squared differences.
  [[nodiscard]] bool is_rising(double lambda) const {
    return freedom(lambda) > lambda * sum_over_axes([&](double h, double z) { return std::pow(z / (h + lambda), 2); });
  }

  VectorXd information_;
  VectorXd score_;
};

/// Minus lambda / 2 times the sum of the squared second differences, for each penalised baseline of each stratum.
/// A constant has no penalty, so it is the same in all coordinates.
class roughness_penalty final : public log_prior {
 public:
  explicit roughness_penalty(const joint_design& design) : size_{design.size()} {
    for (const cause_design& cause : design.causes) {
      if (!cause.model.baseline.is_penalised()) continue;
      const Index functions = std::ssize(*cause.model.baseline.functions());
      for (Index first = 0; first < cause.baseline_size; first += functions) {
        baselines_.push_back({{cause.parameters.first + first, functions}});
      }
    }
  }

  [[nodiscard]] bool empty() const { return baselines_.empty() && priors == nullptr; }

  std::shared_ptr<const log_prior> priors;  // If there are any, they are added to it.

  /// It goes by the differences, since a heavy weight would lose the quadratic form in rounding.
  [[nodiscard]] evaluation at(const coordinates& in, const VectorXd& theta) const override {
    evaluation result{0, 0, zeros(size_), baselines_.empty() ? zeros(size_, size_) : matrix()};
    if (priors) add_evaluation(result, priors->at(in, theta));
    for (const smooth_baseline& one : baselines_) {
      const VectorXd differences = second_differences(theta.data(), one.run);
      result.value -= one.weight * dot(differences, differences) / 2;
      for (Index k = 0; k < differences.size(); ++k) {
        add_multiple(&result.gradient[one.run.first + k], -one.weight * differences[k], second_difference.data(), 3);
      }
    }
    return result;
  }

  /// Its curvature, which is empty if no baseline is penalised.
  [[nodiscard]] MatrixXd matrix() const {
    MatrixXd result = baselines_.empty() ? MatrixXd{} : zeros(size_, size_);
    for (const smooth_baseline& one : baselines_) {
      for (Index k = one.run.first; k + 2 < one.run.end(); ++k) {
        for (Index j = 0; j < 3; ++j) {
          add_multiple(&result(k, k + j), one.weight * nth(second_difference, j), second_difference.data(), 3);
        }
      }
    }
    return result;
  }

  [[nodiscard]] std::vector<double> weights() const {
    std::vector<double> result;
    result.reserve(static_cast<std::size_t>(baselines_.size()));
    for (const smooth_baseline& one : baselines_) result.push_back(one.weight);
    return result;
  }

  /// The parameters less what the penalty takes, as of the last call of `reweigh`.
  [[nodiscard]] double effective_parameters() const {
    auto count = static_cast<double>(size_);
    for (const smooth_baseline& one : baselines_) count += one.freedom - static_cast<double>(one.run.size - 2);
    return count;
  }

  /// The parameters that the priors take: the trace of their curvature times the covariance.
  [[nodiscard]] double share_of_priors(const coordinates& in, const VectorXd& theta,
                                       const MatrixXd& covariance_root) const {
    if (!priors || covariance_root.size() == 0) return 0;
    const MatrixXd curved = product(priors->at(in, theta).information, covariance_root);
    return dot(curved.data(), covariance_root.data(), curved.size());
  }

  [[nodiscard]] std::vector<std::string> in_words() const override {
    return priors ? priors->in_words() : std::vector<std::string>{};
  }

  /// Given the maximum under the present weights, moves those that are not yet the best. Returns whether any moved.
  bool reweigh(const VectorXd& theta, const MatrixXd& covariance_root) {
    bool has_moved = false;
    for (smooth_baseline& one : baselines_) {
      const roughness_evidence evidence{one.run, one.weight, theta, covariance_root};
      const double step = std::clamp(std::log(evidence.best_weight() / one.weight), -one.reach, one.reach);
      one.freedom = evidence.freedom(one.weight);
      if (std::abs(evidence.freedom(one.weight * std::exp(step)) - one.freedom) < same_freedom) continue;
      // The information moves with the weight, which could send it back and forth for ever.
      if (step * one.last_step < 0) one.reach = std::abs(step) / 2;
      one.weight *= std::exp(step);
      one.last_step = step;
      has_moved = true;
    }
    return has_moved;
  }

 private:
  static constexpr double first_weight = 10;
  static constexpr double same_freedom = 1e-3;

  struct smooth_baseline {
    index_range run;
    double weight = first_weight;
    double freedom = 0;
    double last_step = 0;                                    // In log lambda,
    double reach = std::numeric_limits<double>::infinity();  // as is the longest that is allowed next.
  };

  Index size_;
  list<smooth_baseline> baselines_;
};

}  // namespace jointhaz::detail
