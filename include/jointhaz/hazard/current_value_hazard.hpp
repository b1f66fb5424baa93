// A baseline, a marker and their association, composed into one subject's hazard.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <optional>
#include <utility>

#include "jointhaz/hazard/hazard_integrand.hpp"
#include "jointhaz/quadrature/gauss_kronrod.hpp"

namespace jointhaz {

/// The default policy: a closed form where the types have one, and otherwise gauss_kronrod<>.
struct automatic : gauss_kronrod<> {};

/// One subject's baseline or marker, or one for each subject of a cohort.
template <class B>
concept baseline_or_baselines = hazard_model<B> || per_subject<B>;

template <class M>
concept marker_or_markers = marker<M> || per_subject<M>;

/// h(t | b) = h0(t) exp(alpha m(t)), conditional on whatever determines the marker. Naming a policy forces
/// quadrature, even where a closed form exists. The cohort layer adds the form for many subjects.
template <baseline_or_baselines Baseline, marker_or_markers Marker, scalar Alpha = double,
          quadrature_policy Policy = automatic>
class current_value_hazard {
  static_assert(detail::check_hazard_members<Baseline>() && detail::check_marker_members<Marker>());

 public:
  using scalar_type = promote_t<scalar_of<Baseline>, scalar_of<Marker>, Alpha>;

  static constexpr bool has_closed_form =
      std::same_as<Policy, automatic> && has_tilted_integral<Baseline> && piecewise_linear<Marker>;
  static constexpr bool holds_user_function =
      detail::has_user_marker<Baseline> || detail::holds_user_function<Marker>();

  template <scalar Given>
  // NOLINTNEXTLINE(modernize-pass-by-value): moving a weibull is a second copy.
  current_value_hazard(const Baseline& baseline, Marker m, const Given& alpha, Policy policy = {})
      : baseline_{baseline},
        marker_{std::move(m)},
        alpha_{detail::require_finite("current_value_hazard", "alpha", detail::as<Alpha>(alpha))},
        policy_{std::move(policy)} {}

  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  [[nodiscard]] const Marker& trajectory() const { return marker_; }
  [[nodiscard]] const Alpha& alpha() const { return alpha_; }

  template <scalar Time>
  [[nodiscard]] promote_t<scalar_type, Time> log_hazard(const Time& t) const {
    return detail::add_marker<promote_t<scalar_type, Time>>(baseline_.log_hazard(t), alpha_, marker_.value(t), t);
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<scalar_type, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    if constexpr (has_closed_form) {
      return tilted_integral(0, from, to);
    } else {
      return integrate(from, to).estimate;
    }
  }

  template <scalar Rate, scalar Time>
    requires has_closed_form
  [[nodiscard]] scaled<promote_t<scalar_type, Rate, Time>> tilted_integral(const Rate& rate, const Time& from,
                                                                           const Time& to) const {
    using R = promote_t<scalar_type, Rate, Time>;
    using Slope = promote_t<scalar_of<Marker>, Alpha, Rate, Time>;
    return detail::sum_over_pieces(marker_, from, to, [&](const Time& lo, const Time& hi) -> scaled<R> {
      const auto part = marker_.line_over(lo, hi);
      auto level = detail::weighted<Slope>(alpha_, detail::checked_marker(part.start, lo));
      auto tilt = detail::weighted<Slope>(alpha_, detail::checked_marker(part.slope, lo));
      if (dual<Rate> || primal(rate) != 0) {
        level += detail::weighted<Slope>(rate, Time(lo - from));
        tilt += detail::operand<Slope>(rate);
      }
      return detail::to_scaled(baseline_.tilted_integral(tilt, lo, hi)).times_exp(level);
    });
  }

  /// The time at which H(from, t) reaches the target, if a straight marker and the baseline give it directly.
  [[nodiscard]] std::optional<double> quick_inverse(double target, double from) const
    requires has_closed_form && std::same_as<scalar_type, double> && has_tilted_inverse<Baseline> &&
             (!has_breakpoints<Marker>)
  {
    const auto part = marker_.line_over(from, from);
    return baseline_.tilted_inverse(alpha_ * part.slope, from, std::log(target) - alpha_ * part.start);
  }

  /// The cumulative hazard by the policy, with its error estimate and its cost.
  template <scalar Time>
  [[nodiscard]] integral<promote_t<scalar_type, Time>> integrate(const Time& from, const Time& to) const {
    detail::require_consistent_origin(baseline_, primal(from), primal(to));
    if constexpr (detail::adaptive_policy<Policy> &&
                  (holds_user_function || detail::hides_partials<promote_t<scalar_type, Time>>)) {
      return integrate_with_search<promote_t<scalar_type, Time>>(from, to);
    } else {
      return apply_policy(terms(), from, to);
    }
  }

  [[nodiscard]] auto power() const
    requires has_power_origin<Baseline>
  {
    return baseline_.power();
  }

  template <scalar Time>
  [[nodiscard]] promote_t<scalar_type, Time> log_smooth_part(const Time& t) const {
    return terms().value(t);
  }

