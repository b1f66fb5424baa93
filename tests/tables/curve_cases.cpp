// The covariates of a nonlinear curve count towards the complete cases.

#include <limits>
#include <string>
#include <vector>

#include "../support/studies.hpp"

namespace curve_cases_tests {

TEST_CASE("the complete cases have what a curve and its parameters use") {
  constexpr double gap = std::numeric_limits<double>::quiet_NaN();
  const jh::subjects patients{{1, 2, 3}, {4, 5, 6}, {1, 0, 1}, {{gap, 2, 1}, {60, gap, 70}}, {"dose", "weight"}};
  const jh::visits measured{{1, 2, 3}, {1, 1, 1}, {0.3, 0.5, 0.4}};
  const auto decay = [](const auto& t, const auto& p, const auto& x) { return x[0] * exp(-p[0] * t); };
  const jh::nonlinear_curve curve{decay, {{.name = "rate", .covariates = {"weight"}}}, {.covariates = {"dose"}}};
  const jh::joint_model model{.marker = {.curve = curve}, .event = {.covariates = {}}};

  const jh::complete_study kept = jh::complete_cases(patients, measured, model);
  CHECK(kept.dropped_ids == std::vector<std::string>{"1", "2"});
  CHECK(kept.dropped_visits == 2);
}

}  // namespace curve_cases_tests
