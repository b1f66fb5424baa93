// The generalised gamma baseline, in Prentice's form.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/baseline/location_scale.hpp"
#include "jointhaz/baseline/power_exponential.hpp"

namespace jointhaz {
namespace detail {

/// W = log(X / a) / q, where X has the gamma distribution of shape a = 1 / q^2. Its log-density is a constant less
/// (exp(q w) - 1 - q w) / q^2, which passes smoothly through the normal at q = 0.
template <scalar T>
class standard_log_gamma {
 public:
  /// The constant is what makes the two tails sum to 1, so no number type needs an lgamma.
  explicit standard_log_gamma(const T& q) : q_{q} {
    using std::log;
    const Real square = primal(q) * primal(q);
    if (3 * square > 2) split_ = log(3 * square / 2) / primal(q);  // X = 1.5, from where its fraction converges fast.
    const auto w = as<T>(split_);
    const scaled<T> both = scaled<T>{as<T>(1), log_ratio(w, true)} + scaled<T>{as<T>(1), log_ratio(w, false)};
    log_constant_ = fall(q, w) - both.log();
  }

  [[nodiscard]] const T& q() const { return q_; }
  [[nodiscard]] const T& log_constant() const { return log_constant_; }

  template <scalar R>
  [[nodiscard]] smaller_tail<R> at(const R& w) const {
    const bool is_upper = primal(w) > split_;
    return {is_upper, R(as<R>(log_constant_) - fall(as<R>(q_), w)), log_ratio(w, is_upper)};
  }

 private:
  using Real = real_t<T>;

  /// Below this |q| the incomplete gamma function would take some 10 / |q| terms.
  static constexpr double nearly_normal = 0.1;

  /// (exp(q w) - 1 - q w) / q^2.
  template <scalar R>
  [[nodiscard]] static R fall(const R& q, const R& w) {
    const R x = q * w;
    if (magnitude(x) > 1) return R(R(saturating_exp(x) - x) - real_t<R>{1}) / R(q * q);
    auto term = as<R>(0.5);
    R sum = term;
    convergence<R> series;
    for (real_t<R> n{3}; !series.reached(magnitude(term), magnitude(sum)); ++n) {
      term *= R(x / n);
      sum += term;
    }
    return R(w * w) * sum;
  }

  /// The logarithm of a tail's probability over the density at its end.
  template <scalar R>
  [[nodiscard]] R log_ratio(const R& w, bool is_upper) const {
    using std::log;
    const auto q = as<R>(q_);
    if (magnitude(q) < nearly_normal) return is_upper ? log_ratio_near_normal(q, w) : log_ratio_near_normal<R>(-q, -w);
    const R a = real_t<R>{1} / R(q * q);
    const R log_size = log(primal(q) > 0 ? q : R(-q));
    const R log_x = R(q * w) - R(log_size * real_t<R>{2});
    const R x = saturating_exp(log_x);
    const bool x_is_above = is_upper == (primal(q) > 0);
    if (magnitude(log_x) > exp_range<R>() / 2) return x_is_above ? R(-log_x - log_size) : log_size;
    const power_exponential<R> gamma{a, as<R>(-1)};
    const R log_power = a * R(log(x));
    if (x_is_above) return gamma.integral(x, R(infinity<R>())).times_exp(R(-log_power)).log() + log_size;
    return gamma.integral(as<R>(0), x).times_exp(R(x - log_power)).log() + log_size;
  }

