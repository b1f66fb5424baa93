// The density of a block's Gaussian visits, which is quadratic in the markers' coefficients.
#pragma once

#include <cmath>

#include "jointhaz/detail/likelihood/model_point.hpp"
#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// With coefficients mean + b, the log-density is constant + slope'b - b' curvature b / 2.
struct visit_quadratic {
  explicit visit_quadratic(const joint_design& design)
      : slope{design.coefficients},
        curvature{design.coefficients, design.coefficients},
        squares{design.markers.size()},
        counts{design.markers.size()} {
    for (const marker_design& marker : design.markers) {
      const index_range together =
          design.error_correlations.size > 0
              ? index_range{0, design.marker_coefficients()}
              : index_range{marker.coefficients.first, marker.is_absorbed() ? marker.coefficients.size : 0};
      while (coupled.size() < marker.coefficients.end()) coupled.push_back(together);
    }
    if (design.has_frailty()) coupled.push_back({design.coefficients - 1, 0});
  }

  block constant;
  block_vector slope;
  block_matrix curvature;
  list<index_range> coupled;  // The entries of each row of the curvature that can differ from 0. Only those are set.
  block_vector squares;       // With independent errors: each marker's sum of squared residuals at b = 0, over sigma^2,
  block_vector counts;        // and its number of values.
};

/// With independent errors, from each subject's summary.
inline void set_from_summaries(const study& data, const model_point& point, slice<const block> summaries,
                               slice<const block> mean, visit_quadratic& out) {
  out.constant = 0.0;
  for (Index k = 0; k < point.design.markers.size(); ++k) {
    if (!point.design.markers[k].is_absorbed()) continue;
    const index_range own = point.design.markers[k].coefficients;
    const auto gram = [&](Index a, Index b) -> const block& { return summaries[data.gram(k, a, b)]; };
    const block level = mean[own.first] - summaries[data.centres[k]];
    const auto coefficient = [&](Index a) -> const block& { return a == 0 ? level : mean[own.first + a]; };
    const double precision = point.precision(k);
    const Index y = own.size;
    block squares = gram(y, y);
    for (Index a = 0; a < own.size; ++a) {
      block residual = gram(a, y);
      for (Index b = 0; b < own.size; ++b) {
        residual -= gram(a, b) * coefficient(b);
        out.curvature(own.first + a, own.first + b) = precision * gram(a, b);
      }
      squares -= coefficient(a) * (gram(a, y) + residual);
      out.slope[own.first + a] = precision * residual;
    }
    out.squares[k] = precision * squares;
    out.counts[k] = gram(0, 0);
    out.constant -= (point.log_sigma(k) + log_root_two_pi) * gram(0, 0) + 0.5 * out.squares[k];
  }
}

}  // namespace jointhaz::detail
