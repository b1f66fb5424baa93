// Draws from the posterior, which R holds by an external pointer.
#pragma once

#include "prediction.hpp"

namespace glue {

/// R has checked the kind, and the number of its values.
[[nodiscard]] inline jh::prior prior_of(const fields& given) {
  const std::string kind = given.text("kind");
  const NumericVector x = given.numbers("values");
  if (kind == "normal") return jh::normal_prior{x.at(0), x.at(1)};
  if (kind == "student_t") return jh::student_t_prior{x.at(0), x.at(1), x.at(2)};
  if (kind == "half_normal") return jh::half_normal_prior{x.at(0)};
  if (kind == "half_student_t") return jh::half_student_t_prior{x.at(0), x.at(1)};
  if (kind == "lkj") return jh::lkj_prior{x.at(0)};
  if (kind == "ridge") return jh::ridge_prior{x.at(0)};
  if (kind == "horseshoe") return jh::horseshoe_prior{x.at(0)};
  throw std::invalid_argument{"there is no prior " + kind};
}

[[nodiscard]] inline const jh::joint_posterior& posterior_in(const fields& given) {
  return *Rcpp::XPtr<jh::joint_posterior>{given["posterior"]}.checked_get();
}

inline SEXP sample_posterior(const fields& given) {
  const fields chosen = given["options"];
  std::vector<jh::named_prior> priors;
  for (const fields& one : chosen.each("priors")) priors.push_back({one.text("name"), prior_of(one)});
  const jh::posterior_options options{.draws = chosen.integer("draws"),
                                      .chains = chosen.integer("chains"),
                                      .seed = chosen.seed(),
                                      .priors = std::move(priors),
                                      .threads = {chosen.integer("threads")},
                                      .progress = unless_interrupted,
                                      .allow_extrapolation = chosen.flag("allow_extrapolation")};
  jh::joint_posterior result = jh::sample_posterior(subjects_of(given["subjects"]), visits_of(given["visits"]),
                                                    model_of(given["model"]), options);
  if (chosen.flag("accept_unconverged")) result = result.accept_unconverged();
  return Rcpp::XPtr<jh::joint_posterior>{new jh::joint_posterior{std::move(result)}};
}

inline SEXP describe_posterior(const fields& given) {
  const jh::joint_posterior& one = posterior_in(given);
  List result = List::create(Named("converged") = one.converged(), Named("message") = to_r(strings{one.message()}));
  if (!one.is_readable()) return result;
  result["names"] = to_r(one.names());
  result["priors"] = to_r(one.priors());
  result["draws"] = to_r(one.draws());
  return result;
}

inline SEXP summarise_posterior(const fields& given) {
  using row = jh::posterior_summary;
  const std::vector<row> rows = posterior_in(given).summary(given.number("level"));
  return List::create(Named("mean") = column_of(rows, &row::mean), Named("sd") = column_of(rows, &row::sd),
                      Named("lower") = column_of(rows, &row::lower), Named("median") = column_of(rows, &row::median),
                      Named("upper") = column_of(rows, &row::upper), Named("r_hat") = column_of(rows, &row::r_hat),
                      Named("bulk_ess") = column_of(rows, &row::bulk_ess),
                      Named("tail_ess") = column_of(rows, &row::tail_ess));
}

inline SEXP leave_one_out(const fields& given) {
  const jh::predictive_accuracy result = jh::leave_one_out(posterior_in(given));
  return List::create(Named("elpd") = result.elpd, Named("se") = result.standard_error,
                      Named("effective_parameters") = result.effective_parameters,
                      Named("pointwise") = to_r(result.pointwise), Named("pareto_k") = to_r(result.pareto_k),
                      Named("unreliable") = column_of(result.unreliable, [](auto row) { return row + 1; }));
}

[[nodiscard]] inline jh::prediction_band credible_band_of(const fields& given, const jh::subjects& people,
                                                          const jh::visits& measured, const jh::time_list& times) {
  const jh::joint_posterior& draws = posterior_in(given);
  const std::string type = given.text("type");
  const std::string of = given.text("of");
  const double level = given.number("level");
  const jh::credible_options options{.threads = {given.integer("threads")}};
  if (type == "survival") return jh::predict_survival_band(draws, people, measured, times, level, options);
  if (type == "risk") return jh::predict_incidence_band(draws, people, measured, times, of, level, options);
  if (type == "marker") return jh::predict_marker(draws, people, measured, times, of, level, options);
  throw std::invalid_argument{"a posterior predicts survival, risk and marker, but not " + type};
}

inline SEXP predict_posterior(const fields& given) {
  return predictions(given, std::bind_front(credible_band_of, given));
}

}  // namespace glue
