// Recurrent events and transitions, against their definitions.
#include "support/direct.hpp"

namespace episodes_tests {
namespace {

using namespace direct;

struct episode {
  int id;
  double start;
  double stop;
  int cause;
  double x;
};

/// Out of order, with a break in the first subject's time at risk.
const std::vector<episode> rows{{1, 1.5, 2.5, 1, 1}, {2, 0, 3, 0, 1},     {1, 0, 1, 1, 0},
                                {3, 0, 0.5, 1, 0},   {1, 2.5, 3.5, 2, 1}, {3, 0.5, 2, 0, 0}};

template <class T>
std::vector<T> column(T episode::* field) {
  std::vector<T> values(rows.size());
  std::transform(rows.begin(), rows.end(), values.begin(), [&](const episode& one) { return one.*field; });
  return values;
}

double last_event(const episode& now) {
  double last = 0;
  for (const episode& one : rows)
    last = one.id == now.id && one.cause > 0 && one.stop <= now.start ? std::max(last, one.stop) : last;
  return last;
}

TEST_CASE("recurrent events and death share a frailty and a marker, in either time scale") {
  const auto people =
      jh::subjects::episodes_by_cause(column(&episode::id), column(&episode::start), column(&episode::stop),
                                      column(&episode::cause), {"flare", "death"}, column(&episode::x), {"x"});
  const jh::visits seen{{1, 2, 3}, {1.0, 1.0, 1.0}, {0.4, 0.8, 1.2}};
  for (const int form : {0, 1, 2}) {
    INFO("form " << form);
    const jh::joint_model model{
        .marker = {.random = jh::polynomial_basis(0)},
        .events = {
            {.name = "flare",
             .baseline = form < 2 ? jh::baseline_family::weibull() : jh::baseline_family::piecewise_constant({0.7}),
             .frailty = true,
             .clock = form == 0 ? jh::time_scale::calendar : jh::time_scale::gap},
            {.name = "death", .baseline = jh::baseline_family::gompertz(), .covariates = {}, .frailty = true}}};
    by_name p{{"flare:gamma[x]", 0.3}, {"flare:alpha", 0.4},          {"death:log_lambda", -2}, {"death:growth", 0.1},
              {"death:alpha", 0.2},    {"death:alpha[frailty]", 0.7}, {"beta[intercept]", 0.3}, {"beta[time]", 0.2},
              {"sigma", 0.6},          {"var[intercept]", 0.5},       {"var[frailty]", 0.4}};
    p.insert({{form < 2 ? "flare:log_lambda" : "flare:log_rate[0]", -1},
              {form < 2 ? "flare:log_rho" : "flare:log_rate[1]", -0.2}});
    check_likelihood(people, seen, model, p, [&](Index row) {
      return log_mean(MatrixXd{{0.5, 0}, {0, 0.4}}, 0.3, [&](const VectorXd& b) {
        const curve m = [&](double t) { return 0.3 + b[0] + 0.2 * t; };
        double sum = log_normal(0.4 * static_cast<double>(row + 1), m(1), 0.6);
        for (const episode& one : rows) {
          if (one.id != row + 1) continue;
          const double origin = form == 0 ? 0 : last_event(one);
          const curve flare = [&](double u) {
            return (form < 2   ? log_weibull(-1, -0.2, u)
                    : u <= 0.7 ? -1
                               : -0.2) +
                   0.3 * one.x + 0.4 * m(origin + u) + b[1];
          };
          const curve death = [&](double t) { return -2 + 0.1 * t + 0.2 * m(t) + 0.7 * b[1]; };
          sum -=
              cumulative(flare, one.start - origin, one.stop - origin, {0.7}) + cumulative(death, one.start, one.stop);
          sum += one.cause == 1 ? flare(one.stop - origin) : one.cause == 2 ? death(one.stop) : 0;
        }
        return sum;
      });
    });
  }
}

TEST_CASE("an illness-death model, with a delayed entry") {
  const auto people = jh::subjects::transitions({1, 1, 2, 3}, {0, 1, 0.5, 0}, {1, 2.5, 3, 2},
                                                {"well", "ill", "well", "well"}, {"ill", "dead", "well", "dead"})
                          .with_entry({0, 0.5, 0});
  CHECK(people.cause_names() == std::vector<std::string>{"well->ill", "well->dead", "ill->dead"});
  const jh::joint_model model{.event = {.frailty = true, .clock = jh::time_scale::gap}, .has_markers = false};
  const by_name p{{"well->ill:log_lambda", -1}, {"well->ill:log_rho", 0.2},         {"well->dead:log_lambda", -2},
                  {"well->dead:log_rho", 0},    {"well->dead:alpha[frailty]", 0.5}, {"ill->dead:log_lambda", -0.5},
                  {"ill->dead:log_rho", -0.3},  {"ill->dead:alpha[frailty]", -0.4}, {"var[frailty]", 0.6}};
  const auto mean = [](const curve& f) {
    return log_mean(MatrixXd{{0.6}}, 0.1, [&](const VectorXd& b) { return f(b[0]); });
  };
  const auto stays_well = [](double b, double t) {
    return -std::exp(-1 + b) * std::pow(t, std::exp(0.2)) - std::exp(-2 + 0.5 * b) * t;
  };
  check_likelihood(people, {}, model, p, [&](Index row) {
    if (row == 1)
      return mean([&](double b) { return stays_well(b, 3); }) - mean([&](double b) { return stays_well(b, 0.5); });
    if (row == 2) return mean([&](double b) { return stays_well(b, 2) - 2 + 0.5 * b; });
    return mean([&](double b) {
      return stays_well(b, 1) + log_weibull(-1 + b, 0.2, 1) + log_weibull(-0.5 - 0.4 * b, -0.3, 1.5) -
             std::exp(-0.5 - 0.4 * b) * std::pow(1.5, std::exp(-0.3));
    });
  });
}

TEST_CASE("rows that cannot be one subject's are refused") {
  CHECK_REFUSED(jh::subjects::episodes({7, 7}, {0, 1}, {2, 3}, {1, 0}), "overlap", "id 7");
  CHECK_REFUSED(jh::subjects::episodes({7}, {2}, {2}, {1}), "stop must be after start", "id 7");
  CHECK_REFUSED(jh::subjects::episodes({7}, {0}, {2}, {2}), "from 0 to 1", "got 2", "id 7");
  CHECK_REFUSED(jh::subjects::episodes({7}, {0}, {2}, {1}).with_entry({1}), "entry", "id 7");
  CHECK_REFUSED(jh::subjects::transitions({7, 7}, {0, 1}, {1, 2}, {"well", "well"}, {"ill", "dead"}), "ill", "well",
                "id 7");
}

}  // namespace
}  // namespace episodes_tests
