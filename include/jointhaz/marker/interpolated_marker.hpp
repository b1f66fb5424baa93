// Trajectories drawn through measurements: straight between them, or carried forward.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "jointhaz/basis/piecewise_polynomial.hpp"
#include "jointhaz/core/built_in.hpp"

namespace jointhaz {
namespace detail {

/// Pieces of degree 0 or 1 through (times[i], values[i]), given in any order. Flat outside the times.
template <scalar T, number_sequence Times, number_sequence Values>
[[nodiscard]] basis<T> interpolate(const char* who, const Times& any_times, const Values& any_values, bool sloping) {
  const auto times = finite_vector<real_t<T>>(who, "times", any_times);
  const auto values = finite_vector<T>(who, "values", any_values);
  require_size(who, "values", values.size(), "times", times.size());
  if (times.empty()) fail<std::invalid_argument>(who, "times must not be empty");
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return times[a] < times[b]; });

  typename basis<T>::builder result{1, sloping ? 2U : 1U, times.size() + 1};
  if (times[order.front()] > 0) {
    result.add_piece(real_t<T>{0});
    result.add_term(0)[0] = values[order.front()];
  }
  for (auto at = order.begin(); at != order.end(); ++at) {
    result.add_piece(times[*at]);
    const std::span<T> piece = result.add_term(0);
    piece[0] = values[*at];
    if (at + 1 == order.end()) break;
    const real_t<T> width = times[at[1]] - times[*at];
    if (width == 0) fail(who, "times must differ, got ", times[*at], " twice");
    if (sloping) piece[1] = require_finite(who, "each slope", T((values[at[1]] - values[*at]) / width));
  }
  return std::move(result).finish();
}

}  // namespace detail

/// Straight lines between the points. The first and last values hold outside them.
template <scalar T = double>
struct piecewise_linear_marker : piecewise_polynomial<T, 1> {
  template <number_sequence Times = detail::braced, number_sequence Values = std::initializer_list<T>>
  piecewise_linear_marker(const Times& times, const Values& values)
      : piecewise_polynomial<T, 1>{detail::interpolate<T>("piecewise_linear_marker", times, values, true)} {}
};

template <number_sequence Times = detail::braced, number_sequence Values = detail::braced>
  requires detail::guided<Times>
piecewise_linear_marker(const Times&, const Values&) -> piecewise_linear_marker<plain_t<element_t<Values>>>;

template <number_sequence Times = detail::braced, scalar Value>
piecewise_linear_marker(const Times&, std::initializer_list<Value>)
    -> piecewise_linear_marker<promote_t<double, Value>>;

/// Last value carried forward: values[i] holds from times[i] on. The first also holds before its time.
template <scalar T = double>
struct step_marker : piecewise_polynomial<T, 0> {
  template <number_sequence Times = detail::braced, number_sequence Values = std::initializer_list<T>>
  step_marker(const Times& times, const Values& values)
      : piecewise_polynomial<T, 0>{detail::interpolate<T>("step_marker", times, values, false)} {}
};

template <number_sequence Times = detail::braced, number_sequence Values = detail::braced>
  requires detail::guided<Times>
step_marker(const Times&, const Values&) -> step_marker<plain_t<element_t<Values>>>;

template <number_sequence Times = detail::braced, scalar Value>
step_marker(const Times&, std::initializer_list<Value>) -> step_marker<promote_t<double, Value>>;

namespace detail {

template <scalar T>
inline constexpr bool built_in<piecewise_linear_marker<T>> = true;
template <scalar T>
inline constexpr bool built_in<step_marker<T>> = true;

}  // namespace detail
}  // namespace jointhaz
