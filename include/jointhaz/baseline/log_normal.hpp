// The log-normal baseline.
#pragma once

#include <cmath>
#include <concepts>

#include "jointhaz/baseline/location_scale.hpp"
#include "jointhaz/baseline/power_exponential.hpp"

namespace jointhaz {
namespace detail {

template <scalar Real>
struct standard_normal {
  Real log_constant = log_normal_constant<Real>();

  template <scalar R>
  [[nodiscard]] smaller_tail<R> at(const R& w) const {
    const R half_square = R(w * w) / real_t<R>{2};
    const bool is_upper = primal(w) > 0;
    return {is_upper, R(as<R>(log_constant) - half_square), log_mills_ratio(is_upper ? w : R(-w), half_square)};
  }

  /// log(P(W > w) / density), for w >= 0. Few dual types have erfc, so they take its series.
  template <scalar R>
  [[nodiscard]] R log_mills_ratio(const R& w, const R& half_square) const {
    using std::exp, std::log;
    using Plain = real_t<R>;
    if (primal(w) >= (std::floating_point<R> ? 6 : 2)) {  // The tail is Gamma(1 / 2, w^2 / 2) / (2 sqrt(pi)).
      if (primal(half_square) * epsilon<R>() > 1) return -R(log(w));
      const power_exponential<R> gamma{as<R>(0.5), as<R>(-1)};
      return gamma.integral(half_square, R(infinity<R>())).log() + Plain{log(Plain{2}) / 2};
    }
    if constexpr (std::floating_point<R>) {
      return log(std::erfc(w / std::sqrt(R{2})) / 2) + half_square - static_cast<R>(log_constant);
    } else {
      R term = w;
      R sum = w;
      convergence<R> series;
      for (Plain n{3}; !series.reached(magnitude(term), Plain{1}); n += 2) {
        term *= R(half_square * Plain{2 / n});
        sum += term;
      }
      return log(R(R(exp(R(half_square - static_cast<Plain>(log_constant)))) / Plain{2} - sum));
    }
  }
};

}  // namespace detail

/// log T is normal, with the parameters of R's dlnorm. The hazard rises from 0 and then falls.
template <scalar T = double>
class log_normal {
 public:
  using scalar_type = T;
  using own_rule = detail::weight_function;

  /// @throws std::domain_error unless sdlog > 0 and both are finite.
  template <scalar Mean, scalar Sd>
  log_normal(const Mean& meanlog, const Sd& sdlog)
      : form_{detail::require_finite("log_normal", "meanlog", detail::as<T>(meanlog)),
              detail::as<T>(sdlog),
              detail::logarithm("log_normal", "sdlog", detail::as<T>(sdlog)),
              {}} {}

  [[nodiscard]] const T& meanlog() const { return form_.location; }
  [[nodiscard]] const T& sdlog() const { return form_.scale; }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_hazard(const Time& t) const {
    using R = promote_t<T, Time>;
    return primal(t) == 0 ? R(-detail::infinity<R>()) : form_.log_hazard(t);
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<T, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    return form_.cumulative_hazard(from, to);
  }

 private:
  detail::location_scale<T, detail::standard_normal<real_t<T>>> form_;
};

template <scalar Mean, scalar Sd>
  requires detail::guided<Mean>
log_normal(const Mean&, const Sd&) -> log_normal<promote_t<Mean, Sd>>;

template <scalar T>
inline constexpr bool detail::built_in<log_normal<T>> = true;

}  // namespace jointhaz
