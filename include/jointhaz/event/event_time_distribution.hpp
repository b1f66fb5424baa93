// Random event times from any hazard model, by exact inversion.
#pragma once

#include <algorithm>
#include <random>
#include <utility>

#include "jointhaz/event/inversion.hpp"
#include "jointhaz/hazard/competing_risks.hpp"

namespace jointhaz {

/// The event time of a subject who has had none by `entry`, in the manner of <random>'s distributions. A draw is
/// infinity ("never") if the hazard fades first. Each takes one exponential variate, and is never drawn again.
/// A draw beyond the horizon is infinity too, and the model is not evaluated there.
template <hazard_model M>
class event_time_distribution {
 public:
  using result_type = real_t<scalar_of<M>>;

  explicit event_time_distribution(M model, const result_type& entry = 0,
                                   const result_type& horizon = detail::infinity<result_type>())
      : model_{std::move(model)}, entry_{entry}, horizon_{horizon} {
    constexpr const char* who = "event_time_distribution";
    detail::require_finite_non_negative(who, "entry", entry);
    detail::checked_horizon(who, "entry", entry, horizon);
  }

  template <std::uniform_random_bit_generator Engine>
  [[nodiscard]] result_type operator()(Engine& engine) const {
    const auto target = static_cast<result_type>(std::exponential_distribution<double>{}(engine));
    return detail::time_to_reach(model_, target, entry_, horizon_);
  }

  void reset() const {}
  [[nodiscard]] result_type min() const { return entry_; }
  [[nodiscard]] result_type max() const { return detail::infinity<result_type>(); }
  [[nodiscard]] result_type horizon() const { return horizon_; }
  [[nodiscard]] const M& model() const { return model_; }

 private:
  M model_;
  result_type entry_;
  result_type horizon_;
};

template <scalar Real>
struct timed_cause {
  Real time;
  int cause;  // From 1; 0 if the time is infinite.
};

/// The time and the cause of the first of competing events.
template <hazard_model... Causes>
class competing_event_distribution {
  using model_type = competing_risks<Causes...>;
  using Real = real_t<scalar_of<model_type>>;

 public:
  using result_type = timed_cause<Real>;

  explicit competing_event_distribution(competing_risks<Causes...> model, const Real& entry = 0,
                                        const Real& horizon = detail::infinity<Real>())
      : times_{std::move(model), entry, horizon} {}

  /// The earliest of independent times, one from each cause's hazard, has the right joint distribution.
  template <std::uniform_random_bit_generator Engine>
  [[nodiscard]] result_type operator()(Engine& engine) const {
    result_type first{times_.max(), 0};
    for (int cause = 1; cause <= model_type::causes; ++cause) {
      const auto target = static_cast<Real>(std::exponential_distribution<double>{}(engine));
      const Real time = times_.model().template with_cause<Real>(cause, [&](const auto& hazard) {
        return detail::time_to_reach(hazard, target, times_.min(), std::min(first.time, times_.horizon()));
      });
      if (time < first.time) first = {time, cause};
    }
    return first;
  }

  void reset() const {}

 private:
  event_time_distribution<model_type> times_;
};

}  // namespace jointhaz
