// The Gauss-Kronrod rule on [0, 1], with weights for a power singularity at 0 and a measure of its own error.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "jointhaz/quadrature/kronrod_nodes.hpp"
#include "jointhaz/quadrature/node_values.hpp"

namespace jointhaz::detail {

/// The Kronrod nodes are followed by two probes, just inside 0 and 1. They have no weight. They catch a jump or a
/// steep layer between the outermost node and the end of the panel, which no node would see.
template <scalar Real, std::size_t Points>
class kronrod_rule {
  static_assert(Points >= 7 && Points <= 201 && Points % 2 == 1,
                "a Kronrod rule has an odd number of points, 7 to 201");

 public:
  static constexpr std::size_t samples = Points + 2;
  static constexpr std::size_t padded = (samples + 7) / 8 * 8;  // Whole vector registers.

  template <class T>
  using values = std::array<T, padded>;

  alignas(64) values<Real> nodes{};
  values<Real> weights{};
  std::array<values<Real>, Points> legendre{};  // Row k gives the interpolant's coefficient of the shifted P_k.

  [[nodiscard]] static const kronrod_rule& get() {
    static const kronrod_rule rule;
    return rule;
  }

  /// Weights for the integral of f under power * x^(power - 1), exact for every polynomial the nodes can hold.
  /// The moments of the shifted Legendre polynomials are m_k = m_(k-1) (power - k) / (power + k).
  template <scalar T>
  [[nodiscard]] values<T> power_weights(const T& power) const {
    std::array<T, Points> moments;
    moments[0] = as<T>(1);
    for (std::size_t k = 1; k < Points; ++k) {
      moments[k] = (power - static_cast<Real>(k)) / (power + static_cast<Real>(k));
    }
    for (std::size_t k = 2; k < Points; ++k) moments[k] *= moments[k - 1];
    return combine(moments, legendre);
  }

  /// The derivative of those weights in the power.
  [[nodiscard]] values<Real> power_weights_derivative(const Real& power) const {
    std::array<Real, Points> changes{};
    Real moment{1};
    for (std::size_t k = 1; k < Points; ++k) {
      const auto n = static_cast<Real>(k);
      changes[k] = (changes[k - 1] * (power - n) + moment * 2 * n / (power + n)) / (power + n);
      moment *= (power - n) / (power + n);
    }
    return combine(changes, legendre);
  }

  /// The size of the interpolant's last two Legendre coefficients: what the nodes barely resolve.
  [[nodiscard]] Real tail(const values<Real>& f) const {
    return magnitude(dot(legendre[Points - 1], f)) + magnitude(dot(legendre[Points - 2], f));
  }

  /// A bound on the error of integrating f under a weight of mass 1. The gap beside 0 can hold most of a singular
  /// weight's mass, so there a mismatch at the probe counts in full.
  [[nodiscard]] Real error(const values<Real>& f, bool singular) const {
    const Real left = magnitude(dot(mismatch_[0], f));
    const Real right = magnitude(dot(mismatch_[1], f));
    return tail(f) + (left + right) * (singular ? Real{1} : nodes[0]);
  }

  /// The same for a vector of integrands, with the weight that a mismatch at a probe has in each.
  template <class Lanes>
  [[nodiscard]] Lanes lane_error(const std::array<Lanes, samples>& f, const Lanes& probe_weight) const {
    const auto size = [&](const values<Real>& row) {
      Lanes sum = Real{0};
      for (std::size_t j = 0; j < samples; ++j) sum += row[j] * f[j];
      return absolute(sum);
    };
    return size(legendre[Points - 1]) + size(legendre[Points - 2]) +
           (size(mismatch_[0]) + size(mismatch_[1])) * probe_weight;
  }

 private:
  [[gnu::cold]] kronrod_rule() {
    const kronrod_nodes<std::conditional_t<std::is_floating_point_v<Real>, long double, Real>> source{Points / 2};
    nodes.fill(Real{0.5});
    for (std::size_t j = 0; j <= Points / 2; ++j) {
      const auto node = source[j];
      nodes[j] = (1 - static_cast<Real>(node.x)) / 2;
      nodes[Points - 1 - j] = (1 + static_cast<Real>(node.x)) / 2;
      weights[j] = weights[Points - 1 - j] = static_cast<Real>(node.weight) / 2;
    }
    nodes[Points] = std::min<Real>(65536 * epsilon<Real>(), nodes[0] / 16);
    nodes[Points + 1] = 1 - nodes[Points];
    invert_vandermonde();
    for (std::size_t end = 0; end < 2; ++end) {
      const auto at_probe = polynomials_at(nodes[Points + end]);
      mismatch_[end] = combine(at_probe, legendre);
      mismatch_[end][Points + end] = -1;
    }
  }

  [[nodiscard]] static std::array<Real, Points> polynomials_at(const Real& x) {
    std::array<Real, Points> p{Real{1}, Real{2 * x - 1}};
    for (std::size_t k = 1; k + 1 < Points; ++k) p[k + 1] = next_legendre(k, p[1], p[k], p[k - 1]);
    return p;
  }

  /// Gauss-Jordan elimination, because Eigen's LU would not take every Real and doubles the time to compile.
  [[gnu::cold]] void invert_vandermonde() {
    std::vector<std::array<Real, Points>> rows(Points);
    for (std::size_t j = 0; j < Points; ++j) {
      rows[j] = polynomials_at(nodes[j]);
      legendre[j][j] = 1;
    }
    for (std::size_t k = 0; k < Points; ++k) {
      std::size_t best = k;
      for (std::size_t j = k; j < Points; ++j) best = magnitude(rows[j][k]) > magnitude(rows[best][k]) ? j : best;
      std::swap(rows[k], rows[best]);
      std::swap(legendre[k], legendre[best]);
      for (std::size_t j = 0; j < Points; ++j) {
        const Real multiple = rows[j][k] / rows[k][k];
        for (std::size_t i = 0; i < Points && j != k; ++i) {
          rows[j][i] -= multiple * rows[k][i];
          legendre[j][i] -= multiple * legendre[k][i];
        }
      }
    }
    for (std::size_t k = 0; k < Points; ++k) {
      for (Real& entry : legendre[k]) entry /= rows[k][k];
    }
  }

  std::array<values<Real>, 2> mismatch_{};  // The interpolant at a probe, minus f there.
};

}  // namespace jointhaz::detail
