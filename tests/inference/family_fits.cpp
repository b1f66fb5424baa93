// Fits of markers of other families: against other programs, at their limits, and saved.
#include "pbc.hpp"
#include "support/families.hpp"
#include "support/saved_text.hpp"

namespace family_fits_tests {
namespace {

using namespace families;
using saved_text::forged;
using saved_text::loaded;
using saved_text::text_of;

void check_against_table(const std::string& label, const jh::visits& seen, const jh::joint_model& model) {
  const table rows = pbc::read("pbc_subjects");
  const jh::subjects people = jh::subjects::by_cause(rows["id"], rows["years"], rows["death"], {"death"},
                                                     {rows["drug"], rows["age"]}, {"drug", "age"});
  const jh::joint_fit fit = jh::fit_joint_model(people, seen, model);
  const table exact = reference("pbc_families");
  std::size_t found = 0;
  for (Index row = 0; row < exact.size(); ++row) {
    if (exact.text(row, "fit") != label) continue;
    std::string name = exact.text(row, "name");
    std::replace(name.begin(), name.end(), ';', ',');
    CAPTURE(label, name);
    if (found++ == 0) {
      CHECK(fit.log_likelihood() == within(exact.number(row, "estimate"), 1e-3));
      continue;
    }
    CHECK(fit.estimate(name) == within(exact.number(row, "estimate"), 5e-3 * exact.number(row, "se")));
    CHECK(fit.standard_error(name) == relative(exact.number(row, "se"), 5e-3));
  }
  CHECK(fit.names().size() + 1 == found);
}

TEST_CASE("binary, count and censored markers of the PBC trial reach the exact maxima") {
  const table labs = pbc::read("pbc_labs");
  const jh::visits seen{labs["id"],
                        labs["year"],
                        {labs["bilirubin"].log(), labs["hepatomegaly"], labs["platelets"]},
                        {"bilirubin", "hepatomegaly", "platelets"}};
  check_against_table(
      "binary", seen,
      {.markers = {{.name = "bilirubin"},
                   {.name = "hepatomegaly", .random = jh::polynomial_basis(0), .family = family::bernoulli()}}});
  check_against_table("count", seen, {.markers = {{.name = "platelets", .family = family::poisson()}}});
  check_against_table("detection", seen,
                      {.markers = {{.name = "bilirubin", .family = family::detection_limit(std::log(0.75))}}});
}

/// Sixty subjects, whose events say nothing of their markers.
struct unlinked_study {
  table rows = reference("family_visits");
  Eigen::ArrayXd ids = Eigen::ArrayXd::LinSpaced(60, 1, 60);
  jh::subjects people{ids, 2 + ids / 10, Eigen::ArrayXd::Ones(60)};

  [[nodiscard]] jh::visits seen(const Eigen::ArrayXd& values) const {
    return jh::visits{rows["id"], rows["time"], values}.with_covariates({rows["trials"], rows["log_days"]},
                                                                        {"trials", "log_days"});
  }

