// A trajectory given by any callable.
#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "jointhaz/core/breakpoints.hpp"
#include "jointhaz/core/concepts.hpp"
#include "jointhaz/core/sequence.hpp"

namespace jointhaz {

template <class F>
concept function_of_time = std::is_invocable_v<const F&, double> && scalar<std::invoke_result_t<const F&, double>>;

/// m(t) = path(t). Breakpoints are the times, in any order, at which the path jumps or bends. The integrator finds
/// undeclared ones at a cost, within the limits that docs/quadrature.md states.
template <function_of_time Path>
class function_marker {
 public:
  using scalar_type = plain_t<std::invoke_result_t<const Path&, double>>;

  explicit function_marker(Path path) : path_{std::move(path)} {}

  template <number_sequence Times = detail::braced>
  function_marker(Path path, const Times& breakpoints)
      : path_{std::move(path)},
        breakpoints_{detail::finite_vector<real_t<scalar_type>>("function_marker", "breakpoints", breakpoints)} {
    std::sort(breakpoints_.begin(), breakpoints_.end());
  }

  template <scalar Time>
  [[nodiscard]] auto value(const Time& t) const {
    static_assert(std::is_invocable_v<const Path&, const Time&>,
                  "the marker's function must take this type of time: declare its parameter `const auto&`");
    return plain_t<decltype(path_(t))>(path_(t));
  }

  template <scalar Time>
  [[nodiscard]] real_t<scalar_type> next_breakpoint(const Time& t) const {
    return detail::first_after(breakpoints_, t);
  }

  template <class Own = Path>
    requires requires(const Own& path) { path.differentiated(); }
  [[nodiscard]] auto slope() const {
    return function_marker<decltype(path_.differentiated())>{path_.differentiated(), breakpoints_};
  }

 private:
  Path path_;
  std::vector<real_t<scalar_type>> breakpoints_;
};

}  // namespace jointhaz
