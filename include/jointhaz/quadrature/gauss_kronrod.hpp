// The adaptive Gauss-Kronrod policy.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "jointhaz/quadrature/infinite_range.hpp"
#include "jointhaz/quadrature/panel.hpp"

namespace jointhaz {

/// The most panels that one adaptive integral may add to those that its breakpoints make.
inline constexpr std::size_t max_subdivisions = 5000;

namespace detail {

/// Bisects panels, by evaluate(lo, hi), until their total error is within the tolerance, and returns the total.
/// Each sweep splits every panel that holds more than an equal share of half the error allowed. A panel that is well
/// within the tolerance on its own is settled, and is not looked at again, so that a deep search is not quadratic.
template <scalar T, scalar Time, class Evaluate>
panel_total<T> refine(std::vector<panel<T, Time>>& panels, const Evaluate& evaluate, const real_t<T>& tolerance) {
  using std::log;
  using Real = real_t<T>;
  static_assert(check_not_taped<T>());
  const std::size_t limit = panels.size() + max_subdivisions;
  panel_total<T> settled;
  std::size_t first_open = 0;
  while (true) {
    for (std::size_t i = first_open; i < panels.size(); ++i) {
      if (!(2 * panels[i].error <= tolerance * panels[i].size)) continue;
      settled.add(panels[i]);
      std::swap(panels[i], panels[first_open++]);
    }
    panel_total<T> total = settled;
    for (std::size_t i = first_open; i < panels.size(); ++i) total.add(panels[i]);
    if (!is_finite(total.exponent) && !is_nan(total.exponent)) return total;
    // Out of range only the logarithm can be read, and it can be no better than its own rounding.
    const Real rounding = magnitude(total.exponent) > exp_range<T>() ? Real{64 * epsilon<T>()} : Real{0};
    const Real allowed = std::max<Real>(tolerance, rounding * magnitude(total.exponent)) * total.size;
    if (total.error <= allowed) return total;

    const std::size_t count = panels.size();
    const Real log_share = log(allowed / static_cast<Real>(2 * (count - first_open))) + total.exponent;
    for (std::size_t i = first_open; i < count && panels.size() < limit; ++i) {
      const Time lo = panels[i].lo;
      const Time hi = panels[i].hi;
      const Real excess = log(panels[i].error) + panels[i].exponent - log_share;
      // A halving gains at most about six digits, so a panel that lacks more is quartered at once.
      const std::size_t parts = excess > 16 ? 4 : 2;
      const auto end = [&](std::size_t k) { return end_of_part(lo, hi, k, parts); };
      if (!(excess >= 0 && primal(lo) < primal(end(1)) && primal(end(parts - 1)) < primal(hi))) continue;
      panels[i] = evaluate(lo, end(1));
      for (std::size_t k = 1; k < parts; ++k) panels.push_back(evaluate(end(k), end(k + 1)));
    }
    if (panels.size() == count) {
      fail<convergence_error>("gauss_kronrod", "the relative error is still ", Real{total.error / total.size},
                              ", above the tolerance ", tolerance, ", after ", count,
                              " panels; declare any jumps as breakpoints, or ask for less");
    }
  }
}

/// Whether the total is 0, or so small that the rounding of its logarithm would excuse any error. The integrand may
/// then have faded before the first sample.
template <scalar T>
[[nodiscard]] bool has_vanished(const panel_total<T>& total) {
  return total.exponent * epsilon<T>() < -1;
}

/// Panels of [from, to] that are graded from the earliest time that an integral up to infinity would sample.
template <class F, scalar Time, class Evaluate>
[[nodiscard, gnu::cold]] auto panels_at_every_scale(const F& f, const Time& from, const Time& to,
                                                    const Evaluate& evaluate) {
  using std::ldexp;
  using Real = real_t<Time>;
  std::vector<decltype(evaluate(from, to))> panels;
  const auto add = [&](const Time& lo, const Time& hi) { panels.push_back(evaluate(lo, hi)); };
  const Real earliest = ldexp(Real{1}, -searched_octaves<Real>);
  const bool starts_earlier = primal(from) < earliest && earliest < primal(to);
  if (starts_earlier) for_each_panel(f, F::singular, from, Time(earliest), add);
  for_each_panel(f, true, starts_earlier ? Time(earliest) : from, to, add);
  return panels;
}

}  // namespace detail

/// Adaptive quadrature with a Points-point rule on each panel. It meets its tolerance or throws convergence_error.
template <std::size_t Points = 21>
class gauss_kronrod {
 public:
  /// The tolerance follows the number type: 1e-10 in double, as many units of rounding in wider types, 1e-4 in float.
  constexpr gauss_kronrod() = default;

