// The cumulative hazard where the log-hazard is a piecewise polynomial, by the cohort layer's kernels.
#pragma once

#include <memory_resource>
#include <optional>

#include "jointhaz/detail/likelihood/curved_integrator.hpp"
#include "jointhaz/detail/simd/hazard_kernel.hpp"

namespace jointhaz::detail {

/// The kernels take every function of time, the baseline's too, as a marker's, since they give second derivatives for
/// those alone. Lanes that they leave, such as an infinite range under a curve, go to panels.
class polynomial_integrator final : public hazard_integrator {
 public:
  polynomial_integrator(const cause_design& cause, const custom_baseline& unused)
      : cause_{cause}, unused_{unused}, nearby_{cause.predictors.size} {}

  void set_shape(double rho, double log_unit) override {
    rho_ = rho;
    log_unit_ = log_unit;
    for (std::optional<shaped_kernel>& one : kernels_) one.reset();
    panels_.reset();
  }

  void start_block(double /*tolerance*/) override {}

  void integrate(slice<const block> predictors, const lane_range& range, derivatives wanted,
                 predictor_sums& out) override {
    by_kernel(0, predictors, range, depth_for(wanted), out);
    if (depth_for(wanted) == depth::hessian && cause_.has_power()) set_rho_curvature(predictors, range, wanted, out);
    if (const lane_mask is_left = ~(out.total >= 0.0); any(is_left)) by_panels(is_left, predictors, range, wanted, out);
  }

 private:
  static constexpr double log_level = 0;
  static constexpr double accuracy = 1e-13;
  static constexpr double panel_accuracy = 1e-11;
  static constexpr double rho_step = 1e-7;  // In log rho, for the second derivatives that the kernels lack.

  struct shaped_kernel {
    shaped_kernel(const cause_design& cause, double rho)
        : power{weibull<>::from_log_lambda(log_level, rho)},
          form{cause.has_power() ? baseline_form{power} : baseline_form{monomials<0>(), &log_level}, &cause.functions,
               1},
          kernel{form, std::pmr::new_delete_resource(), accuracy} {}

    weibull<> power;
    hazard_form form;
    hazard_kernel<depth::hessian, last_resort::none> kernel;
  };

  /// At rho, or a step above it.
  void by_kernel(int steps, slice<const block> predictors, const lane_range& range, depth wanted, predictor_sums& out) {
    std::optional<shaped_kernel>& own = nth(kernels_, steps);
    if (!own) own.emplace(cause_, rho_ * std::exp(steps * rho_step));
    const hazard_form& form = own->form;
    const std::size_t size = form.coefficients();
    const double unit_shift = own->power.rho() * log_unit_;
    const block offset = -unit_shift;
    columns_.resize(static_cast<Index>(form.columns(depth::hessian)));
    const std::span<block> columns = std::span<block>{columns_}.first(form.columns(wanted));
    own->kernel.select({offset, {predictors.begin(), size}});
    if (wanted == depth::value) own->kernel.integrate<depth::value>(range.from, range.to, columns);
    if (wanted == depth::gradient) own->kernel.integrate<depth::gradient>(range.from, range.to, columns);
    if (wanted == depth::hessian) own->kernel.integrate<depth::hessian>(range.from, range.to, columns);
    out.total = columns[0];
    if (wanted == depth::value) return;
    assign(out.gradient, {&columns[form.marker_column(0)], static_cast<Index>(size)});
    if (cause_.has_power()) out.gradient.back() = columns[form.power_column()] - unit_shift * out.gradient[0];
    for (Index j = 0; j < static_cast<Index>(size) && wanted == depth::hessian; ++j) {
      assign(out.curvature.all().from(packed(j, 0)),
             {&columns[form.pair_column(static_cast<std::size_t>(j), 0)], j + 1});
    }
  }

  /// A forward difference of the ratios to H, whose error stays small however far the times are from their unit.
  void set_rho_curvature(slice<const block> predictors, const lane_range& range, derivatives wanted,
                         predictor_sums& out) {
    const slice<block> row = out.curvature.all().from(packed(predictors.size() - 1, 0));
    if (wanted != derivatives::second) return fill(row, 0);
    by_kernel(1, predictors, range, depth::gradient, nearby_);
    const lane_mask is_positive = out.gradient[0] > 0.0;
    const block rescale = select(is_positive, out.gradient[0] / nearby_.gradient[0], 0.0);
    const block log_slope = select(is_positive, out.gradient.back() / out.gradient[0], 0.0);
    for (Index k = 0; k < row.size(); ++k)
      row[k] = (nearby_.gradient[k] * rescale - out.gradient[k]) * (1 / rho_step) + out.gradient[k] * log_slope;
    out.total = select(nearby_.total >= 0.0, out.total, unfinished);
  }

  [[gnu::cold]] void by_panels(const lane_mask& is_left, slice<const block> predictors, const lane_range& range,
                               derivatives wanted, predictor_sums& out) {
    if (!panels_) panels_.emplace(cause_, unused_).set_shape(rho_, log_unit_);
    panels_->start_block(panel_accuracy);
    const block end = select(is_left, range.to.value(), 0.0);
    panels_->integrate(predictors, {range.from, {end.data()}}, wanted, nearby_);
    out.take(is_left, nearby_);
  }

  const cause_design& cause_;
  const custom_baseline& unused_;
  double rho_ = 1;
  double log_unit_ = 0;
  std::array<std::optional<shaped_kernel>, 2> kernels_;
  std::optional<curved_integrator> panels_;
  block_vector columns_;
  predictor_sums nearby_;
};

}  // namespace jointhaz::detail
