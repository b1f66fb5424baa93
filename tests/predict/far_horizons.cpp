// Averages over the random effects where survival is almost a step: far horizons, wide effects and wild parameters.

#include <Eigen/LU>

#include "../support/studies.hpp"

namespace {

/// One subject with a polynomial marker, all of whose coefficients are random, and no covariates.
struct steep_case {
  jh::joint_model model;
  jh::joint_parameters parameters;
  std::vector<double> visit_times;
  std::vector<double> values;

  /// Near the PBC trial's estimates.
  explicit steep_case(int effects = 2, std::vector<double> times = {0}, std::vector<double> measured = {0})
      : model{.marker = {.mean = jh::polynomial_basis(effects - 1), .random = jh::polynomial_basis(effects - 1)}},
        parameters{.baseline = numbers({-4.41 + 0.044, 0.019}),
                   .alpha = numbers({1.24}),
                   .beta = numbers({0.493, 0.185, -0.002}).head(effects),
                   .sigma = 0.347,
                   .D = Eigen::Matrix3d{{1.005, 0.077, 0}, {0.077, 0.0327, -5e-4}, {0, -5e-4, 1e-4}}.topLeftCorner(
                       effects, effects)},
        visit_times{std::move(times)},
        values{std::move(measured)} {}

  [[nodiscard]] jh::visits measured() const { return {std::vector(values.size(), 1), visit_times, values}; }

  [[nodiscard]] Eigen::ArrayXXd predict(double landmark, const std::vector<double>& horizons,
                                        const jh::marginal_options& options = {}) const {
    return jh::predict_survival(model, parameters, {{1}, {landmark}, {0}}, measured(), horizons, options);
  }

