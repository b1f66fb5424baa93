// Polynomials as arrays of coefficients, lowest power first.
#pragma once

#include <cstddef>
#include <span>

#include "jointhaz/core/scalar.hpp"

namespace jointhaz::detail {

/// The polynomial at x, as a Value: a scalar, or an Eigen array with one entry for each entry of x. The coefficients
/// may then be such arrays too.
template <class Value, class T, class X>
[[nodiscard]] inline Value horner(std::span<const T> coefficients, const X& x) {
  std::size_t k = coefficients.size() - 1;
  if constexpr (scalar<Value>) {
    auto sum = as<Value>(coefficients[k]);
    const auto at = operand<Value>(x);
    while (k-- > 0) {
      sum *= at;
      sum += operand<Value>(coefficients[k]);
    }
    return sum;
  } else {
    Value sum = Value::Constant(-0.0) + coefficients[k];  // Adding -0 changes nothing, so it compiles to nothing.
    while (k-- > 0) sum = sum * x + coefficients[k];
    return sum;
  }
}

/// p(x) becomes p(x + offset).
template <class T, class Real>
void shift_origin(std::span<T> p, const Real& offset) {
  for (std::size_t done = 0; done + 1 < p.size(); ++done) {
    for (std::size_t k = p.size() - 1; k > done; --k) p[k - 1] += T(p[k] * offset);
  }
}

/// Writes p' into `slope`, which holds zeros and at least p.size() - 1 of them.
template <class T>
void differentiate(std::span<const T> p, std::span<T> slope) {
  for (std::size_t k = 1; k < p.size(); ++k) slope[k - 1] = p[k] * static_cast<real_t<T>>(k);
}

/// Writes the integral of p from 0 into `area`, which has one more entry. Its constant is left alone.
template <class T>
void antidifferentiate(std::span<const T> p, std::span<T> area) {
  for (std::size_t k = 0; k < p.size(); ++k) area[k + 1] = p[k] / static_cast<real_t<T>>(k + 1);
}

}  // namespace jointhaz::detail
