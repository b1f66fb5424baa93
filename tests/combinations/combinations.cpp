// Usage: combinations [--timeout SECONDS] SEEDS...
// Checks the invariances of the models with these seeds, on all cores. Each of SEEDS is a number or a range, as in
// 1-50. A model is skipped if its first fit takes longer than the timeout, or finds no maximum. The program fails if
// any invariance does, or if more than a third of the models are skipped.
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <limits>
#include <mutex>
#include <string>
#include <vector>

#include "invariances.hpp"
#include "parallel.hpp"

namespace combinations {
namespace {

struct run_options {
  double timeout_seconds = std::numeric_limits<double>::infinity();
  std::vector<std::uint64_t> seeds;
};

run_options parse_arguments(const std::vector<std::string>& arguments) {
  run_options options;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    if (argument == "--timeout") {
      options.timeout_seconds = std::stod(arguments.at(++index));
      continue;
    }
    const std::uint64_t last = std::stoull(argument.substr(argument.find('-') + 1));
    for (std::uint64_t seed = std::stoull(argument); seed <= last; ++seed) options.seeds.push_back(seed);
  }
  return options;
}

/// Returns whether the run passed.
bool run_cases(const run_options& options) {
  const auto case_count = static_cast<int>(options.seeds.size());
  std::mutex output_mutex;
  int passed_count = 0;
  int failed_count = 0;
  on_all_cores(case_count, [&](int index) {
    const std::uint64_t seed = options.seeds[static_cast<std::size_t>(index)];
    const auto start = std::chrono::steady_clock::now();
    const auto get_seconds = [&] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    const case_report report = case_checker{seed, [&] { return get_seconds() < options.timeout_seconds; }}.run();
    const std::lock_guard<std::mutex> lock{output_mutex};
    const char* outcome = report.is_fitted ? "passed" : "skipped";
    std::cout << seed << ' ' << (report.failures.empty() ? outcome : "FAILED") << " in " << get_seconds() << " s, with "
              << report.comparison_count << " comparisons: " << describe_features(draw_features(seed)) << '\n';
    if (report.fit_message != "converged") std::cout << "  fit: " << report.fit_message << '\n';
    for (const std::string& failure : report.failures) std::cout << "  " << failure << '\n';
    std::cout.flush();
    failed_count += report.failures.empty() ? 0 : 1;
    passed_count += report.failures.empty() && report.is_fitted ? 1 : 0;
  });
  const int skipped_count = case_count - passed_count - failed_count;
  std::cout << passed_count << " passed, " << failed_count << " failed, " << skipped_count << " skipped\n";
  return case_count > 0 && failed_count == 0 && 3 * skipped_count <= case_count;
}

}  // namespace
}  // namespace combinations

int main(int argument_count, char** arguments) try {
  return combinations::run_cases(combinations::parse_arguments({arguments + 1, arguments + argument_count})) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "Usage: combinations [--timeout SECONDS] SEEDS... (" << error.what() << ")\n";
  return 2;
}
