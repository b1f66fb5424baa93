// Reads the sequences that users hold: standard containers, spans, and Eigen vectors or expressions.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "jointhaz/core/checks.hpp"
#include "jointhaz/core/eigen_layout.hpp"

namespace jointhaz {

template <class A>
concept eigen_dense = requires(const std::remove_cvref_t<A>& a) {
  typename std::remove_cvref_t<A>::PlainObject;
  a.rows();
  a.cols();
  a.array();
};

template <class S>
concept sequence = eigen_dense<S> || requires(const S& s) {
  std::begin(s);
  std::size(s);
  typename std::remove_cvref_t<S>::value_type;
};

template <sequence S>
using element_t = std::remove_cvref_t<typename std::remove_cvref_t<S>::value_type>;  // In Rcpp it is a reference.

template <class S>
concept number_sequence = sequence<S> && scalar<element_t<S>>;

namespace detail {

/// As the default of a sequence's type, this lets the argument be written in braces.
using braced = std::initializer_list<double>;

/// values[k], for an index of either signedness: Eigen's are signed and the standard library's are not.
template <class Values, std::integral Position>
[[nodiscard]] constexpr decltype(auto) nth(Values&& values, Position k) {
  return values[static_cast<decltype(values.size())>(k)];
}

/// convert(x) for each element x of the sequence.
template <sequence S, class Convert>
[[nodiscard]] auto map_to_vector(const char* who, const char* name, const S& values, const Convert& convert) {
  std::vector<decltype(convert(std::declval<element_t<S>>()))> result;
  result.reserve(static_cast<std::size_t>(values.size()));
  if constexpr (eigen_dense<S>) {
    if (values.rows() > 1 && values.cols() > 1) {
      fail<std::invalid_argument>(who, name, " must be a vector, got ", values.rows(), " by ", values.cols());
    }
    const auto& plain = evaluated(values);
    for (decltype(plain.size()) i = 0; i < plain.size(); ++i) result.push_back(convert(*(plain.data() + i)));
  } else {
    for (const auto& x : values) result.push_back(convert(x));
  }
  return result;
}

template <scalar T, number_sequence S>
[[nodiscard]] std::vector<T> to_vector(const char* who, const char* name, const S& values) {
  return map_to_vector(who, name, values, [](const element_t<S>& x) { return as<T>(x); });
}

template <scalar T, number_sequence S>
[[nodiscard]] std::vector<T> finite_vector(const char* who, const char* name, const S& values) {
  std::vector<T> result = to_vector<T>(who, name, values);
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (!is_finite(result[i])) fail(who, name, "[", i, "] must be finite, got ", primal(result[i]));
  }
  return result;
}

template <scalar Real, number_sequence S>
[[nodiscard]] std::vector<Real> increasing_vector(const char* who, const char* name, const S& values) {
  std::vector<Real> result = finite_vector<Real>(who, name, values);
  const auto wrong = std::adjacent_find(result.begin(), result.end(), std::greater_equal<>{});
  if (wrong != result.end()) fail(who, name, " must increase, got ", *wrong, " before ", *std::next(wrong));
  return result;
}

}  // namespace detail
}  // namespace jointhaz
