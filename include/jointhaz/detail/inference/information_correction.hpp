// The information that steers a search under sampling.
#pragma once

#include <cmath>

#include "jointhaz/detail/inference/observed_information.hpp"

namespace jointhaz::detail {

/// The observed information costs a gradient for each parameter. What it adds to the normal approximation's changes
/// slowly, so that is measured now and then, and kept.
class information_correction {
 public:
  /// `found` has the approximation, and is corrected if that can be done.
  void apply(likelihood_plan& plan, const model_point& point, const integration_rule& rule, precision wanted,
             const VectorXd& units, evaluation& found) {
    const double moved = distance_to(point, units);
    const double max_move = point.design.shape.has_curve ? curve_stale_distance : stale_distance;
    const bool is_stale = moved > max_move || nodes_ < nodes_for_information(point.design, rule.nodes);
    close_steps_ = wanted == precision::close ? close_steps_ + 1 : 0;
    if (is_stale && (wanted == precision::full || close_steps_ > patience)) measure(plan, point, rule, found);
    if (distance_to(point, units) < useful_distance) add_multiple(found.information, 1, correction_);
  }

 private:
  static constexpr double stale_distance = 0.1;        // In standard errors. Those reported were measured within this.
  static constexpr double curve_stale_distance = 0.5;  // Under a curve, sampling error outweighs the change over this.
  static constexpr double useful_distance = 3;
  static constexpr int patience = 6;  // Close evaluations, after which the approximation is slowing the search.

  void measure(likelihood_plan& plan, const model_point& point, const integration_rule& rule, const evaluation& found) {
    correction_ = observed_ = sampled_information(plan, point, rule, found);
    add_multiple(correction_, -1, found.information);
    at_ = point.theta;
    factor_ = point.in.factor;
    nodes_ = nodes_for_information(point.design, rule.nodes);
    close_steps_ = 0;
  }

  /// From where it was measured. A flat direction has no standard error to speak of, so a move in units counts too.
  [[nodiscard]] double distance_to(const model_point& point, const VectorXd& units) const {
    constexpr double weight_of_units = 0.1;
    if (at_.size() == 0 || factor_ != point.in.factor) return infinity<double>();
    VectorXd move = point.theta;
    add_multiple(move, -1, at_);
    double distance = std::sqrt(std::abs(dot(move, product(observed_, move))));
    for (Index k = 0; k < move.size(); ++k)
      distance = std::max(distance, weight_of_units * std::abs(move[k]) / units[k]);
    return is_nan(distance) ? infinity<double>() : distance;
  }

  MatrixXd observed_;
  MatrixXd correction_;
  VectorXd at_;
  list<factor_entry> factor_;
  Index nodes_ = 0;
  int close_steps_ = 0;
};

}  // namespace jointhaz::detail
