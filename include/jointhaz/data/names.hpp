// Lists of names: of covariates, markers and causes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include "jointhaz/core/errors.hpp"

namespace jointhaz::detail {

/// The place of a name, or -1.
[[nodiscard]] inline std::ptrdiff_t place_of(const std::string& name, const std::vector<std::string>& names) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? -1 : found - names.begin();
}

/// A lone marker or cause needs no name.
[[nodiscard]] inline bool is_unnamed(const std::vector<std::string>& names) {
  return names.size() == 1 && names[0].empty();
}

/// The place of a name that must be there. `holder` is as in "the visits have".
inline std::ptrdiff_t require_name(const char* who, const char* holder, const char* kind, const std::string& name,
                                   const std::vector<std::string>& names) {
  const std::ptrdiff_t place = place_of(name, names);
  if (place >= 0) return place;
  if (names.empty()) fail<std::invalid_argument>(who, holder, " no ", kind, " \"", name, "\", nor any other");
  const std::string others = is_unnamed(names) ? "one without a name" : listed(names);
  fail<std::invalid_argument>(who, holder, " no ", kind, " \"", name, "\", but ", others);
}

inline void require_distinct(const char* who, const char* kind, const std::vector<std::string>& names) {
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (std::find(names.begin(), name, *name) != name) {
      fail<std::invalid_argument>(who, "the ", kind, " name \"", *name, "\" is repeated");
    }
  }
}

inline void require_own_names(const char* who, const char* kind, const std::vector<std::string>& names) {
  if (names.empty() || place_of("", names) >= 0) fail<std::invalid_argument>(who, "each ", kind, " needs a name");
  require_distinct(who, kind, names);
}

}  // namespace jointhaz::detail
