// The definitions of fitted_model and joint_fit.
#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "jointhaz/detail/design/matching.hpp"
#include "jointhaz/detail/inference/distributions.hpp"
#include "jointhaz/detail/inference/posterior_effects.hpp"
#include "jointhaz/detail/inference/records.hpp"
#include "jointhaz/detail/inference/sandwich.hpp"
#include "jointhaz/detail/inference/subject_path.hpp"

namespace jointhaz {
namespace detail {

[[nodiscard]] inline Index parameter_place(const joint_design& design, std::string_view name) {
  return require_name("joint_fit", "the model has", "parameter", std::string{name}, design.names);
}

[[nodiscard]] inline bool is_log_hazard_ratio(role part) { return part == role::gamma || part == role::alpha; }

/// Whether it is a sigma or a variance.
[[nodiscard]] inline bool is_positive_parameter(const joint_design& design, Index k) {
  if (!design.factor.holds(k)) return design.parameters[k].part == role::log_sigma;
  return design.factor_entries[k - design.factor.first].effect == design.factor_entries[k - design.factor.first].column;
}

}  // namespace detail

JOINTHAZ_ENGINE joint_parameters estimate_vector::parameters() const { return detail::to_parameters(*design_, *this); }

JOINTHAZ_ENGINE const detail::fitted_record& fitted_model::contents() const {
  if (!is_readable()) detail::fail<fit_error>("joint_fit", "the fit did not converge: ", refusal_);
  return *record_;
}

JOINTHAZ_ENGINE const std::vector<std::string>& fitted_model::names() const& { return record_->design->names; }
JOINTHAZ_ENGINE const joint_model& fitted_model::model() const& { return record_->design->model; }
JOINTHAZ_ENGINE const std::vector<std::string>& fitted_model::effect_names() const& {
  return record_->design->effect_names;
}
JOINTHAZ_ENGINE const estimate_vector& fitted_model::estimates() const& { return contents().estimates; }
JOINTHAZ_ENGINE const Eigen::MatrixXd& fitted_model::covariance() const& {
  return detail::get_fitted_maximum("covariance", *this).covariance;
}

JOINTHAZ_ENGINE Eigen::MatrixXd fitted_model::effects_covariance() const {
  return detail::times_transpose(detail::factor_in(*record_->design, record_->in, contents().theta));
}

JOINTHAZ_ENGINE double fitted_model::estimate(std::string_view name) const {
  return estimates()[detail::parameter_place(*record_->design, name)];
}

JOINTHAZ_ENGINE double fitted_model::standard_error(std::string_view name) const {
  const Eigen::MatrixXd& matrix = covariance();
  const Eigen::Index k = detail::parameter_place(*record_->design, name);
  return std::sqrt(matrix(k, k));
}

JOINTHAZ_ENGINE interval_estimate fitted_model::interval(std::string_view name, double level) const {
  const double value = estimate(name);
  const double half_width = detail::normal_half_width("interval", level) * standard_error(name);
  const Eigen::Index k = detail::parameter_place(*record_->design, name);
  if (record_->design->error_correlations.holds(k)) {
    const double shift = half_width / (1 - value * value);
    return {value, std::tanh(std::atanh(value) - shift), std::tanh(std::atanh(value) + shift)};
  }
  if (!detail::is_positive_parameter(*record_->design, k) || value == 0)
    return {value, value - half_width, value + half_width};
  return {value, value * std::exp(-half_width / value), value * std::exp(half_width / value)};
}

JOINTHAZ_ENGINE interval_estimate fitted_model::hazard_ratio(std::string_view name, double level) const {
  const detail::role part = record_->design->parameters[detail::parameter_place(*record_->design, name)].part;
  if (!detail::is_log_hazard_ratio(part)) {
    detail::fail<std::invalid_argument>("hazard_ratio", name, " is not a gamma or an alpha");
  }
  const interval_estimate log_ratio = interval(name, level);
  return {std::exp(log_ratio.estimate), std::exp(log_ratio.lower), std::exp(log_ratio.upper)};
}

JOINTHAZ_ENGINE double fitted_model::log_likelihood() const {
  return detail::get_fitted_maximum("log_likelihood", *this).log_likelihood;
}
JOINTHAZ_ENGINE double fitted_model::effective_parameters() const {
  return detail::get_fitted_maximum("effective_parameters", *this).effective_parameters;
}
JOINTHAZ_ENGINE const std::vector<double>& fitted_model::smoothness() const& {
  return detail::get_fitted_maximum("smoothness", *this).smoothness;
}
JOINTHAZ_ENGINE double fitted_model::aic() const { return 2 * effective_parameters() - 2 * log_likelihood(); }

JOINTHAZ_ENGINE double fitted_model::bic() const {
  return std::log(record_->total_weight) * effective_parameters() - 2 * log_likelihood();
}

JOINTHAZ_ENGINE fit_status joint_fit::status() const { return fit_->status; }
JOINTHAZ_ENGINE int joint_fit::iterations() const { return fit_->iterations; }
JOINTHAZ_ENGINE const std::vector<std::string>& joint_fit::parameters_at_fault() const& { return fit_->at_fault; }
JOINTHAZ_ENGINE const estimate_vector& joint_fit::last_iterate() const& { return record_->estimates; }
JOINTHAZ_ENGINE const subjects& joint_fit::data() const& { return fit_->data.people; }

JOINTHAZ_ENGINE const marginal_policy& joint_fit::quadrature() const& { return fit_->options.quadrature; }

JOINTHAZ_ENGINE std::string joint_fit::message() const { return fit_->message(); }

JOINTHAZ_ENGINE joint_fit joint_fit::accept_boundary() const {
  joint_fit copy = *this;
  if (record_->covariance.size() > 0) copy.refusal_.clear();
  return copy;
}

JOINTHAZ_ENGINE const random_effects& joint_fit::random_effects() const& {
  const detail::fitted_record& fitted = fitted_model::contents();
  const std::lock_guard<std::mutex> lock{fit_->effects_mutex};
  if (!fit_->effects) {
    detail::likelihood_plan plan{fit_->data, fit_->options};
    fit_->effects = detail::posterior_effects("random_effects", plan, fitted.point());
  }
  return *fit_->effects;
}

template <detail::on_demand Demand>
subject_hazard joint_fit::hazard_model(Eigen::Index row, const std::string& cause) const {
  detail::require_row("hazard_model", row, data().size());
  const detail::model_point point = fitted_model::contents().point();
  const Eigen::Index k = detail::place_of_part("hazard_model", "cause", cause, point.design.causes);
  return detail::subject_path{point, fit_->data, fit_->data.measured}
      .choose(row, random_effects().mean, row)
      .template hazard<Demand>(k);
}

}  // namespace jointhaz
