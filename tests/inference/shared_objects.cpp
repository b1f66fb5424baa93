// Const objects shared between threads. Under the thread sanitizer this is the test for races.

#include <future>

#include "../support/studies.hpp"

TEST_CASE("const objects can be shared between threads") {
  const jh::simulated_study study = plain_study(60, 40);
  const jh::marginal_likelihood likelihood{study.subjects, study.visits};
  const Eigen::VectorXd theta = likelihood.to_vector(pbc_maximum());
  const jh::basis<> spline = jh::natural_spline_basis({0, 2, 10});
  const jh::current_value_hazard model{jh::weibull{0.1, 0.7}, jh::basis_markers{spline, Eigen::MatrixXd::Ones(3, 3)},
                                       0.5};
  const jh::cohort data{std::array{1, 4, 9}, std::array{1, 0, 1}};
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects);
  const auto work = [&] {
    return likelihood.log_likelihood(theta) + jh::log_likelihood(model, data) + jh::quantile(model.subject(1), 0.5) +
           jh::survival(fit.hazard_model(3), 2) +
           jh::fit_joint_model(study.subjects, study.visits).last_iterate().sum();
  };
  std::array<std::future<double>, 4> results;  // They start before any rule has been built, and so race to build it.
  for (auto& result : results) result = std::async(std::launch::async, work);
  const double expected = work();
  for (auto& result : results) CHECK(result.get() == expected);
}
