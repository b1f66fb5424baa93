// The policy that averages over random effects by sampling them.
#pragma once

#include <cstdint>

namespace jointhaz {

/// Importance sampling about each subject's mode, at the points of a randomly shifted lattice. It takes any number of
/// dimensions. The default policy turns to it by itself, and a fit then chooses the nodes; asked for by name, it keeps
/// these. The same data and seed give the same result.
struct quasi_monte_carlo {
  static constexpr int min_nodes = 16;
  static constexpr int max_nodes = 1 << 20;

  int nodes = 2048;  // For each subject. A power of 2.
  std::uint64_t seed = 0;
};

}  // namespace jointhaz
