// The marginal likelihood against exact values and brute force, and its gradient against differences.

#include "../support/studies.hpp"

namespace {

Eigen::ArrayXd contributions(const jh::subjects& people, const jh::visits& measured, const jh::joint_model& model,
                             const jh::joint_parameters& parameters, double tolerance = 1e-12) {
  const jh::marginal_likelihood likelihood{people, measured, model, {jh::adaptive_gauss_hermite{tolerance}}};
  return likelihood.log_contributions(likelihood.to_vector(parameters));
}

/// Five subjects, one of each kind, under a model with covariates everywhere.
struct small_study {
  std::vector<jh::observation<>> seen{jh::event{3.2}, jh::right_censored{4.5}, jh::left_censored{2},
                                      jh::delayed_entry{1, jh::event{2.5}},
                                      jh::delayed_entry{0.5, jh::interval_censored{2, 2.6}}};
  std::vector<double> x{0.5, -1, 0.2, 1, -0.4};
  std::vector<std::size_t> visit_id{0, 0, 0, 2, 3, 3, 4};
  std::vector<double> visit_time{-0.5, 1, 3, 0.5, 1, 2.2, 1.5};
  std::vector<double> value{0.3, 1.1, 1.4, -0.2, 0.9, 0.5, 1.7};
  jh::joint_model model;
  jh::joint_parameters parameters;

  small_study(const jh::basis<>& mean, int effects, const jh::baseline_family& baseline,
              const std::vector<jh::link>& links)
      : model{.marker = {.mean = mean,
                         .random = jh::polynomial_basis(effects - 1),
                         .covariates = {"x1"},
                         .time_interactions = {"x1"}},
              .event = {.baseline = baseline, .covariates = {"x1"}, .links = links}} {
    draws draw{30};
    const Eigen::VectorXd scale = numbers({0.6, 0.15, 0.02, 0.003}).head(effects);
    const Eigen::MatrixXd correlation = 0.3 + 0.7 * Eigen::MatrixXd::Identity(effects, effects).array();
    parameters = {baseline.functions()
                      ? Eigen::VectorXd{draw.array(static_cast<Eigen::Index>(baseline.functions()->size()), -3, -1.5)}
                      : numbers({-2, -0.4}),
                  numbers({0.4}),
                  numbers({0.7, 0.5, 0.15}).head(std::ssize(links)) / (links[0] == jh::link::area ? 3 : 1),
                  draw.array(2 * static_cast<Eigen::Index>(mean.size()), -0.1, 0.15),
                  1.5,
                  scale.asDiagonal() * correlation * scale.asDiagonal()};
  }

  [[nodiscard]] jh::subjects people() const { return {std::vector{0, 1, 2, 3, 4}, seen, x}; }
  [[nodiscard]] jh::visits measured() const { return {visit_id, visit_time, value}; }

  /// From the single-subject functions alone.
  [[nodiscard]] double brute_force(std::size_t i, double step) const {
    const auto p = static_cast<Eigen::Index>(model.marker.mean.size());
    const Eigen::VectorXd own = parameters.beta.head(p) + x[i] * parameters.beta.tail(p);
    const auto alpha = [&](const jh::link& kind) { return association(model, parameters, kind); };
    const jh::basis<> both = jh::detail::side_by_side<double>({model.marker.mean, model.marker.random});
    const jh::basis<> linked =
        jh::detail::side_by_side<double>({both, jh::slope_of(both), jh::area_under(both)},
                                         {alpha(jh::link::value), alpha(jh::link::slope), alpha(jh::link::area)});
    const auto average = [&](const jh::observation<>& outcome, bool with_visits) {
      return normal_mean(parameters.D, step, [&](const Eigen::VectorXd& b) {
        Eigen::VectorXd c(p + b.size());
        c << own, b;
        const auto with = [&](const auto& baseline) {
          const jh::basis_marker link{linked, Eigen::VectorXd{c.replicate(3, 1)}};
          return jh::contribution(
              jh::current_value_hazard{jh::proportional_hazard{baseline, parameters.gamma[0] * x[i]}, link, 1},
              outcome);
        };
        const auto& functions = model.event.baseline.functions();
        double density =
            functions ? with(jh::spline_baseline{*functions, parameters.baseline})
                      : with(jh::weibull<>::from_log_lambda(parameters.baseline[0], std::exp(parameters.baseline[1])));
        for (std::size_t j = 0; j < value.size() && with_visits; ++j) {
          const double z =
              (value[j] - model.marker.mean(visit_time[j]).dot(own) - model.marker.random(visit_time[j]).dot(b)) /
              parameters.sigma;
          if (visit_id[j] == i) density *= std::exp(-z * z / 2) / (parameters.sigma * std::sqrt(2 * std::numbers::pi));
        }
        return density;
      });
    };
    const jh::observation<>& o = seen[i];
    const jh::observation<> from_zero = o.kind() == jh::censoring::right
                                            ? jh::right_censored{o.time()}
                                            : jh::observation<>::between(o.time(), o.upper());
    return std::log(average(from_zero, true)) -
           (o.entry() > 0 ? std::log(average(jh::right_censored{o.entry()}, false)) : 0);
  }
};

std::vector<small_study> small_studies() {
  using jh::link;
  const jh::basis<> line = jh::polynomial_basis(1);
  const jh::basis<> spline = jh::natural_spline_basis({0.0, 1.5, 4.0});
  const auto weibull = jh::baseline_family::weibull();
  return {{line, 2, weibull, {link::value}},
          {line, 1, jh::baseline_family::piecewise_constant({1.0, 2.4}), {link::value}},
          {line, 2, weibull, {link::slope}},
          {spline, 2, weibull, {link::value, link::slope}},
          {line, 2, jh::baseline_family::spline({0.0, 2.0, 4.0}), {link::area}},
          {jh::polynomial_basis(2), 3, weibull, {link::value, link::slope, link::area}},
          {line, 4, weibull, {link::value}}};
}

}  // namespace

