// A study as it stood at a landmark, and the risks that a fit would have given then.
#pragma once

#include <Eigen/Core>
#include <stdexcept>
#include <string>
#include <vector>

#include "jointhaz/predict/prediction.hpp"

namespace jointhaz {

struct landmark_study {
  jointhaz::subjects subjects;     // Followed to the landmark and no further, as the predictions take them.
  jointhaz::visits visits;         // Up to the landmark, and at it.
  std::vector<Eigen::Index> rows;  // Where each subject is in the whole study.
};

/// Those who had entered by the landmark and were followed beyond it, without any later visit, change of a covariate or
/// start-stop row. `landmarks` has one time for all, or one for each subject.
/// @throws std::domain_error if an event lies in an interval that spans the landmark.
template <detail::on_demand = void>
[[nodiscard]] landmark_study at_landmark(const subjects& people, const visits& measured, const time_list& landmarks);

template <detail::on_demand Demand = void>
[[nodiscard]] landmark_study at_landmark(const subjects& people, const visits& measured, double landmark) {
  return at_landmark<Demand>(people, measured, time_list{landmark});
}

/// The rows of those at risk of a cause at the landmark: as for at_landmark, and in the state that a transition leaves.
/// A table's only cause needs no name.
template <detail::on_demand = void>
[[nodiscard]] std::vector<Eigen::Index> rows_at_risk(const subjects& people, double landmark,
                                                     const std::string& cause = {});

namespace detail {

/// The name under which `table` has the cause of `fit` that is called `cause`. That is empty if the fit has one cause
/// and the table's has no name.
/// @throws std::invalid_argument if the table's events cannot be told to be of that cause.
[[nodiscard]] inline std::string get_table_cause(const fitted_model& fit, const subjects& table,
                                                 const std::string& cause) {
  constexpr const char* function_name = "predict_risks";
  const joint_model& model = fit.model();
  if (!model.events.empty()) {
    if (cause.empty()) fail<std::invalid_argument>(function_name, "name the cause, since the fit has several");
    return cause;
  }
  const std::string& name = model.event.name;
  if (is_unnamed(table.cause_names())) return cause == name ? std::string{} : cause;
  if (name.empty()) return cause;
  if (!cause.empty()) require_name(function_name, "the model has", "cause", cause, std::vector{name});
  return name;
}

}  // namespace detail

/// From whole histories, of which nothing after the landmark is used: the probability that the next event comes by each
/// horizon and is of this cause. It has a row for each of rows_at_risk.
template <detail::on_demand = void>
[[nodiscard]] Eigen::ArrayXXd predict_risks(const fitted_model& fit, const subjects& people, const visits& measured,
                                            double landmark, const horizon_list& horizons,
                                            const std::string& cause = {}, const marginal_options& options = {});

}  // namespace jointhaz
