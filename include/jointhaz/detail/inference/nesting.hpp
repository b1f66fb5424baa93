// Whether one model is a special case of another, over the times that the data cover.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "jointhaz/detail/design/same_bases.hpp"
#include "jointhaz/detail/inference/fingerprint.hpp"
#include "jointhaz/detail/inference/time_ranges.hpp"
#include "jointhaz/detail/saving/saved_curve.hpp"
#include "jointhaz/detail/saving/saved_family.hpp"

namespace jointhaz::detail {

/// Whether one of the terms is this one, with the covariates of an interaction in any order.
[[nodiscard]] inline bool has_term(const std::vector<std::string>& terms, const std::string& term) {
  const std::vector<std::string> wanted = covariates_in(term, {});
  return std::any_of(terms.begin(), terms.end(), [&](const std::string& other) {
    const std::vector<std::string> parts = covariates_in(other, {});
    return std::is_permutation(parts.begin(), parts.end(), wanted.begin(), wanted.end());
  });
}

/// Whether two links that are equal by name have the same user-defined function, as far as probing can tell.
[[nodiscard]] inline bool have_same_function(const link& a, const link& b) {
  if (a.of_parameters()) return difference(probe("", along_probe_path(a)), along_probe_path(b)).empty();
  return !a.transform() || difference(probe("", a.transform()), b.transform()).empty();
}

/// The same for two families. A user-defined one with further parameters is trusted to hold the smaller.
[[nodiscard]] inline bool have_same_function(const marker_family& larger, const marker_family& smaller) {
  const saved_family form = saved_form(smaller);
  if (!form.log_density || larger.details().parameters.size() > form.parameters.size()) return true;
  return difference(*form.log_density, along_probe_path(larger.details().log_density, form)).empty();
}

/// What of the smaller model's hazard the larger cannot reproduce, if anything.
[[nodiscard]] inline std::optional<std::string> lacking_in(const event_model& larger, const event_model& smaller,
                                                           bool has_one_marker, time_range range) {
  const std::optional<basis<>>& inner = smaller.baseline.functions();
  const std::optional<basis<>>& outer = larger.baseline.functions();
  constexpr auto custom = baseline_family::type::custom;
  if (smaller.baseline.kind() == custom || larger.baseline.kind() == custom) {
    if (!holds_family(larger.baseline, smaller.baseline, inner && within_span({*inner}, {monomials<0>()}, range)))
      return "the first's baseline, which is " + described(smaller.baseline);
  } else if (!inner && outer) {
    return "the Weibull's log_lambda and log_rho";
  } else if (inner && !within_span({*inner}, {outer.value_or(monomials<0>())}, range)) {
    // Of the log-hazards on a basis, a Weibull has only the constant.
    return "some of the first's baselines; its knots or cuts must include the first's";
  }
  for (const std::string& name : smaller.covariates.names) {
    if (!has_term(larger.covariates.names, name) && (name != larger.strata || !has_free_level(larger.baseline)))
      return "gamma[" + name + "]";
  }
  if (!smaller.strata.empty() && smaller.strata != larger.strata) return "the strata " + smaller.strata;
  if (smaller.clock != larger.clock) return "the first's time scale";
  if (smaller.frailty && !larger.frailty) return "the frailty";
  for (const varying_effect& effect : smaller.varying_effects) {
    const auto holds = [&](const varying_effect& other) {
      return other.covariate == effect.covariate && within_span({effect.functions}, {other.functions}, range);
    };
    if (std::none_of(larger.varying_effects.begin(), larger.varying_effects.end(), holds))
      return "the varying effect of " + effect.covariate;
  }
  for (const link& one : smaller.links) {
    const auto matches = [&](const link& other) {
      return (has_one_marker ? other.of(one.marker()) : other) == one && have_same_function(one, other) &&
             (!one.time_functions() || within_span({*one.time_functions()}, {*other.time_functions()}, range));
    };
    if (std::none_of(larger.links.begin(), larger.links.end(), matches)) {
      return association_name(one) + (one.transform_name().empty() ? "" : ", with the same function");
    }
  }
  return std::nullopt;
}

/// The functions of time that a covariate multiplies in the marker's mean.
[[nodiscard]] inline basis_part multiplied_by(const std::string& covariate, const marker_model& model) {
  return {model.mean, has_term(model.covariates, covariate) ? std::size_t{0} : std::size_t{1},
          has_term(model.time_interactions, covariate) ? model.mean.size() : std::size_t{1}};
}

/// The same for a nonlinear curve. One with further parameters is trusted to be the smaller at some values of them.
[[nodiscard]] inline std::optional<std::string> lacking_in(const nonlinear_curve& larger,
                                                           const nonlinear_curve& smaller) {
  const std::vector<curve_parameter>& outer = larger.parameters();
  for (const curve_parameter& one : smaller.parameters()) {
    const Index k = place_of(one.name, names_of(outer));
    if (k == none) return "the first's curve, with its parameter " + one.name;
    if (one.is_random && !nth(outer, k).is_random) return "the random effect of " + one.name;
    for (const std::string& term : one.covariates) {
      if (!has_term(nth(outer, k).covariates, term)) return "the effect of " + term + " on " + one.name;
    }
  }
  if (outer.size() > smaller.parameters().size()) return std::nullopt;
  const saved_curve form = saved_form(smaller);
  const std::string differs = difference(form.function, along_probe_path(larger, form), form.parameters, outer);
  if (differs.empty() && larger.options().covariates == form.options.covariates) return std::nullopt;
  return "the first's curve, as the same function of the same parameters and covariates";
}

/// The same for a marker. The first function of each basis must be the constant.
[[nodiscard]] inline std::optional<std::string> lacking_in(const marker_model& larger, const marker_model& smaller,
                                                           time_range range) {
  if (!is_nested_family(larger.family, smaller.family) || !have_same_function(larger.family, smaller.family))
    return "the first's family, " + family_name(smaller.family);
  if (larger.curve.has_value() != smaller.curve.has_value())
    return "the first's curve; write both markers as nonlinear curves, or neither";
  if (auto lack = smaller.curve ? lacking_in(*larger.curve, *smaller.curve) : std::nullopt) return lack;
  if (!within_span({smaller.mean}, {larger.mean}, range))
    return "some of the curves that the first's marker.mean spans";
  if (!within_span({smaller.random}, {larger.random}, range)) return "some of the first's random effects";
  for (const auto* names : {&smaller.covariates, &smaller.time_interactions}) {
    for (const std::string& name : *names) {
      if (!within_span(multiplied_by(name, smaller), multiplied_by(name, larger), range)) {
        return "some of the first's effects of " + name + " on the marker";
      }
    }
  }
  return std::nullopt;
}

/// Whether every D of the smaller model is one of the larger's. A D with zeros in it needs the same random functions
/// in both, which is checked only where the larger has them all free within each marker.
[[nodiscard]] inline bool has_nested_covariance(const joint_design& larger, const joint_design& smaller) {
  using type = covariance_structure::type;
  const auto kind_of = [](const joint_design& design) {
    if (design.model.covariance.rank() > 0) return type::low_rank;
    if (design.effect_groups.size() <= (design.has_frailty() ? 2 : 1)) return type::unstructured;
    return design.effect_groups.size() == design.effects() ? type::diagonal : type::independent_markers;
  };
  const type inner = kind_of(smaller);
  const type outer = kind_of(larger);
  if (outer == type::unstructured) return true;
  const bool is_diagonal = inner == type::diagonal || smaller.effects() == 1;
  if (outer == type::independent_markers) return is_diagonal || inner == outer;
  for (Index k = 0; k < smaller.markers.size(); ++k) {
    const basis<>& own = smaller.markers[k].model.random;
    const basis<>& other = larger.markers[counterpart(smaller.markers, k, larger.markers)].model.random;
    const bool are_first = own.size() == 1 || (is_polynomial_basis(own) && is_polynomial_basis(other));
    if (!are_first && !same_functions(own, other)) return false;
  }
  return is_diagonal || (inner == outer && smaller.model.covariance.rank() <= larger.model.covariance.rank());
}

/// What of the smaller study's model the larger's cannot reproduce, at the times that bear on its likelihood. With a
/// link, those from the risk origin to entry do: they decide who survives to enter. The two must have the same data.
[[nodiscard]] inline std::optional<std::string> lacking_in(const joint_design& larger, const study& data) {
  const joint_design& smaller = *data.design;
  const auto of = [](const std::string& name, const std::string& lack) {
    return name.empty() ? lack : lack + ", for " + name;
  };
  for (const factor_levels& factor : smaller.model.factors) {
    const bool is_number = levels_in(larger.model.factors, factor.covariate) == nullptr &&
                           levels_in(larger.model.strata_levels, factor.covariate) == nullptr;
    if (is_number && factor.levels.size() > 2) return "the levels of the factor " + factor.covariate;
  }
  time_range at_risk = range_of(data.people);
  if (smaller.shape.dimensions > 0) {
    at_risk.from = smaller.get_risk_origin();
    if (larger.get_risk_origin() != at_risk.from) return concatenate("the first's risk_origin, ", at_risk.from);
  }
  for (Index k = 0; k < smaller.causes.size(); ++k) {
    const Index j = counterpart(smaller.causes, k, larger.causes);
    const event_model& own = smaller.causes[k].model;
    if (j == none) return "the cause " + own.name;
    if (const auto lack = lacking_in(larger.causes[j].model, own, smaller.markers.size() == 1, at_risk))
      return of(own.name, *lack);
  }
  for (Index k = 0; k < smaller.markers.size(); ++k) {
    const marker_model& own = smaller.markers[k].model;
    const time_range range = hull(range_of(data, k), is_linked(smaller, k) ? at_risk : no_time);
    const Index j = counterpart(smaller.markers, k, larger.markers);
    if (const auto lack = lacking_in(larger.markers[j].model, own, range)) return of(own.name, *lack);
  }
  if (smaller.model.correlated_errors && !larger.model.correlated_errors) return "the correlations of the errors";
  if (!has_nested_covariance(larger, smaller)) return "some of the first's covariances of the random effects";
  return std::nullopt;
}

}  // namespace jointhaz::detail
