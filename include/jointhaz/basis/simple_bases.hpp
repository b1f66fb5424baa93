// Polynomial and step bases.
#pragma once

#include <cstddef>
#include <utility>

#include "jointhaz/basis/basis.hpp"

namespace jointhaz {

/// 1, t, ..., t^degree.
template <scalar Real = double>
[[nodiscard]] basis<Real> polynomial_basis(int degree) {
  const auto order = static_cast<std::size_t>(degree) + 1;
  typename basis<Real>::builder result{order, order};
  result.add_piece(Real{0});
  for (std::size_t k = 0; k < order; ++k) result.add_term(k)[k] = 1;
  return std::move(result).finish();
}

/// The indicators of [0, cuts[0]), [cuts[0], cuts[1]), ..., [cuts.back(), infinity). A baseline on them takes a time
/// at a cut from the earlier piece instead.
template <scalar Real = double, number_sequence Cuts = detail::braced>
[[nodiscard]] basis<Real> step_basis(const Cuts& cuts, const char* who = "step_basis") {
  const auto times = detail::increasing_vector<Real>(who, "cuts", cuts);
  if (!times.empty()) detail::require_positive(who, "the first cut", times.front());
  typename basis<Real>::builder result{times.size() + 1, 1, times.size() + 1};
  for (std::size_t k = 0; k <= times.size(); ++k) {
    result.add_piece(k == 0 ? Real{0} : times[k - 1]);
    result.add_term(k)[0] = 1;
  }
  return std::move(result).finish();
}

namespace detail {

/// polynomial_basis(Degree), made once.
template <int Degree>
[[nodiscard]] const basis<>& monomials() {
  static const basis<> functions = polynomial_basis(Degree);
  return functions;
}

/// A basis without functions, for a model without a marker.
[[nodiscard]] inline const basis<>& no_functions() {
  static const basis<> functions = [] {
    basis<>::builder empty{0, 1};
    empty.add_piece(0);
    return std::move(empty).finish();
  }();
  return functions;
}

}  // namespace detail

}  // namespace jointhaz
