// The scale on which a profile moves a parameter.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "jointhaz/detail/inference/fitted_model.hpp"

namespace jointhaz::detail {

/// A reported parameter on a scale where it is smooth in theta: the logarithm of a sigma, Fisher's scale for a
/// correlation, and the square of a leading loading, which is reported without its sign.
class profiled_parameter {
 public:
  struct tangent {
    double value;
    VectorXd gradient;
  };

  profiled_parameter(const fitted_record& fitted, Index place) : fitted_{fitted}, place_{place} {
    const joint_design& design = *fitted.design;
    if (design.error_correlations.holds(place)) kind_ = kind::correlation;
    if (is_positive_parameter(design, place)) kind_ = design.factor.holds(place) ? kind::variance : kind::sigma;
    if (!design.factor.holds(place)) return;
    const factor_entry entry = design.factor_entries[place - design.factor.first];
    if (entry.column == design.effects() + entry.effect) kind_ = kind::leading_loading;
  }

  [[nodiscard]] tangent at(const VectorXd& theta) const {
    const reported_values reported{*fitted_.design, fitted_.in, theta};
    const double x = reported.values[place_];
    const auto scaled = [&](double value, double slope) {
      tangent result{value, VectorXd(theta.size())};
      for (Index k = 0; k < theta.size(); ++k) result.gradient[k] = slope * reported.jacobian(place_, k);
      return result;
    };
    if (kind_ == kind::sigma) return scaled(std::log(x), 1 / x);
    if (kind_ == kind::correlation) return scaled(std::atanh(x), 1 / (1 - x * x));
    return kind_ == kind::leading_loading ? scaled(x * x, 2 * x) : scaled(x, 1);
  }

  /// An infinite h gives the end of the parameter's range.
  [[nodiscard]] double reported(double h) const {
    if (kind_ == kind::sigma) return std::exp(h);
    if (kind_ == kind::correlation) return std::tanh(h);
    if (kind_ == kind::leading_loading) return std::sqrt(std::max(h, 0.0));
    return kind_ == kind::variance ? std::max(h, 0.0) : h;
  }

  /// How far h can move before a sigma is as good as 0 or infinite, or a correlation as 1 or -1.
  [[nodiscard]] double reach() const {
    constexpr double on_log_scale = 8;
    return kind_ == kind::sigma || kind_ == kind::correlation ? on_log_scale : infinity<double>();
  }

 private:
  enum class kind : std::uint8_t { unbounded, sigma, correlation, variance, leading_loading };

  const fitted_record& fitted_;
  Index place_;
  kind kind_ = kind::unbounded;
};

}  // namespace jointhaz::detail
