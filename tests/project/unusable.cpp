// With any of these macros defined, each optional member that it adds must be a compile error.

#include <jointhaz/basic.hpp>
#include <jointhaz/marker/slope_and_area.hpp>

// NOLINTBEGIN(readability-convert-member-functions-to-static): they stand for members that have data.
struct own_baseline {
  double log_hazard(double /*t*/) const { return 0; }
  double cumulative_hazard(double from, double to) const { return to - from; }

#ifdef UNUSABLE_IN_BASELINE
  double power() const { return 1; }  // Without log_smooth_part.
  double tilted_integral(double rate, double from, double to);
  double tilted_inverse(double rate, double from, double log_target) const;

 private:
  double next_breakpoint(double t) const;
#endif
};

struct own_marker {
  double value(double t) const { return t; }

#ifdef UNUSABLE_IN_MARKER
  double next_breakpoint(double t);
  jointhaz::line<double> line_over(double from) const;
#endif
#ifdef UNUSABLE_IN_LINKS
  jointhaz::constant_marker<> slope();
  double area(double t) const;
  double average() const;
#endif
};

// NOLINTEND(readability-convert-member-functions-to-static)

double survival_with_own_types() {
  const own_marker m;
  const double links =
      jointhaz::slope_of(m).value(1.0) + jointhaz::area_under(m).value(1.0) + jointhaz::time_average(m).value(1.0);
  return links * jointhaz::survival(jointhaz::current_value_hazard{own_baseline{}, m, 1}, 1);
}
