// One application of a Kronrod rule, and the first division of an interval into panels.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "jointhaz/core/array_math.hpp"
#include "jointhaz/core/checks.hpp"
#include "jointhaz/quadrature/integrand.hpp"
#include "jointhaz/quadrature/kronrod_rule.hpp"

namespace jointhaz::detail {

/// The integral over [lo, hi] is sum * exp(exponent). `size` and `error` are on the same scale as `sum`.
template <scalar T, scalar Time>
struct panel {
  Time lo;
  Time hi;
  T sum;
  real_t<T> exponent;
  real_t<T> size;
  real_t<T> error;
};

/// The error of a rule on f. For a dual it is that of the worst derivative, in proportion to the value: at a shape
/// of 1, or an association of 0, the value is resolved long before its derivatives are.
template <class Rule, scalar T, std::size_t N>
[[nodiscard]] real_t<T> sampling_error(const Rule& rule, const std::array<T, N>& f, bool singular) {
  using Real = real_t<T>;
  if constexpr (dual<T>) {
    std::vector<std::array<Real, N>> components;
    for (std::size_t j = 0; j < N; ++j) {
      std::size_t c = 0;
      visit_components(f[j], [&](const Real& x) {
        if (c == components.size()) components.emplace_back();
        components[c++][j] = x;
      });
    }
    const auto largest = [](const std::array<Real, N>& values) {
      Real size{0};
      for (const Real& x : values) size = std::max(size, magnitude(x));
      return size;
    };
    const Real value = largest(components.front());
    Real worst{0};
    for (const auto& component : components) {
      const Real size = std::max<Real>(largest(component), value / 1024);  // Below that it may be rounding alone.
      if (size > 0) worst = std::max<Real>(worst, rule.error(component, singular) / size);
    }
    return worst * value;
  } else {
    return rule.error(f, singular);
  }
}

/// function(t) at each node of the panel. The padding repeats a value, so that it changes no maximum.
template <scalar T, class Rule, class Function, scalar Time>
[[nodiscard]] inline auto sample(const Rule& rule, const Function& function, const Time& lo, const Time& hi) {
  typename Rule::template values<T> f;
  const Time width = hi - lo;
  // On a very narrow panel rounding could put a node on a breakpoint at either end, or just past it.
  using Real = real_t<Time>;
  const Real middle = primal(lo) + primal(width) / 2;
  const Real first = std::min<Real>(primal(lo) * (1 + 4 * epsilon<Real>()), middle);
  const Real last = std::max<Real>(primal(hi) * (1 - 4 * epsilon<Real>()), middle);
  if constexpr (std::same_as<T, double> && requires { f = function.template at_nodes<Rule::samples>(f); }) {
    as_eigen(f) = (lo + width * as_eigen(rule.nodes)).max(first).min(last);
    return function.template at_nodes<Rule::samples>(f);
  }
  for (std::size_t j = 0; j < Rule::samples; ++j) {
    Time t = lo + width * static_cast<Real>(rule.nodes[j]);
    if (primal(t) < first || primal(t) > last) t += Real{std::clamp(primal(t), first, last) - primal(t)};
    f[j] = as<T>(function(t));
  }
  for (std::size_t j = Rule::samples; j < Rule::padded; ++j) f[j] = f[Rule::samples / 2 - 1];
  return f;
}

/// Adds (power - 1) log(t / hi) at each node t of a panel that starts at `ratio` times hi.
template <class Rule, std::size_t N>
[[gnu::flatten]] inline void add_log_power(const Rule& rule, double power, double ratio,
                                           std::array<double, N>& exponents) {
  as_eigen(exponents) += (power - 1) * bounded_log(ratio + (1 - ratio) * as_eigen(rule.nodes));
}

template <class Rule, scalar T, scalar Time, std::size_t N>
  requires(!std::same_as<T, double>)
void add_log_power(const Rule& rule, const T& power, const Time& ratio, std::array<T, N>& exponents) {
  using std::log;
  const real_t<T> one{1};
  const T slope = power - one;
  for (std::size_t j = 0; j < N; ++j) {
    exponents[j] += T(slope * operand<T>(Time(log(ratio + (one - ratio) * rule.nodes[j]))));
  }
}

/// Replaces each x by exp(x - peak), and returns the peak: the largest x.
template <std::size_t N>
[[gnu::flatten]] inline double exponentiate_below_peak(std::array<double, N>& x) {
  const double peak = as_eigen(x).maxCoeff();
  as_eigen(x) = bounded_exp((as_eigen(x) - peak).max(-exp_range<double>() / 2));
  return peak;
}

template <scalar T, std::size_t N>
real_t<T> exponentiate_below_peak(std::array<T, N>& x) {
  real_t<T> peak = primal(x[0]);
  for (const T& entry : x) peak = std::max(peak, primal(entry));
  for (T& entry : x) entry = saturating_exp(T(entry - peak));
  return peak;
}

/// The integrand over [lo, hi]. On the panel that touches 0 the power goes into the weights, which is exact.
template <std::size_t Points, class F, scalar Time>
[[nodiscard, gnu::noinline]] auto integrate_panel(const F& integrand, const Time& lo, const Time& hi) {
  using std::exp, std::log;
  using T = integral_scalar_t<F, Time>;
  using Real = real_t<T>;
  const auto& rule = kronrod_rule<Real, Points>::get();
  const auto power = as<T>(integrand.power);
  const bool at_origin = F::singular && primal(lo) == 0;

  auto f = sample<T>(rule, integrand.log_smooth_part, lo, hi);
  if (F::singular && !at_origin) add_log_power(rule, power, Time(lo / hi), f);
  const Real peak = exponentiate_below_peak(f);
  if (!is_finite(peak)) return panel<T, Time>{lo, hi, as<T>(1), peak, Real{1}, Real{0}};

  T sum = at_origin ? dot(rule.power_weights(power), f) : dot(rule.weights, f);
  Real error = sampling_error(rule, f, at_origin);
  if (!at_origin) {
    const T length = power * operand<T>(Time((hi - lo) / hi));
    sum *= length;
    error *= primal(length);
  }
  const T log_scale = power * operand<T>(Time(log(hi)));
  if constexpr (dual<T>) sum *= T(exp(log_scale - primal(log_scale)));
  return panel<T, Time>{lo, hi, sum, peak + primal(log_scale), magnitude(sum), error};
}

/// The end of the k-th of `parts` equal parts of [lo, hi]. The last is hi exactly.
template <scalar Time>
[[nodiscard]] Time end_of_part(const Time& lo, const Time& hi, std::size_t k, std::size_t parts) {
  using Real = real_t<Time>;
  return k == parts ? hi : Time(lo + (hi - lo) * Real{static_cast<Real>(k) / static_cast<Real>(parts)});
}

/// No panel but the one at 0 ends later than this many times its start, when the integrand has a power of t.
/// The singularity then stays far enough from each panel for the rule and its error estimate to hold.
inline constexpr int max_panel_ratio = 4;

/// Whether all that happens early in [lo, hi] could lie before a rule's first sample, which in double is at 1e-11 of
/// the width. From 0 that is taken to be so beyond 2^33, or 270 years in seconds, and from a later start beyond 2^21
/// times that start or the unit of time. In float the limits are 2^15 and 2^9.
template <scalar Real>
[[nodiscard]] bool is_vast(const Real& lo, const Real& hi) {
  constexpr int digits = std::min(std::numeric_limits<Real>::digits, std::numeric_limits<double>::digits);
  constexpr auto from_zero = static_cast<double>(std::uint64_t{1} << (digits * 5 / 8));
  constexpr auto from_later = static_cast<double>(std::uint64_t{1} << (digits * 2 / 5));
  if (hi <= static_cast<Real>(from_later)) [[likely]]
    return false;
  return is_finite(hi) && hi > (lo == 0 ? static_cast<Real>(from_zero) : Real{lo * static_cast<Real>(from_later)});
}

/// Calls visit(lo, hi) on each of the first panels of [from, to]: split at breakpoints, and graded towards 0 if that
/// is asked for. A vast piece is always graded, from the unit of time on.
template <class F, scalar Time, class Visit>
void for_each_panel(const F& breakpoints, bool graded, const Time& from, const Time& to, Visit&& visit) {
  for_each_smooth_piece(breakpoints, from, to, [&](Time lo, const Time& hi) {
    const bool vast = is_vast<real_t<Time>>(primal(lo), primal(hi));
    while ((vast || (graded && primal(lo) > 0)) && max_panel_ratio * primal(lo) < primal(hi)) {
      const bool to_unit = primal(lo) == 0 || (!graded && primal(lo) < 1);
      const Time next = to_unit ? as<Time>(1) : Time(lo * static_cast<real_t<Time>>(max_panel_ratio - 1));
      visit(lo, next);
      lo = next;
    }
    visit(lo, hi);
  });
}

/// The sum of some panels, relative to exp(exponent).
template <scalar T>
struct panel_total {
  T sum = as<T>(0);
  real_t<T> exponent = -infinity<T>();
  real_t<T> size{0};
  real_t<T> error{0};

  template <scalar Time>
  void add(const panel<T, Time>& part) {
    using std::exp;
    if (part.exponent > exponent) {
      const real_t<T> shrink = size == 0 ? real_t<T>{0} : real_t<T>{exp(exponent - part.exponent)};
      sum = T(sum * shrink) + part.sum;
      size = size * shrink + part.size;
      error = error * shrink + part.error;
      exponent = part.exponent;
    } else if (is_finite(exponent)) {
      const real_t<T> share = exp(part.exponent - exponent);
      sum += T(part.sum * share);
      size += part.size * share;
      error += part.error * share;
    }
  }

  [[nodiscard]] integral<T> result(std::size_t evaluations) const {
    return {{sum, T(exponent)}, error == 0 ? error : real_t<T>{error / size}, evaluations};
  }
};

}  // namespace jointhaz::detail
