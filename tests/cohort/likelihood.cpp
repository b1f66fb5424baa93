// A cohort gives each subject what they would get alone, whatever holds its arrays.

#include <boost/math/special_functions/gamma.hpp>
#include <jointhaz/cohort.hpp>
#include <set>
#include <thread>
#include <vector>

#include "../support/random_cohort.hpp"

namespace {

template <class Model>
void check_against_singles(const Model& model, const jh::cohort& data, double tolerance) {
  const Eigen::ArrayXd each = jh::log_contributions(model, data);
  for (Eigen::Index i = 0; i < data.size(); ++i) {
    const jh::observation<> seen = data.subject(i);
    const double alone = data.weight(i) * jh::log_contribution(jh::detail::of_subject(model, i), seen);
    CAPTURE(i, seen.entry(), seen.time(), seen.upper());
    CHECK(each[i] == within(alone, tolerance * (std::abs(alone) + (seen.kind() == jh::censoring::right ? 0 : 10))));
  }
  CHECK(jh::log_likelihood(model, data) == within(each.sum(), 1e-13 * each.abs().sum()));
}

}  // namespace

TEST_CASE("the PBC trial's conditional contributions") {
  const table people{std::string{JOINTHAZ_EXAMPLE_DATA} + "/pbc_subjects.csv"};
  const table exact = reference("pbc_conditional");
  const jh::proportional_hazard baseline{jh::weibull{0.012135783260050362, 1.0196432142226481},
                                         0.044117753652162993 * people["drug"]};
  const jh::current_value_hazard model{baseline, jh::linear_markers{exact["intercept"], exact["slope"]},
                                       1.2403996134041293};
  const Eigen::ArrayXd each = jh::log_contributions(model, jh::cohort{people["years"], people["death"]});
  const Eigen::ArrayXd expected = exact["log_contribution"];
  CHECK(((each - expected).abs() / (1 + expected.abs())).maxCoeff<Eigen::PropagateNaN>() < 2e-14);
}

TEST_CASE("an extreme subject is exact, alone among ordinary ones or with many like it") {
  const table rows = reference("linear");
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    const auto at = [&](const char* name) { return rows.number(i, name); };
    if (std::abs(at("log_cumulative_hazard")) > 700) continue;
    for (const Eigen::Index copies : {1, 30}) {
      INFO("line " << i + 2 << ", " << rows.text(i, "family") << ", copies " << copies);
      const auto column = [&](double ordinary, const char* name) {
        Eigen::ArrayXd values = Eigen::ArrayXd::Constant(70, ordinary);
        values.segment(i % 37, copies) = at(name);
        return values;
      };
      const jh::current_value_hazard model{jh::weibull{at("lambda"), at("rho")},
                                           jh::linear_markers{column(0, "intercept"), column(0.1, "slope")},
                                           at("alpha")};
      const jh::cohort data{column(0, "from"), column(1, "to"), Eigen::ArrayXi::Zero(70)};
      CHECK(-jh::log_contributions(model, data)[i % 37] ==
            relative(std::exp(at("log_cumulative_hazard")),
                     4e-15 * (10 + at("condition") + std::abs(std::log(at("lambda"))))));
    }
  }
}

TEST_CASE("every baseline, marker, link and observation agrees with the scalar path") {
  draws draw{20};
  for (int round = 0; round < 24; ++round) {
    CAPTURE(round);
    const random_cohort c{draw, 75, round};
    const jh::proportional_hazard adjusted{c.weibull, c.x, c.gamma};
    const jh::linear_markers lines{c.coefficients.col(0), c.coefficients.col(1)};
    const jh::basis_markers splines{c.spline, c.coefficients};
    check_against_singles(c.weibull, c.data, 1e-13);
    check_against_singles(jh::current_value_hazard{adjusted, lines, c.alpha}, c.data, 2e-13);
    check_against_singles(jh::current_value_hazard{c.weibull, jh::constant_markers{c.x.col(0)}, c.alpha}, c.data,
                          1e-13);
    check_against_singles(jh::current_value_hazard{jh::gompertz{0.05, -0.2}, lines, c.alpha}, c.data, 2e-13);
    check_against_singles(jh::current_value_hazard{c.steps, lines, c.alpha}, c.data, 2e-13);
    check_against_singles(jh::current_value_hazard{c.curve, lines, c.alpha}, c.data, 1e-10);
    check_against_singles(jh::current_value_hazard{adjusted, splines, c.alpha}, c.data, 1e-10);
    const auto links =
        jh::weighted_sum(0.5, jh::lagged(splines, 0.3), 0.2, jh::slope_of(splines), 0.1, jh::area_under(lines));
    check_against_singles(jh::current_value_hazard{c.steps, links, c.alpha}, c.data, 1e-10);
    const auto straight = jh::weighted_sum(0.7, lines, 0.4, jh::slope_of(lines));
    check_against_singles(jh::current_value_hazard{adjusted, straight, c.alpha}, c.data, 2e-13);
    const auto quintic = jh::area_under(jh::area_under(splines));
    check_against_singles(jh::current_value_hazard{adjusted, quintic, 0.1 * c.alpha}, c.data, 1e-10);
    const jh::markers_from waves{
        75, [&](Eigen::Index i) { return jh::function_marker{[&, i](double t) { return std::sin(c.x(i, 0) * t); }}; }};
    check_against_singles(jh::current_value_hazard{adjusted, waves, c.alpha}, c.data, 1e-15);
  }
}

