// The time at which a Weibull hazard under a linear marker has accumulated a given amount, in two or three steps.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "jointhaz/baseline/centred_series.hpp"
#include "jointhaz/core/scalar.hpp"

namespace jointhaz::detail {

/// Solves t^rho G(rate t) = exp(log_target), where G(z) = 1F1(rho; rho + 1; z). Gives nothing where the root is
/// beyond the series' reach, or too near the limit of a fading hazard for these steps to settle.
///
/// In s = log t the slope of the left side's logarithm is r = rho exp(z) / G, and r' = r (rho + z - r). So one
/// evaluation gives every derivative, and each step inverts the Taylor series to fourth order. Boost's iterations
/// stop at the second derivative, and spend a further evaluation to confirm the root.
[[nodiscard]] inline std::optional<double> invert_power_exponential(double rho, const centred_series& series,
                                                                    double rate, double log_target) {
  const double inverse_rho = 1 / rho;
  const double flat = std::exp(log_target * inverse_rho);  // The root if the rate were 0.
  if (rate == 0) return flat;

  // With log G(z) close to centre z, y = rate t / (rho + 1) solves y exp(y) = x: a rough Lambert W starts the search.
  const double x = flat * (rate / (rho + 1));
  // There is no root if the target passes the whole integral, Gamma(rho + 1) / |rate|^rho. That happens below an x
  // between -0.562 and -0.367, depending on rho.
  if (x < -0.562) return infinity<double>();
  if (!(x < 1e4)) return std::nullopt;
  if (x < -0.36 && rho < 170 && rho * std::log(-rate * flat) >= std::log(std::tgamma(rho + 1))) {
    return infinity<double>();
  }
  const double near = std::fmax(x, -0.33);
  double ratio = x > 3 ? std::pow(1 + x, -0.72) : (1 + near * (4.0 / 3)) / (1 + near * (7.0 / 3 + near * (5.0 / 6)));

  for (int steps = 0; steps < 8; ++steps) {  // t = flat ratio, and ratio starts as W(x) / x.
    const double z = rate * flat * ratio;
    if (!(std::abs(z) <= centred_series::reach)) return std::nullopt;
    const double polynomial = centred_series::evaluate(series.moments(), z);
    const double inverse_r = polynomial * (std::exp((series.centre() - 1) * z) * inverse_rho);
    const double d = -(rho * std::log(ratio) + series.centre() * z + std::log(polynomial)) * inverse_r;
    const double r = 1 / inverse_r;
    const double a = rho + z - r;  // r' / r, and its own first two derivatives:
    const double a1 = z - r * a;
    const double a2 = z - r * (a * a + a1);
    const double bend = std::abs(d) * (std::abs(a) + std::sqrt(std::abs(z)));
    const double third = (2 * a * a - a1) * (1.0 / 6);
    const double fourth = (7 * a * a1 - 6 * a * a * a - a2) * (1.0 / 24);
    const double step =
        bend < 1 ? d * (1 + d * (-a / 2 + d * (third + d * fourth))) : std::copysign(std::fmin(std::abs(d), 0.5), d);
    const double s = std::clamp(step, -1.0, 1.0);
    ratio += ratio * s * ((1 + s * 0.5) + s * s * (1.0 / 6 + s * (1.0 / 24)));  // exp(s), exact for the last step.
    if (bend < 8e-4 && std::abs(d) < 8e-4) return flat * ratio;
  }
  return std::nullopt;
}

}  // namespace jointhaz::detail
