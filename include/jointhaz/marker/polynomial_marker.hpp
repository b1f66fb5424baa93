// Constant, linear and polynomial trajectories.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "jointhaz/core/built_in.hpp"
#include "jointhaz/core/checks.hpp"
#include "jointhaz/core/concepts.hpp"
#include "jointhaz/core/polynomial.hpp"

namespace jointhaz {

/// m(t) = c0 + c1 t + c2 t^2 + ..., with Size coefficients. Up to two give closed forms.
template <scalar T, std::size_t Size>
class polynomial_marker {
  static_assert(Size >= 1, "a polynomial needs a coefficient");

 public:
  using scalar_type = T;

  template <scalar... Coefficients>
    requires(sizeof...(Coefficients) == Size)
  explicit(Size == 1) polynomial_marker(const Coefficients&... coefficients)
      : polynomial_marker{std::array<T, Size>{detail::as<T>(coefficients)...}} {}

  explicit polynomial_marker(std::array<T, Size> coefficients) : coefficients_{std::move(coefficients)} {
    for (const T& c : coefficients_) detail::require_finite("polynomial_marker", "each coefficient", c);
  }

  [[nodiscard]] const std::array<T, Size>& coefficients() const { return coefficients_; }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> value(const Time& t) const {
    return detail::horner<promote_t<T, Time>>(std::span<const T>{coefficients_}, t);
  }

  template <scalar Time>
    requires(Size <= 2)
  [[nodiscard]] line<promote_t<T, Time>> line_over(const Time& from, const Time& /*to*/) const {
    using R = promote_t<T, Time>;
    return {value(from), Size == 1 ? detail::as<R>(0) : detail::as<R>(coefficients_.back())};
  }

  [[nodiscard]] auto slope() const {
    auto result = zeros<(Size > 1 ? Size - 1 : 1)>();
    detail::differentiate<T>(coefficients_, result);
    return polynomial_marker<T, result.size()>{result};
  }

  [[nodiscard]] auto area() const {
    auto result = zeros<Size + 1>();
    detail::antidifferentiate<T>(coefficients_, result);
    return polynomial_marker<T, Size + 1>{result};
  }

  [[nodiscard]] polynomial_marker average() const {
    std::array<T, Size> result = coefficients_;
    for (std::size_t k = 1; k < Size; ++k) result[k] /= static_cast<real_t<T>>(k + 1);
    return polynomial_marker{result};
  }

 private:
  template <std::size_t N>
  [[nodiscard]] static std::array<T, N> zeros() {
    std::array<T, N> result;
    result.fill(detail::as<T>(0));
    return result;
  }

  std::array<T, Size> coefficients_;
};

template <scalar... Coefficients>
polynomial_marker(Coefficients...) -> polynomial_marker<promote_t<Coefficients...>, sizeof...(Coefficients)>;

/// m(t) = value.
template <scalar T = double>
struct constant_marker : polynomial_marker<T, 1> {
  template <scalar Value>
  explicit constant_marker(const Value& value)
      : polynomial_marker<T, 1>{detail::require_finite("constant_marker", "value", detail::as<T>(value))} {}
};

template <scalar Value>
  requires detail::guided<Value>
explicit constant_marker(const Value&) -> constant_marker<plain_t<Value>>;

/// m(t) = intercept + slope t.
template <scalar T = double>
struct linear_marker : polynomial_marker<T, 2> {
  template <scalar Intercept, scalar Slope>
  linear_marker(const Intercept& intercept, const Slope& slope)
      : polynomial_marker<T, 2>{detail::require_finite("linear_marker", "intercept", detail::as<T>(intercept)),
                                detail::require_finite("linear_marker", "slope", detail::as<T>(slope))} {}
};

template <scalar Intercept, scalar Slope>
  requires detail::guided<Slope>
linear_marker(const Intercept&, const Slope&) -> linear_marker<promote_t<Intercept, Slope>>;

namespace detail {

template <scalar T, std::size_t Size>
inline constexpr bool built_in<polynomial_marker<T, Size>> = true;
template <scalar T>
inline constexpr bool built_in<constant_marker<T>> = true;
template <scalar T>
inline constexpr bool built_in<linear_marker<T>> = true;

}  // namespace detail
}  // namespace jointhaz
