// Pulses that nobody declared, against sums of the baseline's own integrals over their pieces.

#include <jointhaz/conditional.hpp>

#include "../support/check.hpp"
#include "../support/oracle.hpp"

namespace {

/// 1 during each of `count` courses, and `trend` t on top.
struct courses {
  double start;
  double length;
  int count = 1;
  double period = 10;
  double trend = 0;

  double value(double t) const {
    const double course = std::floor((t - start) / period);
    return trend * t + (course >= 0 && course < count && t - start - course * period < length ? 1 : 0);
  }

  std::vector<oracle::real> edges() const {
    std::vector<oracle::real> times;
    for (int k = 0; k < count; ++k) times.insert(times.end(), {start + k * period, start + k * period + length});
    return times;
  }

  /// H(from, 5) at an association of 3, without the trend.
  template <class Baseline>
  double exposure(const Baseline& baseline, double from = 0) const {
    double sum = jh::cumulative_hazard(baseline, from, 5);
    for (int k = 0; k < count; ++k) {
      sum += std::expm1(3) * jh::cumulative_hazard(baseline, start + k * period, start + k * period + length);
    }
    return sum;
  }
};

template <class Baseline, class Marker>
double five_years(const Baseline& baseline, const Marker& m, double from = 0) {
  return jh::cumulative_hazard(jh::current_value_hazard{baseline, m, 3}, from, 5);
}

}  // namespace

TEST_CASE("a pulse of a thousandth of the range is found on any baseline, once or repeated") {
  draws draw{41};
  for (int i = 0; i < 200; ++i) {
    const double length = draw.log_uniform(0.005, 0.08);
    const courses m = i % 2 == 0 ? courses{draw.uniform(0.3, 4.9), length}
                                 : courses{draw.uniform(0.3, 1), length, 2 + i % 37, draw.uniform(0.09, 0.1)};
    CAPTURE(i, m.start, m.length, m.count, m.period);
    const jh::weibull power{0.1, draw.log_uniform(0.2, 5)};
    const jh::gompertz growing{0.1, draw.uniform(-1, 1)};
    CHECK(five_years(power, m) == relative(m.exposure(power), 1e-10));
    CHECK(five_years(power, m, 0.2) == relative(m.exposure(power, 0.2), 1e-10));
    CHECK(five_years(growing, m) == relative(m.exposure(growing), 1e-10));
  }
}

TEST_CASE("a pulse is found through every link") {
  const jh::weibull flat{0.1, 1};
  const jh::linear_marker line{0, 0.1};
  for (const double start : {0.31, 1.17, 2.9, 4.04}) {
    CAPTURE(start);
    const courses m{start, 0.02};
    const double tilted = m.exposure(jh::gompertz{0.1, 0.3});
    CHECK(five_years(flat, jh::weighted_sum(1, line, 1, m)) == relative(tilted, 1e-10));
    CHECK(five_years(jh::proportional_hazard{jh::current_value_hazard{flat, m, 3}, 0}, line) ==
          relative(tilted, 1e-10));
    CHECK(five_years(flat, jh::lagged(m, 0.5)) == relative(m.exposure(flat), 1e-10));
    CHECK(five_years(flat, jh::transformed(line, [&](double x) { return m.value(10 * x); })) ==
          relative(m.exposure(flat), 1e-10));

    CHECK(jh::area_under(m).value(5.0) == relative(0.02, 1e-12));
    const auto area = [&](oracle::real t) { return std::clamp<oracle::real>(t - start, 0, 0.02); };
    const auto exact = [&](const oracle::function& path) {
      return static_cast<double>(
          oracle::integral([&](oracle::real t) { return 0.1 * std::exp(3 * path(t)); }, 0, 5, m.edges()));
    };
    CHECK(five_years(flat, jh::area_under(m)) == relative(exact(area), 1e-10));
    CHECK(five_years(flat, jh::time_average(m)) == relative(exact([&](oracle::real t) { return area(t) / t; }), 1e-10));

    const jh::current_value_hazard fading{jh::gompertz{0.1, -4}, courses{start / 4, 0.02}, 3};
    CHECK(jh::cumulative_hazard(fading, inf) ==
          relative(fading.trajectory().exposure(fading.baseline()) + 0.025 * std::exp(-20.0), 1e-10));
  }
}

TEST_CASE("on a trend, one jump leads to the others") {
  const courses m{2.49, 0.02, 4, 0.613, 0.1};  // Only the first covers a node.
  CHECK(five_years(jh::weibull{0.1, 1}, m) == relative(m.exposure(jh::gompertz{0.1, 0.3}), 1e-10));
}

TEST_CASE("a narrow smooth bump is found") {
  for (const double centre : {0.31, 1.17, 2.9, 4.04}) {
    const auto bump = [=](double t) { return std::log1p(std::exp(-std::pow((t - centre) / 0.004, 2))) / 3; };
    CHECK(five_years(jh::weibull{1, 1}, jh::function_marker{bump}) ==
          relative(5 + 0.004 * std::sqrt(std::acos(-1.0)), 1e-10));
  }
}

TEST_CASE("a smooth marker takes the evaluations of the rule alone, and a search is counted") {
  const std::array<double (*)(double), 5> paths{
      [](double t) { return 2 + 0.3 * t; }, [](double t) { return std::sin(60 * t); },
      [](double t) { return -(t - 2.5) * (t - 2.5); }, [](double t) { return std::sqrt(t); },
      [](double t) { return std::exp(-t); }};
  std::size_t calls = 0;
  const auto cost = [&](double (*path)(double), double from) {
    calls = 0;
    const jh::function_marker counted{[&calls, path](double t) { return ++calls > 0 ? path(t) : 0; }};
    const std::size_t stated =
        jh::integrate_hazard(jh::current_value_hazard{jh::gompertz{1, 0}, counted, 1}, from, 5).evaluations;
    CHECK(stated == calls);
    return calls;
  };
  const jh::detail::smooth_everywhere unbroken;
  for (const auto path : paths) {
    for (const double from : {0.0, 1.0, 4.999}) {
      CHECK(cost(path, from) ==
            jh::gauss_kronrod<>{}.integrate(jh::make_integrand(path, unbroken), from, 5.0).evaluations);
    }
  }
  CHECK(cost([](double /*t*/) { return 1.0; }, 0) == 23 + 1024);
}
