// A marginal likelihood straight from its definition: the test writes the subject's log-density given the random
// effects, and a trapezoid rule averages it.
#pragma once

#include <Eigen/Cholesky>
#include <functional>
#include <jointhaz/jointhaz.hpp>
#include <numbers>

#include "check.hpp"
#include "joint_oracle.hpp"

namespace direct {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using oracle::by_name;
using oracle::curve;

/// log E[exp(f(b))] for b ~ N(0, D). The step is in standard deviations.
inline double log_mean(const MatrixXd& covariance, double step, const std::function<double(const VectorXd&)>& f) {
  const MatrixXd root = covariance.llt().matrixL();
  const double reach = std::ceil(6.5 / step) * step;
  VectorXd u = VectorXd::Constant(root.rows(), -reach);
  double sum = 0;
  for (Index d = 0; d < u.size();) {
    if (u.norm() <= reach) sum += std::exp(f(root.lazyProduct(u)) - u.squaredNorm() / 2);
    for (d = 0; d < u.size() && (u[d] += step) > reach + step / 2; ++d) u[d] = -reach;
  }
  return std::log(sum) + static_cast<double>(u.size()) * std::log(step / std::sqrt(2 * std::numbers::pi));
}

/// The integral of exp(log_hazard) over [from, to]. It may be singular at `from`, and jump at the knots.
inline double cumulative(const curve& log_hazard, double from, double to, std::vector<double> knots = {}) {
  for (double& knot : knots) knot -= from;
  std::sort(knots.begin(), knots.end());
  double sum = 0;
  for (const oracle::node& t : oracle::time_rule(0, to - from, knots))
    sum += t.weight * std::exp(log_hazard(from + t.at));
  return sum;
}

inline double log_normal(double y, double mean, double sd) {
  return -std::pow((y - mean) / sd, 2) / 2 - std::log(sd * std::sqrt(2 * std::numbers::pi));
}

inline double log_weibull(double log_lambda, double log_rho, double t) {
  return log_lambda + log_rho + std::expm1(log_rho) * std::log(t);
}

/// The gradient against differences of the value, and the information against differences of the gradient.
inline void check_derivatives(const jh::marginal_likelihood& likelihood, const VectorXd& theta,
                              double tolerance = 2e-5) {
  constexpr double step = 1e-4;
  const VectorXd gradient = likelihood.log_likelihood_gradient(theta).gradient;
  const MatrixXd information = likelihood.information(theta);
  for (Index k = 0; k < theta.size(); ++k) {
    INFO(nth(likelihood.names(), k));
    const auto above = likelihood.log_likelihood_gradient(theta + step * VectorXd::Unit(theta.size(), k));
    const auto below = likelihood.log_likelihood_gradient(theta - step * VectorXd::Unit(theta.size(), k));
    CHECK(gradient[k] ==
          within((above.log_likelihood - below.log_likelihood) / (2 * step), tolerance * (1 + std::abs(gradient[k]))));
    const VectorXd column = (below.gradient - above.gradient) / (2 * step);
    CHECK((information.col(k) - column).norm() == within(0, 10 * tolerance * (1 + column.norm())));
  }
}

/// Checks each subject's log-likelihood against expected(row), and the derivatives.
inline void check_likelihood(const jh::subjects& people, const jh::visits& seen, const jh::joint_model& model,
                             const by_name& parameters, const std::function<double(Index)>& expected,
                             double tolerance = 1e-7) {
  const jh::marginal_likelihood likelihood{people, seen, model, {jh::adaptive_gauss_hermite{1e-10}}};
  const VectorXd theta = likelihood.to_vector(jh::joint_parameters{.named = parameters});
  const Eigen::ArrayXd found = likelihood.log_contributions(theta);
  for (Index row = 0; row < people.size(); ++row) {
    INFO("row " << row);
    CHECK(found[row] == within(expected(row), tolerance));
  }
  check_derivatives(likelihood, theta);
}

}  // namespace direct
