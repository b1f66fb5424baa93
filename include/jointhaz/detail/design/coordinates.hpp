// The coordinates in which a parameter vector is meant. A fit chooses them so that the origins of the covariates and
// the markers, the unit of time, and a vanishing variance do not trouble the search.
#pragma once

#include <cmath>

#include "jointhaz/detail/design/joint_design.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

struct coordinates {
  list<double> covariate_origins;
  list<double> marker_origins;  // Taken off in the hazards, by the links that keep constants.
  double log_time_unit = 0;     // A Weibull's power is of t over this unit.
  list<factor_entry> factor;    // Which entry of U each of the factor's parameters is.

  /// Those of the manual: no origins, and U as the design has it.
  explicit coordinates(const joint_design& design)
      : covariate_origins{std::ssize(design.covariates), 0.0},
        marker_origins{design.markers.size(), 0.0},
        factor{design.factor_entries} {}
};

/// Calls visit(absorber, source, origin) for each parameter `absorber` that takes up origin times parameter `source`.
template <class Visit>
void for_each_origin(const joint_design& design, const coordinates& in, const Visit& visit) {
  const auto covariate_origin = [&](Index k) {
    return design.parameters[k].covariate == none ? 0 : in.covariate_origins[design.parameters[k].covariate];
  };
  for (const cause_design& cause : design.causes) {
    for (Index k = cause.parameters.first + cause.baseline_size; k < cause.parameters.end(); ++k) {
      double origin = covariate_origin(k);
      for (const linked_predictor& one : design.links) {
        const bool is_own =
            design.parameters[k].kind == local_kind::association && design.parameters[k].index == one.association;
        if (is_own && one.centred_marker != none) origin = in.marker_origins[one.centred_marker];
      }
      for (Index stratum = 0; stratum < cause.baselines(); ++stratum) {
        for (Index j = cause.levels.first; j < cause.levels.end(); ++j)
          visit(cause.first_of_baseline(stratum) + j, k, origin);
      }
    }
  }
  for (const marker_design& marker : design.markers) {
    for (Index k = marker.parameters.first; k < marker.parameters.end(); ++k) {
      if (design.parameters[k].covariate == none || !design.covariates[design.parameters[k].covariate].is_centred)
        continue;
      Index mean = marker.parameters.first;
      while (design.parameters[mean].index != design.parameters[k].index) ++mean;
      visit(mean, k, covariate_origin(k));
    }
  }
}

/// With a `sign` of 1, from parameters without origins to those with them; with -1, back. U is left alone.
inline void move_origins(const joint_design& design, const coordinates& in, double sign, VectorXd& theta) {
  for_each_origin(design, in, [&](Index absorber, Index source, double origin) {
    theta[absorber] += sign * origin * theta[source];
  });
  for (const cause_design& cause : design.causes) {
    if (!cause.has_power() || in.log_time_unit == 0) continue;
    for (Index stratum = 0; stratum < cause.baselines(); ++stratum) {
      const Index log_lambda = cause.first_of_baseline(stratum);
      theta[log_lambda] += sign * std::exp(theta[log_lambda + 1]) * in.log_time_unit;
    }
  }
}

inline void get_factor(const joint_design& design, const coordinates& in, const VectorXd& theta, MatrixXd& factor) {
  set_zeros(factor, design.effects(), design.normals());
  for (Index k = 0; k < in.factor.size(); ++k)
    factor(in.factor[k].effect, in.factor[k].column) = theta[design.factor.first + k];
}

[[nodiscard]] inline MatrixXd factor_in(const joint_design& design, const coordinates& in, const VectorXd& theta) {
  MatrixXd factor;
  get_factor(design, in, theta, factor);
  return factor;
}

inline void put_factor(const joint_design& design, const coordinates& in, const MatrixXd& factor, VectorXd& theta) {
  for (Index k = 0; k < in.factor.size(); ++k)
    theta[design.factor.first + k] = factor(in.factor[k].effect, in.factor[k].column);
}

}  // namespace jointhaz::detail
