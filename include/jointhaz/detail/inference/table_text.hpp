// Numbers and users' text as the cells of a table. None of it depends on the locale.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <ios>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>

#include "jointhaz/core/errors.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline std::string formatted(double x, std::ios::fmtflags style, int precision) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out.setf(style);
  out.precision(precision);
  out << x;
  return out.str();
}

/// To so many significant digits, with trailing zeros.
[[nodiscard]] inline std::string with_digits(double x, int digits) {
  std::string text = formatted(x, std::ios::showpoint, digits);
  const std::size_t end = std::min(text.find('e'), text.size());
  if (text[end - 1] == '.') text.erase(end - 1, 1);
  return text;
}

[[nodiscard]] inline std::string with_decimals(double x, int places) { return formatted(x, std::ios::fixed, places); }
[[nodiscard]] inline std::string z_text(double z) { return with_decimals(z, 2); }
[[nodiscard]] inline std::string p_text(double p) { return p < 1e-4 ? "<0.0001" : with_decimals(p, 4); }

[[nodiscard]] inline bool is_blank_or_control(char c) { return static_cast<unsigned char>(c) <= ' ' || c == '\x7f'; }

/// Whether a spreadsheet would evaluate it. Some skip blanks first, and some take the signs' full-width forms.
[[nodiscard]] inline bool looks_like_formula(std::string_view text) {
  constexpr std::array<std::string_view, 8> signs{
      "=", "+", "-", "@", "\xef\xbc\x9d", "\xef\xbc\x8b", "\xef\xbc\x8d", "\xef\xbc\xa0"};
  if (text.starts_with('\t') || text.starts_with('\r') || text.starts_with('\n')) return true;
  while (!text.empty() && is_blank_or_control(text.front())) text.remove_prefix(1);
  return std::any_of(signs.begin(), signs.end(), [&](std::string_view sign) { return text.starts_with(sign); });
}

/// Quoted as in RFC 4180.
[[nodiscard]] inline std::string csv_text(std::string_view text) {
  std::string out = looks_like_formula(text) ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  return out + '"';
}

/// A spreadsheet would take -inf for a formula, so an infinity is a number too large for a double.
[[nodiscard]] inline std::string csv_number(double x) {
  if (is_nan(x)) return "";
  if (!is_finite(x)) return x < 0 ? "-1e999" : "1e999";
  return concatenate(x);
}

[[nodiscard]] inline std::string markdown_text(std::string_view text) {
  constexpr std::string_view special = "\\`*_[]<>|&~^$@";
  std::string out;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) out += '\\';
    out += is_blank_or_control(c) ? ' ' : c;
  }
  return out;
}

[[nodiscard]] inline std::string latex_character(char c) {
  switch (c) {
    case '\\':
      return "\\textbackslash{}";
    case '~':
      return "\\textasciitilde{}";
    case '^':
      return "\\textasciicircum{}";
    case '<':
      return "\\textless{}";
    case '>':
      return "\\textgreater{}";
    case '|':
      return "\\textbar{}";
    default:
      break;
  }
  if (std::string_view{"#$%&_{}"}.find(c) != std::string_view::npos) return {'\\', c};
  return {is_blank_or_control(c) ? ' ' : c};
}

/// In braces, so that the \\ that ends the row before does not take a leading [ or * for its own.
[[nodiscard]] inline std::string latex_text(std::string_view text) {
  std::string out = "{";
  for (const char c : text) out += latex_character(c);
  return out + '}';
}

/// In mathematical mode, for its minus sign and its power of ten.
[[nodiscard]] inline std::string latex_number(const std::string& number) {
  if (number.ends_with("inf")) return number.starts_with('-') ? "$-\\infty$" : "$\\infty$";
  const std::size_t e = number.find('e');
  if (e == std::string::npos) return "$" + number + "$";
  return concatenate("$", number.substr(0, e), "\\times10^{", std::stoi(number.substr(e + 1)), "}$");
}

}  // namespace jointhaz::detail