TEST_CASE("marginal contributions under a frailty model") {
  const auto with = [](const jh::subjects& people, const jh::visits& measured) {
    return contributions(people, measured, frailty_model(), frailty_parameters());
  };
  const jh::subjects three{std::vector{3, 10, 7}, std::vector{1, 2, 2}, std::vector{1, 0, 0}};
  const Eigen::ArrayXd each = with(three, {std::vector{10, 3, 10}, std::vector{1, 1, 0}, std::vector{0.9, 4.0, 1.2}});
  CHECK(each[1] == within(-2.07246901581291, 1e-12));
  CHECK(each[2] == within(-0.484046633420126, 1e-12));  // No visits.

  // Survivors to a late entry are the less frail. Conditioning inside the integral would give -2.1305.
  jh::joint_model from_zero = frailty_model();
  from_zero.risk_origin = 0;
  const jh::subjects late = jh::subjects{std::vector{1}, std::vector{5}, std::vector{1}}.with_entry(std::vector{3});
  CHECK(contributions(late, {}, from_zero, frailty_parameters())[0] == within(-2.29777426886921, 1e-12));
}

TEST_CASE("the highest order of rule gives the exact value too") {
  const jh::marginal_likelihood likelihood{
      {{1}, {2}, {0}}, {}, frailty_model(), {jh::fixed_gauss_hermite{jh::max_hermite_order}}};
  CHECK(likelihood.log_likelihood(likelihood.to_vector(frailty_parameters())) == within(-0.484046633420126, 1e-12));
}

TEST_CASE("a subject's likelihood and score do not depend on how many share their block") {
  const auto first_of = [](Eigen::Index size) {
    const Eigen::ArrayXd id = Eigen::ArrayXd::LinSpaced(size, 1, static_cast<double>(size));
    const jh::marginal_likelihood likelihood{{id, 7 / id, id.min(1), id.min(1)}, {{1, 1}, {0, 2}, {0.5, 1.5}}};
    const Eigen::VectorXd theta = likelihood.to_vector(pbc_maximum());
    return std::pair{likelihood.log_contributions(theta)[0], Eigen::VectorXd{likelihood.scores(theta).row(0)}};
  };
  const auto [value, score] = first_of(40);
  for (const Eigen::Index size : {1, 2, 3, 5, 11, 16, 17}) {
    CAPTURE(size);
    CHECK(first_of(size).first == within(value, 1e-12));
    CHECK(first_of(size).second.isApprox(score, 1e-10));
  }
}

TEST_CASE("four hundred visits do not underflow") {
  jh::joint_parameters known = frailty_parameters();
  known.sigma = 10;
  known.D.setZero();
  const jh::visits many{Eigen::ArrayXi::Ones(400), Eigen::ArrayXd::LinSpaced(400, 0, 2), Eigen::ArrayXd::Ones(400)};
  CHECK(contributions({std::vector{1}, std::vector{2}, std::vector{0}}, many, frailty_model(), known)[0] ==
        within(-1288.60945047949 - 0.4, 1e-10));
}