  explicit gauss_kronrod(double relative_tolerance)
      : tolerance_{detail::require_positive("gauss_kronrod", "relative_tolerance", relative_tolerance)} {}

  template <scalar Real = double>
  [[nodiscard]] Real tolerance() const {
    if (tolerance_ > 0) return static_cast<Real>(tolerance_);
    const Real in_proportion = detail::epsilon<Real>() * static_cast<Real>(1e-10 / detail::epsilon<double>());
    return std::min(in_proportion, static_cast<Real>(1e-4));
  }

  template <class F, scalar Time>
  [[nodiscard]] integral<detail::integral_scalar_t<F, Time>> integrate(const F& f, const Time& from,
                                                                       const Time& to) const {
    using T = detail::integral_scalar_t<F, Time>;
    const Time last = detail::finite_end(f, from, to);
    if (!detail::is_finite(last)) return {scaled<T>::infinite()};
    if (primal(to) == 0) return {};
    std::vector<detail::panel<T, Time>> panels;
    std::size_t evaluated = 0;
    const detail::panel_total<T> total = partition(f, from, last, panels, evaluated);
    return total.result(evaluated * detail::kronrod_rule<real_t<T>, Points>::samples);
  }

  /// The ends of the panels on which the tolerance is met, in order, for a finite interval.
  template <class F, scalar Time>
  [[nodiscard]] std::vector<Time> panel_ends(const F& f, const Time& from, const Time& to) const {
    std::vector<detail::panel<detail::integral_scalar_t<F, Time>, Time>> panels;
    std::size_t evaluated = 0;
    partition(f, from, to, panels, evaluated);
    std::vector<Time> ends{to};
    for (const auto& part : panels) {
      if (part.hi < to) ends.push_back(part.hi);
    }
    std::sort(ends.begin(), ends.end());
    return ends;
  }

 private:
  /// Leaves `panels` empty, and so allocates nothing, when one panel is enough.
  template <class F, scalar T, scalar Time>
  detail::panel_total<T> partition(const F& f, const Time& from, const Time& to,
                                   std::vector<detail::panel<T, Time>>& panels, std::size_t& evaluated) const {
    const auto allowed = tolerance<real_t<T>>();
    if (allowed < detail::epsilon<T>()) {
      detail::fail<convergence_error>("gauss_kronrod", "the tolerance ", allowed, " is finer than the number type");
    }
    const auto evaluate = [&](const Time& lo, const Time& hi) {
      ++evaluated;
      return detail::integrate_panel<Points>(f, lo, hi);
    };
    detail::panel_total<T> total;
    detail::for_each_panel(f, F::singular, from, to, [&](const Time& lo, const Time& hi) {
      const auto part = evaluate(lo, hi);
      total.add(part);
      if (panels.empty() && primal(hi) == primal(to) && part.error <= allowed * part.size) return;
      if (panels.empty()) panels.reserve(16);
      panels.push_back(part);
    });
    if (!(total.error <= allowed * total.size)) total = detail::refine(panels, evaluate, allowed);
    if (detail::has_vanished(total)) [[unlikely]] {
      panels = detail::panels_at_every_scale(f, from, to, evaluate);
      total = detail::refine(panels, evaluate, allowed);
    }
    return total;
  }

  double tolerance_ = 0;
};

namespace detail {

/// A policy that has a tolerance to meet.
template <class P>
concept adaptive_policy = requires(const P& policy) { policy.template tolerance<double>(); };

}  // namespace detail
}  // namespace jointhaz
