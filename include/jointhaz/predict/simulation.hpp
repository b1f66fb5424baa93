// Whole studies drawn from a joint model.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/core/linkage.hpp"
#include "jointhaz/core/threads.hpp"
#include "jointhaz/data/visits.hpp"
#include "jointhaz/inference/fitted_model.hpp"

namespace jointhaz {

/// The most events that one simulated subject may have. A hazard that gives more is refused.
inline constexpr int max_simulated_events = 10'000;

/// A covariate that is drawn afresh for each study, from its seed.
struct drawn_covariate {
  std::string name;
  std::function<double(std::mt19937_64&)> draw{};  // One subject's value. Any distribution of <random> will do.
  std::vector<std::string> levels{};               // Of a factor. The values are then places among them, from 0.
  std::vector<double> block{};                     // Instead of `draw`: each run of subjects has these, shuffled.
};

/// Randomisation in permuted blocks. {0, 1, 1} allocates two to one.
[[nodiscard]] inline drawn_covariate balanced_arms(std::string name, std::vector<double> block = {0, 1},
                                                   std::vector<std::string> levels = {}) {
  return {std::move(name), {}, std::move(levels), std::move(block)};
}

/// The same by the arms' names, of which the first is the reference.
[[nodiscard]] inline drawn_covariate balanced_arms(std::string name, std::initializer_list<const char*> block) {
  drawn_covariate arms{std::move(name)};
  for (const std::string arm : block) {
    if (detail::place_of(arm, arms.levels) < 0) arms.levels.push_back(arm);
    arms.block.push_back(static_cast<double>(detail::place_of(arm, arms.levels)));
  }
  return arms;
}

/// A covariate of each visit, from the subject's row, the time in the schedule, and an engine.
struct drawn_visit_covariate {
  std::string name;
  std::function<double(Eigen::Index, double, std::mt19937_64&)> draw{};
  std::vector<std::string> levels{};
};

struct study_design {
  Eigen::Index size = 0;
  std::vector<double> visit_times{};  // The schedule. Visits after a subject's follow-up do not happen.
  double follow_up = 0;               // Everyone still at risk is censored then.
  double dropout_rate = 0;            // The constant hazard of being censored earlier.
  double visit_jitter = 0;            // Each visit after time 0 moves by up to this much either way, uniformly.
  double missed_visits = 0;           // The chance that each such visit is missed.
  covariate_table covariates{};       // A row for each subject.
  std::vector<std::string> covariate_names{};
  /// Subjects join uniformly over this period, and the study closes `follow_up` after it opened. Each subject's times
  /// count from when they joined.
  double accrual = 0;
  /// Their covariates, factors, histories and the states of their first rows are used, row by row, and nothing else.
  /// `size` may then be left at 0.
  std::optional<subjects> population{};
  std::vector<drawn_covariate> drawn_covariates{};
  std::vector<drawn_visit_covariate> visit_covariates{};
  /// The state in which everyone starts. By default it is each subject's in `population`, or else the model's only one.
  std::string initial_state{};
};

struct simulated_study {
  jointhaz::subjects subjects;  // Ids count from 1. With recurrent events or transitions, they have start-stop rows.
  jointhaz::visits visits;
  Eigen::MatrixXd random_effects;  // The b that were drawn, a row for each subject.
};

/// The markers and causes are those that the model lists. Every marker is measured at each visit that happens.
/// Subjects enter at the model's risk origin. The same seed gives the same study on any number of threads.
template <detail::on_demand = void>
[[nodiscard]] simulated_study simulate_study(const joint_model& model, const joint_parameters& parameters,
                                             const study_design& plan, std::uint64_t seed, threads team = {});

/// At a fit's estimates.
template <detail::on_demand Demand = void>
[[nodiscard]] simulated_study simulate_study(const fitted_model& fit, const study_design& plan, std::uint64_t seed,
                                             threads team = {}) {
  return simulate_study<Demand>(fit.model(), fit.parameters(), plan, seed, team);
}

}  // namespace jointhaz
