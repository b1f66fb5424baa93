// An association that runs to infinity beside a singular D.
#include <cmath>

#include "support/studies.hpp"

namespace infinite_association_tests {
namespace {

TEST_CASE("a correlation of 1 does not hide an association that runs to infinity") {
  // Each event comes as the true marker crosses a threshold, and the visits are too noisy to show any blur in that.
  const jh::joint_parameters truth{.baseline = Eigen::Vector2d{-150, 0},
                                   .gamma = Eigen::VectorXd::Zero(1),
                                   .alpha = Eigen::VectorXd::Constant(1, 50),
                                   .beta = Eigen::Vector2d{0, 0.4},
                                   .sigma = 1,
                                   .D = Eigen::Matrix2d{{1, 0.1}, {0.1, 0.01}}};
  const jh::simulated_study study = plain_study(50, 6, truth);
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, {}, {.start = truth});
  const jh::estimate_vector& last = fit.last_iterate();
  const Eigen::Vector3d covariances = last.tail(3);
  REQUIRE(covariances[1] / std::sqrt(covariances[0] * covariances[2]) == within(1, 1e-3));
  CHECK(fit.status() == jh::fit_status::not_identified);
  CHECK(fit.message().ends_with("running to infinity: alpha"));
}

}  // namespace
}  // namespace infinite_association_tests
