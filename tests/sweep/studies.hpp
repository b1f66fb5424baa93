// The sweep's simulated studies. Each is a function of its number alone.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <jointhaz/core/variates.hpp>
#include <jointhaz/jointhaz.hpp>
#include <ostream>
#include <string>
#include <vector>

namespace sweep {

namespace jh = jointhaz;
using Eigen::Index;
using jh::detail::nth;
using jh::detail::variates;

inline constexpr std::uint64_t seed = 20270102;
inline constexpr double follow_up = 5;
inline constexpr double dropout_rate = 0.05;
inline constexpr double latest_entry = 1.5;
inline constexpr double smallest_size = 30;

/// Each further random effect multiplies the nodes of a subject's grid, and so does a steep association. Such
/// studies are fewer and smaller.
struct stratum {
  double share;
  double largest_size;
  double largest_steep_size;
};
inline constexpr std::array<stratum, 4> by_effects{
    {{0.35, 3000, 3000}, {0.55, 3000, 500}, {0.09, 300, 150}, {0.01, 120, 80}}};
inline constexpr double steep_alpha = 3;

inline constexpr std::array baseline_names{"Weibull", "Gompertz", "piecewise", "spline"};

inline double between(variates& draw, double low, double high) { return low + (high - low) * draw.uniform(); }

struct regime {
  int effects = 1;
  Index size;
  double alpha;
  double sigma;  // Beside an SD of 1 for the random intercept.
  jh::baseline_family::type baseline;
  bool has_entry;
  bool has_intervals;

  explicit regime(variates& draw) {
    for (double u = draw.uniform(); effects < std::ssize(by_effects) && u > nth(by_effects, effects - 1).share;) {
      u -= nth(by_effects, effects++ - 1).share;
    }
    const double size_quantile = draw.uniform();
    alpha = between(draw, -3, 6);
    const stratum& limits = nth(by_effects, effects - 1);
    const double largest = alpha > steep_alpha ? limits.largest_steep_size : limits.largest_size;
    size = std::lround(smallest_size * std::pow(largest / smallest_size, size_quantile));
    sigma = nth(std::array{0.1, 0.35, 1.0}, static_cast<Index>(3 * draw.uniform()));
    baseline = static_cast<jh::baseline_family::type>(static_cast<int>(4 * draw.uniform()));
    has_entry = draw.uniform() < 0.25;
    has_intervals = draw.uniform() < 0.25;
  }

