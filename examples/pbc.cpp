// The PBC trial: each patient's conditional contribution on the vectorised path, and the joint model behind it.
// Then the usual analysis: three markers, with transplant competing with death.

#include "pbc.hpp"

#include <iomanip>
#include <iostream>
#include <jointhaz/jointhaz.hpp>

namespace jh = jointhaz;

int main() try {
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects(), pbc::visits());

  // Each patient's most probable line of log bilirubin, and the hazard that goes with it.
  const jh::joint_parameters p = fit.parameters();
  const Eigen::MatrixXd lines = fit.random_effects().mode.rowwise() + p.beta.transpose();
  const auto baseline = jh::weibull<>::from_log_lambda(p.baseline[0], std::exp(p.baseline[1]));
  const jh::current_value_hazard model{jh::proportional_hazard{baseline, fit.data().covariates(), p.gamma},
                                       jh::linear_markers{lines.col(0), lines.col(1)}, p.alpha[0]};
  const table people = pbc::read("pbc_subjects");
  const jh::cohort patients{people["years"], people["death"]};
  const Eigen::ArrayXd each = jh::log_contributions(model, patients);

  std::cout << "PBC trial: log-contributions of the event times, conditional on each patient's marker\n"
            << "    id    years  died  intercept   slope  log-contribution\n"
            << std::fixed << std::setprecision(4);
  for (Eigen::Index i = 0; i < 8; ++i) {
    std::cout << std::setw(6) << people.text(i, "id") << std::setw(9) << people.number(i, "years") << std::setw(6)
              << people.text(i, "death") << std::setw(11) << lines(i, 0) << std::setw(8) << lines(i, 1) << std::setw(18)
              << each[i] << '\n';
  }
  std::cout << "  all " << patients.size() << " patients" << std::setw(40) << jh::log_likelihood(model, patients)
            << "\n\n"
            << fit;

  std::cout << "\nPBC trial: log bilirubin, log albumin and log prothrombin time; death and transplant\n"
            << jh::fit_joint_model(pbc::subjects_by_cause(), pbc::markers());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
