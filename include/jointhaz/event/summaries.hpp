// Integrals over the survival curve.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "jointhaz/event/inversion.hpp"
#include "jointhaz/hazard/hazard_integrand.hpp"
#include "jointhaz/quadrature/gauss_kronrod.hpp"

namespace jointhaz {
namespace detail {

/// `to`, or the earlier time at which S(t) / S(from) can no longer matter. An integral over the survivors stops there,
/// since a model need not be integrable at times that nobody lives to see.
template <hazard_model M, scalar Time>
[[nodiscard]] Time end_of_survivors(const M& model, const Time& from, const Time& to) {
  using Real = real_t<Time>;
  const Real hopeless = std::min<Real>(exp_range<Time>(), 12 * std::numeric_limits<Real>::digits);
  const Real last = time_to_reach(model, hopeless, primal(from), primal(to));
  return last < primal(to) ? Time(last) : to;
}

/// The model's breakpoints in [from, to], with enough more to resolve the derivatives that an R hides.
template <scalar R>
class resolving_breakpoints {
  using Real = real_t<R>;

 public:
  template <hazard_model M>
  resolving_breakpoints(const M& model, const Real& from, const Real& to) {
    add(model, from, to);
  }

  [[nodiscard]] Real next_breakpoint(const Real& t) const { return first_after(cuts_, t); }

 private:
  template <hazard_model M>
  void add(const M& model, const Real& from, const Real& to) {
    if constexpr (requires { M::causes; }) {
      model.for_each_cause([&](const auto& cause) { this->add(cause, from, to); });
    } else {
      findings found;
      const examination<R> how{
          from, is_finite(to) ? to : from, gauss_kronrod<>{}.tolerance<Real>(), nested_blind_panels, false, &found};
      for_each_smooth_piece(examined_smooth_part(model, how), from, to,
                            [&](const Real& lo, const Real& /*hi*/) { insert_cut(cuts_, lo); });
    }
  }

  std::vector<Real> cuts_;
};

/// Where to split an integral over the survivors.
template <hazard_model M, scalar Time>
[[nodiscard]] decltype(auto) survivors_breakpoints(const M& model, const Time& from, const Time& end) {
  if constexpr (hides_partials<result_t<M, Time>>) {
    return resolving_breakpoints<result_t<M, Time>>{model, primal(from), primal(end)};
  } else {
    return model;
  }
}

/// The integral over [from, end] of an integrand that carries the factor S(t) / S(from).
template <class F, scalar Time>
[[nodiscard]] auto integrate_over_survivors(const F& integrand, const Time& from, const Time& end) {
  using std::log;
  using Real = real_t<Time>;
  if (primal(from) > 0 || primal(end) == 0) return gauss_kronrod<>{}.integrate(integrand, from, end).estimate;

  // S has a fractional power of t at 0. With t = first x^4 that is smooth enough for a panel or two.
  const Real cut = std::min<Real>(integrand.next_breakpoint(Real{0}), is_finite(end) ? primal(end) : Real{1});
  const Time first = cut < primal(end) ? Time(cut) : end;
  using R = integral_scalar_t<F, Time>;
  const auto power = as<R>(integrand.power);
  const auto stretched = [&](const Real& x) -> R {
    const auto smooth = as<R>(integrand.log_smooth_part(Time(first * Real{x * x * x * x})));
    return F::singular ? smooth : R(smooth + Real{log(4 * x * x * x)});
  };
  const smooth_everywhere unbroken;
  scaled<R> sum;
  if constexpr (F::singular) {
    sum =
        gauss_kronrod<>{}.integrate(make_integrand(R(power * Real{4}), stretched, unbroken), Real{0}, Real{1}).estimate;
  } else {
    sum = gauss_kronrod<>{}.integrate(make_integrand(stretched, unbroken), Real{0}, Real{1}).estimate;
  }
  sum = sum.times_exp(R(power * operand<R>(Time(log(first)))));
  return cut < primal(end) ? sum + gauss_kronrod<>{}.integrate(integrand, first, end).estimate : sum;
}

}  // namespace detail

/// E[min(T, horizon)], the area under S up to the horizon. An infinite horizon gives the mean.
template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> restricted_mean(const M& model, const T& horizon) {
  using Time = detail::time_type<M, T>;
  const auto start = detail::as<Time>(0);
  const Time end = detail::end_of_survivors(
      model, start, detail::as<Time>(detail::require_non_negative("restricted_mean", "horizon", horizon)));
  const auto log_s = [&](const Time& t) { return log_survival(model, t); };
  return detail::integrate_over_survivors(make_integrand(log_s, detail::survivors_breakpoints(model, start, end)),
                                          start, end)
      .value();
}

}  // namespace jointhaz
