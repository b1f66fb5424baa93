// Means, variances, quantiles and ranks of some draws.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/core/list.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline double mean_of(const double* x, Index size) {
  double sum = 0;
  for (Index k = 0; k < size; ++k) sum += x[k];
  return sum / static_cast<double>(size);
}

[[nodiscard]] inline double variance_of(const double* x, Index size) {
  const double mean = mean_of(x, size);
  double sum = 0;
  for (Index k = 0; k < size; ++k) sum += (x[k] - mean) * (x[k] - mean);
  return sum / static_cast<double>(size - 1);
}

[[nodiscard]] inline double log_mean_exp(const double* x, Index size) {
  const double largest = *std::max_element(x, x + size);
  double sum = 0;
  for (Index k = 0; k < size; ++k) sum += std::exp(x[k] - largest);
  return largest + std::log(sum / static_cast<double>(size));
}

[[nodiscard]] inline list<double> sorted_copy(const double* x, Index size) {
  list<double> result;
  result.append(x, x + size);
  std::sort(result.begin(), result.end());
  return result;
}

/// Linear between the order statistics, as R's default is.
[[nodiscard]] inline double sorted_quantile(const list<double>& sorted, double probability) {
  const double place = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<Index>(place);
  const double above = sorted[std::min(below + 1, sorted.size() - 1)];
  return sorted[below] + (place - static_cast<double>(below)) * (above - sorted[below]);
}

/// The places of the values, from the least up.
[[nodiscard]] inline list<Index> rising_order(const double* x, Index size) {
  list<Index> order{size};
  for (Index k = 0; k < size; ++k) order[k] = k;
  std::sort(order.begin(), order.end(), [x](Index a, Index b) { return x[a] < x[b] || (x[a] == x[b] && a < b); });
  return order;
}

}  // namespace jointhaz::detail
