// The parameter vector, to and from the values that are reported: sigma for log sigma, correlations, and D for U.
#pragma once

#include <cmath>

#include "jointhaz/detail/design/coordinates.hpp"
#include "jointhaz/detail/design/error_covariance.hpp"

namespace jointhaz::detail {

inline void require_parameters(const joint_design& design, const VectorXd& theta) {
  require_size("joint_parameters", "the parameter vector", theta.size(), "the model's", design.size());
  for (Index k = 0; k < theta.size(); ++k) require_finite("joint_parameters", nth(design.names, k).c_str(), theta[k]);
}

struct reported_values {
  VectorXd values;
  MatrixXd jacobian;  // A row for each value.

  reported_values(const joint_design& design, const coordinates& in, const VectorXd& theta)
      : values{theta}, jacobian{identity(theta.size())} {
    move_origins(design, in, -1, values);
    for_each_origin(design, in,
                    [&](Index absorber, Index source, double origin) { jacobian(absorber, source) = -origin; });
    for (const cause_design& cause : design.causes) {
      if (!cause.has_power()) continue;
      for (Index stratum = 0; stratum < cause.baselines(); ++stratum) {
        const Index k = cause.first_of_baseline(stratum);
        jacobian(k, k + 1) = -std::exp(theta[k + 1]) * in.log_time_unit;
      }
    }
    for (Index k = 0; k < design.size(); ++k) {
      if (design.parameters[k].part == role::log_sigma) jacobian(k, k) = values[k] = std::exp(theta[k]);
    }
    if (design.error_correlations.size > 0) report_correlations(design, theta);
    report_covariance(design, in, factor_in(design, in, theta));
  }

 private:
  void report_correlations(const joint_design& design, const VectorXd& theta) {
    const error_correlations correlation{design, theta};
    const auto place = [&](Index i, Index j) {
      return design.error_correlations.first + error_correlations::place(i, j);
    };
    for (Index j = 0; j < correlation.size(); ++j) {
      for (Index i = 0; i < j; ++i) {
        values[place(i, j)] = correlation(i, j);
        for (Index row = 0; row < j; ++row) jacobian(place(i, j), place(row, j)) = correlation.slope(row, j, i);
        for (Index row = 0; row < i; ++row) jacobian(place(i, j), place(row, i)) = correlation.slope(row, i, j);
      }
    }
  }

  /// Loadings are reported as they are, with the first of each column positive.
  void report_covariance(const joint_design& design, const coordinates& in, const MatrixXd& u) {
    const Index first = design.factor.first;
    const Index effects = design.effects();
    for (Index k = 0; k < design.factor.size; ++k) {
      const auto [i, j] = design.factor_entries[k];
      if (j >= effects) {
        jacobian(first + k, first + k) = u(j - effects, j) < 0 ? -1 : 1;
        values[first + k] *= jacobian(first + k, first + k);
        continue;
      }
      values[first + k] = 0;
      for (Index c = 0; c < effects; ++c) values[first + k] += u(i, c) * u(j, c);
      for (Index l = 0; l < in.factor.size(); ++l) {
        const auto [row, c] = in.factor[l];
        jacobian(first + k, first + l) = c >= effects ? 0 : (row == i ? u(j, c) : 0) + (row == j ? u(i, c) : 0);
      }
    }
  }
};

/// Some F with D = F F', where D may be singular. The effect with the largest share of its variance left goes first:
/// after a small pivot, rounding could make what is left of a singular D look negative.
[[nodiscard]] inline MatrixXd pivoted_factor(const joint_design& design, MatrixXd rest) {
  constexpr double rounding = 1e-12;
  const Index size = rest.rows();
  VectorXd variances(size);
  for (Index k = 0; k < size; ++k) variances[k] = std::abs(rest(k, k));
  const auto share_left = [&](Index k) { return variances[k] > 0 ? rest(k, k) / variances[k] : 0; };
  MatrixXd factor = zeros(size, design.normals());
  for (Index step = 0; step < size; ++step) {
    Index pivot = 0;
    for (Index k = 1; k < size; ++k) pivot = share_left(k) >= share_left(pivot) ? k : pivot;
    if (!(share_left(pivot) > rounding)) break;
    add_multiple(column(factor, pivot), 1 / std::sqrt(rest(pivot, pivot)), column(rest, pivot), size);
    for (Index j = 0; j < size; ++j) add_multiple(column(rest, j), -factor(j, pivot), column(factor, pivot), size);
    for (Index j = 0; j < size; ++j) rest(j, pivot) = rest(pivot, j) = 0;
  }
  for (Index k = 0; k < size; ++k) {
    bool is_possible = rest(k, k) >= -rounding * variances[k];
    for (Index i = 0; i < k; ++i)
      is_possible = is_possible && std::abs(rest(i, k)) <= std::sqrt(rounding * variances[i]) * std::sqrt(variances[k]);
    if (is_possible) continue;
    fail("joint_parameters", "D must be positive semi-definite, but ", nth(design.effect_names, k),
         " is left with a variance of ", rest(k, k));
  }
  return factor;
}

/// The upper triangular U with D = U U', and no negative number on its diagonal.
[[nodiscard]] inline MatrixXd upper_factor(const joint_design& design, MatrixXd covariance) {
  MatrixXd factor = pivoted_factor(design, std::move(covariance));
  for (Index k = factor.rows(); k-- > 0;) {
    for (Index j = 0; j < k; ++j) rotate_into(k, j, factor);
    const double sign = factor(k, k) < 0 ? -1 : 1;
    for (Index i = 0; i <= k; ++i) factor(i, k) *= sign;
  }
  return factor;
}

inline void free_the_correlations(const joint_design& design, VectorXd& values) {
  const Index markers = design.markers.size();
  double* const first = values.data() + design.error_correlations.first;
  MatrixXd factor = identity(markers);
  for (Index j = 0; j < markers; ++j) {
    for (Index i = 0; i < j; ++i) factor(i, j) = first[error_correlations::place(i, j)];
  }
  if (!factor_in_place(factor)) fail("joint_parameters", "the errors' correlations must be positive definite");
  for (Index j = 0; j < markers; ++j) {
    for (Index i = 0; i < j; ++i) first[error_correlations::place(i, j)] = factor(i, j) / factor(j, j);
  }
}

/// The parameter vector, in the manual's coordinates, that is reported as these values.
[[nodiscard]] inline VectorXd from_reported(const joint_design& design, VectorXd values) {
  require_parameters(design, values);
  for (Index k = 0; k < design.size(); ++k) {
    if (design.parameters[k].part == role::log_sigma)
      values[k] = logarithm("joint_parameters", nth(design.names, k).c_str(), values[k]);
  }
  if (design.error_correlations.size > 0) free_the_correlations(design, values);
  MatrixXd covariance = zeros(design.effects(), design.effects());
  for (Index k = 0; k < design.factor.size; ++k) {
    const auto [i, j] = design.factor_entries[k];
    if (j < design.effects()) covariance(i, j) = covariance(j, i) = values[design.factor.first + k];
  }
  const MatrixXd factor = upper_factor(design, std::move(covariance));
  for (Index k = 0; k < design.factor.size; ++k) {
    const auto [i, j] = design.factor_entries[k];
    if (j < design.effects()) values[design.factor.first + k] = factor(i, j);
  }
  return values;
}

}  // namespace jointhaz::detail
