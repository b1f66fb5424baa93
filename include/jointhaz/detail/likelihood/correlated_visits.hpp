// Gaussian visits whose markers have correlated errors. Each visit is taken on its own, one subject at a time.
#pragma once

#include <cmath>

#include "jointhaz/detail/likelihood/effects_integral.hpp"
#include "jointhaz/detail/likelihood/gaussian_visits.hpp"

namespace jointhaz::detail {

class correlated_visits {
 public:
  correlated_visits(const study& data, const model_point& point)
      : design_{point.design},
        occasions_{data.occasions},
        correlations_{design_, point.theta},
        covariance_(markers(), markers()) {
    for (Index k = 0; k < markers(); ++k) {
      sigmas_.push_back(std::exp(point.log_sigma(k)));
      while (owners_.size() < design_.markers[k].coefficients.end()) owners_.push_back(k);
    }
    for (Index j = 0; j < markers(); ++j) {
      for (Index i = 0; i < markers(); ++i) covariance_(i, j) = sigmas_[i] * sigmas_[j] * correlations_(i, j);
    }
    for (const std::string& pattern : occasions_.patterns) add_pattern(pattern);
  }

  void set_quadratic(const lane_integrals& integrals, slice<const block> mean, visit_quadratic& out) const {
    out.constant = 0.0;
    fill(out.slope, 0);
    fill(out.curvature.entries(), 0);
    for (Index lane = 0; lane < lanes; ++lane) {
      for_each_occasion(integrals[lane], lane, mean, [&](const double* x, Index pattern, const VectorXd& residuals) {
        const VectorXd weighted = product(precisions_[pattern], residuals);
        out.constant[lane] += log_constants_[pattern] - dot(residuals, weighted) / 2;
        for (Index i = 0; i < owners_.size(); ++i) {
          out.slope[i][lane] += x[i] * weighted[owners_[i]];
          for (Index j = 0; j < owners_.size(); ++j) {
            out.curvature(i, j)[lane] += x[i] * x[j] * precisions_[pattern](owners_[i], owners_[j]);
          }
        }
      });
    }
  }

  /// The scores of log sigma and the correlations' parameters, from the posterior mean and covariance of the
  /// coefficients. A visit's derivative in its errors' covariance is (Q E Q - Q) / 2, where Q is their precision and E
  /// the posterior mean of the residuals' products.
  void set_scores(const lane_integrals& integrals, slice<const block> mean, const block_matrix& covariance,
                  slice<block> scores) const {
    fill(scores, 0);
    for (Index lane = 0; lane < lanes; ++lane) {
      MatrixXd twice_slope = zeros(markers(), markers());
      for_each_occasion(integrals[lane], lane, mean, [&](const double* x, Index pattern, const VectorXd& residuals) {
        MatrixXd products = zeros(markers(), markers());
        for (Index k = 0; k < markers(); ++k)
          add_multiple(column(products, k), residuals[k], residuals.data(), markers());
        for (Index i = 0; i < owners_.size(); ++i) {
          for (Index j = 0; j < owners_.size(); ++j)
            products(owners_[i], owners_[j]) += x[i] * x[j] * covariance(i, j)[lane];
        }
        const MatrixXd& q = precisions_[pattern];
        add_multiple(twice_slope.data(), 1, product(q, product(products, q)).data(), q.size());
        add_multiple(twice_slope.data(), -1, q.data(), q.size());
      });
      for (Index j = 0; j < markers(); ++j) {
        scores[j][lane] = dot(column(twice_slope, j), column(covariance_, j), markers());
        for (Index i = 0; i < j; ++i) {
          double& score = scores[markers() + error_correlations::place(i, j)][lane];
          for (Index k = 0; k < markers(); ++k) {
            if (k != j) score += twice_slope(k, j) * sigmas_[k] * sigmas_[j] * correlations_.slope(i, j, k);
          }
        }
      }
    }
  }

 private:
  [[nodiscard]] Index markers() const { return design_.markers.size(); }

  /// The precision of the errors that were measured, with zeros for the others.
  void add_pattern(const std::string& pattern) {
    const auto is_measured = [&](Index k) { return nth(pattern, k) == '1'; };
    MatrixXd factor = identity(markers());
    for (Index j = 0; j < markers(); ++j) {
      for (Index i = 0; i <= j; ++i) {
        if (is_measured(i) && is_measured(j)) factor(i, j) = covariance_(i, j);
      }
    }
    if (!factor_in_place(factor)) fail("joint_parameters", "the errors' correlations must be positive definite");
    precisions_.push_back(times_transpose(triangular_inverse(factor)));
    log_constants_.push_back(0);
    for (Index k = 0; k < markers(); ++k) {
      if (is_measured(k)) {
        log_constants_.back() -= std::log(factor(k, k)) + log_root_two_pi;
      } else {
        precisions_.back()(k, k) = 0;
      }
    }
  }

  /// Calls use(functions, pattern, residuals) at each of a subject's visits.
  template <class Use>
  void for_each_occasion(const effects_integral& one, Index lane, slice<const block> coefficients,
                         const Use& use) const {
    if (one.is_entry) return;
    VectorXd residuals(markers());
    for (Index k = occasions_.first[one.row]; k < occasions_.first[one.row + 1]; ++k) {
      const double* x = column(occasions_.values, k);
      std::copy_n(x + owners_.size(), markers(), residuals.data());
      for (Index i = 0; i < owners_.size(); ++i) residuals[owners_[i]] -= x[i] * coefficients[i][lane];
      use(x, occasions_.pattern[k], residuals);
    }
  }

  const joint_design& design_;
  const occasion_table& occasions_;
  error_correlations correlations_;
  MatrixXd covariance_;
  list<double> sigmas_;
  list<Index> owners_;  // The marker of each coefficient.
  list<MatrixXd> precisions_;
  list<double> log_constants_;
};

}  // namespace jointhaz::detail
