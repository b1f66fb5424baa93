// Residuals against brute force, and their distribution under the true model.

#include <algorithm>
#include <numeric>

#include "../support/studies.hpp"

namespace {

struct entered_study {
  jh::subjects people;
  jh::visits measured;
};

/// A frail population with a noisy marker, visited at 0, 1 and 2. Two subjects in three enter at a time up to 2, if
/// they live to. With a `gap`, an event is known only to lie between two inspections that far apart.
entered_study enter_late(Eigen::Index size, double gap, std::uint64_t seed) {
  const jh::joint_parameters truth{numbers({-3, 0.2}),  {},  numbers({1}),
                                   numbers({0.5, 0.2}), 0.8, Eigen::MatrixXd{{1, 0.05}, {0.05, 0.04}}};
  const jh::simulated_study all = jh::simulate_study({}, truth, {size, {0, 1, 2}, 8}, seed);
  draws draw{seed};
  std::vector<std::string> ids;
  std::vector<jh::observation<>> seen;
  Eigen::ArrayXd last_visit = Eigen::ArrayXd::Constant(size, -1);  // One within an interval would show survival.
  for (Eigen::Index row = 0; row < size; ++row) {
    const double entry = std::max(0.0, draw.uniform(-1, 2));
    jh::observation<> outcome = all.subjects.seen(row);
    if (outcome.time() <= entry) continue;
    if (gap > 0 && outcome.kind() == jh::censoring::none) {
      const double lower = entry + gap * std::floor((outcome.time() - entry) / gap);
      outcome = jh::interval_censored{lower, std::min(lower + gap, 8.0)};
    }
    last_visit[row] = outcome.time();
    ids.push_back(all.subjects.id(row));
    seen.emplace_back(jh::delayed_entry{entry, outcome});
  }
  std::vector<std::string> visit_ids;
  std::vector<double> times;
  std::vector<double> values;
  const std::vector<Eigen::Index> rows = all.visits.rows_in(all.subjects);
  for (Eigen::Index i = 0; i < all.visits.size(); ++i) {
    const double t = all.visits.times()[i];
    if (t > last_visit[nth(rows, i)]) continue;
    visit_ids.push_back(all.visits.id(i));
    times.push_back(t);
    values.push_back(all.visits.values()[i]);
  }
  return {{ids, seen}, {visit_ids, times, values}};
}

/// E[H(entry, T) | the subject's data], by the trapezoid rule over b. Within an interval it is by parts:
/// the integral of H f is [-(1 + H) S].
double mean_hazard_at_risk(const entered_study& study, const jh::joint_parameters& p, Eigen::Index row) {
  const jh::observation<>& seen = study.people.seen(row);
  std::vector<std::pair<double, double>> own;
  for (Eigen::Index i = 0; i < study.measured.size(); ++i) {
    if (study.measured.id(i) == study.people.id(row))
      own.emplace_back(study.measured.times()[i], study.measured.values()[i]);
  }
  const auto baseline = jh::weibull<>::from_log_lambda(p.baseline[0], std::exp(p.baseline[1]));
  const auto integral = [&](bool times_hazard) {
    return normal_mean(p.D, 0.15, [&](const Eigen::VectorXd& b) {
      const jh::linear_marker line{p.beta[0] + b[0], p.beta[1] + b[1]};
      const jh::current_value_hazard model{baseline, line, p.alpha[0]};
      double density = seen.kind() == jh::censoring::none ? jh::hazard(model, seen.time()) : 1;
      for (const auto& [t, y] : own) density *= std::exp(-std::pow((y - line.value(t)) / p.sigma, 2) / 2);
      const auto at = [&](double t, double extra) {
        return jh::survival(model, t) * (times_hazard ? extra + jh::cumulative_hazard(model, seen.entry(), t) : 1);
      };
      return density *
             (seen.kind() == jh::censoring::interval ? at(seen.time(), 1) - at(seen.upper(), 1) : at(seen.time(), 0));
    });
  };
  return integral(true) / integral(false);
}

/// The greatest distance of the residuals' Kaplan-Meier curve from exp(-r), up to r = 2.
double distance_from_exponential(const Eigen::ArrayXd& residuals, const jh::subjects& people) {
  std::vector<Eigen::Index> order(static_cast<std::size_t>(residuals.size()));
  std::iota(order.begin(), order.end(), Eigen::Index{0});
  std::sort(order.begin(), order.end(), [&](Eigen::Index a, Eigen::Index b) { return residuals[a] < residuals[b]; });
  double survival = 1;
  double distance = 0;
  auto at_risk = static_cast<double>(residuals.size());
  for (const Eigen::Index row : order) {
    if (residuals[row] > 2) break;
    if (people.seen(row).kind() != jh::censoring::right) survival *= 1 - 1 / at_risk;
    at_risk -= 1;
    distance = std::max(distance, std::abs(survival - std::exp(-residuals[row])));
  }
  return distance;
}

}  // namespace

