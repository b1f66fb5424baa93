// The posterior of a latent marker at given times.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "jointhaz/detail/predict/marker_average.hpp"

namespace jointhaz::detail {

/// Whether a subject's random effects have a normal posterior: they have survived no time, and all their measurements
/// are absorbed.
[[nodiscard]] inline bool has_normal_posterior(const predictor& from, Index row) {
  const auto has_no_values = [row](const measurement_table& table) {
    return table.first.empty() || table.first[row] == table.first[row + 1];
  };
  return from.landmark(row) <= from.start(row).at &&
         std::all_of(from.data.measurements.begin(), from.data.measurements.end(), has_no_values);
}

/// Each integral's subject's posterior mean of the marker at one point, and if `variance` is given their posterior
/// variance.
inline void set_marker_moments(predictor& from, const model_point& point, slice<effects_integral> integrals,
                               Index marker, const std::vector<double>& times, integration_rule rule,
                               Eigen::ArrayXXd& mean, Eigen::ArrayXXd* variance) {
  if (integrals.size() == 0) return;
  const index_range own = point.design.markers[marker].coefficients;
  const marker_functions of_marker = from.data.functions_of(marker);
  const auto store = [&](const evaluated_block& done) {
    const Index row = done.integrals[0]->row;
    MatrixXd functions = zeros(own.size, std::ssize(times));
    for (Index j = 0; j < functions.cols(); ++j)
      of_marker.for_each_value(row, nth(times, j), none, [&](Index k, double f) { functions(k, j) = f; });
    VectorXd coefficients(own.size);
    MatrixXd covariance(own.size, own.size);
    for (Index i = 0; i < own.size; ++i) {
      const Index k = own.first + i;
      const coefficient_posterior posterior = done.work.posterior_of(k);
      coefficients[i] = posterior.fixed_part[0] + posterior.mean[0];
      for (Index j = 0; j < own.size && variance != nullptr; ++j)
        covariance(i, j) = done.work.covariance_of(k, own.first + j)[0];
    }
    const MatrixXd spread = variance != nullptr ? product(covariance, functions) : MatrixXd{};
    for (Index j = 0; j < functions.cols(); ++j) {
      mean(row, j) = dot(column(functions, j), coefficients.data(), own.size);
      if (variance != nullptr)
        (*variance)(row, j) = std::max(dot(column(functions, j), column(spread, j), own.size), 0.0);
    }
  };
  rule.is_for_moments = true;
  from.runner.set_point(point);
  from.runner.sweep(integrals, grouping::by_subject, rule, derivatives::first, store);
  from.runner.require_values(predictor::who, integrals, true);
}

struct marker_moments {
  Eigen::ArrayXXd mean;
  Eigen::ArrayXXd variance;
};

inline constexpr double delta_step = 1e-3;  // In standard errors.

/// A curve is not linear in its coefficients, so its moments are sums over nodes.
inline void set_curve_moments(predictor& from, Index marker, const std::vector<double>& times, Index columns,
                              marker_moments& found) {
  constexpr double square_tolerance = 5e-3;  // The second moment serves only the band.
  const std::vector<averaged_function> powers{{[](double eta) { return eta; }},
                                              {[](double eta) { return eta * eta; }, square_tolerance}};
  marker_average average{from, marker, times, powers};
  for (Index row = 0; row < found.mean.rows(); ++row) {
    const MatrixXd means = average.get_means(row);
    for (Index j = 0; j < means.cols(); ++j) {
      found.mean(row, j) = means(0, j);
      found.variance(row, j) = std::max(means(1, j) - means(0, j) * means(0, j), 0.0);
    }
    if (columns == 0) continue;
    const MatrixXd here = average.get_coarse_means(from.point, row);
    for (Index k = 0; k < columns; ++k) {
      const MatrixXd there = average.get_coarse_means(from.moved(k, delta_step), row);
      for (Index j = 0; j < means.cols(); ++j)
        found.variance(row, j) += std::pow((there(0, j) - here(0, j)) / delta_step, 2);
    }
  }
}

/// Sets the moments of these integrals' subjects by sampling. The mean's tolerance is in posterior standard deviations.
inline void sample_marker_moments(predictor& from, slice<const effects_integral> integrals, Index marker,
                                  const std::vector<double>& times, marker_moments& found) {
  constexpr double mean_tolerance = 5e-4;
  constexpr double variance_tolerance = 1e-2;  // Relative.
  constexpr double rounding = 1e-10;           // Relative, for a marker that has no variance.
  const Index count = std::ssize(times);
  const auto evaluate = [&](slice<const Index> items, Index nodes, std::uint64_t seed) {
    list<effects_integral> chosen;
    for (const Index item : items) chosen.push_back(integrals[item]);
    set_marker_moments(from, from.point, chosen, marker, times, from.runner.get_sampled_rule(nodes, seed), found.mean,
                       &found.variance);
    MatrixXd values(2 * count, chosen.size());
    for (Index k = 0; k < chosen.size(); ++k) {
      for (Index j = 0; j < count; ++j) {
        values(j, k) = found.mean(chosen[k].row, j);
        values(count + j, k) =
            require_no_overflow(found.variance(chosen[k].row, j), from, marker, chosen[k].row, nth(times, j));
      }
    }
    return values;
  };
  const auto get_tolerances = [&](VectorXd means) {
    for (Index j = 0; j < count; ++j) {
      means[j] = mean_tolerance * std::sqrt(means[count + j]) + rounding * std::abs(means[j]);
      means[count + j] *= variance_tolerance;
    }
    return means;
  };
  const auto describe = [&](Index item) {
    return concatenate("the moments of ", describe_marker(from, marker), " (",
                       label(from.data.people, integrals[item].row), ")");
  };
  const list<sampled_estimate> estimates = sample_to_tolerance({.item_count = integrals.size(),
                                                                .initial_nodes = 256,
                                                                .evaluate = evaluate,
                                                                .get_tolerances = get_tolerances,
                                                                .describe = describe});
  for (Index k = 0; k < integrals.size(); ++k) {
    for (Index j = 0; j < count; ++j) {
      found.mean(integrals[k].row, j) = estimates[k].means[j];
      found.variance(integrals[k].row, j) = estimates[k].means[count + j];
    }
  }
}

/// Adds the parameters' part to the variance of these integrals' subjects, by differences under `rule`.
inline void add_parameter_variance(predictor& from, slice<effects_integral> integrals, Index marker,
                                   const std::vector<double>& times, integration_rule rule, marker_moments& found) {
  if (integrals.size() == 0 || from.root.cols() == 0) return;
  rule.control = error_control::frozen;
  rule.node_budget = infinity<double>();
  Eigen::ArrayXXd base = found.mean;
  set_marker_moments(from, from.point, integrals, marker, times, rule, base, nullptr);
  Eigen::ArrayXXd moved = base;
  for (Index k = 0; k < from.root.cols(); ++k) {
    set_marker_moments(from, from.moved(k, delta_step), integrals, marker, times, rule, moved, nullptr);
    found.variance += ((moved - base) / delta_step).square();
  }
}

/// The variance is that of the random effects, plus if asked the parameters', by the delta method.
[[nodiscard]] inline marker_moments moments_of_marker(predictor& from, Index marker, const std::vector<double>& times,
                                                      bool with_parameters) {
  for (const double t : times) require_finite_non_negative(predictor::who, "times", t);
  const Eigen::ArrayXXd zero = Eigen::ArrayXXd::Zero(from.data.people.size(), std::ssize(times));
  marker_moments found{zero, zero};
  if (from.data.design->markers[marker].curve) {
    set_curve_moments(from, marker, times, with_parameters ? from.root.cols() : 0, found);
    return found;
  }
  list<effects_integral> normal;
  list<effects_integral> by_rule;
  list<effects_integral> sampled;
  for (Index row = 0; row < from.data.people.size(); ++row) {
    list<effects_integral>& others = from.skips_quadrature() ? sampled : by_rule;
    (has_normal_posterior(from, row) ? normal : others).push_back(from.surviving(row, from.landmark(row), row));
  }
  // The sampler's control variates make the moments of a normal posterior exact.
  const integration_rule normal_rule = from.runner.get_sampled_rule(quasi_monte_carlo::min_nodes, 0);
  set_marker_moments(from, from.point, normal, marker, times, normal_rule, found.mean, &found.variance);
  set_marker_moments(from, from.point, by_rule, marker, times, from.runner.rule, found.mean, &found.variance);
  const auto needs_sampling = [](const effects_integral& integral) { return integral.rule.needs_sampling; };
  std::copy_if(by_rule.begin(), by_rule.end(), std::back_inserter(sampled), needs_sampling);
  by_rule.erase_if(needs_sampling);
  sample_marker_moments(from, sampled, marker, times, found);
  if (!with_parameters) return found;
  add_parameter_variance(from, normal, marker, times, normal_rule, found);
  add_parameter_variance(from, by_rule, marker, times, from.runner.rule, found);
  add_parameter_variance(from, sampled, marker, times, from.runner.get_sampled_rule(quasi_monte_carlo{}.nodes, 0),
                         found);
  return found;
}

[[nodiscard]] inline prediction_band marker_band(predictor& from, const time_list& times, const std::string& name,
                                                 double critical_value) {
  const Index marker = place_of_part(predictor::who, "marker", name, from.data.design->markers);
  const marker_moments found = moments_of_marker(from, marker, times.values, true);
  prediction_band band{found.mean, found.mean, found.mean};
  for (Index i = 0; i < found.mean.size(); ++i) {
    const double half_width = critical_value * std::sqrt(found.variance.data()[i]);
    band.lower.data()[i] -= half_width;
    band.upper.data()[i] = require_no_overflow(found.mean.data()[i] + half_width, from, marker, i % found.mean.rows(),
                                               nth(times.values, i / found.mean.rows()));
  }
  return band;
}

}  // namespace jointhaz::detail
