// The integrator on terms that are not those of a joint model.
#include <array>
#include <deque>
#include <functional>
#include <jointhaz/detail/marginal/integrator.hpp>
#include <numbers>
#include <utility>
#include <vector>

#include "support/check.hpp"

namespace integrator_tests {
namespace {

using Eigen::Index;
using jh::detail::block;
using jh::detail::derivatives;
using jh::detail::lanes;
using jh::detail::level_shift;
using jh::detail::slice;

/// A log-density of one predictor, with its first two derivatives.
using formula = std::function<std::array<double, 3>(double)>;

double normal_density(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi); }
double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

formula poisson(double count) {
  return [count](double c) {
    const double mean = std::exp(std::min(c, 300.0));
    return std::array{count * c - mean - std::lgamma(count + 1), count - mean, -mean};
  };
}

std::array<double, 3> probit(double c) {
  const double ratio = normal_density(c) / normal_cdf(c);
  return {std::log(normal_cdf(c)), ratio, -ratio * (c + ratio)};
}

/// Near 0 below c = 0, and falling ever faster above.
const formula wall = poisson(0);

class scalar_term : public jh::detail::term {
 public:
  scalar_term(formula f, double steepness) : f_{std::move(f)}, steepness_{steepness} {}

  bool is_concave() const override { return true; }
  block steepness(Index) const override { return steepness_; }
  void move_to(slice<const block> predictors, derivatives) override { at_ = predictors[0]; }

  void add_values(const level_shift& common, slice<const level_shift> line, slice<block> sums) override {
    slopes_.resize(line.size());
    curvatures_.resize(line.size());
    for (Index j = 0; j < line.size(); ++j) {
      const block c = at_ + common.shift + line[j].shift;
      for (Index lane = 0; lane < lanes; ++lane) {
        const auto [value, slope, curvature] = f_(c[lane]);
        sums[j][lane] += value;
        slopes_[j][lane] = slope;
        curvatures_[j][lane] = curvature;
      }
    }
  }

  void gradient(Index, slice<block> at_nodes) const override {
    std::copy_n(slopes_.begin(), at_nodes.size(), at_nodes.begin());
  }

  void weighted_curvature(slice<const block> weights, slice<block> sums) const override {
    sums[0] = 0.0;
    for (Index j = 0; j < weights.size(); ++j) sums[0] += weights[j] * curvatures_[j];
  }

