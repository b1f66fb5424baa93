// Fits, predictions and simulations of curves with moving kinks and short peaks.
#include "support/direct.hpp"

namespace piecewise_fits_tests {
namespace {

using namespace direct;
using std::exp, std::fmax;

const jh::joint_model change_point_model{
    .marker = {.curve = jh::nonlinear_curve{[](auto t, auto p) { return p[1] * fmax(t - p[0], 0.0); },
                                            {{"change", 2}, {"rate", 2, false}}}},
    .event = {.links = {}}};

const jh::simulated_study& get_change_point_study() {
  static const jh::simulated_study study = jh::simulate_study(change_point_model,
                                                              {.named = {{"beta[change]", 2},
                                                                         {"beta[rate]", 2},
                                                                         {"var[change]", 0.16},
                                                                         {"sigma", 0.3},
                                                                         {"log_lambda", -3},
                                                                         {"log_rho", 0}}},
                                                              {60, {0, 1, 1.5, 2, 2.5, 3, 5}, 6}, 1);
  return study;
}

TEST_CASE("the standard errors of a random change point are those of the likelihood's own curvature") {
  const jh::simulated_study& study = get_change_point_study();
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, change_point_model);
  const double error = fit.standard_error("beta[change]");

  // Second differences of the value use no derivative of the curve.
  const jh::marginal_likelihood likelihood{
      study.subjects, study.visits, change_point_model, {jh::adaptive_gauss_hermite{1e-10}}};
  const VectorXd theta = likelihood.to_vector(fit.parameters());
  const MatrixXd steps = 1e-3 * MatrixXd::Identity(theta.size(), theta.size());
  MatrixXd information = 0 * steps;
  for (Index i = 0; i < theta.size(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      for (const auto& [a, b] : {std::pair{1, 1}, {1, -1}, {-1, 1}, {-1, -1}})
        information(i, j) -= a * b * likelihood.log_likelihood(theta + a * steps.col(i) + b * steps.col(j)) / 4e-6;
    }
  }
  const Index index = std::ranges::find(fit.names(), "beta[change]") - fit.names().begin();
  const VectorXd column = information.llt().solve(VectorXd::Unit(theta.size(), index));
  CHECK(error == relative(std::sqrt(column[index]), 1e-3));
  CHECK(fit.robust().standard_error("beta[change]") == relative((likelihood.scores(theta) * column).norm(), 0.02));

  const jh::interval_estimate profile = jh::profile_interval(fit, "beta[change]");
  CHECK(profile.upper - profile.lower == relative(2 * 1.96 * error, 0.04));
  const jh::joint_fit sampled = jh::fit_joint_model(study.subjects, study.visits, change_point_model,
                                                    {.quadrature = jh::quasi_monte_carlo{1024}});
  CHECK(sampled.standard_error("beta[change]") == relative(error, 0.03));
}

TEST_CASE("a random lag time is fitted under a link to the value or to the slope") {
  const auto absorbed = [](auto t, auto p) { return p[1] * (1 - exp(-fmax(t - exp(p[0]), 0.0))); };
  for (const auto& [link, association] : {std::pair{jh::link::value, "alpha"}, {jh::link::slope, "alpha_slope"}}) {
    const jh::joint_model model{
        .marker = {.curve = jh::nonlinear_curve{absorbed, {{"log_lag"}, {"plateau", 3, false}}}},
        .event = {.links = {link}}};
    const by_name truth{{"beta[log_lag]", 0}, {"beta[plateau]", 3}, {"var[log_lag]", 0.16}, {"sigma", 0.3},
                        {"log_lambda", -2.5}, {"log_rho", 0},       {association, 0.5}};
    const jh::simulated_study study = jh::simulate_study(model, {.named = truth}, {80, {0, 0.5, 1, 1.5, 2, 3}, 4}, 2);
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model);
    for (const auto& [name, value] : truth) {
      INFO(association << ": " << name);
      CHECK(fit.estimate(name) == within(value, 3 * fit.standard_error(name)));
    }
  }
}

// A bolus at the subject's own time plus a delay. It is gone within a thousandth of the follow-up.
constexpr double elimination_rate = 60;
constexpr double delay = 0.25;

double get_concentration(double t, double start, double log_height) {
  return t > start ? exp(log_height - elimination_rate * (t - start)) : 0;
}

/// The cumulative hazard to time `end`, with a baseline of exp(-6) and an association of 8.
double get_peak_hazard(double start, double log_height, double end) {
  return cumulative([&](double t) { return -6 + 8 * get_concentration(t, start, log_height); }, 0, end,
                    {start, start + 0.002, start + 0.01, start + 0.04, start + 0.15, start + 0.5});
}