  /// For w >= 0, the integral over u > 0 of the density at w + u over that at w, up to where it is lost in rounding.
  template <scalar R>
  [[nodiscard]] static R log_ratio_near_normal(const R& q, const R& w) {
    using std::log, std::sqrt;
    using Plain = real_t<R>;
    const R x = q * w;
    if (primal(x) > exp_range<R>() / 2) return R(log(q)) - x;
    const R bend = saturating_exp(x);
    const R slope = magnitude(x) <= 1 ? R(w * exprel(x)) : R(R(bend - Plain{1}) / q);
    const auto log_height = [&](const Plain& u) -> R { return -R(R(slope * u) + R(bend * fall(q, as<R>(u)))); };
    const Plain depth = 8 - log(epsilon<R>());
    Plain end = depth / (primal(slope) + sqrt(depth * primal(bend) / 2));
    while (primal(log_height(end)) > -depth) end *= Plain{1.25};
    const auto over_unit = [&](const Plain& share) { return log_height(Plain{share * end}); };
    const auto area = gauss_kronrod<61>{}.integrate(make_integrand(over_unit, smooth_everywhere{}), Plain{0}, Plain{1});
    return area.estimate.log() + Plain{log(end)};
  }

  T q_;
  Real split_{0};  // The w that divides the tails.
  T log_constant_;
};

}  // namespace detail

/// log T = mu + sigma W, as flexsurv's gengamma. Q = 1 is a Weibull, Q = 0 a log-normal and Q = sigma a gamma.
template <scalar T = double>
class generalised_gamma {
 public:
  using scalar_type = T;
  using own_rule = detail::weight_function;

  /// @throws std::domain_error unless sigma > 0, |q| <= 100 and all are finite.
  template <scalar Mu, scalar Sigma, scalar Q>
  generalised_gamma(const Mu& mu, const Sigma& sigma, const Q& q)
      : form_{detail::require_finite(who, "mu", detail::as<T>(mu)), detail::as<T>(sigma),
              detail::logarithm(who, "sigma", detail::as<T>(sigma)),
              detail::standard_log_gamma<T>{checked_shape(detail::as<T>(q))}} {}

  [[nodiscard]] const T& mu() const { return form_.location; }
  [[nodiscard]] const T& sigma() const { return form_.scale; }
  [[nodiscard]] const T& q() const { return form_.standard.q(); }

  /// For Q > 0, H0 starts as t^(1 / (sigma Q)). That power is declared only where the hazard is infinite at 0.
  [[nodiscard]] T power() const {
    const T inverse = sigma() * q();
    return primal(inverse) > 1 ? T(real_t<T>{1} / inverse) : detail::as<T>(1);
  }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_smooth_part(const Time& t) const {
    using std::log;
    using R = promote_t<T, Time>;
    const auto p = detail::as<R>(power());
    if (primal(t) > 0) return R(form_.log_hazard(t) - R(log(p))) - R(R(p - real_t<R>{1}) * detail::log_time<R>(t));
    if (primal(sigma()) * primal(q()) < 1) return R(-detail::infinity<R>());
    const T level = T(form_.standard.log_constant() + T(real_t<T>{1} / T(q() * q()))) + T(log(q()));
    return detail::as<R>(T(level - T(mu() * power())));
  }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_hazard(const Time& t) const {
    if (primal(t) > 0) return form_.log_hazard(t);
    return detail::log_hazard_at_zero(detail::as<promote_t<T, Time>>(power()), log_smooth_part(t));
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<T, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    return form_.cumulative_hazard(from, to);
  }

 private:
  static constexpr const char* who = "generalised_gamma";

  /// One tail is taken from the other, which loses about 10 Q^2 units of rounding.
  [[nodiscard]] static T checked_shape(const T& q) {
    if (!(detail::magnitude(q) <= 100)) detail::fail(who, "Q must be from -100 to 100, got ", primal(q));
    return q;
  }

  detail::location_scale<T, detail::standard_log_gamma<T>> form_;
};

template <scalar Mu, scalar Sigma, scalar Q>
  requires detail::guided<Mu>
generalised_gamma(const Mu&, const Sigma&, const Q&) -> generalised_gamma<promote_t<Mu, Sigma, Q>>;

template <scalar T>
inline constexpr bool detail::built_in<generalised_gamma<T>> = true;

}  // namespace jointhaz
