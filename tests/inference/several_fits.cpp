// Fits of several markers and causes: against exact maxima, and under changes that must not matter.
#include "pbc.hpp"
#include "support/several.hpp"

namespace several_fits_tests {
namespace {

using several::has;
using several::Index;
using structure = jh::covariance_structure;

void check_against_table(const jh::joint_fit& fit, const std::string& label) {
  const table exact = reference("pbc_several");
  std::size_t parameters = 0;
  for (Index row = 0; row < exact.size(); ++row) {
    if (exact.text(row, "fit") != label) continue;
    std::string name = exact.text(row, "name");
    std::replace(name.begin(), name.end(), ';', ',');
    CAPTURE(name);
    if (name == "log_likelihood") {
      CHECK(fit.log_likelihood() == within(exact.number(row, "estimate"), 1e-4));
      continue;
    }
    CHECK(fit.estimate(name) == within(exact.number(row, "estimate"), 1e-3 * exact.number(row, "se")));
    CHECK(fit.standard_error(name) == relative(exact.number(row, "se"), 2e-3));
    ++parameters;
  }
  CHECK(fit.names().size() == parameters);
}

/// A covariance may name its pair in either order.
std::string name_in(const jh::joint_fit& fit, const std::string& name) {
  if (std::find(fit.names().begin(), fit.names().end(), name) != fit.names().end()) return name;
  const auto comma = name.find(',');
  return "cov[" + name.substr(comma + 1, name.size() - comma - 2) + "," + name.substr(4, comma - 4) + "]";
}

void check_same_fit(const jh::joint_fit& fit) {
  const jh::joint_fit& usual = several::fit();
  CHECK(fit.log_likelihood() == within(usual.log_likelihood(), 1e-6));
  for (const std::string& name : usual.names()) {
    CAPTURE(name);
    CHECK(fit.estimate(name_in(fit, name)) == within(usual.estimate(name), 1e-3 * usual.standard_error(name)));
    CHECK(fit.standard_error(name_in(fit, name)) == relative(usual.standard_error(name), 2e-3));
  }
}

jh::joint_fit fit_with(structure covariance, bool correlated_errors = false) {
  jh::joint_model model = several::model();
  model.covariance = covariance;
  model.correlated_errors = correlated_errors;
  return several::fit_of(several::sample(), model);
}

/// The inverse covariance must be the curvature of the likelihood in the parameters as they are reported.
void check_is_maximum(const jh::joint_fit& fit, const several::people& all = several::sample()) {
  INFO(fit.message());
  REQUIRE(fit.converged());
  const jh::marginal_likelihood likelihood{fit.data(), several::visits_of(all, several::markers), fit.model()};
  CHECK(likelihood.log_likelihood(likelihood.to_vector(fit.estimates())) == within(fit.log_likelihood(), 1e-5));
  constexpr double step = 0.1;  // In standard errors, along a column of the covariance.
  for (Index k = fit.estimates().size() - 1; k >= 0; k -= 3) {
    CAPTURE(nth(fit.names(), k));
    const auto fall = [&](double by) {
      jh::estimate_vector moved = fit.estimates();
      for (Index j = 0; j < moved.size(); ++j)
        moved[j] += by * fit.covariance()(j, k) / std::sqrt(fit.covariance()(k, k));
      return fit.log_likelihood() - likelihood.log_likelihood(likelihood.to_vector(moved));
    };
    const double above = fall(step);
    const double below = fall(-step);
    CHECK(above + below == relative(step * step, 1e-2));
    CHECK(above - below == within(0, 1e-3));
  }
}

TEST_CASE("PBC with three markers and two causes has the exact maximum, and its incidences") {
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects_by_cause(), pbc::markers());
  check_against_table(fit, "three_by_two");

