// Each recorded operation on a block of lanes, for any argument.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "jointhaz/core/traced.hpp"
#include "jointhaz/detail/simd/elementary.hpp"

namespace jointhaz::detail {

/// exp(x^2) erfc(x) for x >= 0. Times 1 + 2x it is smooth in (x - c) / (x + c) on [-1, 1], and is interpolated there.
[[nodiscard]] inline block lane_scaled_tail(const block& x) {
  constexpr double centre = 3.75;
  constexpr std::size_t terms = 24;
  static const std::array<double, terms> chebyshev = [] {
    std::array<double, terms> sums{};
    for (std::size_t j = 0; j < terms; ++j) {
      const double angle = std::numbers::pi * (static_cast<double>(j) + 0.5) / terms;
      const double at = centre * (1 + std::cos(angle)) / (1 - std::cos(angle));
      for (std::size_t k = 0; k < terms; ++k)
        sums[k] += (1 + 2 * at) * scaled_tail(at) * std::cos(static_cast<double>(k) * angle) * 2 / terms;
    }
    return sums;
  }();
  const block twice = 2.0 - 4 * centre / (x + centre);
  block next = 0.0;
  block sum = 0.0;
  for (std::size_t k = terms - 1; k > 0; --k) next = std::exchange(sum, multiply_add(twice, sum, chebyshev[k] - next));
  return (0.5 * multiply_add(twice, sum, chebyshev[0]) - next) / multiply_add(2.0, x, 1.0);
}

inline constexpr double widest_exponent = 708;

[[nodiscard]] inline lane_mask is_normal_positive(const block& x) {
  return (x >= std::numeric_limits<double>::min()) & (x <= std::numeric_limits<double>::max());
}

/// The lanes outside a fast method's range take the standard library's function.
[[gnu::noinline]] inline void apply_by_lane(opcode code, const block& x, const lane_mask& is_done, block& result) {
  for (Index lane = 0; lane < lanes; ++lane) {
    if (!is_done[lane]) result[lane] = result_of(code, x[lane], 0, 0);
  }
}

/// `result` may be an operand.
[[gnu::noinline]] inline void apply_function(opcode code, const block& operand, block& result) {
  const block x = operand;
  lane_mask is_done{};
  if (code == opcode::exp || code == opcode::expm1) {
    const block less = code == opcode::exp ? 0.0 : 1.0;
    result = select(x < -widest_exponent, -less, code == opcode::exp ? lane_exp(x) : lane_exp<1>(x));
    is_done = x < widest_exponent;
  } else if (code == opcode::log || code == opcode::log1p) {
    const block whole = code == opcode::log ? x : 1.0 + x;
    result = lane_log(whole);
    if (code == opcode::log1p) result += (x - (whole - 1.0)) / whole;  // What rounding took from 1 + x.
    is_done = is_normal_positive(whole);
  } else if (code == opcode::sqrt || code == opcode::scaled_tail) {
    result = code == opcode::sqrt ? root(x) : lane_scaled_tail(x);
    return;
  } else if (code == opcode::is_number) {
    result = indicator(absolute(x) >= 0.0);
    return;
  }
  if (!all(is_done)) apply_by_lane(code, x, is_done, result);
}

/// The two commonest functions, with less to check where every lane is in range.
[[gnu::noinline, gnu::flatten]] inline void apply_exp(const block& x, block& result) {
  if (!all(absolute(x) < widest_exponent)) return apply_function(opcode::exp, x, result);
  result = lane_exp(x);
}

[[gnu::noinline, gnu::flatten]] inline void apply_log(const block& x, block& result) {
  if (!all(is_normal_positive(x))) return apply_function(opcode::log, x, result);
  result = lane_log(x);
}

}  // namespace jointhaz::detail
