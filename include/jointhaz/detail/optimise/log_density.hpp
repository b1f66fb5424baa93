// All that the optimiser knows of a model.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

/// A density that is costly to compute exactly may be rough far from its maximum.
enum class precision : std::uint8_t {
  rough,  // Enough to find the way.
  close,  // Enough to come within a small part of a standard error.
  full,
};

struct evaluation {
  double value = -std::numeric_limits<double>::infinity();
  double noise = 0;  // An estimate of the value's error.
  VectorXd gradient{};
  MatrixXd information{};  // Minus the second derivatives.
  double resolution = 0;   // In standard errors. A shorter distance to the maximum is within the gradient's error.

  /// Where the density is 0 or cannot be computed, the optimiser backs off.
  [[nodiscard]] bool is_usable() const {
    return std::isfinite(value) && std::isfinite(dot(gradient, gradient)) &&
           std::isfinite(dot(information.data(), information.data(), information.size()));
  }
};

class log_density {
 public:
  log_density() = default;
  log_density(const log_density&) = delete;
  log_density& operator=(const log_density&) = delete;
  virtual ~log_density() = default;

  [[nodiscard]] virtual evaluation evaluate(const VectorXd& x, precision wanted) = 0;
};

}  // namespace jointhaz::detail
