// What a table's case weights mean. Whole numbers are frequency weights: a row stands for that many copies.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "jointhaz/data/subjects.hpp"

namespace jointhaz::detail {

/// The case weight of each row, which is 1 if there are none.
[[nodiscard]] inline Eigen::ArrayXd get_weights(const subjects& table) {
  Eigen::ArrayXd weights(table.size());
  for (Eigen::Index row = 0; row < weights.size(); ++row) weights[row] = table.weight(row);
  return weights;
}

/// The sum of the case weights, which is the number of rows if there are none.
[[nodiscard]] inline double get_total_weight(const subjects& table) {
  const std::vector<double>* weights = access::contents(table).weights.get();
  return weights == nullptr ? static_cast<double>(table.size())
                            : std::accumulate(weights->begin(), weights->end(), 0.0);
}

/// Whether every case weight is a whole number, and their sum is small enough to be exact.
[[nodiscard]] inline bool has_frequency_weights(const subjects& table) {
  constexpr double max_exact_integer = 0x1p53;
  const std::vector<double>* weights = access::contents(table).weights.get();
  return weights == nullptr ||
         (std::all_of(weights->begin(), weights->end(), [](double weight) { return weight == std::trunc(weight); }) &&
          get_total_weight(table) <= max_exact_integer);
}

/// The number of subjects that each row stands for in a summary of the data. Frequency weights are taken as they are.
/// Other weights are scaled to a mean of 1, so that the summary does not depend on their scale.
[[nodiscard]] inline Eigen::ArrayXd get_subject_counts(const subjects& table) {
  Eigen::ArrayXd counts = get_weights(table);
  if (has_frequency_weights(table)) return counts;
  counts /= counts.maxCoeff();  // So that the sum cannot overflow.
  return counts / counts.mean();
}

/// The number of independent copies of each row: its frequency weight, or 1 if the weights are sampling weights.
/// `is_robust` takes them as sampling weights even if they are whole numbers.
[[nodiscard]] inline Eigen::ArrayXd get_copy_counts(const subjects& table, bool is_robust = false) {
  if (is_robust || !has_frequency_weights(table)) return Eigen::ArrayXd::Ones(table.size());
  return get_weights(table);
}

}  // namespace jointhaz::detail
