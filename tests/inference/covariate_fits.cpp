// Fits with factors, strata, weights and histories, against R's survreg, glm and lme, and against repeated rows.
#include "support/covariates.hpp"

namespace covariate_fit_tests {
namespace {

using rich_pbc::check_same_fit;
using rich_pbc::labs;
using rich_pbc::people;

void check_against_r(const std::string& wanted, const jh::joint_fit& fit, const std::string& owner = "") {
  INFO(fit.message());
  REQUIRE(fit.converged());
  const table rows = reference("covariates");
  int found = 0;
  for (Eigen::Index row = 0; row < rows.size(); ++row) {
    if (rows.text(row, "case") != wanted) continue;
    ++found;
    if (rows.text(row, "name") == "log_likelihood") {
      CHECK(fit.log_likelihood() == within(rows.number(row, "estimate"), 1e-5));
      continue;
    }
    const std::string name = owner + rows.text(row, "name");
    INFO(name);
    CHECK(fit.estimate(name) == within(rows.number(row, "estimate"), 1e-3 * fit.standard_error(name)));
    if (rows.number(row, "se") > 0) CHECK(fit.standard_error(name) == relative(rows.number(row, "se"), 1e-3));
  }
  CHECK(found > 1);
}

TEST_CASE("factors, interactions, weights and strata agree with survreg") {
  check_against_r("factors", jh::fit_joint_model(rich_pbc::subjects().with_weights(rich_pbc::weights()),
                                                 {.covariates = {"oedema", "drug", "age", "oedema:drug"}}));
  check_against_r("strata",
                  jh::fit_joint_model(rich_pbc::subjects(), {.covariates = {"age", "age:female"}, .strata = "female"}));
}

TEST_CASE("histories, varying effects and strata that change agree with a Poisson regression") {
  const jh::subjects patients = rich_pbc::subjects().with_weights(rich_pbc::weights());
  const auto steps = jh::baseline_family::piecewise_constant({3, 6});
  check_against_r("history", jh::fit_joint_model(patients, {.baseline = steps,
                                                            .covariates = {"now", "now:age", "age", "drug"},
                                                            .strata = "female",
                                                            .varying_effects = {{"drug", *steps.functions()}}}));
  check_against_r("changing_strata",
                  jh::fit_joint_model(patients, {.baseline = steps, .covariates = {"age"}, .strata = "now"}));
}

TEST_CASE("histories and covariates of the visits in a marker agree with lme") {
  const jh::joint_model model{
      .marker = {.covariates = {"first", "drug", "now", "seen", "first:drug"}, .time_interactions = {"now"}},
      .event = {.covariates = {}, .links = {}}};
  check_against_r("marker", jh::fit_joint_model(rich_pbc::subjects(), rich_pbc::visits(), model), "bilirubin:");
}

struct both_tables {
  jh::subjects subjects;
  jh::visits visits;
};

/// Every third patient enters late, every tenth has their event in an interval, and two causes compete.
both_tables awkward_study(const std::vector<Eigen::Index>& rows) {
  std::vector<jh::observation<>> seen;
  std::vector<double> cause;
  std::vector<double> age;
  std::vector<std::size_t> visit_ids;
  std::vector<double> times;
  std::vector<double> values;
  const Eigen::ArrayXd ids = labs()["id"];
  for (const Eigen::Index row : rows) {
    const double end = people().number(row, "years");
    cause.push_back(people().number(row, "death") + 2 * people().number(row, "transplant"));
    age.push_back(people().number(row, "age"));
    jh::observation<> outcome{end, cause.back() > 0};
    if (row % 10 == 0 && cause.back() > 0) outcome = jh::interval_censored{0.9 * end, end};
    seen.emplace_back(jh::delayed_entry{row % 3 == 0 ? end / 4 : 0.0, outcome});
    for (Eigen::Index visit = 0; visit < ids.size(); ++visit) {
      if (ids[visit] != static_cast<double>(row + 1)) continue;
      visit_ids.push_back(seen.size() - 1);
      times.push_back(labs().number(visit, "year"));
      values.push_back(std::log(labs().number(visit, "bilirubin")));
    }
  }
  return {jh::subjects::by_cause(rich_pbc::first_rows(std::ssize(rows)), seen, cause, {"death", "transplant"}, age,
                                 {"age"}),
          {visit_ids, times, values}};
}

TEST_CASE("a weight counts as that many rows, with entry, intervals and competing causes") {
  const std::vector<Eigen::Index> once = rich_pbc::first_rows(130);
  std::vector<Eigen::Index> repeated;
  std::vector<double> counts;
  for (const Eigen::Index row : once) {
    counts.push_back(row % 4 == 0 ? 3 : 1);
    repeated.insert(repeated.end(), static_cast<std::size_t>(counts.back()), row);
  }
  const jh::joint_model model{.marker = {.random = jh::polynomial_basis(0)}};
  const both_tables small = awkward_study(once);
  const both_tables large = awkward_study(repeated);
  check_same_fit(jh::fit_joint_model(small.subjects.with_weights(counts), small.visits, model),
                 jh::fit_joint_model(large.subjects, large.visits, model));
}

TEST_CASE("the scale of the weights changes neither the estimates nor the status") {
  const auto fit_with = [](double scale) {
    return jh::fit_joint_model(pbc::subjects().with_weights(scale * rich_pbc::weights()), pbc::visits());
  };
  const jh::joint_fit expected = fit_with(1);
  for (const double scale : {1e-6, 1e4}) {
    INFO(scale);
    const jh::joint_fit fit = fit_with(scale);
    check_same_fit(fit, expected, 1 / std::sqrt(scale));
    CHECK(fit.robust().standard_error("alpha") == relative(expected.robust().standard_error("alpha"), 1e-3));
  }
}

const jh::joint_model everything{
    .marker = {.random = jh::polynomial_basis(0), .covariates = {"oedema", "first", "now"}},
    .event = {.covariates = {"age", "now", "drug"},
              .links = {jh::link::value, jh::link::value.times("drug")},
              .strata = "female",
              .varying_effects = {{"age"}}}};

TEST_CASE("the order of subjects, visits and a history's rows does not matter") {
  const auto scrambled = [](Eigen::Index size) {
    std::vector<Eigen::Index> rows = rich_pbc::first_rows(size);
    for (Eigen::Index& row : rows) row = (row * 101 + 7) % size;
    return rows;
  };
  const std::vector<Eigen::Index> order = scrambled(labs().size());
  const auto shuffled = [&](const char* name) -> Eigen::ArrayXd { return labs()[name](order); };
  const jh::subjects patients = rich_pbc::subjects().with_weights(rich_pbc::weights());
  const jh::subjects others =
      patients.with_factor("now", patients.labels("oedema"), "none")
          .with_history("now", shuffled("id"), shuffled("year"), rich_pbc::as_oedema(shuffled("oedema")))
          .subset(scrambled(patients.size()));
  check_same_fit(jh::fit_joint_model(others, rich_pbc::visits().subset(order), everything),
                 jh::fit_joint_model(patients, rich_pbc::visits(), everything));
}

TEST_CASE("a fit's parameters give its likelihood and its predictions again") {
  const jh::subjects patient = jh::subjects{{"A"}, {2.0}, {0}, {{1}, {50}, {1}}, {"female", "age", "drug"}}
                                   .with_factor("oedema", {"severe"})
                                   .with_history("now", {"A", "A"}, {0, 3}, {"severe", "mild"});
  const jh::visits so_far =
      jh::visits{{"A", "A"}, {0, 1}, {{0.5, 0.9}}, {"bilirubin"}}.with_covariates({{1, 0}}, {"first"});
  const jh::marker_model level{.random = jh::polynomial_basis(0)};
  const jh::link value = jh::link::value;
  for (const jh::joint_model& model :
       {everything, jh::joint_model{level, {.covariates = {"oedema", "drug", "drug:oedema"}}},
        jh::joint_model{level, {.covariates = {}, .strata = "oedema"}},
        jh::joint_model{level, {.covariates = {"now"}, .links = {value, value.times("now")}}},
        jh::joint_model{level, {.covariates = {}, .links = {value, value.times(jh::polynomial_basis(1))}}},
        jh::joint_model{level, {.covariates = {}, .links = {jh::recent_area(value, 2), jh::random_effects_of()}}}}) {
    const jh::joint_fit fit = jh::fit_joint_model(rich_pbc::subjects(), rich_pbc::visits(), model);
    INFO(jh::detail::listed(fit.names()));
    const jh::marginal_likelihood likelihood{rich_pbc::subjects(), rich_pbc::visits(), model};
    CHECK(likelihood.log_likelihood(likelihood.to_vector(fit.parameters())) == within(fit.log_likelihood(), 1e-5));
    const double expected = jh::predict_survival(fit, patient, so_far, {5})(0, 0);
    CHECK(jh::predict_survival(fit.model(), fit.parameters(), patient, so_far, {5})(0, 0) == within(expected, 1e-7));
    CHECK(jh::predict_survival(model, fit.parameters(), patient, so_far, {5})(0, 0) == within(expected, 1e-7));
    CHECK(jh::predict_survival(model, fit.parameters(), patient, {}, {5})(0, 0) ==
          within(jh::predict_survival(fit, patient, {}, {5})(0, 0), 1e-7));
  }
}

TEST_CASE("a stratum or a level without events is named") {
  const Eigen::ArrayXd spared = (people()["death"] == 0 && people()["id"] < 100).cast<double>();
  const jh::subjects patients = pbc::subjects().with_factor("site", spared);
  for (const jh::joint_fit& fit : {jh::fit_joint_model(patients, {.strata = "site"}), jh::fit_joint_model(patients),
                                   jh::fit_joint_model(patients, pbc::visits(), {.event = {.strata = "site"}})}) {
    INFO(fit.message());
    CHECK(fit.status() == jh::fit_status::not_identified);
    REQUIRE(!fit.parameters_at_fault().empty());
    for (const std::string& name : fit.parameters_at_fault()) CHECK(name.find("site=1") != std::string::npos);
  }
}

TEST_CASE("a likelihood-ratio test knows factors, interactions, strata and histories") {
  const jh::subjects& patients = rich_pbc::subjects();
  const auto degrees = [&](const jh::event_model& smaller, const jh::event_model& larger, const jh::subjects& others) {
    return jh::likelihood_ratio_test(jh::fit_joint_model(patients, smaller), jh::fit_joint_model(others, larger))
        .degrees_of_freedom;
  };
  const jh::event_model age{.covariates = {"age"}};
  const jh::event_model oedema{.covariates = {"oedema"}};
  const jh::event_model crossed{.covariates = {"oedema", "drug", "oedema:drug"}};
  CHECK(degrees(age, {.covariates = {"age", "now"}}, patients) == 2);
  CHECK(degrees(age, {.covariates = {"age"}, .varying_effects = {{"age"}}}, patients) == 1);
  CHECK(degrees(oedema, {.covariates = {}, .strata = "oedema"}, patients) == 2);
  CHECK(degrees(oedema, crossed, patients.as_factor("oedema", "severe")) == 3);
  CHECK(degrees(crossed, {.covariates = {"drug", "oedema", "drug:oedema", "age"}}, patients) == 1);
  CHECK_REFUSED(degrees({.covariates = {}, .strata = "female"}, crossed, patients), "strata female");
  CHECK_REFUSED(degrees(oedema, crossed, patients.with_weights(rich_pbc::weights())), "weights");
  CHECK_REFUSED(degrees({.covariates = {"now"}}, {.covariates = {"now", "age"}},
                        patients.with_history("now", {2}, {1}, {"severe"})),
                "not of the same data", "now");

  const jh::subjects scored = pbc::subjects({"age", "drug"}).with_covariate("grade", rich_pbc::at_entry("oedema"));
  const jh::joint_fit by_level = jh::fit_joint_model(scored.as_factor("grade"), {.covariates = {"grade"}});
  CHECK(
      jh::likelihood_ratio_test(jh::fit_joint_model(scored, {.covariates = {"grade"}}), by_level).degrees_of_freedom ==
      1);
  CHECK_REFUSED(jh::likelihood_ratio_test(by_level, jh::fit_joint_model(scored)), "levels of the factor grade");
}

TEST_CASE("a likelihood-ratio test compares the covariates of the visits") {
  const auto fit_to = [](const jh::visits& measured, const std::vector<std::string>& covariates) {
    return jh::fit_joint_model(pbc::subjects(), measured,
                               {{.random = jh::polynomial_basis(0), .covariates = covariates}, {.links = {}}});
  };
  const jh::joint_fit smaller = fit_to(rich_pbc::visits(), {"first"});
  CHECK(jh::likelihood_ratio_test(smaller, fit_to(rich_pbc::visits(), {"first", "seen"})).degrees_of_freedom == 3);
  const jh::visits other = rich_pbc::visits().with_covariates({labs()["oedema"]}, {"first"});
  CHECK_REFUSED(jh::likelihood_ratio_test(smaller, fit_to(other, {"first", "seen"})), "the covariate first");
}

}  // namespace
}  // namespace covariate_fit_tests
