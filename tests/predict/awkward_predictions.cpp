// The predictions, simulations and scores of every kind of joint model: on awkward input, and in any order and unit.
#include "support/tiny_studies.hpp"

namespace awkward_prediction_tests {
namespace {

namespace tiny = tiny_studies;
using Eigen::ArrayXXd;

constexpr int rounds = 6;

/// 0 if every value lies within the limits, so none is NaN.
double strays(const ArrayXXd& values, double lo, double hi) { return (lo <= values && values <= hi).all() ? 0 : 1; }

double strays(const jh::score_estimate& score) {
  return std::isfinite(score.estimate) && score.standard_error >= 0 && score.lower <= score.upper ? 0 : 1;
}

/// The first cause's incidence, the marker, and with start-stop rows the expected count of that cause.
ArrayXXd predictions(const tiny::example& one, const tiny::study& data, double unit) {
  const jh::joint_parameters p = tiny::parameters_of(one, unit);
  const jh::subjects patients = data.patients();
  const jh::visits seen = data.measured().of(patients);
  const std::string& cause = one.model.events[0].name;
  ArrayXXd all = ArrayXXd::Zero(2, 3);
  all.col(0) = jh::predict_incidence(one.model, p, patients, seen, {4 * unit}, cause);
  all.col(1) = jh::predict_marker(one.model, p, patients, seen, {4 * unit}, "a").upper;
  if (data.has_rows()) all.col(2) = jh::predict_events(one.model, p, patients, seen, {4 * unit}, cause);
  return all;
}

/// Twenty subjects with two causes, in the columns time, cause, covariate, weight and risk.
std::array<std::vector<double>, 5> outcomes(draws& draw) {
  std::array<std::vector<double>, 5> c;
  for (int i = 0; i < 20; ++i) {
    c[0].push_back(0.25 * std::ceil(draw.uniform(1, 24)));  // With many ties.
    c[1].push_back(std::array{1, 0, 1, 2}.at(static_cast<std::size_t>(i % 4)));
    c[2].push_back(draw.uniform(-1, 1));
    c[3].push_back(draw.uniform(0.5, 2));
    c[4].push_back(draw.uniform(0.05, 0.95));
  }
  return c;
}

jh::subjects subjects_of(const std::array<std::vector<double>, 5>& c, int first_id = 1) {
  std::vector<int> id(c[0].size());
  std::iota(id.begin(), id.end(), first_id);
  return jh::subjects::by_cause(id, c[0], c[1], {"flare", "death"}, c[2], {"x"}).with_weights(c[3]);
}

TEST_CASE("every model predicts the same with shuffled rows, other ids, and another unit of time") {
  draws draw{51};
  constexpr double unit = 365.25;
  const std::vector all = tiny::examples();
  const std::vector in_days = tiny::examples(unit);
  for (std::size_t k = 0; k < all.size(); ++k) {
    const ArrayXXd expected = predictions(all[k], tiny::study{all[k]}, 1);
    const ArrayXXd found = predictions(in_days[k], tiny::study{in_days[k], unit}.shuffled(draw), unit);
    CAPTURE(all[k].name, expected, found);
    CHECK(expected(1, 0) > 0.01);
    CHECK(strays(found - expected, -1e-7, 1e-7) == 0);
  }
}

TEST_CASE_METHOD(awkward_inputs, "every model's predictions and simulations are numbers or clear errors") {
  draws draw{52};
  for (const tiny::example& one : tiny::examples()) {
    const tiny::study tidy{one};
    const jh::joint_parameters usual = tiny::parameters_of(one);
    const jh::joint_model& model = one.model;
    const std::string& cause = model.events[0].name;
    for (int i = 0; i < rounds; ++i) {
      jh::joint_parameters p = usual;
      const tiny::study data = i % 2 == 0 ? tidy.spoilt(draw) : tidy;
      const std::string change = i % 2 == 0 ? data.change : tiny::spoil(draw, p);
      const double t = perhaps_awkward(draw, 0.15, 3, 5);
      CAPTURE(one.name, change, t);
      const auto tables =
          unless_clearly_refused([&] { return std::pair{data.patients(), data.measured().of(data.patients())}; });
      if (!tables) continue;
      const jh::subjects& patients = tables->first;
      const jh::visits& seen = tables->second;
      check_value("survival", 0, [&] { return strays(jh::predict_survival(model, p, patients, seen, {t}), 0, 1); });
      check_value("incidence", 0,
                  [&] { return strays(jh::predict_incidence(model, p, patients, seen, {t}, cause), 0, 1); });
      check_value("expected value", 0, [&] {
        const jh::prediction_band band = jh::predict_expected_value(model, p, patients, seen, {t}, "a");
        return strays(band.estimate, -inf, inf) + ((band.lower <= band.upper).all() ? 0 : 1);
      });
      if (data.has_rows()) {
        check_value("events", 0,
                    [&] { return strays(jh::predict_events(model, p, patients, seen, {t}, cause), 0, inf); });
      }
      if (one.form == tiny::layout::transitions) {
        check_value("state", 0, [&] { return strays(jh::predict_state(model, p, patients, seen, {t}, "ill"), 0, 1); });
      }
      check_range("simulation", 0, inf, [&] {
        const auto two = [](Eigen::Index /*row*/, double /*t*/, std::mt19937_64& /*engine*/) { return 2.0; };
        const jh::study_design design{.visit_times = {0, 1},
                                      .follow_up = t,
                                      .population = data.people(),
                                      .visit_covariates = {{"trials", two}, {"offset", two}}};
        return jh::simulate_study(model, p, design, 1).visits.values("a").abs().sum();
      });
    }
  }
}

TEST_CASE("scores are the same with shuffled rows, other ids, and another unit of time") {
  draws draw{53};
  const auto given = outcomes(draw);
  auto other = given;
  constexpr double unit = 365.25;
  for (double& t : other[0]) t *= unit;
  for (std::vector<double>& column : other) {
    std::ranges::reverse(column);
    std::rotate(column.begin(), column.begin() + 7, column.end());
  }
  for (const jh::score_options& options : {jh::score_options{}, jh::score_options{.censoring_covariates = {"x"}}}) {
    const auto scores = [&](const auto& c, int first_id, double scale) {
      const jh::subjects people = subjects_of(c, first_id);
      const jh::prediction_scores s = jh::score_predictions(c[4], people, scale, 4 * scale, "flare", options);
      return std::array{
          s.auc, s.brier, s.scaled_brier, s.concordance,
          jh::calibration(c[4], people, scale, 4 * scale, "flare", {.groups = 2, .scoring = options}).slope};
    };
    const std::array expected = scores(given, 1, 1);
    const std::array found = scores(other, -500, unit);
    for (std::size_t k = 0; k < found.size(); ++k) {
      CHECK(found.at(k).estimate == within(expected.at(k).estimate, 1e-9));
      CHECK(found.at(k).standard_error == within(expected.at(k).standard_error, 1e-9));
    }
  }
}

TEST_CASE_METHOD(awkward_inputs, "awkward outcomes and risks give scores or a clear error") {
  draws draw{54};
  for (int i = 0; i < 300; ++i) {
    auto c = outcomes(draw);
    const std::size_t column = draw.among(std::array{0U, 2U, 3U, 4U});
    const auto row = static_cast<std::size_t>(draw.uniform(0, 20));
    const double number = c.at(column)[row] = draw.among(awkward);
    if (column == 3 && tiny::is_vast(number)) continue;  // The sums lose the other weights beside such a one.
    const double landmark = perhaps_awkward(draw, 0.05, 0, 1);
    const double horizon = perhaps_awkward(draw, 0.05, 3, 5);
    jh::score_options options{.level = perhaps_awkward(draw, 0.05, 0.5, 1)};
    if (i % 2 == 1) options.censoring_covariates = {"x"};
    CAPTURE(i, column, row, number, landmark, horizon, options.level);
    const auto people = unless_clearly_refused([&] { return subjects_of(c); });
    if (!people) continue;
    check_value("scores", 0, [&] {
      const jh::prediction_scores s = jh::score_predictions(c[4], *people, landmark, horizon, "flare", options);
      return strays(s.auc) + strays(s.brier) + strays(s.scaled_brier) + strays(s.concordance);
    });
    check_value("roc_curve", 0, [&] {
      const jh::roc_points roc = jh::roc_curve(c[4], *people, landmark, horizon, "flare", options);
      return strays(roc.sensitivity, 0, 1) + strays(roc.specificity, 0, 1);
    });
    check_value("calibration", 0, [&] {
      const jh::calibration_result r =
          jh::calibration(c[4], *people, landmark, horizon, "flare", {.groups = 3, .points = 5, .scoring = options});
      return strays(r.slope) + strays(r.intercept) + strays(r.groups.lower, 0, 1) + strays(r.curve.upper, 0, 1);
    });
    check_value("product limits", 0, [&] {
      const jh::group_options level{.level = options.level};
      return strays(jh::kaplan_meier(*people, {horizon}, level).lower, 0, 1) +
             strays(jh::aalen_johansen(*people, {horizon}, "flare", level).upper, 0, 1);
    });
  }
}

}  // namespace
}  // namespace awkward_prediction_tests