  /// In the manner of detail::value_at_nodes.
  template <std::size_t Count, std::size_t N>
    requires std::same_as<scalar_type, double>
  [[nodiscard]] std::array<double, N> log_smooth_part_at_nodes(const std::array<double, N>& t) const {
    return terms().template value_at_nodes<Count>(t);
  }

  /// For detail::examined_smooth_part.
  template <scalar R>
  [[nodiscard]] auto examined(const detail::examination<R>& how) const {
    return detail::log_hazard_terms{detail::examined_smooth_part(baseline_, how), alpha_,
                                    detail::examined(marker_, how)};
  }

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return std::min(detail::next_breakpoint(baseline_, t), detail::next_breakpoint(marker_, t));
  }

 private:
  [[nodiscard]] auto terms() const {
    return detail::log_hazard_terms{detail::smooth_part_of<Baseline>{baseline_}, alpha_,
                                    detail::marker_reference<Marker>{&marker_}};
  }

  /// It refers to `smooth`.
  template <marker Terms>
  [[nodiscard]] auto integrand_of(const Terms& smooth) const {
    return detail::integrand_like(baseline_, detail::path_of{smooth}, smooth);
  }

  template <marker Terms, scalar Time>
  [[nodiscard]] auto apply_policy(const Terms& smooth, const Time& from, const Time& to) const {
    using Rule = detail::own_rule_t<Baseline>;
    if constexpr (std::same_as<Policy, automatic> && !std::same_as<Rule, void>) {
      using R = promote_t<scalar_type, Time>;
      const Time end = detail::finite_end(integrand_of(smooth), from, to);
      if (!detail::is_finite(end)) return integral<R>{scaled<R>::infinite()};
      const auto log_factor = [&](const Time& t) { return detail::add_marker<R>(0, alpha_, smooth.m.value(t), t); };
      return Rule::template integrate_under<R>(baseline_, log_factor, smooth.m, from, end);
    } else {
      return policy_.integrate(integrand_of(smooth), from, to);
    }
  }

  template <scalar R, scalar Time>
  [[nodiscard]] integral<R> integrate_with_search(const Time& from, const Time& to) const {
    using Real = real_t<R>;
    const auto examine = [this](const detail::examination<R>& how) { return this->examined(how); };
    const auto start = static_cast<Real>(primal(from));
    detail::examination<R> how{start, start, policy_.template tolerance<Real>()};  // An empty range is not watched.
    const Time end = detail::is_finite(to) ? to : detail::finite_end(integrand_of(examine(how)), from, to);
    if (!detail::is_finite(end)) return {scaled<R>::infinite()};
    how.to = static_cast<Real>(primal(end));

    detail::findings found;
    integral<R> result = detail::integrate_examined(how, found, examine, [&](const auto& smooth) {
      integral<R> pass = this->apply_policy(smooth, from, end);
      found.evaluations += pass.evaluations;
      return pass;
    });
    result.evaluations = found.evaluations;
    return result;
  }

  Baseline baseline_;
  Marker marker_;
  Alpha alpha_;
  Policy policy_;
};

template <baseline_or_baselines Baseline, marker_or_markers Marker, scalar Alpha, quadrature_policy Policy = automatic>
  requires detail::guided<Alpha>
current_value_hazard(const Baseline&, Marker, const Alpha&, Policy = {})
    -> current_value_hazard<Baseline, Marker, promote_t<Alpha, real_t<scalar_of<Marker>>>, Policy>;

namespace detail {

template <class Baseline, class Marker, class Alpha, class Policy>
inline constexpr bool built_in<current_value_hazard<Baseline, Marker, Alpha, Policy>> = true;

/// Makes the compiler's first error say what a would-be baseline or marker lacks.
template <class Baseline, class Marker>
struct explain_refusal {
  static_assert(baseline_or_baselines<Baseline>,
                "a baseline needs log_hazard(t) and cumulative_hazard(from, to), both const");
  static_assert(marker_or_markers<Marker>, "a marker needs value(t) const; wrap a callable in function_marker");
  using type = automatic;
};

}  // namespace detail

template <class Baseline, class Marker, scalar Alpha, class... Policy>
  requires(!baseline_or_baselines<Baseline> || !marker_or_markers<Marker>)
current_value_hazard(Baseline, Marker, Alpha, Policy...)
    -> current_value_hazard<Baseline, Marker, double, typename detail::explain_refusal<Baseline, Marker>::type>;

/// exp(alpha difference): the ratio of the hazards of two subjects alike but for that difference in the marker.
template <class Model, scalar Difference>
  requires requires(const Model& model) { model.alpha(); }
[[nodiscard]] auto hazard_ratio(const Model& model, const Difference& difference) {
  using R = promote_t<decltype(model.alpha()), Difference>;
  if (detail::is_nan(difference)) detail::fail("hazard_ratio", "difference must be a number, got nan");
  return detail::saturating_exp(detail::weighted<R>(model.alpha(), difference));
}

}  // namespace jointhaz
