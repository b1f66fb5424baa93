// Predictions and draws on the scale of the measurements, against sums and integrals of each family's density.
#include <jointhaz/detail/design/tabulated_density.hpp>

#include "support/families.hpp"

namespace family_predictions_tests {
namespace {

using namespace families;

jh::subjects patient() { return {{1}, {1.5}, {0}}; }
jh::visits so_far(const example& one) {
  return with_settings({{1, 1, 1}, visit_times, one.values}, Eigen::ArrayXd{{0, 1, 1.4}});
}

/// Of f(eta at time 3), given the visits and survival to 1.5.
double posterior_mean(const example& one, const curve& f) {
  const auto log_total = [&](const curve& weight) {
    return log_mean(MatrixXd{{2.0}}, 0.1, [&](const VectorXd& b) {
      const curve eta = [&](double t) { return 0.3 + b[0] + 0.2 * t; };
      double sum = -cumulative([&](double t) { return log_weibull(-2, 0.2, t) + 0.4 * eta(t); }, 0, 1.5);
      for (std::size_t j = 0; j < 3; ++j) sum += std::log(one.density(one.values[j], eta(visit_times[j]), j));
      return sum + std::log(weight(eta(3)));
    });
  };
  return std::exp(log_total(f) - log_total([](double) { return 1.0; }));
}

TEST_CASE("an expected value is averaged over the posterior, and its band is the linear predictor's") {
  const auto exponential = [](double eta) { return std::exp(eta); };
  const auto mean_level = [](double eta) {
    return ordinal(1, eta) + 2 * ordinal(2, eta) + 4 * ordinal(4, eta) + 5 * ordinal(5, eta);
  };
  const std::vector<std::pair<std::string, curve>> means{
      {"logit", logistic},    {"probit", normal_cdf}, {"binomial", logistic}, {"poisson", exponential},
      {"gamma", exponential}, {"beta", logistic},     {"ordinal", mean_level}};
  for (const auto& [name, mean] : means) {
    INFO(name);
    const example one = example_of(name);
    const jh::joint_parameters given{.named = parameters_of(one, 2)};
    const jh::prediction_band linear = jh::predict_marker(model_of(one.chosen), given, patient(), so_far(one), {3});
    const jh::prediction_band band =
        jh::predict_expected_value(model_of(one.chosen), given, patient(), so_far(one), {3});
    CHECK(linear.estimate(0, 0) == within(posterior_mean(one, [](double eta) { return eta + 20; }) - 20, 1e-6));
    CHECK(band.estimate(0, 0) == relative(posterior_mean(one, mean), 2e-6));
    CHECK(band.lower(0, 0) == relative(mean(linear.lower(0, 0)), 1e-12));
    CHECK(band.upper(0, 0) == relative(mean(linear.upper(0, 0)), 1e-12));
  }
}

TEST_CASE("an ordinal marker has a probability for each level") {
  const example one = example_of("ordinal");
  jh::joint_parameters given{.named = parameters_of(one, 2)};
  const auto predict = [&] { return jh::predict_levels(model_of(one.chosen), given, patient(), so_far(one), {0, 3}); };
  const std::vector<Eigen::ArrayXXd> chances = predict();
  REQUIRE(chances.size() == 4);
  for (std::size_t k = 0; const double level : {1, 2, 4, 5})
    CHECK(chances[k++](0, 1) == within(posterior_mean(one, [&](double eta) { return ordinal(level, eta); }), 1e-6));
  given.named["cut[4|5]"] = 0.5;
  CHECK_REFUSED(predict(), "cuts must rise", "cut[4|5]");

  const example own = example_of("own Weibull");
  given.named = parameters_of(own);
  CHECK_REFUSED(jh::predict_levels(model_of(own.chosen), given, patient(), so_far(own), {3}), "must be ordinal",
                "Weibull");
  CHECK_REFUSED(jh::predict_expected_value(model_of(own.chosen), given, patient(), so_far(own), {3}), "Weibull",
                "predict_marker");
}

TEST_CASE("beyond four dimensions an expected value is that of the exact posterior") {
  const example one = example_of("logit");
  const std::vector<std::string> names{"a", "b", "c", "d", "e"};
  jh::joint_model model{.event = {.links = {"a"}}, .covariance = jh::covariance_structure::diagonal()};
  by_name parameters{{"log_lambda", -2}, {"log_rho", 0.2}, {"alpha[a]", 0.4}};
  for (const std::string& name : names) {
    model.markers.push_back({.name = name, .random = jh::polynomial_basis(0), .family = one.chosen});
    parameters.insert(
        {{name + ":beta[intercept]", 0.3}, {name + ":beta[time]", 0.2}, {"var[" + name + ":intercept]", 2}});
  }
  const jh::visits seen{{1, 1, 1}, visit_times, std::vector<Eigen::ArrayXd>(5, Eigen::ArrayXd{{0, 1, 1}}), names};
  const double found =
      jh::predict_expected_value(model, {.named = parameters}, patient(), seen, {3}, "a").estimate(0, 0);
  CHECK(found == within(posterior_mean(one, logistic), 1e-4));
}

TEST_CASE("a line that is written as a nonlinear curve has the line's predictions and bands") {
  const example one = example_of("poisson");
  const jh::simulated_study study = simulated(one, 100, 4);
  const jh::joint_fit line = jh::fit_joint_model(study.subjects, study.visits, model_of(one.chosen));
  jh::joint_model model = model_of(one.chosen);
  model.marker.curve = {[](const auto& t, const auto& p) { return p[0] + log(p[1]) * t; },
                        {{"start"}, {"growth", 1, false}}};
  const jh::joint_fit curved = jh::fit_joint_model(study.subjects, study.visits, model);
  const jh::prediction_band expected = jh::predict_expected_value(line, patient(), so_far(one), {0, 3});
  const jh::prediction_band found = jh::predict_expected_value(curved, patient(), so_far(one), {0, 3});
  for (const auto part : {&jh::prediction_band::estimate, &jh::prediction_band::lower, &jh::prediction_band::upper})
    CHECK((found.*part)(0, 1) == relative((expected.*part)(0, 1), 1e-3));
}

/// The probability of [from, to] at the first visit, where eta is 0.3. Both ends lie within the support.
double probability(const example& one, double from, double to) {
  const bool is_discrete =
      std::all_of(one.values.begin(), one.values.end(), [](double y) { return y == std::trunc(y); });
  const int steps = is_discrete ? static_cast<int>(to - from) + 1 : 2000;
  const double width = is_discrete ? 1 : (to - from) / steps;
  double sum = 0;
  for (int k = 0; k < steps; ++k) sum += width * one.density(from + width * (k + (is_discrete ? 0 : 0.5)), 0.3, 0);
  return sum;
}

TEST_CASE("simulated values have their family's distribution") {
  for (const example& one : examples()) {
    INFO(one.name);
    const Index size = one.name == "own Weibull" ? 600 : 3000;
    const jh::simulated_study study = simulated(one, size, 3, 0);
    const double* values = jh::detail::access::contents(study.visits).columns[0].values;
    const std::vector<double>& times = jh::detail::access::contents(study.visits).times();
    const auto check_share = [&](double from, double to, double p) {
      double count = 0;
      for (std::size_t i = 0; i < times.size(); ++i)
        count += times[i] == 0 && values[i] >= from && values[i] <= to ? 1 : 0;
      const auto n = static_cast<double>(size);
      CHECK(count / n == within(p, 4 * std::sqrt(p * (1 - p) / n)));
    };
    if (one.name == "limits") {
      for (const double limit : {0.1, 1.2}) check_share(limit, limit, one.density(limit, 0.3, 0));
      continue;
    }
    for (const double y : one.values) {
      const double from = one.name == "beta" ? y / 2 : y == std::trunc(y) ? y : y - 0.5;
      check_share(from, y, probability(one, from, y));
    }
  }
}

TEST_CASE("simulation refuses settings and densities that it cannot draw from") {
  example one = example_of("logit");
  one.chosen = family::binomial(2.5);
  CHECK_REFUSED(simulated(one, 5, 1), "trials, 2.5");
  one.chosen = family::poisson("floor");
  CHECK_REFUSED(simulated(one, 5, 1), "floor is missing");
  one.chosen = family::poisson(40);
  CHECK_REFUSED(simulated(one, 5, 1), "a count can be at most");
  one.chosen = family::of("bare", [](auto y, auto eta, auto /*p*/) { return -abs(y - eta); });
  CHECK_REFUSED(simulated(one, 5, 1), "bare", "sums to 2", "constants");
}

TEST_CASE("a density of the user's is integrated, wherever its mass lies") {
  const auto check = [](const auto& log_density, double eta, double y, double below) {
    const family own = family::of("own", [&](auto x, auto at, auto /*p*/) { return log_density(x, at); });
    const jh::detail::tabulated_density table{own, eta, {}};
    CHECK(table.at(y).below == within(below, 1e-7));
    CHECK(table.quantile(below) == relative(y, 1e-6));
  };
  const auto normal = [](auto z) { return exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); };
  const auto far_and_narrow = [](auto y, auto eta) {
    return -pow((y - exp(eta)) / 0.01, 2) / 2 + log_normal(0, 0, 0.01);
  };
  check([](auto y, auto eta) { return -log(std::numbers::pi * (1 + pow(y - eta, 2))); }, 3, 4, 0.75);
  check(far_and_narrow, 8, std::exp(8) + 0.01, normal_cdf(1));
  check([&](auto y, auto eta) { return log(normal((y - eta) / 1e7) / 1e7); }, 0, 1e7, normal_cdf(1));
  check([&](auto y, auto eta) { return log(0.7 * normal(y - eta) + 0.3 * normal(y - eta - 30)); }, 0, 30, 0.85);
  check([](auto y, auto eta) { return y < eta ? jh::traced{-inf} : eta - y; }, 2, 3, 1 - std::exp(-1));
}

TEST_CASE("the distribution functions are R's, in both tails") {
  using namespace jh::detail;
  CHECK(gamma_tails(0.3, 0.01).below == relative(0.279240996359015, 1e-12));  // pgamma(0.01, 0.3)
  CHECK(gamma_tails(2.5, 60).above == relative(3.1385797727553e-24, 1e-12));
  CHECK(gamma_tails(1e6, 1.001e6).above == relative(0.15865521363166, 1e-7));
  CHECK(beta_tails(0.4, 7, {0.02, 0.98}).below == relative(0.487768650128519, 1e-12));  // pbeta(0.02, 0.4, 7)
  CHECK(beta_tails(3, 40, {0.9, 0.1}).above == relative(7.01199999999985e-38, 1e-12));
  CHECK(beta_tails(5e4, 5e4, {0.499, 0.501}).below == relative(0.263544938297042, 1e-8));
  CHECK(normal_quantile({1e-200, 1}) == relative(-30.2055941795796, 1e-12));  // qnorm(1e-200)
  CHECK(normal_quantile({0.6, 0.4}) == relative(0.2533471031358, 1e-12));
}

}  // namespace
}  // namespace family_predictions_tests
