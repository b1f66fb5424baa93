// What each subject's data say of their random effects.
#pragma once

#include <Eigen/Core>

namespace jointhaz {

/// A row for each subject. The effects are each marker's in turn.
struct random_effects {
  Eigen::MatrixXd mean;
  Eigen::MatrixXd mode;
  Eigen::MatrixXd covariance;  // Each row is a q by q matrix, laid out flat.
};

}  // namespace jointhaz
