// Where a cause's log-hazard is not smooth: at its knots, and where a switch of a linked curve changes sign.
#pragma once

#include <algorithm>
#include <utility>

#include "jointhaz/detail/design/joint_design.hpp"

namespace jointhaz::detail {

/// The first knot or declared breakpoint of a cause after t, or infinity, but for those of a user-defined baseline.
/// Its clock read 0 at the study's time `origin`.
[[nodiscard]] inline double next_breakpoint_of(const cause_design& cause, double t, double origin = 0) {
  double next = cause.functions.next_breakpoint(t);
  for (const curved_link& link : cause.curved_links) {
    next = std::min({next, link.functions.next_breakpoint(t), link.weights.next_breakpoint(t)});
    if (!link.formula) continue;
    for (const double of_study : link.formula->breakpoints) {
      if (const double local = of_study - origin; local > t) next = std::min(next, local);
    }
  }
  return next;
}

/// The same, with the breakpoints that the linked curves have at these predictors of the cause.
[[nodiscard]] inline double find_next_breakpoint(const cause_design& cause, const double* predictors, double t,
                                                 double origin = 0) {
  double next = next_breakpoint_of(cause, t, origin);
  for (const curved_link& link : cause.curved_links) {
    if (link.formula)
      next = std::min(next, link.formula->find_next_time(predictors + link.first_of_formula(), origin + t) - origin);
  }
  return next;
}

/// The breakpoints of a cause's linked curves, with their sensitivities. Each thread needs its own.
class curve_breakpoints {
 public:
  explicit curve_breakpoints(const cause_design& cause) {
    for (const curved_link& link : cause.curved_links) {
      if (link.formula)
        curves_.push_back({link.formula->make_finder(), {link.first_of_formula(), link.formula->size()}});
    }
  }

  /// Whether it is known that there are none.
  [[nodiscard]] bool is_smooth() const {
    return std::all_of(curves_.begin(), curves_.end(),
                       [](const linked_curve& curve) { return curve.finder.is_smooth(); });
  }

  /// Whether the breakpoints found so far are also those at other predictors.
  [[nodiscard]] bool are_unchanged(slice<const block> before, slice<const block> after) const {
    for (const auto& [finder, inputs] : curves_) {
      for (Index k = 0; k < inputs.size; ++k) {
        if (finder.depends_on(k) && !is_zero(before[inputs.first + k] - after[inputs.first + k])) return false;
      }
    }
    return true;
  }

  /// The first in the study's times (from, to) for one lane, or null, and the predictor that is its first variable.
  [[nodiscard]] std::pair<const line_breakpoint*, Index> find_next_time(slice<const block> predictors, Index lane,
                                                                        double from, double to) {
    std::pair<const line_breakpoint*, Index> first{nullptr, 0};
    for (auto& [finder, inputs] : curves_) {
      inputs_.resize(inputs.size);
      for (Index k = 0; k < inputs.size; ++k) inputs_[k] = predictors[inputs.first + k][lane];
      const line_breakpoint* found = finder.find_next_time(inputs_.data(), from, to);
      if (found != nullptr && (first.first == nullptr || found->position < first.first->position))
        first = {found, inputs.first};
    }
    return first;
  }

  /// Those of a segment in the cause's predictors, at the study's time t.
  void append_breakpoints(const line_segment& segment, double t, list<line_breakpoint>& breakpoints) {
    for (auto& [finder, inputs] : curves_) finder.append_breakpoints(segment, inputs.first, t, breakpoints);
  }

 private:
  struct linked_curve {
    breakpoint_finder finder;
    index_range inputs;  // Among the predictors.
  };

  list<linked_curve> curves_;
  list<double> inputs_;
};

}  // namespace jointhaz::detail
