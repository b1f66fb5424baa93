// A cohort's conditional log-likelihood.
#pragma once

#include <Eigen/Core>
#include <array>

#include "jointhaz/cohort/block_evaluator.hpp"
#include "jointhaz/core/threads.hpp"

namespace jointhaz {
namespace detail {

/// Rows for each segment when they are taken one at a time.
inline constexpr Eigen::Index scalar_grain = 32;

/// The sum of the weighted log-contributions, which also go to `each` unless it is null.
template <cohort_model M, scalar R>
[[nodiscard]] R sum_contributions(const char* who, const M& model, const cohort& data, threads team, R* each) {
  require_same_size(who, model, data);
  const segments parts{data.size(), vectorised_model<M> ? cohort_grain : scalar_grain};
  std::array<R, segments::max_count> sums;
  // Reverse-mode numbers record onto one tape, which threads cannot share.
  for_each_segment(parts.count(), dual<R> && !shows_partials<R> ? threads{} : team, [&](Eigen::Index segment) {
    R& sum = nth(sums, segment);
    if constexpr (vectorised_model<M>) {
      block_evaluator<M, depth::value> evaluator{model, data};
      sum = evaluator.run([&] {
        block total = 0.0;
        for (Eigen::Index first = parts.begin(segment); first < parts.end(segment); first += lanes) {
          const block values = evaluator.evaluate(first);
          total += values;
          if (each != nullptr) store(values, each, first, data.size());
        }
        return sum_of(total);
      });
    } else {
      sum = as<R>(0);
      for (Eigen::Index row = parts.begin(segment); row < parts.end(segment); ++row) {
        const R value = row_contribution(model, data, row);
        sum += value;
        if (each != nullptr) each[row] = value;
      }
    }
  });
  auto total = as<R>(0);
  for (Eigen::Index segment = 0; segment < parts.count(); ++segment) total += nth(sums, segment);
  if (is_nan(total)) fail(who, "the contributions overflow in opposite directions");
  return total;
}

}  // namespace detail

/// The sum over subjects of weight times log_contribution, conditional on their markers.
template <cohort_model M>
[[nodiscard]] promote_t<scalar_of<M>, double> log_likelihood(const M& model, const cohort& data, threads team = {}) {
  return detail::sum_contributions<M, promote_t<scalar_of<M>, double>>("log_likelihood", model, data, team, nullptr);
}

/// The terms of that sum, in the cohort's order.
template <cohort_model M>
[[nodiscard]] auto log_contributions(const M& model, const cohort& data, threads team = {}) {
  Eigen::Array<promote_t<scalar_of<M>, double>, Eigen::Dynamic, 1> each(data.size());
  static_cast<void>(detail::sum_contributions("log_contributions", model, data, team, each.data()));
  return each;
}

}  // namespace jointhaz
