// The values of a joint model's parameters, on the scale on which they are published.
#pragma once

#include <Eigen/Core>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jointhaz/model/joint_model.hpp"

namespace jointhaz {

/// Any model's parameters can be given in `named`. Those of one marker and one cause can be given in the fields before
/// it instead, and that is how a fit of such a model returns them.
struct joint_parameters {
  /// (log lambda, log rho), (log lambda, growth), the log rates, or a spline's coefficients.
  Eigen::VectorXd baseline{};
  Eigen::VectorXd gamma{};
  Eigen::VectorXd alpha{};  // One for each link.
  Eigen::VectorXd beta{};   // The functions of time, the covariates, then each interaction's functions.
  double sigma = 1;
  Eigen::MatrixXd D{};  // Positive semi-definite. Beside `named` it can stand for all the var[...] and cov[...].

  /// A field with a name for each entry is matched to the model by name. One without names is in the model's order.
  std::vector<std::string> gamma_names{};     // The covariates.
  std::vector<std::string> alpha_names{};     // alpha, alpha_slope, ....
  std::vector<std::string> beta_names{};      // As within a fit's beta[...]: intercept, time, drug, time:drug.
  std::vector<std::string> baseline_names{};  // As in a fit: log_lambda, log_rate[0], spline[0].
  std::vector<std::string> D_names{};         // Of its rows and columns, as within a fit's var[...].

  /// Every parameter, under its name in a fit: {{"death:alpha[albumin]", -5.1}, ...}.
  std::map<std::string, double, std::less<>> named{};

  /// The model that the values are for. If it is given, a model with other knots, cuts or bases is refused.
  std::optional<joint_model> model{};
};

}  // namespace jointhaz
