// Shares independent pieces of work among all the cores.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <thread>
#include <vector>

/// Calls work(k) for each k in [0, count), in any order. After an exception no more is started, and it is rethrown.
inline void on_all_cores(int count, const std::function<void(int)>& work) {
  std::atomic<int> next{0};
  const auto take_turns = [&] {
    try {
      for (int k = next++; k < count; k = next++) work(k);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, take_turns);
  for (std::future<void>& worker : workers) worker.get();
}
