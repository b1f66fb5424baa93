// The vectorised integral for curved markers and for baselines with knots.
//
// Between knots the hazard is t^(rho - 1) times the exponential of a polynomial. That solves a linear differential
// equation, so each of its Taylor coefficients is a few multiplications from those before, and a whole step costs one
// exponential where a quadrature rule would take one for each node. Each lane chooses its own steps.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

#include "jointhaz/detail/simd/elementary.hpp"
#include "jointhaz/detail/simd/piece_exponent.hpp"

namespace jointhaz::detail {

/// Without `Derivatives` it gives only H.
template <bool Derivatives>
class taylor_kernel {
 public:
  /// A series ends when its last few terms, of which the first is 1, add up to less than `negligible`.
  taylor_kernel(const hazard_form& form, double negligible)
      : form_{form}, rho_{form.baseline.rho()}, negligible_{negligible} {
    for (std::size_t n = 0; n < table_size; ++n) uniform_[n] = n % 2 == 0 ? reciprocals[n + 1] : 0;
    if (!form.baseline.has_power()) return;
    using series = beta_series<table_size>;
    const series beta{rho_};
    centre_ = beta.centre();
    radius_ = std::max(centre_, 1 - centre_);
    if constexpr (Derivatives) beta_by_log_rho_ = beta.by_log_rho(rho_);
    double factor = 1;  // n! / radius^n
    for (std::size_t n = 0; n < table_size; factor *= static_cast<double>(++n) / radius_) {
      beta_[n] = beta.moments()[n] * factor;
      if constexpr (Derivatives) beta_by_log_rho_[n] *= factor;
    }
  }

  /// Fills the columns. A lane that would take too many steps has `unfinished` in column 0.
  [[gnu::noinline]] void integrate(depth wanted, const subject_terms& subjects, const block& from, const block& to,
                                   std::span<block> out) const {
    set_zero(out);
    const double last = largest_of(to);
    for (double start = smallest_of(from); start < last;) {
      const double end = std::min(form_.next_breakpoint(start), last);
      const block lo = clamped(from, start, end);
      const block hi = larger(smaller(to, end), lo);
      if (any(hi > lo)) integrate_piece(wanted, piece_exponent{form_, subjects, start}, lo, hi, out);
      start = end;
    }
  }

 private:
  static constexpr std::size_t max_terms = 72;
  static constexpr std::size_t table_size = max_terms + 2 * (std::size_t{max_degree} + 1);
  static constexpr double max_variation = 5;  // Of the exponent within a step: more would cancel and converge slowly.
  static constexpr double max_width = 0.6;    // The half-width over the middle: the series' ratio, when t has a power.

  using table = std::array<double, table_size>;

  /// A series' terms, after enough zeros for the recurrence to look back at.
  class series_terms {
   public:
    block& operator[](std::size_t n) { return terms_[n + max_degree + 1]; }
    const block& operator[](std::size_t n) const { return terms_[n + max_degree + 1]; }

    void start(double first, std::size_t history) {
      set_zero(std::span{terms_}.subspan(max_degree + 1 - history, history));
      (*this)[0] = first;
    }

   private:
    std::array<block, max_degree + 1 + max_terms> terms_;
  };

  static constexpr auto reciprocals = [] {
    std::array<double, table_size + 1> result{};
    for (std::size_t n = 1; n < result.size(); ++n) result[n] = 1 / static_cast<double>(n);
    return result;
  }();

  /// One step of each lane, with t = middle + half v, and the exponent as a polynomial p in v.
  struct step_shape {
    block width;
    block middle;
    block half;
    block w;  // half / middle where t has a power, which is then (1 + w v)^(rho - 1).
    block_polynomial p;
  };

  void integrate_piece(depth wanted, const piece_exponent& exponent, block lo, const block& hi,
                       std::span<block> out) const {
    if (form_.baseline.has_power() && exponent.start == 0) {
      const block room = select(lo > 0, 0.0, hi);
      if (any(room > 0)) lo += step(wanted, true, exponent, lo, room, out);
    }
    for (int steps = 0; any(hi > lo); ++steps) {
      // A step costs the whole block about an eighth of what finishing one subject alone does.
      if (steps > 8 && steps > std::min(8 * sum_of(indicator(hi > lo)), 100.0)) {
        out[0] = select(hi > lo, unfinished, out[0]);
        return;
      }
      const block room = hi - lo;
      const block width = step(wanted, false, exponent, lo, room, out);
      lo = select(width < room, smaller(lo + width, hi), hi);
    }
  }

