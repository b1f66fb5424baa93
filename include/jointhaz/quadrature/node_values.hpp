// Sums over a function's values at the nodes of a rule. Those of doubles are vectorised.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cstddef>

#include "jointhaz/core/scalar.hpp"

namespace jointhaz::detail {

template <std::size_t N>
[[nodiscard]] auto as_eigen(std::array<double, N>& values) {
  return Eigen::Map<Eigen::Array<double, static_cast<int>(N), 1>>{values.data()};
}

template <std::size_t N>
[[nodiscard]] auto as_eigen(const std::array<double, N>& values) {
  return Eigen::Map<const Eigen::Array<double, static_cast<int>(N), 1>>{values.data()};
}

// Only the overloads for double are flattened: inlining a multiprecision type's arithmetic takes a compiler minutes.

template <std::size_t N>
[[nodiscard, gnu::flatten]] inline double dot(const std::array<double, N>& weights,
                                              const std::array<double, N>& values) {
  return (as_eigen(weights) * as_eigen(values)).sum();
}

template <class Weight, class T, std::size_t N>
[[nodiscard]] T dot(const std::array<Weight, N>& weights, const std::array<T, N>& values) {
  T sum = values[0] * weights[0];
  for (std::size_t j = 1; j < N; ++j) sum += T(values[j] * weights[j]);
  return sum;
}

/// The sum of factors[k] rows[k].
template <std::size_t Rows, std::size_t N>
[[nodiscard, gnu::flatten]] inline std::array<double, N> combine(const std::array<double, Rows>& factors,
                                                                 const std::array<std::array<double, N>, Rows>& rows) {
  constexpr int width = N % 24 == 0 ? 24 : 8;
  std::array<double, N> result;
  for (Eigen::Index j = 0; j < static_cast<Eigen::Index>(N); j += width) {
    Eigen::Array<double, width, 1> sum = factors[0] * as_eigen(rows[0]).template segment<width>(j);
    for (std::size_t k = 1; k < Rows; ++k) sum += factors[k] * as_eigen(rows[k]).template segment<width>(j);
    as_eigen(result).template segment<width>(j) = sum;
  }
  return result;
}

template <class T, class Real, std::size_t Rows, std::size_t N>
[[nodiscard]] std::array<T, N> combine(const std::array<T, Rows>& factors,
                                       const std::array<std::array<Real, N>, Rows>& rows) {
  std::array<T, N> result;
  for (std::size_t j = 0; j < N; ++j) {
    result[j] = factors[0] * rows[0][j];
    for (std::size_t k = 1; k < Rows; ++k) result[j] += T(factors[k] * rows[k][j]);
  }
  return result;
}

}  // namespace jointhaz::detail
