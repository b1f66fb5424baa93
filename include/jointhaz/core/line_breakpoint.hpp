// A point on a line at which a function of several variables is not smooth.
#pragma once

#include <cstddef>

#include "jointhaz/core/list.hpp"

namespace jointhaz::detail {

/// The points origin + x direction, for x from lo to hi.
struct line_segment {
  slice<const double> origin;
  slice<const double> direction;
  double lo;
  double hi;

  /// The same segment in the variables from `first` on.
  [[nodiscard]] line_segment drop_variables(std::ptrdiff_t first) const {
    return {origin.from(first), direction.from(first), lo, hi};
  }
};

/// Its position x moves with the line's origin. The derivatives are in consecutive variables of that origin.
struct line_breakpoint {
  double position = 0;
  std::ptrdiff_t first_variable = 0;
  list<double> gradient{};
  list<double> hessian{};  // The lower triangle, by rows.
};

}  // namespace jointhaz::detail
