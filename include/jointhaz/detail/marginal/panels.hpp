// The integral for one subject whose integrand is so near a step that no Hermite rule resolves it.
//
// Each outer coordinate is integrated by adaptive Kronrod panels, one inside another, so a wall is found wherever it
// lies. The levels take the trapezoid rule. The subject is in every lane, and the lanes share the nodes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include "jointhaz/core/errors.hpp"
#include "jointhaz/detail/marginal/even_rule.hpp"
#include "jointhaz/detail/marginal/hermite_axis.hpp"
#include "jointhaz/detail/marginal/kronrod_panel.hpp"

namespace jointhaz::detail {

class panel_integral {
 public:
  /// The grid must have its mode, height and reach.
  panel_integral(const normal_integrand& f, product_grid& grid, posterior_moments& moments, double tolerance,
                 const std::function<void()>& pause)
      : f_{f}, grid_{grid}, moments_{moments}, pause_{pause}, tolerance_{tolerance}, reach_{grid.reach[0]} {}

  /// The number of nodes of the levels' trapezoid rules, at each node of the outer coordinates.
  [[nodiscard]] double count_level_nodes(const block_matrix& mode_spread) const {
    double node_count = 1;
    for (Index d = 0; d < f_.levels(); ++d) node_count *= 2 * reach_ * get_level_density(d, mode_spread);
    return node_count;
  }

  /// Whether the levels stay within the range of the exponential. If not, run() throws.
  [[nodiscard]] bool are_levels_in_range() const {
    for (Index d = 0; d < f_.levels(); ++d) {
      if (!(level_steepness(f_, d)[0] * reach_ <= product_grid::max_shift)) return false;
    }
    return true;
  }

  /// Leaves the sums, not yet normalised, in every lane of the moments. Weights are relative to the grid's height.
  [[gnu::cold]] void run(const block_matrix& mode_spread, derivatives wanted) {
    // Truncating the levels to a ball would make their sum discontinuous in the outer coordinates.
    grid_.reach = std::numeric_limits<double>::infinity();
    fill(grid_.spread.entries(), 0);
    for (Index d = 0; d < f_.dimensions(); ++d) grid_.spread(d, d) = 1.0;
    for (Index d = 0; d < f_.levels(); ++d) set_level_axis(d, mode_spread);
    grid_.place();
    grid_.prepare_line();

    moments_.clear(derivatives::none);
    const point centre{{}, 1};
    const bool has_outer = f_.dimensions() > f_.levels();
    list<point> nodes;
    const double mass = has_outer ? integrate(f_.dimensions() - 1, centre, 0, nodes) : 0;
    if (!has_outer) nodes.push_back(centre);
    moments_.clear(wanted);
    if (wanted == derivatives::none && has_outer) {
      moments_.plain()[0] = mass;
      return;
    }
    for (Index first = 0; first < nodes.size(); first += lanes) {
      static_cast<void>(add_nodes(nodes.all().part(first, std::min(lanes, nodes.size() - first)), wanted));
    }
    for (block& sum : moments_.all()) sum = sum_of(sum);
  }

 private:
  static constexpr int max_splits = 300;
  static constexpr double inner_margin = 100;  // An inner integral's error is roughness to the outer one.
  static constexpr double max_level_nodes = 2e6;

  /// The outer coordinates of a point, and its weight in the rule.
  struct point {
    std::array<double, max_dimensions> x;
    double weight;
  };

  struct panel : kronrod_panel {
    list<point> nodes{};
  };

  [[nodiscard]] double get_level_density(Index d, const block_matrix& mode_spread) const {
    return even_density(level_steepness(f_, d)[0], mode_spread(d, d)[0], tolerance_);
  }

  void set_level_axis(Index d, const block_matrix& mode_spread) {
    const double steepest = level_steepness(f_, d)[0];
    const double density = get_level_density(d, mode_spread);
    if (!(are_levels_in_range() && count_level_nodes(mode_spread) <= max_level_nodes)) {
      fail<convergence_error>("marginal_likelihood", "the random effects move the log-hazard too far to integrate, by ",
                              steepest, " for each standard deviation");
    }
    hermite_rule rule;
    set_even_rule(static_cast<Index>(reach_ * density), rule);
    const hermite_rule* const shared = &rule;
    const list<const hermite_rule*> rules{lanes, shared};
    set_hermite_axis(rules, 1, grid_.axes.at(static_cast<std::size_t>(d)));
    grid_.spread(d, d) = 1 / density;
  }

  /// Up to a block of nodes. Returns each one's weighted integral over the levels.
  [[nodiscard]] block add_nodes(slice<const point> nodes, derivatives wanted) {
    if (pause_) pause_();
    block_point x;
    fill(f_.used(x), 0);
    block log_weight = grid_axis::unused;
    for (Index lane = 0; lane < nodes.size(); ++lane) {
      for (std::size_t d = 0; d < x.size(); ++d) x[d][lane] = nodes[lane].x[d];
      log_weight[lane] = std::log(nodes[lane].weight);
    }
    return grid_.add_levels(x, log_weight, wanted, moments_);
  }

