// The definitions of wald_test.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/inference/fitted_model.hpp"
#include "jointhaz/inference/hypothesis_tests.hpp"

namespace jointhaz {
namespace detail {

/// The test that a normal vector with this covariance has a mean of 0, unless the covariance is singular.
[[nodiscard]] inline std::optional<chi_squared_test> quadratic_form_test(VectorXd x, MatrixXd covariance) {
  constexpr double least_eigenvalue = 1e-12;  // Of the correlations. Less is rounding.
  const Index size = x.size();
  VectorXd units(size);
  for (Index k = 0; k < size; ++k) {
    if (!(covariance(k, k) > 0)) return std::nullopt;
    units[k] = std::sqrt(covariance(k, k));
    x[k] /= units[k];
  }
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) covariance(i, j) = covariance(i, j) / units[i] / units[j];
  }
  if (MatrixXd shifted = covariance; !factor_in_place(shifted, least_eigenvalue) || !factor_in_place(covariance)) {
    return std::nullopt;
  }
  const double statistic = dot(x, solve_factored(covariance, x));
  return chi_squared_test{statistic, static_cast<int>(size), chi_squared_tail(statistic, static_cast<int>(size))};
}

/// The places of the parameters that the names stand for. A parameter's name comes before a term's.
[[nodiscard]] inline list<Index> places_named(const joint_design& design, const std::vector<std::string>& names) {
  if (names.empty()) fail<std::invalid_argument>("wald_test", "there are no names to test");
  list<Index> places;
  for (const std::string& name : names) {
    const Index known = places.size();
    if (const Index place = place_of(name, design.names); place != none) {
      places.push_back(place);
      continue;
    }
    for (Index k = 0; k < design.size(); ++k) {
      if (design.parameters[k].term == name) places.push_back(k);
    }
    if (places.size() == known) require_name("wald_test", "the model has", "parameter or term", name, design.names);
  }
  return places;
}

/// The hypothesis C estimates = null values. It keeps an orthonormal basis of C's rows, with each parameter measured
/// in its standard errors so that the rank does not depend on their units.
class linear_hypothesis {
 public:
  explicit linear_hypothesis(const fitted_model& fit) : fit_{fit}, units_(fit.estimates().size()) {
    for (Index k = 0; k < units_.size(); ++k) {
      units_[k] = fit.covariance()(k, k) > 0 ? std::sqrt(fit.covariance()(k, k)) : 1;
    }
  }

  /// Returns false if it contradicts the earlier rows.
  bool add(VectorXd row, double null_value) {
    constexpr double rounding = 1e-10;
    for (Index k = 0; k < row.size(); ++k) row[k] *= units_[k];
    const double first_length = length(row);
    double null_scale = std::abs(null_value) + first_length;
    for (int pass = 0; pass < 2; ++pass) {  // The second takes out what rounding left of the first.
      for (Index j = 0; j < rows_.size(); ++j) {
        const double share = dot(row, rows_[j]);
        add_multiple(row, -share, rows_[j]);
        null_value -= share * null_values_[j];
        null_scale += first_length * std::abs(null_values_[j]);
      }
    }
    const double left = length(row);
    if (left <= rounding * first_length) return std::abs(null_value) <= rounding * null_scale;
    for (Index k = 0; k < row.size(); ++k) row[k] /= left;
    rows_.push_back(std::move(row));
    null_values_.push_back(null_value / left);
    return true;
  }

  [[nodiscard]] chi_squared_test test() const {
    if (rows_.empty()) fail<std::invalid_argument>("wald_test", "the contrasts have no row that is not 0");
    MatrixXd contrasts(units_.size(), rows_.size());
    for (Index j = 0; j < rows_.size(); ++j) {
      for (Index k = 0; k < units_.size(); ++k) contrasts(k, j) = rows_[j][k] / units_[k];
    }
    VectorXd departures = transposed_product(contrasts, fit_.estimates());
    for (Index j = 0; j < rows_.size(); ++j) departures[j] -= null_values_[j];
    const auto result = quadratic_form_test(std::move(departures), congruent(fit_.covariance(), contrasts));
    if (!result) {
      fail("wald_test", "the covariance of the ", rows_.size(),
           " contrasts is singular; with robust errors there must be more clusters than contrasts");
    }
    return *result;
  }

 private:
  const fitted_model& fit_;
  VectorXd units_;
  list<VectorXd> rows_;
  list<double> null_values_;
};

}  // namespace detail

JOINTHAZ_ENGINE chi_squared_test wald_test(const fitted_model& fit, const std::vector<std::string>& names) {
  const detail::joint_design& design = *detail::estimates_of(fit).design;
  const detail::list<Eigen::Index> places = detail::places_named(design, names);
  for (const Eigen::Index k : places) {
    if (!detail::is_positive_parameter(design, k)) continue;
    detail::fail<std::invalid_argument>("wald_test", "0 is on the boundary of ", design.parameters[k].name,
                                        ", where the test does not hold; use profile_interval");
  }
  return wald_test(fit, names, detail::identity(places.size()));
}

JOINTHAZ_ENGINE chi_squared_test wald_test(const fitted_model& fit, const std::vector<std::string>& names,
                                           const Eigen::MatrixXd& contrasts, const std::vector<double>& null_values) {
  constexpr const char* who = "wald_test";
  const detail::joint_design& design = *detail::estimates_of(fit).design;
  const detail::list<Eigen::Index> places = detail::places_named(design, names);
  detail::require_size(who, "a row of contrasts", contrasts.cols(), "the list of parameters", places.size());
  if (!null_values.empty()) {
    detail::require_size(who, "null_values", null_values.size(), "a column of contrasts", contrasts.rows());
  }
  detail::linear_hypothesis hypothesis{fit};
  for (Eigen::Index i = 0; i < contrasts.rows(); ++i) {
    Eigen::VectorXd row = detail::zeros(design.size());
    for (Eigen::Index j = 0; j < places.size(); ++j) {
      row[places[j]] += detail::require_finite(who, "contrasts", contrasts(i, j));
    }
    const double value =
        null_values.empty() ? 0 : detail::require_finite(who, "null_values", detail::nth(null_values, i));
    if (!hypothesis.add(std::move(row), value)) {
      detail::fail<std::invalid_argument>(who, "row ", i, " of the contrasts follows from the rows before it, but its ",
                                          "null value of ", value, " does not follow from theirs");
    }
  }
  return hypothesis.test();
}

}  // namespace jointhaz
