// Posterior means of curves and expected values, where they overflow in the tails or a grid does not converge.
#include <jointhaz/detail/predict/sampling_control.hpp>

#include "../support/studies.hpp"

namespace marker_averages_tests {
namespace {

const jh::subjects new_subject{{"A"}, {0.0}, {0}};

/// The curve's parameters are independent and normal, and the hazard does not depend on it.
template <class Curve>
jh::prediction_band predict_curve(Curve curve, const std::vector<double>& means, const std::vector<double>& variances,
                                  const std::vector<double>& times, const jh::marginal_options& options = {}) {
  std::vector<jh::curve_parameter> curve_parameters;
  jh::joint_parameters parameters{.named = {{"log_lambda", -3}, {"log_rho", 0}, {"sigma", 0.15}}};
  for (std::size_t k = 0; k < means.size(); ++k) {
    const std::string name = "p" + std::to_string(k);
    curve_parameters.push_back({name, means[k]});
    parameters.named.insert({{"beta[" + name + "]", means[k]}, {"var[" + name + "]", variances[k]}});
  }
  const jh::joint_model model{.marker = {.curve = jh::nonlinear_curve{curve, curve_parameters}},
                              .event = {.links = {}},
                              .covariance = jh::covariance_structure::diagonal()};
  return jh::predict_marker(model, parameters, new_subject, {}, times, 0.95, options);
}

double get_normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

TEST_CASE("a tumour curve has its mean where its intermediate values overflow") {
  const auto log_size = [](auto t, auto p) { return p[0] + log(exp(-t * exp(p[1])) + exp(t * exp(p[2])) - 1.0); };
  const std::vector times{1.0, 5.0, 30.0};
  const jh::prediction_band band = predict_curve(log_size, {4, 0, -0.5}, {0.3, 0.5, 0.93}, times);
  for (Eigen::Index j = 0; j < band.estimate.cols(); ++j) {
    const double t = nth(times, j);
    const double expected =
        4 + normal_mean(Eigen::Vector2d{0.5, 0.93}.asDiagonal(), 0.1, [&](const Eigen::VectorXd& b) {
          const double growth = t * std::exp(b[1] - 0.5);
          return growth + std::log1p(std::expm1(-t * std::exp(b[0])) * std::exp(-growth));
        });
    CAPTURE(t);
    CHECK(band.estimate(0, j) == relative(expected, 1e-5));
  }
}

TEST_CASE("a curve has its mean through overflow and underflow in any operation") {
  const double rate = std::exp(0.5);  // The mean of exp(p[0]).
  const auto check_mean = [](auto curve, double expected) {
    CHECK(predict_curve(curve, {0}, {1}, {1e5}).estimate(0, 0) == relative(expected, 1e-6));
  };
  check_mean([](auto t, auto p) { return log(exp(-t * exp(p[0]))); }, -1e5 * rate);
  check_mean([](auto t, auto p) { return log1p(sqrt(3 * exp(t * exp(p[0])))); }, (1e5 * rate + std::log(3)) / 2);
  check_mean([](auto t, auto p) { return log(fmax(expm1(t * exp(p[0])), 0.0) / exp(t)); }, 1e5 * (rate - 1));
  check_mean([](auto t, auto p) { return log(pow(exp(t * exp(p[0])), 0.25 + 0 * t)); }, 1e5 * rate / 4);
  check_mean([](auto t, auto p) { return log(exp(t * exp(p[0]))) * (p[0] > -20 ? 2 : 3); }, 2e5 * rate);
}

TEST_CASE("a curve whose mean is infinite is refused with the time and the subject") {
  const auto size = [](auto t, auto p) { return exp(t * exp(p[0])); };
  CHECK_REFUSED(predict_curve(size, {0}, {1}, {30}), "overflows", "time = 30", "\"A\"");
}

TEST_CASE("a curve on which no grid converges is sampled to the tolerance") {
  const auto after_lag = [](auto t, auto p) { return p[1] + fmax(t - exp(p[0]), 0.0); };
  const double expected = 2 * get_normal_cdf(std::log(2)) - std::exp(0.5) * get_normal_cdf(std::log(2) - 1);
  CHECK(predict_curve(after_lag, {0, 0}, {1, 1}, {2}).estimate(0, 0) == within(expected, 1e-4));
  CHECK(std::abs(predict_curve(after_lag, {0, 0}, {1, 1}, {2}, {jh::quasi_monte_carlo{16}}).estimate(0, 0) - expected) >
        1e-3);
}

TEST_CASE("a curve is predicted in more than four dimensions") {
  const auto sum = [](auto t, auto p) { return p[0] + t * exp(p[1]) + exp(p[2] + p[3]) + p[4] * p[4]; };
  const jh::prediction_band band = predict_curve(sum, {1, 0, 0, 0, 0}, {0.2, 0.2, 0.1, 0.1, 0.3}, {2});
  CHECK(band.estimate(0, 0) == relative(1 + 3 * std::exp(0.1) + 0.3, 1e-4));
  const double variance = 0.2 + 5 * std::exp(0.2) * std::expm1(0.2) + 2 * 0.3 * 0.3;
  CHECK(band.upper(0, 0) - band.estimate(0, 0) == relative(1.959964 * std::sqrt(variance), 2e-3));
}

/// A line with an intercept of variance 1 and an independent slope, on which the hazard does not depend.
double predict_mean(const jh::marker_family& family, double slope_variance, const jh::visits& visits, double t) {
  const jh::joint_model model{
      .marker = {.family = family}, .event = {.links = {}}, .covariance = jh::covariance_structure::diagonal()};
  const jh::joint_parameters parameters{.named = {{"log_lambda", -3},
                                                  {"log_rho", 0},
                                                  {"beta[intercept]", 0},
                                                  {"beta[time]", 0.1},
                                                  {"var[intercept]", 1},
                                                  {"var[time]", slope_variance}}};
  return jh::predict_expected_value(model, parameters, new_subject, visits, {t}).estimate(0, 0);
}

TEST_CASE("a probability is averaged where it is almost a step in the slope") {
  const auto probit = jh::marker_family::probit();
  CHECK(predict_mean(probit, 0.25, {}, 30) == within(get_normal_cdf(3 / std::sqrt(2 + 225)), 1e-10));
  const double after_success = normal_mean(Eigen::MatrixXd::Ones(1, 1), 0.2, [](const Eigen::VectorXd& b) {
    return 2 * get_normal_cdf(b[0]) * get_normal_cdf((3 + b[0]) / std::sqrt(1 + 225));
  });
  CHECK(predict_mean(probit, 0.25, {{"A"}, {0.0}, {1.0}}, 30) == within(after_success, 1e-4));
}

TEST_CASE("an expected count includes the far tail of the slope") {
  const auto poisson = jh::marker_family::poisson();
  const double slope_factor = std::exp(3 + 900 * 0.06 / 2);
  CHECK(predict_mean(poisson, 0.06, {}, 30) == relative(std::exp(0.5) * slope_factor, 1e-10));
  const auto get_moment = [](double power) {
    return normal_mean(Eigen::MatrixXd::Ones(1, 1), 0.1,
                       [&](const Eigen::VectorXd& b) { return std::exp(power * b[0] - std::exp(b[0])); });
  };
  CHECK(predict_mean(poisson, 0.06, {{"A"}, {0.0}, {2.0}}, 30) ==
        relative(get_moment(3) / get_moment(2) * slope_factor, 1e-5));
}

TEST_CASE("sampling that does not reach its tolerance throws with the quantity and the nodes") {
  const jh::detail::sampling_problem noise{
      .max_nodes = 4096,
      .evaluate = [](auto /*items*/, Eigen::Index /*nodes*/,
                     std::uint64_t seed) { return Eigen::MatrixXd::Constant(1, 1, draws{seed}.uniform()); },
      .get_tolerances = [](const Eigen::VectorXd& /*means*/) { return Eigen::VectorXd::Constant(1, 1e-4); },
      .describe = [](Eigen::Index /*item*/) { return "uniform noise"; }};
  CHECK_FAILS_WITH(jh::convergence_error, jh::detail::sample_to_tolerance(noise), "uniform noise", "32768 nodes");
}

}  // namespace
}  // namespace marker_averages_tests
