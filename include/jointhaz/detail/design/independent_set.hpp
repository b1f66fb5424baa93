// Tells which vectors add to the span of those before them, by Gram-Schmidt.
#pragma once

#include <cmath>
#include <utility>

#include "jointhaz/core/list.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

/// The share of a function's or a vector's size that is put down to rounding, when two are compared.
inline constexpr double basis_tolerance = 1e-9;

/// Keeps those vectors, of the ones added, that are not combinations of earlier ones.
class independent_set {
 public:
  [[nodiscard]] Index size() const { return axes_.size(); }

  /// Returns the vector's weights on those kept, which include it if it is new. Rounding is set to exactly 0.
  VectorXd add(VectorXd vector) {
    const double whole = length(vector);
    VectorXd along = zeros(size());
    for (int pass = 0; pass < 2; ++pass) {  // The second pass removes what rounding left of the first.
      for (Index k = 0; k < size(); ++k) {
        const double part = dot(axes_[k], vector);
        along[k] += part;
        add_multiple(vector, -part, axes_[k]);
      }
    }
    if (const double left = length(vector); left > basis_tolerance * whole) {
      for (Index i = 0; i < vector.size(); ++i) vector[i] /= left;
      axes_.push_back(std::move(vector));
      kept_.push_back({std::move(along), left, whole});
      VectorXd itself = zeros(size());
      itself[size() - 1] = 1;
      return itself;
    }
    for (Index k = size(); k-- > 0;) {  // Back-substitution, from the axes to the vectors kept.
      along[k] /= kept_[k].on_own_axis;
      if (std::abs(along[k]) * kept_[k].length < negligible_part * whole) along[k] = 0;
      add_multiple(along.data(), -along[k], kept_[k].on_earlier_axes.data(), k);
    }
    return along;
  }

 private:
  static constexpr double negligible_part = 1e-3 * basis_tolerance;  // Of a vector's length.

  struct member {
    VectorXd on_earlier_axes;
    double on_own_axis;
    double length;
  };

  list<VectorXd> axes_;
  list<member> kept_;
};

}  // namespace jointhaz::detail
