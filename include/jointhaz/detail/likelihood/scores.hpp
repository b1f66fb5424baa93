// The gradient of each integral's logarithm: the posterior mean of the complete-data score, by Fisher's identity.
#pragma once

#include "jointhaz/detail/likelihood/score_factors.hpp"

namespace jointhaz::detail {

class block_scores {
 public:
  /// The score of a local value is the sum of its products, and for log sigma a constant too.
  struct product {
    Index left;
    Index right;
  };

  explicit block_scores(const subject_block& block)
      : factors{block},
        products{block.design.locals()},
        block_{block},
        design_{block.design},
        local_{design_.locals()} {
    for (const parameter& one : design_.parameters) {
      list<product>& own = products[design_.local(one)];
      if (own.empty()) own = products_of(one);
    }
  }

  void update(derivatives wanted) {
    for (Index k = 0; k < design_.factor.size; ++k) {
      const auto [effect, j] = block_.point->in.factor[k];
      products[design_.local(local_kind::factor, k)][0] = {factors.total_slope(design_.effect_coefficients[effect]),
                                                           score_factors::normal(j)};
    }
    factors.update(wanted);
    for (Index k = 0; k < local_.size(); ++k) {
      local_[k] = 0.0;
      for (const product& one : products[k]) local_[k] += factors.moment(one.left, one.right);
    }
    const slice<block> errors = local_.all().part(design_.local(local_kind::error, 0), design_.error_parameters());
    if (block_.correlated) return set_correlated_scores(errors);
    for (Index k = 0; k < design_.markers.size(); ++k) errors[k] += squares_at_mode(k) - block_.visits.counts[k];
  }

  [[nodiscard]] const block& of_local(Index k) const { return local_[k]; }

  [[nodiscard]] block of_parameter(Index k) const {
    const parameter& one = design_.parameters[k];
    const block& score = local_[design_.local(one)];
    return one.covariate == none ? score : score * block_.covariates()[one.covariate];
  }

  score_factors factors;
  list<list<product>> products;  // Empty for a local value that no parameter adds to, and for correlated errors.

 private:
  [[nodiscard]] list<product> products_of(const parameter& one) const {
    if (one.kind == local_kind::predictor) return {1, {factors.hazard_slope(one.index), score_factors::one}};
    if (one.kind == local_kind::coefficient) return {1, {factors.total_slope(one.index), score_factors::one}};
    if (one.kind == local_kind::factor) return {1, product{}};  // `update` sets it, since it follows U's pivots.
    list<product> all;
    if (one.kind == local_kind::association) {
      for (Index k = 0; k < design_.links.size(); ++k) {
        if (design_.links[k].association != one.index) continue;
        all.push_back({factors.hazard_slope(design_.links[k].predictor), factors.link_value(k)});
      }
    }
    if (one.kind == local_kind::error && design_.error_correlations.size == 0) {
      const index_range effects = design_.markers[one.index].effects;
      for (const Index i : design_.effect_coefficients.all().part(effects.first, effects.size)) {
        all.push_back({factors.residual_slope(i), factors.deviation(i)});
      }
    }
    return all;
  }

  /// A marker's sum of squared residuals, over sigma^2.
  [[nodiscard]] block squares_at_mode(Index marker) const {
    const index_range own = design_.markers[marker].coefficients;
    block squares = block_.visits.squares[marker];
    for (Index i = own.first; i < own.end(); ++i) {
      squares -= factors.at_mode()[i] * (block_.visits.slope[i] + factors.visit_slopes()[i]);
    }
    return squares;
  }

  [[gnu::cold]] void set_correlated_scores(slice<block> errors) const {
    block_vector mean{design_.coefficients};
    block_matrix covariance{mean.size(), mean.size()};
    for (Index i = 0; i < mean.size(); ++i) {
      mean[i] = block_.mean_coefficients()[i] + factors.at_mode()[i] + factors.mean(factors.deviation(i));
      for (Index j = 0; j <= i; ++j) covariance(i, j) = covariance(j, i) = factors.coefficient_covariance(i, j);
    }
    block_.correlated->set_scores(block_.in_lane, mean, covariance, errors);
  }

  const subject_block& block_;
  const joint_design& design_;
  block_vector local_;
};

}  // namespace jointhaz::detail
