// The features of one randomly drawn model. A new feature of the library gets a field here.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <jointhaz/core/variates.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace combinations {

using random_stream = jointhaz::detail::variates;

struct marker_features {
  std::string_view family;
  std::string_view mean;
  std::string_view link;
  bool has_second_effect;  // A random slope, or a random parameter of the curve beside its level.
  bool has_covariates;     // The drug, its interaction with time, and a covariate of the visits.

  [[nodiscard]] bool has_curve() const { return mean.ends_with("curve"); }
};

struct features {
  std::vector<marker_features> markers;
  std::string_view process;
  std::string_view baseline;
  bool has_entry = false;
  bool has_intervals = false;
  bool has_strata = false;
  bool has_factor = false;
  bool has_weights = false;
  bool has_history = false;
  bool has_varying_effect = false;
  bool has_frailty = false;
  bool has_gap_time = false;
  bool has_second_initial_state = false;
  bool has_diagonal_covariance = false;
  bool has_correlated_errors = false;
  bool has_priors = false;
  bool runs_refits = false;  // A profile and a bootstrap cost several fits each, so only some models get them.

  [[nodiscard]] bool has_recurrences() const { return process.starts_with("recurrent"); }
  [[nodiscard]] bool has_states() const { return process == "illness-death"; }
  [[nodiscard]] bool has_episodes() const { return has_recurrences() || has_states(); }
};

template <std::size_t Size>
std::string_view draw_choice(random_stream& random, const std::array<const char*, Size>& choices) {
  return choices.at(static_cast<std::size_t>(random.uniform() * Size));
}

/// A second marker has one random effect and a plain mean, which keeps the integrals within a few dimensions.
inline marker_features draw_marker(random_stream& random, bool is_first) {
  constexpr std::array families{"bernoulli", "binomial",  "probit",      "poisson", "negative binomial",
                                "ordinal",   "student t", "gamma",       "beta",    "detection limit",
                                "custom",    "combined",  "proportional"};
  constexpr std::array means{"line", "line", "line", "spline", "smooth curve", "kinked curve"};
  constexpr std::array links{"slope",          "area",           "average",     "lag",        "recent change", "none",
                             "random effects", "expected value", "transformed", "times drug", "times time"};
  marker_features marker{random.uniform() < 0.45 ? "gaussian" : draw_choice(random, families),
                         is_first ? draw_choice(random, means) : "line",
                         random.uniform() < 0.4 ? "value" : draw_choice(random, links),
                         random.uniform() < 0.5 && is_first, random.uniform() < 0.3};
  const bool is_continuous = marker.family == "gaussian" || marker.family == "student t";
  if (marker.has_curve() && !is_continuous) marker.family = "gaussian";
  if (marker.has_curve() && marker.link == "random effects") marker.link = "function of parameters";
  // Without a second effect, a slope or a change is the same for all, and so is part of the baseline.
  if (!marker.has_second_effect && (marker.link == "slope" || marker.link == "recent change")) marker.link = "value";
  if (marker.link == "expected value" && marker.family != "bernoulli" && marker.family != "probit")
    marker.link = "value";
  return marker;
}

inline features draw_features(std::uint64_t seed) {
  constexpr std::array processes{"single", "single", "competing", "recurrent", "recurrent and death", "illness-death"};
  constexpr std::array baselines{"weibull",      "weibull",        "gompertz",         "gompertz",
                                 "piecewise",    "spline",         "penalised",        "log-normal",
                                 "log-logistic", "royston-parmar", "generalised gamma"};
  random_stream random{seed, 0};
  const auto draw_flag = [&](double probability) { return random.uniform() < probability; };
  features drawn{{}, draw_choice(random, processes), draw_choice(random, baselines)};
  if (draw_flag(0.85)) drawn.markers.push_back(draw_marker(random, true));
  if (draw_flag(0.25) && !drawn.markers.empty()) drawn.markers.push_back(draw_marker(random, false));
  drawn.has_entry = draw_flag(0.35);
  drawn.has_intervals = draw_flag(0.25) && !drawn.has_episodes();
  drawn.has_strata = draw_flag(0.2);
  drawn.has_factor = draw_flag(0.35);
  drawn.has_weights = draw_flag(0.5);
  drawn.has_history = draw_flag(0.25);
  drawn.has_varying_effect = draw_flag(0.15);
  drawn.has_frailty = draw_flag(0.5) && drawn.has_recurrences();
  drawn.has_gap_time = draw_flag(0.3) && drawn.has_episodes();
  drawn.has_second_initial_state = draw_flag(0.5) && drawn.has_states() && !drawn.has_entry;
  drawn.has_diagonal_covariance = draw_flag(0.25);
  drawn.has_correlated_errors = draw_flag(0.5) && drawn.markers.size() == 2 && !drawn.markers[0].has_curve() &&
                                drawn.markers[0].family == "gaussian" && drawn.markers[1].family == "gaussian";
  drawn.has_priors = draw_flag(0.25);
  drawn.runs_refits = draw_flag(0.3);
  return drawn;
}

inline std::string describe_features(const features& drawn) {
  std::string text = std::string{drawn.process}.append(", ").append(drawn.baseline);
  const auto add = [&](bool is_present, const char* name) { text += is_present ? std::string{", "} + name : ""; };
  add(drawn.has_entry, "entry");
  add(drawn.has_intervals, "intervals");
  add(drawn.has_strata, "strata");
  add(drawn.has_factor, "factor");
  add(drawn.has_weights, "weights");
  add(drawn.has_history, "history");
  add(drawn.has_varying_effect, "varying effect");
  add(drawn.has_frailty, "frailty");
  add(drawn.has_gap_time, "gap time");
  add(drawn.has_second_initial_state, "two initial states");
  add(drawn.has_diagonal_covariance, "diagonal D");
  add(drawn.has_correlated_errors, "correlated errors");
  add(drawn.has_priors, "priors");
  add(drawn.runs_refits, "refits");
  for (const marker_features& marker : drawn.markers) {
    text.append("; ").append(marker.family).append(" ").append(marker.mean).append(", link ").append(marker.link);
    add(marker.has_second_effect, "two effects");
    add(marker.has_covariates, "covariates");
  }
  return text;
}

}  // namespace combinations
