// Linear algebra with one small vector or matrix in each lane of a block.
#pragma once

#include "jointhaz/core/list.hpp"
#include "jointhaz/detail/simd/block.hpp"
#include "jointhaz/detail/simd/elementary.hpp"

namespace jointhaz::detail {

using block_vector = list<block>;

/// Stored by rows.
class block_matrix {
 public:
  block_matrix() = default;
  block_matrix(Index rows, Index cols) : rows_{rows}, cols_{cols}, entries_{rows * cols} {}

  /// The entries are then unspecified.
  void reshape(Index rows, Index cols) {
    rows_ = rows;
    cols_ = cols;
    if (entries_.size() < rows * cols) entries_.resize(rows * cols);
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] block& operator()(Index i, Index j) { return entries_[i * cols_ + j]; }
  [[nodiscard]] const block& operator()(Index i, Index j) const { return entries_[i * cols_ + j]; }
  [[nodiscard]] slice<block> row(Index i) { return entries_.all().part(i * cols_, cols_); }
  [[nodiscard]] slice<const block> row(Index i) const { return entries_.all().part(i * cols_, cols_); }
  [[nodiscard]] slice<block> entries() { return entries_.all().part(0, rows_ * cols_); }
  [[nodiscard]] slice<const block> entries() const { return entries_.all().part(0, rows_ * cols_); }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  block_vector entries_;
};

/// Where a symmetric matrix that is stored as one triangle keeps entry (i, j). The size of one of order n is (n, 0).
[[nodiscard]] constexpr Index packed(Index i, Index j) { return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j; }

[[gnu::noinline]] inline void fill(slice<block> x, double value) {
  for (block& entry : x) entry = value;
}

[[gnu::noinline]] inline void assign(slice<block> y, slice<const block> x) {
  for (Index k = 0; k < x.size(); ++k) y[k] = x[k];
}

/// Over the length of x.
[[nodiscard, gnu::noinline]] inline block dot(slice<const block> x, slice<const block> y) {
  block sum = 0.0;
  for (Index k = 0; k < x.size(); ++k) sum = multiply_add(x[k], y[k], sum);
  return sum;
}

/// y += weight x, over the length of x.
[[gnu::noinline]] inline void add_multiple(slice<block> y, const block& weight, slice<const block> x) {
  const block held = weight;  // It may be an entry of y.
  for (Index k = 0; k < x.size(); ++k) y[k] = multiply_add(held, x[k], y[k]);
}

[[gnu::noinline]] inline void scale(slice<block> x, const block& factor) {
  const block held = factor;
  for (block& entry : x) entry *= held;
}

/// The lanes repeat so many integrals in order, and each whole copy has a part of the sum. Gives every lane the total.
inline void add_copies(block& sum, Index integrals) {
  for (Index lane = lanes / integrals * integrals; lane-- > integrals;) sum[lane - integrals] += sum[lane];
  for (Index lane = integrals; lane < lanes; ++lane) sum[lane] = sum[lane - integrals];
}

[[nodiscard]] inline bool is_zero(const block& x) { return all(absolute(x) <= 0.0); }

/// It stands for 0 under a logarithm or a division. lane_log takes no subnormal number.
inline constexpr double least_positive = 1e-300;

[[nodiscard]] inline block floored_log(const block& x) { return lane_log(larger(x, least_positive)); }

/// The logarithm of a sum of weights. The second term is NaN where the sum is not finite, and otherwise 0.
[[nodiscard]] inline block log_of_mass(const block& mass) {
  constexpr double largest = 1e300;
  return lane_log(clamped(mass, least_positive, largest)) + 0.0 * mass;
}

/// Sets `factor` to the upper triangular C for which C C' is the inverse of `precision`, whose lower triangle is read
/// and overwritten. A pivot counts by its size, and as at least `least_pivot`, which keeps C usable where the matrix is
/// not positive definite.
inline void set_inverse_factor(block_matrix& precision, double least_pivot, block_matrix& factor) {
  block_matrix& lower = precision;  // Becomes L, where precision = L L' and so C' = 1 / L.
  for (Index i = 0; i < lower.rows(); ++i) {
    for (Index j = 0; j < i; ++j) {
      lower(i, j) = (lower(i, j) - dot(lower.row(j).part(0, j), lower.row(i))) * factor(j, j);
      factor(i, j) = 0.0;
    }
    factor(i, i) = 1.0 / root(larger(absolute(lower(i, i) - dot(lower.row(i).part(0, i), lower.row(i))), least_pivot));
    for (Index j = 0; j < i; ++j) {
      factor(j, i) = -dot(factor.row(j).part(j, i - j), lower.row(i).from(j)) * factor(i, i);
    }
  }
}

/// x becomes C C' x, for an upper triangular C. Returns x'C C'x.
inline block solve_in_place(const block_matrix& factor, slice<block> x) {
  for (Index j = x.size(); j-- > 0;) {
    x[j] *= factor(j, j);
    for (Index i = 0; i < j; ++i) x[j] = multiply_add(factor(i, j), x[i], x[j]);
  }
  const block squares = dot(x, x);
  for (Index i = 0; i < x.size(); ++i) x[i] = dot(x.from(i), factor.row(i).from(i));
  return squares;
}

}  // namespace jointhaz::detail
