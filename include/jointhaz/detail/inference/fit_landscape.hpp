// The log-density that a fit maximises, and the reference information against which a search measures its steps.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "jointhaz/detail/inference/fit_watch.hpp"
#include "jointhaz/detail/inference/likelihood_density.hpp"
#include "jointhaz/detail/inference/starting_values.hpp"
#include "jointhaz/detail/optimise/newton_search.hpp"

namespace jointhaz::detail {

/// What all climbs of one likelihood share. They see it divided by the mean case weight, so that their tolerances and
/// their verdict do not depend on the scale of the weights.
class fit_landscape {
 public:
  /// Below this share of a marker's spread its visits are fitted exactly, and the likelihood has no upper bound.
  static constexpr double least_sigma = 1e-5;

  /// It takes one subject in every `stride`.
  fit_landscape(const study& data, const fit_start& first, const fit_options& options, fit_watch& watcher,
                const log_prior* prior = nullptr, Index stride = 1)
      : design{*data.design},
        start{first},
        watch{watcher},
        max_iterations{options.max_iterations},
        subjects{std::ceil(static_cast<double>(data.people.size()) / static_cast<double>(stride))},
        plan{data, {options.quadrature, options.threads}, likelihood_plan::purpose::likelihood, stride},
        density{plan, lowest_log_sigmas(first)},
        value_counts_{data.value_counts},
        share_{1 / static_cast<double>(stride)} {
    if (watch.is_needed()) plan.runner.rule.pause = [this] { watch.pause(); };
    density.prior = prior;
    density.scale = 1 / mean_weight(data.people);
    density.units = zeros(design.size());
    std::fill_n(density.units.data(), design.size(), 1 / std::sqrt(subjects));
  }

  /// Takes the reference from the information at the usual start, where every association is 0. It keeps the block of
  /// each cause and that of the markers' means, without the prior's share, which may change. A family's parameters and
  /// the errors' correlations get the information that independent normal errors would give.
  void set_reference(MatrixXd information) {
    reference_ = std::move(information);
    add_prior_curvature(reference_, -1);
    list<Index> groups{design.size(), none};
    for (Index k = 0; k < design.size(); ++k)
      groups[k] = design.parameters[k].part == role::beta ? design.causes.size() : none;
    for (Index k = 0; k < design.causes.size(); ++k) {
      std::fill_n(groups.begin() + design.causes[k].parameters.first, design.causes[k].parameters.size, k);
    }
    for (Index j = 0; j < design.size(); ++j) {
      for (Index i = 0; i < design.size(); ++i) {
        const bool is_kept = groups[i] == groups[j] && groups[i] != none;
        reference_(i, j) *= is_kept ? 1 : 0;
      }
    }
    for (Index k = 0; k < design.markers.size(); ++k) {
      for (Index j = design.markers[k].parameters.first; j < design.markers[k].parameters.end(); ++j) {
        if (design.parameters[j].part != role::beta)
          reference_(j, j) = 2 * share_ * static_cast<double>(value_counts_[k]);
      }
    }
    for (Index k = design.error_correlations.first; k < design.error_correlations.end(); ++k) {
      reference_(k, k) = share_ * static_cast<double>(*std::min_element(value_counts_.begin(), value_counts_.end()));
    }
  }

  /// For U, the reference is the information that there would be if the effects were seen.
  [[nodiscard]] frame frame_in(const coordinates& in) const {
    MatrixXd reference = reference_;
    for (Index l = 0; l < in.factor.size(); ++l) {
      for (Index k = 0; k < in.factor.size(); ++k) {
        if (in.factor[k].column != in.factor[l].column) continue;
        reference(design.factor.first + k, design.factor.first + l) =
            subjects * start.effect_precision(in.factor[k].effect, in.factor[l].effect);
      }
    }
    add_prior_curvature(reference, 1);
    return frame{std::move(reference)};
  }

  [[nodiscard]] const MatrixXd& reference() const { return reference_; }

  const joint_design& design;
  const fit_start& start;
  fit_watch& watch;
  int max_iterations;
  double subjects;
  likelihood_plan plan;
  likelihood_density density;

 private:
  void add_prior_curvature(MatrixXd& information, double sign) const {
    if (density.prior == nullptr) return;
    add_multiple(information, sign * density.scale, density.prior->at(start.in, start.theta).information);
  }

  [[nodiscard]] static double mean_weight(const jointhaz::subjects& people) {
    double mean = 0;
    for (Index row = 0; row < people.size(); ++row) mean += (people.weight(row) - mean) / static_cast<double>(row + 1);
    return mean;
  }

  [[nodiscard]] static list<double> lowest_log_sigmas(const fit_start& start) {
    constexpr double margin = 4;  // So that a climb can step below least_sigma, and be stopped there.
    list<double> lowest = start.log_spreads;
    for (double& entry : lowest) entry += std::log(least_sigma / margin);
    return lowest;
  }

  const list<Index>& value_counts_;
  double share_;
  MatrixXd reference_;
};

}  // namespace jointhaz::detail
