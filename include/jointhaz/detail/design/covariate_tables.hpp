// The definitions of the members of subjects and visits that add covariates, factors and histories.
#pragma once

#include <algorithm>
#include <limits>
#include <numeric>

#include "jointhaz/data/visits.hpp"

namespace jointhaz {

namespace detail {

inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// The most levels of a factor. Each is a parameter, and a column with more is surely a number or an id.
inline constexpr std::size_t max_levels = 5000;

/// There is an id for each row.
[[nodiscard]] inline covariate_set checked_covariates(const identifiers& ids, covariate_table table,
                                                      std::vector<std::string> names) {
  constexpr const char* who = "subjects";
  const auto size = static_cast<Eigen::Index>(ids.size());
  Eigen::MatrixXd& x = table.values;
  if (x.cols() == 0) x.resize(size, 0);
  require_size(who, "a column of covariates", x.rows(), "id", size);
  if (names.empty()) names = default_names(x.cols());
  require_size(who, "names", names.size(), "a row of covariates", x.cols());
  require_distinct(who, "covariate", names);
  for (Eigen::Index k = 0; k < x.size(); ++k) {
    if (!std::isinf(x.data()[k])) continue;
    fail(who, nth(names, k / size), " must be finite or missing, got ", x.data()[k], " (",
         ids.label(static_cast<std::size_t>(k % size)), ")");
  }
  const std::size_t count = names.size();
  return {std::move(x), std::move(names), std::vector<std::vector<std::string>>(count),
          std::vector<std::shared_ptr<const history>>(count)};
}

/// The column of that name, which is added with every value missing if there is none.
inline Eigen::Index column_for(covariate_set& set, const std::string& name, Eigen::Index rows) {
  if (name.empty()) fail<std::invalid_argument>("subjects", "each covariate needs a name");
  if (const Eigen::Index k = place_of(name, set.names); k >= 0) return k;
  Eigen::MatrixXd wider(rows, std::ssize(set.names) + 1);
  std::fill_n(std::copy_n(set.values.data(), set.values.size(), wider.data()), rows, missing);
  set.values = std::move(wider);
  set.names.push_back(name);
  set.levels.emplace_back();
  set.histories.emplace_back();
  return std::ssize(set.names) - 1;
}

/// A column's numbers, or the places of its texts among `levels`, to which the new ones are added in order.
[[nodiscard]] inline std::vector<double> coded(const std::string& name, const any_column& column,
                                               std::vector<std::string>& levels) {
  for (const double x : column.numbers) {
    if (std::isinf(x)) fail("subjects", name, " must be finite or missing, got ", x);
  }
  if (column.texts.empty() && levels.empty()) return column.numbers;
  std::vector<std::string> texts = column.texts;
  for (const double x : column.numbers) texts.push_back(level_name(x));
  std::unordered_map<std::string_view, Eigen::Index> places;
  for (const std::string& text : texts) places.emplace(text, 0);
  if (places.size() > max_levels)
    fail("subjects", "a factor has at most ", max_levels, " levels, but ", name, " has ", places.size());
  const auto known = std::ssize(levels);
  for (const auto& [text, place] : places) {
    if (!text.empty() && place_of(std::string{text}, levels) < 0) levels.emplace_back(text);
  }
  std::sort(levels.begin() + known, levels.end());
  for (auto& [text, place] : places) place = place_of(std::string{text}, levels);
  std::vector<double> codes;
  codes.reserve(texts.size());
  for (const std::string& text : texts) codes.push_back(text.empty() ? missing : static_cast<double>(places[text]));
  return codes;
}

inline void set_column(covariate_set& set, const std::string& name, const any_column& values, Eigen::Index rows) {
  require_size("subjects", name.c_str(), values.size(), "id", rows);
  const Eigen::Index k = column_for(set, name, rows);
  nth(set.levels, k).clear();
  nth(set.histories, k) = nullptr;
  std::copy_n(coded(name, values, nth(set.levels, k)).data(), rows, set.values.data() + k * rows);
}

/// The values that a column ever takes, rising.
[[nodiscard]] inline std::vector<double> distinct_values(const covariate_set& set, Eigen::Index k) {
  std::vector<double> found;
  const auto add = [&](double x) {
    const auto place = std::lower_bound(found.begin(), found.end(), x);
    if (is_nan(x) || (place != found.end() && *place == x)) return;
    if (found.size() == max_levels)
      fail("subjects", "a factor has at most ", max_levels, " levels, but ", nth(set.names, k), " has more");
    found.insert(place, x);
  };
  for (Eigen::Index row = 0; row < set.values.rows(); ++row) add(set.values(row, k));
  if (nth(set.histories, k))
    std::for_each(nth(set.histories, k)->values.begin(), nth(set.histories, k)->values.end(), add);
  return found;
}

/// A reference that no row has is kept as a level, since new data need not have it.
inline void make_factor(covariate_set& set, Eigen::Index k, const std::string& reference) {
  const std::vector<double> values = distinct_values(set, k);
  std::vector<std::string> levels;
  std::vector<double> codes;
  if (!reference.empty()) levels.push_back(reference);
  for (const double value : values) {
    if (set.label(k, value) != reference) levels.push_back(set.label(k, value));
    codes.push_back(set.label(k, value) == reference ? 0 : static_cast<double>(levels.size() - 1));
  }
  const auto recode = [&](double& x) {
    if (!is_nan(x)) x = nth(codes, std::lower_bound(values.begin(), values.end(), x) - values.begin());
  };
  for (Eigen::Index row = 0; row < set.values.rows(); ++row) recode(set.values(row, k));
  if (nth(set.histories, k)) {
    history changes = *nth(set.histories, k);
    std::for_each(changes.values.begin(), changes.values.end(), recode);
    nth(set.histories, k) = std::make_shared<const history>(std::move(changes));
  }
  nth(set.levels, k) = std::move(levels);
}

/// The places of some records, by subject and then by time. `first` gets where each subject's start, and their total.
[[nodiscard]] inline std::vector<Eigen::Index> by_subject_and_time(const subject_roster& roster, const identifiers& ids,
                                                                   const std::vector<double>& times,
                                                                   std::vector<Eigen::Index>& first) {
  std::vector<Eigen::Index> rows(ids.size());
  first.assign(roster.ids.size() + 1, 0);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!is_finite(times[i])) fail("subjects", "a time must be finite, got ", times[i], " (", ids.label(i), ")");
    rows[i] = roster.row_of(ids, i, "subjects");
    ++nth(first, rows[i] + 1);
  }
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<Eigen::Index> order(rows.size());
  std::iota(order.begin(), order.end(), Eigen::Index{0});
  std::sort(order.begin(), order.end(), [&](Eigen::Index a, Eigen::Index b) {
    return nth(rows, a) != nth(rows, b) ? nth(rows, a) < nth(rows, b) : nth(times, a) < nth(times, b);
  });
  return order;
}

