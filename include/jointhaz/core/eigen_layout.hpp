// Where the elements of an Eigen argument lie in memory.
//
// In Eigen 3.4.0 a Reshaped reports its outer stride as if its source were contiguous. So a reshaped row of a matrix
// is misread, even by Eigen, as is any block of it. Such layouts are worked out here from that of the source.
#pragma once

#include <Eigen/Core>
#include <type_traits>
#include <utility>

namespace jointhaz::detail {

/// Element (row, col) is data[row * row_stride + col * col_stride].
template <class T>
struct layout {
  const T* data = nullptr;
  Eigen::Index row_stride = 1;
  Eigen::Index col_stride = 0;

  [[nodiscard]] const T* at(Eigen::Index row, Eigen::Index col) const {
    return data + row * row_stride + col * col_stride;
  }
};

template <class A>
concept has_layout = (A::Flags & Eigen::DirectAccessBit) != 0 && requires(const A& a) { a.data(); };

/// The operand of a block, a transpose, array(), matrix() or reshaped().
template <class A>
using source_t = std::remove_cvref_t<decltype(std::declval<const A&>().nestedExpression())>;

template <class A>
concept has_source = requires { typename source_t<A>; };

template <class A, template <class> class Wrapper>
inline constexpr bool is_wrapped_in = false;

template <class Source, template <class> class Wrapper>
inline constexpr bool is_wrapped_in<Wrapper<Source>, Wrapper> = true;

template <class A>
inline constexpr bool is_reshaped = false;

template <class Source, int Rows, int Cols, int Order>
inline constexpr bool is_reshaped<Eigen::Reshaped<Source, Rows, Cols, Order>> = true;

template <class A>
concept eigen_block = requires(const A& a) { a.startRow(); };

/// Whether A is a Reshaped in memory, perhaps within blocks, transposes, array() and matrix().
template <class A>
constexpr bool involves_reshaped() {
  if constexpr (eigen_block<A> || is_wrapped_in<A, Eigen::Transpose> || is_wrapped_in<A, Eigen::ArrayWrapper> ||
                is_wrapped_in<A, Eigen::MatrixWrapper>) {
    return has_layout<A> && involves_reshaped<source_t<A>>();
  } else {
    return has_layout<A> && is_reshaped<A>;
  }
}

template <has_layout A>
[[nodiscard]] layout<std::remove_const_t<typename A::Scalar>> layout_of(const A& array) {
  if constexpr (!involves_reshaped<A>()) {
    if (A::IsRowMajor) return {array.data(), array.outerStride(), array.innerStride()};
    return {array.data(), array.innerStride(), array.outerStride()};
  } else {
    auto result = layout_of(array.nestedExpression());
    if constexpr (is_reshaped<A>) {  // Its source's elements are evenly spaced, or it would have no layout.
      const Eigen::Index step = source_t<A>::IsRowMajor ? result.col_stride : result.row_stride;
      result.row_stride = A::IsRowMajor ? step * array.cols() : step;
      result.col_stride = A::IsRowMajor ? step : step * array.rows();
    } else if constexpr (eigen_block<A>) {
      result.data = result.at(array.startRow(), array.startCol());
    } else if constexpr (is_wrapped_in<A, Eigen::Transpose>) {
      std::swap(result.row_stride, result.col_stride);
    }
    return result;
  }
}

/// array.eval(), but right for those too.
template <class A>
[[nodiscard]] decltype(auto) evaluated(const A& array) {
  using plain = typename A::PlainObject;
  if constexpr (std::is_same_v<A, plain>) {
    return array;
  } else if constexpr (involves_reshaped<A>()) {
    const auto elements = layout_of(array);
    const auto element = [&](Eigen::Index row, Eigen::Index col) { return *elements.at(row, col); };
    return plain(plain::NullaryExpr(array.rows(), array.cols(), element));
  } else {
    return plain(array);
  }
}

}  // namespace jointhaz::detail
