// Proportional and combined errors, against their densities by brute force, and in simulated studies.
#include <sstream>

#include "support/families.hpp"

namespace relative_errors_tests {
namespace {

using namespace families;

struct error_model {
  family chosen;
  double sigma;
  double lower = -inf;
};

const std::vector<error_model> error_models{{family::proportional_error(), 0},
                                            {family::proportional_error(2.5), 0, 2.5},
                                            {family::combined_error(), 0.3},
                                            {family::combined_error(2.5), 0.3, 2.5}};

/// eta = exp(1.5 + b - 0.4 t), or else the line 4.5 + b - t.
jh::joint_model model_with(const family& chosen, bool is_line = false) {
  jh::joint_model model = model_of(chosen);
  if (!is_line)
    model.marker.curve = {[](auto t, auto p) { return exp(p[0] + p[1] * t); }, {{"intercept"}, {"time", 0, false}}};
  return model;
}

by_name parameters_with(const error_model& one, bool is_line = false) {
  by_name all{{"beta[intercept]", is_line ? 4.5 : 1.5},
              {"beta[time]", is_line ? -1 : -0.4},
              {"var[intercept]", 0.16},
              {"cv", 0.2},
              {"log_lambda", -2},
              {"log_rho", 0.2},
              {"alpha", 0.1}};
  if (one.sigma > 0) all["sigma"] = one.sigma;
  return all;
}

TEST_CASE("a relative error's likelihood is its integral, for a line and a curve") {
  const std::array values{5.1, 2.9, 2.1};
  for (const error_model& one : error_models) {
    for (const bool is_line : {true, false}) {
      INFO("sigma " << one.sigma << ", limit " << one.lower << ", line " << is_line);
      const auto given = [&](const VectorXd& b) {
        const curve eta = [&](double t) { return is_line ? 4.5 + b[0] - t : std::exp(1.5 + b[0] - 0.4 * t); };
        double sum = -cumulative([&](double t) { return log_weibull(-2, 0.2, t) + 0.1 * eta(t); }, 0, 2);
        for (std::size_t j = 0; j < 3; ++j) {
          const double mean = eta(visit_times[j]);
          const double sd = std::hypot(one.sigma, 0.2 * mean);
          sum +=
              values[j] < one.lower ? std::log(normal_cdf((one.lower - mean) / sd)) : log_normal(values[j], mean, sd);
        }
        return sum;
      };
      check_likelihood(jh::subjects{{1}, {2.0}, {0}}, {{1, 1, 1}, visit_times, values}, model_with(one.chosen, is_line),
                       parameters_with(one, is_line), [&](Index) { return log_mean(MatrixXd{{0.16}}, 0.05, given); });
    }
  }
}

TEST_CASE("relative errors are simulated, fitted, checked and saved") {
  for (const error_model& one : error_models) {
    INFO("sigma " << one.sigma << ", limit " << one.lower);
    const jh::joint_model model = model_with(one.chosen);
    const by_name truth = parameters_with(one);
    const jh::simulated_study study = jh::simulate_study(model, {.named = truth}, {300, {0, 0.5, 1, 2, 4}, 5}, 1);
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model);
    for (const auto& [name, value] : truth) CHECK(fit.estimate(name) == within(value, 3.5 * fit.standard_error(name)));
    double squares = 0;  // A censored value's residual is random, so there are several draws.
    for (const std::uint64_t seed : {1U, 2U, 3U, 4U})
      squares += jh::quantile_residuals(fit, study.visits, seed).square().mean();
    CHECK(squares / 4 == within(1, 0.1));
    std::stringstream text;
    jh::save(fit, text);
    const family loaded = jh::load_model(text, model).model().marker.family;
    CHECK(loaded.kind() == one.chosen.kind());
    CHECK(loaded.details().lower.number == one.lower);
    if (one.sigma == 0 || one.lower > 0) continue;
    for (const family& simpler : {family::gaussian(), family::proportional_error()}) {
      const jh::joint_fit smaller = jh::fit_joint_model(study.subjects, study.visits, model_with(simpler));
      CHECK(jh::likelihood_ratio_test(smaller, fit).p_value < 0.01);
    }
  }
}

TEST_CASE("a proportional error refuses a value of 0 unless it has a limit") {
  const auto likelihood = [](const family& chosen) {
    return jh::marginal_likelihood{jh::subjects{{4}, {2.0}, {0}}, {{4}, {1.0}, {0.0}}, model_with(chosen)};
  };
  CHECK_REFUSED(likelihood(family::proportional_error()), "other than 0", "id 4");
  CHECK_NOTHROW(likelihood(family::proportional_error(0.1)));
}

}  // namespace
}  // namespace relative_errors_tests