  [[nodiscard]] double alpha(const jh::link& kind) const { return association(model, parameters, kind); }
};

struct grid_node {
  double at;
  double weight;
};

/// The trapezoid rule for a coefficient with this prior. Survival has its steps where a coefficient changes sign, so
/// each side of 0 is mapped by log(1 + e^z): the nodes are geometric towards 0, and even far from it.
std::vector<grid_node> coefficient_grid(double mean, double sd, double step, bool has_step) {
  std::vector<grid_node> nodes;
  for (int k = has_step ? static_cast<int>(-19 / step) : 0;; ++k) {
    const double z = (k + 0.5) * step;
    const double size = sd * (has_step ? std::log1p(std::exp(z)) : z);
    if (size > std::abs(mean) + 7 * sd) return nodes;
    for (const double sign : {-1, 1}) nodes.push_back({sign * size, sd * step / (has_step ? 1 + std::exp(-z) : 1)});
  }
}

/// The density of the visits and the outcome from time 0, by a fixed grid over the marker's coefficients c. It uses
/// only the conditional layer.
double by_brute_force(const steep_case& one, const jh::observation<>& seen, double step) {
  const jh::joint_parameters& p = one.parameters;
  const Eigen::Index q = p.beta.size();
  const double value = one.alpha(jh::link::value);
  const double slope = one.alpha(jh::link::slope);
  const double area = one.alpha(jh::link::area);

  // The prior and the visits have the log-density constant + linear'c - c'Ac / 2.
  Eigen::Matrix3d a = Eigen::Matrix3d::Identity();
  a.topLeftCorner(q, q) = p.D;
  double constant = -std::log(a.determinant() * std::pow(2 * std::numbers::pi, q)) / 2;
  a = a.inverse().eval();
  Eigen::Vector3d beta = Eigen::Vector3d::Zero();
  beta.head(q) = p.beta;
  Eigen::Vector3d linear = a * beta;
  constant -= beta.dot(linear) / 2;
  for (std::size_t j = 0; j < one.values.size(); ++j) {
    const double t = one.visit_times[j];
    const Eigen::Vector3d z = Eigen::Vector3d{1, t, t * t} / p.sigma;
    const double y = one.values[j] / p.sigma;
    a += z * z.transpose();
    linear += z * y;
    constant -= y * y / 2 + std::log(p.sigma * std::sqrt(2 * std::numbers::pi));
  }

  // H up to the time, H in the window, and h at an event, leaving out the factor exp(value c_0).
  const bool is_event = seen.kind() == jh::censoring::none;
  const bool has_window = !is_event && seen.kind() != jh::censoring::right;
  const auto of_model = [&](const auto& model) {
    const double until = jh::cumulative_hazard(model, seen.time());
    return std::array{until, has_window ? jh::cumulative_hazard(model, seen.upper()) - until : 0,
                      is_event ? jh::hazard(model, seen.time()) : 1};
  };
  const auto hazards = [&](double c0, double c1, double c2) {
    const std::vector link{slope * c1, value * c1 + 2 * slope * c2 + area * c0, value * c2 + area * c1 / 2,
                           area * c2 / 3};
    const auto under = [&](const auto& baseline) {
      if (q < 3 && area == 0)
        return of_model(jh::current_value_hazard{baseline, jh::linear_marker{link[0], link[1]}, 1});
      return of_model(jh::current_value_hazard{baseline, jh::polynomial_marker{link[0], link[1], link[2], link[3]}, 1});
    };
    const auto& functions = one.model.event.baseline.functions();
    return functions ? under(jh::spline_baseline{*functions, p.baseline})
                     : under(jh::weibull<>::from_log_lambda(p.baseline[0], std::exp(p.baseline[1])));
  };

  std::array<std::vector<grid_node>, 3> grids;
  grids.fill({{0, 1}});
  for (Eigen::Index d = 0; d < q; ++d) {
    nth(grids, d) = coefficient_grid(p.beta[d], std::sqrt(p.D(d, d)), step, d > 0 || area != 0);
  }
  double sum = 0;
  for (const auto [c2, w2] : grids[2]) {
    for (const auto [c1, w1] : grids[1]) {
      const Eigen::Vector3d rest{0, c1, c2};
      const double level = constant + rest.dot(linear - a * rest / 2);
      const double tilt = linear[0] - a.row(0).dot(rest);
      std::optional<std::array<double, 3>> h;
      for (const auto [c0, w0] : grids[0]) {
        const double log_density = level + c0 * (tilt - a(0, 0) * c0 / 2);
        if (log_density < -40) continue;
        if (!h || area != 0) h = hazards(c0, c1, c2);
        const auto [until, window, at_event] = *h;
        const double factor = std::exp(value * c0);
        const double density = std::exp(log_density - until * factor);
        if (density == 0) continue;
        sum += w0 * w1 * w2 * density * (is_event ? at_event * factor : has_window ? -std::expm1(-window * factor) : 1);
      }
    }
  }
  return sum;
}

double survival_by_brute_force(const steep_case& one, double landmark, double horizon, double step) {
  return by_brute_force(one, jh::right_censored{horizon}, step) /
         by_brute_force(one, jh::right_censored{landmark}, step);
}

void check_survival(const steep_case& one, double landmark, const std::vector<double>& horizons, double step,
                    double tolerance) {
  const Eigen::ArrayXXd predicted = one.predict(landmark, horizons);
  const double alive = by_brute_force(one, jh::right_censored{landmark}, step);
  for (Eigen::Index j = 0; j < predicted.cols(); ++j) {
    CAPTURE(nth(horizons, j));
    CHECK(predicted(0, j) ==
          relative(by_brute_force(one, jh::right_censored{nth(horizons, j)}, step) / alive, tolerance));
  }
}

}  // namespace

TEST_CASE("those whose marker falls may be cured, so survival levels off") {
  const steep_case pbc;
  check_survival(pbc, 0, {7, 50, 300, 3650, 1e6, 1e15, 1e300, inf}, 0.1, 2e-8);
  CHECK(pbc.predict(0, {inf})(0, 0) == within(0.1364041, 1e-7));
  CHECK(pbc.predict(0, {inf}, {jh::fixed_gauss_hermite{9}})(0, 0) == within(0.1364041, 1e-7));
  check_survival(steep_case{2, {0, 1, 2}, {0.5, 0.9, 1.4}}, 2, {40, 1000, inf}, 0.05, 2e-8);
  CHECK_REFUSED(pbc.predict(0, {not_a_number}), "horizons", "nan");
}

