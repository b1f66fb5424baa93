// Seeded inputs for the benchmarks.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <jointhaz/cohort.hpp>
#include <random>
#include <vector>

#include "../support/oracle.hpp"
#include "harness.hpp"

namespace bench {

namespace jh = jointhaz;
using jh::detail::nth;

enum class seen_as : std::uint8_t { right, delayed, start_stop, left, interval };

struct scenario {
  double rho = 1.3;
  double slope_spread = 0.18;  // With the association of 1.2, much as in the PBC trial.
  double extreme_share = 0;    // Subjects whose exponent moves by 20 to 200 over their follow-up.
  double unit = 1;             // Time units in a year.
  seen_as kind = seen_as::right;
};

inline constexpr double alpha = 1.2;

/// Follow-up is uniform up to 12 years, and 45% have the event. Coefficients 0 and 1 are an intercept and a slope;
/// `wiggles` are coefficients for a spline.
struct population {
  scenario setting;
  jh::weibull<> baseline;
  Eigen::ArrayXd intercept, slope, eta;
  Eigen::MatrixXd wiggles;
  std::vector<jh::observation<>> seen;

  population(const scenario& s, Index size, Index spline_terms = 0)
      : setting{s},
        baseline{0.1 / std::pow(6 * s.unit, s.rho), s.rho},
        intercept(size),
        slope(size),
        eta(size),
        wiggles(size, spline_terms) {
    std::mt19937_64 engine{20270102};
    std::normal_distribution<double> normal;
    std::uniform_real_distribution<double> uniform;
    for (Index i = 0; i < size; ++i) {
      const double time = (0.1 + 11.9 * uniform(engine)) * s.unit;
      intercept[i] = 0.5 + normal(engine);
      slope[i] = (0.1 + s.slope_spread * normal(engine)) / s.unit;
      if (uniform(engine) < s.extreme_share) {
        slope[i] = std::copysign(20 + 180 * uniform(engine), normal(engine)) / (alpha * time);
      }
      if (slope[i] * time > 5) intercept[i] -= slope[i] * time - 5;  // Nobody is followed far past certain death.
      eta[i] = 0.3 * normal(engine);
      for (Index k = 0; k < spline_terms; ++k) wiggles(i, k) = k == 0 ? intercept[i] : 0.5 + 0.7 * normal(engine);
      const bool died = uniform(engine) < 0.45;
      seen.push_back(observe(time, died, uniform(engine)));
    }
  }

 private:
  [[nodiscard]] jh::observation<> observe(double time, bool died, double u) const {
    const jh::observation<> plain{time, died};
    if (setting.kind == seen_as::delayed) return jh::delayed_entry{0.9 * u * time, plain};
    if (setting.kind == seen_as::start_stop) return jh::delayed_entry{std::max(0.0, time - u * setting.unit), plain};
    if (setting.kind == seen_as::left && died) return jh::left_censored{time};
    if (setting.kind == seen_as::interval && died) return jh::interval_censored{(0.5 + 0.45 * u) * time, time};
    return plain;
  }
};

/// A log-contribution from a way to integrate the hazard, as a user of any peer would write it.
template <class Integral, class LogHazard>
double contribution_from(const jh::observation<>& seen, const Integral& integral, const LogHazard& log_hazard) {
  const double survived = seen.time() > seen.entry() ? -integral(seen.entry(), seen.time()) : 0;
  if (seen.kind() == jh::censoring::right) return survived;
  if (seen.kind() == jh::censoring::none) return survived + log_hazard(seen.time());
  return survived + std::log(-std::expm1(-integral(seen.time(), seen.upper())));
}

template <jh::hazard_model M>
double reference_integral(const M& model, double from, double to) {
  std::vector<oracle::real> knots;
  jh::detail::for_each_smooth_piece(model, from, to, [&](double /*lo*/, double hi) { knots.push_back(hi); });
  const auto hazard = [&](oracle::real t) { return std::exp(oracle::real{model.log_hazard(static_cast<double>(t))}); };
  return static_cast<double>(oracle::integral(hazard, from, to, knots));
}

template <jh::hazard_model M>
double reference_contribution(const M& model, const jh::observation<>& seen) {
  return contribution_from(
      seen, [&](double from, double to) { return reference_integral(model, from, to); },
      [&](double t) { return model.log_hazard(t); });
}

}  // namespace bench
