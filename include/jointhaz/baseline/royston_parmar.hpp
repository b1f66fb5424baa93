// The Royston-Parmar baseline, on the scale of the hazard.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <stdexcept>
#include <vector>

#include "jointhaz/baseline/closed_form.hpp"
#include "jointhaz/core/sequence.hpp"

namespace jointhaz {

/// log H0(t) = gamma_0 + gamma_1 x + sum_j gamma_(j+1) v_j(x), a natural cubic spline in x = log t. With k the
/// logarithms of the knots, v_j = (x - k_j)+^3 - share (x - k_first)+^3 - (1 - share) (x - k_last)+^3, and share is
/// (k_last - k_j) / (k_last - k_first), as in flexsurvspline. Outside the knots it is a Weibull.
template <scalar T = double>
class royston_parmar {
  static_assert(detail::check_not_taped<T>());
  using Real = real_t<T>;

 public:
  using scalar_type = T;
  using own_rule = detail::weight_function;

  /// The knots are times, and include both boundaries. Each has one gamma.
  /// @throws std::logic_error unless the knots are positive and increase, and H0 increases everywhere.
  template <number_sequence Knots = detail::braced, number_sequence Gamma = std::initializer_list<T>>
  royston_parmar(const Knots& knots, const Gamma& gamma)
      : knots_{detail::increasing_vector<Real>(who, "knots", knots)},
        gamma_(detail::finite_vector<T>(who, "gamma", gamma)) {
    if (knots_.size() < 2) detail::fail<std::invalid_argument>(who, "knots needs both boundaries, got ", knots_.size());
    detail::require_size(who, "gamma", gamma_.size(), "knots", knots_.size());
    log_knots_.reserve(knots_.size());
    for (const Real& knot : knots_) log_knots_.push_back(detail::logarithm(who, "each of the knots", knot));
    expand_at_knots();
  }

  [[nodiscard]] const std::vector<Real>& knots() const { return knots_; }
  [[nodiscard]] const std::vector<T>& gamma() const { return gamma_; }
  [[nodiscard]] const T& power() const { return gamma_[1]; }

  template <scalar Time>
  [[nodiscard]] Real next_breakpoint(const Time& t) const {
    return detail::first_after(knots_, t);
  }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_smooth_part(const Time& t) const {
    using std::log;
    using R = promote_t<T, Time>;
    if (primal(t) <= knots_[0]) return detail::as<R>(gamma_[0]);
    const auto p = detail::as<R>(power());
    return R(log_hazard(t) - R(log(p))) - R(R(p - real_t<R>{1}) * detail::log_time<R>(t));
  }

  /// h0 = H0 s'(x) / t, where s is the spline.
  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_hazard(const Time& t) const {
    using std::log;
    using R = promote_t<T, Time>;
    if (primal(t) == 0) return detail::log_hazard_at_zero(detail::as<R>(power()), detail::as<R>(gamma_[0]));
    const R x = detail::log_time<R>(t);
    const std::array<R, 2> s = value_and_slope(x);
    return R(s[0] - x) + R(log(s[1]));
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<T, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    using R = promote_t<T, Time>;
    return detail::hazard_between<R>(*this, from, to, [this](const Time& t) {
      return scaled<R>{detail::as<R>(1), this->value_and_slope(detail::log_time<R>(t))[0]};
    });
  }

 private:
  static constexpr const char* who = "royston_parmar";

  template <scalar R>
  [[nodiscard]] std::array<R, 2> value_and_slope(const R& x) const {
    const auto passed = std::upper_bound(log_knots_.begin(), log_knots_.end(), primal(x)) - log_knots_.begin();
    const auto k = static_cast<std::size_t>(passed > 0 ? passed - 1 : 0);
    const R u = x - static_cast<real_t<R>>(log_knots_[k]);
    std::array<R, 2> s{detail::as<R>(0), detail::as<R>(0)};
    for (std::size_t n = passed > 0 ? 4 : 2; n-- > 0;) {
      s[1] = R(s[1] * u) + s[0];
      s[0] = R(s[0] * u) + detail::operand<R>(cubics_[k][n]);
    }
    return s;
  }

  /// Carries the Taylor coefficients from each knot to the next, where the cubic one jumps.
  void expand_at_knots() {
    const std::size_t last = knots_.size() - 1;
    const auto zero = detail::as<T>(0);
    std::array<T, 4> c{T(gamma_[0] + T(gamma_[1] * log_knots_[0])), gamma_[1], zero, zero};
    for (std::size_t j = 1; j < last; ++j) {
      c[3] -= T(gamma_[j + 1] * Real{(log_knots_[last] - log_knots_[j]) / (log_knots_[last] - log_knots_[0])});
    }
    cubics_.reserve(knots_.size());
    for (std::size_t k = 0; k < last; ++k) {
      if (k > 0) c[3] += gamma_[k + 1];
      cubics_.push_back(c);
      const Real width = log_knots_[k + 1] - log_knots_[k];
      require_increasing(c, k, width);
      for (std::size_t i = 0; i < 3; ++i) {
        for (std::size_t n = 3; n > i; --n) c[n - 1] += T(c[n] * width);
      }
    }
    cubics_.push_back({c[0], c[1], zero, zero});
  }

  /// The slope is a quadratic, and so is least at an end or at its vertex.
  void require_increasing(const std::array<T, 4>& c, std::size_t k, const Real& width) const {
    using std::exp;
    const Real vertex = primal(c[3]) > 0 ? Real{-primal(c[2]) / (3 * primal(c[3]))} : Real{0};
    for (const Real& u : {Real{0}, std::clamp<Real>(vertex, Real{0}, width), width}) {
      const Real slope = primal(c[1]) + u * (2 * primal(c[2]) + 3 * u * primal(c[3]));
      if (!(slope > 0)) {
        detail::fail(who, "gamma must give a positive hazard, but the spline's slope is ", slope,
                     " at t = ", Real{knots_[k] * exp(u)});
      }
    }
  }

  std::vector<Real> knots_;
  std::vector<T> gamma_;
  std::vector<Real> log_knots_;
  std::vector<std::array<T, 4>> cubics_;  // In powers of x less each knot.
};

template <number_sequence Knots = detail::braced, number_sequence Gamma = detail::braced>
  requires detail::guided<Knots>
royston_parmar(const Knots&, const Gamma&) -> royston_parmar<plain_t<element_t<Gamma>>>;

template <number_sequence Knots = detail::braced, scalar Gamma>
royston_parmar(const Knots&, std::initializer_list<Gamma>) -> royston_parmar<promote_t<double, Gamma>>;

template <scalar T>
inline constexpr bool detail::built_in<royston_parmar<T>> = true;

}  // namespace jointhaz
