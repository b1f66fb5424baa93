// The baseline whose log-hazard is a spline.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "jointhaz/basis/piecewise_polynomial.hpp"
#include "jointhaz/quadrature/gauss_kronrod.hpp"

namespace jointhaz {
namespace detail {

/// The same functions in another precision.
template <scalar To, scalar From>
[[nodiscard]] basis<To> basis_in(const basis<From>& source) {
  if constexpr (std::same_as<To, From>) {
    return source;
  } else {
    typename basis<To>::builder result{source.size(), source.order(), source.pieces()};
    for (std::size_t piece = 0; piece < source.pieces(); ++piece) {
      result.add_piece(as<To>(source.start(piece)));
      source.for_each_term(piece, [&](std::size_t function, std::span<const From> p) {
        std::transform(p.begin(), p.end(), result.add_term(function).begin(), [](const From& c) { return as<To>(c); });
      });
    }
    return std::move(result).finish();
  }
}

}  // namespace detail

/// log h0(t) = sum_k coefficients[k] B_k(t), for bspline_basis(knots) or any other basis. Its pieces are (a, b].
template <scalar T = double>
class spline_baseline {
 public:
  using scalar_type = T;

  /// Real is deduced so that this is no better a match than the guide below, which it would displace with T = double.
  template <scalar Real, number_sequence Coefficients = std::initializer_list<T>>
  spline_baseline(const basis<Real>& functions, const Coefficients& coefficients)
      : functions_{detail::basis_in<real_t<T>>(functions)},
        coefficients_(detail::finite_vector<T>(who, "coefficients", coefficients)),
        curve_{functions_, coefficients_, who} {}

  [[nodiscard]] const basis<real_t<T>>& functions() const { return functions_; }
  [[nodiscard]] const std::vector<T>& coefficients() const { return coefficients_; }

  template <scalar Time>
  [[nodiscard]] real_t<T> next_breakpoint(const Time& t) const {
    return curve_.next_breakpoint(t);
  }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_hazard(const Time& t) const {
    return curve_.value_before(t);
  }

  template <std::size_t Count, std::size_t N>
    requires std::same_as<T, double>
  [[nodiscard]] std::array<double, N> log_smooth_part_at_nodes(const std::array<double, N>& t) const {
    return curve_.template value_at_nodes<Count>(t);
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<T, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    return gauss_kronrod<>{}
        .integrate(make_integrand([this](const Time& t) { return curve_.value(t); }, curve_), from, to)
        .estimate;
  }

 private:
  static constexpr const char* who = "spline_baseline";

  basis<real_t<T>> functions_;
  std::vector<T> coefficients_;
  piecewise_polynomial<T> curve_;
};

template <scalar Real, number_sequence Coefficients = detail::braced>
  requires detail::guided<Real>
spline_baseline(const basis<Real>&, const Coefficients&) -> spline_baseline<promote_t<Real, element_t<Coefficients>>>;

template <scalar Real, scalar Coefficient>
spline_baseline(const basis<Real>&, std::initializer_list<Coefficient>)
    -> spline_baseline<promote_t<double, Real, Coefficient>>;

}  // namespace jointhaz
