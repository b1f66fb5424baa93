// The likelihood of curves with kinks, jumps and short peaks, against integrals that are split at them by hand.
#include <boost/math/quadrature/gauss.hpp>

#include "support/direct.hpp"

namespace piecewise_curves_tests {
namespace {

using namespace direct;
using std::abs, std::exp, std::fmax, std::fmin, std::pow, std::sqrt;

// An event at the last visit, and right censoring after a delayed entry.
const std::array<double, 2> ends{1.4, 1.9};
const std::array<double, 2> entries{0.0, 0.5};
const std::array<double, 3> visit_times{0.0, 0.8, 1.4};
const Eigen::ArrayXd values{{0.4, 0.3, 1.2, 0.1, 0.7, 0.9}};
const jh::subjects two_subjects = jh::subjects{{1, 2}, ends, {1, 0}}.with_entry(entries);
const jh::visits six_visits{{1, 1, 1, 2, 2, 2}, {0.0, 0.8, 1.4, 0.0, 0.8, 1.4}, values};

constexpr double sigma = 0.4;
constexpr double alpha = 0.6;

by_name add_common_parameters(by_name parameters) {
  parameters.insert({{"sigma", sigma}, {"log_lambda", -1}, {"log_rho", 0.2}});
  return parameters;
}

/// E f(x) for a normal x, by Gauss-Legendre panels that end at the cuts.
double integrate_normal(double mean, double sd, std::vector<double> cuts, const std::function<double(double)>& f) {
  for (const double distance : {-7, 0, 7}) cuts.push_back(mean + distance * sd);
  std::erase_if(cuts, [&](double cut) { return !(abs(cut - mean) < 7.01 * sd); });
  std::ranges::sort(cuts);
  double sum = 0;
  for (std::size_t k = 1; k < cuts.size(); ++k) {
    sum += boost::math::quadrature::gauss<double, 20>::integrate(
        [&](double x) { return exp(log_normal(x, mean, sd)) * f(x); }, cuts[k - 1], cuts[k]);
  }
  return sum;
}

/// A subject's curve given the random effects, what it adds to the log-hazard, and the times at which either breaks.
struct conditional_curve {
  curve marker;
  curve linked;
  std::vector<double> breakpoints;
};

using curve_density = std::function<double(const conditional_curve&)>;

/// `average` takes the mean of a density over the random effects.
double compute_log_likelihood(Index row, const std::function<double(const curve_density&)>& average) {
  const auto get_log_hazard = [](const conditional_curve& given) -> curve {
    return [&given](double t) { return log_weibull(-1, 0.2, t) + given.linked(t); };
  };
  const double joint = average([&](const conditional_curve& given) {
    double sum = row == 0 ? get_log_hazard(given)(ends[0]) : 0;
    for (Index j = 0; j < 3; ++j) sum += log_normal(values[3 * row + j], given.marker(nth(visit_times, j)), sigma);
    return exp(sum - cumulative(get_log_hazard(given), 0, nth(ends, row), given.breakpoints));
  });
  if (row == 0) return std::log(joint);
  return std::log(joint / average([&](const conditional_curve& given) {
                    return exp(-cumulative(get_log_hazard(given), 0, entries[1], given.breakpoints));
                  }));
}

const std::vector<double> all_times{0, 0.5, 0.8, 1.4, 1.9};

jh::joint_model make_model(jh::nonlinear_curve marker_curve, std::vector<jh::link> links) {
  return {.marker = {.curve = std::move(marker_curve)}, .event = {.links = std::move(links)}};
}

TEST_CASE("a lag time with a random effect has the right likelihood and derivatives, however it is written") {
  const std::vector<jh::curve_parameter> parameters{{"log_lag"}, {"rate", 1, false}};
  const std::vector<jh::nonlinear_curve> forms{
      {[](auto t, auto p) { return p[1] * fmax(t - exp(p[0]), 0.0); }, parameters},
      {[](auto t, auto p) { return p[1] * (t - fmin(exp(p[0]), t)); }, parameters},
      {[](auto t, auto p) { return p[1] * (t - exp(p[0]) + abs(exp(p[0]) - t)) / 2; }, parameters},
      {[](auto t, auto p) { return where_positive(log(t) - p[0], p[1] * (t - exp(p[0])), 0); }, parameters},
      {[](auto t, auto p) -> jh::traced { return t <= exp(p[0]) ? 0 : p[1] * (t - exp(p[0])); }, parameters}};
  struct link_case {
    jh::link link;
    const char* association;
    std::function<double(double)> of_elapsed;
  };
  for (const link_case& linked :
       {link_case{jh::link::value, "alpha", [](double elapsed) { return 1.3 * elapsed; }},
        link_case{jh::link::slope, "alpha_slope", [](double elapsed) { return elapsed > 0 ? 1.3 : 0; }},
        link_case{jh::link::area, "alpha_area", [](double elapsed) { return 0.65 * elapsed * elapsed; }}}) {
    const auto average = [&](const curve_density& density) {
      std::vector<double> cuts = all_times;
      for (double& cut : cuts) cut = std::log(cut);
      return integrate_normal(-0.2, 0.5, cuts, [&](double log_lag) {
        const auto get_elapsed = [&](double t) { return fmax(t - exp(log_lag), 0); };
        return density({[&](double t) { return 1.3 * get_elapsed(t); },
                        [&](double t) { return alpha * linked.of_elapsed(get_elapsed(t)); },
                        {exp(log_lag)}});
      });
    };
    const std::array expected{compute_log_likelihood(0, average), compute_log_likelihood(1, average)};
    const by_name point = add_common_parameters(
        {{"beta[log_lag]", -0.2}, {"beta[rate]", 1.3}, {"var[log_lag]", 0.25}, {linked.association, alpha}});
    for (std::size_t k = 0; k < forms.size(); ++k) {
      if (k % 4 != 0 && linked.association == std::string{"alpha_area"}) continue;  // An area is slow.
      INFO(linked.association << ", form " << k);
      check_likelihood(two_subjects, six_visits, make_model(forms[k], {linked.link}), point,
                       [&](Index row) { return nth(expected, row); });
    }
  }
}

TEST_CASE("a jump that a random effect moves has the right likelihood and derivatives") {
  const jh::nonlinear_curve step{[](auto t, auto p) { return where_positive(t - p[0], p[1] * t, 0.2); },
                                 {{"onset", 1}, {"rate", 1, false}}};
  const auto average = [](const curve_density& density) {
    return integrate_normal(0.9, 0.1, all_times, [&](double onset) {
      const curve marker = [=](double t) { return t > onset ? 0.8 * t : 0.2; };
      return density({marker, [&](double t) { return alpha * marker(t); }, {onset}});
    });
  };
  check_likelihood(
      two_subjects, six_visits, make_model(step, {jh::link::value}),
      add_common_parameters({{"beta[onset]", 0.9}, {"beta[rate]", 0.8}, {"var[onset]", 0.01}, {"alpha", alpha}}),
      [&](Index row) { return compute_log_likelihood(row, average); });
}

/// Of a curve without a link, in two correlated parameters. The inner one has cuts that depend on the outer.
void check_two_effects(const jh::nonlinear_curve& recorded, const std::function<double(double, double, double)>& exact,
                       const std::vector<double>& outer_cuts,
                       const std::function<double(double, double)>& get_inner_cut) {
  const auto average = [&](const curve_density& density) {
    return integrate_normal(0.6, 0.5, outer_cuts, [&](double a) {
      std::vector<double> cuts{visit_times.begin(), visit_times.end()};
      for (double& cut : cuts) cut = get_inner_cut(cut, a);
      return integrate_normal(0.9 + 0.3 * (a - 0.6), 0.4, cuts, [&](double b) {
        return density({[&](double t) { return exact(t, a, b); }, [](double /*t*/) { return 0.0; }, {}});
      });
    });
  };
  check_likelihood(two_subjects, six_visits, make_model(recorded, {}),
                   add_common_parameters(
                       {{"beta[a]", 0.6}, {"beta[b]", 0.9}, {"var[a]", 0.25}, {"cov[a,b]", 0.075}, {"var[b]", 0.1825}}),
                   [&](Index row) { return compute_log_likelihood(row, average); });
}

template <std::invocable<double, double, double> Curve>
void check_two_effects(const Curve& f, const std::vector<double>& outer_cuts,
                       const std::function<double(double, double)>& get_inner_cut) {
  check_two_effects({[f](auto t, auto p) { return f(t, p[0], p[1]); }, {{"a"}, {"b"}}}, f, outer_cuts, get_inner_cut);
}

TEST_CASE("kinks in two random effects have the right likelihood and derivatives") {
  const auto at_visit = [](double t, double /*a*/) { return t; };
  SECTION("a change point and an intercept") {
    check_two_effects([](auto t, auto a, auto b) { return a + fmax(t - b, 0.0); }, {}, at_visit);
  }
  SECTION("a change point and a slope") {
    check_two_effects([](auto t, auto a, auto b) { return b * fmax(t - a, 0.0); }, all_times, at_visit);
  }
  SECTION("two change points") {
    check_two_effects([](auto t, auto a, auto b) { return 2 * fmax(t - a, 0.0) - fmax(t - b, 0.0); }, all_times,
                      at_visit);
  }
  SECTION("two jumps that cross") {
    const auto steps = [](auto t, auto a, auto b) { return (t > a ? 0.7 : 0.0) + (t > b ? 0.4 : 0.0); };
    check_two_effects([&](auto t, auto a, auto b) { return 0 * t + steps(t, a, b); }, all_times, at_visit);
  }
  SECTION("a line with a floor") {
    check_two_effects([](auto t, auto a, auto b) { return fmax(a - 0.5 + b * t, 0.3); }, {0.8},
                      [](double t, double a) { return (0.8 - a) / t; });
  }
}

TEST_CASE("a change point beside other random effects and a slope link has consistent derivatives") {
  const jh::nonlinear_curve stick{[](auto t, auto p) { return p[0] + p[2] * fmax(t - exp(p[1]), 0.0); },
                                  {{"start"}, {"log_change"}, {"rate", 1, false}}};
  jh::joint_model model = make_model(stick, {jh::link::value, jh::link::slope});
  by_name point{{"beta[start]", 0.2},
                {"beta[log_change]", -0.2},
                {"beta[rate]", 1.3},
                {"var[start]", 0.1},
                {"cov[start,log_change]", 0.05},
                {"var[log_change]", 0.25},
                {"alpha", alpha},
                {"alpha_slope", -0.5}};
  const jh::marginal_likelihood likelihood{two_subjects, six_visits, model, {jh::adaptive_gauss_hermite{1e-10}}};
  check_derivatives(likelihood, likelihood.to_vector(jh::joint_parameters{.named = add_common_parameters(point)}));

  model.event.baseline = jh::baseline_family::piecewise_constant({0.3, 1.1});
  const jh::marginal_likelihood with_knots{two_subjects, six_visits, model, {jh::adaptive_gauss_hermite{1e-10}}};
  check_derivatives(with_knots, VectorXd::LinSpaced(with_knots.size(), -0.7, 0.6));
}

TEST_CASE("a moving kink has consistent derivatives beside the model's other features") {
  const auto check_consistency = [](const jh::subjects& subjects, const jh::visits& visits,
                                    const jh::joint_model& model) {
    const jh::marginal_likelihood likelihood{subjects, visits, model, {jh::adaptive_gauss_hermite{1e-10}}};
    check_derivatives(likelihood, VectorXd::LinSpaced(likelihood.size(), -0.6, 0.5), 1e-4);
  };
  const auto rise = [](auto t, auto p) { return p[1] - 2 * expm1(-fmax(t - exp(p[0]), 0.0)); };
  jh::joint_model model = make_model({rise, {{"log_lag"}, {"start", 0, false}}}, {jh::link::slope});
  SECTION("gap time and a lagged link") {
    model.event.clock = jh::time_scale::gap;
    model.event.baseline = jh::baseline_family::gompertz();
    model.event.links.push_back(lagged(jh::link::value, 0.3));
    check_consistency(jh::subjects::episodes({1, 1, 2}, {0.0, 0.6, 0.0}, {0.6, 1.7, 1.5}, {1, 1, 0}), six_visits,
                      model);
  }
  SECTION("an interval") {
    check_consistency(jh::subjects::between({1, 2}, {1.4, 1.5}, {1.6, 2.5}), six_visits, model);
  }
  SECTION("counts, with a covariate in the lag") {
    model.marker = {.family = jh::marker_family::poisson(),
                    .curve = jh::nonlinear_curve{rise, {{"log_lag", 0, true, {"age"}}, {"start", 0, false}}}};
    check_consistency({{1, 2}, ends, {1, 0}, {{-1, 0.5}}, {"age"}}, {{1, 1, 2, 2}, {0.5, 1.2, 0.7, 1.8}, {1, 4, 3, 6}},
                      model);
  }
  SECTION("links to the random effect and to a kinked function of it") {
    model.event.links = {jh::random_effects_of(), jh::function_of("", [](auto p) { return fmax(p[0], 0.1); }, "late")};
    check_consistency(two_subjects, six_visits, model);
  }
}

TEST_CASE("a fractional power beside a random lag has the information of its likelihood") {
  const auto make_rise = [](double power, const jh::link& link) {
    return make_model({[power](auto t, auto p) { return pow(fmax(t - p[0], 0.0), power); }, {{"lag", 1}}}, {link});
  };
  // The last has the baseline's power, where the lag passes time 0.
  for (const jh::joint_model& model :
       {make_rise(0.5, jh::link::value), make_rise(1.2, jh::link::value), make_rise(1, jh::link::slope)}) {
    const jh::marginal_likelihood likelihood{two_subjects, six_visits, model, {jh::adaptive_gauss_hermite{1e-8}}};
    const VectorXd theta{{-1, -0.3, 0.6, 0.7, -1, 0.4}};
    const VectorXd step = 1e-2 * VectorXd::Unit(6, 3);
    const double curvature = (2 * likelihood.log_likelihood(theta) - likelihood.log_likelihood(theta + step) -
                              likelihood.log_likelihood(theta - step)) /
                             1e-4;
    CHECK(likelihood.information(theta)(3, 3) == relative(curvature, 2e-3));
  }
}

TEST_CASE("the integral finds the piece that has the mode, wherever the search for it ends") {
  const auto bolus = [](auto t, auto p) { return t > p[0] ? exp(p[1] - 0.5 * (t - p[0])) : 0 * t; };
  const jh::subjects subject{{1}, {4.0}, {0}};
  const jh::joint_model model = make_model({bolus, {{"lag"}, {"log_height"}}}, {});
  const jh::marginal_likelihood likelihood{subject, {{1, 1, 1}, {1.0, 2.0, 3.0}, {0, 15.0, 9.1}}, model};
  const jh::joint_parameters point{.named = {{"log_lambda", -30},
                                             {"log_rho", 0},
                                             {"beta[lag]", 0.5},
                                             {"beta[log_height]", 2.5},
                                             {"sigma", 0.1},
                                             {"var[lag]", 0.25},
                                             {"cov[lag,log_height]", 0},
                                             {"var[log_height]", 0.25}}};
  // Only a lag between the first two visits fits. There the data depend on u, the log of the value at time 2.
  const double expected = integrate_normal(0.5, 0.5, {1, 2}, [](double lag) {
    if (lag < 1 || lag > 2) return 0.0;
    return integrate_normal(2.5 - 0.5 * (2 - lag), 0.5, {2.66, 2.708, 2.755}, [](double u) {
      return exp(log_normal(0, 0, 0.1) + log_normal(15, exp(u), 0.1) + log_normal(9.1, exp(u - 0.5), 0.1));
    });
  });
  CHECK(likelihood.log_likelihood(likelihood.to_vector(point)) == within(std::log(expected), 1e-4));
}

TEST_CASE("a fixed rule gives way to the adaptive one where a random effect moves a kink") {
  const jh::joint_model model = make_model({[](auto t, auto p) { return fmax(t - p[0], 0.0); }, {{"lag"}}}, {});
  const VectorXd theta{{-1, 0.2, 0.7, -1, 0.4}};
  const jh::marginal_likelihood by_default{two_subjects, six_visits, model};
  const jh::marginal_likelihood by_laplace{two_subjects, six_visits, model, {jh::fixed_gauss_hermite{1}}};
  CHECK((by_laplace.information(theta) - by_default.information(theta)).norm() == 0);
}

TEST_CASE("a jump that the derivatives would leave out is refused, and a continuous choice is not") {
  const auto get_gradient = [](const jh::nonlinear_curve& marker_curve, const std::vector<jh::link>& links = {},
                               const jh::marginal_options& options = {}) {
    jh::joint_model model = make_model(marker_curve, links);
    model.marker.name = "size";
    const jh::marginal_likelihood likelihood{two_subjects, six_visits, model, options};
    const VectorXd theta = VectorXd::Constant(likelihood.size(), 0.3);
    REQUIRE(std::isfinite(likelihood.log_likelihood(theta)));
    return likelihood.log_likelihood_gradient(theta).gradient;
  };
  const auto step = [](auto t, auto p) { return p[0] + where_positive(t - p[1], 1, 0); };
  const auto branch = [](auto t, auto p) { return p[1] > 0.5 ? p[0] * t : -p[0] * t; };
  const auto stick = [](auto t, auto p) { return p[0] * fmax(t - p[1], 0.0); };
  const std::vector<jh::curve_parameter> fixed_onset{{"level", 1}, {"onset", 1, false}};
  const std::vector<jh::curve_parameter> random_onset{{"level", 1}, {"onset", 1}};
  const auto names_cause = Catch::Matchers::Matches(".*marker 'size' is discontinuous in parameter 'onset'.*");
  CHECK_THROWS_AS(get_gradient({step, fixed_onset}), std::invalid_argument);
  CHECK_THROWS_WITH(get_gradient({step, fixed_onset}), names_cause);
  CHECK_THROWS_WITH(get_gradient({branch, fixed_onset}), names_cause);
  CHECK_THROWS_WITH(get_gradient({stick, fixed_onset}, {jh::link::slope}), names_cause);
  CHECK_THROWS_WITH(get_gradient({step, random_onset}, {}, {jh::quasi_monte_carlo{}}), names_cause);
  jh::joint_model model = make_model({step, fixed_onset}, {});
  model.marker.name = "size";
  CHECK_THROWS_WITH(jh::fit_joint_model(two_subjects, six_visits, model), names_cause);

  const auto root = [](auto t, auto p) { return p[0] * sqrt(fmax(t - p[1], 0.0)); };
  const auto huber = [](auto t, auto p) { return t > p[1] ? p[0] * (2 * t - p[1]) * p[1] : p[0] * t * t; };
  const auto guarded = [](auto t, auto p) {
    return abs(p[0] - p[1]) < 1e-6 ? t * exp(-p[0] * t) : (exp(-p[1] * t) - exp(-p[0] * t)) / (p[0] - p[1]);
  };
  const auto dosed = [](auto t, auto p) { return where_positive(t - 0.8, p[0] * p[1], 0); };
  for (const jh::nonlinear_curve& continuous : std::vector<jh::nonlinear_curve>{{stick, fixed_onset},
                                                                                {root, fixed_onset},
                                                                                {huber, fixed_onset},
                                                                                {guarded, fixed_onset},
                                                                                {dosed, fixed_onset}})
    CHECK(get_gradient(continuous, {jh::link::value}, {jh::quasi_monte_carlo{}}).allFinite());
}

TEST_CASE("a guard against 0 / 0 leaves the information as it was") {
  const auto plain = [](auto t, auto p) { return (exp(-p[1] * t) - exp(-p[0] * t)) / (p[0] - p[1]); };
  const auto guarded = [&](auto t, auto p) { return abs(p[0] - p[1]) < 1e-8 ? t * exp(-p[0] * t) : plain(t, p); };
  const std::vector<jh::curve_parameter> parameters{{"in", 1}, {"out", 0.5, false}};
  const VectorXd theta{{-1, 0.2, 0.7, 0.5, -1, 0.4}};
  const jh::marginal_options precise{jh::adaptive_gauss_hermite{1e-8}};
  const MatrixXd expected =
      jh::marginal_likelihood{two_subjects, six_visits, make_model({plain, parameters}, {}), precise}.information(
          theta);
  const MatrixXd found =
      jh::marginal_likelihood{two_subjects, six_visits, make_model({guarded, parameters}, {}), precise}.information(
          theta);
  CHECK((found - expected).norm() == within(0, 1e-3));
}

template <std::invocable<double, double, double> Curve>
void check_at_time_zero(const Curve& f) {
  const auto average = [&](const curve_density& density) {
    return integrate_normal(0.1, 0.4, {0.8, 1.5}, [&](double a) {
      const curve marker = [&](double t) { return f(t, a, 1.5); };
      return density({marker, [&](double t) { return alpha * marker(t); }, {0.02, 0.1, 0.4}});
    });
  };
  const jh::nonlinear_curve recorded{[f](auto t, auto p) { return f(t, p[0], p[1]); }, {{"a"}, {"power", 1, false}}};
  check_likelihood(two_subjects, six_visits, make_model(recorded, {jh::link::value}),
                   add_common_parameters({{"beta[a]", 0.1}, {"beta[power]", 1.5}, {"var[a]", 0.16}, {"alpha", alpha}}),
                   [&](Index row) { return compute_log_likelihood(row, average); });
}

TEST_CASE("a curve whose intermediate derivatives are infinite at time 0 has finite ones") {
  check_at_time_zero([](auto t, auto a, auto h) { return sqrt(t * exp(a)) / h; });
  check_at_time_zero([](auto t, auto a, auto h) { return pow(exp(a) * t, h) / 4; });
  check_at_time_zero([](auto t, auto a, auto h) { return 1 / (1 + pow(exp(a) / t, h)); });
  check_at_time_zero([](auto t, auto a, auto h) { return pow(t, h) / (pow(exp(a), h) + pow(t, h)); });
  check_at_time_zero([](auto t, auto a, auto h) { return h * exp(-exp(a) / t); });
}

}  // namespace
}  // namespace piecewise_curves_tests
