// Tables computed at 50 digits, each row confirmed by a second method. data/make_cases.py regenerates them.

#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"
#include "../support/curves.hpp"

TEST_CASE("the linear closed form is exact to rounding at every shape and slope") {
  const table rows = reference("linear");
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    const auto at = [&](const char* name) { return rows.number(i, name); };
    INFO("line " << i + 2 << ", " << rows.text(i, "family"));
    const jh::current_value_hazard model{jh::weibull{at("lambda"), at("rho")},
                                         jh::linear_marker{at("intercept"), at("slope")}, at("alpha")};
    // A few roundings of each term of the exponent, with the drift taken where the hazard has its mass.
    const double rate = at("alpha") * at("slope");
    const double z = std::abs(rate * at("to"));
    const double terms = 8 + std::abs(std::log(at("lambda"))) + std::abs(at("alpha") * at("intercept")) +
                         (1 + at("rho")) * (1 + std::abs(std::log(at("to"))) + std::log1p(z));
    CHECK(jh::log_cumulative_hazard(model, at("from"), at("to")) ==
          within(at("log_cumulative_hazard"), 4 * eps * (terms + (rate > 0 ? z : -rate * at("from")))));
    CHECK(jh::log_hazard(model, at("to")) == within(at("log_hazard_at_to"), 4 * eps * (terms + z)));

    const jh::current_value_hazard forced{model.baseline(), model.trajectory(), model.alpha(), jh::gauss_kronrod<>{}};
    CHECK(jh::log_cumulative_hazard(forced, at("from"), at("to")) ==
          within(at("log_cumulative_hazard"), 1e-10 + 16 * eps * (terms + z)));
  }
}

TEST_CASE("quadrature meets its tolerance on curved markers, with or without their breakpoints") {
  const table rows = reference("curved");
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    const auto at = [&](const char* name) { return rows.number(i, name); };
    INFO("line " << i + 2 << ", " << rows.text(i, "family"));
    const curve path{rows, i};
    const auto with = [&](const auto& marker, auto policy) {
      const jh::current_value_hazard model{jh::weibull{at("lambda"), at("rho")}, marker, at("alpha"), policy};
      return jh::log_cumulative_hazard(model, at("from"), at("to"));
    };
    const within expected{at("log_cumulative_hazard"), 1e-10};
    CHECK(with(jh::function_marker{path, path.breakpoints()}, jh::automatic{}) == expected);
    CHECK(with(jh::function_marker{path}, jh::automatic{}) == expected);
    CHECK(with(jh::function_marker{path, path.breakpoints()}, jh::gauss_kronrod<15>{}) == expected);
  }
}
