// A nonlinear function of some predictors and of time, as the terms and one subject's path evaluate it.
#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "jointhaz/detail/formula/breakpoint_finder.hpp"

namespace jointhaz::detail {

/// Copies share their contents, and threads may share one.
class curve_formula {
 public:
  /// The function's inputs are the variables, some constants, and then time.
  curve_formula(traced_function function, Index variables, Index constants, std::vector<double> times)
      : breakpoints{std::move(times)}, shared_{std::make_shared<contents>()} {
    shared_->function = std::move(function);
    shared_->shape.inputs = static_cast<int>(variables + constants) + 1;
    for (int k = 0; k < variables; ++k) shared_->shape.variables.push_back(k);
    shared_->at_point = [lone = on_lanes(), state = on_lanes().make_state()](const double* inputs, double t) mutable {
      for (Index k = 0; k < state.inputs.size(); ++k) state.set(k, inputs[k]);
      lone.evaluate(state, t, 0);
      return lone[0][0];
    };
    shared_->finder.emplace(make_finder());
  }

  [[nodiscard]] Index size() const { return shared_->shape.inputs - 1; }
  [[nodiscard]] Index variables() const { return shared_->shape.variables.size(); }
  [[nodiscard]] const traced_function& function() const { return shared_->function; }
  [[nodiscard]] lane_function on_lanes() const { return {shared_->function, shared_->shape}; }
  [[nodiscard]] breakpoint_finder make_finder() const { return {shared_->function, shared_->shape}; }

  /// Whether some lane_curve has had the value NaN.
  [[nodiscard]] bool has_been_nan() const { return shared_->has_been_nan; }

  [[nodiscard]] double operator()(const double* inputs, double t) const {
    const std::lock_guard<std::mutex> lock{shared_->mutex};
    return shared_->at_point(inputs, t);
  }

  /// The first time after t at which a switch changes sign, or infinity.
  [[nodiscard]] double find_next_time(const double* inputs, double t) const {
    constexpr double max_time = 1e25;
    const std::lock_guard<std::mutex> lock{shared_->mutex};
    const line_breakpoint* found = shared_->finder->find_next_time(inputs, t, max_time);
    return found != nullptr ? found->position : std::numeric_limits<double>::infinity();
  }

  std::vector<double> breakpoints;  // Those that were declared.
  list<Index> switch_variables;     // Those that some switch depends on, so far as probes at the design stage show.
  bool has_moving_jump = false;     // Whether they show that it may jump in one of those.
  bool has_singular_kink = false;   // Whether they show a second derivative that is unbounded beside a breakpoint.

 private:
  friend class lane_curve;

  struct contents {
    traced_function function;
    function_shape shape;
    std::mutex mutex;
    std::function<double(const double*, double)> at_point;  // It keeps its blocks from workers of another width.
    std::optional<breakpoint_finder> finder;
    std::atomic<bool> has_been_nan = false;
  };

  std::shared_ptr<contents> shared_;
};

/// A formula on a block of lanes. Each thread needs its own.
class lane_curve {
 public:
  explicit lane_curve(const curve_formula& formula)
      : shared_{formula.shared_},
        variables_{formula.variables()},
        function_{formula.on_lanes()},
        state_{function_.make_state()} {}

  /// Reads as many as the formula has.
  void set_inputs(slice<const block> inputs) {
    std::copy_n(inputs.begin(), state_.inputs.size(), state_.inputs.begin());
    state_.forget();
  }

  void evaluate(const block& t, int order) {
    evaluate_unchecked(t, order);
    if (!all(absolute(value()) >= 0.0) && !shared_->has_been_nan) shared_->has_been_nan = true;
  }

  /// For a probe, at which a NaN is of no concern.
  void evaluate_unchecked(const block& t, int order) { function_.evaluate(state_, t, order); }

  [[nodiscard]] Index variables() const { return variables_; }
  [[nodiscard]] const block& value() const { return function_[0]; }
  [[nodiscard]] const block& slope(Index k) const { return function_[1 + k]; }
  /// The second derivative, for l <= k.
  [[nodiscard]] const block& bend(Index k, Index l) const { return function_[1 + variables_ + k * (k + 1) / 2 + l]; }

 private:
  std::shared_ptr<curve_formula::contents> shared_;
  Index variables_;
  lane_function function_;
  function_state state_;
};

}  // namespace jointhaz::detail
