// How a fit is steered, and how it can end.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>

#include "jointhaz/model/joint_parameters.hpp"
#include "jointhaz/model/marginal_options.hpp"
#include "jointhaz/model/priors.hpp"

namespace jointhaz {

enum class fit_status : std::uint8_t {
  failed,          // The likelihood could not be evaluated, or could not be raised.
  converged,       // The gradient is small and the observed information is positive definite.
  at_boundary,     // The maximum has a variance of 0, or a correlation of 1 or -1.
  not_identified,  // The data do not determine some parameters, or these run to infinity.
  iteration_limit,
  cancelled,
};

struct fit_progress {
  int iteration;
  double log_likelihood;
  double distance;  // The estimated distance to the maximum, in standard errors.
};

struct fit_options {
  marginal_policy quadrature = adaptive_gauss_hermite{};
  jointhaz::threads threads{};
  int max_iterations = 500;  // From each start.

  /// Called on the caller's thread before each iteration, and a few times a second within a long one. False cancels.
  std::function<bool(const fit_progress&)> progress{};

  /// Lets the data lie beyond a spline's knots, and follow-up far beyond every visit. Otherwise these are refused.
  bool allow_extrapolation = false;

  /// If it is given, the search starts here and nowhere else.
  std::optional<joint_parameters> start{};

  /// With any, the fit is penalised: it finds the posterior's mode, and the other parameters have their default priors.
  prior_set priors{};
};

/// How far a fit may be from the one that exact integrals would give. Under sampling each is three standard deviations.
struct integration_error {
  /// The default rule samples more until `estimates` is below this. If it cannot, the fit's message says so.
  static constexpr double target = 0.02;

  double log_likelihood = 0;
  double estimates = 0;  // The largest over the estimates, each in its own standard errors.
};

/// Thrown on reading the estimates of a fit that did not converge. It says why not.
class fit_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace jointhaz
