// Resolves a model whose parameters are given, for tables that need not show all that its causes can do.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "jointhaz/detail/design/matching.hpp"
#include "jointhaz/detail/design/resolve.hpp"
#include "jointhaz/detail/likelihood/covariate_reader.hpp"

namespace jointhaz::detail {

/// Which causes recur and which states they join: as in the model that the values were made for, or failing that as
/// names such as "well->ill" say. Empty if neither says anything.
[[nodiscard]] inline std::vector<event_model> known_roles(const joint_model& model, const joint_parameters& given) {
  const joint_model& source = given.model ? *given.model : model;
  std::vector<event_model> roles = source.events;
  if (roles.empty()) roles.push_back(source.event);
  bool says_any = false;
  for (event_model& one : roles) {
    if (const std::size_t arrow = one.name.find("->"); !given.model && one.from.empty() && arrow != std::string::npos) {
      one.from = one.name.substr(0, arrow);
      one.to = one.name.substr(arrow + 2);
    }
    says_any = says_any || (given.model && one.recurs) || !one.from.empty();
  }
  if (!says_any) roles.clear();
  return roles;
}

[[nodiscard]] inline std::shared_ptr<const joint_design> resolve_given(const joint_model& model,
                                                                       const joint_parameters& given,
                                                                       const subjects& people, const visits& measured) {
  data_names names = names_for(model, given, names_in(people, measured));
  if (std::vector<event_model> roles = known_roles(model, given); !roles.empty()) names.roles = std::move(roles);
  return std::make_shared<const joint_design>(resolve(model, names));
}

}  // namespace jointhaz::detail
