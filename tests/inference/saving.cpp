// A saved model comes back whole.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <locale>
#include <sstream>
#include <string>
#include <vector>

#include "support/saved_study.hpp"
#include "support/saved_text.hpp"
#include "support/several.hpp"
#include "support/studies.hpp"

namespace saving_tests {

using namespace saved_study;
using namespace saved_text;

template <class Array>
std::vector<double> entries(const Array& values) {
  return {values.data(), values.data() + values.size()};
}

void check_same(const jh::prediction_band& a, const jh::prediction_band& b) {
  CHECK(entries(a.estimate) == entries(b.estimate));
  CHECK(entries(a.lower) == entries(b.lower));
  CHECK(entries(a.upper) == entries(b.upper));
}

jh::fitted_model checked_round_trip(const jh::fitted_model& fit, const jh::subjects& patient,
                                    const jh::visits& so_far) {
  const std::string text = text_of(fit);
  jh::fitted_model copy = loaded(text, fit.model());
  CHECK(copy.names() == fit.names());
  CHECK(copy.clusters() == fit.clusters());
  CHECK(copy.effect_names() == fit.effect_names());
  CHECK(entries(copy.estimates()) == entries(fit.estimates()));
  CHECK(entries(copy.covariance()) == entries(fit.covariance()));
  CHECK(entries(copy.effects_covariance()) == entries(fit.effects_covariance()));
  CHECK(copy.aic() == fit.aic());
  CHECK(copy.bic() == fit.bic());
  check_same(jh::predict_survival_band(copy, patient, so_far, {3, 4.5}),
             jh::predict_survival_band(fit, patient, so_far, {3, 4.5}));
  CHECK(text_of(copy) == text);
  return copy;
}

jh::subjects patient() { return {{"A"}, {2.0}, {0}, {{1}, {50}, {1}, {0.3}}, {"drug", "age", "x", "w"}}; }
jh::visits one_marker() { return {{"A", "A"}, {0, 2}, {0.5, 1.4}}; }
jh::visits two_markers() { return {{"A", "A"}, {0, 2}, {{0.5, 1.4}, {0.1, -0.3}}, several::markers}; }

TEST_CASE("a loaded model predicts to the same bits") {
  const jh::fitted_model copy = checked_round_trip(pbc_fit(), patient(), one_marker());
  check_same(jh::predict_marker(copy, patient(), one_marker(), {3}),
             jh::predict_marker(pbc_fit(), patient(), one_marker(), {3}));

  const jh::fitted_model causes = checked_round_trip(several::fit(), patient(), two_markers());
  check_same(jh::predict_incidence_band(causes, patient(), two_markers(), {4}, "dropout"),
             jh::predict_incidence_band(several::fit(), patient(), two_markers(), {4}, "dropout"));
}

TEST_CASE("each baseline is saved, without a marker") {
  using family = jh::baseline_family;
  for (const family& baseline : {family::weibull(), family::gompertz(), family::piecewise_constant({1.0 / 3, 4}),
                                 family::spline({0, 5, 15}, 2)}) {
    const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects({"drug", "age"}), {.baseline = baseline});
    CHECK(checked_round_trip(fit, patient(), {}).model().event.baseline.kind() == baseline.kind());
  }
}

TEST_CASE("splines, links and structures of the covariance are saved") {
  const jh::basis<> constant = jh::polynomial_basis(0);
  jh::joint_model model{
      .markers =
          {{.name = "a", .mean = jh::bspline_basis({0, 2, 5}, 1), .random = constant, .time_interactions = {"x"}},
           {.name = "b", .random = constant}},
      .events = {{.name = "death", .links = {jh::lagged("a", 0.7), jh::area_under(jh::slope_of("a"))}},
                 {.name = "dropout", .covariates = {}, .links = {jh::time_average("b")}}},
      .correlated_errors = true};
  for (const auto& structure :
       {jh::covariance_structure::diagonal(), jh::covariance_structure::independent_markers()}) {
    model.covariance = structure;
    const jh::joint_fit fit = several::fit_of(several::sample(), model);
    const jh::fitted_model copy = checked_round_trip(fit, patient(), two_markers());
    CHECK(copy.model().covariance.kind() == structure.kind());
    CHECK(copy.model().events[0].links == model.events[0].links);
  }
}

