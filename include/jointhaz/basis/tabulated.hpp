// Any smooth design, evaluated once and kept as piecewise polynomials.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <concepts>
#include <cstddef>
#include <numbers>
#include <utility>
#include <vector>

#include "jointhaz/basis/basis.hpp"

namespace jointhaz {

/// A row of a design matrix as a function of time: a `basis`, or a callable that returns a vector.
template <class X>
concept design = requires(const X& x, double t) {
  { x(t) } -> number_sequence;
};

/// The most pieces that tabulated_basis may use.
inline constexpr std::size_t max_tabulated_pieces = 5000;

namespace detail {

inline constexpr Eigen::Index tabulated_order = 8;

/// Column k holds the coefficients, in t - lo, of the polynomial through function k at Chebyshev's points.
template <class Real, class Row>
[[nodiscard]] auto interpolate_row(const Row& row, double lo, double hi) {
  constexpr Eigen::Index n = tabulated_order;
  using points = Eigen::Array<Real, n, 1>;
  const points x = (hi - lo) / 2 * (1 - (points::LinSpaced(n, 0.5, n - 0.5) * (std::numbers::pi / n)).cos());
  Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic> c(n, row(lo + x[0]).size());
  for (Eigen::Index j = 0; j < n; ++j) c.row(j) = row(lo + x[j]);
  for (Eigen::Index k = 1; k < n; ++k) {  // Newton's divided differences,
    for (Eigen::Index j = n - 1; j >= k; --j) c.row(j) = (c.row(j) - c.row(j - 1)) / (x[j] - x[j - k]);
  }
  for (Eigen::Index k = n - 1; k-- > 0;) {  // multiplied out.
    for (Eigen::Index j = k; j + 1 < n; ++j) c.row(j) -= x[k] * c.row(j + 1);
  }
  return c;
}

}  // namespace detail

/// The functions x(t) on [0, horizon], each to 1e-12 of its largest size, and held at their end values outside it.
/// They must be smooth but for the breakpoints. This is how a design of one's own reaches cohorts and fits.
/// (Real is a parameter only so that a file which never calls this does not pay to compile it.)
template <design X, number_sequence Times = detail::braced, std::same_as<double> Real = double>
[[nodiscard]] basis<Real> tabulated_basis(const X& x, double horizon, const Times& breakpoints = {}) {
  using row_vector = Eigen::Matrix<Real, 1, Eigen::Dynamic>;
  constexpr const char* who = "tabulated_basis";
  const auto size = static_cast<Eigen::Index>(x(detail::require_positive(who, "horizon", horizon)).size());
  const auto row = [&](double t) {
    const auto values = detail::naming([&] { return detail::concatenate("t = ", t); },
                                       [&] { return detail::finite_vector<double>(who, "x", x(t)); });
    detail::require_size(who, "a row", values.size(), "that at the horizon", size);
    return row_vector{row_vector::Map(values.data(), size)};
  };
  row_vector allowed = row_vector::Zero(size);
  for (int j = 0; j <= 64; ++j) allowed = allowed.cwiseMax(1e-12 * row(horizon * j / 64).cwiseAbs());

  std::vector<Real> ends = detail::finite_vector<double>(who, "breakpoints", breakpoints);  // The next is last.
  std::erase_if(ends, [&](double t) { return t <= 0 || t >= horizon; });
  for (int j = 1; j <= 4; ++j) ends.push_back(horizon * j / 4);
  std::sort(ends.rbegin(), ends.rend());
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  if (ends.size() > max_tabulated_pieces)
    detail::fail(who, "there can be at most ", max_tabulated_pieces, " pieces, but the breakpoints make ", ends.size());
  typename basis<Real>::builder result{static_cast<std::size_t>(size), detail::tabulated_order};
  const auto add = [&](double start, const auto& c) {
    result.add_piece(start);
    for (Eigen::Index k = 0; k < size; ++k) {
      std::copy_n(c.col(k).data(), c.rows(), result.add_term(static_cast<std::size_t>(k)).data());
    }
  };
  add(-horizon, row(0));
  double lo = 0;
  for (std::size_t pieces = 0; !ends.empty();) {
    const double hi = ends.back();
    const auto c = detail::interpolate_row<Real>(row, lo, hi);
    const auto fits_at = [&](double share) {
      row_vector miss = c.bottomRows(1);
      for (Eigen::Index k = c.rows() - 1; k-- > 0;) miss = miss * (share * (hi - lo)) + c.row(k);
      return ((miss - row(lo + share * (hi - lo))).cwiseAbs().array() <= allowed.array()).all();
    };
    if (fits_at(1e-9) && fits_at(0.31) && fits_at(0.5) && fits_at(1 - 1e-9)) {
      add(std::exchange(lo, hi), c);
      ends.pop_back();
      ++pieces;
    } else if (pieces + ends.size() < max_tabulated_pieces && hi - lo > 1e-12 * horizon) {
      ends.push_back((lo + hi) / 2);
    } else {
      detail::fail<convergence_error>(who, "the functions are not smooth near t = ", lo, "; declare any breakpoints");
    }
  }
  add(horizon, row(horizon));
  return std::move(result).finish();
}

}  // namespace jointhaz