TEST_CASE("a series with runs of zero terms is not cut short") {
  const jh::basis_markers quartic{jh::polynomial_basis(4), Eigen::RowVectorXd{{-1, 4, -6, 4, -1}}};  // -(t - 1)^4
  const double got = jh::log_likelihood(jh::current_value_hazard{jh::gompertz{1, 0}, quartic, 1}, jh::cohort{{2}, {0}});
  CHECK(-got == relative(boost::math::tgamma_lower(0.25, 1.0) / 2, 1e-11));
}

TEST_CASE("a cohort's links are the single subject's links") {
  draws draw{21};
  const random_cohort c{draw, 3, 0};
  const jh::basis_markers splines{c.spline, c.coefficients};
  const auto links = [](const auto& m) {
    return jh::weighted_sum(0.5, jh::lagged(m, 0.3), 0.2, jh::slope_of(m), 0.1, jh::area_under(m));
  };
  for (const double t : {0.0, 0.2, 1.1, 3.0, 20.0}) {
    CHECK(links(splines).subject(2).value(t) == within(links(splines.subject(2)).value(t), 1e-12));
  }
}

TEST_CASE("a cohort's errors name the argument, the value and the row") {
  const Eigen::ArrayXd ones = Eigen::ArrayXd::Ones(50);
  const auto with = [&](double value) {
    Eigen::ArrayXd changed = ones;
    changed[41] = value;
    return changed;
  };
  const jh::cohort data{ones, ones};
  const jh::weibull baseline{0.1, 2};
  CHECK_REFUSED((jh::cohort{with(not_a_number), ones}), "time", "nan", "row 41");
  CHECK_REFUSED((jh::cohort{with(0), ones}), "event", "row 41");
  CHECK_REFUSED((jh::cohort{ones, with(2)}), "event", "2", "row 41");
  CHECK_REFUSED((jh::cohort{with(3), ones, ones}), "entry", "3", "row 41");
  CHECK_REFUSED(jh::cohort::between(with(3), ones), "lower", "3", "row 41");
  CHECK_REFUSED(data.with_weights(with(-1)), "weight", "-1", "row 41");
  CHECK_REFUSED((jh::cohort{ones, ones.head(7)}), "7", "50");
  CHECK_REFUSED((jh::linear_markers{ones, Eigen::MatrixXd::Ones(25, 2)}), "slopes", "vector");
  CHECK_REFUSED(jh::log_likelihood(jh::proportional_hazard{baseline, ones.head(7)}, data), "7", "50");
  CHECK_REFUSED(jh::log_likelihood(jh::proportional_hazard{baseline, with(inf)}, data), "linear_predictor", "inf",
                "row 41");
  CHECK_REFUSED(
      jh::log_likelihood(jh::current_value_hazard{baseline, jh::linear_markers{ones, with(not_a_number)}, 0}, data),
      "slope", "row 41");
  CHECK_REFUSED(jh::log_likelihood(baseline, data, jh::threads{0}), "count", "0");
  const jh::proportional_hazard vast{jh::weibull{1, 1}, Eigen::Array2d{20, 800}};
  CHECK_REFUSED(jh::log_likelihood(vast, jh::cohort{{1e-20, 1}, {1, 0}}.with_weights({1e308, 1})),
                "opposite directions");
  CHECK(jh::log_likelihood(baseline, jh::cohort{ones.head(0), ones.head(0)}) == 0);
}

