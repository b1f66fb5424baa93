// Nested trapezoid rules on densities whose integrals are known.
#include <functional>
#include <jointhaz/detail/marginal/trapezoid_tree.hpp>
#include <numbers>

#include "support/check.hpp"

namespace trapezoid_tree_tests {
namespace {

using jh::detail::trapezoid_tree;
using function = std::function<double(const trapezoid_tree::point&)>;

double normal(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi); }

/// The density's integral is 1, and `mean` is that of the innermost coordinate.
void check(Eigen::Index dimensions, const function& density, double mean) {
  trapezoid_tree tree;
  for (const double tolerance : {1e-4, 1e-8}) {
    INFO("tolerance " << tolerance);
    tree.start({0, dimensions, {}, {60, 60, 60, 60}, tolerance, 2});
    Eigen::Index known = 0;
    do {
      for (; known < tree.nodes.size(); ++known) tree.nodes[known].value = density(tree.nodes[known].x);
    } while (!tree.advance());
    CHECK(tree.finish() == within(1, tolerance));
    double sum = 0;
    for (const trapezoid_tree::node& one : tree.nodes) sum += one.share * one.x[0];
    CHECK(sum == within(mean, 20 * tolerance));
  }
}

TEST_CASE("the trapezoid tree follows a banana") {
  check(2, [](const auto& x) { return normal(x[1]) * normal(x[0] - 0.7 * x[1] * x[1]); }, 0.7);
  check(3, [](const auto& x) { return normal(x[2]) * normal(x[1] - x[2]) * normal(x[0] - 0.3 * x[1] * x[2]); }, 0.3);
}

TEST_CASE("the trapezoid tree resolves a wall") {
  constexpr double steepness = 8;  // Of a skew-normal density.
  const auto skewed = [](double x) { return normal(x) * std::erfc(-steepness * x / std::numbers::sqrt2); };
  const double mean = steepness / std::hypot(1, steepness) * std::sqrt(2 / std::numbers::pi);
  check(2, [&](const auto& x) { return skewed(x[0]) * normal(x[1]); }, mean);
  check(2, [&](const auto& x) { return skewed(x[1]) * normal(x[0] - x[1]); }, mean);
}

TEST_CASE("the trapezoid tree notices a slight, sharp bend") {
  // The factor is 1 plus an odd function, so the integral is 1. The shift keeps the nodes from being symmetric too.
  const auto factor = [](double x) { return 1 + 0.1 * std::tanh(2 * x); };
  double mean = 0.3;
  for (int k = -900; k <= 900; ++k) mean += 0.01 * (0.01 * k) * normal(0.01 * k) * factor(0.01 * k);
  check(1, [&](const auto& x) { return normal(x[0] - 0.3) * factor(x[0] - 0.3); }, mean);
}

TEST_CASE("the trapezoid tree runs down a long tail, and into a funnel") {
  check(1, [](const auto& x) { return std::exp(x[0] - std::exp(x[0])); }, -std::numbers::egamma);
  check(2, [](const auto& x) { return normal(x[1]) * normal(x[0] * std::exp(x[1] / 3)) * std::exp(x[1] / 3); }, 0);
}

}  // namespace
}  // namespace trapezoid_tree_tests
