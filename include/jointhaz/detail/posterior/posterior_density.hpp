// The log-posterior as a fixed function of the free coordinates, and a normal approximation to it.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "jointhaz/detail/inference/fit.hpp"
#include "jointhaz/detail/optimise/hamiltonian.hpp"
#include "jointhaz/detail/posterior/free_coordinates.hpp"
#include "jointhaz/detail/posterior/prior_density.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline study study_for_posterior(const char* who, const subjects& people, const visits& measured,
                                               const joint_model& given, bool allow_extrapolation) {
  if (people.size() == 0) fail<std::invalid_argument>(who, "there are no subjects");
  const data_names names = names_in(people, measured);
  const joint_model model = with_knots_placed(given, names, people, measured);
  study data{std::make_shared<const joint_design>(resolve(model, names)), people, measured};
  if (!allow_extrapolation) require_no_extrapolation(model, data);
  return data;
}

/// One thread's memory, so that an evaluation need not allocate.
struct posterior_workspace {
  posterior_workspace(const study& data, const marginal_options& options, const fit_start& start)
      : plan{data, options}, point{*data.design, start.in, start.theta} {}

  likelihood_plan plan;
  derivative_sums sums{plan};
  model_point point;
  free_point at;
  prior_density::buffers of_prior;
};

/// Every evaluation starts from the same remembered modes, with the same orders, so none depends on those before it.
/// It refers to the study.
class posterior_density {
 public:
  static constexpr Index checked_points = 12;

  /// A small share of the Monte Carlo error of so many independent draws, in posterior standard deviations.
  [[nodiscard]] static double aimed_error(double draws) {
    constexpr double share = 0.15;
    return share / std::sqrt(draws);
  }

  posterior_density(const study& data, const prior_set& priors, const marginal_policy& quadrature)
      : prior{std::make_shared<const prior_density>(priors, data)},
        free{prior->priors},
        data_{data},
        reference_{data, {quadrature}},
        quadrature_{quadrature},
        rule_{reference_.runner.rule} {}

  /// Finds the mode and the curvature there, and chooses the orders. The outcome fails only if there is no mode to use.
  fit_outcome approximate(fit_options options) {
    roughness_penalty penalty{*data_.design};
    penalty.priors = prior;
    options.quadrature = quadrature_;
    const fit_result mode = (data_.design->shape.is_bent ? maximise_with_curves : maximise)(data_, options, penalty);
    if (mode.outcome.status == fit_status::cancelled || !is_finite(mode.log_likelihood)) return mode.outcome;
    near = free.fit(mode.in, mode.theta, mode.outcome.covariance_root, penalty.weights());
    rule_.nodes = mode.nodes;
    if (is_default_rule(quadrature_)) rule_.tolerance = first_tolerance;
    choose_orders(near.centre);
    return {fit_status::converged};
  }

  [[nodiscard]] std::unique_ptr<posterior_workspace> make_workspace(threads team = {}) const {
    return std::make_unique<posterior_workspace>(data_, marginal_options{quadrature_, team}, prior->priors.start);
  }

  /// Sets the gradient, if that is wanted. Parameters too wild to evaluate have a density of 0.
  double evaluate(posterior_workspace& work, const VectorXd& x, derivatives wanted, VectorXd& gradient) const {
    work.plan.own = reference_.own;
    work.plan.entries = reference_.entries;
    work.plan.windows = reference_.windows;
    integration_rule rule = rule_;
    if (!data_.design->shape.is_bent) rule.control = error_control::frozen;
    if (evaluation* sums = likelihood(work, x, rule, wanted)) {
      sums->value += prior->add_gradient(in(), work.at.theta, false, sums->gradient, work.of_prior);
      sums->value += free.pull_back(x, work.at, sums->gradient, gradient);
      if (is_finite(sums->value) && is_finite(dot(gradient, gradient))) return sums->value;
    }
    set_zeros(gradient, x.size());
    return -infinity<double>();
  }

  /// The standard deviation of the error in the log-likelihood over some points, which are columns.
  [[nodiscard]] double error_at(const MatrixXd& points) {
    if (data_.design->shape.dimensions == 0 && reference_.windows.windows.empty()) return 0;
    const std::unique_ptr<posterior_workspace> work = make_workspace();
    posterior_workspace closer{data_, {}, prior->priors.start};
    const integration_rule rule = closer_rule(closer.plan.runner.rule);
    VectorXd errors = zeros(points.cols());
    VectorXd x(free.size());
    VectorXd unused(free.size());
    double count = 0;
    double largest = 0;
    double sum = 0;
    for (Index k = 0; k < points.cols(); ++k) {
      std::copy_n(column(points, k), x.size(), x.data());
      if (!is_finite(evaluate(*work, x, derivatives::none, unused))) continue;
      const evaluation* exact = likelihood(closer, x, rule, derivatives::none);
      if (exact == nullptr) continue;
      double own = -exact->value;
      work->plan.for_each_part([&](Index /*row*/, double part) { own += part; });
      errors[k] = own;
      sum += own;
      ++count;
      if (std::abs(own) >= largest) worst_ = x;
      largest = std::max(largest, std::abs(own));
    }
    return count < 2 ? 0 : std::sqrt(std::max(dot(errors, errors) - sum * sum / count, 0.0) / (count - 1));
  }