  const table exact = reference("pbc_incidence");
  const jh::visits all = pbc::markers();
  const std::vector<Index> owners = all.rows_in(fit.data());
  for (Index row = 0; row < exact.size(); ++row) {
    const Index subject = fit.data().row_of(std::stoi(exact.text(row, "id")));
    CAPTURE(subject, exact.number(row, "horizon"));
    std::vector<double> times;
    std::vector<std::vector<double>> values(3);
    for (Index i = 0; i < all.size(); ++i) {
      if (nth(owners, i) != subject || all.times()[i] > exact.number(row, "landmark")) continue;
      times.push_back(all.times()[i]);
      for (std::size_t k = 0; k < values.size(); ++k) values[k].push_back(all.values(all.names()[k])[i]);
    }
    const Eigen::MatrixXd covariates = fit.data().covariates().row(subject);
    const jh::subjects patient{{1}, {exact.number(row, "landmark")}, {0}, covariates, {"drug", "age"}};
    const jh::visits so_far{std::vector<int>(times.size(), 1), times, values, all.names()};
    for (const char* cause : {"death", "transplant"}) {
      CHECK(jh::predict_incidence(fit, patient, so_far, {exact.number(row, "horizon")}, cause)(0, 0) ==
            within(exact.number(row, cause), 2e-4));
    }
  }
}

TEST_CASE("PBC with gaps, three links and a marker left out has the exact maximum") {
  const jh::joint_model model{
      .markers = {{.name = "bilirubin"}, {.name = "cholesterol"}},
      .events = {
          {.name = "death", .links = {"bilirubin", jh::slope_of("bilirubin"), jh::time_average("cholesterol")}}}};
  const jh::joint_fit fit =
      jh::fit_joint_model(pbc::subjects({"drug", "age"}), pbc::markers({"cholesterol", "albumin", "bilirubin"}), model);
  check_against_table(fit, "gaps_and_links");
  const std::string text = several::printed(fit);
  INFO(text);
  CHECK(has(text, "bilirubin: 1945 values used, 0 missing"));
  CHECK(has(text, "cholesterol: 1124 values used, 821 missing"));
  CHECK_FALSE(has(text, "albumin"));
}

TEST_CASE("a fit of several markers and causes finds the truth") {
  const jh::joint_fit& fit = several::fit();
  check_is_maximum(fit);
  for (const auto& [name, value] : several::truth()) {
    CAPTURE(name);
    CHECK(fit.estimate(name) == within(value, 3.5 * fit.standard_error(name)));
  }
  CHECK(fit.effect_names() == several::name_list{"a:intercept", "a:time", "b:intercept"});
}

TEST_CASE("the order of rows, columns, markers and causes does not change a fit") {
  several::people all = several::sample();
  std::reverse(all.begin(), all.end());
  for (oracle::person& one : all) {
    std::reverse(one.visits.begin(), one.visits.end());
    if (one.cause > 0) one.cause = 3 - one.cause;
  }
  const jh::visits grouped = several::visits_of(all, several::markers);
  const Eigen::ArrayXd a = grouped.values("a");
  const Eigen::ArrayXd b = grouped.values("b");
  std::vector<std::vector<double>> columns(2);
  std::vector<int> ids;
  std::vector<double> times;
  for (Index first = 0; first < 7; ++first) {
    for (Index i = first; i < grouped.size(); i += 7) {
      ids.push_back(std::stoi(grouped.id(i)));
      times.push_back(grouped.times()[i]);
      columns[0].push_back(b[i]);
      columns[1].push_back(a[i]);
    }
  }
  jh::joint_model model = several::model();
  std::swap(model.markers[0], model.markers[1]);
  check_same_fit(
      jh::fit_joint_model(several::subjects_of(all, {"dropout", "death"}), {ids, times, columns, {"b", "a"}}, model));
}

TEST_CASE("markers in separate tables give the fit of one table") {
  several::people measured_b = several::sample();
  for (oracle::person& one : measured_b)
    std::erase_if(one.visits, [](const oracle::visit& at) { return !at.values.contains("b"); });
  const jh::visits apart =
      jh::visits::combine({several::visits_of(measured_b, {"b"}), several::visits_of(several::sample(), {"a"})});
  const jh::joint_fit fit = jh::fit_joint_model(several::fit().data(), apart, several::model());
  check_same_fit(fit);
}

TEST_CASE("the correlations of markers that never share a row are named as the fault") {
  const jh::visits apart = jh::visits::combine({pbc::markers({"bilirubin"}), pbc::markers({"albumin", "ast"})});
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects(), apart, {.correlated_errors = true});
  CHECK(fit.status() == jh::fit_status::not_identified);
  CHECK(fit.parameters_at_fault() == several::name_list{"error_cor[bilirubin,albumin]", "error_cor[bilirubin,ast]"});
  CHECK(has(fit.message(), "no row of the visits has both"));
}

