// Simulates and fits three trials with nonlinear markers: tumour growth, an oral dose, and a differential equation.
// It fails if an estimate is implausibly far from the truth.

#include "curves.hpp"

#include <cmath>
#include <iostream>

namespace {

bool recovers_truth(const char* title, const curve_trial& trial) {
  constexpr double most_errors = 4;
  const jh::simulated_study data = jh::simulate_study(trial.model, trial.truth, trial.design, 1);
  const jh::joint_fit fit = jh::fit_joint_model(data.subjects, data.visits, trial.model);
  std::cout << title << "\n\n" << fit;
  double furthest = 0;
  for (const auto& [name, value] : trial.truth.named)
    furthest = std::max(furthest, std::abs(fit.estimate(name) - value) / fit.standard_error(name));
  std::cout << "\nEvery estimate is within " << furthest << " standard errors of the truth.\n\n" << std::flush;
  return furthest < most_errors;
}

}  // namespace

int main() try {
  const bool tumour = recovers_truth("Stein and Fojo's tumour", tumour_trial(300));
  const bool dose = recovers_truth("One compartment", oral_dose_trial(150));
  const bool equation = recovers_truth("A differential equation", resistance_trial(100));
  return tumour && dose && equation ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
