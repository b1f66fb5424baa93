// One climb of the marginal likelihood, from one start.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "jointhaz/detail/inference/fit_landscape.hpp"
#include "jointhaz/detail/inference/pivoting.hpp"
#include "jointhaz/detail/optimise/newton_search.hpp"

namespace jointhaz::detail {

class ascent {
 public:
  /// `theta` is in the coordinates of the landscape's start.
  ascent(fit_landscape& land, VectorXd theta)
      : in{land.start.in}, land_{land}, pivots_{land.design, land.start.effect_scales}, first_{std::move(theta)} {}

  /// Evaluates the start, unless that is given. Returns whether the likelihood is usable there.
  bool begin(std::optional<evaluation> there = std::nullopt) {
    constexpr double typical_study = 300;
    return restart(first_, std::move(there),
                   {.radius = std::sqrt(land_.subjects),
                    .nearness = std::sqrt(std::max(land_.subjects / typical_study, 1.0)),
                    .is_exact = land_.density.is_exact()});
  }

  /// Begins again from where it is, after the prior has changed. Returns whether the density is usable there.
  bool begin_again() {
    search_settings settings = settings_;
    settings.radius = std::sqrt(land_.subjects);
    settings.first_precision = search->present_precision();
    return restart(VectorXd{theta()}, std::nullopt, settings);
  }

  /// Climbs until the search ends, the iterations run out, a sigma vanishes, or `is_enough` says so.
  void climb(const std::function<bool()>& is_enough = {}) {
    land_.density.in = &in;
    while (search->state() == search_state::climbing && iterations < land_.max_iterations && vanished_sigma() == none) {
      if (is_enough && is_enough()) return;
      land_.watch.before_iteration(value() / land_.density.scale, search->model().distance());
      ++iterations;
      search->step();
      if (search->state() == search_state::climbing) repivot();
    }
  }

  [[nodiscard]] const VectorXd& theta() const { return search ? search->at() : first_; }
  [[nodiscard]] double value() const { return search ? search->here().value : -infinity<double>(); }

  /// The parameters with U as the design has it, and so in the coordinates of the start.
  [[nodiscard]] VectorXd unpivoted() const {
    const joint_design& design = land_.design;
    VectorXd result = theta();
    if (design.model.covariance.rank() > 0 || design.effects() == 0) return result;
    put_factor(design, land_.start.in, upper_factor(design, times_transpose(factor_in(design, in, theta()))), result);
    return result;
  }

  /// The parameter of a sigma that has all but vanished, if there is one.
  [[nodiscard]] Index vanished_sigma() const {
    for (Index k = 0; k < land_.design.markers.size(); ++k) {
      const Index sigma = land_.design.markers[k].sigma;
      if (sigma != none && theta()[sigma] < land_.start.log_spreads[k] + std::log(fit_landscape::least_sigma))
        return sigma;
    }
    return none;
  }

  coordinates in;
  std::optional<newton_search> search;
  int iterations = 0;

 private:
  bool restart(const VectorXd& theta, std::optional<evaluation> there, const search_settings& settings) {
    frame axes = land_.frame_in(in);
    land_.density.in = &in;
    land_.density.units = axes.units;
    if (!there) there = land_.density.evaluate(theta, settings.first_precision);
    if (!there->is_usable()) return false;
    settings_ = settings;
    search.emplace(land_.density, std::move(axes), theta, std::move(*there), settings);
    return true;
  }

  /// A fixed rule's grid follows the order of the effects, so under one that order is kept.
  void repivot() {
    const hermite_rule* fixed = land_.plan.runner.rule.fixed;
    if (fixed != nullptr && fixed->nodes.size() > 1) return;
    const list<factor_entry> before = in.factor;
    VectorXd moved = theta();
    if (!pivots_.reorder(in, moved)) return;
    search_settings settings = settings_;
    settings.radius = std::max(search->radius(), 1.0);
    settings.first_precision = search->present_precision();
    try {
      if (!restart(moved, std::nullopt, settings)) in.factor = before;
    } catch (const fit_cancelled&) {
      in.factor = before;
      throw;
    }
  }

  fit_landscape& land_;
  factor_pivots pivots_;
  VectorXd first_;
  search_settings settings_;
};

}  // namespace jointhaz::detail