  /// Shortens the step of each lane until the exponent varies little within it. From 0 the power is in the weights,
  /// and the expansion is about their mean.
  void shape_step(bool origin, const piece_exponent& exponent, const block& lo, step_shape& s) const {
    const bool powered = !origin && form_.baseline.has_power();
    if (powered) s.width = smaller(s.width, lo * (2 * max_width / (1 - max_width)));
    for (int attempt = 0; attempt < 8; ++attempt) {
      const block to_middle = (origin ? centre_ : 0.5) * s.width;
      s.middle = lo + to_middle;
      s.half = (origin ? radius_ : 0.5) * s.width;
      s.w = powered ? s.half / larger(s.middle, 1e-300) : 0.0;
      const std::span<block> p = std::span{s.p}.first(exponent.order);
      for (std::size_t k = 0; k < p.size(); ++k) p[k] = exponent.coefficients[k];
      shift_origin(p, (lo - exponent.start) + to_middle);
      block power = s.half;
      block variation = std::abs(rho_ - 1) * square(s.w);
      if (p.size() == 1) s.p[1] = 0.0;
      for (std::size_t k = 1; k < p.size(); ++k, power *= s.half) {
        p[k] *= power;
        if (k > 1) variation += static_cast<double>(k) * absolute(p[k]);
      }
      variation += absolute(s.p[1] + (rho_ - 1) * s.w);
      const lane_mask too_long = variation > max_variation;
      if (!any(too_long) || attempt == 7) return;
      s.width *= select(too_long, (0.9 * max_variation) / variation, 1.0);
    }
  }

  /// y_(n+1) from (1 + w v) y' = q(v) y + source. The length of q is 2, 4 or more. The newest term comes
  /// last, since the next must wait for it.
  [[gnu::always_inline]] static void next_term(std::span<const block> q, const block& w, std::size_t n, block source,
                                               series_terms& y) {
    const block* last = &y[n];
    if (q.size() > 2) {
      for (std::size_t k = 4; k < q.size(); ++k) source = multiply_add(q[k], *(last - k), source);
      source = multiply_add(q[2], last[-2], multiply_add(q[3], last[-3], source));
    }
    source = multiply_add(q[1], last[-1], source);
    y[n + 1] = multiply_add(multiply_add(-static_cast<double>(n), w, q[0]), last[0], source) * reciprocals[n + 1];
  }

  /// The Taylor series of y = (1 + w v)^(rho - 1) exp(p(v) - p(0)), and of y log(1 + w v) if `logs` is given.
  /// Returns the number of terms, and leaves in `rest` the size of the last few.
  std::size_t expand(const step_shape& s, std::size_t order, bool powered, series_terms& y, series_terms* logs,
                     block& rest) const {
    const std::size_t length = std::max<std::size_t>(order, 2) - (powered ? 0 : 1);
    block_polynomial all;
    const std::span<block> q = std::span{all}.first(length <= 2 ? 2 : std::max<std::size_t>(length, 4));
    set_zero(q.subspan(length));
    q[0] = s.p[1] + (rho_ - 1) * s.w;
    for (std::size_t k = 1; k < length; ++k) {
      q[k] = static_cast<double>(k) * s.w * s.p[k];
      if (k + 1 < order) q[k] += static_cast<double>(k + 1) * s.p[k + 1];
    }
    y.start(1, q.size());
    if (logs != nullptr) logs->start(0, q.size());
    for (std::size_t n = 1;; ++n) {
      next_term(q, s.w, n - 1, 0.0, y);
      if (logs != nullptr) next_term(q, s.w, n - 1, s.w * y[n - 1], *logs);
      if (n % 4 != 3 || n < 11) continue;
      rest = absolute(y[n]) + absolute(y[n - 1]);
      if (n + 1 < max_terms && any(rest > negligible_)) continue;
      if (logs != nullptr) rest += absolute((*logs)[n]) + absolute((*logs)[n - 1]);
      for (std::size_t k = 2; k < length; ++k) rest += absolute(y[n - k]);
      if (n + 1 == max_terms || !any(rest > negligible_)) return n + 1;
    }
  }

