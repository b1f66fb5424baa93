// What a hazard model and a marker must provide, and the optional capabilities that the library looks for.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "jointhaz/core/scaled.hpp"

namespace jointhaz {

/// log_hazard(t), and cumulative_hazard(from, to) as a number or a `scaled`. The library checks the times first:
/// 0 <= from <= to, and only `to` may be infinite.
template <class M>
concept hazard_model = requires(const M& model, double t) {
  { model.log_hazard(t) } -> scalar;
  detail::to_scaled(model.cumulative_hazard(t, t));
};

/// value(t), for finite t >= 0.
template <class M>
concept marker = requires(const M& m, double t) {
  { m.value(t) } -> scalar;
};

/// One of something for each subject of a cohort.
template <class T>
concept per_subject = requires(const T& each, std::ptrdiff_t row) {
  { each.size() } -> std::convertible_to<std::ptrdiff_t>;
  each.subject(row);
};

/// next_breakpoint(t) is the first time after t at which the function is not smooth, or infinity.
template <class F>
concept has_breakpoints = requires(const F& f, double t) {
  { f.next_breakpoint(t) } -> scalar;
};

/// h(t) = power() * t^(power() - 1) * exp(log_smooth_part(t)), where the last factor is smooth at 0.
template <class M>
concept has_power_origin = requires(const M& model, double t) {
  { model.power() } -> scalar;
  { model.log_smooth_part(t) } -> scalar;
};

/// tilted_integral(rate, from, to) is the integral of h(u) * exp(rate * (u - from)) over [from, to].
template <class M>
concept has_tilted_integral = requires(const M& model, double t) { detail::to_scaled(model.tilted_integral(t, t, t)); };

/// tilted_inverse(rate, from, log_target) is the `to` at which the tilted integral reaches exp(log_target), or
/// nothing where the model has no quick way to it.
template <class M>
concept has_tilted_inverse = requires(const M& model, double t) {
  { model.tilted_inverse(t, t, t) } -> std::same_as<std::optional<double>>;
};

/// A marker over an interval without breakpoints: start + slope * (u - from).
template <scalar T>
struct line {
  T start;
  T slope;
};

/// line_over(from, to) gives the marker's `line` there. With a tilted integral, that is a closed form.
template <class M>
concept piecewise_linear = marker<M> && requires(const M& m, double t) { m.line_over(t, t).slope; };

namespace detail {

template <class M>
constexpr auto scalar_type_of() {
  if constexpr (requires { typename M::scalar_type; }) {
    static_assert(scalar<typename M::scalar_type>, "scalar_type must be a number type");
    return std::type_identity<typename M::scalar_type>{};
  } else if constexpr (marker<M>) {
    return std::type_identity<plain_t<decltype(std::declval<const M&>().value(1.0))>>{};
  } else if constexpr (requires(const M& model) { model.log_hazard(1.0); }) {
    return std::type_identity<plain_t<decltype(std::declval<const M&>().log_hazard(1.0))>>{};
  }  // Anything else has none, and so is passed over when a caller's own function has the name of one of ours.
}

}  // namespace detail

/// The number type of a model or a marker: its `scalar_type`, or else what it returns for a double time.
template <class M>
using scalar_of = typename decltype(detail::scalar_type_of<M>())::type;

}  // namespace jointhaz
