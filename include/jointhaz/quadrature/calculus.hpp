// The numerical integral and derivative of a function of either sign, each to near rounding.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

#include "jointhaz/quadrature/gauss_kronrod.hpp"

namespace jointhaz::detail {

inline constexpr std::size_t calculus_points = 21;

/// Tight enough that the result can itself be an integrand at the default tolerance.
template <scalar T>
[[nodiscard]] real_t<T> calculus_tolerance() {
  return 256 * epsilon<T>();
}

/// Panels of [from, to] that resolve the function, and their total, relative to the integral of its size.
template <scalar T, class Function, class Breakpoints, scalar Time>
panel_total<T> resolve(const Function& function, const Breakpoints& breakpoints, const Time& from, const Time& to,
                       const real_t<T>& tolerance, std::vector<panel<T, Time>>& panels) {
  using Real = real_t<T>;
  const auto& rule = kronrod_rule<Real, calculus_points>::get();
  const auto evaluate = [&](const Time& lo, const Time& hi) {
    const auto f = sample<T>(rule, function, lo, hi);
    using std::sqrt;
    const Real width = primal(hi) - primal(lo);
    Real size{0};
    for (std::size_t j = 0; j < f.size(); ++j) size += rule.weights[j] * magnitude(f[j]);
    const T sum = dot(rule.weights, f) * operand<T>(Time(hi - lo));
    if (!is_finite(size)) return panel<T, Time>{lo, hi, sum, Real{0}, Real{1}, Real{0}};
    // Rounding moves each node by about epsilon t, and no narrower panel can remove the error that this makes.
    // That excuses only a small error, so that a pole is still refused.
    const auto [least, most] =
        std::minmax_element(f.begin(), f.end(), [](const T& a, const T& b) { return primal(a) < primal(b); });
    const Real noise = 8 * epsilon<T>() * static_cast<Real>(primal(hi)) * (primal(*most) - primal(*least));
    const Real excused = std::min<Real>(noise, sqrt(epsilon<T>()) * width * size);
    const Real error = std::max<Real>(width * sampling_error(rule, f, false) - excused, Real{0});
    return panel<T, Time>{lo, hi, sum, Real{0}, Real{width * size}, error};
  };
  for_each_panel(breakpoints, false, from, to,
                 [&](const Time& lo, const Time& hi) { panels.push_back(evaluate(lo, hi)); });
  return refine(panels, evaluate, tolerance);
}

template <scalar T, class Function, class Breakpoints, scalar Time>
[[nodiscard]] T numerical_integral(const Function& function, const Breakpoints& breakpoints, const Time& to) {
  std::vector<panel<T, Time>> panels;
  return resolve<T>(function, breakpoints, as<Time>(0), to, calculus_tolerance<T>(), panels).sum;
}

/// The same up to each of several times, covering the way from 0 once. What is behind stays as one panel, so that a
/// short step is held to the tolerance of the whole and not to its own.
template <class Function, class Breakpoints, std::size_t N>
[[nodiscard]] std::array<double, N> numerical_integrals(const Function& function, const Breakpoints& breakpoints,
                                                        const std::array<double, N>& to) {
  std::array<std::size_t, N> order;
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return to[a] < to[b]; });
  std::array<double, N> integrals;
  std::vector<panel<double, double>> panels{{}};
  for (const std::size_t j : order) {
    if (const double reached = panels.front().hi; to[j] > reached) {
      const auto total = resolve<double>(function, breakpoints, reached, to[j], calculus_tolerance<double>(), panels);
      panels = {{0, to[j], total.sum, total.exponent, total.size, 0}};
    }
    integrals[j] = panels.front().sum;
  }
  return integrals;
}

/// The derivative at t of the interpolant on the widest window that resolves the function. Windows come from one
/// binary grid, cut at breakpoints, so nearby times share a polynomial and the result is smooth enough to integrate.
template <scalar T, class Function, class Breakpoints, scalar Time>
[[nodiscard]] T numerical_derivative(const Function& function, const Breakpoints& breakpoints, const Time& t) {
  using std::floor, std::frexp, std::ldexp;
  using Real = real_t<T>;
  const auto& rule = kronrod_rule<Real, calculus_points>::get();
  static_assert(check_not_taped<T>());
  const auto at = static_cast<Real>(primal(t));
  int octave = 0;
  frexp(std::max(at, Real{512}), &octave);

  for (Real width = ldexp(Real{1}, octave); width > 1024 * epsilon<T>() * at; width /= 2) {
    Real lo = floor(at / width) * width;
    const Real hi = std::min<Real>(lo + width, next_breakpoint(breakpoints, at));
    while (next_breakpoint(breakpoints, lo) <= at) lo = next_breakpoint(breakpoints, lo);
    const auto f = sample<T>(rule, function, lo, hi);
    Real size{0};
    for (const T& x : f) size += magnitude(x) / static_cast<Real>(f.size());
    if (!is_finite(size) || !(sampling_error(rule, f, false) <= calculus_tolerance<T>() * size)) continue;

    // P'_(k+1) = P'_(k-1) + (2k + 1) P_k, beside Legendre's own recurrence.
    const Time x = (t - lo) * Real{2 / (hi - lo)} - Real{1};
    std::array<Time, 2> p{as<Time>(1), x};
    std::array<Time, 2> dp{as<Time>(0), as<Time>(1)};
    T value = dot(rule.legendre[0], f);
    auto slope = as<T>(0);
    for (std::size_t k = 1; k < calculus_points; ++k) {
      const auto n = static_cast<Real>(k);
      const T coefficient = dot(rule.legendre[k], f);
      value += T(coefficient * operand<T>(p[1]));
      slope += T(coefficient * operand<T>(dp[1]));
      dp = {dp[1], Time(dp[0] + p[1] * Real{2 * n + 1})};
      p = {p[1], Time((x * p[1] * Real{2 * n + 1} - p[0] * n) / Real{n + 1})};
    }
    // A wide window can step over a narrow feature, but then it misses the function at t.
    const Real miss = magnitude(primal(value) - static_cast<Real>(primal(function(at))));
    if (miss <= 16 * calculus_tolerance<T>() * size) return slope * Real{2 / (hi - lo)};
  }
  fail<convergence_error>("slope_of", "the marker has no slope that can be resolved at t = ", at);
}

}  // namespace jointhaz::detail
