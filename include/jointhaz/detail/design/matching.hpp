// Parameters find their places in a model by name, and are refused by a model that they do not belong to.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "jointhaz/data/covariate_table.hpp"
#include "jointhaz/detail/design/reported.hpp"
#include "jointhaz/detail/design/same_bases.hpp"
#include "jointhaz/model/joint_parameters.hpp"

namespace jointhaz::detail {

/// For each name that the model wants, its place among the `size` entries of a field. Entries without names are in the
/// model's order.
[[nodiscard]] inline list<Index> places_by_name(const char* field, Index size, const std::vector<std::string>& names,
                                                const std::vector<std::string>& wanted) {
  constexpr const char* who = "joint_parameters";
  const std::vector<std::string>& given = names.empty() ? wanted : names;
  if (names.empty()) require_size(who, field, size, "the model's", wanted.size());
  require_size(who, concatenate(field, "_names").c_str(), given.size(), field, size);
  list<Index> places;
  for (const std::string& name : wanted) places.push_back(place_of(name, given));
  if (given.size() != wanted.size() || std::find(places.begin(), places.end(), none) != places.end()) {
    fail<std::invalid_argument>(who, field, "_names has ", listed(given), ", but the model's ", field, " is for ",
                                wanted.empty() ? "nothing" : listed(wanted));
  }
  return places;
}

[[nodiscard]] inline std::vector<std::string> labels_of(const joint_design& design, role part) {
  std::vector<std::string> labels;
  for (const parameter& one : design.parameters) {
    if (one.part == part) labels.push_back(one.label);
  }
  return labels;
}

/// As within var[...], but for a lone marker without its name.
[[nodiscard]] inline std::vector<std::string> effect_labels(const joint_design& design) {
  if (design.markers.size() != 1 || design.has_frailty()) return design.effect_names;
  std::vector<std::string> labels;
  for (Index k = 0; k < design.effects(); ++k) labels.push_back(function_name(design.markers[0].model.random, k));
  return labels;
}

/// Calls visit(role, field's name, values, names) for each of the vectors in joint_parameters.
template <class Parameters, class Visit>
void for_each_field(Parameters& p, const Visit& visit) {
  visit(role::baseline, "baseline", p.baseline, p.baseline_names);
  visit(role::gamma, "gamma", p.gamma, p.gamma_names);
  visit(role::alpha, "alpha", p.alpha, p.alpha_names);
  visit(role::beta, "beta", p.beta, p.beta_names);
}

/// Where the model does not list its covariates, their order is that of a table's columns, which says nothing of
/// gamma's. Only one covariate can then do without a name, on either side. Returns whether this is that one.
[[nodiscard]] inline bool is_lone_covariate(const joint_parameters& given, const std::vector<std::string>& covariates) {
  const std::vector<std::string>& names = given.gamma_names;
  if (names.empty() && given.gamma.size() > 1 && given.gamma.size() == std::ssize(covariates)) {
    fail<std::invalid_argument>("joint_parameters", "gamma has ", given.gamma.size(),
                                " entries and no gamma_names, so it is not known which is for which of ",
                                listed(covariates), "; give gamma_names, or list the model's event.covariates");
  }
  return names.size() == 1 && covariates.size() == 1 && (names == default_names(1) || covariates == default_names(1));
}

inline void read_fields(const joint_design& design, const joint_parameters& given, VectorXd& values) {
  if (!design.is_simple()) {
    fail<std::invalid_argument>("joint_parameters", "this model's parameters must be given in `named`; they are ",
                                listed(design.names));
  }
  for_each_field(
      given, [&](role part, const char* field, const VectorXd& entries, const std::vector<std::string>& names) {
        const std::vector<std::string> wanted = labels_of(design, part);
        const bool needs_no_name = part == role::gamma && !design.lists_covariates && is_lone_covariate(given, wanted);
        const list<Index> places = places_by_name(field, entries.size(), needs_no_name ? wanted : names, wanted);
        for (Index k = 0, next = 0; k < design.size(); ++k) {
          if (design.parameters[k].part == part) values[k] = entries[places[next++]];
        }
      });
  if (!design.markers.empty()) values[design.markers[0].parameters.end() - 1] = given.sigma;
}

/// The parameters' names, with cov[b,a] for cov[a,b], and the same for the errors' correlations.
[[nodiscard]] inline std::vector<std::string> names_with_pairs_swapped(const joint_design& design) {
  std::vector<std::string> swapped = design.names;
  for (Index k = 0; k < design.factor.size; ++k) {
    const auto [i, j] = design.factor_entries[k];
    if (i < j && j < design.effects()) {
      nth(swapped, design.factor.first + k) =
          concatenate("cov[", nth(design.effect_names, j), ",", nth(design.effect_names, i), "]");
    }
  }
  for (Index j = 0, k = design.error_correlations.first; k < design.error_correlations.end(); ++j) {
    for (Index i = 0; i < j; ++i) {
      nth(swapped, k++) =
          concatenate("error_cor[", design.markers[j].model.name, ",", design.markers[i].model.name, "]");
    }
  }
  return swapped;
}

/// Reads the first `count` of the model's parameters. A covariance or a correlation may name its pair in either order.
inline void read_named(const joint_design& design, const joint_parameters& given, Index count, VectorXd& values) {
  constexpr const char* who = "joint_parameters";
  for_each_field(given, [&](role /*part*/, const char* field, const VectorXd& entries, const auto& /*names*/) {
    if (entries.size() > 0)
      fail<std::invalid_argument>(who, "give ", field, " in its field or in `named`, not in both");
  });
  const std::vector<std::string> swapped = names_with_pairs_swapped(design);
  list<char> is_given{count, 0};
  for (const auto& [name, value] : given.named) {
    Index k = place_of(name, swapped);
    if (k == none) k = require_name(who, "the model has", "parameter", name, design.names);
    if (k >= count || is_given[k] != 0) fail<std::invalid_argument>(who, name, " is given twice");
    is_given[k] = 1;
    values[k] = value;
  }
  std::vector<std::string> lacking;
  for (Index k = 0; k < count; ++k) {
    if (is_given[k] == 0) lacking.push_back(nth(design.names, k));
  }
  if (!lacking.empty()) fail<std::invalid_argument>(who, "`named` has no value for ", listed(lacking));
}

inline void read_covariance(const joint_design& design, const joint_parameters& given, VectorXd& values) {
  constexpr const char* who = "joint_parameters";
  if (design.model.covariance.rank() > 0)
    fail<std::invalid_argument>(who, "a D of low rank is given by its loadings, in `named`");
  const std::vector<std::string> labels = given.D_names == design.effect_names ? given.D_names : effect_labels(design);
  const list<Index> places = places_by_name("D", given.D.rows(), given.D_names, labels);
  require_size(who, "a row of D", given.D.cols(), "a column", given.D.rows());
  MatrixXd rest(places.size(), places.size());
  for (Index j = 0; j < places.size(); ++j) {
    for (Index i = 0; i < places.size(); ++i) rest(i, j) = require_finite(who, "D", given.D(places[i], places[j]));
  }
  for (Index k = 0; k < design.factor.size; ++k) {
    const auto [i, j] = design.factor_entries[k];
    const double rounding =
        1e-12 * std::sqrt(std::abs(given.D(places[i], places[i]))) * std::sqrt(std::abs(given.D(places[j], places[j])));
    if (std::abs(rest(i, j) - rest(j, i)) > rounding) fail(who, "D must be symmetric");
    values[design.factor.first + k] = rest(i, j);
    rest(i, j) = rest(j, i) = 0;
  }
  for (Index k = 0; k < rest.size(); ++k) {
    if (rest.data()[k] == 0) continue;
    fail(who, "D must be 0 between ", nth(labels, k % rest.rows()), " and ", nth(labels, k / rest.rows()),
         " under the model's covariance structure, got ", rest.data()[k]);
  }
}

/// The parameter vector, in the manual's coordinates.
[[nodiscard]] inline VectorXd to_vector(const joint_design& design, const joint_parameters& given) {
  if (given.model) require_same_bases(*given.model, design);
  VectorXd values(design.size());
  const bool has_matrix = given.named.empty() || given.D.size() > 0;
  if (given.named.empty()) {
    read_fields(design, given, values);
  } else {
    read_named(design, given, has_matrix ? design.factor.first : design.size(), values);
  }
  if (has_matrix) read_covariance(design, given, values);
  return from_reported(design, std::move(values));
}

/// From values as they are reported.
[[nodiscard]] inline joint_parameters to_parameters(const joint_design& design, const VectorXd& values) {
  require_size("joint_parameters", "the vector of estimates", values.size(), "the model's", design.size());
  joint_parameters result;
  result.model = design.model;
  if (!design.is_simple()) {
    for (Index k = 0; k < design.size(); ++k) result.named.emplace(nth(design.names, k), values[k]);
    return result;
  }
  for_each_field(result, [&](role part, const char* /*field*/, VectorXd& entries, std::vector<std::string>& names) {
    names = labels_of(design, part);
    entries.resize(std::ssize(names));
    for (Index k = 0, next = 0; k < design.size(); ++k) {
      if (design.parameters[k].part == part) entries[next++] = values[k];
    }
  });
  if (!design.markers.empty()) result.sigma = values[design.markers[0].parameters.end() - 1];
  result.D = zeros(design.effects(), design.effects());
  result.D_names = effect_labels(design);
  for (Index k = 0; k < design.factor.size; ++k) {
    const auto [i, j] = design.factor_entries[k];
    result.D(i, j) = result.D(j, i) = values[design.factor.first + k];
  }
  return result;
}

/// New data need not have every level, or any visit, so the model that the values were made for says what those are.
inline void recall_covariates(const joint_model& made_for, data_names& data) {
  for (const factor_levels& factor : made_for.factors) data.factors.push_back(factor.covariate);
  for (const std::string& name : made_for.visit_covariates) {
    if (place_of(name, data.covariates) == none) data.visit_covariates.push_back(name);
  }
  if (!data.levels_of) return;
  data.levels_of = [factors = made_for.factors, strata = made_for.strata_levels, in_data = data.levels_of](
                       const std::string& name, bool is_factor) {
    const factor_levels* known = levels_in(is_factor ? factors : strata, name);
    return known != nullptr ? known->levels : in_data(name, is_factor);
  };
}

/// The names under which a model with values given by hand is resolved. What the model leaves to the data is named
/// by the model that the values were made for, if that has several.
[[nodiscard]] inline data_names names_for(const joint_model& model, const joint_parameters& given, data_names data) {
  const auto complete = [](std::vector<std::string>& names, bool is_listed, const std::vector<std::string>& made_for) {
    if (is_listed || is_unnamed(names)) names.clear();
    if (!is_listed && !made_for.empty()) names = made_for;
  };
  const joint_model& made_for = given.model ? *given.model : model;
  data.has_markers = made_for.has_markers;
  data.risk_origin = made_for.risk_origin.value_or(0);  // The tables to predict for must not change the model.
  data.initial_states = made_for.initial_states;
  if (given.model) recall_covariates(made_for, data);
  complete(data.markers, !model.markers.empty() || !model.marker.name.empty(), names_of(made_for.markers));
  complete(data.causes, !model.events.empty() || !model.event.name.empty(), names_of(made_for.events));
  return data;
}

}  // namespace jointhaz::detail
