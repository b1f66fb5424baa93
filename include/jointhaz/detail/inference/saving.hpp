// The definitions of what inference/saving.hpp declares.
#pragma once

#include <algorithm>
#include <cstddef>
#include <ios>
#include <istream>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jointhaz/detail/design/resolve.hpp"
#include "jointhaz/detail/inference/fitted_model.hpp"
#include "jointhaz/detail/saving/consistency.hpp"
#include "jointhaz/detail/saving/document.hpp"
#include "jointhaz/detail/saving/model_size.hpp"
#include "jointhaz/inference/saving.hpp"

namespace jointhaz {
namespace detail {

[[nodiscard]] inline std::vector<double> entries_of(const VectorXd& vector) {
  return {vector.data(), vector.data() + vector.size()};
}

[[nodiscard]] inline VectorXd vector_of(const std::vector<double>& entries) {
  VectorXd vector = zeros(std::ssize(entries));
  std::copy(entries.begin(), entries.end(), vector.data());
  return vector;
}

[[nodiscard]] inline std::vector<std::string> fixed_covariates(const joint_design& design) {
  std::vector<std::string> names;
  for (const covariate_column& column : design.covariates) {
    for (const covariate_column::part& part : column.parts) {
      if (place_of(part.covariate, names) == none) names.push_back(part.covariate);
    }
  }
  return names;
}

[[nodiscard]] inline saved_fit saved_fit_of(const fitted_record& fit, Index clusters) {
  const joint_design& design = *fit.design;
  joint_model model = design.model;
  if (model.markers.empty() && !design.markers.empty()) model.markers.push_back(model.marker);
  if (model.events.empty()) model.events.push_back(model.event);
  return {.names = design.names,
          .estimates = entries_of(fit.estimates),
          .covariance = fit.covariance,
          .log_likelihood = fit.log_likelihood,
          .subjects = fit.subjects,
          .total_weight = fit.total_weight,
          .clusters = clusters,
          .effective_parameters = fit.effective_parameters,
          .smoothness = fit.smoothness,
          .covariates = fixed_covariates(design),
          .model = std::move(model),
          .search = {.theta = entries_of(fit.theta),
                     .covariance_root = fit.covariance_root,
                     .covariate_origins = {fit.in.covariate_origins.begin(), fit.in.covariate_origins.end()},
                     .marker_origins = {fit.in.marker_origins.begin(), fit.in.marker_origins.end()},
                     .log_time_unit = fit.in.log_time_unit,
                     .factor = {fit.in.factor.begin(), fit.in.factor.end()},
                     .penalty = fit.penalty,
                     .lists_covariates = design.lists_covariates},
          .priors = fit.priors,
          .options = fit.refit_options ? make_saved_options(*fit.refit_options) : std::nullopt};
}

/// Version 1 has no initial_states. Its first cause leaves a state that was occupied at the start, and so is any state
/// that no transition enters.
[[nodiscard]] inline std::vector<std::string> infer_initial_states(const std::vector<event_model>& causes) {
  std::vector<std::string> states;
  for (const event_model& cause : causes) {
    const auto enters_state = [&](const event_model& other) { return other.to == cause.from; };
    const bool is_initial = states.empty() || std::none_of(causes.begin(), causes.end(), enters_state);
    if (is_initial && place_of(cause.from, states) == none) states.push_back(cause.from);
  }
  return states;
}

[[nodiscard]] inline std::shared_ptr<const joint_design> design_of(const saved_fit& saved) {
  const joint_model& model = saved.model;
  data_names names;
  names.has_markers = !model.markers.empty();
  names.covariates = saved.covariates;
  for (const std::string& name : model.changing_covariates) names.covariates.push_back(name);
  names.visit_covariates = model.visit_covariates;
  require_square_covariance(saved);
  model_size{model, names}.require_at_most(saved.names.size());
  if (saved.version == 1) names.initial_states = infer_initial_states(model.events);
  joint_design design = resolve(model, names);
  design.lists_covariates = saved.search.lists_covariates;
  return std::make_shared<const joint_design>(std::move(design));
}

template <on_demand Demand>
[[nodiscard]] fitted_model fitted_model_of(saved_fit saved) {
  const std::shared_ptr<const joint_design> design = design_of(saved);
  coordinates in = checked_coordinates(*design, saved);
  VectorXd theta = vector_of(saved.search.theta);
  require_same_estimates(saved, reported_values{*design, in, theta}.values);
  fitted_record record{.design = design,
                       .in = std::move(in),
                       .theta = std::move(theta),
                       .covariance_root = std::move(saved.search.covariance_root),
                       .estimates = access::make<estimate_vector>(vector_of(saved.estimates), design),
                       .covariance = std::move(saved.covariance),
                       .log_likelihood = saved.log_likelihood,
                       .subjects = saved.subjects,
                       .effective_parameters = saved.effective_parameters,
                       .smoothness = std::move(saved.smoothness),
                       .penalty = std::move(saved.search.penalty),
                       .priors = std::move(saved.priors),
                       .total_weight = saved.total_weight.value_or(static_cast<double>(saved.subjects))};
  if (saved.options || record.priors.empty())
    record.refit_options = restore_options<Demand>(saved.options.value_or(saved_fit_options{}));
  return access::make<fitted_model>(std::make_shared<const fitted_record>(std::move(record)), std::string{},
                                    saved.clusters);
}

inline void require_saved_size(std::size_t bytes) {
  if (bytes > max_saved_bytes) refuse_format("a saved model can have at most ", max_saved_bytes, " bytes");
}

template <on_demand Demand>
[[nodiscard]] saved_fit fields_in_text(std::string_view text, const joint_model& with_functions) {
  require_saved_size(text.size());
  return json_reader{with_functions}.read_whole<saved_fit>(unsealed(parse_json(text)));
}

template <on_demand Demand>
[[nodiscard]] fitted_model model_in_text(std::string_view text, const joint_model& with_functions) {
  saved_fit saved = fields_in_text<Demand>(text, with_functions);
  if (saved.posterior) refuse_format("the text holds a posterior, which load_posterior reads");
  return fitted_model_of<Demand>(std::move(saved));
}

inline void write_saved(const std::string& text, std::ostream& stream) {
  if (!stream.write(text.data(), std::ssize(text)).flush()) {
    fail<std::ios_base::failure>("save", "the stream failed, so the model is not saved");
  }
}

/// It reads the buffer, so that reaching the end does not throw from a stream that has exceptions turned on.
[[nodiscard]] inline std::string rest_of(std::istream& stream) {
  if (!stream) fail<std::ios_base::failure>("load_model", "the stream cannot be read. Does the file exist?");
  constexpr std::streamsize chunk = 1 << 16;
  std::vector<char> buffer(chunk);
  std::string text;
  while (const auto count = static_cast<std::size_t>(stream.rdbuf()->sgetn(buffer.data(), chunk))) {
    require_saved_size(text.size() + count);
    text.append(buffer.data(), count);
  }
  if (text.empty()) refuse_format("the stream is empty, or already at its end");
  return text;
}

}  // namespace detail

template <detail::on_demand Demand>
void save(const fitted_model& fit, std::ostream& stream) {
  const detail::fitted_record& record = detail::get_fitted_maximum("save", fit);
  std::string text;
  try {
    text = detail::sealed(detail::to_json(detail::saved_fit_of(record, fit.clusters())));
    static_cast<void>(detail::model_in_text<Demand>(text, fit.model()));  // Nothing is written that would not load.
  } catch (const std::logic_error& error) {
    detail::fail<std::invalid_argument>("save", error.what());
  }
  detail::write_saved(text, stream);
}

template <detail::on_demand Demand>
fitted_model load_model(std::istream& stream, const joint_model& with_functions) {
  try {
    return detail::model_in_text<Demand>(detail::rest_of(stream), with_functions);
  } catch (const std::logic_error& error) {
    detail::fail<std::invalid_argument>("load_model", error.what());
  }
}

}  // namespace jointhaz
