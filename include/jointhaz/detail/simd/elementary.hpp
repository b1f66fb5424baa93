// exp and log in each lane of a block.
//
// The caller keeps the arguments in range, so no time goes on infinities and subnormals. Both are good to two units in
// the last place.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>

#include "jointhaz/core/array_math.hpp"
#include "jointhaz/detail/simd/block.hpp"

namespace jointhaz::detail {

struct lane_multiply_add {
  block operator()(const block& x, const block& y, const block& z) const { return multiply_add(x, y, z); }
};

/// change(bits) on the representation of each lane.
template <class Change>
[[nodiscard]] inline block with_bits(const block& x, const Change& change) {
  using bits = std::uint64_t __attribute__((vector_size(sizeof(pack))));
  const auto each = [&](pack y) { return reinterpret_cast<pack>(change(reinterpret_cast<bits>(y))); };
  return {each(x.a), each(x.b), each(x.c), each(x.d)};
}

/// For |x| <= 708; NaN stays NaN. exp(x) = 2^n exp(r) with |r| <= log(2) / 2, and the last by its Taylor series.
/// `Less` is subtracted before the small terms are added, so with 1 this is expm1.
template <int Less = 0>
[[nodiscard, gnu::flatten]] inline block lane_exp(const block& x) {
  constexpr double rounder = 0x1.8p52 + 1023;  // Adding it leaves n + 1023 in the lowest bits.
  const block shifted = multiply_add(x, std::numbers::log2e, rounder);
  const block n = shifted - rounder;
  const block r = multiply_add(n, -ln2_low, multiply_add(n, -ln2_high, x));
  const block power = with_bits(shifted, [](auto bits) { return bits << 52U; });
  return multiply_add(expm1_series(r, lane_multiply_add{}), power, power - Less);
}

/// exp(x) for x <= 700, where anything below exp(-700) may as well be that.
[[nodiscard]] inline block floored_exp(const block& x) { return lane_exp(larger(x, -700.0)); }

/// 1 - exp(-x) for x >= 0, exact near 0.
[[nodiscard]] inline block one_minus_exp_negative(const block& x) { return -lane_exp<1>(-smaller(x, 700.0)); }

/// For normal positive x. log(x) = n log 2 + 2 atanh(s), with s = (m - 1) / (m + 1) and m = x / 2^n near 1.
[[nodiscard, gnu::flatten]] inline block lane_log(const block& x) {
  constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto lift = one - std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  constexpr auto whole = std::bit_cast<std::uint64_t>(0x1p52);
  const block m = with_bits(x, [=](auto bits) { return bits - ((bits + lift) >> 52U << 52U) + one; });
  const block s = (m - 1) / (m + 1);
  const block s2 = s * s;
  const block sum = atanh_series(s2, lane_multiply_add{});
  const block n = with_bits(x, [=](auto bits) { return (bits + lift) >> 52U | whole; }) - (0x1p52 + 1023);
  return multiply_add(n, ln2_high, 2 * s + multiply_add(s * s2, sum, n * ln2_low));
}

/// The polynomial at x. Its coefficients, lowest power first, are numbers or blocks.
template <class Coefficient>
[[nodiscard]] inline block lane_horner(std::span<const Coefficient> coefficients, const block& x) {
  std::size_t k = coefficients.size() - 1;
  block sum = coefficients[k];
  while (k-- > 0) sum = multiply_add(sum, x, coefficients[k]);
  return sum;
}

}  // namespace jointhaz::detail
