// Levels in new data, histories after a landmark, missing values, and parts of a study.
#include "support/covariates.hpp"

namespace factor_and_gap_tests {
namespace {

using rich_pbc::labs;
using texts = std::vector<std::string>;

jh::subjects newcomer() { return {{"A"}, {2.0}, {0}, {{50}}, {"age"}}; }

double survival_of(const jh::fitted_model& fit, const jh::subjects& patient) {
  return jh::predict_survival(fit, patient, {}, {5})(0, 0);
}

/// The Weibull's cumulative hazard at age 50, with one more log hazard ratio.
double cumulative(const jh::fitted_model& fit, const char* effect, double from, double to) {
  const double rho = std::exp(fit.estimate("log_rho"));
  return std::exp(fit.estimate("log_lambda") + 50 * fit.estimate("gamma[age]") +
                  (effect == nullptr ? 0 : fit.estimate(effect))) *
         (std::pow(to, rho) - std::pow(from, rho));
}

TEST_CASE("new data are read by the fit's levels") {
  const jh::joint_fit fit = jh::fit_joint_model(rich_pbc::subjects(), {.covariates = {"oedema", "age"}});
  const within expected{std::exp(-cumulative(fit, "gamma[oedema=severe]", 2, 5)), 1e-10};
  CHECK(survival_of(fit, newcomer().with_covariate("oedema", {"severe"})) == expected);
  CHECK(survival_of(fit, newcomer().with_factor("oedema", {"severe"}, "mild")) == expected);
  CHECK(
      survival_of(fit, jh::subjects{{"A"}, {2.0}, {0}}.with_factor("oedema", {"severe"}).with_covariate("age", {50})) ==
      expected);
  CHECK_REFUSED(survival_of(fit, newcomer().with_factor("oedema", {"Severe"})), "oedema", "\"Severe\"", "id \"A\"",
                "none, mild, severe");
  CHECK_REFUSED(survival_of(fit, newcomer().with_covariate("oedema", {2})), "oedema", "\"2\"");
  CHECK_REFUSED(survival_of(fit, newcomer()), "oedema");
  CHECK_REFUSED(survival_of(fit, newcomer().with_factor("oedema", {"mild"}).with_factor("age", {"old"})), "age",
                "number");

  const jh::joint_fit by_strata = jh::fit_joint_model(rich_pbc::subjects(), {.covariates = {}, .strata = "female"});
  CHECK_REFUSED(survival_of(by_strata, newcomer().with_covariate("female", {2})), "female", "\"2\"", "id \"A\"");
}

TEST_CASE("a code and its text are the same level") {
  const Eigen::ArrayXd site = 100000 * rich_pbc::at_entry("oedema");
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects({"age"}).with_factor("site", site, "200000"));
  const within expected{std::exp(-cumulative(fit, "gamma[site=100000]", 2, 5)), 1e-10};
  CHECK(survival_of(fit, newcomer().with_covariate("site", {100000})) == expected);
  CHECK(survival_of(fit, newcomer().with_factor("site", {100000})) == expected);
  CHECK(survival_of(fit, newcomer().with_covariate("site", {"100000"})) == expected);
  CHECK_REFUSED(jh::fit_joint_model(pbc::subjects().with_factor("site", site, "7")), "reference", "\"7\"", "site");
}

TEST_CASE("a prediction follows a history past the landmark, and then holds its last value") {
  const jh::joint_fit fit = jh::fit_joint_model(rich_pbc::subjects(), {.covariates = {"now", "age"}});
  CHECK(survival_of(fit, newcomer().with_history("now", {"A", "A"}, {0, 1}, {"none", "mild"})) ==
        within(std::exp(-cumulative(fit, "gamma[now=mild]", 2, 5)), 1e-10));
  CHECK(survival_of(fit, newcomer().with_factor("now", {"mild"})) ==
        within(std::exp(-cumulative(fit, "gamma[now=mild]", 2, 5)), 1e-10));
  CHECK(survival_of(fit, newcomer().with_history("now", {"A", "A"}, {0, 3}, {"none", "severe"})) ==
        within(std::exp(-cumulative(fit, nullptr, 2, 3) - cumulative(fit, "gamma[now=severe]", 3, 5)), 1e-10));
}

TEST_CASE("a covariate that was fixed in the fit can change in a prediction, if the model says so") {
  const jh::subjects patients = pbc::subjects({"drug", "age"});
  const jh::subjects switches = newcomer().with_history("drug", {"A", "A"}, {0, 3}, {0, 1});
  const jh::joint_fit fixed = jh::fit_joint_model(patients);
  CHECK_REFUSED(survival_of(fixed, switches), "drug", "changing_covariates");

  const within expected{std::exp(-cumulative(fixed, nullptr, 2, 3) - cumulative(fixed, "gamma[drug]", 3, 5)), 1e-5};
  CHECK(jh::predict_survival(fixed.model(), fixed.parameters(), switches, {}, {5})(0, 0) == expected);
  const jh::joint_fit fit =
      jh::fit_joint_model(patients, jh::visits{}, {.has_markers = false, .changing_covariates = {"drug"}});
  rich_pbc::check_same_fit(fit, fixed);
  CHECK(survival_of(fit, switches) == expected);
}

TEST_CASE("a history's first value fills a gap in the table") {
  const jh::subjects two{{1, 2}, {4, 5}, {1, 0}, {{not_a_number, 3}}, {"dose"}};
  CHECK(two.with_history("dose", {1, 2}, {0, 0}, {7, 8}).labels("dose") == texts{"7", "3"});
  CHECK(two.with_history("dose", {1}, {1}, {7}).labels("dose") == texts{"", "3"});
  CHECK_REFUSED(two.with_history("dose", {2, 2}, {1, 1}, {7, 8}), "two values", "id 2");
  CHECK_REFUSED(two.with_history("dose", {3}, {1}, {7}), "id 3");
}

TEST_CASE("a missing value matters only where the model uses it") {
  const jh::subjects patients = pbc::subjects({"age"})
                                    .with_covariate("cholesterol", rich_pbc::at_entry("cholesterol"))
                                    .with_history("ascites", labs()["id"], labs()["year"], labs()["ascites"]);
  CHECK(jh::fit_joint_model(patients, {.covariates = {"age"}}).log_likelihood() ==
        jh::fit_joint_model(pbc::subjects({"age"})).log_likelihood());
  CHECK_REFUSED(jh::fit_joint_model(patients, {.covariates = {"age:cholesterol"}}), "cholesterol is missing", "id 14",
                "complete_cases");
  CHECK_REFUSED(jh::fit_joint_model(pbc::subjects().with_history("drug", {5, 5}, {1.5, 2}, {not_a_number, 1})),
                "drug is missing from time 1.5", "id 5");
  CHECK_REFUSED(jh::fit_joint_model(pbc::subjects().with_history("dose", {1}, {0}, {1})),
                "dose is missing at the start", "id 2");
  const jh::visits measured = pbc::visits().with_covariates({labs()["platelets"]}, {"platelets"});
  CHECK_REFUSED(jh::fit_joint_model(pbc::subjects(), measured, {.marker = {.covariates = {"platelets"}}}),
                "platelets is missing at time", "id ");
}

TEST_CASE("the complete cases are those that have what the model uses") {
  const Eigen::ArrayXd cholesterol = rich_pbc::at_entry("cholesterol");
  const jh::subjects patients = pbc::subjects({"age"})
                                    .with_covariate("cholesterol", cholesterol)
                                    .with_history("ascites", labs()["id"], labs()["year"], labs()["ascites"])
                                    .with_weights(rich_pbc::weights());
  const jh::visits measured = pbc::visits().with_covariates({labs()["platelets"]}, {"platelets"});
  const jh::joint_model model{.marker = {.random = jh::polynomial_basis(0), .covariates = {"platelets"}},
                              .event = {.covariates = {"cholesterol"}}};
  std::vector<Eigen::Index> rows;
  std::vector<Eigen::Index> visit_rows;
  texts dropped;
  for (Eigen::Index row = 0; row < patients.size(); ++row)
    std::isnan(cholesterol[row]) ? dropped.push_back(patients.id(row)) : rows.push_back(row);
  for (Eigen::Index row = 0; row < labs().size(); ++row) {
    if (!std::isnan(labs().number(row, "platelets") + cholesterol[patients.row_of(labs().number(row, "id"))]))
      visit_rows.push_back(row);
  }

  const jh::complete_study kept = jh::complete_cases(patients, measured, model);
  CHECK(kept.dropped_ids == dropped);
  CHECK(kept.dropped_visits == labs().size() - std::ssize(visit_rows));
  CHECK(kept.subjects.weight(kept.subjects.row_of(15)) == 3.5);
  CHECK(jh::fit_joint_model(kept.subjects, kept.visits, model).log_likelihood() ==
        jh::fit_joint_model(patients.subset(rows), measured.subset(visit_rows), model).log_likelihood());

  CHECK(jh::complete_cases(patients, {.covariates = {"age"}}).dropped_ids.empty());
  CHECK(jh::complete_cases(patients, {.covariates = {}, .strata = "cholesterol"}).dropped_ids == dropped);
  const jh::complete_study all_columns = jh::complete_cases(patients);
  CHECK(all_columns.dropped_ids.size() > dropped.size());
  CHECK(jh::fit_joint_model(all_columns.subjects).converged());
}

TEST_CASE("a subset keeps what belongs to its subjects") {
  const jh::subjects all = rich_pbc::subjects().with_weights(rich_pbc::weights());
  const jh::joint_model model{.marker = {.covariates = {"first", "now"}}, .event = {.covariates = {"now", "oedema"}}};
  const jh::marginal_likelihood whole{all, rich_pbc::visits(), model};
  const Eigen::VectorXd theta = Eigen::VectorXd::Constant(std::ssize(whole.names()), 0.1);
  const Eigen::ArrayXd expected = whole.log_contributions(theta);

  const std::vector<Eigen::Index> rows{40, 2, 0, 1};
  const jh::subjects some = all.subset(rows);
  const Eigen::ArrayXd own = jh::marginal_likelihood{some, rich_pbc::visits().of(some), model}.log_contributions(theta);
  for (Eigen::Index k = 0; k < some.size(); ++k) CHECK(own[k] == within(expected[nth(rows, k)], 1e-6));
  CHECK_REFUSED(all.subset({1, 1}), "repeated");
  CHECK_REFUSED(all.subset({312}), "312");
  CHECK_REFUSED(rich_pbc::visits().subset({-1}), "-1");
  CHECK(rich_pbc::visits().of(all.subset({})).size() == 0);
}

}  // namespace
}  // namespace factor_and_gap_tests
