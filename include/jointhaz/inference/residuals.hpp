// The residuals of a fit. With competing risks, those of the events are for the cause that is named, or else for an
// event of any cause.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <string>

#include "jointhaz/inference/joint_fit.hpp"

namespace jointhaz {

/// Each subject's count of events, less the posterior mean of their cumulative hazard from entry to the event or to
/// censoring. The mean is also over the time of an event that lies in an interval.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXd martingale_residuals(const joint_fit& fit, const std::string& cause = {});

/// A draw of that cumulative hazard from each subject's posterior. Data and a draw given the data have the joint law of
/// data and the truth, so under the true model these are a censored sample of unit exponentials, however few the
/// visits and however wide the intervals.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXd randomised_cox_snell_residuals(const joint_fit& fit, std::uint64_t seed,
                                                                            const std::string& cause = {});

/// Its posterior mean. If any event lies in an interval, means are far from exponential, so these are the draws of
/// seed 0 instead.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXd cox_snell_residuals(const joint_fit& fit, const std::string& cause = {});

/// In the order of the visits. A row in which the marker was not measured has NaN.
struct visit_residuals {
  Eigen::ArrayXd subject;     // y - x'beta - z'b, at the posterior mean of b.
  Eigen::ArrayXd population;  // y - x'beta.
};

/// With several markers it needs the marker's name. For a family with a link, the expected value at that linear
/// predictor is taken off. An ordinal or censored marker, or one of your own family, has only quantile residuals.
[[nodiscard]] JOINTHAZ_ENGINE visit_residuals marker_residuals(const joint_fit& fit, const visits& measured,
                                                               const std::string& marker = {});

/// Those residuals over the standard deviation of what each estimates: sigma for the subject's, and
/// sqrt(z'Dz + sigma^2) for the population's. The marker must be Gaussian.
[[nodiscard]] JOINTHAZ_ENGINE visit_residuals standardised_marker_residuals(const joint_fit& fit,
                                                                            const visits& measured,
                                                                            const std::string& marker = {});

/// For a marker of any family: the normal quantile of each value's place in its distribution, given a draw of the
/// subject's random effects from their posterior. A discrete or censored value takes a random place within its
/// probability. Under the true model they are close to standard normal. A row without the marker has NaN.
[[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXd quantile_residuals(const joint_fit& fit, const visits& measured,
                                                                std::uint64_t seed, const std::string& marker = {});

}  // namespace jointhaz
