// A model with any number of markers, causes and covariates, its parameters by name, and a design to simulate it with.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <jointhaz/jointhaz.hpp>
#include <random>
#include <string>
#include <vector>

/// Markers m1, m2, ... are straight lines, and every cause has a Weibull baseline, every covariate and every marker's
/// value. Each effect shrinks with the number of its kind, so that about 60% of the subjects always have an event.
class synthetic_trial {
 public:
  struct dimensions {
    Eigen::Index subjects;
    int markers = 3;
    int causes = 1;
    int covariates = 1;
  };

  /// D is a diagonal plus a matrix of this rank. Two random effects have a correlation of at most 0.5.
  static constexpr int rank = 2;

  jointhaz::joint_model model;
  jointhaz::joint_parameters truth;
  jointhaz::study_design design;

  explicit synthetic_trial(const dimensions& size)
      : design{.size = size.subjects,
               .visit_times = {0, 0.5, 1, 2, 3, 4, 5, 6, 7},
               .follow_up = 8,
               .dropout_rate = 0.03,
               .visit_jitter = 0.1} {
    add_covariates(size.covariates);
    add_markers(size.markers);
    for (int cause = 0; cause < size.causes; ++cause) add_cause(cause, size);
  }

  [[nodiscard]] jointhaz::simulated_study simulate(std::uint64_t seed) const {
    return jointhaz::simulate_study(model, truth, design, seed);
  }

 private:
  [[nodiscard]] static std::string numbered(const char* stem, int k) { return stem + std::to_string(k + 1); }

  /// Each is 0 or 1, by the toss of a coin.
  void add_covariates(int count) {
    std::mt19937_64 coin{1};
    design.covariates.values.resize(design.size, count);
    for (double& x : design.covariates.values.reshaped()) x = static_cast<double>(coin() % 2);
    for (int k = 0; k < count; ++k) design.covariate_names.push_back(numbered("x", k));
  }

  void add_markers(int count) {
    std::vector<std::string> effects;
    for (int k = 0; k < count; ++k) {
      const std::string name = numbered("m", k);
      model.markers.push_back({.name = name});
      truth.named[name + ":beta[intercept]"] = 0.2;
      truth.named[name + ":beta[time]"] = k % 2 == 0 ? 0.1 : -0.05;
      truth.named[name + ":sigma"] = 0.4;
      effects.push_back(name + ":intercept");
      effects.push_back(name + ":time");
    }
    const auto scale = [](std::size_t i) { return i % 2 == 0 ? 1 : 0.2; };
    const auto covariance = [&](std::size_t i, std::size_t j) {
      const double second_factor = std::sin(static_cast<double>(i)) * std::sin(static_cast<double>(j));
      return scale(i) * scale(j) * (0.25 + 0.25 * second_factor + (i == j ? 0.5 : 0));
    };
    for (std::size_t j = 0; j < effects.size(); ++j) {
      truth.named["var[" + effects[j] + "]"] = covariance(j, j);
      for (std::size_t i = 0; i < j; ++i) truth.named["cov[" + effects[i] + "," + effects[j] + "]"] = covariance(i, j);
    }
  }

  void add_cause(int cause, const dimensions& size) {
    const std::string name = numbered("cause", cause);
    const double rho = cause % 2 == 0 ? 1.4 : 0.9;
    model.events.push_back({.name = name});
    truth.named[name + ":log_lambda"] = std::log(1.2 / size.causes) - rho * std::log(design.follow_up);
    truth.named[name + ":log_rho"] = std::log(rho);
    for (int k = 0; k < size.covariates; ++k) {
      truth.named[name + ":gamma[" + numbered("x", k) + "]"] =
          ((k + cause) % 2 == 0 ? -0.4 : 0.4) / std::sqrt(size.covariates);
    }
    for (int k = 0; k < size.markers; ++k) {
      truth.named[name + ":alpha[" + numbered("m", k) + "]"] = 0.8 * std::cos(2 * k + cause) / std::sqrt(size.markers);
    }
  }
};
