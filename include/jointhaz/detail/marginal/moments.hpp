// The posterior means from which the score and the information follow, in the grid's coordinates x.
#pragma once

#include <algorithm>
#include <array>

#include "jointhaz/detail/marginal/integrand.hpp"

namespace jointhaz::detail {

/// The products of up to four coordinates, in order of degree. The first is 1, and the next are the coordinates.
class monomial_table {
 public:
  static constexpr Index max_degree = 4;

  struct monomial {
    Index parent = 0;  // It is this one
    Index last = 0;    // times this coordinate, its highest.
    std::array<std::size_t, max_dimensions> exponents{};
    std::array<Index, max_dimensions + 1> times{};  // It times 1, and times each coordinate.
  };

  /// An integrand with more dimensions than a grid takes is sampled, and never reads its table.
  [[nodiscard]] static const monomial_table& of(Index dimensions) {
    static const std::array tables{monomial_table{0}, monomial_table{1}, monomial_table{2}, monomial_table{3},
                                   monomial_table{4}};
    static_assert(tables.size() == max_dimensions + 1);
    return tables.at(static_cast<std::size_t>(std::min(dimensions, max_dimensions)));
  }

  [[nodiscard]] Index count_up_to(Index degree) const { return degree < 0 ? 0 : counts_[degree]; }
  [[nodiscard]] const monomial& operator[](Index k) const { return all_[k]; }

  /// `factor` is 0 for the constant, and otherwise one more than a coordinate.
  [[nodiscard]] Index product(Index of, Index factor) const { return all_[of].times[static_cast<std::size_t>(factor)]; }

 private:
  [[gnu::cold]] explicit monomial_table(Index dimensions) : all_{1}, counts_{1, 1} {
    for (Index degree = 1; degree <= max_degree; ++degree) {
      const Index first = count_up_to(degree - 2);
      const Index end = all_.size();
      for (Index k = first; k < end; ++k) {
        for (Index d = all_[k].last; d < dimensions; ++d) {
          all_[k].times.at(static_cast<std::size_t>(d) + 1) = all_.size();
          all_.push_back({k, d, all_[k].exponents, {all_.size()}});
          ++all_.back().exponents.at(static_cast<std::size_t>(d));
        }
      }
      for (Index k = first; k < end; ++k) {
        for (Index d = 0; d < all_[k].last; ++d) {
          all_[k].times.at(static_cast<std::size_t>(d) + 1) = product(product(all_[k].parent, d + 1), all_[k].last + 1);
        }
      }
      counts_.push_back(all_.size());
    }
  }

  list<monomial> all_;
  list<Index> counts_;
};

/// The means of each monomial: alone, times each g_k, and times each g_k g_l + h_kl, where g and h are the first and
/// second derivatives of the terms in the predictors. The degrees are as high as the derivatives wanted need.
class posterior_moments {
 public:
  explicit posterior_moments(const integrand_shape& shape)
      : monomials{monomial_table::of(shape.dimensions)}, predictors_{shape.predictors} {}

  void clear(derivatives wanted) {
    const bool second = wanted == derivatives::second;
    const Index lower_degree = wanted == derivatives::first ? 2 : 1;
    const Index degree = second ? monomial_table::max_degree : lower_degree;
    plain_size_ = monomials.count_up_to(degree);
    gradient_size_ = wanted == derivatives::none ? 0 : monomials.count_up_to(degree - 1);
    pair_size_ = second ? monomials.count_up_to(2) : 0;
    used_ = pair_start() + packed(predictors_, 0) * pair_size_;
    if (sums_.size() < used_) sums_.resize(used_);
    fill(all(), 0);
  }

  [[nodiscard]] slice<block> all() { return sums_.all().part(0, used_); }
  [[nodiscard]] slice<block> plain() { return all().part(0, plain_size_); }
  [[nodiscard]] slice<block> with_gradient(Index k) {
    return all().part(plain_size_ + k * gradient_size_, gradient_size_);
  }
  [[nodiscard]] slice<block> with_pair(Index k, Index l) {
    return all().part(pair_start() + packed(k, l) * pair_size_, pair_size_);
  }

  /// The mean of a monomial times two of (1, x, g), each given by its position in that list.
  [[nodiscard]] const block& mean(Index first, Index second, Index monomial = 0) const {
    const Index first_gradient = monomials.count_up_to(1);
    const Index high = std::max(first, second) - first_gradient;
    const Index low = std::min(first, second);
    if (low >= first_gradient) return sums_[pair_start() + packed(high, low - first_gradient) * pair_size_ + monomial];
    monomial = monomials.product(monomial, low);
    if (high >= 0) return sums_[plain_size_ + high * gradient_size_ + monomial];
    return sums_[monomials.product(monomial, high + first_gradient)];
  }

  const monomial_table& monomials;

 private:
  [[nodiscard]] Index pair_start() const { return plain_size_ + predictors_ * gradient_size_; }

  Index predictors_;
  Index plain_size_ = 0;
  Index gradient_size_ = 0;
  Index pair_size_ = 0;
  Index used_ = 0;
  block_vector sums_;
};

}  // namespace jointhaz::detail
