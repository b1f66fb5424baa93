// Covariates that multiply a hazard.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <type_traits>

#include "jointhaz/core/concepts.hpp"
#include "jointhaz/core/sequence.hpp"
#include "jointhaz/hazard/hazard_integrand.hpp"
#include "jointhaz/marker/polynomial_marker.hpp"

namespace jointhaz {
namespace detail {

template <class X>
concept covariate_row = number_sequence<X> && (!eigen_dense<X> || std::remove_cvref_t<X>::IsVectorAtCompileTime != 0);

template <scalar T, covariate_row X, number_sequence Gamma>
[[nodiscard]] T linear_predictor(const X& x, const Gamma& gamma) {
  const auto values = finite_vector<T>("proportional_hazard", "x", x);
  const auto weights = finite_vector<T>("proportional_hazard", "gamma", gamma);
  require_size("proportional_hazard", "gamma", weights.size(), "x", values.size());
  auto sum = as<T>(0);
  for (std::size_t k = 0; k < values.size(); ++k) sum += T(weights[k] * values[k]);
  return sum;
}

}  // namespace detail

/// h(t) = h0(t) exp(gamma'x). It keeps the baseline's closed forms. The cohort layer adds the form for many subjects.
template <hazard_model Baseline, class Predictor>
class proportional_hazard {
  static_assert(scalar<Predictor>, "the linear predictor must be a number; for arrays include <jointhaz/cohort.hpp>");
  static_assert(detail::check_hazard_members<Baseline>());

 public:
  using scalar_type = promote_t<scalar_of<Baseline>, Predictor>;
  using own_rule = detail::own_rule_t<Baseline>;
  static constexpr bool holds_user_function = detail::has_user_marker<Baseline>;

  template <scalar Given>
  // NOLINTNEXTLINE(modernize-pass-by-value): moving a weibull is a second copy.
  proportional_hazard(const Baseline& baseline, const Given& linear_predictor)
      : baseline_{baseline},
        predictor_{detail::require_finite("proportional_hazard", "linear_predictor",
                                          detail::as<Predictor>(linear_predictor))} {}

  template <detail::covariate_row X = detail::braced, number_sequence Gamma = detail::braced>
  proportional_hazard(const Baseline& baseline, const X& x, const Gamma& gamma)
      : proportional_hazard{baseline, detail::linear_predictor<Predictor>(x, gamma)} {}

  /// Duals in braces must not be read as doubles.
  template <detail::covariate_row X = detail::braced, dual Coefficient>
  proportional_hazard(const Baseline& baseline, const X& x, std::initializer_list<Coefficient> gamma)
      : proportional_hazard{baseline, detail::linear_predictor<Predictor>(x, gamma)} {}

  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  [[nodiscard]] const Predictor& linear_predictor() const { return predictor_; }

  template <scalar Time>
  [[nodiscard]] promote_t<scalar_type, Time> log_hazard(const Time& t) const {
    return shifted<Time>(baseline_.log_hazard(t));
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<scalar_type, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    return times_ratio<Time>(baseline_.cumulative_hazard(from, to));
  }

  template <scalar Rate, scalar Time>
    requires has_tilted_integral<Baseline>
  [[nodiscard]] scaled<promote_t<scalar_type, Rate, Time>> tilted_integral(const Rate& rate, const Time& from,
                                                                           const Time& to) const {
    return times_ratio<Rate, Time>(baseline_.tilted_integral(rate, from, to));
  }

  [[nodiscard]] std::optional<double> tilted_inverse(double rate, double from, double log_target) const
    requires has_tilted_inverse<Baseline> && std::same_as<Predictor, double>
  {
    return baseline_.tilted_inverse(rate, from, log_target - predictor_);
  }

  [[nodiscard]] auto power() const
    requires has_power_origin<Baseline>
  {
    return baseline_.power();
  }

  template <scalar Time>
    requires has_power_origin<Baseline>
  [[nodiscard]] promote_t<scalar_type, Time> log_smooth_part(const Time& t) const {
    return shifted<Time>(baseline_.log_smooth_part(t));
  }

  template <std::size_t Count, std::size_t N>
    requires std::same_as<scalar_type, double>
  [[nodiscard]] std::array<double, N> log_smooth_part_at_nodes(const std::array<double, N>& t) const {
    std::array<double, N> sum = detail::value_at_nodes<Count>(detail::smooth_part_of<Baseline>{baseline_}, t);
    for (double& x : sum) x += predictor_;
    return sum;
  }

  template <scalar Real>
    requires has_breakpoints<Baseline>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return detail::next_breakpoint(baseline_, t);
  }

  /// For detail::examined_smooth_part.
  template <scalar R>
  [[nodiscard]] auto examined(const detail::examination<R>& how) const {
    return detail::log_hazard_terms{detail::examined_smooth_part(baseline_, how), predictor_,
                                    constant_marker{real_t<Predictor>{1}}};
  }

 private:
  template <scalar Time, scalar T>
  [[nodiscard]] promote_t<scalar_type, Time> shifted(const T& log_hazard) const {
    using R = promote_t<scalar_type, Time>;
    return detail::as<R>(log_hazard) + detail::operand<R>(predictor_);
  }

  template <scalar... Arguments, class Integral>
  [[nodiscard]] scaled<promote_t<scalar_type, Arguments...>> times_ratio(const Integral& integral) const {
    using R = promote_t<scalar_type, Arguments...>;
    const auto product = detail::to_scaled(integral).times_exp(predictor_);
    return {detail::as<R>(product.factor), detail::as<R>(product.exponent)};
  }

  Baseline baseline_;
  Predictor predictor_;
};

template <hazard_model Baseline, scalar Predictor>
proportional_hazard(Baseline, Predictor)
    -> proportional_hazard<Baseline, promote_t<Predictor, real_t<scalar_of<Baseline>>>>;

template <hazard_model Baseline, detail::covariate_row X = detail::braced, number_sequence Gamma = detail::braced>
proportional_hazard(Baseline, const X&, const Gamma&)
    -> proportional_hazard<Baseline, promote_t<element_t<X>, element_t<Gamma>>>;

template <hazard_model Baseline, detail::covariate_row X = detail::braced, dual Coefficient>
proportional_hazard(Baseline, const X&, std::initializer_list<Coefficient>)
    -> proportional_hazard<Baseline, promote_t<element_t<X>, Coefficient>>;

namespace detail {

template <class Baseline, class Predictor>
inline constexpr bool built_in<proportional_hazard<Baseline, Predictor>> = true;

}  // namespace detail
}  // namespace jointhaz