TEST_CASE("survival with a widely varying slope") {
  steep_case wide;
  wide.parameters.D(1, 1) = 4;
  for (const double alpha : {1.24, -1.24}) {
    for (const double log_rho : {-1.0, 0.019, 0.7}) {
      CAPTURE(alpha, log_rho);
      wide.parameters.alpha[0] = alpha;
      wide.parameters.baseline[1] = log_rho;
      check_survival(wide, 1, {5, 12, 20, 400, inf}, 0.08, 1e-7);
    }
  }
}

TEST_CASE("far horizons under other baselines") {
  steep_case one;
  one.model.event.baseline = jh::baseline_family::piecewise_constant({2.0, 6.0});
  one.parameters.baseline = numbers({-4.5, -4, -4.2});
  check_survival(one, 1, {300, 1e5, inf}, 0.15, 1e-7);
  one.model.event.baseline = jh::baseline_family::spline({0.0, 5.0, 14.0});
  one.parameters.baseline = numbers({-4.5, -4, -4.2, -3.8, -4.4});
  check_survival(one, 1, {300, 1e5, inf}, 0.15, 1e-7);
}

TEST_CASE("far horizons under other links") {
  steep_case one;
  one.model.event.links = {jh::link::value, jh::link::slope};
  one.parameters.alpha = numbers({1, 2.5});
  check_survival(one, 1, {300, inf}, 0.1, 1e-7);

  // A straight line's slope is constant, so no one is cured.
  one.model.event.links = {jh::link::slope};
  one.parameters.alpha = numbers({6});
  check_survival(one, 1, {300}, 0.1, 1e-7);
  CHECK(one.predict(1, {inf})(0, 0) == 0);

  one.model.event.links = {jh::link::area};
  one.parameters.alpha = numbers({0.2});
  one.parameters.sigma = 1;
  check_survival(one, 1, {60}, 0.1, 1e-6);
  check_survival(one, 1, {inf}, 0.25, 1e-5);
  CHECK(one.predict(1, {1e100})(0, 0) == within(one.predict(1, {inf})(0, 0), 1e-8));
}

TEST_CASE("far horizons with one effect") {
  steep_case one{1};
  check_survival(one, 1, {300, 3000}, 0.05, 1e-7);
  CHECK(one.predict(1, {inf})(0, 0) == 0);
  one.parameters.alpha[0] = 40;  // Survival is a step in the intercept.
  check_survival(one, 1, {5, 1e9}, 0.005, 1e-7);

  one.model.event.links = {jh::link::area};
  one.parameters.alpha[0] = 0.5;
  check_survival(one, 1, {300, 1e6, inf}, 0.05, 1e-7);
}

TEST_CASE("far horizons with three effects") { check_survival(steep_case{3}, 1, {80, inf}, 0.25, 1e-5); }

TEST_CASE("a tiny chance of cure keeps its digits") {
  steep_case rising{2, {0, 1, 2, 3}, {0, 0.6, 1.1, 1.9}};
  CHECK(rising.predict(3, {inf})(0, 0) < 1e-3);
  check_survival(rising, 3, {500, inf}, 0.05, 1e-7);
}

TEST_CASE("a band at a far horizon is that of the delta method") {
  const jh::joint_fit& fit = pbc_fit();
  const std::vector horizons{7.0, 300.0, 1e12, inf};
  const jh::prediction_band band =
      jh::predict_survival_band(fit, {{1}, {0}, {0}, {{1}}, {"drug"}}, steep_case{}.measured(), horizons);
  for (Eigen::Index j = 0; j < band.estimate.cols(); ++j) {
    const auto at = [&](const Eigen::VectorXd& e) {
      steep_case one;
      one.parameters = {numbers({e[0] + e[2], e[1]}),
                        {},
                        e.segment(3, 1),
                        e.segment(4, 2),
                        e[6],
                        Eigen::MatrixXd{{e[7], e[8]}, {e[8], e[9]}}};
      return std::log(-std::log(survival_by_brute_force(one, 0, nth(horizons, j), 0.2)));
    };
    const double centre = at(fit.estimates());
    Eigen::VectorXd gradient(10);
    for (Eigen::Index k = 0; k < 10; ++k) {
      gradient[k] = (at(fit.estimates() + 1e-6 * Eigen::VectorXd::Unit(10, k)) - centre) / 1e-6;
    }
    const double half = 1.959964 * std::sqrt(gradient.dot(fit.covariance() * gradient));
    CAPTURE(nth(horizons, j));
    CHECK(band.lower(0, j) == relative(std::exp(-std::exp(centre + half)), 1e-4));
    CHECK(band.upper(0, j) == relative(std::exp(-std::exp(centre - half)), 1e-4));
  }
}

