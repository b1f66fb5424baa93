// A cause's log-hazard at one time in each lane, less a Weibull's power of t, with its derivatives in the predictors.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "jointhaz/detail/likelihood/custom_baseline.hpp"
#include "jointhaz/detail/simd/elementary.hpp"
#include "jointhaz/detail/simd/piece_exponent.hpp"

namespace jointhaz::detail {

/// Sets values[k] to function k of the basis at t.
template <closed_end Closed>
void set_function_values(const basis<>& functions, const block& t, slice<block> values) {
  fill(values, 0);
  for_each_piece_of<Closed>(functions, t, [&](std::size_t piece, const block& inside, const block& offset) {
    functions.for_each_term(
        piece, [&](std::size_t k, std::span<const double> p) { nth(values, k) += inside * lane_horner(p, offset); });
  });
}

/// What a log-hazard needs of one time in each lane.
struct hazard_time {
  block of_study;          // The time on the study's clock.
  block_vector functions;  // Each at the place of the predictor that it multiplies.
  block_vector baseline;   // As a custom_baseline gives it.
};

/// It refers to the cause and the baseline.
class pointwise_hazard {
 public:
  pointwise_hazard(const cause_design& cause, const custom_baseline& baseline)
      : gradient{cause.predictors.size}, cause_{cause}, baseline_{baseline}, slopes_{cause.predictors.size} {
    if (!cause.is_linear()) curvature.resize(packed(cause.predictors.size, 0));
    for (const curved_link& one : cause.curved_links)
      curves_.push_back(one.formula ? std::make_unique<lane_curve>(*one.formula) : nullptr);
  }

  /// The cause's clock read 0 at the time `origin` of the study's.
  void set_time(const block& t, const block& origin, const block& stratum, hazard_time& out,
                const lane_mask& needs_baseline = ~lane_mask{}) const {
    out.of_study = origin + t;
    out.functions.resize(cause_.predictors.size);
    const auto part = [&](Index first, const basis<>& functions) {
      return out.functions.all().part(first, std::ssize(functions));
    };
    set_function_values<closed_end::left>(cause_.link_functions, t, part(0, cause_.link_functions));
    if (cause_.has_knots()) {
      const basis<>& baseline = *cause_.model.baseline.functions();
      set_function_values<closed_end::right>(baseline, t, part(std::ssize(cause_.link_functions), baseline));
    }
    for (const curved_link& one : cause_.curved_links) {
      set_function_values<closed_end::right>(one.weights, t, part(one.first_predictor, one.weights));
      set_function_values<closed_end::left>(one.functions, larger(t, least_positive),
                                            part(one.first_of_argument(), one.functions));
    }
    if (baseline_.is_used()) baseline_.evaluate(t, stratum, needs_baseline, out.baseline);
  }

  /// They must last while it is evaluated.
  void set_predictors(slice<const block> predictors) {
    predictors_ = predictors;
    for (Index k = 0; k < curves_.size(); ++k) {
      if (curves_[k]) curves_[k]->set_inputs(predictors.from(cause_.curved_links[k].first_of_formula()));
    }
  }

  /// Sets the value, and the derivatives that are wanted.
  void evaluate(const hazard_time& t, int order) {
    const slice<const block> linear = t.functions.all().part(0, std::ssize(cause_.functions));
    value = dot(linear, predictors_);
    if (order > 0) assign(gradient, linear);
    for (Index k = 0; k < curves_.size(); ++k) add_curved_link(cause_.curved_links[k], curves_[k].get(), t, order);
    if (!baseline_.is_used()) return;
    const Index first = cause_.first_shape();
    value += t.baseline[0];
    if (order > 0) assign(gradient.all().from(first), t.baseline.all().part(1, cause_.shapes()));
    for (Index k = 0; k < cause_.shapes() && order > 1; ++k) {
      assign(curvature.all().from(packed(first + k, first)),
             t.baseline.all().part(1 + cause_.shapes() + packed(k, 0), k + 1));
    }
  }

