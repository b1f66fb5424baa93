// Splits work among threads so that the result does not depend on how many there are.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "jointhaz/core/sequence.hpp"

namespace jointhaz {

/// How many threads to use. The caller's is one of them, and the others last only for the call.
struct threads {
  int count = 1;
};

inline constexpr int max_threads = 1024;

namespace detail {

/// Thread k begins with segment k, and then each takes the next that is free. Needs team <= count.
inline void share_segments(Eigen::Index count, Eigen::Index team, const std::function<void(Eigen::Index)>& work) {
  std::vector<std::exception_ptr> errors(static_cast<std::size_t>(count));
  std::atomic<Eigen::Index> next{team};
  const auto work_from = [&](Eigen::Index segment) {
    try {
      for (; segment < count; segment = next++) work(segment);
    } catch (...) {
      nth(errors, segment) = std::current_exception();
      next = count;  // Every earlier segment has been taken, so the earliest error is still found.
    }
  };
  std::vector<std::thread> others;
  try {
    for (Eigen::Index k = 1; k < team; ++k) others.emplace_back(work_from, k);
    work_from(0);
  } catch (...) {  // The system refused a thread.
    errors.front() = std::current_exception();
    next = count;
  }
  for (std::thread& other : others) other.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

/// Calls work(segment) for each segment in [0, count). Segments are fixed by the data alone; whoever adds up their
/// results in order gets the same bits from any number of threads. The earliest segment's error is the one thrown.
template <class Work>
void for_each_segment(Eigen::Index count, threads team, const Work& work) {
  if (team.count < 1 || team.count > max_threads) {
    fail("threads", "count must be from 1 to ", max_threads, ", got ", team.count);
  }
  const Eigen::Index busy = std::min<Eigen::Index>(team.count, count);
  if (busy > 1) return share_segments(count, busy, std::cref(work));
  for (Eigen::Index segment = 0; segment < count; ++segment) work(segment);
}

/// [0, size) cut into at most max_count segments, each but the last a multiple of `grain` long.
class segments {
 public:
  static constexpr Eigen::Index max_count = 64;

  segments(Eigen::Index size, Eigen::Index grain) : size_{size}, length_{(size / (grain * max_count) + 1) * grain} {}

  [[nodiscard]] Eigen::Index count() const { return (size_ + length_ - 1) / length_; }
  [[nodiscard]] Eigen::Index begin(Eigen::Index segment) const { return segment * length_; }
  [[nodiscard]] Eigen::Index end(Eigen::Index segment) const { return std::min(size_, (segment + 1) * length_); }

 private:
  Eigen::Index size_;
  Eigen::Index length_;
};

}  // namespace detail
}  // namespace jointhaz
