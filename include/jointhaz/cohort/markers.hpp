// One marker for each subject of a cohort. Each type owns its numbers, unless it is given an Eigen::Map, an Eigen::Ref
// or a std::span: those are viewed, and their memory must outlive it. Values are checked when used.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "jointhaz/basis/simple_bases.hpp"
#include "jointhaz/cohort/shared_array.hpp"
#include "jointhaz/marker/basis_marker.hpp"
#include "jointhaz/marker/polynomial_marker.hpp"

namespace jointhaz {

/// Markers that are a basis times each subject's coefficients: the ones that are vectorised and have gradients.
template <class M>
concept markers_on_basis = per_subject<M> && requires(const M& markers) {
  { markers.functions() } -> std::same_as<const basis<>&>;
};

namespace detail {

/// One subject's marker, from their coefficients on the basis.
template <class Markers>
[[nodiscard]] basis_marker<typename Markers::scalar_type> marker_in_row(const char* who, const Markers& markers,
                                                                        Eigen::Index row) {
  require_row(who, row, markers.size());
  std::vector<typename Markers::scalar_type> own;
  for (Eigen::Index k = 0; k < std::ssize(markers.functions()); ++k) own.push_back(markers.coefficient(row, k));
  return {markers.functions(), own};
}

}  // namespace detail

/// m_i(t) = values[i].
template <scalar T = double>
class constant_markers {
 public:
  using scalar_type = T;

  template <number_sequence Values>
  explicit constant_markers(Values&& values)  // NOLINT(bugprone-forwarding-reference-overload): constrained.
      : values_{detail::shared_array<T>::of_vector("constant_markers", "values", std::forward<Values>(values))} {}

  [[nodiscard]] Eigen::Index size() const { return values_.rows(); }
  [[nodiscard]] constant_marker<T> subject(Eigen::Index row) const {
    return constant_marker<T>{values_(detail::require_row("constant_markers", row, size()))};
  }

  [[nodiscard]] const basis<>& functions() const { return detail::monomials<0>(); }
  [[nodiscard]] const T& coefficient(Eigen::Index row, Eigen::Index /*k*/) const { return values_(row); }

 private:
  friend void load_coefficients(const constant_markers& markers, Eigen::Index first, std::span<detail::block> columns) {
    markers.values_.load(first, 0, columns[0]);
  }

  detail::shared_array<T> values_;
};

template <number_sequence Values>
constant_markers(Values&&) -> constant_markers<detail::stored_t<Values>>;

/// m_i(t) = intercepts[i] + slopes[i] t.
template <scalar T = double>
class linear_markers {
 public:
  using scalar_type = T;

  template <number_sequence Intercepts, number_sequence Slopes>
  linear_markers(Intercepts&& intercepts, Slopes&& slopes)
      : intercepts_{detail::shared_array<T>::of_vector("linear_markers", "intercepts",
                                                       std::forward<Intercepts>(intercepts))},
        slopes_{detail::shared_array<T>::of_vector("linear_markers", "slopes", std::forward<Slopes>(slopes))} {
    detail::require_size("linear_markers", "slopes", slopes_.rows(), "intercepts", intercepts_.rows());
  }

  [[nodiscard]] Eigen::Index size() const { return intercepts_.rows(); }
  [[nodiscard]] linear_marker<T> subject(Eigen::Index row) const {
    detail::require_row("linear_markers", row, size());
    return {intercepts_(row), slopes_(row)};
  }

  [[nodiscard]] const basis<>& functions() const { return detail::monomials<1>(); }

  [[nodiscard]] const T& coefficient(Eigen::Index row, Eigen::Index k) const {
    return k == 0 ? intercepts_(row) : slopes_(row);
  }

 private:
  friend void load_coefficients(const linear_markers& markers, Eigen::Index first, std::span<detail::block> columns) {
    markers.intercepts_.load(first, 0, columns[0]);
    markers.slopes_.load(first, 0, columns[1]);
  }

  detail::shared_array<T> intercepts_;
  detail::shared_array<T> slopes_;
};

template <number_sequence Intercepts, number_sequence Slopes>
linear_markers(Intercepts&&, Slopes&&) -> linear_markers<detail::stored_t<Intercepts, Slopes>>;

/// m_i(t) = sum_k coefficients(i, k) B_k(t). The basis holds all that does not depend on the parameters.
template <scalar T = double>
class basis_markers {
 public:
  using scalar_type = T;

  template <eigen_dense Coefficients>
  basis_markers(basis<> functions, Coefficients&& coefficients)
      : functions_{std::move(functions)},
        coefficients_{detail::shared_array<T>::of_matrix(std::forward<Coefficients>(coefficients))} {
    detail::require_size("basis_markers", "a row of coefficients", coefficients_.cols(), "the basis",
                         functions_.size());
  }

  [[nodiscard]] Eigen::Index size() const { return coefficients_.rows(); }

  [[nodiscard]] basis_marker<T> subject(Eigen::Index row) const {
    return detail::marker_in_row("basis_markers", *this, row);
  }

  [[nodiscard]] const basis<>& functions() const { return functions_; }
  [[nodiscard]] const T& coefficient(Eigen::Index row, Eigen::Index k) const { return coefficients_(row, k); }

 private:
  friend void load_coefficients(const basis_markers& markers, Eigen::Index first, std::span<detail::block> columns) {
    for (Eigen::Index k = 0; k < markers.coefficients_.cols(); ++k) {
      markers.coefficients_.load(first, k, detail::nth(columns, k));
    }
  }

  basis<> functions_;
  detail::shared_array<T> coefficients_;
};

template <eigen_dense Coefficients>
basis_markers(basis<>, Coefficients&&) -> basis_markers<detail::stored_t<Coefficients>>;

/// Subject i has the marker make(i), of any type. This form is evaluated one subject at a time.
template <std::invocable<Eigen::Index> Make>
  requires marker<std::invoke_result_t<const Make&, Eigen::Index>>
class markers_from {
 public:
  using scalar_type = scalar_of<std::remove_cvref_t<std::invoke_result_t<const Make&, Eigen::Index>>>;

  markers_from(Eigen::Index size, Make make)
      : size_{detail::require_non_negative("markers_from", "size", size)}, make_{std::move(make)} {}

  [[nodiscard]] Eigen::Index size() const { return size_; }
  [[nodiscard]] auto subject(Eigen::Index row) const { return make_(detail::require_row("markers_from", row, size_)); }

 private:
  Eigen::Index size_;
  Make make_;
};

}  // namespace jointhaz
