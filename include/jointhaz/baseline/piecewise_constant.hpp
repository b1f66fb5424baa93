// The piecewise-constant baseline.
#pragma once

#include <initializer_list>
#include <vector>

#include "jointhaz/basis/simple_bases.hpp"
#include "jointhaz/core/breakpoints.hpp"
#include "jointhaz/core/concepts.hpp"
#include "jointhaz/core/elementary.hpp"

namespace jointhaz {

/// h0 is rates[0] on [0, cuts[0]], and rates[k] on (cuts[k - 1], cuts[k]]: an event at a cut counts in the piece in
/// which the subject was at risk.
template <scalar T = double>
class piecewise_constant {
 public:
  using scalar_type = T;

  /// @throws std::logic_error unless the cuts are positive and increase, and there is one more positive rate.
  template <number_sequence Cuts = detail::braced, number_sequence Rates = std::initializer_list<T>>
  piecewise_constant(const Cuts& cuts, const Rates& rates)
      : steps_{step_basis<real_t<T>>(cuts, who)},
        log_rates_(detail::map_to_vector(who, "rates", rates, [](const element_t<Rates>& rate) {
          return detail::logarithm(who, "each of the rates", detail::as<T>(rate));
        })) {
    detail::require_size(who, "rates", log_rates_.size(), "the list of pieces", steps_.size());
  }

  /// log h0 is the combination of these functions with these coefficients.
  [[nodiscard]] const basis<real_t<T>>& functions() const { return steps_; }
  [[nodiscard]] const std::vector<T>& coefficients() const { return log_rates_; }

  template <scalar Time>
  [[nodiscard]] real_t<T> next_breakpoint(const Time& t) const {
    return steps_.next_breakpoint(t);
  }

  template <scalar Time>
  [[nodiscard]] promote_t<T, Time> log_hazard(const Time& t) const {
    return detail::as<promote_t<T, Time>>(log_rates_[steps_.piece_before(t)]);
  }

  template <scalar Time>
  [[nodiscard]] scaled<promote_t<T, Time>> cumulative_hazard(const Time& from, const Time& to) const {
    return tilted_integral(0, from, to);
  }

  template <scalar Rate, scalar Time>
  [[nodiscard]] scaled<promote_t<T, Rate, Time>> tilted_integral(const Rate& rate, const Time& from,
                                                                 const Time& to) const {
    using R = promote_t<T, Rate, Time>;
    const auto tilt = detail::as<R>(rate);
    return detail::sum_over_pieces(steps_, from, to, [&](const Time& lo, const Time& hi) {
      const R drift = tilt * detail::operand<R>(Time(lo - from));
      const auto log_rate = detail::as<promote_t<T, Time>>(log_rates_[steps_.piece_at(lo)]);
      return detail::exponential_integral(tilt, detail::as<R>(hi - lo)).times_exp(drift).times_exp(log_rate);
    });
  }

 private:
  static constexpr const char* who = "piecewise_constant";

  basis<real_t<T>> steps_;
  std::vector<T> log_rates_;
};

template <number_sequence Cuts = detail::braced, number_sequence Rates = detail::braced>
  requires detail::guided<Cuts>
piecewise_constant(const Cuts&, const Rates&) -> piecewise_constant<plain_t<element_t<Rates>>>;

template <number_sequence Cuts = detail::braced, scalar Rate>
piecewise_constant(const Cuts&, std::initializer_list<Rate>) -> piecewise_constant<promote_t<double, Rate>>;

}  // namespace jointhaz
