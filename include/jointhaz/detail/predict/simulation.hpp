// The definition of simulate_study.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/core/variates.hpp"
#include "jointhaz/detail/design/family_distribution.hpp"
#include "jointhaz/detail/inference/subject_path.hpp"
#include "jointhaz/detail/predict/enrolment.hpp"
#include "jointhaz/detail/predict/given_model.hpp"
#include "jointhaz/detail/predict/simulated_tables.hpp"
#include "jointhaz/event/inversion.hpp"
#include "jointhaz/predict/simulation.hpp"

namespace jointhaz {
namespace detail {

/// Draws subjects one at a time, from one stream of variates.
template <on_demand Demand>
class subject_simulator {
 public:
  subject_simulator(const model_point& point, const study& enrolled, const visits& scheduled, const study_design& plan,
                    variates draw)
      : design_{point.design},
        plan_{plan},
        draw_{draw},
        path_{point, enrolled, scheduled},
        graph_{design_},
        initial_states_{design_, enrolled.people},
        factor_{factor_in(design_, point.in, point.theta)},
        error_factor_{error_correlations{design_, point.theta}.factor()},
        normals_(std::max(design_.normals(), design_.markers.size())) {
    for (Index j = 0; j < error_factor_.cols(); ++j) {
      for (Index i = 0; i <= j; ++i) error_factor_(i, j) *= std::exp(point.log_sigma(j));
    }
    for (const marker_design& marker : design_.markers) {
      families_.emplace_back(marker, point.theta.data());
      readers_.emplace_back(marker.model, enrolled.people, scheduled);
    }
    for (Index k = 0; k < design_.causes.size() && has_episodes(design_); ++k)
      makers_.emplace_back(design_, k, enrolled.people);
  }

  /// Sets the subject's row of `effects`, and returns the end of their follow-up and its cause.
  std::pair<double, int> draw_outcome(Index row, MatrixXd& effects, drawn_episodes& out) {
    for (Index j = 0; j < factor_.cols(); ++j) normals_[j] = draw_.normal();
    for (Index i = 0; i < factor_.rows(); ++i) {
      effects(row, i) = 0;
      for (Index j = i; j < factor_.cols(); ++j) effects(row, i) += factor_(i, j) * normals_[j];
    }
    path_.choose(row, effects, row);
    double end = plan_.follow_up - (plan_.accrual > 0 ? plan_.accrual * draw_.uniform() : 0);
    const double origin = design_.get_risk_origin();
    if (plan_.dropout_rate > 0) end = std::min(end, origin + draw_.exponential() / plan_.dropout_rate);
    end = std::max(end, origin);
    spell now = until_event(row, {origin, end, 0, initial_states_.get_first_state(row)});
    for (int events = 1; !makers_.empty(); ++events) {
      out.add(row, now);
      if (now.cause == none || now.stop == end || graph_.is_final(graph_.to[now.cause])) break;
      if (events > max_simulated_events) {
        fail("simulate_study", "a subject can have at most ", max_simulated_events, " events, but has more by time ",
             now.stop);
      }
      now = until_event(row, {now.stop, end, now.stop, graph_.to[now.cause]});
    }
    return {now.stop, now.cause == none ? 0 : static_cast<int>(now.cause) + 1};
  }

  /// Of the subject whose outcome was drawn last.
  void draw_visits(Index row, double end, drawn_visits& out) {
    const bool has_covariates = !plan_.visit_covariates.empty();
    Index next = row * std::ssize(plan_.visit_times);
    for (double t : plan_.visit_times) {
      const Index visit = has_covariates ? next++ : none;
      if (t > 0 && plan_.missed_visits > 0 && draw_.uniform() < plan_.missed_visits) continue;
      if (t > 0 && plan_.visit_jitter > 0) t = std::abs(t + plan_.visit_jitter * (2 * draw_.uniform() - 1));
      if (is_after(t, end)) continue;
      if (has_covariates) out.places.push_back(visit);
      out.ids.push_back(row + 1);
      out.times.push_back(t = std::min(t, end));
      for (Index k = 0; k < design_.markers.size(); ++k) out.values.push_back(measure(k, row, t, visit));
    }
  }

 private:
  /// About a marker's value at a visit. Its error may be correlated with those of the markers before it.
  double measure(Index marker, Index row, double t, Index visit) {
    double value = path_.value(marker, t, visit);
    if (!design_.markers[marker].is_absorbed())
      return require_finite("simulate_study", "a measurement",
                            families_[marker].draw(readers_[marker].planned(row, t, visit), value, draw_));
    normals_[marker] = draw_.normal();
    for (Index i = 0; i <= marker; ++i) value += error_factor_(i, marker) * normals_[i];
    return value;
  }

