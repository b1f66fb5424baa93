// Histories, strata, weights and the links that involve covariates or time, against their definitions.
#include "support/direct.hpp"

namespace covariates_tests {
namespace {

using namespace direct;

// Three subjects: an event, right censoring after a delayed entry, and an event in an interval.
const std::array lower{2.5, 4.0, 1.5};
const std::array upper{2.5, inf, 3.0};
const std::array entry{0.0, 0.5, 0.0};
const std::array age{0.3, -0.6, 1.1};
const std::array arm{"a", "c", "b"};
const std::array visit_times{0.0, 1.0, 1.4};
const std::array visit_values{0.2, 0.9, 0.5};
const std::array in_lab{1.0, 0.0, 1.0};
const std::vector<double> knots{0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 2.75, 3.25};

double dose(Index row, double t) { return row == 0 ? (t <= 1 ? 0.5 : t <= 2 ? 2 : 1) : row == 1 && t > 2.5 ? 1 : 0.5; }

jh::subjects people() {
  return jh::subjects::between({1, 2, 3}, lower, upper, age, {"age"})
      .with_entry(entry)
      .with_factor("arm", arm, "b")
      .with_history("dose", {2, 1, 1, 3, 2, 1}, {2.5, 2, 0, 0, 0, 1}, {1, 1, 0.5, 0.5, 0.5, 2});
}

jh::visits seen() {
  std::vector<double> ids;
  std::vector<double> times;
  std::vector<double> values;
  std::vector<double> labs;
  for (int i = 0; i < 9; ++i) {
    ids.push_back(1 + i % 3);
    times.push_back(nth(visit_times, i / 3));
    values.push_back(nth(visit_values, i / 3) + 0.1 * (i % 3));
    labs.push_back(nth(in_lab, i / 3));
  }
  return jh::visits{ids, times, values}.with_covariates(labs, {"lab"});
}

by_name with_marker(by_name parameters) {
  parameters.insert({{"beta[intercept]", 0.3},
                     {"beta[time]", 0.2},
                     {"sigma", 0.6},
                     {"var[intercept]", 0.5},
                     {"cov[intercept,time]", 0.03},
                     {"var[time]", 0.04}});
  return parameters;
}

/// `log_hazard` takes the row, the time, the marker and the random effects. The marker's mean has `shift` too.
using hazard_form = std::function<double(Index, double, const curve&, const VectorXd&)>;

void check_model(
    const jh::joint_model& model, const by_name& parameters, const hazard_form& log_hazard,
    const std::function<double(Index, double)>& shift = [](Index, double) { return 0.0; }, double of_lab = 0) {
  const MatrixXd d{{0.5, 0.03}, {0.03, 0.04}};
  check_likelihood(people(), seen(), model, with_marker(parameters), [&](Index row) {
    const auto given = [&](const VectorXd& b, bool is_entry) {
      const curve m = [&](double t) { return 0.3 + b[0] + (0.2 + b[1]) * t + shift(row, t); };
      const curve h = [&](double t) { return log_hazard(row, t, m, b); };
      if (is_entry) return -cumulative(h, 0, nth(entry, row), knots);
      double sum = -cumulative(h, 0, nth(lower, row), knots);
      if (row == 0) sum += h(lower[0]);
      if (row == 2) sum += std::log(-std::expm1(-cumulative(h, lower[2], upper[2], knots)));
      for (std::size_t i = 0; i < 3; ++i) {
        sum +=
            log_normal(visit_values[i] + 0.1 * static_cast<double>(row), m(visit_times[i]) + of_lab * in_lab[i], 0.6);
      }
      return sum;
    };
    const double joint = log_mean(d, 0.4, [&](const VectorXd& b) { return given(b, false); });
    return row != 1 ? joint : joint - log_mean(d, 0.8, [&](const VectorXd& b) { return given(b, true); });
  });
}

double weibull_at(double t) { return log_weibull(-2, 0.3, t); }

/// Simpson's rule between the changes of dose.
double area(const curve& m, double from, double to) {
  double sum = 0;
  for (double end : {1.0, 2.0, 2.5, inf}) {
    end = std::clamp(end, from, to);
    sum += (end - from) * m((from + end) / 2);
    from = end;
  }
  return sum;
}

TEST_CASE("factors, interactions and strata") {
  const jh::joint_model model{
      .marker = {.covariates = {"arm"}},
      .event = {.covariates = {"age:arm"}, .links = {jh::link::value, jh::link::value.times("arm")}, .strata = "arm"}};
  const by_name p{{"log_lambda[arm=b]", -2}, {"log_rho[arm=b]", 0.3},     {"log_lambda[arm=a]", -1.5},
                  {"log_rho[arm=a]", -0.2},  {"log_lambda[arm=c]", -2.5}, {"log_rho[arm=c]", 0.1},
                  {"gamma[age:arm=a]", 0.4}, {"gamma[age:arm=c]", -0.3},  {"alpha", 0.5},
                  {"alpha:arm=a", 0.2},      {"alpha:arm=c", -0.4},       {"beta[arm=a]", 0.1},
                  {"beta[arm=c]", -0.2}};
  check_model(
      model, p,
      [&](Index row, double t, const curve& m, const VectorXd&) {
        const std::string level = std::string{"[arm="} + nth(arm, row) + "]";
        return log_weibull(p.at("log_lambda" + level), p.at("log_rho" + level), t) +
               nth(std::array{0.4, -0.3, 0.0}, row) * nth(age, row) + nth(std::array{0.7, 0.1, 0.5}, row) * m(t);
      },
      [](Index row, double) { return nth(std::array{0.1, -0.2, 0.0}, row); });
}

TEST_CASE("a history in the hazard and in the marker, and a covariate of the visits") {
  const jh::joint_model model{
      .marker = {.covariates = {"dose", "lab"}, .time_interactions = {"dose"}},
      .event = {.covariates = {"dose"},
                .links = {jh::link::value.times("dose"), jh::link::area, jh::lagged(jh::link::value, 0.75)}}};
  check_model(
      model,
      {{"log_lambda", -2},
       {"log_rho", 0.3},
       {"gamma[dose]", -0.3},
       {"alpha:dose", 0.3},
       {"alpha_area", 0.1},
       {"alpha_lag0.75", 0.2},
       {"beta[dose]", 0.25},
       {"beta[lab]", -0.15},
       {"beta[time:dose]", -0.1}},
      [](Index row, double t, const curve& m, const VectorXd&) {
        return weibull_at(t) + dose(row, t) * (0.3 * m(t) - 0.3) + 0.1 * area(m, 0, t) +
               0.2 * m(std::max(t - 0.75, 0.0));
      },
      [](Index row, double t) { return dose(row, t) * (0.25 - 0.1 * t); }, -0.15);
}

TEST_CASE("curved links with a history, and strata that change") {
  const jh::link bent = jh::transformed(jh::link::value, [](double m) { return std::tanh(m); }, "bent");
  const jh::joint_model model{
      .marker = {.covariates = {"dose"}},
      .event = {.covariates = {},
                .links = {jh::time_average(jh::link::value), bent.times("dose").times(jh::polynomial_basis(1))},
                .strata = "dose"}};
  check_model(
      model,
      {{"log_lambda[dose=0.5]", -2},
       {"log_rho[dose=0.5]", 0.3},
       {"log_lambda[dose=1]", -1.6},
       {"log_rho[dose=1]", 0},
       {"log_lambda[dose=2]", -1.2},
       {"log_rho[dose=2]", -0.3},
       {"alpha_average", 0.4},
       {"alpha_bent:dose:time", 0.2},
       {"beta[dose]", 0.25}},
      [](Index row, double t, const curve& m, const VectorXd&) {
        const double x = dose(row, t);
        return (x == 0.5 ? weibull_at(t)
                : x == 1 ? -1.6
                         : log_weibull(-1.2, -0.3, t)) +
               0.4 * area(m, 0, t) / t + 0.2 * x * t * std::tanh(m(t));
      },
      [](Index row, double t) { return 0.25 * dose(row, t); });
}

TEST_CASE("effects that vary in time, windows, and the random effects themselves") {
  const jh::time_basis halves{jh::step_basis({1.75}), {"early", "late"}};
  const jh::joint_model model{.event = {.baseline = jh::baseline_family::piecewise_constant({1.25}),
                                        .covariates = {},
                                        .links = {jh::link::value.times(halves), jh::recent_area(jh::link::value, 1.5),
                                                  jh::recent_change(jh::link::value, 0.5), jh::random_effects_of()},
                                        .varying_effects = {{"age"}, {"dose", halves}}}};
  check_model(model,
              {{"log_rate[0]", -2},
               {"log_rate[1]", -1.7},
               {"gamma[age:time]", 0.2},
               {"gamma[dose:late]", -0.3},
               {"alpha:late", 0.3},
               {"alpha_area1.5", 0.15},
               {"alpha_change0.5", 0.8},
               {"alpha_random[intercept]", -0.2},
               {"alpha_random[time]", 0.9}},
              [](Index row, double t, const curve& m, const VectorXd& b) {
                return (t <= 1.25 ? -2 : -1.7) + 0.2 * nth(age, row) * t +
                       (t > 1.75 ? 0.3 * (m(t) - dose(row, t)) : 0) + 0.15 * area(m, std::max(t - 1.5, 0.0), t) +
                       0.8 * (m(t) - m(std::max(t - 0.5, 0.0))) - 0.2 * b[0] + 0.9 * b[1];
              });
}

TEST_CASE("a prediction follows a history beyond the landmark, and else holds its last value") {
  const jh::joint_model model{.event = {.covariates = {"dose"}}};
  const jh::joint_parameters p{
      .named = with_marker({{"log_lambda", -2}, {"log_rho", 0.3}, {"gamma[dose]", 0.5}, {"alpha", 0.4}})};
  const jh::subjects patient = jh::subjects{{1}, {1.5}, {0}}.with_history("dose", {1, 1, 1}, {0, 1, 2}, {0.5, 2, 1});
  const auto log_survival = [](double t) {
    return log_mean(MatrixXd{{0.5, 0.03}, {0.03, 0.04}}, 0.5, [&](const VectorXd& b) {
      return -cumulative(
          [&](double u) { return weibull_at(u) + 0.5 * dose(0, u) + 0.4 * (0.3 + b[0] + (0.2 + b[1]) * u); }, 0, t,
          knots);
    });
  };
  CHECK(jh::predict_survival(model, p, patient, {}, {4})(0, 0) ==
        within(std::exp(log_survival(4) - log_survival(1.5)), 1e-7));
}

}  // namespace
}  // namespace covariates_tests
