// What the cells that take one subject at a time share: a linear model, its H by 1F1, and the inversion of H.
#pragma once

#include <boost/math/tools/toms748_solve.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "peers.hpp"

namespace bench {

inline auto line_model(const population& p, std::size_t i) {
  return jh::current_value_hazard{p.baseline, jh::linear_marker{nth(p.intercept, i), nth(p.slope, i)}, alpha};
}

template <double (*Kummer)(double, double)>
double kummer_hazard(const population& p, std::size_t i, double t) {
  return by_kummer<Kummer>(p.setting.rho, p.baseline.log_lambda() + alpha * nth(p.intercept, i),
                           alpha * nth(p.slope, i), 0, t);
}

/// error_of(population, i, result) is the relative error of one result.
template <class Compute, class Error>
void single(const std::string& row, const std::string& who, const scenario& setting, Compute compute, Error error_of) {
  cell(row, 1, who, [=] {
    const auto p = std::make_shared<const population>(setting, sample);
    const double error = worst_error(
        sample, [&](std::size_t i) { return error_of(*p, i, compute(*p, i)); }, [](std::size_t /*i*/) { return 0.0; },
        1);
    return one_by_one(sample, [p, compute](std::size_t i) { return compute(*p, i); }, error);
  });
}

/// The time at which H reaches the target, bracketed by doubling from 1. A hazard that has faded gives 0.
template <class Cumulative>
double by_toms748(const Cumulative& cumulative, double target, int bits) {
  const auto excess = [&](double t) { return cumulative(t) - target; };
  double lo = 0;
  double at_lo = -target;
  double hi = 1;
  double at_hi = excess(hi);
  while (at_hi < 0) {
    if (at_hi - at_lo < 1e-9) return 0;
    lo = std::exchange(hi, 2 * hi);
    at_lo = std::exchange(at_hi, excess(hi));
  }
  std::uintmax_t steps = 100;
  const auto [a, b] = boost::math::tools::toms748_solve(
      excess, lo, hi, at_lo, at_hi, boost::math::tools::eps_tolerance<double>{static_cast<unsigned>(bits)}, steps);
  return (a + b) / 2;
}

inline double probability(const population& p, std::size_t i) { return p.seen[i].time() / 12.1; }
inline double target(const population& p, std::size_t i) { return -std::log1p(-probability(p, i)); }

template <class Model>
auto inversion_error(Model model) {
  return [model](const population& p, std::size_t i, double t) {
    return t == 0 ? 0 : reference_integral(model(p, i), 0, t) / target(p, i) - 1;
  };
}

}  // namespace bench
