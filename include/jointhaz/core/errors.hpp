// The wording of every error: who refused what, its value, and whose it was.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <exception>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "jointhaz/core/scalar.hpp"

namespace jointhaz {

/// The input was valid, but the accuracy asked for was not reached within the limit on work.
class convergence_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// A piece of a message: text, or a number as the shortest text that reads back as it. One type serves them all, so
/// that each check compiles to little more than a call.
class message_part {
 public:
  message_part(std::string_view text) : text_{text} {}
  message_part(const char* text) : text_{text} {}
  message_part(const std::string& text) : text_{text} {}

  template <scalar T>
  [[gnu::noinline, gnu::cold]] message_part(const T& x) {
    if constexpr (std::is_arithmetic_v<T> && !std::same_as<T, bool> && !std::same_as<T, long double>) {
      write(x);
    } else {
      write(static_cast<double>(primal(x)));
    }
  }

  [[nodiscard]] std::string_view text() const {
    return length_ > 0 ? std::string_view{digits_.data(), length_} : text_;
  }

 private:
  template <class Number>
  void write(Number x) {
    if (is_nan(x)) {
      text_ = "nan";  // Without the sign, which means nothing.
    } else {
      length_ = static_cast<std::size_t>(std::to_chars(digits_.data(), digits_.data() + digits_.size(), x).ptr -
                                         digits_.data());
    }
  }

  std::string_view text_;
  std::array<char, 32> digits_;
  std::size_t length_ = 0;
};

[[gnu::noinline, gnu::cold]] inline std::string join_parts(std::initializer_list<message_part> parts) {
  std::string text;
  for (const message_part& part : parts) text += part.text();
  return text;
}

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  return join_parts({parts...});
}

/// "a, b, c".
template <class Names>
[[nodiscard]] std::string listed(const Names& names) {
  std::string text;
  for (const std::string& name : names) text.append(text.empty() ? "" : ", ").append(name);
  return text;
}

template <class Error>
[[noreturn, gnu::cold, gnu::noinline]] void throw_message(std::initializer_list<message_part> parts) {
  throw Error{join_parts(parts)};
}

/// Parts come by value, so that a caller's hot variables need no address.
template <class Error = std::domain_error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view who, Parts... parts) {  // NOLINT(performance-*)
  throw_message<Error>({"jointhaz::", who, ": ", parts...});
}

/// Runs `compute`, and adds `subject()` to the message of any error of the library's kinds.
template <class Subject, class Compute>
decltype(auto) naming(const Subject& subject, const Compute& compute) {
  const auto extended = [&](const std::exception& error) { return concatenate(error.what(), " (", subject(), ")"); };
  try {
    return compute();
  } catch (const std::domain_error& error) {
    throw std::domain_error{extended(error)};
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument{extended(error)};
  } catch (const convergence_error& error) {
    throw convergence_error{extended(error)};
  }
}

template <class Compute>
decltype(auto) naming_row(std::ptrdiff_t row, const Compute& compute) {
  return naming([row] { return concatenate("row ", row); }, compute);
}

}  // namespace detail

}  // namespace jointhaz