  [[nodiscard]] jh::joint_fit fit(const Eigen::ArrayXd& values, const family& chosen,
                                  const jh::fit_options& options = {}) const {
    jh::joint_model model = model_of(chosen);
    model.event.links = {};
    return jh::fit_joint_model(people, seen(values), model, options);
  }
};

TEST_CASE("without links a fit is lme4's by quadrature, and glmmTMB's by Laplace's method") {
  const unlinked_study study;
  const table exact = reference("family_fits");
  const std::vector<std::pair<family, std::string>> cases{{family::bernoulli(), ""},
                                                          {family::probit(), ""},
                                                          {family::binomial("trials"), ""},
                                                          {family::poisson("log_days"), ""},
                                                          {family::negative_binomial("log_days"), "size"},
                                                          {family::gamma(), "shape"},
                                                          {family::beta(), "precision"}};
  for (Index row = 0; row < exact.size(); ++row) {
    const auto& [chosen, dispersion] = nth(cases, row);
    INFO(exact.text(row, "family"));
    const jh::joint_fit fit = study.fit(study.rows[exact.text(row, "family")], chosen,
                                        dispersion.empty() ? jh::fit_options{} : jh::fit_options{jh::laplace});
    const auto check = [&](const std::string& name, const char* column) {
      CHECK(fit.estimate(name) == within(exact.number(row, column), 2e-3 * fit.standard_error(name)));
    };
    check("beta[intercept]", "intercept");
    check("beta[time]", "slope");
    check("var[intercept]", "variance");
    if (!dispersion.empty()) check(dispersion, "dispersion");
    CHECK(fit.standard_error("beta[time]") == relative(exact.number(row, "slope_se"), 2e-3));
  }
}

TEST_CASE("a family that tends to a simpler one, or lacks a level, says so") {
  const unlinked_study study;
  const auto check = [](const jh::joint_fit& fit, jh::fit_status status, const char* words, const char* name) {
    INFO(fit.message());
    CHECK(fit.status() == status);
    CHECK(fit.message().find(words) != std::string::npos);
    CHECK(fit.parameters_at_fault() == std::vector<std::string>{name});
  };
  using enum jh::fit_status;
  const Eigen::ArrayXd by_subject = study.rows["id"].sin();
  const Eigen::ArrayXd flat_noise = draws{1}.array(by_subject.size(), -1, 1);
  check(study.fit((6 + 4 * by_subject + flat_noise).round(), family::negative_binomial()), at_boundary,
        "marker_family::poisson", "size");
  check(study.fit((600 + 400 * by_subject + 9 * flat_noise).round(), family::negative_binomial()), at_boundary,
        "marker_family::poisson", "size");
  check(study.fit(2 * by_subject + flat_noise, family::student_t()), at_boundary, "marker_family::gaussian", "df");
  const Eigen::ArrayXd grades = study.rows["logit"] + study.rows["probit"];
  check(study.fit(grades, family::ordinal({0, 1, 1.5, 2})), not_identified, "never at its level 1.5", "cut[1.5|2]");
  check(study.fit(grades, family::ordinal({0, 1, 2, 3})), not_identified, "never at its level 3", "cut[2|3]");
  check(study.fit(grades, family::ordinal({-1, 0, 1, 2})), not_identified, "never at its level -1", "beta[intercept]");
  check(study.fit(grades, family::detection_limit(3)), not_identified, "within its limits", "sigma");
}

TEST_CASE("a saved model keeps its family") {
  for (const example& one : examples()) {
    INFO(one.name);
    const jh::simulated_study study = simulated(one, 150, 5);
    jh::joint_model model = model_of(one.chosen);
    if (one.name == "logit") model.event.links = {jh::expected_value_of(jh::link::value)};
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model);
    const std::string text = text_of(fit);
    const jh::fitted_model again = loaded(text, one.chosen.kind() == family::type::custom ? model : jh::joint_model{});
    CHECK(text_of(again) == text);
    const jh::subjects patient{{1}, {1.5}, {0}};
    const jh::visits so_far = with_settings({{1, 1, 1}, visit_times, one.values}, Eigen::ArrayXd{{0, 1, 1.4}});
    CHECK(jh::predict_survival(again, patient, so_far, {4})(0, 0) ==
          jh::predict_survival(fit, patient, so_far, {4})(0, 0));
  }
}

TEST_CASE("loading asks for a family of the user's, and refuses another under its name") {
  const unlinked_study study;
  const std::string text = text_of(study.fit(study.rows["gamma"], own_weibull()));
  CHECK(loaded(text, model_of(own_weibull(0.5))).estimate("log_shape") ==
        loaded(text, model_of(own_weibull())).estimate("log_shape"));
  CHECK_REFUSED(loaded(text), "Weibull", "second argument");
  const auto other = [](auto y, auto eta, auto /*p*/) { return -eta - y * exp(-eta); };
  const auto positive = family::support::positive;
  CHECK_REFUSED(loaded(text, model_of(family::of("Weibull", other, {{"log_shape"}}, positive))), "not the one",
                "it gives");
  CHECK_REFUSED(loaded(text, model_of(family::of("Weibull", other, {}, positive))), "other parameters");
  CHECK_REFUSED(loaded(forged(text, "\"custom\"", "\"tweedie\"")), "tweedie", "family");
}

TEST_CASE("loading asks for a curve, a function of its parameters, and a baseline of the user's") {
  const auto model_with = [](double in_curve, double in_link, double in_baseline) {
    const jh::nonlinear_curve curve{[=](const auto& t, const auto& p) { return p[0] + in_curve * exp(p[1]) * t; },
                                    {{"start"}, {"log_slope", -1, false}}};
    const auto weibull = [=](std::span<const double> p) { return jh::weibull<>::from_log_lambda(p[0], in_baseline); };
    return jh::joint_model{
        .marker = {.family = family::poisson("log_days"), .curve = curve},
        .event = {.baseline = jh::baseline_family::of(weibull, {{"level", -2}}),
                  .links = {jh::function_of("", [=](const auto& p) { return in_link * p[0]; }, "start")}}};
  };
  const example one = example_of("poisson");
  const jh::simulated_study study = simulated(one, 100, 4);
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model_with(1, 1, 1));
  const std::string text = text_of(fit);
  const jh::fitted_model again = loaded(text, model_with(1, 1, 1));
  CHECK(text_of(again) == text);
  const jh::subjects patient{{1}, {1.5}, {0}};
  CHECK(jh::predict_survival(again, patient, {}, {4})(0, 0) == jh::predict_survival(fit, patient, {}, {4})(0, 0));
  CHECK_REFUSED(loaded(text), "the curve", "second argument");
  CHECK_REFUSED(loaded(text, model_with(2, 1, 1)), "the curve is not the one");
  CHECK_REFUSED(loaded(text, model_with(1, 2, 1)), "the link", "not the one");
  CHECK_REFUSED(loaded(text, model_with(1, 1, 2)), "the baseline is not the one");
}

