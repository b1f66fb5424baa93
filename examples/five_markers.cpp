// Five markers of the PBC trial, with 16 random effects, and death competing with transplant: the kind of model that
// Rustand et al. fit (Biostatistics, 2024). tests/benchmarks/five_markers.R fits it with JMbayes2.
//
// With the argument "confirm" it fits again with sixteen times the nodes, to check the reported integration error.
#include <algorithm>
#include <cmath>
#include <ctime>
#include <exception>
#include <iomanip>
#include <iostream>
#include <jointhaz/jointhaz.hpp>
#include <string>
#include <variant>

#include "pbc.hpp"

namespace jh = jointhaz;

namespace {

jh::visits five_markers() {
  const table labs = pbc::read("pbc_labs");
  return {labs["id"],
          labs["year"],
          {labs["bilirubin"].log(), labs["ast"].log(), labs["albumin"], labs["platelets"], labs["spiders"]},
          {"bilirubin", "ast", "albumin", "platelets", "spiders"}};
}

/// Each cause has a Weibull baseline, the drug, and the current value of every marker.
jh::joint_model model() {
  const double last = pbc::read("pbc_subjects")["years"].maxCoeff();
  const jh::time_basis curve = jh::natural_spline_basis({0, 1, 4, last});
  return {.markers = {{.name = "bilirubin", .mean = curve, .random = curve},
                      {.name = "ast", .mean = curve, .random = curve},
                      {.name = "albumin"},
                      {.name = "platelets", .mean = curve, .random = curve, .family = jh::marker_family::poisson()},
                      {.name = "spiders", .family = jh::marker_family::bernoulli()}},
          .covariance = jh::covariance_structure::independent_markers()};
}

bool show(const jh::fit_progress& now) {
  std::cerr << "\rIteration " << std::setw(3) << now.iteration << ": log-likelihood " << std::fixed
            << std::setprecision(2) << std::setw(12) << now.log_likelihood << ", " << std::setw(8) << now.distance
            << " standard errors to go" << std::flush;
  return true;
}

jh::joint_fit fit_with(const jh::marginal_policy& rule) {
  const std::clock_t start = std::clock();
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects_by_cause({"drug"}), five_markers(), model(),
                                                {.quadrature = rule, .progress = show});
  std::cerr << "\nFitted in " << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC << " s of CPU time\n";
  return fit.accept_boundary();
}

/// Returns whether a larger, independent rule moves the fit by less than its reported error.
bool confirm(const jh::joint_fit& fit) {
  const int nodes = 16 * std::get<jh::quasi_monte_carlo>(fit.quadrature()).nodes;
  const jh::joint_fit closer = fit_with(jh::quasi_monte_carlo{.nodes = nodes, .seed = 1});
  double in_estimates = 0;
  double in_errors = 0;
  for (const std::string& name : fit.names()) {
    const double error = closer.standard_error(name);
    in_estimates = std::max(in_estimates, std::abs(fit.estimate(name) - closer.estimate(name)) / error);
    in_errors = std::max(in_errors, std::abs(fit.standard_error(name) / error - 1));
  }
  const double in_likelihood = std::abs(fit.log_likelihood() - closer.log_likelihood());
  const jh::integration_error reported = fit.integration_error();
  std::cout << std::setprecision(2) << "\nWith " << nodes << " nodes the log-likelihood moves by " << in_likelihood
            << " (reported " << reported.log_likelihood << "),\nthe estimates by at most " << in_estimates
            << " standard errors (reported " << reported.estimates << "),\nand the standard errors by at most "
            << 100 * in_errors << "%\n";
  return in_likelihood < reported.log_likelihood && in_estimates < reported.estimates;
}

}  // namespace

int main(int count, char** arguments) try {
  const jh::joint_fit fit = fit_with(jh::adaptive_gauss_hermite{});
  std::cout << fit;
  if (!fit.is_readable()) return 1;
  return count > 1 && std::string{arguments[1]} == "confirm" && !confirm(fit) ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
