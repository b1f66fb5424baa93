// The log-contributions of a block of subjects, and their derivatives, for every kind of observation.
#pragma once

#include <cstddef>
#include <span>

#include "jointhaz/detail/simd/hazard_kernel.hpp"

namespace jointhaz::detail {

/// For an event within a window whose cumulative hazard is w: its probability, and the derivative of that
/// probability's logarithm in w. A lane with no window has 1 and 0.
struct window_terms {
  block probability;
  block slope;

  /// `open` is 1 in the lanes that have a window, and 0 in the others.
  window_terms(const block& w, const block& open)
      : probability{one_minus_exp_negative(larger(w, smallest_cumulative_hazard)) * open + (1 - open)},
        slope{open * floored_exp(-w) / probability} {}
};

/// The logarithm of each lane's probability of an event in its window. Adds the derivatives to `terms`.
template <depth Wanted, depth Deepest>
[[nodiscard, gnu::noinline, gnu::flatten]] block window_contributions(hazard_kernel<Deepest>& kernel,
                                                                      const outcomes& seen, std::span<block> terms,
                                                                      std::span<block> scratch) {
  const hazard_form& form = kernel.form();
  const block open = indicator(seen.upper.value() > seen.time.value());
  kernel.template integrate<Wanted>(seen.time, seen.upper, scratch);
  const block cumulative = clamped(scratch[0], smallest_cumulative_hazard, largest_cumulative_hazard);
  const window_terms window{cumulative, open};
  const lane_mask in_range = cumulative + (1 - open) > smallest_cumulative_hazard;
  const block result = select(in_range, lane_log(window.probability), unfinished);
  if constexpr (Wanted != depth::value) {
    terms[0] += window.slope * cumulative;
    for (std::size_t k = 1; k < terms.size(); ++k) terms[k] += window.slope * scratch[k];
  }
  if constexpr (Wanted == depth::hessian) {  // The slope's own derivative is -slope (1 + slope).
    for (std::size_t j = 0; j < form.coefficients(); ++j) {
      for (std::size_t k = 0; k < form.coefficients(); ++k) {
        terms[form.pair_column(j, k)] -=
            (window.slope * scratch[form.marker_column(j)]) * ((1 + window.slope) * scratch[form.marker_column(k)]);
      }
    }
  }
  return result;
}

/// Returns each lane's log-contribution; a lane that is not finite needs the scalar path. Unless only the value is
/// wanted, `terms` gets the derivatives in eta, the baseline's parameters and alpha c, in hazard_form's columns.
/// `scratch` is as long as `terms`.
template <depth Wanted, depth Deepest>
[[nodiscard, gnu::flatten]] inline block log_contributions(hazard_kernel<Deepest>& kernel,
                                                           const subject_terms& subjects, const outcomes& seen,
                                                           std::span<block> terms, std::span<block> scratch) {
  kernel.select(subjects);
  block result = kernel.template survive<Wanted>(seen, terms, scratch);
  if (!seen.upper.all_zero()) result += window_contributions<Wanted>(kernel, seen, terms, scratch);
  return result;
}

}  // namespace jointhaz::detail