TEST_CASE("without a marker no one survives for ever") {
  const jh::prediction_band band = jh::predict_survival_band(jh::fit_joint_model(pbc::subjects()),
                                                             {{1}, {2}, {0}, {{1}}, {"drug"}}, {}, {2.0, 1e300, inf});
  CHECK(band.lower(0, 0) == 1);
  CHECK((band.upper.rightCols(2) == 0).all());
}

TEST_CASE("every kind of outcome has its likelihood and score where survival is a step") {
  steep_case wild;
  wild.parameters = {numbers({-1.5, 0.2}), {},  numbers({1.9}),
                     numbers({0.5, -1}),   1.5, Eigen::MatrixXd{{5, 2}, {2, 4}}};
  for (const jh::observation<> seen : {jh::observation<>{jh::event{13}},
                                       {jh::right_censored{14}},
                                       {jh::left_censored{12}},
                                       {jh::interval_censored{6, 14}},
                                       {jh::delayed_entry{11, jh::right_censored{14}}}}) {
    CAPTURE(seen.time(), seen.upper(), seen.entry());
    const jh::marginal_likelihood likelihood{{std::vector{1}, std::vector{seen}}, wild.measured(), {.risk_origin = 0}};
    const Eigen::VectorXd theta = likelihood.to_vector(wild.parameters);
    steep_case unmeasured = wild;
    unmeasured.values.clear();
    const double entered = seen.entry() > 0 ? by_brute_force(unmeasured, jh::right_censored{seen.entry()}, 0.04) : 1;
    const jh::marginal_gradient found = likelihood.log_likelihood_gradient(theta);
    CHECK(found.log_likelihood == within(std::log(by_brute_force(wild, seen, 0.04) / entered), 1e-7));
    for (Eigen::Index k = 0; k < theta.size(); ++k) {
      const Eigen::VectorXd step = 1e-3 * Eigen::VectorXd::Unit(theta.size(), k);
      CAPTURE(k);
      CHECK(found.gradient[k] ==
            within((likelihood.log_likelihood(theta + step) - likelihood.log_likelihood(theta - step)) / 2e-3, 1e-5));
    }
  }
}

TEST_CASE("an event has its likelihood where the hazard overflows for the typical subject") {
  steep_case wild{1, {}, {}};
  wild.model.event.links = {jh::link::area};
  wild.parameters = {numbers({-2, 0}), {}, numbers({2}), numbers({2}), 1, Eigen::MatrixXd::Constant(1, 1, 4)};
  const jh::marginal_likelihood likelihood{{{1}, {400}, {1}}, {}, wild.model};
  CHECK(likelihood.log_likelihood(likelihood.to_vector(wild.parameters)) ==
        within(std::log(by_brute_force(wild, jh::event{400}, 0.02)), 1e-7));
}

TEST_CASE("the likelihood and its gradient exist at a sampler's random starts") {
  const jh::marginal_likelihood likelihood{pbc::subjects(), pbc::visits()};
  draws draw{41};
  for (int start = 0; start < 20; ++start) {
    const Eigen::VectorXd theta = draw.array(likelihood.size(), -2, 2);
    const Eigen::VectorXd step = draw.array(likelihood.size(), -1e-4, 1e-4);
    CAPTURE(theta);
    const Eigen::VectorXd gradient = likelihood.log_likelihood_gradient(theta).gradient;
    const double change = likelihood.log_likelihood(theta + step) - likelihood.log_likelihood(theta - step);
    CHECK(change / 2 == within(gradient.dot(step), 1e-5 * gradient.norm() * step.norm()));
  }
}