const jh::event_model without_covariates{.covariates = {}};  // Inside the template, this initialiser crashes g++ 12.

template <jh::curve_function Curve>
jh::joint_model make_peak_model(const Curve& peak, std::vector<jh::curve_parameter> parameters = {{"log_height"}}) {
  return {.marker = {.curve = jh::nonlinear_curve{peak, std::move(parameters), {.covariates = {"dose_time"}}}},
          .event = without_covariates};
}

const auto bolus = [](auto t, auto p, auto x) {
  return where_positive(t - x[0] - delay, exp(p[0] - elimination_rate * fmax(t - x[0] - delay, 0.0)), 0.0);
};

const by_name peak_parameters{{"log_lambda", -6},      {"log_rho", 0}, {"alpha", 8},
                              {"beta[log_height]", 0}, {"sigma", 0.1}, {"var[log_height]", 0.0025}};
const std::array dose_times{21.3, 57.7};
const jh::subjects dosed_patients{{1, 2}, {0.0, 0.0}, {0, 0}, dose_times, {"dose_time"}};

/// Over a log_height with that variance.
double get_mean_survival(const std::function<double(double)>& get_hazard) {
  return exp(log_mean(MatrixXd{{0.0025}}, 0.5, [&](const VectorXd& b) { return -get_hazard(b[0]); }));
}

TEST_CASE("a short peak at each subject's own time counts in the hazard, however it is written") {
  const auto branching = [](auto t, auto p, auto x) -> jh::traced {
    return t <= x[0] + delay ? 0 : exp(p[0] - elimination_rate * (t - x[0] - delay));
  };
  const auto shifted = [](auto t, auto p, auto x) -> jh::traced {
    return t - x[0] > exp(p[1]) ? exp(p[0] - elimination_rate * (t - x[0] - exp(p[1]))) : 0;
  };
  by_name with_delay = peak_parameters;
  with_delay["beta[log_delay]"] = std::log(delay);
  for (const auto& [model, parameters] :
       {std::pair{make_peak_model(bolus), peak_parameters},
        {make_peak_model(branching), peak_parameters},
        {make_peak_model(shifted, {{"log_height"}, {"log_delay", 0, false}}), with_delay}}) {
    const Eigen::ArrayXXd survival = jh::predict_survival(model, {.named = parameters}, dosed_patients, {}, {90.0});
    const jh::marginal_likelihood likelihood{
        jh::subjects{{1, 2}, {90.0, 90.0}, {0, 0}, dose_times, {"dose_time"}}, {}, model};
    const Eigen::ArrayXd contributions =
        likelihood.log_contributions(likelihood.to_vector(jh::joint_parameters{.named = parameters}));
    for (Index row = 0; row < 2; ++row) {
      const double expected =
          get_mean_survival([&](double b) { return get_peak_hazard(nth(dose_times, row) + delay, b, 90); });
      CHECK(survival(row, 0) == within(expected, 1e-5));
      CHECK(exp(contributions[row]) == within(expected, 1e-5));
    }
  }
}

TEST_CASE("a window that two signs of one switch bound counts in the hazard and in an area") {
  const auto by_distance = [](auto t, auto p, auto x) { return where_positive(0.01 - abs(t - x[0]), exp(p[0]), 0); };
  const auto by_square = [](auto t, auto p, auto x) { return where_positive(1e-4 - pow(t - x[0], 2), exp(p[0]), 0); };
  const double expected = get_mean_survival([](double b) { return exp(-6.0) * (89.98 + 0.02 * exp(8 * exp(b))); });
  for (const jh::joint_model& model : {make_peak_model(by_distance), make_peak_model(by_square)})
    CHECK(jh::predict_survival(model, {.named = peak_parameters}, dosed_patients, {}, {90.0})(1, 0) ==
          within(expected, 1e-5));

  by_name parameters = peak_parameters;
  parameters.erase("alpha");
  parameters["alpha_area"] = 50;
  const double under_area = get_mean_survival([](double b) {
    const double rise = exp(b);  // Of the log-hazard, across the window.
    return exp(-6.0) * (57.69 + 0.02 * std::expm1(rise) / rise + (90 - 57.71) * exp(rise));
  });
  for (jh::joint_model model : {make_peak_model(by_distance), make_peak_model(by_square)}) {
    model.event.links = {jh::link::area};
    CHECK(jh::predict_survival(model, {.named = parameters}, dosed_patients, {}, {90.0})(1, 0) ==
          within(under_area, 1e-5));
  }
}

