// The columns of hazard_form for one subject, by adaptive quadrature: the last resort of the vectorised paths.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "jointhaz/detail/simd/exponent.hpp"
#include "jointhaz/quadrature/gauss_kronrod.hpp"

namespace jointhaz::detail {

/// One subject's log h(t), less log(rho t^(rho - 1)).
struct smooth_log_hazard {
  const basis<>& exponent;
  double log_lambda;

  [[nodiscard]] double operator()(double t) const {
    double sum = log_lambda;
    exponent.for_each_value(t, [&](std::size_t /*function*/, double value) { sum += value; });
    if (is_nan(sum)) fail("cumulative_hazard", "the hazard has no value at t = ", t);
    return sum;
  }
};

using lone_hazard = integrand<double, smooth_log_hazard, basis<>, true>;

/// H(from, to), in closed form if the exponent is straight between its knots.
template <class Hazard>
[[nodiscard]] scaled<double> lone_cumulative_hazard(const Hazard& hazard, const weibull<>& power, double from,
                                                    double to) {
  const basis<>& exponent = hazard.breakpoints;
  if (exponent.order() > 2) return gauss_kronrod<>{}.integrate(hazard, from, to).estimate;
  scaled<double> sum;
  for_each_smooth_piece(hazard, from, to, [&](double lo, double hi) {
    const std::size_t piece = exponent.piece_at(lo);
    exponent.for_each_term(piece, [&](std::size_t /*function*/, std::span<const double> p) {
      const double rate = p.size() > 1 ? p[1] : 0;
      sum = sum + power.tilted_integral(rate, lo, hi).times_exp(horner<double>(p, lo - exponent.start(piece)));
    });
  });
  return sum;
}

/// Calls add(t, share) at quadrature nodes t whose shares of H(from, to) = exp(log_total) sum to 1, and returns the
/// mean of the derivative of log h in log rho under them.
template <class Hazard, class Add>
double visit_hazard_nodes(const Hazard& hazard, double from, double to, double log_total, const Add& add) {
  constexpr std::size_t points = 21;
  const auto& rule = kronrod_rule<double, points>::get();
  const double end = finite_end(hazard, from, to);
  const double rho = hazard.power;
  double by_log_rho = 0;
  double lo = from;
  for (const double hi : gauss_kronrod<points>{1e-12}.panel_ends(hazard, from, end)) {
    const auto weights = lo == 0 ? rule.power_weights(rho) : rule.weights;
    const auto by_rho = lo == 0 ? rule.power_weights_derivative(rho) : rule.weights;
    for (std::size_t j = 0; j < points; ++j) {
      const double t = lo + (hi - lo) * rule.nodes[j];
      const double log_power = rho * std::log(lo == 0 ? hi : t);
      const double height =
          std::exp(hazard.log_smooth_part(t) + log_power - log_total) * (lo == 0 ? 1 : rho * (hi - lo) / t);
      add(t, height * weights[j]);
      by_log_rho += height * (log_power * weights[j] + (lo == 0 ? rho : 1) * by_rho[j]);
    }
    lo = hi;
  }
  return by_log_rho;
}

/// Adds to one lane of the columns after the first their integrals under h, which has this total.
template <class Hazard>
void add_lone_derivatives(const hazard_form& form, const Hazard& hazard, Index lane, double from, double to,
                          const scaled<double>& total, std::span<block> out) {
  const double cumulative = representable(total.value());
  const bool pairs = out.size() > form.columns(depth::gradient);
  const double by_log_rho = visit_hazard_nodes(hazard, from, to, total.log(), [&](double t, double share) {
    form.baseline.functions().for_each_value(
        t, [&](std::size_t k, double g) { out[hazard_form::baseline_column(k)][lane] += cumulative * share * g; });
    form.markers->for_each_value(t, [&](std::size_t j, double first) {
      out[form.marker_column(j)][lane] += cumulative * share * first;
      if (!pairs) return;
      form.markers->for_each_value(t, [&](std::size_t k, double second) {
        out[form.pair_column(j, k)][lane] += cumulative * share * first * second;
      });
    });
  });
  if (form.baseline.has_power()) out[form.power_column()][lane] = cumulative * by_log_rho;
}

/// Fills one lane of the columns, which hold zeros there. Without `Derivatives` there is only the first.
template <bool Derivatives>
[[gnu::noinline]] void integrate_alone(const hazard_form& form, const subject_terms& subjects, Index lane, double from,
                                       double to, std::span<block> out) {
  std::vector<double> coefficients(form.coefficients());
  bool finite = is_finite(subjects.eta[lane]);
  for (std::size_t k = 0; k < coefficients.size(); ++k) {
    coefficients[k] = subjects.coefficients[k][lane];
    finite = finite && is_finite(form.alpha * coefficients[k]);
  }
  out[0][lane] = unfinished;
  if (!finite) return;
  const weibull<>& power = form.baseline.power_law();
  const basis<> exponent = exponent_of(form, subjects.eta[lane], coefficients);
  const lone_hazard hazard{power.rho(), {exponent, power.log_lambda()}, exponent};
  const scaled<double> total = lone_cumulative_hazard(hazard, power, from, to);
  out[0][lane] = total.value();
  if constexpr (Derivatives) {
    if (out.size() > 1 && is_finite(total.log())) add_lone_derivatives(form, hazard, lane, from, to, total, out);
  }
}

}  // namespace jointhaz::detail
