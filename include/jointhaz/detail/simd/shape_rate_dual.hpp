// A dual number with two derivatives, and only the operations that power_exponential needs.
//
// Eigen's AutoDiffScalar would do the same, but takes several seconds longer to compile.
#pragma once

#include <cmath>

#include "jointhaz/core/scalar_traits.hpp"

namespace jointhaz {
namespace detail {

struct shape_rate_dual {
  using self = shape_rate_dual;
  using pair = double __attribute__((vector_size(16)));

  double value;
  pair partials;  // In the shape, then in the rate.

  explicit shape_rate_dual(double x, pair slopes = pair{}) : value{x}, partials{slopes} {}

  friend self operator-(self x) { return self{-x.value, -x.partials}; }

  friend self operator+(self x, self y) { return self{x.value + y.value, x.partials + y.partials}; }
  friend self operator-(self x, self y) { return self{x.value - y.value, x.partials - y.partials}; }
  friend self operator*(self x, self y) { return self{x.value * y.value, x.partials * y.value + y.partials * x.value}; }
  friend self operator/(self x, self y) {
    const double ratio = x.value / y.value;
    return self{ratio, (x.partials - ratio * y.partials) / y.value};
  }

  friend self operator+(self x, double y) { return self{x.value + y, x.partials}; }
  friend self operator-(self x, double y) { return self{x.value - y, x.partials}; }
  friend self operator*(self x, double y) { return self{x.value * y, x.partials * y}; }
  friend self operator/(self x, double y) { return self{x.value / y, x.partials / y}; }
  friend self operator-(double x, self y) { return -y + x; }
  friend self operator/(double x, self y) { return self{x} / y; }

  self& operator+=(self y) { return *this = *this + y; }
  self& operator*=(self y) { return *this = *this * y; }

  friend self exp(self x) {
    const double power = std::exp(x.value);
    return self{power, power * x.partials};
  }
  friend self log(self x) { return self{std::log(x.value), x.partials / x.value}; }
};

}  // namespace detail

template <>
struct scalar_traits<detail::shape_rate_dual> : detail::traits_base<detail::shape_rate_dual, double, 1> {
  static constexpr bool replayed = false;
  static double primal(const detail::shape_rate_dual& x) { return x.value; }
};

}  // namespace jointhaz
