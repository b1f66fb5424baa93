// What a table of subjects holds.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/data/covariate_set.hpp"
#include "jointhaz/data/event_table.hpp"
#include "jointhaz/data/identifiers.hpp"

namespace jointhaz::detail {

struct subject_roster {
  identifiers ids;
  id_index index{ids};

  explicit subject_roster(identifiers given) : ids{std::move(given)} {}
  subject_roster(const subject_roster&) = delete;

  [[nodiscard]] Eigen::Index row_of(const identifiers& others, std::size_t i, const char* who) const {
    const Eigen::Index row = index.find(others, i);
    if (row < 0) fail<std::invalid_argument>(who, others.label(i), " is not among the subjects");
    return row;
  }
};

/// Start-stop rows, by subject and then by time.
struct episode_table {
  struct episode {
    double start;
    double stop;
    int cause;  // Of the event at `stop`, or 0.
    int state;  // Among `states`, if there are any.
  };

  std::vector<Eigen::Index> first;  // Of each subject's rows, and then their total.
  std::vector<episode> rows;
  std::vector<std::string> states{};
  std::vector<std::array<int, 2>> transitions{};  // The states that each cause leaves and enters.

  [[nodiscard]] std::span<const episode> of(Eigen::Index subject) const {
    return {rows.data() + nth(first, subject), rows.data() + nth(first, subject + 1)};
  }
};

struct subject_tables {
  std::shared_ptr<const subject_roster> roster;
  std::shared_ptr<const covariate_set> covariates;
  std::vector<std::string> cause_names{""};
  std::shared_ptr<const event_table> events{};      // How each subject's follow-up ended.
  std::shared_ptr<const episode_table> episodes{};  // These two are null unless they were given.
  std::shared_ptr<const std::vector<double>> weights{};
};

}  // namespace jointhaz::detail
