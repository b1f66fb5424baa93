// Hamiltonian Monte Carlo for a log-density that is near a known normal one.
//
// With x = centre + root q, minus the log-density is q'q / 2 + r(q). The flow of the first part is a rotation of q and
// its momentum, which is taken exactly, so that only the remainder r limits the step (Shahbaba et al. 2014).
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "jointhaz/core/variates.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

/// Returns the log-density at x, and sets the gradient. Where there is none it returns -infinity.
using sampled_density = std::function<double(const VectorXd& x, VectorXd& gradient)>;

struct normal_approximation {
  VectorXd centre;
  MatrixXd root;  // Square. Times its transpose, the covariance.

  [[nodiscard]] VectorXd at(const VectorXd& q) const {
    VectorXd x = product(root, q);
    add_multiple(x, 1, centre);
    return x;
  }
};

[[nodiscard]] inline VectorXd normal_vector(Index size, variates& random, double sd = 1) {
  VectorXd result(size);
  for (Index k = 0; k < size; ++k) result[k] = sd * random.normal();
  return result;
}

[[nodiscard]] inline double log_of_sum(double log_a, double log_b) {
  const double larger = std::max(log_a, log_b);
  return std::isinf(larger) ? larger : larger + std::log1p(std::exp(-std::abs(log_a - log_b)));
}

struct transition {
  double acceptance = 0;  // The chance of it, or under NUTS its mean over the trajectory.
  Index gradients = 0;
  bool has_diverged = false;
};

class hamiltonian {
 public:
  /// It refers to the density and the variates.
  hamiltonian(const sampled_density& density, normal_approximation near, variates& random)
      : density_{density}, near_{std::move(near)}, random_{random}, gradient_{zeros(near_.centre.size())} {}

  /// Returns whether the density is positive there.
  bool move_to(VectorXd q) {
    now_.q = std::move(q);
    evaluate(now_);
    return std::isfinite(now_.value);
  }

  /// Takes new coordinates q', where q = shift + R'q' for an upper triangular R. The chain stays where it is.
  void rescale(const VectorXd& shift, const MatrixXd& r) {
    near_ = {near_.at(shift), product(near_.root, transposed(r))};
    add_multiple(now_.q, -1, shift);
    move_to(transposed_product(triangular_inverse(r), now_.q));
  }

  [[nodiscard]] const VectorXd& whitened() const { return now_.q; }
  [[nodiscard]] VectorXd position() const { return near_.at(now_.q); }

  /// -dr/dq, which is q plus the gradient of the log-density. Its mean is that of q, and it varies far less.
  [[nodiscard]] const VectorXd& force() const { return now_.force; }

  /// Turns through an angle in so many steps. For the normal density a right angle gives an independent draw.
  transition rotate(double angle, int steps) {
    now_.p = normal_vector(now_.q.size(), random_);
    state next = now_;
    transition result;
    for (; result.gradients < steps && std::isfinite(next.value); ++result.gradients) step(next, angle / steps);
    const double rise = next.energy() - now_.energy();
    result.acceptance = std::exp(-std::max(rise, 0.0));
    result.has_diverged = rise > divergence;
    if (random_.uniform() < result.acceptance) now_ = std::move(next);
    return result;
  }

  /// The no-U-turn sampler, with multinomial sampling of the trajectory (Hoffman and Gelman 2014; Betancourt 2017).
  transition no_u_turn(double step_size) {
    now_.p = normal_vector(now_.q.size(), random_);
    first_energy_ = now_.energy();
    last_ = {};
    state forward_end = now_;
    state backward_end = now_;
    stretch whole{now_.p, now_.p, now_.p, now_, 0};
    for (int depth = 0; depth < max_depth; ++depth) {
      const bool is_forward = random_.uniform() < 0.5;
      stretch more;
      if (!extend(is_forward ? forward_end : backward_end, is_forward ? step_size : -step_size, depth, more)) break;
      if (std::log(random_.uniform()) < more.log_weight - whole.log_weight) whole.chosen = std::move(more.chosen);
      if (!is_forward) whole.first.swap(whole.last);
      if (!whole.join(more)) break;
      if (!is_forward) whole.first.swap(whole.last);
    }
    now_ = std::move(whole.chosen);
    last_.acceptance /= static_cast<double>(last_.gradients);
    return last_;
  }

 private:
  static constexpr double divergence = 1000;  // A rise in the energy.
  static constexpr int max_depth = 10;

  struct state {
    VectorXd q;
    VectorXd p;
    VectorXd force;
    double value = 0;

    [[nodiscard]] double energy() const {
      return std::isfinite(value) ? dot(p, p) / 2 - value : std::numeric_limits<double>::infinity();
    }
  };

  /// A run of states: the momenta at its ends and their sum over it, and one state drawn in proportion to its weight.
  struct stretch {
    VectorXd first;
    VectorXd last;
    VectorXd sum;
    state chosen;
    double log_weight = 0;

    /// Appends the next. Returns false on a U-turn in the whole, or in either part with the state beside it.
    bool join(const stretch& next) {
      const auto goes_on = [](const VectorXd& from, const VectorXd& to, const VectorXd& a, const VectorXd& b) {
        return dot(from, a) + dot(from, b) > 0 && dot(to, a) + dot(to, b) > 0;
      };
      const bool result = goes_on(first, next.last, sum, next.sum) && goes_on(first, next.first, sum, next.first) &&
                          goes_on(last, next.last, last, next.sum);
      add_multiple(sum, 1, next.sum);
      last = next.last;
      log_weight = log_of_sum(log_weight, next.log_weight);
      return result;
    }
  };

  void evaluate(state& one) {
    one.value = density_(near_.at(one.q), gradient_);
    one.force = transposed_product(near_.root, gradient_);
    add_multiple(one.force, 1, one.q);
    if (!std::isfinite(one.value + dot(one.force, one.force))) one.value = -std::numeric_limits<double>::infinity();
  }

  /// Kicks of tan(angle / 2), in place of angle / 2, also make it exact for a normal density with another centre.
  void step(state& one, double angle) {
    const double c = std::cos(angle);
    const double s = std::sin(angle);
    const double kick = s / (1 + c);
    add_multiple(one.p, kick, one.force);
    for (Index k = 0; k < one.q.size(); ++k) {
      const double q = one.q[k];
      one.q[k] = c * q + s * one.p[k];
      one.p[k] = c * one.p[k] - s * q;
    }
    evaluate(one);
    add_multiple(one.p, kick, one.force);
  }

  /// Takes 2^depth steps from an end of the trajectory. Returns false if they diverge or turn back.
  bool extend(state& end, double step_size, int depth, stretch& made) {  // NOLINT(misc-no-recursion): to max_depth.
    if (depth == 0) {
      step(end, step_size);
      const double rise = end.energy() - first_energy_;
      made = {end.p, end.p, end.p, end, -rise};
      last_ = {last_.acceptance + std::exp(-std::max(rise, 0.0)), last_.gradients + 1, rise > divergence};
      return !last_.has_diverged;
    }
    stretch next;
    if (!extend(end, step_size, depth - 1, made) || !extend(end, step_size, depth - 1, next)) return false;
    const bool goes_on = made.join(next);
    if (std::log(random_.uniform()) < next.log_weight - made.log_weight) made.chosen = std::move(next.chosen);
    return goes_on;
  }

  const sampled_density& density_;
  normal_approximation near_;
  variates& random_;
  VectorXd gradient_;
  state now_;
  double first_energy_ = 0;
  transition last_;
};

}  // namespace jointhaz::detail
