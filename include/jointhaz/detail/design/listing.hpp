// Which markers, causes and links a model has, given the names in the data.
#pragma once

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "jointhaz/core/list.hpp"
#include "jointhaz/core/sequence.hpp"
#include "jointhaz/data/names.hpp"
#include "jointhaz/model/joint_model.hpp"

namespace jointhaz::detail {

/// What the tables call their columns and causes. A lone marker or cause without a name is "".
/// An empty list of markers or causes leaves them to the model.
struct data_names {
  std::vector<std::string> covariates;
  std::vector<std::string> markers;
  std::vector<std::string> causes;
  bool has_markers = true;  // False for a fit of the events alone.
  std::vector<std::string> factors{};
  std::vector<std::string> changing_covariates{};
  std::vector<std::string> visit_covariates{};
  /// levels_of(covariate, is_factor) gives the levels that occur. It throws if a factor's reference is not one of
  /// them. It is null where there are no data.
  std::function<std::vector<std::string>(const std::string&, bool)> levels_of{};
  /// What start-stop rows show of each cause: its name, its states, and whether it recurs.
  std::vector<event_model> roles{};
  double risk_origin = 0;                     // These two are the defaults for the model's fields
  std::vector<std::string> initial_states{};  // of the same names.
};

template <class Parts>
[[nodiscard]] std::vector<std::string> names_of(const Parts& parts) {
  std::vector<std::string> names;
  names.reserve(static_cast<std::size_t>(std::ssize(parts)));
  for (const auto& part : parts) names.push_back(part.name);
  return names;
}

/// The part of that name in a model's list, or else the model's one form.
template <class Part>
[[nodiscard]] const Part& part_called(const std::string& name, const Part& form, const std::vector<Part>& parts) {
  for (const Part& part : parts) {
    if (part.name == name || (parts.size() == 1 && (name.empty() || part.name.empty()))) return part;
  }
  return form;
}

/// The parts that a model lists, or else its one form under each of the data's names. A lone name on one side matches
/// the lack of one on the other.
template <class Part>
[[nodiscard]] std::vector<Part> listed_parts(const char* holder, const char* kind, const Part& form,
                                             std::vector<Part> parts, const std::vector<std::string>& in_data) {
  if (parts.empty() && (!form.name.empty() || in_data.empty())) parts.push_back(form);
  if (parts.empty()) {
    for (const std::string& name : in_data) parts.emplace_back(form).name = name;
  }
  if (parts.size() == 1 && in_data.size() == 1 && parts[0].name.empty()) parts[0].name = in_data[0];
  const std::vector<std::string> names = names_of(parts);
  if (parts.size() > 1) require_own_names("joint_model", kind, names);
  const bool matches_any_name = in_data.empty() || (parts.size() == 1 && is_unnamed(in_data));
  if (matches_any_name) return parts;
  for (const std::string& name : names) require_name("joint_model", holder, kind, name, in_data);
  return parts;
}

[[nodiscard]] inline bool is_default(const marker_model& form) {
  const auto is_line = [](const time_basis& functions) { return functions.size() == 2 && functions.pieces() == 1; };
  return is_line(form.mean) && is_line(form.random) && form.covariates.empty() && form.time_interactions.empty() &&
         form.family.kind() == marker_family{}.kind() && !form.curve;
}

[[nodiscard]] inline bool is_default(const event_model& form) {
  return form.baseline.kind() == baseline_family::type::weibull && form.covariates.takes_all &&
         form.links == std::vector{link::value} && form.strata.empty() && !form.frailty &&
         form.varying_effects.empty() && form.clock == time_scale::calendar;
}

[[noreturn]] inline void refuse_unused_form(const char* form, const char* list) {
  fail<std::invalid_argument>("joint_model", "`", form, "` is set but would not be used, since the entries of `", list,
                              "` inherit nothing from it; set its fields in each of them");
}

[[nodiscard]] inline std::vector<marker_model> markers_of(const joint_model& model, const data_names& data) {
  if (!data.has_markers || !model.has_markers) return {};
  if (!model.markers.empty() && !is_default(model.marker)) refuse_unused_form("marker", "markers");
  return listed_parts("the visits have", "marker", model.marker, model.markers, data.markers);
}

/// In the data's order, if they name their causes.
[[nodiscard]] inline std::vector<event_model> causes_of(const joint_model& model, const data_names& data) {
  std::vector<event_model> given = listed_parts("the subjects have", "cause", model.event, model.events, data.causes);
  const bool lists_every_cause = !data.causes.empty() && model.events.size() == data.causes.size();
  if (lists_every_cause && !is_default(model.event)) refuse_unused_form("event", "events");
  std::vector<event_model> all;
  for (const std::string& name : data.causes) {
    const std::ptrdiff_t place = place_of(name, names_of(given));
    all.push_back(place < 0 ? model.event : nth(given, place));
    all.back().name = name;
  }
  if (data.causes.size() <= 1) all = std::move(given);
  for (event_model& cause : all) {
    const event_model& shown = part_called(cause.name, cause, data.roles);
    cause.recurs = cause.recurs || shown.recurs;
    if (cause.from.empty() && cause.to.empty()) {
      cause.from = shown.from;
      cause.to = shown.to;
    }
    if (cause.from.empty() != cause.to.empty() || cause.from.empty() != all[0].from.empty()) {
      fail<std::invalid_argument>("joint_model", "in a multi-state model each cause needs both its states, unlike ",
                                  cause.name);
    }
  }
  return all;
}

/// Gives each link its marker. One without a name becomes one for every marker.
[[nodiscard]] inline std::vector<link> links_of(const event_model& cause, const std::vector<std::string>& markers) {
  std::vector<link> all;
  for (const link& one : cause.links) {
    if (!one.marker().empty() && !markers.empty())
      require_name("joint_model", "the model has", "marker", one.marker(), markers);
    for (const std::string& name : markers) {
      if (one.marker().empty() || one.marker() == name) all.push_back(one.of(name));
    }
  }
  return all;
}

}  // namespace jointhaz::detail
