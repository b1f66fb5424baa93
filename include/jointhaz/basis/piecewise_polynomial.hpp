// One piecewise polynomial: a basis with its coefficients multiplied out.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "jointhaz/basis/operations.hpp"
#include "jointhaz/core/concepts.hpp"

namespace jointhaz {

/// The degree of a `piecewise_polynomial` that is known only at run time.
inline constexpr int any_degree = max_degree;

/// A marker whose type bounds the degree of its pieces: at most 1 gives closed forms. Its slope and area are exact.
template <scalar T = double, int Degree = any_degree>
class piecewise_polynomial {
 public:
  using scalar_type = T;

  /// sum_k coefficients[k] B_k(t).
  template <scalar Real, number_sequence Coefficients = std::initializer_list<T>>
  piecewise_polynomial(const basis<Real>& functions, const Coefficients& coefficients,
                       const char* who = "piecewise_polynomial")
      : piecewise_polynomial{combine(functions, detail::finite_vector<T>(who, "coefficients", coefficients), who)} {}

  /// From a basis of one function.
  explicit piecewise_polynomial(basis<T> function) : function_{std::move(function)} {
    detail::require_size("piecewise_polynomial", "the basis", function_.size(), "one function", 1);
    if (function_.order() > Degree + 1) {
      detail::fail("piecewise_polynomial", "degree must be at most ", Degree, ", got ", function_.order() - 1);
    }
  }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> value(const Time& t) const {
    return value_on(function_.piece_at(t), t);
  }

  /// The limit from the left, which differs only at a jump.
  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> value_before(const Time& t) const {
    return value_on(function_.piece_before(t), t);
  }

  /// At times that all lie in one piece, those away from the ends surely so.
  template <std::size_t Count, std::size_t N>
    requires std::same_as<T, double>
  [[nodiscard, gnu::flatten]] std::array<double, N> value_at_nodes(const std::array<double, N>& t) const {
    using column = Eigen::Array<double, static_cast<int>(N), 1>;
    const std::size_t piece = function_.piece_at(t[N / 3]);
    std::array<double, N> result{};
    function_.for_each_term(piece, [&](std::size_t /*function*/, std::span<const T> p) {
      Eigen::Map<column>{result.data()} =
          detail::horner<column>(p, column{Eigen::Map<const column>{t.data()} - function_.start(piece)});
    });
    return result;
  }

  template <scalar Time>
  [[nodiscard]] real_t<T> next_breakpoint(const Time& t) const {
    return function_.next_breakpoint(t);
  }

  /// The piece is found from the middle, since a lag may have rounded either end across a knot.
  template <scalar Time>
    requires(Degree <= 1)
  [[nodiscard]] line<promote_t<T, Time>> line_over(const Time& from, const Time& to) const {
    using R = promote_t<T, Time>;
    const std::size_t piece = function_.piece_at(real_t<Time>{primal(from) / 2 + primal(to) / 2});
    line<R> result{detail::as<R>(0), detail::as<R>(0)};
    function_.for_each_term(piece, [&](std::size_t /*function*/, std::span<const T> p) {
      result.start = detail::horner<R>(p, Time(from - static_cast<real_t<Time>>(function_.start(piece))));
      if (p.size() > 1) result.slope = detail::as<R>(p[1]);
    });
    return result;
  }

  [[nodiscard]] auto slope() const {
    return piecewise_polynomial<T, Degree == any_degree ? any_degree : std::max(Degree - 1, 0)>{slope_of(function_)};
  }

  [[nodiscard]] auto area() const {
    return piecewise_polynomial<T, std::min(Degree + 1, any_degree)>{area_under(function_)};
  }

 private:
  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> value_on(std::size_t piece, const Time& t) const {
    auto result = detail::as<promote_t<T, Time>>(0);
    function_.for_each_value(piece, t, [&](std::size_t /*function*/, const auto& value) { result = value; });
    return result;
  }

  template <scalar Real>
  [[nodiscard]] static basis<T> combine(const basis<Real>& functions, const std::vector<T>& weights, const char* who) {
    detail::require_size(who, "coefficients", weights.size(), "the basis", functions.size());
    return functions.combination(std::span<const T>{weights});
  }

  basis<T> function_;
};

template <scalar Real, number_sequence Coefficients>
  requires detail::guided<Real>
piecewise_polynomial(const basis<Real>&, const Coefficients&)
    -> piecewise_polynomial<promote_t<Real, element_t<Coefficients>>>;

}  // namespace jointhaz
