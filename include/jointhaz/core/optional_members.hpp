// An optional member that is there but cannot be used is a compile error, since ignoring it would change the answer.
#pragma once

#include <type_traits>

#include "jointhaz/core/built_in.hpp"
#include "jointhaz/core/concepts.hpp"

namespace jointhaz::detail {

/// The optional members whose names could mean nothing else.
struct reserved_names {
  int next_breakpoint, log_smooth_part, tilted_integral, tilted_inverse, line_over;
};

/// In this class a reserved name is ambiguous if M has it too, even in private or with any parameters.
template <class M>
struct beside_reserved_names : M, reserved_names {};

template <class M>
inline constexpr bool is_generic = false;

template <template <class...> class Template, class... Arguments>
inline constexpr bool is_generic<Template<Arguments...>> = true;

template <template <auto...> class Template, auto... Values>
inline constexpr bool is_generic<Template<Values...>> = true;

template <template <class, auto, auto...> class Template, class Argument, auto Value, auto... Values>
inline constexpr bool is_generic<Template<Argument, Value, Values...>> = true;

/// A class template may withdraw a member on purpose, by a constraint, and so may the library's bases. The name alone
/// is then no evidence.
template <class M>
concept judged_by_name =
    std::is_class_v<M> && !std::is_final_v<M> && !is_generic<M> && !requires { typename M::scalar_type; };

// Only a macro can take a member's name. The first finds a public member function of M, whether or not it is const.
#define JOINTHAZ_HAS_FUNCTION(name)                                                                                   \
  (                                                                                                                   \
      requires { requires std::is_member_function_pointer_v<decltype(&M::name)>; } || requires(M& m) { m.name(); } || \
      requires(M& m, double t) { m.name(t); } || requires(M& m, double t) { m.name(t, t); } ||                        \
      requires(M& m, double t) { m.name(t, t, t); })
#define JOINTHAZ_HAS_RESERVED(name)                         \
  (JOINTHAZ_HAS_FUNCTION(name) || requires { &M::name; } || \
   (judged_by_name<M> && !requires { &beside_reserved_names<M>::name; }))

template <class M>
concept offers_breakpoints = JOINTHAZ_HAS_RESERVED(next_breakpoint);
template <class M>
concept offers_power_origin = JOINTHAZ_HAS_FUNCTION(power) || JOINTHAZ_HAS_RESERVED(log_smooth_part);
template <class M>
concept offers_tilted_integral = JOINTHAZ_HAS_RESERVED(tilted_integral);
template <class M>
concept offers_tilted_inverse = JOINTHAZ_HAS_RESERVED(tilted_inverse);
template <class M>
concept offers_line = JOINTHAZ_HAS_RESERVED(line_over);
template <class M>
concept offers_slope = JOINTHAZ_HAS_FUNCTION(slope);
template <class M>
concept offers_area = JOINTHAZ_HAS_FUNCTION(area);
template <class M>
concept offers_average = JOINTHAZ_HAS_FUNCTION(average);

#undef JOINTHAZ_HAS_FUNCTION
#undef JOINTHAZ_HAS_RESERVED

template <class M>
constexpr void check_breakpoints() {
  if constexpr (!has_breakpoints<M>) {
    static_assert(!offers_breakpoints<M>, "next_breakpoint(t) must be public and const, and return a time");
  }
}

/// True, or it does not compile.
template <class M>
constexpr bool check_hazard_members() {
  if constexpr (!built_in<M>) {
    static_assert(has_power_origin<M> || !offers_power_origin<M>,
                  "power() and log_smooth_part(t) must both be there, be public and const, and return numbers");
    static_assert(has_tilted_integral<M> || !offers_tilted_integral<M>,
                  "tilted_integral(rate, from, to) must be public and const, and return a number or a scaled");
    static_assert(has_tilted_inverse<M> || !offers_tilted_inverse<M>,
                  "tilted_inverse(rate, from, log_target) must be public and const, and return std::optional<double>");
    check_breakpoints<M>();
  }
  return true;
}

/// The same for a marker. slope(), area() and average() are checked by the links that would call them.
template <class M>
constexpr bool check_marker_members() {
  if constexpr (!built_in<M>) {
    static_assert(piecewise_linear<M> || !offers_line<M>,
                  "line_over(from, to) must be public and const, and return a jointhaz::line");
    check_breakpoints<M>();
  }
  return true;
}

}  // namespace jointhaz::detail
