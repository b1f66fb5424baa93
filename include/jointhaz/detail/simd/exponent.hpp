// One subject's log-hazard as a piecewise polynomial.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "jointhaz/detail/simd/hazard_form.hpp"

namespace jointhaz::detail {

/// Adds sum_k weight(k) B_k, from `start` to the next knot, in powers of t - start.
template <class Weight>
void add_polynomial_from(double start, const basis<>& functions, const Weight& weight, std::span<double> sum) {
  basis<>::polynomial_type part{};
  const std::size_t piece = functions.piece_at(start);
  functions.accumulate(piece, weight, part);
  shift_origin(std::span{part}.first(functions.order()), start - functions.start(piece));
  for (std::size_t k = 0; k < functions.order(); ++k) sum[k] += part[k];
}

/// The one function f for which h(t) = form.baseline.power_law()(t) exp(f(t)). Its first piece starts at 0.
/// At a cut itself f has the baseline's later piece, whereas the hazard has the earlier one.
[[nodiscard]] inline basis<> exponent_of(const hazard_form& form, double eta, std::span<const double> coefficients) {
  const auto of_marker = [&](std::size_t k) { return form.alpha * coefficients[k]; };
  const auto of_baseline = [&](std::size_t k) { return form.baseline.coefficient(k); };
  basis<>::builder pieces{1, form.order(), form.baseline.functions().pieces() + form.markers->pieces() - 1};
  for (double start = 0; is_finite(start); start = form.next_breakpoint(start)) {
    pieces.add_piece(start);
    const std::span<double> sum = pieces.add_term(0);
    sum[0] = eta;
    add_polynomial_from(start, *form.markers, of_marker, sum);
    if (!form.baseline.has_power()) add_polynomial_from(start, form.baseline.functions(), of_baseline, sum);
  }
  return std::move(pieces).finish();
}

}  // namespace jointhaz::detail
