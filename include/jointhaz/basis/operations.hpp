// Exact operations on a basis: slope, area, lag, and setting two side by side.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "jointhaz/basis/basis.hpp"

namespace jointhaz {
namespace detail {

/// Adds to the builder's latest piece, which starts at `start`, the functions of `source` there.
template <scalar T>
void copy_terms(const basis<T>& source, const real_t<T>& start, typename basis<T>::builder& result,
                std::size_t first_function = 0, const T& weight = as<T>(1)) {
  const std::size_t piece = source.piece_at(start);
  source.for_each_term(piece, [&](std::size_t function, std::span<const T> p) {
    const std::span<T> copy = result.add_term(first_function + function).first(p.size());
    std::transform(p.begin(), p.end(), copy.begin(), [&](const T& c) -> T { return c * weight; });
    shift_origin(copy, real_t<T>{start - source.start(piece)});
  });
}

/// The functions of each part in turn, times its weight, on the union of the parts' knots from `from` on.
template <scalar T>
[[nodiscard]] basis<T> side_by_side(const std::vector<basis<T>>& parts, const std::vector<T>& weights = {},
                                    const real_t<T>& from = 0) {
  std::size_t size = 0;
  std::size_t order = 1;
  for (const auto& part : parts) {
    size += part.size();
    order = std::max(order, part.order());
  }
  typename basis<T>::builder result{size, order};
  for (real_t<T> start = from; is_finite(start);) {
    result.add_piece(start);
    std::size_t first = 0;
    real_t<T> next = infinity<T>();
    for (std::size_t i = 0; i < parts.size(); ++i) {
      copy_terms(parts[i], start, result, first, weights.empty() ? as<T>(1) : weights[i]);
      first += parts[i].size();
      next = std::min(next, parts[i].next_breakpoint(start));
    }
    start = next;
  }
  return std::move(result).finish();
}

}  // namespace detail

/// Each function's derivative. Jumps between pieces add nothing.
template <scalar T>
[[nodiscard]] basis<T> slope_of(const basis<T>& source) {
  typename basis<T>::builder result{source.size(), std::max<std::size_t>(source.order() - 1, 1), source.pieces()};
  for (std::size_t piece = 0; piece < source.pieces(); ++piece) {
    result.add_piece(source.start(piece));
    source.for_each_term(piece, [&](std::size_t function, std::span<const T> p) {
      detail::differentiate(p, result.add_term(function));
    });
  }
  return std::move(result).finish();
}

/// Each function's integral from 0.
template <scalar T>
[[nodiscard]] basis<T> area_under(const basis<T>& any) {
  const basis<T> source = detail::side_by_side<T>({any});  // Starts at 0 exactly.
  typename basis<T>::builder result{source.size(), source.order() + 1, source.pieces()};
  std::map<std::size_t, T> area_so_far;
  for (std::size_t piece = 0; piece < source.pieces(); ++piece) {
    result.add_piece(source.start(piece));
    std::map<std::size_t, std::span<const T>> live;
    source.for_each_term(piece, [&](std::size_t function, std::span<const T> p) {
      live.emplace(function, p);
      area_so_far.emplace(function, detail::as<T>(0));
    });
    const real_t<T> width = source.start(std::min(piece + 1, source.pieces() - 1)) - source.start(piece);
    for (auto& [function, area] : area_so_far) {
      const std::span<T> p = result.add_term(function);
      p[0] = area;
      detail::antidifferentiate(live[function], p);
      area = detail::horner<T>(std::span<const T>{p}, width);
    }
  }
  return std::move(result).finish();
}

/// Each function at t - lag, held at its value at 0 before then.
template <scalar T>
[[nodiscard]] basis<T> lagged(const basis<T>& any, const real_t<T>& lag) {
  if (detail::require_finite_non_negative("lagged", "lag", lag) == 0) return any;
  const basis<T> source = detail::side_by_side<T>({any});
  typename basis<T>::builder result{source.size(), source.order(), source.pieces() + 1};
  result.add_piece(real_t<T>{0});
  source.for_each_term(0, [&](std::size_t function, std::span<const T> p) { result.add_term(function)[0] = p[0]; });
  for (std::size_t piece = 0; piece < source.pieces(); ++piece) {
    result.add_piece(source.start(piece) + lag);
    detail::copy_terms(source, source.start(piece), result);
  }
  return std::move(result).finish();
}

}  // namespace jointhaz
