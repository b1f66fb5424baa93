// Survival beyond a landmark by sampling, with its error controlled. docs/derivations.md has the method, under
// "Sampled predictions".
#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <utility>

#include "jointhaz/detail/predict/predictor.hpp"

namespace jointhaz::detail {

/// It refers to the predictor.
class sampled_survival {
 public:
  /// Each item is an integral censored at a horizon. A subject's items are adjacent.
  sampled_survival(predictor& source, slice<const effects_integral> items) : source_{source} {
    for (const effects_integral& item : items) {
      if (integrals_.empty() || integrals_.back().row != item.row) add_integral(item.row, source.landmark(item.row));
      const Index landmark =
          ratios_.empty() || ratios_.back().row != item.row ? integrals_.size() - 1 : ratios_.back().denominator;
      ratios_.push_back({item.row, integrals_.size(), landmark, item.rule.needs_panels});
      add_integral(item.row, item.time.at);
    }
    set_proposals();
    estimates_ = sample_to_tolerance(get_problem());
  }
  sampled_survival(const sampled_survival&) = delete;

  [[nodiscard]] double get_survival(Index item) const { return estimates_[item].means[0]; }

  /// A column for each item: the change in its log-survival for one standard error along each column of the root.
  [[nodiscard]] MatrixXd get_sensitivities() {
    // The scores' control variates assume the proposal that the sampler chooses.
    list<effects_integral> integrals = integrals_;
    for (effects_integral& integral : integrals) integral.rule.proposal = nullptr;
    const MatrixXd changes = source_.evaluate(integrals, source_.runner.get_sampled_rule(4 * get_initial_nodes(), 0),
                                              integrals.size(), true);
    MatrixXd sensitivities(changes.rows(), ratios_.size());
    for (Index item = 0; item < ratios_.size(); ++item) {
      sensitivities.col(item) = changes.col(ratios_[item].numerator) - changes.col(ratios_[item].denominator);
      if (is_near_discontinuous(item) && get_survival(item) > 0) sensitivities.col(item) = get_differences(item);
    }
    return sensitivities;
  }

 private:
  using row_major_matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  /// An item's two integrals, as indices in integrals_.
  struct integral_ratio {
    Index row;
    Index numerator;
    Index denominator;
    bool needed_panels;  // When quadrature was tried.
  };

  void add_integral(Index row, double t) {
    integrals_.push_back(source_.surviving(row, t, integrals_.size()));
    integrals_.back().stream = source_.get_stream(row);
  }

  [[nodiscard]] Index get_initial_nodes() const { return source_.is_in_large_group() ? 256 : 1024; }

  /// At a far horizon the mode lies against a near-discontinuity, whose curvature says nothing of the tail on the other
  /// side. That tail is bounded by the posterior at the landmark, so a fraction of its covariance is added.
  void set_proposals() {
    constexpr double added_fraction = 0.04;
    const Index size = source_.data.design->shape.dimensions;
    proposals_.resize(integrals_.size());
    for (Index k = 0; k < integrals_.size(); ++k) integrals_[k].rule.proposal = &proposals_[k];
    source_.evaluate(integrals_, source_.runner.get_sampled_rule(quasi_monte_carlo::min_nodes, 0), 0, false);
    MatrixXd added;
    for (Index k = 0; k < integrals_.size(); ++k) {
      Eigen::Map<row_major_matrix> factor{proposals_[k].factor.data(), size, size};
      const MatrixXd covariance = times_transpose(factor);
      if (k == 0 || integrals_[k].row != integrals_[k - 1].row) added = added_fraction * covariance;
      const Eigen::LLT<MatrixXd> cholesky{covariance + added};
      if (cholesky.info() == Eigen::Success) factor = cholesky.matrixL();
    }
  }

  [[nodiscard]] sampling_problem get_problem() {
    const double tolerance = sampled_prediction_tolerance * source_.error_allowance;
    return {.item_count = ratios_.size(),
            .initial_nodes = get_initial_nodes(),
            .evaluate = [this](slice<const Index> items, Index nodes,
                               std::uint64_t seed) { return sample_ratios(source_.point, items, nodes, seed); },
            .get_tolerances = [tolerance](const VectorXd& /*means*/) { return VectorXd::Constant(1, tolerance); },
            .describe =
                [this](Index item) {
                  return concatenate("survival to ", integrals_[ratios_[item].numerator].time.at, " (",
                                     label(source_.data.people, ratios_[item].row), ")");
                }};
  }

  /// One replicate. A numerator and its denominator have the same points.
  [[nodiscard]] MatrixXd sample_ratios(const model_point& point, slice<const Index> items, Index nodes,
                                       std::uint64_t seed) {
    integral_order order;
    for (const Index item : items) {
      if (order.empty() || order.back()->row != ratios_[item].row)
        order.push_back(&integrals_[ratios_[item].denominator]);
      order.push_back(&integrals_[ratios_[item].numerator]);
    }
    source_.runner.set_point(point);
    source_.runner.sweep(order, grouping::by_subject, source_.runner.get_sampled_rule(nodes, seed), derivatives::none);
    MatrixXd values(1, items.size());
    for (Index k = 0; k < items.size(); ++k) {
      const effects_integral& numerator = integrals_[ratios_[items[k]].numerator];
      const effects_integral& denominator = integrals_[ratios_[items[k]].denominator];
      source_.runner.require_values(predictor::who, {&numerator, 1});
      source_.require_possible_landmark(denominator);
      values(0, k) = std::exp(numerator.log_value - denominator.log_value);
    }
    return values;
  }

  /// The steepness leaves out curved links, for which the failure of quadrature is the only sign.
  [[nodiscard]] bool is_near_discontinuous(Index item) const {
    constexpr double max_steepness = 30;  // Of the log-hazard at the horizon, per standard deviation.
    const integral_ratio& ratio = ratios_[item];
    const list<cause_design>& causes = source_.data.design->causes;
    const auto has_curved_link = [](const cause_design& cause) { return !cause.curved_links.empty(); };
    return proposals_[ratio.numerator].steepness > max_steepness ||
           (ratio.needed_panels && std::any_of(causes.begin(), causes.end(), has_curved_link));
  }

  /// The step is long, since the sampling error of a discontinuous integrand does not cancel in a difference.
  [[nodiscard]] VectorXd get_differences(Index item) {
    constexpr double step = 0.25;  // In standard errors.
    constexpr Index max_nodes = 16384;
    const Index nodes = std::min(estimates_[item].nodes, max_nodes);
    return source_.get_central_differences(step, [&](const model_point& point) {
      return sample_ratios(point, {&item, 1}, nodes, 0)(0, 0) / get_survival(item);
    });
  }

  predictor& source_;
  list<effects_integral> integrals_;  // For each subject, at the landmark and then at the horizons.
  list<sampling_proposal> proposals_;
  list<integral_ratio> ratios_;
  list<sampled_estimate> estimates_;
};

}  // namespace jointhaz::detail
