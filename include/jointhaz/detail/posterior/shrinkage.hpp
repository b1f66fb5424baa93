// Coordinates in which shrunk coefficients are nearly independent of their scales, so that there is no funnel.
//
// Along a principal axis of a group, let the data have information h and, at 0, the score z. Under a prior N(0, k^2)
// the coefficient v then has the precision P = h + 1 / k^2, so v = z / P + x / sqrt(P) for a standard normal x. The
// other parameters follow v by their regression on it. This is only a change of variables: h and z need not be right.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "jointhaz/detail/optimise/eigen_system.hpp"
#include "jointhaz/detail/optimise/hamiltonian.hpp"
#include "jointhaz/detail/posterior/prior_terms.hpp"

namespace jointhaz::detail {

/// Maps x to y, which has a shrunk coefficient or second difference in the place of each x. After the parameters, x
/// has each group's log tau, and then the log lambda of each member of a horseshoe.
class shrinkage {
 public:
  /// It refers to the priors.
  explicit shrinkage(const prior_terms& priors) : names{priors.design.names}, priors_{priors} {
    for (const shrinkage_group& group : priors.groups) names.push_back(group.name);
    for (Index k = 0; k < parameters(); ++k) {
      const Index group = priors.terms[k].group;
      if (group == none) continue;
      const bool is_horseshoe = priors.groups[group].kind == shrinkage_group::type::horseshoe;
      axes_.push_back({k, parameters() + group, is_horseshoe ? std::ssize(names) : none});
      if (is_horseshoe) names.push_back("lambda[" + nth(priors.design.names, k) + "]");
    }
  }

  /// Fixes the map from a normal approximation to y, made under these precisions of the groups, and returns that to x.
  normal_approximation fit(const normal_approximation& y, const list<double>& precisions) {
    const Index size = std::ssize(names);
    const MatrixXd rows = transposed(y.root);
    MatrixXd turn = zeros(parameters(), axes_.size());  // v = turn' y.
    for (Index g = 0; g < priors_.groups.size(); ++g) set_axes(g, rows, turn);
    const MatrixXd spreads = product(rows, turn);
    const VectorXd means = transposed_product(turn, y.centre);
    set_regression(y.root, spreads, turn);

    normal_approximation x{zeros(size), identity(size)};
    const VectorXd fitted = product(regression_, means);
    const MatrixXd explained = product(regression_, transposed(spreads));
    for (Index i = 0; i < parameters(); ++i) {
      x.centre[i] = y.centre[i] - fitted[i];
      for (Index j = 0; j < parameters(); ++j) x.root(i, j) = y.root(i, j) - explained(i, j);
    }
    for (Index a = 0; a < axes_.size(); ++a) {
      axis& one = axes_[a];
      const double variance = dot(column(spreads, a), column(spreads, a), parameters());
      one.information = std::max(1 / variance - precisions[one.tau - parameters()], 0.0);
      one.score = means[a] / variance;
      x.centre[one.tau] = std::log(priors_.groups[one.tau - parameters()].scale) - 1;
      for (Index j = 0; j < parameters(); ++j) x.root(one.place, j) = spreads(j, a) / std::sqrt(variance);
    }
    return x;
  }

  void set_y(const VectorXd& x, VectorXd& y) const {
    y.resize(parameters());
    for (Index k = 0; k < y.size(); ++k) y[k] = priors_.terms[k].group == none ? x[k] : 0;
    for (Index a = 0; a < axes_.size(); ++a) add_multiple(y.data(), axes_[a].at(x).v, column(regression_, a), y.size());
  }

  /// Turns a gradient in y into one in x. Adds, and returns, the log-density of the shrinkage with its Jacobian.
  double pull_back(const VectorXd& x, const VectorXd& in_y, VectorXd& gradient) const {
    std::copy_n(in_y.data(), parameters(), gradient.data());
    double value = 0;
    for (Index k = parameters(), g = 0; k < x.size(); ++k, ++g) {  // Half-Cauchy.
      const double excess = x[k] - (g < priors_.groups.size() ? std::log(priors_.groups[g].scale) : 0);
      value -= std::log(std::cosh(excess));
      gradient[k] = -std::tanh(excess);
    }
    for (Index a = 0; a < axes_.size(); ++a) {
      const axis& one = axes_[a];
      const auto [prior, precision, v] = one.at(x);
      const double in_v = dot(column(regression_, a), in_y.data(), parameters()) - prior * v;
      const double share = prior / precision;
      const double in_scale = in_v * share * (v + one.score / precision) + prior * v * v + share - 1;
      value += (std::log(share) - prior * v * v) / 2;
      gradient[one.place] = in_v / std::sqrt(precision);
      gradient[one.tau] += in_scale;
      if (one.lambda != none) gradient[one.lambda] += in_scale;
    }
    return value;
  }

  std::vector<std::string> names;

 private:
  struct axis {
    struct state {
      double prior;  // 1 / k^2.
      double precision;
      double v;
    };

    Index place;  // These three are in x.
    Index tau;
    Index lambda;
    double information = 0;
    double score = 0;

    [[nodiscard]] state at(const VectorXd& x) const {
      const double prior = std::exp(-2 * (x[tau] + (lambda != none ? x[lambda] : 0)));
      const double precision = information + prior;
      return {prior, precision, score / precision + x[place] / std::sqrt(precision)};
    }
  };

  [[nodiscard]] Index parameters() const { return priors_.design.size(); }

  /// A horseshoe is not the same in every direction, so its axes are its members.
  void set_axes(Index group, const MatrixXd& rows, MatrixXd& turn) const {
    list<Index> own;
    for (Index a = 0; a < axes_.size(); ++a) {
      if (axes_[a].tau == parameters() + group) own.push_back(a);
    }
    MatrixXd members = zeros(parameters(), own.size());
    for (Index j = 0; j < own.size(); ++j) members(axes_[own[j]].place, j) = 1 / priors_.units[axes_[own[j]].place];
    if (axes_[own[0]].lambda == none)
      members = product(members, eigen_system{times_transpose(transposed(product(rows, members)))}.vectors);
    for (Index j = 0; j < own.size(); ++j) std::copy_n(column(members, j), parameters(), column(turn, own[j]));
  }

  void set_regression(const MatrixXd& root, const MatrixXd& spreads, const MatrixXd& turn) {
    MatrixXd covariance = times_transpose(transposed(spreads));
    regression_ = factor_in_place(covariance)
                      ? product(product(root, spreads), times_transpose(triangular_inverse(covariance)))
                      : zeros(parameters(), axes_.size());
    for (const axis& one : axes_) {  // The members' own rows must be exact.
      for (Index a = 0; a < axes_.size(); ++a)
        regression_(one.place, a) = turn(one.place, a) * std::pow(priors_.units[one.place], 2);
    }
  }

  const prior_terms& priors_;
  list<axis> axes_;
  MatrixXd regression_;  // Of y on the v, with a column for each.
};

}  // namespace jointhaz::detail
