// Trajectories that are linear in their coefficients: splines, and the mixed model's x(t)'beta + z(t)'b.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "jointhaz/basis/piecewise_polynomial.hpp"
#include "jointhaz/basis/tabulated.hpp"
#include "jointhaz/marker/function_marker.hpp"
#include "jointhaz/marker/weighted_sum.hpp"

namespace jointhaz {

/// m(t) = sum_k coefficients[k] B_k(t), for bspline_basis, natural_spline_basis or any other basis.
template <scalar T = double>
struct basis_marker : piecewise_polynomial<T> {
  template <scalar Real, number_sequence Coefficients = std::initializer_list<T>>
  basis_marker(const basis<Real>& functions, const Coefficients& coefficients)
      : piecewise_polynomial<T>{functions, coefficients, "basis_marker"} {}
};

template <scalar Real, number_sequence Coefficients = detail::braced>
  requires detail::guided<Real>
basis_marker(const basis<Real>&, const Coefficients&) -> basis_marker<promote_t<Real, element_t<Coefficients>>>;

template <scalar Real, scalar Coefficient>
basis_marker(const basis<Real>&, std::initializer_list<Coefficient>)
    -> basis_marker<promote_t<double, Real, Coefficient>>;

namespace detail {

template <scalar T>
inline constexpr bool built_in<basis_marker<T>> = true;

template <scalar Real, number_sequence Coefficients>
[[nodiscard]] auto design_marker(const basis<Real>& x, const Coefficients& coefficients, const char* /*name*/) {
  return basis_marker{x, coefficients};
}

template <design X, number_sequence Coefficients>
[[nodiscard]] auto design_marker(const X& x, const Coefficients& coefficients, const char* name) {
  using T = plain_t<element_t<Coefficients>>;
  return function_marker{[x, name, c = finite_vector<T>("mixed_marker", name, coefficients)](const auto& t) {
    const auto row = x(t);
    using R = promote_t<T, element_t<decltype(row)>>;
    require_size("mixed_marker", name, c.size(), "its design row", row.size());
    auto sum = as<R>(0);
    for (std::size_t k = 0; k < c.size(); ++k) {
      sum += R(as<R>(c[k]) * operand<R>(nth(row, k)));
    }
    return sum;
  }};
}

}  // namespace detail

/// m(t) = x(t)'beta + z(t)'b. A `basis` brings its knots, and exact slopes and areas.
template <design X, number_sequence Beta, design Z, number_sequence B>
[[nodiscard]] auto mixed_marker(const X& x, const Beta& beta, const Z& z, const B& b) {
  return weighted_sum(1, detail::design_marker(x, beta, "beta"), 1, detail::design_marker(z, b, "b"));
}

}  // namespace jointhaz
