// B-spline and natural cubic spline bases. Knots include the two boundary knots, each once.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "jointhaz/basis/basis.hpp"

namespace jointhaz {
namespace detail {

/// The B-splines of one degree, as Taylor coefficients at each knot.
template <scalar Real>
class bspline_pieces {
 public:
  using polynomial = typename basis<Real>::polynomial_type;

  /// The degree + 1 functions that live just after a knot (just before the last), from function `first` on.
  struct live_functions {
    std::size_t first;
    std::array<polynomial, max_degree> polynomials{};
  };

  template <number_sequence Knots>
  bspline_pieces(const char* who, const Knots& knots, int degree)
      : knots_{increasing_vector<Real>(who, "knots", knots)}, degree_{static_cast<std::size_t>(degree)} {
    if (knots_.size() < 2) fail<std::invalid_argument>(who, "knots needs both boundary knots, got ", knots_.size());
    if (degree < 1 || degree >= max_degree) fail(who, "degree must be from 1 to ", max_degree - 1, ", got ", degree);
  }

  [[nodiscard]] std::size_t last() const { return knots_.size() - 1; }
  [[nodiscard]] std::size_t size() const { return last() + degree_; }

  /// By the recurrence of Cox and de Boor, on polynomials in t - knot: a spline of degree d - 1 that lives on [lo, hi]
  /// gives the share (t - lo) / (hi - lo) of itself to one spline of degree d, and the rest to the one before.
  [[nodiscard, gnu::cold]] live_functions at(std::size_t knot) const {
    live_functions live{std::min(knot, last() - 1)};
    auto& splines = live.polynomials;
    splines[0][0] = 1;
    for (std::size_t d = 1; d <= degree_; ++d) {
      for (std::size_t j = d; j-- > 0;) {
        const std::size_t end = live.first + j + 1;
        const Real& lo = knots_[end - std::min(end, d)];
        const Real& hi = knots_[std::min(end, last())];
        for (std::size_t k = d + 1; k-- > 0;) {
          const Real same = splines[j][k];
          const Real lower = k > 0 ? splines[j][k - 1] : Real{0};
          splines[j + 1][k] += ((knots_[knot] - lo) * same + lower) / (hi - lo);
          splines[j][k] = ((hi - knots_[knot]) * same - lower) / (hi - lo);
        }
      }
    }
    return live;
  }

  /// Calls add(builder, live functions) for each piece. Outside the knots only the first `outside_order` Taylor
  /// coefficients at the boundary are kept.
  template <class Add>
  [[nodiscard, gnu::cold]] basis<Real> build(std::size_t functions, std::size_t outside_order, const Add& add) const {
    typename basis<Real>::builder result{functions, degree_ + 1};
    const Real earliest = knots_[0] > 0 ? Real{0} : Real{knots_[0] - (knots_[1] - knots_[0])};
    for (std::size_t piece = 0; piece <= knots_.size(); ++piece) {
      const std::size_t knot = piece > 0 ? piece - 1 : 0;
      const Real& start = piece > 0 ? knots_[knot] : earliest;
      const std::size_t kept = piece == 0 || knot == last() ? outside_order : degree_ + 1;
      live_functions live = at(knot);
      for (polynomial& p : live.polynomials) {
        for (std::size_t k = kept; k <= degree_; ++k) p[k] = 0;
        p[0] -= Real{knots_[knot] - start} * p[1];
      }
      result.add_piece(start);
      add(result, live);
    }
    return std::move(result).finish();
  }

  /// Adds p as this function on the latest piece, unless it is zero.
  static void add_term(typename basis<Real>::builder& result, std::size_t function, const polynomial& p) {
    if (p == polynomial{}) return;
    const std::span<Real> term = result.add_term(function);
    for (std::size_t k = 0; k < term.size(); ++k) term[k] = p[k];
  }

 private:
  std::vector<Real> knots_;
  std::size_t degree_;
};

/// Householder's reflection of the entries from `first` on, which turns those of a given vector into a multiple of the
/// first axis. The multiple has the opposite sign to that entry, as in R's qr.
template <scalar Real>
class reflection {
 public:
  reflection(std::vector<Real> x, std::size_t first) : normal_{std::move(x)}, first_{first} {
    using std::sqrt;
    const Real length = sqrt(dot(normal_));
    normal_[first] += normal_[first] >= 0 ? length : Real{-length};
    half_square_ = length * magnitude(normal_[first]);
  }

  void apply(std::vector<Real>& x) const {
    const Real multiple = dot(x) / half_square_;
    for (std::size_t i = first_; i < x.size(); ++i) x[i] -= multiple * normal_[i];
  }

 private:
  [[nodiscard]] Real dot(const std::vector<Real>& x) const {
    Real sum{0};
    for (std::size_t i = first_; i < x.size(); ++i) sum += normal_[i] * x[i];
    return sum;
  }

  std::vector<Real> normal_;
  std::size_t first_;
  Real half_square_;
};

}  // namespace detail

/// The knots.size() + degree - 1 B-splines, which sum to 1. Outside the knots each keeps its boundary value.
template <scalar Real = double, number_sequence Knots = detail::braced>
[[nodiscard]] basis<Real> bspline_basis(const Knots& knots, int degree = 3) {
  const detail::bspline_pieces<Real> splines{"bspline_basis", knots, degree};
  return splines.build(splines.size(), 1, [](auto& result, const auto& live) {
    for (std::size_t j = 0; j < live.polynomials.size(); ++j) {
      detail::bspline_pieces<Real>::add_term(result, live.first + j, live.polynomials[j]);
    }
  });
}

/// The constant 1, then the knots.size() - 1 columns of R's splines::ns. Each is linear outside the knots.
template <scalar Real = double, number_sequence Knots = detail::braced>
[[nodiscard]] basis<Real> natural_spline_basis(const Knots& knots) {
  using pieces = detail::bspline_pieces<Real>;
  constexpr std::size_t order = 4;
  const pieces splines{"natural_spline_basis", knots, order - 1};
  const auto of_power = [&](const typename pieces::live_functions& live, std::size_t k) {
    std::vector<Real> coefficients(splines.size());
    for (std::size_t j = 0; j < order; ++j) coefficients[live.first + j] = live.polynomials[j][k];
    return coefficients;
  };

  // Without the first B-spline, the columns span the null space of "no curvature at either end": the last columns of
  // Q in the constraints' QR factorisation. Q is two reflections.
  const detail::reflection<Real> left{of_power(splines.at(0), 2), 1};
  std::vector<Real> last_curvature = of_power(splines.at(splines.last()), 2);
  left.apply(last_curvature);
  const detail::reflection<Real> right{std::move(last_curvature), 2};

  return splines.build(splines.size() - 2, 2, [&](auto& result, const auto& live) {
    std::array<std::vector<Real>, order> by_power;
    for (std::size_t k = 0; k < order; ++k) {
      by_power[k] = of_power(live, k);
      left.apply(by_power[k]);
      right.apply(by_power[k]);
    }
    result.add_term(0)[0] = 1;
    for (std::size_t j = 3; j < splines.size(); ++j) {
      pieces::add_term(result, j - 2, {by_power[0][j], by_power[1][j], by_power[2][j], by_power[3][j]});
    }
  });
}

}  // namespace jointhaz
