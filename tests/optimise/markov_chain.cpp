// The sampler, on densities whose moments are known.
#include <jointhaz/detail/optimise/markov_chain.hpp>

#include "support/check.hpp"

namespace markov_chain_tests {
namespace {

using namespace jh::detail;

struct run {
  run(const sampled_density& density, const normal_approximation& near, const chain_settings& settings = {}) {
    constexpr int count = 8000;
    markov_chain chain{density, near, {1, 0}};
    REQUIRE(chain.warm_up(settings));
    uses_nuts = chain.uses_nuts();
    mean = square = zeros(near.centre.size());
    for (int k = 0; k < count; ++k) {
      const transition step = chain.advance();
      gradients += static_cast<double>(step.gradients) / count;
      divergences += step.has_diverged ? 1 : 0;
      const VectorXd x = chain.position();
      add_multiple(mean, 1.0 / count, x);
      for (Index j = 0; j < x.size(); ++j) square[j] += x[j] * x[j] / count;
    }
  }

  VectorXd mean;
  VectorXd square;
  double gradients = 0;
  int divergences = 0;
  bool uses_nuts;
};

/// The logarithms of gamma variables, whose means are digamma(shape) and variances trigamma(shape).
sampled_density log_gamma_density(double shape) {
  return [shape](const VectorXd& x, VectorXd& gradient) {
    double value = 0;
    for (Index k = 0; k < x.size(); ++k) {
      value += shape * x[k] - std::exp(x[k]);
      gradient[k] = shape - std::exp(x[k]);
    }
    return value;
  };
}

TEST_CASE("A nearly normal density takes a gradient or two a draw, and is sampled exactly") {
  normal_approximation near{zeros(3), identity(3)};
  for (Index k = 0; k < 3; ++k) {
    near.centre[k] = std::log(10.0);
    near.root(k, k) = std::sqrt(0.1);
  }
  const run found{log_gamma_density(10), near};
  CHECK_FALSE(found.uses_nuts);
  CHECK(found.gradients < 2.01);
  for (Index k = 0; k < 3; ++k) {
    CHECK(found.mean[k] == within(2.251753, 0.012));  // The mode is 2.303.
    CHECK(found.square[k] - found.mean[k] * found.mean[k] == relative(0.105166, 0.07));
  }
}

TEST_CASE("NUTS takes over from a poor approximation, and finds the scales") {
  normal_approximation near{zeros(3), identity(3)};
  near.root(0, 0) = 20;
  near.root(1, 1) = 0.05;
  const run found{log_gamma_density(1), near};
  CHECK(found.uses_nuts);
  CHECK(found.gradients < 16);
  for (Index k = 0; k < 3; ++k) {
    CHECK(found.mean[k] == within(-0.577216, 0.07));
    CHECK(found.square[k] - found.mean[k] * found.mean[k] == relative(1.644934, 0.12));
  }
}

TEST_CASE("A wall counts as divergences, and a density of 0 gives no start") {
  const sampled_density half_normal = [](const VectorXd& x, VectorXd& gradient) {
    gradient[0] = -x[0];
    return x[0] > 0 ? -x[0] * x[0] / 2 : -inf;
  };
  normal_approximation near{zeros(1), identity(1)};
  near.centre[0] = 1;
  const run found{half_normal, near};
  CHECK(found.divergences > 0);
  CHECK(found.mean[0] == within(0.797885, 0.06));
  near.centre[0] = -100;
  CHECK_FALSE(markov_chain{half_normal, near, {1, 0}}.warm_up({}));
}

}  // namespace
}  // namespace markov_chain_tests
