// The exchange of sampling proposals between the sampler and a caller that adjusts them.
#pragma once

#include <algorithm>

#include "jointhaz/detail/marginal/first_orders.hpp"

namespace jointhaz::detail {

/// `factor` is the triangular factor at each lane's mode, and the lanes repeat the integrals in order. An integral's
/// sampling_proposal is filled in from it if empty, and otherwise replaces it.
inline void exchange_proposals(const normal_integrand& f, slice<rule_memory* const> integrals, block_matrix& factor) {
  const slice<block> entries = factor.entries();
  for (Index lane = 0; lane < lanes; ++lane) {
    sampling_proposal* proposal = integrals[lane % integrals.size()]->proposal;
    if (proposal == nullptr) continue;
    if (proposal->factor.empty()) {
      for (const block& entry : entries) proposal->factor.push_back(entry[lane]);
      for (Index d = 0; d < f.dimensions(); ++d)
        proposal->steepness = std::max(proposal->steepness, steepness_along(f, f.loadings, d)[lane]);
    }
    for (Index k = 0; k < entries.size(); ++k) entries[k][lane] = proposal->factor[k];
  }
}

}  // namespace jointhaz::detail
