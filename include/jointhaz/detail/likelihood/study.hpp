// A study reduced to what the marginal likelihood needs: each subject's visits become a few sums of products.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <bit>

#include "jointhaz/core/hashing.hpp"
#include "jointhaz/data/visits.hpp"
#include "jointhaz/detail/design/joint_design.hpp"
#include "jointhaz/detail/likelihood/delayed_entry.hpp"
#include "jointhaz/detail/likelihood/marker_values.hpp"
#include "jointhaz/detail/likelihood/pieces.hpp"
#include "jointhaz/detail/optimise/dense_algebra.hpp"

namespace jointhaz::detail {

/// For correlated errors: each subject's visits one by one, with every marker's functions and value.
struct occasion_table {
  list<Index> first;                  // Of each subject's occasions, and then their total.
  MatrixXd values;                    // A column for each occasion: the functions, then the markers' values.
  list<Index> pattern;                // For each occasion, which of the patterns it has.
  std::vector<std::string> patterns;  // A character for each marker, which is '1' if it was measured.
};

class study {
 public:
  study(std::shared_ptr<const joint_design> resolved, subjects given_people, visits given_visits)
      : design{std::move(resolved)},
        people{std::move(given_people)},
        measured{std::move(given_visits)},
        columns{columns_for(*design, measured)} {
    Index width = std::ssize(design->covariates);
    for (const marker_design& marker : design->markers) {
      centres.push_back(width);
      width += 1 + packed(marker.coefficients.size + 1, 0);
    }
    summaries = zeros(width, people.size());
    for (Index k = 0; k < design->covariates.size(); ++k) {
      const column_reader value = reader(design->covariates[k]);
      for (Index row = 0; row < people.size(); ++row) summaries(k, row) = value(row);
    }
    add_causes();
    const placed_visits placed{people, measured};
    measurements.resize(columns.size());
    for (Index k = 0; k < columns.size(); ++k) {
      const list<double> working = design->markers[k].is_absorbed() ? list<double>{} : list_measurements(k, placed);
      add_marker(k, placed, {columns[k].first, columns[k].size, working.empty() ? columns[k].values : working.data()});
    }
    if (design->error_correlations.size > 0) list_occasions(placed);
  }

  /// Where a subject's summary has the sum over a marker's visits of the product of two columns. The columns are the
  /// marker's functions, of which the first is 1, and then its value less the subject's average.
  [[nodiscard]] Index gram(Index marker, Index a, Index b) const { return centres[marker] + 1 + packed(a, b); }

  [[nodiscard]] column_reader reader(const covariate_column& column) const {
    return {column, design->model, people, measured};
  }
  [[nodiscard]] marker_functions functions_of(Index marker) const { return {*design, marker, people, measured}; }
  [[nodiscard]] const episode_table* episodes() const { return access::contents(people).episodes.get(); }
  [[nodiscard]] const std::vector<double>* weights() const { return access::contents(people).weights.get(); }

  std::shared_ptr<const joint_design> design;
  subjects people;
  visits measured;
  list<marker_column> columns;
  MatrixXd summaries;   // A column for each subject: the covariates, then for each marker its average and its sums.
  list<Index> centres;  // Where each marker's average is. Centring at it keeps the digits of the sums.
  list<Index> value_counts;  // Of each marker.
  /// For each marker. The summary of one that has them serves only to start a fit.
  list<measurement_table> measurements;
  occasion_table occasions;
  list<std::shared_ptr<const piece_table>> pieces;  // For each cause. Null if all subjects share its functions.
  list<list<double>> strata;                        // For each cause without pieces, each subject's, if it has any.
  list<Index> batches;  // If there are any, subjects with the same number are cheapest in the same block.

 private:
  void add_causes() {
    const spell_reader spells{*design, people};
    require_entries_in_initial_states(*design, people, spells);
    for (Index k = 0; k < design->causes.size(); ++k) {
      const cause_design& cause = design->causes[k];
      const bool has_pieces = episodes() != nullptr || !cause.own.empty() || cause.is_transition();
      pieces.emplace_back();
      strata.emplace_back();
      if (!has_pieces && cause.strata.empty()) continue;
      auto table = std::make_shared<piece_table>(piece_table{{}, {*design, k, people}});
      batches.resize(people.size());
      for (Index row = 0; row < people.size(); ++row) {
        if (has_pieces) {
          add_pieces(spells, row, cause, *table);
          refine_batch(row, table->maker.stratum(row, 0), table->first[row + 1] - table->first[row]);
        } else {
          strata.back().push_back(table->maker.stratum(row, 0));
          refine_batch(row, strata.back().back(), 0);
        }
      }
      if (has_pieces) pieces.back() = std::move(table);
    }
  }

  /// Subjects stay in one batch if they share a cause's first stratum, and roughly its number of pieces.
  void refine_batch(Index row, double stratum, Index piece_count) {
    const auto size_class = static_cast<std::uint64_t>(std::bit_width(static_cast<std::uint64_t>(piece_count)));
    batches[row] = static_cast<Index>(hashed(hashed(static_cast<std::uint64_t>(batches[row]), stratum), size_class));
  }

