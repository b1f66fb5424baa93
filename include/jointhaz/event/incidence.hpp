// Probabilities and contributions of one cause among competing risks.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/event/contribution.hpp"
#include "jointhaz/event/summaries.hpp"
#include "jointhaz/hazard/competing_risks.hpp"
#include "jointhaz/hazard/hazard_integrand.hpp"

namespace jointhaz {
namespace detail {

/// A density that rises and falls within the last few digits of `end` would pass between the nodes of any rule.
template <hazard_model M, scalar Real>
void require_gradual_end(const M& model, const Real& from, const Real& end, const Real& to) {
  using std::cbrt;
  const auto over = [&](const Real& lo, const Real& hi) {
    return primal(hazard_over("cumulative_incidence", model, lo, hi).value());
  };
  const Real small = cbrt(epsilon<Real>());
  const Real reach = small * small * end;
  const Real sudden =
      is_finite(end) ? over(std::max<Real>(from, end - reach), std::min<Real>(to, end + reach)) : Real{0};
  if (sudden > small && !(sudden < small * over(from, end))) {
    fail<convergence_error>("cumulative_incidence", "the survival falls too suddenly at t = ", end,
                            " to be divided among the causes");
  }
}

/// The integral of h_cause(u) S(u) / S(from) over [from, to].
template <hazard_model... Causes, scalar Time>
[[nodiscard]] auto incidence(const competing_risks<Causes...>& model, int cause, const Time& from, const Time& to) {
  using R = result_t<competing_risks<Causes...>, Time>;
  return model.template with_cause<scaled<R>>(cause, [&](const auto& hazard) {
    const auto log_smooth = [&](const Time& t) {
      return log_density_from(hazard_over("cumulative_incidence", model, from, t).value(),
                              [&] { return log_smooth_hazard(hazard, t); });
    };
    if (!is_finite(from)) return scaled<R>{};
    const Time end = end_of_survivors(model, from, to);
    require_consistent_origin(hazard, primal(from), primal(end));
    require_gradual_end(model, primal(from), primal(end), primal(to));
    return integrate_over_survivors(integrand_like(hazard, log_smooth, survivors_breakpoints(model, from, end)), from,
                                    end);
  });
}

}  // namespace detail

/// P(T <= to, and of this cause | T > from).
template <hazard_model... Causes, scalar From, scalar To>
[[nodiscard]] auto cumulative_incidence(const competing_risks<Causes...>& model, int cause, const From& from,
                                        const To& to) {
  using Time = detail::time_type<competing_risks<Causes...>, From, To>;
  detail::require_interval("cumulative_incidence", "from", detail::as<Time>(from), "to", detail::as<Time>(to));
  return detail::incidence(model, cause, detail::as<Time>(from), detail::as<Time>(to)).value();
}

/// P(T <= t, and of this cause). Over all causes these sum to 1 with the survival.
template <hazard_model... Causes, scalar T>
[[nodiscard]] auto cumulative_incidence(const competing_risks<Causes...>& model, int cause, const T& t) {
  return cumulative_incidence(model, cause, 0, t);
}

/// As for any model, but with the event's cause known. A right-censored subject has cause 0.
template <hazard_model... Causes, scalar T>
[[nodiscard]] auto log_contribution(const competing_risks<Causes...>& model, const observation<T>& seen, int cause) {
  using R = result_t<competing_risks<Causes...>, T>;
  using Time = detail::time_type<competing_risks<Causes...>, T>;
  const R survived = detail::hazard_over("contribution", model, seen.entry(), seen.time()).value();
  if (seen.kind() == censoring::right) {
    if (cause != 0) detail::fail("contribution", "cause must be 0 for a right-censored subject, got ", cause);
    return R(-survived);
  }
  return detail::log_density_from(survived, [&] {
    if (seen.kind() == censoring::interval) {
      return detail::incidence(model, cause, detail::as<Time>(seen.time()), detail::as<Time>(seen.upper())).log();
    }
    return model.template with_cause<R>(cause,
                                        [&](const auto& h) { return detail::as<R>(log_hazard(h, seen.time())); });
  });
}

template <hazard_model... Causes, scalar T>
[[nodiscard]] auto contribution(const competing_risks<Causes...>& model, const observation<T>& seen, int cause) {
  return detail::saturating_exp(log_contribution(model, seen, cause));
}

}  // namespace jointhaz
