// Scores of given risks, against riskRegression, direct sums over pairs, and differences in the case weights.
#include <jointhaz/jointhaz.hpp>

#include "pbc.hpp"
#include "support/check.hpp"

namespace scores_tests {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

struct trial {
  table people = pbc::read("pbc_subjects");
  ArrayXd years = people["years"];
  ArrayXd cause = people["death"];
  ArrayXd first = ArrayXd(people.size());
  ArrayXd second = people["age"] / 200;

  trial(bool is_tied, bool competes) {
    const table seen = pbc::read("pbc_visits");
    for (Index row = 0, i = 0; row < seen.size(); ++row) {
      if (seen.number(row, "year") == 0)
        first[i++] = seen.number(row, "bilirubin") / (seen.number(row, "bilirubin") + 6);
    }
    if (competes) cause += 2 * people["transplant"];
    if (is_tied) years = (years * 2).ceil() / 2;
    if (is_tied) second = (people["age"] / 5).floor() / 40;
  }

  [[nodiscard]] jh::subjects outcomes() const {
    return jh::subjects::by_cause(people["id"], years, cause, {"death", "transplant"}, {people["age"], people["drug"]},
                                  {"age", "drug"});
  }
};

const jh::score_options by_cox{.censoring_covariates = {"age", "drug"}};

TEST_CASE("scores and their differences agree with riskRegression") {
  const table exact = reference("validation");
  for (Index row = 0; row < exact.size(); ++row) {
    CAPTURE(row);
    const auto at = [&](const std::string& name) { return exact.number(row, name); };
    const trial pbc{at("tied") != 0, at("competing") != 0};
    const jh::subjects outcomes = pbc.outcomes().as_factor("drug");
    const bool is_cox = at("cox") != 0;
    const jh::score_options options = is_cox ? by_cox : jh::score_options{};
    const double tolerance = is_cox ? 1e-6 : 1e-12;  // The first is the eps of riskRegression's Cox model.
    const auto check = [&](const jh::score_estimate& found, const std::string& name) {
      CAPTURE(name);
      CHECK(found.estimate == within(at(name), tolerance));
      CHECK(found.standard_error == relative(at(name + "_se"), 0.02));
    };
    const jh::prediction_scores scores = jh::score_predictions(pbc.first, outcomes, 2, 8, "death", options);
    check(scores.auc, "auc");
    check(scores.brier, "brier");
    const jh::prediction_scores gain = jh::compare_predictions(pbc.first, pbc.second, outcomes, 2, 8, "death", options);
    if (is_cox && at("tied") != 0) {  // Here riskRegression's error is 5% above that of the next test's method.
      CHECK(gain.auc.estimate == within(at("auc_gain"), tolerance));
    } else {
      check(gain.auc, "auc_gain");
    }
    check(gain.brier, "brier_gain");
    CHECK(jh::integrated_brier_score(pbc.first.replicate(1, 3), outcomes, 2, jh::after_landmark({2, 3, 6}), "death",
                                     options)
              .estimate == within(at("integrated"), tolerance));

    const jh::roc_points roc = jh::roc_curve(pbc.first, outcomes, 2, 8, "death", options);
    double area = 0;
    for (Index k = 1; k < roc.threshold.size(); ++k)
      area += (roc.specificity[k - 1] - roc.specificity[k]) * (roc.sensitivity[k - 1] + roc.sensitivity[k]) / 2;
    CHECK(area == within(at("auc"), tolerance));
    if (is_cox) continue;
    CHECK(scores.scaled_brier.estimate == within(at("scaled"), tolerance));
    const jh::calibration_result fit = jh::calibration(pbc.first, outcomes, 2, 8, "death");
    CHECK(fit.slope.estimate == within(at("slope"), 1e-8));
    CHECK(fit.intercept.estimate == within(at("intercept"), 1e-8));
  }
}

TEST_CASE("a standard error is that of the score's derivatives in the case weights") {
  for (const int kind : {0, 1, 2}) {
    const bool is_cox = kind > 0;
    const trial pbc{kind != 1, true};
    const double tolerance = kind == 2 ? 0.02 : 1e-3;  // A Cox model's influence takes ties as Breslow does.
    std::vector<Index> rows;
    for (Index row = 0; row < pbc.years.size(); row += 4) {
      if (pbc.years[row] > 2) rows.push_back(row);
    }
    const jh::subjects some = pbc.outcomes().subset(rows);
    const ArrayXd risks = pbc.first(rows);
    const jh::score_options options = is_cox ? by_cox : jh::score_options{};
    const auto scores_at = [&](const ArrayXd& weights) {
      const jh::subjects weighted = some.with_weights(weights);
      const jh::prediction_scores found = jh::score_predictions(risks, weighted, 2, 8, "death", options);
      const jh::calibration_result line =
          jh::calibration(risks, weighted, 2, 8, "death", {.groups = 1, .points = 2, .scoring = options});
      return std::array{found.auc, found.concordance, found.brier, found.scaled_brier, line.slope, line.intercept};
    };
    const ArrayXd weights = ArrayXd::LinSpaced(some.size(), 1, 3);
    const auto centre = scores_at(weights);
    std::array<double, 6> squares{};
    for (Index i = 0; i < some.size(); ++i) {
      constexpr double step = 1e-4;
      ArrayXd moved = weights;
      moved[i] *= 1 + step;
      const auto there = scores_at(moved);
      for (std::size_t k = 0; k < 6; ++k) squares[k] += std::pow((there[k].estimate - centre[k].estimate) / step, 2);
    }
    const auto n = static_cast<double>(some.size());
    for (std::size_t k = 0; k < 6; ++k) {
      CAPTURE(kind, k);
      CHECK(centre[k].standard_error == relative(std::sqrt(squares[k] * n / (n - 1)), tolerance));
    }
  }
}

TEST_CASE("without censoring the concordance is a count of pairs, and calibration a set of means") {
  trial pbc{true, true};
  pbc.cause = (pbc.cause == 0).select(1, pbc.cause);
  const auto is_case = [&](Index i) { return pbc.cause[i] == 1 && pbc.years[i] <= 8; };
  double pairs = 0;
  double concordant = 0;
  double cases = 0;
  for (Index i = 0; i < pbc.years.size(); ++i) {
    if (!is_case(i)) continue;
    ++cases;
    for (Index j = 0; j < pbc.years.size(); ++j) {
      if (is_case(j) && pbc.years[j] <= pbc.years[i]) continue;
      ++pairs;
      concordant += pbc.first[i] > pbc.first[j] ? 1 : pbc.first[i] == pbc.first[j] ? 0.5 : 0;
    }
  }
  CHECK(jh::score_predictions(pbc.first, pbc.outcomes(), 0, 8, "death").concordance.estimate ==
        within(concordant / pairs, 1e-13));
  const jh::calibration_result found = jh::calibration(pbc.first, pbc.outcomes(), 0, 8, "death");
  double in_groups = 0;
  for (Index g = 0; g < found.groups.observed.size(); ++g)
    in_groups += found.groups.observed[g] * static_cast<double>(nth(found.group_sizes, g));
  CHECK(in_groups == within(cases, 1e-10));
}

TEST_CASE("true risks are calibrated") {
  constexpr Index count = 8000;
  draws random{7};
  ArrayXd risk(count);
  ArrayXd time(count);
  ArrayXd event(count);
  for (Index i = 0; i < count; ++i) {
    risk[i] = random.uniform(0.05, 0.9);
    const double when = std::log(random.uniform()) / std::log1p(-risk[i]);
    time[i] = std::min(when, random.uniform(0, 3));
    event[i] = time[i] == when ? 1 : 0;
  }
  const jh::subjects outcomes{Eigen::ArrayXi::LinSpaced(count, 1, count), time, event};
  const jh::calibration_result found =
      jh::calibration(risk, outcomes, 0, 1, {}, {.groups = 5, .points = 6, .scoring = {.level = 0.999}});
  CHECK(found.slope.estimate == within(1, 3 * found.slope.standard_error));
  CHECK(found.group_sizes == std::vector<Index>(5, count / 5));
  for (const jh::calibration_points& points : {found.groups, found.curve}) {
    CHECK((points.lower < points.predicted && points.predicted < points.upper).all());
    CHECK((points.upper - points.lower < 0.15).all());
  }
}

TEST_CASE("a weight counts as copies, and one who enters after the landmark is not at risk") {
  const jh::subjects copies{{1, 2, 3, 4, 5, 6, 7}, {2, 3, 3, 4, 4, 6, 7}, {1, 0, 0, 1, 1, 0, 1}};
  const jh::subjects weighted = jh::subjects{{1, 2, 4, 6, 7, 8}, {2, 3, 4, 6, 7, 3}, {1, 0, 1, 0, 1, 1}}
                                    .with_weights({1, 2, 2, 1, 1, 9})
                                    .with_entry({0, 1, 0, 0, 0, 2});
  const jh::prediction_scores plain = jh::score_predictions({0.9, 0.1, 0.1, 0.3, 0.3, 0.4, 0.2}, copies, 1, 5);
  const jh::prediction_scores same = jh::score_predictions({0.9, 0.1, 0.3, 0.4, 0.2, not_a_number}, weighted, 1, 5);
  CHECK(same.at_risk == plain.at_risk);
  CHECK(plain.auc.estimate == within(0.625, 1e-15));  // The cases weigh 1, 1.5 and 1.5.
  CHECK(same.auc.estimate == within(0.625, 1e-15));
  CHECK(same.brier.estimate == within(plain.brier.estimate, 1e-15));
}

TEST_CASE("scoring refuses what it cannot estimate") {
  const jh::subjects few{{1, 2, 3}, {2, 3, 4}, {1, 1, 0}};
  const jh::risk_list risks{0.3, 0.2, 0.1};
  CHECK_REFUSED(jh::score_predictions(risks, few, 0, 1), "no cases");
  CHECK_REFUSED(jh::score_predictions({0.3, 0.2}, few.subset({0, 1}), 0, 5), "no controls");
  CHECK_REFUSED(jh::score_predictions(risks, few, 0, 5), "nobody is left uncensored");
  CHECK_REFUSED(jh::score_predictions(risks, few, 4, 5), "nobody is at risk");
  CHECK_REFUSED(jh::score_predictions(risks, few, 2, 2), "must be after the landmark");
  CHECK_REFUSED(jh::score_predictions({0.3, 0.2}, few, 0, 3), "2 risks");
  CHECK_REFUSED(jh::score_predictions({0.3, 1.2, 0}, few, 0, 3), "1.2", "id 2");
  CHECK_REFUSED(jh::score_predictions(risks, jh::subjects::between({1, 2, 3}, {1, 2, 4}, {1, 3, inf}), 0, 3),
                "interval-censored", "id 2");
  CHECK_REFUSED(jh::calibration({0.2, 0.2, 0.2}, few, 0, 3), "every risk is 0.2");
  CHECK_FAILS_WITH(jh::convergence_error, jh::calibration(risks, few, 0, 3), "separate");
  CHECK_FAILS_WITH(
      jh::convergence_error,
      jh::score_predictions(risks, few.with_covariate("x", {1, 1, 1}), 0, 3, {}, {.censoring_covariates = {"x"}}),
      "censoring_covariates");
}

TEST_CASE("product-limit curves agree with R's survival") {
  const trial pbc{true, true};
  const table exact = reference("product_limit");
  ArrayXd entry = (pbc.years / 2).floor();
  for (Index i = 0; i < entry.size(); ++i) entry[i] *= (i + 1) % 3 == 0 ? 1 : 0;
  const jh::group_curves km = jh::kaplan_meier(pbc.outcomes().with_entry(entry), exact["time"], {.by = "drug"});
  const jh::group_curves aj = jh::aalen_johansen(pbc.outcomes().with_weights(ArrayXd::Constant(entry.size(), 0.3)),
                                                 exact["time"], "death", {.by = "drug"});
  CHECK(km.groups == std::vector<std::string>{"0", "1"});
  for (Index j = 0; j < exact.size(); ++j) {
    CHECK(km.estimate(1, j) == within(exact.number(j, "survival"), 1e-12));
    CHECK(km.lower(1, j) == within(exact.number(j, "lower"), 1e-12));
    CHECK(km.upper(1, j) == within(exact.number(j, "upper"), 1e-12));
    const double f = exact.number(j, "incidence");
    const double power = std::exp(1.959963984540054 * exact.number(j, "incidence_se") / ((f - 1) * std::log1p(-f)));
    CHECK(aj.estimate(1, j) == within(f, 1e-12));
    CHECK(aj.upper(1, j) == within(1 - std::pow(1 - f, power), 1e-10));
    CHECK(aj.at_risk(1, j) == exact.number(j, "at_risk"));
  }
}

}  // namespace
}  // namespace scores_tests
