// What the tests made from the manual's code need.
#pragma once

#include <iostream>
#include <sstream>
#include <string>

#include "../support/check.hpp"

/// The value must round to the text that the manual shows.
inline void check_shown(double value, const std::string& shown) {
  const std::size_t point = shown.find('.');
  const double decimals = point == std::string::npos ? 9 : static_cast<double>(shown.size() - point - 1);
  INFO("the manual shows " << shown);
  CHECK(value == within(std::stod(shown), 0.5 * std::pow(10.0, -decimals)));
}

/// Discards std::cout while it lives.
class quiet_output {
 public:
  quiet_output() = default;
  quiet_output(const quiet_output&) = delete;
  ~quiet_output() { std::cout.rdbuf(original_); }

 private:
  std::ostringstream sink_;
  std::streambuf* original_ = std::cout.rdbuf(sink_.rdbuf());
};
