// Finds a jump of a curve in a parameter, where the derivatives of the likelihood would leave it out.
//
// Quadrature over the random effects accounts for a jump that one of them moves. Sampling does not, and a jump in
// parameters without random effects is a jump of the likelihood itself.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "jointhaz/detail/design/curve_switches.hpp"
#include "jointhaz/detail/design/shape.hpp"
#include "jointhaz/detail/inference/table_text.hpp"
#include "jointhaz/detail/likelihood/study.hpp"
#include "jointhaz/model/marginal_options.hpp"

namespace jointhaz::detail {

/// It moves each parameter away from its starting value, at each subject's own times. It refers to the study.
class discontinuity_search {
 public:
  discontinuity_search(const study& data, bool is_sampled)
      : data_{data},
        design_{*data.design},
        is_sampled_{is_sampled},
        coefficients_{design_.coefficients, 0.0},
        sources_{design_.predictors(), none} {
    for (const marker_design& marker : design_.markers) {
      for (Index k = 0; marker.curve && k < marker.curve->means.size(); ++k)
        coefficients_[marker.coefficients.first + marker.curve->means[k]] =
            nth(marker.model.curve->parameters(), k).start;
    }
    for (const linked_predictor& link : design_.links) {
      if (link.entries.size() == 1) sources_[link.predictor] = link.entries[0].coefficient;
    }
  }

  /// Returns a description of the first jump, if there is one.
  [[nodiscard]] std::optional<std::string> find() {
    for (Index k = 0; k < design_.markers.size(); ++k) {
      const marker_design& marker = design_.markers[k];
      if (!marker.curve) continue;
      const measurement_table& visits = data_.measurements[k];
      const auto get_times = [&](Index row) {
        return visits.times.all().part(visits.first[row], visits.first[row + 1] - visits.first[row]);
      };
      if (auto found = search_formula(*marker.curve->formula, marker.predictors.first + marker.curve->first, get_times))
        return "the curve " + *found;
    }
    for (const cause_design& cause : design_.causes) {
      for (const curved_link& link : cause.curved_links) {
        double end = 0;
        const auto get_times = [&](Index row) {
          end = events_of(data_.people).time(row);
          return slice<const double>{&end, 1};
        };
        if (!link.formula) continue;
        if (auto found = search_formula(*link.formula, cause.predictors.first + link.first_of_formula(), get_times))
          return "a link to the curve " + *found;
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr double max_distance = 4;  // From a starting value, in units of its size or of 1.

  /// The formula's inputs start at predictor `first`.
  [[nodiscard]] std::optional<std::string> search_formula(const curve_formula& formula, Index first,
                                                          const std::function<slice<const double>(Index)>& get_times) {
    const slice<const Index> sources = sources_.all().part(first, formula.size());
    breakpoint_finder finder = formula.make_finder();
    list<double> inputs{formula.size(), 0.0};
    for (Index row = 0; row < data_.people.size() && !finder.is_smooth(); ++row) {
      for (const auto [coefficient, covariate] : design_.given_coefficients)
        coefficients_[coefficient] = data_.summaries(covariate, row);
      for (Index k = 0; k < inputs.size(); ++k) inputs[k] = coefficients_[sources[k]];
      for (const double t : get_times(row)) {
        for (Index k = 0; k < formula.variables(); ++k) {
          if (const std::optional<double> value = find_jump(formula, finder, sources, inputs, k, t))
            return describe_jump(sources[k], *value, t, row);
        }
      }
    }
    return std::nullopt;
  }

  /// The value of variable k at a jump that the likelihood's derivatives would leave out.
  [[nodiscard]] std::optional<double> find_jump(const curve_formula& formula, breakpoint_finder& finder,
                                                slice<const Index> sources, list<double> inputs, Index k,
                                                double t) const {
    const double start = inputs[k];
    list<double> direction{inputs.size(), 0.0};
    direction[k] = std::max(std::abs(start), 1.0);
    list<line_breakpoint> breakpoints;
    finder.append_breakpoints({inputs, direction, -max_distance, max_distance}, 0, t, breakpoints);
    const auto evaluate = [&](double position) {
      inputs[k] = start + position * direction[k];
      return formula(inputs.data(), t);
    };
    for (const line_breakpoint& breakpoint : breakpoints) {
      bool is_random = false;
      for (Index j = 0; j < breakpoint.gradient.size(); ++j) {
        is_random = is_random ||
                    (breakpoint.gradient[j] != 0 && std::ranges::count(design_.effect_coefficients, sources[j]) > 0);
      }
      if ((is_sampled_ || !is_random) && has_jump(evaluate, breakpoint.position))
        return start + breakpoint.position * direction[k];
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string describe_jump(Index coefficient, double value, double t, Index row) const {
    constexpr int digits = 4;
    const marker_design& marker = *std::ranges::find_if(
        design_.markers, [&](const marker_design& candidate) { return candidate.coefficients.holds(coefficient); });
    const curve_design& curve = *marker.curve;
    Index k = 0;  // A parameter's mean comes before its effect, so it is the first to show the jump.
    while (k + 1 < curve.means.size() && marker.coefficients.first + curve.means[k] != coefficient) ++k;
    const std::string& name = nth(marker.model.curve->parameters(), k).name;
    return concatenate(
        "of ", marker.model.name.empty() ? "the marker" : "marker '" + marker.model.name + "'",
        " is discontinuous in parameter '", name, "', at ", name, " = ", with_digits(value, digits), " and time = ", t,
        " (", label(data_.people, row), "). ",
        is_sampled_
            ? "Sampled derivatives would leave out the jump: make it continuous, or use quadrature over fewer random "
              "effects"
            : "No random effect moves the jump, so the likelihood jumps too: make it continuous, or set is_random");
  }

  const study& data_;
  const joint_design& design_;
  bool is_sampled_;
  list<double> coefficients_;  // At the starting values.
  list<Index> sources_;        // The coefficient that each input of a formula is, by predictor.
};

/// @throws std::invalid_argument for a jump that the derivatives of the likelihood would leave out under these options.
inline void require_continuous(const study& data, const marginal_options& options) {
  const bool is_sampled =
      data.design->shape.dimensions > 0 &&
      (std::holds_alternative<quasi_monte_carlo>(options.quadrature) || needs_sampling(*data.design));
  if (const std::optional<std::string> jump = discontinuity_search{data, is_sampled}.find())
    fail<std::invalid_argument>("nonlinear_curve", *jump);
}

}  // namespace jointhaz::detail
