// The priors' log-density, up to a constant, as a function of the parameters of a search.
//
// A positive parameter's density is that of its logarithm, and a correlation matrix R has det(R)^shape, which for two
// effects is the density of Fisher's z. So a penalised fit has no variance of 0 and no correlation of 1.
#pragma once

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "jointhaz/detail/inference/log_prior.hpp"
#include "jointhaz/detail/posterior/prior_terms.hpp"

namespace jointhaz::detail {

class prior_density final : public log_prior {
 public:
  /// Working memory.
  struct buffers {
    VectorXd reported;
    VectorXd reported_slopes;
    MatrixXd factor;
    MatrixXd factor_slopes;
  };

  prior_density(const prior_set& given, const study& data) : priors{given, data}, design_{*data.design} {
    VectorXd unused = zeros(design_.size());
    buffers spare;
    if (is_finite(add_gradient(priors.start.in, priors.start.theta, true, unused, spare))) return;
    fail("priors", "a custom_prior must be finite wherever its parameter can be, but is not at the starting values");
  }

  /// The curvature is by central differences of the gradient.
  [[nodiscard]] evaluation at(const coordinates& in, const VectorXd& theta) const override {
    constexpr double step = 1e-4;
    const Index size = design_.size();
    evaluation result{0, 0, zeros(size), zeros(size, size)};
    buffers spare;
    result.value = add_gradient(in, theta, true, result.gradient, spare);
    const MatrixXd u = factor_in(design_, in, theta);
    for (Index k = 0; k < size; ++k) {
      const Index effect = design_.factor.holds(k) ? in.factor[k - design_.factor.first].effect : none;
      const double move = step * (effect != none ? std::abs(u(effect, effect)) : priors.units[k]);
      for (const double side : {-move, move}) {
        VectorXd moved = theta;
        moved[k] += side;
        VectorXd gradient = zeros(size);
        add_gradient(in, moved, true, gradient, spare);
        add_multiple(column(result.information, k), -0.5 / side, gradient.data(), size);
      }
    }
    mirror_upper(result.information);
    return result;
  }

  [[nodiscard]] std::vector<std::string> in_words() const override { return priors.in_words(true); }

  /// Returns the log-density. Under `fixed_tau` a ridge or a horseshoe counts as normal; otherwise they are left out.
  double add_gradient(const coordinates& in, const VectorXd& theta, bool fixed_tau, VectorXd& gradient,
                      buffers& spare) const {
    VectorXd& reported = spare.reported = theta;
    move_origins(design_, in, -1, reported);
    VectorXd& slopes = spare.reported_slopes;
    set_zeros(slopes, theta.size());
    double value = 0;
    for (Index k = 0; k < design_.factor.first; ++k) {
      const prior_term& term = priors.terms[k];
      if (term.of == quantity::nothing || priors.is_smooth(k) || (term.group != none && !fixed_tau)) continue;
      if (term.of == quantity::searched) {
        value += add_searched_slope(term, k, theta, gradient);
      } else if (priors.is_positive(k)) {
        value += add_log_slope(term, theta[k], gradient[k]);
      } else {
        value += add_slope(term, reported[k], slopes[k]);
      }
    }
    add_reported_slopes(in, theta, slopes, gradient);
    return value + add_errors(theta, gradient) + add_effects(in, theta, gradient, spare);
  }

  prior_terms priors;

 private:
  using quantity = prior_term::quantity;

  /// The chain rule through move_origins, from slopes in the reported parameters to those in the search's.
  void add_reported_slopes(const coordinates& in, const VectorXd& theta, const VectorXd& slopes,
                           VectorXd& gradient) const {
    add_multiple(gradient, 1, slopes);
    for_each_origin(design_, in, [&](Index absorber, Index source, double origin) {
      gradient[source] -= origin * slopes[absorber];
    });
    for (const cause_design& cause : design_.causes) {
      if (!cause.has_power()) continue;
      for (Index stratum = 0; stratum < cause.baselines(); ++stratum) {
        const Index k = cause.first_of_baseline(stratum);
        gradient[k + 1] -= std::exp(theta[k + 1]) * in.log_time_unit * slopes[k];
      }
    }
  }