  /// Cuts a spell short at its first event. The earliest of independent times, one from each cause's hazard, has the
  /// right joint distribution.
  spell until_event(Index row, spell time) {
    for (Index k = 0; k < design_.causes.size(); ++k) {
      if (graph_.from[k] != time.state) continue;
      const double target = draw_.exponential();
      if (const double t = time.last_event == 0 ? first_time(k, target, time) : later_time(row, k, target, time);
          t <= time.stop) {
        time.stop = t > time.start ? t : std::nextafter(time.start, time.stop);  // No event is at the start.
        time.cause = k;
      }
    }
    return time;
  }

  [[nodiscard]] double first_time(Index cause, double target, const spell& time) const {
    const std::optional<double> quick = time.start == 0 ? path_.quick_inverse(cause, target) : std::nullopt;
    return quick ? *quick : time_to_reach(path_.hazard<Demand>(cause), target, time.start, time.stop);
  }

  [[nodiscard]] double later_time(Index row, Index cause, double target, const spell& time) const {
    piece_list made;
    makers_[cause].append(row, {&time, 1}, graph_, made);
    return time_to_reach(path_.hazard_on<Demand>(cause, makers_[cause], made, {0, made.pieces.size()}), target,
                         time.start, time.stop);
  }

  const joint_design& design_;
  const study_design& plan_;
  variates draw_;
  subject_path path_;
  state_graph graph_;
  spell_reader initial_states_;
  list<piece_maker> makers_;  // For each cause, if follow-up can go on after an event.
  list<family_distribution> families_;
  list<measurement_reader> readers_;
  MatrixXd factor_;
  MatrixXd error_factor_;  // Upper triangular. Its transpose times it is the errors' covariance.
  VectorXd normals_;
};

}  // namespace detail

template <detail::on_demand Demand>
simulated_study simulate_study(const joint_model& model, const joint_parameters& parameters, const study_design& plan,
                               std::uint64_t seed, threads team) {
  using Eigen::Index;
  constexpr Index subjects_in_stream = 1024;
  detail::require_design(plan);
  const subjects enrolled = detail::enrol(plan, seed);
  const visits scheduled = detail::schedule(plan, enrolled.size(), seed);
  const auto resolved = detail::resolve_given(model, parameters, enrolled, scheduled);
  const detail::joint_design& design = *resolved;
  const double origin = design.get_risk_origin();
  if (plan.follow_up <= origin)
    detail::fail("study_design", "follow_up must be after the model's risk_origin ", origin, ", got ", plan.follow_up);
  const detail::study data{resolved, detail::add_initial_states(enrolled, design, plan), {}};
  for (const std::string& name : design.model.visit_covariates)
    detail::require_name("study_design", "visit_covariates has", "covariate", name, scheduled.covariate_names());
  const detail::coordinates in{design};
  const detail::model_point point{design, in, detail::to_vector(design, parameters)};
  Eigen::MatrixXd effects(enrolled.size(), design.effects());
  std::vector<double> times(static_cast<std::size_t>(enrolled.size()));
  std::vector<double> causes(times.size());
  const detail::segments parts{enrolled.size(), subjects_in_stream};
  detail::list<detail::drawn_visits> drawn{parts.count()};
  detail::list<detail::drawn_episodes> episodes{parts.count()};
  detail::for_each_segment(parts.count(), team, [&](Index segment) {
    detail::subject_simulator<Demand> simulator{point, data, scheduled, plan, {seed, segment}};

    for (Index row = parts.begin(segment); row < parts.end(segment); ++row) {
      const auto [end, cause] = detail::naming([&] { return detail::label(enrolled, row); },
                                               [&] { return simulator.draw_outcome(row, effects, episodes[segment]); });
      detail::nth(times, row) = end;
      detail::nth(causes, row) = cause;
      if (!design.markers.empty()) simulator.draw_visits(row, end, drawn[segment]);
    }
  });

  subjects outcomes = detail::has_episodes(design) ? detail::joined_episodes(design, episodes)
                                                   : detail::single_outcomes(design, times, causes);
  if (origin > 0) outcomes = outcomes.with_entry(std::vector<double>(times.size(), origin));
  return {detail::with_covariate_set(outcomes, detail::access::contents(enrolled).covariates),
          detail::joined_visits(design, std::move(drawn), scheduled), std::move(effects)};
}

}  // namespace jointhaz
