// Expands the covariates, factors and interactions that a model names into columns, and records their levels in it.
#pragma once

#include <string>
#include <vector>

#include "jointhaz/detail/design/joint_design.hpp"
#include "jointhaz/detail/design/listing.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline const factor_levels* levels_in(const std::vector<factor_levels>& factors,
                                                    const std::string& name) {
  const auto found =
      std::find_if(factors.begin(), factors.end(), [&](const factor_levels& one) { return one.covariate == name; });
  return found == factors.end() ? nullptr : &*found;
}

/// The covariates in "a:b". A name that the data have is one covariate, whatever is in it.
[[nodiscard]] inline std::vector<std::string> covariates_in(const std::string& term, const data_names& data) {
  if (place_of(term, data.covariates) != none || place_of(term, data.visit_covariates) != none) return {term};
  std::vector<std::string> names{""};
  for (const char letter : term) {
    if (letter == ':') {
      names.emplace_back();
    } else {
      names.back() += letter;
    }
  }
  return names;
}

/// What the given model already says of a covariate goes before what the data say.
class column_maker {
 public:
  column_maker(const joint_model& given, const data_names& data, joint_model& record)
      : given_{given}, data_{data}, record_{record} {}

  /// A factor has a column for each level but its reference. The first covariate of an interaction varies fastest.
  [[nodiscard]] list<covariate_column> of_term(const std::string& term, bool allows_visits) {
    list<covariate_column> columns{1, {""}};
    for (const std::string& name : covariates_in(term, data_)) {
      const bool is_factor = levels_in(given_.factors, name) != nullptr || place_of(name, data_.factors) != none;
      const covariate_column itself = of_number(name, allows_visits);
      std::vector<std::string> levels{"", ""};  // A number has one column, as a factor of two levels does.
      if (is_factor) levels = levels_of(name, true);
      if (levels.size() < 2)
        fail<std::invalid_argument>("joint_model", "the factor ", name, " needs two levels, but has ",
                                    levels.empty() ? "none" : "only " + levels[0]);
      if (columns.size() * (std::ssize(levels) - 1) > max_parameters)
        fail("joint_model", term, " has more than ", max_parameters, " columns");
      list<covariate_column> products;
      for (std::size_t k = 1; k < levels.size(); ++k) {
        for (const covariate_column& earlier : columns) products.push_back(times(earlier, itself, levels[k]));
      }
      columns = std::move(products);
    }
    return columns;
  }

  /// The indicator of every level.
  [[nodiscard]] list<covariate_column> of_strata(const std::string& name) {
    list<covariate_column> columns;
    if (name.empty()) return columns;
    const covariate_column itself = of_number(name, false);
    for (const std::string& level : levels_of(name, false)) columns.push_back(times({""}, itself, level));
    if (columns.empty()) fail<std::invalid_argument>("joint_model", "the strata ", name, " have no levels");
    return columns;
  }

 private:
  [[nodiscard]] covariate_column of_number(const std::string& name, bool allows_visits) {
    const auto note = [&](const std::vector<std::string>& said, const std::vector<std::string>& found,
                          std::vector<std::string>& kept) {
      const bool holds = place_of(name, said) != none || place_of(name, found) != none;
      if (holds && place_of(name, kept) == none) kept.push_back(name);
      return holds;
    };
    covariate_column column{name};
    column.changes = note(given_.changing_covariates, data_.changing_covariates, record_.changing_covariates);
    column.is_of_visit = note(given_.visit_covariates, data_.visit_covariates, record_.visit_covariates);
    if (!column.is_of_visit && data_.levels_of)
      require_name("joint_model", "the subjects have", "covariate", name, data_.covariates);
    if (column.is_of_visit && place_of(name, data_.covariates) != none) {
      fail<std::invalid_argument>("joint_model", name,
                                  " is a covariate of both the subjects and the visits; rename one");
    }
    if (column.is_of_visit && !allows_visits) {
      fail<std::invalid_argument>(
          "joint_model", name,
          " is a covariate of the visits, which a hazard cannot see; give it to the subjects, by with_history");
    }
    return column;
  }

  /// Of a factor, or else of strata. The first call for a name records them.
  [[nodiscard]] std::vector<std::string> levels_of(const std::string& name, bool is_factor) {
    const std::vector<factor_levels>& said = is_factor ? given_.factors : given_.strata_levels;
    std::vector<factor_levels>& kept = is_factor ? record_.factors : record_.strata_levels;
    if (const factor_levels* known = levels_in(kept, name)) return known->levels;
    const factor_levels* given = levels_in(said, name);
    if (given == nullptr && !data_.levels_of)
      fail<std::invalid_argument>("joint_model", "the levels of ", name, " are not given");
    kept.push_back(given != nullptr ? *given : factor_levels{name, data_.levels_of(name, is_factor)});
    if (!kept.back().levels.empty()) require_own_names("joint_model", "level", kept.back().levels);
    return kept.back().levels;
  }

  [[nodiscard]] static covariate_column times(covariate_column column, const covariate_column& other,
                                              const std::string& level) {
    column.name += concatenate(column.parts.empty() ? "" : ":", other.name, level.empty() ? "" : "=", level);
    column.parts.push_back({other.name, level});
    column.changes = column.changes || other.changes;
    column.is_of_visit = column.is_of_visit || other.is_of_visit;
    return column;
  }

  const joint_model& given_;
  const data_names& data_;
  joint_model& record_;
};

}  // namespace jointhaz::detail
