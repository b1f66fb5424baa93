// proportional_hazard and current_value_hazard for many subjects: the same compositions, over arrays.
#pragma once

#include <Eigen/Core>
#include <utility>

#include "jointhaz/cohort/shared_array.hpp"
#include "jointhaz/hazard/current_value_hazard.hpp"
#include "jointhaz/hazard/proportional_hazard.hpp"

namespace jointhaz {
namespace detail {

/// What the subject in this row has: their own if there is one for each, or else the one that all share.
template <class Each>
[[nodiscard]] decltype(auto) of_subject(const Each& each, Eigen::Index row) {
  if constexpr (per_subject<Each>) {
    return each.subject(row);
  } else {
    return each;
  }
}

/// Tags the linear predictors of a cohort by the types of the design matrix and of its coefficients.
template <scalar X, scalar Gamma>
struct predictors {};

template <class X>
concept covariate_matrix = eigen_dense<X> && number_sequence<X>;

}  // namespace detail

/// h_i(t) = h0(t) exp(eta_i), from the array of linear predictors, or from a matrix x with a row for each subject.
template <hazard_model Baseline, scalar X, scalar Gamma>
class proportional_hazard<Baseline, detail::predictors<X, Gamma>> {
  static constexpr const char* who = "proportional_hazard";

 public:
  using predictor_type = promote_t<X, Gamma>;
  using scalar_type = promote_t<scalar_of<Baseline>, predictor_type>;

  template <number_sequence Given>
  proportional_hazard(Baseline baseline, Given&& linear_predictors)
      : baseline_{std::move(baseline)},
        x_{detail::shared_array<X>::of_vector(who, "linear_predictors", std::forward<Given>(linear_predictors))} {}

  template <detail::covariate_matrix Design, number_sequence Coefficients = detail::braced>
  proportional_hazard(Baseline baseline, Design&& x, Coefficients&& gamma)
      : baseline_{std::move(baseline)},
        x_{detail::shared_array<X>::of_matrix(std::forward<Design>(x))},
        gamma_{detail::shared_array<Gamma>::of_vector(who, "gamma", std::forward<Coefficients>(gamma))},
        has_covariates_{true} {
    detail::require_size(who, "gamma", gamma_.rows(), "a row of x", x_.cols());
  }

  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  [[nodiscard]] Eigen::Index size() const { return x_.rows(); }
  [[nodiscard]] Eigen::Index covariates() const { return gamma_.rows(); }

  [[nodiscard]] proportional_hazard<Baseline, predictor_type> subject(Eigen::Index row) const {
    detail::require_row(who, row, size());
    if (!has_covariates_) return {baseline_, x_(row)};
    auto sum = detail::as<predictor_type>(0);
    for (Eigen::Index k = 0; k < covariates(); ++k) {
      sum += detail::weighted<predictor_type>(detail::require_finite(who, "x", x_(row, k)),
                                              detail::require_finite(who, "gamma", gamma_(k)));
    }
    return {baseline_, sum};
  }

 private:
  friend const detail::shared_array<X>& covariates_of(const proportional_hazard& model) { return model.x_; }

  friend void load_predictors(const proportional_hazard& model, Eigen::Index first, detail::block& eta) {
    if (!model.has_covariates_) return model.x_.load(first, 0, eta);
    eta = 0.0;
    detail::block column;
    for (Eigen::Index k = 0; k < model.covariates(); ++k) {
      model.x_.load(first, k, column);
      eta += model.gamma_(k) * column;
    }
  }

  Baseline baseline_;
  detail::shared_array<X> x_;
  detail::shared_array<Gamma> gamma_;
  bool has_covariates_ = false;
};

template <hazard_model Baseline, number_sequence Given>
proportional_hazard(Baseline, Given&&)
    -> proportional_hazard<Baseline, detail::predictors<detail::stored_t<Given>, double>>;

template <hazard_model Baseline, detail::covariate_matrix Design, number_sequence Coefficients = detail::braced>
  requires(!detail::covariate_row<Design>)
proportional_hazard(Baseline, Design&&, Coefficients&&)
    -> proportional_hazard<Baseline, detail::predictors<detail::stored_t<Design>, detail::stored_t<Coefficients>>>;

/// h_i(t) = h0_i(t) exp(alpha m_i(t)), where the baseline, the marker or both differ by subject.
template <baseline_or_baselines Baseline, marker_or_markers Marker, scalar Alpha, quadrature_policy Policy>
  requires per_subject<Baseline> || per_subject<Marker>
class current_value_hazard<Baseline, Marker, Alpha, Policy> {
 public:
  using scalar_type = promote_t<scalar_of<Baseline>, scalar_of<Marker>, Alpha>;

  template <scalar Given>
  current_value_hazard(Baseline baseline, Marker markers, const Given& alpha, Policy policy = {})
      : baseline_{std::move(baseline)},
        markers_{std::move(markers)},
        alpha_{detail::require_finite("current_value_hazard", "alpha", detail::as<Alpha>(alpha))},
        policy_{std::move(policy)} {
    if constexpr (per_subject<Baseline> && per_subject<Marker>) {
      detail::require_size("current_value_hazard", "markers", markers_.size(), "the baseline", baseline_.size());
    }
  }

  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  [[nodiscard]] const Marker& trajectory() const { return markers_; }
  [[nodiscard]] const Alpha& alpha() const { return alpha_; }

  [[nodiscard]] Eigen::Index size() const {
    if constexpr (per_subject<Marker>) {
      return markers_.size();
    } else {
      return baseline_.size();
    }
  }

  /// One subject's hazard model.
  [[nodiscard]] auto subject(Eigen::Index row) const {
    detail::require_row("current_value_hazard", row, size());
    return jointhaz::current_value_hazard{detail::of_subject(baseline_, row), detail::of_subject(markers_, row), alpha_,
                                          policy_};
  }

 private:
  Baseline baseline_;
  Marker markers_;
  Alpha alpha_;
  Policy policy_;
};

}  // namespace jointhaz
