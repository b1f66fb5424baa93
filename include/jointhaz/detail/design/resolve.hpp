// Resolves a joint model against the names in the data, and lays out and names its parameters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/design/cause_builder.hpp"
#include "jointhaz/detail/design/factor_layout.hpp"
#include "jointhaz/detail/design/shape.hpp"

namespace jointhaz::detail {

/// The parameter vector is: for each cause its baseline's, gamma and alpha; for each marker beta and log sigma; the
/// errors' correlations; and the free entries of U, by columns.
class design_builder {
 public:
  design_builder(const joint_model& model, const data_names& data) : data_{data}, columns_{model, data, design_.model} {
    const std::vector<marker_model> markers = markers_of(model, data);
    std::vector<event_model> causes = causes_of(model, data);
    design_.model.has_markers = !markers.empty();
    if (!markers.empty()) design_.model.covariance = model.covariance;
    for (event_model& cause : causes) cause.links = links_of(cause, names_of(markers));
    for (const marker_model& marker : markers) add_functions(marker, has_link_to_effects(marker, causes));
    const event_model* bearer = frailty_bearer(causes);
    if (bearer != nullptr) {
      design_.effect_coefficients.push_back(design_.coefficients++);
      design_.effect_names.emplace_back("frailty");
    }
    if (design_.effects() > max_random_effects) {
      fail("joint_model", "there can be at most ", max_random_effects, " random effects, got ", design_.effects());
    }
    for (const event_model& cause : causes) {
      const frailty_use unless_bearer = cause.frailty ? frailty_use::with_power : frailty_use::absent;
      add_cause(cause, &cause == bearer ? frailty_use::itself : unless_bearer);
    }
    for (Index k = 0; k < design_.markers.size(); ++k) add_marker(k);
    add_error_correlations(model.correlated_errors);
    group_effects(design_);
    add_factor(design_);
    require_distinct("joint_model", "parameter", design_.names);
    set_shape(design_);
    record_model();
    record_start(model);
  }

  [[nodiscard]] joint_design finish() && { return std::move(design_); }

 private:
  void add(std::string name, std::string label, role part, local_kind kind, Index index) {
    add_parameter(design_, {std::move(name), std::move(label), part, kind, index});
  }

  [[nodiscard]] static bool has_link_to_effects(const marker_model& marker, const std::vector<event_model>& causes) {
    return std::any_of(causes.begin(), causes.end(), [&](const event_model& cause) {
      return std::any_of(cause.links.begin(), cause.links.end(),
                         [&](const link& one) { return takes_effects(one) && one.marker() == marker.name; });
    });
  }

  /// The cause whose hazard has the frailty to the power 1, if any has a frailty.
  [[nodiscard]] static const event_model* frailty_bearer(const std::vector<event_model>& causes) {
    const event_model* bearer = nullptr;
    for (const event_model& cause : causes) {
      if (cause.frailty && (bearer == nullptr || (cause.recurs && !bearer->recurs))) bearer = &cause;
    }
    return bearer;
  }

  /// Calls use(term, column, function of the mean) for each of a marker's covariates and interactions with time.
  template <class Use>
  void for_each_marker_column(const marker_model& model, const Use& use) {
    for (const std::string& term : model.covariates) {
      for (const covariate_column& column : columns_.of_term(term, true)) use(term, column, 0);
    }
    for (const std::string& term : model.time_interactions) {
      if (model.mean.size() == 1)
        fail<std::invalid_argument>("joint_model", term, " interacts with time, but the mean is constant");
      for (const covariate_column& column : columns_.of_term(term, true)) {
        for (Index k = 1; k < std::ssize(model.mean); ++k) use("time:" + term, column, k);
      }
    }
  }

  /// How many of the first random functions are the first of the mean too. The constant always is.
  [[nodiscard]] static Index shared_functions(const marker_model& marker) {
    const bool are_powers = is_polynomial_basis(marker.mean) && is_polynomial_basis(marker.random);
    if (!are_powers && !same_functions(marker.mean, marker.random)) return 1;
    return std::min(std::ssize(marker.mean), std::ssize(marker.random));
  }

