// One subject's hazard, for a model whose shape is known only at run time.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "jointhaz/core/access.hpp"
#include "jointhaz/core/scaled.hpp"

namespace jointhaz {
namespace detail {

class any_hazard {
 public:
  any_hazard() = default;
  any_hazard(const any_hazard&) = delete;
  any_hazard& operator=(const any_hazard&) = delete;
  virtual ~any_hazard() = default;

  [[nodiscard]] virtual double log_hazard(double t) const = 0;
  [[nodiscard]] virtual scaled<double> cumulative_hazard(double from, double to) const = 0;
  [[nodiscard]] virtual double power() const = 0;
  [[nodiscard]] virtual double log_smooth_part(double t) const = 0;
  [[nodiscard]] virtual double next_breakpoint(double t) const = 0;
  [[nodiscard]] virtual std::optional<double> quick_inverse(double target, double from) const = 0;
};

}  // namespace detail

/// A hazard model like any other. It takes the closed form whenever the subject's log-hazard allows one.
class subject_hazard {
 public:
  using scalar_type = double;

  [[nodiscard]] double log_hazard(double t) const { return model_->log_hazard(t); }
  [[nodiscard]] scaled<double> cumulative_hazard(double from, double to) const {
    return model_->cumulative_hazard(from, to);
  }
  [[nodiscard]] double power() const { return model_->power(); }
  [[nodiscard]] double log_smooth_part(double t) const { return model_->log_smooth_part(t); }
  [[nodiscard]] double next_breakpoint(double t) const { return model_->next_breakpoint(t); }
  [[nodiscard]] std::optional<double> quick_inverse(double target, double from) const {
    return model_->quick_inverse(target, from);
  }

 private:
  friend struct detail::access;

  explicit subject_hazard(std::shared_ptr<const detail::any_hazard> model) : model_{std::move(model)} {}

  std::shared_ptr<const detail::any_hazard> model_;
};

}  // namespace jointhaz
