// One subject's markers and hazards, given their random effects.
#pragma once

#include <algorithm>

#include "jointhaz/detail/inference/path_hazard.hpp"
#include "jointhaz/detail/likelihood/model_point.hpp"
#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// It refers to the point, the study and the visits.
class subject_path {
 public:
  /// `measured` has the covariates of the visits at which markers will be asked for.
  subject_path(const model_point& point, const study& data, const visits& measured)
      : point_{point},
        design_{point.design},
        data_{data},
        covariates_{std::ssize(design_.covariates)},
        locals_{point.varying_locals()},
        coefficients_{design_.coefficients},
        predictors_{design_.predictors()} {
    for (Index k = 0; k < design_.markers.size(); ++k) functions_.emplace_back(design_, k, data.people, measured);
    for (const cause_design& cause : design_.causes) {
      powers_.emplace_back();
      custom_baseline& custom = customs_.emplace_back();
      custom.set_point(point, cause);
      for (Index stratum = 0; stratum < cause.baselines(); ++stratum) {
        const double power =
            custom.is_used() ? custom.origin_power(static_cast<double>(stratum), 1) : point.rho(cause, stratum);
        const double rho = custom.is_used() && !(power > 0 && power < largest_custom_power) ? 1 : power;
        powers_.back().push_back(
            weibull<>::from_log_lambda(cause.has_power() ? -rho * point.in.log_time_unit : 0, rho));
      }
    }
  }

  /// The subject in this row of the study, with the random effects in a row of `effects`.
  subject_path& choose(Index row, const MatrixXd& effects, Index effects_row) {
    row_ = row;
    for (Index k = 0; k < covariates_.size(); ++k)
      covariates_[k] = data_.summaries(k, row) - point_.in.covariate_origins[k];
    point_.set_locals<double>(covariates_, locals_);
    std::copy_n(mean_coefficients(), coefficients_.size(), coefficients_.begin());
    for (Index k = 0; k < design_.effects(); ++k)
      coefficients_[design_.effect_coefficients[k]] += effects(effects_row, k);
    point_.set_predictors<double>(locals_, coefficients_, predictors_);
    return *this;
  }

  /// With a visit, these have the shift of its covariates.
  [[nodiscard]] double mean(Index marker, double t, Index visit = none) const {
    return curve(marker, mean_coefficients(), t, visit);
  }
  [[nodiscard]] double value(Index marker, double t, Index visit = none) const {
    return curve(marker, coefficients_.data(), t, visit);
  }

  [[nodiscard]] const list<double>& get_predictors() const { return predictors_; }

  /// The subject's own value of a parameter of a marker's curve.
  [[nodiscard]] double curve_parameter(Index marker, Index k) const {
    const curve_design& places = *design_.markers[marker].curve;
    const double* own = &coefficients_[design_.markers[marker].coefficients.first];
    const bool is_apart = places.effects[k] != none && places.effects[k] != places.means[k];
    return own[places.means[k]] + (is_apart ? own[places.effects[k]] : 0);
  }

  /// Whether some formula in a cause's log-hazard is NaN at this time of the study.
  [[nodiscard]] bool has_undefined_link(Index cause, double t) const {
    const list<curved_link>& links = design_.causes[cause].curved_links;
    return std::any_of(links.begin(), links.end(), [&](const curved_link& one) {
      return one.formula && is_nan((*one.formula)(predictors_of(cause) + one.first_of_formula(), t));
    });
  }

  /// When H(0, t) reaches the target, if there is a quick way to it.
  [[nodiscard]] std::optional<double> quick_inverse(Index cause, double target) const {
    if (data_.pieces[cause]) return std::nullopt;
    return straight_inverse(powers_[cause][shared_stratum(cause)], design_.causes[cause], predictors_of(cause), target,
                            0);
  }

  /// Over the subject's own time at risk, and on from its end.
  template <on_demand Demand>
  [[nodiscard]] subject_hazard hazard(Index k) const {
    if (const piece_table* table = data_.pieces[k].get()) {
      return hazard_on<Demand>(k, table->maker, *table,
                               {table->first[row_], table->first[row_ + 1] - table->first[row_]});
    }
    log_hazard_path path{design_.causes[k], {}};
    path.predictors.append(predictors_of(k), predictors_of(k) + path.cause.predictors.size);
    return along<Demand>(k, shared_stratum(k), path);
  }

  /// On some pieces that `maker` made for this subject.
  template <on_demand Demand>
  [[nodiscard]] subject_hazard hazard_on(Index k, const piece_maker& maker, const piece_list& made,
                                         index_range taken) const {
    std::vector<piecewise_hazard::part> parts;
    log_hazard_path path{maker.local, {}};
    for (Index j = taken.first; j < taken.end(); ++j) {
      path.origin = made.pieces[j].origin;
      path.predictors = {maker.local.predictors.size, 0.0};
      for (Index next = j * maker.map.size(); const auto [local, predictor] : maker.map) {
        path.predictors[local] += made.weights[next++] * predictors_of(k)[predictor];
      }
      parts.push_back({made.pieces[j], along<Demand>(k, static_cast<Index>(made.pieces[j].stratum), path)});
    }
    return access::make<subject_hazard>(std::make_shared<const piecewise_hazard>(std::move(parts)));
  }

 private:
  static constexpr double largest_custom_power =
      8;  // A baseline that is flatter than this at 0 has no power taken out.

  [[nodiscard]] const double* mean_coefficients() const {
    return locals_.data() + design_.local(local_kind::coefficient, 0);
  }
  [[nodiscard]] const double* predictors_of(Index cause) const {
    return &predictors_[design_.causes[cause].predictors.first];
  }

  [[nodiscard]] Index shared_stratum(Index cause) const {
    return data_.strata[cause].empty() ? 0 : static_cast<Index>(data_.strata[cause][row_]);
  }

  template <on_demand Demand>
  [[nodiscard]] subject_hazard along(Index cause, Index stratum, log_hazard_path& path) const {
    if (customs_[cause].is_used()) path.custom = customs_[cause].of(static_cast<double>(stratum));
    path.power = powers_[cause][stratum].rho();
    return hazard_along<Demand>(powers_[cause][stratum], path);
  }

  [[nodiscard]] double curve(Index marker, const double* coefficients, double t, Index visit) const {
    double sum = 0;
    coefficients += design_.markers[marker].coefficients.first;
    functions_[marker].for_each_value(row_, t, visit, [&](Index k, double f) { sum += coefficients[k] * f; });
    const std::optional<curve_design>& own = design_.markers[marker].curve;
    return own ? sum + (*own->formula)(coefficients + own->first, t) : sum;
  }

  const model_point& point_;
  const joint_design& design_;
  const study& data_;
  list<marker_functions> functions_;
  list<list<weibull<>>> powers_;   // By cause and stratum.
  list<custom_baseline> customs_;  // By cause.
  Index row_ = 0;
  list<double> covariates_;
  list<double> locals_;
  list<double> coefficients_;
  list<double> predictors_;
};

}  // namespace jointhaz::detail
