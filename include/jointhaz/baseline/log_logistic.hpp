// The log-logistic baseline.
#pragma once

#include <cmath>

#include "jointhaz/baseline/closed_form.hpp"
#include "jointhaz/baseline/power_exponential.hpp"

namespace jointhaz {

/// S0(t) = 1 / (1 + (t / scale)^shape), so the scale is the median. Above a shape of 1 the hazard rises and then falls.
template <scalar T = double>
class log_logistic {
  static_assert(detail::check_not_taped<T>());

 public:
  using scalar_type = T;
  using own_rule = detail::weight_function;

  /// @throws std::domain_error unless both are positive and finite.
  template <scalar Shape, scalar Scale>
  log_logistic(const Shape& shape, const Scale& scale)
      : shape_{detail::require_positive("log_logistic", "shape", detail::as<T>(shape))},
        log_shape_{detail::logarithm("log_logistic", "shape", shape_)},
        log_scale_{detail::logarithm("log_logistic", "scale", detail::as<T>(scale))} {}

  [[nodiscard]] const T& shape() const { return shape_; }
  [[nodiscard]] T scale() const { return detail::saturating_exp(log_scale_); }
  [[nodiscard]] const T& power() const { return shape_; }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_smooth_part(const Time& t) const {
    using R = promote_t<T, Time>;
    const auto level = detail::as<R>(T(-shape_ * log_scale_));
    return primal(t) == 0 ? level : R(level - log_one_plus_exp(log_odds(detail::log_time<R>(t))));
  }

  /// h0 = shape F0(t) / t.
  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_hazard(const Time& t) const {
    using R = promote_t<T, Time>;
    if (primal(t) == 0) return detail::log_hazard_at_zero(detail::as<R>(shape_), log_smooth_part(t));
    const R x = detail::log_time<R>(t);
    return R(detail::as<R>(log_shape_) - x) - log_one_plus_exp(R(-log_odds(x)));
  }

  /// log(1 + gain), where the gain is the rise in the odds of an event times S0(from).
  template <scalar Time>
  [[nodiscard]] scaled<promote_t<T, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    using R = promote_t<T, Time>;
    if (primal(to) == 0) return {};
    if (!detail::is_finite(to)) return scaled<R>::infinite();
    scaled<R> gain{detail::as<R>(1), log_odds(detail::log_time<R>(to))};
    if (primal(from) > 0) {
      gain.factor = detail::one_minus_power_of_ratio(detail::as<R>(from), detail::as<R>(to), detail::as<R>(shape_));
      gain.exponent -= log_one_plus_exp(log_odds(detail::log_time<R>(from)));
    }
    const R value = gain.value();
    if (primal(value) < detail::epsilon<R>()) return gain;
    return {primal(value) < 1 ? detail::log_one_plus(value) : log_one_plus_exp(gain.log())};
  }

 private:
  template <scalar R>
  [[nodiscard]] R log_odds(const R& log_t) const {
    return R(log_t - detail::operand<R>(log_scale_)) * detail::operand<R>(shape_);
  }

  template <scalar R>
  [[nodiscard]] static R log_one_plus_exp(const R& z) {
    if (primal(z) < 0) return detail::log_one_plus(detail::saturating_exp(z));
    return z + detail::log_one_plus(detail::saturating_exp(R(-z)));
  }

  T shape_;
  T log_shape_;
  T log_scale_;
};

template <scalar Shape, scalar Scale>
  requires detail::guided<Shape>
log_logistic(const Shape&, const Scale&) -> log_logistic<promote_t<Shape, Scale>>;

template <scalar T>
inline constexpr bool detail::built_in<log_logistic<T>> = true;

}  // namespace jointhaz