TEST_CASE("other units rescale a fit of several markers and causes") {
  constexpr double day = 365.25;
  constexpr double a_unit = 1e6;
  constexpr double b_unit = 1e-4;
  several::people all = several::sample();
  double log_jacobian = 0;
  for (oracle::person& one : all) {
    one.upper = one.lower *= day;
    log_jacobian += one.cause > 0 ? std::log(day) : 0;
    for (oracle::visit& at : one.visits) {
      at.time *= day;
      for (auto& [name, y] : at.values) {
        y = name == "a" ? y * a_unit : (y + 1000) * b_unit;
        log_jacobian += std::log(name == "a" ? a_unit : b_unit);
      }
    }
  }
  const jh::joint_fit& usual = several::fit();
  const jh::joint_fit fit = several::fit_of(all);
  CHECK(fit.log_likelihood() + log_jacobian == within(usual.log_likelihood(), 1e-5));
  for (const auto& [name, factor] : oracle::by_name{{"death:log_rho", 1},
                                                    {"death:alpha[a]", 1 / a_unit},
                                                    {"dropout:alpha[b]", 1 / b_unit},
                                                    {"dropout:growth", 1 / day},
                                                    {"a:beta[time]", a_unit / day},
                                                    {"b:sigma", b_unit},
                                                    {"cov[a:time,b:intercept]", a_unit * b_unit / day}}) {
    CAPTURE(name);
    CHECK(fit.estimate(name) / factor == within(usual.estimate(name), 1e-3 * usual.standard_error(name)));
    CHECK(fit.standard_error(name) / factor == relative(usual.standard_error(name), 2e-3));
  }
}

TEST_CASE("threads do not change a fit of several markers and causes") {
  const jh::joint_fit fit = several::fit_of(several::sample(), several::model(), {.threads = {3}});
  CHECK(fit.log_likelihood() == several::fit().log_likelihood());
  CHECK(fit.parameters().named == several::fit().parameters().named);
}

TEST_CASE("without links and with independent markers, a fit falls into its parts") {
  const several::people& all = several::sample();
  const jh::joint_model model{.event = {.links = {}}, .covariance = structure::independent_markers()};
  const jh::subjects people = several::subjects_of(all, several::causes);
  const auto log_likelihood_of = [&](const several::name_list& markers) {
    return jh::fit_joint_model(people, several::visits_of(all, markers), model).accept_boundary().log_likelihood();
  };
  const double events = jh::fit_joint_model(people).log_likelihood();
  CHECK(log_likelihood_of({"a", "b"}) + events == within(log_likelihood_of({"a"}) + log_likelihood_of({"b"}), 1e-5));

  double by_cause = 0;
  for (const int cause : {1, 2}) {
    several::people censored = all;
    for (oracle::person& one : censored) one.cause = one.cause == cause ? 1 : 0;
    by_cause += jh::fit_joint_model(several::subjects_of(censored, {"one"})).log_likelihood();
  }
  CHECK(events == within(by_cause, 1e-6));
}

