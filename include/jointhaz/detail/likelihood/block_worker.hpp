// What the rest of the engine sees of the work on blocks of lanes.
//
// Nothing here depends on the width of the processor's vectors, so a worker may come from a file that was compiled for
// wider ones. Such a file's Eigen may allocate differently, so no matrix changes its owner across this interface.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "jointhaz/core/variates.hpp"
#include "jointhaz/detail/likelihood/effects_integral.hpp"
#include "jointhaz/detail/likelihood/model_point.hpp"
#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// A value for each lane of the widest block. A narrower one uses the first.
template <class Value>
using by_lane = std::array<Value, most_lanes>;

struct block_layout {
  /// Whether z is the effects themselves, whitened, even where fewer directions would do.
  bool takes_every_effect = false;
  /// Whether survival to each integral's `from` shapes the posterior, though it is not scored.
  bool conditions_on_start = false;
  /// Whether U has the effects in another order. Its first columns then move more than the levels.
  bool is_pivoted = false;
};

/// The posterior of one of the markers' coefficients. The mode and the mean are of its random effect.
struct coefficient_posterior {
  by_lane<double> fixed_part;
  by_lane<double> mode;
  by_lane<double> mean;
};

/// A cause's cumulative hazard: while the subject was known to be event-free, and over the window of their event.
struct hazard_run {
  by_lane<double> survived;
  by_lane<double> window;
};

/// Each thread needs its own. It refers to the study, and to the latest point.
class block_worker {
 public:
  block_worker() = default;
  block_worker(const block_worker&) = delete;
  block_worker& operator=(const block_worker&) = delete;
  virtual ~block_worker() = default;

  virtual void set_point(const model_point& point) = 0;

  /// Sets the log_value of each integral, but for any that the integrator leaves for a block of its own.
  virtual void integrate(slice<effects_integral* const> integrals, const integration_rule& rule,
                         derivatives wanted) = 0;

  /// Prepares what the functions below give. Sums leave out the lanes of weight 0, which may have no value.
  virtual void take_scores(const by_lane<double>& weights, derivatives wanted) = 0;

  virtual void add_gradient(VectorXd& gradient) const = 0;

  /// To the upper triangle.
  virtual void add_information(MatrixXd& information) = 0;

  /// In one parameter, before it is weighted.
  [[nodiscard]] virtual by_lane<double> score(Index parameter) const = 0;

  /// In the level of a cause's log-hazard.
  [[nodiscard]] virtual by_lane<double> level_score(Index cause) const = 0;

  [[nodiscard]] virtual coefficient_posterior posterior_of(Index coefficient) const = 0;
  [[nodiscard]] virtual by_lane<double> covariance_of(Index coefficient, Index other) const = 0;

  /// Draws the random effects from their posterior, with a stream for each integral.
  virtual void draw_effects(slice<variates> streams) = 0;

  /// At that draw.
  [[nodiscard]] virtual hazard_run drawn_hazard(Index cause) const = 0;

  Index point_number = 0;  // The caller's count of the points that it has set.
};

/// The workers of one width.
struct worker_kind {
  Index lanes;
  std::unique_ptr<block_worker> (*make)(const study&, const block_layout&);
};

/// What a visitor sees of one block.
struct evaluated_block {
  Index segment;
  slice<effects_integral* const> integrals;
  block_worker& work;
  by_lane<double> weights{};  // Of the lanes that hold a finished integral with a finite value, and 0 in the others.

  template <class Use>
  void for_each_lane(const Use& use) const {
    for (Index lane = 0; lane < integrals.size(); ++lane) {
      if (nth(weights, lane) != 0) use(static_cast<std::size_t>(lane), *integrals[lane]);
    }
  }

  /// Adds each integral's weighted score to the column that `place` numbers: its row, or its slot.
  void add_scores(MatrixXd& scores, Index effects_integral::* place) const {
    for (Index k = 0; k < scores.rows(); ++k) {
      const by_lane<double> score = work.score(k);
      for_each_lane(
          [&](std::size_t lane, const effects_integral& one) { scores(k, one.*place) += weights[lane] * score[lane]; });
    }
  }

  /// The same for the level of a cause's log-hazard, into an entry for each row. That score is a martingale residual.
  void add_level_scores(Index cause, double* by_row) const {
    const by_lane<double> score = work.level_score(cause);
    for_each_lane(
        [&](std::size_t lane, const effects_integral& one) { by_row[one.row] += weights[lane] * score[lane]; });
  }
};

using block_visitor = std::function<void(const evaluated_block&)>;

}  // namespace jointhaz::detail
