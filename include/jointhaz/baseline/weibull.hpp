// The Weibull baseline.
#pragma once

#include <cmath>
#include <concepts>
#include <optional>
#include <type_traits>

#include "jointhaz/baseline/centred_series.hpp"
#include "jointhaz/baseline/power_exponential.hpp"
#include "jointhaz/baseline/weibull_inverse.hpp"
#include "jointhaz/core/concepts.hpp"

namespace jointhaz {
namespace detail {

struct no_series {
  explicit no_series(const auto& /*rho*/) {}
};

struct from_logarithm {};

/// H(0, to) - H(0, from) keeps all but two bits while the second is at most this share of the first.
inline constexpr double max_cancellation = 0.75;

}  // namespace detail

/// h0(t) = lambda rho t^(rho - 1), so H0(t) = lambda t^rho. lambda is in time^-rho. rho = 1 is the exponential.
template <scalar T = double>
class weibull {
 public:
  using scalar_type = T;

  /// @throws std::domain_error unless both are positive and finite.
  template <scalar Lambda, scalar Rho>
  weibull(const Lambda& lambda, const Rho& rho)
      : weibull{detail::from_logarithm{}, detail::logarithm("weibull", "lambda", detail::as<T>(lambda)),
                detail::as<T>(rho)} {}

  /// Reaches rates that T cannot hold.
  [[nodiscard]] static weibull from_log_lambda(const T& log_lambda, const T& rho) {
    return {detail::from_logarithm{}, log_lambda, rho};
  }

  /// S(t) = exp(-(t / scale)^shape), as in Boost, Stan and R's dweibull.
  [[nodiscard]] static weibull from_shape_scale(const T& shape, const T& scale) {
    return from_log_lambda(
        -detail::require_positive("weibull", "shape", shape) * detail::logarithm("weibull", "scale", scale), shape);
  }

  /// log T = location + scale W, as R's survreg fits it. The location is its intercept or linear predictor.
  [[nodiscard]] static weibull from_aft(const T& location, const T& scale) {
    const T rho = real_t<T>{1} / detail::require_positive("weibull", "scale", scale);
    return from_log_lambda(-detail::require_finite("weibull", "location", location) * rho, rho);
  }

  [[nodiscard]] T lambda() const { return detail::saturating_exp(log_lambda_); }
  [[nodiscard]] const T& log_lambda() const { return log_lambda_; }
  [[nodiscard]] const T& rho() const { return rho_; }
  [[nodiscard]] const auto& series() const { return series_; }

  [[nodiscard]] const T& power() const { return rho_; }

  template <scalar Time>
  [[nodiscard]] const T& log_smooth_part(const Time& /*t*/) const {
    return log_lambda_;
  }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_hazard(const Time& t) const {
    using std::log;
    using R = promote_t<T, Time>;
    const auto rho = detail::as<R>(rho_);
    R level = detail::as<R>(log_lambda_) + R(log(rho));
    if (primal(t) > 0) return level + R((rho - real_t<R>{1}) * log_of<R>(t));
    detail::refuse_on_tape<T>("weibull", t);
    if (primal(rho) == 1) return level;
    return R(primal(rho) < 1 ? detail::infinity<R>() : -detail::infinity<R>());
  }

  /// lambda to^rho (1 - (from / to)^rho).
  template <scalar Time>
  [[nodiscard]] scaled<promote_t<T, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    using R = promote_t<T, Time>;
    if (primal(to) == 0) return {};
    if (!detail::is_finite(to)) return scaled<R>::infinite();
    const auto rho = detail::as<R>(rho_);
    const R exponent = detail::as<R>(log_lambda_) + R(rho * log_of<R>(to));
    if (primal(from) == 0) return {detail::as<R>(1), exponent};
    return {detail::one_minus_power_of_ratio(detail::as<R>(from), detail::as<R>(to), rho), exponent};
  }