  friend std::ostream& operator<<(std::ostream& stream, const regime& r) {
    return stream << r.size << " subjects, " << r.effects << " effects, alpha " << std::fixed << std::setprecision(2)
                  << r.alpha << ", sigma " << r.sigma << ", " << nth(baseline_names, static_cast<Index>(r.baseline))
                  << (r.has_entry ? ", entry" : "") << (r.has_intervals ? ", intervals" : "");
  }
};

struct cohort {
  jh::subjects subjects;
  jh::visits visits;
};

struct study {
  sweep::regime regime;
  jh::joint_model model;
  jh::joint_parameters truth;
  jh::subjects subjects;
  jh::visits visits;
};

/// A polynomial marker. Each random coefficient after the intercept moves it by an SD of 0.8 over the follow-up.
inline void choose_marker(const regime& r, variates& draw, jh::joint_model& model, jh::joint_parameters& truth) {
  const int degree = std::max(1, r.effects - 1);
  model.marker = {.mean = jh::polynomial_basis(degree), .random = jh::polynomial_basis(r.effects - 1)};
  truth.sigma = r.sigma;
  truth.beta.resize(degree + 1);
  for (int k = 0; k <= degree; ++k) truth.beta[k] = between(draw, -0.5, 1) / std::pow(follow_up, k);
  const double correlation = between(draw, -0.5, 0.5);
  const auto sd = [](int k) { return k == 0 ? 1 : 0.8 / std::pow(follow_up, k); };
  truth.D.resize(r.effects, r.effects);
  for (int i = 0; i < r.effects; ++i) {
    for (int j = 0; j < r.effects; ++j) truth.D(i, j) = sd(i) * sd(j) * std::pow(correlation, std::abs(i - j));
  }
}

/// The log of the baseline's mean hazard at which about Phi(z) of the subjects have the event. They do if log H exceeds
/// the log of a unit exponential. Both are taken as normal, with the marker held at its value late in the follow-up.
inline double log_rate_for(double z, const jh::joint_parameters& truth) {
  constexpr double late = 0.7 * follow_up;
  constexpr double log_exponential_median = -0.37;
  constexpr double log_exponential_variance = 1.64;
  double mean = 0;
  double variance = 0;
  for (int i = 0; i < truth.beta.size(); ++i) mean += truth.beta[i] * std::pow(late, i);
  for (int i = 0; i < truth.D.rows(); ++i) {
    for (int j = 0; j < truth.D.rows(); ++j) variance += truth.D(i, j) * std::pow(late, i + j);
  }
  const double alpha = truth.alpha[0];
  return log_exponential_median + z * std::sqrt(alpha * alpha * variance + log_exponential_variance) - alpha * mean -
         std::log(follow_up);
}

/// An event at `time`, as it is seen by inspections every `gap` from entry, and a last one at `end`.
inline jh::observation<> inspected(double time, double entry, double gap, double end) {
  const double lower = entry + gap * std::floor((time - entry) / gap);
  return jh::observation<>::between(lower, std::min(lower + gap, end));
}

/// Recruits from a simulated population, in which some have had the event before they could enter. Entry, dropout and
/// inspections are independent of it. The marker is seen from entry until the subject is last known to be event-free.
inline cohort recruit(const regime& r, const jh::joint_model& model, const jh::joint_parameters& truth, variates& draw,
                      std::uint64_t population_seed) {
  constexpr Index population_per_entrant = 5;
  std::vector<double> arms(static_cast<std::size_t>(r.size * (r.has_entry ? population_per_entrant : 1)));
  for (double& arm : arms) arm = draw.uniform() < 0.5 ? 0 : 1;
  const jh::study_design design{.size = std::ssize(arms),
                                .visit_times = {0, 0.4, 0.8, 1.5, 2.2, 3, 3.8, 4.6},
                                .follow_up = follow_up,
                                .visit_jitter = 0.15,
                                .missed_visits = 0.1,
                                .covariates = arms,
                                .covariate_names = {"treated"}};
  const jh::simulated_study all = jh::simulate_study(model, truth, design, population_seed);

  std::vector<Index> ids;
  std::vector<jh::observation<>> seen;
  std::vector<double> treated;
  std::vector<Index> place(arms.size(), -1);  // Among those recruited.
  for (Index row = 0; row < design.size && std::ssize(ids) < r.size; ++row) {
    const double entry = r.has_entry ? latest_entry * draw.uniform() : 0;
    const double time = all.subjects.seen(row).time();
    if (r.has_entry && time <= entry) continue;
    const double end = std::min(follow_up, entry + draw.exponential() / dropout_rate);
    const bool has_event = all.subjects.cause(row) > 0 && time <= end;
    const jh::observation<> outcome = has_event && r.has_intervals
                                          ? inspected(time, entry, between(draw, 0.2, 0.8), end)
                                          : jh::observation<>{std::min(time, end), has_event};
    nth(place, row) = std::ssize(ids);
    ids.push_back(nth(place, row));
    seen.emplace_back(jh::delayed_entry{entry, outcome});
    treated.push_back(nth(arms, row));
  }

  std::vector<Index> visitors;
  std::vector<double> times;
  std::vector<double> values;
  const std::vector<Index> rows = all.visits.rows_in(all.subjects);
  for (Index visit = 0; visit < all.visits.size(); ++visit) {
    const Index id = nth(place, nth(rows, visit));
    const double t = all.visits.times()[visit];
    if (id < 0 || t < nth(seen, id).entry() || t > nth(seen, id).time()) continue;
    visitors.push_back(id);
    times.push_back(t);
    values.push_back(all.visits.values()[visit]);
  }
  return {jh::subjects{ids, seen, treated, {"treated"}}, jh::visits{visitors, times, values}};
}

/// The times that divide the events of a pilot study into equal parts. An analyst would take the study's own, but the
/// truth is drawn on these cuts or knots, so they must come first. The pilot's baseline is constant.
inline std::vector<double> pilot_quantiles(int parts, int number, regime r, jh::joint_model model,
                                           jh::joint_parameters truth, double log_rate) {
  constexpr Index pilot_size = 300;
  constexpr std::uint64_t pilot_seed = seed << 20U;
  r.size = pilot_size;
  model.event.baseline = jh::baseline_family::gompertz();
  truth.baseline = Eigen::Vector2d{log_rate, 0};
  variates draw{pilot_seed, number};
  const jh::subjects pilot =
      recruit(r, model, truth, draw, pilot_seed + 1 + static_cast<std::uint64_t>(number)).subjects;
  std::vector<double> times;
  for (Index row = 0; row < pilot.size(); ++row) {
    if (pilot.cause(row) > 0) times.push_back((pilot.seen(row).time() + pilot.seen(row).upper()) / 2);
  }
  std::sort(times.begin(), times.end());
  std::vector<double> quantiles(static_cast<std::size_t>(parts - 1));
  for (Index k = 1; k < parts; ++k) {
    const bool is_enough = std::ssize(times) >= parts;
    nth(quantiles, k - 1) =
        is_enough ? nth(times, k * std::ssize(times) / parts) : follow_up * static_cast<double>(k) / parts;
  }
  return quantiles;
}

inline void choose_hazard(int number, const regime& r, variates& draw, jh::joint_model& model,
                          jh::joint_parameters& truth) {
  using type = jh::baseline_family::type;
  truth.gamma = Eigen::VectorXd::Constant(1, -0.4);
  truth.alpha = Eigen::VectorXd::Constant(1, r.alpha);
  const double log_rate = log_rate_for(between(draw, -0.7, 0.6), truth);
  const auto quantiles = [&](int parts) { return pilot_quantiles(parts, number, r, model, truth, log_rate); };
  const auto around_log_rate = [&](Index count) {
    truth.baseline.resize(count);
    for (double& coefficient : truth.baseline) coefficient = log_rate + between(draw, -0.5, 0.5);
  };
  if (r.baseline == type::weibull) {
    const double log_rho = between(draw, std::log(0.6), std::log(2.5));
    truth.baseline = Eigen::Vector2d{log_rate + (1 - std::exp(log_rho)) * std::log(follow_up), log_rho};
  } else if (r.baseline == type::gompertz) {
    const double growth = between(draw, -0.2, 0.5);
    model.event.baseline = jh::baseline_family::gompertz();
    truth.baseline = Eigen::Vector2d{log_rate - growth * follow_up / 2, growth};
  } else if (r.baseline == type::piecewise_constant) {
    model.event.baseline = jh::baseline_family::piecewise_constant(quantiles(3));
    around_log_rate(3);
  } else {
    model.event.baseline = jh::baseline_family::spline({0.0, quantiles(2)[0], follow_up});
    around_log_rate(5);
  }
}

inline study make_study(int number) {
  variates draw{seed, number};
  const regime r{draw};
  jh::joint_model model;
  jh::joint_parameters truth;
  choose_marker(r, draw, model, truth);
  choose_hazard(number, r, draw, model, truth);
  const cohort found = recruit(r, model, truth, draw, seed + 1 + static_cast<std::uint64_t>(number));
  return {r, model, truth, found.subjects, found.visits};
}

}  // namespace sweep
