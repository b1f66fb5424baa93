// A marker's family at given parameters: its distribution function, and draws from it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "jointhaz/core/variates.hpp"
#include "jointhaz/detail/design/joint_design.hpp"
#include "jointhaz/detail/design/tabulated_density.hpp"

namespace jointhaz::detail {

/// The logarithm of a gamma variate with a rate of 1, by Marsaglia and Tsang's method. A small shape is raised by 1,
/// and the draw brought down by a power of a uniform, which the logarithm keeps from underflowing.
[[nodiscard]] inline double log_gamma_variate(double shape, variates& draw) {
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  while (true) {
    const double z = draw.normal();
    const double v = std::pow(1 + z / std::sqrt(9 * d), 3);
    if (v > 0 && -draw.exponential() < z * z / 2 + d * (1 - v + std::log(v)))
      return std::log(d * v) - (shape < 1 ? draw.exponential() / shape : 0);
  }
}

/// Values are coded as in a measurement, and `eta` is without the offset. It refers to the marker.
class family_distribution {
 public:
  family_distribution(const marker_design& marker, const double* theta)
      : family_{marker.model.family}, kind_{family_.kind()} {
    theta += marker.parameters.first + marker.parameters.size - parameters_of(family_).size();
    parameters_.assign(theta, theta + parameters_of(family_).size());
    if (kind_ != family_type::ordinal) return;
    for (std::size_t k = 0; k < parameters_.size(); ++k) {
      if (parameter(k) > (k == 0 ? 0 : parameter(k - 1))) continue;
      fail("joint_parameters", "the cuts must rise from 0, but ", parameters_of(family_)[static_cast<Index>(k)].name,
           " is ", parameter(k));
    }
  }

  /// P(Y < y) and P(Y <= y). They differ for a discrete value, and for one at a limit.
  [[nodiscard]] std::pair<tails, tails> around(const measurement<double>& seen, double eta) const {
    const tails up_to = seen.y >= seen.upper ? tails{1, 0} : at(seen.y, seen, eta);
    if (seen.y <= seen.lower) return {{0, 1}, up_to};
    if (seen.y >= seen.upper) return {at(seen.y, seen, eta), up_to};
    return {support_of(family_) == marker_family::support::counts ? at(seen.y - 1, seen, eta) : up_to, up_to};
  }

  /// P(Y <= y), at a visit like `seen`, and as if there were no limits.
  [[nodiscard]] tails at(double y, const measurement<double>& seen, double eta) const {
    if (y < 0 && support_of(family_) == marker_family::support::counts) return {0, 1};
    eta += seen.offset;
    switch (kind_) {
      case family_type::logit:
      case family_type::probit: {
        const tails failure = kind_ == family_type::logit ? logistic_tails(-eta) : normal_tails(-eta);
        if (y >= seen.trials) return {1, 0};
        return seen.trials == 1 ? failure : beta_tails(seen.trials - y, y + 1, failure);
      }
      case family_type::poisson:
        return gamma_tails(y + 1, std::exp(eta)).swapped();
      case family_type::negative_binomial:
        return beta_tails(positive(0), y + 1, logistic_tails(parameter(0) - eta));
      case family_type::ordinal: {
        const auto level = static_cast<std::size_t>(y);
        return level > parameters_.size() ? tails{1, 0} : logistic_tails((level == 0 ? 0 : parameter(level - 1)) - eta);
      }
      case family_type::student_t: {
        const double ratio = std::pow((y - eta) / positive(0), 2) / degrees();
        const double far = beta_tails(degrees() / 2, 0.5, logistic_tails(-std::log(ratio))).below / 2;
        return y < eta ? tails{far, 1 - far} : tails{1 - far, far};
      }
      case family_type::gamma:
        return gamma_tails(positive(0), y * std::exp(parameter(0) - eta));
      case family_type::beta:
        return beta_tails(positive(0) * logistic_tails(eta).below, positive(0) * logistic_tails(eta).above, {y, 1 - y});
      case family_type::custom:
        return tabulated_density{family_, eta, parameters_}.at(y);
      default:
        return normal_tails((y - eta) / error_scale(eta));
    }
  }

  /// Of the ordinal level in this place.
  [[nodiscard]] double level_probability(Index level, double eta) const {
    const tails previous = level == 0 ? tails{0, 1} : at(static_cast<double>(level - 1), {}, eta);
    const tails current = at(static_cast<double>(level), {}, eta);
    // The difference of the smaller tails keeps its relative accuracy.
    return current.below < previous.above ? current.below - previous.below : previous.above - current.above;
  }

  /// A value as the data would have it: an ordinal level itself, and the limit for one beyond a limit.
  [[nodiscard]] double draw(const measurement<double>& seen, double eta, variates& from) const {
    constexpr double least = std::numeric_limits<double>::min();  // Rounding must not take a value out of its support.
    constexpr double below_one = 1 - std::numeric_limits<double>::epsilon();
    if (kind_ == family_type::custom) return tabulated_density{family_, eta, parameters_}.quantile(from.uniform());
    if (kind_ == family_type::gamma)
      return std::max(std::exp(eta - parameter(0) + log_gamma_variate(positive(0), from)), least);
    if (kind_ == family_type::beta) {
      const double first = log_gamma_variate(positive(0) * logistic_tails(eta).below, from);
      const double second = log_gamma_variate(positive(0) * logistic_tails(eta).above, from);
      return std::clamp(logistic_tails(first - second).below, least, below_one);
    }
    if (is_about_eta(family_)) {
      double error = error_scale(eta) * from.normal();
      if (kind_ == family_type::student_t)
        error *= std::sqrt(degrees() / 2) * std::exp(-log_gamma_variate(degrees() / 2, from) / 2);
      return std::clamp(eta + error, seen.lower, seen.upper);
    }
    const double count = count_quantile(from.uniform(), seen, eta);
    return kind_ == family_type::ordinal ? family_.details().levels[static_cast<std::size_t>(count)] : count;
  }

 private:
  [[nodiscard]] double parameter(std::size_t k) const { return parameters_[k].unrecorded_value(); }
  [[nodiscard]] double positive(std::size_t k) const { return std::exp(parameter(k)); }
  [[nodiscard]] double error_scale(double eta) const {
    return std::exp(log_error_scale(family_, eta, parameters_).unrecorded_value());
  }
  [[nodiscard]] double degrees() const {
    return parameters_.size() > 1 ? positive(1) : family_.details().degrees_of_freedom;
  }

  /// The least y with P(Y <= y) >= p, by doubling and then halving.
  [[nodiscard]] double count_quantile(double p, const measurement<double>& seen, double eta) const {
    constexpr double largest = 1e10;  // Beyond it the distribution functions lose their digits.
    double lo = -1;
    double hi = 0;
    while (!(at(hi, seen, eta).below >= p)) {
      lo = std::exchange(hi, 2 * hi + 1);
      if (lo > largest)
        fail("simulate_study", "a count can be at most ", largest, ", but its linear predictor is ", eta);
    }
    while (hi - lo > 1) {
      const double middle = std::floor((lo + hi) / 2);
      (at(middle, seen, eta).below < p ? lo : hi) = middle;
    }
    return hi;
  }

  const marker_family& family_;
  family_type kind_;
  std::vector<traced> parameters_;  // On the scale on which they are estimated.
};

}  // namespace jointhaz::detail
