// A cause's log-hazard where its functions of time are each subject's own: with histories, start-stop rows or gap time.
//
// The time at risk is cut into pieces, on each of which the log-hazard is one polynomial, apart from curved links and a
// Weibull's power. So each piece is a plain *local* cause without knots, whose predictors are linear in the cause's.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "jointhaz/detail/design/link_steps.hpp"
#include "jointhaz/detail/likelihood/covariate_reader.hpp"
#include "jointhaz/detail/likelihood/spells.hpp"

namespace jointhaz::detail {

/// The time (from, to].
struct piece {
  double from;
  double to;
  double origin;  // Of the local cause's clock.
  double stratum;
  bool ends_in_event;
};

struct piece_list {
  list<piece> pieces;
  list<double> weights;  // For each piece, one for each entry of the map.
};

/// It refers to the design and the tables.
class piece_maker {
 public:
  /// A local predictor has a weight times one of the cause's.
  struct map_entry {
    Index local;
    Index predictor;
  };

  piece_maker(const joint_design& design, Index cause, subjects people)
      : local{design.causes[cause].model, no_functions(), no_functions()},
        cause_{design.causes[cause]},
        index_{cause},
        design_{design},
        people_{std::move(people)} {
    list_groups();
    lay_out_local();
    for (const covariate_column& indicator : cause_.strata) strata_.push_back(reader(indicator));
  }

  /// Adds the pieces of the spells in which the subject is at risk of the cause.
  void append(Index row, slice<const spell> spells, const state_graph& graph, piece_list& out) const {
    list<basis<>> functions;
    std::vector<double> changes;
    for (const group& one : groups_) {
      functions.push_back(one.inner ? with_history(one, row) : one.functions);
      if (one.outer) one.outer->add_changes(row, changes);
    }
    std::sort(changes.begin(), changes.end());
    for (const spell& time : spells) {
      if (time.state != graph.from[index_]) continue;
      const double clock = cause_.model.clock == time_scale::gap ? time.last_event : 0;
      for (double from = time.start; from < time.stop;) {
        double to = std::min(time.stop, first_after(changes, from));
        for (Index k = 0; k < groups_.size(); ++k)
          to = std::min(to, next_knot(functions[k], from, groups_[k].is_baseline ? clock : 0));
        out.pieces.push_back(
            {from, to, cause_.shapes() > 0 ? clock : from, stratum(row, to), to == time.stop && time.cause == index_});
        for (Index k = 0; k < groups_.size(); ++k)
          append_weights(groups_[k], functions[k], row, groups_[k].is_baseline ? clock : 0, out);
        from = to;
      }
    }
  }

  /// Which baseline a subject has just before t.
  [[nodiscard]] double stratum(Index row, double t) const {
    Index k = 0;
    while (k < strata_.size() && strata_[k](row, t) == 0) ++k;
    return static_cast<double>(k);
  }

  cause_design local;
  list<map_entry> map;

 private:
  using target = own_predictor::target;

  /// Consecutive predictors, and their functions.
  struct group {
    basis<> functions;
    Index first;
    target adds_to;
    Index curved = none;  // Tells apart the parts that are of one kind.
    bool is_baseline = adds_to == target::baseline;
    const own_predictor* own = nullptr;
    std::optional<column_reader> outer{};
    std::optional<column_reader> inner{};
  };

  [[nodiscard]] column_reader reader(const covariate_column& column) const {
    return {column, design_.model, people_, visits{}};
  }

  void list_groups() {
    groups_.push_back({cause_.link_functions, 0, target::log_hazard});
    if (cause_.has_knots())
      groups_.push_back({*cause_.model.baseline.functions(), std::ssize(cause_.link_functions), target::baseline});
    for (Index k = 0; k < cause_.curved_links.size(); ++k) {
      const curved_link& one = cause_.curved_links[k];
      groups_.push_back({one.weights, one.first_predictor, target::curved_weight, k});
      groups_.push_back({one.functions, one.first_of_argument(), target::curved_argument, k});
      for (Index j = one.first_of_formula(); j < one.end(); ++j)
        groups_.push_back({monomials<0>(), j, target::formula_input, j});
    }
    for (Index k = 0; k < cause_.shapes(); ++k)
      groups_.push_back({monomials<0>(), cause_.first_shape() + k, target::shape, k});
    for (Index next = cause_.first_shape() + cause_.shapes(); const own_predictor& one : cause_.own) {
      groups_.push_back({one.inner ? linked(one, one.function) : one.function, next++, one.adds_to, one.curved});
      groups_.back().own = &one;
      if (one.outer) groups_.back().outer = reader(*one.outer);
      if (one.inner) groups_.back().inner = reader(*one.inner);
    }
  }