TEST_CASE("loadings are saved, and so is a fit at a boundary") {
  jh::joint_model model = several::model();
  model.covariance = jh::covariance_structure::low_rank(1);
  const jh::joint_fit fit = several::fit_of(several::sample(), model).accept_boundary();
  CHECK(checked_round_trip(fit, patient(), two_markers()).model().covariance.rank() == 1);

  jh::joint_parameters truth = pbc_maximum();
  truth.D = Eigen::MatrixXd{{0, 0}, {0, 0.05}};
  const jh::simulated_study study = plain_study(100, 2, truth);
  const jh::joint_fit singular = jh::fit_joint_model(study.subjects, study.visits);
  REQUIRE(singular.status() == jh::fit_status::at_boundary);
  checked_round_trip(singular.accept_boundary(), patient(), one_marker());
}

TEST_CASE("robust errors are saved") { checked_round_trip(pbc_fit().robust(), patient(), one_marker()); }

TEST_CASE("a penalised baseline, placed knots and named functions are saved") {
  const jh::joint_fit fit = jh::fit_joint_model(
      pbc::subjects({"drug", "age"}), {.baseline = jh::baseline_family::penalised_spline(jh::time_basis::bspline(5))});
  const jh::fitted_model copy = checked_round_trip(fit, patient(), {});
  CHECK(copy.model().event.baseline.is_penalised());
  CHECK(copy.smoothness() == fit.smoothness());

  const jh::time_basis named{jh::step_basis({3}), {"early", "late"}};
  const jh::joint_fit steps = jh::fit_joint_model(pbc::subjects(), {.baseline = jh::baseline_family::spline(named)});
  CHECK(checked_round_trip(steps, patient(), {}).model().event.baseline.functions()->names() == named.names());
}

TEST_CASE("a covariate with a colon in its name does not become an interaction") {
  const table rows = pbc::read("pbc_subjects");
  const std::vector<std::string> names{"drug", "female", "drug:female"};
  const jh::subjects people{rows["id"], rows["years"], rows["death"], pbc::columns(rows, {"drug", "female", "age"}),
                            names};
  checked_round_trip(jh::fit_joint_model(people), {{"A"}, {2.0}, {0}, {{1}, {1}, {50}}, names}, {});
}

TEST_CASE("factors, strata, histories and the further links are saved") {
  const jh::joint_fit fit = rich_fit();
  const jh::fitted_model copy = checked_round_trip(fit, rich_patient(), rich_visits());
  CHECK(copy.model().factors.at(0).levels == fit.model().factors.at(0).levels);
  CHECK(copy.model().changing_covariates == std::vector<std::string>{"late"});
  CHECK(copy.model().visit_covariates == std::vector<std::string>{"first"});
}

TEST_CASE("a ready-made baseline loads without the model, and one of the user's needs it") {
  using family = jh::baseline_family;
  const jh::subjects people = pbc::subjects({"age"});
  const jh::subjects patient{std::vector{1}, std::vector{2}, std::vector{0}, std::vector{50.0}, {"age"}};
  const auto survival = [&](const jh::fitted_model& fit) { return jh::predict_survival(fit, patient, {}, {5})(0, 0); };
  for (const family& baseline :
       {family::log_logistic(), family::log_normal(), family::generalised_gamma(), family::royston_parmar(3)}) {
    const jh::joint_fit fit = jh::fit_joint_model(people, {.baseline = baseline});
    CHECK(survival(loaded(text_of(fit))) == survival(fit));
  }
  const auto exponential = [](std::span<const double> p) { return jh::weibull{std::exp(p[0]), 1.0}; };
  const jh::joint_fit own = jh::fit_joint_model(people, {.baseline = family::of(exponential, {{"log_rate", -3}})});
  CHECK_REFUSED(loaded(text_of(own)), "the baseline");
  CHECK(survival(loaded(text_of(own), own.model())) == survival(own));
}

