// The marginal likelihood of every kind of model against brute force, and its derivatives against differences.
#include "support/several.hpp"

namespace brute_force_tests {
namespace {

using several::has;
using several::Index;
using several::name_list;

/// Values of a realistic size, no two alike. The covariances are small enough for D to be positive definite.
oracle::by_name plausible_values(const name_list& names) {
  oracle::by_name values;
  draws draw{7};
  for (const std::string& name : names) {
    double scale = has(name, "alpha_area") ? 0.3 : 1;
    for (auto at = name.find("time"); at != std::string::npos; at = name.find("time", at + 1)) {
      scale *= name[at + 4] == '^' ? 0.03 : 0.2;
    }
    values[name] = has(name, "log_lambda") || has(name, "log_rate") ? draw.uniform(-2.5, -1.5)
                   : has(name, "log_rho") || has(name, "growth")    ? draw.uniform(0.1, 0.3)
                   : has(name, "sigma")                             ? draw.uniform(0.3, 0.6)
                   : has(name, "var[")                              ? draw.uniform(0.3, 0.5) * scale * scale
                   : has(name, "cov[")                              ? draw.uniform(-0.06, 0.06) * scale
                                                                    : draw.uniform(0.2, 0.45) * scale;
    if ((has(name, "alpha") || has(name, "loading") || has(name, "error_cor")) && draw.uniform() < 0.4)
      values[name] *= -1;
  }
  return values;
}

/// One of each kind of observation. Visits have gaps, one subject lacks b, and one has no visits.
several::people patients(int causes) {
  const std::vector<oracle::visit> early{{0, {{"a", 0.4}, {"b", -0.2}, {"c", 0.9}}},
                                         {0.5, {{"a", 0.9}, {"c", 0.1}}},
                                         {1.1, {{"b", 0.6}, {"c", 0.5}}},
                                         {1.1, {{"a", 0.7}, {"b", 0.3}}},
                                         {1.3, {}},
                                         {1.4, {{"b", 0.8}}}};
  const std::vector<oracle::visit> without_b{{-0.5, {{"a", -0.3}, {"c", 0.2}}}, {1, {{"a", 0.2}}}};
  return {{{{"x", 1}, {"w", 0.3}}, 3.2, 3.2, 1, early},       {{{"x", 0}, {"w", -0.8}}, 1.6, 1.6, causes, without_b},
          {{{"x", 1}, {"w", 0.9}}, 3.5, 3.5, 0, early, 0.7},  {{{"x", 0}, {"w", 0.1}}, 0.8, 0.8, 1, {}},
          {{{"x", 1}, {"w", -0.4}}, 1.5, 2.6, causes, early}, {{{"x", 0}, {"w", 0.5}}, 2.2, 3, 1, early, 1.2}};
}

/// Differences of fourth order, whose steps are long enough to hide a change of quadrature rule.
void check_derivatives(const jh::marginal_likelihood& likelihood, const Eigen::VectorXd& theta) {
  const std::array<oracle::node, 4> stencil{{{-2, 1.0 / 12}, {-1, -8.0 / 12}, {1, 8.0 / 12}, {2, -1.0 / 12}}};
  const Eigen::VectorXd gradient = likelihood.log_likelihood_gradient(theta).gradient;
  const Eigen::MatrixXd information = likelihood.information(theta);
  const name_list names = likelihood.names();
  const auto unit = [&](Index k) { return std::sqrt(1 + std::abs(information(k, k))); };
  for (Index k = 0; k < theta.size(); ++k) {
    CAPTURE(nth(names, k));
    const double step = std::min(1e-2 / unit(k), 2e-3);
    double slope = 0;
    Eigen::VectorXd errors = information.col(k);
    for (const auto& [steps, weight] : stencil) {
      Eigen::VectorXd moved = theta;
      moved[k] += steps * step;
      const jh::marginal_gradient there = likelihood.log_likelihood_gradient(moved);
      slope += weight / step * there.log_likelihood;
      errors += weight / step * there.gradient;
    }
    CHECK(gradient[k] == within(slope, 1e-6 * unit(k)));
    double worst = 0;
    for (Index j = 0; j < theta.size(); ++j) worst = std::max(worst, std::abs(errors[j]) / unit(j));
    CHECK(errors.allFinite());
    CHECK(worst < 1e-5 * unit(k));
  }
}

const jh::fit_options names_only{.progress = [](const jh::fit_progress&) { return false; }};

void check_model(const jh::joint_model& model, oracle::joint_model plain, Index parameters, several::people all = {}) {
  name_list markers;
  name_list causes;
  for (const oracle::marker& one : plain.markers) markers.insert(markers.begin(), one.name);
  for (const oracle::cause& one : plain.causes) causes.push_back(one.name);
  if (model.markers.empty()) std::reverse(markers.begin(), markers.end());
  if (all.empty()) all = patients(static_cast<int>(causes.size()));
  const jh::subjects people = several::subjects_of(all, causes);
  const jh::visits measured = several::visits_of(all, markers);
  const jh::marginal_likelihood likelihood{people, measured, model, {.quadrature = jh::adaptive_gauss_hermite{1e-10}}};
  REQUIRE(likelihood.size() == parameters);
  plain.parameters = plausible_values(jh::fit_joint_model(people, measured, model, names_only).names());
  const Eigen::VectorXd theta = likelihood.to_vector(jh::joint_parameters{.named = plain.parameters});
  const Eigen::ArrayXd found = likelihood.log_contributions(theta);
  for (Index row = 0; row < found.size(); ++row) {
    CAPTURE(row);
    CHECK(found[row] == within(plain.log_likelihood(nth(all, row)), 1e-6));
  }
  check_derivatives(likelihood, theta);
}

void check_link(const jh::link& link, const oracle::link& plain, std::vector<double> knots = {}) {
  check_model({.event = {.links = {link}}}, {{{"a"}}, {{"death", {plain}}}, std::move(knots)}, 11);
}

double slope_after_half(const oracle::curve& m, double t) { return t < 0.5 ? 0 : oracle::slope(m, t - 0.5); }
double softplus(double m) { return std::log1p(std::exp(m)); }

jh::marker_model level(const std::string& name) { return {.name = name, .random = jh::polynomial_basis(0)}; }
oracle::marker plain_level(const std::string& name) { return {name, oracle::powers(1), oracle::powers(0)}; }

TEST_CASE("a Gompertz baseline has the likelihood of brute force") {
  check_model({.event = {.baseline = jh::baseline_family::gompertz()}},
              {{{"a"}}, {{"death", {{"a"}}, oracle::gompertz}}}, 11);
}

TEST_CASE("each link has the likelihood of brute force") {
  SECTION("lag") { check_link(jh::lagged("a", 1), {"a", "alpha_lag1", oracle::lag(1)}, {1}); }
  SECTION("slope") { check_link(jh::slope_of("a"), {"a", "alpha_slope", oracle::slope}); }
  SECTION("area") { check_link(jh::area_under("a"), {"a", "alpha_area", oracle::area()}); }
  SECTION("time average") { check_link(jh::time_average("a"), {"a", "alpha_average", oracle::average()}); }
  SECTION("transform") {
    check_link(jh::transformed("a", softplus, "soft"), {"a", "alpha_soft", oracle::value, softplus});
  }
  SECTION("transform of a lag") {
    check_link(jh::transformed(jh::lagged("a", 1), softplus, "soft"),
               {"a", "alpha_lag1_soft", oracle::lag(1), softplus}, {1});
  }
  SECTION("area of a lag") {
    const auto area_of_lag = [](const oracle::curve& m, double t) {
      return oracle::area(1)([&](double s) { return oracle::lag(1)(m, s); }, t);
    };
    check_link(jh::area_under(jh::lagged("a", 1)), {"a", "alpha_lag1_area", area_of_lag}, {1});
  }
}

TEST_CASE("the time average of a marker with knots has the likelihood of brute force") {
  const std::vector<oracle::named_curve> hats{oracle::powers(0)[0],
                                              {"time1", [](double t) { return t < 1 ? t : (4 - t) / 3; }},
                                              {"time2", [](double t) { return t < 1 ? 0 : (t - 1) / 3; }}};
  several::people all = patients(1);
  all[1].visits[0].time = 0;
  check_model({.marker = {.mean = jh::bspline_basis({0, 1, 4}, 1)}, .event = {.links = {jh::time_average("a")}}},
              {{{"a", hats}}, {{"death", {{"a", "alpha_average", oracle::average(1)}}}}, {1}}, 12, all);
}

TEST_CASE("each structure of D has the likelihood of brute force") {
  using structure = jh::covariance_structure;
  const oracle::joint_model plain{{{"a"}, {"b"}, {"c"}}, {{"death", {{"a"}, {"b"}, {"c"}}}}};
  constexpr Index others = 7 + 3 * 3;
  SECTION("unstructured") { check_model({}, plain, others + 21); }
  SECTION("independent markers") { check_model({.covariance = structure::independent_markers()}, plain, others + 9); }
  SECTION("diagonal") { check_model({.covariance = structure::diagonal()}, plain, others + 6); }
  SECTION("rank 1") { check_model({.covariance = structure::low_rank(1)}, plain, others + 6 + 6); }
  SECTION("rank 2") { check_model({.covariance = structure::low_rank(2)}, plain, others + 6 + 11); }
  SECTION("correlated errors") { check_model({.correlated_errors = true}, plain, others + 21 + 3); }
  SECTION("correlated errors and rank 1") {
    check_model({.covariance = structure::low_rank(1), .correlated_errors = true}, plain, others + 12 + 3);
  }
}

TEST_CASE("markers with unlike bases and covariates have the likelihood of brute force") {
  jh::joint_model model{
      .event = {.links = {"a", jh::slope_of("c"), "b"}},
      .markers = {{.name = "a", .mean = jh::polynomial_basis(2), .covariates = {"w"}, .time_interactions = {"x"}},
                  level("b"),
                  {.name = "c", .random = jh::polynomial_basis(2), .covariates = {"x", "w"}}}};
  const oracle::joint_model plain{{{"a", oracle::powers(2), oracle::powers(1), {"w"}, {"x"}},
                                   plain_level("b"),
                                   {"c", oracle::powers(1), oracle::powers(2), {"x", "w"}}},
                                  {{"death", {{"a"}, {"c", "alpha_slope", oracle::slope}, {"b"}}}}};
  SECTION("independent errors") { check_model(model, plain, 7 + 7 + 3 + 5 + 21); }
  SECTION("correlated errors") {
    model.correlated_errors = true;
    check_model(model, plain, 7 + 7 + 3 + 5 + 21 + 3);
  }
}

TEST_CASE("a marker without a link informs the hazard through D") {
  check_model({.event = {.links = {"b"}}}, {{{"a"}, {"b"}}, {{"death", {{"b"}}}}}, 5 + 6 + 10);
}

TEST_CASE("competing causes have the likelihood of brute force, with entry and intervals") {
  SECTION("one marker") { check_model({}, {{{"a"}}, {{"death", {{"a"}}}, {"dropout", {{"a"}}}}}, 10 + 6); }
  SECTION("four dimensions") {
    check_model({.events = {{.name = "death", .links = {"a"}}, {.name = "dropout", .links = {"b"}}}},
                {{{"a"}, {"b"}}, {{"death", {{"a"}}}, {"dropout", {{"b"}}}}}, 10 + 6 + 10);
  }
  SECTION("the running example") { check_model(several::model(), several::brute_force({}), 23); }
  SECTION("a transform in one cause") {
    check_model({.markers = {level("a"), level("b")},
                 .events = {{.name = "dropout", .links = {jh::transformed("b", softplus, "soft"), "a"}}}},
                {{plain_level("a"), plain_level("b")},
                 {{"death", {{"a"}, {"b"}}}, {"dropout", {{"b", "alpha_soft", oracle::value, softplus}, {"a"}}}}},
                12 + 6 + 3);
  }
  SECTION("three causes, each of its own form") {
    check_model(
        {.markers = {{.name = "a"}, level("b")},
         .events = {{.name = "other",
                     .baseline = jh::baseline_family::piecewise_constant({2}),
                     .covariates = {"w"},
                     .links = {jh::lagged("b", 1)}},
                    {.name = "death", .baseline = jh::baseline_family::gompertz(), .links = {jh::area_under("a")}},
                    {.name = "dropout", .covariates = {}, .links = {}}}},
        {{{"a"}, plain_level("b")},
         {{"death", {{"a", "alpha_area", oracle::area()}}, oracle::gompertz},
          {"dropout", {}, oracle::weibull, {}},
          {"other", {{"b", "alpha_lag1", oracle::lag(1)}}, oracle::two_steps(2), {"w"}}},
         {1, 2}},
        5 + 2 + 4 + 6 + 6);
  }
  SECTION("correlated errors, and lags of two markers") {
    check_model({.markers = {level("a"), {.name = "b"}},
                 .events = {{.name = "death", .links = {jh::lagged("a", 1), jh::slope_of(jh::lagged("b", 0.5))}},
                            {.name = "dropout", .links = {jh::time_average("b")}}},
                 .correlated_errors = true},
                {{plain_level("a"), {"b"}},
                 {{"death", {{"a", "alpha_lag1", oracle::lag(1)}, {"b", "alpha_lag0.5_slope", slope_after_half}}},
                  {"dropout", {{"b", "alpha_average", oracle::average()}}}},
                 {0.5, 1}},
                11 + 6 + 1 + 6);
  }
  SECTION("an event before the first look") {
    check_model({.marker = level("a")}, {{plain_level("a")}, {{"death", {{"a"}}}, {"dropout", {{"a"}}}}}, 10 + 4,
                {{{{"x", 1}, {"w", 0.3}}, 0, 2, 2, {{0, {{"a", 0.4}}}}}, {{{"x", 0}, {"w", 1}}, 0.5, 2, 1, {}, 0.5}});
  }
}

TEST_CASE("the derivatives hold where an association or a variance is 0") {
  const several::people all = patients(2);
  const jh::marginal_likelihood likelihood{several::subjects_of(all, several::causes),
                                           several::visits_of(all, several::markers),
                                           several::model(),
                                           {.quadrature = jh::adaptive_gauss_hermite{1e-10}}};
  for (const name_list& zeros :
       {name_list{"death:alpha[a]"}, name_list{"death:alpha[a]", "death:alpha[b]", "dropout:alpha[b]"},
        name_list{"var[a:time]", "cov[a:intercept,a:time]", "cov[a:time,b:intercept]"}}) {
    CAPTURE(zeros);
    jh::joint_parameters values{.named = several::truth()};
    for (const std::string& name : zeros) values.named.at(name) = 0;
    check_derivatives(likelihood, likelihood.to_vector(values));
  }
}

}  // namespace
}  // namespace brute_force_tests
