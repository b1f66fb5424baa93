// Numbers at the edges of double, and what every call on them must do.
#pragma once

#include <array>
#include <exception>
#include <functional>
#include <jointhaz/core/errors.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "check.hpp"

inline constexpr std::array awkward{0.0, 5e-324,       1e-310, 1e-300,  1e-30,  1e30, 1e300,
                                    inf, not_a_number, -1.0,   -1e-300, -1e300, -inf};

/// An ordinary value, or with the given chance an awkward one.
inline double perhaps_awkward(draws& draw, double chance, double lo, double hi) {
  return draw.uniform() < chance ? draw.among(awkward) : draw.uniform(lo, hi);
}

/// The values, with that chance of each being awkward, and of the array being empty, one short or one long.
inline std::vector<double> perhaps_spoilt(draws& draw, double chance, std::vector<double> values) {
  if (draw.uniform() < chance) {
    values.resize(draw.among(std::array{std::size_t{0}, values.size() - 1, values.size() + 1}), 1);
  }
  for (double& x : values) x = draw.uniform() < chance ? draw.among(awkward) : x;
  return values;
}

/// One of the rows of a table, or one just outside it.
inline Eigen::Index perhaps_row(draws& draw, Eigen::Index size) {
  return static_cast<Eigen::Index>(std::floor(draw.uniform(-0.5, static_cast<double>(size) + 0.5)));
}

/// The fixture of every test of awkward input. A refusal passes each single check, so a function that refused
/// everything would pass them all: when the test ends, each call in it must have answered a share of its inputs.
class awkward_inputs {
 public:
  awkward_inputs() { current = this; }
  awkward_inputs(const awkward_inputs&) = delete;
  awkward_inputs& operator=(const awkward_inputs&) = delete;

  ~awkward_inputs() noexcept(false) {
    current = nullptr;
    if (std::uncaught_exceptions() > 0) return;
    CHECK_FALSE(calls_.empty());
    for (const auto& [place, call] : calls_) {
      CAPTURE(call.name, place.name(), call.answered, call.made);
      CHECK(call.answered >= least_share * call.made);
    }
  }

  /// A call is known by the type of its lambda, which differs for each place and each model.
  static void count(const char* name, std::type_index place, bool answered) {
    if (current == nullptr) FAIL("a test of awkward input needs the awkward_inputs fixture");
    tally& call = current->calls_[place];
    call.name = name;
    ++call.made;
    if (answered) ++call.answered;
  }

 private:
  struct tally {
    std::string name;
    int made = 0;
    int answered = 0;
  };

  static constexpr double least_share = 0.1;  // Half of what the most often refused call answers.
  static inline awkward_inputs* current = nullptr;

  std::map<std::type_index, tally> calls_;
};

/// The result of the call, or nothing if it threw one of the library's own clear errors. Any other error escapes.
template <class Compute>
auto unless_clearly_refused(const Compute& compute, const char* name = "", std::type_index place = typeid(Compute))
    -> std::optional<decltype(compute())> {
  const auto is_ours = [](const std::exception& error) {
    return std::string_view{error.what()}.starts_with("jointhaz::");
  };
  try {
    std::optional<decltype(compute())> result{compute()};
    awkward_inputs::count(name, place, true);
    return result;
  } catch (const std::logic_error& error) {
    if (!is_ours(error)) throw;
  } catch (const jointhaz::convergence_error& error) {
    if (!is_ours(error)) throw;
  }
  awkward_inputs::count(name, place, false);
  return std::nullopt;
}

/// The call either refuses clearly or gives a number in the range, so never NaN.
inline void check_range(const char* name, double lo, double hi, const std::function<double()>& compute) {
  const auto value = unless_clearly_refused(compute, name, compute.target_type());
  if (!value) return;
  CAPTURE(name, lo, *value, hi);
  CHECK((*value >= lo && *value <= hi));
}

/// The call either refuses clearly or gives this value.
inline void check_value(const char* name, double expected, const std::function<double()>& compute) {
  const double slack = std::isfinite(expected) ? 1e-9 * std::abs(expected) + 1e-300 : 0;
  check_range(name, expected - slack, expected + slack, compute);
}