  /// The sum of y_n weights[n + power]. Off the origin every odd weight is 0.
  [[nodiscard]] static block weigh(bool origin, const series_terms& y, std::size_t terms, const table& weights,
                                   std::size_t power) {
    block sum = 0.0;
    const std::size_t stride = origin ? 1 : 2;
    for (std::size_t n = terms + (origin ? 0 : power % 2); n >= 2 * stride;) {
      n -= 2 * stride;
      sum += multiply_add(weights[n + power], y[n], weights[n + stride + power] * y[n + stride]);
    }
    return sum;
  }

  /// Turns the moments of v into those of t - origin.
  static void moments_about(double origin, const step_shape& s, std::span<const block> of_v, std::span<block> moments) {
    const block offset = s.middle - origin;
    block power = 1.0;
    for (std::size_t k = 0; k < moments.size(); ++k, power *= s.half) moments[k] = of_v[k] * power;
    for (std::size_t done = 1; done < moments.size(); ++done) {
      for (std::size_t k = moments.size() - 1; k >= done; --k) moments[k] += offset * moments[k - 1];
    }
  }

  /// Integrates from `lo` over as much of `room` as each lane can take at once, and returns how much that was.
  /// With `origin` the step is from 0, under a power of t.
  [[gnu::noinline]] block step(depth wanted, bool origin, const piece_exponent& exponent, const block& lo,
                               const block& room, std::span<block> out) const {
    const bool derivatives = Derivatives && wanted != depth::value;
    const bool powered = !origin && form_.baseline.has_power();
    step_shape s;
    s.width = room;
    shape_step(origin, exponent, lo, s);
    series_terms y;
    series_terms logs;
    block rest;
    const std::size_t terms = expand(s, exponent.order, powered, y, powered && derivatives ? &logs : nullptr, rest);

    // Each lane's scale, and a mark on those for which it or the series cannot be trusted.
    const block open = indicator(s.width > 0);
    const block reference = (origin ? s.width : s.middle) * open + (1 - open);
    const block log_power = form_.baseline.has_power() ? rho_ * lane_log(reference) : 0.0;
    const block log_scale = (s.p[0] + log_power) * open;
    const lane_mask trusted = (rest <= negligible_) & (absolute(log_scale) <= 600) & (reference > 1e-290);
    const block measure = origin ? open : powered ? 2 * rho_ * s.w : s.width;
    const block scale = select(trusted, lane_exp(log_scale) * measure, unfinished);

    const table& weights = origin ? beta_ : uniform_;
    std::array<block, 2 * max_degree + 1> of_v;
    of_v[0] = scale * weigh(origin, y, terms, weights, 0);
    out[0] += of_v[0];
    if (!derivatives) return s.width;

    const std::size_t baseline_order = form_.baseline.functions().order();
    const std::size_t marker_order = (form_.markers->order() - 1) * static_cast<std::size_t>(wanted) + 1;
    for (std::size_t k = 1; k < std::max(baseline_order, marker_order); ++k) {
      of_v[k] = scale * weigh(origin, y, terms, weights, k);
    }
    std::array<block, 2 * max_degree + 1> moments;
    moments_about(exponent.in_baseline.origin, s, of_v, std::span{moments}.first(baseline_order));
    add_baseline_moments(form_, exponent.in_baseline.piece, moments, out);
    moments_about(exponent.in_markers.origin, s, of_v, std::span{moments}.first(marker_order));
    add_marker_moments(form_, exponent.in_markers.piece, moments, out);
    if (wanted == depth::hessian) add_pair_moments(form_, exponent.in_markers.piece, moments, out);
    if (origin) {
      out[form_.power_column()] += log_power * of_v[0] + scale * weigh(true, y, terms, beta_by_log_rho_, 0);
    } else if (powered) {
      out[form_.power_column()] += (1 + log_power) * of_v[0] + rho_ * scale * weigh(false, logs, terms, uniform_, 0);
    }
    return s.width;
  }

  const hazard_form& form_;
  double rho_;
  double negligible_;
  double centre_ = 0.5;
  double radius_ = 0.5;
  table uniform_;  // The moments of v when it is uniform on [-1, 1],
  table beta_;     // and when it is (X - centre) / radius for X ~ Beta(rho, 1).
  table beta_by_log_rho_;
};

}  // namespace jointhaz::detail
