// The fields of a saved model, and the words for its enumerations. These lists serve both writing and reading.
//
// To save a new member, add a line here and a row to docs/saving.md. Files that lack it leave it at its default, which
// must therefore mean what those files meant. Raise saved_version only if a field's meaning changes.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "jointhaz/detail/design/joint_design.hpp"
#include "jointhaz/detail/saving/saved_family.hpp"
#include "jointhaz/detail/saving/saved_fit_options.hpp"
#include "jointhaz/detail/saving/saved_forms.hpp"

namespace jointhaz::detail {

inline constexpr const char* saved_format = "jointhaz model";
inline constexpr int saved_version = 2;

/// The parameters as the search had them. Predictions start from these, so they are kept to the bit.
struct saved_search {
  std::vector<double> theta{};
  MatrixXd covariance_root{};
  std::vector<double> covariate_origins{};
  std::vector<double> marker_origins{};
  double log_time_unit = 0;
  std::vector<factor_entry> factor{};
  MatrixXd penalty{};
  bool lists_covariates = true;
};

struct saved_posterior {
  int chains = 0;
  std::vector<std::string> scales{};  // The names of the tau and lambda.
  std::vector<double> draws{};        // One after another: theta, and then those.
};

struct saved_fit {
  std::string format = saved_format;
  int version = saved_version;
  std::vector<std::string> names{};
  std::vector<double> estimates{};
  MatrixXd covariance{};
  double log_likelihood = 0;
  Index subjects = 0;
  std::optional<double> total_weight{};  // Without it, the number of subjects.
  Index clusters = 0;                    // Of a sandwich covariance.
  double effective_parameters = 0;
  std::vector<double> smoothness{};
  std::vector<std::string> covariates{};  // Of the fixed columns. They tell a name with a colon from a product.
  joint_model model{};                    // Its markers and causes are in its lists, however few they are.
  saved_search search{};
  std::vector<std::string> priors{};
  std::optional<saved_fit_options> options{};  // Null if the priors could not be saved.
  std::optional<saved_posterior> posterior{};
};

void list_fields(auto& field, saved_fit& fit) {
  field("format", fit.format);
  field("version", fit.version);
  field("names", fit.names);
  field("estimates", fit.estimates);
  field("covariance", fit.covariance);
  field("log_likelihood", fit.log_likelihood);
  field("subjects", fit.subjects);
  field("total_weight", fit.total_weight);
  field("clusters", fit.clusters);
  field("effective_parameters", fit.effective_parameters);
  field("smoothness", fit.smoothness);
  field("covariates", fit.covariates);
  field("model", fit.model);
  field("search", fit.search);
  field("priors", fit.priors);
  field("options", fit.options);
  field("posterior", fit.posterior);
}

void list_fields(auto& field, saved_fit_options& options) {
  field("priors", options.priors);
  field("quadrature", options.quadrature);
}

void list_fields(auto& field, saved_prior& entry) {
  field("name", entry.name);
  field("kind", entry.kind);
  field("arguments", entry.arguments);
}

void list_fields(auto& field, saved_quadrature& quadrature) {
  field("kind", quadrature.kind);
  field("tolerance", quadrature.tolerance);
  field("nodes", quadrature.nodes);
  field("seed", quadrature.seed);
}

void list_fields(auto& field, saved_posterior& posterior) {
  field("chains", posterior.chains);
  field("scales", posterior.scales);
  field("draws", posterior.draws);
}

void list_fields(auto& field, saved_search& search) {
  field("theta", search.theta);
  field("covariance_root", search.covariance_root);
  field("covariate_origins", search.covariate_origins);
  field("marker_origins", search.marker_origins);
  field("log_time_unit", search.log_time_unit);
  field("factor", search.factor);
  field("penalty", search.penalty);
  field("lists_covariates", search.lists_covariates);
}

void list_fields(auto& field, factor_entry& entry) {
  field("effect", entry.effect);
  field("column", entry.column);
}

void list_fields(auto& field, joint_model& model) {
  field("markers", model.markers);
  field("events", model.events);
  field("covariance", model.covariance);
  field("correlated_errors", model.correlated_errors);
  field("risk_origin", model.risk_origin);
  field("factors", model.factors);
  field("strata_levels", model.strata_levels);
  field("changing_covariates", model.changing_covariates);
  field("visit_covariates", model.visit_covariates);
  field("initial_states", model.initial_states);
}

void list_fields(auto& field, marker_model& marker) {
  field("name", marker.name);
  field("mean", marker.mean);
  field("random", marker.random);
  field("covariates", marker.covariates);
  field("time_interactions", marker.time_interactions);
  field("family", marker.family);
  field("curve", marker.curve);
}

void list_fields(auto& field, saved_curve& curve) {
  field("parameters", curve.parameters);
  field("covariates", curve.options.covariates);
  field("breakpoints", curve.options.breakpoints);
  field("function", curve.function);
}

void list_fields(auto& field, curve_parameter& parameter) {
  field("name", parameter.name);
  field("start", parameter.start);
  field("is_random", parameter.is_random);
  field("covariates", parameter.covariates);
}

void list_fields(auto& field, saved_family& family) {
  field("kind", family.kind);
  field("stated", family.is_stated);
  field("offset", family.offset);
  field("trials", family.trials);
  field("lower", family.lower);
  field("upper", family.upper);
  field("levels", family.levels);
  field("degrees_of_freedom", family.degrees_of_freedom);
  field("parameters", family.parameters);
  field("support", family.values);
  field("log_density", family.log_density);
}

void list_fields(auto& field, visit_value& value) {
  field("number", value.number);
  field("covariate", value.covariate);
}

void list_fields(auto& field, named_start& parameter) {
  field("name", parameter.name);
  field("start", parameter.start);
}

void list_fields(auto& field, event_model& event) {
  field("name", event.name);
  field("baseline", event.baseline);
  field("covariates", event.covariates);
  field("links", event.links);
  field("strata", event.strata);
  field("frailty", event.frailty);
  field("varying_effects", event.varying_effects);
  field("clock", event.clock);
  field("recurs", event.recurs);
  field("from", event.from);
  field("to", event.to);
}

void list_fields(auto& field, varying_effect& effect) {
  field("covariate", effect.covariate);
  field("functions", effect.functions);
}

void list_fields(auto& field, factor_levels& factor) {
  field("covariate", factor.covariate);
  field("levels", factor.levels);
}

void list_fields(auto& field, saved_structure& structure) {
  field("kind", structure.kind);
  field("rank", structure.rank);
}

void list_fields(auto& field, saved_baseline& baseline) {
  field("kind", baseline.kind);
  field("functions", baseline.functions);
  field("penalised", baseline.is_penalised);
  field("distribution", baseline.ready_made);
  field("multiplier", baseline.factor);
  field("knots", baseline.knots);
  field("parameters", baseline.parameters);
  field("log_hazard", baseline.log_hazard);
}

void list_fields(auto& field, saved_basis& functions) {
  field("size", functions.size);
  field("degree", functions.degree);
  field("starts", functions.starts);
  field("functions", functions.functions);
  field("coefficients", functions.coefficients);
  field("names", functions.names);
}

void list_fields(auto& field, saved_link& one) {
  field("marker", one.marker);
  field("steps", one.steps);
  field("transform", one.transform);
  field("covariate", one.covariate);
  field("time_functions", one.time_functions);
  field("of_parameters", one.of_parameters);
}

void list_fields(auto& field, link::step& step) {
  field("kind", step.kind);
  field("lag", step.lag);
}

void list_fields(auto& field, probed_function& function) {
  field("name", function.name);
  field("at", function.at);
  field("values", function.values);
}

// Each enumeration's words are in the order of its values.

constexpr auto words_for(time_scale /*kind*/) { return std::array{"calendar", "gap"}; }

constexpr auto words_for(baseline_family::type /*kind*/) {
  return std::array{"weibull", "gompertz", "piecewise_constant", "spline", "custom"};
}

constexpr auto words_for(baseline_family::distribution /*kind*/) {
  return std::array{"other", "log_logistic", "log_normal", "generalised_gamma", "royston_parmar"};
}

constexpr auto words_for(saved_prior::type /*kind*/) {
  return std::array{"normal", "student_t", "half_normal", "half_student_t", "lkj", "ridge"};
}

constexpr auto words_for(saved_quadrature::type /*kind*/) {
  return std::array{"adaptive_gauss_hermite", "fixed_gauss_hermite", "quasi_monte_carlo"};
}

constexpr auto words_for(multiplier /*kind*/) { return std::array{"none", "free"}; }

constexpr auto words_for(covariance_structure::type /*kind*/) {
  return std::array{"unstructured", "independent_markers", "diagonal", "low_rank"};
}

constexpr auto words_for(link::operation /*kind*/) {
  return std::array{"slope",         "area",           "average",        "lag",        "recent_area",
                    "recent_change", "random_effects", "expected_value", "function_of"};
}

constexpr auto words_for(marker_family::type /*kind*/) {
  return std::array{"gaussian",  "logit", "probit", "poisson",         "negative_binomial",  "ordinal",
                    "student_t", "gamma", "beta",   "detection_limit", "proportional_error", "combined_error",
                    "custom"};
}

constexpr auto words_for(marker_family::support /*kind*/) {
  return std::array{"real", "positive", "unit_interval", "counts"};
}

}  // namespace jointhaz::detail
