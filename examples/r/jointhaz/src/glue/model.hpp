// The library's model and options, from the lists that R makes. R has already checked each choice's name.
#pragma once

#include <stdexcept>

#include "values.hpp"

namespace glue {

/// `coefficients` is an array by power, function and piece.
[[nodiscard]] inline jh::time_basis basis_of(const fields& given) {
  const strings names = given.texts("names");
  const NumericVector coefficients = given.numbers("coefficients");
  const int order = given.integer("order");
  jh::basis<>::builder result{names.size(), static_cast<std::size_t>(order)};
  const double* next = coefficients.begin();
  for (const double start : given.numbers("starts")) {
    result.add_piece(start);
    for (std::size_t k = 0; k < names.size(); ++k, next += order) {
      if (std::count(next, next + order, 0.0) < order) std::copy_n(next, order, result.add_term(k).begin());
    }
  }
  return {std::move(result).finish(), names};
}

[[nodiscard]] inline jh::marker_family family_of(const fields& given) {
  using family = jh::marker_family;
  const auto value = [&](const char* name, double otherwise) -> jh::visit_value {
    if (!given.has(name)) return otherwise;
    return TYPEOF(given[name]) == STRSXP ? jh::visit_value{given.text(name)} : given.number(name);
  };
  const std::string kind = given.text("kind");
  if (kind == "gaussian") return family::gaussian();
  if (kind == "binomial") return family::binomial(value("trials", 1));
  if (kind == "probit") return family::probit(value("trials", 1));
  if (kind == "poisson") return family::poisson(value("offset", 0));
  if (kind == "negative_binomial") return family::negative_binomial(value("offset", 0));
  if (kind == "ordinal") return family::ordinal(given.numbers("levels"));
  if (kind == "student_t") return given.has("df") ? family::student_t(given.number("df")) : family::student_t();
  if (kind == "gamma") return family::gamma();
  if (kind == "beta") return family::beta();
  const jh::visit_value lower = value("lower", R_NegInf);
  const jh::visit_value upper = value("upper", R_PosInf);
  if (kind == "detection_limit") return family::detection_limit(lower, upper);
  if (kind == "proportional_error") return family::proportional_error(lower, upper);
  if (kind == "combined_error") return family::combined_error(lower, upper);
  if (kind.empty()) return {};
  throw std::invalid_argument{"there is no family " + kind};
}

[[nodiscard]] inline jh::baseline_family baseline_of(const fields& given) {
  using family = jh::baseline_family;
  const std::string kind = given.text("kind");
  const NumericVector knots = given.numbers("knots");
  const bool has_knots = given.has("knots");
  const auto bsplines = [&]() -> jh::time_basis {
    if (has_knots) return jh::bspline_basis(knots);
    return jh::time_basis::bspline(given.integer("df"));
  };
  if (kind == "weibull") return family::weibull();
  if (kind == "gompertz") return family::gompertz();
  if (kind == "log_logistic") return family::log_logistic();
  if (kind == "log_normal") return family::log_normal();
  if (kind == "generalised_gamma") return family::generalised_gamma();
  if (kind == "spline") return family::spline(bsplines());
  if (kind == "penalised_spline") return family::penalised_spline(bsplines());
  if (kind == "royston_parmar")
    return has_knots ? family::royston_parmar(knots) : family::royston_parmar(given.integer("df"));
  if (kind == "piecewise_constant")
    return has_knots ? family::piecewise_constant(knots) : family::piecewise_constant(jh::pieces{given.integer("df")});
  throw std::invalid_argument{"there is no baseline " + kind};
}

[[nodiscard]] inline jh::link after_step(const jh::link& inner, const fields& step) {
  const std::string kind = step.text("kind");
  if (kind == "value") return inner;
  if (kind == "slope") return jh::slope_of(inner);
  if (kind == "area") return jh::area_under(inner);
  if (kind == "average") return jh::time_average(inner);
  if (kind == "lagged") return jh::lagged(inner, step.number("width"));
  if (kind == "recent_area") return jh::recent_area(inner, step.number("width"));
  if (kind == "recent_change") return jh::recent_change(inner, step.number("width"));
  if (kind == "expected_value") return jh::expected_value_of(inner);
  if (kind == "random_effects" && inner.steps().empty()) return jh::random_effects_of(inner.marker());
  throw std::invalid_argument{kind + "() cannot be applied to " + inner.name()};
}

[[nodiscard]] inline jh::link link_of(const fields& given) {
  jh::link result = jh::value_of(given.text("marker"));
  for (const fields& step : given.each("steps")) result = after_step(result, step);
  if (given.has("covariate")) result = result.times(given.text("covariate"));
  return given.has("functions") ? result.times(basis_of(given["functions"])) : result;
}

[[nodiscard]] inline jh::event_model event_of(const fields& given) {
  jh::event_model event{.name = given.text("name"),
                        .baseline = baseline_of(given["baseline"]),
                        .covariates = given.texts("covariates"),
                        .links = {},
                        .strata = given.text("strata"),
                        .frailty = given.flag("frailty"),
                        .clock = given.text("clock") == "gap" ? jh::time_scale::gap : jh::time_scale::calendar};
  for (const fields& link : given.each("links")) event.links.push_back(link_of(link));
  for (const fields& effect : given.each("varying_effects"))
    event.varying_effects.push_back({effect.text("covariate"), basis_of(effect["functions"])});
  return event;
}

[[nodiscard]] inline jh::marker_model marker_of(const fields& given) {
  return {.name = given.text("name"),
          .mean = basis_of(given["mean"]),
          .random = basis_of(given["random"]),
          .covariates = given.texts("covariates"),
          .time_interactions = given.texts("time_interactions"),
          .family = family_of(given["family"])};
}

[[nodiscard]] inline jh::covariance_structure covariance_of(const fields& given) {
  using structure = jh::covariance_structure;
  if (given.has("rank")) return structure::low_rank(given.integer("rank"));
  if (given.text("covariance") == "diagonal") return structure::diagonal();
  return given.text("covariance") == "unstructured" ? structure::unstructured() : structure::independent_markers();
}

[[nodiscard]] inline jh::joint_model model_of(const fields& given) {
  jh::joint_model model{.covariance = covariance_of(given),
                        .correlated_errors = given.flag("correlated_errors"),
                        .has_markers = given.has("markers")};
  model.risk_origin = given.has("risk_origin") ? given.number("risk_origin") : 0;  // Version 0.2.0 saved none.
  for (const fields& one : given.each("markers"))
    (one.text("name").empty() ? model.marker : model.markers.emplace_back()) = marker_of(one);
  for (const fields& one : given.each("events"))
    (one.text("name").empty() ? model.event : model.events.emplace_back()) = event_of(one);
  return model;
}

/// A `progress` for the library, which calls it on R's thread and lets the exception of a Ctrl-C pass.
inline constexpr auto unless_interrupted = [](const auto&... /*progress*/) {
  Rcpp::checkUserInterrupt();
  return true;
};

[[nodiscard]] inline jh::fit_options options_of(const fields& given) {
  return {.threads = {given.integer("threads")},
          .max_iterations = given.integer("max_iterations"),
          .progress = unless_interrupted,
          .allow_extrapolation = given.flag("allow_extrapolation")};
}

}  // namespace glue
