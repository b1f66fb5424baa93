// How the average over the random effects is to be taken.
#pragma once

#include <variant>

#include "jointhaz/core/threads.hpp"
#include "jointhaz/quadrature/gauss_hermite.hpp"
#include "jointhaz/quadrature/quasi_monte_carlo.hpp"

namespace jointhaz {

using marginal_policy = std::variant<adaptive_gauss_hermite, fixed_gauss_hermite, quasi_monte_carlo>;

struct marginal_options {
  marginal_policy quadrature = adaptive_gauss_hermite{};
  jointhaz::threads threads{};
};

/// The most nodes that a fixed rule may have for one subject.
inline constexpr double max_grid_nodes = 2e7;

namespace detail {

/// Whether the user has left the accuracy to the library.
[[nodiscard]] inline bool is_default_rule(const marginal_policy& policy) {
  const auto* adaptive = std::get_if<adaptive_gauss_hermite>(&policy);
  return adaptive != nullptr && !adaptive->tolerance;
}

}  // namespace detail
}  // namespace jointhaz
