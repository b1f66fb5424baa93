// The definitions of what predict/group_curves.hpp declares.
#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/core/hashing.hpp"
#include "jointhaz/detail/predict/incidence.hpp"
#include "jointhaz/detail/validate/aalen_johansen.hpp"
#include "jointhaz/detail/validate/groups.hpp"

namespace jointhaz {
namespace detail {

/// The rows `members` as they were at the risk origin, with one subject for each pattern of covariates and initial
/// state. The weights sum to 1.
template <on_demand = void>
[[nodiscard]] subjects get_group_at_origin(const joint_design& design, const subjects& people,
                                           const list<Index>& members) {
  const covariate_set& all = *access::contents(people).covariates;
  const spell_reader spells{design, people};
  const double origin = design.get_risk_origin();
  list<sort_key> keys;
  double total = 0;
  for (const Index row : members) {
    auto hash = static_cast<std::uint64_t>(spells.get_first_state(row));
    for (Index k = 0; k < all.values.cols(); ++k) hash = hashed(hash, known_at(all, k, row, origin));
    keys.push_back({static_cast<double>(hash), row});
    total += people.weight(row);
  }
  sort_keys(keys);
  std::vector<Index> rows;
  list<Index> states;
  std::vector<double> weights;
  for (const sort_key& key : keys) {
    bool is_same = !rows.empty() && spells.get_first_state(key.place) == states.back();
    for (Index k = 0; k < all.values.cols() && is_same; ++k)
      is_same = is_same_value(known_at(all, k, key.place, origin), known_at(all, k, rows.back(), origin));
    if (!is_same) {
      rows.push_back(key.place);
      states.push_back(spells.get_first_state(key.place));
      weights.push_back(0);
    }
    weights.back() += people.weight(key.place) / total;
  }
  covariate_set start{MatrixXd(std::ssize(rows), all.values.cols()), all.names, all.levels, {}};
  start.histories.resize(all.names.size());
  for (Index i = 0; i < start.values.rows(); ++i) {
    for (Index k = 0; k < all.values.cols(); ++k) start.values(i, k) = known_at(all, k, nth(rows, i), origin);
  }
  const auto patterns = access::make<subjects>(subject_tables{
      access::contents(people.subset(rows)).roster, std::make_shared<const covariate_set>(std::move(start)),
      people.cause_names(),
      std::make_shared<const event_table>(std::ssize(rows), [&](Index /*row*/) { return observation{origin, 0}; }),
      nullptr, std::make_shared<const std::vector<double>>(std::move(weights))});
  return design.causes[0].is_transition() ? start_in_states(patterns, spells.graph, states, origin) : patterns;
}

/// Weighted sums of the incidence of a cause, or of survival if that is `none`. The column for each time has the sum's
/// change for one standard error along each column of the root, and then the sum itself.
template <on_demand = void>
[[nodiscard]] MatrixXd summed_curves(predictor& from, const list<double>& times, Index cause) {
  const Index last = from.root.cols();
  MatrixXd sums = zeros(last + 1, times.size());
  for (Index row = 0; row < from.data.people.size(); ++row) {
    const double weight = from.data.people.weight(row);
    const survival_curves survival{from, {row, 1}, times, true};
    incidence_curve curve{from, row, cause, true};
    for (Index j = 0; j < times.size(); ++j) {
      const survival_point& point = survival.get_point(row, j);
      if (cause == none) {
        sums(last, j) += weight * std::exp(point.log_survival);
        add_multiple(column(sums, j), weight * std::exp(point.log_survival), point.log_changes.data(), last);
      } else {
        curve.advance(times[j], point);
        sums(last, j) += weight * curve.value();
        add_multiple(column(sums, j), weight, curve.changes().data(), last);
      }
    }
  }
  return sums;
}

template <on_demand = void>
[[nodiscard]] group_curves average_curves(const char* who, const fitted_model& fit, const subjects& people,
                                          const time_list& given, Index cause, const group_options& options) {
  const double critical_value = normal_half_width(who, options.level);
  const subject_groups groups{who, people, options.by};
  const joint_design& design = *estimates_of(fit).design;
  std::vector<double> times = given.values;
  for (double& t : times) t = std::max(require_non_negative(who, "times", t), design.get_risk_origin());
  const sorted_horizons horizons{times};
  group_curves curves = groups.empty_curves(horizons.places.size(), false);
  for (Index g = 0; g < groups.rows.size(); ++g) {
    const subjects members = get_group_at_origin(design, people, groups.rows[g]);
    const segments parts{members.size(), 1};
    list<MatrixXd> sums(parts.count());
    for_each_segment(parts.count(), options.prediction.threads, [&](Index part) {
      std::vector<Index> rows(static_cast<std::size_t>(parts.end(part) - parts.begin(part)));
      std::iota(rows.begin(), rows.end(), parts.begin(part));
      predictor from{estimates_of(fit), members.subset(rows), {}, {options.prediction.quadrature}};
      from.set_averaged_group(members, parts.begin(part));
      sums[part] = summed_curves(from, horizons.times, cause);
    });
    MatrixXd& means = sums[0];
    for (Index part = 1; part < sums.size(); ++part) add_multiple(means.data(), 1, sums[part].data(), means.size());
    const Index last = means.rows() - 1;
    for (Index j = 0; j < horizons.places.size(); ++j) {
      const double* mean = column(means, horizons.places[j]);
      const bool is_certain = cause == none && nth(times, j) == design.get_risk_origin();  // Whatever the rounding.
      set_probability(curves, g, j, is_certain ? 1 : mean[last], std::sqrt(dot(mean, mean, last)), critical_value,
                      cause != none);
    }
  }
  return curves;
}

/// A fit with its parameters taken as known, after a move of so many standard errors along a column of the root.
template <on_demand = void>
[[nodiscard]] fitted_model moved_fit(const fitted_record& fit, Index k, double errors) {
  fitted_record moved = fit;
  add_multiple(moved.theta.data(), errors, column(fit.covariance_root, k), moved.theta.size());
  moved.covariance_root.resize(moved.theta.size(), 0);
  return access::make<fitted_model>(std::make_shared<const fitted_record>(std::move(moved)), std::string{});
}

}  // namespace detail

template <detail::on_demand>
group_curves average_survival(const fitted_model& fit, const subjects& people, const time_list& times,
                              const group_options& options) {
  return detail::average_curves("average_survival", fit, people, times, detail::none, options);
}

template <detail::on_demand>
group_curves average_incidence(const fitted_model& fit, const subjects& people, const time_list& times,
                               const std::string& cause, const group_options& options) {
  constexpr const char* who = "average_incidence";
  const Eigen::Index k = detail::place_of_part(who, "cause", cause, detail::estimates_of(fit).design->causes);
  return detail::average_curves(who, fit, people, times, k, options);
}

template <detail::on_demand>
group_curves average_marker(const fitted_model& fit, const subjects& people, const time_list& times,
                            const std::string& marker, const group_options& options) {
  using Eigen::Index;
  constexpr const char* who = "average_marker";
  constexpr double step = 1e-2;  // In standard errors.
  const double critical_value = detail::normal_half_width(who, options.level);
  const detail::subject_groups groups{who, people, options.by};
  const detail::fitted_record& record = detail::estimates_of(fit);
  group_curves curves = groups.empty_curves(std::ssize(times.values), false);
  for (Index g = 0; g < groups.rows.size(); ++g) {
    const subjects members = detail::get_group_at_origin(*record.design, people, groups.rows[g]);
    const auto means_at = [&](Index k, double errors) {
      const Eigen::ArrayXXd each = predict_expected_value(detail::moved_fit(record, k, errors), members, {}, times,
                                                          marker, options.level, options.prediction)
                                       .estimate;
      detail::list<double> means(each.cols());
      for (Index i = 0; i < each.size(); ++i)
        means[i / each.rows()] += members.weight(i % each.rows()) * each.data()[i];
      return means;
    };
    const detail::list<double> centre = means_at(0, 0);
    detail::list<double> errors(centre.size());
    for (Index k = 0; k < record.covariance_root.cols(); ++k) {
      const detail::list<double> moved = means_at(k, step);
      for (Index j = 0; j < errors.size(); ++j) errors[j] = std::hypot(errors[j], (moved[j] - centre[j]) / step);
    }
    for (Index j = 0; j < errors.size(); ++j) {
      curves.estimate(g, j) = centre[j];
      curves.lower(g, j) = centre[j] - critical_value * errors[j];
      curves.upper(g, j) = centre[j] + critical_value * errors[j];
    }
  }
  return curves;
}

template <detail::on_demand>
group_curves kaplan_meier(const subjects& people, const time_list& times, const group_options& options) {
  return detail::nonparametric_curves("kaplan_meier", people, times, 0, options);
}

template <detail::on_demand>
group_curves aalen_johansen(const subjects& people, const time_list& times, const std::string& cause,
                            const group_options& options) {
  constexpr const char* who = "aalen_johansen";
  return detail::nonparametric_curves(who, people, times, detail::cause_code(who, people, cause), options);
}

}  // namespace jointhaz
