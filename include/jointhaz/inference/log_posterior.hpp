// The log-posterior, for a sampler of your own.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jointhaz/data/visits.hpp"
#include "jointhaz/inference/fit_status.hpp"
#include "jointhaz/model/priors.hpp"

namespace jointhaz {
namespace detail {
class shared_posterior;
}

struct log_posterior_options {
  prior_set priors{};
  marginal_policy quadrature = adaptive_gauss_hermite{};
  jointhaz::threads threads{};  // Within each evaluation.
  bool allow_extrapolation = false;
};

/// The density of free coordinates x, with its Jacobian, up to a constant. Every x is possible, and no two give the
/// same model. The quadrature's orders are chosen once, so it is smooth, and the same x always gives the same bits.
/// Copies share the study, and threads may share one.
class log_posterior {
 public:
  /// @throws fit_error if the data plainly lack something, or no mode is found.
  JOINTHAZ_ENGINE log_posterior(const subjects& people, const visits& measured, const joint_model& model = {},
                                const log_posterior_options& options = {});

  [[nodiscard]] JOINTHAZ_ENGINE Eigen::Index size() const;

  /// Of the values that to_estimates gives. Each coordinate stands in the place of one of them.
  [[nodiscard]] JOINTHAZ_ENGINE const std::vector<std::string>& names() const&;
  [[nodiscard]] std::vector<std::string> names() const&& { return names(); }
  [[nodiscard]] JOINTHAZ_ENGINE std::vector<std::string> priors() const;

  /// A normal approximation in x, about the penalised fit: a place to start, and an inverse metric.
  [[nodiscard]] JOINTHAZ_ENGINE const Eigen::VectorXd& centre() const&;
  [[nodiscard]] Eigen::VectorXd centre() const&& { return centre(); }
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::MatrixXd covariance() const;

  /// The standard deviation of the error in the log-likelihood, over draws of that approximation.
  [[nodiscard]] JOINTHAZ_ENGINE double integration_error() const;

  /// Fills the gradient, unless that is empty. Parameters too extreme to evaluate give -infinity and a zero gradient.
  [[nodiscard]] JOINTHAZ_ENGINE double operator()(std::span<const double> x, std::span<double> gradient = {}) const;

  /// The parameters as they are reported, in the order of names().
  JOINTHAZ_ENGINE void to_estimates(std::span<const double> x, std::span<double> estimates) const;

 private:
  std::shared_ptr<detail::shared_posterior> shared_;
};

}  // namespace jointhaz