TEST_CASE("likelihood-ratio tests compare the structures of D and of the errors") {
  const jh::joint_fit diagonal = fit_with(structure::diagonal());
  const jh::joint_fit independent = fit_with(structure::independent_markers());
  const jh::joint_fit correlated = fit_with(structure::unstructured(), true);
  const jh::joint_fit& full = several::fit();
  for (const jh::joint_fit* fit : {&diagonal, &independent, &correlated}) check_is_maximum(*fit);
  CHECK(independent.effects_covariance()(0, 2) == 0);
  CHECK(independent.effects_covariance()(0, 1) == relative(independent.estimate("cov[a:intercept,a:time]"), 1e-12));

  const jh::likelihood_ratio between = jh::likelihood_ratio_test(independent, full);
  CHECK(between.statistic == 2 * (full.log_likelihood() - independent.log_likelihood()));
  CHECK(between.degrees_of_freedom == 2);
  CHECK(between.p_value == relative(std::exp(-between.statistic / 2), 1e-10));
  CHECK(between.p_value < 0.01);
  CHECK(jh::likelihood_ratio_test(diagonal, independent).degrees_of_freedom == 1);
  CHECK(jh::likelihood_ratio_test(diagonal, correlated).degrees_of_freedom == 4);
  const double z = correlated.estimate("error_cor[a,b]") / correlated.standard_error("error_cor[a,b]");
  CHECK(jh::likelihood_ratio_test(full, correlated).statistic == within(z * z, 0.05));

  CHECK_REFUSED(jh::likelihood_ratio_test(full, independent), "smaller", "23", "21");
  CHECK_REFUSED(jh::likelihood_ratio_test(fit_with(structure::diagonal(), true), full), "not nested", "errors");
  CHECK_REFUSED(jh::likelihood_ratio_test(independent,
                                          [] {
                                            jh::joint_model model = several::model();
                                            model.covariance = structure::diagonal();
                                            model.events[1].covariates = {"w", "x"};
                                            model.correlated_errors = true;
                                            return several::fit_of(several::sample(), model);
                                          }()),
                "not nested", "covariances");
}

TEST_CASE("a likelihood-ratio test of a link keeps to its cause and its marker") {
  const auto fit_of_links = [](std::vector<jh::link> death, std::vector<jh::link> dropout) {
    jh::joint_model model = several::model();
    model.events[0].links = std::move(death);
    model.events[1].links = std::move(dropout);
    return several::fit_of(several::sample(), model);
  };
  CHECK(jh::likelihood_ratio_test(fit_of_links({"a"}, {}), several::fit()).degrees_of_freedom == 2);
  CHECK_REFUSED(jh::likelihood_ratio_test(fit_of_links({}, {"a"}), several::fit()), "not nested", "alpha[a]",
                "dropout");
  const jh::joint_fit only_a = several::fit_of(several::sample(), {.markers = {{.name = "a"}}});
  CHECK_REFUSED(jh::likelihood_ratio_test(only_a, several::fit()), "not of the same data", "markers");
}

TEST_CASE("a D of low rank and correlated errors are recovered") {
  const jh::joint_model model{.event = {.covariates = {}},
                              .markers = {{.name = "a"}, {.name = "b"}},
                              .covariance = structure::low_rank(1),
                              .correlated_errors = true};
  oracle::by_name truth{
      {"log_lambda", -2.5}, {"log_rho", 0.1}, {"alpha[a]", 0.5}, {"alpha[b]", -0.3}, {"error_cor[a,b]", 0.7}};
  for (const std::string& name : several::markers) {
    const double sign = name == "a" ? 1 : -1;
    truth.insert({{name + ":beta[intercept]", 0.2},
                  {name + ":beta[time]", 0.1},
                  {name + ":sigma", 0.3},
                  {"specific_var[" + name + ":intercept]", 0.3},
                  {"specific_var[" + name + ":time]", 0.03},
                  {"loading[" + name + ":intercept,1]", 0.6 * sign},
                  {"loading[" + name + ":time,1]", 0.15}});
  }
  const jh::simulated_study study = jh::simulate_study(model, {.named = truth}, several::design_for(400), 2);
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model);
  check_is_maximum(fit, several::people_of(study));
  for (const auto& [name, value] : truth) {
    CAPTURE(name);
    CHECK(fit.estimate(name) == within(value, 3.5 * fit.standard_error(name)));
  }
  const oracle::joint_model plain{{{"a"}, {"b"}}, {}, {}, fit.parameters().named};
  CHECK((fit.effects_covariance() - plain.effects_covariance()).norm() < 1e-12);

  const jh::interval_estimate range = fit.interval("error_cor[a,b]");
  CHECK(std::atanh(range.upper) - std::atanh(range.lower) ==
        relative(2 * 1.959964 * fit.standard_error("error_cor[a,b]") / (1 - range.estimate * range.estimate), 1e-6));

  jh::joint_model other = model;
  other.covariance = structure::unstructured();
  CHECK(jh::likelihood_ratio_test(fit, jh::fit_joint_model(study.subjects, study.visits, other)).degrees_of_freedom ==
        2);
}

