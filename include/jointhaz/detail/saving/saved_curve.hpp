// A nonlinear curve, and a function of its parameters, as they stand in a file.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jointhaz/detail/saving/probes.hpp"

namespace jointhaz::detail {

struct saved_curve {
  std::vector<curve_parameter> parameters{};
  curve_options options{};
  probed_function function{};
};

/// The curve along a path through time, parameters near the saved starting values, and covariates near 1.
[[nodiscard]] inline user_function along_probe_path(const nonlinear_curve& curve, const saved_curve& form) {
  return [&curve, &form](double x) {
    const std::vector<traced> p = as_traced(near(starts_of(form.parameters), x));
    const std::vector<traced> covariates =
        as_traced(near(std::vector<double>(form.options.covariates.size(), 1), 2 * x));
    return curve.function()(std::abs(x), p, covariates).unrecorded_value();
  };
}

[[nodiscard]] inline saved_curve saved_form(const nonlinear_curve& curve) {
  saved_curve form{curve.parameters(), curve.options()};
  form.function = probe("", along_probe_path(curve, form));
  return form;
}

/// Only the function comes from the model that is given.
[[nodiscard]] inline nonlinear_curve restored(const saved_curve& form, const joint_model& model) {
  const auto differs = [&](const marker_model& marker) -> std::optional<std::string> {
    if (!marker.curve) return std::nullopt;
    if (marker.curve->options().covariates != form.options.covariates) return "it has other covariates";
    return difference(form.function, along_probe_path(*marker.curve, form), form.parameters,
                      marker.curve->parameters());
  };
  const marker_model found = first_like("the curve", with_default(model.markers, model.marker), differs);
  return {found.curve->function(), form.parameters, form.options};
}

/// A link does not know how many parameters its curve has, so it is given plenty.
[[nodiscard]] inline user_function along_probe_path(const link& one) {
  return [&one](double x) {
    return one.of_parameters()(as_traced(near(std::vector<double>(max_parameters, 1), x))).unrecorded_value();
  };
}

/// The function_of with the saved name and values, from any link of the model.
[[nodiscard]] inline link function_like(const probed_function& saved, const std::string& marker,
                                        const joint_model& model) {
  const auto differs = [&](const link& one) -> std::optional<std::string> {
    if (!one.of_parameters() || one.transform_name() != saved.name) return std::nullopt;
    return difference(saved, along_probe_path(one));
  };
  const link found = first_like("the link \"" + saved.name + "\"", links_in(model), differs);
  return function_of(marker, found.of_parameters(), saved.name);
}

}  // namespace jointhaz::detail
