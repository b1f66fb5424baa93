// The marginal likelihood of a nonlinear curve and its derivatives, against an integral by brute force.
#include <jointhaz/detail/design/additive_parameter.hpp>

#include "support/direct.hpp"

namespace nonlinear_curves_tests {
namespace {

using namespace direct;

// Two subjects with the same visits: an event, and right censoring after a delayed entry.
const std::array ends{2.5, 3.0};
const std::array entry{0.0, 0.5};
const std::array dose{1.5, 0.5};
const std::array visit_times{0.0, 1.0, 1.4};
const Eigen::ArrayXd ids{{1, 1, 1, 2, 2, 2}};
const Eigen::ArrayXd times{{0, 1, 1.4, 0, 1, 1.4}};
const Eigen::ArrayXd values{{1.9, 0.7, 0.9, 1.1, 1.0, 0.2}};
const MatrixXd covariance{{0.2, 0.05}, {0.05, 0.15}};

jh::subjects people() { return jh::subjects{{1, 2}, ends, {1, 0}, dose, {"dose"}}.with_entry(entry); }

/// floor + drop exp(-rate t), with its calculus by hand.
struct decay {
  double floor;
  double rate;
  double drop = 1.2;

  explicit decay(const VectorXd& b) : floor{0.3 + b[0]}, rate{std::exp(-0.2 + b[1])} {}

