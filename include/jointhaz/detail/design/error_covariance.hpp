// The correlations of the markers' errors, from parameters that are free of constraints.
#pragma once

#include <cmath>

#include "jointhaz/detail/design/joint_design.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

/// The correlation of markers i and j is the cosine between columns i and j of an upper triangular matrix, which has 1
/// on its diagonal and the parameters above it, by columns.
class error_correlations {
 public:
  error_correlations(const joint_design& design, const VectorXd& theta)
      : unit_columns_{identity(design.markers.size())} {
    if (design.error_correlations.size == 0) return;
    const double* next = theta.data() + design.error_correlations.first;
    for (Index j = 0; j < size(); ++j) {
      double* own = column(unit_columns_, j);
      for (Index i = 0; i < j; ++i) own[i] = *next++;
      const double norm = std::sqrt(dot(own, own, size()));
      for (Index i = 0; i <= j; ++i) own[i] /= norm;
    }
  }

  [[nodiscard]] Index size() const { return unit_columns_.cols(); }

  /// Upper triangular; its transpose times it is the correlation matrix.
  [[nodiscard]] const MatrixXd& factor() const { return unit_columns_; }

  [[nodiscard]] double operator()(Index i, Index j) const {
    return dot(column(unit_columns_, i), column(unit_columns_, j), size());
  }

  /// The derivative of the correlation of markers j and k, which differ, in the parameter at (i, j).
  [[nodiscard]] double slope(Index i, Index j, Index k) const {
    return (unit_columns_(i, k) - (*this)(j, k) * unit_columns_(i, j)) * unit_columns_(j, j);
  }

  /// The place of the pair i < j among the parameters.
  [[nodiscard]] static Index place(Index i, Index j) { return j * (j - 1) / 2 + i; }

 private:
  MatrixXd unit_columns_;
};

}  // namespace jointhaz::detail
