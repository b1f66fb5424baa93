// The functions of time in a joint model: a basis, perhaps with names, or one whose knots are left to the data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/basis/simple_bases.hpp"
#include "jointhaz/data/names.hpp"

namespace jointhaz {

/// Any basis converts to it.
class time_basis : public basis<> {
 public:
  /// The most knots or pieces that can be asked for by a count.
  static constexpr int max_count = 200;

  /// A basis whose knots are left to the data.
  struct knot_request {
    enum class type : std::uint8_t { natural_spline, bspline, steps };

    type kind;
    int functions;  // With the constant.
    int degree;
  };

  time_basis(basis<> functions) : basis<>{std::move(functions)} {}

  /// With a name for each function, which stands in the names of the parameters.
  time_basis(basis<> functions, std::vector<std::string> names)
      : basis<>{std::move(functions)}, names_{std::move(names)} {
    detail::require_size("time_basis", "names", names_.size(), "the basis", size());
    detail::require_own_names("time_basis", "function", names_);
  }

  // A fit puts the knots of these three at quantiles: of the visits for a marker, and of the events for a hazard.
  // Until then they have no functions.

  /// The constant and R's ns(t, df).
  [[nodiscard]] static time_basis natural_spline(int df) {
    require_range("time_basis::natural_spline", "df", df, 1, max_count);
    return time_basis{knot_request{knot_request::type::natural_spline, df + 1, 3}};
  }

  /// The df + 1 B-splines that span the constant and R's bs(t, df, degree).
  [[nodiscard]] static time_basis bspline(int df, int degree = 3) {
    require_range("time_basis::bspline", "degree", degree, 1, max_degree - 1);
    require_range("time_basis::bspline", "df", df, degree, max_count);
    return time_basis{knot_request{knot_request::type::bspline, df + 1, degree}};
  }

  /// The indicators of so many pieces.
  [[nodiscard]] static time_basis steps(int count) {
    require_range("time_basis::steps", "the number of pieces", count, 1, max_count);
    return time_basis{knot_request{knot_request::type::steps, count, 0}};
  }

  /// Empty once the knots are placed.
  [[nodiscard]] const std::optional<knot_request>& request() const { return request_; }

  /// Empty unless they were given.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  explicit time_basis(knot_request request) : basis<>{detail::no_functions()}, request_{request} {}

  static void require_range(const char* who, const char* name, int value, int least, int most) {
    if (value < least || value > most) detail::fail(who, name, " must be from ", least, " to ", most, ", got ", value);
  }

  std::vector<std::string> names_;
  std::optional<knot_request> request_;
};

}  // namespace jointhaz