  template <scalar Rate, scalar Time>
  [[nodiscard]] scaled<promote_t<T, Rate, Time>> tilted_integral(const Rate& rate, const Time& from,
                                                                 const Time& to) const {
    using R = promote_t<T, Rate, Time>;
    static_assert(detail::check_not_taped<R>());
    if constexpr (has_series<R>) {
      if (primal(from) == 0 && primal(to) > 0 && within_reach(rate, to)) [[likely]] {
        return from_zero<R>(rate, to);
      }
    }
    return any_tilted_integral<R>(rate, from, to);
  }

  [[nodiscard]] std::optional<double> tilted_inverse(double rate, double from, double log_target) const
    requires std::same_as<T, double>
  {
    if (from > 0) {  // Add H(0, from) and solve from 0, unless the target would be lost beside it.
      const double own = log_target + rate * from;
      log_target = (tilted_integral(rate, 0.0, from) + scaled<double>{1, own}).log();
      if (!(log_target - own < 4)) return std::nullopt;
    }
    return detail::invert_power_exponential(rho_, series_, rate, log_target - log_lambda_);
  }

 private:
  weibull(detail::from_logarithm /*tag*/, const T& log_lambda, const T& rho)
      : log_lambda_{detail::require_finite("weibull", "log_lambda", log_lambda)},
        rho_{checked_shape(rho)},
        series_{rho_} {}

  /// A smaller shape, times a narrow interval, would underflow.
  [[nodiscard]] static const T& checked_shape(const T& rho) {
    if (primal(detail::require_positive("weibull", "rho", rho)) < static_cast<real_t<T>>(1e-30)) {
      detail::fail("weibull", "rho must be at least 1e-30, got ", primal(rho));
    }
    return rho;
  }

  template <scalar R, scalar Time>
  [[nodiscard]] static auto log_of(const Time& t) {
    using std::log;
    const auto time = detail::operand<R>(t);
    return plain_t<decltype(time)>(log(time));
  }

  template <scalar R>
  static constexpr bool has_series = std::same_as<T, double> && std::same_as<real_t<R>, double>;

  template <scalar Rate, scalar Time>
  [[nodiscard]] static bool within_reach(const Rate& rate, const Time& t) {
    return std::abs(primal(rate) * primal(t)) <= detail::centred_series::reach;
  }

  template <scalar R, scalar Rate, scalar Time>
  [[nodiscard, gnu::noinline]] scaled<R> any_tilted_integral(const Rate& rate, const Time& from, const Time& to) const {
    if (primal(to) == 0) return {};
    if constexpr (!dual<Rate>) {
      if (rate == 0) return cumulative_hazard(from, to).times_exp(rate);
    }
    if constexpr (has_series<R>) {
      const bool wide = primal(from) * (1 + detail::narrow_width) < primal(to) * (1 - detail::narrow_width);
      if (wide && within_reach(rate, to)) {
        const scaled<R> whole = from_zero<R>(rate, to);
        const scaled<R> rest = whole - from_zero<R>(rate, from);
        if (primal(rest.factor) >= (1 - detail::max_cancellation) * primal(whole.factor)) {
          return rest.times_exp(R(-detail::as<R>(rate) * detail::as<R>(from)));
        }
      }
    }
    const detail::power_exponential<R> integrand{detail::as<R>(rho_), detail::as<R>(rate)};
    return integrand.integral(detail::as<R>(from), detail::as<R>(to)).times_exp(log_lambda_);
  }

  template <scalar R, scalar Rate, scalar Time>
  [[nodiscard]] scaled<R> from_zero(const Rate& rate, const Time& t) const {
    const R z = detail::as<R>(rate) * detail::operand<R>(t);
    const R exponent = z * series_.centre() + (log_of<R>(t) * rho_ + log_lambda_);
    return {detail::centred_series::evaluate(series_.moments(), z), exponent};
  }

  T log_lambda_;
  T rho_;
  [[no_unique_address]] std::conditional_t<std::same_as<T, double>, detail::centred_series, detail::no_series> series_;
};

template <scalar Lambda, scalar Rho>
  requires detail::guided<Lambda>
weibull(const Lambda&, const Rho&) -> weibull<promote_t<Lambda, Rho>>;

}  // namespace jointhaz
