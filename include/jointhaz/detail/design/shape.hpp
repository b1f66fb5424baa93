// The directions through which a model's terms see the random effects.
#pragma once

#include <algorithm>
#include <array>

#include "jointhaz/detail/design/families.hpp"
#include "jointhaz/detail/design/function_set.hpp"
#include "jointhaz/detail/design/joint_design.hpp"

namespace jointhaz::detail {

/// Whether a marker can leave the posterior of the effects far from normal. A nonlinear curve can, and so can errors
/// with long tails. A value that only says "above" or "below" cuts the posterior off steeply, and with two effects
/// that edge lies at an angle to any axis.
[[nodiscard]] inline bool bends_posterior(const marker_design& marker) {
  const marker_family& family = marker.model.family;
  const bool has_thresholds =
      has_trials(family) || family.kind() == family_type::ordinal || family.kind() == family_type::detection_limit;
  return marker.curve || family.kind() == family_type::student_t || family.kind() == family_type::custom ||
         (has_thresholds && marker.effects.size > 1);
}

/// The map from the effects to each predictor, at associations that have no special relation. Those in `left_out` are
/// 0.
[[nodiscard]] inline list<VectorXd> generic_loadings(const joint_design& design, const list<Index>& left_out) {
  list<VectorXd> rows{design.predictors(), zeros(design.effects())};
  const auto& effects = design.effect_coefficients;
  for (const linked_predictor& one : design.links) {
    if (std::find(left_out.begin(), left_out.end(), one.association) != left_out.end()) continue;

    // Any values that are far from 0 and have no simple ratios will do.
    const double alpha = 2 + std::sin(std::pow(static_cast<double>(one.association + 2), 2));
    for (const linked_predictor::entry& entry : one.entries) {
      const Index effect = std::find(effects.begin(), effects.end(), entry.coefficient) - effects.begin();
      if (effect < effects.size()) rows[one.predictor][effect] += alpha * entry.weight;
    }
  }
  return rows;
}

/// The predictors that move a kink or a jump of a curve: those of the markers' visits, and then those of the causes.
[[nodiscard]] inline std::array<list<Index>, 2> list_switch_predictors(const joint_design& design) {
  std::array<list<Index>, 2> predictors;
  for (const marker_design& marker : design.markers) {
    if (!marker.curve) continue;
    for (const Index k : marker.curve->formula->switch_variables)
      predictors[0].push_back(marker.predictors.first + marker.curve->first + k);
  }
  for (const cause_design& cause : design.causes) {
    for (const curved_link& link : cause.curved_links) {
      if (!link.formula) continue;
      for (const Index k : link.formula->switch_variables)
        predictors[1].push_back(cause.predictors.first + link.first_of_formula() + k);
    }
  }
  return predictors;
}

/// Counts the directions through which the predictors see the effects, which is the rank of that map. Only associations
/// that will stay at 0 may be left out of the count.
inline void set_shape(joint_design& design, const list<Index>& zero_associations = {}) {
  const list<VectorXd> rows = generic_loadings(design, {});
  const list<VectorXd> counted = generic_loadings(design, zero_associations);
  design.shape = {design.shape.predictors, {}, {}};
  integrand_shape& shape = design.shape;
  design.leading_level_effects = design.effects();
  independent_set directions;
  // The candidates that are random, and the number of directions that they add.
  const auto stage_of = [&](const list<Index>& candidates) {
    const Index known = directions.size();
    integrand_shape::stage next{{}, 0};
    for (const Index k : candidates) {
      if (length(rows[k]) == 0) continue;
      if (length(counted[k]) > 0) directions.add(counted[k]);
      next.rows.push_back(k);
    }
    next.dimensions = directions.size() - known;
    return next;
  };
  // Predictors that are not levels. If they add no direction they join the stage before.
  const auto add_others = [&](const list<Index>& candidates) {
    const integrand_shape::stage next = stage_of(candidates);
    shape.random_others.append(next.rows.begin(), next.rows.end());
    if (next.dimensions > 0 || shape.stages.empty()) {
      shape.stages.push_back(next);
    } else {
      shape.stages.back().rows.append(next.rows.begin(), next.rows.end());
    }
  };

  // What moves a kink goes outermost, so that the kink lies across as few coordinates as it can.
  auto [of_visits, of_causes] = list_switch_predictors(design);
  for (list<Index>* predictors : {&of_visits, &of_causes})
    predictors->erase_if([&](Index k) { return length(rows[k]) == 0; });
  shape.is_piecewise = !of_visits.empty() || !of_causes.empty();
  std::ranges::reverse(of_visits);
  if (!of_visits.empty()) add_others(of_visits);

  // The visits of each marker go next, so that they are evaluated at few nodes.
  list<Index> levels;
  for (const marker_design& marker : design.markers) {
    shape.is_bent = shape.is_bent || bends_posterior(marker);
    shape.has_curve = shape.has_curve || marker.curve;
    list<Index> own;
    for (Index k = marker.predictors.first; k < marker.predictors.end(); ++k) {
      const bool is_level = k == marker.predictors.first && marker.has_level();
      if (std::ranges::count(of_visits, k) == 0) (is_level ? levels : own).push_back(k);
    }
    if (!own.empty()) add_others(own);
  }
  list<Index> others;
  for (const cause_design& cause : design.causes) {
    levels.push_back(cause.predictors.first);
    for (Index k = cause.predictors.first + 1; k < cause.predictors.end(); ++k) others.push_back(k);
  }
  add_others(others);
  shape.stages.push_back(stage_of(levels));
  shape.random_levels.append(shape.stages.back().rows.begin(), shape.stages.back().rows.end());

  for (const Index k : shape.random_others) {
    Index unmoved = 0;
    while (unmoved < design.effects() && counted[k][unmoved] == 0) ++unmoved;
    design.leading_level_effects = std::min(design.leading_level_effects, unmoved);
  }
  shape.dimensions = directions.size();
  shape.level_dimensions = shape.stages.back().dimensions;
}

/// Whether a grid would cost too much. Visits that are not Gaussian are costly at every node but those of a level.
/// A sampled likelihood is too noisy to maximise where the effects move a kink, so that takes a grid while it can.
[[nodiscard]] inline bool needs_sampling(const joint_design& design) {
  static_assert(max_integrated_dimensions == max_dimensions);
  const integrand_shape& shape = design.shape;
  const bool has_families = std::any_of(design.markers.begin(), design.markers.end(),
                                        [](const marker_design& one) { return !one.is_absorbed(); });
  return shape.dimensions > max_dimensions ||
         (has_families && !shape.is_piecewise && shape.dimensions - shape.level_dimensions == max_dimensions);
}

}  // namespace jointhaz::detail