TEST_CASE("quantile residuals are standard normal under the true model, and show a wrong one") {
  const auto spread = [](const Eigen::ArrayXd& r) { return std::sqrt(r.square().mean()); };
  for (const example& one : examples()) {
    INFO(one.name);
    const jh::simulated_study study = simulated(one, 300, 2);
    const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model_of(one.chosen));
    Eigen::ArrayXd r = jh::quantile_residuals(fit, study.visits, 1);
    std::sort(r.begin(), r.end());
    const auto n = static_cast<double>(r.size());
    const double distance =
        (r.unaryExpr(&normal_cdf) - Eigen::ArrayXd::LinSpaced(r.size(), 0.5, n - 0.5) / n).abs().maxCoeff();
    CHECK(distance < 1.63 / std::sqrt(n));  // Kolmogorov's test at 1%.
    CHECK(spread(r) == within(1, 3 / std::sqrt(2 * n)));
  }
  const unlinked_study study;
  const Eigen::ArrayXd counts = study.rows["negative_binomial"];
  const jh::joint_fit wrong = study.fit(counts, family::poisson("log_days"));
  const Eigen::ArrayXd r = jh::quantile_residuals(wrong, study.seen(counts), 1);
  CHECK(spread(r) > 1.15);
  CHECK(jh::quantile_residuals(wrong, study.seen(counts).subset({9, 2}), 1)[0] == r[9]);
  CHECK(jh::quantile_residuals(wrong, study.seen(counts), 2)[9] != r[9]);
}

TEST_CASE("a marker's residuals are from its expected value, where it has one") {
  const unlinked_study study;
  const Eigen::ArrayXd y = study.rows["binomial"];
  const jh::joint_fit fit = study.fit(y, family::binomial("trials"));
  const double eta = fit.estimate("beta[intercept]") + fit.estimate("beta[time]");  // Row 6 is subject 2's, at time 1.
  const jh::visit_residuals r = jh::marker_residuals(fit, study.seen(y));
  CHECK(r.population[6] == within(y[6] - study.rows["trials"][6] * logistic(eta), 1e-12));
  CHECK(r.subject[6] ==
        within(y[6] - study.rows["trials"][6] * logistic(eta + fit.random_effects().mean(1, 0)), 1e-12));
  CHECK_REFUSED(jh::standardised_marker_residuals(fit, study.seen(y)), "binomial", "quantile_residuals");
  const Eigen::ArrayXd grades = study.rows["logit"] + study.rows["probit"];
  CHECK_REFUSED(jh::marker_residuals(study.fit(grades, family::ordinal({0, 1, 2})), study.seen(grades)), "ordinal",
                "quantile_residuals");
}

TEST_CASE("a likelihood-ratio test needs nested families, and complete cases need their settings") {
  const unlinked_study study;
  const Eigen::ArrayXd counts = study.rows["negative_binomial"];
  const jh::joint_fit wider = study.fit(counts, family::negative_binomial("log_days"));
  CHECK(jh::likelihood_ratio_test(study.fit(counts, family::poisson("log_days")), wider).p_value < 1e-6);
  CHECK_REFUSED(jh::likelihood_ratio_test(study.fit(counts, family::poisson()), wider), "not nested", "Poisson");
  const Eigen::ArrayXd sizes = study.rows["gamma"];
  const jh::joint_fit heavy = study.fit(sizes, family::student_t());
  CHECK(jh::likelihood_ratio_test(study.fit(sizes, {}), heavy).p_value < 1e-6);
  CHECK_REFUSED(jh::likelihood_ratio_test(study.fit(sizes, family::gamma()), heavy), "not nested", "gamma");

  const jh::subjects patient{{1}, {1.5}, {0}};
  const jh::visits seen = with_settings({{1, 1, 1}, visit_times, {1, 0, 1}}, Eigen::ArrayXd{{0, 1, 1.4}});
  CHECK(jh::complete_cases(patient, seen, model_of(family::poisson("floor"))).visits.size() == 2);
  CHECK(jh::complete_cases(patient, seen, model_of(family::binomial("floor"))).visits.size() == 2);
  CHECK(jh::complete_cases(patient, seen, model_of(family::detection_limit("floor"))).visits.size() == 3);
}

}  // namespace
}  // namespace family_fits_tests
