// The test of one fit against another that contains it.
#pragma once

#include "jointhaz/inference/joint_fit.hpp"

namespace jointhaz {

struct likelihood_ratio {
  double statistic;
  int degrees_of_freedom;
  double p_value;
};

/// Tests `smaller` against `larger`, which must contain it and be fitted to the same data. If `larger` adds a random
/// effect, the null hypothesis is on a boundary and the p-value is too large, by a factor of up to about 2.
[[nodiscard]] JOINTHAZ_ENGINE likelihood_ratio likelihood_ratio_test(const joint_fit& smaller, const joint_fit& larger);

}  // namespace jointhaz
