// Markers and links multiply into too many types to compile each against every baseline and function.
#pragma once

#include <functional>
#include <jointhaz/core/breakpoints.hpp>

/// Keeps what a hazard sees of a marker, and forgets its type.
struct any_marker {
  static constexpr bool holds_user_function =
      false;  // Every breakpoint is passed on, so there is nothing to search for.

  std::function<double(double)> value;
  std::function<double(double)> next_breakpoint;
};

template <jointhaz::marker M>
any_marker erase(const M& m) {
  return {[m](double t) { return m.value(t); }, [m](double t) { return jointhaz::detail::next_breakpoint(m, t); }};
}
