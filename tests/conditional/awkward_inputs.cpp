// Every single-subject function on zeros, subnormals, vast numbers, infinities and NaN.

#include <jointhaz/conditional.hpp>

#include "../support/any_marker.hpp"
#include "../support/awkward.hpp"

namespace {

/// Each call either refuses, or gives a number in its range and in agreement with the hazard and its integral.
template <class Make>
void drive(const Make& make, double from, double to, double p) {
  const auto made = unless_clearly_refused(make);
  if (!made) return;
  const auto& model = *made;
  check_range("log_hazard", -inf, inf, [&] { return jh::log_hazard(model, to); });
  check_range("log_cdf", -inf, 0, [&] { return jh::log_cdf(model, to); });
  check_range("density", 0, inf, [&] { return jh::density(model, to); });
  check_range("left", 0, 1, [&] { return jh::contribution(model, jh::left_censored{to}); });
  check_range("interval", 0, 1, [&] { return jh::contribution(model, jh::interval_censored{from, to}); });
  check_range("between", 0, inf, [&] { return jh::contribution(model, jh::observation<>::between(from, to)); });
  check_range("entry", -inf, inf, [&] { return jh::log_contribution(model, jh::delayed_entry{from, jh::event{to}}); });
  check_range("delta", -inf, inf, [&] { return jh::log_contribution(model, to, std::round(p)); });
  check_range("quantile", 0, inf, [&] { return jh::quantile(model, p); });
  check_range("inverse", from, inf, [&] { return jh::inverse_cumulative_hazard(model, p, from); });
  check_range("restricted_mean", 0, to * (1 + 1e-9), [&] { return jh::restricted_mean(model, to); });
  check_range("a draw", from, inf, [&] {
    std::mt19937_64 engine{1};
    return jh::event_time_distribution{model, from}(engine);
  });
  if (const auto log_h = unless_clearly_refused([&] { return jh::log_hazard(model, to); })) {
    check_value("hazard", std::exp(*log_h), [&] { return jh::hazard(model, to); });
  }
  if (const auto whole = unless_clearly_refused([&] { return jh::cumulative_hazard(model, to); })) {
    CHECK(*whole >= 0);
    check_value("log H", *whole, [&] { return std::exp(jh::log_cumulative_hazard(model, to)); });
    check_value("log_survival", -*whole, [&] { return jh::log_survival(model, to); });
    check_value("survival", std::exp(-*whole), [&] { return jh::survival(model, to); });
    check_value("cdf", -std::expm1(-*whole), [&] { return jh::cdf(model, to); });
    check_value("right", std::exp(-*whole), [&] { return jh::contribution(model, jh::right_censored{to}); });
  }
  if (const auto part = unless_clearly_refused([&] { return jh::cumulative_hazard(model, from, to); })) {
    CHECK(*part >= 0);
    check_value("integrate_hazard", *part, [&] { return jh::integrate_hazard(model, from, to).value(); });
    check_value("conditional_survival", std::exp(-*part), [&] { return jh::conditional_survival(model, from, to); });
    check_value("event_probability", -std::expm1(-*part), [&] { return jh::event_probability(model, from, to); });
  }
}

template <class M>
any_marker linked(const M& m, int link, double x) {
  switch (link) {
    case 0:
      return erase(jh::slope_of(m));
    case 1:
      return erase(jh::area_under(m));
    case 2:
      return erase(jh::time_average(m));
    case 3:
      return erase(jh::lagged(m, x));
    case 4:
      return erase(jh::transformed(m, [x](double value) { return std::tanh(x * value); }));
    default:
      return erase(jh::weighted_sum(x, m, -1, jh::linear_marker{1, x}));
  }
}

/// Three functions, unless the times are spoilt.
jh::basis<> basis_of(int kind, const std::vector<double>& times) {
  switch (kind) {
    case 0:
      return jh::natural_spline_basis(times);
    case 1:
      return jh::bspline_basis(times, 1);
    case 2:
      return jh::polynomial_basis(static_cast<int>(times.size()) - 1);
    default: {
      const double rate = times.empty() ? 0 : times.front();
      const auto row = [rate](double t) { return std::array{1.0, std::exp(-rate * t), std::tanh(t)}; };
      return jh::tabulated_basis(row, times.empty() ? 0 : times.back(), times);
    }
  }
}

}  // namespace