TEST_CASE("a covariance at its boundary is evaluated, and one beyond it is refused") {
  jh::joint_model model = frailty_model();
  model.marker.random = jh::polynomial_basis(1);
  const auto with = [&](const Eigen::MatrixXd& covariance) {
    jh::joint_parameters parameters = frailty_parameters();
    parameters.D = covariance;
    return contributions({std::vector{10}, std::vector{2}, std::vector{0}},
                         {std::vector{10, 10}, std::vector{0, 1}, std::vector{1.2, 0.9}}, model, parameters)[0];
  };
  CHECK(with(Eigen::MatrixXd{{1, 0}, {0, 1e-18}}) == within(-2.07246901581291, 1e-12));
  CHECK(with(Eigen::MatrixXd{{1, 0}, {0, 0}}) == within(-2.07246901581291, 1e-12));
  CHECK(with(Eigen::MatrixXd{{1, 0.5}, {0.5, 0.25}}) ==
        within(with(Eigen::MatrixXd{{1 + 1e-9, 0.5}, {0.5, 0.25}}), 1e-8));
  CHECK_REFUSED(with(Eigen::MatrixXd{{1, 2}, {2, 1}}), "D", "semi-definite");
  CHECK_REFUSED(with(Eigen::MatrixXd{{1, 0.1}, {0.1, 0}}), "D", "semi-definite");
  CHECK_REFUSED(with(Eigen::MatrixXd{{1, 0.1}, {0, 1}}), "D", "symmetric");
  CHECK_REFUSED(with(Eigen::MatrixXd::Ones(1, 1)), "D", "1", "2");
}

TEST_CASE("a singular covariance is not refused for its rounding") {
  jh::joint_model model = frailty_model();
  model.marker.random = jh::polynomial_basis(2);
  const jh::marginal_likelihood likelihood{{std::vector{10}, std::vector{2}, std::vector{0}},
                                           {std::vector{10, 10}, std::vector{0, 1}, std::vector{1.2, 0.9}},
                                           model};
  for (int k = 1; k <= 20; ++k) {  // Of rank 2, and the last two effects are all but collinear.
    const Eigen::MatrixXd root{{0.3, 1.1}, {0.7, 1e-4 * k}, {0.9, 0}};
    jh::joint_parameters parameters = frailty_parameters();
    parameters.D = root * root.transpose();
    CHECK((likelihood.to_parameters(likelihood.to_vector(parameters)).D - parameters.D).norm() < 1e-14);
  }
}

TEST_CASE("each PBC patient's marginal likelihood and mode") {
  const table exact = reference("pbc_marginal");
  const jh::marginal_likelihood likelihood{pbc::subjects(), pbc::visits()};
  const Eigen::VectorXd theta = likelihood.to_vector(pbc_maximum());
  CHECK((likelihood.log_contributions(theta) - exact["log_marginal"]).abs().maxCoeff<Eigen::PropagateNaN>() < 1e-8);
  CHECK((likelihood.posterior(theta).mode.col(1).array() + pbc_maximum().beta[1] - exact["slope"])
            .abs()
            .maxCoeff<Eigen::PropagateNaN>() < 1e-7);
  CHECK(likelihood.to_parameters(theta).D.isApprox(pbc_maximum().D, 1e-14));
  CHECK(likelihood.names() == std::vector<std::string>{"log_lambda", "log_rho", "gamma[drug]", "alpha",
                                                       "beta[intercept]", "beta[time]", "log_sigma", "U[0,0]", "U[0,1]",
                                                       "U[1,1]"});

  const auto error_with = [&](jh::fixed_gauss_hermite rule) {
    return std::abs(jh::marginal_likelihood{pbc::subjects(), pbc::visits(), {}, {rule}}.log_likelihood(theta) -
                    exact["log_marginal"].sum());
  };
  CHECK(error_with(jh::laplace) == within(0.55, 0.01));
  CHECK(error_with({41}) < 1e-6);
}

TEST_CASE("every kind of model agrees with brute force") {
  for (const small_study& study : small_studies()) {
    const Eigen::Index effects = study.parameters.D.rows();
    const Eigen::ArrayXd each = contributions(study.people(), study.measured(), study.model, study.parameters, 1e-9);
    for (std::size_t i = effects > 3 ? 3 : 0; i < (effects > 3 ? 4 : 5); ++i) {
      CAPTURE(effects, study.parameters.alpha, i);
      CHECK(nth(each, i) == within(study.brute_force(i, effects > 2 ? 0.7 : 0.35), effects > 2 ? 2e-5 : 1e-8));
    }
  }
}

