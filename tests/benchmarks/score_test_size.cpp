// The size of proportional_hazards_test, by simulation. Usage: score_test_size [STUDY_COUNT [SCENARIO_INDEX]]
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "../support/null_studies.hpp"

int main(int argument_count, char** arguments) {
  using null_studies::make_scenario;
  const auto gaussian = jointhaz::marker_family::gaussian();
  const auto binary = jointhaz::marker_family::bernoulli();
  const auto with_sampling = [](null_studies::scenario truth) {
    truth.options.quadrature = jointhaz::quasi_monte_carlo{256};
    return truth;
  };
  const std::vector<std::pair<const char*, null_studies::scenario>> scenarios{
      {"A precise Gaussian marker", make_scenario({gaussian}, 0.5, 300)},
      {"A noisy Gaussian marker", make_scenario({gaussian}, 3, 150)},
      {"A binary marker", make_scenario({binary}, 0, 300)},
      {"Two noisy Gaussian markers, sampled", with_sampling(make_scenario({gaussian, gaussian}, 3, 300))},
      {"Two binary markers, sampled", with_sampling(make_scenario({binary, binary}, 0, 300))}};

  const std::uint64_t seed_count = argument_count > 1 ? std::stoul(arguments[1]) : 1000;
  std::puts("| Markers | Subjects | Converged fits | p < 0.05 | p < 0.01 | Largest statistic | Term above global |");
  for (std::size_t index = 0; index < scenarios.size(); ++index) {
    if (argument_count > 2 && index != std::stoul(arguments[2])) continue;
    const auto& [name, truth] = scenarios[index];
    const null_studies::rejection_summary summary = null_studies::count_rejections(truth, seed_count);
    const double count = summary.study_count;
    std::printf("| %s | %td | %d | %.3f | %.3f | %.1f | %d |\n", name, truth.subject_count, summary.study_count,
                summary.below_five_percent / count, summary.below_one_percent / count, summary.max_statistic,
                summary.term_above_global);
  }
}
