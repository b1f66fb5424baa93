// Gives every parameter its prior: the last one of the user's that names it, or else a weak default.
#pragma once

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "jointhaz/detail/inference/table_text.hpp"
#include "jointhaz/detail/posterior/default_scales.hpp"
#include "jointhaz/model/priors.hpp"

namespace jointhaz::detail {

/// Whether a name fits a pattern, in which * stands for any text.
[[nodiscard]] inline bool fits_pattern(std::string_view name, std::string_view pattern) {
  std::size_t star = pattern.find('*');
  if (name == pattern || star == std::string_view::npos) return name == pattern;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  for (std::size_t used = star;;) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == std::string_view::npos) return name.substr(used).ends_with(pattern);
    used = name.find(pattern.substr(0, star), used);
    if (used == std::string_view::npos) return false;
    used += star;
  }
}

/// One parameter's prior: a normal or a t density, or the user's.
struct prior_term {
  /// What it is a density of.
  enum class quantity : std::uint8_t {
    nothing,   // The parameter is a correlation.
    searched,  // The parameter as the search has it: with the covariates centred, and a logarithm if it is positive.
    reported,  // The parameter under its name. For var[...] that is the variance,
    sd,        // and this is its root.
  };

  quantity of = quantity::nothing;
  double location = 0;
  double scale = 1;
  double degrees = 0;  // 0 for a normal.
  custom_prior custom{};
  Index group = none;  // If it is shrunk with others, which.
  double of_next = 0;  // So much of the next parameter is added to one that is searched.
};

/// Coefficients that share a scale tau, which is half-Cauchy.
struct shrinkage_group {
  enum class type : std::uint8_t { ridge, horseshoe, smooth };  // The last is a ridge on second differences.

  std::string name;
  type kind;
  double scale;
};

class prior_terms {
 public:
  using quantity = prior_term::quantity;

  prior_terms(const prior_set& given, const study& data)
      : design{*data.design}, start{data, false}, units{parameter_units(data, start)}, terms{design.size()} {
    set_defaults();
    for (const named_prior& one : given.given()) apply(one);
    for (Index g = groups.size(); g-- > 0;) drop_if_empty(g);
  }

  /// The effect whose variance a parameter is, or whose loading is the first of its column; or `none`.
  [[nodiscard]] Index diagonal_effect(Index k) const {
    if (!design.factor.holds(k)) return none;
    const auto [effect, column] = design.factor_entries[k - design.factor.first];
    return column == effect || column == effect + design.effects() ? effect : none;
  }

  [[nodiscard]] bool is_loading(Index k) const {
    return design.factor.holds(k) && design.factor_entries[k - design.factor.first].column >= design.effects();
  }

  [[nodiscard]] bool is_positive(Index k) const {
    return design.parameters[k].part == role::log_sigma || diagonal_effect(k) != none;
  }

  /// A line for each prior. Under `fixed_tau` a ridge is normal, and a baseline's smoothness has no prior.
  [[nodiscard]] std::vector<std::string> in_words(bool fixed_tau) const {
    std::vector<std::string> lines;
    for (Index k = 0; k < design.size(); ++k) {
      if (terms[k].of != quantity::nothing && !(fixed_tau && is_smooth(k)))
        lines.push_back(subject_of(k) + " ~ " + density_of(k, fixed_tau));
    }
    if (has_correlations()) lines.push_back("cor ~ lkj(" + number(effects_shape) + ")");
    if (design.error_correlations.size > 0) lines.push_back("error_cor ~ lkj(" + number(errors_shape) + ")");
    if (fixed_tau) return lines;
    for (const shrinkage_group& group : groups)
      lines.push_back(group.name + " ~ half_student_t(1, " + number(group.scale) + ")");
    return lines;
  }

  [[nodiscard]] bool is_smooth(Index k) const {
    return terms[k].group != none && groups[terms[k].group].kind == shrinkage_group::type::smooth;
  }

  const joint_design& design;
  fit_start start;
  VectorXd units;
  list<prior_term> terms;
  list<shrinkage_group> groups;
  double effects_shape = 2;  // Of the LKJ priors.
  double errors_shape = 2;

 private:
  static constexpr const char* who = "priors";
  static constexpr double weak = 2.5;  // In units: a hazard ratio of 12 for one standard deviation of a covariate.
  static constexpr double level_sd = 5;
  static constexpr double vague = 10;  // In units: a hundredth of one subject's information.
  static constexpr double scale_degrees = 3;
  static constexpr double roughness_scale = 0.5;

