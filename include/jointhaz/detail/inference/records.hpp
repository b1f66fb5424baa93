// What a fitted_model and a joint_fit hold.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "jointhaz/detail/likelihood/model_point.hpp"
#include "jointhaz/detail/likelihood/study.hpp"
#include "jointhaz/inference/joint_fit.hpp"

namespace jointhaz::detail {

struct fitted_record {
  std::shared_ptr<const joint_design> design;
  coordinates in;
  VectorXd theta;
  MatrixXd covariance_root;  // Times its transpose, the covariance of theta. Empty if there is none.
  estimate_vector estimates;
  MatrixXd covariance;
  double log_likelihood;
  Index subjects;
  double effective_parameters = static_cast<double>(theta.size());  // Fewer than there are, under a penalty.
  std::vector<double> smoothness{};  // The penalty's weight for each penalised baseline: by cause, then by stratum.
  MatrixXd penalty{};  // The fit maximised the log-likelihood less theta' penalty theta / 2. Empty if there is none.

  std::vector<std::string> priors{};  // In words. If there are any, it maximised their log-density too.

  double total_weight = static_cast<double>(subjects);  // The sum of the case weights.
  /// The priors and the quadrature of the fit. Empty for a draw, and for a loaded model whose file lacks its priors.
  std::optional<fit_options> refit_options{};
  bool is_draw = false;  // Whether theta is one draw of a posterior, which has no covariance and no log-likelihood.

  [[nodiscard]] model_point point() const { return {*design, in, theta}; }
};

struct fit_record {
  study data;
  marginal_options options;
  fit_status status = fit_status::failed;
  std::string reason{};
  std::vector<std::string> at_fault{};
  int iterations = 0;
  bool has_priors = false;
  mutable std::mutex effects_mutex{};
  mutable std::optional<random_effects> effects{};
  mutable std::mutex error_mutex{};
  mutable std::optional<integration_error> error{};  // A fit that samples sets it.

  [[nodiscard]] std::string message() const {
    return concatenate(reason, at_fault.empty() ? "" : ": ", listed(at_fault));
  }
};

/// @throws fit_error unless the fit is readable.
[[nodiscard]] inline const fitted_record& estimates_of(const fitted_model& fit) { return access::contents(fit); }

/// The same, for `function_name`, which needs more than the parameters' values.
/// @throws std::invalid_argument if the model is one draw of a posterior.
[[nodiscard]] inline const fitted_record& get_fitted_maximum(const char* function_name, const fitted_model& fit) {
  const fitted_record& record = estimates_of(fit);
  if (!record.is_draw) return record;
  fail<std::invalid_argument>(function_name,
                              "the model is one draw of a posterior, from at_draw, and has no standard errors, "
                              "log-likelihood or fit of its own; use the posterior's summary, waic or leave_one_out");
}

inline void require_no_priors(const char* who, const joint_fit& fit) {
  if (!access::contents(fit).has_priors) return;
  fail<std::invalid_argument>(
      who, "a fit with priors does not maximise the likelihood: use a Wald test or interval, or sample_posterior");
}

/// For the tests and intervals that need the model to be true, and the estimates to maximise its likelihood.
inline void require_model_based(const char* who, const joint_fit& fit) {
  require_no_priors(who, fit);
  if (!fit.is_robust()) return;
  fail<std::invalid_argument>(who,
                              "it rests on the likelihood, and cannot use robust errors: pass the fit as it was "
                              "before robust(), or use a Wald test or interval");
}

/// The place of a marker or a cause. A model's only one needs no name.
template <class Part>
[[nodiscard]] Index place_of_part(const char* who, const char* kind, const std::string& name, const list<Part>& parts) {
  std::vector<std::string> names;
  for (const Part& part : parts) names.push_back(part.model.name);
  if (names.empty()) fail<std::invalid_argument>(who, "the fit has no ", kind);
  if (name.empty() && names.size() > 1) fail<std::invalid_argument>(who, "name the ", kind, ": ", listed(names));
  return name.empty() ? 0 : require_name(who, "the model has", kind, name, names);
}

}  // namespace jointhaz::detail
