// The marker in a row of data/curved.csv.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "table.hpp"

struct curve {
  std::string shape;
  double c0, c1, c2, c3;

  curve(const table& rows, Eigen::Index i)
      : shape{rows.text(i, "shape")},
        c0{rows.number(i, "c0")},
        c1{rows.number(i, "c1")},
        c2{rows.number(i, "c2")},
        c3{rows.number(i, "c3")} {}

  double operator()(double t) const {
    if (shape == "cubic") return c0 + t * (c1 + t * (c2 + t * c3));
    if (shape == "sine") return c0 + c1 * std::sin(c2 * t + c3);
    if (shape == "decay") return c0 + c1 * std::exp(-c2 * t) + c3 * t;
    if (shape == "sqrt") return c0 + c1 * std::sqrt(t) + c2 * t;
    if (shape == "log1p") return c0 + c1 * std::log1p(c2 * t);
    if (shape == "kink") return c0 + c1 * t + c2 * std::max(0.0, t - c3);
    if (shape == "step") return c0 + (t >= c3 ? c1 : 0.0);
    return c0 + c1 * std::exp(-std::pow((t - c3) / c2, 2));
  }

  [[nodiscard]] std::vector<double> breakpoints() const {
    return shape == "kink" || shape == "step" ? std::vector{c3} : std::vector<double>{};
  }
};