  /// A random function that is also one of the mean's shares its coefficient, unless a hazard must see the effects
  /// apart.
  void add_functions(marker_model marker, bool keeps_effects_apart) {
    if (marker.curve) marker.mean = marker.random = monomials<0>();
    marker.mean = with_intercept("mean", marker.mean);
    marker.random = with_intercept("random", marker.random);
    list<varying_function> varying;
    for_each_marker_column(marker, [&](const std::string& /*term*/, const covariate_column& column, Index function) {
      if (column.changes || column.is_of_visit) varying.push_back({column, function});
    });
    if (marker.curve) return add_curve(std::move(marker), std::move(varying), keeps_effects_apart);
    const Index means = std::ssize(marker.mean);
    const Index effects = std::ssize(marker.random);
    const Index shared = keeps_effects_apart ? 0 : shared_functions(marker);
    list<Index> extra;
    for (Index k = 0; k < effects; ++k) {
      design_.effect_coefficients.push_back(design_.coefficients + (k < shared ? k : means + extra.size()));
      design_.effect_names.push_back(prefixed(marker.name, function_name(marker.random, k)));
      if (k >= shared) extra.push_back(k);
    }
    basis<> functions = marker.mean;
    if (!extra.empty()) {
      const double earliest = std::min(marker.mean.start(0), marker.random.start(0));
      functions = side_by_side<double>({marker.mean, some_functions(marker.random, extra)}, {}, earliest);
    }
    const index_range coefficients{design_.coefficients, means + extra.size() + varying.size()};
    design_.markers.push_back(
        {std::move(marker), functions, std::move(varying), coefficients, {design_.effects() - effects, effects}});
    design_.coefficients = coefficients.end();
  }

  void add_curve(marker_model marker, list<varying_function> varying, bool keeps_effects_apart) {
    const nonlinear_curve given = *marker.curve;
    require_own_names("nonlinear_curve", "parameter", names_of(given.parameters()));
    const Index additive = keeps_effects_apart ? none : additive_parameter(given);
    const Index first_effect = design_.effects();
    curve_design curve{1 + varying.size()};
    Index next = curve.first;
    for (const curve_parameter& one : given.parameters()) {
      require_finite("nonlinear_curve", one.name.c_str(), one.start);
      curve.means.push_back(curve.means.size() == additive ? 0 : next++);
      if (!one.is_random) {
        curve.effects.push_back(none);
        continue;
      }
      curve.effects.push_back(keeps_effects_apart ? next++ : curve.means.back());
      design_.effect_coefficients.push_back(design_.coefficients + curve.effects.back());
      design_.effect_names.push_back(prefixed(marker.name, one.name));
    }
    curve.formula = nonlinear_part(given, curve, next - curve.first);
    for (const std::string& name : given.options().covariates) {
      const list<covariate_column> columns = fixed_columns(name);
      if (columns.size() != 1)
        fail<std::invalid_argument>("nonlinear_curve", "its covariate ", name, " must be one number, but has ",
                                    columns.size(), " columns");
      design_.given_coefficients.push_back(
          {design_.coefficients + next++, covariate_place(design_, columns[0], false)});
    }
    design_.markers.push_back({std::move(marker),
                               monomials<0>(),
                               std::move(varying),
                               {design_.coefficients, next},
                               {first_effect, design_.effects() - first_effect}});
    design_.markers.back().curve = std::move(curve);
    design_.coefficients += next;
  }

  [[nodiscard]] list<covariate_column> fixed_columns(const std::string& term) {
    list<covariate_column> columns = columns_.of_term(term, true);
    if (columns[0].changes || columns[0].is_of_visit)
      fail<std::invalid_argument>("nonlinear_curve", term,
                                  " must be fixed for each subject to enter the curve; the marker's own covariates, "
                                  "which add to it, may change");
    return columns;
  }

  void add_cause(event_model given, frailty_use frailty) {
    design_.lists_covariates = !given.covariates.takes_all;
    if (given.covariates.takes_all) {
      given.covariates = data_.covariates;
      std::erase(given.covariates.names, given.strata);
      design_.unlisted_covariates.insert(design_.unlisted_covariates.end(), given.covariates.names.begin(),
                                         given.covariates.names.end());
    }
    cause_builder{design_, columns_, std::move(given), frailty}.finish();
  }