[[nodiscard]] inline bool is_same_value(double a, double b) { return a == b || (is_nan(a) && is_nan(b)); }

/// The covariates of several tables of visits. One that a table lacks is missing in its rows.
inline void stack_covariates(const std::vector<visits>& parts, covariate_set& all) {
  Eigen::Index rows = 0;
  for (const visits& part : parts) rows += part.size();
  for (Eigen::Index first = 0; const visits& part : parts) {
    const covariate_set& own = access::contents(part).covariates;
    for (Eigen::Index k = 0; k < std::ssize(own.names); ++k) {
      const bool is_new = place_of(nth(own.names, k), all.names) < 0;
      const Eigen::Index to = column_for(all, nth(own.names, k), rows);
      std::vector<std::string>& levels = nth(all.levels, to);
      if (!is_new && levels.empty() != nth(own.levels, k).empty()) {
        fail<std::invalid_argument>("visits", nth(own.names, k), " is a factor in one table and a number in another");
      }
      for (const std::string& level : nth(own.levels, k)) {
        if (place_of(level, levels) < 0) levels.push_back(level);
      }
      for (Eigen::Index row = 0; row < part.size(); ++row) {
        const double x = own.values(row, k);
        all.values(first + row, to) =
            levels.empty() || is_nan(x) ? x : static_cast<double>(place_of(own.label(k, x), levels));
      }
    }
    first += part.size();
  }
}

}  // namespace detail

JOINTHAZ_ENGINE subjects subjects::with_covariate_set(detail::covariate_set set) const {
  subjects result = *this;
  result.tables_.covariates = std::make_shared<const detail::covariate_set>(std::move(set));
  return result;
}

