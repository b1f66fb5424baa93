// Dynamic prediction and simulated studies.

#include "../support/studies.hpp"

namespace {

/// The PBC patients alive at two years, with their visits up to then.
std::pair<jh::subjects, jh::visits> pbc_at_two_years() {
  const table people = pbc::read("pbc_subjects");
  const table seen = pbc::read("pbc_visits");
  std::vector<double> id, drug, visit_id, year, value;  // NOLINT(readability-isolate-declaration)
  for (Eigen::Index i = 0; i < people.size(); ++i) {
    if (people.number(i, "years") <= 2) continue;
    id.push_back(people.number(i, "id"));
    drug.push_back(people.number(i, "drug"));
  }
  for (Eigen::Index i = 0; i < seen.size(); ++i) {
    if (seen.number(i, "year") > 2 || std::count(id.begin(), id.end(), seen.number(i, "id")) == 0) continue;
    visit_id.push_back(seen.number(i, "id"));
    year.push_back(seen.number(i, "year"));
    value.push_back(std::log(seen.number(i, "bilirubin")));
  }
  return {{id, std::vector(id.size(), 2), std::vector(id.size(), 0), drug, {"drug"}}, {visit_id, year, value}};
}

}  // namespace

TEST_CASE("survival beyond two years in the PBC trial") {
  const auto [people, measured] = pbc_at_two_years();
  const std::vector horizons{10.0, 3.0, 8.0, 5.0};
  const Eigen::ArrayXXd by_hand = jh::predict_survival({}, pbc_maximum(), people, measured, horizons);
  const Eigen::ArrayXXd fitted = jh::predict_survival(pbc_fit(), people, measured, horizons);
  const table exact = reference("pbc_prediction");
  for (Eigen::Index i = 0; i < exact.size(); ++i) {
    const Eigen::Index row = people.row_of(exact.number(i, "id"));
    const Eigen::Index column =
        std::find(horizons.begin(), horizons.end(), exact.number(i, "horizon")) - horizons.begin();
    CHECK(by_hand(row, column) == within(exact.number(i, "exact"), 1e-7));
    CHECK(fitted(row, column) == within(exact.number(i, "exact"), 1e-4));
  }
}

TEST_CASE("a prediction is the same alone and in a batch, 1 at the landmark, and never rises") {
  const std::vector horizons{2.0, 2 + 1e-13, 3.0, 5.0};
  const auto predict = [&](const jh::subjects& people, const jh::visits& measured) {
    return jh::predict_survival(frailty_model(), frailty_parameters(), people, measured, horizons);
  };
  const Eigen::ArrayXXd alone = predict({std::vector{10}, std::vector{2}, std::vector{0}},
                                        {std::vector{10, 10}, std::vector{0, 1}, std::vector{1.2, 0.9}});
  const Eigen::ArrayXXd batch = predict({std::vector{4, 10, 5}, std::vector{1.0, 2.0, 0.0}, std::vector{0, 0, 0}},
                                        {std::vector{10, 4, 10}, std::vector{1, 0, 0}, std::vector{0.9, 3.0, 1.2}});
  CHECK((alone.row(0) == batch.row(1)).all());
  CHECK(alone(0, 0) == 1);
  CHECK((batch.leftCols(3) >= batch.rightCols(3)).all());
  CHECK(batch(2, 0) == within(std::exp(-0.484046633420126), 1e-8));  // No visits, from time 0.
}

TEST_CASE("a patient's prediction has the same bits in any table, on any number of threads") {
  const auto [people, measured] = pbc_at_two_years();
  const std::vector at{10.0, 3.0, 8.0};
  const jh::prediction_band survival =
      jh::predict_survival_band(pbc_fit(), people, measured, at, 0.95, {.threads = {2}});
  const jh::prediction_band marker = jh::predict_marker(pbc_fit(), people, measured, at);
  const std::vector<Eigen::Index> owners = measured.rows_in(people);
  for (Eigen::Index row = 0; row < people.size(); row += 7) {
    std::vector<double> times;
    std::vector<double> values;
    for (Eigen::Index j = 0; j < measured.size(); ++j) {
      if (nth(owners, j) != row) continue;
      times.push_back(measured.times()[j]);
      values.push_back(measured.values()[j]);
    }
    const jh::subjects patient{{1}, {2}, {0}, std::vector{people.covariates()(row, 0)}, {"drug"}};
    const jh::visits own{std::vector(times.size(), 1), times, values};
    const auto is_row_of = [&](const jh::prediction_band& all, const jh::prediction_band& one) {
      return (all.estimate.row(row) == one.estimate && all.lower.row(row) == one.lower &&
              all.upper.row(row) == one.upper)
          .all();
    };
    CAPTURE(row);
    CHECK(is_row_of(survival, jh::predict_survival_band(pbc_fit(), patient, own, at)));
    CHECK(is_row_of(marker, jh::predict_marker(pbc_fit(), patient, own, at)));
  }
}

TEST_CASE("a prediction may pass the end of the data, but not precede its landmark") {
  jh::joint_parameters known = frailty_parameters();
  known.baseline = numbers({std::log(0.02), std::log(2.0)});
  known.alpha.setZero();
  const auto predict = [&](int died, double horizon) {
    return jh::predict_survival(frailty_model(), known, {std::vector{8}, std::vector{5}, std::vector{died}}, {},
                                {horizon})(0, 0);
  };
  CHECK(predict(0, 10) == within(0.22313016014843, 1e-13));
  CHECK_REFUSED(predict(0, 4), "horizon 4", "landmark 5", "id 8");
  CHECK_REFUSED(predict(1, 10), "event", "id 8");
  known.baseline[0] = 800;
  CHECK_REFUSED(predict(0, 10), "impossible", "id 8");
  CHECK_REFUSED(jh::predict_marker(pbc_fit(), {{8}, {5}, {0}, {{1}}, {"drug"}}, {}, {1e300}), "overflows");
  CHECK_REFUSED(jh::predict_marker(pbc_fit(), {{8}, {5}, {0}, {{1}}, {"drug"}}, {}, {inf}), "times", "inf");
  CHECK_REFUSED(jh::predict_survival(pbc_fit(), {std::vector{8}, std::vector{5}, std::vector{0}}, {}, {6.0}), "drug");
}

