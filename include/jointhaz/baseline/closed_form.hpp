// What the baselines share whose H0(0, t) has a closed form, while its integral with a marker has none.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <vector>

#include "jointhaz/core/built_in.hpp"
#include "jointhaz/core/elementary.hpp"
#include "jointhaz/quadrature/gauss_kronrod.hpp"

namespace jointhaz::detail {

template <scalar R, scalar Time>
[[nodiscard]] R log_time(const Time& t) {
  using std::log;
  const auto time = operand<R>(t);
  return as<R>(plain_t<decltype(time)>(log(time)));
}

/// log h at t = 0, where h is like power t^(power - 1) exp(level).
template <scalar R>
[[nodiscard]] R log_hazard_at_zero(const R& power, const R& level) {
  return primal(power) == 1 ? level : R(primal(power) < 1 ? infinity<R>() : -infinity<R>());
}

/// from_zero(to) - from_zero(from). Where that would lose more than six bits, the hazard is integrated instead.
template <scalar R, class Baseline, scalar Time, class FromZero>
[[nodiscard]] scaled<R> hazard_between(const Baseline& baseline, const Time& from, const Time& to,
                                       const FromZero& from_zero) {
  if (primal(to) == 0) return {};
  if (!is_finite(to)) return scaled<R>::infinite();
  scaled<R> whole = from_zero(to);
  if (primal(from) == 0 || !is_finite(whole.exponent)) return whole;
  scaled<R> rest = whole - from_zero(from);
  if (64 * primal(rest.factor) >= primal(whole.factor)) return rest;
  const auto log_hazard = [&](const Time& t) { return baseline.log_hazard(t); };
  return gauss_kronrod<>{}.integrate(make_integrand(log_hazard, baseline), from, to).estimate;
}

/// As a baseline's `own_rule`, it has the default policy take the baseline as the weight function of its rule (product
/// integration). The marker is then sampled as if the baseline were constant, whatever that does at 0 or at its knots.
class weight_function {
 public:
  /// The integral of h0(t) exp(log_factor(t)) over a finite range.
  template <scalar R, class Baseline, class LogFactor, class Breakpoints, scalar Time>
  [[nodiscard]] static integral<R> integrate_under(const Baseline& baseline, const LogFactor& log_factor,
                                                   const Breakpoints& breakpoints, const Time& from, const Time& to) {
    if (primal(to) == 0) return {};
    std::size_t evaluations = 0;
    const auto evaluate = [&](const Time& lo, const Time& hi) {
      evaluations += kronrod_rule<real_t<R>, points>::samples;
      return weighted_panel<R>(baseline, log_factor, lo, hi);
    };
    std::vector<panel<R, Time>> panels;
    for_each_panel(breakpoints, false, from, to,
                   [&](const Time& lo, const Time& hi) { panels.push_back(evaluate(lo, hi)); });
    const auto tolerance = gauss_kronrod<>{}.tolerance<real_t<R>>();
    panel_total<R> total = refine(panels, evaluate, tolerance);
    if (has_vanished(total)) [[unlikely]] {
      panels = panels_at_every_scale(make_integrand(log_factor, breakpoints), from, to, evaluate);
      total = refine(panels, evaluate, tolerance);
    }
    return total.result(evaluations);
  }

 private:
  static constexpr std::size_t points = 21;       // For the marker,
  static constexpr std::size_t fine_points = 61;  // and for each smooth piece of the baseline.

  /// sum_k c_k (P_k(y) - P_k(-1)) at each y.
  template <scalar R, scalar Time, std::size_t N>
  [[nodiscard]] static std::array<R, N> rise_of_series(const std::array<R, points>& c, const std::array<Time, N>& y) {
    using Real = real_t<Time>;
    std::array<R, N> sum;
    std::array<Time, N> last;
    std::array<Time, N> now = y;
    sum.fill(as<R>(0));
    last.fill(as<Time>(1));
    for (std::size_t k = 1; k < points; ++k) {
      const Real at_start{k % 2 == 0 ? 1.0F : -1.0F};
      const Real share = static_cast<Real>(k) / static_cast<Real>(k + 1);
      for (std::size_t j = 0; j < N; ++j) {
        sum[j] += R(c[k] * operand<R>(Time(now[j] - at_start)));
        const Time product = y[j] * now[j];
        const Time next = product + Time(Time(product - last[j]) * share);
        last[j] = now[j];
        now[j] = next;
      }
    }
    return sum;
  }

  /// With p the polynomial through the samples, the integral is p(lo) H0(lo, hi) plus that of h0 (p - p(lo)). The first
  /// is a closed form. The second vanishes at lo, and t = a + (b - a) x^4 makes it smooth in x on each piece [a, b].
  template <scalar R, class Baseline, class LogFactor, scalar Time>
  [[nodiscard, gnu::noinline]] static panel<R, Time> weighted_panel(const Baseline& baseline,
                                                                    const LogFactor& log_factor, const Time& lo,
                                                                    const Time& hi) {
    using Real = real_t<R>;
    const auto& rule = kronrod_rule<Real, points>::get();
    const auto& fine = kronrod_rule<Real, fine_points>::get();
    auto f = sample<R>(rule, log_factor, lo, hi);
    const Real peak = exponentiate_below_peak(f);
    const auto whole = baseline.cumulative_hazard(lo, hi).times_exp(as<R>(0));
    const Real log_whole = primal(whole.log());
    if (!is_finite(Real{peak + log_whole})) {
      return {lo, hi, as<R>(1), is_finite(peak) ? log_whole : peak, Real{1}, Real{0}};
    }

    std::array<R, points> c;
    auto first = as<R>(0);
    for (std::size_t k = 0; k < points; ++k) {
      c[k] = dot(rule.legendre[k], f);
      first += k % 2 == 0 ? c[k] : R(-c[k]);
    }
    R sum = first * whole.times_exp(Real{-log_whole}).value();
    Real error = sampling_error(rule, f, true);
    for_each_smooth_piece(baseline, lo, hi, [&](const Time& a, const Time& b) {
      using std::log;
      constexpr std::size_t padded = kronrod_rule<Real, fine_points>::padded;
      std::array<Time, padded> y;
      for (std::size_t j = 0; j < padded; ++j) {
        const Real square = fine.nodes[j] * fine.nodes[j];
        y[j] = Time(b - a) * static_cast<real_t<Time>>(square * square);
      }
      const std::array<Time, padded> after = y;
      for (Time& x : y) x = Time(Time(Time(a - lo) + x) / Time(hi - lo)) * real_t<Time>{2} - real_t<Time>{1};
      std::array<R, padded> heights = rise_of_series(c, y);
      const R log_scale = log_time<R>(Time(b - a)) - log_whole;
      for (std::size_t j = 0; j < padded; ++j) {
        const Time t = a + after[j];
        const Real stretch = 4 * fine.nodes[j] * fine.nodes[j] * fine.nodes[j];
        heights[j] *=
            primal(t) > 0 ? R(saturating_exp(R(as<R>(baseline.log_hazard(t)) + log_scale)) * stretch) : as<R>(0);
      }
      sum += dot(fine.weights, heights);
      error += sampling_error(fine, heights, false);
    });
    return {lo, hi, sum, Real{peak + log_whole}, magnitude(sum), error};
  }
};

template <class Baseline>
concept closed_form_baseline = built_in<Baseline> && std::same_as<typename Baseline::own_rule, weight_function>;

}  // namespace jointhaz::detail
