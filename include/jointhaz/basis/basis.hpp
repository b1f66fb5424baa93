// A set of piecewise polynomials on shared knots: the one form behind polynomial, step and spline bases.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "jointhaz/core/breakpoints.hpp"
#include "jointhaz/core/polynomial.hpp"
#include "jointhaz/core/sequence.hpp"

namespace jointhaz {

/// The highest degree of a polynomial piece, after any `area_under`.
inline constexpr int max_degree = 11;

/// Functions B_0(t) ... B_(size-1)(t). Piece j runs from start(j) up to but not including start(j + 1), and lists
/// only the functions that are not zero on it, each as a polynomial in t - start(j). The first piece also covers
/// all earlier times. Copies share the storage.
template <scalar T = double>
class basis {
 public:
  using real_type = real_t<T>;
  using polynomial_type = std::array<T, max_degree + 1>;

  class builder;

  [[nodiscard]] std::size_t size() const { return data_->size; }
  [[nodiscard]] std::size_t order() const { return data_->order; }  // The degree plus one.
  [[nodiscard]] std::size_t pieces() const { return data_->starts.size(); }
  [[nodiscard]] const real_type& start(std::size_t piece) const { return data_->starts[piece]; }

  template <scalar Time>
  [[nodiscard]] std::size_t piece_at(const Time& t) const {
    const auto& starts = data_->starts;
    const auto next = std::upper_bound(starts.begin() + 1, starts.end(), static_cast<real_type>(primal(t)));
    return static_cast<std::size_t>(next - starts.begin()) - 1;
  }

  /// The piece just before t, so that pieces are (a, b], as a baseline's are. Nothing comes before time 0.
  template <scalar Time>
  [[nodiscard]] std::size_t piece_before(const Time& t) const {
    const auto time = static_cast<real_type>(primal(t));
    if (time <= 0) return piece_at(t);
    const auto& starts = data_->starts;
    return static_cast<std::size_t>(std::lower_bound(starts.begin() + 1, starts.end(), time) - starts.begin()) - 1;
  }

  template <scalar Time>
  [[nodiscard]] real_type next_breakpoint(const Time& t) const {
    return detail::first_after(data_->starts, t);
  }

  /// Calls visit(function, coefficients) for each function that is not zero on the piece.
  template <class Visit>
  void for_each_term(std::size_t piece, Visit&& visit) const {
    const storage& data = *data_;
    for (std::size_t term = data.first_terms[piece]; term < data.first_terms[piece + 1]; ++term) {
      visit(data.functions[term], std::span<const T>{&data.coefficients[term * data.order], data.order});
    }
  }

  /// Calls visit(function, B_function(t)) for each function that is not zero on t's piece.
  template <scalar Time, class Visit>
  void for_each_value(const Time& t, Visit&& visit) const {
    for_each_value(piece_at(t), t, visit);
  }

  /// The same from the polynomials of a given piece.
  template <scalar Time, class Visit>
  void for_each_value(std::size_t piece, const Time& t, Visit&& visit) const {
    using R = promote_t<T, Time>;
    const auto offset = detail::operand<R>(t) - detail::operand<R>(start(piece));
    for_each_term(piece, [&](std::size_t function, std::span<const T> p) {
      visit(function, detail::horner<R>(p, plain_t<decltype(offset)>(offset)));
    });
  }

  /// Every function at t.
  [[nodiscard]] Eigen::Matrix<T, Eigen::Dynamic, 1> operator()(const real_type& t) const {
    detail::require_finite("basis", "t", t);
    Eigen::Matrix<T, Eigen::Dynamic, 1> values;
    values.setZero(static_cast<Eigen::Index>(size()));
    for_each_value(t, [&](std::size_t function, const T& value) { detail::nth(values, function) = value; });
    return values;
  }

  /// Adds sum_k weight(k) B_k on the piece to the first order() entries of `sum`.
  template <class Weight, class Polynomial>
  void accumulate(std::size_t piece, const Weight& weight, Polynomial& sum) const {
    using U = typename Polynomial::value_type;
    for_each_term(piece, [&](std::size_t function, std::span<const T> p) {
      const U w = weight(function);
      for (std::size_t k = 0; k < p.size(); ++k) sum[k] += U(w * detail::operand<U>(p[k]));
    });
  }

  /// The single function sum_k weights[k] B_k.
  template <scalar U>
  [[nodiscard]] basis<U> combination(std::span<const U> weights) const {
    typename basis<U>::builder result{1, order(), pieces()};
    const auto weight = [&](std::size_t function) { return weights[function]; };
    for (std::size_t piece = 0; piece < pieces(); ++piece) {
      result.add_piece(static_cast<real_t<U>>(start(piece)));
      std::span<U> sum = result.add_term(0);
      accumulate(piece, weight, sum);
    }
    return std::move(result).finish();
  }

 private:
  struct storage {
    std::size_t size;
    std::size_t order;
    std::vector<real_type> starts{};
    std::vector<std::size_t> first_terms{};
    std::vector<std::size_t> functions{};
    std::vector<T> coefficients{};
  };

  explicit basis(storage&& data) : data_{std::make_shared<const storage>(std::move(data))} {}

  std::shared_ptr<const storage> data_;
};

/// Makes a basis piece by piece, in order of time. The first piece starts at or before 0.
template <scalar T>
class basis<T>::builder {
 public:
  builder(std::size_t size, std::size_t order, std::size_t expected_pieces = 1) : data_{size, order} {
    if (order < 1 || order > max_degree + 1) {
      detail::fail("basis", "degree must be from 0 to ", max_degree, ", got ", static_cast<long long>(order) - 1);
    }
    data_.starts.reserve(expected_pieces);
    data_.first_terms.reserve(expected_pieces + 1);
    data_.functions.reserve(expected_pieces);
    data_.coefficients.reserve(expected_pieces * order);
  }

  void add_piece(const real_type& start) {
    data_.starts.push_back(start);
    data_.first_terms.push_back(data_.functions.size());
  }

  /// The coefficients of `function` on the latest piece: zeros, to be filled in before the next call.
  std::span<T> add_term(std::size_t function) {
    data_.functions.push_back(function);
    data_.coefficients.resize(data_.coefficients.size() + data_.order, detail::as<T>(0));
    return std::span{data_.coefficients}.last(data_.order);
  }

  [[nodiscard]] basis finish() && {
    data_.first_terms.push_back(data_.functions.size());
    return basis{std::move(data_)};
  }

 private:
  storage data_;
};

}  // namespace jointhaz
