// Whether two fits are of the same data, whatever the order of the rows and the ids.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "jointhaz/core/hashing.hpp"
#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// The covariates of the visits if the model takes this one from them, and else those of the subjects.
[[nodiscard]] inline const covariate_set& table_with(const study& data, const std::string& covariate) {
  return place_of(covariate, data.design->model.visit_covariates) != none ? access::contents(data.measured).covariates
                                                                          : *access::contents(data.people).covariates;
}

/// The columns of the tables that the model reads.
[[nodiscard]] inline std::vector<std::string> covariates_used(const study& data) {
  const joint_model& model = data.design->model;
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (place_of(name, names) == none && place_of(name, table_with(data, name).names) != none) names.push_back(name);
  };
  for (const covariate_column& column : data.design->covariates) {
    for (const covariate_column::part& one : column.parts) add(one.covariate);
  }
  for (const factor_levels& strata : model.strata_levels) add(strata.covariate);
  std::for_each(model.changing_covariates.begin(), model.changing_covariates.end(), add);
  std::for_each(model.visit_covariates.begin(), model.visit_covariates.end(), add);
  return names;
}

[[nodiscard]] inline bool is_factor_in(const study& data, const std::string& covariate) {
  const covariate_set& set = table_with(data, covariate);
  return !nth(set.levels, place_of(covariate, set.names)).empty();
}

/// A hash for each subject, of their outcome and of whatever is added. Sums of hashes do not depend on order.
class fingerprint {
 public:
  explicit fingerprint(const study& data) : data_{data}, placed_{data.people, data.measured} {
    const spell_reader spells{*data.design, data.people};
    for (Index row = 0; row < data.people.size(); ++row)
      hashes_.push_back(hashed(hash_follow_up(spells, row), data.people.weight(row)));
  }

  void add_marker(Index marker) {
    const list<std::uint64_t> owners = hashes_;
    placed_.for_each_value(data_.columns[marker], [&](Index visit, Index row, double value) {
      hashes_[row] += hashed(hashed(owners[row], placed_.time(visit)), value);
    });
  }

  /// The trials, offsets and limits of a marker's values.
  void add_family_columns(Index marker) {
    const measurement_reader reader{data_.design->markers[marker].model, data_.people, data_.measured};
    const list<std::uint64_t> owners = hashes_;
    placed_.for_each_value(data_.columns[marker], [&](Index visit, Index row, double value) {
      const measurement<double> settings = reader.at(row, placed_.time(visit), visit, value);
      std::uint64_t hash = owners[row];
      for (const double x :
           {placed_.time(visit), value, settings.offset, settings.trials, settings.lower, settings.upper})
        hash = hashed(hash, x);
      hashes_[row] += hash;
    });
  }

  /// With `by_label` a level and its code are alike, whichever level is the reference.
  void add_covariate(const std::string& name, bool by_label) {
    const covariate_set& set = table_with(data_, name);
    const Index k = place_of(name, set.names);
    const auto with = [&](std::uint64_t hash, double x) {
      return by_label || is_nan(x) ? hashed(hash, set.label(k, x)) : hashed(hash, x);
    };
    if (place_of(name, data_.design->model.visit_covariates) != none) {
      const list<std::uint64_t> owners = hashes_;
      for (const marker_column& marker : data_.columns) {
        placed_.for_each_value(marker, [&](Index visit, Index row, double value) {
          hashes_[row] += with(hashed(hashed(owners[row], placed_.time(visit)), value), set.values(visit, k));
        });
      }
      return;
    }
    const history* changes = nth(set.histories, k).get();
    for (Index row = 0; row < hashes_.size(); ++row) {
      hashes_[row] = with(hashes_[row], set.values(row, k));
      if (changes == nullptr) continue;
      for (Index j = nth(changes->first, row); j < nth(changes->first, row + 1); ++j)
        hashes_[row] = with(hashed(hashes_[row], nth(changes->times, j)), nth(changes->values, j));
    }
  }

  [[nodiscard]] std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const std::uint64_t hash : hashes_) sum += hashed(hash, std::uint64_t{0});
    return sum;
  }

 private:
  /// Of a subject's entry, times at risk, states and events. Rows that continue each other count as one.
  [[nodiscard]] std::uint64_t hash_follow_up(const spell_reader& reader, Index row) const {
    const event_table& events = events_of(data_.people);
    list<spell> spells = reader.of(row);
    if (data_.episodes() == nullptr) {
      spells[0] = {events.entry(row), events.time(row), 0, spells[0].state, reader.cause_for(events.cause(row), row)};
    } else {
      spells.truncate(spells.size() - 1);  // The last lies beyond follow-up.
    }
    const bool has_causes = data_.design->causes.size() > 1;
    std::uint64_t hash = hashed(hashed(0, events.entry(row)), events.upper(row));
    for (Index j = 0; j < spells.size(); ++j) {
      hash = hashed(hashed(hash, spells[j].start), nth(reader.graph.names, spells[j].state));
      while (j + 1 < spells.size() && spells[j].cause == none && spells[j + 1].start == spells[j].stop) ++j;
      hash = hashed(hash, spells[j].stop);
      if (spells[j].cause != none)
        hash = hashed(hash, has_causes ? data_.design->causes[spells[j].cause].model.name : "event");
    }
    return hash;
  }

  const study& data_;
  placed_visits placed_;
  list<std::uint64_t> hashes_;
};

/// The marker or cause of another design that has the same name, or `none`. Lone ones match whatever their names.
template <class Part>
[[nodiscard]] Index counterpart(const list<Part>& parts, Index k, const list<Part>& others) {
  if (parts.size() != others.size()) return none;
  for (Index j = 0; j < others.size(); ++j) {
    if (others.size() == 1 || others[j].model.name == parts[k].model.name) return j;
  }
  return none;
}

/// Each subject of one study must have a twin in the other: the same outcome, the same values of the same markers, and
/// the same values of the covariates that both models use. Families' columns are compared if `b`'s family holds `a`'s.
inline void require_same_data(const char* who, const study& a, const study& b) {
  fingerprint one{a};
  fingerprint other{b};
  const auto require = [&](bool are_alike, const std::string& what) {
    if (!are_alike) fail<std::invalid_argument>(who, "the two fits are not of the same data: they differ in ", what);
  };
  require(one.total() == other.total() && a.design->causes.size() == b.design->causes.size(),
          "the subjects' times or events, their times at risk, or their weights");
  require(a.design->markers.size() == b.design->markers.size(),
          "their markers; to test a link, keep its marker in both");
  for (Index k = 0; k < a.design->markers.size(); ++k) {
    const Index j = counterpart(a.design->markers, k, b.design->markers);
    require(j != none, "their markers");
    one.add_marker(k);
    other.add_marker(j);
    require(one.total() == other.total(), "the visits");
    if (!is_nested_family(b.design->markers[j].model.family, a.design->markers[k].model.family)) continue;
    one.add_family_columns(k);
    other.add_family_columns(j);
    require(one.total() == other.total(), "the trials, offsets or limits of a marker's family");
  }
  const std::vector<std::string> used = covariates_used(b);
  for (const std::string& name : covariates_used(a)) {
    if (place_of(name, used) == none) continue;
    const bool by_label = is_factor_in(a, name) || is_factor_in(b, name);
    one.add_covariate(name, by_label);
    other.add_covariate(name, by_label);
    require(one.total() == other.total(), "the covariate " + name);
  }
}

}  // namespace jointhaz::detail