 private:
  formula f_;
  double steepness_;
  block at_ = 0.0;
  jh::detail::block_vector slopes_;
  jh::detail::block_vector curvatures_;
};

/// The product over k of exp(f(centre + loadings[k]'z)).
struct problem {
  formula f;
  std::vector<std::vector<double>> loadings;
  double steepness = 1;
  bool has_levels = false;
};

/// The logarithm of a mean, and its derivatives in the first term's centre.
struct integral {
  double log_value;
  double slope;
  double curvature;
  bool by_panels = false;
};

/// All in one block, with a centre for each integral. One that needs panels has its value only if it is alone.
/// `kept` holds the memories of an earlier call, and takes this one's.
std::vector<integral> integrate(const problem& given, const std::vector<double>& centres,
                                const jh::detail::integration_rule& rule = {.tolerance = 1e-10},
                                std::vector<jh::detail::rule_memory>* kept = nullptr) {
  jh::detail::integrand_shape shape;
  shape.predictors = std::ssize(given.loadings);
  shape.dimensions = std::ssize(given.loadings[0]);
  shape.level_dimensions = given.has_levels ? shape.dimensions : 0;
  jh::detail::normal_integrand f{shape};
  std::deque<scalar_term> terms;
  for (Index k = 0; k < shape.predictors; ++k) {
    (given.has_levels ? shape.random_levels : shape.random_others).push_back(k);
    f.terms.push_back({&terms.emplace_back(given.f, given.steepness), k, 1});
    for (Index lane = 0; lane < lanes; ++lane) f.centre[k][lane] = nth(centres, lane % std::ssize(centres));
    for (Index d = 0; d < shape.dimensions; ++d) f.loadings(k, d) = nth(nth(given.loadings, k), d);
  }
  std::vector<jh::detail::rule_memory> fresh;
  std::vector<jh::detail::rule_memory>& memories = kept != nullptr ? *kept : fresh;
  memories.resize(centres.size());
  jh::detail::list<jh::detail::rule_memory*> integrals;
  for (jh::detail::rule_memory& one : memories) integrals.push_back(&one);
  jh::detail::normal_integrator integrator{f};
  integrator.integrate(integrals.all(), rule, derivatives::second);

  const Index score = 1 + shape.dimensions;
  std::vector<integral> found;
  for (Index lane = 0; lane < integrals.size(); ++lane) {
    const double slope = integrator.moments.mean(0, score)[lane];
    found.push_back({integrator.log_value[lane], slope, integrator.moments.mean(score, score)[lane] - slope * slope,
                     integrals[lane]->needs_panels});
  }
  return found;
}

/// By the trapezoid rule. The derivatives are those of the normal density in its mean, and use none of f's.
integral by_trapezoids(const formula& f, double centre, double sd) {
  constexpr double step = 1e-3;
  std::array<double, 3> sums{};
  for (int k = -15000; k <= 15000; ++k) {
    const double z = k * step;
    const double weight = step * normal_density(z) * std::exp(f(centre + sd * z)[0]);
    sums = {sums[0] + weight, sums[1] + weight * z / sd, sums[2] + weight * (z * z - 1) / (sd * sd)};
  }
  return {std::log(sums[0]), sums[1] / sums[0], sums[2] / sums[0] - std::pow(sums[1] / sums[0], 2)};
}

void check_same(const integral& found, const integral& expected) {
  CHECK(found.log_value == within(expected.log_value, 1e-9));
  CHECK(found.slope == within(expected.slope, 1e-7));
  CHECK(found.curvature == within(expected.curvature, 1e-5));
}

TEST_CASE("the integrator gives Poisson-lognormal probabilities, each lane its own") {
  const std::vector<double> centres{-2, 0.3, 3};
  for (const double count : {0.0, 3.0, 150.0}) {
    for (const double sd : {0.6, 2.5}) {
      for (const bool has_levels : {false, true}) {
        CAPTURE(count, sd, has_levels);
        const problem counted{poisson(count), {{sd}}, 1, has_levels};
        const std::vector<integral> found = integrate(counted, centres);
        for (std::size_t k = 0; k < centres.size(); ++k) {
          const integral settled = found[k].by_panels ? integrate(counted, {centres[k]})[0] : found[k];
          check_same(settled, by_trapezoids(poisson(count), centres[k], sd));
        }
      }
    }
  }
}

TEST_CASE("the integrator gives the closed form of a probit") {
  for (const std::vector<double>& loadings : {std::vector{0.2}, std::vector{1.5}, std::vector{0.6, -0.8}}) {
    double variance = 1;
    for (const double x : loadings) variance += x * x;
    for (const double centre : {-4.0, 0.0, 2.0}) {
      CAPTURE(variance, centre);
      const auto [value, slope, curvature] = probit(centre / std::sqrt(variance));
      check_same(integrate({probit, {loadings}}, {centre})[0],
                 {value, slope / std::sqrt(variance), curvature / variance});
    }
  }
}

TEST_CASE("the integrator gives orthant probabilities in up to four dimensions") {
  // Probits of variables with correlation r are all 1 with chance 1/4 + asin(r) / 2pi, or 1/8 + sum asin(r) / 4pi.
  const auto angle = [](double covariance, double a, double b) {
    return std::asin(covariance / std::sqrt((1 + a) * (1 + b))) / std::numbers::pi;
  };
  for (const bool has_levels : {false, true}) {
    CAPTURE(has_levels);
    const auto log_orthant = [&](std::vector<std::vector<double>> loadings) {
      return integrate({probit, std::move(loadings), 0, has_levels}, {0}, {.tolerance = 1e-7})[0].log_value;
    };
    CHECK(log_orthant({{1, 0}, {-0.5, 0.5}}) == within(std::log(0.25 + angle(-0.5, 1, 0.5) / 2), 1e-7));
    const double three = 0.125 + (angle(0.25, 0.25, 0.5) + angle(0, 0.25, 0.5) + angle(-0.25, 0.5, 0.5)) / 4;
    CHECK(log_orthant({{0.5, 0, 0}, {0.5, 0.5, 0}, {0, -0.5, 0.5}}) == within(std::log(three), 1e-7));
    CHECK(log_orthant({{0.3, 0, 0, 0}, {0.3, 0.3, 0, 0}, {0, 0, 0.3, 0}, {0, 0, -0.3, 0.3}}) ==
          within(std::log(0.0625 - std::pow(angle(0.09, 0.09, 0.18) / 2, 2)), 1e-7));
  }
}

TEST_CASE("the integrator finds a wall wherever it stands") {
  for (const double steepness : {8.0, 60.0}) {
    for (const double centre : {-5.0, -2.0, 0.0, 3.0}) {
      for (const bool has_levels : {false, true}) {
        CAPTURE(steepness, centre, has_levels);
        const integral found = integrate({wall, {{steepness}}, 1, has_levels}, {steepness * centre})[0];
        const integral expected = by_trapezoids(wall, steepness * centre, steepness);
        CHECK(found.log_value == within(expected.log_value, 1e-9));
        CHECK(found.slope == within(expected.slope, 1e-6 / steepness));
      }
    }
  }
}

TEST_CASE("in a block the integrator marks only the integral that needs panels") {
  const std::vector<integral> found = integrate({wall, {{200}}}, {0, -6000});
  CHECK(found[0].by_panels);
  CHECK_FALSE(found[1].by_panels);
  CHECK(found[1].log_value == within(0, 1e-10));
}

TEST_CASE("frozen orders are kept for a small change, and checked again when the axes have turned") {
  const jh::detail::integration_rule frozen{.tolerance = 1e-10, .control = jh::detail::error_control::frozen};
  std::vector<jh::detail::rule_memory> memories;
  integrate({poisson(3), {{1.2, 0}}}, {0.3}, {.tolerance = 1e-10}, &memories);
  const auto rungs = memories[0].rungs;
  REQUIRE(rungs[0] > rungs[1]);
  integrate({poisson(3), {{1.25, 0.01}}}, {0.3}, frozen, &memories);
  CHECK(memories[0].rungs == rungs);
  check_same(integrate({poisson(3), {{0, 1.2}}}, {0.3}, frozen, &memories)[0], by_trapezoids(poisson(3), 0.3, 1.2));
}

TEST_CASE("a rule of one node is Laplace's approximation") {
  // With a count of 1 and a centre of 0 the mode is 0, where the value is -1 and the curvature 1 + sd^2.
  const jh::detail::hermite_rule one_node{1};
  const integral found = integrate({poisson(1), {{2}}}, {0}, {.fixed = &one_node})[0];
  CHECK(found.log_value == within(-1 - std::log(5.0) / 2, 1e-12));
}

}  // namespace
}  // namespace integrator_tests
