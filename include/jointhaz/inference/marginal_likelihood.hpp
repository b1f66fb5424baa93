// The likelihood of the visits and the event times together, averaged over the random effects.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <string>
#include <vector>

#include "jointhaz/data/visits.hpp"
#include "jointhaz/inference/estimate_vector.hpp"
#include "jointhaz/inference/random_effects.hpp"
#include "jointhaz/model/marginal_options.hpp"

namespace jointhaz {
namespace detail {
class shared_likelihood;
}

struct marginal_gradient {
  double log_likelihood = 0;
  Eigen::VectorXd gradient;
};

/// Prepares a study once, then evaluates it at any parameters. Copies share the study, and threads may share one.
///
/// Its functions take an unconstrained vector, made by to_vector. That has each cause's baseline, gamma and alpha; each
/// marker's beta and log sigma; and by columns the free entries of U, where D = U U'. A subject who is impossible at
/// the parameters contributes -infinity, and nothing to the gradient.
class marginal_likelihood {
 public:
  JOINTHAZ_ENGINE marginal_likelihood(const subjects& people, const visits& measured, const joint_model& model = {},
                                      const marginal_options& options = {});

  /// The length of the parameter vector.
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::Index size() const;
  [[nodiscard]] JOINTHAZ_ENGINE std::vector<std::string> names() const;

  [[nodiscard]] JOINTHAZ_ENGINE Eigen::VectorXd to_vector(const joint_parameters& parameters) const;
  [[nodiscard]] Eigen::VectorXd to_vector(const estimate_vector& estimates) const {
    return to_vector(estimates.parameters());
  }
  [[nodiscard]] JOINTHAZ_ENGINE joint_parameters to_parameters(const unconstrained_vector& theta) const;

  /// Each subject's marginal log-likelihood, in the subjects' order.
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXd log_contributions(const unconstrained_vector& theta) const;
  [[nodiscard]] JOINTHAZ_ENGINE double log_likelihood(const unconstrained_vector& theta) const;
  [[nodiscard]] JOINTHAZ_ENGINE marginal_gradient log_likelihood_gradient(const unconstrained_vector& theta) const;

  /// Each subject's part of the gradient, a row each.
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::MatrixXd scores(const unconstrained_vector& theta) const;

  /// The observed information: minus the second derivatives of the log-likelihood.
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::MatrixXd information(const unconstrained_vector& theta) const;

  [[nodiscard]] JOINTHAZ_ENGINE random_effects posterior(const unconstrained_vector& theta) const;

 private:
  std::shared_ptr<detail::shared_likelihood> shared_;
};

}  // namespace jointhaz
