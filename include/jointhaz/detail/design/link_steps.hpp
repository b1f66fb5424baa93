// What the linear steps of a link do to a basis.
#pragma once

#include "jointhaz/basis/operations.hpp"
#include "jointhaz/model/link.hpp"

namespace jointhaz::detail {

/// The mean over [0, t] of each function of a basis without knots.
[[nodiscard]] inline basis<> polynomial_averages(const basis<>& source) {
  basis<>::builder result{source.size(), source.order()};
  result.add_piece(0);
  side_by_side<double>({source}).for_each_term(0, [&](std::size_t function, std::span<const double> p) {
    const std::span<double> average = result.add_term(function);
    for (std::size_t k = 0; k < p.size(); ++k) average[k] = p[k] / static_cast<double>(k + 1);
  });
  return std::move(result).finish();
}

/// A basis of `size` functions, each made by combine(k, polynomials, sum) from those of `a` and then `b` on a piece.
template <class Combine>
[[nodiscard]] basis<> piece_by_piece(const basis<>& a, const basis<>& b, std::size_t order, const Combine& combine) {
  const basis<> both = side_by_side<double>({a, b});
  basis<>::builder result{a.size(), order, both.pieces()};
  for (std::size_t piece = 0; piece < both.pieces(); ++piece) {
    std::vector<basis<>::polynomial_type> all(both.size());
    both.for_each_term(
        piece, [&](std::size_t k, std::span<const double> p) { std::copy(p.begin(), p.end(), all[k].begin()); });
    result.add_piece(both.start(piece));
    for (std::size_t k = 0; k < a.size(); ++k) combine(k, all, result.add_term(k));
  }
  return std::move(result).finish();
}

/// Each function less itself a window earlier.
[[nodiscard]] inline basis<> changes_over(const basis<>& source, double window) {
  return piece_by_piece(source, lagged(source, window), source.order(),
                        [&](std::size_t k, const auto& all, std::span<double> change) {
                          for (std::size_t j = 0; j < change.size(); ++j)
                            change[j] = all[k][j] - all[source.size() + k][j];
                        });
}

/// Each function times the only function of `factor`.
[[nodiscard]] inline basis<> products_with(const basis<>& source, const basis<>& factor) {
  return piece_by_piece(source, factor, source.order() + factor.order() - 1,
                        [&](std::size_t k, const auto& all, std::span<double> product) {
                          for (std::size_t i = 0; i < source.order(); ++i) {
                            for (std::size_t j = 0; j < factor.order(); ++j)
                              product[i + j] += all[k][i] * all.back()[j];
                          }
                        });
}

struct linked_basis {
  basis<> functions;
  bool is_over_time = false;    // Each function is still to be divided by t.
  bool keeps_constants = true;  // The link of a constant is that constant.
};

/// `has_history` says that the marker jumps, at times that are each subject's own.
[[nodiscard]] inline linked_basis apply_steps(const link& definition, const basis<>& functions, bool has_history) {
  using operation = link::operation;
  linked_basis result{functions};
  for (const link::step& next : definition.steps()) {
    if (next.kind == operation::expected) break;
    if (result.is_over_time) {
      fail<std::invalid_argument>(
          "joint_model", "only a transform can follow the time average of a marker with knots or a history, but ",
          definition.name(), " has another step");
    }
    basis<>& f = result.functions;
    result.is_over_time = next.kind == operation::average && (has_history || is_finite(f.next_breakpoint(0)));
    result.keeps_constants = result.keeps_constants && (next.kind == operation::average || next.kind == operation::lag);
    if (next.kind == operation::slope) f = slope_of(f);
    if (next.kind == operation::area || next.kind == operation::recent_area) f = area_under(f);
    if (next.kind == operation::recent_change || next.kind == operation::recent_area) f = changes_over(f, next.lag);
    if (next.kind == operation::lag) f = lagged(f, next.lag);
    if (next.kind == operation::average) f = result.is_over_time ? area_under(f) : polynomial_averages(f);
  }
  return result;
}

[[nodiscard]] inline bool takes_effects(const link& one) {
  return !one.steps().empty() && one.steps().back().kind == link::operation::effects;
}

}  // namespace jointhaz::detail
