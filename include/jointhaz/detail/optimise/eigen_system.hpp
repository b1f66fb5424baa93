// The eigenvalues and eigenvectors of a symmetric matrix: Householder's reduction, then Wilkinson's shifted QR steps.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

class eigen_system {
 public:
  /// The entries must be finite.
  explicit eigen_system(MatrixXd a) : values(a.rows()), vectors{identity(a.rows())}, beside_{zeros(a.rows())} {
    reduce(a);
    diagonalise();
    sort();
  }

  VectorXd values;   // Rising.
  MatrixXd vectors;  // A column for each.

 private:
  static constexpr Index steps_for_each = 30;  // Two or three are usual.

  /// Reflections I - v v' clear each column below the entry beside the diagonal.
  void reduce(MatrixXd& a) {
    const Index size = a.rows();
    VectorXd w(size);
    for (Index k = 0; k < size; ++k) {
      values[k] = a(k, k);
      const Index rest = size - k - 1;
      double* v = column(a, k) + k + 1;
      const double norm = std::sqrt(dot(v, v, rest));
      if (norm == 0) continue;
      beside_[k] = -std::copysign(norm, v[0]);
      v[0] -= beside_[k];
      const double unit = std::sqrt(norm) * std::sqrt(std::abs(v[0]));
      for (Index i = 0; i < rest; ++i) v[i] /= unit;

      const auto trailing = [&](Index j) { return column(a, k + 1 + j) + k + 1; };
      for (Index j = 0; j < rest; ++j) w[j] = dot(trailing(j), v, rest);
      add_multiple(w.data(), -dot(w.data(), v, rest) / 2, v, rest);
      for (Index j = 0; j < rest; ++j) {
        add_multiple(trailing(j), -v[j], w.data(), rest);
        add_multiple(trailing(j), -w[j], v, rest);
      }
      std::fill_n(w.data(), size, 0.0);
      for (Index j = 0; j < rest; ++j) add_multiple(w.data(), v[j], column(vectors, k + 1 + j), size);
      for (Index j = 0; j < rest; ++j) add_multiple(column(vectors, k + 1 + j), -v[j], w.data(), size);
    }
  }

  /// Works on the last block of the tridiagonal matrix that has no negligible entry beside its diagonal.
  void diagonalise() {
    const Index most_steps = steps_for_each * values.size();
    Index last = values.size() - 1;
    for (Index steps = 0; last > 0 && steps < most_steps; ++steps) {
      Index first = last;
      while (first > 0 && !is_negligible(first - 1)) --first;
      if (first < last) {
        shifted_step(first, last);
      } else {
        --last;
      }
    }
  }

  void sort() {
    const Index size = values.size();
    for (Index j = 0; j < size; ++j) {
      const Index least = std::min_element(values.data() + j, values.data() + size) - values.data();
      std::swap(values[j], values[least]);
      std::swap_ranges(column(vectors, j), column(vectors, j + 1), column(vectors, least));
    }
  }

  [[nodiscard]] bool is_negligible(Index k) const {
    return std::abs(beside_[k]) <=
           std::numeric_limits<double>::epsilon() * (std::abs(values[k]) + std::abs(values[k + 1]));
  }

  /// Rotations chase the entry that the shift makes down the diagonal.
  void shifted_step(Index first, Index last) {
    const double gap = (values[last - 1] - values[last]) / 2;
    const double e = beside_[last - 1];
    double x = values[first] - values[last] + e * (e / (gap + std::copysign(std::hypot(gap, e), gap)));
    double bulge = beside_[first];
    for (Index k = first; k < last && bulge != 0; ++k) {
      const double r = std::hypot(x, bulge);
      const double c = x / r;
      const double s = bulge / r;
      if (k > first) beside_[k - 1] = r;
      const double moved = s * (values[k + 1] - values[k]) + 2 * c * beside_[k];
      values[k] += s * moved;
      values[k + 1] -= s * moved;
      x = beside_[k] = c * moved - beside_[k];
      if (k + 1 < last) {
        bulge = s * beside_[k + 1];
        beside_[k + 1] *= c;
      }
      double* left = column(vectors, k);
      double* right = column(vectors, k + 1);
      for (Index i = 0; i < vectors.rows(); ++i) {
        const double old = left[i];
        left[i] = c * old + s * right[i];
        right[i] = c * right[i] - s * old;
      }
    }
  }

  VectorXd beside_;  // The entries beside the diagonal, which is in `values`.
};

}  // namespace jointhaz::detail
