// Whether two bases are the same functions, and whether one lies within the span of another.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <vector>

#include "jointhaz/basis/basis.hpp"
#include "jointhaz/core/list.hpp"
#include "jointhaz/detail/design/independent_set.hpp"

namespace jointhaz::detail {

struct time_range {
  double from;
  double to;
};

/// Times at which the values of two bases determine them on the range: in each stretch between the knots of either, as
/// many as a polynomial there has coefficients. Knots that differ by rounding have no stretch between them.
[[nodiscard]] inline std::vector<double> determining_times(const basis<>& a, const basis<>& b, time_range range) {
  const double rounding = 1e-12 * std::max(std::abs(range.from), std::abs(range.to));
  const std::size_t count = std::max(a.order(), b.order());
  std::vector<double> times{range.from, range.to};
  for (double start = range.from; start < range.to;) {
    const double end = std::min({a.next_breakpoint(start), b.next_breakpoint(start), range.to});
    for (std::size_t k = 0; k < count && end - start > rounding; ++k) {
      times.push_back(start + (end - start) * (static_cast<double>(k) + 0.5) / static_cast<double>(count));
    }
    start = end;
  }
  return times;
}

/// The functions of a basis from `first` up to but not including `end`.
struct basis_part {
  basis<> functions;
  std::size_t first = 0;
  std::size_t end = functions.size();

  /// Each function's values at the times.
  [[nodiscard]] list<VectorXd> at(const std::vector<double>& times) const {
    list<VectorXd> values{static_cast<Index>(end - first), zeros(std::ssize(times))};
    for (Index row = 0; row < std::ssize(times); ++row) {
      functions.for_each_value(nth(times, row), [&](std::size_t k, double value) {
        if (k >= first && k < end) nth(values, k - first)[row] = value;
      });
    }
    return values;
  }
};

/// Whether the same coefficients give the same curve on both bases, at all times.
[[nodiscard]] inline bool same_functions(const basis<>& a, const basis<>& b) {
  if (a.size() != b.size()) return false;
  const double first = std::min(a.start(0), b.start(0));
  const double last = std::max(a.start(a.pieces() - 1), b.start(b.pieces() - 1));
  const std::vector<double> times = determining_times(a, b, {first, last + (last > first ? last - first : 1)});
  const list<VectorXd> x = basis_part{a}.at(times);
  list<VectorXd> differences = basis_part{b}.at(times);
  for (Index k = 0; k < x.size(); ++k) {
    add_multiple(differences[k], -1, x[k]);
    if (!(length(differences[k]) <= basis_tolerance * length(x[k]))) return false;
  }
  return true;
}

/// Whether every vector of `inner` is a combination of those of `outer`.
[[nodiscard]] inline bool vectors_within(const list<VectorXd>& inner, const list<VectorXd>& outer) {
  independent_set span;
  for (const VectorXd& vector : outer) span.add(vector);
  const Index rank = span.size();
  for (const VectorXd& vector : inner) {
    span.add(vector);
    if (span.size() > rank) return false;
  }
  return true;
}

/// Whether, over the range, every function of `inner` is a combination of those of `outer`.
[[nodiscard]] inline bool within_span(const basis_part& inner, const basis_part& outer, time_range range) {
  const std::vector<double> times = determining_times(inner.functions, outer.functions, range);
  return vectors_within(inner.at(times), outer.at(times));
}

}  // namespace jointhaz::detail
