// The part of a fixed rule's gradient that comes from its centre and spread following the parameters.
// docs/derivations.md derives it, under "The moving grid".
#pragma once

#include <array>

#include "jointhaz/detail/marginal/grid.hpp"

namespace jointhaz::detail {

/// The mean of the log-integrand's derivative in coordinate i, times 1 (`factor` 0) or coordinate factor - 1.
[[nodiscard]] inline block mean_slope(const normal_integrand& f, const product_grid& grid,
                                      const posterior_moments& moments, Index i, Index factor) {
  block sum = 0.0;
  f.for_each_random_predictor(
      [&](Index k) { sum += grid.directions(k, i) * moments.mean(1 + f.dimensions() + k, factor); });
  for (Index d = 0; d <= i; ++d) {
    block z = f.used(grid.mode)[d] * moments.mean(0, factor);
    for (Index j = d; j < f.dimensions(); ++j) z += grid.spread(d, j) * moments.mean(1 + j, factor);
    sum -= grid.spread(d, i) * z;
  }
  return sum;
}

/// With chi a parameter's complete-data score, the gradient gains tr(B hessian chi) + v'grad chi at the mode, and
/// those enter the normalised moments as central differences. With Psi the log-integrand, and for i <= j,
///   B_ij = (E x_j d_i Psi + I_ij) / 2,    v = E grad Psi + grad tr(B hessian Psi).
/// Under a rule without error both are 0.
[[gnu::cold]] inline void add_moving_grid(const normal_integrand& f, product_grid& grid, posterior_moments& moments) {
  constexpr double h = 2e-3;  // In standard deviations.
  const Index size = f.dimensions();
  block_matrix b{size, size};
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i <= j; ++i)
      b(i, j) = b(j, i) = 0.5 * (mean_slope(f, grid, moments, i, 1 + j) + (i == j ? 1.0 : 0.0));
  }
  const auto add_point = [&](Index i, Index j, double step, const block& weight) {
    block_point x;
    fill(f.used(x), 0);
    f.used(x)[i] = f.used(x)[j] = step;
    grid.add_point(x, weight, derivatives::first, moments);
  };

  block centre = 0.0;
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i <= j; ++i) {
      block weight = b(i, j);
      for (Index k = 0; k < size; ++k) {
        if (i == j && k != i) weight -= b(i, k);
      }
      weight /= h * h;
      add_point(i, j, h, weight);
      add_point(i, j, -h, weight);
      centre -= 2.0 * weight;
    }
  }
  add_point(0, 0, 0, centre);

  // The moments now hold the third derivatives that the moving mode brings into the curvature.
  block_point v;
  for (Index i = 0; i < size; ++i) f.used(v)[i] = mean_slope(f, grid, moments, i, 0);
  for (Index i = 0; i < size; ++i) {
    add_point(i, i, h, f.used(v)[i] / (2 * h));
    add_point(i, i, -h, f.used(v)[i] / (-2 * h));
  }
}

}  // namespace jointhaz::detail
