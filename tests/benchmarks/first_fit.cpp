// A user's first program, whose time to compile is measured. It prints the PBC fit, then the seconds that it took.

#include <chrono>
#include <iostream>
#include <jointhaz/jointhaz.hpp>

#include "pbc.hpp"

int main() try {
  const jointhaz::subjects people = pbc::subjects();
  const jointhaz::visits measured = pbc::visits();
  const auto start = std::chrono::steady_clock::now();
  const jointhaz::joint_fit fit = jointhaz::fit_joint_model(people, measured);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::cout << fit << taken.count() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
