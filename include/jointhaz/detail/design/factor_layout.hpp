// The entries of U that a structure of D = U U' leaves free, and the names under which they are reported.
#pragma once

#include <string>
#include <utility>

#include "jointhaz/detail/design/naming.hpp"

namespace jointhaz::detail {

/// All but the frailty, which is independent of them.
[[nodiscard]] inline Index marker_effects(const joint_design& design) {
  return design.effects() - (design.has_frailty() ? 1 : 0);
}

/// Effects are correlated within a group.
inline void group_effects(joint_design& design) {
  using type = covariance_structure::type;
  const Index effects = marker_effects(design);
  list<index_range>& groups = design.effect_groups;
  switch (design.model.covariance.kind()) {
    case type::unstructured:
      if (effects > 0) groups.push_back({0, effects});
      break;
    case type::independent_markers:
      for (const marker_design& marker : design.markers) groups.push_back(marker.effects);
      break;
    case type::diagonal:
    case type::low_rank:
      for (Index k = 0; k < effects; ++k) groups.push_back({k, 1});
      break;
  }
  if (design.has_frailty()) groups.push_back({effects, 1});
}

/// The free entries of U: an upper triangle for each group, and then any loadings.
inline void add_factor(joint_design& design) {
  const Index effects = marker_effects(design);
  const Index rank = design.model.covariance.rank();
  design.factor.first = design.size();
  const auto add_entry = [&](std::string name, Index effect, Index column) {
    add_parameter(design, {std::move(name), "", role::factor, local_kind::factor, design.factor.size++});
    design.factor_entries.push_back({effect, column});
  };
  const auto name_of = [&](Index effect) -> const std::string& { return nth(design.effect_names, effect); };
  for (const index_range group : design.effect_groups) {
    for (Index j = group.first; j < group.end(); ++j) {
      for (Index i = group.first; i < j; ++i) add_entry(concatenate("cov[", name_of(i), ",", name_of(j), "]"), i, j);
      add_entry(concatenate(rank > 0 && j < effects ? "specific_var[" : "var[", name_of(j), "]"), j, j);
    }
  }
  if (rank > 0 && (rank > effects || (effects - rank) * (effects - rank) < effects + rank)) {
    fail("joint_model", "a rank of ", rank, " has more parameters than an unstructured covariance of ", effects,
         " random effects");
  }
  for (Index j = 0; j < rank; ++j) {  // Zeros above the diagonal keep the loadings from rotating.
    for (Index i = j; i < effects; ++i)
      add_entry(concatenate("loading[", name_of(i), ",", j + 1, "]"), i, design.effects() + j);
  }
}

}  // namespace jointhaz::detail
