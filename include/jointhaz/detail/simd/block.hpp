// The unit of vectorised work: one number in each of a fixed count of lanes, usually a lane to a subject.
//
// A block is a few of the processor's vector registers, and each operation is evaluated at once. Eigen's arrays give
// the same instructions, but their expression types took most of the time to compile a fit.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>

#if defined(__SSE2__) && !defined(EIGEN_VECTORIZE)  // Otherwise Eigen has included what is needed.
#include <immintrin.h>
#endif

#include "jointhaz/core/vector_width.hpp"

namespace jointhaz::detail {

using Eigen::Index;

/// Four registers give the processor independent work while each result is on its way.
inline constexpr Index lanes = Index{4} * register_lanes;
inline constexpr Index most_lanes = 32;  // On any processor.
static_assert(lanes <= most_lanes);

using pack = double __attribute__((vector_size(8 * register_lanes)));
using pack_bits = std::int64_t __attribute__((vector_size(8 * register_lanes)));

/// The result of comparing blocks: true or false in each lane.
struct lane_mask {
  pack_bits a, b, c, d;

  [[nodiscard]] bool operator[](Index lane) const { return reinterpret_cast<const std::int64_t*>(this)[lane] != 0; }

  friend lane_mask operator&(const lane_mask& x, const lane_mask& y) {
    return {x.a & y.a, x.b & y.b, x.c & y.c, x.d & y.d};
  }
  friend lane_mask operator|(const lane_mask& x, const lane_mask& y) {
    return {x.a | y.a, x.b | y.b, x.c | y.c, x.d | y.d};
  }
  friend lane_mask operator~(const lane_mask& x) { return {~x.a, ~x.b, ~x.c, ~x.d}; }

  friend bool any(const lane_mask& x) {
    const pack_bits either = (x.a | x.b) | (x.c | x.d);
#if defined(__AVX512F__)
    return _mm512_test_epi64_mask(reinterpret_cast<__m512i>(either), reinterpret_cast<__m512i>(either)) != 0;
#elif defined(__AVX__)
    return _mm256_movemask_pd(reinterpret_cast<pack>(either)) != 0;
#elif defined(__SSE2__)
    return _mm_movemask_pd(reinterpret_cast<pack>(either)) != 0;
#else
    return (either[0] | either[1]) != 0;
#endif
  }
  friend bool all(const lane_mask& x) { return !any(~x); }
};

struct block {
  pack a, b, c, d;

  block() = default;
  block(pack first, pack second, pack third, pack fourth) : a{first}, b{second}, c{third}, d{fourth} {}
  /// The same number in every lane.
  block(double x) : a{x - pack{}}, b{a}, c{a}, d{a} {}

  [[nodiscard]] static block load(const double* from) {
    const auto part = [from](Index k) {
      pack x;
      std::memcpy(&x, from + k * register_lanes, sizeof(pack));
      return x;
    };
    return {part(0), part(1), part(2), part(3)};
  }

  void store(double* to) const {
    std::memcpy(to, &a, sizeof(pack));
    std::memcpy(to + register_lanes, &b, sizeof(pack));
    std::memcpy(to + std::ptrdiff_t{2} * register_lanes, &c, sizeof(pack));
    std::memcpy(to + std::ptrdiff_t{3} * register_lanes, &d, sizeof(pack));
  }

  [[nodiscard]] double* data() { return reinterpret_cast<double*>(this); }
  [[nodiscard]] const double* data() const { return reinterpret_cast<const double*>(this); }
  [[nodiscard]] double& operator[](Index lane) { return data()[lane]; }
  [[nodiscard]] double operator[](Index lane) const { return data()[lane]; }

  friend block operator-(const block& x) { return {-x.a, -x.b, -x.c, -x.d}; }
  friend block operator+(const block& x, const block& y) { return {x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d}; }
  friend block operator-(const block& x, const block& y) { return {x.a - y.a, x.b - y.b, x.c - y.c, x.d - y.d}; }
  friend block operator*(const block& x, const block& y) { return {x.a * y.a, x.b * y.b, x.c * y.c, x.d * y.d}; }
  friend block operator/(const block& x, const block& y) { return {x.a / y.a, x.b / y.b, x.c / y.c, x.d / y.d}; }

  block& operator+=(const block& y) { return *this = *this + y; }
  block& operator-=(const block& y) { return *this = *this - y; }
  block& operator*=(const block& y) { return *this = *this * y; }
  block& operator/=(const block& y) { return *this = *this / y; }