TEST_CASE("a random slope that is not there ends at a boundary, under every structure") {
  jh::joint_model model = several::model();
  model.markers[1].random = jh::polynomial_basis(1);
  const jh::visits measured = several::visits_of(several::sample(), several::markers);
  for (const structure form : {structure::unstructured(), structure::independent_markers(), structure::diagonal()}) {
    CAPTURE(form.kind());
    model.covariance = form;
    const jh::joint_fit fit = jh::fit_joint_model(several::fit().data(), measured, model).accept_boundary();
    CHECK(fit.status() == jh::fit_status::at_boundary);
    CHECK(has(fit.message(), "var[b:time]"));
    CHECK(fit.log_likelihood() > fit_with(form).log_likelihood() - 1e-4);
    const jh::marginal_likelihood likelihood{fit.data(), measured, model};
    CHECK(likelihood.log_likelihood(likelihood.to_vector(fit.estimates())) == within(fit.log_likelihood(), 1e-5));
  }
}

TEST_CASE("a cause without events, or a marker without values, is named as the fault") {
  several::people all = several::sample();
  std::string culprit;
  SECTION("a cause") {
    culprit = "dropout:";
    for (oracle::person& one : all) one.cause %= 2;
  }
  SECTION("a marker") {
    culprit = "b";
    for (oracle::person& one : all) {
      for (oracle::visit& at : one.visits) at.values.erase("b");
    }
  }
  const jh::joint_fit fit = several::fit_of(all);
  INFO(several::printed(fit));
  CHECK(fit.status() == jh::fit_status::not_identified);
  CHECK(fit.parameters_at_fault().size() == (culprit == "b" ? 9 : 4));
  for (const std::string& name : fit.parameters_at_fault()) {
    CHECK((culprit == "b" ? has(name, "b:") || has(name, "[b]") : name.starts_with(culprit)));
  }
  CHECK(has(several::printed(fit), culprit == "b" ? "b: 0 values used" : "dropout: 0 events"));
  CHECK_FAILS_WITH(jh::fit_error, fit.estimate("death:alpha[a]"), culprit == "b" ? "b:sigma" : "no events");
}

TEST_CASE("a covariate that rules out one cause is the only fault") {
  several::people all = several::sample();
  for (oracle::person& one : all) one.cause = one.cause == 1 && one.covariates.at("x") == 1 ? 0 : one.cause;
  const jh::joint_fit fit = several::fit_of(all);
  CHECK(fit.status() == jh::fit_status::not_identified);
  CHECK(fit.parameters_at_fault() == several::name_list{"death:gamma[x]"});
}

TEST_CASE("the summary counts each cause's events and each marker's values") {
  std::array<int, 3> outcomes{};
  int visits = 0;
  int with_b = 0;
  for (const oracle::person& one : several::sample()) {
    ++nth(outcomes, one.cause);
    for (const oracle::visit& at : one.visits) {
      ++visits;
      with_b += at.values.contains("b") ? 1 : 0;
    }
  }
  const std::string text = several::printed(several::fit());
  INFO(text);
  using std::to_string;
  CHECK(has(text, "300 subjects, " + to_string(300 - outcomes[0]) + " events, " + to_string(visits) + " visits"));
  CHECK(has(text, "death: " + to_string(outcomes[1]) + " events"));
  CHECK(has(text, "dropout: " + to_string(outcomes[2]) + " events"));
  CHECK(has(text, "a: " + to_string(visits) + " values used, 0 missing"));
  CHECK(has(text, "b: " + to_string(with_b) + " values used, " + to_string(visits - with_b) + " missing"));
  for (const std::string& name : several::fit().names()) {
    CAPTURE(name);
    const auto place = text.find("  " + name + " ");
    REQUIRE(place != std::string::npos);
    CHECK(std::stod(text.substr(place + name.size() + 2)) == relative(several::fit().estimate(name), 1e-3));
  }
}

}  // namespace
}  // namespace several_fits_tests
