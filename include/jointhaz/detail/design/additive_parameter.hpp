// The parameter that a curve only adds, as in p[0] + f(t, p[1]) or log(exp(p[0]) * g(t, p[1])). That one is the
// marker's constant coefficient, and so as cheap to integrate as a hazard's level.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "jointhaz/detail/design/joint_design.hpp"

namespace jointhaz::detail {

/// What adding s to one input does to a recorded value: it adds shift * s, or multiplies it by exp(power * s). Each is
/// NaN unless that is so for every s, and both are 0 if it does nothing.
struct shift_response {
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

  double shift = unknown;
  double power = unknown;

  [[nodiscard]] bool is_fixed() const { return shift == 0 || power == 0; }
  [[nodiscard]] bool keeps_sign() const { return !std::isnan(power); }
};

/// From the responses of the operands.
[[nodiscard]] inline shift_response response_of(const instruction& next, const list<shift_response>& known,
                                                const recording& record) {
  constexpr double unknown = shift_response::unknown;
  const auto of = [&](int operand) { return operand < 0 ? shift_response{0, 0} : known[operand]; };
  const auto number = [&](int operand) {
    const instruction& one = nth(record.instructions, operand);
    return one.code == opcode::constant ? one.value : unknown;
  };
  const auto common = [](double x, double y) { return x == y ? x : unknown; };
  const shift_response a = of(next.a);
  const shift_response b = of(next.b);
  const shift_response c = of(next.c);
  if (next.code == opcode::is_number || (a.is_fixed() && b.is_fixed() && c.is_fixed())) return {0, 0};
  switch (next.code) {
    case opcode::add:
      return {a.shift + b.shift, common(a.power, b.power)};
    case opcode::subtract:
      return {a.shift - b.shift, number(next.a) == 0 ? b.power : common(a.power, b.power)};
    case opcode::multiply:
    case opcode::absorbing_multiply:
      return {a.is_fixed() ? number(next.a) * b.shift : a.shift * number(next.b), a.power + b.power};
    case opcode::divide:
      return {a.shift / number(next.b), a.power - b.power};
    case opcode::exp:
      return {unknown, a.shift};
    case opcode::log:
      return {a.power, unknown};
    case opcode::sqrt:
      return {unknown, a.power / 2};
    case opcode::choose:
      return a.keeps_sign() ? shift_response{common(b.shift, c.shift), common(b.power, c.power)} : shift_response{};
    default:
      return {};
  }
}

/// The operations that a curve performs at some values, and the branches that it takes there.
class recorded_curve {
 public:
  recorded_curve(const nonlinear_curve& curve, double t, traced_values parameters, traced_values covariates) {
    std::vector<traced> inputs;
    const auto add = [&](double value) { inputs.emplace_back(value, record_, static_cast<int>(inputs.size())); };
    for (const traced& one : parameters) add(one.unrecorded_value());
    for (const traced& one : covariates) add(one.unrecorded_value());
    add(t);
    const std::span<const traced> all{inputs};
    result_ =
        curve.function()(all.back(), all.first(parameters.size()), all.subspan(parameters.size(), covariates.size()))
            .place_in(record_);
  }

  [[nodiscard]] bool branches() const { return !record_.branches.empty(); }

  /// Whether the parameter is only added, and has no say in the branches.
  [[nodiscard]] bool adds(Index parameter) const {
    list<shift_response> known;
    for (const instruction& next : record_.instructions) {
      const bool is_shifted = next.code == opcode::input && next.value == static_cast<double>(parameter);
      const shift_response found = is_shifted ? shift_response{.shift = 1} : response_of(next, known, record_);
      known.push_back(found.is_fixed() ? shift_response{0, 0} : found);
    }
    return known[result_].shift == 1 &&
           std::all_of(record_.branches.begin(), record_.branches.end(),
                       [&](const branch& one) { return known[one.instruction].keeps_sign(); });
  }

 private:
  recording record_;
  int result_;
};

/// Calls probe(t, parameters, covariates) over many times, with values ever further from the starting ones, for as long
/// as it returns true. That leads a curve through most of its branches.
inline void for_each_probe(const nonlinear_curve& curve,
                           const std::function<bool(double, traced_values, traced_values)>& probe) {
  std::vector<double> times{1, 0, -1, 1e-6, 1e-3, 0.1, 0.5, 3, 10, 30, 100, 1e3, 1e4};
  for (const double t : curve.options().breakpoints)
    times.insert(times.end(), {t, std::nextafter(t, infinity<double>())});
  double turn = 0;  // Its sine moves each parameter by another share of `reach`.
  for (const double reach : {0, 1, 4}) {
    for (const double t : times) {
      std::vector<traced> p;
      p.reserve(curve.parameters().size());
      for (const curve_parameter& one : curve.parameters()) p.emplace_back(one.start + reach * std::sin(++turn));
      const std::vector<traced> x(curve.options().covariates.size(), reach == 1 ? 0 : 1 + reach);
      if (!probe(t, traced_values{p}, traced_values{x})) return;
    }
  }
}

/// The first parameter that the curve only adds, or `none`.
[[nodiscard]] inline Index additive_parameter(const nonlinear_curve& curve) {
  std::vector<Index> candidates(curve.parameters().size());
  std::iota(candidates.begin(), candidates.end(), 0);
  for_each_probe(curve, [&](double t, traced_values p, traced_values x) {
    const recorded_curve path{curve, t, p, x};
    std::erase_if(candidates, [&](Index k) { return !path.adds(k); });
    return !candidates.empty() && path.branches();
  });
  return candidates.empty() ? none : candidates[0];
}

/// For each way through the branches that the data lead to, since additive_parameter may not have tried it.
inline void require_additive(const nonlinear_curve& curve, Index additive, double t, traced_values parameters,
                             traced_values covariates) {
  if (recorded_curve{curve, t, parameters, covariates}.adds(additive)) return;
  fail<std::invalid_argument>("nonlinear_curve", "it only adds ", nth(curve.parameters(), additive).name,
                              " in most of its branches, but not in one that it takes at time ", t,
                              ": write that choice with where_positive, fmax or fmin");
}

}  // namespace jointhaz::detail
