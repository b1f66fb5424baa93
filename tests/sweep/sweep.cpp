// Fits simulated studies of many kinds, and checks that each fit finds the maximum. See docs/accuracy.md.
// Usage: sweep             studies 1 to 5000
//        sweep FIRST LAST  those studies
//        sweep NUMBER      one study, with the progress of its fit and of its restart

#include <algorithm>
#include <charconv>
#include <ctime>
#include <functional>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "parallel.hpp"
#include "studies.hpp"

namespace sweep {
namespace {

constexpr int default_studies = 5000;
constexpr Index enough_events = 30;  // With fewer, a finite maximum often does not exist.
constexpr double required_share = 0.995;
constexpr double tolerance = 1e-3;      // Of a log-likelihood.
constexpr double time_limit = 30;       // Seconds, after which a fit is cancelled,
constexpr double short_time_limit = 1;  // and the same for one with fewer events.

/// This thread's time on the processor, so that a busy machine cancels no more fits than an idle one.
double seconds_used() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double seconds_since(double start) { return seconds_used() - start; }

struct outcome {
  int effects = 0;
  Index events = 0;
  bool converged = false;
  bool at_boundary = false;
  bool is_infinite = false;  // An estimate runs to infinity, and from the truth too.
  bool is_below = false;     // The truth is higher, or it claims a maximum and the restart is higher.
  bool threw = false;
  double seconds = 0;  // With the restart.

  [[nodiscard]] bool is_found() const { return converged || at_boundary; }
  [[nodiscard]] bool is_judged() const { return events >= enough_events; }
};

jh::joint_fit fit(const study& s, bool from_truth, bool verbose) {
  const double start = seconds_used();
  jh::fit_options options;
  if (from_truth) options.start = s.truth;
  options.progress = [&](const jh::fit_progress& now) {
    if (verbose) {
      std::cout << std::fixed << std::setprecision(4) << std::setw(9) << seconds_since(start) << " s  iteration "
                << now.iteration << "  log-likelihood " << now.log_likelihood << "  distance " << now.distance << '\n';
    }
    return seconds_since(start) < (verbose || s.subjects.events() >= enough_events ? time_limit : short_time_limit);
  };
  if (verbose) std::cout << (from_truth ? "From the truth\n" : "From the default start\n");
  jh::joint_fit result = jh::fit_joint_model(s.subjects, s.visits, s.model, options);
  if (verbose) {
    std::cout << result.message() << '\n';
    for (Index k = 0; k < result.last_iterate().size(); ++k) {
      std::cout << "  " << nth(result.names(), k) << " = " << result.last_iterate()[k] << '\n';
    }
  }
  return result;
}

/// Every point is valued by the same marginal_likelihood, and not by what its own fit reports.
void examine(const study& s, bool verbose, outcome& result, std::ostream& line) {
  const double start = seconds_used();
  const jh::joint_fit first = fit(s, false, verbose);
  result.converged = first.converged();
  result.at_boundary = first.status() == jh::fit_status::at_boundary;
  line << "; " << seconds_since(start) << " s; " << first.message();
  const bool runs_off = first.status() == jh::fit_status::not_identified;
  if (runs_off) {
    const jh::joint_fit restart = fit(s, true, verbose);
    result.is_infinite = restart.status() == jh::fit_status::not_identified;
    line << (result.is_infinite ? "; so does the restart" : "; the restart: " + restart.message());
  }
  if (!result.is_found() && !result.is_infinite) return;

  const jh::marginal_likelihood likelihood{s.subjects, s.visits, s.model};
  const auto value_at = [&](const auto& point) { return likelihood.log_likelihood(likelihood.to_vector(point)); };
  const double reached = value_at(first.last_iterate());
  const auto compare = [&](const char* rival, double value) {
    const bool is_below = !(reached >= value - tolerance);
    result.is_below = result.is_below || is_below;
    if (is_below || verbose) {
      line << std::setprecision(4) << (is_below ? "; BELOW " : "; above ") << rival << " by "
           << std::abs(value - reached);
    }
  };
  compare("the truth", value_at(s.truth));
  if (result.is_infinite) return;
  const jh::joint_fit restart = fit(s, true, verbose);
  if (restart.status() != jh::fit_status::failed) compare("the restart", value_at(restart.last_iterate()));
}

outcome run(int number, bool verbose) {
  const double start = seconds_used();
  outcome result;
  std::ostringstream line;
  line << "study " << number << ": ";
  try {
    const study s = make_study(number);
    result.effects = s.regime.effects;
    result.events = s.subjects.events();
    line << s.regime << "; " << result.events << " events";
    examine(s, verbose, result, line);
  } catch (const std::exception& error) {
    result.threw = true;
    line << "; THREW " << error.what();
  }
  result.seconds = seconds_since(start);
  if (verbose || result.threw || result.is_below || (result.is_judged() && !result.is_found())) {
    std::cout << line.str() + '\n' << std::flush;
  }
  return result;
}

struct tally {
  int studies = 0;
  int converged = 0;
  int at_boundary = 0;
  int infinite = 0;
  int below = 0;
  int threw = 0;
  double seconds = 0;

