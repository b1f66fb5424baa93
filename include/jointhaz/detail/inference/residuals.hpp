// The definitions of the residuals.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "jointhaz/core/hashing.hpp"
#include "jointhaz/detail/inference/fitted_model.hpp"
#include "jointhaz/inference/residuals.hpp"

namespace jointhaz {
namespace detail {

/// The hazard that each subject of a fit ran while at risk, H(entry, T), over the posterior of their random effects.
class hazard_at_risk {
 public:
  /// Of the named cause, or of all.
  hazard_at_risk(const joint_fit& fit, const std::string& cause)
      : point_{estimates_of(fit).point()},
        data_{access::contents(fit).data},
        causes_{cause.empty() ? index_range{0, point_.design.causes.size()}
                              : index_range{place_of_part(who, "cause", cause, point_.design.causes), 1}},
        plan_{data_, {.threads = access::contents(fit).options.threads}, likelihood_plan::purpose::residuals},
        result_(data_.people.size()) {
    std::fill_n(result_.data(), result_.size(), 0.0);
  }

  [[nodiscard]] double event_count(Index row) const {
    if (data_.episodes() == nullptr) return causes_.holds(data_.people.cause(row) - 1) ? 1 : 0;
    const auto own = data_.episodes()->of(row);
    return static_cast<double>(
        std::count_if(own.begin(), own.end(), [&](const auto& one) { return causes_.holds(one.cause - 1); }));
  }

  /// The count of events less its mean, which is the score of the hazard's level.
  [[nodiscard]] Eigen::ArrayXd martingale() {
    plan_.evaluate_afresh(point_, plan_.runner.rule, derivatives::first, [&](const evaluated_block& done) {
      for (Index k = causes_.first; k < causes_.end(); ++k) done.add_level_scores(k, result_.data());
    });
    plan_.require_values(who, true);
    return result_;
  }

  /// The variates come from the subject's id, so the order of the rows does not matter.
  [[nodiscard]] Eigen::ArrayXd draws(std::uint64_t seed) {
    const auto stream_of = [&](Index row, std::ptrdiff_t use) {
      return variates{hashed(hashed(seed, std::uint64_t{0}), data_.people.id(row)), use};
    };
    plan_.evaluate_afresh(point_, plan_.runner.rule, derivatives::none);
    plan_.require_values(who, true);
    integral_order order;
    for (effects_integral& one : plan_.own) order.push_back(&one);
    // An event in a window among competing causes takes the time of one node, which is drawn by the nodes' weights.
    constexpr double total_weight = 1 - 1e-9;  // Just below 1, so that rounding cannot leave a window without a node.
    Index window = none;
    double left = 0;
    for (effects_integral& node : plan_.windows.nodes) {
      if (node.slot != window) left = stream_of(node.row, 1).uniform() * total_weight;
      window = node.slot;
      if (left >= 0 && left < node.weight) order.push_back(&node);
      left -= node.weight;
    }
    integration_rule rule = plan_.runner.rule;
    rule.control = error_control::frozen;
    plan_.runner.sweep(order, grouping::any, rule, derivatives::first, [&](const evaluated_block& done) {
      list<variates> streams;
      for (const effects_integral* one : done.integrals) streams.push_back(stream_of(one->row, 0));
      add_draws(done, streams);
    });
    return result_;
  }

 private:
  static constexpr const char* who = "residuals";

  /// For an event in a window, H(entry, T) is H(entry, lower) plus a unit exponential below H(lower, upper).
  void add_draws(const evaluated_block& done, slice<variates> streams) {
    done.work.draw_effects(streams);
    for (Index k = causes_.first; k < causes_.end(); ++k) {
      const hazard_run hazard = done.work.drawn_hazard(k);
      done.for_each_lane([&](std::size_t lane, const effects_integral& one) {
        const double uniform = streams[static_cast<Index>(lane)].uniform();
        result_[one.row] += hazard.survived[lane] - std::log1p(uniform * std::expm1(-hazard.window[lane]));
      });
    }
  }

  model_point point_;
  const study& data_;
  index_range causes_;
  likelihood_plan plan_;
  Eigen::ArrayXd result_;
};

/// The expected value of a measurement at its visit, given eta. It refers to the marker and the tables.
class measurement_mean {
 public:
  measurement_mean(const marker_model& marker, const subjects& people, const visits& measured)
      : reader_{marker, people, measured} {
    const family_type kind = marker.family.kind();
    if (kind == family_type::ordinal || has_limits(marker.family) || kind == family_type::custom) {
      fail<std::invalid_argument>("marker_residuals", "a marker of this family (", family_name(marker.family),
                                  ") has no difference from its mean to give: use quantile_residuals");
    }
    inverse_link_ = inverse_link(marker.family, marker.name);
  }

  [[nodiscard]] double operator()(Index row, double t, Index visit, double eta) const {
    if (!inverse_link_) return eta;
    const measurement<double> seen = reader_.planned(row, t, visit);
    return seen.trials * inverse_link_(eta + seen.offset);
  }

 private:
  measurement_reader reader_;
  std::function<double(double)> inverse_link_;
};

}  // namespace detail

JOINTHAZ_ENGINE Eigen::ArrayXd martingale_residuals(const joint_fit& fit, const std::string& cause) {
  return detail::hazard_at_risk{fit, cause}.martingale();
}

JOINTHAZ_ENGINE Eigen::ArrayXd randomised_cox_snell_residuals(const joint_fit& fit, std::uint64_t seed,
                                                              const std::string& cause) {
  return detail::hazard_at_risk{fit, cause}.draws(seed);
}

JOINTHAZ_ENGINE Eigen::ArrayXd cox_snell_residuals(const joint_fit& fit, const std::string& cause) {
  detail::hazard_at_risk risk{fit, cause};
  if (!detail::events_of(fit.data()).uppers().empty()) return risk.draws(0);
  Eigen::ArrayXd residuals = risk.martingale();
  for (Eigen::Index row = 0; row < residuals.size(); ++row)
    residuals[row] = std::max(risk.event_count(row) - residuals[row], 0.0);
  return residuals;
}

JOINTHAZ_ENGINE visit_residuals marker_residuals(const joint_fit& fit, const visits& measured,
                                                 const std::string& marker) {
  const detail::model_point point = detail::estimates_of(fit).point();
  const Eigen::Index k = detail::place_of_part("marker_residuals", "marker", marker, point.design.markers);
  const detail::measurement_mean mean{point.design.markers[k].model, fit.data(), measured};
  const detail::placed_visits placed{fit.data(), measured};
  const Eigen::MatrixXd& effects = fit.random_effects().mean;
  Eigen::ArrayXd unmeasured(measured.size());
  std::fill_n(unmeasured.data(), unmeasured.size(), std::numeric_limits<double>::quiet_NaN());
  visit_residuals result{unmeasured, unmeasured};
  detail::subject_path path{point, detail::access::contents(fit).data, measured};
  placed.for_each_value(detail::columns_for(point.design, measured)[k],
                        [&](Eigen::Index visit, Eigen::Index row, double value) {
                          path.choose(row, effects, row);
                          const double t = placed.time(visit);
                          result.subject[visit] = value - mean(row, t, visit, path.value(k, t, visit));
                          result.population[visit] = value - mean(row, t, visit, path.mean(k, t, visit));
                        });
  return result;
}

}  // namespace jointhaz
