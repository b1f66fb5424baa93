// The table of estimates, as data and as text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jointhaz/inference/fitted_model.hpp"

namespace jointhaz {

struct estimate_row {
  std::string name;
  double estimate;
  double standard_error;
  double lower;
  double upper;
  std::optional<double> z{};  // The parameters of the errors and of the random effects are not tested.
  std::optional<double> p_value{};
};

/// Plain data: rename, reorder or erase its rows before it is written.
struct estimate_table {
  std::vector<estimate_row> rows;
  double level = 0.95;
  bool has_hazard_ratios = false;
};

/// Every parameter, in the order of the fit's names(), with the interval that fit.interval gives.
[[nodiscard]] JOINTHAZ_ENGINE estimate_table tabulate_estimates(const fitted_model& fit, double level = 0.95);

/// Each gamma and alpha as a hazard ratio. Its error is by the delta method, and its z is that of its logarithm.
[[nodiscard]] JOINTHAZ_ENGINE estimate_table tabulate_hazard_ratios(const fitted_model& fit, double level = 0.95);

/// With every digit. A name that a spreadsheet would take for a formula gets an apostrophe before it.
[[nodiscard]] JOINTHAZ_ENGINE std::string to_csv(const estimate_table& table);

/// A pipe table, to so many significant digits.
[[nodiscard]] JOINTHAZ_ENGINE std::string to_markdown(const estimate_table& table, int digits = 3);

/// A tabular environment that needs no package.
[[nodiscard]] JOINTHAZ_ENGINE std::string to_latex(const estimate_table& table, int digits = 3);

}  // namespace jointhaz