TEST_CASE("residuals under delayed entry agree with brute force, subject by subject") {
  for (const double gap : {0, 3}) {
    const entered_study study = enter_late(300, gap, 51);
    const jh::joint_fit fit = jh::fit_joint_model(study.people, study.measured).accept_boundary();
    const Eigen::ArrayXd martingale = jh::martingale_residuals(fit);
    const Eigen::ArrayXd cox_snell = jh::cox_snell_residuals(fit);
    CHECK((cox_snell > 0).all());
    for (Eigen::Index row = 0; row < 40; ++row) {
      const jh::observation<>& seen = study.people.seen(row);
      CAPTURE(gap, row, seen.entry(), seen.time(), seen.upper());
      const double expected = mean_hazard_at_risk(study, fit.parameters(), row);
      CHECK(martingale[row] == within((seen.kind() == jh::censoring::right ? 0 : 1) - expected, 1e-6));
      if (gap == 0) CHECK(cox_snell[row] == within(expected, 1e-6));
    }
  }
}

TEST_CASE("without a marker the residual is the cumulative hazard from entry") {
  const table rows = pbc::read("pbc_subjects");
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects().with_entry(rows["years"] / 3));
  const Eigen::ArrayXd power = rows["years"].pow(std::exp(fit.estimate("log_rho")));
  const Eigen::ArrayXd expected = (fit.estimate("log_lambda") + fit.estimate("gamma[drug]") * rows["drug"]).exp() *
                                  power * (1 - std::pow(3, -std::exp(fit.estimate("log_rho"))));
  CHECK(jh::cox_snell_residuals(fit).isApprox(expected, 1e-12));
  CHECK(jh::randomised_cox_snell_residuals(fit, 1).isApprox(expected, 1e-12));
  CHECK(jh::martingale_residuals(fit).sum() == within(0, 1e-2));
}

TEST_CASE("drawn Cox-Snell residuals are censored unit exponentials, however wide the intervals") {
  for (const double gap : {0, 2, 4}) {
    const entered_study study = enter_late(3000, gap, 52);
    const jh::joint_fit fit =
        jh::fit_joint_model(study.people, study.measured, {}, {jh::fixed_gauss_hermite{7}}).accept_boundary();
    const Eigen::ArrayXd residuals =
        gap > 0 ? jh::cox_snell_residuals(fit) : jh::randomised_cox_snell_residuals(fit, 1);
    // Kolmogorov's 1% point, which censoring would raise and fitting lowers.
    const double limit = 1.63 / std::sqrt(static_cast<double>(residuals.size()));
    CAPTURE(gap);
    CHECK(distance_from_exponential(residuals, study.people) < limit);
  }
}

TEST_CASE("drawn residuals show a wrong model, and depend on the seed but not on the order of the rows") {
  const entered_study study = enter_late(3000, 1, 53);
  const jh::subjects& people = study.people;
  std::vector<std::string> ids;
  std::vector<jh::observation<>> seen;
  for (Eigen::Index row = people.size(); row-- > 0;) {
    ids.push_back(people.id(row));
    seen.push_back(people.seen(row));
  }
  const jh::joint_fit fit = jh::fit_joint_model(people);
  CHECK(
      jh::cox_snell_residuals(jh::fit_joint_model({ids, seen})).reverse().isApprox(jh::cox_snell_residuals(fit), 1e-4));
  CHECK_FALSE(jh::randomised_cox_snell_residuals(fit, 1).isApprox(jh::randomised_cox_snell_residuals(fit, 2), 1e-2));

  // A steeply rising hazard, fitted as a constant one.
  jh::joint_parameters ageing = frailty_parameters();
  ageing.baseline = numbers({-5, 1});
  ageing.alpha.setZero();
  const jh::subjects exact = jh::simulate_study(frailty_model(), ageing, {1000, {}, 50}, 54).subjects;
  const Eigen::ArrayXd upper =
      Eigen::ArrayXd::NullaryExpr(1000, [&](Eigen::Index i) { return std::ceil(exact.seen(i).time()); });
  const jh::subjects yearly = jh::subjects::between(Eigen::ArrayXi::LinSpaced(1000, 1, 1000), upper - 1, upper);
  const auto distance_under = [&](const jh::baseline_family& baseline) {
    return distance_from_exponential(jh::cox_snell_residuals(jh::fit_joint_model(yearly, {.baseline = baseline})),
                                     yearly);
  };
  CHECK(distance_under(jh::baseline_family::weibull()) < 0.05);
  CHECK(distance_under(jh::baseline_family::piecewise_constant({})) > 0.2);
}
