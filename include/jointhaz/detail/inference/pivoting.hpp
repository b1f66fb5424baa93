// The order in which U eliminates the effects.
//
// If an effect whose variance is vanishing is eliminated early, the later rows of U can turn freely, and the search
// crawls round a circle. With the largest taken first, a singular D is an ordinary maximum, and a variance of 0 that
// should be larger is an ordinary saddle.
#pragma once

#include <cmath>
#include <utility>

#include "jointhaz/detail/design/coordinates.hpp"

namespace jointhaz::detail {

/// Within each group, column j of U belongs to effect j: it has that effect, and those eliminated after it.
class factor_pivots {
 public:
  /// `scales` are what the effects' standard deviations are measured against.
  factor_pivots(const joint_design& design, const list<double>& scales)
      : design_{design}, scales_{scales}, order_{design.effects()} {
    for (Index k = 0; k < order_.size(); ++k) order_[k] = k;
  }

  /// Reorders the effects if one is eliminated while far smaller than a later one. D stays the same.
  /// Returns whether it did.
  bool reorder(coordinates& in, VectorXd& theta) {
    if (design_.effect_groups.size() == design_.effects()) return false;
    MatrixXd factor = factor_in(design_, in, theta);
    bool changed = false;
    for (const index_range group : design_.effect_groups) {
      for (Index place = group.end(); place-- > group.first + 1;)
        changed = choose_pivot(group, place, factor) || changed;
    }
    if (!changed) return false;
    for (Index k = 0; k < in.factor.size(); ++k) {
      in.factor[k] = {order_[design_.factor_entries[k].effect], order_[design_.factor_entries[k].column]};
    }
    put_factor(design_, in, factor, theta);
    return true;
  }

 private:
  static constexpr double smallest_share = 0.25;  // Of the largest that is left, for a pivot to be kept.

  /// The last place of a group is eliminated first.
  bool choose_pivot(index_range group, Index place, MatrixXd& factor) {
    const auto size_at = [&](Index k) {
      double squares = 0;
      for (Index j = group.first; j <= place; ++j) squares += std::pow(factor(order_[k], order_[j]), 2);
      return std::sqrt(squares) / scales_[order_[k]];
    };
    Index largest = place;
    for (Index k = group.first; k < place; ++k) largest = size_at(k) > size_at(largest) ? k : largest;
    const bool changes = size_at(place) < smallest_share * size_at(largest);
    if (changes) std::swap(order_[place], order_[largest]);
    for (Index j = group.first; j < place; ++j) rotate_into(order_[place], order_[j], factor);
    return changes;
  }

  const joint_design& design_;
  const list<double>& scales_;
  list<Index> order_;  // The effect at each place.
};

}  // namespace jointhaz::detail
