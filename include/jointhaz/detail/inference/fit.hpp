// The definitions of fit_joint_model.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

#include "jointhaz/detail/inference/discontinuity.hpp"
#include "jointhaz/detail/inference/extrapolation.hpp"
#include "jointhaz/detail/inference/fitted_model.hpp"
#include "jointhaz/detail/inference/knots.hpp"
#include "jointhaz/detail/inference/lack_of_data.hpp"
#include "jointhaz/detail/inference/maximiser.hpp"
#include "jointhaz/detail/inference/smoothing.hpp"
#include "jointhaz/detail/inference/undefined_curve.hpp"

namespace jointhaz {
namespace detail {

/// Alternates between the maximum under the penalty and the penalty's best weights there, until the two agree.
[[nodiscard]] inline fit_result maximise(const study& data, const fit_options& options, roughness_penalty& penalty) {
  constexpr int max_rounds = 100;  // About five are usual.
  if (penalty.empty()) return maximiser{data, options}.run();
  maximiser search{data, options, &penalty};
  fit_result result = search.run();
  for (int round = 0; round < max_rounds; ++round) {
    const fit_status status = result.outcome.status;
    if (status != fit_status::converged && status != fit_status::at_boundary) return result;
    if (!penalty.reweigh(result.theta, search.covariance_root())) return result;
    result = search.resume();
  }
  result.outcome = {fit_status::iteration_limit, "the baseline's smoothness did not settle"};
  return result;
}

/// Fails a result at which a curve is NaN where it matters. Returns whether it did.
inline bool fail_if_undefined(const study& data, const fit_options& options, fit_result& result) {
  if (!is_finite(result.log_likelihood)) return false;
  const std::optional<std::string> found =
      undefined_curve(data, {*data.design, result.in, result.theta}, options.threads);
  if (found) result.outcome = {fit_status::failed, *found + "; write it so that any real parameters are allowed"};
  return found.has_value();
}

/// Precise integrals are slow beside a region where a curve is NaN. So a search that has met one is interrupted before
/// its last steps, for a check that no subject lies near it, and is run again if it passes.
[[nodiscard]] inline fit_result maximise_with_curves(const study& data, const fit_options& options,
                                                     roughness_penalty& penalty) {
  constexpr double near_maximum = 2;  // In standard errors.
  require_continuous(data, {options.quadrature});
  bool is_interrupted = false;
  fit_options watched = options;
  watched.progress = [&](const fit_progress& now) {
    if (options.progress && !options.progress(now)) return false;
    is_interrupted = now.distance < near_maximum && has_met_nan(*data.design);
    return !is_interrupted;
  };
  fit_result result = maximise(data, watched, penalty);
  if (is_interrupted && fail_if_undefined(data, options, result)) return result;
  if (is_interrupted) result = maximise(data, options, penalty);
  if (result.outcome.status != fit_status::cancelled && has_met_nan(*data.design))
    fail_if_undefined(data, options, result);
  return result;
}

[[nodiscard]] inline std::shared_ptr<const fitted_record> record_estimates(const study& data, fit_result& result,
                                                                           const roughness_penalty& penalty,
                                                                           const fit_options& options) {
  reported_values reported{*data.design, result.in, result.theta};
  MatrixXd& root = result.outcome.covariance_root;
  MatrixXd covariance = root.size() > 0 ? times_transpose(product(reported.jacobian, root)) : MatrixXd{};
  const double effective_parameters =
      penalty.effective_parameters() - penalty.share_of_priors(result.in, result.theta, root);
  return std::make_shared<const fitted_record>(
      fitted_record{data.design, std::move(result.in), std::move(result.theta), std::move(root),
                    access::make<estimate_vector>(std::move(reported.values), data.design), std::move(covariance),
                    result.log_likelihood, data.people.size(), effective_parameters, penalty.weights(),
                    penalty.matrix(), penalty.in_words(), get_total_weight(data.people),
                    fit_options{.quadrature = options.quadrature, .priors = options.priors}});
}

[[nodiscard]] inline joint_fit fit(const subjects& people, const visits& measured, const joint_model& given,
                                   const data_names& names, const fit_options& options) {
  if (people.size() == 0) fail<std::invalid_argument>("fit", "there are no subjects");
  if (options.max_iterations < 0) fail("fit", "max_iterations must be zero or more, got ", options.max_iterations);
  const joint_model model = with_knots_placed(given, names, people, measured);
  const std::shared_ptr<fit_record> record{
      new fit_record{{std::make_shared<const joint_design>(resolve(model, names)), people, measured},
                     {options.quadrature, options.threads}}};
  const study& data = record->data;
  if (!options.allow_extrapolation) require_no_extrapolation(model, data);

  roughness_penalty penalty{*data.design};
  std::optional<fit_outcome> lack = lack_of_data(data);
  if (const auto make = access::contents(options.priors); make != nullptr && !lack)
    penalty.priors = make(options.priors, data);
  const auto search = data.design->shape.is_bent ? maximise_with_curves : maximise;
  fit_result result = lack ? fit_result{std::move(*lack), coordinates{*data.design}, zeros(data.design->size())}
                           : search(data, options, penalty);
  record->status = result.outcome.status;
  record->reason = std::move(result.outcome.reason);
  record->at_fault = std::move(result.outcome.at_fault);
  record->iterations = result.iterations;
  record->has_priors = penalty.priors != nullptr;
  record->error = result.error;
  if (result.nodes > 0 && !std::holds_alternative<quasi_monte_carlo>(options.quadrature))
    record->options.quadrature = quasi_monte_carlo{static_cast<int>(result.nodes)};
  std::string refusal = record->status == fit_status::converged ? "" : record->message();
  return access::make<joint_fit>(
      access::make<fitted_model>(record_estimates(data, result, penalty, options), std::move(refusal)), record);
}

}  // namespace detail

JOINTHAZ_ENGINE joint_fit fit_joint_model(const subjects& people, const visits& measured, const joint_model& model,
                                          const fit_options& options) {
  return detail::fit(people, measured, model, detail::names_in(people, measured), options);
}

JOINTHAZ_ENGINE joint_fit fit_joint_model(const subjects& people, const event_model& model,
                                          const fit_options& options) {
  return detail::fit(people, {}, {.event = model, .has_markers = false}, detail::names_in(people, {}), options);
}

}  // namespace jointhaz