  void add_marker(Index index) {
    marker_design& marker = design_.markers[index];
    const marker_model& model = marker.model;
    const auto add_beta = [&](const std::string& label, const std::string& term, Index coefficient, Index by) {
      add_parameter(design_, {prefixed(model.name, "beta[" + label + "]"), label, role::beta, local_kind::coefficient,
                              marker.coefficients.first + coefficient, by, prefixed(model.name, "beta[" + term + "]")});
    };
    marker.parameters.first = design_.size();
    if (marker.curve) {
      for (Index k = 0; k < marker.curve->means.size(); ++k) {
        const curve_parameter& one = nth(model.curve->parameters(), k);
        const Index mean = marker.curve->means[k];
        add_beta(one.name, one.name, mean, none);
        for (const std::string& term : one.covariates) {
          for (const covariate_column& column : fixed_columns(term))
            add_beta(one.name + ":" + column.name, one.name + ":" + term, mean, covariate_place(design_, column, true));
        }
      }
    } else {
      for (Index k = 0; k < std::ssize(model.mean); ++k)
        add_beta(function_name(model.mean, k), k == 0 ? "intercept" : "time", k, none);
    }
    Index next_varying = std::ssize(marker.functions);
    for_each_marker_column(model, [&](const std::string& term, const covariate_column& column, Index function) {
      const bool varies = column.changes || column.is_of_visit;
      add_beta(function == 0 ? column.name : function_name(model.mean, function) + ":" + column.name, term,
               varies ? next_varying++ : function, varies ? none : covariate_place(design_, column, !marker.curve));
    });
    if (has_sigma(model.family)) marker.sigma = design_.size();
    if (marker.is_absorbed()) {
      add(prefixed(model.name, "sigma"), "sigma", role::log_sigma, local_kind::error, index);
    } else {
      add_family(marker);
    }
    marker.parameters.size = design_.size() - marker.parameters.first;
  }

  /// The visits are a term like a hazard, whose predictors are the marker's coefficients and the family's parameters.
  void add_family(marker_design& marker) {
    Index& next = design_.shape.predictors;
    marker.predictors.first = next;
    for (Index k = marker.coefficients.first; k < marker.coefficients.end(); ++k)
      design_.links.push_back({none, next++, {1, {k, 1}}});
    for (const family_parameter& one : parameters_of(marker.model.family)) {
      add(prefixed(marker.model.name, one.name), one.name, one.is_positive ? role::log_sigma : role::family,
          local_kind::predictor, next++);
    }
    marker.predictors.size = next - marker.predictors.first;
  }

  void add_error_correlations(bool are_wanted) {
    design_.error_correlations.first = design_.size();
    if (!are_wanted) return;
    for (const marker_design& marker : design_.markers) {
      if (!marker.is_absorbed())
        fail<std::invalid_argument>(
            "joint_model", "correlated errors need every marker to be Gaussian and linear, unlike ", marker.model.name);
    }
    for (Index j = 1; j < design_.markers.size(); ++j) {
      for (Index i = 0; i < j; ++i) {
        add(concatenate("error_cor[", design_.markers[i].model.name, ",", design_.markers[j].model.name, "]"), "",
            role::error_correlation, local_kind::error, design_.error_parameters());
        ++design_.error_correlations.size;
      }
    }
  }

  /// A lone marker or cause stands in the model's `marker` or `event`, and several in its lists.
  void record_model() {
    joint_model& model = design_.model;
    model.correlated_errors = design_.error_correlations.size > 0;
    for (const marker_design& marker : design_.markers) {
      (design_.markers.size() == 1 ? model.marker : model.markers.emplace_back()) = marker.model;
    }
    for (const cause_design& cause : design_.causes) {
      (design_.causes.size() == 1 ? model.event : model.events.emplace_back()) = cause.model;
    }
  }

  /// Records the risk origin and the initial states. What `given` says of them goes before what the data say.
  void record_start(const joint_model& given) {
    design_.model.risk_origin =
        require_finite_non_negative("joint_model", "risk_origin", given.risk_origin.value_or(data_.risk_origin));
    if (design_.causes[0].is_transition())
      design_.model.initial_states = given.initial_states.empty() ? data_.initial_states : given.initial_states;
  }

  const data_names& data_;
  joint_design design_;
  column_maker columns_;
};

[[nodiscard]] inline joint_design resolve(const joint_model& model, const data_names& data) {
  return design_builder{model, data}.finish();
}

}  // namespace jointhaz::detail