TEST_CASE_METHOD(awkward_inputs, "awkward inputs give a value in range or a clear error") {
  draws draw{15};
  for (int i = 0; i < 1200; ++i) {
    const auto any = [&](double lo, double hi) { return perhaps_awkward(draw, 0.2, lo, hi); };
    const std::array x{any(0.01, 1), any(0.2, 4), any(-2, 2), any(-2, 2), any(-1, 1), any(0, 1), any(1, 5), any(0, 1)};
    CAPTURE(i, x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]);
    const auto go = [&](const auto& make) { drive(make, x[5], x[6], x[7]); };
    go([&] { return jh::current_value_hazard{jh::weibull{x[0], x[1]}, jh::linear_marker{x[2], x[3]}, x[4]}; });
    go([&] {
      return jh::current_value_hazard{jh::gompertz{x[0], x[2]},
                                      jh::lagged(jh::step_marker{{0.0, x[1]}, {x[2], x[3]}}, x[0]), x[4]};
    });
    if (i % 4 != 0) continue;
    go([&] {
      const jh::proportional_hazard baseline{jh::piecewise_constant{{x[1]}, {x[0], 0.1}}, x[3]};
      return jh::current_value_hazard{
          baseline, jh::basis_marker{jh::natural_spline_basis({0.0, x[1], 5.0}), {x[2], x[3], 1.0}}, x[4]};
    });
    go([&] {
      return jh::current_value_hazard{jh::weibull{x[0], x[1]}, jh::polynomial_marker{x[2], x[3], -0.1}, x[4]};
    });
  }
}

TEST_CASE_METHOD(awkward_inputs, "so do awkward arrays, through every marker, basis and link") {
  draws draw{17};
  for (int i = 0; i < 840; ++i) {
    const auto any = [&](double lo, double hi) { return perhaps_awkward(draw, 0.08, lo, hi); };
    const std::array x{any(0.2, 4), any(-1, 1), any(0, 2), any(0, 1), any(1, 5), any(0, 1)};
    const std::vector times = perhaps_spoilt(draw, 0.08, {0.5, 2, 4});
    const std::vector values = perhaps_spoilt(draw, 0.08, {1, -0.5, 0.25});
    CAPTURE(i, x[0], x[1], x[2], x[3], x[4], x[5], times, values);
    const int link = i % 6;
    const int kind = i % 7;
    const auto marker = [&] {
      if (kind < 4) return linked(jh::basis_marker{basis_of(kind, times), values}, link, x[2]);
      if (kind == 4) return linked(jh::piecewise_linear_marker{times, values}, link, x[2]);
      if (kind == 5) return erase(jh::mixed_marker(basis_of(0, times), values, basis_of(2, times), values));
      return linked(jh::function_marker{[&](double t) { return x[1] / (1 + t); }, times}, link, x[2]);
    };
    drive([&] { return jh::current_value_hazard{jh::weibull{0.1, x[0]}, marker(), x[1]}; }, x[3], x[4], x[5]);
    check_range("fixed rule", 0, inf, [&] {
      const jh::current_value_hazard model{jh::weibull{0.1, x[0]}, marker(), x[1], jh::fixed_gauss_kronrod<>{}};
      return jh::cumulative_hazard(model, x[3], x[4]);
    });
    check_range("tolerance", 0, inf, [&] {
      const jh::current_value_hazard model{jh::weibull{0.1, x[0]}, marker(), x[1], jh::gauss_kronrod<>{x[5]}};
      return jh::cumulative_hazard(model, x[3], x[4]);
    });
    check_range("basis", 0, inf, [&] { return jh::lagged(basis_of(i % 4, times), x[2])(x[4]).cwiseAbs().sum(); });
  }
}

