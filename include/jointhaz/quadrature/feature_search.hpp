// Finds the pulses of a function that nobody declared, and that can lie between the nodes of a rule.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

#include "jointhaz/core/breakpoints.hpp"

namespace jointhaz::detail {

/// The search samples a range at this many even steps, so it meets any pulse that lasts a thousandth of it.
inline constexpr int search_steps = 1024;

/// On a panel of this many steps the nodes of a rule, of 15 points or more, are less than a step apart.
inline constexpr int steps_in_panel = 8;

/// Reads the samples that quadrature takes anyway for a sign that a function is not smooth: a flat stretch, or a jump.
template <scalar Real>
class sample_watch {
 public:
  sample_watch(const Real& from, const Real& to) : from_{from}, to_{to} {}

  /// The time within which a smooth function cannot cross all its values. It shrinks towards 0, where a power of t can.
  [[nodiscard]] Real step_at(const Real& t) const { return std::min<Real>(t, to_ - from_) / search_steps; }

  /// Stands for `count` samples, among which there is no such sign.
  void pass_over(const Real& value, std::size_t count) {
    least_ = std::min(least_, value);
    most_ = std::max(most_, value);
    seen_ += count;
  }

  /// Whether this sample, with those before it, shows such a sign.
  [[nodiscard]] bool is_suspicious(const Real& t, const Real& value) {
    if (!(from_ < t && t < to_)) return false;
    if (seen_ > 0 && value == value_) {  // Two equal values may lie on either side of a peak; three are flat.
      return ++repeats_ >= 2 && magnitude(Real{t - time_}) * search_steps > to_ - from_;
    }
    pass_over(value, 1);
    const bool jumps = seen_ > samples_for_spread &&
                       magnitude(Real{value - value_}) * step_at(t) > (most_ - least_) * magnitude(Real{t - time_});
    time_ = t;
    value_ = value;
    repeats_ = 0;
    return jumps;
  }

 private:
  static constexpr std::size_t samples_for_spread = 32;  // More than one panel's.

  Real from_;
  Real to_;
  Real time_{0};  // When the latest value was first seen.
  Real value_ = std::numeric_limits<Real>::quiet_NaN();
  Real least_ = infinity<Real>();
  Real most_ = -infinity<Real>();
  std::size_t seen_ = 0;
  int repeats_ = 0;
};

template <scalar Real>
struct sampled_value {
  Real time;
  Real value;
};

/// Halves the interval between two samples for as long as one half holds most of the change. Returns whether that led
/// to neighbouring times, which are then the two sides of a jump.
template <class Function, scalar Real>
bool close_in_on_jump(const Function& function, sampled_value<Real>& before, sampled_value<Real>& after) {
  for (int halving = 0; halving < std::numeric_limits<Real>::digits; ++halving) {
    const Real t = before.time + (after.time - before.time) / 2;
    if (!(before.time < t && t < after.time)) break;
    const sampled_value<Real> middle{t, function(t)};
    const Real early = magnitude(Real{middle.value - before.value});
    const Real late = magnitude(Real{after.value - middle.value});
    if (early <= 3 * late && late <= 3 * early) return false;
    (middle.value == before.value || early < late ? before : after) = middle;
  }
  return true;
}

/// Keeps the cuts in order, and each once.
template <scalar Real>
[[gnu::noinline]] void insert_cut(std::vector<Real>& cuts, const Real& t) {
  const auto place = std::lower_bound(cuts.begin(), cuts.end(), t);
  if (place == cuts.end() || *place != t) cuts.insert(place, t);
}

/// Times at which to cut [from, to], so that a rule sees every pulse that lasts a step: each jump that is not among the
/// declared breakpoints, and the ends of a narrow panel wherever the function changes in another way.
template <class Function, class Breakpoints, scalar Real>
[[nodiscard, gnu::noinline]] std::vector<Real> search_for_cuts(const Function& function, const Breakpoints& declared,
                                                               const Real& from, const Real& to) {
  const Real step = (to - from) / search_steps;
  const auto time_at = [&](double steps) -> Real { return from + step * static_cast<Real>(steps); };
  std::vector<Real> cuts;
  sampled_value<Real> last{time_at(0.5), function(time_at(0.5))};
  for (int k = 1; k < search_steps; ++k) {
    const sampled_value<Real> next{time_at(k + 0.5), function(time_at(k + 0.5))};
    if (next.value != last.value) {
      sampled_value<Real> before = last;
      sampled_value<Real> after = next;
      const bool jumps = close_in_on_jump(function, before, after);
      const Real rounding = 4 * epsilon<Real>() * after.time;
      if (jumps && next_breakpoint(declared, std::max<Real>(from, before.time - rounding)) > after.time + rounding) {
        insert_cut(cuts, after.time);
      }
      if (!(jumps && before.value == last.value && after.value == next.value)) {
        const int first = k - k % steps_in_panel;
        insert_cut(cuts, time_at(first));
        insert_cut(cuts, time_at(first + steps_in_panel));
      }
    }
    last = next;
  }
  return cuts;
}

}  // namespace jointhaz::detail
