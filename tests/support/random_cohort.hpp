// Seeded cohorts that mix every kind of observation, from mild to steep.
#pragma once

#include <jointhaz/cohort.hpp>
#include <vector>

#include "check.hpp"

struct random_cohort {
  jh::basis<> spline = jh::natural_spline_basis({0.0, 0.7, 2.0, 5.0});
  jh::piecewise_constant<> steps{{0.5, 1.5, 4.0}, {0.1, 0.02, 0.3, 0.05}};
  jh::spline_baseline<> curve{jh::bspline_basis({0.2, 1.0, 4.0}), {-3, -1, -4, -2, -2.5}};
  jh::weibull<> weibull;
  double alpha;
  Eigen::MatrixXd x, coefficients;
  Eigen::VectorXd gamma;
  jh::cohort data;

  /// The round sets the kinds of observation, the steepness, and the points at which formulas branch.
  random_cohort(draws& draw, Eigen::Index size, int round)
      : weibull{0.05, round % 6 == 0 ? 1 : draw.log_uniform(0.1, 8)},
        alpha{round % 7 == 3 ? 0 : draw.sign() * draw.uniform(0.3, 1.5)},
        x{draw.array(2 * size, -1, 1).reshaped(size, 2)},
        coefficients{draw.array(4 * size, -1, 1).reshaped(size, 4)},
        gamma{draw.array(2, -1, 1)},
        data{observations(draw, size, round)} {
    for (Eigen::Index i = 0; i < size; ++i) {
      const bool steep = draw.uniform() < (round % 4 == 2 ? 0.7 : round % 4 == 3 ? 0.05 : 0);
      coefficients(i, 1) *= steep ? draw.log_uniform(2, 30) : i % 9 == 0 ? 0 : 1;
    }
    if (round % 2 == 1) data = data.with_weights(draw.array(size, 0, 2));
  }

 private:
  static std::vector<jh::observation<>> observations(draws& draw, Eigen::Index size, int round) {
    std::vector<jh::observation<>> all;
    for (Eigen::Index i = 0; i < size; ++i) {
      const double t = i % 11 == 0 ? 1.5 : draw.log_uniform(0.01, 7);
      const double kind = draw.uniform(0, round % 3 == 0 ? 2 : 4.2);
      jh::observation<> seen{kind > 4 ? 0 : t, kind < 1};
      if (kind > 2 && kind < 3) seen = jh::left_censored{t};
      if (kind > 3 && kind < 4) seen = jh::interval_censored{t, t * (1 + draw.log_uniform(1e-9, 2))};
      const double share = draw.uniform() < 0.5 ? draw.log_uniform(1e-9, 1) : 1 - draw.log_uniform(1e-9, 1);
      all.push_back(round % 3 == 2 && i % 4 != 0 ? jh::delayed_entry{share * seen.time(), seen} : seen);
    }
    return all;
  }
};
