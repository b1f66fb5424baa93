// Parses JSON, by RFC 8259, and throws at the first value that passes a limit.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "jointhaz/detail/saving/json.hpp"

namespace jointhaz::detail {

// NOLINTBEGIN(misc-no-recursion): no value is deeper than max_json_depth.

class json_parser {
 public:
  explicit json_parser(std::string_view text) : whole_{text}, rest_{text} {}

  [[nodiscard]] json document() {
    take_exactly(byte_order_mark);
    json result = value(0);
    skip_spaces();
    if (!rest_.empty()) expected("the end of the text");
    return result;
  }

 private:
  static constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  static constexpr std::size_t longest_shown = 40;

  [[noreturn]] void expected(std::string_view what) const {
    const std::string_view read = whole_.substr(0, whole_.size() - rest_.size());
    refuse_format("the text is cut short, damaged, or not JSON in UTF-8: expected ", what, " on line ",
                  std::count(read.begin(), read.end(), '\n') + 1);
  }

  /// Returns how many it skipped.
  std::size_t skip_any(std::string_view letters) {
    const std::size_t count = std::min(rest_.find_first_not_of(letters), rest_.size());
    rest_.remove_prefix(count);
    return count;
  }

  void skip_spaces() { skip_any(" \t\r\n"); }

  bool take_exactly(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool take(std::string_view word) {
    skip_spaces();
    return take_exactly(word);
  }

  [[nodiscard]] json value(std::size_t depth) {
    if (take("null")) return {};
    if (take("true")) return {json::type::boolean, 1};
    if (take("false")) return {json::type::boolean, 0};
    if (take("\"")) return {json::type::string, 0, rest_of_string()};
    if (take("[")) return rest_of_list(json::type::array, "]", depth + 1);
    if (take("{")) return rest_of_list(json::type::object, "}", depth + 1);
    return {json::type::number, number()};
  }

  [[nodiscard]] json rest_of_list(json::type kind, std::string_view closing, std::size_t depth) {
    if (depth > max_json_depth) refuse_format("values can be nested at most ", max_json_depth, " deep");
    json list{kind};
    if (take(closing)) return list;
    do {
      std::string name = kind == json::type::object ? key() : std::string{};
      json item = value(depth);
      item.key = std::move(name);
      add(std::move(item), list);
    } while (take(","));
    if (!take(closing)) expected("a comma or a closing bracket");
    return list;
  }

  void add(json item, json& list) {
    if (list.kind == json::type::array && item.kind == json::type::number) {
      if (++numbers_ > max_json_numbers) refuse_format("there can be at most ", max_json_numbers, " numbers");
      return list.numbers.push_back(item.number);
    }
    if (++values_ > max_json_values) refuse_format("there can be at most ", max_json_values, " values");
    if (list.items.size() == max_json_items) refuse_format("a list can have at most ", max_json_items, " items");
    list.items.push_back(std::move(item));
  }

  [[nodiscard]] std::string key() {
    if (!take("\"")) expected("a name in quotes");
    std::string name = rest_of_string();
    if (!take(":")) expected("a colon");
    return name;
  }

  [[nodiscard]] std::string_view digits() {
    const std::string_view start = rest_;
    const std::size_t count = skip_any("0123456789");
    if (count == 0) expected("a value");
    return start.substr(0, count);
  }

  /// strtod is given the digits without their point, which is the one thing that it reads by the locale.
  [[nodiscard]] double number() {
    constexpr double longest_exponent = 1e15;
    const std::string_view start = rest_;
    std::string text = take_exactly("-") ? "-" : "";
    text += take_exactly("0") ? "0" : digits();
    const std::string_view fraction = take_exactly(".") ? digits() : "";
    text += fraction;
    const bool is_zero = text.find_first_not_of("-0") == std::string::npos;
    double exponent = 0;
    if (take_exactly("e") || take_exactly("E")) {
      const double sign = !take_exactly("+") && take_exactly("-") ? -1 : 1;
      exponent = sign * std::min(std::strtod(std::string{digits()}.c_str(), nullptr), longest_exponent);
    }
    text += 'e' + std::to_string(static_cast<std::int64_t>(exponent) - std::ssize(fraction));
    const double x = std::strtod(text.c_str(), nullptr);
    if (std::isinf(x) || (x == 0 && !is_zero))
      refuse_format("the number ", start.substr(0, std::min(start.size() - rest_.size(), longest_shown)),
                    " is out of range");
    return x;
  }

  [[nodiscard]] std::string rest_of_string() {
    std::string text;
    while (!take_exactly("\"")) {
      if (rest_.empty() || static_cast<unsigned char>(rest_[0]) < ' ') expected("a closing quote");
      if (take_exactly("\\u")) {
        append_utf8(code_point(), text);
      } else {
        text += take_exactly("\\") ? escaped_letter() : letter();
      }
      if (text.size() > max_json_string) refuse_format("a name can have at most ", max_json_string, " bytes");
    }
    if (!is_utf8(text)) expected("UTF-8");
    return text;
  }

  [[nodiscard]] char letter() {
    const char first = rest_[0];
    rest_.remove_prefix(1);
    return first;
  }

  [[nodiscard]] char escaped_letter() {
    constexpr std::string_view written = "\"\\/bfnrt";
    constexpr std::string_view meant = "\"\\/\b\f\n\r\t";
    const std::size_t place = rest_.empty() ? std::string_view::npos : written.find(letter());
    if (place == std::string_view::npos) expected("an escape sequence");
    return meant[place];
  }

  [[nodiscard]] unsigned code_unit() {
    constexpr std::size_t length = 4;
    unsigned unit = 0;
    const char* first = rest_.data();
    if (rest_.size() < length || std::from_chars(first, first + length, unit, 16).ptr != first + length)
      expected("four hexadecimal digits");
    rest_.remove_prefix(length);
    return unit;
  }

  /// Beyond 16 bits a code point is a pair of surrogates, with ten bits in each.
  [[nodiscard]] unsigned code_point() {
    constexpr unsigned high = 0xd800;
    constexpr unsigned low = 0xdc00;
    constexpr unsigned span = 0x400;
    const unsigned first = code_unit();
    if (first - high >= span) return first;
    const unsigned second = take_exactly("\\u") ? code_unit() : 0;
    if (second - low >= span) expected("the second of two surrogates");
    return 0x10000 + (first - high) * span + (second - low);
  }

  /// The first byte starts with as many ones as there are bytes, and each of the others holds six bits.
  static void append_utf8(unsigned code, std::string& text) {
    const unsigned later = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    const unsigned lead = later == 0 ? 0 : 0xff00U >> (later + 1);
    text += static_cast<char>(lead | code >> 6 * later);
    for (unsigned k = later; k-- > 0;) text += static_cast<char>(0x80U | (code >> 6 * k & 0x3fU));
  }

  std::string_view whole_;
  std::string_view rest_;
  std::size_t numbers_ = 0;
  std::size_t values_ = 0;
};

// NOLINTEND(misc-no-recursion)

[[nodiscard]] inline json parse_json(std::string_view text) { return json_parser{text}.document(); }

}  // namespace jointhaz::detail
