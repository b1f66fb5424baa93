// A baseline of the user's in each lane, with the derivatives of its log-hazard in its parameters.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "jointhaz/detail/likelihood/model_point.hpp"

namespace jointhaz::detail {

/// The baseline may branch, on its knots for one, so it is called with doubles and the derivatives are differences.
/// They depend on time alone, and so are taken once for all the nodes of the random effects.
class custom_baseline {
 public:
  void set_point(const model_point& point, const cause_design& cause) {
    size_ = cause.shapes();
    strata_.clear();
    if (!cause.is_custom()) return;
    for (Index stratum = 0; stratum < cause.baselines(); ++stratum)
      add_stratum(cause.model.baseline, point.baseline(cause, stratum));
  }

  [[nodiscard]] bool is_used() const { return !strata_.empty(); }
  [[nodiscard]] const baseline_family::instance& of(double stratum) const {
    return strata_[static_cast<Index>(stratum)].at[0];
  }

  [[nodiscard]] bool has_closed_form() const { return is_used() && of(0).log_cumulative_hazard != nullptr; }

  /// log h0(t) in the wanted lanes: its value, its gradient, and its second derivatives as a packed triangle.
  void evaluate(const block& t, const block& stratum, const lane_mask& is_wanted, block_vector& out) const {
    differentiate(0.0, t, stratum, is_wanted, out,
                  [](const baseline_family::instance& one, double /*from*/, double at) {
                    return one.log_hazard(std::max(at, least_positive));
                  });
  }

  /// The same of log H0(from, to), which must have a closed form.
  void integrate(const block& from, const block& to, const block& stratum, block_vector& out) const {
    differentiate(from, to, stratum, to > from, out, [](const baseline_family::instance& one, double lo, double hi) {
      return std::min(one.log_cumulative_hazard(lo, hi), -lowest);
    });
  }

  /// The power p for which H is like t^p as t falls to 0, judged far below `scale`. A hazard that settles to no power,
  /// as a log-normal's, is spread over many decades of time, and so is given a small one.
  [[nodiscard]] double origin_power(double stratum, double scale) const {
    constexpr double unsettled_power = 0.75;
    constexpr double nearest = 1e-30;  // Shares of the scale, at which the power is judged.
    constexpr double near = 1e-15;
    constexpr double settled_ratio = 1.01;
    const auto at = [&](double t) {
      return 1 + (of(stratum).log_hazard(t) - of(stratum).log_hazard(t / 10)) / std::numbers::ln10;
    };
    const double power = at(nearest * scale);
    if (power < least_power) {
      fail("baseline_family::of", "near 0 the cumulative hazard must be like t^p with p at least ", least_power,
           ", got ", power);
    }
    return power > settled_ratio * at(near * scale) ? std::min(power, unsettled_power) : power;
  }

 private:
  static constexpr double least_power = 0.1;  // Below it an integral from 0 takes hundreds of panels.
  static constexpr double relative_step = 2e-5;
  static constexpr double lowest = -1e4;  // It stands for the logarithm of 0, and has no slope.

  /// The baseline at the parameters, and then a step either way in each one and in each pair together.
  struct stencil {
    list<double> steps;
    list<baseline_family::instance> at;
  };

  void differentiate(const block& from, const block& to, const block& stratum, const lane_mask& is_wanted,
                     block_vector& out, double (*logarithm)(const baseline_family::instance&, double, double)) const {
    out.resize(1 + size_ + packed(size_, 0));
    fill(out, 0);
    out[0] = lowest;
    list<double> f;
    for (Index lane = 0, last = none; lane < lanes; ++lane) {
      if (!is_wanted[lane]) continue;
      const stencil& own = strata_[static_cast<Index>(stratum[lane])];
      const bool repeats =
          last != none && to[lane] == to[last] && from[lane] == from[last] && stratum[lane] == stratum[last];
      last = lane;
      if (!repeats) f.clear();
      for (Index k = f.size(); k < own.at.size(); ++k)
        f.push_back(std::max(logarithm(own.at[k], from[lane], to[lane]), lowest));
      if (is_nan(f[0])) fail("baseline_family::of", "the log-hazard is NaN at t = ", to[lane]);
      const auto bend = [&](Index k, Index l) { return f[1 + 2 * packed(k, l)] + f[2 + 2 * packed(k, l)] - 2 * f[0]; };
      out[0][lane] = f[0];
      for (Index k = 0; k < size_; ++k) {
        out[1 + k][lane] = (f[1 + 2 * packed(k, k)] - f[2 + 2 * packed(k, k)]) / (2 * own.steps[k]);
        for (Index l = 0; l <= k; ++l) {
          out[1 + size_ + packed(k, l)][lane] =
              (l == k ? bend(k, k) : (bend(k, l) - bend(k, k) - bend(l, l)) / 2) / (own.steps[k] * own.steps[l]);
        }
      }
    }
  }

  void add_stratum(const baseline_family& family, std::span<const double> values) {
    stencil& own = strata_.emplace_back();
    for (Index k = 0; k < size_; ++k) {
      const double start = std::abs(nth(family.parameters(), k).start);
      own.steps.push_back(relative_step * std::max(std::abs(nth(values, k)), start > 0 ? std::min(start, 1.0) : 1));
    }
    own.at.push_back(family.make()(values));
    for (Index k = 0; k < size_; ++k) {
      for (Index l = 0; l <= k; ++l) {
        for (const double sign : {1.0, -1.0}) {
          std::vector<double> moved{values.begin(), values.end()};
          nth(moved, k) += sign * own.steps[k];
          if (l != k) nth(moved, l) += sign * own.steps[l];
          own.at.push_back(family.make()(moved));
        }
      }
    }
  }

  Index size_ = 0;
  list<stencil> strata_;
};

}  // namespace jointhaz::detail
