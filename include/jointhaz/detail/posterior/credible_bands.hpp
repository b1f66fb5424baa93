// The definitions of predictions and simulations from a posterior.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>

#include "jointhaz/core/variates.hpp"
#include "jointhaz/detail/posterior/records.hpp"
#include "jointhaz/predict/credible_bands.hpp"

namespace jointhaz {
namespace detail {

/// A quantity at evenly spaced draws: a row for each draw, and a column for each of its entries.
struct thinned_values {
  static constexpr const char* who = "credible_band";

  thinned_values(const posterior_draws& posterior, const std::function<Eigen::ArrayXXd(const fitted_model&)>& quantity,
                 const credible_options& options)
      : first{quantity(posterior.at_draw(0))} {
    if (options.draws < 2) fail(who, "draws must be at least 2, got ", options.draws);
    const Index count = std::min(options.draws, posterior.size());
    if (static_cast<double>(count) * static_cast<double>(first.size()) > max_posterior_values)
      fail(who, "draws times values can be at most ", max_posterior_values, ", got ", count, " times ", first.size());
    values = MatrixXd(count, first.size());
    for_each_segment(count, options.threads, [&](Index k) {
      const Index draw = k * posterior.size() / count;
      const Eigen::ArrayXXd own = k == 0 ? first : quantity(posterior.at_draw(draw));
      if (own.rows() != first.rows() || own.cols() != first.cols())
        fail(who, "the quantity changes its shape at draw ", draw);
      for (Index j = 0; j < own.size(); ++j) {
        values(k, j) = own.data()[j];
        if (!is_finite(values(k, j))) fail(who, "the quantity must be finite, got ", values(k, j), " at draw ", draw);
      }
    });
  }

  Eigen::ArrayXXd first;
  MatrixXd values;
};

/// Of an equal mixture of normal distributions, by bisection. `critical_value` is that quantile of a standard normal.
[[nodiscard]] inline double mixture_quantile(const double* means, const double* sds, Index count,
                                             double critical_value) {
  constexpr int bisections = 30;
  double low = infinity<double>();
  double high = -low;
  for (Index k = 0; k < count; ++k) {
    low = std::min(low, means[k] + critical_value * sds[k]);
    high = std::max(high, means[k] + critical_value * sds[k]);
  }
  for (int step = 0; step < bisections; ++step) {
    const double middle = (low + high) / 2;
    double excess = 0;
    for (Index k = 0; k < count; ++k)
      excess +=
          std::erf((middle - means[k]) / sds[k] / std::numbers::sqrt2) - std::erf(critical_value / std::numbers::sqrt2);
    (excess < 0 ? low : high) = middle;
  }
  return high;
}

}  // namespace detail

template <detail::on_demand Demand>
prediction_band credible_band(const posterior_draws& posterior,
                              const std::function<Eigen::ArrayXXd(const fitted_model&)>& quantity, double level,
                              const credible_options& options) {
  static_cast<void>(detail::normal_half_width(detail::thinned_values::who, level));  // It checks the level.
  const detail::thinned_values drawn{posterior, quantity, options};
  prediction_band band{drawn.first, drawn.first, drawn.first};
  for (Eigen::Index j = 0; j < drawn.values.cols(); ++j) {
    const detail::list<double> sorted = detail::sorted_copy(detail::column(drawn.values, j), drawn.values.rows());
    band.estimate.data()[j] = detail::mean_of(sorted.data(), sorted.size());
    band.lower.data()[j] = detail::sorted_quantile(sorted, (1 - level) / 2);
    band.upper.data()[j] = detail::sorted_quantile(sorted, (1 + level) / 2);
  }
  return band;
}

template <detail::on_demand Demand>
prediction_band predict_marker(const posterior_draws& posterior, const subjects& people, const visits& measured,
                               const time_list& times, const std::string& marker, double level,
                               const credible_options& options) {
  const double critical_value = detail::normal_half_width(detail::thinned_values::who, level);
  const auto means_and_sds = [&](const fitted_model& at) {
    const prediction_band own = predict_marker(at, people, measured, times, marker, level, {options.quadrature});
    Eigen::ArrayXXd both(own.estimate.size(), 2);
    for (Eigen::Index j = 0; j < both.rows(); ++j) {
      both(j, 0) = own.estimate.data()[j];
      both(j, 1) = (own.upper.data()[j] - both(j, 0)) / critical_value;
    }
    return both;
  };
  const detail::thinned_values drawn{posterior, means_and_sds, options};
  const Eigen::ArrayXXd shape(people.size(), std::ssize(times.values));
  prediction_band band{shape, shape, shape};
  for (Eigen::Index j = 0, count = drawn.values.rows(); j < shape.size(); ++j) {
    const double* means = detail::column(drawn.values, j);
    const double* sds = detail::column(drawn.values, shape.size() + j);
    band.estimate.data()[j] = detail::mean_of(means, count);
    band.lower.data()[j] = detail::mixture_quantile(means, sds, count, -critical_value);
    band.upper.data()[j] = detail::mixture_quantile(means, sds, count, critical_value);
  }
  return band;
}

template <detail::on_demand Demand>
simulated_study simulate_study(const posterior_draws& posterior, const study_design& plan, std::uint64_t seed,
                               threads team) {
  constexpr Eigen::Index own_stream = 1 << 30;  // No subject is drawn from it.
  const double place = detail::variates{seed, own_stream}.uniform() * static_cast<double>(posterior.size());
  const fitted_model drawn = posterior.at_draw(static_cast<Eigen::Index>(place));
  return simulate_study<Demand>(drawn.model(), drawn.parameters(), plan, seed, team);
}

}  // namespace jointhaz