  // NOLINTBEGIN(misc-no-recursion): there is one level for each outer coordinate.

  /// The integral over coordinate d and all within it, at the later coordinates of `at`. An error below `negligible`
  /// needs no refining. Appends the nodes that matter.
  double integrate(Index d, const point& at, double negligible, list<point>& nodes) {
    double room = reach_ * reach_;
    for (const double x : at.x) room -= x * x;
    if (room <= 0) return 0;
    list<panel> panels;
    double mass = 0;
    const auto add = [&](double lo, double hi) {
      if (lo >= hi) return;
      panels.push_back(sample(d, at, lo, hi, std::max(negligible, tolerance_ * mass) / (inner_margin * reach_)));
      mass += panels.back().mass;
    };
    add(-std::sqrt(room), 0);
    add(0, std::sqrt(room));
    for (int splits = 0;; ++splits) {
      double error = 0;
      for (const panel& part : panels) error += part.error;
      if (!(error > std::max(tolerance_ * mass, negligible))) break;
      if (splits == max_splits)
        fail<convergence_error>("marginal_likelihood",
                                "the integral over the random effects does not reach the tolerance ", tolerance_,
                                " in ", max_splits, " subdivisions");
      const panel* worst = std::max_element(panels.begin(), panels.end(),
                                            [](const panel& a, const panel& b) { return a.error < b.error; });
      const std::array ends = split_points(*worst, std::max(tolerance_ * mass, negligible));
      panels.erase_if([&](const panel& part) { return &part == worst; });
      mass = 0;
      for (const panel& part : panels) mass += part.mass;
      add(ends[0], ends[1]);
      add(ends[1], ends[2]);
    }
    for (const panel& part : panels) nodes.append(part.nodes.begin(), part.nodes.end());
    return mass;
  }

  /// The ends of two panels that replace one. What lies beyond the last sample that matters is dropped. A steep fall
  /// to there is a step, and gets a panel of its own: that narrows it twentyfold, where halving gains 2.
  [[nodiscard]] static std::array<double, 3> split_points(const panel& part, double allowed) {
    constexpr double share_of_allowed = 1e-3;  // A sample is dropped if it is below both of these shares.
    constexpr double share_of_peak = 1e-12;
    constexpr double abrupt_share = 1e-3;  // Of the peak. A fall from there to nothing, between two samples, is a step.
    const auto value = [&](std::size_t k) { return part.values[panel::in_order(k)]; };
    const auto position = [&](std::size_t k) { return part.node(panel::in_order(k)); };
    const double peak = *std::max_element(part.values.begin(), part.values.end());
    const double negligible = std::min(share_of_allowed * allowed / (part.hi - part.lo), share_of_peak * peak);
    constexpr std::size_t end = panel::samples - 1;
    std::size_t first = 0;
    std::size_t last = end;
    while (first < end && value(first) <= negligible) ++first;
    while (last > first && value(last) <= negligible) --last;
    const double lo = first == 0 ? part.lo : position(first - 1);
    const double hi = last == end ? part.hi : position(last + 1);
    const double abrupt = abrupt_share * peak;
    if (last < end && last > 0 && value(last) > abrupt) return {lo, position(last), hi};
    if (first > 0 && first < end && value(first) > abrupt) return {lo, position(first), hi};
    return {lo, (lo + hi) / 2, hi};
  }

  [[nodiscard]] panel sample(Index d, const point& at, double lo, double hi, double negligible) {
    panel part{{lo, hi}};
    std::array<point, panel::samples> points;
    for (std::size_t j = 0; j < points.size(); ++j) {
      points[j] = {at.x, 1 / root_two_pi};
      points[j].x.at(static_cast<std::size_t>(d)) = part.node(j);
    }
    block values;
    for (std::size_t j = 0; j < points.size(); ++j) {
      const Index known = part.nodes.size();
      if (d > f_.levels()) {
        part.values[j] = integrate(d - 1, points[j], negligible, part.nodes) / root_two_pi;
      } else {
        const Index lane = static_cast<Index>(j) % lanes;
        const auto left = static_cast<Index>(points.size() - j);
        if (lane == 0) values = add_nodes({&points[j], std::min(lanes, left)}, derivatives::none);
        part.values[j] = values[lane];
        part.nodes.push_back({points[j].x, 1});
      }
      if (part.weight(j) * part.values[j] == 0) part.nodes.resize(known);
      for (point& inner : part.nodes.all().from(known)) inner.weight *= part.weight(j) / root_two_pi;
    }
    part.finish();
    if (hi - lo < 1e-13 * (1 + std::abs(lo))) part.error = 0;  // Its nodes can no longer be told apart.
    return part;
  }

  // NOLINTEND(misc-no-recursion)

  const normal_integrand& f_;
  product_grid& grid_;
  posterior_moments& moments_;
  const std::function<void()>& pause_;
  double tolerance_;
  double reach_;
};

}  // namespace jointhaz::detail
