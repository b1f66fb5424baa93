// What users have without this library, each written as favourably as it reasonably can be.
#pragma once

#include <gsl/gsl_errno.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_hyperg.h>

#include <Eigen/Core>
#include <array>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <boost/math/special_functions/hypergeometric_1F1.hpp>
#include <cmath>
#include <memory>
#include <vector>

#include "population.hpp"

namespace bench {

/// The 15-point Kronrod rule on [0, 1].
struct kronrod15 {
  std::array<double, 15> nodes{}, weights{}, log_nodes{};

  kronrod15() {
    using rule = boost::math::quadrature::gauss_kronrod<double, 15>;
    for (std::size_t j = 0; j < 15; ++j) {
      const std::size_t k = j < 7 ? 7 - j : j - 7;
      nodes[j] = (1 + (j < 7 ? -1 : 1) * rule::abscissa()[k]) / 2;
      weights[j] = rule::weights()[k] / 2;
      log_nodes[j] = std::log(nodes[j]);
    }
  }
};

inline const kronrod15 panel_rule;

/// One fixed panel with a pow and an exp at each node, as JM, rstanarm and simsurv have it.
template <class T, class LogSmooth>
T scalar_panel(const T& rho, const LogSmooth& log_smooth, double from, double to) {
  using std::exp, std::pow;
  T sum{0};
  for (std::size_t j = 0; j < 15; ++j) {
    const double t = from + (to - from) * panel_rule.nodes[j];
    sum += panel_rule.weights[j] * pow(t, rho - 1) * exp(log_smooth(t));
  }
  return sum * rho * (to - from);
}

/// The same panel from 0, vectorised across subjects with Eigen and with every logarithm taken beforehand.
class vectorised_panel {
 public:
  explicit vectorised_panel(const std::vector<jh::observation<>>& seen)
      : size_{std::ssize(seen)}, time_{Eigen::ArrayXd::Ones(padded())}, event_{Eigen::ArrayXd::Zero(padded())} {
    for (Index i = 0; i < size_; ++i) {
      time_[i] = nth(seen, i).time();
      event_[i] = nth(seen, i).kind() == jh::censoring::none ? 1 : 0;
    }
    log_time_ = time_.log();
  }

  [[nodiscard]] Index padded() const { return (size_ + 31) / 32 * 32; }

  /// exponent(first, t, j) is the log-hazard, less the power, of 32 subjects at node j; j = 15 is the end.
  template <class Exponent>
  [[gnu::flatten]] double log_likelihood(double rho, const Exponent& exponent, double* each = nullptr) const {
    using block = Eigen::Array<double, 32, 1>;
    std::array<double, 15> weights{};
    for (std::size_t j = 0; j < 15; ++j) {
      weights[j] = rho * panel_rule.weights[j] * std::exp((rho - 1) * panel_rule.log_nodes[j]);
    }
    const double log_rho = std::log(rho);
    double total = 0;
    for (Index first = 0; first < size_; first += 32) {
      const block t = time_.segment<32>(first);
      const block power = rho * log_time_.segment<32>(first);
      block sum = block::Zero();
      for (std::size_t j = 0; j < 15; ++j) {
        sum += weights[j] * (power + exponent(first, t * panel_rule.nodes[j], j)).exp();
      }
      const block value =
          event_.segment<32>(first) * (log_rho + power - log_time_.segment<32>(first) + exponent(first, t, 15)) - sum;
      const Index count = std::min<Index>(32, size_ - first);
      total += count == 32 ? value.sum() : value.head(count).sum();
      if (each != nullptr) std::copy_n(value.data(), count, each + first);
    }
    return total;
  }

  [[nodiscard]] const Eigen::ArrayXd& time() const { return time_; }

 private:
  Index size_;
  Eigen::ArrayXd time_, event_, log_time_;
};

inline double gsl_kummer(double rho, double z) { return gsl_sf_hyperg_1F1(rho, rho + 1, z); }

inline double boost_kummer(double rho, double z) {
  using in_double = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return boost::math::hypergeometric_1F1(rho, rho + 1, z, in_double{});
}

/// H under a linear marker from 1F1, with exp(level) = lambda exp(alpha intercept) and rate = alpha slope.
template <double (*Kummer)(double, double)>
double by_kummer(double rho, double level, double rate, double from, double to) {
  const auto from_zero = [&](double t) { return std::exp(level + rho * std::log(t)) * Kummer(rho, rate * t); };
  return from > 0 ? from_zero(to) - from_zero(from) : from_zero(to);
}

/// QUADPACK at a tolerance of 1e-10: qaws from 0, qag elsewhere. The table and workspace are made once.
class quadpack {
 public:
  explicit quadpack(double rho)
      : rho_{rho},
        table_{gsl_integration_qaws_table_alloc(rho - 1, 0, 0, 0), &gsl_integration_qaws_table_free},
        workspace_{gsl_integration_workspace_alloc(1000), &gsl_integration_workspace_free} {
    gsl_set_error_handler_off();
  }

  /// The integral of rho t^(rho - 1) exp(log_smooth(t)) over one piece.
  template <class LogSmooth>
  double piece(const LogSmooth& log_smooth, double from, double to) const {
    double result = 0;
    double error = 0;
    if (from == 0 && rho_ != 1) {
      const auto f = [&](double t) { return std::exp(log_smooth(t)); };
      gsl_function function = wrap(f);
      gsl_integration_qaws(&function, 0, to, table_.get(), 0, 1e-10, 1000, workspace_.get(), &result, &error);
    } else {
      const auto f = [&](double t) { return std::exp(log_smooth(t) + (rho_ == 1 ? 0 : (rho_ - 1) * std::log(t))); };
      gsl_function function = wrap(f);
      gsl_integration_qag(&function, from, to, 0, 1e-10, 1000, GSL_INTEG_GAUSS15, workspace_.get(), &result, &error);
    }
    return rho_ * result;
  }

  /// Split at the model's knots, which saves QUADPACK finding them.
  template <jh::hazard_model M>
  double operator()(const M& model, double from, double to) const {
    double sum = 0;
    jh::detail::for_each_smooth_piece(model, from, to, [&](double lo, double hi) {
      sum += piece([&](double t) { return jh::detail::log_smooth_hazard(model, t); }, lo, hi);
    });
    return sum;
  }

  template <class F>
  static gsl_function wrap(const F& f) {
    return {[](double t, void* p) { return (*static_cast<const F*>(p))(t); }, const_cast<F*>(&f)};
  }

 private:
  double rho_;
  std::shared_ptr<gsl_integration_qaws_table> table_;
  std::shared_ptr<gsl_integration_workspace> workspace_;
};

template <jh::hazard_model M>
double power_of(const M& model) {
  if constexpr (jh::has_power_origin<M>) {
    return model.power();
  } else {
    return 1;
  }
}

}  // namespace bench
