// The definition of predict_in_windows.
#pragma once

#include <vector>

#include "jointhaz/detail/validate/follow_up.hpp"
#include "jointhaz/predict/windows.hpp"

namespace jointhaz {

template <detail::on_demand>
prediction_band predict_in_windows(const subjects& people, const visits& measured, const after_landmark& lengths,
                                   const prediction_call& predict) {
  using Eigen::Index;
  constexpr const char* who = "predict_in_windows";
  for (const double length : lengths.windows) detail::require_non_negative(who, "a window", length);
  detail::list<detail::sort_key> landmarks;
  for (Index row = 0; row < people.size(); ++row) landmarks.push_back({people.seen(row).time(), row});
  detail::sort_keys(landmarks);
  detail::list<detail::list<Index>> visits_of(people.size());
  for (Index visit = 0; const Index row : measured.rows_in(people)) visits_of[row].push_back(visit++);

  const Eigen::ArrayXXd table(people.size(), std::ssize(lengths.windows));
  prediction_band all{table, table, table};
  for (Index first = 0; first < landmarks.size(); first = detail::end_of_ties(landmarks, first)) {
    std::vector<Index> rows;
    std::vector<Index> seen;
    for (Index j = first, end = detail::end_of_ties(landmarks, first); j < end; ++j) {
      const Index row = rows.emplace_back(landmarks[j].place);
      seen.insert(seen.end(), visits_of[row].begin(), visits_of[row].end());
    }
    std::vector<double> times = lengths.windows;
    for (double& t : times) t += landmarks[first].value;
    const prediction_band some = predict(people.subset(rows), measured.subset(seen), times);
    for (const auto field : {&prediction_band::estimate, &prediction_band::lower, &prediction_band::upper}) {
      const Eigen::ArrayXXd& part = some.*field;
      if (part.size() == 0 && !times.empty()) (all.*field).resize(0, table.cols());
      if ((all.*field).size() == 0) continue;
      detail::require_size(who, "a column of the prediction", part.rows(), "its subjects", rows.size());
      detail::require_size(who, "a row of the prediction", part.cols(), "the windows", times.size());
      for (Index i = 0; i < part.size(); ++i)
        (all.*field)(detail::nth(rows, i % part.rows()), i / part.rows()) = part.data()[i];
    }
  }
  return all;
}

}  // namespace jointhaz
