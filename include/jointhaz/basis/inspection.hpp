// What the functions of a basis are, read from their coefficients.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <span>

#include "jointhaz/basis/basis.hpp"

namespace jointhaz::detail {

/// Whether sum_k weight(k) B_k is 1 everywhere.
template <class Weight>
[[nodiscard]] bool combines_to_one(const basis<>& functions, const Weight& weight) {
  for (std::size_t piece = 0; piece < functions.pieces(); ++piece) {
    basis<>::polynomial_type sum{-1};
    functions.accumulate(piece, weight, sum);
    const double width = piece + 1 < functions.pieces() ? functions.start(piece + 1) - functions.start(piece) : 1;
    for (std::size_t k = 0; k < functions.order(); ++k) {
      if (std::abs(sum[k]) * std::pow(width, static_cast<double>(k)) > 1e-9) return false;
    }
  }
  return true;
}

/// Whether the functions are 1, t, t^2, ....
[[nodiscard]] inline bool is_polynomial_basis(const basis<>& functions) {
  if (functions.pieces() != 1 || functions.size() != functions.order() || functions.start(0) != 0) return false;
  std::size_t powers = 0;
  functions.for_each_term(0, [&](std::size_t k, std::span<const double> p) {
    if (p[k] == 1 && std::count(p.begin(), p.end(), 0.0) + 1 == std::ssize(p)) ++powers;
  });
  return powers == functions.size();
}

}  // namespace jointhaz::detail
