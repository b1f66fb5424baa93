// The values that data/make_smoothing.R gives.
#pragma once

#include <string>
#include <vector>

#include "check.hpp"

inline std::vector<double> from_r(const std::string& name) {
  const table rows = reference("smoothing");
  std::vector<double> values;
  for (Eigen::Index row = 0; row < rows.size(); ++row) {
    if (rows.text(row, "case") == name) values.push_back(rows.number(row, "value"));
  }
  REQUIRE_FALSE(values.empty());
  return values;
}
