// The definition of profile_interval.
//
// Let h be the reported parameter, which may be a curved function of theta, as an entry of D is. The maximum of
//   l(theta) - stiffness (h(theta) - target)^2 / 2
// is also the maximum of l among all theta with the same h. So it lies exactly on the profile, near the target, and
// the fit's own search finds it with no constraint. The target is moved until the likelihood has fallen far enough.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "jointhaz/detail/inference/fitted_model.hpp"
#include "jointhaz/detail/inference/likelihood_density.hpp"
#include "jointhaz/detail/inference/profiled_parameter.hpp"
#include "jointhaz/detail/optimise/newton_search.hpp"
#include "jointhaz/inference/hypothesis_tests.hpp"

namespace jointhaz {
namespace detail {

class likelihood_profile final : private log_density {
 public:
  likelihood_profile(const joint_fit& fit, Index place)
      : fitted_{estimates_of(fit)},
        name_{fitted_.design->parameters[place].name},
        parameter_{fitted_, place},
        plan_{access::contents(fit).data, access::contents(fit).options},
        likelihood_{plan_, {fitted_.design->markers.size(), -infinity<double>()}},
        centre_{parameter_.at(fitted_.theta).value},
        unit_{typical_change()} {
    likelihood_.in = &fitted_.in;
    likelihood_.units = standard_errors_from_root(fitted_.covariance_root);
    evaluation top = unconstrained(fitted_.theta, precision::full);
    if (!top.is_usable()) give_up();
    highest_ = top.value;
    axes_.emplace(std::move(top.information));
    likelihood_.units = axes_->units;
  }

  /// The value, on the side that has this sign, at which the root of the deviance is `wanted`.
  [[nodiscard]] double bound(double sign, double wanted) {
    const double furthest = std::min(furthest_target, parameter_.reach() / unit_);
    point inner{0, centre_, 0, fitted_.theta};
    double distance = std::min(wanted, furthest);
    for (int tries = 0, failures = 0; tries < max_tries && failures < max_failures; ++tries) {
      std::optional<point> next = maximum(sign, distance, inner.theta);
      if (!next) {
        ++failures;
        distance = (inner.distance + distance) / 2;
        continue;
      }
      if (next->root_deviance > wanted - tolerance) return between(sign, wanted, std::move(inner), std::move(*next));
      const double rise = next->root_deviance - inner.root_deviance;
      const bool has_levelled = distance >= 2 * inner.distance && distance >= far_out * wanted &&
                                std::abs(rise) < level_share * (wanted - next->root_deviance);
      if (has_levelled || distance >= furthest) return parameter_.reported(sign * infinity<double>());
      // Twice as far as the last slope asks for, so that the next point is likely to lie beyond the bound.
      const double ahead = 2 * (wanted - next->root_deviance) * (distance - inner.distance) / std::max(rise, 0.0);
      inner = std::move(*next);
      distance = std::min({distance + ahead, 2 * distance, furthest});
    }
    give_up();
  }

 private:
  static constexpr double stiffness = 30;         // In units of the parameter's own information.
  static constexpr double tolerance = 1e-4;       // In the root of the deviance, and so about in standard errors.
  static constexpr double furthest_target = 1e6;  // In standard errors.
  /// The profile has levelled off if, at so many times the Wald bound, a doubling closes less than this share of the
  /// gap.
  static constexpr double far_out = 4;
  static constexpr double level_share = 0.02;
  static constexpr int max_tries = 60;
  static constexpr int max_failures = 4;
  static constexpr int max_iterations = 200;

  struct point {
    double distance;  // Of the target from the estimate, in units.
    double h;
    double root_deviance;
    VectorXd theta;
  };

  /// About a standard error of h. Steps of a whole standard error in theta give a variance at its boundary one too.
  [[nodiscard]] double typical_change() const {
    const MatrixXd& root = fitted_.covariance_root;
    double squares = 0;
    for (Index j = 0; j < root.cols(); ++j) {
      VectorXd moved = fitted_.theta;
      add_multiple(moved.data(), 1, column(root, j), root.rows());
      squares += std::pow(parameter_.at(moved).value - centre_, 2);
    }
    return std::sqrt(squares);
  }

  [[nodiscard]] evaluation unconstrained(const VectorXd& theta, precision wanted) {
    evaluation result = likelihood_.evaluate(theta, wanted);
    if (result.is_usable()) subtract_penalty(result, fitted_.penalty, theta);
    return result;
  }

  [[nodiscard]] double cost_of(double h) const { return stiffness * std::pow((h - target_) / unit_, 2) / 2; }