TEST_CASE("small columns and coefficients can be written in braces") {
  const jh::cohort data = jh::cohort{{0, 1}, {2, 4}, {0, 1}}.with_weights({1, 2});
  const jh::proportional_hazard each{jh::weibull{0.1, 1}, Eigen::Matrix2d{{1, 0}, {0, 2}}, {0.5, 1}};
  const jh::proportional_hazard second{jh::weibull{0.1, 1}, {0, 2}, {0.5, 1}};
  CHECK(jh::log_likelihood(each, data) ==
        relative(-0.2 * std::exp(0.5) + 2 * (std::log(0.1) + 2 - 0.3 * std::exp(2)), 1e-14));
  CHECK(second.linear_predictor() == 2);
}

TEST_CASE("a row outside the cohort is refused by all that take one") {
  const Eigen::Array2d two{1, 2};
  const jh::cohort data = jh::cohort::between({1, 2}, {3, 4});
  for (const Eigen::Index row : {-1, 2}) {
    CHECK_REFUSED(data.subject(row), "row", "below 2");
    CHECK_REFUSED(data.weight(row), "row", "below 2");
    CHECK_REFUSED(jh::constant_markers{two}.subject(row), "row", "below 2");
    CHECK_REFUSED(jh::linear_markers(two, two).subject(row), "row", "below 2");
    CHECK_REFUSED(jh::slope_of(jh::linear_markers{two, two}).subject(row), "row", "below 2");
    CHECK_REFUSED(jh::proportional_hazard(jh::weibull{1, 1}, two).subject(row), "row", "below 2");
  }
}

TEST_CASE("a weight of zero leaves out even an impossible subject") {
  const jh::current_value_hazard model{jh::weibull{1, 1}, jh::constant_markers{Eigen::Array2d{0, 800}}, 1};
  const jh::cohort data{Eigen::Array2d{2, 2}, Eigen::Array2d{0, 0}};
  CHECK(jh::log_likelihood(model, data) == -inf);
  CHECK(jh::log_likelihood(model, data.with_weights(Eigen::Array2d{3, 0})) == relative(-6, 4 * eps));
}

TEST_CASE("any number of threads gives the same bits, and a thread's error reaches the caller") {
  draws draw{23};
  random_cohort c{draw, 20000, 1};
  const Eigen::Ref<const Eigen::MatrixXd> lines{c.coefficients};
  const jh::current_value_hazard model{jh::proportional_hazard{c.weibull, c.x, c.gamma},
                                       jh::linear_markers{lines.col(0), lines.col(1)}, c.alpha};
  const jh::cohort_gradient one = jh::log_likelihood_gradient(model, c.data);
  for (const int count : {2, 3, 7}) {
    CHECK(jh::log_likelihood(model, c.data, {count}) == jh::log_likelihood(model, c.data));
    const jh::cohort_gradient many = jh::log_likelihood_gradient(model, c.data, jh::threads{count});
    CHECK(many.log_likelihood == one.log_likelihood);
    CHECK(many.parameters == one.parameters);
    CHECK(many.markers == one.markers);
  }
  c.coefficients(19000, 1) = c.coefficients(9000, 1) = not_a_number;
  CHECK_REFUSED(jh::log_likelihood(model, c.data, {4}), "slope", "row 9000");
}

TEST_CASE("as many threads work as were asked for, the caller's among them") {
  std::vector<std::thread::id> worker(200);
  const jh::markers_from noted{200, [&](Eigen::Index row) {
                                 nth(worker, row) = std::this_thread::get_id();
                                 return jh::constant_marker{0};
                               }};
  const jh::cohort data{Eigen::ArrayXd::Ones(200), Eigen::ArrayXd::Zero(200)};
  for (const int count : {1, 2, 5, jh::max_threads}) {
    CHECK(jh::log_likelihood(jh::current_value_hazard{jh::weibull{1, 1}, noted, 1}, data, {count}) == -200);
    const std::set<std::thread::id> team(worker.begin(), worker.end());
    CHECK(std::ssize(team) == std::min(count, 7));  // 200 rows make 7 runs.
    CHECK(team.contains(std::this_thread::get_id()));
  }
}
