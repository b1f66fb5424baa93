// A user's own hazard model or marker, when it is at its limits or breaks its contract.

#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"

namespace {

/// Gives the same answers at every time.
struct fixed_answers {
  double log_rate;
  double exposure;

  double log_hazard(double /*t*/) const { return log_rate; }
  double cumulative_hazard(double /*from*/, double /*to*/) const { return exposure; }
};

struct stuck_marker {
  double level;

  double value(double /*t*/) const { return level; }
  double next_breakpoint(double /*t*/) const { return level; }
};

/// h = 3 t^2, with a smooth part that is right only if both mistakes are 0.
struct cubic_baseline {
  double offset;
  double trend;
  double rho = 3;

  double log_hazard(double t) const { return std::log(rho * std::pow(t, rho - 1)); }
  double cumulative_hazard(double from, double to) const { return std::pow(to, rho) - std::pow(from, rho); }
  double power() const { return rho; }
  double log_smooth_part(double t) const { return offset + trend * std::log(t); }
};

/// Its fields have the names of optional members.
struct plain_line {
  double slope;
  double area;

  double value(double t) const { return area + slope * t; }
};

/// Withdraws an optional member on purpose.
template <class M>
struct doubled {
  M inner;

  double value(double t) const { return 2 * inner.value(t); }
  template <class Time>
    requires jh::has_breakpoints<M>
  double next_breakpoint(Time t) const {
    return inner.next_breakpoint(t);
  }
};

struct derived_quadratic : jh::polynomial_marker<double, 3> {
  using polynomial_marker::polynomial_marker;
};

}  // namespace

TEST_CASE("a model may overflow, but may not give NaN or a negative integral") {
  CHECK(jh::survival(fixed_answers{0, inf}, 2) == 0);
  CHECK(jh::log_density(fixed_answers{inf, inf}, 2) == -inf);
  CHECK_REFUSED(jh::hazard(fixed_answers{not_a_number, 1}, 2), "log-hazard is nan", "t = 2");
  CHECK_REFUSED(jh::survival(fixed_answers{0, -1}, 2), "negative", "to 2");
  CHECK_REFUSED(jh::hazard(jh::current_value_hazard{fixed_answers{inf, 1}, stuck_marker{-inf}, 1}, 2), "no value",
                "t = 2");
}

TEST_CASE("a breakpoint that does not advance is refused, and not looped over") {
  CHECK_REFUSED(jh::survival(jh::current_value_hazard{jh::weibull{1, 1}, stuck_marker{1}, 1}, 2), "next_breakpoint",
                "after");
}

TEST_CASE("a smooth part that contradicts the log-hazard is refused wherever it would be used") {
  const jh::constant_marker level{std::log(2.0)};
  CHECK(jh::cumulative_hazard(jh::current_value_hazard{cubic_baseline{0, 0}, level, 1}, 2) == relative(16, 1e-12));
  for (const cubic_baseline wrong : {cubic_baseline{std::log(3.0), 0}, {1e-5, 0}, {0, 2}}) {
    CHECK_REFUSED(jh::survival(jh::current_value_hazard{wrong, level, 1}, 2), "log_smooth_part", "log_hazard");
    CHECK_REFUSED(jh::survival(jh::current_value_hazard{jh::proportional_hazard{wrong, 1}, level, 1}, inf),
                  "log_smooth_part", "log_hazard");
    CHECK_REFUSED(jh::cumulative_incidence(jh::competing_risks{wrong}, 1, 2), "log_smooth_part", "log_hazard");
  }
}

TEST_CASE("a field, or a member that is withdrawn by a constraint, is not an unusable member") {
  CHECK(jh::slope_of(plain_line{3, 1}).value(2.0) == relative(3, 1e-10));
  CHECK(jh::area_under(doubled<plain_line>{{3, 1}}).value(2.0) == relative(16, 1e-12));
  CHECK(jh::lagged(derived_quadratic{1, 2, 3}, 1).value(2.0) == 6);
}