  block value;
  block_vector gradient;
  block_vector curvature;  // A packed triangle. It is empty if the log-hazard is linear in the predictors.

 private:
  /// Of the size of a transform's argument. Its derivatives are central differences of fourth order.
  static constexpr double relative_step = 1.0 / 2048;

  [[nodiscard, gnu::noinline]] static block transform(const curved_link& of, const block& at) {
    block result = at;
    for (Index lane = 0; lane < lanes && of.transform; ++lane) {
      result[lane] = of.transform(at[lane]);
      if (is_nan(result[lane]) && is_finite(at[lane])) {
        fail("transformed", "the function of ", of.name, " is NaN at ", at[lane], ", a value that the marker can take");
      }
    }
    return result;
  }

  /// Returns the transform's first two derivatives. `here` is its value at x.
  [[nodiscard]] static std::array<block, 2> transform_slopes(const curved_link& one, const block& x, const block& here,
                                                             const block& size) {
    const block h = relative_step * select(size > 0.0, size, 1.0);
    const block above = transform(one, x + h);
    const block below = transform(one, x - h);
    const block far_above = transform(one, x + 2.0 * h);
    const block far_below = transform(one, x - 2.0 * h);
    return {(8.0 * (above - below) - (far_above - far_below)) / (12.0 * h),
            (16.0 * (above + below) - (far_above + far_below) - 30.0 * here) / (12.0 * h * h)};
  }

  [[gnu::noinline]] void add_curved_link(const curved_link& one, lane_curve* curve, const hazard_time& t, int order) {
    const Index first = one.first_of_argument();
    const slice<const block> weights = t.functions.all().part(one.first_predictor, std::ssize(one.weights));
    const slice<const block> functions = t.functions.all().part(first, std::ssize(one.functions));
    if (curve != nullptr) curve->evaluate(t.of_study, order);
    const block per_time = one.is_over_time ? 1.0 / larger(t.of_study, least_positive) : 1.0;
    const block x = per_time * (dot(functions, predictors_.from(first)) + (curve != nullptr ? curve->value() : 0.0));
    const block alpha = dot(weights, predictors_.from(one.first_predictor));
    const block here = one.transform ? transform(one, x) : x;
    value += alpha * here;
    if (order == 0) return;

    const slice<block> of_x = slopes_.all().part(0, functions.size() + (curve != nullptr ? curve->variables() : 0));
    for (Index k = 0; k < of_x.size(); ++k)
      of_x[k] = per_time * (k < functions.size() ? functions[k] : curve->slope(k - functions.size()));
    block size = absolute(x);
    for (Index k = 0; k < of_x.size() && one.transform; ++k)
      size = larger(absolute(of_x[k] * predictors_[first + k]), size);
    const auto [slope, bend] = one.transform ? transform_slopes(one, x, here, size) : std::array<block, 2>{1.0, 0.0};
    const block pull = alpha * slope;
    for (Index j = 0; j < weights.size(); ++j) gradient[one.first_predictor + j] = weights[j] * here;
    for (Index k = 0; k < of_x.size(); ++k) {
      gradient[first + k] = pull * of_x[k];
      if (order == 1) continue;
      for (Index j = 0; j < weights.size(); ++j)
        curvature[packed(first + k, one.first_predictor + j)] = weights[j] * slope * of_x[k];
      for (Index l = 0; l <= k; ++l) {
        const block own =
            l < functions.size() ? 0.0 : pull * per_time * curve->bend(k - functions.size(), l - functions.size());
        curvature[packed(first + k, first + l)] =
            one.transform ? multiply_add(alpha * bend * of_x[k], of_x[l], own) : own;
      }
    }
  }

  const cause_design& cause_;
  const custom_baseline& baseline_;
  list<std::unique_ptr<lane_curve>> curves_;  // For each curved link, if it has a formula.
  slice<const block> predictors_;
  block_vector slopes_;
};

}  // namespace jointhaz::detail
