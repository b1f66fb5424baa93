// A generic callable whose slope comes from dual numbers.
#pragma once

#include <type_traits>
#include <utility>

#include "jointhaz/core/tangent.hpp"
#include "jointhaz/marker/function_marker.hpp"

namespace jointhaz {

/// Marks the callable of a function_marker or a transform as one that takes any number type, so that slope_of is exact.
/// C++ cannot ask that of a generic lambda: one that calls std::exp by its full name would fail to compile.
template <function_of_time F>
class differentiable {
 public:
  explicit differentiable(F function) : function_{std::move(function)} {}

  template <scalar X>
  [[nodiscard]] auto operator()(const X& x) const {
    return plain_t<decltype(function_(x))>(function_(x));
  }

  /// The derivative, which can be differentiated in turn.
  [[nodiscard]] auto differentiated() const { return jointhaz::differentiable<derivative>{derivative{function_}}; }

 private:
  struct derivative {
    F function;

    template <scalar X>
    [[nodiscard]] auto operator()(const X& x) const {
      using Value = std::invoke_result_t<const F&, double>;
      using R = typename std::conditional_t<dual<X> && (derivative_order<X> > derivative_order<Value>),
                                            std::type_identity<X>, detail::widest<plain_t<Value>, X>>::type;
      using Dual = detail::tangent<R>;
      static_assert(detail::check_not_taped<R>());
      static_assert(std::is_invocable_v<const F&, const Dual&>,
                    "a differentiable function must take any number type: declare its parameter `const auto&`");
      return R(Dual(function(Dual{detail::as<R>(x), detail::as<R>(1)})).slope);
    }
  };

  F function_;
};

}  // namespace jointhaz
