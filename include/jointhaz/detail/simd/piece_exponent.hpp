// The log-hazard of a block of subjects between two knots, as one polynomial in each lane.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "jointhaz/detail/simd/hazard_form.hpp"

namespace jointhaz::detail {

using block_polynomial = std::array<block, max_degree + 1>;

/// Where a stretch that begins at `start` lies in a basis.
struct piece_position {
  std::size_t piece;
  double origin;

  piece_position(const basis<>& functions, double start)
      : piece{functions.piece_at(start)}, origin{functions.start(piece)} {}
};

/// alpha m(t) on one piece of the markers' basis, in powers of the time since the piece's start.
inline void set_marker_polynomial(const hazard_form& form, const subject_terms& subjects, std::size_t piece,
                                  std::span<block> sum) {
  set_zero(sum);
  form.markers->for_each_term(piece, [&](std::size_t function, std::span<const double> p) {
    for (std::size_t k = 0; k < p.size(); ++k) sum[k] += (form.alpha * p[k]) * subjects.coefficients[function];
  });
}

/// Which end of a piece belongs to it: a marker's pieces are [a, b), and a baseline's (a, b].
enum class closed_end : unsigned char { left, right };

/// Calls visit(piece, inside, offset) on each piece from the earliest time's to the latest's. `inside` is 1 in the
/// lanes whose time lies in the piece, and `offset` is their time since its start. Both are 0 in the other lanes.
template <closed_end Closed, class Visit>
inline void for_each_piece_of(const basis<>& functions, const block& t, const Visit& visit) {
  const auto piece_of = [&](double time) {
    return Closed == closed_end::left ? functions.piece_at(time) : functions.piece_before(time);
  };
  const auto has_reached = [&](double start) { return indicator(Closed == closed_end::left ? t >= start : t > start); };
  const std::size_t last = piece_of(largest_of(t));
  block reached = 1.0;
  for (std::size_t piece = piece_of(smallest_of(t)); piece <= last; ++piece) {
    const block passed = piece < last ? has_reached(functions.start(piece + 1)) : 0.0;
    const block inside = reached - passed;
    visit(piece, inside, (t - functions.start(piece)) * inside);
    reached = passed;
  }
}

/// All of log h but the power of t, in powers of t - start, from `start` to the next knot.
struct piece_exponent {
  double start;
  std::size_t order;
  piece_position in_baseline;
  piece_position in_markers;
  block_polynomial coefficients;

  piece_exponent(const hazard_form& form, const subject_terms& subjects, double from)
      : start{from},
        order{form.order()},
        in_baseline{form.baseline.functions(), from},
        in_markers{*form.markers, from} {
    const std::span<block> sum = std::span{coefficients}.first(order);
    set_marker_polynomial(form, subjects, in_markers.piece, sum);
    if (start != in_markers.origin) shift_origin(sum, start - in_markers.origin);

    basis<>::polynomial_type shared = form.baseline.polynomial(in_baseline.piece);
    const basis<>& functions = form.baseline.functions();
    shift_origin(std::span{shared}.first(functions.order()), start - in_baseline.origin);
    for (std::size_t k = 0; k < functions.order(); ++k) sum[k] += shared[k];
    sum[0] += subjects.eta;
  }
};

/// Adds to each function's column its integral under a measure. moments[k] is the integral of the k-th power of
/// the time since the piece's origin.
inline void add_function_moments(const basis<>& functions, std::size_t piece, std::span<const block> moments,
                                 std::span<block> columns) {
  functions.for_each_term(piece, [&](std::size_t function, std::span<const double> p) {
    block sum = columns[function];
    for (std::size_t k = 0; k < p.size(); ++k) {
      if (p[k] != 0) sum = multiply_add(p[k], moments[k], sum);
    }
    columns[function] = sum;
  });
}

inline void add_baseline_moments(const hazard_form& form, std::size_t piece, std::span<const block> moments,
                                 std::span<block> out) {
  add_function_moments(form.baseline.functions(), piece, moments, out.subspan(hazard_form::baseline_column(0)));
}

inline void add_marker_moments(const hazard_form& form, std::size_t piece, std::span<const block> moments,
                               std::span<block> out) {
  add_function_moments(*form.markers, piece, moments, out.subspan(form.marker_column(0)));
}

/// The same for each product B_j B_k.
inline void add_pair_moments(const hazard_form& form, std::size_t piece, std::span<const block> moments,
                             std::span<block> out) {
  form.markers->for_each_term(piece, [&](std::size_t j, std::span<const double> p) {
    block_polynomial weighted;  // The moments of the measure times B_j.
    for (std::size_t b = 0; b < p.size(); ++b) {
      block sum = p[0] * moments[b];
      for (std::size_t a = 1; a < p.size(); ++a) sum = multiply_add(p[a], moments[a + b], sum);
      weighted[b] = sum;
    }
    add_function_moments(*form.markers, piece, weighted, out.subspan(form.pair_column(j, 0)));
  });
}

}  // namespace jointhaz::detail
