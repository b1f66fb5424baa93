// Each marker's measurements in a table of visits: whose they are, and what the model needs at each.
#pragma once

#include "jointhaz/data/visits.hpp"
#include "jointhaz/detail/design/families.hpp"
#include "jointhaz/detail/likelihood/covariate_reader.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

/// The visits' column for each of a model's markers. A marker may be absent only if no column is left unused, which
/// could be the same marker misspelt.
[[nodiscard]] inline list<marker_column> columns_for(const joint_design& design, const visits& measured) {
  const visit_tables& all = access::contents(measured);
  list<marker_column> columns{design.markers.size()};
  if (measured.size() == 0) return columns;
  if (design.markers.empty()) fail<std::invalid_argument>("visits", "the model has no marker to use visits with");
  const bool are_alone = design.markers.size() == 1 && all.names.size() == 1;
  if (are_alone && (all.names[0].empty() || design.markers[0].model.name.empty())) return {1, all.columns[0]};
  const auto is_present = [&](const marker_design& marker) { return place_of(marker.model.name, all.names) != none; };
  const bool uses_all =
      std::count_if(design.markers.begin(), design.markers.end(), is_present) == std::ssize(all.names);
  for (Index k = 0; k < columns.size(); ++k) {
    if (uses_all && !is_present(design.markers[k])) continue;
    columns[k] =
        nth(all.columns, require_name("visits", "the visits have", "marker", design.markers[k].model.name, all.names));
  }
  return columns;
}

/// The rows of a visits table, with the subject of each.
struct placed_visits {
  placed_visits(const subjects& people, const visits& measured)
      : rows{measured.rows_in(people)}, times_{access::contents(measured).times()}, events_{events_of(people)} {}

  /// A visit that rounding has put after the end of follow-up is at the end.
  [[nodiscard]] double time(Index visit) const { return std::min(nth(times_, visit), events_.upper(nth(rows, visit))); }

  /// Calls use(visit, subject's row, value) for each value that was measured.
  template <class Use>
  void for_each_value(const marker_column& of, const Use& use) const {
    for (Index k = 0; k < of.size; ++k) {
      if (!is_nan(of.values[k])) use(of.first + k, nth(rows, of.first + k), of.values[k]);
    }
  }

  std::vector<Index> rows;

 private:
  const std::vector<double>& times_;
  const event_table& events_;
};

/// What each of a marker's coefficients multiplies at a visit. It refers to the design and the visits.
class marker_functions {
 public:
  marker_functions(const joint_design& design, Index marker, const subjects& people, const visits& measured)
      : marker_{design.markers[marker]} {
    for (const varying_function& one : marker_.varying)
      readers_.emplace_back(one.column, design.model, people, measured);
  }

  /// Calls use(coefficient, value), in order, for those that may not be 0. Without a visit it is the latent marker.
  template <class Use>
  void for_each_value(Index row, double t, Index visit, const Use& use) const {
    marker_.functions.for_each_value(t, [&](std::size_t k, double value) { use(static_cast<Index>(k), value); });
    for (Index j = 0; j < readers_.size(); ++j) {
      if (visit == none && marker_.varying[j].column.is_of_visit) continue;
      marker_.functions.for_each_value(t, [&](std::size_t k, double value) {
        if (static_cast<Index>(k) == marker_.varying[j].function)
          use(std::ssize(marker_.functions) + j, value * readers_[j](row, t, visit));
      });
    }
  }

 private:
  const marker_design& marker_;
  list<column_reader> readers_;
};

/// Gives a marker's values what its family needs of each visit. It refers to the marker and the tables.
class measurement_reader {
 public:
  measurement_reader(const marker_model& marker, const subjects& people, const visits& measured)
      : marker_{marker}, people_{people}, of_visits_{access::contents(measured).covariates} {}

  /// Without a visit, one of its covariates is as if it were missing.
  [[nodiscard]] measurement<double> at(Index row, double t, Index visit, double y) const {
    constexpr double no_limit = 1e300;  // Finite, so that arithmetic on it is.
    const marker_family::settings& family = marker_.family.details();
    const auto read = [&](const visit_value& wanted, double if_missing) {
      const double x = wanted.covariate.empty() ? wanted.number : covariate(wanted.covariate, row, t, visit);
      if (is_nan(x) && is_nan(if_missing))
        fail("visits", wanted.covariate.empty() ? "a family's setting" : wanted.covariate, " is missing at time ", t,
             " (", label(people_, row), ")");
      return is_nan(x) ? if_missing : std::clamp(x, -no_limit, no_limit);
    };
    return {y, read(family.offset, missing), read(family.trials, missing), read(family.lower, -no_limit),
            read(family.upper, no_limit)};
  }

  /// @throws std::domain_error for a value that the family does not allow.
  [[nodiscard]] measurement<double> checked(Index row, double t, Index visit, double y) const {
    measurement<double> seen = at(row, t, visit, y);
    if (const std::string wanted = admit(marker_.family, seen); !wanted.empty()) {
      fail("visits", marker_.name.empty() ? "the marker" : marker_.name, " must be ", wanted, ", got ", y, " at time ",
           t, " (", label(people_, row), ")");
    }
    return seen;
  }

  /// Of a visit whose value is not yet known. Only its settings are checked.
  [[nodiscard]] measurement<double> planned(Index row, double t, Index visit) const {
    if (has_limits(marker_.family)) return checked(row, t, visit, 1);
    return has_trials(marker_.family) ? checked(row, t, visit, 0) : at(row, t, visit, 0);
  }

 private:
  [[nodiscard]] double covariate(const std::string& name, Index row, double t, Index visit) const {
    const bool is_of_visit = place_of(name, of_visits_.names) != none;
    const covariate_set& set = is_of_visit ? of_visits_ : *access::contents(people_).covariates;
    const Index k = place_of(name, set.names);
    if (k == none) {
      std::vector<std::string> all = of_visits_.names;
      all.insert(all.end(), set.names.begin(), set.names.end());
      require_name("marker_family", "the visits and the subjects have", "covariate", name, all);
    }
    if (!nth(set.levels, k).empty())
      fail<std::invalid_argument>("marker_family", name, " must be a number, but is a factor");
    return is_of_visit && visit == none ? missing : set.at(k, is_of_visit ? visit : row, t);
  }

  const marker_model& marker_;
  const subjects& people_;
  const covariate_set& of_visits_;
};

/// The values of a marker that is not absorbed, by subject and then by time.
struct measurement_table {
  list<Index> first;  // Of each subject's, and then their total.
  list<measurement<double>> values;
  list<double> times;
  MatrixXd functions;  // A column for each value.
};

}  // namespace jointhaz::detail
