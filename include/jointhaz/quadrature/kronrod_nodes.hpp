// The nodes and weights of the Gauss-Kronrod rule on [-1, 1], in any precision.
//
// To the n roots of Legendre's P_n the rule adds the n + 1 roots of Stieltjes's E, the polynomial for which P_n E is
// orthogonal to every lower degree than n + 1. Boost.Math has them too, but its header doubles the time to include.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

#include "jointhaz/core/scalar.hpp"

namespace jointhaz::detail {

/// P_(k+1)(x), from P_k and P_(k-1).
template <scalar Real>
[[nodiscard]] Real next_legendre(std::size_t k, const Real& x, const Real& current, const Real& previous) {
  return (static_cast<Real>(2 * k + 1) * x * current - static_cast<Real>(k) * previous) / static_cast<Real>(k + 1);
}

template <scalar Real>
class kronrod_nodes {
 public:
  struct node {
    Real x;
    Real weight;
  };

  /// E = sum_j a_j P_(n+1-2j). Orthogonality to P_(2i-1) gives a_i from those before, by Adams's formula: the
  /// integral of P_k P_l P_m is 2 A(s-k) A(s-l) A(s-m) / ((2s+1) A(s)), with 2s = k + l + m and A(r) = C(2r, r) / 4^r.
  [[gnu::cold]] explicit kronrod_nodes(std::size_t n) : n_{n}, legendre_(n + 1), stieltjes_(n + 2) {
    std::vector<Real> central(2 * n + 1);
    central[0] = legendre_[n] = stieltjes_[n + 1] = 1;
    for (std::size_t r = 1; r < central.size(); ++r) {
      central[r] = central[r - 1] * static_cast<Real>(2 * r - 1) / static_cast<Real>(2 * r);
    }
    const auto triple = [&](std::size_t i, std::size_t j) -> Real {
      const std::size_t s = n + i - j;
      return central[i + j - 1] * central[i - j] * central[n + 1 - i - j] / (static_cast<Real>(2 * s + 1) * central[s]);
    };
    for (std::size_t i = 1; 2 * i <= n + 1; ++i) {
      Real sum{0};
      for (std::size_t j = 0; j < i; ++j) sum += stieltjes_[n + 1 - 2 * j] * triple(i, j);
      stieltjes_[n + 1 - 2 * i] = -sum / triple(i, i);
    }
  }

  /// The k-th largest of the 2n + 1 nodes, by Newton's method. The roots of E and of P_n take turns.
  [[nodiscard, gnu::cold]] node operator[](std::size_t k) const {
    constexpr int max_steps = 50;
    const bool is_gauss = k % 2 == 1;
    const double angle = std::numbers::pi * (static_cast<double>(k) + 0.5) / static_cast<double>(2 * n_ + 1);
    auto x = static_cast<Real>(k == n_ ? 0 : std::cos(angle));
    for (int steps = 0; steps < max_steps; ++steps) {
      const value_and_slope f = evaluate(is_gauss ? legendre_ : stieltjes_, x);
      const Real step = f.value / f.slope;
      x -= step;
      if (magnitude(step) <= epsilon<Real>()) break;
    }
    const value_and_slope p = evaluate(legendre_, x);
    const value_and_slope e = evaluate(stieltjes_, x);
    const Real share = 2 / static_cast<Real>(n_ + 1);
    if (!is_gauss) return {x, share / (p.value * e.slope)};
    return {x, share / (p.slope * e.value) + 2 / ((1 - x) * (1 + x) * p.slope * p.slope)};
  }

 private:
  struct value_and_slope {
    Real value;
    Real slope;
  };

  /// sum_k a_k P_k at x, using P'_(k+1) = (k + 1) P_k + x P'_k.
  [[nodiscard, gnu::noinline]] static value_and_slope evaluate(const std::vector<Real>& a, const Real& x) {
    value_and_slope sum{Real{0}, Real{0}};
    value_and_slope p{Real{1}, Real{0}};
    Real previous{0};
    for (std::size_t k = 0; k < a.size(); ++k) {
      sum.value += a[k] * p.value;
      sum.slope += a[k] * p.slope;
      const value_and_slope next{next_legendre(k, x, p.value, previous),
                                 static_cast<Real>(k + 1) * p.value + x * p.slope};
      previous = p.value;
      p = next;
    }
    return sum;
  }

  std::size_t n_;
  std::vector<Real> legendre_;  // P_n and E, as coefficients of the Legendre polynomials.
  std::vector<Real> stieltjes_;
};

}  // namespace jointhaz::detail
