// Registers the cells of the benchmark matrix. A cell's name is "row|subjects|contender"; report.py joins them.
#pragma once

#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <array>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace bench {

using Eigen::Index;

inline constexpr Index sample = 1000;  // Subjects for the contenders that work one at a time.
inline constexpr const char* ours = "jointhaz";
inline constexpr std::array<Index, 3> cohort_sizes{30, 3000, 1'000'000};

/// One timed call handles `items` subjects. `error` is its worst error against a reference, or negative if it has none.
struct workload {
  std::function<double()> run;
  Index items;
  double error = -1;
};

/// `prepare` runs once, outside the timing, and only if the cell is selected. A cell that throws is reported as failed.
inline void cell(const std::string& row, Index size, const std::string& contender, std::function<workload()> prepare) {
  const std::string name = row + "|" + std::to_string(size) + "|" + contender;
  auto* const registered =
      benchmark::RegisterBenchmark(name.c_str(), [name, prepare = std::move(prepare)](benchmark::State& state) {
        static std::pair<std::string, workload> latest;  // Only one is kept: a million subjects take room.
        try {
          if (latest.first != name) {
            latest = {};
            latest = {name, prepare()};
          }
          while (state.KeepRunning()) benchmark::DoNotOptimize(latest.second.run());
        } catch (const std::exception& error) {
          state.SkipWithError(error.what());
        }
        state.counters["items"] = static_cast<double>(latest.second.items);
        state.counters["error"] = latest.second.error;
      });
  registered->UseRealTime();
  const bool takes_seconds = row.starts_with("1,000 effective") ||
                             (size == cohort_sizes.back() && (row.starts_with("fit") || row.starts_with("predict")));
  if (takes_seconds) registered->Repetitions(1);
}

/// Sums each(i) over the subjects, one call at a time.
template <class Each>
workload one_by_one(Index count, Each each, double error = -1) {
  return {[count, each = std::move(each)] {
            double sum = 0;
            for (Index i = 0; i < count; ++i) sum += each(static_cast<std::size_t>(i));
            return sum;
          },
          count, error};
}

/// The worst of |got - exact| / max(floor, |exact|) over the first subjects.
template <class Got, class Exact>
double worst_error(Index count, const Got& got, const Exact& exact, double floor = 0) {
  double worst = 0;
  for (std::size_t i = 0; i < static_cast<std::size_t>(std::min<Index>(count, 200)); ++i) {
    const double reference = exact(i);
    const double value = got(i);
    const double error = value == reference ? 0 : std::abs(value - reference) / std::max(floor, std::abs(reference));
    worst = error <= worst ? worst : std::isfinite(error) ? error : 1e300;
  }
  return worst;
}

}  // namespace bench
