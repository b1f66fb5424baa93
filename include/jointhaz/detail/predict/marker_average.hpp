// The posterior means of functions of a marker's linear predictor, for a marker that is not absorbed.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/formula/log_domain_curve.hpp"
#include "jointhaz/detail/predict/posterior_nodes.hpp"
#include "jointhaz/detail/predict/predictor.hpp"

namespace jointhaz::detail {

using eta_function = std::function<double(double)>;

struct averaged_function {
  eta_function evaluate;
  double tolerance = sampled_prediction_tolerance;  // If its mean is sampled: absolute up to 1, and relative above.
};

/// For error messages.
[[nodiscard]] inline std::string describe_marker(const predictor& from, Index marker) {
  const std::string& name = from.data.design->markers[marker].model.name;
  return name.empty() ? "the marker" : concatenate("marker \"", name, "\"");
}

inline double require_no_overflow(double value, const predictor& from, Index marker, Index row, double t) {
  if (is_finite(value)) return value;
  fail(predictor::who, "the average of ", describe_marker(from, marker), is_nan(value) ? " is undefined or" : "",
       " overflows at time = ", t, " (", label(from.data.people, row), ")");
}

/// Results have a row for each function, and a column for each time. It refers to its arguments.
class marker_average {
 public:
  marker_average(const predictor& from, Index marker, const std::vector<double>& times,
                 const std::vector<averaged_function>& functions)
      : from_{from},
        marker_index_{marker},
        marker_{from.data.design->markers[marker]},
        of_marker_{from.data.functions_of(marker)},
        times_{times},
        functions_{functions},
        nodes_{from.data, {marker_.curve ? tail_coverage{}.min_log_weight : min_log_weight, true}} {
    for (const double t : times_) require_finite_non_negative(predictor::who, "times", t);
    if (!marker_.curve) return;
    curve_.emplace(*marker_.curve->formula);
    log_domain_curve_.emplace(*marker_.curve->formula);
  }

  /// At the estimates: by a grid if two orders agree within max_grid_size nodes, and otherwise by sampling.
  /// @throws convergence_error if sampling does not reach the tolerance either.
  [[nodiscard]] MatrixXd get_means(Index row) {
    condition(from_.point, row);
    if (from_.has_explicit_sampling()) return apply_rule(coarse_rule_ = from_.runner.rule, row);
    if (nodes_.allows_grid()) {
      coarse_rule_ = {.fixed = &ladder_rule(first_order_index)};
      if (std::optional<MatrixXd> means = integrate_on_grid(row)) return *std::move(means);
    }
    coarse_rule_ = {.nodes = coarse_node_count};
    return sample_means(row);
  }

  /// By a small fixed rule, of the kind that get_means last used. That is enough for the difference between two points,
  /// of which a band needs many.
  [[nodiscard]] MatrixXd get_coarse_means(const model_point& point, Index row) {
    condition(point, row);
    return apply_rule(coarse_rule_, row);
  }

 private:
  static constexpr std::size_t first_order_index = 3;
  static constexpr double max_grid_size = 1e6;
  static constexpr double agreement = 1e-6;  // Of two orders, relative to 1 plus the mean.
  static constexpr Index coarse_node_count = 8192;
  static constexpr double min_log_weight = -400;  // An expected count can be huge at a far node.

  void condition(const model_point& point, Index row) {
    if (nodes_.condition_on(point, from_.surviving(row, from_.landmark(row), row))) return;
    fail<convergence_error>(predictor::who, "the data are impossible at these parameters (",
                            label(from_.data.people, row), ")");
  }

  [[nodiscard]] std::optional<MatrixXd> integrate_on_grid(Index row) {
    const auto agree = [](double a, double b) { return std::abs(a - b) <= agreement * (1 + std::abs(a)); };
    MatrixXd means = apply_rule(coarse_rule_, row);
    for (std::size_t index = first_order_index + 1;
         index < hermite_ladder.size() && std::pow(hermite_ladder[index], nodes_.dimensions()) <= max_grid_size;
         ++index) {
      const MatrixXd last = std::exchange(means, apply_rule({.fixed = &ladder_rule(index)}, row));
      if (std::equal(last.data(), last.data() + last.size(), means.data(), agree)) return means;
    }
    return std::nullopt;
  }

  [[nodiscard]] MatrixXd sample_means(Index row) {
    const Index function_count = std::ssize(functions_);
    const auto evaluate = [&](slice<const Index> /*items*/, Index nodes, std::uint64_t seed) {
      return MatrixXd{apply_rule({.nodes = nodes, .seed = seed}, row).reshaped()};
    };
    const auto get_tolerances = [&](VectorXd means) {
      for (Index i = 0; i < means.size(); ++i)
        means[i] = nth(functions_, i % function_count).tolerance * std::max(std::abs(means[i]), 1.0);
      return means;
    };
    const auto describe = [&](Index /*item*/) {
      return concatenate("the average of ", describe_marker(from_, marker_index_),
                         " up to time = ", *std::max_element(times_.begin(), times_.end()), " (",
                         label(from_.data.people, row), ")");
    };
    return sample_to_tolerance({.evaluate = evaluate, .get_tolerances = get_tolerances, .describe = describe})[0]
        .means.reshaped(function_count, std::ssize(times_));
  }

  /// Only the lanes with a positive weight need have a value.
  [[nodiscard]] block get_eta(Index row, double t, slice<const block> coefficients, const block& weights) {
    block eta = 0.0;
    of_marker_.for_each_value(row, t, none, [&](Index k, double f) { eta += f * coefficients[k]; });
    if (!curve_ || !log_domain_curve_) return eta;
    curve_->evaluate(t, 0);
    block value = curve_->value();
    for (Index lane = 0; lane < lanes; ++lane) {
      if (!is_finite(value[lane]) && weights[lane] > 0)
        value[lane] = log_domain_curve_->evaluate(coefficients.from(marker_.curve->first), lane, t);
    }
    return eta + value;
  }

  [[nodiscard]] MatrixXd apply_rule(const integration_rule& rule, Index row) {
    MatrixXd sums = zeros(std::ssize(functions_), std::ssize(times_));
    double total_weight = 0;
    nodes_.for_each_block(rule, [&](slice<const block> predictors, const block& weights) {
      const slice<const block> coefficients = predictors.from(marker_.predictors.first);
      if (curve_) curve_->set_inputs(coefficients.from(marker_.curve->first));
      total_weight += sum_of(weights);
      for (Index j = 0; j < sums.cols(); ++j) {
        const block eta = get_eta(row, nth(times_, j), coefficients, weights);
        for (Index lane = 0; lane < lanes; ++lane) {
          for (Index k = 0; k < sums.rows() && weights[lane] > 0; ++k)
            sums(k, j) += weights[lane] * nth(functions_, k).evaluate(eta[lane]);
        }
      }
    });
    for (Index j = 0; j < sums.cols(); ++j) {
      for (double& sum : sums.col(j))
        sum = require_no_overflow(sum / total_weight, from_, marker_index_, row, nth(times_, j));
    }
    return sums;
  }

  const predictor& from_;
  Index marker_index_;
  const marker_design& marker_;
  marker_functions of_marker_;
  const std::vector<double>& times_;
  const std::vector<averaged_function>& functions_;
  posterior_nodes nodes_;
  std::optional<lane_curve> curve_;
  std::optional<log_domain_curve> log_domain_curve_;
  integration_rule coarse_rule_;
};

}  // namespace jointhaz::detail
