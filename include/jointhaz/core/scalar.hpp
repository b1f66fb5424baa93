// How number types combine, and the few operations that are needed on all of them.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>
#include <utility>

#include "jointhaz/core/scalar_traits.hpp"

namespace jointhaz {

namespace detail {

template <class A, class B>
constexpr auto wider() {
  if constexpr (std::is_integral_v<A>) {
    return std::type_identity<B>{};
  } else if constexpr (std::is_integral_v<B> || std::same_as<A, B> || (dual<A> && !dual<B>)) {
    return std::type_identity<A>{};
  } else if constexpr (dual<B> && !dual<A>) {
    return std::type_identity<B>{};
  } else {
    return std::type_identity<plain_t<decltype(std::declval<A>() * std::declval<B>())>>{};
  }
}

template <class A, class... Rest>
struct widest : std::type_identity<A> {};

template <class A, class B, class... Rest>
struct widest<A, B, Rest...> : widest<typename decltype(wider<A, B>())::type, Rest...> {};

template <class T>
using operand_t = std::conditional_t<std::is_integral_v<std::remove_cvref_t<T>>, int, plain_t<T>>;

/// Constrains each deduction guide of a class whose number type has a default. Without a constraint of its own the
/// guide loses, in clang 14, to the constructor, which would then deduce double from any arguments.
template <class Arg>
concept guided = !std::is_void_v<Arg>;

}  // namespace detail

/// The type in which numbers of the given types are combined. An integer adopts the type of the others.
template <scalar... Ts>
using promote_t = plain_t<typename detail::widest<detail::operand_t<Ts>...>::type>;

namespace detail {

/// x as a T, whatever the conversions that T itself offers.
template <scalar T, scalar U>
[[nodiscard]] constexpr T as(const U& x) {
  if constexpr (dual<U>) {
    return T(x);
  } else {
    return T(static_cast<real_t<T>>(x));
  }
}

/// x as an operand for arithmetic with a T: a constant stays a plain number, which is cheaper than a dual.
template <scalar T, scalar U>
[[nodiscard]] constexpr auto operand(const U& x) {
  return as<std::conditional_t<dual<U>, T, real_t<T>>>(x);
}

template <scalar T>
[[nodiscard]] constexpr real_t<T> infinity() {
  return std::numeric_limits<real_t<T>>::infinity();
}

template <scalar T>
[[nodiscard]] constexpr real_t<T> epsilon() {
  return std::numeric_limits<real_t<T>>::epsilon();
}

template <scalar T>
[[nodiscard]] real_t<T> magnitude(const T& x) {
  using std::abs;
  return abs(primal(x));
}

template <scalar T>
[[nodiscard]] bool is_finite(const T& x) {
  return magnitude(x) < infinity<T>();
}

template <scalar T>
[[nodiscard]] bool is_nan(const T& x) {
  using std::isnan;
  return isnan(primal(x));
}

/// weight * x, where a weight of 0 also silences an x that has overflowed.
template <scalar R, scalar W, scalar X>
[[nodiscard]] inline R weighted(const W& weight, const X& x) {
  if (primal(weight) == 0 && magnitude(x) == infinity<X>()) return as<R>(0);
  return as<R>(x) * operand<R>(weight);
}

}  // namespace detail
}  // namespace jointhaz
