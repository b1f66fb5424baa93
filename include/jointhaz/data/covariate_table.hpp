// Covariates, from any of the forms in which users hold them.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "jointhaz/core/sequence.hpp"

namespace jointhaz {

/// A matrix with a row for each subject, one column as a container, or a container of columns.
struct covariate_table {
  Eigen::MatrixXd values;

  covariate_table() = default;

  template <eigen_dense Matrix>
  covariate_table(const Matrix& matrix) : values{detail::evaluated(matrix).template cast<double>()} {}

  template <number_sequence Column>
    requires(!eigen_dense<Column>)
  covariate_table(const Column& column)
      : covariate_table{detail::to_vector<double>("subjects", "covariates", column)} {}

  /// {age, sex}, or {{61, 48}, {0, 1}}: each entry is a column.
  covariate_table(std::initializer_list<std::vector<double>> columns) : covariate_table(std::span{columns}) {}

  template <number_sequence... Columns>
    requires(sizeof...(Columns) > 1)
  covariate_table(const Columns&... columns)
      : covariate_table{detail::to_vector<double>("subjects", "covariates", columns)...} {}

  template <sequence Columns>
    requires number_sequence<element_t<Columns>>
  covariate_table(const Columns& columns) {
    Eigen::Index next = 0;
    for (const auto& any : columns) {
      const auto column = detail::to_vector<double>("subjects", "covariates", any);
      if (next == 0) values.resize(std::ssize(column), std::ssize(columns));
      detail::require_size("subjects", "a column of covariates", column.size(), "the first", values.rows());
      std::copy(column.begin(), column.end(), values.col(next++).data());
    }
  }
};

namespace detail {

/// x1, x2, ...: what covariates are called if the caller does not say.
[[nodiscard]] inline std::vector<std::string> default_names(Eigen::Index count) {
  std::vector<std::string> names;
  for (Eigen::Index k = 1; k <= count; ++k) names.push_back(concatenate("x", k));
  return names;
}

}  // namespace detail
}  // namespace jointhaz
