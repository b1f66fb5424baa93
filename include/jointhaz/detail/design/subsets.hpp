// The definitions of the members of subjects and visits that take some of their rows.
#pragma once

#include "jointhaz/detail/design/covariate_tables.hpp"

namespace jointhaz {

namespace detail {

[[nodiscard]] inline Eigen::MatrixXd some_rows(const Eigen::MatrixXd& all, const std::vector<Eigen::Index>& rows) {
  Eigen::MatrixXd some(std::ssize(rows), all.cols());
  for (Eigen::Index k = 0; k < all.cols(); ++k) {
    for (Eigen::Index i = 0; i < some.rows(); ++i) some(i, k) = all(nth(rows, i), k);
  }
  return some;
}

template <class T>
[[nodiscard]] std::vector<T> some_rows(const std::vector<T>& all, const std::vector<Eigen::Index>& rows) {
  std::vector<T> some;
  some.reserve(rows.size());
  for (const Eigen::Index row : rows) some.push_back(nth(all, row));
  return some;
}

/// The places of some subjects' records. `first` says where each subject's start, and then does so for those kept.
[[nodiscard]] inline std::vector<Eigen::Index> records_of(const std::vector<Eigen::Index>& rows,
                                                          std::vector<Eigen::Index>& first) {
  std::vector<Eigen::Index> places;
  std::vector<Eigen::Index> kept{0};
  for (const Eigen::Index row : rows) {
    for (Eigen::Index j = nth(first, row); j < nth(first, row + 1); ++j) places.push_back(j);
    kept.push_back(std::ssize(places));
  }
  first = std::move(kept);
  return places;
}

[[nodiscard]] inline covariate_set some_rows(const covariate_set& all, const std::vector<Eigen::Index>& rows) {
  covariate_set some{some_rows(all.values, rows), all.names, all.levels, all.histories};
  for (std::shared_ptr<const history>& changes : some.histories) {
    if (!changes) continue;
    std::vector<Eigen::Index> first = changes->first;
    const std::vector<Eigen::Index> places = records_of(rows, first);
    changes = std::make_shared<const history>(
        history{std::move(first), some_rows(changes->times, places), some_rows(changes->values, places)});
  }
  return some;
}

}  // namespace detail

JOINTHAZ_ENGINE subjects subjects::subset(const std::vector<Eigen::Index>& rows) const {
  std::vector<int> causes;
  causes.reserve(rows.size());
  for (const Eigen::Index row : rows) causes.push_back(cause(row));
  subjects result{detail::subject_tables{
      std::make_shared<const detail::subject_roster>(roster().ids.subset(rows)),
      std::make_shared<const detail::covariate_set>(detail::some_rows(*tables_.covariates, rows)),
      tables_.cause_names}};
  result.observe([&](std::size_t i) { return seen(rows[i]); }, causes);
  if (tables_.episodes) {
    detail::episode_table table = *tables_.episodes;
    table.rows = detail::some_rows(table.rows, detail::records_of(rows, table.first));
    result.tables_.episodes = std::make_shared<const detail::episode_table>(std::move(table));
  }
  return tables_.weights ? result.weighted(detail::some_rows(*tables_.weights, rows)) : result;
}

JOINTHAZ_ENGINE visits visits::subset(const std::vector<Eigen::Index>& rows) const {
  for (const Eigen::Index row : rows) detail::require_row(who, row, size());
  std::vector<visits> parts;
  std::vector<Eigen::Index> taken;
  Eigen::Index first = 0;
  auto name = names().begin();
  for (const auto& table : all_->tables) {
    std::vector<Eigen::Index> own;
    for (const Eigen::Index row : rows) {
      if (row < first || row >= first + table->size()) continue;
      own.push_back(row - first);
      taken.push_back(row);
    }
    parts.emplace_back().adopt({table->ids.subset(own), detail::some_rows(table->times, own),
                                detail::some_rows(table->values, own), table->rounding},
                               {name, name + table->values.cols()});
    first += table->size();
    name += table->values.cols();
  }
  detail::visit_tables all = *combine(parts).all_;
  all.covariates = detail::some_rows(all_->covariates, taken);
  return holding(std::move(all));
}

JOINTHAZ_ENGINE visits visits::of(const subjects& people) const {
  const detail::id_index& index = detail::access::contents(people).roster->index;
  std::vector<Eigen::Index> rows;
  for (Eigen::Index row = 0; const auto& table : all_->tables) {
    for (std::size_t i = 0; i < table->times.size(); ++i, ++row) {
      if (index.find(table->ids, i) != detail::id_index::missing) rows.push_back(row);
    }
  }
  return subset(rows);
}

}  // namespace jointhaz
