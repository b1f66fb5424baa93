// The optimiser on densities that are not joint models.
#include <array>
#include <functional>
#include <jointhaz/detail/optimise/newton_search.hpp>
#include <utility>
#include <vector>

#include "support/check.hpp"

namespace newton_search_tests {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using jh::detail::evaluation;
using jh::detail::precision;
using jh::detail::search_state;
using formula = std::function<evaluation(const VectorXd&, precision)>;

VectorXd pair_of(double x, double y) { return VectorXd{{x, y}}; }

class density_of : public jh::detail::log_density {
 public:
  explicit density_of(formula f) : f_{std::move(f)} {}

  evaluation evaluate(const VectorXd& x, precision wanted) override { return f_(x, wanted); }

 private:
  formula f_;
};

struct summit {
  search_state state;
  VectorXd at;
  double value;
  MatrixXd covariance;
  int steps;
};

/// The frame is that of the information at the start.
summit climb(const formula& f, const VectorXd& start, bool is_exact = true) {
  density_of density{f};
  const evaluation first = density.evaluate(start, precision::rough);
  jh::detail::newton_search search{density, jh::detail::frame{first.information}, start, first, {.is_exact = is_exact}};
  int steps = 0;
  for (; search.state() == search_state::climbing && steps < 200; ++steps) {
    const evaluation before = search.here();
    search.step();
    CHECK(search.here().value >= before.value - before.noise - search.here().noise);
  }
  return {search.state(), search.at(), search.here().value, jh::detail::times_transpose(search.covariance_root()),
          steps};
}

/// Minus Rosenbrock's function, which is greatest at (1, 1).
evaluation rosenbrock(const VectorXd& p, precision = precision::full) {
  const double x = p[0];
  const double valley = p[1] - x * x;
  return {-(1 - x) * (1 - x) - 100 * valley * valley, 1e-14, pair_of(2 * (1 - x) + 400 * x * valley, -200 * valley),
          MatrixXd{{2 - 400 * valley + 800 * x * x, -400 * x}, {-400 * x, 200}}};
}

/// Logistic regression on (1, x), from rows of x, successes and failures.
formula logistic(std::vector<std::array<double, 3>> groups) {
  return [groups = std::move(groups)](const VectorXd& beta, precision) {
    evaluation sum{0, 1e-13, pair_of(0, 0), MatrixXd{{0, 0}, {0, 0}}};
    for (const auto& [x, yes, no] : groups) {
      const double eta = beta[0] + beta[1] * x;
      const double p = 1 / (1 + std::exp(-eta));
      const double q = 1 / (1 + std::exp(eta));
      sum.value -= yes * std::log1p(std::exp(-eta)) + no * std::log1p(std::exp(eta));
      for (const int i : {0, 1}) {
        sum.gradient[i] += (yes * q - no * p) * std::pow(x, i);
        for (const int j : {0, 1}) sum.information(i, j) += (yes + no) * p * q * std::pow(x, i + j);
      }
    }
    return sum;
  };
}

TEST_CASE("the optimiser follows Rosenbrock's valley") {
  for (const VectorXd& start : {pair_of(-1.2, 1), pair_of(0, 3), pair_of(4, -4)}) {
    CAPTURE(start[0]);
    const summit top = climb(rosenbrock, start);
    CHECK(top.state == search_state::arrived);
    CHECK(top.at[0] == within(1, 1e-4));
    CHECK(top.at[1] == within(1, 2e-4));
    CHECK(top.covariance(0, 0) == relative(0.5, 1e-2));  // The inverse of {{802, -400}, {-400, 200}}.
    CHECK(top.covariance(1, 1) == relative(2.005, 1e-2));
    CHECK(top.steps < 50);
  }
}

TEST_CASE("the optimiser takes the same path in any units") {
  const std::array units{1e-9, 1e12};
  const formula rescaled = [&](const VectorXd& p, precision) {
    evaluation found = rosenbrock(pair_of(p[0] / units[0], p[1] / units[1]));
    for (const Index i : {0, 1}) {
      found.gradient[i] /= nth(units, i);
      for (const Index j : {0, 1}) found.information(i, j) /= nth(units, i) * nth(units, j);
    }
    return found;
  };
  const summit plain = climb(rosenbrock, pair_of(-1.2, 1));
  const summit top = climb(rescaled, pair_of(-1.2 * units[0], units[1]));
  CHECK(top.state == search_state::arrived);
  CHECK(top.steps == plain.steps);
  for (const Index i : {0, 1}) CHECK(top.at[i] == relative(plain.at[i] * nth(units, i), 1e-9));
}

TEST_CASE("the optimiser finds a log odds ratio with Woolf's variance, wherever the covariate's origin") {
  for (const double origin : {0.0, 2000.0}) {
    const summit top = climb(logistic({{origin, 10, 30}, {origin + 1, 25, 15}}), pair_of(0, 0));
    CHECK(top.state == search_state::arrived);
    CHECK(top.at[0] + origin * top.at[1] == within(std::log(10.0 / 30), 1e-4));
    CHECK(top.at[1] == within(std::log(25.0 * 30 / (15 * 10)), 1e-4));
    CHECK(top.covariance(1, 1) == relative(1.0 / 10 + 1.0 / 30 + 1.0 / 25 + 1.0 / 15, 2e-3));
    CHECK(top.steps < 10);
  }
}

TEST_CASE("under separation the optimiser ends flat, with the other estimate at its limit") {
  const summit top = climb(logistic({{0, 10, 30}, {1, 40, 0}}), pair_of(0, 0));
  CHECK(top.state == search_state::flat);
  CHECK(top.at[0] == within(std::log(10.0 / 30), 1e-4));
  CHECK(top.at[1] > 10);
  CHECK(top.value == within(10 * std::log(0.25) + 30 * std::log(0.75), 1e-3));

  const summit complete = climb(logistic({{-1, 0, 20}, {1, 20, 0}}), pair_of(0.5, 0));
  CHECK(complete.state == search_state::flat);
  CHECK(complete.value == within(0, 1e-3));
}

TEST_CASE("a frame sets aside the direction that a constant covariate leaves open") {
  const formula collinear = logistic({{2, 10, 30}});
  const jh::detail::frame axes{collinear(pair_of(0, 0), precision::full).information};
  REQUIRE(axes.unseen.cols() == 1);
  CHECK(axes.unseen(0, 0) == relative(-2 * axes.unseen(1, 0), 1e-12));
  const summit top = climb(collinear, pair_of(0, 0));
  CHECK(top.at[0] + 2 * top.at[1] == within(std::log(10.0 / 30), 1e-4));
}

TEST_CASE("the optimiser leaves a saddle at which the gradient is 0") {
  const formula two_peaks = [](const VectorXd& p, precision) -> evaluation {
    const double x = p[0];
    return {-std::pow(x * x - 4, 2) - p[1] * p[1], 1e-14, pair_of(-4 * x * (x * x - 4), -2 * p[1]),
            MatrixXd{{12 * x * x - 16, 0}, {0, 2}}};
  };
  for (const double y : {0.0, 3.0}) {
    const summit top = climb(two_peaks, pair_of(0, y));
    CHECK(top.state == search_state::arrived);
    CHECK(std::abs(top.at[0]) == within(2, 1e-4));
    CHECK(top.at[1] == within(0, 1e-4));
  }
}

TEST_CASE("the optimiser backs off from where the density is not defined") {
  int outside = 0;
  const formula gamma = [&](const VectorXd& p, precision) -> evaluation {
    outside += p[0] <= 0 ? 1 : 0;
    return {0.5 * std::log(p[0]) - p[0], 1e-14, VectorXd{{0.5 / p[0] - 1}}, MatrixXd{{0.5 / (p[0] * p[0])}}};
  };
  const summit top = climb(gamma, VectorXd{{10.0}});
  CHECK(outside > 0);
  CHECK(top.state == search_state::arrived);
  CHECK(top.at[0] == within(0.5, 1e-4));
}

TEST_CASE("the optimiser ends at the precise maximum, and is rough on the way") {
  std::array<int, 3> calls{};
  const formula graded = [&](const VectorXd& p, precision wanted) {
    const auto level = static_cast<std::size_t>(wanted);
    ++calls.at(level);
    const double bias = std::array{2e-2, 1e-4, 0.0}.at(level);
    evaluation found = logistic({{0, 1000, 3000}, {1, 2500, 1500}})(pair_of(p[0] + bias, p[1]), wanted);
    found.noise = 1e-9 + 1e3 * bias;
    return found;
  };
  const summit top = climb(graded, pair_of(3, -3), false);
  CHECK(top.state == search_state::arrived);
  CHECK(top.at[0] == within(std::log(1.0 / 3), 1e-5));
  CHECK(calls[2] <= 2);
  CHECK(calls[0] > calls[2]);
}

TEST_CASE("the optimiser stalls on a gradient that points downhill") {
  const formula wrong = [](const VectorXd& p, precision) -> evaluation {
    return {-p[0] * p[0], 0, VectorXd{{2 * p[0]}}, MatrixXd{{2.0}}};
  };
  const summit top = climb(wrong, VectorXd{{1.0}});
  CHECK(top.state == search_state::stalled);
  CHECK(top.at[0] == 1);
}

}  // namespace
}  // namespace newton_search_tests
