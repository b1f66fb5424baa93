// Wald tests, profile-likelihood intervals, and tests of proportional hazards.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "jointhaz/inference/joint_fit.hpp"

namespace jointhaz {

struct chi_squared_test {
  double statistic;
  int degrees_of_freedom;
  double p_value;
};

/// Tests that these are all 0. Each is a parameter, or a term such as gamma[stage], which stands for all of its own.
[[nodiscard]] JOINTHAZ_ENGINE chi_squared_test wald_test(const fitted_model& fit,
                                                         const std::vector<std::string>& names);

template <std::convertible_to<std::string_view> Name>
[[nodiscard]] chi_squared_test wald_test(const fitted_model& fit, const Name& name) {
  return wald_test(fit, std::vector<std::string>{std::string{std::string_view{name}}});
}

/// Tests that `contrasts` times the named parameters is `null_values`, or else 0. It has a column for each parameter
/// that the names stand for. A row that follows from the others adds no degree of freedom.
[[nodiscard]] JOINTHAZ_ENGINE chi_squared_test wald_test(const fitted_model& fit, const std::vector<std::string>& names,
                                                         const Eigen::MatrixXd& contrasts,
                                                         const std::vector<double>& null_values = {});

/// The same with a column for each of the fit's names().
template <eigen_dense Matrix, number_sequence Values = detail::braced>
[[nodiscard]] chi_squared_test wald_test(const fitted_model& fit, const Matrix& contrasts,
                                         const Values& null_values = {}) {
  return wald_test(fit, fit.names(), Eigen::MatrixXd{contrasts},
                   detail::to_vector<double>("wald_test", "null_values", null_values));
}

/// The values of a parameter that a likelihood-ratio test would not reject, with the others maximised at each. A bound
/// that the likelihood never falls to is the end of the parameter's range: infinite, or 0 for a sigma or a variance.
/// @throws convergence_error if the likelihood cannot be maximised on the way to a bound.
[[nodiscard]] JOINTHAZ_ENGINE interval_estimate profile_interval(const joint_fit& fit, std::string_view name,
                                                                 double level = 0.95);

struct term_test : chi_squared_test {
  std::string name;  // As in death:gamma[stage] or alpha.
};

struct proportional_hazards_tests {
  std::vector<term_test> terms;  // Each cause's covariates and links, but for those whose effects already vary.
  chi_squared_test global{};
};

/// Score tests, without a refit, of each term times every one of the functions but the constant. They allow the
/// baseline to change by the same functions, so that its lack of fit is not blamed on the terms. A robust fit gets
/// robust tests.
[[nodiscard]] JOINTHAZ_ENGINE proportional_hazards_tests
proportional_hazards_test(const joint_fit& fit, const time_basis& functions = detail::monomials<1>());

}  // namespace jointhaz
