// A marker's family as it stands in a file.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "jointhaz/detail/saving/probes.hpp"

namespace jointhaz::detail {

struct saved_family {
  marker_family::type kind = marker_family::type::gaussian;
  bool is_stated = false;
  visit_value offset{};
  visit_value trials = 1;
  std::optional<visit_value> lower{};  // JSON has no infinity.
  std::optional<visit_value> upper{};
  std::vector<double> levels{};
  double degrees_of_freedom = 0;
  std::vector<named_start> parameters{};
  marker_family::support values = marker_family::support::real;
  std::optional<probed_function> log_density{};
};

/// A user's log-density along a path through its arguments, so that it can be probed as a transform is. The parameters
/// stay near the saved starting values.
[[nodiscard]] inline user_function along_probe_path(const marker_family::density& log_density,
                                                    const saved_family& form) {
  return [&log_density, &form](double x) {
    using support = marker_family::support;
    const double wave = std::cos(3 * x);
    double y = 3 * wave;
    if (form.values == support::counts) y = std::fmod(std::floor(std::abs(x)), 4);
    if (form.values == support::positive) y = std::exp(wave);
    if (form.values == support::unit_interval) y = 0.5 + 0.4 * wave;
    return log_density(y, std::sin(x), as_traced(near(starts_of(form.parameters), x))).unrecorded_value();
  };
}

[[nodiscard]] inline saved_family saved_form(const marker_family& family) {
  const marker_family::settings& own = family.details();
  const auto limit = [](const visit_value& given) {
    return given.covariate.empty() && !std::isfinite(given.number) ? std::nullopt : std::optional{given};
  };
  saved_family form{own.kind,   own.is_stated,          own.offset,     own.trials, limit(own.lower), limit(own.upper),
                    own.levels, own.degrees_of_freedom, own.parameters, own.values};
  if (own.kind == marker_family::type::custom)
    form.log_density = probe(own.name, along_probe_path(own.log_density, form));
  return form;
}

/// The family of the user's with the saved name, parameters and values, from any marker of the model.
[[nodiscard]] inline marker_family family_like(const saved_family& form, const joint_model& model) {
  if (!form.log_density) refuse_format("a family of this kind needs log_density");
  const std::string& name = form.log_density->name;
  const auto differs = [&](const marker_model& marker) -> std::optional<std::string> {
    const marker_family::settings& own = marker.family.details();
    if (own.kind != form.kind || own.name != name) return std::nullopt;
    if (own.values != form.values) return "it has another support";
    return difference(*form.log_density, along_probe_path(own.log_density, form), form.parameters, own.parameters);
  };
  return first_like("the family \"" + name + "\"", with_default(model.markers, model.marker), differs).family;
}

/// Each kind takes only the settings that it has.
[[nodiscard]] inline marker_family restored(const saved_family& form, const joint_model& with_functions) {
  using type = marker_family::type;
  const marker_family::settings usual;
  switch (form.kind) {
    case type::logit:
    case type::probit:
      return marker_family{{.kind = form.kind, .trials = form.trials}};
    case type::poisson:
    case type::negative_binomial:
      return marker_family{{.kind = form.kind, .offset = form.offset}};
    case type::ordinal:
      return marker_family::ordinal(form.levels);
    case type::student_t:
      return form.degrees_of_freedom == 0 ? marker_family::student_t()
                                          : marker_family::student_t(form.degrees_of_freedom);
    case type::detection_limit:
    case type::proportional:
    case type::combined:
      return marker_family{
          {.kind = form.kind, .lower = form.lower.value_or(usual.lower), .upper = form.upper.value_or(usual.upper)}};
    case type::custom:
      return family_like(form, with_functions);
    default:
      return marker_family{{.kind = form.kind, .is_stated = form.is_stated}};
  }
}

}  // namespace jointhaz::detail
