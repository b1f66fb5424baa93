// Studies of several markers and causes, each in the library's terms and in the oracle's.
#pragma once

#include <jointhaz/jointhaz.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "check.hpp"
#include "joint_oracle.hpp"

namespace several {

using Eigen::Index;
using name_list = std::vector<std::string>;
using people = std::vector<oracle::person>;

inline bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

inline std::string printed(const jh::joint_fit& fit) {
  std::ostringstream out;
  out << fit;
  return out.str();
}

/// Ids count from 1, and the covariates are x and w.
inline jh::subjects subjects_of(const people& all, const name_list& causes) {
  std::vector<Index> ids;
  std::vector<double> entry;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> cause;
  std::vector<std::vector<double>> covariates(2);
  for (const oracle::person& one : all) {
    ids.push_back(std::ssize(ids) + 1);
    entry.push_back(one.entry);
    lower.push_back(one.lower);
    upper.push_back(one.cause == 0 ? inf : one.upper);
    cause.push_back(one.cause);
    covariates[0].push_back(one.covariates.at("x"));
    covariates[1].push_back(one.covariates.at("w"));
  }
  return jh::subjects::between_by_cause(ids, lower, upper, cause, causes, covariates, {"x", "w"}).with_entry(entry);
}

inline jh::visits visits_of(const people& all, const name_list& markers) {
  std::vector<Index> ids;
  std::vector<double> times;
  std::vector<std::vector<double>> columns(markers.size());
  for (Index id = 1; const oracle::person& one : all) {
    for (const oracle::visit& at : one.visits) {
      ids.push_back(id);
      times.push_back(at.time);
      for (std::size_t k = 0; k < markers.size(); ++k) {
        columns[k].push_back(at.values.contains(markers[k]) ? at.values.at(markers[k]) : not_a_number);
      }
    }
    ++id;
  }
  return {ids, times, columns, markers};
}

inline people people_of(const jh::simulated_study& study) {
  people all;
  const jh::subjects& table = study.subjects;
  for (Index row = 0; row < table.size(); ++row) {
    const double t = table.seen(row).time();
    all.push_back({{{"x", table.covariates()(row, 0)}, {"w", table.covariates()(row, 1)}}, t, t, table.cause(row), {}});
  }
  std::vector<Eigen::ArrayXd> columns;
  for (const std::string& name : study.visits.names()) columns.push_back(study.visits.values(name));
  for (Index i = 0; const Index row : study.visits.rows_in(table)) {
    oracle::visit& at = nth(all, row).visits.emplace_back();
    at.time = study.visits.times()[i];
    for (std::size_t k = 0; k < columns.size(); ++k) at.values[study.visits.names()[k]] = columns[k][i];
    ++i;
  }
  return all;
}

/// x is binary, and w is uniform on [-1, 1].
inline jh::study_design design_for(Index size) {
  std::vector<std::vector<double>> covariates(2);
  draws draw{1};
  for (Index row = 0; row < size; ++row) {
    covariates[0].push_back(static_cast<double>(row % 2));
    covariates[1].push_back(draw.uniform(-1, 1));
  }
  return {.size = size,
          .visit_times = {0, 0.5, 1, 2, 3, 4},
          .follow_up = 5,
          .covariates = covariates,
          .covariate_names = {"x", "w"}};
}

/// The running example. Marker a is a line, and b has a random intercept only. Death has a Weibull baseline and sees
/// both; dropout has a Gompertz baseline, one covariate, and sees b.
inline jh::joint_model model() {
  return {.markers = {{.name = "a"}, {.name = "b", .random = jh::polynomial_basis(0), .covariates = {"x"}}},
          .events = {
              {.name = "death"},
              {.name = "dropout", .baseline = jh::baseline_family::gompertz(), .covariates = {"w"}, .links = {"b"}}}};
}

inline oracle::by_name truth() {
  return {{"death:log_lambda", -3},
          {"death:log_rho", 0.2},
          {"death:gamma[x]", -0.4},
          {"death:gamma[w]", 0.3},
          {"death:alpha[a]", 0.7},
          {"death:alpha[b]", -0.4},
          {"dropout:log_lambda", -2.5},
          {"dropout:growth", 0.1},
          {"dropout:gamma[w]", -0.5},
          {"dropout:alpha[b]", 0.6},
          {"a:beta[intercept]", 0.5},
          {"a:beta[time]", 0.2},
          {"a:sigma", 0.3},
          {"b:beta[intercept]", -0.3},
          {"b:beta[time]", -0.1},
          {"b:beta[x]", 0.4},
          {"b:sigma", 0.5},
          {"var[a:intercept]", 0.6},
          {"var[a:time]", 0.04},
          {"var[b:intercept]", 0.5},
          {"cov[a:intercept,a:time]", 0.03},
          {"cov[a:intercept,b:intercept]", -0.2},
          {"cov[a:time,b:intercept]", 0.02}};
}

inline oracle::joint_model brute_force(oracle::by_name parameters) {
  return {{{"a"}, {"b", oracle::powers(1), oracle::powers(0), {"x"}}},
          {{"death", {{"a"}, {"b"}}}, {"dropout", {{"b"}}, oracle::gompertz, {"w"}}},
          {},
          std::move(parameters)};
}

inline const name_list markers{"a", "b"};
inline const name_list causes{"death", "dropout"};

/// 300 subjects of the example. Every third measurement of b is missing, and the first subject has none.
inline const people& sample() {
  static const people all = [] {
    people drawn = people_of(jh::simulate_study(model(), {.named = truth()}, design_for(300), 1));
    for (int count = 0; oracle::person & one : drawn) {
      for (oracle::visit& at : one.visits) {
        if (++count % 3 == 0 || &one == drawn.data()) at.values.erase("b");
      }
    }
    return drawn;
  }();
  return all;
}

inline jh::joint_fit fit_of(const people& all, const jh::joint_model& form = model(),
                            const jh::fit_options& options = {}) {
  return jh::fit_joint_model(subjects_of(all, causes), visits_of(all, markers), form, options);
}

inline const jh::joint_fit& fit() {
  static const jh::joint_fit once = fit_of(sample());
  return once;
}

}  // namespace several
