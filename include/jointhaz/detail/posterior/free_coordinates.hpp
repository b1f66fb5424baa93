// The coordinates x in which the posterior is sampled. Every x is possible, and no two give the same model.
//
// They are the parameters of a fit's search, except that
// - a covariance is log standard deviations and Fisher's z of partial correlations (Lewandowski et al. 2009);
// - the first loading of a column is its logarithm;
// - shrunk coefficients, and a penalised baseline's second differences, are as shrinkage.hpp has them.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/posterior/shrinkage.hpp"

namespace jointhaz::detail {

/// What an x stands for.
struct free_point {
  VectorXd y;      // Without the shrinkage.
  VectorXd theta;  // In the coordinates of the fit's start.
};

class free_coordinates {
 public:
  /// It refers to the priors.
  explicit free_coordinates(const prior_terms& priors) : priors_{priors}, design_{priors.design}, shrunk_{priors} {
    for (const index_range group : design_.effect_groups) {
      for (Index i = group.first; i < group.end(); ++i) {
        row& one = rows_.emplace_back(row{place_of_entry(i, i), group.size});
        for (Index j = group.end() - 1; j > i; --j) one.others.push_back(place_of_entry(i, j));
      }
    }
    for (Index j = 1, k = design_.error_correlations.first; k < design_.error_correlations.end(); ++j) {
      row& one = rows_.emplace_back(row{none, design_.markers.size()});
      while (one.others.size() < j) one.others.push_back(k++);
    }
    for (Index j = 0; j < design_.model.covariance.rank(); ++j)
      rows_.push_back({place_of_entry(j, design_.effects() + j), 1});
  }

  [[nodiscard]] Index size() const { return std::ssize(names()); }
  [[nodiscard]] const std::vector<std::string>& names() const { return shrunk_.names; }

  /// Call this first, with a normal approximation in the coordinates of a search. Returns that in x, by differences.
  /// Without a root the scales are guesses. `smoothness` has the weight of each penalised baseline.
  normal_approximation fit(const coordinates& in, const VectorXd& theta, const MatrixXd& root,
                           const std::vector<double>& smoothness) {
    constexpr double step = 1e-4;
    constexpr double guessed_sd = 0.1;  // In units.
    const Index size = theta.size();
    normal_approximation y{to_y(in, theta), zeros(size, size)};
    for (Index j = 0; j < size; ++j) {
      const bool has_units = j < design_.error_correlations.first && !priors_.is_positive(j);
      y.root(j, j) = guessed_sd * (has_units ? priors_.units[j] : 1);
      if (root.cols() != size) continue;
      VectorXd moved = theta;
      add_multiple(moved.data(), step, column(root, j), size);
      moved = to_y(in, moved);
      for (Index i = 0; i < size; ++i) y.root(i, j) = (moved[i] - y.centre[i]) / step;
    }
    list<double> precisions;
    precisions.append(smoothness.begin(), smoothness.end());  // Their groups come first.
    while (precisions.size() < priors_.groups.size())
      precisions.push_back(std::pow(priors_.groups[precisions.size()].scale, -2));
    return shrunk_.fit(y, precisions);
  }

  void place(const VectorXd& x, free_point& point) const {
    shrunk_.set_y(x, point.y);
    const VectorXd& y = point.y;
    VectorXd& theta = point.theta = y;
    for (Index k = 0; k < theta.size(); ++k) {
      if (priors_.is_smooth(k)) theta[k] += 2 * theta[k - 1] - theta[k - 2];
    }
    for (const row& one : rows_) {
      double rest = one.diagonal != none ? std::exp(y[one.diagonal]) : 1;  // The length of what is left of the row.
      if (one.diagonal == none) {  // It is the diagonal that is 1, and not the length.
        for (const Index k : one.others) rest *= std::cosh(y[k]);
      }
      for (const Index k : one.others) {
        theta[k] = rest * std::tanh(y[k]);
        rest /= std::cosh(y[k]);
      }
      if (one.diagonal != none) theta[one.diagonal] = rest;
    }
  }

  [[nodiscard]] VectorXd to_theta(const VectorXd& x) const {
    free_point point;
    place(x, point);
    return std::move(point.theta);
  }

  /// Turns a gradient in theta into one in x. Adds, and returns, the part of the log-density that prior_density lacks.
  double pull_back(const VectorXd& x, const free_point& point, VectorXd& in_theta, VectorXd& gradient) const {
    for (Index k = design_.size(); k-- > 0;) {
      if (!priors_.is_smooth(k)) continue;
      in_theta[k - 1] += 2 * in_theta[k];
      in_theta[k - 2] -= in_theta[k];
    }
    double value = 0;
    for (const row& one : rows_) value += pull_back_row(one, point.y, point.theta, in_theta);
    return value + shrunk_.pull_back(x, in_theta, gradient);
  }

 private:
  /// A row of U, or a column of the errors' factor, whose diagonal is 1.
  struct row {
    Index diagonal;
    Index order;           // Of its correlation matrix.
    list<Index> others{};  // The plain correlation first, and then each given those before.
  };

  [[nodiscard]] Index place_of_entry(Index effect, Index column) const {
    const list<factor_entry>& entries = design_.factor_entries;
    return design_.factor.first +
           (std::find(entries.begin(), entries.end(), factor_entry{effect, column}) - entries.begin());
  }

  /// Undoes all of to_theta but the shrinkage, whatever the order and the signs of U's columns.
  [[nodiscard]] VectorXd to_y(const coordinates& in, const VectorXd& theta) const {
    const VectorXd plain = from_reported(design_, reported_values{design_, in, theta}.values);
    VectorXd y = theta;
    for (Index k = 0; k < y.size(); ++k) {
      if (priors_.is_smooth(k)) y[k] += theta[k - 2] - 2 * theta[k - 1];
      if (design_.factor.holds(k)) y[k] = plain[k];
    }
    for (const row& one : rows_) {
      double rest = one.diagonal != none ? plain[one.diagonal] : 1;
      for (Index j = one.others.size(); j-- > 0;) {
        y[one.others[j]] = std::asinh(plain[one.others[j]] / rest);
        rest = std::hypot(rest, plain[one.others[j]]);
      }
      if (one.diagonal != none) y[one.diagonal] = std::log(rest);
    }
    return y;
  }

  /// Under LKJ the z given j others has the density cosh(z)^-(2 shape + order - 2 - j).
  static double pull_back_row(const row& one, const VectorXd& y, const VectorXd& theta, VectorXd& gradient) {
    double rest = one.diagonal != none ? theta[one.diagonal] : 1;
    double later = one.diagonal != none ? gradient[one.diagonal] * rest : 0;  // The slope in the log of `rest`.
    double value = 0;
    for (Index j = one.others.size(); j-- > 0;) {
      const Index k = one.others[j];
      const auto power = static_cast<double>(one.order - 2 - j);
      const double own = gradient[k];
      const double stretch = std::cosh(y[k]);
      gradient[k] = own * rest / stretch - (later + power) * std::tanh(y[k]);
      value -= power * std::log(stretch);
      later += own * theta[k];
      rest *= stretch;
    }
    if (one.diagonal != none) {
      gradient[one.diagonal] = later;
    } else {
      for (const Index k : one.others) gradient[k] += later * std::tanh(y[k]);
    }
    return value;
  }

  const prior_terms& priors_;
  const joint_design& design_;
  shrinkage shrunk_;
  list<row> rows_;
};

}  // namespace jointhaz::detail