TEST_CASE_METHOD(awkward_inputs, "so do awkward baselines and competing risks") {
  draws draw{18};
  for (int i = 0; i < 500; ++i) {
    const auto any = [&](double lo, double hi) { return perhaps_awkward(draw, 0.1, lo, hi); };
    const std::array x{any(0.2, 4), any(0.5, 2), any(-1, 1), any(0, 1), any(1, 5), any(0, 1)};
    const std::vector times = perhaps_spoilt(draw, 0.1, {0.5, 2, 4});
    const std::vector values = perhaps_spoilt(draw, 0.1, {1, 0.5, 0.25});
    CAPTURE(i, x[0], x[1], x[2], x[3], x[4], x[5], times, values);
    const auto go = [&](const auto& make) { drive(make, x[3], x[4], x[5]); };
    go([&] { return i % 2 == 0 ? jh::weibull<>::from_aft(x[2], x[1]) : jh::weibull<>::from_shape_scale(x[0], x[1]); });
    go([&] { return jh::proportional_hazard{jh::spline_baseline{basis_of(i % 3, times), values}, times, values}; });
    check_range("steps", 0, 1, [&] {
      return jh::survival(jh::piecewise_constant{times, perhaps_spoilt(draw, 0.1, {1, 2, 3, 4})}, x[4]);
    });
    check_range("hazard_ratio", 0, inf, [&] {
      return jh::hazard_ratio(jh::current_value_hazard{jh::weibull{1, 1}, jh::constant_marker{1}, x[2]}, x[4]);
    });

    const auto risks = [&] { return jh::competing_risks{jh::weibull{x[1], x[0]}, jh::gompertz{x[5], x[2]}}; };
    go(risks);
    const int cause = i % 4;
    check_range("cause", 0, inf,
                [&] { return jh::contribution(risks(), jh::observation<>::between(x[3], x[4]), cause); });
    check_range("first event", x[3], inf, [&] {
      std::mt19937_64 engine{1};
      return jh::competing_event_distribution{risks(), x[3]}(engine).time;
    });
    if (const auto either = unless_clearly_refused([&] { return jh::event_probability(risks(), x[3], x[4]); })) {
      check_value("incidences", *either, [&] {
        return jh::cumulative_incidence(risks(), 1, x[3], x[4]) + jh::cumulative_incidence(risks(), 2, x[3], x[4]);
      });
    }
  }
}

TEST_CASE_METHOD(awkward_inputs,
                 "at the edges of double the closed form agrees with long double, where nothing overflows") {
  draws draw{16};
  int compared = 0;
  for (int i = 0; i < 20000; ++i) {
    const auto any = [&](double lo, double hi) { return perhaps_awkward(draw, 0.25, lo, hi); };
    const std::array x{any(0.01, 1), any(0.2, 4), any(-2, 2), any(-2, 2), any(0, 1), any(1, 5)};
    CAPTURE(i, x[0], x[1], x[2], x[3], x[4], x[5]);
    const auto in = [&]<class T>(T one) {
      return unless_clearly_refused([&] {
        const jh::current_value_hazard model{jh::weibull<T>{x[0], x[1]}, jh::linear_marker<T>{x[2], x[3]}, one};
        return static_cast<double>(jh::cumulative_hazard(model, T{x[4]}, T{x[5]}));
      });
    };
    const auto got = in(1.0);
    const auto wide = in(1.0L);
    // Vast terms that cancel leave only rounding, in any precision.
    const bool ill_posed = std::abs(x[2]) > 1e20 && (std::abs(x[3]) > 1e20 || x[5] > 1e20 || x[1] > 1e20);
    if (!got || !wide || ill_posed) continue;
    ++compared;
    CHECK(*got == within(*wide, std::isfinite(*wide) ? 1e-11 * *wide + 1e-305 : 0));
  }
  CHECK(compared > 8000);
}
