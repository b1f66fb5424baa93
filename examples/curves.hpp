// Three joint models whose markers are nonlinear curves, each with true values and a trial to simulate.
#pragma once

#include <array>
#include <boost/numeric/odeint/algebra/array_algebra.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <jointhaz/jointhaz.hpp>

namespace jh = jointhaz;

struct curve_trial {
  jh::joint_model model;
  jh::joint_parameters truth;
  jh::study_design design;
};

/// Stein and Fojo's tumour, on the log scale: a part that shrinks under treatment, and a part that grows. In years.
inline curve_trial tumour_trial(Eigen::Index size) {
  const auto log_size = [](const auto& t, const auto& p) {
    return p[0] + log(exp(-t * exp(p[1])) + exp(t * exp(p[2])) - 1);
  };
  const jh::nonlinear_curve curve{log_size, {{"log_start", 4}, {"log_shrinkage", 0}, {"log_growth", -0.5}}};
  return {{.marker = {.curve = curve}},
          {.named = {{"log_lambda", -3.5},
                     {"log_rho", 0.2},
                     {"gamma[treated]", -0.3},
                     {"alpha", 0.7},
                     {"beta[log_start]", 4.1},
                     {"beta[log_shrinkage]", 0},
                     {"beta[log_growth]", -0.7},
                     {"sigma", 0.12},
                     {"var[log_start]", 0.35},
                     {"var[log_shrinkage]", 0.7},
                     {"var[log_growth]", 0.5},
                     {"cov[log_start,log_shrinkage]", -0.05},
                     {"cov[log_start,log_growth]", -0.05},
                     {"cov[log_shrinkage,log_growth]", 0.15}}},
          {.size = size,
           .visit_times = {0, 0.12, 0.23, 0.35, 0.46, 0.7, 1, 1.4},
           .follow_up = 2,
           .dropout_rate = 0.05,
           .visit_jitter = 0.02,
           .drawn_covariates = {jh::balanced_arms("treated")}}};
}

/// The concentration after one oral dose, in one compartment, with a limit of detection. The hazard of a side effect
/// follows it. In hours.
inline curve_trial oral_dose_trial(Eigen::Index size) {
  const auto concentration = [](const auto& t, const auto& p, const auto& x) {
    const auto volume = exp(p[0]);
    const auto elimination = exp(p[1]);
    const auto excess = exp(p[2]);  // Of the rate of absorption over that of elimination, since the two could swap.
    return -x[0] / volume * (1 + elimination / excess) * exp(-elimination * t) * expm1(-excess * t);
  };
  const jh::nonlinear_curve curve{
      concentration, {{"log_volume", 3}, {"log_elimination", -2}, {"log_excess", 0, false}}, {.covariates = {"dose"}}};
  return {{.marker = {.family = jh::marker_family::detection_limit(0.5), .curve = curve}, .event = {.covariates = {}}},
          {.named = {{"log_lambda", -4.5},
                     {"log_rho", 0},
                     {"alpha", 0.25},
                     {"beta[log_volume]", 3.4},
                     {"beta[log_elimination]", -2.2},
                     {"beta[log_excess]", 0.3},
                     {"sigma", 0.4},
                     {"var[log_volume]", 0.06},
                     {"var[log_elimination]", 0.1},
                     {"cov[log_volume,log_elimination]", -0.02}}},
          {.size = size,
           .visit_times = {0.5, 1, 2, 4, 8, 12, 20},
           .follow_up = 24,
           .drawn_covariates = {jh::balanced_arms("dose", {100, 200, 400})}}};
}

/// A tumour that grows logistically, under a treatment whose effect fades: with y its log size,
/// y' = growth (1 - exp(y) / 300) - kill exp(-2 t). In years.
inline curve_trial resistance_trial(Eigen::Index size) {
  const auto log_size = [](const jh::traced& t, const jh::traced_values& p) {
    using state = std::array<jh::traced, 1>;
    const auto rate = [&](const state& y, state& slope, const jh::traced& now) {
      slope[0] = exp(p[1]) * (1 - exp(y[0]) / 300) - exp(p[2] - 2 * now);
    };
    constexpr int steps = 6;  // The same number for any t, so that the curve is smooth and one recording serves.
    boost::numeric::odeint::runge_kutta4<state, jh::traced> stepper;
    state y{p[0]};
    for (int k = 0; k < steps; ++k) stepper.do_step(rate, y, k * t / steps, t / steps);
    return y[0];
  };
  const jh::nonlinear_curve curve{log_size, {{"log_start", 4}, {"log_growth", 0, false}, {"log_kill", 0}}};
  curve_trial trial = tumour_trial(size);
  trial.model.marker.curve = curve;
  trial.truth.named = {{"log_lambda", -3.5},     {"log_rho", 0.2},
                       {"gamma[treated]", -0.3}, {"alpha", 0.7},
                       {"beta[log_start]", 4.1}, {"beta[log_growth]", -0.3},
                       {"beta[log_kill]", 0.6},  {"sigma", 0.12},
                       {"var[log_start]", 0.3},  {"cov[log_start,log_kill]", 0.05},
                       {"var[log_kill]", 0.25}};
  return trial;
}
