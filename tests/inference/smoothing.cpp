// The penalised baseline, against mgcv, coxph and a simulated truth.
#include "support/smoothing.hpp"

#include <array>
#include <numeric>

#include "support/studies.hpp"

namespace smoothing_tests {
namespace {

using jh::baseline_family;

jh::joint_fit smooth_fit(const jh::subjects& people, const jh::fit_options& options = {}) {
  return jh::fit_joint_model(people, {.baseline = baseline_family::penalised_spline()}, options);
}

jh::subjects transplants(double unit = 1) {
  const table rows = pbc::read("pbc_subjects");
  return {rows["id"], rows["years"] * unit, rows["transplant"], {rows["age"]}, {"age"}};
}

jh::subjects lung(const std::vector<std::string>& covariates) {
  const table rows = pbc::read("lung");
  return {rows["id"], rows["days"], rows["death"], pbc::columns(rows, covariates), covariates};
}

double log_baseline(const jh::joint_fit& fit, double t) {
  return (*fit.model().event.baseline.functions())(t).dot(fit.parameters().baseline);
}

TEST_CASE("a penalised baseline has the smoothness, likelihood and errors of a Poisson fit by mgcv") {
  const auto check = [](const jh::joint_fit& fit, const std::string& name, const std::vector<double>& expected) {
    CHECK(fit.effective_parameters() == within(expected[1], 2e-3));
    CHECK(fit.log_likelihood() == within(expected[2], 2e-3));
    CHECK(fit.estimate(name) == within(expected[3], 1e-3 * expected[4]));
    CHECK(fit.standard_error(name) == relative(expected[4], 1e-4));
  };
  const jh::joint_fit fit = smooth_fit(transplants());
  check(fit, "gamma[age]", from_r("penalised_pbc"));
  CHECK(fit.smoothness().at(0) == relative(from_r("penalised_pbc")[0], 2e-3));
  check(smooth_fit(lung({"sex"})), "gamma[sex]", from_r("penalised_lung"));
}

TEST_CASE("a penalised baseline gives the hazard ratios of Cox's model, for each cause") {
  const auto check = [](const jh::joint_fit& fit, const std::string& prefix, const std::vector<double>& cox) {
    for (std::size_t k = 0; k < cox.size() / 2; ++k) {
      const std::string name = prefix + "gamma[" + fit.data().covariate_names()[k] + "]";
      CHECK(fit.estimate(name) == within(cox[2 * k], 0.1 * cox[2 * k + 1]));
      CHECK(fit.standard_error(name) == relative(cox[2 * k + 1], 0.01));
    }
  };
  check(smooth_fit(lung({"age", "sex"})), "", from_r("cox_lung"));
  const jh::joint_fit both = smooth_fit(pbc::subjects_by_cause({"drug", "age", "female"}));
  check(both, "death:", from_r("cox_death"));
  check(both, "transplant:", from_r("cox_transplant"));
  CHECK(both.smoothness().size() == 2);
}

TEST_CASE("each stratum has the smoothness that it would have alone") {
  const jh::subjects all = lung({"sex"}).as_factor("sex");
  const jh::joint_fit fit =
      jh::fit_joint_model(all, {.baseline = baseline_family::penalised_spline(), .covariates = {}, .strata = "sex"});
  const Eigen::ArrayXd sex = pbc::read("lung")["sex"];
  std::array<std::vector<Eigen::Index>, 2> rows;
  for (Eigen::Index row = 0; row < sex.size(); ++row) rows.at(sex[row] == sex.minCoeff() ? 0 : 1).push_back(row);
  double effective = 0;
  double log_likelihood = 0;
  for (const std::vector<Eigen::Index>& stratum : rows) {
    const jh::joint_fit alone =
        jh::fit_joint_model(all.subset(stratum), {.baseline = fit.model().event.baseline, .covariates = {}});
    effective += alone.effective_parameters();
    log_likelihood += alone.log_likelihood();
  }
  CHECK(fit.smoothness().size() == 2);
  CHECK(fit.effective_parameters() == within(effective, 2e-3));
  CHECK(fit.log_likelihood() == within(log_likelihood, 2e-3));
}

TEST_CASE("the smoothness does not depend on the unit of time") {
  const jh::joint_fit years = smooth_fit(transplants());
  for (const double unit : {1e-6, 3.15e7}) {
    const jh::joint_fit other = smooth_fit(transplants(unit));
    CHECK(other.smoothness()[0] == relative(years.smoothness()[0], 1e-6));
    CHECK(log_baseline(other, 3 * unit) + std::log(unit) == within(log_baseline(years, 3), 1e-6));
  }
}

TEST_CASE("a penalised baseline recovers a hazard that rises and falls") {
  // The log-logistic: H0 = log(1 + t^3), and h0 = 3 t^2 / (1 + t^3).
  constexpr Eigen::Index size = 2000;
  draws random{15};
  const Eigen::ArrayXd x = random.array(size, -1, 1);
  const Eigen::ArrayXd event = ((-random.array(size, 0, 1).log() * (-0.7 * x).exp()).exp() - 1).pow(1.0 / 3);
  const Eigen::ArrayXd end = random.array(size, 1, 6);
  std::vector<int> ids(size);
  std::iota(ids.begin(), ids.end(), 1);
  const jh::joint_fit fit = smooth_fit({ids, event.min(end), (event <= end).cast<double>(), {x}, {"x"}});
  CHECK(fit.estimate("gamma[x]") == within(0.7, 3 * fit.standard_error("gamma[x]")));
  for (const double t : {0.3, 0.6, 1.0, 1.5, 2.5, 4.0}) {
    const Eigen::VectorXd b = (*fit.model().event.baseline.functions())(t);
    const double error = std::sqrt(b.dot(fit.covariance().topLeftCorner(b.size(), b.size()).lazyProduct(b)));
    CHECK(error < 0.25);
    CHECK(log_baseline(fit, t) == within(std::log(3 * t * t / (1 + t * t * t)), 3 * error));
  }
}

TEST_CASE("a joint fit whose smoothness runs to infinity converges, and reports the plain log-likelihood") {
  const jh::joint_fit fit =
      jh::fit_joint_model(pbc::subjects(), pbc::visits(), {.event = {.baseline = baseline_family::penalised_spline()}});
  // The baseline is left with two parameters, as a Weibull has, which fits these data as well.
  CHECK(fit.effective_parameters() == within(10, 5e-3));
  CHECK(fit.estimate("alpha") == within(pbc_maximum().alpha[0], 0.01));
  CHECK(fit.model().event.baseline.is_penalised());
  const jh::marginal_likelihood likelihood{pbc::subjects(), pbc::visits(), fit.model()};
  CHECK(likelihood.log_likelihood(likelihood.to_vector(fit.parameters())) == within(fit.log_likelihood(), 1e-5));
}

TEST_CASE("a penalised fit can be cancelled at any iteration") {
  const int last = smooth_fit(transplants()).iterations() - 1;
  const auto goes_on = [&](const jh::fit_progress& now) { return now.iteration < last; };
  CHECK(smooth_fit(transplants(), {.progress = goes_on}).status() == jh::fit_status::cancelled);
  CHECK(smooth_fit(transplants(), {.max_iterations = last - 1}).status() == jh::fit_status::iteration_limit);
}

TEST_CASE("a penalised baseline has no more functions than there are distinct times of events") {
  const table rows = pbc::read("pbc_subjects");
  const jh::joint_fit fit = smooth_fit({rows["id"], (rows["years"] / 2).ceil(), rows["death"]});
  CHECK(fit.converged());
  CHECK(fit.names().size() == 7);  // The last death is in the fourteenth year.
}

TEST_CASE("a penalised baseline says what it lacks") {
  CHECK(smooth_fit({{1, 2, 3}, {1, 2, 3}, {0, 0, 0}}).status() == jh::fit_status::not_identified);
  CHECK_REFUSED(baseline_family::penalised_spline(jh::time_basis::natural_spline(5)), "penalised_spline", "sum to 1");
  CHECK_REFUSED(baseline_family::penalised_spline(jh::polynomial_basis(3)), "penalised_spline", "sum to 1");
  CHECK_REFUSED(baseline_family::penalised_spline(jh::time_basis::steps(2)), "at least 3 functions, got 2");
}

}  // namespace
}  // namespace smoothing_tests
