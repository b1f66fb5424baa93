// The numbers of a cohort model: a copy of the caller's array, unless the caller gave a view.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "jointhaz/core/eigen_layout.hpp"
#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/simd/block.hpp"

namespace jointhaz::detail {

/// The type in which an array's elements are kept. Integers and floats are copied into doubles.
template <class... Arrays>
using stored_t = promote_t<double, element_t<Arrays>...>;

/// Whether the caller made this a view: a span, a Map or a Ref, or a part or rearrangement of one in the same memory.
template <class A>
inline constexpr bool is_view = false;

template <class T, std::size_t Extent>
inline constexpr bool is_view<std::span<T, Extent>> = true;

template <class Plain, int Options, class Stride>
inline constexpr bool is_view<Eigen::Map<Plain, Options, Stride>> = true;

template <class Plain, int Options, class Stride>
inline constexpr bool is_view<Eigen::Ref<Plain, Options, Stride>> = true;

template <has_source A>
inline constexpr bool is_view<A> = has_layout<A> && is_view<source_t<A>>;

/// A Ref to const that was given an expression, or other strides than its own, refers to a copy that dies with it.
template <class Plain, int Options, class Stride>
[[nodiscard]] bool holds_a_copy(const Eigen::Ref<const Plain, Options, Stride>& array) {
  struct exposed : Eigen::Ref<const Plain, Options, Stride> {
    static constexpr auto copy() { return &exposed::m_object; }
  };
  return array.data() == (array.*exposed::copy()).data();
}

template <class A>
[[nodiscard]] bool holds_a_copy(const A& array) {
  if constexpr (has_source<A>) {
    return holds_a_copy(array.nestedExpression());
  } else {
    return false;
  }
}

/// A read-only matrix. Its copies share the numbers.
template <scalar T>
class shared_array {
 public:
  shared_array() = default;

  template <number_sequence A>
  [[nodiscard]] static shared_array of_matrix(A&& array) {
    if constexpr (is_view<std::remove_cvref_t<A>> && std::same_as<element_t<A>, T>) {
      if (!holds_a_copy(array)) return shared_array{array, nullptr};
    }
    if constexpr (!eigen_dense<A>) {
      return owning(to_vector<T>("a cohort model", "an array", array));
    } else if constexpr (!std::same_as<element_t<A>, T>) {
      return owning(evaluated(evaluated(array).template cast<T>()));
    } else if constexpr (std::same_as<A, typename std::remove_cvref_t<A>::PlainObject>) {
      return owning(std::forward<A>(array));  // A temporary is moved.
    } else {
      return owning(evaluated(array));
    }
  }

  /// A row or a column, as a column.
  template <number_sequence A>
  [[nodiscard]] static shared_array of_vector(const char* who, const char* name, A&& array) {
    shared_array result = of_matrix(std::forward<A>(array));
    if (result.cols_ == 1) return result;
    if (result.rows_ > 1) {
      fail<std::invalid_argument>(who, name, " must be a vector, got ", result.rows_, " by ", result.cols_);
    }
    result.rows_ *= std::exchange(result.cols_, 1);
    result.elements_.row_stride = result.elements_.col_stride;
    return result;
  }

  [[nodiscard]] Eigen::Index rows() const { return rows_; }
  [[nodiscard]] Eigen::Index cols() const { return cols_; }

  [[nodiscard]] const T& operator()(Eigen::Index row, Eigen::Index col = 0) const { return *elements_.at(row, col); }

  /// Part of a column. Lanes past the last row are 0.
  void load(Eigen::Index first, Eigen::Index col, block& values) const
    requires std::same_as<T, double>
  {
    if (elements_.row_stride == 1 && first + lanes <= rows_) {
      values = block::load(&(*this)(first, col));
    } else {
      values = 0.0;
      const double* source = &(*this)(first, col);
      for (Eigen::Index i = 0, count = std::min(lanes, rows_ - first); i < count; ++i) {
        values[i] = source[i * elements_.row_stride];
      }
    }
  }

 private:
  template <class A>
  shared_array(const A& array, std::shared_ptr<const void> owner)
      : rows_{static_cast<Eigen::Index>(array.size())}, cols_{1}, owner_{std::move(owner)} {
    if constexpr (eigen_dense<A>) {
      elements_ = layout_of(array);
      rows_ = array.rows();
      cols_ = array.cols();
    } else {
      elements_.data = array.data();
    }
  }

  template <class Plain>
  [[nodiscard]] static shared_array owning(Plain array) {
    const auto owner = std::make_shared<const Plain>(std::move(array));
    return shared_array{*owner, owner};
  }

  layout<T> elements_;
  Eigen::Index rows_ = 0;
  Eigen::Index cols_ = 0;
  std::shared_ptr<const void> owner_;
};

}  // namespace jointhaz::detail
