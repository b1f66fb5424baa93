// Cause-specific hazards, composed into the hazard of an event of any cause.
#pragma once

#include <algorithm>
#include <tuple>
#include <utility>

#include "jointhaz/core/breakpoints.hpp"
#include "jointhaz/core/checks.hpp"
#include "jointhaz/core/optional_members.hpp"

namespace jointhaz {

/// h = h_1 + h_2 + .... Causes are numbered from 1, as in data where 0 means censored.
template <hazard_model... Causes>
class competing_risks {
  static_assert(sizeof...(Causes) >= 1, "competing_risks needs a cause");
  static_assert((detail::check_hazard_members<Causes>() && ...));

 public:
  using scalar_type = promote_t<scalar_of<Causes>...>;

  static constexpr int causes = sizeof...(Causes);

  explicit competing_risks(Causes... hazards) : hazards_{std::move(hazards)...} {}

  /// visit(the hazard model of that cause), as a Result.
  template <class Result, class Visit>
  [[nodiscard]] Result with_cause(int cause, const Visit& visit) const {
    if (cause < 1 || cause > causes) {
      detail::fail("competing_risks", "cause must be from 1 to ", causes, ", got ", cause);
    }
    Result result{};
    int number = 0;
    for_each_cause([&](const auto& hazard) {
      if (++number == cause) result = visit(hazard);
    });
    return result;
  }

  template <scalar Time>
  [[nodiscard]] promote_t<scalar_type, Time> log_hazard(const Time& t) const {
    using R = promote_t<scalar_type, Time>;
    scaled<R> sum;
    for_each_cause(
        [&](const auto& hazard) { sum = sum + scaled<R>{detail::as<R>(1), detail::as<R>(hazard.log_hazard(t))}; });
    return sum.log();
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<scalar_type, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    using R = promote_t<scalar_type, Time>;
    scaled<R> sum;
    for_each_cause([&](const auto& hazard) {
      sum = sum + detail::to_scaled(hazard.cumulative_hazard(from, to)).times_exp(detail::as<R>(0));
    });
    return sum;
  }

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    Real next = detail::infinity<Real>();
    for_each_cause([&](const auto& hazard) { next = std::min(next, detail::next_breakpoint(hazard, t)); });
    return next;
  }

  template <class Visit>
  void for_each_cause(const Visit& visit) const {
    std::apply([&](const auto&... hazard) { (visit(hazard), ...); }, hazards_);
  }

 private:
  std::tuple<Causes...> hazards_;
};

}  // namespace jointhaz
