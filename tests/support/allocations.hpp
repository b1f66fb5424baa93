// Counts allocations, through the operator new in cohort/gradient.cpp.
#pragma once

#include <Eigen/Core>
#include <atomic>

inline std::atomic<long> allocations = 0;

/// Eigen does not use operator new, so an allocation of its own fails an assertion instead.
template <class Work>
long allocations_in(const Work& work) {
  const long before = allocations;
  Eigen::internal::set_is_malloc_allowed(false);
  work();
  Eigen::internal::set_is_malloc_allowed(true);
  return allocations - before;
}
