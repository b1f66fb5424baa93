// Leaves out what lacks a covariate that a model uses.
#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

#include "jointhaz/data/visits.hpp"
#include "jointhaz/model/joint_model.hpp"

namespace jointhaz {

struct complete_study {
  jointhaz::subjects subjects;
  jointhaz::visits visits;
  std::vector<std::string> dropped_ids;  // Of the subjects that were left out.
  Eigen::Index dropped_visits;           // Theirs, and those that lack a covariate of their own.
};

/// Keeps the subjects that have every covariate that the model uses, at all times, and their visits. A visit is left
/// out if it lacks a covariate of the visits that the model of a marker measured there uses.
[[nodiscard]] JOINTHAZ_ENGINE complete_study complete_cases(const subjects& people, const visits& measured,
                                                            const joint_model& model = {});

[[nodiscard]] inline complete_study complete_cases(const subjects& people, const event_model& model = {}) {
  return complete_cases(people, {}, {.event = model, .has_markers = false});
}

}  // namespace jointhaz
