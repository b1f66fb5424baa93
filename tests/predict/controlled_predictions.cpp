// Predictions for which a grid costs too much or has too many dimensions, so that they are sampled to a tolerance.
#include <array>
#include <string>

#include "../support/studies.hpp"

namespace controlled_predictions_tests {
namespace {

constexpr double tolerance = 1e-4;

/// A cause with the hazard exp(log_lambda + alpha (intercept + slope t)), linked to a marker that no other cause has.
struct separate_cause {
  std::string name;
  double log_lambda;
  double alpha;

  static constexpr double mean_slope = 0.15;
  static constexpr double slope_sd = 0.2;

  /// The marginal survival and density at t, and the marginal mean of the slope times that survival, by the trapezoid
  /// rule with `slope_count` nodes for each standard deviation of the slope.
  [[nodiscard]] std::array<double, 3> integrate(double t, int slope_count = 20) const {
    constexpr double intercept_step = 0.5;
    std::array<double, 3> sums{};
    for (int j = -6 * slope_count; j < 6 * slope_count; ++j) {
      const double z = (j + 0.5) / slope_count;
      const double slope = mean_slope + slope_sd * z;
      const double growth = std::expm1(alpha * slope * t);
      for (int k = -12; k <= 12; ++k) {
        const double intercept = intercept_step * k;
        const double initial_hazard = std::exp(log_lambda + alpha * intercept);
        const double term = std::exp(-(z * z + intercept * intercept) / 2 - initial_hazard * growth / (alpha * slope)) *
                            intercept_step / slope_count / (2 * std::numbers::pi);
        if (term == 0) continue;
        sums[0] += term;
        sums[1] += term * initial_hazard * (1 + growth);
        sums[2] += term * slope;
      }
    }
    return sums;
  }
};

/// The markers are independent, so survival is a product of two-dimensional integrals. The library sees two dimensions
/// for each cause.
struct separable_model {
  std::vector<separate_cause> causes{{"a", -4, 1.2}, {"b", -5, 0.8}, {"c", -4.5, -0.6}, {"d", -5, -0.9}};
  jh::joint_model model{.covariance = jh::covariance_structure::diagonal()};
  jh::joint_parameters parameters;

  explicit separable_model(std::size_t cause_count) {
    causes.resize(cause_count);
    for (const separate_cause& cause : causes) {
      const std::string marker = "y" + cause.name;
      model.markers.push_back({.name = marker});
      model.events.push_back({.name = cause.name, .links = {jh::value_of(marker)}});
      parameters.named.insert({{cause.name + ":log_lambda", cause.log_lambda},
                               {cause.name + ":log_rho", 0},
                               {cause.name + ":alpha[" + marker + "]", cause.alpha},
                               {marker + ":beta[intercept]", 0},
                               {marker + ":beta[time]", separate_cause::mean_slope},
                               {marker + ":sigma", 0.3},
                               {"var[" + marker + ":intercept]", 1},
                               {"var[" + marker + ":time]", std::pow(separate_cause::slope_sd, 2)}});
    }
  }

  [[nodiscard]] double get_survival(double t, int slope_count = 20) const {
    double survival = 1;
    for (const separate_cause& cause : causes) survival *= cause.integrate(t, slope_count)[0];
    return survival;
  }