  /// One who entered late was at risk from the risk origin of what would have kept them from entering.
  void add_pieces(const spell_reader& reader, Index row, const cause_design& cause, piece_table& table) const {
    list<spell> spells = reader.of(row);
    const double entry = events_of(people).entry(row);
    if (entry > design->get_risk_origin() && episodes() != nullptr && !cause.model.recurs)
      spells.insert(spells.begin(), {design->get_risk_origin(), entry, 0, spells[0].state});
    table.maker.append(row, spells, reader.graph, table);
    table.first.push_back(table.pieces.size());
  }

  /// Returns the column of working values.
  list<double> list_measurements(Index k, const placed_visits& placed) {
    measurement_table& table = measurements[k];
    list<Index> order;
    table.first = {people.size() + 1, 0};
    placed.for_each_value(columns[k], [&](Index visit, Index row, double /*value*/) {
      order.push_back(visit);
      ++table.first[row + 1];
    });
    std::partial_sum(table.first.begin(), table.first.end(), table.first.begin());
    std::sort(order.begin(), order.end(), [&](Index a, Index b) {
      return std::pair{nth(placed.rows, a), placed.time(a)} < std::pair{nth(placed.rows, b), placed.time(b)};
    });
    const marker_functions functions = functions_of(k);
    const measurement_reader reader{design->markers[k].model, people, measured};
    list<double> working{columns[k].size, missing};
    table.functions = zeros(design->markers[k].coefficients.size, order.size());
    for (Index i = 0; const Index visit : order) {
      const Index row = nth(placed.rows, visit);
      table.times.push_back(placed.time(visit));
      table.values.push_back(reader.checked(row, table.times[i], visit, columns[k].values[visit - columns[k].first]));
      functions.for_each_value(row, table.times[i], visit, [&](Index j, double f) { table.functions(j, i) = f; });
      working[visit - columns[k].first] = working_value(design->markers[k].model.family, table.values[i]);
      ++i;
    }
    return working;
  }

  void add_marker(Index k, const placed_visits& placed, const marker_column& values) {
    const marker_design& marker = design->markers[k];
    const Index y = marker.coefficients.size;
    list<double> counts{people.size(), 0.0};
    value_counts.push_back(0);
    placed.for_each_value(values, [&](Index /*visit*/, Index row, double value) {
      ++counts[row];
      summaries(centres[k], row) += (value - summaries(centres[k], row)) / counts[row];  // A running mean.
      ++value_counts.back();
    });
    const marker_functions functions = functions_of(k);
    list<std::pair<Index, double>> live{y + 1};  // The columns that are not 0 at this visit.
    placed.for_each_value(values, [&](Index visit, Index row, double value) {
      Index count = 0;
      functions.for_each_value(row, placed.time(visit), visit, [&](Index j, double f) { live[count++] = {j, f}; });
      live[count++] = {y, value - summaries(centres[k], row)};
      double* sums = column(summaries, row) + gram(k, 0, 0);
      for (Index a = 0; a < count; ++a) {
        for (Index b = 0; b <= a; ++b) sums[packed(live[a].first, live[b].first)] += live[a].second * live[b].second;
      }
    });
    for (Index row = 0; row < people.size(); ++row) {
      double squares = 0;
      for (Index a = 0; a <= y; ++a) squares += summaries(gram(k, a, a), row);
      if (!is_finite(squares)) fail("visits", "the squares of the times or values overflow (", label(people, row), ")");
    }
  }

  void list_occasions(const placed_visits& placed) {
    occasions.first = {people.size() + 1, 0};
    for (const Index row : placed.rows) ++occasions.first[row + 1];
    std::partial_sum(occasions.first.begin(), occasions.first.end(), occasions.first.begin());
    list<Index> next = occasions.first;
    list<Index> place;
    for (const Index row : placed.rows) place.push_back(next[row]++);

    occasions.values = zeros(design->marker_coefficients() + columns.size(), measured.size());
    list<std::string> seen{measured.size(), std::string(static_cast<std::size_t>(columns.size()), '0')};
    for (Index k = 0; k < columns.size(); ++k) {
      const marker_functions functions = functions_of(k);
      placed.for_each_value(columns[k], [&](Index visit, Index row, double value) {
        double* own = column(occasions.values, place[visit]);
        functions.for_each_value(row, placed.time(visit), visit,
                                 [&](Index j, double f) { (own + design->markers[k].coefficients.first)[j] = f; });
        own[design->marker_coefficients() + k] = value;
        nth(seen[place[visit]], k) = '1';
      });
    }
    for (const std::string& pattern : seen) {
      if (place_of(pattern, occasions.patterns) == none) occasions.patterns.push_back(pattern);
      occasions.pattern.push_back(place_of(pattern, occasions.patterns));
    }
  }
};

}  // namespace jointhaz::detail
