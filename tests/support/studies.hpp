// Small joint models, and their marginal likelihood by brute force.
#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <functional>
#include <jointhaz/jointhaz.hpp>
#include <numbers>
#include <vector>

#include "check.hpp"
#include "pbc.hpp"

inline Eigen::VectorXd numbers(std::initializer_list<double> values) {
  return Eigen::VectorXd::Map(values.begin(), std::ssize(values));
}

/// b ~ N(0, 1), h = 0.2 exp(b), and visits y = 1 + b + N(0, 0.5^2).
inline jh::joint_model frailty_model() {
  return {.marker = {.mean = jh::polynomial_basis(0), .random = jh::polynomial_basis(0)}};
}

inline jh::joint_parameters frailty_parameters() {
  return {numbers({std::log(0.2) - 1, 0}), {}, numbers({1}), numbers({1}), 0.5, Eigen::MatrixXd::Ones(1, 1)};
}

/// The maximum for the PBC trial under the default model.
inline jh::joint_parameters pbc_maximum() {
  return {numbers({-4.411596896352935, 0.019452776127599793}),
          numbers({0.04411775365216299}),
          numbers({1.2403996134041293}),
          numbers({0.49284652729431055, 0.1850135835293942}),
          0.34712626531702645,
          Eigen::MatrixXd{{1.005009637383473, 0.07709790399155116}, {0.07709790399155116, 0.03268342100522177}}};
}

inline const jh::joint_fit& pbc_fit() {
  static const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects(), pbc::visits());
  return fit;
}

/// A study like PBC's in outline, with one binary covariate.
inline jh::simulated_study plain_study(Eigen::Index size, std::uint64_t seed,
                                       const jh::joint_parameters& truth = pbc_maximum()) {
  const Eigen::VectorXd arm =
      Eigen::VectorXd::NullaryExpr(size, [](Eigen::Index i) { return static_cast<double>(i % 2); });
  return jh::simulate_study({}, truth, {size, {0, 0.5, 1, 2, 4, 6, 8}, 10, 0.05, 0.1, 0.1, arm, {"drug"}}, seed);
}

/// The alpha of this link, or 0 if the model lacks it.
inline double association(const jh::joint_model& model, const jh::joint_parameters& parameters, const jh::link& kind) {
  const auto found = std::find(model.event.links.begin(), model.event.links.end(), kind);
  return found == model.event.links.end() ? 0 : parameters.alpha[found - model.event.links.begin()];
}

/// E[f(b)] for b ~ N(0, D), by the trapezoid rule, which converges geometrically for such integrands.
inline double normal_mean(const Eigen::MatrixXd& covariance, double step,
                          const std::function<double(const Eigen::VectorXd&)>& f) {
  const Eigen::MatrixXd root = covariance.llt().matrixL();
  const double reach = std::ceil(7 / step) * step;
  Eigen::VectorXd u = Eigen::VectorXd::Constant(root.rows(), -reach);
  double sum = 0;
  for (Eigen::Index d = 0; d < u.size();) {
    if (u.norm() <= reach) sum += std::exp(-u.squaredNorm() / 2) * f(root * u);
    for (d = 0; d < u.size() && (u[d] += step) > reach + step / 2; ++d) u[d] = -reach;
  }
  return sum * std::pow(step / std::sqrt(2 * std::numbers::pi), static_cast<double>(u.size()));
}
