// The groups of a table of subjects, and the table of their curves.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "jointhaz/detail/design/covariate_tables.hpp"
#include "jointhaz/detail/predict/survival_curves.hpp"
#include "jointhaz/detail/validate/follow_up.hpp"
#include "jointhaz/predict/group_curves.hpp"

namespace jointhaz::detail {

struct subject_groups {
  subject_groups(const char* who, const subjects& people, const std::string& by) {
    if (people.size() == 0) fail<std::invalid_argument>(who, "there are no subjects");
    const Index k =
        by.empty() ? none : require_name(who, "the subjects have", "covariate", by, people.covariate_names());
    list<sort_key> keys;
    for (Index row = 0; row < people.size(); ++row)
      keys.push_back({k == none ? 0 : require_known(who, people, k, row, 0), row});
    sort_keys(keys);
    for (Index j = 0; j < keys.size(); ++j) {
      if (j == 0 || keys[j].value != keys[j - 1].value) {
        if (names.size() == max_levels)
          fail(who, "there are at most ", max_levels, " groups, but ", by, " has more values");
        names.push_back(k == none ? "all" : access::contents(people).covariates->label(k, keys[j].value));
        rows.emplace_back();
      }
      rows.back().push_back(keys[j].place);
    }
  }

  [[nodiscard]] group_curves empty_curves(Index times, bool with_counts) const {
    const Eigen::ArrayXXd table(rows.size(), times);
    return {{table, table, table}, names, with_counts ? table : Eigen::ArrayXXd{}};
  }

  std::vector<std::string> names;
  list<list<Index>> rows;
};

}  // namespace jointhaz::detail
