// Says how a climb ended, and which parameters that is about.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/inference/ascent.hpp"
#include "jointhaz/detail/inference/covariance_roots.hpp"

namespace jointhaz::detail {

struct fit_outcome {
  fit_status status = fit_status::failed;
  std::string reason{};
  std::vector<std::string> at_fault{};
  MatrixXd covariance_root{};  // Times its transpose, the inverse information. Empty if there is none.
};

/// The parameter that reports D's entry for two effects.
[[nodiscard]] inline Index covariance_parameter(const joint_design& design, Index i, Index j) {
  Index k = 0;
  while (design.factor_entries[k].effect != std::min(i, j) || design.factor_entries[k].column != std::max(i, j)) ++k;
  return design.factor.first + k;
}

[[nodiscard]] inline role role_of(const joint_design& design, const std::string& name) {
  return design.parameters[place_of(name, design.names)].part;
}

[[nodiscard]] inline std::vector<std::string> names_where(const joint_design& design, const list<char>& is_named) {
  std::vector<std::string> names;
  for (Index k = 0; k < design.size(); ++k) {
    if (is_named[k] != 0) names.push_back(nth(design.names, k));
  }
  return names;
}

/// The parameters that move most along some directions, which are columns. A baseline follows any move of a covariate's
/// effect or an association, so it is named only if nothing else moves.
[[nodiscard]] inline std::vector<std::string> names_along(const joint_design& design, const ascent& climb,
                                                          const MatrixXd& directions) {
  constexpr double least_share = 0.1;     // Of a move's length, for a parameter to be named.
  constexpr double others_matter = 1e-2;  // If the parameters beyond the baselines have this share of it.
  list<char> is_named{design.size(), 0};
  for (Index j = 0; j < directions.cols(); ++j) {
    const auto move = [&](Index k) { return std::abs(directions(k, j)) / climb.search->coordinates().units[k]; };
    double baselines = 0;
    double others = 0;
    for (Index k = 0; k < design.size(); ++k)
      (design.parameters[k].part == role::baseline ? baselines : others) += move(k) * move(k);
    const bool is_baseline = others < others_matter * others_matter * baselines;
    for (Index k = 0; k < design.size(); ++k) {
      if ((design.parameters[k].part == role::baseline) != is_baseline) continue;
      if (move(k) < least_share * std::sqrt(is_baseline ? baselines : others)) continue;
      const bool is_pivoted = design.factor.holds(k) && design.model.covariance.rank() == 0;
      const factor_entry entry = is_pivoted ? climb.in.factor[k - design.factor.first] : factor_entry{};
      is_named[is_pivoted ? covariance_parameter(design, entry.effect, entry.column) : k] = 1;
    }
  }
  return names_where(design, is_named);
}

[[nodiscard]] inline std::vector<std::string> names_along_step(const joint_design& design, const ascent& climb) {
  const VectorXd step = product(climb.search->coordinates().axes, climb.search->model().newton_step());
  MatrixXd direction(step.size(), 1);
  std::copy_n(step.data(), step.size(), direction.data());
  return names_along(design, climb, direction);
}

struct singularity {
  std::vector<std::string> names;  // Empty if D is regular.
  bool has_zero_variance;
};

/// The likelihood is even in each column of U, so at a boundary a diagonal entry converges to 0 like any other.
/// It names a variance that is 0, or else the entries of D that the singularity ties together.
[[nodiscard]] inline singularity singular_covariances(const fit_landscape& land, const ascent& climb,
                                                      const MatrixXd& root) {
  constexpr double errors_from_zero = 0.03;  // Setting it to 0 would then cost about 1e-4 in the log-likelihood.
  constexpr double share_of_scale = 0.1;
  const joint_design& design = land.design;
  const list<factor_entry>& entries = climb.in.factor;
  const auto is_negligible = [&](Index k) {
    const Index place = design.factor.first + k;
    const double error = std::sqrt(variance_from_root(root, place));
    const double scale = land.start.effect_scales[entries[k].effect];
    return std::abs(climb.theta()[place]) < std::min(errors_from_zero * error, share_of_scale * scale);
  };
  bool has_zero_variance = false;
  list<char> is_named{design.size(), 0};
  for (Index k = 0; k < entries.size(); ++k) {
    const Index effect = entries[k].effect;
    if (entries[k].column != effect || !is_negligible(k)) continue;
    is_named[covariance_parameter(design, effect, effect)] = 1;
    bool is_zero = true;
    for (Index l = 0; l < entries.size(); ++l) {
      const Index other = entries[l].column;
      if (entries[l].effect != effect || other >= design.effects() || is_negligible(l)) continue;
      is_named[covariance_parameter(design, effect, other)] = is_named[covariance_parameter(design, other, other)] = 1;
      is_zero = false;
    }
    has_zero_variance = has_zero_variance || is_zero;
  }
  return {names_where(design, is_named), has_zero_variance};
}

/// Whether any of these is more than a baseline's or a covariate's coefficient. Flatness in those alone owes nothing to
/// D, or to the start.
[[nodiscard]] inline bool depends_on_effects(const joint_design& design, const std::vector<std::string>& names) {
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    const role part = role_of(design, name);
    return part != role::baseline && part != role::gamma;
  });
}

