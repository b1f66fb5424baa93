// Argument checks.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <stdexcept>
#include <string_view>

#include "jointhaz/core/errors.hpp"

namespace jointhaz::detail {

template <scalar T>
const T& require_finite(const char* who, const char* name, const T& x) {
  if (!is_finite(x)) fail(who, name, " must be finite, got ", primal(x));
  return x;
}

template <scalar T>
const T& require_positive(const char* who, const char* name, const T& x) {
  if (!(primal(x) > 0 && is_finite(x))) fail(who, name, " must be positive and finite, got ", primal(x));
  return x;
}

/// The logarithm of an argument that must be positive.
template <scalar T>
T logarithm(const char* who, const char* name, const T& x) {
  using std::log;
  return log(require_positive(who, name, x));
}

/// Infinity passes: it is a valid time.
template <scalar T>
const T& require_non_negative(const char* who, const char* name, const T& x) {
  if (!(primal(x) >= 0)) fail(who, name, " must be zero or more, got ", primal(x));
  return x;
}

template <scalar T>
const T& require_finite_non_negative(const char* who, const char* name, const T& x) {
  return require_non_negative(who, name, require_finite(who, name, x));
}

/// What happens at an infinite time, or at a singular one, depends on the parameters by a branch.
template <scalar R, scalar Time>
void refuse_on_tape(const char* who, const Time& t) {
  if constexpr (taped<R>) fail(who, "a replayed tape cannot hold the limit at t = ", primal(t));
}

inline std::ptrdiff_t require_row(const char* who, std::ptrdiff_t row, std::ptrdiff_t size) {
  if (row < 0 || row >= size) fail(who, "row must be from 0 to below ", size, ", got ", row);
  return row;
}

template <scalar T>
void require_interval(const char* who, const char* first, const T& from, const char* last, const T& to) {
  require_non_negative(who, first, from);
  require_non_negative(who, last, to);
  if (primal(from) > primal(to)) {
    fail(who, first, " must not be after ", last, ", got ", primal(from), " and ", primal(to));
  }
}

template <std::integral A, std::integral B>
void require_size(std::string_view who, const char* name, A size, const char* reference, B expected) {
  if (static_cast<long long>(size) != static_cast<long long>(expected)) {
    fail<std::invalid_argument>(who, name, " has size ", size, ", but ", reference, " has size ", expected);
  }
}

}  // namespace jointhaz::detail
