// A log-density near one point, to second order and in a frame: the rise along a step s is g's - s'B s / 2.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "jointhaz/detail/optimise/eigen_system.hpp"

namespace jointhaz::detail {

/// Eigenvalues of B, which are shares of the reference information.
inline constexpr double weak_information = 1e-3;   // Below this the information is worth computing more closely.
inline constexpr double flat_information = 1e-6;   // Below this the density does not determine the direction.
inline constexpr double lost_information = 1e-11;  // Below this the eigenvalue is rounding.

class quadratic_model {
 public:
  quadratic_model(VectorXd gradient, MatrixXd information)
      : information_{std::move(information)}, gradient_{std::move(gradient)} {
    factor_ = information_;
    if (MatrixXd shifted = factor_; !factor_in_place(shifted, weak_information) || !factor_in_place(factor_)) {
      static_cast<void>(system());
      is_weak_ = true;
    }
    newton_ = is_weak_ ? damped_step(0) : solve_factored(factor_, gradient_);
  }

  void move_to_maximum() { gradient_ = newton_ = zeros(gradient_.size()); }

  /// For when the smallest eigenvalues are known to be real.
  void trust_flat_directions() { least_determined_ = lost_information; }

  [[nodiscard]] const VectorXd& gradient() const { return gradient_; }
  [[nodiscard]] bool is_weak() const { return is_weak_; }
  [[nodiscard]] double least_eigenvalue() const { return is_weak_ ? system_->values[0] : weak_information; }
  [[nodiscard]] bool is_flat() const { return least_eigenvalue() < least_determined_; }
  [[nodiscard]] bool is_saddle() const { return least_eigenvalue() < -flat_information; }

  /// To the maximum. Negative eigenvalues count by their size, so it always points uphill.
  [[nodiscard]] const VectorXd& newton_step() const { return newton_; }

  /// The length of that step, in standard errors.
  [[nodiscard]] double distance() const { return std::sqrt(std::max(dot(gradient_, newton_), 0.0)); }

  /// Newton's step without its part along the directions whose eigenvalues are below a limit.
  [[nodiscard]] VectorXd step_across(double limit) const {
    if (least_eigenvalue() >= limit) return newton_;
    VectorXd along = transposed_product(system_->vectors, gradient_);
    for (Index k = 0; k < along.size(); ++k) along[k] = system_->values[k] < limit ? 0 : along[k] / system_->values[k];
    return product(system_->vectors, along);
  }

  /// The distance without its part along flat directions.
  [[nodiscard]] double determined_distance() const {
    return std::sqrt(std::max(dot(gradient_, step_across(least_determined_)), 0.0));
  }

  [[nodiscard]] double rise(const VectorXd& step) const {
    return dot(gradient_, step) - dot(step, product(information_, step)) / 2;
  }

  /// The highest point within the radius, which is (B + damping I)^-1 g for the least damping that keeps it there and
  /// the matrix positive. At a saddle what is left of the radius goes along the lowest eigenvector.
  [[nodiscard]] VectorXd step_within(double radius) {
    if (!is_saddle() && length(newton_) <= radius) return newton_;
    const VectorXd along = transposed_product(system().vectors, gradient_);
    const double least = is_saddle() ? -least_eigenvalue() : 0;
    VectorXd step = damped_step(least + extra_damping(along, least, radius));
    constexpr double worth_using = 0.1;  // Of the squared radius.
    if (const double left = radius * radius - dot(step, step); is_saddle() && left > worth_using * radius * radius) {
      add_multiple(step.data(), std::copysign(std::sqrt(left), along[0]), column(system_->vectors, 0), step.size());
    }
    return step;
  }

  /// Times its transpose, the inverse of B. Flat directions count as barely determined.
  [[nodiscard]] MatrixXd inverse_root() const {
    if (!is_weak_) return triangular_inverse(factor_);
    MatrixXd root = zeros(gradient_.size(), gradient_.size());
    for (Index k = 0; k < root.cols(); ++k) {
      const double value = std::max(system_->values[k], least_determined_);
      add_multiple(column(root, k), 1 / std::sqrt(value), column(system_->vectors, k), root.rows());
    }
    return root;
  }

  /// The eigenvectors whose eigenvalues are below a limit of at most `weak_information`, as columns.
  [[nodiscard]] MatrixXd directions_below(double limit) const {
    Index count = 0;
    while (is_weak_ && count < gradient_.size() && system_->values[count] < limit) ++count;
    MatrixXd directions(gradient_.size(), count);
    if (count > 0) std::copy_n(system_->vectors.data(), directions.size(), directions.data());
    return directions;
  }

 private:
  const eigen_system& system() { return system_ ? *system_ : system_.emplace(information_); }

  /// An eigenvalue that is negative only by error counts by its size.
  [[nodiscard]] double curvature(Index k, double damping) const {
    const double value = system_->values[k];
    return std::max(damping > 0 && is_saddle() ? value + damping : std::abs(value) + damping, lost_information);
  }

  /// What must be added to the least damping to bring the step within the radius, by bisection of its logarithm.
  /// `along` is the gradient in the eigenvectors.
  [[nodiscard]] double extra_damping(const VectorXd& along, double least, double radius) const {
    constexpr double close_ratio = 1.01;
    double lo = lost_information;
    double hi = length(gradient_) / radius + lo;
    while (hi > close_ratio * lo) {
      const double middle = std::sqrt(lo) * std::sqrt(hi);
      double squared_length = 0;
      for (Index k = 0; k < along.size(); ++k) squared_length += std::pow(along[k] / curvature(k, least + middle), 2);
      (squared_length > radius * radius ? lo : hi) = middle;
    }
    return hi;
  }

  [[nodiscard]] VectorXd damped_step(double damping) const {
    VectorXd along = transposed_product(system_->vectors, gradient_);
    for (Index k = 0; k < along.size(); ++k) along[k] /= curvature(k, damping);
    return product(system_->vectors, along);
  }

  MatrixXd information_;
  MatrixXd factor_;  // Cholesky's, unless the information is weak.
  std::optional<eigen_system> system_;
  bool is_weak_ = false;
  double least_determined_ = flat_information;
  VectorXd gradient_;
  VectorXd newton_;
};

}  // namespace jointhaz::detail
