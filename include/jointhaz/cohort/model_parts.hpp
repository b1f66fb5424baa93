// Which cohort models the vectorised kernels cover, and how each is handed to them.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <span>

#include "jointhaz/cohort/markers.hpp"
#include "jointhaz/cohort/models.hpp"
#include "jointhaz/detail/simd/hazard_form.hpp"

namespace jointhaz {

namespace detail {

/// Takes a model apart: its bare baseline, its linear predictors and its markers. Defined for what the kernels cover.
template <class M>
struct model_parts;

template <class Baseline>
  requires std::constructible_from<baseline_form, const Baseline&>
struct model_parts<Baseline> {
  const Baseline& model;

  [[nodiscard]] hazard_form form() const { return {baseline_form{model}, &no_functions(), 0}; }
  [[nodiscard]] Eigen::Index covariates() const { return 0; }
  void load_covariate(Eigen::Index /*first*/, Eigen::Index /*k*/, block& /*x*/) const {}
  void load(Eigen::Index /*first*/, block& eta, std::span<block> /*coefficients*/) const { eta = 0.0; }
};

template <class Baseline, class Predictor>
  requires std::constructible_from<baseline_form, const Baseline&> &&
           (std::same_as<Predictor, double> || std::same_as<Predictor, predictors<double, double>>)
struct model_parts<proportional_hazard<Baseline, Predictor>> {
  static constexpr bool shared = std::same_as<Predictor, double>;

  const proportional_hazard<Baseline, Predictor>& model;

  [[nodiscard]] hazard_form form() const { return model_parts<Baseline>{model.baseline()}.form(); }

  [[nodiscard]] Eigen::Index covariates() const {
    if constexpr (shared) {
      return 0;
    } else {
      return model.covariates();
    }
  }

  void load_covariate(Eigen::Index first, Eigen::Index k, block& x) const {
    if constexpr (!shared) covariates_of(model).load(first, k, x);
  }

  void load(Eigen::Index first, block& eta, std::span<block> /*coefficients*/) const {
    if constexpr (shared) {
      eta = model.linear_predictor();
    } else {
      load_predictors(model, first, eta);
    }
  }
};

template <class M>
concept has_parts = requires { sizeof(model_parts<M>); };

template <has_parts Baseline, markers_on_basis Markers>
  requires std::same_as<scalar_of<Markers>, double> && (!requires(const Baseline& b) { b.trajectory(); })
struct model_parts<current_value_hazard<Baseline, Markers, double, automatic>> : model_parts<Baseline> {
  const current_value_hazard<Baseline, Markers, double, automatic>& whole;

  explicit model_parts(const current_value_hazard<Baseline, Markers, double, automatic>& m)
      : model_parts<Baseline>{m.baseline()}, whole{m} {}

  [[nodiscard]] hazard_form form() const {
    return {model_parts<Baseline>::form().baseline, &whole.trajectory().functions(), whole.alpha()};
  }

  void load(Eigen::Index first, block& eta, std::span<block> coefficients) const {
    model_parts<Baseline>::load(first, eta, {});
    load_coefficients(whole.trajectory(), first, coefficients);
  }
};

}  // namespace detail

/// One hazard model for all subjects, or one for each.
template <class M>
concept cohort_model = hazard_model<M> || (per_subject<M> && requires(const M& model) {
                         { model.subject(0) } -> hazard_model;
                       });

/// A model in doubles made of the library's baselines, proportional hazards, and markers on a basis.
template <class M>
concept vectorised_model = cohort_model<M> && detail::has_parts<M>;

}  // namespace jointhaz
