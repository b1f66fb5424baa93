// The score test of proportional hazards in joint models: against its formula and refits, across features, and its
// size.
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <boost/math/distributions/binomial.hpp>
#include <jointhaz/jointhaz.hpp>
#include <string>
#include <vector>

#include "pbc.hpp"
#include "support/check.hpp"
#include "support/null_studies.hpp"

namespace proportional_hazards_tests {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

jh::visits get_lab_visits(const std::vector<std::string>& names) {
  const table labs = pbc::read("pbc_labs");
  return {labs["id"], labs["year"], pbc::columns(labs, names), names};
}

/// A Gompertz baseline already has time alone, so a refit needs only the tested terms.
jh::joint_model make_gompertz_model(const jh::marker_family& family) {
  return {.marker = {.family = family}, .event = {.baseline = jh::baseline_family::gompertz()}};
}

jh::joint_model add_time_interactions(jh::joint_model model) {
  model.event.links.push_back(jh::link::value.times(jh::polynomial_basis(1)));
  model.event.varying_effects = {{"drug"}, {"age"}};
  return model;
}

/// The global statistic by dense algebra, with the information from central differences of the larger model's gradient.
double compute_reference_statistic(const jh::joint_fit& fit, const jh::visits& visits, const jh::joint_model& larger) {
  const jh::marginal_likelihood likelihood{fit.data(), visits, larger};
  jh::joint_parameters parameters;
  for (const std::string& name : fit.names()) parameters.named[name] = fit.estimate(name);
  std::vector<Index> tested;
  for (Index k = 0; const std::string& name : likelihood.names()) {
    const bool is_hazard_term = name.starts_with("alpha") || name.starts_with("gamma");
    if (is_hazard_term && parameters.named.emplace(name, 0).second) tested.push_back(k);
    ++k;
  }
  const VectorXd theta = likelihood.to_vector(parameters);
  const MatrixXd scores = likelihood.scores(theta);
  const MatrixXd products = scores.transpose() * scores;
  MatrixXd information(theta.size(), theta.size());
  for (Index k = 0; k < theta.size(); ++k) {
    const VectorXd step = 0.01 / std::sqrt(products(k, k)) * VectorXd::Unit(theta.size(), k);
    information.col(k) = (likelihood.log_likelihood_gradient(theta - step).gradient -
                          likelihood.log_likelihood_gradient(theta + step).gradient) /
                         (2 * step[k]);
  }
  const auto get_schur_complement = [&](const MatrixXd& matrix) -> MatrixXd {
    const MatrixXd inverse = matrix.inverse();
    return MatrixXd{inverse(tested, tested)}.inverse();
  };
  const Eigen::GeneralizedSelfAdjointEigenSolver<MatrixXd> solver{
      get_schur_complement((information + information.transpose()) / 2), get_schur_complement(products)};
  const VectorXd gradient = scores.colwise().sum();
  const VectorXd components = solver.eigenvectors().transpose() * VectorXd{gradient(tested)};
  return (components.array().square() / solver.eigenvalues().array().max(0.7)).sum();
}

void check_same_statistics(const jh::joint_fit& fit, const jh::joint_fit& expected_fit, double tolerance) {
  const jh::proportional_hazards_tests tests = jh::proportional_hazards_test(fit);
  const jh::proportional_hazards_tests expected = jh::proportional_hazards_test(expected_fit);
  const double margin = tolerance * std::max(expected.global.statistic, 1.0);
  CHECK(tests.global.statistic == within(expected.global.statistic, margin));
  REQUIRE(tests.terms.size() == expected.terms.size());
  for (std::size_t k = 0; k < tests.terms.size(); ++k) {
    CHECK(tests.terms[k].statistic == within(expected.terms[k].statistic, margin));
    CHECK(tests.terms[k].statistic <= tests.global.statistic);
  }
}

TEST_CASE("the score test equals its formula, and is near the likelihood ratio when the information is indefinite") {
  const bool is_binary = GENERATE(false, true);
  const jh::subjects subjects = pbc::subjects({"drug", "age"});
  const jh::visits visits = is_binary ? get_lab_visits({"ascites"}) : pbc::visits();
  const jh::joint_model model =
      make_gompertz_model(is_binary ? jh::marker_family::bernoulli() : jh::marker_family::gaussian());
  const jh::joint_fit fit = jh::fit_joint_model(subjects, visits, model);
  const jh::proportional_hazards_tests tests = jh::proportional_hazards_test(fit);
  CHECK(tests.global.statistic ==
        relative(compute_reference_statistic(fit, visits, add_time_interactions(model)), 2e-3));
  for (const jh::term_test& term : tests.terms) CHECK(term.statistic <= tests.global.statistic);
  const jh::joint_fit refit = jh::fit_joint_model(subjects, visits, add_time_interactions(model));
  // The two differ by a few times 1 / sqrt(events), of which there are 140.
  CHECK(tests.global.statistic == relative(jh::likelihood_ratio_test(fit, refit).statistic, 3 / std::sqrt(140)));
}

TEST_CASE("the score test is the same under sampling and quadrature, whatever the model's features") {
  const std::string feature = GENERATE("binary marker", "competing risks", "delayed entry", "penalised", "piecewise");
  CAPTURE(feature);
  jh::subjects subjects = pbc::subjects({"drug", "age"});
  jh::visits visits = pbc::visits();
  jh::joint_model model{.marker = {.random = jh::polynomial_basis(0)}};
  if (feature == "binary marker") {
    visits = get_lab_visits({"ascites"});
    model = make_gompertz_model(jh::marker_family::bernoulli());
    model.marker.random = jh::polynomial_basis(0);
  } else if (feature == "competing risks") {
    subjects = pbc::subjects_by_cause();
    visits = pbc::markers({"bilirubin", "albumin"});
  } else if (feature == "delayed entry") {
    const table rows = pbc::read("pbc_subjects");
    subjects = subjects.with_entry(Eigen::ArrayXd{rows["years"].min(rows["id"].sin().max(0)) / 2});
    model = {};
  } else if (feature == "penalised") {
    model.event.baseline = jh::baseline_family::penalised_spline(jh::time_basis::bspline(5));
  } else {
    model.event.baseline = jh::baseline_family::piecewise_constant(jh::pieces{4});
  }
  const jh::joint_fit exact = jh::fit_joint_model(subjects, visits, model);
  const jh::joint_fit sampled = jh::fit_joint_model(subjects, visits, model, {.quadrature = jh::quasi_monte_carlo{64}});
  check_same_statistics(sampled, exact, 0.02);
  check_same_statistics(sampled.robust(), exact.robust(), 0.02);
}

TEST_CASE("the score test is the same under sampling where the tested links add an integrated dimension") {
  const auto gaussian = jh::marker_family::gaussian();
  const null_studies::scenario truth = null_studies::make_scenario({gaussian, gaussian}, 3, 300);
  const jh::simulated_study study = null_studies::simulate(truth, 25);
  check_same_statistics(
      jh::fit_joint_model(study.subjects, study.visits, truth.model, {.quadrature = jh::quasi_monte_carlo{256}}),
      jh::fit_joint_model(study.subjects, study.visits, truth.model), 0.02);
}

TEST_CASE("the score test takes a case weight as that many copies") {
  const table rows = pbc::read("pbc_subjects");
  const table labs = pbc::read("pbc_labs");
  const auto append_copy = [](const Eigen::ArrayXd& values, const Eigen::ArrayXd& ids, double shift = 0) {
    std::vector<double> all{values.begin(), values.end()};
    for (Index k = 0; k < values.size(); ++k) {
      if (ids[k] <= 100) all.push_back(values[k] + shift);
    }
    return Eigen::ArrayXd{Eigen::ArrayXd::Map(all.data(), std::ssize(all))};
  };
  const Eigen::ArrayXd ids = rows["id"];
  const Eigen::ArrayXd visit_ids = labs["id"];
  const jh::subjects copies{append_copy(ids, ids, 1000), append_copy(rows["years"], ids),
                            append_copy(rows["death"], ids)};
  const jh::visits copied_visits{append_copy(visit_ids, visit_ids, 1000),
                                 append_copy(labs["year"], visit_ids),
                                 {append_copy(labs["ascites"], visit_ids)},
                                 {"ascites"}};
  const jh::subjects weighted =
      jh::subjects{ids, rows["years"], rows["death"]}.with_weights(Eigen::ArrayXd{1 + (ids <= 100).cast<double>()});
  jh::joint_model model = make_gompertz_model(jh::marker_family::bernoulli());
  model.marker.random = jh::polynomial_basis(0);
  check_same_statistics(jh::fit_joint_model(weighted, get_lab_visits({"ascites"}), model),
                        jh::fit_joint_model(copies, copied_visits, model), 2e-3);
}

TEST_CASE("at a variance of 0 the score test is that of the model without the random effect") {
  null_studies::scenario truth = null_studies::make_scenario({jh::marker_family::gaussian()}, 1, 200);
  truth.model.covariance = jh::covariance_structure::diagonal();
  truth.parameters.named.erase("cov[m0:intercept,m0:time]");
  truth.parameters.named["var[m0:time]"] = 0;
  jh::joint_model reduced = truth.model;
  reduced.markers[0].random = jh::polynomial_basis(0);
  int boundary_count = 0;
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    const jh::simulated_study study = null_studies::simulate(truth, seed);
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, truth.model);
    if (fit.status() != jh::fit_status::at_boundary) continue;
    ++boundary_count;
    check_same_statistics(fit.accept_boundary(), jh::fit_joint_model(study.subjects, study.visits, reduced), 0.02);
  }
  CHECK(boundary_count > 0);
}

TEST_CASE("the score test has its nominal size with a noisy marker") {
  const null_studies::rejection_summary summary =
      null_studies::count_rejections(null_studies::make_scenario({jh::marker_family::gaussian()}, 3, 150), 200);
  REQUIRE(summary.study_count > 150);
  const boost::math::binomial_distribution<> rejections{static_cast<double>(summary.study_count), 0.05};
  CHECK(summary.below_five_percent >= quantile(rejections, 0.005));
  CHECK(summary.below_five_percent <= quantile(rejections, 0.995));
  CHECK(summary.term_above_global == 0);
  // On 2 degrees of freedom the tail is exp(-x / 2), so the largest of 200 exceeds this once in 1,000 runs.
  CHECK(summary.max_statistic < 2 * std::log(200 * 1000));
}

}  // namespace
}  // namespace proportional_hazards_tests