TEST_CASE("recurrent events and transitions are saved") {
  draws draw{3};
  std::vector<int> id;
  std::vector<double> start;
  std::vector<double> stop;
  std::vector<double> event;
  for (int subject = 0; subject < 80; ++subject) {
    const double rate = draw.log_uniform(0.1, 2);
    for (double t = 0; t < 4; t = stop.back()) {
      id.push_back(subject);
      start.push_back(t);
      stop.push_back(std::min(t - std::log(1 - draw.uniform()) / rate, 4.0));
      event.push_back(stop.back() < 4 ? 1 : 0);
    }
  }
  const jh::joint_fit fit = jh::fit_joint_model(jh::subjects::episodes(id, start, stop, event),
                                                {.frailty = true, .clock = jh::time_scale::gap});
  const jh::event_model cause =
      checked_round_trip(fit, jh::subjects::episodes({1, 1}, {0, 1}, {1, 2}, {1, 0}), {}).model().event;
  CHECK((cause.frailty && cause.recurs && cause.clock == jh::time_scale::gap));

  std::vector<std::string> from;
  std::vector<std::string> to;
  for (std::size_t row = 0; row < id.size(); ++row) {
    from.push_back(start[row] == 0 ? "well" : to.back());
    to.emplace_back(event[row] == 0 ? from.back() : from.back() == "well" ? "ill" : "well");
  }
  const jh::joint_fit states = jh::fit_joint_model(jh::subjects::transitions(id, start, stop, from, to));
  const jh::fitted_model copy = loaded(text_of(states));
  CHECK(text_of(copy) == text_of(states));
  for (const jh::event_model& one : copy.model().events) CHECK(one.from + "->" + one.to == one.name);
  CHECK(copy.model().events.size() == 2);
}

/// The values are those of the fit itself, before it was saved.
TEST_CASE("a file of version 1 still opens, and predicts what it did") {
  const jh::fitted_model kept = loaded(kept_text(), with_tanh());
  const jh::prediction_band band = jh::predict_survival_band(kept, rich_patient(), rich_visits(), {4.5});
  CHECK(band.estimate(0, 0) == relative(0.597378459391, 1e-6));
  CHECK(band.lower(0, 0) == relative(0.496312966815, 1e-6));
  CHECK(band.upper(0, 0) == relative(0.684616266782, 1e-6));
}

TEST_CASE("a transform is asked for again, and another is refused") {
  const auto with = [](double scale, const char* name) {
    const auto f = [scale](double m) {
      if (m > 1e4) throw std::domain_error{"too large"};
      return m < -100 ? not_a_number : std::tanh(m / scale);
    };
    return jh::joint_model{.marker = {.random = jh::polynomial_basis(0)},
                           .event = {.links = {jh::transformed(jh::link::value, f, name)}}};
  };
  const jh::simulated_study study = plain_study(80, 1);
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, with(4, "tanh"));
  checked_round_trip(fit, patient(), one_marker());
  const std::string text = text_of(fit);
  CHECK(loaded(text, with(4 + 1e-14, "tanh")).names() == fit.names());
  CHECK_REFUSED(loaded(text), "\"tanh\"", "second argument", "model.events[0].links[0]");
  CHECK_REFUSED(loaded(text, with(4, "other")), "\"tanh\"", "second argument");
  CHECK_REFUSED(loaded(text, with(4.001, "tanh")), "\"tanh\"", "not the one that was fitted");
}

jh::joint_fit fit_with_covariate(const std::string& name) {
  const table rows = pbc::read("pbc_subjects");
  return jh::fit_joint_model({rows["id"], rows["years"], rows["death"], pbc::columns(rows, {"age"}), {name}});
}

