// The levels of a block's grid that take the trapezoid rule, in the lanes where Hermite rules converge too slowly.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/marginal/even_rule.hpp"
#include "jointhaz/detail/marginal/grid.hpp"
#include "jointhaz/detail/marginal/mode.hpp"
#include "jointhaz/detail/marginal/rule.hpp"

namespace jointhaz::detail {

class even_levels {
 public:
  even_levels(const normal_integrand& f, const mode_finder& mode) : f_{f}, mode_{mode} {}

  /// Puts those axes in steps of the rule, centred at the mode. An integral that cannot afford it needs panels.
  void space(slice<rule_memory* const> integrals, double tolerance, product_grid& grid) {
    constexpr Index size_step = 8;  // So that lanes share rules.
    const auto has_even_rule = [](const rule_memory* one) { return one->has_even_rule(); };
    if (std::none_of(integrals.begin(), integrals.end(), has_even_rule)) return;
    for (Index d = 0; d < f_.levels(); ++d) {
      const block steepness = level_steepness(f_, d);
      for (Index lane = 0; lane < lanes; ++lane) {
        rule_memory& one = *integrals[lane % integrals.size()];
        if (!one.is_even(static_cast<std::size_t>(d))) continue;
        const double density = even_density(steepness[lane], mode_.spread(d, d)[lane], tolerance);
        const double half = grid.reach[lane] * density;
        const bool is_affordable =
            steepness[lane] * grid.reach[lane] <= product_grid::max_shift / 2 && half < max_nodes / 2;
        one.needs_panels = one.needs_panels || (!is_affordable && mode_.height[lane] > impossible);
        nth(half_sizes_, d)[lane] = is_affordable ? std::ceil(half / size_step) * size_step : size_step;
        for (Index j = d; j < f_.dimensions(); ++j) grid.spread(d, j)[lane] = j == d ? 1 / density : 0;
      }
    }
    grid.place();
  }

  /// The rule of a level that has been spaced. It lasts until the next call for that lane.
  [[nodiscard]] const hermite_rule& rule(std::size_t d, Index lane) {
    set_even_rule(static_cast<Index>(half_sizes_[d][lane]), nth(rules_, lane));
    return nth(rules_, lane);
  }

 private:
  static constexpr double max_nodes = 4000;

  const normal_integrand& f_;
  const mode_finder& mode_;
  block_point half_sizes_;
  std::array<hermite_rule, lanes> rules_;
};

}  // namespace jointhaz::detail
