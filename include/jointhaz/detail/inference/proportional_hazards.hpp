// The definition of proportional_hazards_test.
//
// The model gains each term times time, with a coefficient of 0, and is evaluated once at the estimates. The
// statistics are those of the added parameters' efficient scores.
//
// Time alone is among the nuisance parameters. Otherwise a baseline that fits badly would be blamed on any term whose
// mean is not 0, and the result would depend on the origins of the covariates and the markers.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "jointhaz/detail/inference/efficient_scores.hpp"
#include "jointhaz/detail/inference/knots.hpp"

namespace jointhaz {
namespace detail {

/// Adds each covariate and link times the functions, unless it varies already, and then the covariate `one`.
inline void vary_in_time(event_model& cause, const time_basis& functions, const std::string& one) {
  const event_model given = cause;
  for (const std::string& term : given.covariates.names) {
    const auto varies = [&](const varying_effect& effect) { return effect.covariate == term; };
    if (std::none_of(given.varying_effects.begin(), given.varying_effects.end(), varies)) {
      cause.varying_effects.push_back({term, functions});
    }
  }
  for (const link& term : given.links) {
    const auto varies = [&](const link& other) {
      return other.time_functions() && other.marker() == term.marker() && other.name() == term.name() &&
             other.covariate() == term.covariate();
    };
    if (std::none_of(given.links.begin(), given.links.end(), varies)) cause.links.push_back(term.times(functions));
  }
  cause.varying_effects.push_back({one, functions});
}

/// A fit's study, under its model with every term also times the functions. `one` names a new covariate that is 1.
[[nodiscard]] inline study with_effects_in_time(const joint_fit& fit, const time_basis& functions,
                                                const std::string& one) {
  const study& data = access::contents(fit).data;

  joint_model model = data.design->model;
  if (model.events.empty()) vary_in_time(model.event, functions, one);
  for (event_model& cause : model.events) vary_in_time(cause, functions, one);
  const subjects people =
      data.people.with_covariate(one, std::vector<double>(static_cast<std::size_t>(data.people.size()), 1));
  data_names names = names_in(people, data.measured);
  names.has_markers = !data.design->markers.empty();
  model = with_knots_placed(std::move(model), names, people, data.measured);
  joint_design design = resolve(model, names);
  // While the added associations are 0, the hazards see the effects through the same directions as the fit's do.
  // Sampling needs every direction, because it takes the information by moving them from 0.
  list<Index> added;
  for (const parameter& own : design.parameters) {
    if (own.kind == local_kind::association && place_of(own.name, data.design->names) == none)
      added.push_back(own.index);
  }
  const bool is_sampled = needs_sampling(*data.design) ||
                          std::holds_alternative<quasi_monte_carlo>(access::contents(fit).options.quadrature);
  if (!is_sampled) set_shape(design, added);

  return {std::make_shared<const joint_design>(std::move(design)), people, data.measured};
}

/// Where the log-hazard is linear in the parameters and is observed in full, the information is the variance of the
/// scores given the risk sets, and needs no bound. Otherwise it has residual terms that can cancel it by chance.
[[nodiscard]] inline double get_min_variance_fraction(const study& data) {
  constexpr double fraction = 0.7;  // Sizes are in docs/reporting.md.
  const event_table& events = events_of(data.people);
  bool is_log_linear =
      data.design->shape.dimensions == 0 && std::ranges::none_of(data.design->causes, &cause_design::is_custom);
  for (Index row = 0; row < events.size() && is_log_linear; ++row) is_log_linear = !events.is_interval(row);
  return is_log_linear ? 0 : fraction;
}

/// gamma[age] from gamma[age:time], and alpha from alpha:time.
[[nodiscard]] inline std::string without_time(std::string term) {
  constexpr std::string_view suffix = ":time";
  return term.erase(term.rfind(suffix), suffix.size());
}

}  // namespace detail

JOINTHAZ_ENGINE proportional_hazards_tests proportional_hazards_test(const joint_fit& fit,
                                                                     const time_basis& functions) {
  using Eigen::Index;
  constexpr const char* who = "proportional_hazards_test";
  std::string one = "(constant)";
  const auto mentions_one = [&](const std::string& name) { return name.find(one) != std::string::npos; };
  while (std::any_of(fit.names().begin(), fit.names().end(), mentions_one)) one += '_';
  static_cast<void>(detail::estimates_of(fit));  // A fit that did not converge is refused first.
  detail::require_no_priors(who, fit);
  const detail::study larger =
      detail::naming([] { return "with each term also times time, as the test of proportional hazards needs"; },
                     [&] { return detail::with_effects_in_time(fit, functions, one); });

  detail::list<Index> nuisance;
  detail::list<Index> tested;
  for (Index k = 0; k < larger.design->size(); ++k) {
    const std::string& name = larger.design->parameters[k].name;
    if (detail::place_of(name, fit.names()) == detail::none) (mentions_one(name) ? nuisance : tested).push_back(k);
  }
  if (tested.empty())
    detail::fail<std::invalid_argument>(who, "the model has no covariate or link with a constant effect");

  detail::null_derivatives derivatives{who, fit, larger};
  const detail::efficient_scores scores{derivatives, nuisance, tested, detail::get_min_variance_fraction(larger),
                                        fit.is_robust()};
  const auto get_test = [&](const std::string& name, Index first, Index count) {
    const std::optional<chi_squared_test> test = scores.get_test(first, count);
    if (!test) detail::fail(who, "there are too few events or clusters to test ", name);
    return *test;
  };
  proportional_hazards_tests result;
  for (Index first = 0, end = 0; first < tested.size(); first = end) {
    const std::string& term = larger.design->parameters[tested[first]].term;
    while (end < tested.size() && larger.design->parameters[tested[end]].term == term) ++end;
    const std::string name = detail::without_time(term);
    result.terms.push_back({get_test(name, first, end - first), name});
  }
  result.global = get_test("all the terms together", 0, tested.size());
  return result;
}

}  // namespace jointhaz
