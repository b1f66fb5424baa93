// The number type that a baseline or a marker deduces from its coefficients.

#include <boost/math/differentiation/autodiff.hpp>
#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"

namespace {

template <class T, class Made>
constexpr bool holds(const Made& /*made*/) {
  return std::is_same_v<jh::scalar_of<Made>, T>;
}

template <class T>
void check_deductions(const T& c) {
  const auto line = jh::polynomial_basis(1);
  const std::vector<T> kept{c, c};
  const jh::weibull flat{1, 1};
  CHECK(holds<T>(jh::spline_baseline{line, kept}));
  CHECK(holds<T>(jh::spline_baseline{line, {c, c}}));
  CHECK(holds<T>(jh::piecewise_constant{{1}, kept}));
  CHECK(holds<T>(jh::piecewise_constant{{1}, {c, c}}));
  CHECK(holds<T>(jh::basis_marker{line, kept}));
  CHECK(holds<T>(jh::basis_marker{line, {c, c}}));
  CHECK(holds<T>(jh::piecewise_polynomial{line, kept}));
  CHECK(holds<T>(jh::step_marker{{0, 1}, kept}));
  CHECK(holds<T>(jh::step_marker{{0, 1}, {c, c}}));
  CHECK(holds<T>(jh::piecewise_linear_marker{{0, 1}, kept}));
  CHECK(holds<T>(jh::piecewise_linear_marker{{0, 1}, {c, c}}));
  CHECK(holds<T>(jh::polynomial_marker{1, c, 2}));
  CHECK(holds<T>(jh::proportional_hazard{flat, {1, 2}, kept}));
  if constexpr (jh::dual<T>) CHECK(holds<T>(jh::proportional_hazard{flat, {1, 2}, {c, c}}));
}

}  // namespace

TEST_CASE("coefficients keep their type, in a container or in braces") {
  check_deductions(0.5);
  check_deductions(0.5L);
  check_deductions(boost::math::differentiation::make_fvar<double, 2>(0.5));
  CHECK(holds<double>(jh::piecewise_constant{{1}, {1, 2}}));
  CHECK(holds<double>(jh::step_marker{{0, 1}, {1.0F, 2.0F}}));
  CHECK(holds<double>(jh::spline_baseline{jh::polynomial_basis(1), {1, 0.5}}));
}

TEST_CASE("a spline baseline keeps the digits and the derivatives of its coefficients") {
  const auto hats = jh::bspline_basis({0, 1, 2}, 1);  // With coefficients 0, c and 2c the log-hazard is c t.
  const long double third = 1.0L / 3;
  const long double wide = jh::cumulative_hazard(jh::spline_baseline{hats, std::vector{0.0L, third, 2 * third}}, 2);
  CHECK(std::abs(wide * third / std::expm1(2 * third) - 1) < 32 * std::numeric_limits<long double>::epsilon());

  using number = boost::math::differentiation::autodiff_fvar<double, 2>;
  const number c = boost::math::differentiation::make_fvar<double, 2>(1);
  const number h = jh::cumulative_hazard(jh::spline_baseline{hats, std::vector<number>{0 * c, c, 2 * c}}, 2);
  CHECK(h.derivative(1) == relative(std::exp(2.0) + 1, 1e-12));
}
