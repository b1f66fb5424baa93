// Input just beyond the limits in docs/api.md is refused. Other limits are tested beside their features.
#include <jointhaz/jointhaz.hpp>
#include <numeric>

#include "pbc.hpp"
#include "support/check.hpp"

namespace beyond_limit_tests {
namespace {

const jh::subjects one{{1}, {2.0}, {1}};
const jh::visits once{{1}, {0.0}, {0.5}};

jh::marginal_likelihood likelihood(int degree, const jh::marginal_options& options) {
  const jh::basis<> curve = jh::polynomial_basis(degree);
  return {one, once, {.marker = {.mean = curve, .random = curve}}, options};
}

TEST_CASE("a rule of integration just beyond its limits is refused") {
  CHECK_REFUSED(likelihood(0, {jh::fixed_gauss_hermite{jh::max_hermite_order + 1}}), "order", "1281");
  CHECK_REFUSED(likelihood(2, {jh::fixed_gauss_hermite{272}}), "nodes", "272");  // 271^3 is within 2e7.
  CHECK_REFUSED(likelihood(4, {jh::fixed_gauss_hermite{2}}), "at most 4");
  CHECK_REFUSED(likelihood(1, {jh::adaptive_gauss_hermite{9e-14}}), "tolerance", "9e-14");
  CHECK_REFUSED(likelihood(1, {jh::adaptive_gauss_hermite{1.01}}), "tolerance", "1.01");
  CHECK_REFUSED(likelihood(1, {jh::quasi_monte_carlo{jh::quasi_monte_carlo::min_nodes / 2}}), "nodes", "got 8");
  CHECK_REFUSED(likelihood(1, {jh::quasi_monte_carlo{2 * jh::quasi_monte_carlo::max_nodes}}), "nodes", "2097152");
  const jh::marginal_options crowded{.threads = jh::threads{jh::max_threads + 1}};
  CHECK_REFUSED(likelihood(1, crowded).log_likelihood(Eigen::VectorXd::Ones(9)), "threads", "1025");
}

TEST_CASE("a baseline or a basis just beyond its limits is refused") {
  CHECK_REFUSED(jh::weibull(1, 9e-31), "rho", "9e-31");
  CHECK_REFUSED(jh::generalised_gamma(0, 1, -100.5), "Q", "-100.5");
  const jh::basis<> highest = jh::polynomial_basis(jh::max_degree);
  CHECK_REFUSED(jh::area_under(highest), "degree", "12");
  CHECK_REFUSED((jh::marginal_likelihood{one, once, {{.mean = highest}, {.links = {jh::link::area}}}}), "degree", "12");
  const auto waves = [](double t) { return std::array{std::sin(t)}; };
  CHECK_FAILS_WITH(jh::convergence_error, jh::tabulated_basis(waves, 1e4), "not smooth");

  const auto steep = [](std::span<const double> p) { return jh::weibull{std::exp(p[0]), 0.09}; };
  const jh::joint_model own{.event = {.baseline = jh::baseline_family::of(steep, {{"log_lambda", 0}})},
                            .has_markers = false};
  CHECK_REFUSED((jh::marginal_likelihood{one, {}, own}.log_likelihood(Eigen::VectorXd::Zero(1))), "at least 0.1");
}

TEST_CASE("a model just beyond its limits is refused") {
  const jh::subjects wide{{1}, {2.0}, {1}, Eigen::MatrixXd::Ones(1, jh::max_parameters - 1)};  // A Weibull has two.
  CHECK_REFUSED((jh::marginal_likelihood{wide, {}, {.has_markers = false}}), "at most 5000 parameters");

  std::vector<double> count(5001);
  std::iota(count.begin(), count.end(), 1);
  const jh::subjects many{count, count, std::vector<int>(count.size()), count, {"x"}};
  CHECK_REFUSED(many.as_factor("x"), "at most 5000 levels");
  CHECK_REFUSED(jh::kaplan_meier(many, {1}, {.by = "x"}), "at most 5000 groups");

  const jh::nonlinear_curve decay{[](const auto& t, const auto& p) { return exp(-t * exp(p[0])); }, {{"log_rate", 0}}};
  const jh::link thrice = jh::time_average(jh::area_under(jh::link::area));
  CHECK_REFUSED((jh::marginal_likelihood{one, once, {{.curve = decay}, {.links = {thrice}}}}), "at most 2");
}

TEST_CASE("a prediction, a simulation or a validation just beyond its limits is refused") {
  const jh::joint_model plain{.has_markers = false};
  const jh::joint_parameters rates{.named = {{"log_lambda", 0}, {"log_rho", 0}}};
  const jh::subjects alive{{1}, {2.0}, {0}};
  CHECK_REFUSED(jh::predict_events(plain, rates, alive, {}, {3}, {}, {.tolerance = 9e-9}), "tolerance", "9e-09");
  CHECK_REFUSED(jh::predict_events(plain, rates, alive, {}, {3}, {}, {.tolerance = 1.01}), "tolerance", "1.01");
  CHECK_REFUSED(jh::simulate_study(plain, rates, {.size = 1'000'000'001, .follow_up = 1}, 1), "size", "1000000001");

  CHECK_REFUSED(jh::calibration({0.5}, one, 0, 1, {}, {.groups = 1001}), "groups", "1001");
  CHECK_REFUSED(jh::calibration({0.5}, one, 0, 1, {}, {.points = 1001}), "points", "1001");
  CHECK_REFUSED(jh::calibration({0.5}, one, 0, 1, {}, {.points = 1}), "points", "got 1");

  const jh::subjects people = pbc::subjects();
  const jh::joint_fit fit = jh::fit_joint_model(people);
  CHECK_REFUSED(jh::cross_validate(fit, people, {}, {0}, {5}, {}, {.folds = 1}), "folds", "got 1");
  CHECK_REFUSED(jh::cross_validate(fit, people, {}, {0}, {5}, {}, {.folds = 313}), "folds", "312", "313");
  CHECK_REFUSED(jh::bootstrap(fit, people, {}, {0}, {5}, {}, {.resamples = 1'000'001}), "resamples", "1000001");
  CHECK_REFUSED(jh::to_markdown(jh::tabulate_estimates(fit), 18), "digits", "18");
}

TEST_CASE("a posterior just beyond its limits is refused") {
  CHECK_REFUSED(jh::sample_posterior(one, jh::event_model{}, {.draws = 125'000'004}), "at most", "125000004");
  CHECK_REFUSED(jh::sample_posterior(one, jh::event_model{}, {.draws = 44}), "at least 12", "44");
  CHECK_REFUSED(jh::sample_posterior(one, jh::event_model{}, {.warm_up = 49}), "warm_up", "49");
  const Eigen::MatrixXd single = Eigen::MatrixXd::Zero(1, 2);
  CHECK_REFUSED(jh::leave_one_out(single), "at least 2 draws");
}

}  // namespace
}  // namespace beyond_limit_tests
