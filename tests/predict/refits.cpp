// Cross-validation and the bootstrap refit the whole specification.
#include <jointhaz/jointhaz.hpp>
#include <sstream>
#include <vector>

#include "pbc.hpp"
#include "support/check.hpp"

namespace refit_tests {
namespace {

jh::fitted_model save_and_load(const jh::fitted_model& fit) {
  std::stringstream file;
  jh::save(fit, file);
  return jh::load_model(file);
}

}  // namespace

TEST_CASE("a fold is fitted with the priors, the quadrature and the risk origin of the fit") {
  const Eigen::ArrayXd years = pbc::read("pbc_subjects")["years"];
  const jh::subjects subjects = pbc::subjects().with_entry(Eigen::ArrayXd{(years / 2).min(1.0)});
  const jh::visits visits = pbc::visits();
  const jh::joint_model model{.marker = {.random = jh::polynomial_basis(0)}, .risk_origin = 0.0};
  const std::vector<jh::fit_options> all_options{{.priors = {{"alpha", jh::normal_prior{0, 0.05}},
                                                             {"gamma*", jh::ridge_prior{0.01}},
                                                             {"log_rho", jh::student_t_prior{30, 1, 0.05}},
                                                             {"sigma", jh::half_normal_prior{0.02}},
                                                             {"sd[intercept]", jh::half_student_t_prior{50, 0.1}}}},
                                                 {.priors = jh::prior_set::defaults()},
                                                 {.quadrature = jh::laplace}};
  const jh::fit_options& options = all_options[GENERATE(0U, 1U, 2U)];
  const jh::joint_fit fit = jh::fit_joint_model(subjects, visits, model, options);
  const jh::cross_validation result =
      jh::cross_validate(save_and_load(fit), subjects, visits, {2}, {5}, "", {.folds = 2});

  std::vector<Eigen::Index> training_rows;
  for (Eigen::Index row = 0; row < subjects.size(); ++row) {
    if (nth(result.folds, row) != result.folds[1]) training_rows.push_back(row);
  }
  const jh::subjects training = subjects.subset(training_rows);
  const jh::subjects held_out = subjects.subset({1});
  const jh::joint_fit by_hand = jh::fit_joint_model(training, visits.of(training), model, options);
  CHECK(result.risks[0][1] == within(jh::predict_risks(by_hand, held_out, visits.of(held_out), 2, {5})(0, 0), 2e-6));
}

TEST_CASE("the bootstrap keeps a custom prior, which a file cannot") {
  const jh::custom_prior narrow{[](double x) { return -5000 * x * x; }};
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects(), pbc::visits(), {}, {.priors = {{"alpha", narrow}}});
  const auto resample = [](const jh::fitted_model& model) {
    return jh::bootstrap(model, pbc::subjects(), pbc::visits(), {}, {}, "", {.resamples = 4}).estimates;
  };
  CHECK(resample(fit).col(3).mean() == within(fit.estimate("alpha"), 0.01));
  CHECK_REFUSED(resample(save_and_load(fit)), "bootstrap", "custom_prior");
}

}  // namespace refit_tests
