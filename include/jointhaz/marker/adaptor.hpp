// What the links share: each is a marker that holds another.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "jointhaz/core/breakpoints.hpp"
#include "jointhaz/core/optional_members.hpp"
#include "jointhaz/quadrature/node_values.hpp"

namespace jointhaz::detail {

/// Whether any part of the marker is a function of the user's, whose breakpoints may not all be declared.
template <class M>
[[nodiscard]] constexpr bool holds_user_function() {
  if constexpr (requires { M::holds_user_function; }) {
    return M::holds_user_function;
  } else {
    return !built_in<M>;
  }
}

/// The part of an adaptor that holds another marker and passes on its breakpoints.
template <marker M>
struct marker_adaptor {
  static_assert(check_marker_members<M>());

  using scalar_type = scalar_of<M>;
  static constexpr bool holds_user_function = detail::holds_user_function<M>();

  M inner;

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return detail::next_breakpoint(inner, t);
  }
};

template <marker M, scalar Time>
using marker_value_t = promote_t<scalar_of<M>, Time>;

/// The marker at the first Count nodes of a panel, which has no breakpoint in it. The rest are padding, which repeats
/// the middle node. A marker may do this faster itself, in a member of the same name.
template <std::size_t Count, marker M, std::size_t N>
[[nodiscard]] inline std::array<double, N> value_at_nodes(const M& m, const std::array<double, N>& t) {
  if constexpr (requires { m.template value_at_nodes<Count>(t); }) {
    return m.template value_at_nodes<Count>(t);
  } else {
    std::array<double, N> values;
    for (std::size_t j = 0; j < Count; ++j) values[j] = static_cast<double>(m.value(t[j]));
    std::fill(values.begin() + Count, values.end(), values[Count / 2 - 1]);
    return values;
  }
}

/// A marker as the function of time that a rule samples.
template <marker M>
struct path_of {
  const M& m;

  template <scalar Time>
  [[nodiscard]] auto operator()(const Time& t) const {
    return m.value(t);
  }

  template <std::size_t Count, std::size_t N>
  [[nodiscard]] std::array<double, N> at_nodes(const std::array<double, N>& t) const {
    return value_at_nodes<Count>(m, t);
  }
};

template <class M>
path_of(const M&) -> path_of<M>;

}  // namespace jointhaz::detail
