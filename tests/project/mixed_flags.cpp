// Compiled for another vector width than the rest of its program, which must say so before it computes anything.

#include <iostream>

#ifdef JOINTHAZ_COMPILED
#include <jointhaz/inference/joint_fit.hpp>
#else
#include <jointhaz/cohort.hpp>
#endif

int main() {  // NOLINT(bugprone-exception-escape)
  std::cout << "main was reached" << std::endl;
#ifdef JOINTHAZ_COMPILED
  std::cout << jointhaz::fit_joint_model({{1, 2, 3}, {1, 2, 4}, {1, 1, 0}});
#endif
}
