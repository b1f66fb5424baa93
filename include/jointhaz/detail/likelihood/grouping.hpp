// Which integrals share a block.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/likelihood/effects_integral.hpp"

namespace jointhaz::detail {

enum class grouping : std::uint8_t {
  any,         // A block costs what its largest orders do, so like goes with like.
  by_subject,  // A block holds one subject's integrals, so that their bits depend on no one else.
};

using integral_order = list<effects_integral*>;

/// Where each subject's run of integrals starts, and then their count.
inline void set_subject_starts(const integral_order& order, list<Index>& starts) {
  starts.clear();
  for (Index k = 0; k < order.size(); ++k) {
    if (k == 0 || order[k]->row != order[k - 1]->row) starts.push_back(k);
  }
  starts.push_back(order.size());
}

/// The highest first, by a stable counting sort on each dimension's rung in turn, and last on the kind of rule.
/// `sorted` is working memory.
inline void sort_by_orders(integral_order& order, Index dimensions, integral_order& sorted) {
  constexpr Index sorted_together = 16384;  // So many subjects' summaries stay in the cache.
  constexpr std::size_t rungs = hermite_ladder.size();
  sorted.resize(std::min(order.size(), sorted_together));
  for (Index first = 0; first < order.size(); first += sorted_together) {
    const slice<effects_integral*> part = order.all().part(first, std::min(sorted_together, order.size() - first));
    for (Index d = 0; d <= dimensions; ++d) {
      const auto key = [&](const effects_integral* one) -> std::size_t {
        if (one->rule.needs_panels) return 0;
        return d < dimensions ? rungs - nth(one->rule.rungs, d) : one->rule.has_even_rule() ? 1 : 2;
      };
      std::array<Index, rungs + 2> starts{};
      for (const effects_integral* one : part) ++starts[key(one) + 1];
      for (std::size_t k = 0; k <= rungs; ++k) starts[k + 1] += starts[k];
      for (effects_integral* one : part) sorted[starts[key(one)]++] = one;
      std::copy_n(sorted.begin(), part.size(), part.begin());
    }
  }
}

/// Sampled integrals all have the same nodes, and a block then costs what its longest follow-up does.
inline void sort_by_time(integral_order& order) {
  std::stable_sort(order.begin(), order.end(),
                   [](const effects_integral* a, const effects_integral* b) { return a->time.at < b->time.at; });
}

/// Within a batch the order stays as it is, but integrals that need panels stay first.
inline void sort_by_batch(integral_order& order, const list<Index>& batches) {
  const auto key = [&](const effects_integral* one) { return std::pair{!one->rule.needs_panels, batches[one->row]}; };
  std::stable_sort(order.begin(), order.end(),
                   [&](const effects_integral* a, const effects_integral* b) { return key(a) < key(b); });
}

/// Where each block of sorted integrals starts, and then their count. A block that is not full deals the nodes of the
/// last dimension out among its lanes, so a few integrals far harder than the next get a block to themselves.
inline void set_block_starts(const integral_order& order, Index width, Index dimensions, Index effects,
                             list<Index>& starts) {
  constexpr Index even_cost = 6;                     // Of a line of the trapezoid rule, in usual ones.
  const Index overhead = 6 + effects * effects / 2;  // Of a block, in lines of nodes.
  const auto lines = [&](Index k, Index copies) {
    const auto nodes = [&](Index d) { return hermite_ladder[nth(order[k]->rule.rungs, d)]; };
    Index count = (nodes(dimensions - 1) + copies - 1) / copies;
    for (Index d = 1; d + 1 < dimensions; ++d) count *= nodes(d);
    return order[k]->rule.has_even_rule() ? even_cost * count : count;
  };
  starts.clear();
  for (Index first = 0; first < order.size();) {
    starts.push_back(first);
    Index size = order[first]->rule.needs_panels ? 1 : width;
    if (dimensions > 1 && size > 1) {
      Index least = lines(first, width / std::min(width, order.size() - first));
      for (Index fewer = width / 2; fewer > 0 && least > overhead; fewer /= 2) {
        if (first + fewer >= order.size()) continue;
        const Index cost = lines(first, width / fewer) + overhead + lines(first + fewer, 1) * (width - fewer) / width;
        if (cost < least) size = fewer;
        least = std::min(least, cost);
      }
    }
    first += size;
  }
  starts.push_back(order.size());
}

}  // namespace jointhaz::detail
