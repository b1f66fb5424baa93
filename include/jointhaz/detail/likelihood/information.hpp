// The observed information, by Louis's identity: the second derivative of an integral's logarithm is the posterior
// covariance of the complete-data scores, plus the posterior mean of their derivatives.
// docs/derivations.md derives each part, under "Information".
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "jointhaz/detail/likelihood/scores.hpp"

namespace jointhaz::detail {

/// It leaves out the parameters of correlated errors. A sampler must hold its normal moments.
class block_information {
 public:
  block_information(const subject_block& block, const block_scores& scores)
      : block_{block},
        design_{block.design},
        scores_{scores},
        factors_{scores.factors},
        parameters_of_{design_.locals()},
        table_{packed(factors_.size(), 0)},
        expansions_{design_.locals()},
        places_{factors_.features() * factors_.plain_features()} {
    for (Index k = 0; k < design_.size(); ++k) parameters_of_[design_.local(design_.parameters[k])].push_back(k);
  }

  /// Adds the lanes that count, times their weights, to the upper triangle. The scores must be up to date.
  void add(const lane_mask& counts, const block& weights, MatrixXd& information) {
    counts_ = counts;
    weights_ = weights;
    information_ = &information;
    set_table();
    used_.clear();
    std::fill(places_.begin(), places_.end(), none);
    if (block_.integrator.sampler) {
      set_normal_kernel();
    } else {
      set_kernel();
    }
    for (Index a = 0; a < design_.locals(); ++a) {
      if (scores_.products[a].empty()) continue;
      fill(mapped_, 0);
      for (const weighted_product& one : expansions_[a]) add_multiple(mapped_, one.weight, kernel_.row(one.place));
      for (Index b = 0; b <= a; ++b) {
        if (!scores_.products[b].empty()) add_pair(a, b, covariance(a, b));
      }
    }
    add_association_terms();
    if (!block_.correlated) add_sigma_terms();
  }

 private:
  /// A feature times one of (1, x).
  struct feature_product {
    Index feature;
    Index plain;
  };

  struct weighted_product {
    Index place;  // Among those that some score uses.
    block weight;
  };

  [[nodiscard]] const block& moment(Index a, Index b) const { return table_[packed(a, b)]; }

  /// The moment of two slopes includes the derivative of one in the other's direction. The moments have that of the
  /// hazards, and this adds that of the visits.
  void set_table() {
    for (Index a = 0; a < factors_.size(); ++a) {
      for (Index b = 0; b <= a; ++b) table_[packed(a, b)] = factors_.moment(b, a);
    }
    for (Index i = 0; i < design_.coefficients; ++i) {
      for (Index j = block_.visits.coupled[i].first; j <= i; ++j) {
        table_[packed(factors_.total_slope(i), factors_.total_slope(j))] -= block_.visits.curvature(i, j);
      }
    }
  }

  /// The covariance of two such products, less what Isserlis's formula already gives from second moments.
  void set_kernel() {
    for (Index a = 0; a < design_.locals(); ++a) expand(a);
    const posterior_moments& moments = block_.integrator.moments;
    const auto second = [&](Index a, Index b) -> const block& { return factors_.feature_moment(a, b); };
    kernel_.reshape(used_.size(), used_.size());
    mapped_.resize(used_.size());
    for (Index i = 0; i < used_.size(); ++i) {
      const auto [k, a] = used_[i];
      for (Index j = 0; j <= i; ++j) {
        const auto [l, b] = used_[j];
        kernel_(i, j) = kernel_(j, i) = moments.mean(k, l, moments.monomials.product(a, b)) -
                                        second(k, a) * second(l, b) - second(k, l) * second(a, b) -
                                        second(k, b) * second(l, a);
      }
    }
  }

  /// Where the features are jointly normal, that remainder is -2 times the product of the four means.
  void set_normal_kernel() {
    kernel_.reshape(1, 1);
    kernel_(0, 0) = -2.0;
    mapped_.resize(1);
    for (Index a = 0; a < design_.locals(); ++a) {
      block means = 0.0;
      for (const block_scores::product& one : scores_.products[a])
        means += moment(one.left, score_factors::one) * moment(one.right, score_factors::one);
      expansions_[a] = {1, {0, means}};
    }
  }

