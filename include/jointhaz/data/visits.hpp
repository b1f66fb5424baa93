// The table of a study that has a row for each visit. It owns its data, and copies share it.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/data/subjects.hpp"

namespace jointhaz {
namespace detail {

/// Times that differ by this share of their size are the same but for rounding. It allows for a difference of two ages
/// or dates, and for a file with 15 digits.
inline constexpr double time_rounding = 1e-12;

/// The same for times that were held in a T, which may be coarser than a double.
template <class T>
[[nodiscard]] constexpr double time_rounding_in() {
  return std::same_as<T, float> ? 4 * double{std::numeric_limits<float>::epsilon()} : time_rounding;
}

[[nodiscard]] inline bool is_after(double t, double end, double rounding = time_rounding) {
  return t - end > rounding * end;
}

/// Visits as they were given in one call.
struct visit_table {
  identifiers ids;
  std::vector<double> times;
  Eigen::MatrixXd values;  // A column for each marker, in which NaN is "not measured".
  double rounding;

  [[nodiscard]] Eigen::Index size() const { return std::ssize(times); }
};

/// A marker's values, which are those of the rows from `first` on.
struct marker_column {
  Eigen::Index first = 0;
  Eigen::Index size = 0;
  const double* values = nullptr;
};

struct visit_tables {
  std::vector<std::shared_ptr<const visit_table>> tables;
  std::vector<double> joined_times;  // Only if there are several tables.
  std::vector<std::string> names;
  std::vector<marker_column> columns;
  covariate_set covariates{};  // With a row for each visit of each table.

  [[nodiscard]] const std::vector<double>& times() const {
    return tables.size() == 1 ? tables[0]->times : joined_times;
  }
};

}  // namespace detail

/// Measurements of the markers, in any order. Times share the subjects' origin and unit, and may precede it.
class visits {
 public:
  /// No visits at all.
  visits() : all_{std::make_shared<const detail::visit_tables>()} {}

  /// One marker, which has no name and no gaps.
  template <number_sequence Time = detail::braced, number_sequence Value = detail::braced>
  visits(identifiers id, const Time& time, const Value& value) {
    adopt({std::move(id), detail::to_vector<double>(who, "time", time),
           as_column(detail::to_vector<double>(who, "value", value)), detail::time_rounding_in<element_t<Time>>()},
          {""});
  }

  /// A column for each marker, in any of the forms that covariates take. NaN is "not measured at this visit".
  template <number_sequence Time = detail::braced>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the names are moved.
  visits(identifiers id, const Time& time, covariate_table columns, std::vector<std::string> names) {
    detail::require_own_names(who, "marker", names);
    adopt({std::move(id), detail::to_vector<double>(who, "time", time), std::move(columns.values),
           detail::time_rounding_in<element_t<Time>>()},
          std::move(names));
  }

  /// Markers on different schedules, from a table each. The rows are those of each table in turn.
  [[nodiscard]] static JOINTHAZ_ENGINE visits combine(const std::vector<visits>& parts);

  /// Adds covariates of each visit, such as the laboratory. They shift that measurement, and not the marker that the
  /// hazards see.
  [[nodiscard]] JOINTHAZ_ENGINE visits with_covariates(const covariate_table& columns,
                                                       const std::vector<std::string>& names) const;

  /// The same for a factor, as for subjects.
  [[nodiscard]] JOINTHAZ_ENGINE visits with_factor(const std::string& name, const any_column& values,
                                                   const std::string& reference = {}) const;

  /// These rows. They keep their order within each table that was combined.
  [[nodiscard]] JOINTHAZ_ENGINE visits subset(const std::vector<Eigen::Index>& rows) const;

  /// The visits of these subjects, without anyone else's.
  [[nodiscard]] JOINTHAZ_ENGINE visits of(const subjects& people) const;

  [[nodiscard]] const std::vector<std::string>& covariate_names() const& { return all_->covariates.names; }
  [[nodiscard]] std::vector<std::string> covariate_names() const&& { return covariate_names(); }

  [[nodiscard]] Eigen::Index size() const { return std::ssize(all_->times()); }

  /// The markers' names. A lone marker's may be empty.
  [[nodiscard]] const std::vector<std::string>& names() const& { return all_->names; }
  [[nodiscard]] std::vector<std::string> names() const&& { return names(); }

  [[nodiscard]] std::string id(Eigen::Index row) const {
    detail::require_row(who, row, size());
    auto table = all_->tables.begin();
    for (; row >= (*table)->size(); ++table) row -= (*table)->size();
    return (*table)->ids.text(static_cast<std::size_t>(row));
  }

  [[nodiscard]] Eigen::Map<const Eigen::ArrayXd> times() const& { return {all_->times().data(), size()}; }
  [[nodiscard]] Eigen::ArrayXd times() const&& { return times(); }

  /// Those of the only marker.
  [[nodiscard]] Eigen::Map<const Eigen::ArrayXd> values() const {
    if (names().size() > 1)
      detail::fail<std::invalid_argument>(who, "values needs one of the names ", detail::listed(names()));
    return {names().empty() ? nullptr : all_->columns[0].values, size()};
  }

  /// One marker's value in every row, or NaN.
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXd values(const std::string& marker) const;

  /// Each visit's row among the subjects.
  /// @throws std::logic_error for an unknown id, or a measurement after the subject's follow-up has ended by more than
  /// rounding.
  [[nodiscard]] JOINTHAZ_ENGINE std::vector<Eigen::Index> rows_in(const subjects& people) const;

 private:
  friend struct detail::access;
  static constexpr const char* who = "visits";

  [[nodiscard]] const detail::visit_tables& contents() const { return *all_; }

  [[nodiscard]] static Eigen::MatrixXd as_column(const std::vector<double>& values) {
    Eigen::MatrixXd column(std::ssize(values), 1);
    std::copy(values.begin(), values.end(), column.data());
    return column;
  }

  [[nodiscard]] static bool has_value(const detail::visit_table& table, Eigen::Index row) {
    for (Eigen::Index k = 0; k < table.values.cols(); ++k) {
      if (!detail::is_nan(table.values(row, k))) return true;
    }
    return false;
  }

  [[nodiscard]] static JOINTHAZ_ENGINE visits holding(detail::visit_tables all);
  JOINTHAZ_ENGINE void adopt(detail::visit_table table, std::vector<std::string> names);

  std::shared_ptr<const detail::visit_tables> all_;
};

}  // namespace jointhaz
