// Fits, predictions and simulations under the log-logistic, log-normal, generalised gamma and Royston-Parmar families.
#include "support/direct.hpp"
#include "support/studies.hpp"

namespace flexible_baseline_fits {
namespace {

using family = jh::baseline_family;
using direct::by_name;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

family called(const std::string& name, jh::multiplier factor, double unit = 1) {
  if (name == "log_logistic") return family::log_logistic(factor);
  if (name == "log_normal") return family::log_normal(factor);
  if (name == "generalised_gamma") return family::generalised_gamma(factor);
  return family::royston_parmar({0.1 * unit, 3 * unit, 12 * unit});
}

jh::subjects deaths(double unit, double shift = 0) {
  const table rows = pbc::read("pbc_subjects");
  return {
      rows["id"], Eigen::ArrayXd{rows["years"] * unit}, rows["death"], Eigen::ArrayXd{rows["drug"] + shift}, {"drug"}};
}

jh::joint_fit fit_alone(const family& baseline, const jh::subjects& people = deaths(1)) {
  return jh::fit_joint_model(people, jh::event_model{.baseline = baseline});
}

/// A family at some values, with the same baseline from the conditional layer.
struct example {
  std::string name;
  by_name values;
  direct::curve log_hazard;

  template <class Baseline>
  example(std::string form, by_name parameters, const Baseline& baseline)
      : name{std::move(form)},
        values{std::move(parameters)},
        log_hazard{[baseline](double t) { return baseline.log_hazard(t) - 0.3; }} {
    if (name != "royston_parmar") values["log_multiplier"] = -0.3;
  }

