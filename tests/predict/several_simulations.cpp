// Simulated studies of several markers and causes, against their theory.
#include "support/several.hpp"

namespace several_simulations_tests {
namespace {

using several::Index;

/// A sample whose mean is checked to four of its own standard errors.
class sample_mean {
 public:
  void add(double x) {
    ++count_;
    sum_ += x;
    squares_ += x * x;
  }

  within mean() const { return {sum_ / count_, 4 * std::sqrt(squares_ - sum_ * sum_ / count_) / count_}; }

 private:
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

/// Everyone has x = 1 and w = 0.5.
jh::study_design alike(Index size) {
  const auto count = static_cast<std::size_t>(size);
  return {.size = size,
          .visit_times = {0, 1},
          .follow_up = 3,
          .covariates = {std::vector<double>(count, 0.5), std::vector<double>(count, 1)},
          .covariate_names = {"w", "x"}};
}

const oracle::person typical{{{"x", 1}, {"w", 0.5}}, 0, 0, 0, {}};

void check_theory(const jh::joint_model& model, const oracle::joint_model& plain, Index size) {
  const jh::simulated_study study = jh::simulate_study(model, {.named = plain.parameters}, alike(size), 3);
  const Eigen::MatrixXd d = plain.effects_covariance();
  for (Index i = 0; i < d.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      CAPTURE(i, j);
      sample_mean products;
      for (Index row = 0; row < size; ++row) products.add(study.random_effects(row, i) * study.random_effects(row, j));
      CHECK(d(i, j) == products.mean());
    }
  }

  REQUIRE(study.subjects.cause_names() == several::causes);
  for (const int cause : {1, 2}) {
    CAPTURE(cause);
    sample_mean after_one;
    for (Index row = 0; row < size; ++row)
      after_one.add(study.subjects.cause(row) == cause && study.subjects.seen(row).time() > 1 ? 1 : 0);
    CHECK(plain.event_within(typical, 1, 3, cause) == after_one.mean());
  }
  sample_mean survivors_effect;
  for (Index row = 0; row < size; ++row) {
    if (study.subjects.cause(row) == 0) survivors_effect.add(study.random_effects(row, 0));
  }
  CHECK(plain.times_outcome(plain.given_visits(typical), typical, 3, 0).mean[0] == survivors_effect.mean());

  // The errors, in standard deviations.
  const std::vector<Index> rows = study.visits.rows_in(study.subjects);
  std::vector<Eigen::ArrayXd> errors;
  for (const oracle::marker& marker : plain.markers) {
    Eigen::ArrayXd& error = errors.emplace_back(study.visits.values(marker.name));
    const std::array means{plain.mean(typical, marker, 0), plain.mean(typical, marker, 1)};
    const std::array loadings{plain.loadings(marker.name, 0), plain.loadings(marker.name, 1)};
    for (Index i = 0; i < error.size(); ++i) {
      const auto visit = static_cast<std::size_t>(study.visits.times()[i]);
      error[i] -= means.at(visit);
      for (Index k = 0; const double z : loadings.at(visit)) error[i] -= z * study.random_effects(nth(rows, i), k++);
    }
    error /= plain.parameters.at(marker.name + ":sigma");
  }
  std::array<sample_mean, 4> moments;
  for (Index i = 0; i < study.visits.size(); ++i) {
    moments[0].add(errors[1][i]);
    moments[1].add(errors[0][i] * errors[0][i]);
    moments[2].add(errors[1][i] * errors[1][i]);
    moments[3].add(errors[0][i] * errors[1][i]);
  }
  CHECK(0 == moments[0].mean());
  CHECK(1 == moments[1].mean());
  CHECK(1 == moments[2].mean());
  CHECK((model.correlated_errors ? plain.parameters.at("error_cor[a,b]") : 0) == moments[3].mean());
}

TEST_CASE("a simulated study has the moments and the shares of causes of its model") {
  jh::joint_model model = several::model();
  oracle::joint_model plain = several::brute_force(several::truth());
  Index size = 8000;
  SECTION("the running example") {}
  SECTION("correlated errors and a D of low rank") {
    model.correlated_errors = true;
    model.covariance = jh::covariance_structure::low_rank(1);
    std::erase_if(plain.parameters,
                  [](const auto& one) { return one.first.starts_with("var") || one.first.starts_with("cov"); });
    plain.parameters.insert({{"error_cor[a,b]", -0.6},
                             {"specific_var[a:intercept]", 0.2},
                             {"specific_var[a:time]", 0.02},
                             {"specific_var[b:intercept]", 0.1},
                             {"loading[a:intercept,1]", 0.5},
                             {"loading[a:time,1]", 0.1},
                             {"loading[b:intercept,1]", -0.6}});
  }
  SECTION("a lag, a transform and a baseline in steps") {
    const auto bounded = [](double m) { return m * m / (4 + m * m); };
    model.events[1] = {
        "dropout", jh::baseline_family::piecewise_constant({1}), {}, {jh::transformed(jh::lagged("b", 1), bounded)}};
    plain.causes[1] = {"dropout", {{"b", "alpha_lag1_transformed", oracle::lag(1), bounded}}, oracle::two_steps(1), {}};
    plain.knots = {1};
    size = 2000;
    std::erase_if(plain.parameters, [](const auto& one) { return one.first.starts_with("dropout"); });
    plain.parameters.insert(
        {{"dropout:log_rate[0]", -3}, {"dropout:log_rate[1]", -1.5}, {"dropout:alpha_lag1_transformed[b]", 3}});
  }
  check_theory(model, plain, size);
}

TEST_CASE("a study of several markers is the same on any number of threads") {
  const jh::joint_parameters truth{.named = several::truth()};
  const jh::simulated_study one = jh::simulate_study(several::model(), truth, alike(2500), 5);
  const jh::simulated_study three = jh::simulate_study(several::model(), truth, alike(2500), 5, {3});
  REQUIRE(one.visits.size() == three.visits.size());
  CHECK((one.visits.values("b") == three.visits.values("b")).all());
  CHECK(one.subjects.events("dropout") == three.subjects.events("dropout"));
}

TEST_CASE("a fit's parameters name the markers and causes of a model that does not") {
  const jh::joint_model open{.marker = {.random = jh::polynomial_basis(0)}};
  const jh::joint_fit fit = several::fit_of(several::sample(), open);
  const jh::simulated_study named = jh::simulate_study(fit.model(), fit.parameters(), alike(50), 1);
  const jh::simulated_study unnamed = jh::simulate_study(open, fit.parameters(), alike(50), 1);
  CHECK(unnamed.visits.names() == several::markers);
  CHECK(unnamed.subjects.cause_names() == several::causes);
  for (Index row = 0; row < 50; ++row)
    CHECK(unnamed.subjects.seen(row).time() == relative(named.subjects.seen(row).time(), 1e-10));
}

}  // namespace
}  // namespace several_simulations_tests