TEST_CASE("the gradient is that of the value, under every policy") {
  for (const small_study& study : small_studies()) {
    for (const jh::marginal_policy policy :
         {jh::marginal_policy{jh::adaptive_gauss_hermite{1e-10}}, {jh::laplace}, {jh::fixed_gauss_hermite{2}}}) {
      if (study.parameters.D.rows() > 2 && policy.index() == 0) continue;
      const jh::marginal_likelihood likelihood{study.people(), study.measured(), study.model, {policy}};
      const Eigen::VectorXd theta = likelihood.to_vector(study.parameters);
      const Eigen::MatrixXd scores = likelihood.scores(theta);
      CHECK(likelihood.log_likelihood_gradient(theta).gradient.isApprox(scores.colwise().sum().transpose(), 1e-9));
      for (Eigen::Index k = 0; k < theta.size(); ++k) {
        const Eigen::VectorXd step = Eigen::VectorXd::Unit(theta.size(), k) * (std::abs(theta[k]) < 0.03 ? 2e-6 : 5e-5);
        const Eigen::ArrayXd expected =
            (likelihood.log_contributions(theta + step) - likelihood.log_contributions(theta - step)) / (2 * step[k]);
        CAPTURE(policy.index(), study.parameters.D.rows(), study.parameters.alpha, nth(likelihood.names(), k), expected,
                scores.col(k));
        CHECK((scores.col(k).array() - expected).abs().maxCoeff<Eigen::PropagateNaN>() <
              2e-6 * (1 + expected.abs().maxCoeff()));
      }
    }
  }
}

TEST_CASE("the posterior moments agree with brute force") {
  jh::joint_parameters truth = pbc_maximum();
  truth.gamma.resize(0);
  const jh::marginal_likelihood likelihood{{std::vector{1}, std::vector{6}, std::vector{0}}, {}};
  const jh::random_effects got = likelihood.posterior(likelihood.to_vector(truth));
  const auto mean_of = [&](const auto& f) {
    return normal_mean(truth.D, 0.1, [&](const Eigen::VectorXd& b) {
      const jh::linear_marker line{truth.beta[0] + b[0], truth.beta[1] + b[1]};
      return f(b) * jh::survival(jh::current_value_hazard{jh::weibull<>::from_log_lambda(truth.baseline[0],
                                                                                         std::exp(truth.baseline[1])),
                                                          line, truth.alpha[0]},
                                 6);
    });
  };
  const double mass = mean_of([](const auto& /*b*/) { return 1.0; });
  CHECK(got.mean(0, 0) == within(mean_of([](const auto& b) { return b[0]; }) / mass, 1e-7));
  CHECK(got.covariance(0, 1) + got.mean(0, 0) * got.mean(0, 1) ==
        within(mean_of([](const auto& b) { return b[0] * b[1]; }) / mass, 1e-7));
}

TEST_CASE("an impossible subject stays in the sum") {
  jh::joint_parameters wild = frailty_parameters();
  const jh::subjects people{std::vector{1, 2}, std::vector{2, 2}, std::vector{0, 0}, std::vector{0, 1}};
  wild.gamma = numbers({1000});
  const Eigen::ArrayXd each = contributions(people, {}, frailty_model(), wild);
  CHECK(each[0] == within(-0.484046633420126, 1e-12));
  CHECK(each[1] == -inf);

  // Short of overflow the mode is found, 500 standard deviations out. With H = 0.4 exp(500 + b) it has b = -H.
  wild.gamma = numbers({500});
  double h = 500;
  for (int i = 0; i < 50; ++i) h = 500 - std::log(h / 0.4);
  CHECK(contributions(people, {}, frailty_model(), wild)[1] == within(-h * h / 2 - h - std::log1p(h) / 2, 1e-3));
}

TEST_CASE("limits are refused") {
  const jh::subjects one{std::vector{1}, std::vector{2}, std::vector{0}};
  CHECK_REFUSED((jh::marginal_likelihood{one, {}, {}, {jh::fixed_gauss_hermite{5000}}}), "order", "5000");
  CHECK_REFUSED((jh::marginal_likelihood{one, {}, {}, {jh::adaptive_gauss_hermite{0}}}), "tolerance", "0");
  CHECK_REFUSED((jh::marginal_likelihood{one, {}, {.event = {.covariates = {"age"}}}}), "age", "nor any other");
  CHECK_REFUSED((jh::marginal_likelihood{one, {}, {.event = {.links = {jh::link::value, jh::link::value}}}}), "alpha");
  CHECK_REFUSED(jh::simulate_study({}, pbc_maximum(), {2'000'000'000, {}, 1}, 1), "size", "2000000000");
  CHECK_REFUSED(jh::simulate_study({}, pbc_maximum(), {.size = 1, .follow_up = 1, .missed_visits = 2}, 1),
                "missed_visits", "2");
  CHECK_REFUSED((jh::marginal_likelihood{one, {}}.log_likelihood(numbers({1, 2}))), "size 2", "9");
}
