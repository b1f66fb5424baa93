// Merges functions of time into a set without repeats, so that the rank of a hazard's random part is not overstated.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "jointhaz/basis/operations.hpp"
#include "jointhaz/basis/simple_bases.hpp"
#include "jointhaz/core/list.hpp"
#include "jointhaz/detail/design/independent_set.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

/// Function `candidate` has `weight` times function `member` of a merged set in it.
struct function_part {
  Index candidate;
  Index member;
  double weight;
};

struct merged_functions {
  basis<> functions;
  list<function_part> parts;
};

/// The functions of `source` that `chosen` lists, in that order.
[[nodiscard]] inline basis<> some_functions(const basis<>& source, const list<Index>& chosen) {
  basis<>::builder result{static_cast<std::size_t>(chosen.size()), source.order(), source.pieces()};
  for (std::size_t piece = 0; piece < source.pieces(); ++piece) {
    result.add_piece(source.start(piece));
    for (Index k = 0; k < chosen.size(); ++k) {
      source.for_each_term(piece, [&](std::size_t function, std::span<const double> p) {
        if (static_cast<Index>(function) != chosen[k]) return;
        std::copy(p.begin(), p.end(), result.add_term(static_cast<std::size_t>(k)).begin());
      });
    }
  }
  return std::move(result).finish();
}

/// Each function's coefficients on all pieces, as a column, with time measured in the piece's width.
[[nodiscard]] inline MatrixXd scaled_coefficients(const basis<>& functions) {
  const auto order = static_cast<Index>(functions.order());
  MatrixXd result = zeros(static_cast<Index>(functions.pieces()) * order, static_cast<Index>(functions.size()));
  for (std::size_t piece = 0; piece < functions.pieces(); ++piece) {
    const double start = functions.start(piece);
    const double last_width = start > 0 ? start : 1;  // The last piece has no end.
    const double width = piece + 1 < functions.pieces() ? functions.start(piece + 1) - start : last_width;
    functions.for_each_term(piece, [&](std::size_t function, std::span<const double> p) {
      double* entry = column(result, static_cast<Index>(function)) + static_cast<Index>(piece) * order;
      for (double power = 1; const double coefficient : p) {
        *entry++ = coefficient * power;
        power *= width;
      }
    });
  }
  return result;
}

/// Without knots the set is the powers of t, which keeps straight markers on the fastest kernel. With knots it is the
/// candidates that add to the span, taken in the given order.
[[nodiscard]] inline merged_functions merged(const basis<>& candidates, const list<Index>& order) {
  const MatrixXd coefficients = scaled_coefficients(candidates);
  list<function_part> parts;
  list<Index> kept;
  independent_set set;
  for (const Index candidate : order) {
    VectorXd weights(coefficients.rows());
    std::copy_n(column(coefficients, candidate), weights.size(), weights.data());
    if (candidates.pieces() > 1) weights = set.add(std::move(weights));
    if (set.size() > kept.size()) kept.push_back(candidate);
    for (Index member = 0; member < weights.size(); ++member) {
      if (weights[member] != 0) parts.push_back({candidate, member, weights[member]});
    }
  }
  const auto degree = static_cast<int>(candidates.order()) - 1;
  return {candidates.pieces() > 1 ? some_functions(candidates, kept) : polynomial_basis(degree), std::move(parts)};
}

}  // namespace jointhaz::detail
