// A block of subjects at one parameter vector: their terms, and the integral over their random effects.
#pragma once

#include <limits>
#include <memory>
#include <optional>

#include "jointhaz/detail/likelihood/block_worker.hpp"
#include "jointhaz/detail/likelihood/correlated_visits.hpp"
#include "jointhaz/detail/likelihood/hazard_term.hpp"
#include "jointhaz/detail/likelihood/visits_term.hpp"
#include "jointhaz/detail/marginal/gaussian_part.hpp"
#include "jointhaz/detail/marginal/integrator.hpp"

namespace jointhaz::detail {

/// Each thread needs its own. It refers to the study, and to the latest point.
class subject_block {
 public:
  subject_block(const study& of, const block_layout& layout)
      : data{of},
        design{*of.design},
        shape{shape_for(design, layout)},
        summaries{of.summaries.rows()},
        visits{design},
        gaussian{shape, design.normals(), needs_projection(design, shape, layout)},
        integrand{shape},
        integrator{integrand},
        pulls_{design.coefficients, design.normals()},
        coefficients_{design.coefficients} {
    for (Index k = 0; k < design.markers.size(); ++k) {
      if (design.markers[k].is_absorbed()) continue;
      visit_terms_.push_back(std::make_unique<visits_term>(data, k));
      integrand.terms.push_back(
          {visit_terms_.back().get(), design.markers[k].predictors.first, design.markers[k].predictors.size});
    }
    add_hazard_terms(true);
    if (layout.conditions_on_start) add_hazard_terms(false);
  }

  void set_point(const model_point& at) {
    point = &at;
    locals.resize(at.varying_locals());
    for (const auto& hazard : hazards) hazard->set_point(at);
    if (design.error_correlations.size > 0) correlated.emplace(data, at);
  }

  /// Sets the log_value of each integral, but for any that the integrator leaves for a block of its own.
  void integrate(slice<effects_integral* const> integrals, const integration_rule& rule, derivatives wanted) {
    load(integrals, rule.tolerance);
    std::array<rule_memory*, lanes> memories;
    for (Index i = 0; i < integrals.size(); ++i) nth(memories, i) = &integrals[i]->rule;
    integrator.integrate({memories.data(), integrals.size()}, rule, wanted);
    const block total = select(rounding_ < max_rounding, log_constant_, unfinished) + integrator.log_value;
    for (Index i = 0; i < integrals.size(); ++i) {
      effects_integral& one = *integrals[i];
      if (rule.fixed != nullptr) one.rule.correction = 0;  // A search's rough stage is adaptive, and leaves one.
      one.log_value = total[i] + one.rule.correction;
      one.noise =
          std::abs(one.rule.correction) + one.rule.sampling_error + rounding_[i] + relative_noise * std::abs(total[i]);
      if (one.rule.needs_panels) one.noise += rule.tolerance;
    }
  }

  [[nodiscard]] slice<const block> covariates() const { return summaries.all().part(0, std::ssize(design.covariates)); }
  [[nodiscard]] slice<const block> mean_coefficients() const {
    return locals.all().part(design.local(local_kind::coefficient, 0), design.coefficients);
  }

  /// Calls visit(coefficient, column, value) for each free entry of U.
  template <class Visit>
  void for_each_factor_entry(const Visit& visit) const {
    for (Index k = 0; k < design.factor.size; ++k) {
      visit(design.effect_coefficients[point->in.factor[k].effect], point->in.factor[k].column, point->factor_value(k));
    }
  }

  const study& data;
  const joint_design& design;
  const model_point* point = nullptr;
  integrand_shape shape;
  lane_integrals in_lane;
  block_vector summaries;  // With the covariates less their origins.
  block_vector locals;
  visit_quadratic visits;
  std::optional<correlated_visits> correlated;
  list<std::unique_ptr<hazard_term>> hazards;
  gaussian_part gaussian;
  normal_integrand integrand;
  normal_integrator integrator;

 private:
  /// Visits so precise that the log-density has a larger rounding error leave it without a value.
  static constexpr double max_rounding = 1e-2;
  static constexpr double relative_noise = 1e-14;  // Of any integral's logarithm.

  [[nodiscard]] static integrand_shape shape_for(const joint_design& design, const block_layout& layout) {
    integrand_shape shape = design.shape;
    if (layout.takes_every_effect && shape.dimensions > 0 && design.normals() <= max_dimensions) {
      shape.dimensions = design.normals();
      shape.level_dimensions = design.leading_level_effects;
      shape.stages = {};
      shape.stages.push_back({shape.random_others, shape.dimensions - shape.level_dimensions});
      shape.stages.push_back({shape.random_levels, shape.level_dimensions});
    }
    return shape;
  }

  /// The whitened effects can be the dimensions only if they are as many, and already in the order of the stages.
  [[nodiscard]] static bool needs_projection(const joint_design& design, const integrand_shape& shape,
                                             const block_layout& layout) {
    if (layout.is_pivoted || shape.dimensions != design.normals()) return true;
    if (shape.level_dimensions > design.leading_level_effects) return true;
    return !layout.takes_every_effect && shape.stages.size() > 2;
  }

