// Error control for sampled predictions: independent replicates of a lattice rule, with more nodes until they agree.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>

#include "jointhaz/core/errors.hpp"
#include "jointhaz/core/hashing.hpp"
#include "jointhaz/core/list.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

/// The default bound on the error of a sampled prediction: absolute up to 1, and relative above.
inline constexpr double sampled_prediction_tolerance = 1e-4;

/// Some items, each a vector of averages over the random effects. An item's result depends on that item alone.
struct sampling_problem {
  Index item_count = 1;
  Index initial_nodes = 1024;        // Of each replicate. A power of 2.
  Index max_nodes = Index{1} << 22;  // The same.

  /// One replicate of the items with these indices, which increase. Returns a column for each.
  std::function<MatrixXd(slice<const Index> items, Index nodes, std::uint64_t seed)> evaluate;

  /// The bound on the error of each entry of an item, given their means.
  std::function<VectorXd(const VectorXd& means)> get_tolerances;

  /// For the error message.
  std::function<std::string(Index item)> describe;
};

struct sampled_estimate {
  VectorXd means;
  Index nodes = 0;  // Of each replicate.
};

inline constexpr Index replicate_count = 8;

/// The largest ratio of an entry's error bound to its tolerance. `replicates` has a column for each. The bound is five
/// standard errors of the mean, since they are estimated with only seven degrees of freedom.
[[nodiscard]] inline double get_error_ratio(const MatrixXd& replicates, const VectorXd& means,
                                            const VectorXd& tolerances) {
  constexpr double standard_errors_in_bound = 5;
  double ratio = 0;
  for (Index i = 0; i < means.size(); ++i) {
    const double standard_error = (replicates.row(i).array() - means[i]).matrix().stableNorm() /
                                  std::sqrt(static_cast<double>(replicate_count * (replicate_count - 1)));
    const double bound = standard_errors_in_bound * standard_error;
    if (bound > ratio * tolerances[i]) ratio = bound / tolerances[i];
  }
  return ratio;
}

/// Multiplies each item's nodes by its error ratio, as if the error fell like 1 / nodes, until that ratio is at most 1.
/// `evaluate` must return finite values.
/// @throws convergence_error if max_nodes are not enough.
[[nodiscard]] inline list<sampled_estimate> sample_to_tolerance(const sampling_problem& problem) {
  constexpr double max_growth = 8;
  list<sampled_estimate> estimates{problem.item_count, {{}, std::min(problem.initial_nodes, problem.max_nodes)}};
  for (Index nodes = 1; nodes <= problem.max_nodes; nodes *= 2) {
    list<Index> items;
    for (Index item = 0; item < estimates.size(); ++item) {
      if (estimates[item].nodes == nodes) items.push_back(item);
    }
    if (items.empty()) continue;
    list<MatrixXd> replicates{items.size()};
    for (Index r = 0; r < replicate_count; ++r) {
      const std::uint64_t seed = hashed(0, static_cast<std::uint64_t>(nodes * replicate_count + r));
      const MatrixXd values = problem.evaluate(items, nodes, seed);
      for (Index k = 0; k < items.size(); ++k) {
        replicates[k].resize(values.rows(), replicate_count);
        replicates[k].col(r) = values.col(k);
      }
    }
    for (Index k = 0; k < items.size(); ++k) {
      sampled_estimate& estimate = estimates[items[k]];
      estimate.means = replicates[k].rowwise().mean();
      const double ratio = get_error_ratio(replicates[k], estimate.means, problem.get_tolerances(estimate.means));
      if (ratio <= 1) continue;
      if (nodes == problem.max_nodes) {
        fail<convergence_error>("predict", "the sampling error of ", problem.describe(items[k]), " is ", ratio,
                                " times its tolerance with the maximum of ", nodes * replicate_count, " nodes");
      }
      const auto growth = std::bit_ceil(static_cast<unsigned>(std::ceil(std::min(ratio, max_growth))));
      estimate.nodes = std::min(nodes * static_cast<Index>(growth), problem.max_nodes);
    }
  }
  return estimates;
}

}  // namespace jointhaz::detail
