// Each family's marginal likelihood and its derivatives, against an integral of its density by brute force.
#include "support/families.hpp"

namespace families_tests {
namespace {

using namespace families;

// Two subjects with the same visits: an event, and right censoring after a delayed entry.
const std::array ends{2.5, 4.0};
const std::array entry{0.0, 0.5};
const Eigen::ArrayXd ids{{1, 1, 1, 2, 2, 2}};
const Eigen::ArrayXd times{{0, 1, 1.4, 0, 1, 1.4}};

jh::subjects people() { return jh::subjects{{1, 2}, ends, {1, 0}}.with_entry(entry); }
Eigen::ArrayXd twice(const std::array<double, 3>& y) { return Eigen::ArrayXd{{y[0], y[1], y[2], y[0], y[1], y[2]}}; }
jh::visits seen(const std::array<double, 3>& values) { return with_settings({ids, times, twice(values)}, times); }

/// `linked` is what a subject's log-hazard adds to the Weibull's, and `of_visits` the log-density of their values.
double brute_force(Index row, const MatrixXd& d, double step,
                   const std::function<double(const VectorXd&, double)>& linked,
                   const std::function<double(const VectorXd&)>& of_visits) {
  const auto given = [&](const VectorXd& b, bool is_entry) {
    const curve h = [&](double t) { return log_weibull(-2, 0.2, t) + linked(b, t); };
    if (is_entry) return -cumulative(h, 0, nth(entry, row));
    return of_visits(b) - cumulative(h, 0, nth(ends, row)) + (row == 0 ? h(ends[0]) : 0);
  };
  const double whole = log_mean(d, step, [&](const VectorXd& b) { return given(b, false); });
  return row == 0 ? whole : whole - log_mean(d, step, [&](const VectorXd& b) { return given(b, true); });
}

double log_values(const example& one, const curve& eta) {
  double sum = 0;
  for (std::size_t j = 0; j < 3; ++j) sum += std::log(one.density(one.values[j], eta(visit_times[j]), j));
  return sum;
}

void check_family(const example& one, const jh::joint_model& model, const by_name& parameters, const curve& link) {
  INFO(one.name);
  check_likelihood(people(), seen(one.values), model, parameters, [&](Index row) {
    return brute_force(
        row, MatrixXd{{0.5}}, 0.1, [&](const VectorXd& b, double t) { return 0.4 * link(0.3 + b[0] + 0.2 * t); },
        [&](const VectorXd& b) { return log_values(one, [&](double t) { return 0.3 + b[0] + 0.2 * t; }); });
  });
}

TEST_CASE("each family's likelihood is its integral, with a link and a delayed entry") {
  for (const example& one : examples())
    check_family(one, model_of(one.chosen), parameters_of(one), [](double eta) { return eta; });
}

TEST_CASE("a link can take a family's expected value") {
  const std::vector<std::pair<std::string, curve>> means{{"binomial", logistic},
                                                         {"probit", normal_cdf},
                                                         {"poisson", [](double eta) { return std::exp(eta); }},
                                                         {"t", [](double eta) { return eta; }}};
  const auto with_mean = [](const example& one) {
    jh::joint_model model = model_of(one.chosen);
    model.event.links = {jh::expected_value_of(jh::link::value)};
    return model;
  };
  for (const auto& [name, mean] : means) {
    const example one = example_of(name);
    by_name parameters = parameters_of(one);
    parameters.erase("alpha");
    parameters[with_mean(one).event.links[0].name()] = 0.4;
    check_family(one, with_mean(one), parameters, mean);
  }
  const example stage = example_of("ordinal");
  CHECK_REFUSED(jh::fit_joint_model(people(), seen(stage.values), with_mean(stage)), "expected_value_of",
                "transformed");
}

TEST_CASE("a count with a random slope mixes with a Gaussian marker") {
  const example one = example_of("negative binomial");
  const std::array gaussian{0.2, 0.9, 0.5};
  const jh::visits both = with_settings({ids, times, {twice(gaussian), twice(one.values)}, {"g", "n"}}, times);
  const jh::joint_model model{
      .markers = {{.name = "g", .random = jh::polynomial_basis(0)}, {.name = "n", .family = one.chosen}}};
  const by_name parameters{{"g:beta[intercept]", 0.1},
                           {"g:beta[time]", 0.3},
                           {"g:sigma", 0.9},
                           {"n:beta[intercept]", 0.3},
                           {"n:beta[time]", 0.2},
                           {"n:size", 2.5},
                           {"log_lambda", -2},
                           {"log_rho", 0.2},
                           {"alpha[g]", -0.3},
                           {"alpha[n]", 0.4},
                           {"var[g:intercept]", 0.2},
                           {"var[n:intercept]", 0.2},
                           {"var[n:time]", 0.03},
                           {"cov[g:intercept,n:intercept]", 0.05},
                           {"cov[g:intercept,n:time]", -0.02},
                           {"cov[n:intercept,n:time]", 0.01}};
  const MatrixXd d{{0.2, 0.05, -0.02}, {0.05, 0.2, 0.01}, {-0.02, 0.01, 0.03}};
  const auto g = [](const VectorXd& b, double t) { return 0.1 + b[0] + 0.3 * t; };
  const auto n = [](const VectorXd& b, double t) { return 0.3 + b[1] + (0.2 + b[2]) * t; };
  check_likelihood(people(), both, model, parameters, [&](Index row) {
    return brute_force(
        row, d, 0.7, [&](const VectorXd& b, double t) { return -0.3 * g(b, t) + 0.4 * n(b, t); },
        [&](const VectorXd& b) {
          double sum = log_values(one, [&](double t) { return n(b, t); });
          for (std::size_t j = 0; j < 3; ++j) sum += log_normal(gaussian[j], g(b, visit_times[j]), 0.9);
          return sum;
        });
  });
}

TEST_CASE("a value outside its family's support is refused, with the marker, the subject and the value") {
  const auto fit = [](const family& chosen, double good, double bad) {
    Eigen::ArrayXd values = Eigen::ArrayXd::Constant(6, good);
    values[4] = bad;
    return jh::fit_joint_model(people(), with_settings({ids, times, std::vector{values}, {"score"}}, times),
                               model_of(chosen));
  };
  CHECK_REFUSED(fit(family::bernoulli(), 1, 2), "score must be 0 or 1", "got 2", "id 2");
  CHECK_REFUSED(fit(family::binomial("trials"), 1, 8), "score", "trials, 7", "got 8", "id 2");
  CHECK_REFUSED(fit(family::poisson(), 1, 1.5), "score", "whole number", "got 1.5", "id 2");
  CHECK_REFUSED(fit(family::negative_binomial(), 1, -1), "score", "got -1", "id 2");
  CHECK_REFUSED(fit(family::ordinal({1, 2, 4}), 1, 3), "score", "levels", "got 3", "id 2");
  CHECK_REFUSED(fit(family::gamma(), 1, 0), "score must be positive", "got 0", "id 2");
  CHECK_REFUSED(fit(family::beta(), 0.5, 1), "score", "between 0 and 1", "got 1", "id 2");
  CHECK_REFUSED(fit(own_weibull(), 1, -2), "score must be positive", "got -2", "id 2");
  CHECK_REFUSED(fit(family::detection_limit(2, 1), 1, 0), "score", "limits that rise");
  CHECK_REFUSED(fit(family::poisson("floor"), 1, 0), "floor is missing", "id 1");
  CHECK_REFUSED(fit(family::poisson("weeks"), 1, 0), "weeks", "log_days");
  CHECK_REFUSED(fit(family::ordinal({1}), 1, 1), "two levels");

  CHECK_REFUSED(fit({}, 1, 0), "score has only 0s and 1s", "bernoulli()", "gaussian()");
  CHECK_NOTHROW(fit(family::gaussian(), 1, 0));
}

}  // namespace
}  // namespace families_tests
