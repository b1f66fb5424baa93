// One average over a subject's random effects: the unit of work of the marginal likelihood.
#pragma once

#include <array>
#include <cstdint>

#include "jointhaz/data/event_table.hpp"
#include "jointhaz/detail/marginal/rule.hpp"

namespace jointhaz::detail {

struct logged_time {
  double at = 0;
  double log = log_time(at);
};

/// The density of a subject's visits, of no event in (from, time), and of what happened then.
struct effects_integral {
  Index row;
  logged_time time;
  int cause = 0;             // Of an event, counting from 1.
  logged_time upper = time;  // If it is later, the event lies between the two.
  logged_time from{0, log_time(0)};
  bool is_entry = false;     // The chance of reaching a delayed entry, which ignores the visits.
  double weight = 1;         // Of its logarithm's derivatives, in those of the log-likelihood.
  Index slot = 0;            // The caller's number for it.
  std::uint64_t stream = 0;  // A subject's sampled integrals have the same points if this is the same.
  double log_value = 0;
  double noise = 0;  // An estimate of its error.
  rule_memory rule{};
};

/// The integral that each lane works on. Fewer than a block of them are repeated, in order, until it is full.
class lane_integrals {
 public:
  void assign(slice<effects_integral* const> integrals) {
    const slice<const effects_integral*> own{all_.data(), lanes};
    for (Index i = 0; i < lanes; ++i) own[i] = i < integrals.size() ? integrals[i] : own[i - integrals.size()];
  }

  [[nodiscard]] const effects_integral& operator[](Index lane) const { return *nth(all_, lane); }

 private:
  std::array<const effects_integral*, lanes> all_{};
};

}  // namespace jointhaz::detail
