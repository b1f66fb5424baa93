// Landmarks, windows, resampling and averages for fits, against the same steps taken by hand.
#include <jointhaz/jointhaz.hpp>
#include <thread>

#include "pbc.hpp"
#include "support/check.hpp"

namespace validation_tests {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;

struct trial {
  jh::subjects people = pbc::subjects();
  jh::visits seen = pbc::visits();
  jh::joint_fit fit = jh::fit_joint_model(people, seen);
};

const trial& whole() {
  static const trial made;
  return made;
}

std::vector<Index> every(Index stride, Index size) {
  std::vector<Index> rows;
  for (Index row = 0; row < size; row += stride) rows.push_back(row);
  return rows;
}

TEST_CASE("a fit's risks use nothing after the landmark") {
  const auto& [people, seen, fit] = whole();
  const table exact = reference("pbc_prediction");
  const ArrayXXd risks = jh::predict_risks(fit, people, seen, 2, {5});
  Index i = 0;
  for (Index row = 0; row < exact.size(); ++row) {
    if (exact.number(row, "horizon") == 5) CHECK(risks(i++, 0) == within(1 - exact.number(row, "exact"), 1e-4));
  }
  CHECK(i == risks.rows());
  const std::vector<jh::prediction_scores> grid = jh::score_grid(fit, people, seen, {2, 6}, {5, 8});
  REQUIRE(grid.size() == 3);
  CHECK(grid[0].auc.estimate == jh::score_predictions(risks.col(0), people, 2, 5).auc.estimate);
  CHECK(grid[2].brier.estimate == jh::score_grid(fit, people, seen, {6}, jh::after_landmark({2}))[0].brier.estimate);
  CHECK(jh::compare_predictions(fit, seen, fit, seen, people, 2, 5).auc.p_value() == 1);
}

TEST_CASE("identical patients have tied risks, in any order of their visits") {
  const jh::subjects twins{{1, 2, 3}, {9, 3, 4}, {0, 1, 0}, {{1, 1, 1}}, {"drug"}};
  const jh::visits seen{{1, 1, 1, 1, 2, 2, 2, 3, 3, 3},
                        {0.1, 0.7, 1.3, 5.0, 1.3, 0.1, 0.7, 0.7, 1.3, 0.1},
                        {0.1, 0.7, 0.3, 4.0, 0.3, 0.1, 0.7, 0.7, 0.3, 0.1}};
  const ArrayXXd risks = jh::predict_risks(whole().fit, twins, seen, 2, {5});
  CHECK(risks(0, 0) == risks(1, 0));
  CHECK(risks(0, 0) == risks(2, 0));
}

TEST_CASE("windows count from each subject's own landmark") {
  const jh::joint_fit& fit = whole().fit;
  const jh::subjects two{{1, 2}, {9, 1}, {0, 0}, {{1, 0}}, {"drug"}};
  const jh::visits seen{{2, 1, 1}, {0, 0, 8}, {0.5, 0.1, 1.0}};
  const jh::after_landmark windows({3, 0});
  for (Index row = 0; row < 2; ++row) {
    const jh::subjects one = two.subset({row});
    const jh::time_list times{one.seen(0).time() + 3, one.seen(0).time()};
    CHECK(jh::predict_survival_band(fit, two, seen, windows).lower(row, 0) ==
          jh::predict_survival_band(fit, one, seen.of(one), times).lower(0, 0));
    CHECK(jh::predict_incidence(fit, two, seen, windows, "")(row, 0) ==
          jh::predict_incidence(fit, one, seen.of(one), times, "")(0, 0));
    CHECK(jh::predict_marker(fit, two, seen, windows).upper(row, 1) ==
          jh::predict_marker(fit, one, seen.of(one), times).upper(0, 1));
    CHECK(jh::predict_events(fit, two, seen, windows)(row, 0) ==
          jh::predict_events(fit, one, seen.of(one), times)(0, 0));
  }
  const jh::landmark_study then = jh::at_landmark(two, seen, {7, 1});
  CHECK(then.rows == std::vector<Index>{0});
  CHECK(then.visits.size() == 1);
}

TEST_CASE("a landmark cuts start-stop rows and histories") {
  const jh::joint_model model{.event = {.frailty = true, .clock = jh::time_scale::gap, .recurs = true},
                              .has_markers = false};
  const jh::joint_parameters given{
      .named = {{"log_lambda", -1}, {"log_rho", 0.3}, {"gamma[x]", 0.5}, {"var[frailty]", 0.4}}};
  // An event before the landmark, one at it, a gap over it, and a return at it.
  const auto all =
      jh::subjects::episodes({1, 1, 1, 2, 2, 3, 3, 4, 4}, {0, 1, 3, 0, 2, 0, 3, 0, 2}, {1, 3, 6, 2, 5, 1, 4, 1, 4},
                             {1, 0, 1, 1, 0, 0, 1, 1, 1}, {{0, 1, 5, 0, 2, 0, 0, 1, 1}}, {"x"});
  const auto by_hand = jh::subjects::episodes({1, 1, 2, 4, 4}, {0.0, 1.0, 0.0, 0.0, 2 - 1e-11}, {1, 2, 2, 1, 2},
                                              {1, 0, 1, 1, 0}, {{0, 1, 0, 1, 1}}, {"x"})
                           .with_history("x", {1, 2}, {1, 2}, {1, 2});
  const jh::landmark_study then = jh::at_landmark(all, {}, 2);
  REQUIRE(then.rows == std::vector<Index>{0, 1, 3});
  const ArrayXXd found = jh::predict_survival(model, given, then.subjects, {}, {4});
  CHECK((found - jh::predict_survival(model, given, by_hand, {}, {4})).abs().maxCoeff() < 1e-8);
  const jh::prediction_scores scores = jh::score_predictions({0.1, 0.2, 0.3}, all, 2, 4.5);
  CHECK(scores.cases == 1);
  CHECK(scores.controls == 2);
  CHECK_REFUSED(jh::at_landmark(jh::subjects::between({1}, {1}, {3}), {}, 2), "interval-censored", "id 1");
}

TEST_CASE("a transition is scored among those in the state that it leaves") {
  const jh::joint_model model{.events = {{.name = "well->ill"}, {.name = "well->dead"}, {.name = "ill->dead"}},
                              .has_markers = false};
  const jh::joint_parameters truth{.named = {{"well->ill:log_lambda", -1},
                                             {"well->ill:log_rho", 0},
                                             {"well->dead:log_lambda", -2},
                                             {"well->dead:log_rho", 0},
                                             {"ill->dead:log_lambda", -1},
                                             {"ill->dead:log_rho", 0}}};
  const jh::subjects people = jh::simulate_study(model, truth, {.size = 300, .follow_up = 5}, 1).subjects;
  const jh::joint_fit fit = jh::fit_joint_model(people, {}, model);
  const jh::cross_validation held = jh::cross_validate(fit, people, {}, {2}, {4}, "ill->dead", {.folds = 3});
  const Index well = std::ssize(jh::rows_at_risk(people, 2, "well->ill"));
  CHECK(held.scores[0].at_risk + well == jh::at_landmark(people, {}, 2).subjects.size());
  const double risk = 1 - std::exp(-2 * std::exp(-1));
  CHECK(held.scores[0].brier.estimate == within(risk * (1 - risk), 0.02));
  const jh::group_curves ill = jh::aalen_johansen(people, {3}, "well->ill");
  CHECK(jh::average_incidence(fit, people, {3}, "well->ill").estimate(0, 0) == within(ill.estimate(0, 0), 0.03));
}

TEST_CASE("cross-validation holds out each fold, whatever the threads and the order of the rows") {
  const jh::subjects& all = whole().people;
  const jh::joint_fit& fit = whole().fit;
  std::vector<Index> rows = every(2, all.size());
  const jh::subjects people = all.subset(rows);
  const jh::visits seen = whole().seen.of(people);
  const jh::cross_validation found = jh::cross_validate(fit, people, seen, {2}, {6}, {}, {.folds = 3, .seed = 5});
  std::array<std::vector<Index>, 2> parts;
  for (Index row = 0; row < people.size(); ++row) parts[nth(found.folds, row) == 1 ? 1 : 0].push_back(row);
  const jh::subjects rest = people.subset(parts[0]);
  const jh::subjects held = people.subset(parts[1]);
  const ArrayXXd risks = jh::predict_risks(jh::fit_joint_model(rest, seen.of(rest)), held, seen.of(held), 2, {6});
  for (Index i = 0; const Index row : jh::rows_at_risk(held, 2))
    CHECK(found.risks[0][nth(parts[1], row)] == within(risks(i++, 0), 1e-4));

  std::reverse(rows.begin(), rows.end());
  int last = 0;
  bool is_callers = true;
  const auto progress = [&, caller = std::this_thread::get_id()](int done, int /*total*/) {
    is_callers = is_callers && std::this_thread::get_id() == caller;
    last = done;
    return true;
  };
  const jh::cross_validation again = jh::cross_validate(fit, all.subset(rows), seen, {2}, {6}, {},
                                                        {.folds = 3, .seed = 5, .threads = {2}, .progress = progress});
  CHECK(again.scores[0].brier.estimate == within(found.scores[0].brier.estimate, 1e-6));
  CHECK(last == 3);
  CHECK(is_callers);
  CHECK_FAILS_WITH(jh::fit_error,
                   jh::cross_validate(fit, people, seen, {2}, {6}, {}, {.progress = [](int, int) { return false; }}),
                   "cancelled");
}

TEST_CASE("a refit that fails is reported") {
  ArrayXd lone = ArrayXd::Zero(whole().people.size());
  lone[2] = 1;  // Without this patient, who died, it is constant.
  const jh::subjects people = whole().people.with_covariate("lone", lone);
  const jh::joint_fit fit = jh::fit_joint_model(people);
  CHECK_FAILS_WITH(jh::fit_error, jh::cross_validate(fit, people, {}, {0}, {6}, {}, {.folds = 4}), "fold", "lone");
  const jh::cross_validation rest =
      jh::cross_validate(fit, people, {}, {0}, {6}, {}, {.folds = 4, .allow_failures = true});
  REQUIRE(rest.failures.size() == 1);
  CHECK(rest.failures[0].index == rest.folds[2]);
  CHECK(rest.scores[0].at_risk == 234);
  CHECK(std::isnan(rest.risks[0][2]));
}

TEST_CASE("the bootstrap finds a standard error, and takes away what noise adds to a score") {
  jh::subjects people = pbc::subjects({"age"}).subset(every(2, 312));
  draws random{3};
  for (int k = 0; k < 8; ++k)
    people = people.with_covariate("noise" + std::to_string(k),
                                   ArrayXd::NullaryExpr(people.size(), [&] { return random.uniform(); }).eval());
  const jh::joint_fit fit = jh::fit_joint_model(people);
  const jh::bootstrap_result found = jh::bootstrap(fit, people, {}, {0}, {6}, {}, {.resamples = 60, .threads = {2}});
  CHECK(found.apparent[0].auc.estimate - found.corrected[0].auc.estimate > 0.02);
  CHECK(found.corrected[0].brier.estimate > found.apparent[0].brier.estimate);
  const ArrayXd age = found.estimates.col(2);
  CHECK(std::sqrt((age - age.mean()).square().mean()) == relative(fit.robust().standard_error("gamma[age]"), 0.3));
  CHECK(jh::bootstrap(fit, people, {}, {}, {}, {}, {.resamples = 2}).estimates == found.estimates.topRows(2));
}

TEST_CASE("an average curve is the weighted mean of its subjects' predictions") {
  const auto& [people, seen, fit] = whole();
  const jh::subjects arms{{1, 2}, {0, 0}, {0, 0}, {{0, 1}}, {"drug"}};
  const jh::prediction_band each = jh::predict_survival_band(fit, arms, {}, {8, 3});
  const jh::group_curves by_arm = jh::average_survival(fit, people, {8, 3}, {.by = "drug"});
  CHECK((by_arm.lower - each.lower).abs().maxCoeff() < 1e-12);
  CHECK((1 - jh::average_incidence(fit, people, {8, 3}, {}, {.by = "drug"}).upper - each.lower).abs().maxCoeff() <
        1e-10);
  CHECK(jh::average_survival(fit, arms.with_weights({1, 3}), {8}).estimate(0, 0) ==
        within(0.25 * each.estimate(0, 0) + 0.75 * each.estimate(1, 0), 1e-12));
  const jh::group_curves marker = jh::average_marker(fit, people, {0, 4});
  CHECK(marker.estimate(0, 1) == within(fit.estimate("beta[intercept]") + 4 * fit.estimate("beta[time]"), 1e-8));
  CHECK(marker.upper(0, 0) == within(fit.interval("beta[intercept]").upper, 1e-6));
}

}  // namespace
}  // namespace validation_tests
