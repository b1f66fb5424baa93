// One chain: its warm-up, which chooses between a few fixed rotations and the no-U-turn sampler, and its draws.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "jointhaz/detail/optimise/hamiltonian.hpp"

namespace jointhaz::detail {

struct chain_settings {
  int warm_up = 600;  // Of NUTS, as is the target.
  double target_acceptance = 0.9;
  bool needs_nuts = false;
};

/// Nesterov's dual averaging of the log of the step, with the constants of Hoffman and Gelman (2014).
class step_adapter {
 public:
  step_adapter(double first, double target) : target_{target}, anchor_{std::log(2 * first)}, now_{std::log(first)} {}

  void update(double acceptance) {
    constexpr double delay = 10;
    constexpr double shrinkage = 0.05;
    constexpr double forgetting = 0.75;
    constexpr double longest = 0.9;  // Radians. Three states must fit within half a turn.
    shortfall_ += (target_ - acceptance - shortfall_) / (++count_ + delay);
    now_ = std::min(anchor_ - shortfall_ * std::sqrt(count_) / shrinkage, std::log(longest));
    mean_ += (now_ - mean_) * std::pow(count_, -forgetting);
  }

  [[nodiscard]] double step() const { return std::exp(now_); }
  [[nodiscard]] double settled_step() const { return std::exp(mean_); }

 private:
  double target_;
  double anchor_;
  double now_;
  double mean_ = now_;
  double shortfall_ = 0;
  double count_ = 0;
};

class markov_chain {
 public:
  /// It refers to the density.
  markov_chain(const sampled_density& density, const normal_approximation& near, const variates& random)
      : size_{near.centre.size()}, random_{random}, flow_{density, near, random_} {}

  /// Starts further out than the approximation would. Returns false if it finds no point with a positive density.
  [[nodiscard]] bool warm_up(const chain_settings& settings) {
    constexpr double dispersion = 1.5;
    constexpr double least_dispersion = 1e-3;
    for (double sd = dispersion; !flow_.move_to(normal_vector(size_, random_, sd)); sd /= 2) {
      if (sd < least_dispersion) return false;
    }
    if (settings.needs_nuts || !choose_rotations()) adapt_nuts(settings);
    return true;
  }

  transition advance() { return uses_nuts() ? flow_.no_u_turn(step_size_) : rotate(steps); }

  [[nodiscard]] VectorXd position() const { return flow_.position(); }
  [[nodiscard]] bool uses_nuts() const { return step_size_ > 0; }

  int steps = 1;  // Of each rotation. Warm-up chooses it.

 private:
  static constexpr int most_steps = 4;

  /// A little beyond a right angle, which makes up for the rejections. It varies, so that no orbit is periodic.
  transition rotate(int count) {
    constexpr double least_turn = 0.5;  // Of pi.
    constexpr double range = 0.12;
    return flow_.rotate(std::numbers::pi * (least_turn + range * random_.uniform()), count);
  }

  /// Moves the centre to the mean, and takes the fewest steps that are nearly always accepted, if any are.
  bool choose_rotations() {
    constexpr int burn_in = 8;
    constexpr int trials = 32;
    constexpr double enough_acceptance = 0.8;
    for (int k = 0; k < burn_in; ++k) rotate(2 * most_steps);
    VectorXd mean = zeros(size_);
    for (int k = 0; k < trials; ++k) {
      if (rotate(most_steps).acceptance == 0) return false;
      add_multiple(mean, 1.0 / trials, flow_.force());
    }
    if (dot(mean, mean) > static_cast<double>(size_)) return false;
    flow_.rescale(mean, identity(size_));
    for (steps = 1; steps <= most_steps; ++steps) {
      double acceptance = 0;
      for (int k = 0; k < trials; ++k) acceptance += rotate(steps).acceptance / trials;
      if (acceptance > enough_acceptance) return true;
    }
    return false;
  }

  /// The step adapts throughout.
  void adapt_nuts(const chain_settings& settings) {
    struct stage {
      double share;   // Of the warm-up.
      bool rescales;  // It ends with a new centre and metric.
    };
    constexpr double first_step = 0.25;
    constexpr std::array<stage, 5> stages{{{0.08, false}, {0.1, true}, {0.22, true}, {0.45, true}, {0.15, false}}};
    step_size_ = first_step;
    for (const auto [share, rescales] : stages) {
      step_adapter adapter{step_size_, settings.target_acceptance};
      MatrixXd seen(size_, static_cast<Index>(std::ceil(share * settings.warm_up)));
      for (Index k = 0; k < seen.cols(); ++k) {
        adapter.update(flow_.no_u_turn(adapter.step()).acceptance);
        std::copy_n(flow_.whitened().data(), size_, column(seen, k));
      }
      step_size_ = adapter.settled_step();
      if (rescales) rescale_by(std::move(seen));
    }
  }

  /// The draws' correlations are shrunk by as many draws as there are dimensions, and their variances by a few.
  void rescale_by(MatrixXd seen) {
    constexpr double prior_draws = 3;
    const auto count = static_cast<double>(seen.cols());
    VectorXd mean = zeros(size_);
    for (Index k = 0; k < seen.cols(); ++k) add_multiple(mean.data(), 1 / count, column(seen, k), size_);
    for (Index k = 0; k < seen.cols(); ++k) add_multiple(column(seen, k), -1, mean.data(), size_);
    MatrixXd covariance = times_transpose(seen);
    for (Index j = 0; j < size_; ++j) {
      for (Index i = 0; i < j; ++i) covariance(i, j) /= count + prior_draws + static_cast<double>(size_);
      covariance(j, j) = (covariance(j, j) + prior_draws) / (count + prior_draws);
      std::fill(column(covariance, j) + j + 1, column(covariance, j + 1), 0.0);
    }
    if (factor_in_place(covariance)) flow_.rescale(mean, covariance);
  }

  Index size_;
  variates random_;
  hamiltonian flow_;
  double step_size_ = 0;
};

}  // namespace jointhaz::detail
