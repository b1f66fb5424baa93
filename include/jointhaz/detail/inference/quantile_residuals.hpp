// The definition of quantile_residuals.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "jointhaz/core/hashing.hpp"
#include "jointhaz/detail/design/family_distribution.hpp"
#include "jointhaz/detail/inference/fitted_model.hpp"
#include "jointhaz/inference/residuals.hpp"

namespace jointhaz {
namespace detail {

/// The posterior means, with one marker's effects drawn from the normal that has their posterior mean and covariance.
/// The variates come from the subject's id, so the order of the rows does not matter.
[[nodiscard]] inline MatrixXd drawn_effects(const joint_fit& fit, index_range own, std::uint64_t seed) {
  const random_effects& posterior = fit.random_effects();
  MatrixXd effects = posterior.mean;
  for (Index row = 0; row < effects.rows(); ++row) {
    MatrixXd covariance(own.size, own.size);
    for (Index j = 0; j < own.size; ++j) {
      for (Index i = 0; i < own.size; ++i)
        covariance(i, j) = posterior.covariance(row, (own.first + i) * effects.cols() + own.first + j);
    }
    const MatrixXd root = symmetric_root(std::move(covariance));
    variates draw{hashed(seed, fit.data().id(row)), 0};
    for (Index j = 0; j < own.size; ++j) {
      const double normal = draw.normal();
      for (Index i = 0; i < own.size; ++i) effects(row, own.first + i) += root(i, j) * normal;
    }
  }
  return effects;
}

}  // namespace detail

JOINTHAZ_ENGINE Eigen::ArrayXd quantile_residuals(const joint_fit& fit, const visits& measured, std::uint64_t seed,
                                                  const std::string& marker) {
  using detail::hashed;
  const detail::model_point point = detail::estimates_of(fit).point();
  const Eigen::Index k = detail::place_of_part("quantile_residuals", "marker", marker, point.design.markers);
  const detail::marker_design& own = point.design.markers[k];
  const detail::placed_visits placed{fit.data(), measured};
  const detail::measurement_reader reader{own.model, fit.data(), measured};
  const detail::family_distribution family{own, point.theta.data()};
  seed = hashed(hashed(seed, std::uint64_t{0}), own.model.name);
  const Eigen::MatrixXd effects = detail::drawn_effects(fit, own.effects, seed);
  detail::subject_path path{point, detail::access::contents(fit).data, measured};
  Eigen::ArrayXd result(measured.size());
  std::fill_n(result.data(), result.size(), detail::missing);
  placed.for_each_value(detail::columns_for(point.design, measured)[k], [&](Eigen::Index visit, Eigen::Index row,
                                                                            double value) {
    const double t = placed.time(visit);
    const auto [lo, hi] =
        family.around(reader.checked(row, t, visit, value), path.choose(row, effects, row).value(k, t, visit));
    const std::uint64_t bits = hashed(hashed(hashed(seed, fit.data().id(row)), t), value);
    const double u = (static_cast<double>(bits >> 12U) + 0.5) * 0x1p-52;  // Uniform on (0, 1), from the top 52 bits.
    result[visit] = detail::normal_quantile({std::lerp(lo.below, hi.below, u), std::lerp(lo.above, hi.above, u)});
  });
  return result;
}

}  // namespace jointhaz
