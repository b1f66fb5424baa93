// One draw from the normalised integrand in each lane.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/core/variates.hpp"
#include "jointhaz/detail/marginal/mode.hpp"

namespace jointhaz::detail {

/// Metropolis and Hastings's method with independent normal proposals about the mode. They take turns:
///
/// - with the prior's spread. If the terms are concave, the ratio of the two densities is highest at the mode, so the
///   chain is exact from its first such move away from there;
/// - with the posterior's spread, a little widened, which is accepted however many or precise the terms are.
///
/// A tenth or more of the latter are usually accepted, and the chance of no move is then below 1e-9. There is a stream
/// for each of the first lanes. The terms are left at the draws. `near_mode` is used if it has all the dimensions.
inline void move_to_draw(const normal_integrand& f, const block_point& near_mode, slice<variates> streams) {
  constexpr int proposals = 400;
  constexpr double extra_volume = 3;  // Of the widened proposal.
  const Index size = f.dimensions();
  mode_search found{f};
  block_vector mode{size};
  if (size <= max_dimensions) assign(mode, f.used(near_mode));
  if (size > 0) found.find(mode, mode_search::exact);
  scale(found.spread.entries(), std::pow(extra_volume, 1 / static_cast<double>(std::max<Index>(size, 1))));

  block_vector predictors = f.centre;
  block_vector z{size};
  const auto log_density = [&](const block_vector& offset) {
    for (Index d = 0; d < size; ++d) z[d] = mode[d] + offset[d];
    f.move_to(f.centre, f.loadings, z, derivatives::none, predictors);
    return f.value_of_terms() - 0.5 * dot(z, z);
  };
  block_vector whitened{size};
  const auto log_proposal = [&](const block_vector& offset, bool is_narrow) {
    if (!is_narrow) return -0.5 * dot(offset, offset);
    for (Index d = size; d-- > 0;)
      whitened[d] = (offset[d] - dot(whitened.all().from(d + 1), found.spread.row(d).from(d + 1))) / found.spread(d, d);
    return -0.5 * dot(whitened, whitened);
  };

  block_vector current{size};  // Less the mode.
  block_vector proposed{size};
  block height = log_density(current);
  for (int k = 0; k < proposals && size > 0; ++k) {
    const bool is_narrow = k % 2 == 1;
    block thresholds = 0.0;
    fill(proposed, 0);
    for (Index lane = 0; lane < streams.size(); ++lane) {
      for (block& entry : proposed) entry[lane] = streams[lane].normal();
      thresholds[lane] = streams[lane].exponential();
    }
    if (is_narrow) {
      for (Index d = 0; d < size; ++d) proposed[d] = dot(proposed.all().from(d), found.spread.row(d).from(d));
    }
    const block there = log_density(proposed);
    const lane_mask accepted =
        height - log_proposal(current, is_narrow) - (there - log_proposal(proposed, is_narrow)) < thresholds;
    height = select(accepted, there, height);
    for (Index d = 0; d < size; ++d) current[d] = select(accepted, proposed[d], current[d]);
  }
  static_cast<void>(log_density(current));
}

}  // namespace jointhaz::detail
