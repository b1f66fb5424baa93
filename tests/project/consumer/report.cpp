// Reads the fit that fit.cpp makes.

#include <cmath>
#include <iostream>

#include "fit.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  const double alpha = 0.8;
  const jointhaz::joint_fit fit = fit_simulated_study(alpha);
  std::cout << fit;
  return std::abs(fit.estimate("alpha") - alpha) < 3 * fit.standard_error("alpha") ? 0 : 1;
}
