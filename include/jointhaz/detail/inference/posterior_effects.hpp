// The posterior of each subject's random effects, gathered from a plan's blocks.
#pragma once

#include "jointhaz/detail/likelihood/likelihood_plan.hpp"
#include "jointhaz/inference/random_effects.hpp"

namespace jointhaz::detail {

/// A subject whose event lies in a window has a mixture of the posteriors at its nodes, and the mean of their modes.
[[nodiscard]] inline random_effects posterior_effects(const char* who, likelihood_plan& plan,
                                                      const model_point& point) {
  const list<Index>& coefficients = point.design.effect_coefficients;
  const Index size = plan.runner.data.people.size();
  const Index q = coefficients.size();
  random_effects out{zeros(size, q), zeros(size, q), zeros(size, q * q)};
  list<double> masses{size, 0.0};
  const auto add = [&](const evaluated_block& done) {
    if (done.integrals[0]->is_entry) return;
    list<coefficient_posterior> effects;
    for (const Index k : coefficients) effects.push_back(done.work.posterior_of(k));
    for (Index k = 0; k < q * q; ++k) {
      const by_lane<double> covariance = done.work.covariance_of(coefficients[k / q], coefficients[k % q]);
      done.for_each_lane([&](std::size_t lane, const effects_integral& one) {
        out.covariance(one.row, k) += one.weight * covariance[lane];
      });
    }
    // West's update of a weighted mean and spread.
    done.for_each_lane([&](std::size_t lane, const effects_integral& one) {
      const double before = std::exchange(masses[one.row], masses[one.row] + one.weight);
      const double share = one.weight / masses[one.row];
      const auto gap = [&](Index i) { return effects[i].mean[lane] - out.mean(one.row, i); };
      for (Index k = 0; k < q * q && before > 0; ++k)
        out.covariance(one.row, k) += before * share * gap(k / q) * gap(k % q);
      for (Index i = 0; i < q; ++i) {
        out.mean(one.row, i) += share * gap(i);
        out.mode(one.row, i) += one.weight * effects[i].mode[lane];
      }
    });
  };
  integration_rule rule = plan.runner.rule;
  rule.is_for_moments = true;
  plan.evaluate_afresh(point, rule, derivatives::first, add);
  plan.require_values(who, true);
  return out;
}

}  // namespace jointhaz::detail
