// Tells the library's own baselines and markers from a user's, which alone are checked and searched.
#pragma once

#include "jointhaz/core/scalar_traits.hpp"

namespace jointhaz {

template <scalar T>
class weibull;
template <scalar T>
class gompertz;
template <scalar T>
class piecewise_constant;
template <scalar T>
class spline_baseline;
template <scalar T, int Degree>
class piecewise_polynomial;
class subject_hazard;

namespace detail {

/// A type that is derived from a built-in one is not itself built in. Those of the marker and hazard layers are listed
/// where they are defined.
template <class M>
inline constexpr bool built_in = false;

template <scalar T>
inline constexpr bool built_in<weibull<T>> = true;
template <scalar T>
inline constexpr bool built_in<gompertz<T>> = true;
template <scalar T>
inline constexpr bool built_in<piecewise_constant<T>> = true;
template <scalar T>
inline constexpr bool built_in<spline_baseline<T>> = true;
template <scalar T, int Degree>
inline constexpr bool built_in<piecewise_polynomial<T, Degree>> = true;
template <>
inline constexpr bool built_in<subject_hazard> = true;

}  // namespace detail
}  // namespace jointhaz