TEST_CASE("bands carry the uncertainty of the parameters") {
  const jh::joint_fit& fit = pbc_fit();
  const jh::subjects patient{std::vector{1}, std::vector{2}, std::vector{0}, std::vector{1}, {"drug"}};
  const jh::visits measured{std::vector{1, 1, 1}, std::vector{0, 1, 2}, std::vector{0.5, 0.9, 1.4}};
  const jh::prediction_band survival = jh::predict_survival_band(fit, patient, measured, {2.0, 6.0});
  const jh::prediction_band marker = jh::predict_marker(fit, patient, measured, {6.0});
  const jh::prediction_band known = jh::predict_marker({}, fit.parameters(), patient, measured, {6.0});

  // The delta method again, by differences on the reported scale.
  Eigen::MatrixXd gradients(2, 10);
  for (Eigen::Index k = 0; k < 10; ++k) {
    const auto at = [&](double step) {
      const Eigen::VectorXd e = fit.estimates() + step * Eigen::VectorXd::Unit(10, k);
      const jh::joint_parameters p{e.head(2),
                                   e.segment(2, 1),
                                   e.segment(3, 1),
                                   e.segment(4, 2),
                                   e[6],
                                   Eigen::MatrixXd{{e[7], e[8]}, {e[8], e[9]}}};
      return Eigen::Vector2d{std::log(-std::log(jh::predict_survival({}, p, patient, measured, {6.0})(0, 0))),
                             jh::predict_marker({}, p, patient, measured, {6.0}).estimate(0, 0)};
    };
    gradients.col(k) = (at(1e-4) - at(-1e-4)) / 2e-4;
  }
  const Eigen::VectorXd variance = (gradients * fit.covariance() * gradients.transpose()).diagonal();
  CHECK(survival.lower(0, 1) ==
        relative(std::pow(survival.estimate(0, 1), std::exp(1.959964 * std::sqrt(variance[0]))), 1e-4));
  CHECK(survival.upper(0, 1) ==
        relative(std::pow(survival.estimate(0, 1), std::exp(-1.959964 * std::sqrt(variance[0]))), 1e-4));
  CHECK((survival.lower(0, 0) == 1 && survival.upper(0, 0) == 1));
  const auto spread = [](const jh::prediction_band& band) {
    return std::pow((band.upper(0, 0) - band.lower(0, 0)) / (2 * 1.959964), 2);
  };
  CHECK(spread(marker) - spread(known) == relative(variance[1], 1e-2));

  const jh::marginal_likelihood likelihood{patient, measured};
  const jh::random_effects b = likelihood.posterior(likelihood.to_vector(fit.parameters()));
  CHECK(known.estimate(0, 0) == within((fit.parameters().beta + b.mean.transpose()).dot(Eigen::Vector2d{1, 6}), 1e-6));
  CHECK(spread(known) == relative(b.covariance(0, 0) + 12 * b.covariance(0, 1) + 36 * b.covariance(0, 3), 1e-5));
}

TEST_CASE("a fit without a marker predicts its own survival curve") {
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects());
  const jh::subjects patient{std::vector{1}, std::vector{2}, std::vector{0}, std::vector{1}, {"drug"}};
  CHECK(jh::predict_survival(fit, patient, {}, {7.0})(0, 0) ==
        relative(jh::conditional_survival(fit.hazard_model(0), 2, 7), 1e-12));
  CHECK_REFUSED(jh::predict_marker(fit, patient, {}, {7.0}), "no marker");
}

TEST_CASE("a simulated study follows its model and design, on any number of threads") {
  const jh::study_design design{20000, {0, 1, 5}, 2, 0.25, 0.2, 0.5};
  const jh::simulated_study study = jh::simulate_study(frailty_model(), frailty_parameters(), design, 35);
  double completed = 0;
  double past_one = 0;
  for (Eigen::Index i = 0; i < design.size; ++i) {
    completed += study.subjects.seen(i).time() == 2 ? 1 : 0;
    past_one += study.subjects.seen(i).time() > 1 ? 1 : 0;
  }
  CHECK(completed / 2e4 == within(std::exp(-0.484046633420126 - 0.5), 0.011));
  CHECK(static_cast<double>(study.visits.size() - design.size) / past_one == within(0.5, 0.015));
  CHECK(study.visits.times().maxCoeff() == within(1.2, 1e-2));
  const std::vector<Eigen::Index> rows = study.visits.rows_in(study.subjects);
  CHECK((study.visits.values() - 1 - study.random_effects(rows, 0).array()).square().mean() == relative(0.25, 0.03));

  const jh::simulated_study again = jh::simulate_study(frailty_model(), frailty_parameters(), design, 35, {3});
  CHECK((again.visits.values() == study.visits.values()).all());
  CHECK(jh::simulate_study(frailty_model(), frailty_parameters(), design, 36).random_effects != study.random_effects);
  CHECK_REFUSED(jh::simulate_study(frailty_model(), frailty_parameters(), {10, {0}, -1}, 1), "follow_up", "-1");

  const Eigen::MatrixXd b = plain_study(20000, 37).random_effects;
  CHECK((b.transpose() * b / 2e4).cwiseQuotient(pbc_maximum().D).isApproxToConstant(1, 0.06));
}
