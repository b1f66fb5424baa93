// The two scales of the parameters are two types, so that one cannot be passed for the other.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <memory>
#include <utility>

#include "jointhaz/core/access.hpp"
#include "jointhaz/core/linkage.hpp"
#include "jointhaz/model/joint_parameters.hpp"

namespace jointhaz {
namespace detail {
struct joint_design;
}

/// A fit's estimates as they are reported, with sigma and the entries of D, in the order of the fit's names().
/// marginal_likelihood takes log sigma and a factor of D instead; its to_vector converts.
class estimate_vector : public Eigen::VectorXd {
 public:
  using Eigen::VectorXd::operator=;

  /// The same values, each with its name.
  [[nodiscard]] JOINTHAZ_ENGINE joint_parameters parameters() const;

 private:
  friend struct detail::access;

  estimate_vector(Eigen::VectorXd values, std::shared_ptr<const detail::joint_design> design)
      : Eigen::VectorXd{std::move(values)}, design_{std::move(design)} {}

  std::shared_ptr<const detail::joint_design> design_;
};

/// The argument of marginal_likelihood's functions: any Eigen vector, except a fit's estimates.
struct unconstrained_vector {
  Eigen::VectorXd values;

  template <std::convertible_to<Eigen::VectorXd> Vector>
  unconstrained_vector(const Vector& theta) : values(theta) {}  // NOLINT(modernize-pass-by-value): it may be a view.

  unconstrained_vector(const estimate_vector&) = delete;  // Estimates are on another scale: pass to_vector(estimates).
};

}  // namespace jointhaz