  /// Writes a local value's score, without its noise, as a sum of such products.
  void expand(Index local) {
    const Index plain = factors_.plain_features();
    expansions_[local].clear();
    std::array<block, max_dimensions + 1> buffer;
    const slice<block> weights{buffer.data(), plain};
    for (Index k = 0; k < factors_.features(); ++k) {
      bool has_feature = false;
      for (const block_scores::product& one : scores_.products[local]) {
        if (is_zero(factors_.loading(one.left, k))) continue;
        if (!std::exchange(has_feature, true)) fill(weights, 0);
        add_multiple(weights, factors_.loading(one.left, k), {&factors_.loading(one.right, 0), plain});
      }
      if (!has_feature) continue;
      for (Index a = 0; a < plain; ++a) {
        if (is_zero(weights[a])) continue;
        Index& place = places_[k * plain + a];
        if (place == none) {
          place = used_.size();
          used_.push_back({k, a});
        }
        expansions_[local].push_back({place, weights[a]});
      }
    }
  }

  /// Of two local values' scores. `mapped_` must be the kernel times the first one's expansion.
  [[nodiscard]] block covariance(Index a, Index b) const {
    block sum = 0.0;
    for (const weighted_product& one : expansions_[b]) sum = multiply_add(one.weight, mapped_[one.place], sum);
    for (const block_scores::product& p : scores_.products[a]) {
      for (const block_scores::product& q : scores_.products[b]) {
        sum = multiply_add(moment(p.left, q.left), moment(p.right, q.right), sum);
        sum = multiply_add(moment(p.left, q.right), moment(p.right, q.left), sum);
      }
    }
    return sum;
  }

  /// Carries a second derivative in two local values to the parameters that add to them.
  [[gnu::noinline]] void add_pair(Index a, Index b, const block& second) {
    const auto times_covariate = [&](const block& x, Index k) {
      const Index covariate = design_.parameters[k].covariate;
      return covariate == none ? x : x * block_.covariates()[covariate];
    };
    const block weighted = select(counts_, weights_ * second, 0.0);
    for (const Index i : parameters_of_[a]) {
      const block partial = times_covariate(weighted, i);
      for (const Index j : parameters_of_[b]) {
        if (a == b && j > i) break;
        (*information_)(std::min(i, j), std::max(i, j)) -= sum_of(times_covariate(partial, j));
      }
    }
  }

  /// Calls visit(local, right-hand factor) for the mean and each entry of U that move a coefficient.
  template <class Visit>
  void for_each_mover(Index coefficient, const Visit& visit) const {
    visit(design_.local(local_kind::coefficient, coefficient), score_factors::one);
    for (Index k = design_.local(local_kind::factor, 0); k < design_.locals(); ++k) {
      const block_scores::product& one = scores_.products[k][0];
      if (one.left == factors_.total_slope(coefficient)) visit(k, one.right);
    }
  }

  /// A predictor is alpha times coefficients, so it has a second derivative in alpha and whatever moves them.
  void add_association_terms() {
    for (const linked_predictor& link : design_.links) {
      if (link.association == none) continue;
      for (const linked_predictor::entry& entry : link.entries) {
        for_each_mover(entry.coefficient, [&](Index local, Index right) {
          add_pair(design_.local(local_kind::association, link.association), local,
                   entry.weight * moment(factors_.hazard_slope(link.predictor), right));
        });
      }
    }
  }

  /// All of a marker's log-density but its constant is proportional to 1 / sigma^2.
  void add_sigma_terms() {
    for (Index k = 0; k < design_.markers.size(); ++k) {
      const Index sigma = design_.local(local_kind::error, k);
      add_pair(sigma, sigma, -2.0 * (scores_.of_local(sigma) + block_.visits.counts[k]));
      for (Index i = design_.markers[k].coefficients.first; i < design_.markers[k].coefficients.end(); ++i) {
        for_each_mover(i, [&](Index local, Index right) {
          const block minus_slope = moment(factors_.residual_slope(i), right) +
                                    factors_.visit_slopes()[i] * moment(score_factors::one, right);
          add_pair(sigma, local, 2.0 * minus_slope);
        });
      }
    }
  }

  const subject_block& block_;
  const joint_design& design_;
  const block_scores& scores_;
  const score_factors& factors_;
  list<list<Index>> parameters_of_;
  block_vector table_;  // The second moments of the factors, packed.
  list<list<weighted_product>> expansions_;
  list<Index> places_;
  list<feature_product> used_;
  block_matrix kernel_;
  block_vector mapped_;
  lane_mask counts_;
  block weights_;
  MatrixXd* information_ = nullptr;
};

}  // namespace jointhaz::detail
