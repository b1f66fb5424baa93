// A factor of the likelihood, as the integrator sees it: a log-density in a few linear predictors.
#pragma once

#include <cstdint>

#include "jointhaz/core/line_breakpoint.hpp"
#include "jointhaz/detail/marginal/block_algebra.hpp"

namespace jointhaz::detail {

enum class derivatives : std::uint8_t {
  none,
  first,
  second_in_effects,  // Second derivatives in the predictors that the random effects move; the others may be left out.
  second,
};

[[nodiscard]] inline int order_for(derivatives wanted) {
  if (wanted == derivatives::none) return 0;
  return wanted == derivatives::first ? 1 : 2;
}

/// An amount added to a term's level, and its exponential.
struct level_shift {
  block shift = 0.0;
  block factor = 1.0;
};

/// The log-density l(c) of a block of subjects, given predictors c.
///
/// A term may have a level: a first predictor that is far cheaper to change than the others, as the constant in a
/// log-hazard is. The integrator then moves to a point once and asks for a whole line of shifts of the level. A term
/// without a level is only ever given shifts of 0. In its level a term must be analytic within pi / 2 of the real axis,
/// as exp(-exp(c)) is.
class term {
 public:
  term() = default;
  term(const term&) = delete;
  term& operator=(const term&) = delete;
  virtual ~term() = default;

  /// Whether l is concave in the random effects, for the subjects now loaded.
  [[nodiscard]] virtual bool is_concave() const = 0;

  /// A term can fall like a wall as some quantity rises, as survival does with the log-hazard at the end of follow-up.
  /// This is that quantity's derivative in a predictor, or 0 if there is none.
  [[nodiscard]] virtual block steepness(Index predictor) const = 0;

  /// The next nodes have little weight, so in each lane a term's own error may be this many times its tolerance.
  virtual void relax(const block& /*factor*/) {}

  /// Appends the points of a segment of the predictors at which l has a kink or a jump, for the subject in one lane.
  virtual void append_breakpoints(Index /*lane*/, const line_segment& /*segment*/,
                                  list<line_breakpoint>& /*breakpoints*/) {}

  virtual void move_to(slice<const block> predictors, derivatives wanted) = 0;

  /// Adds to sums[j] the value at the level plus `common` plus line[j]. The functions below are at those nodes.
  virtual void add_values(const level_shift& common, slice<const level_shift> line, slice<block> sums) = 0;

  /// The derivative in one predictor, at each node.
  virtual void gradient(Index predictor, slice<block> at_nodes) const = 0;

  /// The sum over the nodes of weights[j] times the second derivatives, as a packed triangle.
  virtual void weighted_curvature(slice<const block> weights, slice<block> sums) const = 0;
};

}  // namespace jointhaz::detail
