// The one form into which the vectorised paths put every model that they cover.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "jointhaz/baseline/gompertz.hpp"
#include "jointhaz/baseline/piecewise_constant.hpp"
#include "jointhaz/baseline/spline_baseline.hpp"
#include "jointhaz/baseline/weibull.hpp"
#include "jointhaz/basis/simple_bases.hpp"
#include "jointhaz/detail/simd/block.hpp"

namespace jointhaz::detail {

/// log h0(t) = sum_k coefficient(k) G_k(t), plus log(rho t^(rho - 1)) for a Weibull. It refers to the baseline.
class baseline_form {
 public:
  explicit baseline_form(const weibull<>& b) : functions_{&monomials<0>()}, own_{b.log_lambda()}, weibull_{&b} {}
  explicit baseline_form(const gompertz<>& b) : functions_{&monomials<1>()}, own_{b.log_lambda(), b.growth()} {}
  explicit baseline_form(const piecewise_constant<>& b) : baseline_form{b.functions(), b.coefficients().data()} {}
  explicit baseline_form(const spline_baseline<>& b) : baseline_form{b.functions(), b.coefficients().data()} {}
  baseline_form(const basis<>& functions, const double* coefficients) : functions_{&functions}, shared_{coefficients} {}

  [[nodiscard]] const basis<>& functions() const { return *functions_; }
  [[nodiscard]] double coefficient(std::size_t k) const { return shared_ != nullptr ? shared_[k] : own_[k]; }
  [[nodiscard]] bool has_power() const { return weibull_ != nullptr; }

  /// The sum on one piece of the basis.
  [[nodiscard]] basis<>::polynomial_type polynomial(std::size_t piece) const {
    basis<>::polynomial_type sum{};
    functions_->accumulate(piece, [&](std::size_t k) { return coefficient(k); }, sum);
    return sum;
  }

  /// The Weibull baseline, or else the constant hazard 1. It is a template so that only its callers compile it.
  template <class Power = weibull<>>
  [[nodiscard]] const Power& power_law() const {
    static const Power unit{1, 1};
    return has_power() ? *weibull_ : unit;
  }

  [[nodiscard]] double rho() const { return has_power() ? weibull_->rho() : 1; }

  /// The coefficients, then log rho if there is one.
  [[nodiscard]] std::size_t parameters() const { return functions_->size() + (has_power() ? 1 : 0); }

 private:
  const basis<>* functions_;
  const double* shared_ = nullptr;
  std::array<double, 2> own_{};
  const weibull<>* weibull_ = nullptr;
};

/// How much a vectorised evaluation computes.
enum class depth : unsigned char { value, gradient, hessian };

/// log h(t) = log h0(t) + eta + alpha sum_k c_k B_k(t), where eta and c differ by subject.
///
/// Results come as columns of blocks. For an integral, column 0 is H, and the others are the integrals of h times
/// the derivative of log h in each baseline parameter, times each B_k, and times each B_j B_k.
struct hazard_form {
  baseline_form baseline;
  const basis<>* markers;
  double alpha;

  [[nodiscard]] std::size_t coefficients() const { return markers->size(); }

  /// One more than the degree of log h between knots, the power of t apart.
  [[nodiscard]] std::size_t order() const { return std::max(baseline.functions().order(), markers->order()); }

  [[nodiscard]] static std::size_t baseline_column(std::size_t k) { return 1 + k; }
  [[nodiscard]] std::size_t power_column() const { return baseline.parameters(); }
  [[nodiscard]] std::size_t marker_column(std::size_t k) const { return 1 + baseline.parameters() + k; }

  [[nodiscard]] std::size_t pair_column(std::size_t j, std::size_t k) const {
    return marker_column(coefficients()) + j * coefficients() + k;
  }

  [[nodiscard]] std::size_t columns(depth wanted) const {
    return wanted == depth::value ? 1 : pair_column(wanted == depth::hessian ? coefficients() : 0, 0);
  }

  [[nodiscard]] double next_breakpoint(double t) const {
    return std::min(baseline.functions().next_breakpoint(t), markers->next_breakpoint(t));
  }
};

/// Where H is out of this range the other columns are scaled as if it were at the limit, so that their ratios survive.
inline constexpr double smallest_cumulative_hazard = 1e-280;
inline constexpr double largest_cumulative_hazard = 1e280;

[[nodiscard]] inline double representable(double h) {
  return std::clamp(h, smallest_cumulative_hazard, largest_cumulative_hazard);
}

/// The part of the model that differs by subject, for one block.
struct subject_terms {
  const block& eta;
  std::span<const block> coefficients;
};

}  // namespace jointhaz::detail
