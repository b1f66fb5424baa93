// The fixed-cost Gauss-Kronrod policy.
#pragma once

#include <cstddef>

#include "jointhaz/quadrature/infinite_range.hpp"
#include "jointhaz/quadrature/panel.hpp"

namespace jointhaz {

/// Quadrature whose nodes depend on the interval and its breakpoints alone, so that its cost is known and its
/// result is smooth in the parameters. It reports its error and never acts on it. Each of the adaptive policy's
/// first panels is cut into `Panels` equal ones.
template <std::size_t Points = 21, std::size_t Panels = 1>
struct fixed_gauss_kronrod {
  static_assert(Panels >= 1, "a rule needs at least one panel");

  template <class F, scalar Time>
  [[nodiscard]] integral<detail::integral_scalar_t<F, Time>> integrate(const F& f, const Time& from,
                                                                       const Time& to) const {
    using T = detail::integral_scalar_t<F, Time>;
    using Real = real_t<T>;
    const Time last = detail::finite_end(f, from, to);
    if (!detail::is_finite(last)) return {scaled<T>::infinite()};
    if (primal(to) == 0) return {};
    detail::panel_total<T> total;
    std::size_t evaluations = 0;
    detail::for_each_panel(f, F::singular, from, last, [&](const Time& lo, const Time& hi) {
      const auto end = [&](std::size_t k) { return detail::end_of_part(lo, hi, k, Panels); };
      for (std::size_t k = 0; k < Panels; ++k) total.add(detail::integrate_panel<Points>(f, end(k), end(k + 1)));
      evaluations += Panels * detail::kronrod_rule<Real, Points>::samples;
    });
    if (primal(total.sum) < 0) {
      detail::fail<convergence_error>("fixed_gauss_kronrod", "the integrand is too steep for ", evaluations, " nodes");
    }
    return total.result(evaluations);
  }
};

}  // namespace jointhaz
