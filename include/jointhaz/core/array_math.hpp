// exp and log of a small array of doubles, on Eigen's vector types.
//
// Eigen's own spend most of their time on infinities and subnormals, and without AVX are slower than the scalar
// functions. Here the caller keeps the arguments in range. Both are good to two units in the last place.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <numbers>

namespace jointhaz::detail {

/// log 2 = high + low, where high has so few bits that any exponent times it is exact.
inline constexpr double ln2_high = 0x1.62e42ffp-1;
inline constexpr double ln2_low = -0x1.718432a1b0e26p-35;

inline constexpr int register_width = std::max(EIGEN_MAX_STATIC_ALIGN_BYTES / 8, 2);  // In doubles.

/// exp(r) - 1 for |r| <= log(2) / 2. step(x, y, z) is x y + z. The even and the odd terms do not wait on one another.
template <class Value, class Step>
[[nodiscard]] inline Value expm1_series(const Value& r, const Step& step) {
  const Value r2 = r * r;
  Value even = step(r2, 1.0 / 479001600, 1.0 / 3628800);
  Value odd = step(r2, 1.0 / 6227020800, 1.0 / 39916800);
  even = step(even, r2, 1.0 / 40320);
  odd = step(odd, r2, 1.0 / 362880);
  even = step(even, r2, 1.0 / 720);
  odd = step(odd, r2, 1.0 / 5040);
  even = step(even, r2, 1.0 / 24);
  odd = step(odd, r2, 1.0 / 120);
  even = step(even, r2, 1.0 / 2);
  odd = step(odd, r2, 1.0 / 6);
  return step(step(odd, r, even), r2, r);
}

/// 2 (atanh(s) - s) / s^3 from s2 = s^2, for |s| <= 3 - 2 sqrt(2).
template <class Value, class Step>
[[nodiscard]] inline Value atanh_series(const Value& s2, const Step& step) {
  const Value s4 = s2 * s2;
  Value even = step(step(s4, 2.0 / 19, 2.0 / 15), s4, 2.0 / 11);
  Value odd = step(s4, 2.0 / 17, 2.0 / 13);
  even = step(even, s4, 2.0 / 7);
  odd = step(odd, s4, 2.0 / 9);
  even = step(even, s4, 2.0 / 3);
  odd = step(odd, s4, 2.0 / 5);
  return step(odd, s2, even);
}

template <class Group>
struct group_multiply_add {
  Group operator()(const Group& x, const auto& y, const auto& z) const { return x * y + z; }
};

/// function(group) for each group of up to four registers. Eigen unrolls each statement across the group, which
/// gives the processor independent work while each result is on its way.
template <class Expression, class Function>
[[nodiscard, gnu::flatten]] inline typename Expression::PlainObject in_groups(const Expression& x,
                                                                              const Function& function) {
  constexpr int size = Expression::SizeAtCompileTime;
  constexpr int width = size % (4 * register_width) == 0   ? 4 * register_width
                        : size % (3 * register_width) == 0 ? 3 * register_width
                                                           : 8;
  static_assert(size % width == 0);
  typename Expression::PlainObject result;
  for (Eigen::Index i = 0; i < size; i += width) {
    result.template segment<width>(i) = function(Eigen::Array<double, width, 1>{x.template segment<width>(i)});
  }
  return result;
}

/// change(bits) on the representation of each entry.
template <class Group, class Change>
[[nodiscard, gnu::flatten]] inline Group map_bits(const Group& x, const Change& change) {
  Group result;
  for (Eigen::Index i = 0; i < Group::SizeAtCompileTime; ++i) {
    result.data()[i] = std::bit_cast<double>(change(std::bit_cast<std::uint64_t>(x.data()[i])));
  }
  return result;
}

/// For |x| <= 708; NaN stays NaN. exp(x) = 2^n exp(r) with |r| <= log(2) / 2, and the last by its Taylor series.
/// `Less` is subtracted before the small terms are added, so with 1 this is expm1.
template <int Less = 0, class Expression>
[[nodiscard, gnu::flatten]] inline typename Expression::PlainObject bounded_exp(const Expression& values) {
  return in_groups(values, []<class Group>(const Group& x) -> Group {
    constexpr double rounder = 0x1.8p52 + 1023;  // Adding it leaves n + 1023 in the lowest bits.
    const Group shifted = x * std::numbers::log2e + rounder;
    const Group n = shifted - rounder;
    const Group r = (x - n * ln2_high) - n * ln2_low;
    const Group rest = expm1_series(r, group_multiply_add<Group>{});
    const Group power = map_bits(shifted, [](std::uint64_t bits) { return bits << 52U; });
    return rest * power + (power - Less);
  });
}

/// For normal positive x. log(x) = n log 2 + 2 atanh(s), with s = (m - 1) / (m + 1) and m = x / 2^n near 1.
template <class Expression>
[[nodiscard, gnu::flatten]] inline typename Expression::PlainObject bounded_log(const Expression& values) {
  static constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
  static constexpr auto lift = one - std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  static constexpr auto whole = std::bit_cast<std::uint64_t>(0x1p52);
  return in_groups(values, []<class Group>(const Group& x) -> Group {
    const Group m = map_bits(x, [](std::uint64_t bits) { return bits - ((bits + lift) >> 52U << 52U) + one; });
    const Group s = (m - 1) / (m + 1);
    const Group s2 = s * s;
    const Group sum = atanh_series(s2, group_multiply_add<Group>{});
    const Group n = map_bits(x, [](std::uint64_t bits) { return (bits + lift) >> 52U | whole; }) - (0x1p52 + 1023);
    return n * ln2_high + (2 * s + (s * s2 * sum + n * ln2_low));
  });
}

}  // namespace jointhaz::detail