  double operator()(double t) const { return floor + drop * std::exp(-rate * t); }
  [[nodiscard]] double slope(double t) const { return -drop * rate * std::exp(-rate * t); }
  [[nodiscard]] double area(double t) const { return floor * t - drop * std::expm1(-rate * t) / rate; }
};

const std::vector<jh::curve_parameter> decay_parameters{{"floor"}, {"log_rate"}, {"drop", 1, false}};

jh::joint_model decay_model(std::vector<jh::link> links = {jh::link::value}) {
  const jh::nonlinear_curve curve{[](const auto& t, const auto& p) { return p[0] + p[2] * exp(-exp(p[1]) * t); },
                                  decay_parameters};
  return {.marker = {.curve = curve}, .event = {.covariates = {}, .links = std::move(links)}};
}

by_name with_usual(by_name own) {
  own.insert({{"beta[floor]", 0.3},
              {"beta[log_rate]", -0.2},
              {"beta[drop]", 1.2},
              {"sigma", 0.6},
              {"var[floor]", 0.2},
              {"cov[floor,log_rate]", 0.05},
              {"var[log_rate]", 0.15},
              {"log_lambda", -2},
              {"log_rho", 0.2}});
  return own;
}

using of_effects = std::function<curve(const VectorXd&)>;

double gaussian_visits(Index row, const curve& m) {
  double sum = 0;
  for (Index j = 0; j < 3; ++j) sum += log_normal(values[3 * row + j], m(nth(visit_times, j)), 0.6);
  return sum;
}

/// `linked` is what the log-hazard adds to the Weibull's.
double brute_force(Index row, const std::function<double(const VectorXd&)>& of_visits, const of_effects& linked,
                   const std::vector<double>& knots = {}, const MatrixXd& d = covariance) {
  const auto given = [&](const VectorXd& b, bool is_entry) {
    const curve h = [own = linked(b)](double t) { return log_weibull(-2, 0.2, t) + own(t); };
    if (is_entry) return -cumulative(h, 0, nth(entry, row), knots);
    return of_visits(b) - cumulative(h, 0, nth(ends, row), knots) + (row == 0 ? h(ends[0]) : 0);
  };
  const double whole = log_mean(d, 0.5, [&](const VectorXd& b) { return given(b, false); });
  return row == 0 ? whole : whole - log_mean(d, 0.5, [&](const VectorXd& b) { return given(b, true); });
}

/// Of one marker with Gaussian errors, whose value is linked.
void check_curve(const jh::joint_model& model, const by_name& own,
                 const std::function<curve(Index, const VectorXd&)>& m, const std::vector<double>& knots = {}) {
  by_name all = with_usual(own);
  all["alpha"] = 0.4;
  check_likelihood(people(), {ids, times, values}, model, all, [&](Index row) {
    return brute_force(
        row, [&](const VectorXd& b) { return gaussian_visits(row, m(row, b)); },
        [&](const VectorXd& b) { return [f = m(row, b)](double t) { return 0.4 * f(t); }; }, knots);
  });
}

TEST_CASE("each link of a curve has the likelihood of its definition") {
  struct example {
    jh::link link;
    std::function<double(const decay&, double)> linked;
  };
  const auto earlier = [](double t) { return std::max(t - 0.8, 0.0); };
  const jh::link value = jh::link::value;
  const std::vector<example> examples{
      {value, [](const decay& m, double t) { return m(t); }},
      {jh::link::slope, [](const decay& m, double t) { return m.slope(t); }},
      {jh::link::area, [](const decay& m, double t) { return m.area(t); }},
      {time_average(value), [](const decay& m, double t) { return m.area(t) / t; }},
      {lagged(value, 0.8), [&](const decay& m, double t) { return m(earlier(t)); }},
      {lagged(jh::link::slope, 0.8), [&](const decay& m, double t) { return m.slope(earlier(t)); }},
      {recent_area(value, 0.8), [&](const decay& m, double t) { return m.area(t) - m.area(earlier(t)); }},
      {recent_change(value, 0.8), [&](const decay& m, double t) { return m(t) - m(earlier(t)); }},
      {transformed(value, [](double x) { return std::sin(x); }),
       [](const decay& m, double t) { return std::sin(m(t)); }},
      {jh::function_of(
           "", [](const auto& p) { return p[0] * p[2] * exp(-p[1]); }, "product"),
       [](const decay& m, double) { return m.floor * m.drop / m.rate; }}};
  const jh::subjects first{{1}, {ends[0]}, {1}};
  for (const example& one : examples) {
    INFO(one.link.name());
    check_likelihood(
        first, {{1, 1, 1}, visit_times, Eigen::ArrayXd{values.head(3)}}, decay_model({one.link}),
        with_usual({{one.link.name(), 0.4}}), [&](Index row) {
          return brute_force(
              row, [&](const VectorXd& b) { return gaussian_visits(row, decay{b}); },
              [&](const VectorXd& b) { return [&, m = decay{b}](double t) { return 0.4 * one.linked(m, t); }; }, {0.8});
        });
  }
}

TEST_CASE("a curve's link can be times a covariate or time, beside its random effects") {
  const jh::joint_model model = decay_model(
      {jh::link::value.times("dose"), jh::link::value.times(jh::polynomial_basis(1)), jh::random_effects_of()});
  const std::vector<std::string> names = jh::marginal_likelihood{people(), {ids, times, values}, model}.names();
  const by_name own{{names[2], 0.3}, {names[3], -0.1}, {names[4], 0.2}, {names[5], -0.5}};
  check_likelihood(people(), {ids, times, values}, model, with_usual(own), [&](Index row) {
    return brute_force(
        row, [&](const VectorXd& b) { return gaussian_visits(row, decay{b}); },
        [&](const VectorXd& b) {
          return [row, b, m = decay{b}](double t) {
            return (0.3 * nth(dose, row) - 0.1 * t) * m(t) + 0.2 * b[0] - 0.5 * b[1];
          };
        });
  });
}

TEST_CASE("a curve reads a dose, branches at a breakpoint, and has covariates in its parameters") {
  const auto two_doses = [](const auto& t, const auto& p, const auto& x) {
    const auto first = p[0] + x[0] * p[2] * exp(-exp(p[1]) * t);
    return t > 1.2 ? first + x[0] * exp(-exp(p[1]) * (t - 1.2)) : first;
  };
  std::vector<jh::curve_parameter> parameters = decay_parameters;
  parameters[1].covariates = {"dose"};
  jh::joint_model model = decay_model();
  model.marker.curve = {two_doses, parameters, {.covariates = {"dose"}, .breakpoints = {1.2}}};
  model.marker.covariates = {"dose"};
  const auto by_hand = [](Index row, const VectorXd& b) {
    const double x = nth(dose, row);
    return [x, floor = 0.3 + b[0] - 0.1 * x, rate = std::exp(-0.2 + 0.25 * x + b[1])](double t) {
      return floor + x * 1.2 * std::exp(-rate * t) + (t > 1.2 ? x * std::exp(-rate * (t - 1.2)) : 0);
    };
  };
  check_curve(model, {{"beta[log_rate:dose]", 0.25}, {"beta[dose]", -0.1}}, by_hand, {1.2});
}

TEST_CASE("a curve that hides its additive parameter, or branches on a parameter, has the same likelihood") {
  const auto hidden = [](const auto& t, const auto& p) { return log(exp(p[0]) * exp(p[2] / pow(exp(t), exp(p[1])))); };
  const auto branching = [](const auto& t, const auto& p) {
    const auto x = exp(p[1]) * t;
    return x < 1 ? p[0] + p[2] * (1 + expm1(-x)) : p[0] + p[2] * exp(-x);
  };
  for (const jh::nonlinear_curve& curve :
       {jh::nonlinear_curve{hidden, decay_parameters}, jh::nonlinear_curve{branching, decay_parameters}}) {
    jh::joint_model model = decay_model();
    model.marker.curve = curve;
    check_curve(model, {}, [](Index, const VectorXd& b) { return decay{b}; });
  }
}

TEST_CASE("a parameter is taken as additive only if it is so everywhere") {
  const auto additive = [](const auto& f) { return jh::detail::additive_parameter({f, {{"a"}, {"b"}}}); };
  CHECK(additive([](auto t, auto p) { return p[0] * t + p[1]; }) == 1);
  CHECK(additive([](auto t, auto p) { return 2 * log(sqrt(exp(p[0]) * t + exp(p[0] - p[1] * t))); }) == 0);
  CHECK(additive([](auto t, auto p) { return t > p[1] ? p[0] + t : p[0]; }) == 0);
  CHECK(additive([](auto t, auto p) { return t > 2 ? p[1] * t : p[0]; }) == jh::detail::none);
  CHECK(additive([](auto t, auto p) { return p[0] > t ? p[0] + t : p[0]; }) == jh::detail::none);
  CHECK(additive([](auto t, auto p) { return fmax(p[0] + p[1] * t, -50); }) == jh::detail::none);
  CHECK(additive([](auto t, auto p) { return log(exp(p[0]) + p[1] * t); }) == jh::detail::none);

  const auto rarely_not = [](auto t, auto p) { return t > 1.35 && t < 1.45 ? p[1] * t : p[0] + p[1] * t; };
  const jh::marginal_likelihood likelihood{people(), {ids, times, values}, {{.curve = {{rarely_not, {{"a"}, {"b"}}}}}}};
  CHECK_REFUSED(likelihood.log_likelihood(VectorXd::Constant(likelihood.size(), 0.1)), "adds a", "time 1.4");
}

TEST_CASE("a curve of counts stands beside a linear marker") {
  const Eigen::ArrayXd counts{{4, 2, 0, 6, 1, 3}};
  const jh::nonlinear_curve curve{[](const auto& t, const auto& p) { return 0.3 + 1.2 * exp(-exp(p[0]) * t); },
                                  {{"log_rate"}}};
  const jh::joint_model model{.event = {.covariates = {}},
                              .markers = {{.name = "g", .random = jh::polynomial_basis(0)},
                                          {.name = "n", .family = jh::marker_family::poisson(), .curve = curve}}};
  const by_name parameters{{"g:beta[intercept]", 0.9}, {"g:beta[time]", -0.3},
                           {"g:sigma", 0.6},           {"n:beta[log_rate]", -0.2},
                           {"log_lambda", -2},         {"log_rho", 0.2},
                           {"alpha[g]", -0.3},         {"alpha[n]", 0.4},
                           {"var[g:intercept]", 0.2},  {"cov[g:intercept,n:log_rate]", 0.05},
                           {"var[n:log_rate]", 0.15}};
  const auto g = [](const VectorXd& b) { return [level = 0.9 + b[0]](double t) { return level - 0.3 * t; }; };
  const auto n = [](const VectorXd& b) { return decay{VectorXd{{0, b[1]}}}; };
  check_likelihood(people(), {ids, times, {values, counts}, {"g", "n"}}, model, parameters, [&](Index row) {
    const auto of_visits = [&](const VectorXd& b) {
      double sum = gaussian_visits(row, g(b));
      for (Index j = 3 * row; j < 3 * row + 3; ++j)
        sum += counts[j] * n(b)(times[j]) - std::exp(n(b)(times[j])) - std::lgamma(counts[j] + 1);
      return sum;
    };
    return brute_force(row, of_visits, [&](const VectorXd& b) {
      return [line = g(b), rate = n(b)](double t) { return -0.3 * line(t) + 0.4 * rate(t); };
    });
  });
}

TEST_CASE("a curve stays on the study's clock in start-stop rows, whatever the baseline's") {
  const std::array starts{0.0, 1.0, 2.0};
  const std::array stops{1.0, 1.6, 3.0};
  const auto rows = jh::subjects::episodes({1, 1, 1}, starts, stops, {1, 0, 1});
  const jh::visits seen{{1, 1, 1}, visit_times, Eigen::ArrayXd{values.head(3)}};
  for (const jh::time_scale clock : {jh::time_scale::calendar, jh::time_scale::gap}) {
    jh::joint_model model = decay_model({jh::link::value, lagged(jh::link::value, 1.3)});
    model.event.clock = clock;
    check_likelihood(rows, seen, model, with_usual({{"alpha", 0.4}, {"alpha_lag1.3", -0.2}}), [&](Index) {
      return log_mean(covariance, 0.5, [&](const VectorXd& b) {
        const decay m{b};
        double sum = gaussian_visits(0, m);
        for (std::size_t j = 0; j < 3; ++j) {
          const double origin = clock == jh::time_scale::gap && j > 0 ? 1 : 0;
          const curve h = [&](double t) {
            return log_weibull(-2, 0.2, t) + 0.4 * m(origin + t) - 0.2 * m(std::max(origin + t - 1.3, 0.0));
          };
          sum += (j == 1 ? 0 : h(stops[j] - origin)) -
                 cumulative(h, starts[j] - origin, stops[j] - origin, {1.3 - origin});
        }
        return sum;
      });
    });
  }
}

TEST_CASE("a line that is written as a curve has the built-in line's likelihood and derivatives") {
  const jh::nonlinear_curve line{[](const auto& t, const auto& p) { return p[0] + p[1] * t; },
                                 {{"intercept"}, {"time"}}};
  const jh::event_model event{.links = {jh::link::value, jh::link::slope, jh::link::area}};
  const jh::marginal_options exact{jh::adaptive_gauss_hermite{1e-10}};
  const jh::marginal_likelihood built_in{people(), {ids, times, values}, {.event = event}, exact};
  const jh::marginal_likelihood written{people(), {ids, times, values}, {{.curve = line}, event}, exact};
  REQUIRE(written.names() == built_in.names());
  const VectorXd theta{{-2, 0.2, 0.1, 0.4, -0.3, 0.1, 1, -0.3, -0.5, 0.5, 0.1, 0.3}};
  CHECK(written.log_likelihood(theta) == within(built_in.log_likelihood(theta), 1e-8));
  CHECK((written.scores(theta) - built_in.scores(theta)).norm() == within(0, 1e-6));
  CHECK((written.information(theta) - built_in.information(theta)).norm() == within(0, 1e-5));
}

TEST_CASE("a link whose association is exactly 0 leaves the likelihood as it was") {
  const jh::marginal_likelihood without{people(), {ids, times, values}, decay_model()};
  const jh::marginal_likelihood with{people(), {ids, times, values}, decay_model({jh::link::value, jh::link::area})};
  CHECK(with.log_likelihood(
            with.to_vector(jh::joint_parameters{.named = with_usual({{"alpha", 0.4}, {"alpha_area", 0}})})) ==
        within(without.log_likelihood(without.to_vector(jh::joint_parameters{.named = with_usual({{"alpha", 0.4}})})),
               1e-4));
}

TEST_CASE("a curve that does not fit its declaration is refused") {
  const auto fit = [](const jh::nonlinear_curve& curve) {
    return jh::marginal_likelihood{people(), {ids, times, values}, {.marker = {.curve = curve}}};
  };
  const auto line = [](const auto& t, const auto& p) { return p[0] + p[1] * t; };
  CHECK_REFUSED(fit({line, {{"a"}}}), "reads entry 1", "given 1");
  CHECK_REFUSED(fit({line, {{"a"}, {"a"}}}), "nonlinear_curve", "a");
  CHECK_REFUSED(fit({line, {{"a"}, {"b", not_a_number}}}), "nonlinear_curve", "b");
  CHECK_REFUSED(fit({line, {{"a"}, {"b"}}, {.covariates = {"weight"}}}), "weight");
}

}  // namespace
}  // namespace nonlinear_curves_tests