  tally(const std::vector<outcome>& all, const std::function<bool(const outcome&)>& is_counted) {
    for (const outcome& one : all) {
      if (!is_counted(one)) continue;
      ++studies;
      converged += one.converged ? 1 : 0;
      at_boundary += one.at_boundary ? 1 : 0;
      infinite += one.is_infinite ? 1 : 0;
      below += one.is_below ? 1 : 0;
      threw += one.threw ? 1 : 0;
      seconds += one.seconds;
    }
  }

  [[nodiscard]] double share_found() const { return static_cast<double>(converged + at_boundary) / studies; }

  /// Of the studies that have a finite maximum to find.
  [[nodiscard]] double share_of_finite() const {
    return static_cast<double>(converged + at_boundary) / (studies - infinite);
  }

  void print(const std::string& label) const {
    if (studies == 0) return;
    std::cout << std::left << std::setw(22) << label << std::right << std::setw(8) << studies << std::setw(11)
              << converged << std::setw(10) << at_boundary << std::fixed << std::setprecision(2) << std::setw(9)
              << 100 * share_found() << '%' << std::setw(10) << infinite << std::setw(12) << 100 * share_of_finite()
              << '%' << std::setw(7) << below << std::setw(7) << threw << std::setprecision(1) << std::setw(9)
              << seconds << '\n';
  }
};

bool report(const std::vector<outcome>& all) {
  const tally judged{all, &outcome::is_judged};
  const tally others{all, std::not_fn(&outcome::is_judged)};
  std::cout << "\n                       studies  converged  boundary    either  infinite  of the rest  below  threw  "
               "seconds\n";
  judged.print("At least " + std::to_string(enough_events) + " events");
  for (int effects = 1; effects <= std::ssize(by_effects); ++effects) {
    const tally some{all, [&](const outcome& one) { return one.is_judged() && one.effects == effects; }};
    some.print("  random effects: " + std::to_string(effects));
  }
  others.print("Fewer events");
  const bool passes = (judged.studies == judged.infinite || judged.share_of_finite() >= required_share) &&
                      judged.below == 0 && judged.threw == 0;
  std::cout << (passes ? "Passed" : "FAILED") << ". The first row needs " << 100 * required_share
            << "% of the rest converged or at a boundary, none below the truth or its restart, and none that threw.\n";
  return passes;
}

int study_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || number < 1) {
    throw std::invalid_argument{"a study's number must be a positive whole number, got " + std::string{text}};
  }
  return number;
}

}  // namespace
}  // namespace sweep

int main(int count, char** arguments) try {
  const int first = count > 1 ? sweep::study_number(arguments[1]) : 1;
  const int last = count > 1 ? sweep::study_number(arguments[count - 1]) : sweep::default_studies;
  if (count > 3 || last < first) throw std::invalid_argument{"usage: sweep [NUMBER | FIRST LAST]"};
  const int studies = last - first + 1;
  std::vector<sweep::outcome> all(static_cast<std::size_t>(studies));
  on_all_cores(studies, [&](int k) { sweep::nth(all, k) = sweep::run(first + k, count == 2); });
  return sweep::report(all) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