  /// Raises the orders until the error at the points is below the target, as far as the rule allows. Returns whether
  /// it raised any.
  bool refine(const MatrixXd& points, double target) {
    constexpr double least_tolerance = 1e-8;
    constexpr double gain = 5;
    const double before = rule_.tolerance;
    error = error_at(points);
    while (error > target && rule_.tolerance > least_tolerance && is_adaptive()) {
      rule_.tolerance /= gain;
      choose_orders(worst_);
      choose_orders(near.centre);
      error = error_at(points);
    }
    return rule_.tolerance < before;
  }

  /// Draws of the normal approximation, in opposite pairs.
  [[nodiscard]] MatrixXd probes() const {
    variates random{0, 0};
    MatrixXd points(free.size(), checked_points);
    VectorXd q;
    for (Index k = 0; k < checked_points; ++k) {
      if (k % 2 == 0) q = normal_vector(free.size(), random);
      for (Index j = 0; j < q.size(); ++j) q[j] = -q[j];
      std::copy_n(near.at(q).data(), free.size(), column(points, k));
    }
    return points;
  }

  [[nodiscard]] bool is_adaptive() const { return rule_.fixed == nullptr && !rule_.is_sampled(); }
  [[nodiscard]] const coordinates& in() const { return prior->priors.start.in; }
  [[nodiscard]] const integration_rule& rule() const { return rule_; }
  void call_in_long_work(std::function<void()> pause) { rule_.pause = std::move(pause); }

  std::shared_ptr<const prior_density> prior;
  free_coordinates free;
  normal_approximation near;
  double error = 0;  // As `refine` last measured it.

 private:
  static constexpr double first_tolerance = 1e-3;

  /// The rule that errors are measured against, made from the default one.
  [[nodiscard]] integration_rule closer_rule(integration_rule rule) const {
    constexpr double gain = 300;  // In accuracy.
    constexpr double least_tolerance = 1e-11;
    rule.pause = rule_.pause;
    if (rule_.fixed == nullptr && !rule.is_sampled())
      rule.tolerance = std::max(rule_.tolerance / gain, least_tolerance);
    if (rule.is_sampled()) rule.nodes = 2 * std::max(rule.nodes, rule_.nodes);
    rule.seed = rule_.seed + 1;
    return rule;
  }

  /// The workspace's sums, or null if the likelihood at x is 0 or has no value.
  [[nodiscard]] evaluation* likelihood(posterior_workspace& work, const VectorXd& x, const integration_rule& rule,
                                       derivatives wanted) const {
    free.place(x, work.at);
    if (!has_sane_shapes(*data_.design, work.at.theta)) return nullptr;
    try {
      work.point.move_to(work.at.theta);
      evaluation& sums = work.sums.evaluate(work.point, rule, wanted);
      return is_finite(sums.value) ? &sums : nullptr;
    } catch (const convergence_error&) {
      return nullptr;
    } catch (const std::domain_error&) {
      return nullptr;
    }
  }

  /// Each integral gets the orders that meet the tolerance at x, or keeps its own if they are higher.
  void choose_orders(const VectorXd& x) {
    const std::unique_ptr<posterior_workspace> work = make_workspace();
    if (likelihood(*work, x, rule_, derivatives::none) == nullptr) return;
    const likelihood_plan& fresh = work->plan;
    keep_higher(fresh.own, reference_.own);
    keep_higher(fresh.entries, reference_.entries);
    reference_.windows = fresh.windows;
    keep_higher(fresh.windows.nodes, reference_.windows.nodes);
  }

  void keep_higher(const list<effects_integral>& fresh, list<effects_integral>& kept) const {
    for (Index k = 0; k < kept.size(); ++k) {
      rule_memory rule = fresh[k].rule;
      if (!data_.design->shape.is_bent) {
        for (std::size_t d = 0; d < rule.rungs.size(); ++d)
          rule.rungs[d] = std::max(rule.rungs[d], kept[k].rule.rungs[d]);
        rule.steepness.fill(std::numeric_limits<float>::infinity());  // So that no change in it reopens the choice.
      }
      kept[k].rule = std::move(rule);
    }
  }

  const study& data_;
  likelihood_plan reference_;
  marginal_policy quadrature_;
  integration_rule rule_;
  VectorXd worst_;  // The point with the largest error.
};

}  // namespace jointhaz::detail
