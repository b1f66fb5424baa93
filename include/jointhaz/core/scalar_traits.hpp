// What the library needs to know of a number type: its plain value and its derivatives.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include "jointhaz/core/eager_dual.hpp"
#include "jointhaz/core/strict_math.hpp"

namespace jointhaz {

/// Describes a number type. Specialise it for a type that none of the forms below recognises:
///   plain               the type that stores a value (an expression template is not one)
///   real                the underlying type, without derivatives
///   order               the highest derivative carried, 0 for none
///   primal(x)           the value, as `real`
///   visit_partials(x,f) optional: calls f on each derivative, so that quadrature can control its error
///   replayed            optional: whether the operations are recorded once and replayed at other values, as on a tape
///                       of CppAD or TMB. It is taken to be true for a type with derivatives but no visit_partials.
template <class T>
struct scalar_traits;

template <class T>
concept scalar = requires { typename scalar_traits<std::remove_cvref_t<T>>::real; };

template <scalar T>
using real_t = typename scalar_traits<std::remove_cvref_t<T>>::real;

template <scalar T>
using plain_t = typename scalar_traits<std::remove_cvref_t<T>>::plain;

template <scalar T>
inline constexpr int derivative_order = scalar_traits<plain_t<T>>::order;

/// A number that carries derivatives.
template <class T>
concept dual = scalar<T> && derivative_order<T> != 0;

/// The value of x without its derivatives. Every branch in the library is taken on this.
template <scalar T>
[[nodiscard]] constexpr real_t<T> primal(const T& x) {
  return scalar_traits<T>::primal(x);
}

namespace detail {

template <class T>
concept shows_partials = requires(const T& x) { scalar_traits<T>::visit_partials(x, [](const real_t<T>&) {}); };

/// A reverse-mode number.
template <class T>
concept hides_partials = dual<T> && !shows_partials<plain_t<T>>;

template <class T>
constexpr bool is_replayed() {
  if constexpr (requires { scalar_traits<T>::replayed; }) {
    return scalar_traits<T>::replayed;
  } else {
    return hides_partials<T>;
  }
}

/// A number whose tape keeps every branch, and every count of terms or panels, as it was when recorded.
template <class T>
concept taped = dual<T> && is_replayed<plain_t<T>>();

/// True, or it does not compile. Every method that adapts to the values of its arguments asserts it.
template <class T>
constexpr bool check_not_taped() {
  static_assert(!taped<T>,
                "a replayed tape (CppAD, TMB) would freeze this method's branches: give current_value_hazard the "
                "policy fixed_gauss_kronrod<>{}, and see docs/number_types.md for what can be taped. If the type is "
                "never replayed, set replayed = false in its scalar_traits");
  return true;
}

/// Calls f on the value of x and on each derivative that can be read.
template <scalar T, class F>
void visit_components(const T& x, F&& f) {
  f(primal(x));
  if constexpr (shows_partials<T>) scalar_traits<T>::visit_partials(x, f);
}

template <class Plain, class Real = Plain, int Order = 0>
struct traits_base {
  using plain = Plain;
  using real = Real;
  static constexpr int order = Order;
};

template <class Dual>
using safe_autodiff_t =
    std::conditional_t<(Dual::DerType::SizeAtCompileTime < 0), eager_dual<Dual, typename Dual::Scalar>, Dual>;

template <class T>
concept multiprecision_number = requires { typename T::backend_type; };

}  // namespace detail

/// Built-in numbers. Integers count as double.
template <class T>
  requires std::is_arithmetic_v<T>
struct scalar_traits<T> : detail::traits_base<std::conditional_t<std::is_integral_v<T>, double, T>> {
  static constexpr auto primal(T x) { return static_cast<typename scalar_traits::real>(x); }
};

/// Boost.Multiprecision numbers.
template <detail::multiprecision_number T>
struct scalar_traits<T> : detail::traits_base<T> {
  static const T& primal(const T& x) { return x; }
};

/// Boost.Multiprecision expressions.
template <class T>
  requires detail::multiprecision_number<typename T::result_type> && requires { typename T::tag_type; }
struct scalar_traits<T> : scalar_traits<typename T::result_type> {};

/// Boost.Math's autodiff.
template <template <class, std::size_t> class Fvar, class Inner, std::size_t Order>
  requires requires { typename Fvar<Inner, Order>::root_type; }
struct scalar_traits<Fvar<Inner, Order>>
    : detail::traits_base<Fvar<Inner, Order>, real_t<Inner>, static_cast<int>(Order) + derivative_order<Inner>> {
  static constexpr bool replayed = detail::taped<Inner>;
  static real_t<Inner> primal(const Fvar<Inner, Order>& x) { return jointhaz::primal(x[0]); }
  static void visit_partials(const Fvar<Inner, Order>& x, auto&& f) {
    for (std::size_t k = 0; k <= Order; ++k) detail::visit_components(x[k], f);
  }
};

/// Eigen::AutoDiffScalar.
template <template <class> class AutoDiff, class Derivatives>
  requires requires { typename AutoDiff<Derivatives>::DerType; }
struct scalar_traits<AutoDiff<Derivatives>>
    : detail::traits_base<detail::safe_autodiff_t<AutoDiff<typename AutoDiff<Derivatives>::DerType::PlainObject>>,
                          real_t<typename AutoDiff<Derivatives>::Scalar>,
                          1 + derivative_order<typename AutoDiff<Derivatives>::Scalar>> {
  static constexpr bool replayed = detail::taped<typename AutoDiff<Derivatives>::Scalar>;
  static auto primal(const AutoDiff<Derivatives>& x) { return jointhaz::primal(x.value()); }
  static void visit_partials(const AutoDiff<Derivatives>& x, auto&& f) {
    for (const auto& partial : x.derivatives()) detail::visit_components(partial, f);
  }
};

template <class Dual, class Real>
struct scalar_traits<detail::eager_dual<Dual, Real>> : scalar_traits<Dual> {};

/// ceres::Jet.
template <class T>
  requires requires(const T& x) {
    { x.a } -> scalar;
    x.v.size();
  }
struct scalar_traits<T> : detail::traits_base<T, real_t<decltype(T::a)>, 1 + derivative_order<decltype(T::a)>> {
  static constexpr bool replayed = detail::taped<decltype(T::a)>;
  static auto primal(const T& x) { return jointhaz::primal(x.a); }
  static void visit_partials(const T& x, auto&& f) {
    for (const auto& partial : x.v) detail::visit_components(partial, f);
  }
};

/// stan::math::var, whose derivatives exist only after the reverse pass.
template <class T>
  requires requires(const T& x) {
    { x.val() } -> std::convertible_to<double>;
    x.vi_;
  }
struct scalar_traits<T> : detail::traits_base<T, double, 1> {
  static constexpr bool replayed = false;
  static double primal(const T& x) { return x.val(); }
};

}  // namespace jointhaz
