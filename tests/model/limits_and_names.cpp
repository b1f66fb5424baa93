// What a model of several markers and causes refuses, and its parameters by name.
#include "support/several.hpp"

namespace limits_and_names_tests {
namespace {

using several::name_list;

jh::marginal_likelihood likelihood_of(const jh::joint_model& model) {
  const several::people few{several::sample().begin(), several::sample().begin() + 12};
  return {several::subjects_of(few, several::causes), several::visits_of(few, several::markers), model};
}

/// One subject, seen once.
jh::marginal_likelihood panel_of(int markers) {
  name_list names;
  for (int k = 0; k < markers; ++k) names.push_back("m" + std::to_string(k));
  const std::vector<std::vector<double>> values(names.size(), {0.5});
  return {jh::subjects{{1}, {2.0}, {1}},
          jh::visits{{1}, {0.0}, values, names},
          {.covariance = jh::covariance_structure::diagonal()}};
}

oracle::by_name truth_with(const std::string& name, double value, const std::string& without = {}) {
  oracle::by_name values = several::truth();
  values.erase(without);
  values[name] = value;
  return values;
}

TEST_CASE("any number of dimensions is integrated") {
  CHECK(likelihood_of({}).size() == 12 + 6 + 10);
  CHECK(likelihood_of({.marker = {.random = jh::polynomial_basis(2)}}).size() == 12 + 6 + 21);
}

TEST_CASE("there are at most 128 random effects") {
  const jh::marginal_likelihood largest = panel_of(64);
  REQUIRE(largest.size() == 2 + 64 + 3 * 64 + 128);
  // At 0 the hazard is 1, D is 0, and each value is standard normal.
  CHECK(largest.log_likelihood(Eigen::VectorXd::Zero(largest.size())) ==
        within(-2 - 32 * (0.25 + std::log(2 * std::numbers::pi)), 1e-10));
  CHECK_REFUSED(panel_of(65), "at most 128", "130");
}

TEST_CASE("a rank is refused that D cannot have") {
  CHECK_REFUSED(jh::covariance_structure::low_rank(0), "rank", "0");
  CHECK_REFUSED(likelihood_of({.covariance = jh::covariance_structure::low_rank(2)}), "rank of 2", "4 random effects");
}

TEST_CASE("an unknown name is refused, with the names that are known") {
  CHECK_REFUSED(likelihood_of({.markers = {{.name = "a"}, {.name = "c"}}}), "marker \"c\"", "a, b");
  CHECK_REFUSED(likelihood_of({.events = {{.name = "Death"}}}), "cause \"Death\"", "death, dropout");
  CHECK_REFUSED(likelihood_of({.event = {.links = {jh::slope_of("c")}}}), "marker \"c\"", "a, b");
  CHECK_REFUSED(likelihood_of({.event = {.links = {"b"}}, .markers = {{.name = "a"}}}), "marker \"b\"");
  CHECK_REFUSED(likelihood_of({.events = {{.name = "dropout", .covariates = {"age"}}}}), "covariate \"age\"", "x, w");
  CHECK_REFUSED(likelihood_of({.marker = {.time_interactions = {"age"}}}), "covariate \"age\"");
}

TEST_CASE("a repeated or missing name is refused") {
  CHECK_REFUSED(likelihood_of({.markers = {{.name = "a"}, {.name = "a"}}}), "marker", "\"a\"", "repeated");
  CHECK_REFUSED(likelihood_of({.markers = {{.name = "a"}, {}}}), "each marker needs a name");
  CHECK_REFUSED(likelihood_of({.events = {{.name = "death"}, {.name = "death"}}}), "cause", "\"death\"", "repeated");
  CHECK_REFUSED(likelihood_of({.event = {.links = {"a", jh::link::value}}}), "death:alpha[a]", "repeated");
  const jh::visits one{{1}, {0.0}, {{0.5}}, {"a"}};
  CHECK_REFUSED(jh::visits::combine({one, one}), "\"a\"", "repeated");
  CHECK_REFUSED(jh::visits::combine({one, jh::visits{{1}, {0.0}, {0.5}}}), "each marker needs a name");
  CHECK_REFUSED(jh::subjects::by_cause({1}, {2.0}, {1}, {"death", "death"}), "\"death\"", "repeated");
}

TEST_CASE("a code for a cause is refused unless the causes are named") {
  CHECK_REFUSED((jh::subjects{{7, 8}, {1.0, 2.0}, {1, 2}}), "event must be 0", "got 2", "8");
  CHECK_REFUSED(jh::subjects::by_cause({7, 8}, {1.0, 2.0}, {1, 3}, several::causes), "from 1 to 2", "got 3", "8");
  CHECK_REFUSED(jh::subjects::by_cause({7, 8}, {1.0, 2.0}, {1.5, 0.0}, several::causes), "got 1.5", "7");
  CHECK_REFUSED(jh::subjects::between_by_cause({7, 8}, {1.0, 2.0}, {2.0, inf}, {1, 2}, several::causes),
                "cause must be 0", "8");
  CHECK_REFUSED(jh::subjects::between_by_cause({7, 8}, {1.0, 2.0}, {2.0, inf}, {0, 0}, several::causes),
                "cause must be 0", "7");
}

TEST_CASE("a step that a fit cannot take is refused") {
  const jh::link squared = jh::transformed("a", [](double m) { return m * m; }, "squared");
  CHECK_REFUSED(jh::slope_of(squared), "must come last", "alpha_squared");
  CHECK_REFUSED(jh::lagged("a", -1), "lag", "-1");
}

TEST_CASE("parameters by name come back as they were given") {
  jh::joint_model model = several::model();
  model.correlated_errors = true;
  const jh::marginal_likelihood likelihood = likelihood_of(model);
  const oracle::by_name given = truth_with("error_cor[a,b]", -0.6);
  const Eigen::VectorXd theta = likelihood.to_vector(jh::joint_parameters{.named = given});
  const jh::joint_parameters back = likelihood.to_parameters(theta);
  CHECK(back.named.size() == given.size());
  for (const auto& [name, value] : given) CHECK(back.named.at(name) == relative(value, 1e-13));

  const auto check_same = [&](const jh::joint_parameters& other) {
    const Eigen::VectorXd found = likelihood.to_vector(other);
    for (Eigen::Index k = 0; k < theta.size(); ++k) CHECK(found[k] == within(theta[k], 1e-14));
  };
  jh::joint_parameters swapped{.named = truth_with("cov[b:intercept,a:time]", 0.02, "cov[a:time,b:intercept]")};
  swapped.named["error_cor[b,a]"] = -0.6;
  check_same(swapped);

  jh::joint_parameters with_matrix{.D = several::brute_force(given).effects_covariance(), .named = given};
  std::erase_if(with_matrix.named,
                [](const auto& one) { return one.first.starts_with("var") || one.first.starts_with("cov"); });
  check_same(with_matrix);
  with_matrix.D.reverseInPlace();
  with_matrix.D_names = {"b:intercept", "a:time", "a:intercept"};
  check_same(with_matrix);

  CHECK_REFUSED(likelihood.to_vector(jh::joint_parameters{.named = truth_with("error_cor[a,b]", 1.2)}), "correlations");
}

TEST_CASE("parameters by name are refused unless they are the model's, once each") {
  const jh::marginal_likelihood likelihood = likelihood_of(several::model());
  const auto read = [&](const oracle::by_name& values) {
    return likelihood.to_vector(jh::joint_parameters{.named = values});
  };
  CHECK_REFUSED(read(truth_with("dropout:alpha[a]", 1)), "no parameter \"dropout:alpha[a]\"");
  CHECK_REFUSED(read(truth_with("a:sigma", 1, "b:sigma")), "no value for b:sigma");
  CHECK_REFUSED(read(truth_with("cov[a:time,a:intercept]", 0)), "twice");
  CHECK_REFUSED(read(truth_with("b:sigma", -1)), "b:sigma", "-1");
  CHECK_REFUSED(read(truth_with("death:alpha[b]", not_a_number)), "death:alpha[b]");
  CHECK_REFUSED(read(truth_with("cov[a:intercept,a:time]", 0.5)), "positive semi-definite");
  CHECK_REFUSED(read({}), "`named`", "dropout:growth");

  jh::joint_model independent = several::model();
  independent.covariance = jh::covariance_structure::independent_markers();
  jh::joint_parameters dense{.D = several::brute_force(several::truth()).effects_covariance(),
                             .named = several::truth()};
  std::erase_if(dense.named,
                [](const auto& one) { return one.first.starts_with("var") || one.first.starts_with("cov"); });
  CHECK_REFUSED(likelihood_of(independent).to_vector(dense), "must be 0 between", "b:intercept", "a:intercept");
}

}  // namespace
}  // namespace limits_and_names_tests
