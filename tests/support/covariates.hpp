// The PBC trial with factors, histories, weights and covariates of the visits.
#pragma once

#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "studies.hpp"

namespace rich_pbc {

inline const table& people() {
  static const table rows = pbc::read("pbc_subjects");
  return rows;
}

inline const table& labs() {
  static const table rows = pbc::read("pbc_labs");
  return rows;
}

inline std::vector<Eigen::Index> first_rows(Eigen::Index count) {
  std::vector<Eigen::Index> rows(static_cast<std::size_t>(count));
  std::iota(rows.begin(), rows.end(), Eigen::Index{0});
  return rows;
}

/// A column of the labs at each patient's first visit.
inline Eigen::ArrayXd at_entry(const std::string& name) {
  Eigen::ArrayXd values(people().size());
  for (Eigen::Index row = 0, next = 0; row < labs().size(); ++row) {
    if (labs().number(row, "year") == 0) values[next++] = labs().number(row, name);
  }
  return values;
}

inline std::vector<std::string> as_oedema(const Eigen::ArrayXd& codes) {
  constexpr std::array words{"none", "mild", "severe"};
  std::vector<std::string> texts;
  for (const double code : codes) texts.emplace_back(words.at(static_cast<std::size_t>(code)));
  return texts;
}

/// `oedema` is a factor at entry, and `now` is its history.
inline const jh::subjects& subjects() {
  static const jh::subjects all = pbc::subjects({"drug", "age", "female"})
                                      .with_factor("oedema", as_oedema(at_entry("oedema")), "none")
                                      .with_history("now", labs()["id"], labs()["year"], as_oedema(labs()["oedema"]))
                                      .as_factor("now", "none");
  return all;
}

/// `first` marks the first visit, and `seen` is the stage as a factor.
inline const jh::visits& visits() {
  static const jh::visits all = pbc::markers({"bilirubin"})
                                    .with_covariates({(labs()["year"] == 0).cast<double>()}, {"first"})
                                    .with_factor("seen", labs()["stage"]);
  return all;
}

inline Eigen::ArrayXd weights() {
  return people()["id"].unaryExpr([](double id) { return 0.5 + std::fmod(id, 4); });
}

/// Estimates to a thousandth of a standard error, and standard errors that are `ratio` times the expected fit's.
inline void check_same_fit(const jh::joint_fit& fit, const jh::joint_fit& expected, double ratio = 1) {
  INFO(fit.message());
  REQUIRE(fit.converged());
  for (const std::string& name : expected.names()) {
    INFO(name);
    CHECK(fit.estimate(name) == within(expected.estimate(name), 1e-3 * expected.standard_error(name)));
    CHECK(fit.standard_error(name) == relative(ratio * expected.standard_error(name), 1e-3));
  }
  CHECK(fit.log_likelihood() * ratio * ratio == within(expected.log_likelihood(), 1e-4));
}

}  // namespace rich_pbc
