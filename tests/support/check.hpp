// Catch2 in either version, and the few checks that the tests share.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <jointhaz/core/sequence.hpp>
#include <limits>
#include <ostream>
#include <random>
#include <stdexcept>
#include <string>

#include "table.hpp"

namespace jh = jointhaz;
using jh::detail::nth;

inline constexpr double eps = std::numeric_limits<double>::epsilon();
inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// CHECK(x == within(expected, tolerance)). Equal infinities pass, and NaN never does.
struct within {
  double expected;
  double tolerance;

  within(double value, double absolute) : expected{value}, tolerance{absolute} {}

  friend bool operator==(double got, const within& w) {
    return got == w.expected || std::abs(got - w.expected) <= w.tolerance;
  }

  friend std::ostream& operator<<(std::ostream& out, const within& w) {
    out.precision(17);
    return out << w.expected << " +- " << w.tolerance;
  }
};

inline within relative(double expected, double tolerance) {
  return {expected, std::isfinite(expected) ? tolerance * std::abs(expected) : 0};
}

inline const std::string refused = "refused";

/// `refused` if `compute` throws an Error whose message has all the words, and otherwise what happened instead.
template <class Error = std::logic_error, class Compute>
std::string unless_refused(const Compute& compute, std::initializer_list<const char*> words) {
  try {
    static_cast<void>(compute());
  } catch (const Error& error) {
    const std::string message = error.what();
    const auto lacks = [&](const char* word) { return message.find(word) == std::string::npos; };
    return std::any_of(words.begin(), words.end(), lacks) ? message : refused;
  }
  return "it was accepted";
}

#define CHECK_REFUSED(expression, ...) CHECK(unless_refused([&] { return expression; }, {__VA_ARGS__}) == refused)
#define CHECK_FAILS_WITH(Error, expression, ...) \
  CHECK(unless_refused<Error>([&] { return expression; }, {__VA_ARGS__}) == refused)

inline table reference(const std::string& name) { return table{std::string{JOINTHAZ_TEST_DATA} + "/" + name + ".csv"}; }

/// Seeded draws that are the same with every standard library.
class draws {
 public:
  explicit draws(std::uint64_t seed) : engine_{seed} {}

  double uniform(double lo = 0, double hi = 1) {
    return lo + (hi - lo) * static_cast<double>(engine_() >> 11U) * 0x1p-53;
  }
  double log_uniform(double lo, double hi) { return std::exp(uniform(std::log(lo), std::log(hi))); }
  double sign() { return uniform() < 0.5 ? -1 : 1; }

  template <class Range>
  auto among(const Range& choices) {
    return choices[engine_() % choices.size()];
  }

  Eigen::ArrayXd array(Eigen::Index size, double lo, double hi) {
    Eigen::ArrayXd values(size);
    for (double& x : values) x = uniform(lo, hi);
    return values;
  }

 private:
  std::mt19937_64 engine_;
};
