// Every joint function on zeros, subnormals, vast numbers, infinities, NaN, and empty and mismatched arrays.

#include "../support/awkward.hpp"
#include "../support/studies.hpp"

namespace {

Eigen::VectorXd spoilt_vector(draws& draw, double chance, const Eigen::VectorXd& values) {
  const std::vector spoilt = perhaps_spoilt(draw, chance, {values.begin(), values.end()});
  return Eigen::VectorXd::Map(spoilt.data(), std::ssize(spoilt));
}

jh::joint_parameters spoilt_parameters(draws& draw, double chance) {
  const jh::joint_parameters p = pbc_maximum();
  const auto any = [&](const Eigen::VectorXd& values) { return spoilt_vector(draw, chance, values); };
  return {any(p.baseline),
          any(p.gamma),
          any(p.alpha),
          any(p.beta),
          perhaps_awkward(draw, chance, 0.2, 1),
          any(p.D.diagonal()).asDiagonal()};
}

/// 0 if the band is ordered, and lies within the limits.
double misorder(const jh::prediction_band& band, double lo, double hi) {
  return (lo <= band.lower && band.lower <= band.estimate && band.estimate <= band.upper && band.upper <= hi).all() ? 0
                                                                                                                    : 1;
}

}  // namespace

TEST_CASE_METHOD(awkward_inputs, "awkward data and parameters give a number or a clear error") {
  draws draw{31};
  for (int i = 0; i < 450; ++i) {
    const auto any = [&](const std::vector<double>& values) { return perhaps_spoilt(draw, 0.03, values); };
    const std::array columns{any({1, 2}),    any({2.5, 4}),  any({2.5, 5}),         any({0, 1}), any({1, 0}),
                             any({1, 2, 2}), any({0, 1, 2}), any({0.5, -0.5, 0.2}), any({5, 7})};
    const jh::joint_parameters p = spoilt_parameters(draw, 0.04);
    const double level = perhaps_awkward(draw, 0.05, 0.5, 1);
    CAPTURE(i, columns, p.baseline, p.gamma, p.alpha, p.beta, p.sigma, p.D, level);
    const auto people = [&] {
      return jh::subjects::between(columns[0], columns[1], columns[2], columns[4], {"drug"}).with_entry(columns[3]);
    };
    const auto alive = [&] { return jh::subjects{columns[0], columns[1], std::array{0, 0}, columns[4], {"drug"}}; };
    const auto measured = [&] { return jh::visits{columns[5], columns[6], columns[7]}; };

    const jh::marginal_options options{i % 3 == 0 ? jh::marginal_policy{jh::laplace} : jh::adaptive_gauss_hermite{}};
    if (const auto likelihood =
            unless_clearly_refused([&] { return jh::marginal_likelihood{people(), measured(), {}, options}; })) {
      const auto theta = [&] { return likelihood->to_vector(p); };
      constexpr double largest = std::numeric_limits<double>::max();
      check_range("value", -inf, largest, [&] { return likelihood->log_likelihood(theta()); });
      check_range("gradient", 0, inf,
                  [&] { return likelihood->log_likelihood_gradient(theta()).gradient.lpNorm<1>(); });
      check_range("scores", 0, inf, [&] { return likelihood->scores(theta()).lpNorm<1>(); });
      check_range("posterior", 0, inf, [&] { return likelihood->posterior(theta()).covariance.lpNorm<1>(); });
      const Eigen::VectorXd raw = spoilt_vector(draw, 0.1, Eigen::VectorXd::Constant(likelihood->size(), 0.3));
      CAPTURE(raw);
      check_range("any vector", -inf, largest, [&] { return likelihood->log_contributions(raw).sum(); });
      check_range("to_parameters", 0, inf, [&] { return likelihood->to_parameters(raw).D.lpNorm<1>(); });
    }
    check_value("survival", 0, [&] {
      const Eigen::ArrayXXd s = jh::predict_survival({}, p, alive(), measured(), columns[8]);
      return misorder({s, s, s}, 0, 1);
    });
    check_value("marker", 0,
                [&] { return misorder(jh::predict_marker({}, p, alive(), measured(), columns[8], level), -inf, inf); });
    check_value("fitted survival", 0, [&] {
      return misorder(jh::predict_survival_band(pbc_fit(), alive(), measured(), columns[8], level), 0, 1);
    });
    check_value("fitted marker", 0, [&] {
      return misorder(jh::predict_marker(pbc_fit(), alive(), measured(), columns[8], level), -inf, inf);
    });
    check_range("residuals", 0, inf, [&] { return jh::marker_residuals(pbc_fit(), measured()).subject.abs().sum(); });
    check_range("hazard_ratio", 0, inf, [&] { return pbc_fit().hazard_ratio("alpha", level).upper; });
    check_range("hazard_model", 0, inf,
                [&] { return jh::quantile(pbc_fit().hazard_model(perhaps_row(draw, 1) * 312), level); });
    if (i % 10 == 0) {  // Such a search is long.
      check_value("two subjects never converge", 0,
                  [&] { return jh::fit_joint_model(people(), measured()).converged(); });
    }

    const std::vector x = perhaps_spoilt(draw, 0.1, {8, 0.1, 0.1, 0.1, 1});
    CAPTURE(x);
    if (x.size() < 4) continue;
    check_range("simulation", 0, inf, [&] {
      const jh::study_design design{2, columns[6], x[0], x[1], x[2], x[3], columns[4]};
      return jh::simulate_study({}, p, design, 1).visits.values().abs().sum();
    });
  }
}

TEST_CASE_METHOD(awkward_inputs, "a study with one awkward number is refused, is fitted, or says why not") {
  draws draw{32};
  const jh::simulated_study study = plain_study(40, 33);
  std::array<Eigen::VectorXd, 7> tidy;
  for (std::size_t k = 0; k < tidy.size(); ++k) tidy.at(k).resize(k < 4 ? study.subjects.size() : study.visits.size());
  for (Eigen::Index row = 0; row < study.subjects.size(); ++row) {
    tidy[0][row] = std::stod(study.subjects.id(row));
    tidy[1][row] = study.subjects.seen(row).time();
    tidy[2][row] = study.subjects.seen(row).kind() == jh::censoring::none ? 1 : 0;
  }
  tidy[3] = study.subjects.covariates();
  for (Eigen::Index row = 0; row < study.visits.size(); ++row) tidy[4][row] = std::stod(study.visits.id(row));
  tidy[5] = study.visits.times();
  tidy[6] = study.visits.values();

  for (const std::size_t column : {1U, 3U, 5U, 6U}) {
    for (const double number : awkward) {
      auto c = tidy;
      const auto row = static_cast<Eigen::Index>(draw.uniform(0, 40));
      c.at(column)[row] = number;
      CAPTURE(column, row, number);
      const auto check = [](const auto& fit) {
        if (!fit) return;
        CHECK_FALSE(fit->last_iterate().hasNaN());
        if (!fit->converged()) return;
        CHECK(std::isfinite(fit->log_likelihood()));
        CHECK((fit->covariance().diagonal().array() >= 0).all());
        CHECK_FALSE(jh::cox_snell_residuals(*fit).hasNaN());
      };
      const auto people = [&] { return jh::subjects{c[0], c[1], c[2], c[3]}; };
      check(unless_clearly_refused([&] { return jh::fit_joint_model(people()); }));
      check(unless_clearly_refused([&] { return jh::fit_joint_model(people(), {c[4], c[5], c[6]}); }));
    }
  }
}
