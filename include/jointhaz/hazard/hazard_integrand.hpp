// Any hazard model as the function that a quadrature policy integrates.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "jointhaz/core/optional_members.hpp"
#include "jointhaz/marker/examined.hpp"
#include "jointhaz/quadrature/integrand.hpp"

namespace jointhaz::detail {

/// log h(t), less the power of t that the model declares.
template <hazard_model M, scalar Time>
[[nodiscard]] inline auto log_smooth_hazard(const M& model, const Time& t) {
  if constexpr (has_power_origin<M>) {
    return model.log_smooth_part(t);
  } else {
    return model.log_hazard(t);
  }
}

/// Quadrature reads power() and log_smooth_part(t), and an event reads log_hazard(t). In a user's model the two are
/// compared at three times within the range, at shares of it that are unlikely to be special.
template <hazard_model M, scalar Real>
void require_consistent_origin(const M& model, const Real& from, const Real& to) {
  using std::log, std::sqrt;
  if constexpr (built_in<M>) {
    if constexpr (requires { model.baseline(); }) require_consistent_origin(model.baseline(), from, to);
  } else if constexpr (has_power_origin<M>) {
    const auto power = static_cast<double>(primal(model.power()));
    require_positive("hazard_model", "power()", power);
    const double tolerance = sqrt(std::max(epsilon<double>(), static_cast<double>(epsilon<scalar_of<M>>())));
    const Real length = is_finite(to) ? Real{to - from} : std::max<Real>(from, Real{1});
    for (const double share : {0.137, 0.519, 0.883}) {
      const Real t = from + length * static_cast<Real>(share);
      const double log_power = log(power) + (power - 1) * log(static_cast<double>(t));
      const auto smooth = static_cast<double>(primal(model.log_smooth_part(t)));
      const double size = 1 + magnitude(log_power) + magnitude(smooth);
      if (!(size < static_cast<double>(exp_range<scalar_of<M>>()) / 2)) continue;  // Either may have overflowed.
      const auto stated = static_cast<double>(primal(model.log_hazard(t)));
      if (!(magnitude(stated - log_power - smooth) <= tolerance * size)) {
        fail("log_smooth_part", "it contradicts log_hazard, which is ", stated, " at t = ", t,
             ", where log(power) + (power - 1) log(t) + log_smooth_part(t) is ", log_power + smooth);
      }
    }
  }
}

/// log_smooth_hazard as a marker. A model's optional log_smooth_part_at_nodes(array) gives it at all the nodes of a
/// panel at once.
template <class M>
struct smooth_part_of {
  using scalar_type = scalar_of<M>;

  const M& model;

  template <scalar Time>
  [[nodiscard]] auto value(const Time& t) const {
    return log_smooth_hazard(model, t);
  }

  template <std::size_t Count, std::size_t N>
    requires requires(const M& m, const std::array<double, N>& t) { m.template log_smooth_part_at_nodes<Count>(t); }
  [[nodiscard]] std::array<double, N> value_at_nodes(const std::array<double, N>& t) const {
    return model.template log_smooth_part_at_nodes<Count>(t);
  }

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return detail::next_breakpoint(model, t);
  }
};

template <scalar T, scalar Time>
[[nodiscard]] const T& checked_marker(const T& value, const Time& t) {
  if (is_nan(value)) fail("current_value_hazard", "the marker is nan at t = ", primal(t));
  return value;
}

/// log_baseline + alpha m, as an R.
template <scalar R, scalar B, scalar Alpha, scalar M, scalar Time>
[[nodiscard]] inline R add_marker(const B& log_baseline, const Alpha& alpha, const M& m, const Time& t) {
  R sum = as<R>(m) * operand<R>(alpha);
  sum += operand<R>(log_baseline);
  if (is_nan(sum)) [[unlikely]] {
    sum = weighted<R>(alpha, checked_marker(m, t)) + as<R>(log_baseline);
    if (is_nan(sum)) {
      fail("current_value_hazard", "the hazard has no value at t = ", primal(t), ": the log baseline is ",
           primal(log_baseline), " and the marker is ", primal(m));
    }
  }
  return sum;
}

/// The smooth part of a log-hazard, from that of its baseline and from a marker.
template <marker Baseline, scalar Alpha, marker M>
struct log_hazard_terms {
  using scalar_type = promote_t<scalar_of<Baseline>, scalar_of<M>, Alpha>;

  Baseline baseline;
  const Alpha& alpha;
  M m;

  template <scalar Time>
  [[nodiscard]] promote_t<scalar_type, Time> value(const Time& t) const {
    return add_marker<promote_t<scalar_type, Time>>(baseline.value(t), alpha, m.value(t), t);
  }

  template <std::size_t Count, std::size_t N>
    requires std::same_as<scalar_type, double>
  [[nodiscard]] std::array<double, N> value_at_nodes(const std::array<double, N>& t) const {
    std::array<double, N> sum = detail::value_at_nodes<Count>(baseline, t);
    const std::array<double, N> values = detail::value_at_nodes<Count>(m, t);
    as_eigen(sum) += static_cast<double>(alpha) * as_eigen(values);
    if (is_nan(as_eigen(sum).sum())) [[unlikely]] {
      for (std::size_t j = 0; j < N; ++j) sum[j] = value(t[j]);
    }
    return sum;
  }

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return std::min(detail::next_breakpoint(baseline, t), detail::next_breakpoint(m, t));
  }
};

template <class Baseline, class Alpha, class M>
log_hazard_terms(Baseline, const Alpha&, M) -> log_hazard_terms<Baseline, Alpha, M>;

/// The rule by which a built-in baseline is integrated with a marker, if it has one, and otherwise void.
template <class M>
constexpr auto own_rule_of() {
  if constexpr (built_in<M> && requires { typename M::own_rule; }) {
    return std::type_identity<typename M::own_rule>{};
  } else {
    return std::type_identity<void>{};
  }
}

template <class M>
using own_rule_t = typename decltype(own_rule_of<M>())::type;

/// Whether a marker within the model holds a function of the user's.
template <class M>
concept has_user_marker = built_in<M> && M::holds_user_function;

/// The model's smooth part as a marker under examination. A user's baseline is examined only for hidden derivatives:
/// a flat one is no sign of a pulse.
template <hazard_model M, scalar R>
[[nodiscard]] auto examined_smooth_part(const M& model, const examination<R>& how) {
  if constexpr (built_in<M> && (has_user_marker<M> || hides_partials<R>) && requires { model.baseline(); }) {
    return model.examined(how);
  } else if constexpr (!built_in<M> && hides_partials<scalar_of<M>>) {
    return examined_marker{smooth_part_of<M>{model}, how};
  } else {
    return smooth_part_of<M>{model};
  }
}

/// A function that behaves as the model's hazard does at 0, and has this smooth part.
template <hazard_model M, class LogSmooth, class Breakpoints>
[[nodiscard]] auto integrand_like(const M& model, LogSmooth log_smooth, const Breakpoints& breakpoints) {
  if constexpr (has_power_origin<M>) {
    return make_integrand(model.power(), std::move(log_smooth), breakpoints);
  } else {
    return make_integrand(std::move(log_smooth), breakpoints);
  }
}

}  // namespace jointhaz::detail