  /// Each part of the local cause has the powers of its clock, as high as any group that adds to it needs.
  void lay_out_local() {
    const auto part = [&](target kind, Index curved) {
      const auto is_in = [&](const group& one) {
        return (one.is_baseline ? target::log_hazard : one.adds_to) == kind && one.curved == curved;
      };
      std::size_t order = 1;
      for (Index k = 0; k < groups_.size(); ++k) {
        if (!is_in(groups_[k])) continue;
        order = std::max(order, groups_[k].functions.order());
        first_locals_[k] = local.predictors.size;
      }
      local.predictors.size += static_cast<Index>(order);
      return polynomial_basis(static_cast<int>(order) - 1);
    };
    first_locals_.resize(groups_.size());
    local.functions = local.link_functions = part(target::log_hazard, none);
    for (Index k = 0; k < cause_.curved_links.size(); ++k) {
      curved_link& one = local.curved_links.emplace_back(cause_.curved_links[k]);
      one.first_predictor = local.predictors.size;
      one.weights = part(target::curved_weight, k);
      one.functions = part(target::curved_argument, k);
      for (Index j = cause_.curved_links[k].first_of_formula(); j < cause_.curved_links[k].end(); ++j)
        part(target::formula_input, j);
    }
    for (Index k = 0; k < cause_.shapes(); ++k) part(target::shape, k);
    for (Index k = 0; k < groups_.size(); ++k) {
      const auto order = static_cast<Index>(groups_[k].functions.order());
      for (Index j = 0; j < order * std::ssize(groups_[k].functions); ++j)
        map.push_back({first_locals_[k] + j % order, groups_[k].first + j / order});
    }
  }

  [[nodiscard]] static basis<> linked(const own_predictor& one, const basis<>& function) {
    return products_with(apply_steps(one.steps, function, true).functions, one.after);
  }

  [[nodiscard]] static basis<> with_history(const group& one, Index row) {
    std::vector<double> ends{infinity<double>()};
    one.inner->add_changes(row, ends);
    std::sort(ends.begin(), ends.end());
    basis<>::builder steps{1, 1};
    for (double start = 0; const double end : ends) {
      if (end <= start) continue;
      steps.add_piece(std::exchange(start, end));
      steps.add_term(0)[0] = (*one.inner)(row, end);
    }
    return linked(*one.own, products_with(one.own->function, std::move(steps).finish()));
  }

  /// After t, of functions whose clock starts at `origin`. Rounding must not bring back a knot that t is at.
  [[nodiscard]] static double next_knot(const basis<>& functions, double t, double origin) {
    const double knot = functions.next_breakpoint(t - origin);
    return origin + (origin + knot > t ? knot : functions.next_breakpoint(knot));
  }

  /// For the latest piece.
  static void append_weights(const group& one, const basis<>& functions, Index row, double origin, piece_list& out) {
    const piece& time = out.pieces.back();
    const double factor = one.outer ? (*one.outer)(row, time.to) : 1;
    const Index first = out.weights.size();
    out.weights.resize(first + std::ssize(functions) * static_cast<Index>(functions.order()));
    const std::size_t inside =
        functions.piece_at((is_finite(time.to) ? (time.from + time.to) / 2 : 2 * time.from) - origin);
    functions.for_each_term(inside, [&](std::size_t k, std::span<const double> p) {
      const std::span<double> own{&out.weights[first] + k * p.size(), p.size()};
      std::transform(p.begin(), p.end(), own.begin(), [&](double c) { return factor * c; });
      shift_origin(own, time.origin - origin - functions.start(inside));
    });
  }

  const cause_design& cause_;
  Index index_;
  const joint_design& design_;
  subjects people_;
  list<group> groups_;
  list<Index> first_locals_;  // Of each group.
  list<column_reader> strata_;
};

/// Every subject's pieces of one cause.
struct piece_table : piece_list {
  piece_maker maker;
  list<Index> first{1, 0};  // Of each subject's pieces, and then their total.

  /// The first time after t at which one of a subject's pieces ends, or infinity.
  [[nodiscard]] double next_end(Index row, double t) const {
    for (Index k = first[row]; k < first[row + 1]; ++k) {
      if (pieces[k].to > t) return pieces[k].to;
    }
    return infinity<double>();
  }

  /// Of all subjects together, during their follow-up, each multiplied by their entry of `subject_counts`.
  [[nodiscard]] double time_at_risk(const event_table& events, const Eigen::ArrayXd& subject_counts) const {
    double sum = 0;
    for (Index row = 0; row < events.size(); ++row) {
      for (Index k = first[row]; k < first[row + 1]; ++k) {
        sum += subject_counts[row] *
               std::max(std::min(pieces[k].to, events.time(row)) - std::max(pieces[k].from, events.entry(row)), 0.0);
      }
    }
    return sum;
  }

  [[nodiscard]] const double* weights_of(Index piece) const { return weights.data() + piece * maker.map.size(); }
};

}  // namespace jointhaz::detail
