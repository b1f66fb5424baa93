// The definitions of what inference/estimate_table.hpp declares.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "jointhaz/detail/inference/fitted_model.hpp"
#include "jointhaz/detail/inference/table_text.hpp"
#include "jointhaz/inference/estimate_table.hpp"

namespace jointhaz {
namespace detail {

/// Whether it belongs to the errors or the random effects. These are not tested, since 0 is on a variance's boundary.
[[nodiscard]] inline bool is_variation(role part) {
  return part == role::log_sigma || part == role::family || part == role::error_correlation || part == role::factor;
}

/// As in "95% interval".
[[nodiscard]] inline std::string interval_heading(double level) {
  constexpr double millionths = 1e6;  // 100 times 0.57 is not 57.
  return concatenate(std::round(100 * level * millionths) / millionths, "% interval");
}

/// How a language writes a table for people to read.
struct markup {
  std::string (*text)(std::string_view);
  std::string (*number)(const std::string&);
  const char* row_start;
  const char* separator;
  const char* row_end;
  const char* rule;  // Under the headings.
};

[[nodiscard]] inline std::string marked_up(const char* who, const estimate_table& table, int digits,
                                           const markup& form) {
  constexpr int most_digits = 17;
  if (digits < 1 || digits > most_digits) fail(who, "digits must be from 1 to ", most_digits, ", got ", digits);
  std::string out;
  const auto add_row = [&](const std::array<std::string, 6>& cells) {
    for (const std::string& cell : cells) out.append(&cell == cells.data() ? form.row_start : form.separator) += cell;
    out += form.row_end;
  };
  const auto number = [&](double x) { return form.number(with_digits(x, digits)); };
  add_row({"Parameter", table.has_hazard_ratios ? "Hazard ratio" : "Estimate", "Std. error",
           form.text(interval_heading(table.level)), form.number("z"), form.number("p")});
  out += form.rule;
  for (const estimate_row& row : table.rows) {
    add_row({form.text(row.name), number(row.estimate), number(row.standard_error),
             number(row.lower) + " to " + number(row.upper), row.z ? form.number(z_text(*row.z)) : "",
             row.p_value ? form.number(p_text(*row.p_value)) : ""});
  }
  return out;
}

}  // namespace detail

JOINTHAZ_ENGINE estimate_table tabulate_estimates(const fitted_model& fit, double level) {
  const detail::joint_design& design = *detail::estimates_of(fit).design;
  estimate_table table{{}, level};
  table.rows.reserve(design.names.size());
  for (const detail::parameter& one : design.parameters) {
    const interval_estimate range = fit.interval(one.name, level);
    estimate_row row{one.name, range.estimate, fit.standard_error(one.name), range.lower, range.upper};
    if (!detail::is_variation(one.part) && row.standard_error > 0) {
      const double z = row.estimate / row.standard_error;
      row.z = z;
      row.p_value = detail::chi_squared_tail(z * z, 1);
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

JOINTHAZ_ENGINE estimate_table tabulate_hazard_ratios(const fitted_model& fit, double level) {
  const estimate_table logs = tabulate_estimates(fit, level);
  const detail::joint_design& design = *detail::estimates_of(fit).design;
  estimate_table table{{}, level, true};
  for (Eigen::Index k = 0; k < design.size(); ++k) {
    if (!detail::is_log_hazard_ratio(design.parameters[k].part)) continue;
    const estimate_row& row = detail::nth(logs.rows, k);
    const auto [ratio, lower, upper] = fit.hazard_ratio(row.name, level);
    table.rows.push_back({row.name, ratio, ratio * row.standard_error, lower, upper, row.z, row.p_value});
  }
  return table;
}

JOINTHAZ_ENGINE std::string to_csv(const estimate_table& table) {
  std::string out = detail::concatenate("name,", table.has_hazard_ratios ? "hazard_ratio" : "estimate",
                                        ",standard_error,lower,upper,z,p_value\n");
  for (const estimate_row& row : table.rows) {
    out += detail::csv_text(row.name);
    for (const std::optional<double>& value : std::array<std::optional<double>, 6>{
             row.estimate, row.standard_error, row.lower, row.upper, row.z, row.p_value}) {
      out.append(",").append(value ? detail::csv_number(*value) : "");
    }
    out += '\n';
  }
  return out;
}

JOINTHAZ_ENGINE std::string to_markdown(const estimate_table& table, int digits) {
  const auto as_it_is = [](const std::string& number) { return number; };
  return detail::marked_up("to_markdown", table, digits,
                           {detail::markdown_text, as_it_is, "| ", " | ", " |\n", "|:---|---:|---:|---:|---:|---:|\n"});
}

JOINTHAZ_ENGINE std::string to_latex(const estimate_table& table, int digits) {
  return "\\begin{tabular}{lrrrrr}\n\\hline\n" +
         detail::marked_up("to_latex", table, digits,
                           {detail::latex_text, detail::latex_number, "", " & ", " \\\\\n", "\\hline\n"}) +
         "\\hline\n\\end{tabular}\n";
}

}  // namespace jointhaz
