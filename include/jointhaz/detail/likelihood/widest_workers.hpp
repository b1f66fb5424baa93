// Chooses the width of the vectors when the program runs.
#pragma once

#include "jointhaz/detail/likelihood/lane_worker.hpp"

namespace jointhaz::detail {

#ifdef JOINTHAZ_WIDE_WORKERS
// Each is wide_workers.cpp, compiled for those instructions.
extern "C" const worker_kind jointhaz_avx2_workers;
extern "C" const worker_kind jointhaz_avx512_workers;
#endif

/// Of those that were built, the widest that this processor can run.
[[nodiscard]] inline worker_kind widest_workers() {
#ifdef JOINTHAZ_WIDE_WORKERS
  __builtin_cpu_init();  // For a fit in a static initialiser.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return has_avx512 ? jointhaz_avx512_workers : jointhaz_avx2_workers;
  }
#endif
  return {lanes, lane_worker::make};
}

}  // namespace jointhaz::detail
