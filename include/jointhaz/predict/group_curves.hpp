// Curves for groups of subjects: a fit's averages from its risk origin, and nonparametric estimates to set beside them.
#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

#include "jointhaz/predict/prediction.hpp"

namespace jointhaz {

struct group_options {
  std::string by{};  // A covariate, each of whose values at the start is a group. Without one all are in one group.
  double level = 0.95;
  marginal_options prediction{};
  bool robust =
      false;  // Whether a nonparametric band takes whole-number weights as sampling weights, and not as counts.
};

/// A row for each group, and a column for each time.
struct group_curves : prediction_band {
  std::vector<std::string> groups;
  Eigen::ArrayXXd at_risk;  // Of a nonparametric estimate: how many were followed to that time, or beyond.
};

/// The chance of no event, averaged over the random effects and over each group's covariates and states at the start,
/// with its case weights. The band is for the uncertainty in the parameters.
template <detail::on_demand = void>
[[nodiscard]] group_curves average_survival(const fitted_model& fit, const subjects& people, const time_list& times,
                                            const group_options& options = {});

/// The same of the chance that the first event has happened, and was of this cause.
template <detail::on_demand = void>
[[nodiscard]] group_curves average_incidence(const fitted_model& fit, const subjects& people, const time_list& times,
                                             const std::string& cause = {}, const group_options& options = {});

/// The same of a marker's expected value, as it would be if no event ended follow-up.
template <detail::on_demand = void>
[[nodiscard]] group_curves average_marker(const fitted_model& fit, const subjects& people, const time_list& times,
                                          const std::string& marker = {}, const group_options& options = {});

/// Of the first event of any cause, with delayed entry and case weights. Greenwood's interval is on log(-log S).
template <detail::on_demand = void>
[[nodiscard]] group_curves kaplan_meier(const subjects& people, const time_list& times,
                                        const group_options& options = {});

/// The cumulative incidence of one cause, as the first event.
template <detail::on_demand = void>
[[nodiscard]] group_curves aalen_johansen(const subjects& people, const time_list& times, const std::string& cause = {},
                                          const group_options& options = {});

}  // namespace jointhaz