  /// Of the first cause, by Simpson's rule.
  [[nodiscard]] double get_incidence(double horizon) const {
    constexpr int step_count = 60;
    double sum = 0;
    for (int j = 0; j <= step_count; ++j) {
      const double t = horizon * j / step_count;
      const auto [survival, density, slope] = causes[0].integrate(t);
      sum += (j == 0 || j == step_count ? 1 : 2 + 2 * (j % 2)) * density / survival * get_survival(t);
    }
    return sum * horizon / step_count / 3;
  }
};

jh::subjects make_subject(double landmark) { return {{1}, {landmark}, {0}}; }

const jh::joint_fit& get_three_marker_fit() {
  static const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects_by_cause(), pbc::markers());
  return fit;
}

TEST_CASE("sampled survival is within its tolerance at any horizon") {
  const separable_model separable{GENERATE(2U, 3U)};
  const std::vector horizons{0.0, 1.0, 8.0, 15.0, 30.0, 300.0, inf};
  const Eigen::ArrayXXd survival =
      jh::predict_survival(separable.model, separable.parameters, make_subject(0), {}, horizons);
  CHECK(survival(0, 0) == 1);
  for (Eigen::Index j = 1; j < survival.cols(); ++j) {
    CAPTURE(separable.causes.size(), nth(horizons, j));
    CHECK(survival(0, j) == within(separable.get_survival(nth(horizons, j), 400), tolerance));
  }
}

TEST_CASE("the chance of cure is found where it needs every marker to improve") {
  const separable_model separable{4};
  CHECK(jh::predict_survival(separable.model, separable.parameters, make_subject(0), {}, {inf})(0, 0) ==
        within(separable.get_survival(inf, 400), tolerance));
}

TEST_CASE("sampled incidences are within their tolerance, and sum to 1 with survival") {
  const separable_model separable{GENERATE(2U, 3U)};
  const std::vector horizons = separable.causes.size() == 2 ? std::vector{10.0, 30.0} : std::vector{4.0};
  Eigen::ArrayXXd total = jh::predict_survival(separable.model, separable.parameters, make_subject(0), {}, horizons);
  for (const separate_cause& cause : separable.causes) {
    const Eigen::ArrayXXd incidence =
        jh::predict_incidence(separable.model, separable.parameters, make_subject(0), {}, horizons, cause.name);
    total += incidence;
    for (Eigen::Index j = 0; j < incidence.cols() && cause.name == "a"; ++j)
      CHECK(incidence(0, j) == within(separable.get_incidence(nth(horizons, j)), tolerance));
  }
  CHECK((total - 1).abs().maxCoeff() < 1e-12);
}

TEST_CASE("expected events are sampled where a grid is too large") {
  const separable_model separable{GENERATE(2U, 3U)};
  const double horizon = separable.causes.size() == 2 ? 15 : 4;
  CHECK(jh::predict_events(separable.model, separable.parameters, make_subject(0), {}, {horizon}, "a")(0, 0) ==
        within(separable.get_incidence(horizon), tolerance));
}

TEST_CASE("a subject without visits is predicted from a late landmark") {
  const separable_model separable{GENERATE(2U, 3U)};
  CHECK(jh::predict_survival(separable.model, separable.parameters, make_subject(12), {}, {20})(0, 0) ==
        within(separable.get_survival(20) / separable.get_survival(12), tolerance));
  const jh::prediction_band marker =
      jh::predict_marker(separable.model, separable.parameters, make_subject(12), {}, {0, 1}, "ya");
  const auto [survival, density, weighted_slope] = separable.causes[0].integrate(12);
  CHECK(marker.estimate(0, 1) - marker.estimate(0, 0) == within(weighted_slope / survival, tolerance));
}

TEST_CASE("a Student t marker with one visit leaves sampled predictions within their tolerance") {
  separable_model separable{2};
  separable.model.markers.push_back(
      {.name = "t", .random = jh::polynomial_basis(0), .family = jh::marker_family::student_t()});
  separable.parameters.named.insert(
      {{"t:beta[intercept]", 0}, {"t:beta[time]", 0}, {"t:sigma", 0.1}, {"t:df", 3}, {"var[t:intercept]", 1}});
  const jh::visits visit{{1}, {0.0}, std::vector{Eigen::ArrayXd{{2.0}}}, {"t"}};
  CHECK(jh::predict_survival(separable.model, separable.parameters, make_subject(0), visit, {10})(0, 0) ==
        within(separable.get_survival(10), tolerance));
  const auto get_moment = [](int power) {
    return normal_mean(Eigen::MatrixXd::Ones(1, 1), 0.02, [power](const Eigen::VectorXd& b) {
      return std::pow(b[0], power) / std::pow(1 + std::pow((2 - b[0]) / 0.1, 2) / 3, 2);
    });
  };
  CHECK(jh::predict_marker(separable.model, separable.parameters, make_subject(0), visit, {0}, "t").estimate(0, 0) ==
        within(get_moment(1) / get_moment(0), tolerance));
}

TEST_CASE("an explicit rule is used as given") {
  const separable_model separable{2};
  const auto get_error = [&](const jh::marginal_policy& rule) {
    return std::abs(
        jh::predict_survival(separable.model, separable.parameters, make_subject(0), {}, {15}, {rule})(0, 0) -
        separable.get_survival(15));
  };
  CHECK(get_error(jh::quasi_monte_carlo{16}) > 10 * tolerance);
  CHECK(get_error(jh::adaptive_gauss_hermite{1e-8}) < 1e-7);
}

TEST_CASE("three markers and two causes are predicted for a patient without visits") {
  const jh::subjects patient{{"A"}, {0.0}, {0}, {{1}, {50}}, {"drug", "age"}};
  const std::vector horizons{10.0, 30.0};
  const jh::prediction_band sampled = jh::predict_survival_band(get_three_marker_fit(), patient, {}, horizons);
  const jh::prediction_band by_panels = jh::predict_survival_band(get_three_marker_fit(), patient, {}, horizons, 0.95,
                                                                  {jh::adaptive_gauss_hermite{1e-8}});
  CHECK((sampled.estimate - by_panels.estimate).abs().maxCoeff() < tolerance);
  CHECK(((sampled.upper - sampled.lower) / (by_panels.upper - by_panels.lower) - 1).abs().maxCoeff() < 0.01);
  CHECK((sampled.estimate == jh::predict_survival(get_three_marker_fit(), patient, {}, horizons)).all());
}

TEST_CASE("a sampled batch equals its subjects one by one, and its survival never increases") {
  const separable_model separable{3};
  const jh::subjects batch{{1, 2, 3}, {0.0, 2.0, 1.0}, {0, 0, 0}};
  const std::vector horizons{2.0, 12.0, 12.00001, 12.00002, 20.0};
  const Eigen::ArrayXXd survival =
      jh::predict_survival(separable.model, separable.parameters, batch, {}, horizons, {.threads = {2}});
  CHECK((survival.rightCols(4) <= survival.leftCols(4)).all());
  for (Eigen::Index row = 0; row < batch.size(); ++row) {
    const jh::subjects alone = batch.subset(std::vector{row});
    CHECK(
        (survival.row(row) == jh::predict_survival(separable.model, separable.parameters, alone, {}, horizons)).all());
  }
}

TEST_CASE("sampled averages over a group are within the tolerance, and sum to 1") {
  constexpr Eigen::Index size = 17;
  const jh::subjects group{
      Eigen::ArrayXd::LinSpaced(size, 1, size),
      Eigen::ArrayXd::Zero(size),
      Eigen::ArrayXd::Zero(size),
      {Eigen::ArrayXd{Eigen::ArrayXd::Ones(size)}, Eigen::ArrayXd{Eigen::ArrayXd::LinSpaced(size, 30, 70)}},
      {"drug", "age"}};
  const jh::joint_fit& fit = get_three_marker_fit();
  const double survival = jh::average_survival(fit, group, {10}).estimate(0, 0);
  const double death = jh::average_incidence(fit, group, {10}, "death").estimate(0, 0);
  const jh::marginal_options by_grid{jh::adaptive_gauss_hermite{1e-5}};
  CHECK(survival == within(jh::predict_survival(fit, group, {}, {10}, by_grid).mean(), tolerance));
  CHECK(death == within(jh::predict_incidence(fit, group, {}, {10}, "death", by_grid).mean(), tolerance));
  CHECK(survival + death + jh::average_incidence(fit, group, {10}, "transplant").estimate(0, 0) == within(1, 1e-12));
}

}  // namespace
}  // namespace controlled_predictions_tests
