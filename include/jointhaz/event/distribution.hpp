// The distribution of the event time under any hazard model. Each is conditional on the model's marker.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "jointhaz/core/concepts.hpp"
#include "jointhaz/core/elementary.hpp"
#include "jointhaz/core/optional_members.hpp"
#include "jointhaz/quadrature/integrand.hpp"

namespace jointhaz {

/// What a function of a model and some times returns.
template <hazard_model M, scalar... Times>
using result_t = promote_t<scalar_of<M>, Times...>;

namespace detail {

/// A tape would keep a time in the piece, and the panels, in which it was recorded.
template <scalar... Times>
constexpr bool times_carry_derivatives() {
  static_assert(!(taped<Times> || ...), "on a replayed tape the times must be plain numbers, such as double");
  return (dual<Times> || ...);
}

/// The type in which a model is given its times: as precise as the result, and a dual only if the caller's was.
template <hazard_model M, scalar... Times>
using time_type =
    std::conditional_t<times_carry_derivatives<Times...>(), result_t<M, Times...>, real_t<result_t<M, Times...>>>;

/// The log-hazard as t grows without bound, read from three vast times.
template <scalar R, hazard_model M>
[[nodiscard, gnu::cold]] R limiting_log_hazard(const char* who, const M& model) {
  using std::cbrt, std::sqrt;
  using Real = real_t<R>;
  refuse_on_tape<R>(who, infinity<R>());
  const Real vast = std::numeric_limits<Real>::max() / 16;
  const Real early = primal(as<R>(model.log_hazard(Real{cbrt(vast)})));
  const Real middle = primal(as<R>(model.log_hazard(Real{sqrt(vast)})));
  if (!is_finite(middle) && !is_nan(middle)) return R(middle);
  auto last = as<R>(model.log_hazard(vast));
  if (primal(last) == middle) return last;
  if (early <= middle && middle < primal(last)) return R(infinity<R>());
  if (early >= middle && middle > primal(last)) return R(-infinity<R>());
  fail(who, "the hazard has no limit at t = inf");
}

template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> checked_log_hazard(const char* who, const M& model, const T& t) {
  using R = result_t<M, T>;
  if (!is_finite(require_non_negative(who, "t", t))) return limiting_log_hazard<R>(who, model);
  auto result = as<R>(model.log_hazard(as<time_type<M, T>>(t)));
  if (is_nan(result)) fail(who, "the model's log-hazard is nan at t = ", primal(t));
  return result;
}

/// The cumulative hazard over an interval that is known to be valid.
template <hazard_model M, scalar From, scalar To>
[[nodiscard]] inline scaled<result_t<M, From, To>> hazard_over(const char* who, const M& model, const From& from,
                                                               const To& to) {
  using R = result_t<M, From, To>;
  using Time = time_type<M, From, To>;
  static_assert(check_hazard_members<M>());
  if (!is_finite(from) || (!dual<Time> && primal(from) == primal(to))) return {};
  const auto h = to_scaled(model.cumulative_hazard(as<Time>(from), as<Time>(to)));
  if (!(primal(h.factor) >= 0) || is_nan(h.exponent)) {
    fail(who, "the model gives no cumulative hazard from ", primal(from), " to ", primal(to),
         ": it is negative or nan, or its terms overflow in opposite directions");
  }
  return {as<R>(h.factor), as<R>(h.exponent)};
}

template <hazard_model M, scalar T>
[[nodiscard]] inline auto checked_hazard_over(const char* who, const M& model, const T& t) {
  return hazard_over(who, model, 0, require_non_negative(who, "t", t));
}

template <hazard_model M, scalar From, scalar To>
[[nodiscard]] inline auto checked_hazard_over(const char* who, const M& model, const From& from, const To& to) {
  using Time = time_type<M, From, To>;
  require_interval(who, "from", as<Time>(from), "to", as<Time>(to));
  return hazard_over(who, model, from, to);
}

/// log h - H. Where H has overflowed it outweighs any h.
template <scalar R, class LogHazard>
[[nodiscard]] R log_density_from(const R& cumulative, const LogHazard& log_hazard) {
  return is_finite(cumulative) ? R(as<R>(log_hazard()) - cumulative) : R(-infinity<R>());
}

template <scalar R>
[[nodiscard]] R probability_from(const scaled<R>& cumulative) {
  return -exp_minus_one(R(-cumulative.value()));
}

}  // namespace detail

template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> log_hazard(const M& model, const T& t) {
  return detail::checked_log_hazard("log_hazard", model, t);
}

/// h(t), a rate in 1/time.
template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> hazard(const M& model, const T& t) {
  return detail::saturating_exp(detail::checked_log_hazard("hazard", model, t));
}

/// H(0, t).
template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> cumulative_hazard(const M& model, const T& t) {
  return detail::checked_hazard_over("cumulative_hazard", model, t).value();
}

/// H(from, to), exact however narrow the interval.
template <hazard_model M, scalar From, scalar To>
[[nodiscard]] result_t<M, From, To> cumulative_hazard(const M& model, const From& from, const To& to) {
  return detail::checked_hazard_over("cumulative_hazard", model, from, to).value();
}

template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> log_cumulative_hazard(const M& model, const T& t) {
  return detail::checked_hazard_over("log_cumulative_hazard", model, t).log();
}

template <hazard_model M, scalar From, scalar To>
[[nodiscard]] result_t<M, From, To> log_cumulative_hazard(const M& model, const From& from, const To& to) {
  return detail::checked_hazard_over("log_cumulative_hazard", model, from, to).log();
}

/// H(from, to) with its error estimate and count of evaluations. A closed form reports zero for both.
template <hazard_model M, scalar From, scalar To>
[[nodiscard]] integral<result_t<M, From, To>> integrate_hazard(const M& model, const From& from, const To& to) {
  if constexpr (requires { requires !M::has_closed_form; }) {
    using Time = detail::time_type<M, From, To>;
    detail::require_interval("integrate_hazard", "from", detail::as<Time>(from), "to", detail::as<Time>(to));
    if (!detail::is_finite(from)) return {};
    return model.integrate(detail::as<Time>(from), detail::as<Time>(to));
  } else {
    return {detail::checked_hazard_over("integrate_hazard", model, from, to)};
  }
}

template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> log_survival(const M& model, const T& t) {
  return -detail::checked_hazard_over("log_survival", model, t).value();
}

/// S(t) = P(T > t).
template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> survival(const M& model, const T& t) {
  return detail::saturating_exp(result_t<M, T>(-detail::checked_hazard_over("survival", model, t).value()));
}

template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> log_cdf(const M& model, const T& t) {
  return detail::log_one_minus_exp_negative(detail::checked_hazard_over("log_cdf", model, t));
}

/// P(T <= t).
template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> cdf(const M& model, const T& t) {
  return detail::probability_from(detail::checked_hazard_over("cdf", model, t));
}

template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> log_density(const M& model, const T& t) {
  if (primal(t) == detail::infinity<T>()) return result_t<M, T>(-detail::infinity<result_t<M, T>>());
  return detail::log_density_from(detail::checked_hazard_over("density", model, t).value(),
                                  [&] { return detail::checked_log_hazard("density", model, t); });
}

/// f(t) = h(t) S(t), in 1/time: a density, not a probability.
template <hazard_model M, scalar T>
[[nodiscard]] result_t<M, T> density(const M& model, const T& t) {
  return detail::saturating_exp(log_density(model, t));
}

/// P(T > to | T > from).
template <hazard_model M, scalar From, scalar To>
[[nodiscard]] result_t<M, From, To> conditional_survival(const M& model, const From& from, const To& to) {
  using R = result_t<M, From, To>;
  return detail::saturating_exp(R(-detail::checked_hazard_over("conditional_survival", model, from, to).value()));
}

/// P(T <= to | T > from).
template <hazard_model M, scalar From, scalar To>
[[nodiscard]] result_t<M, From, To> event_probability(const M& model, const From& from, const To& to) {
  return detail::probability_from(detail::checked_hazard_over("event_probability", model, from, to));
}

}  // namespace jointhaz
