// The probability G of staying uncensored, by Kaplan-Meier or by a Cox model, and its share in an influence function.
//
// A statistic depends on G through the weights w_i / G_i. Let d_i be its derivative in the logarithm of weight i. Since
// log G_i = -e_i sum_s dL(s), over the censoring times s that i outlasted, subject j's influence gains
//   sum_s D(s) d dL(s) / d log w_j,   where D(s) is the sum of d_i e_i over those who outlasted s,
// and under a Cox model also their influence through its coefficients.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/detail/validate/follow_up.hpp"

namespace jointhaz::detail {

struct followed_subject {
  double time;
  double weight;
  double copies;  // The number of independent subjects who share that weight.
  int cause;
  Index place;  // Among those at risk, in the table's order.
  Index row;
};

/// It refers to the subjects, who are in order of time.
class censoring_model {
 public:
  /// `x` has a column for each subject, and no rows for Kaplan-Meier.
  censoring_model(const char* who, slice<const followed_subject> people, MatrixXd x)
      : people_{people}, x_{std::move(x)}, ratios_(people.size(), 1.0), root_{identity(x_.rows())} {
    constexpr int max_iterations = 50;
    constexpr double settled = 1e-10;    // The length of a step, for standardised covariates.
    constexpr double collinear = 1e-12;  // A pivot of the information, beside its first.
    VectorXd beta = zeros(x_.rows());
    for (int iteration = 0;; ++iteration) {
      const VectorXd score = set_steps();
      if (!is_cox() || steps_.empty()) return;
      if (iteration == max_iterations || !factor_in_place(root_, collinear * std::abs(root_(0, 0)))) {
        fail<convergence_error>(who,
                                "the Cox model of censoring has no maximum: censoring_covariates are collinear or ",
                                "constant among those at risk, or some have no censoring");
      }
      const VectorXd step = solve_factored(root_, score);
      if (length(step) < settled) return;
      add_multiple(beta, 1 / std::max(1.0, length(step)), step);
      for (Index i = 0; i < people.size(); ++i) ratios_[i] = std::exp(dot(beta.data(), column(x_, i), beta.size()));
    }
  }

  /// Each subject's case weight over G just before their event, or at the horizon; or 0 if they were censored by then.
  [[nodiscard]] list<double> weights(double horizon) const {
    list<double> result(people_.size());
    double cumulative = 0;
    for (Index i = 0, k = 0; i < people_.size(); ++i) {
      for (; k < steps_.size() && steps_[k].time < people_[i].time && steps_[k].time <= horizon; ++k)
        cumulative += steps_[k].log_fall;
      if (people_[i].cause > 0 || people_[i].time > horizon)
        result[i] = people_[i].weight * std::exp(ratios_[i] * cumulative);
    }
    return result;
  }

  /// Turns the derivatives d of a statistic into each subject's influence on it.
  void add_influence(list<double>& d, double horizon) const {
    const Index count = people_.size();
    list<double> later(count + 1);  // The sum of d e from each subject on.
    for (Index i = count; i-- > 0;) later[i] = later[i + 1] + d[i] * ratios_[i];
    // A change in the Cox model's score moves the statistic by its product with this.
    const VectorXd sensitivity =
        is_cox() && !steps_.empty() ? solve_factored(root_, gradient(d, later, horizon)) : zeros(x_.rows());
    const auto along = [&](const double* x) { return dot(sensitivity.data(), x, sensitivity.size()); };
    const auto worth = [&](Index k) {  // Of a censoring at step k, less the part that depends on whose it is.
      const step& at = steps_[k];
      const double outlasted = at.time <= horizon && at.end < count ? later[at.end] / at.divisor : 0;
      return outlasted - along(means_.data() + k * x_.rows());
    };
    double expected_worth = 0;  // These two are sums over the steps so far, at a hazard ratio of 1.
    double hazard = 0;
    for (Index i = 0, k = 0; i < count; ++i) {
      const followed_subject& one = people_[i];
      for (; k < steps_.size() && was_at_risk(one, steps_[k].time); ++k) {
        expected_worth += steps_[k].hazard * worth(k);
        hazard += steps_[k].hazard;
      }
      const double own = along(column(x_, i));
      d[i] += one.weight * ((one.cause == 0 ? worth(k - 1) + own : 0) - ratios_[i] * (expected_worth + own * hazard));
    }
  }

 private:
  /// For each row. Efron's method has a term for each copy, and more than these change its sum by under 0.1% of the
  /// correction for ties.
  static constexpr double max_efron_terms = 1000;

  struct step {
    double time;
    Index end;        // The first subject who outlasted it.
    double hazard;    // The weight censored, over that at risk.
    double log_fall;  // In G, at a hazard ratio of 1.
    double divisor;   // A unit of weight censored adds 1 / divisor to log_fall.
  };

