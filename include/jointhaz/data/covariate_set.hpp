// The covariates of a table's rows: numbers or factors, fixed or with a history.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "jointhaz/core/linkage.hpp"
#include "jointhaz/data/covariate_table.hpp"

namespace jointhaz {

template <class S>
concept text_sequence = sequence<S> && std::convertible_to<const element_t<S>&, std::string_view>;

/// A column of text or of numbers. Any sequence of either converts to it. NaN and the empty text are missing values.
struct any_column {
  std::vector<double> numbers;
  std::vector<std::string> texts;

  template <number_sequence Numbers>
  any_column(const Numbers& values) : numbers{detail::to_vector<double>("subjects", "a column", values)} {}

  template <text_sequence Texts>
  any_column(const Texts& values) {
    for (const auto& text : values) texts.emplace_back(std::string_view{text});
  }

  any_column(std::initializer_list<double> values) : numbers{values} {}
  any_column(std::initializer_list<std::string_view> values) : any_column(std::span{values}) {}

  [[nodiscard]] std::size_t size() const { return numbers.size() + texts.size(); }
};

namespace detail {

/// Each subject's changes of one covariate, in order of time. A value holds from just after its time.
struct history {
  std::vector<Eigen::Index> first;  // Of each subject's changes, and then their total.
  std::vector<double> times;
  std::vector<double> values;

  /// The place of a subject's last change before t, or -1.
  [[nodiscard]] Eigen::Index last_before(Eigen::Index row, double t) const {
    const auto own = times.begin() + nth(first, row);
    const auto next = std::lower_bound(own, times.begin() + nth(first, row + 1), t);
    return next == own ? -1 : next - times.begin() - 1;
  }
};

/// A number as the name of a level. A whole one has all its digits, as it would in a column of text.
[[nodiscard]] inline std::string level_name(double code) {
  constexpr double exact_integers = 0x1p53;
  if (is_nan(code)) return "";
  const bool is_whole = std::abs(code) <= exact_integers && std::trunc(code) == code;
  return is_whole ? std::to_string(static_cast<long long>(code)) : concatenate(code);
}

struct covariate_set {
  Eigen::MatrixXd values;  // Before any change. A factor has the place of its level, and NaN is missing.
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> levels;           // Empty for a number. The first is the reference.
  std::vector<std::shared_ptr<const history>> histories;  // Null for one that is fixed.

  /// The value that holds at t, which is that of the last change before t.
  [[nodiscard]] double at(Eigen::Index k, Eigen::Index row, double t) const {
    const history* changes = nth(histories, k).get();
    const Eigen::Index last = changes == nullptr ? -1 : changes->last_before(row, t);
    return last < 0 ? values(row, k) : nth(changes->values, last);
  }

  [[nodiscard]] std::string label(Eigen::Index k, double value) const {
    return nth(levels, k).empty() || is_nan(value) ? level_name(value)
                                                   : nth(nth(levels, k), static_cast<Eigen::Index>(value));
  }
};

}  // namespace detail

}  // namespace jointhaz
