// The time at which the cumulative hazard, or the probability of an event, reaches a given value.
#pragma once

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>

#include "jointhaz/event/distribution.hpp"

namespace jointhaz {
namespace detail {

template <hazard_model M>
[[nodiscard]] std::optional<double> quick_inverse(const M& model, double target, double from) {
  if constexpr (requires { model.quick_inverse(target, from); }) {
    return model.quick_inverse(target, from);
  } else if constexpr (has_tilted_inverse<M>) {
    return model.tilted_inverse(0, from, std::log(target));
  } else {
    return std::nullopt;
  }
}

/// The first time by which H(from, t) reaches `target`, or infinity if it has not by `limit`.
///
/// Against the logarithm of the wait, log H is close to straight. So secant steps on those scales, slightly
/// lengthened, find a bracket in any unit of time, and TOMS 748 closes it in a few more.
template <hazard_model M, scalar Real>
[[nodiscard]] Real time_to_reach(const M& model, const Real& target, const Real& from, const Real& limit) {
  using std::exp, std::log;
  using limits = std::numeric_limits<Real>;
  if (target == 0) return from;
  if (!is_finite(target) || from == limit) return infinity<Real>();
  if constexpr (std::same_as<Real, double>) {
    if (const std::optional<Real> t = quick_inverse(model, target, from)) return *t <= limit ? *t : infinity<Real>();
  }

  const Real log_target = log(target);
  const auto excess_at = [&](const Real& t) {
    const Real log_h = primal(hazard_over("quantile", model, from, std::min(t, limit)).log());
    return std::clamp<Real>(log_h - log_target, -2 * exp_range<Real>(), 2 * exp_range<Real>());
  };
  const Real longest = std::min<Real>(limit - from, limits::max() / 2);
  Real wait = is_finite(limit) ? longest : std::max<Real>(Real{1}, from / 1024);
  Real excess = excess_at(from + wait);
  Real slope{1};
  Real max_growth{1.5};
  bool reachable = false;
  Real next_wait = wait;
  Real next_excess = excess;
  for (; excess != 0 && (next_excess > 0) == (excess > 0); max_growth *= Real{1.25}) {
    wait = next_wait;
    excess = next_excess;
    if (excess < 0 && wait >= longest) return infinity<Real>();
    if (excess > 0 && wait <= limits::min()) return from;
    if (excess < 0 && slope < static_cast<Real>(0.02) && !reachable) {  // Flattening out: the subject may be cured.
      reachable = excess_at(limit) > 0;
      if (!reachable) return infinity<Real>();
    }
    const Real secant = -excess / std::max(slope, static_cast<Real>(0.001)) * static_cast<Real>(1.05) +
                        (excess < 0 ? static_cast<Real>(0.01) : static_cast<Real>(-0.01));
    next_wait =
        std::clamp<Real>(wait * exp(std::clamp<Real>(secant, -8 * max_growth, max_growth)), limits::min(), longest);
    next_excess = excess_at(from + next_wait);
    slope = (next_excess - excess) / log(next_wait / wait);
  }
  if (excess == 0 || next_excess == 0) return std::min<Real>(from + (next_excess == 0 ? next_wait : wait), limit);

  const bool rose = next_wait > wait;
  const Real unit = rose ? wait : next_wait;
  const auto time_at = [&](const Real& log_wait) -> Real { return from + unit * exp(log_wait); };
  const auto excess_or_root = [&](const Real& log_wait) {
    const Real left = excess_at(time_at(log_wait));
    return magnitude(left) <= 2 * epsilon<Real>() * (1 + magnitude(log_target)) ? Real{0} : left;
  };
  const auto closed = [&](const Real& a, const Real& b) {
    return time_at(b) - time_at(a) <= 4 * epsilon<Real>() * (1 + b) * time_at(b);
  };
  const auto most_steps = 8 * static_cast<std::uintmax_t>(limits::digits);
  std::uintmax_t steps = most_steps;
  const auto [a, b] =
      boost::math::tools::toms748_solve(excess_or_root, Real{0}, magnitude(Real{log(next_wait / wait)}),
                                        rose ? excess : next_excess, rose ? next_excess : excess, closed, steps);
  if (steps >= most_steps) fail<convergence_error>("quantile", "found no time with a cumulative hazard of ", target);
  return std::min(time_at((a + b) / 2), limit);
}

/// Gives the root its derivatives by Newton steps, each of which doubles the number of orders that are right.
/// First order needs the model at a plain time only, so it works with markers that take nothing else.
template <hazard_model M, scalar R, scalar From>
[[nodiscard]] R differentiate_root(const M& model, const R& target, const From& from, const real_t<R>& root) {
  const auto step = [&](const auto& t) -> R {
    const R excess = as<R>(hazard_over("quantile", model, from, t).value()) - target;
    return R(excess - primal(excess)) / as<R>(hazard(model, t));
  };
  R t = root - step(root);
  if constexpr (1 < derivative_order<R>) {
    for (int right = 1; right < derivative_order<R>; right = 2 * right + 1) t -= step(t);
  }
  return t;
}

template <scalar Real>
const Real& checked_horizon(const char* who, const char* first, const Real& from, const Real& horizon) {
  require_interval(who, first, from, "horizon", horizon);
  return horizon;
}

}  // namespace detail

/// The time t at which H(from, t) = target, or infinity if the hazard fades before reaching it. With a horizon it
/// is also infinity if t would be later, and the model is not evaluated beyond that time.
template <hazard_model M, scalar Target, scalar From = int>
[[nodiscard]] result_t<M, Target, From> inverse_cumulative_hazard(
    const M& model, const Target& target, const From& from = 0,
    const real_t<result_t<M, Target, From>>& horizon = detail::infinity<result_t<M, Target, From>>()) {
  using R = result_t<M, Target, From>;
  using Real = real_t<R>;
  static_assert(detail::check_not_taped<R>());
  constexpr const char* who = "inverse_cumulative_hazard";
  detail::require_non_negative(who, "target", target);
  detail::require_finite_non_negative(who, "from", from);
  const auto start = static_cast<Real>(primal(from));
  const Real root = detail::time_to_reach(model, static_cast<Real>(primal(target)), start,
                                          detail::checked_horizon(who, "from", start, horizon));
  if constexpr (dual<R>) {
    if (root > 0 && detail::is_finite(root)) {
      return detail::differentiate_root(model, detail::as<R>(target), from, root);
    }
  }
  return R(root);
}

/// The time by which the event has probability p, or infinity if it has not by the horizon.
template <hazard_model M, scalar P>
[[nodiscard]] result_t<M, P> quantile(const M& model, const P& p,
                                      const real_t<result_t<M, P>>& horizon = detail::infinity<result_t<M, P>>()) {
  using Probability = detail::time_type<M, P>;
  if (!(primal(p) >= 0 && primal(p) <= 1)) detail::fail("quantile", "p must be from 0 to 1, got ", primal(p));
  detail::require_non_negative("quantile", "horizon", horizon);
  if (primal(p) == 1) return result_t<M, P>(detail::infinity<Probability>());
  return inverse_cumulative_hazard(model, Probability(-detail::log_one_plus(Probability(-detail::as<Probability>(p)))),
                                   0, horizon);
}

}  // namespace jointhaz
