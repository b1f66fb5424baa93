// The definitions of the members of subjects and visits that check and arrange their data.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/design/covariate_tables.hpp"

namespace jointhaz {

JOINTHAZ_ENGINE detail::subject_tables subjects::roster_of(identifiers ids, covariate_table covariates,
                                                           name_list names) {
  auto made = std::make_shared<const detail::subject_roster>(std::move(ids));
  return {made, std::make_shared<const detail::covariate_set>(
                    detail::checked_covariates(made->ids, std::move(covariates), std::move(names)))};
}

JOINTHAZ_ENGINE subjects subjects::with_causes(identifiers ids, name_list causes, covariate_table covariates,
                                               name_list names) {
  detail::require_own_names(who, "cause", causes);
  subjects result{roster_of(std::move(ids), std::move(covariates), std::move(names))};
  result.tables_.cause_names = std::move(causes);
  return result;
}

JOINTHAZ_ENGINE subjects subjects::weighted(std::vector<double> weights) const {
  for (std::size_t i = 0; i < weights.size(); ++i) {
    detail::naming([&] { return roster().ids.label(i); }, [&] { detail::require_positive(who, "weight", weights[i]); });
  }
  subjects result = *this;
  result.tables_.weights = std::make_shared<const std::vector<double>>(std::move(weights));
  return result;
}

JOINTHAZ_ENGINE std::vector<double> subjects::times_of_events(Eigen::Index cause, bool as_gaps) const {
  std::vector<double> times;
  detail::for_each_event(*this, cause, as_gaps, [&](Eigen::Index /*row*/, double time) { times.push_back(time); });
  return times;
}

JOINTHAZ_ENGINE std::vector<int> subjects::checked_causes(const std::vector<double>& codes) const {
  std::vector<int> causes;
  for (const double code : codes) {
    if (!(code >= 0 && code <= static_cast<double>(cause_names().size()) && code == std::trunc(code))) {
      detail::fail(who, "cause must be 0 for censoring, or from 1 to ", cause_names().size(), " for ",
                   detail::listed(cause_names()), ", got ", code, " (", roster().ids.label(causes.size()), ")");
    }
    causes.push_back(static_cast<int>(code));
  }
  const bool lacks_last = std::find(causes.begin(), causes.end(), std::ssize(cause_names())) == causes.end();
  if (lacks_last && cause_names()[0].starts_with("censor")) {
    detail::fail<std::invalid_argument>(who, "the first name is that of cause 1, so leave \"", cause_names()[0],
                                        "\" out of the names: censoring is 0, and has none");
  }
  return causes;
}

JOINTHAZ_ENGINE void subjects::observe_times(const std::vector<double>& times, const std::vector<double>& events) {
  observe([&](std::size_t i) -> observation<> { return {times[i], events[i]}; }, {});
}

JOINTHAZ_ENGINE void subjects::observe_bounds(const std::vector<double>& lower, const std::vector<double>& upper,
                                              const std::vector<int>& causes) {
  observe([&](std::size_t i) { return observation<>::between(lower[i], upper[i]); }, causes);
}

JOINTHAZ_ENGINE void subjects::observe(const std::function<observation<>(std::size_t)>& given,
                                       const std::vector<int>& causes) {
  const auto checked_row = [&](std::size_t i) {
    observation<> next = given(i);
    detail::require_finite(who, "time", next.time());
    if (!detail::is_finite(next.upper())) next = delayed_entry{next.entry(), right_censored{next.time()}};
    if (!causes.empty() && (causes[i] == 0) != (next.kind() == censoring::right)) {
      detail::fail(who, "cause must be 0 for right censoring and for nothing else, got ", causes[i]);
    }
    return next;
  };
  const auto named_row = [&](Eigen::Index row) {
    const auto i = static_cast<std::size_t>(row);
    return detail::naming([&] { return roster().ids.label(i); }, [&] { return checked_row(i); });
  };
  tables_.events = std::make_shared<const detail::event_table>(size(), named_row, causes);
}

JOINTHAZ_ENGINE visits visits::combine(const std::vector<visits>& parts) {
  detail::visit_tables all;
  for (const visits& part : parts) {
    for (detail::marker_column column : part.all_->columns) {
      column.first += std::ssize(all.joined_times);
      all.columns.push_back(column);
    }
    all.tables.insert(all.tables.end(), part.all_->tables.begin(), part.all_->tables.end());
    all.names.insert(all.names.end(), part.names().begin(), part.names().end());
    all.joined_times.insert(all.joined_times.end(), part.all_->times().begin(), part.all_->times().end());
  }
  if (all.names.size() > 1) detail::require_own_names(who, "marker", all.names);
  detail::stack_covariates(parts, all.covariates);
  return holding(std::move(all));
}

JOINTHAZ_ENGINE Eigen::ArrayXd visits::values(const std::string& marker) const {
  const detail::marker_column& column =
      detail::nth(all_->columns, detail::require_name(who, "the visits have", "marker", marker, names()));
  Eigen::ArrayXd result(size());
  std::fill_n(result.data(), size(), std::numeric_limits<double>::quiet_NaN());
  std::copy_n(column.values, column.size, result.data() + column.first);
  return result;
}

JOINTHAZ_ENGINE std::vector<Eigen::Index> visits::rows_in(const subjects& people) const {
  const detail::subject_tables& known = detail::access::contents(people);
  std::vector<Eigen::Index> rows;
  rows.reserve(all_->times().size());
  for (const auto& table : all_->tables) {
    for (std::size_t i = 0; i < table->times.size(); ++i) {
      rows.push_back(known.roster->row_of(table->ids, i, who));
      const double end = known.events->upper(rows.back());
      if (detail::is_after(table->times[i], end, table->rounding) && has_value(*table, static_cast<Eigen::Index>(i))) {
        detail::fail(who, table->ids.label(i), " has a visit at ", table->times[i], ", after follow-up ended at ", end);
      }
    }
  }
  return rows;
}

JOINTHAZ_ENGINE void visits::adopt(detail::visit_table table, std::vector<std::string> names) {
  const bool allows_gaps = !detail::is_unnamed(names);
  detail::require_size(who, "time", table.size(), "id", table.ids.size());
  detail::require_size(who, allows_gaps ? "a column of values" : "value", table.values.rows(), "id", table.ids.size());
  detail::require_size(who, "names", names.size(), "a row of values", table.values.cols());
  const auto refuse = [&](const std::string& name, double x, Eigen::Index row) {
    detail::fail(who, name, " must be finite, got ", x, " (", table.ids.label(static_cast<std::size_t>(row)), ", row ",
                 row, ")", name == "value" && detail::is_nan(x) ? "; a marker that has a name may have gaps" : "");
  };
  for (Eigen::Index row = 0; row < table.size(); ++row) {
    if (!detail::is_finite(detail::nth(table.times, row))) refuse("time", detail::nth(table.times, row), row);
    for (Eigen::Index k = 0; k < table.values.cols(); ++k) {
      const double y = table.values(row, k);
      if (!detail::is_finite(y) && !(allows_gaps && detail::is_nan(y))) {
        refuse(allows_gaps ? detail::nth(names, k) : "value", y, row);
      }
    }
  }
  detail::visit_tables all{{std::make_shared<const detail::visit_table>(std::move(table))}, {}, std::move(names), {}};
  const Eigen::MatrixXd& values = all.tables[0]->values;
  for (Eigen::Index k = 0; k < values.cols(); ++k)
    all.columns.push_back({0, values.rows(), values.data() + k * values.rows()});
  all_ = std::make_shared<const detail::visit_tables>(std::move(all));
}

}  // namespace jointhaz
