// Fits of nonlinear curves, and all that can be asked of them.
#include <sstream>

#include "support/direct.hpp"

namespace curve_fits_tests {
namespace {

using namespace direct;

const auto decay = [](const auto& t, const auto& p) { return p[0] + p[2] * exp(-exp(p[1]) * t); };

jh::joint_model model_with(const jh::nonlinear_curve& curve) { return {.marker = {.curve = curve}}; }
jh::joint_model decay_model() { return model_with({decay, {{"floor"}, {"log_rate"}, {"drop", 1, false}}}); }

const jh::joint_parameters truth{.named = {{"beta[floor]", 0.3},
                                           {"beta[log_rate]", -0.2},
                                           {"beta[drop]", 2},
                                           {"sigma", 0.2},
                                           {"var[floor]", 0.3},
                                           {"cov[floor,log_rate]", 0.05},
                                           {"var[log_rate]", 0.25},
                                           {"log_lambda", -2.5},
                                           {"log_rho", 0.2},
                                           {"alpha", 0.5}}};

const jh::simulated_study& study() {
  static const jh::simulated_study once = jh::simulate_study(decay_model(), truth, {100, {0, 0.5, 1, 2, 3}, 4}, 3);
  return once;
}

jh::joint_fit fit_of(const jh::joint_model& model) {
  return jh::fit_joint_model(study().subjects, study().visits, model);
}

const jh::joint_fit& usual_fit() {
  static const jh::joint_fit once = fit_of(decay_model());
  return once;
}

jh::subjects patient() { return jh::subjects{{1}, {1.5}, {0}}; }
jh::visits so_far() { return {{1, 1}, {0.0, 1.0}, {2.6, 1.0}}; }

TEST_CASE("a curve's fit recovers the truth, from poor starting values and however it is written") {
  for (const auto& [name, value] : truth.named) {
    INFO(name);
    CHECK(usual_fit().estimate(name) == within(value, 3 * usual_fit().standard_error(name)));
  }
  const auto hidden = [](const auto& t, const auto& p) {
    return t > 0 ? log(exp(p[2]) * exp(p[0] * pow(exp(-t), exp(p[1])))) : p[2] + p[0];
  };
  const auto overflowing = [](const auto& t, const auto& p) { return p[0] + p[2] * (exp(t) / exp(t + exp(p[1]) * t)); };
  for (const jh::nonlinear_curve& curve :
       {jh::nonlinear_curve{decay, {{"floor", 3}, {"log_rate", -3}, {"drop", 0, false}}},
        jh::nonlinear_curve{hidden, {{"drop", 4, false}, {"log_rate", 2}, {"floor", -2}}},
        jh::nonlinear_curve{overflowing, {{"floor"}, {"log_rate", 7}, {"drop", 1, false}}}}) {
    const jh::joint_fit fit = fit_of(model_with(curve));
    CHECK(fit.log_likelihood() == within(usual_fit().log_likelihood(), 1e-3));
    CHECK(fit.estimate("alpha") == within(usual_fit().estimate("alpha"), 1e-3));
  }
}

TEST_CASE("a curve that is NaN where a subject is likely to be fails the fit, and far away does not") {
  const auto undefined_below = [](double least) {
    const auto curve = [least](const auto& t, const auto& p) { return decay(t, p) + 1e-30 * sqrt(p[1] - least); };
    return model_with({curve, {{"floor"}, {"log_rate"}, {"drop", 1, false}}});
  };
  CHECK(fit_of(undefined_below(-2.8)).log_likelihood() == within(usual_fit().log_likelihood(), 1e-3));
  const jh::joint_fit fit = fit_of(undefined_below(-1.2));
  CHECK(fit.status() == jh::fit_status::failed);
  CHECK_FAILS_WITH(jh::fit_error, fit.estimates(), "NaN at time", "log_rate = -1.", "id ");
  CHECK_REFUSED(fit_of(undefined_below(50)), "starting values", "not finite", "id ");
}

TEST_CASE("a curve's predictions are its posterior means") {
  const auto log_total = [](double horizon, const std::function<double(const curve&)>& weight) {
    return log_mean(MatrixXd{{0.3, 0.05}, {0.05, 0.25}}, 0.2, [&](const VectorXd& b) {
      const curve m = [&](double t) { return decay(t, std::array{0.3 + b[0], -0.2 + b[1], 2.0}); };
      return log_normal(2.6, m(0), 0.2) + log_normal(1, m(1), 0.2) + std::log(weight(m)) -
             cumulative([&](double t) { return log_weibull(-2.5, 0.2, t) + 0.5 * m(t); }, 0, horizon);
    });
  };
  const double so_far_alone = log_total(1.5, [](const curve&) { return 1.0; });
  const double survival = std::exp(log_total(4, [](const curve&) { return 1.0; }) - so_far_alone);
  CHECK(jh::predict_survival(decay_model(), truth, patient(), so_far(), {4})(0, 0) == within(survival, 1e-5));

  constexpr double lift = 5;  // It keeps the weights positive.
  const double mean = std::exp(log_total(1.5, [](const curve& m) { return m(3) + lift; }) - so_far_alone) - lift;
  const double variance =
      std::exp(log_total(1.5, [&](const curve& m) { return std::pow(m(3) - mean, 2); }) - so_far_alone);
  const jh::prediction_band marker = jh::predict_marker(decay_model(), truth, patient(), so_far(), {3});
  CHECK(marker.estimate(0, 0) == within(mean, 1e-5));
  CHECK(marker.upper(0, 0) == within(mean + 1.959964 * std::sqrt(variance), 1e-4));
}

TEST_CASE("a line that is written as a curve has the line's bands, residuals and hazards") {
  const jh::joint_fit line = fit_of({.marker = {.random = jh::polynomial_basis(0)}});
  const jh::joint_fit written =
      fit_of(model_with({[](const auto& t, const auto& p) { return p[0] + p[1] * t; }, {{"a"}, {"b", 0, false}}}));
  const auto check_same = [&](const auto& of) { CHECK((of(written) - of(line)).abs().maxCoeff() == within(0, 1e-3)); };
  check_same([](const auto& fit) { return jh::predict_survival_band(fit, patient(), so_far(), {2, 4}).lower; });
  check_same([](const auto& fit) { return jh::predict_marker(fit, patient(), so_far(), {2, 4}).lower; });
  check_same([](const auto& fit) { return jh::martingale_residuals(fit); });
  check_same([](const auto& fit) { return jh::marker_residuals(fit, study().visits).subject; });
  check_same([](const auto& fit) { return jh::marker_residuals(fit, study().visits).population; });
  check_same([](const auto& fit) { return jh::quantile_residuals(fit, study().visits, 1); });
  CHECK(written.robust().standard_error("alpha") == relative(line.robust().standard_error("alpha"), 1e-3));
  CHECK(jh::proportional_hazards_test(written).global.statistic ==
        relative(jh::proportional_hazards_test(line).global.statistic, 1e-2));
  CHECK_REFUSED(jh::likelihood_ratio_test(line, usual_fit()), "not nested", "curve");
  CHECK_REFUSED(jh::likelihood_ratio_test(written, usual_fit()), "not nested", "curve");
}

TEST_CASE("a subject's hazard and the residuals follow the fitted curve") {
  const jh::joint_fit& fit = usual_fit();
  const MatrixXd& b = fit.random_effects().mean;
  const std::array p{fit.estimate("beta[floor]") + b(7, 0), fit.estimate("beta[log_rate]") + b(7, 1),
                     fit.estimate("beta[drop]")};
  const curve h = [&](double t) {
    return log_weibull(fit.estimate("log_lambda"), fit.estimate("log_rho"), t) + fit.estimate("alpha") * decay(t, p);
  };
  CHECK(jh::survival(fit.hazard_model(7), 3.0) == relative(std::exp(-cumulative(h, 0, 3)), 1e-8));
  CHECK(jh::martingale_residuals(fit).sum() == within(0, 1e-2));
  CHECK(jh::randomised_cox_snell_residuals(fit, 1).sum() == relative(jh::cox_snell_residuals(fit).sum(), 0.05));
  CHECK(jh::quantile_residuals(fit, study().visits, 1).square().mean() == within(1, 0.15));
}

TEST_CASE("curves are nested by their random effects, and only if they are the same function") {
  const std::vector<jh::curve_parameter> fewer{{"floor"}, {"log_rate", 0, false}, {"drop", 1, false}};
  CHECK(jh::likelihood_ratio_test(fit_of(model_with({decay, fewer})), usual_fit()).degrees_of_freedom == 2);
  const auto other = [](const auto& t, const auto& p) { return p[0] + p[2] / (1 + exp(p[1]) * t); };
  CHECK_REFUSED(jh::likelihood_ratio_test(fit_of(model_with({other, fewer})), usual_fit()), "not nested", "curve");
  const jh::joint_fit by_drop = fit_of(model_with({decay, {{"floor", 0, false}, {"log_rate", 0, false}, {"drop", 1}}}));
  CHECK_REFUSED(jh::likelihood_ratio_test(by_drop, usual_fit()), "not nested", "drop");
}

TEST_CASE("a saved curve is asked for again, and predicts the same") {
  std::ostringstream text;
  jh::save(usual_fit(), text);
  const auto load = [&](const jh::joint_model& model) {
    std::istringstream in{text.str()};
    return jh::load_model(in, model);
  };
  CHECK(jh::predict_survival(load(decay_model()), patient(), so_far(), {4})(0, 0) ==
        jh::predict_survival(usual_fit(), patient(), so_far(), {4})(0, 0));
  CHECK_REFUSED(load({}), "the curve", "second argument");
  const auto other = [](const auto& t, const auto& p) { return p[0] + p[2] * exp(-p[1] * t); };
  CHECK_REFUSED(load(model_with({other, {{"floor"}, {"log_rate"}, {"drop"}}})), "not the one that was fitted");
}

TEST_CASE("a saved function of a curve's parameters is asked for again, and predicts the same") {
  const auto linked_by = [](const auto& function) {
    jh::joint_model model = decay_model();
    model.event.links = {jh::function_of("", function, "rate")};
    return model;
  };
  const jh::joint_model model = linked_by([](const auto& p) { return exp(p[1]); });
  const jh::joint_fit fit = fit_of(model);
  std::ostringstream text;
  jh::save(fit, text);
  const auto load = [&](const jh::joint_model& given) {
    std::istringstream in{text.str()};
    return jh::load_model(in, given);
  };
  CHECK(jh::predict_survival(load(model), patient(), so_far(), {4})(0, 0) ==
        jh::predict_survival(fit, patient(), so_far(), {4})(0, 0));
  CHECK_REFUSED(load(decay_model()), "rate", "second argument");
  CHECK_REFUSED(load(linked_by([](const auto& p) { return p[1]; })), "not the one that was fitted");
}

TEST_CASE("a curve's default priors do not depend on the units") {
  // The same curve, as one would write it for days and for a marker 50 times as large.
  const auto rescaled = [](const auto& t, const auto& p) {
    return decay(t, std::array{p[0] / 50, p[1] + std::log(365.0), p[2] / 50});
  };
  const auto penalised = [](const jh::joint_model& model) {
    return jh::fit_joint_model(study().subjects, study().visits, model, {.priors = jh::prior_set::defaults()});
  };
  const jh::joint_fit plain = penalised(decay_model());
  const jh::joint_fit scaled =
      penalised(model_with({rescaled, {{"floor"}, {"log_rate", -std::log(365.0)}, {"drop", 50, false}}}));
  const auto prior_scale = [](const jh::joint_fit& fit, const std::string& name) {
    std::ostringstream printed;
    printed << fit;
    const std::string text = printed.str();
    const std::size_t line = text.find("  " + name + " ~ ");
    REQUIRE(line != std::string::npos);
    return std::stod(text.substr(text.rfind(' ', text.find('\n', line))));
  };
  for (const auto& [name, ratio] :
       {std::pair{"sd[log_rate]", 1}, {"beta[log_rate]", 1}, {"sd[floor]", 50}, {"beta[drop]", 50}, {"alpha", 1}}) {
    INFO(name);
    CHECK(prior_scale(scaled, name) == relative(ratio * prior_scale(plain, name), 0.01));
  }
  CHECK(scaled.estimate("var[log_rate]") == relative(plain.estimate("var[log_rate]"), 1e-3));
}

TEST_CASE("a curve's visits and follow-up must have one unit of time") {
  jh::joint_model model = decay_model();
  model.marker.mean = model.marker.random = jh::polynomial_basis(0);
  CHECK_REFUSED(jh::fit_joint_model(jh::subjects{{1}, {700.0}, {1}}, so_far(), model), "same unit");
}

}  // namespace
}  // namespace curve_fits_tests