  void add_hazard_terms(bool is_scored) {
    for (Index k = 0; k < design.causes.size(); ++k) {
      hazards.push_back(std::make_unique<hazard_term>(data, k));
      const index_range own = design.causes[k].predictors;
      integrand.terms.push_back({hazards.back().get(), own.first, own.size, is_scored});
    }
  }

  void load(slice<effects_integral* const> integrals, double tolerance) {
    in_lane.assign(integrals);
    gather();
    point->set_locals<block>(covariates(), locals);
    for (Index k = 0; k < hazards.size(); ++k)
      hazards[k]->load(k < design.causes.size() ? outcomes_ : before_start_, in_lane, tolerance);
    log_constant_ = rounding_ = 0.0;
    if (design.effects() > 0) absorb_visits();
    set_predictors();
    for (Index k = 0; k < visit_terms_.size(); ++k)
      visit_terms_[k]->load(in_lane, integrand.centre.all().part(integrand.terms[k].first, integrand.terms[k].size));
  }

  [[gnu::noinline]] void gather() {
    block uses_visits;
    for (Index lane = 0; lane < lanes; ++lane) {
      const effects_integral& one = in_lane[lane];
      outcomes_.from.set(lane, one.from);
      outcomes_.time.set(lane, one.time);
      outcomes_.upper.set(lane, one.upper);
      outcomes_.cause[lane] = one.cause;
      uses_visits[lane] = one.is_entry ? 0 : 1;
      const double* own = column(data.summaries, one.row);
      for (Index k = 0; k < summaries.size(); ++k) summaries[k][lane] = own[k];
    }
    const list<double>& origins = point->in.covariate_origins;
    for (Index k = 0; k < origins.size(); ++k) summaries[k] -= origins[k];
    if (any(uses_visits < 1.0)) scale(summaries.all().from(origins.size()), uses_visits);
    if (hazards.size() > design.causes.size())
      before_start_ = {{risk_origin_.at, risk_origin_.log}, outcomes_.from, outcomes_.from, 0.0};
  }

  /// With b = U u, the visits' quadratic in u has the slope U' slope and the curvature U' curvature U.
  void absorb_visits() {
    if (correlated) {
      correlated->set_quadratic(in_lane, mean_coefficients(), visits);
    } else {
      set_from_summaries(data, *point, summaries, mean_coefficients(), visits);
    }
    fill(pulls_.entries(), 0);
    fill(gaussian.precision.entries(), 0);
    fill(gaussian.mean, 0);
    for_each_factor_entry([&](Index coefficient, Index j, double value) {
      const index_range coupled = visits.coupled[coefficient];
      for (Index i = coupled.first; i < coupled.end(); ++i) pulls_(i, j) += value * visits.curvature(coefficient, i);
      gaussian.mean[j] += value * visits.slope[coefficient];
    });
    for_each_factor_entry([&](Index coefficient, Index j, double value) {
      add_multiple(gaussian.precision.row(j), value, pulls_.row(coefficient).part(0, j + 1));
    });
    rounding_ = rounding_of_visits();
    log_constant_ = visits.constant + gaussian.absorb();
  }

  /// The rounding error of their log-density, before they are absorbed. It reaches max_rounding only through their
  /// precision: large residuals alone leave a value.
  [[nodiscard]] block rounding_of_visits() const {
    const double relative_error = 4 * epsilon<double>();
    block trace = 0.0;
    for (Index j = 0; j < design.normals(); ++j) trace += gaussian.precision(j, j);
    const block error = smaller(relative_error * (trace + absolute(visits.constant)), max_rounding / 2);
    return select(trace < max_rounding / 2 / relative_error, error, max_rounding);
  }

  /// The predictors at the visits' own posterior mean, and their loadings.
  void set_predictors() {
    assign(coefficients_, mean_coefficients());
    for_each_factor_entry(
        [&](Index coefficient, Index j, double value) { coefficients_[coefficient] += value * gaussian.mean[j]; });
    point->set_predictors<block>(locals, coefficients_, integrand.centre);
    if (shape.dimensions == 0) return;

    block_matrix& of_coefficients = pulls_;
    fill(of_coefficients.entries(), 0);
    for_each_factor_entry([&](Index coefficient, Index j, double value) {
      add_multiple(of_coefficients.row(coefficient).from(j), value, gaussian.factor.row(j).from(j));
    });
    integrand.for_each_random_predictor([&](Index k) { fill(gaussian.predictor_loadings.row(k), 0); });
    for (const linked_predictor& one : design.links) {
      const auto alpha = point->association<block>(one, locals);
      for (const linked_predictor::entry& entry : one.entries) {
        add_multiple(gaussian.predictor_loadings.row(one.predictor), entry.weight * alpha,
                     of_coefficients.row(entry.coefficient));
      }
    }
    gaussian.project(integrand.loadings);
  }

  list<std::unique_ptr<visits_term>> visit_terms_;  // They are the integrand's first.
  lane_outcomes outcomes_;
  lane_outcomes before_start_;  // Survival from the risk origin to the start of each integral.
  logged_time risk_origin_{design.get_risk_origin()};
  block_matrix pulls_;  // A row for each coefficient, and a column for each entry of u.
  block_vector coefficients_;
  block log_constant_;  // Of the visits, with the effects integrated out.
  block rounding_;
};

}  // namespace jointhaz::detail
