// Maximum-likelihood fits, with markers and without.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jointhaz/data/visits.hpp"
#include "jointhaz/inference/fit_status.hpp"
#include "jointhaz/inference/fitted_model.hpp"
#include "jointhaz/inference/random_effects.hpp"
#include "jointhaz/inference/subject_hazard.hpp"

namespace jointhaz {
namespace detail {
struct fit_record;
struct clustering;
struct sandwich_record;
}  // namespace detail

/// A fitted_model, with the data and how the search ended. Copying it to a fitted_model leaves those behind.
class joint_fit : public fitted_model {
 public:
  [[nodiscard]] JOINTHAZ_ENGINE fit_status status() const;
  [[nodiscard]] bool converged() const { return status() == fit_status::converged; }
  [[nodiscard]] JOINTHAZ_ENGINE int iterations() const;

  /// The parameters that the status is about.
  [[nodiscard]] JOINTHAZ_ENGINE const std::vector<std::string>& parameters_at_fault() const&;
  [[nodiscard]] std::vector<std::string> parameters_at_fault() const&& { return parameters_at_fault(); }

  /// The status in words, with those parameters.
  [[nodiscard]] JOINTHAZ_ENGINE std::string message() const;

  /// The rule that was used. If the default one turned to sampling, it is a quasi_monte_carlo with the nodes it chose.
  [[nodiscard]] JOINTHAZ_ENGINE const marginal_policy& quadrature() const&;
  [[nodiscard]] marginal_policy quadrature() const&& { return quadrature(); }

  /// Under quadrature it is measured against a tighter rule, when it is first asked for.
  [[nodiscard]] JOINTHAZ_ENGINE jointhaz::integration_error integration_error() const;

  /// A fit at_boundary is a true maximum. This copy lets it be read, with standard errors that hold the boundary fixed.
  [[nodiscard]] JOINTHAZ_ENGINE joint_fit accept_boundary() const;

  /// A copy with the sandwich covariance, which its errors, intervals, tests, bands and summary then use. It takes the
  /// subjects to be independent, but not the model to be true.
  [[nodiscard]] JOINTHAZ_ENGINE joint_fit robust() const;

  /// The same where only clusters of subjects are independent. `cluster` has an id for each subject, in their order.
  [[nodiscard]] JOINTHAZ_ENGINE joint_fit robust(const identifiers& cluster) const;

  /// The same with a cluster for each value of a covariate, which need not be in the model.
  template <std::convertible_to<std::string_view> Name>
  [[nodiscard]] joint_fit robust(const Name& covariate) const {
    return robust_by_covariate(std::string{std::string_view{covariate}});
  }

  /// Where the search stopped, whatever the status, in the order of names(). For diagnosis only.
  [[nodiscard]] JOINTHAZ_ENGINE const estimate_vector& last_iterate() const&;
  [[nodiscard]] estimate_vector last_iterate() const&& { return last_iterate(); }

  [[nodiscard]] JOINTHAZ_ENGINE const subjects& data() const&;
  [[nodiscard]] subjects data() const&& { return data(); }

  /// They are computed when they are first asked for.
  [[nodiscard]] JOINTHAZ_ENGINE const jointhaz::random_effects& random_effects() const&;
  [[nodiscard]] jointhaz::random_effects random_effects() const&& { return random_effects(); }

  /// The hazard of the subject in this row, conditional on the posterior mean of their random effects. With competing
  /// risks it needs the cause.
  template <detail::on_demand = void>
  [[nodiscard]] subject_hazard hazard_model(Eigen::Index row, const std::string& cause = {}) const;

 private:
  friend struct detail::access;
  friend struct detail::sandwich_record;

  joint_fit(fitted_model fitted, std::shared_ptr<const detail::fit_record> record)
      : fitted_model{std::move(fitted)}, fit_{std::move(record)} {}

  [[nodiscard]] const detail::fit_record& contents() const { return *fit_; }

  [[nodiscard]] JOINTHAZ_ENGINE joint_fit robust_by_covariate(const std::string& name) const;
  [[nodiscard]] JOINTHAZ_ENGINE joint_fit with_sandwich(detail::clustering clusters) const;

  std::shared_ptr<const detail::fit_record> fit_;
  std::shared_ptr<const detail::sandwich_record> sandwich_;  // Null unless the errors are robust.
};

/// Finds its own starting values. Bad data throw; a fit that does not converge comes back with a status that says why.
[[nodiscard]] JOINTHAZ_ENGINE joint_fit fit_joint_model(const subjects& people, const visits& measured,
                                                        const joint_model& model = {}, const fit_options& options = {});

/// Without a marker: a parametric proportional-hazards regression for each cause. The model's links are not used.
[[nodiscard]] JOINTHAZ_ENGINE joint_fit fit_joint_model(const subjects& people, const event_model& model = {},
                                                        const fit_options& options = {});

/// A fit that did not converge prints why, and no estimates.
JOINTHAZ_ENGINE std::ostream& operator<<(std::ostream& stream, const joint_fit& fit);

}  // namespace jointhaz
