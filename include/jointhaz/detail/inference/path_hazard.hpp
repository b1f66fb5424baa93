// A cause's hazard at given predictors, as a hazard model of the conditional layer.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "jointhaz/basis/piecewise_polynomial.hpp"
#include "jointhaz/core/linkage.hpp"
#include "jointhaz/detail/likelihood/curved_integrator.hpp"
#include "jointhaz/detail/likelihood/pieces.hpp"
#include "jointhaz/hazard/current_value_hazard.hpp"
#include "jointhaz/inference/subject_hazard.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline double combination(const basis<>& functions, const double* weights, std::size_t piece, double t) {
  double sum = 0;
  functions.for_each_value(piece, t, [&](std::size_t k, double value) { sum += weights[k] * value; });
  return sum;
}

[[nodiscard]] inline double combination(const basis<>& functions, const double* weights, double t) {
  return combination(functions, weights, functions.piece_at(t), t);
}

/// A cause's log-hazard at given predictors, less a Weibull's power of t, as a marker.
struct log_hazard_path {
  cause_design cause;
  list<double> predictors;
  double origin = 0;                   // The study's time when the cause's clock reads 0.
  baseline_family::instance custom{};  // A baseline of the user's,
  double power = 1;                    // and the power of t that is taken out of it.

  [[nodiscard]] double value(double t) const {
    double sum = combination(cause.link_functions, predictors.data(), t);
    if (cause.has_knots()) {
      const basis<>& baseline = *cause.model.baseline.functions();
      sum += combination(baseline, predictors.data() + cause.link_functions.size(), baseline.piece_before(t), t);
    }
    for (const curved_link& one : cause.curved_links) {
      const double at = one.is_over_time ? std::max(t, 1e-300) : t;
      double x = combination(one.functions, predictors.data() + one.first_of_argument(), at);
      if (one.formula) x += (*one.formula)(&predictors[one.first_of_formula()], origin + at);
      if (one.is_over_time) x /= origin + at;
      sum += combination(one.weights, &predictors[one.first_predictor], one.weights.piece_before(t), t) *
             (one.transform ? one.transform(x) : x);
    }
    if (!custom.log_hazard) return sum;
    const double at = std::max(t, 1e-300);
    return sum + custom.log_hazard(at) - std::log(power) - (power - 1) * std::log(at);
  }

  [[nodiscard]] double next_breakpoint(double t) const {
    return std::min(find_next_breakpoint(cause, predictors.data(), t, origin),
                    custom.next_breakpoint ? custom.next_breakpoint(t) : HUGE_VAL);
  }

  /// Whether it is one straight line.
  [[nodiscard]] static bool is_straight(const cause_design& cause) {
    return cause.is_linear() && !cause.has_knots() && cause.functions.pieces() == 1 && cause.functions.order() <= 2;
  }
};

/// When H(from, t) reaches the target under a straight log-hazard, if there is a quick way to it.
[[nodiscard]] inline std::optional<double> straight_inverse(const weibull<>& power, const cause_design& cause,
                                                            const double* predictors, double target, double from) {
  if (!log_hazard_path::is_straight(cause)) return std::nullopt;
  const double slope = cause.functions.size() > 1 ? predictors[1] : 0;
  return power.tilted_inverse(slope, from, std::log(target) - (predictors[0] + slope * from));
}

/// `Marker` is the path in the form that integrates fastest.
template <class Marker>
class path_hazard final : public any_hazard {
 public:
  path_hazard(const weibull<>& power, log_hazard_path path, Marker marker)
      : path_{std::move(path)}, model_{power, std::move(marker), 1.0} {}

  [[nodiscard]] double log_hazard(double t) const override { return model_.baseline().log_hazard(t) + path_.value(t); }
  [[nodiscard]] scaled<double> cumulative_hazard(double from, double to) const override {
    return model_.cumulative_hazard(from, to);
  }
  [[nodiscard]] double power() const override { return model_.power(); }
  [[nodiscard]] double log_smooth_part(double t) const override {
    return model_.baseline().log_lambda() + path_.value(t);
  }
  [[nodiscard]] double next_breakpoint(double t) const override { return path_.next_breakpoint(t); }
  [[nodiscard]] std::optional<double> quick_inverse(double target, double from) const override {
    return straight_inverse(model_.baseline(), path_.cause, path_.predictors.data(), target, from);
  }

 private:
  log_hazard_path path_;
  current_value_hazard<weibull<>, Marker> model_;
};

template <on_demand Demand>
[[nodiscard]] subject_hazard hazard_along(const weibull<>& power, const log_hazard_path& path) {
  const auto with = [&]<class Marker>(Marker marker) {
    return access::make<subject_hazard>(std::make_shared<const path_hazard<Marker>>(power, path, std::move(marker)));
  };
  if (!path.cause.is_linear()) return with(path);
  basis<> exponent =
      path.cause.functions.combination(std::span<const double>{path.predictors.data(), path.cause.functions.size()});
  if (exponent.order() <= 2) return with(piecewise_polynomial<double, 1>{std::move(exponent)});
  return with(piecewise_polynomial<>{std::move(exponent)});
}

/// A hazard on each of some pieces of time, each on its own clock, and 0 outside them.
class piecewise_hazard final : public any_hazard {
 public:
  struct part {
    piece time;
    subject_hazard hazard;
  };

  explicit piecewise_hazard(std::vector<part> parts) : parts_{std::move(parts)} {}

  [[nodiscard]] double log_hazard(double t) const override {
    const auto one = first_reaching(t);
    if (one == parts_.end() || (t <= one->time.from && t > 0) || t < one->time.from) return -infinity<double>();
    return one->hazard.log_hazard(t - one->time.origin);
  }

  [[nodiscard]] scaled<double> cumulative_hazard(double from, double to) const override {
    scaled<double> sum;
    for (auto one = first_reaching(from); one != parts_.end() && one->time.from < to; ++one) {
      const double start = std::max(from, one->time.from);
      const double end = std::min(to, one->time.to);
      if (start < end) sum = sum + one->hazard.cumulative_hazard(start - one->time.origin, end - one->time.origin);
    }
    return sum;
  }

  [[nodiscard]] double power() const override { return starts_at_zero() ? parts_[0].hazard.power() : 1; }

  [[nodiscard]] double log_smooth_part(double t) const override {
    if (starts_at_zero() && t <= parts_[0].time.to) return parts_[0].hazard.log_smooth_part(t);
    return log_hazard(t) - std::log(power()) - weighted<double>(power() - 1, std::log(t));
  }

  [[nodiscard]] double next_breakpoint(double t) const override {
    const auto one = first_reaching(std::nextafter(t, infinity<double>()));
    if (one == parts_.end()) return infinity<double>();
    if (one->time.from > t) return one->time.from;
    const double within = one->time.origin + one->hazard.next_breakpoint(t - one->time.origin);
    return within > t ? std::min(within, one->time.to) : one->time.to;
  }

  [[nodiscard]] std::optional<double> quick_inverse(double /*target*/, double /*from*/) const override {
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool starts_at_zero() const { return !parts_.empty() && parts_[0].time.from == 0; }

  [[nodiscard]] std::vector<part>::const_iterator first_reaching(double t) const {
    return std::partition_point(parts_.begin(), parts_.end(), [&](const part& one) { return one.time.to < t; });
  }

  std::vector<part> parts_;
};

}  // namespace jointhaz::detail
