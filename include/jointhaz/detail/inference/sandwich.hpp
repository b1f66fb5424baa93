// The definitions of joint_fit::robust: the covariance I^-1 (the sum of u u') I^-1, where u is a cluster's score.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>

#include "jointhaz/detail/inference/covariance_roots.hpp"
#include "jointhaz/detail/inference/log_prior.hpp"
#include "jointhaz/detail/inference/observed_information.hpp"
#include "jointhaz/detail/inference/records.hpp"

namespace jointhaz {
namespace detail {

struct clustering {
  list<Index> of_subject;
  Index count = 0;
};

struct sandwich_record {
  clustering clusters;
  MatrixXd model_root;  // The covariance_root that the information alone gives.

  /// Null unless the fit is robust.
  [[nodiscard]] static const sandwich_record* of(const joint_fit& fit) { return fit.sandwich_.get(); }
};

[[nodiscard]] inline clustering each_alone(Index subjects) {
  clustering result{list<Index>{subjects}, subjects};
  for (Index row = 0; row < subjects; ++row) result.of_subject[row] = row;
  return result;
}

[[nodiscard]] inline clustering clustered_by(const identifiers& ids) {
  clustering result;
  std::unordered_map<std::string, Index> places;
  result.of_subject.reserve(std::ssize(ids));
  for (std::size_t row = 0; row < ids.size(); ++row) {
    result.of_subject.push_back(places.emplace(ids.text(row), std::ssize(places)).first->second);
  }
  result.count = std::ssize(places);
  return result;
}

/// The sum of u u' over the clusters, where u is the gradient of a cluster's log-likelihood.
[[nodiscard]] inline MatrixXd score_products(const char* who, likelihood_plan& plan, const model_point& point,
                                             const clustering& clusters) {
  const Index size = point.design.size();
  const MatrixXd own = subject_scores(plan, point, plan.runner.rule);
  plan.require_values(who, true);
  MatrixXd totals = zeros(size, clusters.count);
  for (Index row = 0; row < own.cols(); ++row) {
    add_multiple(column(totals, clusters.of_subject[row]), 1, column(own, row), size);
  }
  MatrixXd products = zeros(size, size);
  for (Index cluster = 0; cluster < clusters.count; ++cluster) {
    const double* score = column(totals, cluster);
    for (Index j = 0; j < size; ++j) add_multiple(column(products, j), score[j], score, j + 1);
  }
  mirror_upper(products);
  if (!std::all_of(products.data(), products.data() + products.size(), [](double x) { return is_finite(x); })) {
    fail<convergence_error>(who, "the scores overflow at the estimates");
  }
  return products;
}

}  // namespace detail

JOINTHAZ_ENGINE joint_fit joint_fit::with_sandwich(detail::clustering clusters) const {
  constexpr const char* who = "robust";
  detail::fitted_record fitted = fitted_model::contents();
  if (clusters.count < 2) {
    detail::fail<std::invalid_argument>(who, "it needs at least 2 clusters, got ", clusters.count);
  }
  detail::likelihood_plan plan{fit_->data, fit_->options};
  Eigen::MatrixXd products = detail::score_products(who, plan, fitted.point(), clusters);
  detail::add_multiple(products, 1, fitted.penalty);  // It stands for the bias of smoothing, as it does in I.
  Eigen::MatrixXd root = sandwich_ ? sandwich_->model_root : fitted.covariance_root;
  fitted.covariance_root = detail::product(root, detail::symmetric_root(detail::congruent(products, root)));
  const detail::reported_values reported{*fitted.design, fitted.in, fitted.theta};
  fitted.covariance = detail::times_transpose(detail::product(reported.jacobian, fitted.covariance_root));

  joint_fit copy = *this;
  copy.clusters_ = clusters.count;
  copy.record_ = std::make_shared<const detail::fitted_record>(std::move(fitted));
  copy.sandwich_ =
      std::make_shared<const detail::sandwich_record>(detail::sandwich_record{std::move(clusters), std::move(root)});
  return copy;
}

JOINTHAZ_ENGINE joint_fit joint_fit::robust() const {
  return with_sandwich(detail::each_alone(fit_->data.people.size()));
}

JOINTHAZ_ENGINE joint_fit joint_fit::robust(const identifiers& cluster) const {
  detail::require_size("robust", "cluster", cluster.size(), "the subjects", fit_->data.people.size());
  return with_sandwich(detail::clustered_by(cluster));
}

JOINTHAZ_ENGINE joint_fit joint_fit::robust_by_covariate(const std::string& name) const {
  const subjects& people = fit_->data.people;
  const std::vector<std::string> labels = people.labels(name);
  if (detail::place_of(name, fit_->data.design->unlisted_covariates) != detail::none) {
    detail::fail<std::invalid_argument>(
        "robust", "the cluster's covariate ", name,
        " is in the hazard, because a model takes every covariate unless it lists them; fit again with the event's "
        "covariates listed, with or without it, or leave it out of the table and pass robust() the cluster ids");
  }
  if (const Eigen::Index row = detail::place_of("", labels); row != detail::none) {
    detail::fail("robust", "the cluster's covariate ", name, " is missing (", detail::label(people, row), ")");
  }
  return robust(labels);
}

}  // namespace jointhaz
