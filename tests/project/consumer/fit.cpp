// One of two files that use the joint layer. A function that should be inline, and is not, fails to link.

#include "fit.hpp"

jointhaz::joint_fit fit_simulated_study(double alpha) {
  const jointhaz::joint_parameters truth{.baseline = Eigen::Vector2d{-3, 0},
                                         .alpha = Eigen::VectorXd::Constant(1, alpha),
                                         .beta = Eigen::Vector2d{0.5, 0.2},
                                         .sigma = 0.3,
                                         .D = Eigen::Matrix2d{{1, 0}, {0, 0.04}}};
  const jointhaz::simulated_study study = jointhaz::simulate_study({}, truth, {200, {0, 1, 2, 4}, 6}, 1);
  return jointhaz::fit_joint_model(study.subjects, study.visits);
}
