// Fits, their tests and their residuals. R holds a fit by an external pointer, and a copy of it as saved text.
#pragma once

#include <sstream>

#include "model.hpp"
#include "tables.hpp"

namespace glue {

[[nodiscard]] inline const jh::joint_fit& fit_in(const fields& given, const char* name = "fit") {
  return *Rcpp::XPtr<jh::joint_fit>{given[name]}.checked_get();
}

/// A pointer that was read from a file is null.
[[nodiscard]] inline bool is_live(SEXP pointer) {
  return TYPEOF(pointer) == EXTPTRSXP && R_ExternalPtrAddr(pointer) != nullptr;
}

/// What needs no data takes the saved text where the pointer is null.
[[nodiscard]] inline jh::fitted_model fitted_in(const fields& given) {
  if (is_live(given["fit"])) return fit_in(given);
  std::istringstream text{given.text("saved")};
  return jh::load_model(text);
}

inline SEXP has_pointer(const fields& given) { return Rcpp::wrap(is_live(given["fit"])); }

/// With `saved`, the search starts from those estimates.
inline SEXP fit(const fields& given) {
  const fields people = given["subjects"];
  const fields chosen = given["options"];
  jh::fit_options options = options_of(chosen);
  if (given.has("saved")) options.start = fitted_in(given).parameters();
  jh::joint_fit result =
      jh::fit_joint_model(subjects_of(people), visits_of(given["visits"]), model_of(given["model"]), options);
  if (chosen.flag("accept_boundary") && result.status() == jh::fit_status::at_boundary)
    result = result.accept_boundary();
  if (result.is_readable() && people.has("clusters")) {
    result = result.robust(jh::identifiers{people.texts("clusters")});
  } else if (result.is_readable() && chosen.flag("robust")) {
    result = result.robust();
  }
  return Rcpp::XPtr<jh::joint_fit>{new jh::joint_fit{std::move(result)}};
}

inline SEXP describe(const fields& given) {
  const jh::joint_fit& one = fit_in(given);
  List result = List::create(Named("converged") = one.converged(), Named("message") = to_r(strings{one.message()}),
                             Named("iterations") = one.iterations(), Named("names") = to_r(one.names()),
                             Named("effect_names") = to_r(one.effect_names()));
  if (!one.is_readable()) return result;
  std::ostringstream text;
  jh::save(one, text);
  result["saved"] = to_r(strings{text.str()});
  result["coefficients"] = to_r(one.estimates());
  result["vcov"] = to_r(one.covariance());
  result["D"] = to_r(one.effects_covariance());
  result["loglik"] = one.log_likelihood();
  result["df"] = one.effective_parameters();
  result["clusters"] = static_cast<double>(one.clusters());
  result["initial_states"] = to_r(one.model().initial_states);
  result["penalised"] = !one.smoothness().empty();
  return result;
}

inline SEXP estimates(const fields& given) {
  using row = jh::estimate_row;
  const auto tabulate = given.flag("as_ratios") ? jh::tabulate_hazard_ratios : jh::tabulate_estimates;
  const std::vector<row> rows = tabulate(fitted_in(given), given.number("level")).rows;
  strings names(rows.size());
  std::transform(rows.begin(), rows.end(), names.begin(), [](const row& one) { return one.name; });
  return List::create(Named("name") = to_r(names), Named("estimate") = column_of(rows, &row::estimate),
                      Named("se") = column_of(rows, &row::standard_error),
                      Named("lower") = column_of(rows, &row::lower), Named("upper") = column_of(rows, &row::upper),
                      Named("z") = column_of(rows, [](const row& one) { return one.z.value_or(NA_REAL); }),
                      Named("p") = column_of(rows, [](const row& one) { return one.p_value.value_or(NA_REAL); }));
}

inline SEXP profile(const fields& given) {
  const jh::interval_estimate range = jh::profile_interval(fit_in(given), given.text("name"), given.number("level"));
  return NumericVector{range.lower, range.upper};
}

template <class Test>
[[nodiscard]] NumericVector test_row(const Test& test) {
  return {test.statistic, static_cast<double>(test.degrees_of_freedom), test.p_value};
}

inline SEXP wald(const fields& given) { return test_row(jh::wald_test(fitted_in(given), given.texts("names"))); }

inline SEXP likelihood_ratio(const fields& given) {
  return test_row(jh::likelihood_ratio_test(fit_in(given, "smaller"), fit_in(given, "larger")));
}

inline SEXP proportional_hazards(const fields& given) {
  const jh::proportional_hazards_tests tests = jh::proportional_hazards_test(fit_in(given));
  List rows;
  for (const jh::term_test& term : tests.terms) rows.push_back(test_row(term), term.name);
  rows.push_back(test_row(tests.global), "GLOBAL");
  return rows;
}

inline SEXP random_effects(const fields& given) {
  const jh::random_effects& effects = fit_in(given).random_effects();
  return List::create(Named("mean") = to_r(effects.mean), Named("covariance") = to_r(effects.covariance));
}

inline SEXP event_residuals(const fields& given) {
  const jh::joint_fit& one = fit_in(given);
  const std::string cause = given.text("cause");
  if (given.text("type") == "martingale") return to_r(jh::martingale_residuals(one, cause));
  return to_r(given.has("seed") ? jh::randomised_cox_snell_residuals(one, given.seed(), cause)
                                : jh::cox_snell_residuals(one, cause));
}

inline SEXP marker_residuals(const fields& given) {
  const jh::joint_fit& one = fit_in(given);
  const jh::visits measured = visits_of(given["visits"]);
  const std::string marker = given.text("marker");
  if (given.text("type") == "quantile") return to_r(jh::quantile_residuals(one, measured, given.seed(), marker));
  const jh::visit_residuals both = given.text("type") == "pearson"
                                       ? jh::standardised_marker_residuals(one, measured, marker)
                                       : jh::marker_residuals(one, measured, marker);
  return to_r(given.text("level") == "subject" ? both.subject : both.population);
}

}  // namespace glue
