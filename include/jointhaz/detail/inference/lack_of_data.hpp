// What the data plainly lack, before any likelihood is evaluated.
#pragma once

#include <optional>

#include "jointhaz/detail/inference/verdict.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline bool is_constant_covariate(const study& data, Index k) {
  Index row = 1;
  while (row < data.people.size() && data.summaries(k, row) == data.summaries(k, 0)) ++row;
  return row == data.people.size();
}

[[nodiscard]] inline bool is_constant_marker(const marker_column& column) {
  const double* end = column.values + column.size;
  const double* first = std::find_if(column.values, end, [](double y) { return !is_nan(y); });
  return std::all_of(first, end, [&](double y) { return is_nan(y) || y == *first; });
}

/// A Gaussian model of 0s and 1s is seldom meant, so it must be asked for.
inline void require_stated_families(const study& data) {
  for (Index k = 0; k < data.columns.size(); ++k) {
    const marker_model& marker = data.design->markers[k].model;
    const marker_column& own = data.columns[k];
    if (marker.family.details().is_stated || is_constant_marker(own)) continue;
    if (std::any_of(own.values, own.values + own.size, [](double y) { return y != 0 && y != 1 && !is_nan(y); }))
      continue;
    fail<std::invalid_argument>("fit", marker.name.empty() ? "the marker" : marker.name,
                                " has only 0s and 1s, but no family: give it marker_family::bernoulli(), or "
                                "marker_family::gaussian() if that is meant");
  }
}

/// Whether some row of the visits has a value of both markers.
[[nodiscard]] inline bool share_a_row(const marker_column& a, const marker_column& b) {
  if (a.first != b.first || a.size != b.size) return false;  // They are in different tables.
  for (Index row = 0; row < a.size; ++row) {
    if (!is_nan(a.values[row]) && !is_nan(b.values[row])) return true;
  }
  return false;
}

[[nodiscard]] inline std::vector<std::string> unseen_correlations(const study& data) {
  const index_range correlations = data.design->error_correlations;
  std::vector<std::string> names;
  for (Index j = 0, k = correlations.first; k < correlations.end(); ++j) {
    for (Index i = 0; i < j; ++i, ++k) {
      if (!share_a_row(data.columns[i], data.columns[j])) names.push_back(nth(data.design->names, k));
    }
  }
  return names;
}

/// A marker's own parameters, its associations, and its entries of D.
[[nodiscard]] inline list<char> parameters_of_marker(const joint_design& design, Index k) {
  const marker_design& marker = design.markers[k];
  list<char> is_own{design.size(), 0};
  for (Index j = 0; j < design.size(); ++j) is_own[j] = design.parameters[j].marker == k ? 1 : 0;
  std::fill_n(is_own.begin() + marker.parameters.first, marker.parameters.size, 1);
  for (Index j = 0; j < design.factor.size; ++j) {
    const auto [row, column] = design.factor_entries[j];
    if (marker.effects.holds(row) || marker.effects.holds(column)) is_own[design.factor.first + j] = 1;
  }
  return is_own;
}

/// An ordinal level that never occurs has two cuts that meet, or one at infinity. Values that are all beyond their
/// limits leave the marker's scale free.
[[nodiscard]] inline std::optional<fit_outcome> lack_of_values(const study& data, Index k) {
  const marker_design& marker = data.design->markers[k];
  const list<measurement<double>>& values = data.measurements[k].values;
  const std::vector<double>& levels = marker.model.family.details().levels;
  const std::string name = marker.model.name.empty() ? "the marker" : marker.model.name;
  for (Index level = 0; level < std::ssize(levels); ++level) {
    const auto is_there = [&](const measurement<double>& one) { return one.y == static_cast<double>(level); };
    if (std::any_of(values.begin(), values.end(), is_there)) continue;
    const Index cuts = std::ssize(levels) - 2;  // The first level's cut is 0, and the intercept stands for it.
    const Index cut =
        level == 0 || cuts == 0 ? marker.parameters.first : marker.parameters.end() - cuts + std::min(level, cuts) - 1;
    return fit_outcome{fit_status::not_identified,
                       concatenate(name, " is never at its level ", nth(levels, level),
                                   ", so leave that out of the levels; it leaves undetermined"),
                       {nth(data.design->names, cut)}};
  }
  const auto is_known = [](const measurement<double>& one) { return one.lower < one.y && one.y < one.upper; };
  if (!has_limits(marker.model.family) || std::any_of(values.begin(), values.end(), is_known)) return std::nullopt;
  return fit_outcome{fit_status::not_identified,
                     concatenate("no value of ", name, " is within its limits, which leaves undetermined"),
                     {nth(data.design->names, marker.parameters.end() - 1)}};
}

[[nodiscard]] inline std::optional<fit_outcome> lack_of_data(const study& data) {
  require_stated_families(data);
  const joint_design& design = *data.design;
  const auto lacking = [&](const char* reason, index_range range) {
    return fit_outcome{
        fit_status::not_identified, reason, {design.names.begin() + range.first, design.names.begin() + range.end()}};
  };
  for (Index k = 0; k < design.causes.size(); ++k) {
    if (data.people.events(nth(data.people.cause_names(), k)) > 0) continue;
    return lacking("there are no events to determine", design.causes[k].parameters);
  }
  for (Index k = 0; k < design.size(); ++k) {
    const Index covariate = design.parameters[k].covariate;
    if (covariate != none && design.covariates[covariate].is_centred && is_constant_covariate(data, covariate))
      return lacking("a covariate is the same for all subjects", {k, 1});
  }
  for (Index k = 0; k < design.markers.size(); ++k) {
    if (!is_constant_marker(data.columns[k])) continue;
    return fit_outcome{fit_status::not_identified,
                       data.value_counts[k] == 0 ? "there are no visits to determine"
                                                 : "the marker never varies, which leaves undetermined",
                       names_where(design, parameters_of_marker(design, k))};
  }
  for (Index k = 0; k < design.markers.size(); ++k) {
    if (std::optional<fit_outcome> lack = lack_of_values(data, k)) return lack;
  }
  if (std::vector<std::string> unseen = unseen_correlations(data); !unseen.empty()) {
    return fit_outcome{fit_status::not_identified, "no row of the visits has both markers of", std::move(unseen)};
  }
  return std::nullopt;
}

}  // namespace jointhaz::detail
