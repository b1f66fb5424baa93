// Covariance matrices and their roots. A root R of a covariance V is any matrix with R R' = V.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "jointhaz/detail/optimise/eigen_system.hpp"

namespace jointhaz::detail {

/// One entry of the diagonal of R R'.
[[nodiscard]] inline double variance_from_root(const MatrixXd& root, Index k) {
  double variance = 0;
  for (Index j = 0; j < root.cols(); ++j) variance += root(k, j) * root(k, j);
  return variance;
}

[[nodiscard]] inline VectorXd standard_errors_from_root(const MatrixXd& root) {
  VectorXd errors(root.rows());
  for (Index k = 0; k < root.rows(); ++k) errors[k] = std::sqrt(variance_from_root(root, k));
  return errors;
}

/// a' m a, for a symmetric m.
[[nodiscard]] inline MatrixXd congruent(const MatrixXd& m, const MatrixXd& a) {
  return product(transposed(product(m, a)), a);
}

/// The symmetric root of a matrix that may be singular, as the scores' products are with few clusters.
[[nodiscard]] inline MatrixXd symmetric_root(MatrixXd matrix) {
  eigen_system system{std::move(matrix)};
  for (Index j = 0; j < system.values.size(); ++j) {
    const double scale = std::sqrt(std::sqrt(std::max(system.values[j], 0.0)));
    for (Index i = 0; i < system.values.size(); ++i) system.vectors(i, j) *= scale;
  }
  return times_transpose(system.vectors);
}

}  // namespace jointhaz::detail
