// WAIC, and leave-one-out by Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024).
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "jointhaz/data/case_weights.hpp"
#include "jointhaz/detail/likelihood/likelihood_plan.hpp"
#include "jointhaz/detail/posterior/records.hpp"
#include "jointhaz/detail/posterior/sample_statistics.hpp"

namespace jointhaz {
namespace detail {

/// The shape and scale of a generalised Pareto distribution, from rising values, by Zhang and Stephens (2009): the
/// posterior mean of -shape / scale over a grid. The shape is then shrunk towards 1/2 by ten values' worth.
[[nodiscard]] inline std::pair<double, double> fit_pareto(const VectorXd& x) {
  constexpr Index least_points = 30;
  constexpr double prior_values = 10;
  const auto count = static_cast<double>(x.size());
  const auto shape_at = [&](double ratio) {
    double sum = 0;
    for (Index k = 0; k < x.size(); ++k) sum += std::log1p(-ratio * x[k]);
    return sum / count;
  };
  const double quartile = x[std::lround(count / 4) - 1];
  VectorXd ratios(least_points + static_cast<Index>(std::sqrt(count)));
  VectorXd profile(ratios.size());
  const auto points = static_cast<double>(ratios.size());
  for (Index j = 0; j < ratios.size(); ++j) {
    ratios[j] = 1 / x[x.size() - 1] + (1 - std::sqrt(points / (static_cast<double>(j) + 0.5))) / (3 * quartile);
    const double shape = shape_at(ratios[j]);
    profile[j] = count * (std::log(-ratios[j] / shape) - shape - 1);
  }
  const double level = log_mean_exp(profile.data(), profile.size());
  double ratio = 0;
  for (Index j = 0; j < ratios.size(); ++j) ratio += ratios[j] * std::exp(profile[j] - level) / points;
  const double shape = shape_at(ratio);
  return {(count * shape + prior_values / 2) / (count + prior_values), -shape / ratio};
}

/// The largest log-weights give way to the quantiles of a Pareto tail. Returns its shape, or infinity if none fits.
inline double smooth_weights(VectorXd& logs) {
  constexpr Index least_tail = 5;
  const auto draws = static_cast<double>(logs.size());
  const auto tail = static_cast<Index>(std::ceil(std::min(draws / 5, 3 * std::sqrt(draws))));
  if (tail < least_tail) return infinity<double>();
  const list<Index> order = rising_order(logs.data(), logs.size());
  const Index first = logs.size() - tail;
  const double largest = logs[order.back()];
  const double cutoff = std::exp(logs[order[first - 1]] - largest);
  VectorXd excess(tail);
  for (Index k = 0; k < tail; ++k) excess[k] = std::exp(logs[order[first + k]] - largest) - cutoff;
  const auto [shape, scale] = fit_pareto(excess);
  if (!is_finite(shape)) return infinity<double>();
  for (Index k = 0; k < tail; ++k) {
    const double below = (static_cast<double>(k) + 0.5) / static_cast<double>(tail);
    const double weight = cutoff + scale * std::expm1(-shape * std::log1p(-below)) / shape;
    logs[order[first + k]] = largest + std::min(std::log(weight), 0.0);
  }
  return shape;
}

/// Sums the elpd over the subjects, each of whom counts `weights[row]` times. `logs` has a row for each draw.
/// get_elpd(row, values, fraction) is that of one copy, from its log-likelihood at each draw. `fraction` is the power
/// of its likelihood that leaving it out removes: 1, or the whole weight if that is less.
template <std::invocable<Index, const double*, double> GetElpd>
[[nodiscard]] predictive_accuracy sum_accuracy(const char* who, const MatrixXd& logs, const Eigen::ArrayXd& weights,
                                               const GetElpd& get_elpd) {
  const double total_weight = weights.sum();
  if (logs.rows() < 2 || total_weight < 2)
    fail(who, "it needs at least 2 draws and 2 subjects, got ", logs.rows(), " and ", total_weight);
  predictive_accuracy result;
  Eigen::ArrayXd of_copy(logs.cols());
  for (Index row = 0; row < logs.cols(); ++row) {
    for (Index draw = 0; draw < logs.rows(); ++draw) {
      const double value = column(logs, row)[draw];
      if (!is_finite(value))
        fail(who, "the log-likelihood must be finite, got ", value, " (draw ", draw, ", row ", row, ")");
    }
    of_copy[row] = get_elpd(row, column(logs, row), std::min(weights[row], 1.0));
    result.effective_parameters += weights[row] * (log_mean_exp(column(logs, row), logs.rows()) - of_copy[row]);
  }
  result.pointwise = weights * of_copy;
  result.elpd = result.pointwise.sum();
  const double variance = (weights * (of_copy - result.elpd / total_weight).square()).sum() / (total_weight - 1);
  result.standard_error = std::sqrt(total_weight * variance);
  return result;
}

[[nodiscard]] inline predictive_accuracy compute_waic(const MatrixXd& logs, const Eigen::ArrayXd& weights) {
  return sum_accuracy("waic", logs, weights, [&](Index /*row*/, const double* values, double fraction) {
    return log_mean_exp(values, logs.rows()) - fraction * variance_of(values, logs.rows());
  });
}

[[nodiscard]] inline predictive_accuracy compute_leave_one_out(const MatrixXd& logs, const Eigen::ArrayXd& weights) {
  constexpr double max_shape = 0.7;
  const Index draws = logs.rows();
  Eigen::ArrayXd shapes(logs.cols());
  predictive_accuracy result =
      sum_accuracy("leave_one_out", logs, weights, [&](Index row, const double* values, double fraction) {
        VectorXd log_ratios = zeros(draws);
        add_multiple(log_ratios.data(), -fraction, values, draws);
        shapes[row] = smooth_weights(log_ratios);
        const double total = log_mean_exp(log_ratios.data(), draws);
        add_multiple(log_ratios.data(), 1, values, draws);
        return log_mean_exp(log_ratios.data(), draws) - total;
      });
  for (Index row = 0; row < shapes.size(); ++row) {
    if (shapes[row] > std::min(max_shape, 1 - 1 / std::log10(static_cast<double>(draws))))
      result.unreliable.push_back(row);
  }
  result.pareto_k = std::move(shapes);
  return result;
}

inline void require_pointwise_size(const char* who, const joint_posterior& posterior, double subject_count) {
  if (static_cast<double>(posterior.size()) * subject_count <= max_posterior_values) return;
  fail(who, "draws times subjects can be at most ", max_posterior_values, ", got ", posterior.size(), " times ",
       subject_count);
}

/// The log-likelihood of one copy of each subject, in a column, at each draw.
template <on_demand = void>
[[nodiscard]] MatrixXd evaluate_unweighted_subjects(const char* who, const joint_posterior& posterior) {
  constexpr double enough_tolerance = 1e-5;
  const draws_record& draws = draws_of(posterior);
  const sampling_record& record = access::contents(posterior);
  require_pointwise_size(who, posterior, static_cast<double>(draws.subjects));
  MatrixXd result = zeros(posterior.size(), draws.subjects);
  const Index length = posterior.size() / draws.chains;
  for_each_segment(draws.chains, record.options.threads, [&](Index chain) {
    likelihood_plan plan{record.data, {record.options.quadrature}};
    plan.runner.case_weights = nullptr;
    integration_rule rule = plan.runner.rule;
    if (is_default_rule(record.options.quadrature) && rule.tolerance < enough_tolerance)
      rule.tolerance = enough_tolerance;
    for (Index draw = chain * length; draw < (chain + 1) * length; ++draw) {
      plan.evaluate_afresh({*draws.design, draws.in, draws.theta(draw)}, rule, derivatives::none);
      plan.require_values(who);
      plan.for_each_part([&](Index subject, double part) { result(draw, subject) += part; });
    }
  });
  return result;
}

}  // namespace detail

template <detail::on_demand Demand>
Eigen::MatrixXd pointwise_log_likelihood(const joint_posterior& posterior) {
  constexpr const char* who = "pointwise_log_likelihood";
  const subjects& table = detail::access::contents(posterior).data.people;
  if (!detail::has_frequency_weights(table)) {
    detail::fail<std::invalid_argument>(who,
                                        "a subject has a column for each unit of weight, but the weights are not "
                                        "whole numbers; pass the posterior itself to waic or leave_one_out");
  }
  const double column_count = detail::get_total_weight(table);
  detail::require_pointwise_size(who, posterior, column_count);
  Eigen::MatrixXd unweighted = detail::evaluate_unweighted_subjects<Demand>(who, posterior);
  if (column_count == static_cast<double>(table.size())) return unweighted;
  Eigen::MatrixXd result(unweighted.rows(), static_cast<Eigen::Index>(column_count));
  for (Eigen::Index row = 0, first = 0; row < table.size(); ++row) {
    const auto copies = static_cast<Eigen::Index>(table.weight(row));
    result.middleCols(std::exchange(first, first + copies), copies).colwise() = unweighted.col(row);
  }
  return result;
}

template <detail::on_demand Demand>
predictive_accuracy waic(const Eigen::MatrixXd& log_likelihood) {
  return detail::compute_waic(log_likelihood, Eigen::ArrayXd::Ones(log_likelihood.cols()));
}

template <detail::on_demand Demand>
predictive_accuracy leave_one_out(const Eigen::MatrixXd& log_likelihood) {
  return detail::compute_leave_one_out(log_likelihood, Eigen::ArrayXd::Ones(log_likelihood.cols()));
}

template <detail::on_demand Demand>
predictive_accuracy waic(const joint_posterior& posterior) {
  return detail::compute_waic(detail::evaluate_unweighted_subjects<Demand>("waic", posterior),
                              detail::get_weights(detail::access::contents(posterior).data.people));
}

template <detail::on_demand Demand>
predictive_accuracy leave_one_out(const joint_posterior& posterior) {
  return detail::compute_leave_one_out(detail::evaluate_unweighted_subjects<Demand>("leave_one_out", posterior),
                                       detail::get_weights(detail::access::contents(posterior).data.people));
}

}  // namespace jointhaz