  friend lane_mask operator<(const block& x, const block& y) { return {x.a < y.a, x.b < y.b, x.c < y.c, x.d < y.d}; }
  friend lane_mask operator<=(const block& x, const block& y) {
    return {x.a <= y.a, x.b <= y.b, x.c <= y.c, x.d <= y.d};
  }
  friend lane_mask operator>(const block& x, const block& y) { return y < x; }
  friend lane_mask operator>=(const block& x, const block& y) { return y <= x; }
};

/// Marks a lane that one method leaves for the next.
inline constexpr double unfinished = std::numeric_limits<double>::quiet_NaN();

/// x y + z. Written as one expression, it is one instruction under clang too.
[[nodiscard]] inline block multiply_add(const block& x, const block& y, const block& z) {
  return {x.a * y.a + z.a, x.b * y.b + z.b, x.c * y.c + z.c, x.d * y.d + z.d};
}

[[nodiscard]] inline pack select(pack_bits where, pack x, pack otherwise) {
#if defined(__AVX2__)
  return where ? x : otherwise;
#else  // Without a comparison of 64-bit integers, g++ would take the lanes one at a time.
  return reinterpret_cast<pack>((where & reinterpret_cast<pack_bits>(x)) |
                                (~where & reinterpret_cast<pack_bits>(otherwise)));
#endif
}

[[nodiscard]] inline block select(const lane_mask& where, const block& x, const block& otherwise) {
  return {select(where.a, x.a, otherwise.a), select(where.b, x.b, otherwise.b), select(where.c, x.c, otherwise.c),
          select(where.d, x.d, otherwise.d)};
}

/// 1 where the mask is true, and 0 elsewhere.
[[nodiscard]] inline block indicator(const lane_mask& where) { return select(where, 1.0, 0.0); }

// As std::max and std::min, these keep a NaN in the first argument.
#if defined(__AVX512F__)
[[nodiscard]] inline pack larger(pack x, pack y) { return _mm512_maskz_max_pd(0xff, y, x); }
[[nodiscard]] inline pack smaller(pack x, pack y) { return _mm512_maskz_min_pd(0xff, y, x); }
[[nodiscard]] inline pack root(pack x) { return _mm512_maskz_sqrt_pd(0xff, x); }
#elif defined(__AVX__)
[[nodiscard]] inline pack larger(pack x, pack y) { return _mm256_max_pd(y, x); }
[[nodiscard]] inline pack smaller(pack x, pack y) { return _mm256_min_pd(y, x); }
[[nodiscard]] inline pack root(pack x) { return _mm256_sqrt_pd(x); }
#elif defined(__SSE2__)
[[nodiscard]] inline pack larger(pack x, pack y) { return _mm_max_pd(y, x); }
[[nodiscard]] inline pack smaller(pack x, pack y) { return _mm_min_pd(y, x); }
[[nodiscard]] inline pack root(pack x) { return _mm_sqrt_pd(x); }
#else
[[nodiscard]] inline pack larger(pack x, pack y) { return x < y ? y : x; }
[[nodiscard]] inline pack smaller(pack x, pack y) { return y < x ? y : x; }
[[nodiscard]] inline pack root(pack x) { return pack{std::sqrt(x[0]), std::sqrt(x[1])}; }
#endif

[[nodiscard]] inline block larger(const block& x, const block& y) {
  return {larger(x.a, y.a), larger(x.b, y.b), larger(x.c, y.c), larger(x.d, y.d)};
}
[[nodiscard]] inline block smaller(const block& x, const block& y) {
  return {smaller(x.a, y.a), smaller(x.b, y.b), smaller(x.c, y.c), smaller(x.d, y.d)};
}
[[nodiscard]] inline block root(const block& x) { return {root(x.a), root(x.b), root(x.c), root(x.d)}; }
[[nodiscard]] inline pack absolute(pack x) {
  return reinterpret_cast<pack>(reinterpret_cast<pack_bits>(x) & std::numeric_limits<std::int64_t>::max());
}
[[nodiscard]] inline block absolute(const block& x) {
  return {absolute(x.a), absolute(x.b), absolute(x.c), absolute(x.d)};
}
[[nodiscard]] inline block square(const block& x) { return x * x; }
[[nodiscard]] inline block clamped(const block& x, double lo, double hi) { return smaller(larger(x, lo), hi); }

/// Halves the register at each step, so that the operations do not wait on one another.
template <class Combine>
[[nodiscard]] inline double reduce(pack x, const Combine& combine) {
#if defined(__AVX512F__)
  x = combine(x, __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3));
  x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5));
  return combine(x, __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6))[0];
#elif defined(__AVX__)
  x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1));
  return combine(x, __builtin_shufflevector(x, x, 1, 0, 3, 2))[0];
#else
  return combine(x, __builtin_shufflevector(x, x, 1, 0))[0];
#endif
}

[[nodiscard]] inline double sum_of(const block& x) {
  return reduce((x.a + x.b) + (x.c + x.d), [](pack y, pack z) { return y + z; });
}
/// A NaN in some lane may be passed over.
[[nodiscard]] inline double largest_of(const block& x) {
  return reduce(larger(larger(x.a, x.b), larger(x.c, x.d)), [](pack y, pack z) { return larger(y, z); });
}
[[nodiscard]] inline double smallest_of(const block& x) {
  return reduce(smaller(smaller(x.a, x.b), smaller(x.c, x.d)), [](pack y, pack z) { return smaller(y, z); });
}

inline void set_zero(std::span<block> columns) {
  for (block& column : columns) column = 0.0;
}

/// Writes a block to the rows from `first` on of a column with `rows` entries.
inline void store(const block& values, double* column, Index first, Index rows) {
  if (first + lanes <= rows) {
    values.store(column + first);
  } else {
    std::copy_n(values.data(), rows - first, column + first);
  }
}

}  // namespace jointhaz::detail