  [[nodiscard]] bool is_cox() const { return x_.rows() > 0; }

  /// Of censoring at t. As in riskRegression, for Kaplan-Meier an event comes before a censoring at the same time.
  [[nodiscard]] bool was_at_risk(const followed_subject& one, double t) const {
    return t < one.time || (t == one.time && (one.cause == 0 || is_cox()));
  }

  /// Adds to the weighted sums of (1, x)(1, x)'.
  void add_moments(MatrixXd& sums, Index i) const {
    const double weight = people_[i].weight * ratios_[i];
    sums(0, 0) += weight;
    for (Index a = 0; a < x_.rows(); ++a) {
      sums(0, a + 1) += weight * x_(a, i);
      add_multiple(column(sums, a + 1) + 1, weight * x_(a, i), column(x_, i), x_.rows());
    }
  }

  /// One of Efron's terms, in which `share` of those censored have left the risk set. Returns the weight still in it.
  double add_term(const MatrixXd& at_risk, const MatrixXd& tied, double share, double weight, VectorXd& score) {
    const auto sum = [&](Index a, Index b) { return at_risk(a, b) - share * tied(a, b); };
    const double total = sum(0, 0);
    for (Index a = 0; a < x_.rows(); ++a) {
      score[a] -= weight * sum(0, a + 1) / total;
      for (Index b = 0; b < x_.rows(); ++b)
        root_(a, b) += weight * (sum(a + 1, b + 1) - sum(0, a + 1) * sum(0, b + 1) / total) / total;
    }
    return total;
  }

  /// At the present hazard ratios. Returns the score of the partial likelihood, and leaves its information in root_.
  VectorXd set_steps() {
    const Index width = x_.rows();
    VectorXd score = zeros(width);
    root_ = zeros(width, width);
    MatrixXd at_risk = zeros(width + 1, width + 1);
    MatrixXd tied = at_risk;
    steps_.clear();
    means_.clear();
    for (Index end = people_.size(), i = end; end > 0; end = i) {
      const double outlasting = at_risk(0, 0);
      std::fill_n(tied.data(), tied.size(), 0.0);
      double censored = 0;
      Index row_count = 0;
      double copy_count = 0;
      while (i > 0 && people_[i - 1].time == people_[end - 1].time) {
        --i;
        add_moments(at_risk, i);
        if (people_[i].cause > 0) continue;
        add_moments(tied, i);
        add_multiple(score.data(), people_[i].weight, column(x_, i), width);
        censored += people_[i].weight;
        ++row_count;
        copy_count += people_[i].copies;
      }
      if (row_count == 0) continue;
      step next{people_[i].time, end, censored / (outlasting + censored), 0, outlasting};
      if (is_cox()) {
        const double term_count = std::min(copy_count, max_efron_terms * static_cast<double>(row_count));
        const double mean_weight = censored / term_count;
        for (Index k = 0; k < static_cast<Index>(term_count); ++k) {
          const double remaining = add_term(at_risk, tied, static_cast<double>(k) / term_count, mean_weight, score);
          next.log_fall += mean_weight / remaining;
        }
        next.divisor = at_risk(0, 0);
        next.hazard = censored / next.divisor;
      } else {
        next.log_fall = std::log1p(censored / outlasting);
      }
      steps_.push_back(next);
      for (Index a = width; a > 0; --a) means_.push_back(at_risk(0, a) / at_risk(0, 0));
    }
    std::reverse(steps_.begin(), steps_.end());
    std::reverse(means_.begin(), means_.end());
    return score;
  }

  /// Of the statistic in the Cox model's coefficients: the sum of d_i e_i dL(s) (x_i - the mean of x at s).
  [[nodiscard]] VectorXd gradient(const list<double>& d, const list<double>& later, double horizon) const {
    VectorXd sum = zeros(x_.rows());
    double cumulative = 0;
    for (Index i = 0, k = 0; i < people_.size(); ++i) {
      for (; k < steps_.size() && steps_[k].end <= i && steps_[k].time <= horizon; ++k) {
        cumulative += steps_[k].log_fall;
        add_multiple(sum.data(), -steps_[k].log_fall * later[steps_[k].end], &means_[k * sum.size()], sum.size());
      }
      add_multiple(sum.data(), d[i] * ratios_[i] * cumulative, column(x_, i), sum.size());
    }
    return sum;
  }

  slice<const followed_subject> people_;
  MatrixXd x_;
  list<double> ratios_;  // e, each subject's hazard ratio.
  MatrixXd root_;        // The Cholesky factor of the information.
  list<step> steps_;     // One for each time of censoring.
  list<double> means_;   // Of x in each step's risk set.
};

}  // namespace jointhaz::detail
