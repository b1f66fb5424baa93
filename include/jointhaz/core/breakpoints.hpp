// Walks an interval between the times at which a function is not smooth.
#pragma once

#include <algorithm>
#include <vector>

#include "jointhaz/core/concepts.hpp"
#include "jointhaz/core/errors.hpp"

namespace jointhaz::detail {

/// Stands where a function without breakpoints is meant.
struct smooth_everywhere {};

/// The first of the sorted `times` after t, or infinity.
template <scalar Real, scalar Time>
[[nodiscard]] Real first_after(const std::vector<Real>& times, const Time& t) {
  const auto next = std::upper_bound(times.begin(), times.end(), t,
                                     [](const Time& a, const Real& b) { return a < static_cast<Time>(b); });
  return next == times.end() ? infinity<Real>() : *next;
}

template <class F, scalar Real>
[[nodiscard]] Real next_breakpoint(const F& f, const Real& t) {
  if constexpr (has_breakpoints<F>) {
    return static_cast<Real>(f.next_breakpoint(t));
  } else {
    return infinity<Real>();
  }
}

/// Calls visit(lo, hi) on each stretch of [from, to] between the breakpoints of f, in order.
template <class F, scalar Time, class Visit>
void for_each_smooth_piece(const F& f, const Time& from, const Time& to, Visit&& visit) {
  if constexpr (has_breakpoints<F>) {
    Time lo = from;
    for (auto next = next_breakpoint(f, primal(lo)); next < primal(to); next = next_breakpoint(f, next)) {
      if (!(next > primal(lo))) fail("next_breakpoint", "it must be after its argument ", primal(lo), ", got ", next);
      visit(lo, Time(next));
      lo = Time(next);
    }
    visit(lo, to);
  } else {
    visit(from, to);
  }
}

/// The sum of integral(lo, hi), a `scaled`, over the smooth pieces of [from, to].
template <class F, scalar Time, class Integral>
[[nodiscard]] auto sum_over_pieces(const F& f, const Time& from, const Time& to, const Integral& integral) {
  if constexpr (!has_breakpoints<F>) return integral(from, to);
  decltype(integral(from, to)) sum;
  bool first = true;
  for_each_smooth_piece(f, from, to, [&](const Time& lo, const Time& hi) {
    sum = first ? integral(lo, hi) : sum + integral(lo, hi);
    first = false;
  });
  return sum;
}

}  // namespace jointhaz::detail