TEST_CASE("a short peak that a random effect moves counts for its own cause") {
  const auto moving = [](auto t, auto p, auto x) -> jh::traced {
    return t > x[0] + p[0] ? exp(-elimination_rate * (t - x[0] - p[0])) : 0;
  };
  jh::joint_model model = make_peak_model(moving, {{"delay"}});
  model.events = {{.name = "toxicity", .covariates = {}}, {.name = "other", .covariates = {}, .links = {}}};
  const jh::joint_parameters parameters{.named = {{"toxicity:log_lambda", -6},
                                                  {"toxicity:log_rho", 0},
                                                  {"toxicity:alpha", 8},
                                                  {"other:log_lambda", -5},
                                                  {"other:log_rho", 0},
                                                  {"beta[delay]", 0},
                                                  {"sigma", 0.1},
                                                  {"var[delay]", 1e-4}}};
  const jh::subjects patient = jh::subjects::by_cause({1}, {0.0}, {0}, {"toxicity", "other"}, {{21.3}}, {"dose_time"});
  const auto get_log_density = [](double t) { return -5 - exp(-5.0) * t - get_peak_hazard(21.3, 0, t); };
  const double expected = cumulative(get_log_density, 0, 90, {21.3, 21.32, 21.5});  // The delay adds under 1e-6.
  CHECK(jh::predict_incidence(model, parameters, patient, {}, {90.0}, "other")(0, 0) == within(expected, 2e-5));
}

TEST_CASE("an incidence from a late origin is right where the mean hazard at the origin is infinite") {
  const auto predict_from = [](double origin) {
    const auto decay = [origin](auto t, auto p) { return 3 * exp((origin - t) * exp(p[0])); };
    jh::joint_model model;
    model.marker.curve = jh::nonlinear_curve{decay, {{"log_rate"}}};
    model.events = {{.name = "first", .links = {jh::link::slope}}, {.name = "second", .links = {}}};
    model.risk_origin = origin;
    const jh::joint_parameters parameters{.named = {{"first:log_lambda", -3},
                                                    {"first:log_rho", 0},
                                                    {"first:alpha_slope", -0.5},
                                                    {"second:log_lambda", -2},
                                                    {"second:log_rho", 0},
                                                    {"beta[log_rate]", -0.4},
                                                    {"sigma", 0.4},
                                                    {"var[log_rate]", 0.3}}};
    const jh::subjects patient = jh::subjects::by_cause({1}, {origin}, {0}, {"first", "second"});
    return jh::predict_incidence(model, parameters, patient, {}, {origin + 3}, "second")(0, 0);
  };
  CHECK(predict_from(65) == within(predict_from(0), 1e-4));
}

TEST_CASE("simulation, residuals and a subject's hazard see a short peak") {
  const jh::joint_model model = make_peak_model(bolus);
  const jh::study_design plan{.size = 120,
                              .visit_times = {0, 21.56, 57.96},
                              .follow_up = 90,
                              .drawn_covariates = {jh::balanced_arms("dose_time", {21.3, 57.7})}};
  by_name parameters = peak_parameters;
  parameters["alpha"] = 10;
  parameters["sigma"] = 0.02;
  const jh::simulated_study study = jh::simulate_study(model, {.named = parameters}, plan, 1);
  const double risk = 1 - get_mean_survival([](double b) { return get_peak_hazard(20, b + std::log(10.0 / 8), 90); });
  CHECK(static_cast<double>(study.subjects.events()) == within(120 * risk, 3 * std::sqrt(120 * risk * (1 - risk))));

  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model);
  CHECK(fit.estimate("alpha") == within(10, 3 * fit.standard_error("alpha")));
  const double log_height = fit.estimate("beta[log_height]") + fit.random_effects().mean(0, 0);
  const auto get_hazard = [&](double end) {
    const double start = study.subjects.covariates()(0, 0) + delay;
    const curve log_hazard = [&](double t) {
      return log_weibull(fit.estimate("log_lambda"), fit.estimate("log_rho"), t) +
             fit.estimate("alpha") * get_concentration(t, start, log_height);
    };
    return cumulative(log_hazard, 0, end,
                      {start, start + 0.002, start + 0.01, start + 0.04, start + 0.15, start + 0.5});
  };
  CHECK(jh::survival(fit.hazard_model(0), 90.0) == relative(exp(-get_hazard(90)), 1e-7));
  CHECK(jh::cox_snell_residuals(fit).sum() == relative(static_cast<double>(study.subjects.events()), 1e-3));
}

}  // namespace
}  // namespace piecewise_fits_tests
