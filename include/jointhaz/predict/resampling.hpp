// Scores that allow for the model having been fitted to the same subjects: cross-validation and the bootstrap.
//
// Each refit has the model of `fit`, with its knots, levels, risk origin, priors and quadrature, and starts from its
// estimates. A seed gives the same result on any number of threads, and for any order of the rows.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "jointhaz/inference/fit_status.hpp"
#include "jointhaz/predict/scores.hpp"

namespace jointhaz {

struct resampling_options {
  int folds = 10;       // Of cross_validate.
  int resamples = 200;  // Of bootstrap.
  std::uint64_t seed = 0;
  jointhaz::threads threads{};  // They share out the refits.

  /// Called on the caller's thread, with the refits done and their total. False cancels, with a fit_error.
  std::function<bool(int, int)> progress{};

  /// A refit that fails is a fit_error, unless this is set. Then it is listed, and the results are of the others.
  bool allow_failures = false;

  score_options scoring{};  // A quadrature that it names is also that of the refits.
};

struct refit_failure {
  int index;  // Of the fold or the resample, from 0.
  fit_status status;
  std::string message;
};

struct cross_validation {
  std::vector<prediction_scores> scores;  // Of all the held-out risks together, in the order of score_grid.
  std::vector<Eigen::ArrayXd> risks;  // For each score, every subject's: NaN if not at risk, or if their fold failed.
  std::vector<int> folds;             // Each subject's.
  std::vector<refit_failure> failures;
};

struct bootstrap_result {
  std::vector<prediction_scores> apparent;   // As from score_grid.
  std::vector<prediction_scores> corrected;  // Each, with its interval, less the mean optimism of the resamples.
  Eigen::MatrixXd estimates;                 // A row for each resample that did not fail, in the order of fit.names().
  std::vector<refit_failure> failures;
};

/// The folds have equal shares of each outcome.
template <detail::on_demand = void>
[[nodiscard]] cross_validation cross_validate(const fitted_model& fit, const subjects& people, const visits& measured,
                                              const time_list& landmarks, const horizon_list& horizons,
                                              const std::string& cause = {}, const resampling_options& options = {});

/// Draws subjects with replacement. A refit's optimism is its score on its resample less its score on the study.
/// Without landmarks it gives only the estimates. The copies that a whole-number weight stands for are drawn one by
/// one, unless the fit or the scoring is robust.
template <detail::on_demand = void>
[[nodiscard]] bootstrap_result bootstrap(const fitted_model& fit, const subjects& people, const visits& measured,
                                         const time_list& landmarks, const horizon_list& horizons,
                                         const std::string& cause = {}, const resampling_options& options = {});

}  // namespace jointhaz
