// A model with its estimates and their covariance. It is all that a prediction needs, and holds no subject's data.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jointhaz/inference/estimate_vector.hpp"

namespace jointhaz {
namespace detail {
struct fitted_record;
}

struct interval_estimate {
  double estimate;
  double lower;
  double upper;
};

/// Whatever depends on the estimates throws fit_error unless the fit converged. Copies share their contents.
/// An accessor returns a reference, or a copy if it is called on a temporary.
class fitted_model {
 public:
  [[nodiscard]] bool is_readable() const { return refusal_.empty(); }

  [[nodiscard]] JOINTHAZ_ENGINE const std::vector<std::string>& names() const&;
  [[nodiscard]] std::vector<std::string> names() const&& { return names(); }

  /// With its markers, causes, covariates and links named, so that it no longer depends on the data.
  [[nodiscard]] JOINTHAZ_ENGINE const joint_model& model() const&;
  [[nodiscard]] joint_model model() const&& { return model(); }

  /// Of the random effects, in the order of D's rows.
  [[nodiscard]] JOINTHAZ_ENGINE const std::vector<std::string>& effect_names() const&;
  [[nodiscard]] std::vector<std::string> effect_names() const&& { return effect_names(); }

  [[nodiscard]] JOINTHAZ_ENGINE const estimate_vector& estimates() const&;
  [[nodiscard]] estimate_vector estimates() const&& { return estimates(); }
  [[nodiscard]] JOINTHAZ_ENGINE const Eigen::MatrixXd& covariance() const&;
  [[nodiscard]] Eigen::MatrixXd covariance() const&& { return covariance(); }
  [[nodiscard]] joint_parameters parameters() const { return estimates().parameters(); }

  /// D, whatever its structure.
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::MatrixXd effects_covariance() const;

  [[nodiscard]] JOINTHAZ_ENGINE double estimate(std::string_view name) const;
  [[nodiscard]] JOINTHAZ_ENGINE double standard_error(std::string_view name) const;

  /// A Wald interval. For sigma and the variances it is formed on the log scale, and for a correlation on Fisher's.
  [[nodiscard]] JOINTHAZ_ENGINE interval_estimate interval(std::string_view name, double level = 0.95) const;

  /// For one unit of a covariate or of a link: a gamma or an alpha.
  [[nodiscard]] JOINTHAZ_ENGINE interval_estimate hazard_ratio(std::string_view name, double level = 0.95) const;

  /// The marginal log-likelihood, with all its constants.
  [[nodiscard]] JOINTHAZ_ENGINE double log_likelihood() const;

  /// What AIC and BIC count: the number of parameters, or fewer where a baseline is penalised.
  [[nodiscard]] JOINTHAZ_ENGINE double effective_parameters() const;

  /// The weight of the penalty on each penalised baseline: by cause, then by stratum.
  [[nodiscard]] JOINTHAZ_ENGINE const std::vector<double>& smoothness() const&;
  [[nodiscard]] std::vector<double> smoothness() const&& { return smoothness(); }

  [[nodiscard]] JOINTHAZ_ENGINE double aic() const;

  /// With the number of subjects as the sample size, or the sum of their weights.
  [[nodiscard]] JOINTHAZ_ENGINE double bic() const;

  /// Whether the covariance is the sandwich of joint_fit::robust.
  [[nodiscard]] bool is_robust() const { return clusters_ > 0; }

  /// How many the sandwich has, or 0 if the errors are not robust.
  [[nodiscard]] Eigen::Index clusters() const { return clusters_; }

 private:
  friend struct detail::access;
  friend class joint_fit;

  fitted_model(std::shared_ptr<const detail::fitted_record> record, std::string refusal, Eigen::Index clusters = 0)
      : record_{std::move(record)}, refusal_{std::move(refusal)}, clusters_{clusters} {}

  /// @throws fit_error unless it is readable.
  [[nodiscard]] JOINTHAZ_ENGINE const detail::fitted_record& contents() const;

  std::shared_ptr<const detail::fitted_record> record_;
  std::string refusal_;  // Why the estimates cannot be read, if they cannot.
  Eigen::Index clusters_;
};

}  // namespace jointhaz
