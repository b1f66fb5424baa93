// A study with given features, simulated without the library. An invariance holds for any data, so they need only be
// near enough to the model for its fit to converge.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "features.hpp"

namespace combinations {

inline constexpr int subject_count = 120;
inline constexpr double follow_up = 5;
inline constexpr double binomial_trials = 5;
inline constexpr double detection_limit = -0.5;

struct episode {
  double start;
  double stop;
  int state;  // 0 for healthy, and 1 for ill.
  int cause;  // 0 for censoring; 1 for the only event, a recurrence or illness; 2 for the other event or death.
};

struct visit {
  double time;
  double laboratory;  // A covariate of the visit, and the offset of a count.
  std::vector<double> values;
};

struct subject_record {
  double drug;
  int site;  // The factor.
  int sex;   // The strata.
  double weight;
  double entry;
  double exposure_time;       // When the covariate with a history turns from 0 to 1.
  double interval_width = 0;  // If positive, the event is known only to lie within this much after the last stop.
  std::vector<episode> episodes{};
  std::vector<visit> visits{};
};

/// The random effects of one marker.
struct trajectory {
  double level;
  double second_effect;

  [[nodiscard]] double evaluate(const marker_features& marker, double t) const {
    const double effect = marker.has_second_effect ? second_effect : 0;
    if (marker.mean == "smooth curve") return level + 3 * std::exp(-t * std::exp(-0.5 + 0.5 * effect)) - 1;
    if (marker.mean == "kinked curve") return level + 0.8 * std::max(t - std::exp(0.4 + 0.4 * effect), 0.0) - 0.5;
    return level + (0.1 + 0.35 * effect) * t;
  }
};

inline double draw_poisson(double mean, random_stream& random) {
  double count = 0;
  for (double time = random.exponential(); time < mean; time += random.exponential()) ++count;
  return count;
}

inline double draw_value(std::string_view family, double eta, double offset, random_stream& random) {
  const double noise = random.normal();
  const auto draw_logistic = [&] { return std::log(random.exponential() / random.exponential()); };
  if (family == "bernoulli" || family == "probit") return eta + draw_logistic() > 0 ? 1 : 0;
  if (family == "binomial") {
    double successes = 0;
    for (int trial = 0; trial < binomial_trials; ++trial) successes += eta + draw_logistic() > 0 ? 1 : 0;
    return successes;
  }
  if (family == "poisson") return draw_poisson(std::exp(0.6 * eta + offset + 1), random);
  if (family == "negative binomial") return draw_poisson(std::exp(0.6 * eta + offset + 1 + 0.6 * noise), random);
  if (family == "ordinal") return std::clamp(std::floor((eta + draw_logistic()) / 2 + 1.5), 0.0, 2.0);
  if (family == "student t") return eta + 0.3 * noise * std::exp(0.5 * random.normal());
  if (family == "gamma") return std::exp(0.6 * eta + 0.3 * noise);
  if (family == "beta") return 1 / (1 + std::exp(-0.6 * eta - 0.4 * noise));
  if (family == "detection limit") return std::max(eta + 0.4 * noise, detection_limit);
  if (family == "proportional" || family == "combined") return (eta + 10) * (1 + 0.04 * noise);
  return eta + 0.4 * noise;
}

/// Steps through time from the subject's entry, with hazards that are constant within a step.
inline void draw_episodes(const features& drawn, const std::vector<trajectory>& paths, subject_record& subject,
                          random_stream& random) {
  constexpr double step = 0.02;
  const double end = subject.entry + std::min(follow_up - subject.entry, 0.5 + 8 * random.exponential());
  const double frailty = drawn.has_frailty ? 0.7 * random.normal() : 0;
  const bool has_second_cause = drawn.process != "single" && drawn.process != "recurrent";
  episode current{subject.entry, end, drawn.has_second_initial_state && random.uniform() < 0.15 ? 1 : 0, 0};
  for (double t = subject.entry; t < end;) {
    double log_ratio = frailty + 0.4 * subject.drug + 0.2 * subject.site + (t > subject.exposure_time ? 0.4 : 0);
    for (std::size_t k = 0; k < paths.size(); ++k) log_ratio += 0.4 * paths[k].evaluate(drawn.markers[k], t);
    const double first_rate = current.state == 1 ? 0 : (drawn.has_recurrences() ? 0.25 : 0.12);
    const double second_rate = has_second_cause ? 0.08 + 0.12 * current.state : 0;
    const double wait = random.exponential() / ((first_rate + second_rate) * std::exp(log_ratio));
    t += std::min(wait, step);
    if (wait >= step || t >= end) continue;
    current.stop = t;
    current.cause = random.uniform() * (first_rate + second_rate) < first_rate ? 1 : 2;
    subject.episodes.push_back(current);
    if (current.cause == 2 || !drawn.has_episodes()) return;
    current = {t, end, drawn.has_states() ? 1 : 0, 0};
  }
  subject.episodes.push_back(current);
}

inline std::vector<subject_record> simulate_records(const features& drawn, std::uint64_t seed) {
  constexpr double visit_spacing = 0.6;
  random_stream random{seed, 1};
  std::vector<subject_record> records;
  for (int index = 0; index < subject_count; ++index) {
    subject_record& subject = records.emplace_back(
        subject_record{.drug = static_cast<double>(index % 2),
                       .site = index / 2 % 3,
                       .sex = index / 6 % 2,
                       .weight = drawn.has_weights ? std::floor(1 + 3 * random.uniform()) : 1,
                       .entry = drawn.has_entry ? 0.2 + 1.2 * random.uniform() : 0,
                       .exposure_time = drawn.has_history ? 1.5 + 3 * random.uniform() : 2 * follow_up});
    std::vector<trajectory> paths(drawn.markers.size());
    for (trajectory& path : paths) path = {0.8 * random.normal(), random.normal()};
    draw_episodes(drawn, paths, subject, random);
    episode& last = subject.episodes.back();
    if (drawn.has_intervals && last.cause > 0 && index % 3 == 0) {
      last.stop -= random.uniform() * std::min(0.5, last.stop - last.start);
      subject.interval_width = 0.5;
    }
    for (double t = subject.entry; t <= last.stop; t += visit_spacing * (0.5 + random.uniform())) {
      visit& added = subject.visits.emplace_back(visit{t, random.uniform() < 0.5 ? 0.0 : 0.3, {}});
      for (std::size_t k = 0; k < paths.size(); ++k) {
        const marker_features& marker = drawn.markers[k];
        added.values.push_back(draw_value(marker.family, paths[k].evaluate(marker, t), added.laboratory, random));
      }
    }
  }
  return records;
}

}  // namespace combinations
