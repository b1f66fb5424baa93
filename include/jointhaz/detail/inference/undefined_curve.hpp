// A node at which a curve is NaN has no weight. That must not hide a curve that is NaN where a subject is likely to be.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "jointhaz/detail/design/naming.hpp"
#include "jointhaz/detail/design/shape.hpp"
#include "jointhaz/detail/inference/covariance_roots.hpp"
#include "jointhaz/detail/inference/posterior_effects.hpp"
#include "jointhaz/detail/inference/subject_path.hpp"
#include "jointhaz/detail/inference/table_text.hpp"

namespace jointhaz::detail {

/// It refers to the point and the study.
class undefined_curve_search {
 public:
  undefined_curve_search(const model_point& point, const study& data)
      : design_{point.design}, data_{data}, path_{point, data, data.measured} {}

  /// Tries each subject's posterior mode, and both ways from their mean along each column of a root of their
  /// covariance. Returns where the first NaN is, in words.
  [[nodiscard]] std::optional<std::string> near(const random_effects& posterior) {
    constexpr double reach = 3.5;  // In standard deviations.
    const Index size = design_.effects();
    MatrixXd effects(1, size);
    for (Index row = 0; row < data_.people.size(); ++row) {
      MatrixXd covariance(size, size);
      for (Index k = 0; k < covariance.size(); ++k) covariance.data()[k] = posterior.covariance(row, k);
      const MatrixXd root = symmetric_root(std::move(covariance));
      for (Index j = 0; j <= 2 * size; ++j) {
        for (Index i = 0; i < size; ++i) {
          effects(0, i) = j == 0 ? posterior.mode(row, i)
                                 : posterior.mean(row, i) + (j % 2 == 0 ? reach : -reach) * root(i, (j - 1) / 2);
        }
        path_.choose(row, effects, 0);
        if (const std::optional<std::string> found = first_undefined(row))
          return concatenate(*found, " with ", parameters_text(), ", which are plausible for ",
                             label(data_.people, row));
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr int digits = 4;
  static constexpr int times_in_follow_up = 8;

  [[nodiscard]] std::optional<std::string> first_undefined(Index row) const {
    for (Index k = 0; k < design_.markers.size(); ++k) {
      if (!design_.markers[k].curve) continue;
      const measurement_table& table = data_.measurements[k];
      for (Index j = table.first[row]; j < table.first[row + 1]; ++j) {
        if (is_nan(path_.value(k, table.times[j]))) return concatenate("the curve is NaN at time ", table.times[j]);
      }
    }
    for (int j = 1; j <= times_in_follow_up; ++j) {
      const double t = events_of(data_.people).time(row) * j / times_in_follow_up;
      if (t <= 0) continue;
      for (Index k = 0; k < design_.causes.size(); ++k) {
        if (path_.has_undefined_link(k, t))
          return concatenate("a link of the curve is NaN at time ", with_digits(t, digits));
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string parameters_text() const {
    std::string text;
    for (Index k = 0; k < design_.markers.size(); ++k) {
      const marker_design& marker = design_.markers[k];
      if (!marker.curve) continue;
      for (Index j = 0; j < marker.curve->means.size(); ++j) {
        text += concatenate(text.empty() ? "" : ", ",
                            prefixed(marker.model.name, nth(marker.model.curve->parameters(), j).name), " = ",
                            with_digits(path_.curve_parameter(k, j), digits));
      }
    }
    return text;
  }

  const joint_design& design_;
  const study& data_;
  subject_path path_;
};

/// Whether a curve or a link of one has been NaN at any node so far.
[[nodiscard]] inline bool has_met_nan(const joint_design& design) {
  bool found = false;
  for (const marker_design& one : design.markers) found = found || (one.curve && one.curve->formula->has_been_nan());
  for (const cause_design& cause : design.causes) {
    for (const curved_link& one : cause.curved_links) found = found || (one.formula && one.formula->has_been_nan());
  }
  return found;
}

/// Where a curve is NaN near some subject's posterior at this point, if it is. A rough posterior is enough for that.
[[nodiscard]] inline std::optional<std::string> undefined_curve(const study& data, const model_point& point,
                                                                threads team) {
  constexpr double rough_tolerance = 1e-2;
  constexpr int rough_nodes = 256;
  marginal_options options{adaptive_gauss_hermite{rough_tolerance}, team};
  if (needs_sampling(point.design)) options.quadrature = quasi_monte_carlo{rough_nodes};
  likelihood_plan plan{data, options};
  return undefined_curve_search{point, data}.near(posterior_effects("fit", plan, point));
}

}  // namespace jointhaz::detail
