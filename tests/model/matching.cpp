// Parameters go by name, and only to the model that they belong to.

#include "../support/studies.hpp"

namespace {

const std::vector<std::string> drug_and_age{"drug", "age"};

double survival_by(const jh::joint_model& model, const jh::joint_parameters& parameters,
                   const jh::covariate_table& x = {{1}, {50}}, const std::vector<std::string>& names = drug_and_age) {
  return jh::predict_survival(model, parameters, {{1}, {2}, {0}, x, names}, {{1, 1}, {0, 2}, {0.5, 1.4}}, {7})(0, 0);
}

jh::joint_model adjusted_model(const std::vector<std::string>& covariates, const std::vector<jh::link>& links) {
  return {{.covariates = covariates, .time_interactions = covariates}, {.covariates = covariates, .links = links}};
}

template <class Vector>
concept is_taken_by_likelihood =
    requires(const jh::marginal_likelihood& l, const Vector& v) { l.log_likelihood(v); } ||
    requires(const jh::marginal_likelihood& l, const Vector& v) { l.log_contributions(v); } ||
    requires(const jh::marginal_likelihood& l, const Vector& v) { l.log_likelihood_gradient(v); } ||
    requires(const jh::marginal_likelihood& l, const Vector& v) { l.scores(v); } ||
    requires(const jh::marginal_likelihood& l, const Vector& v) { l.posterior(v); } ||
    requires(const jh::marginal_likelihood& l, const Vector& v) { l.to_parameters(v); };

}  // namespace

TEST_CASE("a fit's parameters serve its model retyped in any order, and no other") {
  using jh::link;
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects(drug_and_age), pbc::visits(),
                                                adjusted_model(drug_and_age, {link::value, link::slope}));
  const jh::joint_parameters p = fit.parameters();
  const double expected =
      jh::predict_survival(fit, {{1}, {2}, {0}, {{1}, {50}}, drug_and_age}, {{1, 1}, {0, 2}, {0.5, 1.4}}, {7})(0, 0);
  const jh::joint_model retyped = adjusted_model({"age", "drug"}, {link::slope, link::value});
  CHECK(survival_by(retyped, p) == within(expected, 1e-10));
  CHECK(survival_by(retyped, p, {{50}, {1}}, {"age", "drug"}) == within(expected, 1e-10));

  const jh::marginal_likelihood likelihood{fit.data(), pbc::visits(), retyped};
  CHECK(likelihood.log_likelihood(likelihood.to_vector(fit.estimates())) == within(fit.log_likelihood(), 1e-6));
  CHECK(survival_by(fit.model(), likelihood.to_parameters(likelihood.to_vector(p))) == within(expected, 1e-10));

  CHECK_REFUSED(survival_by(adjusted_model(drug_and_age, {link::value, link::area}), p), "alpha_slope", "alpha_area");
  jh::joint_model other = fit.model();
  other.marker.covariates = {"drug", "weight"};
  CHECK_REFUSED(survival_by(other, p, {{1}, {50}, {70}}, {"drug", "age", "weight"}), "beta", "age", "weight");
}

TEST_CASE("parameters are refused by other knots, cuts and bases") {
  const auto spline = [](double knot) { return jh::natural_spline_basis({0.0, knot, 10.0}); };
  const auto model_with = [](const jh::basis<>& mean, const jh::basis<>& random, double cut) {
    return jh::joint_model{.marker = {.mean = mean, .random = random},
                           .event = {.baseline = jh::baseline_family::piecewise_constant({cut}), .covariates = {}}};
  };
  const jh::basis<> line = jh::polynomial_basis(1);
  const jh::joint_model model = model_with(spline(3), line, 0.3);
  const jh::marginal_likelihood likelihood{pbc::subjects(), {}, model};
  const jh::joint_parameters p = likelihood.to_parameters(numbers({-4, -3, 1, 0.5, 1, 2, -1, 1, 0.1, 0.2}));
  CHECK(survival_by(model_with(spline(3), line, 3 * 0.1), p) == within(survival_by(model, p), 1e-12));
  CHECK_REFUSED(survival_by(model_with(spline(3), line, 2), p), "baseline", "0.3", "cuts");
  CHECK_REFUSED(survival_by(model_with(spline(3.01), line, 0.3), p), "beta", "marker.mean", "3.01");
  CHECK_REFUSED(survival_by(model_with(jh::polynomial_basis(2), line, 0.3), p), "beta", "degree 2");
  CHECK_REFUSED(survival_by(model_with(spline(3), jh::step_basis({1}), 0.3), p), "D", "marker.random");
  CHECK_REFUSED(survival_by({model.marker, {.covariates = {}}}, p), "baseline", "Weibull");
  CHECK_REFUSED(jh::simulate_study(model_with(spline(4), line, 0.3), p, {5, {0}, 1}, 1), "beta", "knots");
}

TEST_CASE("parameters written by hand need names only where their order is in doubt") {
  jh::joint_parameters p = pbc_maximum();
  const double alone = survival_by({}, p, {{1}}, {"drug"});
  p.gamma_names = {"drug"};
  CHECK(survival_by({}, p, {{1}}, {}) == alone);
  CHECK_REFUSED(survival_by({}, p, {{1}}, {"sex"}), "drug", "sex");

  p.gamma = numbers({p.gamma[0], 0});
  CHECK_REFUSED(survival_by({}, p), "gamma_names has size 1", "2");
  p.gamma_names.clear();
  CHECK_REFUSED(survival_by({}, p), "gamma_names", "event.covariates");
  CHECK(survival_by({.event = {.covariates = drug_and_age}}, p, {{50}, {1}}, {"age", "drug"}) == within(alone, 1e-12));

  jh::joint_parameters reversed{
      p.baseline.reverse(), p.gamma.reverse(), p.alpha,   p.beta.reverse(),      p.sigma,
      p.D.reverse(),        {"age", "drug"},   {"alpha"}, {"time", "intercept"}, {"log_rho", "log_lambda"},
      {"time", "intercept"}};
  CHECK(survival_by({}, reversed) == within(alone, 1e-12));
  CHECK_REFUSED(survival_by({}, reversed, {{1}, {50}}, {}), "age, drug", "x1, x2");
  reversed.beta_names = {"time", "time"};
  CHECK_REFUSED(survival_by({}, reversed), "time, time", "intercept, time");
}

TEST_CASE("estimates reach the marginal likelihood only through to_vector") {
  static_assert(!is_taken_by_likelihood<decltype(pbc_fit().estimates())>);
  static_assert(!is_taken_by_likelihood<decltype(pbc_fit().last_iterate())>);
  static_assert(is_taken_by_likelihood<Eigen::VectorXd> && is_taken_by_likelihood<Eigen::Map<const Eigen::VectorXd>>);

  const jh::marginal_likelihood likelihood{pbc::subjects(), pbc::visits()};
  jh::estimate_vector estimates = pbc_fit().estimates();
  CHECK(likelihood.log_likelihood(likelihood.to_vector(estimates)) == within(-1919.21307678, 1e-4));
  estimates[6] = 2;
  CHECK(likelihood.to_vector(estimates)[6] == within(std::numbers::ln2, 1e-15));
  estimates = Eigen::VectorXd::Ones(9);
  CHECK_REFUSED(likelihood.to_vector(estimates), "size 9");
}
