#include <cmath>
#include <jointhaz/conditional.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  const jointhaz::current_value_hazard model{jointhaz::weibull{0.04, 2.0}, jointhaz::linear_marker{2.0, 0.3}, 0.5};
  return std::abs(jointhaz::survival(model, 2.0) - 0.58711748) < 1e-8 ? 0 : 1;
}