  [[nodiscard]] static std::string number(double x) { return formatted(x, {}, 4); }
  [[nodiscard]] bool has_correlations() const { return design.effect_groups.size() < design.effects(); }

  void set_defaults() {
    for (Index k = 0; k < design.size(); ++k) {
      const role part = design.parameters[k].part;
      if (part == role::error_correlation || part == role::factor) continue;
      const double width = part == role::gamma || part == role::alpha ? weak : vague;
      terms[k] = {quantity::searched, start.theta[k], part == role::log_sigma ? weak : width * units[k]};
    }
    for (const cause_design& cause : design.causes) {
      for (Index stratum = 0; stratum < cause.baselines(); ++stratum) {
        if (cause.is_custom()) {
          set_custom_baseline(cause, stratum);
        } else {
          set_baseline(cause, stratum);
        }
      }
    }
    for (Index k = 0; k < design.markers.size(); ++k) {
      if (const Index sigma = design.markers[k].sigma; sigma != none)
        terms[sigma] = {quantity::reported, 0, weak * std::exp(start.log_spreads[k]), scale_degrees};
    }
    for (Index k = design.factor.first; k < design.factor.end(); ++k) {
      units[k] = start.effect_scales[design.factor_entries[k - design.factor.first].effect];
      if (is_positive(k) || is_loading(k))
        terms[k] = {is_loading(k) ? quantity::reported : quantity::sd, 0, weak * units[k], scale_degrees};
    }
  }

  void set_baseline(const cause_design& cause, Index stratum) {
    const Index first = cause.first_of_baseline(stratum);
    const bool is_penalised = cause.model.baseline.is_penalised();
    if (is_penalised) {
      const std::string label = cause.strata.empty() ? "" : "[" + cause.strata[stratum].name + "]";
      groups.push_back({"tau[" + prefixed(cause.model.name, "baseline") + label + "]", shrinkage_group::type::smooth,
                        roughness_scale});
    }
    for (Index k = first; k < cause.first_of_baseline(stratum + 1); ++k) {
      const bool is_level = cause.levels.holds(k - first);
      if (is_level || is_penalised || cause.has_power()) units[k] = 1;
      terms[k].scale = !is_level && cause.has_power() ? 1 : level_sd * units[k];
      if (is_penalised && k >= first + 2) terms[k].group = groups.size() - 1;
    }
  }

  /// A Royston-Parmar's log H starts with spline[0] + spline[1] log t. Its level is taken at the mean follow-up.
  void set_custom_baseline(const cause_design& cause, Index stratum) {
    const Index first = cause.first_of_baseline(stratum);
    if (cause.levels.size > 0) terms[first + cause.levels.first].scale = level_sd;
    if (cause.model.baseline.form() != baseline_family::distribution::royston_parmar) return;
    terms[first].of_next = start.in.log_time_unit;
    terms[first].location += terms[first].of_next * start.theta[first + 1];
    units[first + 1] = 1;
    terms[first + 1].scale = weak;
  }

  /// sd[...] for var[...], and specific_sd[...] for specific_var[...].
  [[nodiscard]] std::string sd_name(Index k) const {
    std::string name = nth(design.names, k);
    return name.replace(name.find("var["), 3, "sd");
  }

  void apply(const named_prior& one) {
    if (const auto* lkj = std::get_if<lkj_prior>(&one.prior)) return apply_lkj(one.name, lkj->shape);
    const bool is_group = add_group(one);
    bool is_used = false;
    for (Index k = 0; k < design.size(); ++k) {
      const bool is_sd =
          is_positive(k) && design.factor.holds(k) && !is_loading(k) && fits_pattern(sd_name(k), one.name);
      if (!is_sd && !fits_pattern(nth(design.names, k), one.name)) continue;
      is_used = true;
      require_own_prior(k, is_group);
      terms[k] = is_group ? prior_term{quantity::searched, 0, groups.back().scale * units[k], 0, {}, groups.size() - 1}
                          : term_for(k, one);
      if (is_sd) terms[k].of = quantity::sd;
    }
    if (!is_used) {
      fail<std::invalid_argument>(who, "the model has no parameter \"", one.name, "\", but ", listed(design.names),
                                  design.factor.size > 0 ? "; and sd[...] for each var[...]" : "");
    }
  }

  /// Returns whether the prior is a ridge or a horseshoe. Its group is then the last.
  bool add_group(const named_prior& one) {
    const auto add = [&](shrinkage_group::type kind, double scale) {
      groups.push_back({"tau[" + one.name + "]", kind, positive(one.name, "scale", scale)});
      return true;
    };
    if (const auto* p = std::get_if<ridge_prior>(&one.prior)) return add(shrinkage_group::type::ridge, p->scale);
    if (const auto* p = std::get_if<horseshoe_prior>(&one.prior))
      return add(shrinkage_group::type::horseshoe, p->scale);
    return false;
  }

