// The Mayo Clinic primary biliary cirrhosis trial. See data/README.md.
#pragma once

#include <jointhaz/data/visits.hpp>
#include <string>
#include <vector>

#include "table.hpp"

namespace pbc {

inline table read(const std::string& name) { return table{std::string{JOINTHAZ_EXAMPLE_DATA} + "/" + name + ".csv"}; }

inline std::vector<Eigen::ArrayXd> columns(const table& rows, const std::vector<std::string>& names) {
  std::vector<Eigen::ArrayXd> all;
  all.reserve(names.size());
  for (const std::string& name : names) all.push_back(rows[name]);
  return all;
}

/// The event is death, and a transplant counts as censoring.
inline jointhaz::subjects subjects(const std::vector<std::string>& covariates = {"drug"}) {
  const table rows = read("pbc_subjects");
  return {rows["id"], rows["years"], rows["death"], columns(rows, covariates), covariates};
}

/// The causes "death" and "transplant" compete.
inline jointhaz::subjects subjects_by_cause(const std::vector<std::string>& covariates = {"drug", "age"}) {
  const table rows = read("pbc_subjects");
  const Eigen::ArrayXd cause = rows["death"] + 2 * rows["transplant"];
  return jointhaz::subjects::by_cause(rows["id"], rows["years"], cause, {"death", "transplant"},
                                      columns(rows, covariates), covariates);
}

/// Log bilirubin, as a lone marker without a name.
inline jointhaz::visits visits() {
  const table rows = read("pbc_visits");
  return {rows["id"], rows["year"], rows["bilirubin"].log()};
}

/// The logarithms of these columns of pbc_labs.csv, under the columns' names.
inline jointhaz::visits markers(const std::vector<std::string>& names = {"bilirubin", "albumin", "prothrombin"}) {
  const table rows = read("pbc_labs");
  std::vector<Eigen::ArrayXd> values = columns(rows, names);
  for (Eigen::ArrayXd& column : values) column = column.log();
  return {rows["id"], rows["year"], values, names};
}

}  // namespace pbc
