// The hazard of T when log T = location + scale W, from the density of W and its smaller tail.
#pragma once

#include <cmath>

#include "jointhaz/baseline/closed_form.hpp"

namespace jointhaz::detail {

/// W's distribution at some w. The tail's probability is exp(log_density + log_ratio), and is not near 1.
template <scalar T>
struct smaller_tail {
  bool is_upper;
  T log_density;
  T log_ratio;

  [[nodiscard]] T log_hazard() const {
    if (is_upper) return -log_ratio;
    if (!is_finite(log_density)) return log_density;
    return log_density - log_one_plus(T(-saturating_exp(T(log_density + log_ratio))));
  }

  [[nodiscard]] scaled<T> cumulative_hazard() const {
    const T log_tail = log_density + log_ratio;
    if (is_upper) return to_scaled(T(-log_tail));
    const T tail = saturating_exp(log_tail);
    if (primal(tail) < epsilon<T>()) return {as<T>(1), log_tail};
    return {T(-log_one_plus(T(-tail)))};
  }
};

/// log(1 / sqrt(2 pi)).
template <scalar Real>
[[nodiscard]] Real log_normal_constant() {
  using std::acos, std::log;
  return -log(2 * acos(Real{-1})) / 2;
}

/// Standard::at(w) gives a smaller_tail.
template <scalar T, class Standard>
struct location_scale {
  static_assert(check_not_taped<T>());

  T location;
  T scale;
  T log_scale;
  Standard standard;

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_hazard(const Time& t) const {
    using R = promote_t<T, Time>;
    const R x = log_time<R>(t);
    return R(tail_at(x).log_hazard() - x) - operand<R>(log_scale);
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<T, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    using R = promote_t<T, Time>;
    return hazard_between<R>(*this, from, to,
                             [this](const Time& t) { return this->tail_at(log_time<R>(t)).cumulative_hazard(); });
  }

  template <scalar R>
  [[nodiscard]] smaller_tail<R> tail_at(const R& log_t) const {
    return standard.at(R(R(log_t - operand<R>(location)) / operand<R>(scale)));
  }
};

}  // namespace jointhaz::detail
