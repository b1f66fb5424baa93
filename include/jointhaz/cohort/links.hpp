// The links of the marker layer, for a whole cohort. Each acts on the basis and leaves the coefficients as they are,
// so gradients stay in those coefficients. The results share their arguments' numbers.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "jointhaz/basis/operations.hpp"
#include "jointhaz/cohort/markers.hpp"

namespace jointhaz {
namespace detail {

/// The coefficients of each of Parts in turn, on another basis.
template <markers_on_basis... Parts>
class linked_markers {
 public:
  using scalar_type = promote_t<scalar_of<Parts>...>;

  explicit linked_markers(basis<> functions, Parts... parts)
      : functions_{std::move(functions)}, parts_{std::move(parts)...} {}

  [[nodiscard]] Eigen::Index size() const { return std::get<0>(parts_).size(); }
  [[nodiscard]] const basis<>& functions() const { return functions_; }

  [[nodiscard]] basis_marker<scalar_type> subject(Eigen::Index row) const {
    return marker_in_row("subject", *this, row);
  }

  [[nodiscard]] scalar_type coefficient(Eigen::Index row, Eigen::Index k) const {
    auto result = as<scalar_type>(0);
    for_each_part([&](const auto& part, std::size_t first, std::size_t count) {
      const Eigen::Index own = k - static_cast<Eigen::Index>(first);
      if (own >= 0 && own < static_cast<Eigen::Index>(count)) result = as<scalar_type>(part.coefficient(row, own));
    });
    return result;
  }

 private:
  friend void load_coefficients(const linked_markers& markers, Eigen::Index first_row, std::span<block> columns) {
    markers.for_each_part([&](const auto& part, std::size_t first, std::size_t count) {
      load_coefficients(part, first_row, columns.subspan(first, count));
    });
  }

  template <class Visit>
  void for_each_part(const Visit& visit) const {
    std::size_t first = 0;
    const auto next = [&](const auto& part) {
      visit(part, first, part.functions().size());
      first += part.functions().size();
    };
    std::apply([&](const auto&... part) { (next(part), ...); }, parts_);
  }

  basis<> functions_;
  std::tuple<Parts...> parts_;
};

}  // namespace detail

template <markers_on_basis M>
[[nodiscard]] detail::linked_markers<M> slope_of(const M& markers) {
  return detail::linked_markers<M>{slope_of(markers.functions()), markers};
}

template <markers_on_basis M>
[[nodiscard]] detail::linked_markers<M> area_under(const M& markers) {
  return detail::linked_markers<M>{area_under(markers.functions()), markers};
}

template <markers_on_basis M>
[[nodiscard]] detail::linked_markers<M> lagged(const M& markers, double lag) {
  return detail::linked_markers<M>{lagged(markers.functions(), lag), markers};
}

/// weighted_sum(w1, markers1, w2, markers2, ...). Its coefficients are those of each term in turn.
template <markers_on_basis M, class... Rest>
[[nodiscard]] auto weighted_sum(double weight, const M& markers, const Rest&... rest) {
  detail::require_finite("weighted_sum", "weight", weight);
  if constexpr (sizeof...(Rest) == 0) {
    return detail::linked_markers<M>{detail::side_by_side<double>({markers.functions()}, {weight}), markers};
  } else {
    const auto others = weighted_sum(rest...);
    detail::require_size("weighted_sum", "a later term", others.size(), "the one before", markers.size());
    return detail::linked_markers<M, std::remove_const_t<decltype(others)>>{
        detail::side_by_side<double>({markers.functions(), others.functions()}, {weight, 1}), markers, others};
  }
}

}  // namespace jointhaz
