// Checks that the parts of a saved model agree, so that no file makes the engine overrun an array.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "jointhaz/detail/design/reported.hpp"
#include "jointhaz/detail/saving/fields.hpp"

namespace jointhaz::detail {

inline void require_entries(const char* field, std::ptrdiff_t found, std::ptrdiff_t needed) {
  if (found != needed) refuse_format(field, " must have ", needed, " entries, got ", found);
}

/// The covariance shows how many parameters the text has room for, so it is checked before the model is resolved.
inline void require_square_covariance(const saved_fit& saved) {
  require_entries("covariance", saved.covariance.rows(), std::ssize(saved.names));
  require_entries("a row of covariance", saved.covariance.cols(), std::ssize(saved.names));
}

/// Pivoting moves the entries of U within their groups, and leaves the loadings where they are.
inline void require_factor(const joint_design& design, const std::vector<factor_entry>& factor) {
  require_entries("search.factor", std::ssize(factor), design.factor_entries.size());
  for (Index k = 0; k < std::ssize(factor); ++k) {
    const factor_entry entry = nth(factor, k);
    const factor_entry usual = design.factor_entries[k];
    bool is_possible = entry == usual;
    for (const index_range group : design.effect_groups) {
      is_possible =
          is_possible || (group.holds(usual.column) && group.holds(entry.effect) && group.holds(entry.column));
    }
    if (!is_possible || std::count(factor.begin(), factor.end(), entry) > 1) {
      refuse_format("entry ", k, " of search.factor is repeated or out of range");
    }
  }
}

/// The coordinates of the search, once every array is known to fit the design.
[[nodiscard]] inline coordinates checked_coordinates(const joint_design& design, const saved_fit& saved) {
  const saved_search& search = saved.search;
  const Index size = design.size();
  require_entries("names", std::ssize(saved.names), size);
  require_entries("estimates", std::ssize(saved.estimates), size);
  require_entries("search.theta", std::ssize(search.theta), size);
  require_entries("search.covariance_root", search.covariance_root.rows(), size);
  if (search.penalty.rows() > 0) {
    require_entries("search.penalty", search.penalty.rows(), size);
    require_entries("a row of search.penalty", search.penalty.cols(), size);
  }
  if (saved.subjects < 1) refuse_format("subjects must be at least 1");
  if (saved.total_weight && *saved.total_weight <= 0)
    refuse_format("total_weight must be positive, got ", *saved.total_weight);
  for (Index k = 0; k < size; ++k) {
    const std::string& name = nth(design.names, k);
    if (nth(saved.names, k) != name) refuse_format("the model has ", name, " where names has ", nth(saved.names, k));
    if (saved.covariance(k, k) < 0) refuse_format("the variance of ", name, " is negative");
  }
  coordinates in{design};
  require_entries("search.covariate_origins", std::ssize(search.covariate_origins), in.covariate_origins.size());
  require_entries("search.marker_origins", std::ssize(search.marker_origins), in.marker_origins.size());
  require_factor(design, search.factor);
  std::copy(search.covariate_origins.begin(), search.covariate_origins.end(), in.covariate_origins.begin());
  std::copy(search.marker_origins.begin(), search.marker_origins.end(), in.marker_origins.begin());
  std::copy(search.factor.begin(), search.factor.end(), in.factor.begin());
  in.log_time_unit = search.log_time_unit;
  return in;
}

/// The estimates that others read must be those that predictions use. This also stops a release that came to read
/// theta differently from predicting with it.
inline void require_same_estimates(const saved_fit& saved, const VectorXd& from_search) {
  constexpr double rounding = 1e-6;  // Of the estimate's size and its standard error.
  for (Index k = 0; k < from_search.size(); ++k) {
    const double estimate = nth(saved.estimates, k);
    const double scale = std::abs(estimate) + std::sqrt(saved.covariance(k, k));
    if (std::abs(from_search[k] - estimate) <= rounding * scale) continue;
    refuse_format("the estimate of ", nth(saved.names, k), " is ", estimate, ", but search gives ", from_search[k]);
  }
}

}  // namespace jointhaz::detail
