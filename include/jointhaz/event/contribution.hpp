// One subject's factor in the likelihood, conditional on the marker.
#pragma once

#include <type_traits>

#include "jointhaz/event/distribution.hpp"
#include "jointhaz/event/observation.hpp"

namespace jointhaz {

/// -H(entry, time), plus log h(time) for an event, or log(1 - exp(-H(time, upper))) for an interval.
template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> log_contribution(const M& model, const observation<T>& seen) {
  using R = result_t<M, T>;
  constexpr const char* who = "contribution";
  const R survived = detail::hazard_over(who, model, seen.entry(), seen.time()).value();
  if (seen.kind() == censoring::right) return -survived;
  return detail::log_density_from(survived, [&] {
    return seen.kind() == censoring::none
               ? detail::checked_log_hazard(who, model, seen.time())
               : detail::log_one_minus_exp_negative(detail::hazard_over(who, model, seen.time(), seen.upper()));
  });
}

/// f(t) for an event, S(t) for right censoring, S(lower) - S(upper) for an interval; over S(entry) if delayed.
template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> contribution(const M& model, const observation<T>& seen) {
  return detail::saturating_exp(log_contribution(model, seen));
}

template <hazard_model M, scalar T, class Delta>
  requires std::is_arithmetic_v<Delta>
[[nodiscard]] result_t<M, T> log_contribution(const M& model, const T& time, Delta delta) {
  return log_contribution(model, observation<detail::time_type<M, T>>{time, delta});
}

/// f(time)^delta S(time)^(1 - delta).
template <hazard_model M, scalar T, class Delta>
  requires std::is_arithmetic_v<Delta>
[[nodiscard]] result_t<M, T> contribution(const M& model, const T& time, Delta delta) {
  return detail::saturating_exp(log_contribution(model, time, delta));
}

}  // namespace jointhaz