TEST_CASE("any name in UTF-8 is saved, and other bytes are refused") {
  const std::string name = std::string{"\"\\/\r\n\t\x7f \xc3\xa2ge \xe5\xb9\xb4 \xf0\x9f\x99\x82"} + '\0' + "1";
  const std::string text = text_of(fit_with_covariate(name));
  CHECK(loaded(text).model().event.covariates.names == std::vector{name});
  CHECK(jh::detail::parse_json(R"("\u0041\u00e9\u20AC\n\/")").text == "A\xc3\xa9\xe2\x82\xac\n/");
  for (const char* bad : {R"("\ud83d")", R"("\ude42")", R"("\u12g4")", R"("\x")", "01", "1.", "-", "[1,]", "{1:2}"})
    CHECK_THROWS_AS(jh::detail::parse_json(bad), std::invalid_argument);
  CHECK(loaded(edited(text, "\xf0\x9f\x99\x82", "\\ud83d\\ude42")).names() == loaded(text).names());
  for (const char* bytes : {"\xe2ge", "\x80", "\xc3", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf8"}) {
    CHECK_REFUSED(text_of(fit_with_covariate(bytes)), "save", "UTF-8");
  }
  CHECK_REFUSED(text_of(fit_with_covariate(std::string(5000, 'x'))), "save", "4096 bytes");
}

struct decimal_comma : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
  [[nodiscard]] char do_thousands_sep() const override { return '.'; }
  [[nodiscard]] std::string do_grouping() const override { return "\1"; }
};

TEST_CASE("the layout of the text and the state of the stream do not matter") {
  const std::string text = text_of(pbc_fit());
  std::stringstream stream;
  stream.imbue(std::locale{std::locale::classic(), new decimal_comma});
  stream.exceptions(std::ios::failbit | std::ios::badbit | std::ios::eofbit);
  jh::save(pbc_fit(), stream << std::hex << std::setprecision(2) << std::setw(9999));
  CHECK(stream.str() == text);
  CHECK(text_of(jh::load_model(stream)) == text);

  std::string windows = "\xef\xbb\xbf";
  std::string one_line;
  for (const char letter : text) {
    windows += letter == '\n' ? std::string{"\r\n"} : std::string{letter};
    if (letter != '\n') one_line += letter;
  }
  CHECK(text_of(loaded(windows)) == text);
  CHECK(text_of(loaded(one_line)) == text);
  const std::string reordered = edited(edited(text, "\"subjects\": 312,", ""), "{", "{\"subjects\": 3.120E+2,");
  CHECK(text_of(loaded(reordered)) == text);
}

TEST_CASE("an absent field has its default") {
  const std::string text = text_of(pbc_fit());
  CHECK(text_of(loaded(forged(text, "\"clock\": \"calendar\",", ""))) == text);
}

TEST_CASE("a file's size does not grow with the subjects") {
  const auto numbers_in = [](Eigen::Index size) {
    const jh::simulated_study study = plain_study(size, 1);
    const std::string text = text_of(jh::fit_joint_model(study.subjects, study.visits));
    return std::count(text.begin(), text.end(), ',');
  };
  CHECK(numbers_in(100) == numbers_in(200));
}

/// It takes text, and then fails to write it out, as a full disk does.
struct full_disk : std::stringbuf {
  int sync() override { return -1; }
};

TEST_CASE("a failed stream or fit is an error") {
  std::fstream closed;
  CHECK_FAILS_WITH(std::ios_base::failure, jh::save(pbc_fit(), closed), "not saved");
  CHECK_FAILS_WITH(std::ios_base::failure, jh::load_model(closed), "cannot be read");
  full_disk disk;
  std::ostream full{&disk};
  CHECK_FAILS_WITH(std::ios_base::failure, jh::save(pbc_fit(), full), "not saved");

  std::ostringstream out;
  const jh::joint_fit stopped = jh::fit_joint_model(pbc::subjects(), pbc::visits(), {}, {.max_iterations = 0});
  CHECK_FAILS_WITH(jh::fit_error, jh::save(stopped, out), "did not converge");
  CHECK(out.str().empty());
}

}  // namespace saving_tests
