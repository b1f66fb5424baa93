// Coordinates in which a reference information is the identity, so that units and origins no longer matter.
#pragma once

#include <cmath>
#include <utility>

#include "jointhaz/detail/optimise/eigen_system.hpp"

namespace jointhaz::detail {

/// A move y in the frame is the move axes y in the parameters.
struct frame {
  VectorXd units;   // The move in each parameter alone that has length 1.
  MatrixXd axes;    // A column for each direction that the reference sees,
  MatrixXd unseen;  // and for each that it does not.

  /// The reference is symmetric. Negative eigenvalues count by their size.
  explicit frame(MatrixXd reference) : units(reference.rows()) {
    const Index size = reference.rows();
    for (Index k = 0; k < size; ++k) units[k] = reference(k, k) == 0 ? 1 : 1 / std::sqrt(std::abs(reference(k, k)));
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < size; ++i) reference(i, j) *= units[i] * units[j];
    }
    if (MatrixXd shifted = reference; factor_in_place(shifted, clearly_seen) && factor_in_place(reference)) {
      axes = triangular_inverse(reference);
    } else {
      split(eigen_system{std::move(reference)});
    }
    for (MatrixXd* directions : {&axes, &unseen}) {
      for (Index j = 0; j < directions->cols(); ++j) {
        for (Index i = 0; i < size; ++i) (*directions)(i, j) *= units[i];
      }
    }
  }

 private:
  static constexpr double rounding = 1e-13;      // An eigenvalue below this is 0, on a diagonal of 1.
  static constexpr double clearly_seen = 1e-10;  // If all are above this, Cholesky's factor gives the axes.

  void split(const eigen_system& system) {
    const Index size = units.size();
    Index lost = 0;
    for (Index j = 0; j < size; ++j) lost += std::abs(system.values[j]) < rounding ? 1 : 0;
    axes = zeros(size, size - lost);
    unseen = zeros(size, lost);
    for (Index j = 0, seen = 0; j < size; ++j) {
      const double value = std::abs(system.values[j]);
      if (value < rounding) {
        add_multiple(column(unseen, j - seen), 1, column(system.vectors, j), size);
      } else {
        add_multiple(column(axes, seen++), 1 / std::sqrt(value), column(system.vectors, j), size);
      }
    }
  }
};

}  // namespace jointhaz::detail
