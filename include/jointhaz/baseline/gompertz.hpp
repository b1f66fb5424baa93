// The Gompertz baseline.
#pragma once

#include <cmath>
#include <concepts>
#include <optional>

#include "jointhaz/core/concepts.hpp"
#include "jointhaz/core/elementary.hpp"

namespace jointhaz {

/// h0(t) = lambda exp(growth t). Both parameters are in 1/time. A negative growth leaves a cured fraction.
template <scalar T = double>
class gompertz {
 public:
  using scalar_type = T;

  /// @throws std::domain_error unless lambda > 0 and both are finite.
  template <scalar Lambda, scalar Growth>
  gompertz(const Lambda& lambda, const Growth& growth)
      : log_lambda_{detail::logarithm("gompertz", "lambda", detail::as<T>(lambda))},
        growth_{detail::require_finite("gompertz", "growth", detail::as<T>(growth))} {}

  [[nodiscard]] T lambda() const { return detail::saturating_exp(log_lambda_); }
  [[nodiscard]] const T& log_lambda() const { return log_lambda_; }
  [[nodiscard]] const T& growth() const { return growth_; }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_hazard(const Time& t) const {
    using R = promote_t<T, Time>;
    return detail::as<R>(log_lambda_) + R(detail::as<R>(growth_) * detail::operand<R>(t));
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<T, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    return tilted_integral(0, from, to);
  }

  template <scalar Rate, scalar Time>
  [[nodiscard]] scaled<promote_t<T, Rate, Time>> tilted_integral(const Rate& rate, const Time& from,
                                                                 const Time& to) const {
    using R = promote_t<T, Rate, Time>;
    return detail::exponential_integral<R>(detail::as<R>(growth_) + detail::operand<R>(rate), detail::as<R>(to - from))
        .times_exp(log_hazard(from));
  }

  [[nodiscard]] std::optional<double> tilted_inverse(double rate, double from, double log_target) const
    requires std::same_as<T, double>
  {
    const double wait = std::exp(log_target - log_hazard(from));  // If the hazard stayed as it is at `from`.
    const double x = (growth_ + rate) * wait;
    if (!detail::is_finite(x)) return std::nullopt;
    if (x <= -1) return detail::infinity<double>();
    return from + (x == 0 ? wait : wait * (std::log1p(x) / x));
  }

 private:
  T log_lambda_;
  T growth_;
};

template <scalar Lambda, scalar Growth>
  requires detail::guided<Lambda>
gompertz(const Lambda&, const Growth&) -> gompertz<promote_t<Lambda, Growth>>;

}  // namespace jointhaz
