// Products and factorisations of the parameters' matrices. Eigen's own would double the time to compile a fit.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace jointhaz::detail {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

[[nodiscard]] inline double dot(const double* x, const double* y, Index size) {
  return size == 0 ? 0 : VectorXd::Map(x, size).dot(VectorXd::Map(y, size));
}

[[nodiscard]] inline double dot(const VectorXd& x, const VectorXd& y) { return dot(x.data(), y.data(), x.size()); }
[[nodiscard]] inline double length(const VectorXd& x) { return std::sqrt(dot(x, x)); }

/// y += weight x.
inline void add_multiple(double* y, double weight, const double* x, Index size) {
  if (weight != 0) VectorXd::Map(y, size) += weight * VectorXd::Map(x, size);
}

inline void add_multiple(VectorXd& y, double weight, const VectorXd& x) {
  add_multiple(y.data(), weight, x.data(), x.size());
}

inline void add_multiple(MatrixXd& a, double weight, const MatrixXd& b) {
  add_multiple(a.data(), weight, b.data(), b.size());
}

[[nodiscard]] inline double* column(MatrixXd& a, Index j) { return a.data() + j * a.rows(); }
[[nodiscard]] inline const double* column(const MatrixXd& a, Index j) { return a.data() + j * a.rows(); }

/// These two allocate only if the size changes.
inline void set_zeros(VectorXd& x, Index size) {
  x.resize(size);
  std::fill_n(x.data(), size, 0.0);
}

inline void set_zeros(MatrixXd& a, Index rows, Index cols) {
  a.resize(rows, cols);
  std::fill_n(a.data(), a.size(), 0.0);
}

[[nodiscard]] inline VectorXd zeros(Index size) {
  VectorXd x;
  set_zeros(x, size);
  return x;
}

[[nodiscard]] inline MatrixXd zeros(Index rows, Index cols) {
  MatrixXd a;
  set_zeros(a, rows, cols);
  return a;
}

[[nodiscard]] inline MatrixXd identity(Index size) {
  MatrixXd result = zeros(size, size);
  for (Index k = 0; k < size; ++k) result(k, k) = 1;
  return result;
}

[[nodiscard]] inline MatrixXd transposed(const MatrixXd& a) {
  MatrixXd result(a.cols(), a.rows());
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) result(j, i) = a(i, j);
  }
  return result;
}

[[nodiscard]] inline VectorXd product(const MatrixXd& a, const VectorXd& x) {
  VectorXd result = zeros(a.rows());
  for (Index k = 0; k < a.cols(); ++k) add_multiple(result.data(), x[k], column(a, k), a.rows());
  return result;
}

/// a'x.
[[nodiscard]] inline VectorXd transposed_product(const MatrixXd& a, const VectorXd& x) {
  VectorXd result(a.cols());
  for (Index k = 0; k < a.cols(); ++k) result[k] = dot(column(a, k), x.data(), a.rows());
  return result;
}

/// Zeros in b cost nothing.
[[nodiscard]] inline MatrixXd product(const MatrixXd& a, const MatrixXd& b) {
  MatrixXd result = zeros(a.rows(), b.cols());
  for (Index j = 0; j < b.cols(); ++j) {
    for (Index k = 0; k < a.cols(); ++k) add_multiple(column(result, j), b(k, j), column(a, k), a.rows());
  }
  return result;
}

/// a a'.
[[nodiscard]] inline MatrixXd times_transpose(const MatrixXd& a) { return product(a, transposed(a)); }

/// Turns two columns so that the pivot's row has nothing in the other. The factor times its transpose stays the same.
inline void rotate_into(Index pivot, Index other, MatrixXd& factor) {
  if (factor(pivot, other) == 0) return;
  const double size = std::hypot(factor(pivot, pivot), factor(pivot, other));
  const double c = factor(pivot, pivot) / size;
  const double s = factor(pivot, other) / size;
  for (Index i = 0; i < factor.rows(); ++i) {
    const double kept = c * factor(i, pivot) + s * factor(i, other);
    factor(i, other) = i == pivot ? 0 : c * factor(i, other) - s * factor(i, pivot);
    factor(i, pivot) = kept;
  }
}

inline void mirror_upper(MatrixXd& a) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < j; ++i) a(j, i) = a(i, j);
  }
}

/// Overwrites the upper triangle with R, where a - shift I = R'R. Returns false if that is not positive definite.
[[nodiscard]] inline bool factor_in_place(MatrixXd& a, double shift = 0) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < j; ++i) a(i, j) = (a(i, j) - dot(column(a, i), column(a, j), i)) / a(i, i);
    const double pivot = a(j, j) - shift - dot(column(a, j), column(a, j), j);
    if (!(pivot > 0)) return false;
    a(j, j) = std::sqrt(pivot);
  }
  return true;
}

/// x becomes R^-1 x, for an upper triangular R.
inline void back_substitute(const MatrixXd& r, double* x) {
  for (Index j = r.cols(); j-- > 0;) {
    x[j] /= r(j, j);
    add_multiple(x, -x[j], column(r, j), j);
  }
}

/// The solution of R'R x = right.
[[nodiscard]] inline VectorXd solve_factored(const MatrixXd& r, VectorXd right) {
  for (Index j = 0; j < r.cols(); ++j) right[j] = (right[j] - dot(column(r, j), right.data(), j)) / r(j, j);
  back_substitute(r, right.data());
  return right;
}

/// R^-1, which times its transpose is the inverse of R'R.
[[nodiscard]] inline MatrixXd triangular_inverse(const MatrixXd& r) {
  MatrixXd result = identity(r.cols());
  for (Index j = 0; j < r.cols(); ++j) back_substitute(r, column(result, j));
  return result;
}

}  // namespace jointhaz::detail