  [[nodiscard]] family baseline() const { return called(name, jh::multiplier::free); }
};

std::vector<example> examples() {
  return {{"log_logistic", {{"log_scale", 1}, {"log_shape", -0.3}}, jh::log_logistic{std::exp(-0.3), std::exp(1)}},
          {"log_normal", {{"meanlog", 1}, {"log_sdlog", 0}}, jh::log_normal{1, 1}},
          {"generalised_gamma", {{"mu", 1}, {"log_sigma", 0}, {"Q", 0.4}}, jh::generalised_gamma{1, 1, 0.4}},
          {"royston_parmar",
           {{"spline[0]", -1.3}, {"spline[1]", 0.8}, {"spline[2]", -0.03}},
           jh::royston_parmar{{0.1, 3, 12}, {-1, 0.8, -0.03}}}};
}

const by_name marker_values{
    {"alpha", 0.4}, {"beta[intercept]", 0.3}, {"beta[time]", 0.2}, {"sigma", 0.6}, {"var[intercept]", 0.5}};

TEST_CASE("the flexible families reach R's maxima, in years and in days") {
  const table rows = reference("baseline_fits");
  const double events = pbc::read("pbc_subjects")["death"].sum();
  for (Index i = 0; i < rows.size(); ++i) {
    for (const double unit : {1.0, 365.25}) {
      if (unit != 1 && rows.number(i, "drug") == 0) continue;
      INFO("line " << i + 2 << ", unit " << unit);
      jh::event_model model{.baseline = called(rows.text(i, "family"), jh::multiplier::none, unit)};
      if (rows.number(i, "drug") == 0) model.covariates = {};
      const jh::joint_fit fit = jh::fit_joint_model(deaths(unit), model);
      CHECK(fit.converged());
      CHECK(fit.log_likelihood() + events * std::log(unit) == within(rows.number(i, "log_likelihood"), 1e-6));
      if (unit != 1) continue;
      const std::string& first = model.baseline.parameters()[0].name;
      CHECK(fit.estimate(first) == within(rows.number(i, "first"), 1e-4));
      CHECK(fit.standard_error(first) == relative(rows.number(i, "error"), 1e-3));
    }
  }
}

TEST_CASE("a free multiplier is recovered, and under Royston-Parmar the origin of a covariate changes nothing") {
  const auto study = jh::simulate_study(
      {.event = {.baseline = family::log_logistic(jh::multiplier::free)}, .has_markers = false},
      {.named = {{"log_scale", 0}, {"log_shape", 1}, {"log_multiplier", -1}}}, {.size = 300, .follow_up = 20}, 1);
  const jh::joint_fit found = fit_alone(family::log_logistic(jh::multiplier::free), study.subjects);
  CHECK(found.estimate("log_multiplier") == within(-1, 3 * found.standard_error("log_multiplier")));
  CHECK(found.estimate("log_shape") == within(1, 3 * found.standard_error("log_shape")));
  CHECK(fit_alone(family::royston_parmar(3), deaths(1, 50)).log_likelihood() ==
        within(fit_alone(family::royston_parmar(3)).log_likelihood(), 1e-6));
}

TEST_CASE("the flexible families with a marker, strata, delayed entry and intervals match brute force") {
  const std::vector<jh::observation<>> seen{jh::event{2.0}, jh::delayed_entry{0.5, jh::right_censored{4.0}},
                                            jh::interval_censored{1.0, 3.5}, jh::left_censored{1.5}};
  const jh::subjects people{{1, 2, 3, 4}, seen, Eigen::ArrayXd{{0.0, 1.0, 0.0, 1.0}}, {"site"}};
  const jh::visits measured{{1, 2, 3, 4}, {0.0, 1.0, 0.0, 0.0}, {0.4, 0.8, 1.2, 1.6}};
  for (const example& one : examples()) {
    INFO(one.name);
    by_name p = marker_values;
    for (const auto& [name, value] : one.values) {
      p[name + "[site=0]"] = value;
      p[name + "[site=1]"] = value + (name == "log_multiplier" || name == "spline[0]" ? 0.5 : 0);
    }
    const jh::joint_model model{.marker = {.random = jh::polynomial_basis(0)},
                                .event = {.baseline = one.baseline(), .covariates = {}, .strata = "site"}};
    const auto expected = [&](Index row) {
      const jh::observation<>& own = nth(seen, row);
      const direct::curve log_h = [&](double t) {
        return one.log_hazard(t) + (row % 2 == 1 ? 0.5 : 0) + 0.4 * (0.3 + 0.2 * t);
      };
      const auto upto = [&](double t) { return t > 0 ? direct::cumulative(log_h, 0, t, {0.1, 3}) : 0; };
      const std::array total{upto(own.entry()), upto(own.time()), upto(own.upper())};
      const auto mean = [](const auto& f) { return direct::log_mean(MatrixXd{{0.5}}, 0.2, f); };
      return mean([&](const VectorXd& b) {
               const double ratio = std::exp(0.4 * b[0]);
               double sum = direct::log_normal(measured.values()[row], 0.3 + b[0] + 0.2 * measured.times()[row], 0.6);
               if (row == 0) sum += log_h(own.time()) + 0.4 * b[0];
               if (row > 1) sum += std::log(-std::expm1(-ratio * (total[2] - total[1])));
               return sum - ratio * total[1];
             }) -
             mean([&](const VectorXd& b) { return -std::exp(0.4 * b[0]) * total[0]; });
    };
    const jh::marginal_likelihood likelihood{people, measured, model, {jh::adaptive_gauss_hermite{1e-10}}};
    const VectorXd theta = likelihood.to_vector(jh::joint_parameters{.named = p});
    const Eigen::ArrayXd found = likelihood.log_contributions(theta);
    for (Index row = 0; row < found.size(); ++row) CHECK(found[row] == within(expected(row), 1e-7));
    if (one.name == "log_logistic") direct::check_derivatives(likelihood, theta);
  }
}

TEST_CASE("the flexible families in gap time match brute force") {
  const auto people = jh::subjects::episodes({1, 1, 1}, {0.0, 1.0, 4.5}, {1.0, 4.5, 5.0}, {1, 1, 0});
  for (const example& one : examples()) {
    INFO(one.name);
    by_name p = marker_values;
    p.insert(one.values.begin(), one.values.end());
    const jh::joint_model model{.marker = {.random = jh::polynomial_basis(0)},
                                .event = {.baseline = one.baseline(), .clock = jh::time_scale::gap}};
    double total = 0;
    double at_events = 0;
    for (const auto& span : {std::array{0.0, 1.0}, {1.0, 3.5}, {4.5, 0.5}}) {  // The start, and the gap.
      const direct::curve log_h = [&](double t) { return one.log_hazard(t) + 0.4 * (0.3 + 0.2 * (span[0] + t)); };
      total += direct::cumulative(log_h, 0, span[1], {0.1, 3});
      if (span[0] < 4) at_events += log_h(span[1]);
    }
    direct::check_likelihood(people, jh::visits{{1}, {0.0}, {0.4}}, model, p, [&](Index /*row*/) {
      return direct::log_mean(MatrixXd{{0.5}}, 0.2, [&](const VectorXd& b) {
        return direct::log_normal(0.4, 0.3 + b[0], 0.6) + at_events + 0.8 * b[0] - std::exp(0.4 * b[0]) * total;
      });
    });
  }
}

TEST_CASE("predictions and simulations under the flexible families match brute force") {
  for (const example& one : examples()) {
    INFO(one.name);
    by_name p = marker_values;
    p.insert(one.values.begin(), one.values.end());
    const jh::joint_model model{.marker = {.random = jh::polynomial_basis(0)}, .event = {.baseline = one.baseline()}};
    const auto survival = [&](double to) {
      const direct::curve log_h = [&](double t) { return one.log_hazard(t) + 0.4 * (0.3 + 0.2 * t); };
      const double total = direct::cumulative(log_h, 0, to, {0.1, 3});
      return std::exp(
          direct::log_mean(MatrixXd{{0.5}}, 0.2, [&](const VectorXd& b) { return -std::exp(0.4 * b[0]) * total; }));
    };
    const jh::joint_parameters truth{.named = p};
    const Eigen::ArrayXXd found = jh::predict_survival(model, truth, jh::subjects{{1, 2}, {0.0, 1.0}, {0, 0}}, {}, {4});
    CHECK(found(0, 0) == within(survival(4), 1e-6));
    CHECK(found(1, 0) == within(survival(4) / survival(1), 1e-6));

    constexpr int size = 600;
    const auto study = jh::simulate_study(model, truth, {.size = size, .visit_times = {0}, .follow_up = 4}, 7);
    const std::vector<double> times = study.subjects.event_times("");
    for (const double t : {0.3, 4.0}) {
      const auto count =
          static_cast<double>(std::count_if(times.begin(), times.end(), [&](double x) { return x <= t; }));
      CHECK(1 - count / size == within(survival(t), 3.5 * std::sqrt(survival(t) * (1 - survival(t)) / size)));
    }
  }
}

TEST_CASE("likelihood-ratio tests know which of these families hold which") {
  const jh::joint_fit weibull = fit_alone(family::weibull());
  const jh::joint_fit gamma = fit_alone(family::generalised_gamma(jh::multiplier::none));
  const jh::joint_fit logistic = fit_alone(family::log_logistic(jh::multiplier::none));
  const jh::joint_fit spline = fit_alone(family::royston_parmar(2));
  CHECK(fit_alone(family::royston_parmar(1)).log_likelihood() == within(weibull.log_likelihood(), 1e-6));
  CHECK_NOTHROW(jh::likelihood_ratio_test(weibull, gamma));
  CHECK_NOTHROW(jh::likelihood_ratio_test(weibull, spline));
  CHECK_NOTHROW(jh::likelihood_ratio_test(fit_alone(family::log_normal(jh::multiplier::none)), gamma));
  CHECK_NOTHROW(jh::likelihood_ratio_test(spline, fit_alone(family::royston_parmar(4))));
  CHECK_REFUSED(jh::likelihood_ratio_test(logistic, gamma), "baseline", "log_shape");
  CHECK_REFUSED(jh::likelihood_ratio_test(spline, fit_alone(family::royston_parmar(3))), "baseline", "knots");

  const auto own = [](double power) {
    return family::of([=](auto p) { return jh::log_logistic{std::exp(power * p[1]), std::exp(p[0])}; },
                      {{"a", 2}, {"b", 0}});
  };
  const jh::joint_fit null = jh::fit_joint_model(deaths(1), jh::event_model{.baseline = own(1), .covariates = {}});
  CHECK(fit_alone(own(1)).log_likelihood() == within(logistic.log_likelihood(), 1e-6));
  CHECK_NOTHROW(jh::likelihood_ratio_test(null, fit_alone(own(1))));
  CHECK_REFUSED(jh::likelihood_ratio_test(null, fit_alone(own(2))), "baseline");
  CHECK_REFUSED(jh::likelihood_ratio_test(null, weibull), "baseline");
  CHECK_REFUSED(family::royston_parmar({0, 1}), "knots", "positive");
}

}  // namespace
}  // namespace flexible_baseline_fits
