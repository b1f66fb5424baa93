// A reference integral that shares nothing with the library: Boost's tanh-sinh rule in long double.
#pragma once

#include <algorithm>
#include <boost/math/quadrature/tanh_sinh.hpp>
#include <cmath>
#include <functional>
#include <vector>

namespace oracle {

using real = long double;
using function = std::function<real(real)>;

/// The integral of f over [from, to], split at those of the knots that lie within it.
inline real integral(const function& f, real from, real to, std::vector<real> knots = {}) {
  static boost::math::quadrature::tanh_sinh<real> rule{12, 1e-300L};
  std::erase_if(knots, [&](real knot) { return knot <= from || knot >= to; });
  knots.push_back(to);
  std::sort(knots.begin(), knots.end());
  real sum = 0;
  for (const real hi : knots) {
    const real width = hi - from;
    if (width > 0) sum += width * rule.integrate([&](real x) { return f(from + width * x); }, real{0}, real{1}, 1e-13L);
    from = hi;
  }
  return sum;
}

}  // namespace oracle
