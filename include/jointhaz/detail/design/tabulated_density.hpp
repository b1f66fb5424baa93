// The distribution function of a family of the user's, of which only the log-density is known.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include "jointhaz/detail/design/families.hpp"
#include "jointhaz/detail/design/special_functions.hpp"

namespace jointhaz::detail {

/// The density at one eta, as masses on intervals. A continuous value is taken on the whole line: as itself, its
/// logarithm or its log odds. It refers to the family and the parameters.
class tabulated_density {
 public:
  /// @throws std::domain_error unless the masses sum to 1.
  tabulated_density(const marker_family& family, double eta, traced_values parameters)
      : family_{family.details()}, eta_{eta}, parameters_{parameters} {
    if (family_.values == support::counts) {
      add_counts();
    } else {
      add_line();
    }
    if (std::abs(total_ - 1) < allowed_loss) return;
    fail("marker_family::of", "the density of ", family_.name, " must sum to 1 over its support, but at eta = ", eta,
         " it sums to ", total_, ": give it all its constants");
  }

  /// P(Y <= y).
  [[nodiscard]] tails at(double y) const {
    const double w = on_line(y);
    tails sums{0, 0};
    for (const part& one : parts_) {
      const double below = mass_below(one, w);
      sums = {sums.below + below / total_, sums.above + (one.mass - below) / total_};
    }
    return sums;
  }

  [[nodiscard]] double quantile(double p) const {
    constexpr int halvings = 30;
    double left = p * total_;
    Index k = 0;
    while (k + 1 < parts_.size() && left > parts_[k].mass) left -= parts_[k++].mass;
    double lo = parts_[k].from;
    double hi = parts_[k].to;
    for (int step = 0; step < halvings && lo < hi; ++step) {
      const double middle = (lo + hi) / 2;
      (simpson(parts_[k].from, middle) < left ? lo : hi) = middle;
    }
    return value_at(hi);
  }

 private:
  using support = marker_family::support;
  using Index = std::ptrdiff_t;

  static constexpr double allowed_loss = 1e-4;
  static constexpr double negligible = 1e-13;  // A mass at which a tail ends.
  static constexpr double part_error = 1e-8;
  static constexpr int most_doublings = 200;
  static constexpr Index most_parts = 1'000'000;

  struct part {
    double from;
    double to;
    double mass;
  };

  [[nodiscard]] double on_line(double y) const {
    if (family_.values == support::positive) return std::log(y);
    return family_.values == support::unit_interval ? std::log(y / (1 - y)) : y;
  }

  /// The inverse of on_line.
  [[nodiscard]] double value_at(double w) const {
    if (family_.values == support::positive) return std::exp(w);
    return family_.values == support::unit_interval ? logistic_tails(w).below : w;
  }

  [[nodiscard]] double mass_below(const part& one, double w) const {
    if (one.to <= w) return one.mass;
    return one.from < w ? std::min(simpson(one.from, w), one.mass) : 0;
  }

  /// With the Jacobian. Where the user's function has no finite value there is no mass.
  [[nodiscard]] double log_density(double w) const {
    const double y = value_at(w);
    double log_slope = 0;
    if (family_.values == support::positive) log_slope = w;
    if (family_.values == support::unit_interval) log_slope = std::log(y * (1 - y));
    const double result = family_.log_density(y, eta_, parameters_).unrecorded_value() + log_slope;
    return std::isfinite(result) ? result : -std::numeric_limits<double>::infinity();
  }

  [[nodiscard]] double simpson(double from, double to) const {
    const auto f = [&](double w) { return std::exp(log_density(w)); };
    return (to - from) / 6 * (f(from) + 4 * f((from + to) / 2) + f(to));
  }

  void add(const part& one) {
    parts_.push_back(one);
    total_ += one.mass;
  }

  /// While some mass is lacking, a gap may lead to another mode.
  [[nodiscard]] bool is_complete(double latest) const { return total_ > 1 - allowed_loss && latest < negligible; }

  void add_counts() {
    for (Index k = 0; k < most_parts; ++k) {
      const auto y = static_cast<double>(k);
      add({y, y, std::exp(log_density(y))});
      if (is_complete(parts_.back().mass)) return;
    }
  }

  /// The best of some points at distances from eta that double, and then a ternary search between its neighbours.
  [[nodiscard]] double mode() const {
    constexpr int widest_power = 30;
    double best = 0;
    double height = log_density(eta_);
    for (int power = -widest_power; power <= widest_power; ++power) {
      for (const double gap : {std::ldexp(1, power), -std::ldexp(1, power)}) {
        const double here = log_density(eta_ + gap);
        if (here <= height) continue;
        best = gap;
        height = here;
      }
    }
    double near = eta_ + best / 2;
    double far = eta_ + best * 2;
    for (int step = 0; step < widest_power; ++step) {
      const double third = (far - near) / 3;
      if (log_density(near + third) < log_density(far - third)) {
        near += third;
      } else {
        far -= third;
      }
    }
    return log_density(near) > height ? near : eta_ + best;
  }

  /// Intervals that double in width each way from the mode.
  void add_line() {
    constexpr double first_mass = 0.01;  // About the most that the first interval holds.
    const double centre = mode();
    const double first = first_mass * std::exp(-log_density(centre));
    if (!std::isfinite(first)) return;
    for (int k = 0; k < most_doublings; ++k) {
      const double near = k == 0 ? 0 : std::ldexp(first, k - 1);
      const double before = total_;
      add_interval(centre - std::ldexp(first, k), centre - near);
      add_interval(centre + near, centre + std::ldexp(first, k));
      if (is_complete(total_ - before)) break;
    }
    std::sort(parts_.begin(), parts_.end(), [](const part& a, const part& b) { return a.from < b.from; });
  }

  /// By Simpson's rule, halving until that changes little.
  void add_interval(double from, double to) {
    list<part> open{1, {from, to, simpson(from, to)}};
    while (!open.empty() && parts_.size() < most_parts) {
      const part whole = open.back();
      open.pop_back();
      const double middle = (whole.from + whole.to) / 2;
      const part left{whole.from, middle, simpson(whole.from, middle)};
      const part right{middle, whole.to, simpson(middle, whole.to)};
      const bool is_rough = std::abs(left.mass + right.mass - whole.mass) > part_error;
      const bool can_halve = whole.from < middle && middle < whole.to;
      if (is_rough && can_halve) {
        open.push_back(left);
        open.push_back(right);
      } else {
        add(left);
        add(right);
      }
    }
  }

  const marker_family::settings& family_;
  double eta_;
  traced_values parameters_;
  list<part> parts_;
  double total_ = 0;
};

}  // namespace jointhaz::detail