  /// Returns the log-density at x, and adds its derivative to `slope`.
  static double add_slope(const prior_term& term, double x, double& slope, bool is_positive = false) {
    if (const auto& own = term.custom.log_density) {
      constexpr double relative_step = 1e-5;
      const double step = relative_step * (is_positive ? x : term.scale);
      slope += (own(x + step) - own(x - step)) / (2 * step);
      return own(x);
    }
    const double z = (x - term.location) / term.scale;
    const double degrees = term.degrees;
    slope -= z / term.scale * (degrees > 0 ? (degrees + 1) / (degrees + z * z) : 1);
    return degrees > 0 ? -(degrees + 1) / 2 * std::log1p(z * z / degrees) : -z * z / 2;
  }

  static double add_searched_slope(const prior_term& term, Index k, const VectorXd& theta, VectorXd& gradient) {
    if (term.of_next == 0) return add_slope(term, theta[k], gradient[k]);
    double slope = 0;
    const double value = add_slope(term, theta[k] + term.of_next * theta[k + 1], slope);
    gradient[k] += slope;
    gradient[k + 1] += term.of_next * slope;
    return value;
  }

  /// As add_slope, for the logarithm of the term's quantity.
  static double add_log_slope(const prior_term& term, double log_x, double& slope) {
    const double x = std::exp(log_x);
    double own = 0;
    const double value = add_slope(term, x, own, true);
    slope += own * x + 1;
    return value + log_x;
  }

  /// det R is the product over the columns of 1 / (1 + the sum of their parameters' squares).
  double add_errors(const VectorXd& theta, VectorXd& gradient) const {
    double value = 0;
    for (Index j = 1, k = design_.error_correlations.first; k < design_.error_correlations.end(); k += j++) {
      const double squares = 1 + dot(&theta[k], &theta[k], j);
      value -= priors.errors_shape * std::log(squares);
      add_multiple(&gradient[k], -2 * priors.errors_shape / squares, &theta[k], j);
    }
    return value;
  }

  /// An effect's variance is the sum of the squares in its row of U, and det R is the product of U_ii^2 over those.
  double add_effects(const coordinates& in, const VectorXd& theta, VectorXd& gradient, buffers& spare) const {
    const Index effects = design_.effects();
    get_factor(design_, in, theta, spare.factor);
    const MatrixXd& u = spare.factor;
    MatrixXd& slopes = spare.factor_slopes;
    set_zeros(slopes, u.rows(), u.cols());
    double value = 0;
    for (Index k = design_.factor.first; k < design_.factor.end(); ++k) {
      const prior_term& term = priors.terms[k];
      const auto [i, j] = design_.factor_entries[k - design_.factor.first];
      double slope = 0;
      if (j == i) {  // The effect's variance, and its factor of det R.
        double variance = 0;
        for (Index c = 0; c < effects; ++c) variance += u(i, c) * u(i, c);
        const double power = term.of == quantity::sd ? 0.5 : 1;
        value += add_log_slope(term, power * std::log(variance), slope) +
                 priors.effects_shape * std::log(u(i, i) * u(i, i) / variance);
        for (Index c = 0; c < effects; ++c)
          slopes(i, c) += 2 * (power * slope - priors.effects_shape) * u(i, c) / variance;
        slopes(i, i) += 2 * priors.effects_shape / u(i, i);
      } else if (j == i + effects) {  // The first loading of a column, which is reported as positive.
        value += add_log_slope(term, std::log(std::abs(u(i, j))), slope);
        slopes(i, j) = slope / u(i, j);
      } else if (j >= effects) {  // Another loading, whose sign follows the first one's.
        const double sign = std::copysign(1.0, u(j - effects, j));
        value += add_slope(term, sign * u(i, j), slope);
        slopes(i, j) = sign * slope;
      }
    }
    for (Index k = 0; k < in.factor.size(); ++k)
      gradient[design_.factor.first + k] += slopes(in.factor[k].effect, in.factor[k].column);
    return value;
  }

  const joint_design& design_;
};

template <on_demand Demand>
std::shared_ptr<const log_prior> penalty_from(const prior_set& priors, const study& data) {
  const auto density = std::make_shared<const prior_density>(priors, data);
  for (const shrinkage_group& group : density->priors.groups) {
    if (group.kind != shrinkage_group::type::horseshoe) continue;
    fail<std::invalid_argument>("fit", "a horseshoe is infinite at 0, and so gives no penalised fit; use ",
                                "sample_posterior, or a ridge_prior or student_t_prior");
  }
  return density;
}

}  // namespace jointhaz::detail
