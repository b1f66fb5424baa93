// Reports a fit's progress to the caller's callback, and passes its refusal on to every thread.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <limits>
#include <thread>

#include "jointhaz/inference/fit_status.hpp"

namespace jointhaz::detail {

struct fit_cancelled : std::exception {};

/// The callback's own exception, on its way past the handlers of the library's.
struct callback_failure : std::exception {
  std::exception_ptr error = std::current_exception();
};

class fit_watch {
 public:
  explicit fit_watch(const fit_options& options) : callback_{options.progress} {}

  [[nodiscard]] bool is_needed() const { return static_cast<bool>(callback_); }

  /// @throws fit_cancelled if the callback returns false.
  void before_iteration(double log_likelihood, double distance) {
    latest_ = {iterations_++, log_likelihood, distance};
    if (is_needed()) report();
  }

  /// Any thread may call this within an iteration. Only the fit's own calls back, and only now and then.
  void pause() {
    if (is_cancelled_) throw fit_cancelled{};
    if (std::this_thread::get_id() == caller_ && clock::now() - last_report_ > interval) report();
  }

 private:
  using clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{250};

  void report() {
    try {
      is_cancelled_ = !callback_(latest_);
    } catch (...) {
      throw callback_failure{};
    }
    if (is_cancelled_) throw fit_cancelled{};
    last_report_ = clock::now();
  }

  const std::function<bool(const fit_progress&)>& callback_;
  std::thread::id caller_ = std::this_thread::get_id();
  clock::time_point last_report_ = clock::now();
  std::atomic<bool> is_cancelled_ = false;
  int iterations_ = 0;
  fit_progress latest_{0, -std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
};

}  // namespace jointhaz::detail