/// Whether a singular D is why the likelihood is flat in some parameters. An association is undetermined if a variance
/// vanishes. If a correlation is merely at 1 or -1 its link still varies, and it is running to infinity.
[[nodiscard]] inline bool explains_flatness(const joint_design& design, const singularity& singular,
                                            const std::vector<std::string>& flat) {
  const auto is_association = [&](const std::string& name) { return role_of(design, name) == role::alpha; };
  if (singular.names.empty() || !depends_on_effects(design, flat)) return false;
  return singular.has_zero_variance || std::none_of(flat.begin(), flat.end(), is_association);
}

/// The negative binomial tends to the Poisson as its size grows, and t to the normal as its df does. The likelihood
/// then rises towards a limit, and the search ends where it is level, or is lost in rounding.
[[nodiscard]] inline std::optional<fit_outcome> simpler_family(const joint_design& design, const ascent& climb) {
  constexpr double large = 1000;
  constexpr double least_log_variance = 25;  // 1 / size is then within 0.2 standard errors of 0.
  for (const marker_design& marker : design.markers) {
    const marker_family::settings& family = marker.model.family.details();
    const bool is_count = family.kind == family_type::negative_binomial;
    if (!is_count && (family.kind != family_type::student_t || family.degrees_of_freedom > 0)) continue;
    const Index k = marker.parameters.end() - 1;
    if (climb.theta()[k] < std::log(large)) continue;
    if (variance_from_root(climb.search->covariance_root(), k) < least_log_variance) continue;
    return fit_outcome{
        fit_status::at_boundary,
        is_count ? "the counts vary no more than Poisson ones, so use marker_family::poisson; running to infinity"
                 : "the tails are no heavier than normal ones, so use marker_family::gaussian; running to infinity",
        {nth(design.names, k)}};
  }
  return std::nullopt;
}

inline constexpr const char* boundary_reason = "a variance is at its boundary of 0, or a correlation at 1 or -1";

/// For a climb that ended where the likelihood is flat, or stalled (`is_stuck`) where it is nearly so. A vanishing
/// sigma or a singular D makes that a boundary. Otherwise the parameters along the flat directions are not identified.
[[nodiscard]] inline fit_outcome judge_flatness(const fit_landscape& land, const ascent& climb, bool is_stuck) {
  constexpr double alike = 10;  // Directions with up to this many times the least information are named too.
  const joint_design& design = land.design;
  const newton_search& search = *climb.search;
  const quadratic_model& model = search.model();
  const double threshold =
      is_stuck ? std::clamp(alike * model.least_eigenvalue(), flat_information, weak_information) : flat_information;
  std::vector<std::string> names =
      names_along(design, climb, product(search.coordinates().axes, model.directions_below(threshold)));
  if (!is_stuck) {
    const auto is_sigma = [&](const std::string& name) { return role_of(design, name) == role::log_sigma; };
    if (std::all_of(names.begin(), names.end(), is_sigma))
      return {fit_status::at_boundary, boundary_reason, std::move(names)};
    singularity singular = singular_covariances(land, climb, search.covariance_root());
    if (explains_flatness(design, singular, names))
      return {fit_status::at_boundary, boundary_reason, std::move(singular.names)};
  }
  return {fit_status::not_identified, "the likelihood is flat in these parameters, which may be running to infinity",
          std::move(names)};
}

[[nodiscard]] inline fit_outcome judge(const fit_landscape& land, const ascent& climb) {
  constexpr double nearly_there = 0.01;  // In standard errors: a search that stalls so near has only met rounding.
  const joint_design& design = land.design;
  if (climb.vanished_sigma() != none)
    return {fit_status::at_boundary, boundary_reason, {nth(design.names, climb.vanished_sigma())}};
  if (std::optional<fit_outcome> simpler = simpler_family(design, climb)) return std::move(*simpler);
  const newton_search& search = *climb.search;
  const quadratic_model& model = search.model();
  if (search.coordinates().unseen.cols() > 0) {
    return {fit_status::not_identified, "the data cannot separate or determine these parameters",
            names_along(design, climb, search.coordinates().unseen)};
  }
  if (search.state() == search_state::climbing) {
    return {fit_status::iteration_limit,
            concatenate("no maximum within ", land.max_iterations, " iterations; still moving"),
            names_along_step(design, climb)};
  }

  const bool is_stuck =
      search.state() == search_state::stalled && (model.is_saddle() || model.determined_distance() > nearly_there);
  if ((model.is_flat() && !model.is_saddle()) || (is_stuck && model.is_weak()))
    return judge_flatness(land, climb, is_stuck);
  if (is_stuck) {
    return {fit_status::failed,
            concatenate("no step raises the likelihood, though the maximum seems ", model.distance(),
                        " standard errors away along"),
            names_along_step(design, climb)};
  }
  MatrixXd root = search.covariance_root();
  std::vector<std::string> singular = singular_covariances(land, climb, root).names;
  if (singular.empty()) return {fit_status::converged, "converged", {}, std::move(root)};
  return {fit_status::at_boundary, boundary_reason, std::move(singular), std::move(root)};
}

}  // namespace jointhaz::detail
