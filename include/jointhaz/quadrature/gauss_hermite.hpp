// The policies that average over random effects with Gauss-Hermite rules.
#pragma once

#include <optional>

namespace jointhaz {

/// The most nodes in one dimension.
inline constexpr int max_hermite_order = 1280;

/// Nodes centred and scaled at each subject's mode. Each subject takes, in each dimension, as many as keep the error
/// of its log-likelihood within the tolerance. Where a grid has too many dimensions it gives way to quasi_monte_carlo,
/// which the tolerance does not govern.
struct adaptive_gauss_hermite {
  static constexpr double usual_tolerance = 1e-8;
  /// For posteriors far from normal, as under a curve, where each further digit takes half as many nodes again.
  static constexpr double bent_tolerance = 1e-5;

  std::optional<double> tolerance{};  // Without one, one of those.
};

/// The same centring, with one number of nodes for every subject and dimension. The error is not controlled.
struct fixed_gauss_hermite {
  int order = 9;
};

/// One node, at the mode.
inline constexpr fixed_gauss_hermite laplace{1};

}  // namespace jointhaz
