// The link that adds markers: several markers, value plus slope, or a marker times a covariate.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

#include "jointhaz/core/checks.hpp"
#include "jointhaz/marker/slope_and_area.hpp"

namespace jointhaz {
namespace detail {

template <scalar W, marker M>
struct weighted_marker : marker_adaptor<M> {
  using scalar_type = promote_t<W, scalar_of<M>>;

  W weight;

  template <scalar Time>
  [[nodiscard]] promote_t<scalar_type, Time> value(const Time& t) const {
    return weighted<promote_t<scalar_type, Time>>(weight, this->inner.value(t));
  }

  template <std::size_t Count, std::size_t N>
    requires std::same_as<scalar_type, double>
  [[nodiscard]] std::array<double, N> value_at_nodes(const std::array<double, N>& t) const {
    std::array<double, N> values = detail::value_at_nodes<Count>(this->inner, t);
    as_eigen(values) *= static_cast<double>(weight);
    return values;
  }

  template <scalar Time>
    requires piecewise_linear<M>
  [[nodiscard]] line<promote_t<scalar_type, Time>> line_over(const Time& from, const Time& to) const {
    using R = promote_t<scalar_type, Time>;
    const auto part = this->inner.line_over(from, to);
    return {weighted<R>(weight, part.start), weighted<R>(weight, part.slope)};
  }

  [[nodiscard]] auto slope() const { return of(slope_of(this->inner)); }
  [[nodiscard]] auto area() const { return of(area_under(this->inner)); }
  [[nodiscard]] auto average() const { return of(time_average(this->inner)); }

  template <scalar R>
  [[nodiscard]] auto examined(const examination<R>& how) const {
    return of(detail::examined(this->inner, how));
  }

  template <marker Other>
  [[nodiscard]] weighted_marker<W, Other> of(const Other& other) const {
    return {{other}, weight};
  }
};

template <marker A, marker B>
struct marker_sum {
  using scalar_type = promote_t<scalar_of<A>, scalar_of<B>>;
  static constexpr bool holds_user_function = detail::holds_user_function<A>() || detail::holds_user_function<B>();

  A first;
  B second;

  template <scalar Time>
  [[nodiscard]] promote_t<scalar_type, Time> value(const Time& t) const {
    using R = promote_t<scalar_type, Time>;
    return as<R>(first.value(t)) + as<R>(second.value(t));
  }

  template <std::size_t Count, std::size_t N>
    requires std::same_as<scalar_type, double>
  [[nodiscard]] std::array<double, N> value_at_nodes(const std::array<double, N>& t) const {
    std::array<double, N> values = detail::value_at_nodes<Count>(first, t);
    as_eigen(values) += as_eigen(detail::value_at_nodes<Count>(second, t));
    return values;
  }

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return std::min(detail::next_breakpoint(first, t), detail::next_breakpoint(second, t));
  }

  template <scalar Time>
    requires piecewise_linear<A> && piecewise_linear<B>
  [[nodiscard]] line<promote_t<scalar_type, Time>> line_over(const Time& from, const Time& to) const {
    using R = promote_t<scalar_type, Time>;
    const auto a = first.line_over(from, to);
    const auto b = second.line_over(from, to);
    return {as<R>(a.start) + as<R>(b.start), as<R>(a.slope) + as<R>(b.slope)};
  }

  [[nodiscard]] auto slope() const { return of(slope_of(first), slope_of(second)); }
  [[nodiscard]] auto area() const { return of(area_under(first), area_under(second)); }
  [[nodiscard]] auto average() const { return of(time_average(first), time_average(second)); }

  template <scalar R>
  [[nodiscard]] auto examined(const examination<R>& how) const {
    return of(detail::examined(first, how), detail::examined(second, how));
  }

  template <marker C, marker D>
  [[nodiscard]] static marker_sum<C, D> of(const C& c, const D& d) {
    return {c, d};
  }
};

}  // namespace detail

/// weighted_sum(w1, m1, w2, m2, ...) is w1 m1(t) + w2 m2(t) + .... A sum of linear markers keeps the closed form.
template <scalar W, marker M, class... Rest>
[[nodiscard]] auto weighted_sum(const W& weight, const M& m, const Rest&... rest) {
  using Weight = detail::operand_t<W>;
  detail::weighted_marker<Weight, M> term{{m}, Weight(detail::require_finite("weighted_sum", "weight", weight))};
  if constexpr (sizeof...(Rest) == 0) {
    return term;
  } else {
    auto others = weighted_sum(rest...);
    return detail::marker_sum<detail::weighted_marker<Weight, M>, decltype(others)>{std::move(term), std::move(others)};
  }
}

}  // namespace jointhaz