  void apply_lkj(const std::string& name, double shape) {
    const bool is_of_effects = name == "cor" && has_correlations();
    if (!is_of_effects && (name != "error_cor" || design.error_correlations.size == 0)) {
      fail<std::invalid_argument>(who, R"(lkj_prior is for "cor" or "error_cor", in a model with such correlations, )",
                                  "but it is given for \"", name, "\"");
    }
    (is_of_effects ? effects_shape : errors_shape) = positive(name, "shape", shape);
  }

  void require_own_prior(Index k, bool is_group) const {
    const std::string& name = nth(design.names, k);
    const role part = design.parameters[k].part;
    if (terms[k].of == quantity::nothing) {
      fail<std::invalid_argument>(who, name, " has no prior of its own: give an lkj_prior for \"",
                                  part == role::factor ? "cor" : "error_cor", "\"");
    }
    if (is_smooth(k)) fail<std::invalid_argument>(who, name, " is in a penalised baseline, which is its prior");
    if (is_group && part != role::gamma && part != role::alpha)
      fail<std::invalid_argument>(who, "a ridge or a horseshoe is for gammas and alphas, but it names ", name);
  }

  [[nodiscard]] static double positive(const std::string& name, const char* field, double value) {
    return require_positive(who, concatenate("the ", field, " for ", name).c_str(), value);
  }

  [[nodiscard]] prior_term term_for(Index k, const named_prior& one) const {
    const auto located = [&](double location, double scale, const double* degrees) {
      return prior_term{quantity::reported, require_finite(who, ("the location for " + one.name).c_str(), location),
                        positive(one.name, "scale", scale),
                        degrees != nullptr ? positive(one.name, "degrees of freedom", *degrees) : 0};
    };
    if (const auto* p = std::get_if<normal_prior>(&one.prior)) return located(p->mean, p->sd, nullptr);
    if (const auto* p = std::get_if<student_t_prior>(&one.prior))
      return located(p->location, p->scale, &p->degrees_of_freedom);
    if (const auto* p = std::get_if<custom_prior>(&one.prior)) {
      if (!p->log_density) fail<std::invalid_argument>(who, "the custom_prior for ", one.name, " has no function");
      return {quantity::reported, 0, units[k], 0, *p};
    }
    if (!is_positive(k))
      fail<std::invalid_argument>(who, "a half form is for a positive parameter, unlike ", nth(design.names, k));
    if (const auto* p = std::get_if<half_normal_prior>(&one.prior)) return located(0, p->scale, nullptr);
    const auto& half_t = std::get<half_student_t_prior>(one.prior);
    return located(0, half_t.scale, &half_t.degrees_of_freedom);
  }

  /// Later priors may have taken all of a group's members.
  void drop_if_empty(Index g) {
    for (const prior_term& term : terms) {
      if (term.group == g) return;
    }
    for (prior_term& term : terms) term.group -= term.group > g ? 1 : 0;
    groups.erase_if([&](const shrinkage_group& one) { return &one == &groups[g]; });
  }

  [[nodiscard]] std::string subject_of(Index k) const {
    const std::string& name = nth(design.names, k);
    if (terms[k].of != quantity::searched) return terms[k].of == quantity::sd ? sd_name(k) : name;
    if (is_smooth(k)) return "second difference at " + name;
    if (is_positive(k)) return "log " + name;
    bool is_centred = terms[k].of_next != 0;
    for_each_origin(design, start.in, [&](Index absorber, Index, double) { is_centred = is_centred || absorber == k; });
    return is_centred ? "centred " + name : name;
  }

  [[nodiscard]] std::string density_of(Index k, bool fixed_tau) const {
    const prior_term& term = terms[k];
    if (term.custom.log_density) return term.custom.name;
    if (term.group != none && !fixed_tau) {
      const shrinkage_group& group = groups[term.group];
      return concatenate(group.kind == shrinkage_group::type::horseshoe ? "horseshoe(" : "normal(0, ", number(units[k]),
                         " ", group.name, ")");
    }
    const bool is_half = is_positive(k) && term.of != quantity::searched && term.location == 0;
    return concatenate(is_half ? "half_" : "",
                       term.degrees > 0 ? "student_t(" + number(term.degrees) + ", " : "normal(",
                       is_half ? "" : number(term.location) + ", ", number(term.scale), ")");
  }
};

}  // namespace jointhaz::detail