JOINTHAZ_ENGINE subjects subjects::with_covariate(const std::string& name, const any_column& values) const {
  detail::covariate_set set = *tables_.covariates;
  detail::set_column(set, name, values, size());
  return with_covariate_set(std::move(set));
}

JOINTHAZ_ENGINE subjects subjects::as_factor(const std::string& name, const std::string& reference) const {
  detail::covariate_set set = *tables_.covariates;
  detail::make_factor(set, detail::require_name(who, "the subjects have", "covariate", name, set.names), reference);
  return with_covariate_set(std::move(set));
}

JOINTHAZ_ENGINE std::vector<std::string> subjects::labels(const std::string& covariate) const {
  const Eigen::Index k = detail::require_name(who, "the subjects have", "covariate", covariate, covariate_names());
  name_list all;
  for (Eigen::Index row = 0; row < size(); ++row) all.push_back(tables_.covariates->label(k, covariates()(row, k)));
  return all;
}

JOINTHAZ_ENGINE subjects subjects::add_history(const std::string& name, const identifiers& id,
                                               const std::vector<double>& time, const any_column& value) const {
  using detail::nth;
  detail::require_size(who, "time", time.size(), "id", id.size());
  detail::require_size(who, name.c_str(), value.size(), "id", id.size());
  detail::covariate_set set = *tables_.covariates;
  const bool is_new = detail::place_of(name, set.names) < 0;
  const Eigen::Index k = detail::column_for(set, name, size());
  if (!is_new && !value.texts.empty() && nth(set.levels, k).empty()) {
    detail::fail<std::invalid_argument>(who, name, " is a number in the table, but text in its history");
  }
  const std::vector<double> codes = detail::coded(name, value, nth(set.levels, k));
  std::vector<Eigen::Index> first;
  const std::vector<Eigen::Index> order = detail::by_subject_and_time(roster(), id, time, first);

  detail::history changes{{0}, {}, {}};
  for (Eigen::Index row = 0; row < size(); ++row) {
    const double start = tables_.episodes ? tables_.episodes->of(row)[0].start : tables_.events->entry(row);
    double held = set.values(row, k);
    for (Eigen::Index j = nth(first, row); j < nth(first, row + 1); ++j) {
      const double t = nth(time, nth(order, j));
      const double x = nth(codes, nth(order, j));
      const bool is_first = j == nth(first, row);
      const bool gives_first_value = is_first && detail::is_nan(held) && t <= start;
      if (gives_first_value) held = set.values(row, k) = x;
      if (detail::is_same_value(x, held)) continue;
      if (!is_first && t == nth(time, nth(order, j - 1))) {
        detail::fail(who, name, " has two values at time ", t, " (", detail::label(*this, row), ")");
      }
      changes.times.push_back(t);
      changes.values.push_back(x);
      held = x;
    }
    changes.first.push_back(std::ssize(changes.times));
  }
  nth(set.histories, k) = std::make_shared<const detail::history>(std::move(changes));
  return with_covariate_set(std::move(set));
}

JOINTHAZ_ENGINE visits visits::holding(detail::visit_tables all) {
  visits result;
  result.all_ = std::make_shared<const detail::visit_tables>(std::move(all));
  return result;
}

JOINTHAZ_ENGINE visits visits::with_covariates(const covariate_table& columns,
                                               const std::vector<std::string>& names) const {
  detail::require_size(who, "names", names.size(), "a row of covariates", columns.values.cols());
  detail::require_distinct(who, "covariate", names);
  detail::visit_tables all = *all_;
  const Eigen::Index rows = columns.values.rows();
  for (Eigen::Index k = 0; k < std::ssize(names); ++k) {
    const double* first = columns.values.data() + k * rows;
    detail::set_column(all.covariates, detail::nth(names, k), std::span{first, first + rows}, size());
  }
  return holding(std::move(all));
}

JOINTHAZ_ENGINE visits visits::with_factor(const std::string& name, const any_column& values,
                                           const std::string& reference) const {
  detail::visit_tables all = *all_;
  detail::set_column(all.covariates, name, values, size());
  detail::make_factor(all.covariates, detail::place_of(name, all.covariates.names), reference);
  return holding(std::move(all));
}

}  // namespace jointhaz
