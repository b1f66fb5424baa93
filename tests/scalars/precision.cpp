// Narrower and wider numbers than double.

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"

namespace {

using boost::multiprecision::cpp_bin_float_50;
using with_expressions = boost::multiprecision::number<cpp_bin_float_50::backend_type, boost::multiprecision::et_on>;

template <class T>
double disagreement(double rho, double slope, double from) {
  using std::abs;
  const jh::weibull<T> baseline{T{1} / 10, rho};
  const jh::linear_marker<T> line{1, slope};
  const T closed = jh::cumulative_hazard(jh::current_value_hazard{baseline, line, T{0.5}}, static_cast<T>(from), 2);
  const T by_rule = jh::cumulative_hazard(jh::current_value_hazard{baseline, line, T{0.5}, jh::gauss_kronrod<>{}},
                                          static_cast<T>(from), 2);
  return static_cast<double>(T{abs(closed / by_rule - 1)});
}

}  // namespace

TEST_CASE("results take the widest type, and integers take the others'") {
  const jh::current_value_hazard narrow{jh::weibull{0.1F, 2}, jh::linear_marker{1.0F, 2}, 1};
  STATIC_REQUIRE(std::is_same_v<decltype(jh::survival(narrow, 2)), float>);
  STATIC_REQUIRE(std::is_same_v<decltype(jh::survival(narrow, 2.0)), double>);
  STATIC_REQUIRE(std::is_same_v<decltype(jh::survival(jh::weibull{1, 2}, 2.0L)), long double>);
  STATIC_REQUIRE(std::is_same_v<decltype(jh::weibull{1, 2}), jh::weibull<double>>);
  const auto is_wide = []<class Made>(const Made& /*made*/) {
    return std::is_same_v<jh::scalar_of<Made>, long double>;
  };
  CHECK((is_wide(jh::weibull{1, 2.0L}) && is_wide(jh::gompertz{1, 2.0L}) && is_wide(jh::constant_marker{2.0L})));
  CHECK((is_wide(jh::linear_marker{1, 2.0L}) && is_wide(jh::step_marker{{1}, std::array{2.0L}}) &&
         is_wide(jh::piecewise_constant{{1}, std::array{1.0L, 2.0L}})));
  CHECK((is_wide(jh::basis_marker{jh::polynomial_basis(0), std::array{2.0L}}) &&
         is_wide(jh::spline_baseline{jh::polynomial_basis<long double>(0), {2.0}})));
  CHECK((is_wide(jh::interval_censored{1, 2.0L}) && is_wide(jh::delayed_entry{1.0L, jh::event{2}}) &&
         is_wide(jh::observation{2.0L, 1})));
  CHECK(is_wide(jh::current_value_hazard{jh::weibull{1, 2}, jh::constant_marker{1}, 2.0L}));
  CHECK(static_cast<double>(jh::quantile(narrow, jh::cdf(narrow, 0.75F))) == relative(0.75, 1e-5));
}

TEST_CASE("closed form and quadrature agree to the precision of the type") {
  for (const auto& [rho, slope, from] :
       {std::array{0.5, 0.3, 0.0}, {2.5, -25.0, 0.0}, {1.0, 20.0, 0.5}, {0.3, -6.0, 0.9}, {3.0, 1.0, 1.9}}) {
    CAPTURE(rho, slope, from);
    CHECK(disagreement<float>(rho, slope, from) < 1e-5);
    CHECK(disagreement<long double>(rho, slope, from) < 1e-17);
    CHECK(disagreement<cpp_bin_float_50>(rho, slope, from) < 1e-40);
  }
  CHECK(disagreement<with_expressions>(0.5, 0.3, 0) < 1e-40);
}

TEST_CASE("at 50 digits the values are those of elementary formulas") {
  using T = cpp_bin_float_50;
  const jh::current_value_hazard model{jh::weibull<T>{T{1} / 25, 2}, jh::linear_marker<T>{2, T{3} / 10}, 0.5};
  const T k = T{3} / 20;
  const T by_parts = T{2} / 25 * exp(T{1}) * (exp(2 * k) * (2 * k - 1) + 1) / (k * k);
  CHECK(static_cast<double>(abs(jh::cumulative_hazard(model, 2) / by_parts - 1)) < 1e-47);
  CHECK(static_cast<double>(abs(jh::inverse_cumulative_hazard(model, by_parts) - 2)) < 1e-46);
  CHECK(static_cast<double>(abs(jh::contribution(model, jh::left_censored{2}) - (1 - exp(-by_parts)))) < 1e-47);
}
