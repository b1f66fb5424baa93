// The definitions of log_posterior.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/core/pool.hpp"
#include "jointhaz/detail/posterior/posterior_density.hpp"
#include "jointhaz/inference/log_posterior.hpp"

namespace jointhaz {
namespace detail {

/// A study's posterior, and the memory that no call is using now.
class shared_posterior {
 public:
  static constexpr const char* who = "log_posterior";

  shared_posterior(study given, const log_posterior_options& options)
      : data{std::move(given)}, density{data, options.priors, options.quadrature}, team_{options.threads} {
    constexpr double enough_draws = 4000;
    require_success(density.approximate({.threads = team_}));
    density.refine(density.probes(), posterior_density::aimed_error(enough_draws));
  }

  static void require_success(const fit_outcome& outcome) {
    if (outcome.status == fit_status::converged) return;
    fail<fit_error>(who, outcome.reason, outcome.at_fault.empty() ? "" : ": ", listed(outcome.at_fault));
  }

  void copy_checked(std::span<const double> given, VectorXd& x) const {
    require_size(who, "x", given.size(), "the model's", density.free.size());
    x.resize(density.free.size());
    for (Index k = 0; k < x.size(); ++k) x[k] = require_finite(who, "x", nth(given, k));
  }

  [[nodiscard]] double evaluate(std::span<const double> x, std::span<double> gradient) {
    double value = 0;
    const auto make = [&] { return std::make_unique<call_memory>(call_memory{density.make_workspace(team_)}); };
    idle_.lend(make, [&](call_memory& own) {
      copy_checked(x, own.x);
      own.gradient.resize(own.x.size());
      value =
          density.evaluate(*own.work, own.x, gradient.empty() ? derivatives::none : derivatives::first, own.gradient);
      std::copy_n(own.gradient.data(), gradient.size(), gradient.begin());
    });
    return value;
  }

  const study data;
  posterior_density density;
  const std::vector<std::string> names = density.free.names();

 private:
  struct call_memory {
    std::unique_ptr<posterior_workspace> work;
    VectorXd x{};
    VectorXd gradient{};
  };

  threads team_;
  pool<call_memory> idle_;
};

}  // namespace detail

JOINTHAZ_ENGINE log_posterior::log_posterior(const subjects& people, const visits& measured, const joint_model& model,
                                             const log_posterior_options& options) {
  using detail::shared_posterior;
  detail::study data =
      detail::study_for_posterior(shared_posterior::who, people, measured, model, options.allow_extrapolation);
  if (const std::optional<detail::fit_outcome> lack = detail::lack_of_data(data))
    shared_posterior::require_success(*lack);
  shared_ = detail::share_new<shared_posterior>(std::move(data), options);
}

JOINTHAZ_ENGINE Eigen::Index log_posterior::size() const { return shared_->density.free.size(); }
JOINTHAZ_ENGINE const std::vector<std::string>& log_posterior::names() const& { return shared_->names; }
JOINTHAZ_ENGINE std::vector<std::string> log_posterior::priors() const {
  return shared_->density.prior->priors.in_words(false);
}
JOINTHAZ_ENGINE const Eigen::VectorXd& log_posterior::centre() const& { return shared_->density.near.centre; }
JOINTHAZ_ENGINE Eigen::MatrixXd log_posterior::covariance() const {
  return detail::times_transpose(shared_->density.near.root);
}
JOINTHAZ_ENGINE double log_posterior::integration_error() const { return shared_->density.error; }

JOINTHAZ_ENGINE double log_posterior::operator()(std::span<const double> x, std::span<double> gradient) const {
  if (!gradient.empty())
    detail::require_size(detail::shared_posterior::who, "gradient", gradient.size(), "the model's", size());
  return shared_->evaluate(x, gradient);
}

JOINTHAZ_ENGINE void log_posterior::to_estimates(std::span<const double> x, std::span<double> estimates) const {
  detail::require_size(detail::shared_posterior::who, "estimates", estimates.size(), "the model's", size());
  const detail::posterior_density& density = shared_->density;
  Eigen::VectorXd free;
  shared_->copy_checked(x, free);
  const Eigen::VectorXd values =
      detail::reported_values{*shared_->data.design, density.in(), density.free.to_theta(free)}.values;
  for (Eigen::Index k = 0; k < size(); ++k)
    detail::nth(estimates, k) = k < values.size() ? values[k] : std::exp(free[k]);
}

}  // namespace jointhaz
