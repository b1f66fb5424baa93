// The definitions of marginal_likelihood.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/core/pool.hpp"
#include "jointhaz/detail/design/matching.hpp"
#include "jointhaz/detail/inference/discontinuity.hpp"
#include "jointhaz/detail/inference/knots.hpp"
#include "jointhaz/detail/inference/likelihood_density.hpp"
#include "jointhaz/detail/inference/posterior_effects.hpp"
#include "jointhaz/inference/marginal_likelihood.hpp"

namespace jointhaz {
namespace detail {

/// A study, and the plans that no call is using now. Keeping them saves each call its allocations.
class shared_likelihood {
 public:
  static constexpr const char* who = "marginal_likelihood";

  shared_likelihood(study given, const marginal_options& options)
      : data{std::move(given)}, in{*data.design}, options_{options} {
    lend_plan([](const likelihood_plan& /*plan*/) {});  // Making one checks the options.
  }

  /// Calls use(plan, point), and then requires every integral to have a value.
  void with_plan(const VectorXd& theta, const std::function<void(likelihood_plan&, const model_point&)>& use) {
    const model_point point{*data.design, in, theta};
    lend_plan([&](likelihood_plan& plan) {
      use(plan, point);
      plan.require_values(who);
    });
  }

  /// A jump of a curve leaves the values right, but not always their derivatives.
  void require_derivatives() {
    const std::lock_guard<std::mutex> lock{mutex_};
    if (!is_continuous_) require_continuous(data, options_);
    is_continuous_ = true;
  }

  static void require_numbers(const double* values, Index size) {
    if (std::any_of(values, values + size, [](double x) { return is_nan(x); })) {
      fail<convergence_error>(who, "the derivatives overflow at these parameters");
    }
  }

  const study data;
  const coordinates in;

 private:
  template <class Use>
  void lend_plan(const Use& use) {
    plans_.lend([&] { return std::make_unique<likelihood_plan>(data, options_); }, use);
  }

  marginal_options options_;
  pool<likelihood_plan> plans_;
  std::mutex mutex_;
  bool is_continuous_ = false;  // Once that has been checked.
};

}  // namespace detail

JOINTHAZ_ENGINE marginal_likelihood::marginal_likelihood(const subjects& people, const visits& measured,
                                                         const joint_model& model, const marginal_options& options) {
  const detail::data_names names = detail::names_in(people, measured);
  auto design = std::make_shared<const detail::joint_design>(
      detail::resolve(detail::with_knots_placed(model, names, people, measured), names));
  shared_ = detail::share_new<detail::shared_likelihood>(detail::study{std::move(design), people, measured}, options);
}

JOINTHAZ_ENGINE Eigen::Index marginal_likelihood::size() const { return shared_->data.design->size(); }

JOINTHAZ_ENGINE std::vector<std::string> marginal_likelihood::names() const {
  using detail::nth;
  const detail::joint_design& design = *shared_->data.design;
  std::vector<std::string> result = design.names;
  for (Eigen::Index k = 0; k < design.size(); ++k) {
    const detail::parameter& one = design.parameters[k];
    if (one.part == detail::role::log_sigma) nth(result, k).insert(one.name.size() - one.label.size(), "log_");
  }
  for (Eigen::Index k = design.error_correlations.first; k < design.error_correlations.end(); ++k) {
    nth(result, k).insert(0, "free_");
  }
  for (Eigen::Index k = 0; k < design.factor.size; ++k) {
    const auto [row, column] = design.factor_entries[k];
    nth(result, design.factor.first + k) = detail::concatenate("U[", row, ",", column, "]");
  }
  return result;
}

JOINTHAZ_ENGINE Eigen::VectorXd marginal_likelihood::to_vector(const joint_parameters& parameters) const {
  return detail::to_vector(*shared_->data.design, parameters);
}

JOINTHAZ_ENGINE joint_parameters marginal_likelihood::to_parameters(const unconstrained_vector& theta) const {
  const detail::joint_design& design = *shared_->data.design;
  detail::require_parameters(design, theta.values);
  return detail::to_parameters(design, detail::reported_values{design, shared_->in, theta.values}.values);
}

JOINTHAZ_ENGINE Eigen::ArrayXd marginal_likelihood::log_contributions(const unconstrained_vector& theta) const {
  Eigen::ArrayXd each(shared_->data.people.size());
  std::fill_n(each.data(), each.size(), 0.0);
  shared_->with_plan(theta.values, [&](detail::likelihood_plan& plan, const detail::model_point& point) {
    plan.evaluate_afresh(point, plan.runner.rule, detail::derivatives::none);
    plan.for_each_part([&](Eigen::Index row, double part) { each[row] += part; });
  });
  return each;
}

JOINTHAZ_ENGINE double marginal_likelihood::log_likelihood(const unconstrained_vector& theta) const {
  const Eigen::ArrayXd each = log_contributions(theta);
  return std::accumulate(each.data(), each.data() + each.size(), 0.0);
}

JOINTHAZ_ENGINE marginal_gradient
marginal_likelihood::log_likelihood_gradient(const unconstrained_vector& theta) const {
  shared_->require_derivatives();
  detail::evaluation sums;
  shared_->with_plan(theta.values, [&](detail::likelihood_plan& plan, const detail::model_point& point) {
    sums = detail::sum_derivatives(plan, point, plan.runner.rule, detail::derivatives::first, true);
  });
  detail::shared_likelihood::require_numbers(sums.gradient.data(), sums.gradient.size());
  return {sums.value, std::move(sums.gradient)};
}

JOINTHAZ_ENGINE Eigen::MatrixXd marginal_likelihood::scores(const unconstrained_vector& theta) const {
  shared_->require_derivatives();
  Eigen::MatrixXd result;
  shared_->with_plan(theta.values, [&](detail::likelihood_plan& plan, const detail::model_point& point) {
    result = detail::transposed(detail::subject_scores(plan, point, plan.runner.rule));
  });
  detail::shared_likelihood::require_numbers(result.data(), result.size());
  return result;
}

JOINTHAZ_ENGINE Eigen::MatrixXd marginal_likelihood::information(const unconstrained_vector& theta) const {
  shared_->require_derivatives();
  // Some columns are differences of the gradient, whose steps are in these units.
  constexpr double least_unit = 1e-3;
  constexpr double relative_unit = 0.01;
  detail::evaluation sums;
  shared_->with_plan(theta.values, [&](detail::likelihood_plan& plan, const detail::model_point& point) {
    Eigen::VectorXd units = point.theta;
    for (Eigen::Index k = 0; k < units.size(); ++k) units[k] = least_unit + relative_unit * std::abs(units[k]);
    sums = detail::with_information(plan, point, plan.runner.rule, units, true);
    plan.require_values(detail::shared_likelihood::who, true);
  });
  detail::shared_likelihood::require_numbers(sums.information.data(), sums.information.size());
  return std::move(sums.information);
}

JOINTHAZ_ENGINE random_effects marginal_likelihood::posterior(const unconstrained_vector& theta) const {
  random_effects result;
  shared_->with_plan(theta.values, [&](detail::likelihood_plan& plan, const detail::model_point& point) {
    result = detail::posterior_effects(detail::shared_likelihood::who, plan, point);
  });
  detail::shared_likelihood::require_numbers(result.covariance.data(), result.covariance.size());
  return result;
}

}  // namespace jointhaz
