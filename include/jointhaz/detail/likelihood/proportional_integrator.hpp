// The cumulative hazard where nothing but a baseline of the user's changes with time: H = exp(level) H0(from, to).
#pragma once

#include "jointhaz/detail/likelihood/cumulative_hazard.hpp"
#include "jointhaz/detail/likelihood/custom_baseline.hpp"
#include "jointhaz/detail/simd/elementary.hpp"

namespace jointhaz::detail {

/// Its predictors are the level, and then the baseline's parameters. It refers to the baseline.
class proportional_integrator final : public hazard_integrator {
 public:
  [[nodiscard]] static bool covers(const cause_design& cause, const custom_baseline& baseline) {
    return baseline.has_closed_form() && cause.curved_links.empty() && cause.functions.size() == 1;
  }

  explicit proportional_integrator(const custom_baseline& baseline) : baseline_{baseline} {}

  void set_shape(double /*rho*/, double /*log_unit*/) override {}
  void start_block(double /*tolerance*/) override { known_.clear(); }

  void integrate(slice<const block> predictors, const lane_range& range, derivatives wanted,
                 predictor_sums& out) override {
    constexpr double largest_exponent = 600;
    const block_vector& of_log = logarithm_over(range);
    const block exponent = predictors[0] + of_log[0];
    const block total = select(exponent < -largest_exponent, 0.0, floored_exp(smaller(exponent, largest_exponent)));
    out.total = select(exponent > largest_exponent, infinity<double>(), total);
    if (wanted == derivatives::none) return;

    const Index shapes = predictors.size() - 1;
    const auto slope = [&](Index k) { return k == 0 ? block{1.0} : of_log[k]; };
    for (Index k = 0; k <= shapes; ++k) {
      out.gradient[k] = total * slope(k);
      if (order_for(wanted) < 2) continue;
      for (Index l = 0; l <= k; ++l) {
        const block own = l == 0 ? 0.0 : of_log[1 + shapes + packed(k - 1, l - 1)];
        out.curvature[packed(k, l)] = total * multiply_add(slope(k), slope(l), own);
      }
    }
  }

 private:
  struct known_range {
    block from;
    block to;
    block stratum;
    block_vector of_log{};
  };

  /// log H0 and its derivatives. They serve every node of the random effects.
  [[nodiscard]] const block_vector& logarithm_over(const lane_range& range) {
    const block from = range.from.all_zero() ? 0.0 : range.from.value();
    const block to = range.to.value();
    const auto is_same = [](const block& x, const block& y) { return all((x <= y) & (y <= x)); };
    for (const known_range& one : known_) {
      if (is_same(one.from, from) && is_same(one.to, to) && is_same(one.stratum, range.stratum)) return one.of_log;
    }
    known_range& one = known_.emplace_back(known_range{from, to, range.stratum});
    baseline_.integrate(from, to, range.stratum, one.of_log);
    return one.of_log;
  }

  const custom_baseline& baseline_;
  list<known_range> known_;
};

}  // namespace jointhaz::detail
