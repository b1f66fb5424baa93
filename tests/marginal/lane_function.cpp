// Recorded functions on lanes, against the standard library and differences of it.
#include <functional>
#include <jointhaz/detail/formula/lane_function.hpp>

#include "support/check.hpp"

namespace lane_function_tests {
namespace {

using jh::traced;
using jh::detail::block;
using jh::detail::lanes;

/// Of the last input, in which it is differentiated.
jh::detail::lane_function of_one(const std::function<traced(traced)>& f) {
  return {[f](jh::traced_values x) { return f(x[0]); }, {1, {1, 0}}};
}

block cycled(const std::vector<double>& points) {
  block x;
  for (Eigen::Index lane = 0; lane < lanes; ++lane) x[lane] = nth(points, lane % std::ssize(points));
  return x;
}

/// The derivatives are checked at the `smooth` points, and only the value at the `extreme` ones.
void check(const char* name, const std::function<traced(traced)>& f, const std::function<double(double)>& exact,
           const std::vector<double>& smooth, const std::vector<double>& extreme = {}) {
  jh::detail::lane_function function = of_one(f);
  jh::detail::function_state state = function.make_state();
  function.evaluate(state, cycled(smooth), 2);
  for (Eigen::Index lane = 0; lane < std::ssize(smooth); ++lane) {
    const double x = nth(smooth, lane);
    INFO(name << " at " << x);
    const double h = 2e-3 * std::clamp(std::abs(x), 0.1, 1.0);
    const auto odd = [&](double step) { return (exact(x + step) - exact(x - step)) / (2 * step); };
    const auto even = [&](double step) { return (exact(x + step) - 2 * exact(x) + exact(x - step)) / (step * step); };
    const double scale = 1 + std::abs(exact(x));
    CHECK(f(x).unrecorded_value() == within(exact(x), 1e-14 * scale));
    CHECK(function[0][lane] == within(exact(x), 1e-14 * scale));
    CHECK(function[1][lane] == within((4 * odd(h) - odd(2 * h)) / 3, 1e-8 * scale));
    CHECK(function[2][lane] == within((4 * even(h) - even(2 * h)) / 3, 1e-6 * scale));
  }
  for (const double x : extreme) {
    INFO(name << " at " << x);
    function.evaluate(state, x, 0);
    CHECK(function[0][0] == relative(exact(x), 1e-12));
  }
}

#define CHECK_FUNCTION(f, ...) check(#f, [](traced x) { return f(x); }, [](double x) { return std::f(x); }, __VA_ARGS__)

TEST_CASE("each recorded function, and two derivatives of it") {
  const std::vector<double> any{-4.2, -0.9, 0, 0.3, 2.7};
  const std::vector<double> positive{0.2, 0.9, 1.7, 40};
  CHECK_FUNCTION(exp, any, {-800, -700, 709, 800, -inf, inf});
  CHECK_FUNCTION(expm1, any, {-800, -1e-200, 1e-9, 709, 800});
  CHECK_FUNCTION(exp2, any, {-1000, 1000});
  CHECK_FUNCTION(log, positive, {0, 1e-320, 1e-300, 1 + 1e-12, 1e308, inf});
  CHECK_FUNCTION(log1p, {-0.6, 0, 3}, {-1, -1e-200, 1e-17, 1e-9, 1e308});
  CHECK_FUNCTION(log2, positive);
  CHECK_FUNCTION(log10, positive);
  CHECK_FUNCTION(sqrt, positive, {0, 1e-300, inf});
  CHECK_FUNCTION(sin, any, {1e9});
  CHECK_FUNCTION(cos, any, {1e9});
  CHECK_FUNCTION(tan, {-0.9, 0, 2.7});
  CHECK_FUNCTION(atan, any, {-inf, 1e-200});
  CHECK_FUNCTION(sinh, any, {1e-200, -700});
  CHECK_FUNCTION(cosh, any, {700});
  CHECK_FUNCTION(tanh, any, {-1e4, 1e-200, 1e4});
  CHECK_FUNCTION(erfc, any, {-40, 9, 26, 40});
  CHECK_FUNCTION(erf, any, {-40, 40});
  CHECK_FUNCTION(lgamma, positive, {1e-300, 1e-8, 1e6, 1e30});
  CHECK_FUNCTION(abs, {-2, 3}, {0});
  check(
      "log1p_exp", [](traced x) { return log1p_exp(x); },
      [](double x) { return x > 700 ? x : std::log1p(std::exp(x)); }, any, {-700, -40, 40, 1e9});
  const auto log_cdf = [](double x) {
    const double tail = std::erfc(std::abs(x) / std::numbers::sqrt2) / 2;
    if (x < -1e3) return -x * x / 2 - std::log(-x * std::sqrt(2 * std::numbers::pi));  // Mills's ratio.
    return x > 0 ? std::log1p(-tail) : std::log(tail);
  };
  check("log_normal_cdf", [](traced x) { return log_normal_cdf(x); }, log_cdf, any, {-1e6, -37, 9, 50});
  check("whole power", [](traced x) { return pow(x, -3); }, [](double x) { return std::pow(x, -3); }, {-2, 1.5});
  check("power", [](traced x) { return pow(x, 2.5); }, [](double x) { return std::pow(x, 2.5); }, positive, {0});
  check("exponent", [](traced x) { return pow(1.5, x); }, [](double x) { return std::pow(1.5, x); }, any);
  check(
      "fmax", [](traced x) { return fmax(x * x, 1) - fmin(x, 2); },
      [](double x) { return std::fmax(x * x, 1) - std::fmin(x, 2); }, any);
}

TEST_CASE("comparisons, powers and choices treat NaN and infinity as a double does") {
  const auto combine = [](auto a, auto b) {
    using std::fmax, std::fmin, std::max, std::min, std::pow;
    using number = decltype(a);
    const auto code = [](bool outcome) { return number{outcome ? 1.0 : 0.0}; };
    return std::array<number, 11>{code(a < b), code(a <= b), code(a > b), code(a >= b), code(a == b), code(a != b),
                                  fmax(a, b),  fmin(a, b),   max(a, b),   min(a, b),    pow(a, b)};
  };
  const std::vector<double> operands{std::numeric_limits<double>::quiet_NaN(), inf, 0, 1, 2.5};
  for (std::size_t k = 0; k < 11; ++k) {
    jh::detail::lane_function function{[&](jh::traced_values x) { return combine(x[0], x[1])[k]; }, {2, {}}};
    jh::detail::function_state state = function.make_state();
    for (const double a : operands) {
      for (const double b : operands) {
        INFO("operation " << k << " of " << a << " and " << b);
        state.set(0, a);
        function.evaluate(state, b, 0);
        const double expected = combine(a, b)[k];
        for (const double found : {function[0][0], combine(traced{a}, traced{b})[k].unrecorded_value()})
          CHECK((std::isnan(expected) ? std::isnan(found) : found == relative(expected, 1e-14)));
      }
    }
  }
}

TEST_CASE("each lane takes its own branches, however many ways there are") {
  const auto huber = [](auto x) { return x > 1 ? 2 * x - 1 : x < -1 ? -2 * x - 1 : x * x; };
  check("Huber's loss", huber, huber, {-3, -0.5, 0.2, 2, -1.5});

  const auto whole_part = [](traced x) {
    double steps = 0;
    while (x >= steps + 1) ++steps;
    return steps * x;
  };
  jh::detail::lane_function function = of_one(whole_part);
  jh::detail::function_state state = function.make_state();
  for (const double first : {0.5, 30.5, 60.5, 1.5}) {
    block x;
    for (Eigen::Index lane = 0; lane < lanes; ++lane) x[lane] = first + static_cast<double>(3 * lane);
    function.evaluate(state, x, 1);
    for (Eigen::Index lane = 0; lane < lanes; ++lane) CHECK(function[1][lane] == std::floor(x[lane]));
  }
}

TEST_CASE("mixed derivatives follow the slow inputs when they change") {
  jh::detail::function_shape shape{2, {1, 1}};
  shape.variables.push_back(0);
  jh::detail::lane_function function{[](jh::traced_values x) { return exp(x[0]) * x[1] * x[1]; }, shape};
  jh::detail::function_state state = function.make_state();
  for (const double a : {0.4, -1.3}) {
    state.inputs[0] = a;
    state.forget();
    function.evaluate(state, 3.0, 2);
    for (Eigen::Index k = 0; const double factor : {9, 6, 9, 2, 6, 9})
      CHECK(function[k++][0] == relative(factor * std::exp(a), 1e-14));
  }
}

}  // namespace
}  // namespace lane_function_tests
