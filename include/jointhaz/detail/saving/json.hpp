// A JSON value: its limits, its checksum and its text.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "jointhaz/core/errors.hpp"
#include "jointhaz/core/hashing.hpp"

namespace jointhaz::detail {

/// These bound the stack and the memory that any text can take.
inline constexpr std::size_t max_json_depth = 32;
inline constexpr std::size_t max_json_numbers = 8'000'000;  // In arrays.
inline constexpr std::size_t max_json_values = 200'000;     // Of every other kind.
inline constexpr std::size_t max_json_items = 10'000;       // Of those, in one array or object.
inline constexpr std::size_t max_json_string = 4096;        // In bytes.

/// What is wrong with a saved model. `save` and `load_model` add their names to it.
class format_error : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

template <class... Parts>
[[noreturn]] void refuse_format(const Parts&... parts) {
  throw_message<format_error>({parts...});
}

// NOLINTBEGIN(misc-no-recursion): no value is deeper than max_json_depth.

struct json {
  enum class type : std::uint8_t { null, boolean, number, string, array, object };

  type kind = type::null;
  double number = 0;  // Or 1 for true.
  std::string text{};
  std::vector<double> numbers{};  // An array's numbers. They are most of a file, so they are kept compact.
  std::vector<json> items{};      // An array's other values, or an object's members.
  std::string key{};              // If it is a member.

  /// The first member of that name, or null.
  [[nodiscard]] const json* find(std::string_view name) const {
    for (const json& item : items) {
      if (item.key == name) return &item;
    }
    return nullptr;
  }
};

/// It depends on the values alone: not on spaces, the order of an object's members, or how a number is spelt.
[[nodiscard]] inline std::uint64_t checksum(const json& value) {
  std::uint64_t hash = hashed(hashed(0, static_cast<std::uint64_t>(value.kind)), value.number);
  hash = hashed(hash, value.text);
  for (const double x : value.numbers) hash = hashed(hash, x);
  for (const json& item : value.items) {
    const std::uint64_t part = hashed(checksum(item), item.key);
    hash = value.kind == json::type::object ? hash + part : hashed(hash, part);
  }
  return hash;
}

/// The last `digits` hexadecimal digits.
[[nodiscard]] inline std::string hexadecimal(std::uint64_t value, std::size_t digits) {
  std::string text(digits, '0');
  for (; digits-- > 0; value /= 16) text[digits] = "0123456789abcdef"[value % 16];
  return text;
}

/// By RFC 3629, which forbids surrogates and longer forms than are needed.
[[nodiscard]] inline bool is_utf8(std::string_view text) {
  for (std::size_t k = 0; k < text.size();) {
    const auto lead = static_cast<unsigned char>(text[k++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    unsigned code = lead & (0x7fU >> static_cast<unsigned>(length));
    for (int read = 1; read < length; ++read, ++k) {
      if (k == text.size() || std::countl_one(static_cast<unsigned char>(text[k])) != 1) return false;
      code = code << 6U | (static_cast<unsigned char>(text[k]) & 0x3fU);
    }
    const unsigned least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
    if (code < least || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return false;
  }
  return true;
}

inline void append_quoted(std::string_view text, std::string& out) {
  out += '"';
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') out += '\\';
    if (const auto byte = static_cast<unsigned char>(letter); byte < ' ') {
      out.append("\\u").append(hexadecimal(byte, 4));
    } else {
      out += letter;
    }
  }
  out += '"';
}

/// A number is the shortest text that reads back as it, in any locale. Numbers and strings in an array share a line.
inline void append_json(const json& value, std::size_t indent, std::string& out) {
  using type = json::type;
  if (value.kind == type::null) out += "null";
  if (value.kind == type::boolean) out += value.number != 0 ? "true" : "false";
  if (value.kind == type::number) out += message_part{value.number}.text();
  if (value.kind == type::string) append_quoted(value.text, out);
  if (value.kind < type::array) return;

  const bool is_object = value.kind == type::object;
  const bool has_lines = !value.items.empty() && (is_object || value.items[0].kind >= type::array);
  out += is_object ? '{' : '[';
  const std::size_t opening = out.size();
  const auto begin_item = [&] {
    if (out.size() > opening) out += has_lines ? "," : ", ";
    if (has_lines) out.append("\n").append(indent + 2, ' ');
  };
  for (const double x : value.numbers) {
    begin_item();
    out += message_part{x}.text();
  }
  for (const json& item : value.items) {
    begin_item();
    if (is_object) {
      append_quoted(item.key, out);
      out += ": ";
    }
    append_json(item, indent + 2, out);
  }
  if (has_lines) out.append("\n").append(indent, ' ');
  out += is_object ? '}' : ']';
}

// NOLINTEND(misc-no-recursion)

}  // namespace jointhaz::detail
