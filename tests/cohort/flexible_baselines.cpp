// A cohort under a baseline that has no vector kernel.

#include <jointhaz/cohort.hpp>

#include "../support/check.hpp"

TEST_CASE("a cohort under a log-logistic baseline matches its closed form") {
  // With h0 = 1 / (1 + t) and a constant marker, H = exp(eta) log(1 + t).
  const Eigen::ArrayXd times{{0.5, 2, 7}};
  const Eigen::ArrayXd events{{1, 0, 1}};
  const Eigen::ArrayXd levels{{0.3, -1, 0.8}};
  const Eigen::MatrixXd x{{1}, {0}, {2}};
  const jh::proportional_hazard baseline{jh::log_logistic{1, 1}, x, Eigen::VectorXd::Constant(1, 0.2).eval()};
  const jh::current_value_hazard model{baseline, jh::constant_markers{levels}, 0.5};
  const Eigen::ArrayXd found = jh::log_contributions(model, jh::cohort{times, events});
  for (Eigen::Index i = 0; i < times.size(); ++i) {
    const double eta = 0.2 * x(i, 0) + 0.5 * levels[i];
    CHECK(found[i] == within(events[i] * eta - (events[i] + std::exp(eta)) * std::log1p(times[i]), 1e-12));
  }
}
