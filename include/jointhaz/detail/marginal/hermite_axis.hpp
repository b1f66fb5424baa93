// One axis of a block's Gauss-Hermite grid, where each lane has its own rule.
#pragma once

#include <algorithm>

#include "jointhaz/detail/marginal/grid.hpp"
#include "jointhaz/detail/marginal/hermite_rule.hpp"

namespace jointhaz::detail {

/// Each rule goes to all its lanes at once.
inline void set_undealt_axis(slice<const hermite_rule* const> rules, grid_axis& axis) {
  block orders = 0.0;
  for (Index lane = 0; lane < rules.size(); ++lane) orders[lane] = static_cast<double>(rules[lane]->nodes.size());
  for (Index lane = 0; lane < rules.size(); ++lane) {
    if (orders[lane] == 0) continue;
    const hermite_rule& rule = *rules[lane];
    const lane_mask has_it = absolute(orders - orders[lane]) < 0.5;
    orders = select(has_it, 0.0, orders);
    for (Index j = 0, slot = (axis.nodes.size() - rule.nodes.size()) / 2; j < rule.nodes.size(); ++j, ++slot) {
      axis.nodes[slot] = select(has_it, rule.nodes[j], axis.nodes[slot]);
      axis.log_weights[slot] = select(has_it, rule.log_weights[j], axis.log_weights[slot]);
    }
  }
}

/// `rules` has one for each integral of the block, and the lanes repeat the integrals in order. Each rule's nodes are
/// dealt out among the first `copies` of its lanes.
inline void set_hermite_axis(slice<const hermite_rule* const> rules, Index copies, grid_axis& axis) {
  Index order = 0;
  for (const hermite_rule* rule : rules) order = std::max(order, rule->nodes.size());
  const Index size = (order + copies - 1) / copies;
  axis.nodes.resize(size);
  axis.log_weights.resize(size);
  fill(axis.nodes, 0);
  fill(axis.log_weights, grid_axis::unused);
  if (copies == 1) return set_undealt_axis(rules, axis);
  for (Index lane = 0; lane < rules.size(); ++lane) {
    const hermite_rule& rule = *rules[lane];
    const Index skipped = (order - rule.nodes.size()) / 2;  // Centred, so that the lanes' far nodes coincide.
    Index slot = skipped / copies;
    Index copy = skipped - slot * copies;
    for (Index j = 0; j < rule.nodes.size(); ++j) {
      axis.nodes[slot][lane + copy * rules.size()] = rule.nodes[j];
      axis.log_weights[slot][lane + copy * rules.size()] = rule.log_weights[j];
      if (++copy == copies) {
        copy = 0;
        ++slot;
      }
    }
  }
}

}  // namespace jointhaz::detail