  /// The curvature of h is by differences of its gradient.
  [[nodiscard]] evaluation evaluate(const VectorXd& theta, precision wanted) override {
    constexpr double step = 1e-4;
    evaluation result = unconstrained(theta, wanted);
    if (!result.is_usable()) return result;
    const auto [h, gradient] = parameter_.at(theta);
    const double curvature = stiffness / (unit_ * unit_);
    const double pull = curvature * (h - target_);
    result.value -= cost_of(h);
    add_multiple(result.gradient, -pull, gradient);
    for (Index k = 0; k < theta.size(); ++k) {
      add_multiple(column(result.information, k), curvature * gradient[k], gradient.data(), theta.size());
      if (gradient[k] == 0 && !fitted_.design->factor.holds(k)) continue;
      VectorXd moved = theta;
      moved[k] += step * axes_->units[k];
      VectorXd change = parameter_.at(moved).gradient;
      add_multiple(change, -1, gradient);
      add_multiple(column(result.information, k), pull / (moved[k] - theta[k]), change.data(), theta.size());
    }
    mirror_upper(result.information);
    return result;
  }

  /// The maximum for the present target, unless the search fails. A variance of 0 is a saddle once the target is above
  /// it, and the search gives up there if its first step is too long, so shorter ones are tried.
  [[nodiscard]] std::optional<newton_search> climb(const VectorXd& start, double radius) {
    constexpr double nearly_there = 0.01;  // In standard errors: a search that stalls so near has only met rounding.
    constexpr double shrinkage = 0.2;
    constexpr int max_starts = 6;
    const evaluation first = evaluate(start, precision::full);
    for (int starts = 0; starts < max_starts && first.is_usable(); ++starts, radius *= shrinkage) {
      newton_search search{*this, *axes_, start, first, {.radius = radius, .first_precision = precision::full}};
      for (int k = 0; k < max_iterations && search.state() == search_state::climbing; ++k) search.step();
      if (search.model().determined_distance() > nearly_there) break;
      if (!search.model().is_saddle()) return search;
    }
    return std::nullopt;
  }

  /// The point of the profile for a target at this distance.
  [[nodiscard]] std::optional<point> maximum(double sign, double distance, const VectorXd& start) {
    constexpr double fitting_error = 1e-2;
    target_ = centre_ + sign * distance * unit_;
    const std::optional<newton_search> search = climb(start, 2 * distance + 1);
    if (!search) return std::nullopt;
    const double h = parameter_.at(search->at()).value;
    const double fall = highest_ - search->here().value - cost_of(h);
    if (fall < -fitting_error) {
      fail<convergence_error>("profile_interval", "the fit is at a local maximum: the log-likelihood is higher by ",
                              -fall, " where ", name_, " is ", parameter_.reported(h));
    }
    return point{distance, h, std::sqrt(2 * std::max(fall, 0.0)), search->at()};
  }

  /// The Illinois form of false position, which halves the weight of an end that stays twice.
  [[nodiscard]] double between(double sign, double wanted, point inner, point outer) {
    double below = wanted - inner.root_deviance;
    double above = outer.root_deviance - wanted;
    const point* last = nullptr;
    for (int tries = 0; tries < max_tries; ++tries) {
      const double short_by = wanted - inner.root_deviance;
      const double over_by = outer.root_deviance - wanted;
      if (std::min(short_by, over_by) < tolerance || outer.distance - inner.distance < tolerance * tolerance) {
        return parameter_.reported(inner.h + (outer.h - inner.h) * short_by / (short_by + over_by));
      }
      const double distance = inner.distance + (outer.distance - inner.distance) * below / (below + above);
      std::optional<point> next = maximum(sign, distance, (below < above ? inner : outer).theta);
      if (!next) break;
      const bool is_inside = next->root_deviance < wanted;
      point& end = is_inside ? inner : outer;
      end = std::move(*next);
      (is_inside ? below : above) = std::abs(end.root_deviance - wanted);
      if (last == &end) (is_inside ? above : below) /= 2;
      last = &end;
    }
    give_up();
  }

  [[noreturn]] void give_up() const {
    fail<convergence_error>("profile_interval", "the likelihood could not be maximised with ", name_, " near ",
                            parameter_.reported(target_), likelihood_.trouble.empty() ? "" : "; ", likelihood_.trouble);
  }

  const fitted_record& fitted_;
  const std::string& name_;
  profiled_parameter parameter_;
  likelihood_plan plan_;
  likelihood_density likelihood_;
  double centre_;
  double unit_;
  double target_ = centre_;
  double highest_ = 0;
  std::optional<frame> axes_;
};

}  // namespace detail

JOINTHAZ_ENGINE interval_estimate profile_interval(const joint_fit& fit, std::string_view name, double level) {
  constexpr const char* who = "profile_interval";
  const double estimate = fit.estimate(name);
  const double wanted = detail::normal_half_width(who, level);
  detail::require_model_based(who, fit);
  detail::likelihood_profile profile{fit, detail::parameter_place(*detail::estimates_of(fit).design, name)};
  return {estimate, profile.bound(-1, wanted), profile.bound(1, wanted)};
}

}  // namespace jointhaz
