// The integral for one subject whose integrand has kinks or jumps, as under a lag time with a random effect.
//
// A coordinate that crosses a breakpoint takes a piecewise_line, and each run of the others takes a trapezoid_tree.
// They are nested, and the value of a node is the integral of a *section* through it, in the coordinates within. The
// subject is in every lane, so the lanes share the nodes of many sections. The derivatives take a second pass, which
// also adds the delta functions at the breakpoints.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "jointhaz/detail/marginal/bent_integrand.hpp"
#include "jointhaz/detail/marginal/piecewise_line.hpp"

namespace jointhaz::detail {

/// It refers to the integrand, the grid and the moments.
class piecewise_integral {
 public:
  piecewise_integral(const normal_integrand& f, product_grid& grid, posterior_moments& moments)
      : grid_{grid}, moments_{moments}, integrand_{f, grid, moments}, boundary_sums_{f, grid} {}

  /// The grid must have its mode, height and reach. Returns false if there is no breakpoint within reach. Otherwise it
  /// leaves the sums, not yet normalised, in every lane of the moments, and may have moved the grid to a higher mode.
  /// @throws convergence_error if the sum does not converge.
  [[gnu::cold]] bool run(const block_matrix& mode_spread, const integration_rule& rule, derivatives derivative_order) {
    rule_ = &rule;
    if (!place_grid(mode_spread)) return false;
    has_derivatives_ = derivative_order != derivatives::none;
    const double integral = integrate_whole(mode_spread);
    moments_.clear(derivative_order);
    moments_.plain()[0] = has_derivatives_ ? 0 : integral;
    if (has_derivatives_) sum_moments(integral, derivative_order);
    integrand_.relax_terms(1.0);
    return true;
  }

 private:
  using node = trapezoid_tree::node;
  using point = trapezoid_tree::point;

  static constexpr Index max_node_count = 20'000'000;
  static constexpr double max_value = 1e4;  // Of the integrand over the height. A larger one shows a higher mode.
  /// Of a boundary's nodes from its breakpoint. A guard against 0 / 0 has two breakpoints that are closer than this.
  static constexpr double side_offset = 1e-5;
  /// Where a breakpoint moves less than this with the inner coordinates, their integral is nearly as kinked.
  static constexpr double weak_sensitivity = 0.3;

  /// Breakpoints from lo to hi that count as one, and the first of its two nodes.
  struct boundary {
    line_breakpoint breakpoint;
    double lo;
    double hi;
    Index first_node = -1;
  };

  /// The coordinates before `end`, at one node of the others.
  struct section {
    Index end = 0;
    bool is_piecewise = false;
    bool has_converged = false;
    trapezoid_tree tree;
    piecewise_line line;
    list<boundary> boundaries;
    list<Index> inner_sections;  // One for each node that has its value, or -1 where no coordinate is left.

    [[nodiscard]] list<node>& get_nodes() { return is_piecewise ? line.nodes : tree.nodes; }
  };

  /// Nodes of the second pass, with their weights in the whole integral.
  struct weighted_nodes {
    list<node> interior;
    list<node> beside_breakpoints;
    list<boundary_side> sides;  // One for each of those.
  };

  [[nodiscard]] bool has_higher_mode() const { return peak_.value > max_value; }

  /// How far a breakpoint moves for a unit change in coordinate d.
  [[nodiscard]] double get_sensitivity(const line_breakpoint& breakpoint, Index d) const {
    double sum = 0;
    for (Index k = 0; k < breakpoint.gradient.size(); ++k)
      sum += breakpoint.gradient[k] * grid_.directions(breakpoint.first_variable + k, d)[0];
    return std::abs(sum);
  }

  [[nodiscard]] double sum_inner_sensitivities(const line_breakpoint& breakpoint, Index end) const {
    double sum = 0;
    for (Index d = outline_.innermost; d < end; ++d) sum += get_sensitivity(breakpoint, d);
    return sum;
  }

  /// Chooses the piecewise coordinates, and returns whether there are any. A breakpoint lies across the innermost
  /// coordinate that moves it.
  bool place_grid(const block_matrix& mode_spread) {
    constexpr Index tree_batch = 2;
    integrand_.place(mode_spread, rule_->tolerance);
    outline_ = integrand_.make_outline(0, mode_spread, rule_->tolerance, tree_batch);
    is_piecewise_.fill(false);
    for (Index axis = outline_.innermost; axis < outline_.end; ++axis) {
      for (const line_breakpoint& breakpoint : integrand_.find_breakpoints(0, outline_, {}, axis)) {
        for (Index d = outline_.innermost; d <= axis; ++d) {
          const double sensitivity = d == axis ? 1 : get_sensitivity(breakpoint, d);
          if (sensitivity > side_offset / 100 &&
              sum_inner_sensitivities(breakpoint, d) < weak_sensitivity * sensitivity)
            nth(is_piecewise_, d) = true;
        }
      }
    }
    return std::ranges::count(is_piecewise_, true) > 0;
  }

  /// A search for the mode can end on the wrong piece. Where a node is far higher, the sum starts again from there.
  [[nodiscard]] double integrate_whole(const block_matrix& mode_spread) {
    node_count_ = 0;
    for (;;) {
      used_sections_ = 0;
      peak_.value = 0;
      node whole{{}, 1};
      node* const request = &whole;
      integrate_sections(outline_.end, {&request, 1});
      if (!has_higher_mode()) return whole.value;
      grid_.height += std::log(peak_.value);
      double squared_distance = 0;
      for (Index d = outline_.innermost; d < outline_.end; ++d) {
        const block move = grid_.spread(d, d) * nth(peak_.x, d);
        nth(grid_.mode, d) += move;
        squared_distance += move[0] * move[0];
      }
      grid_.reach += std::sqrt(squared_distance);
      place_grid(mode_spread);
    }
  }

  /// Sets the value of each node in the innermost coordinates.
  void evaluate_nodes(slice<node* const> requests) {
    node_count_ += requests.size();
    if (node_count_ > max_node_count) {
      fail<convergence_error>("marginal_likelihood", "the integral over the random effects did not converge in ",
                              max_node_count, " nodes");
    }
    for (Index first = 0; first < requests.size(); first += lanes) {
      const Index count = std::min(lanes, requests.size() - first);
      const block values =
          integrand_.evaluate(load_nodes([&](Index j) { return requests[first + j]; }, count), 1.0, derivatives::none);
      for (Index j = 0; j < count; ++j) {
        requests[first + j]->value = is_nan(values[j]) ? 0 : values[j];
        if (requests[first + j]->value > peak_.value) peak_ = *requests[first + j];
      }
    }
  }

  /// Returns the coordinates of get_node(j) for j < count, and sets their weights. Spare lanes repeat the last node.
  template <std::invocable<Index> GetNode>
  [[nodiscard]] block_point load_nodes(const GetNode& get_node, Index count) {
    constexpr Index blocks_between_pauses = 256;
    if (rule_->pause && ++block_count_ % blocks_between_pauses == 0) rule_->pause();
    block_point x{};
    block share;
    for (Index lane = 0; lane < lanes; ++lane) {
      const node& entry = *get_node(std::min(lane, count - 1));
      for (Index d = outline_.innermost; d < outline_.end; ++d) nth(x, d)[lane] = nth(entry.x, d);
      share[lane] = entry.share;
      weights_[lane] = lane < count ? entry.weight : 0;
    }
    integrand_.relax_terms(share);
    return x;
  }

  /// The first coordinate of a section's own rule.
  [[nodiscard]] Index get_first_dimension(Index end) const {
    Index first = end - 1;
    while (first > outline_.innermost && !nth(is_piecewise_, first) && !nth(is_piecewise_, first - 1)) --first;
    return first;
  }

  void open_section(Index end, const point& centre) {
    if (used_sections_ == sections_.size()) sections_.push_back(std::make_unique<section>());
    section& part = *sections_[used_sections_++];
    part.end = end;
    part.is_piecewise = nth(is_piecewise_, end - 1);
    part.has_converged = false;
    part.boundaries.clear();
    part.inner_sections.clear();
    trapezoid_tree::outline known = outline_;
    known.innermost = get_first_dimension(end);
    known.end = end;
    if (end < outline_.end) known.tolerance *= trapezoid_tree::inner_share;
    if (!part.is_piecewise) return part.tree.start(known, centre);
    const Index d = end - 1;
    const list<double> cuts = find_cuts(centre, d, part.boundaries);
    piecewise_line::settings options{
        d, nth(known.slopes, d), nth(known.reach, d), known.tolerance, nth(centre, d), nth(centre, d)};
    if (end == outline_.end) cover_far_pieces(cuts, options);
    part.line.start(options, centre, cuts);
  }

  /// Returns where a line's panels must end. The breakpoints that no inner coordinate moves are its boundaries.
  [[nodiscard]] list<double> find_cuts(const point& centre, Index d, list<boundary>& boundaries) {
    constexpr double inner_range = 5;  // Of the inner coordinates, in standard deviations.
    list<double> cuts;
    for (line_breakpoint& breakpoint : integrand_.find_breakpoints(0, outline_, centre, d)) {
      const double position = breakpoint.position;
      if (const double blur = inner_range * sum_inner_sensitivities(breakpoint, d); blur > side_offset / 2) {
        if (blur > inner_range * weak_sensitivity) continue;
        for (const double cut : {position - blur, position + blur}) cuts.push_back(cut);
      } else if (!boundaries.empty() && position < boundaries.back().hi + 2 * side_offset) {
        boundaries.back().hi = position;
      } else {
        boundaries.push_back({std::move(breakpoint), position, position});
        cuts.push_back(position);
      }
    }
    std::ranges::sort(cuts);
    return cuts;
  }

  /// Each piece can have a mode of its own. This widens the range of the outermost line to each piece at whose inner
  /// end the integrand matters, or is rising.
  void cover_far_pieces(const list<double>& cuts, piecewise_line::settings& options) {
    constexpr double negligible_fraction = 1e-4;  // Of the tolerance.
    list<node> probes;
    for (const double cut : cuts) {
      if (std::abs(cut) < piecewise_line::initial_width - 1) continue;
      const double outwards = std::copysign(1.0, cut);
      for (const double position : {cut - outwards * side_offset, cut + outwards * side_offset, cut + outwards}) {
        point& x = probes.emplace_back(node{options.slopes, 0}).x;
        for (double& coordinate : x) coordinate *= position;
        nth(x, options.dimension) = position;
      }
    }
    list<node*> requests;
    for (node& probe : probes) requests.push_back(&probe);
    evaluate_nodes(requests);
    for (Index k = 0; k < probes.size(); ++k) {
      const node& probe = probes[k];
      const bool is_rising = k % 3 == 2 && probe.value > probes[k - 1].value;
      if (!is_rising && !(probe.value > negligible_fraction * options.tolerance)) continue;
      options.min_lo = std::min(options.min_lo, nth(probe.x, options.dimension) - 1);
      options.max_hi = std::max(options.max_hi, nth(probe.x, options.dimension) + 1);
    }
  }

  /// Gives the boundaries that the line covers their two nodes, which start alike so that their errors cancel.
  static void add_boundary_nodes(section& part) {
    for (boundary& edge : part.boundaries) {
      if (!part.line.covers(edge.lo)) continue;
      edge.first_node = part.line.nodes.size();
      node beside = part.line.make_node(edge.lo);
      for (const double position : {edge.lo - side_offset, edge.hi + side_offset}) {
        nth(beside.x, part.end - 1) = position;
        part.line.nodes.push_back(beside);
      }
    }
  }

  /// Call when all of its nodes have values. If it has converged, this gives the request its integral and its means.
  void advance_section(section& part, node& request) const {
    part.has_converged = part.is_piecewise ? part.line.advance() : part.tree.advance();
    if (!part.has_converged) return;
    request.value = part.is_piecewise ? part.line.get_integral() : part.tree.finish();
    request.x = part.is_piecewise ? part.line.get_means() : part.tree.get_means();
    if (has_derivatives_) add_boundary_nodes(part);
  }

  // NOLINTBEGIN(misc-no-recursion): there is at most one level for each coordinate.

  /// Integrates the coordinates before `end` at each request. Returns the index of the first request's section.
  Index integrate_sections(Index end, slice<node* const> requests) {
    if (end == outline_.innermost) {
      evaluate_nodes(requests);
      return -1;
    }
    const Index first = used_sections_;
    for (const node* request : requests) open_section(end, request->x);
    for (list<node*> pending; !has_higher_mode(); pending.clear()) {
      for (Index k = 0; k < requests.size(); ++k) {
        section& part = *sections_[first + k];
        for (node& entry : part.get_nodes().all().from(part.inner_sections.size())) pending.push_back(&entry);
      }
      if (pending.empty()) break;
      Index inner = integrate_sections(get_first_dimension(end), pending);
      for (Index k = 0; k < requests.size() && !has_higher_mode(); ++k) {
        section& part = *sections_[first + k];
        while (part.inner_sections.size() < part.get_nodes().size())
          part.inner_sections.push_back(inner < 0 ? inner : inner++);
        if (!part.has_converged) advance_section(part, *requests[k]);
      }
    }
    return first;
  }

  /// Appends what matters of node j of a section, with this weight in the whole. `side` is null in the interior.
  void collect_node(section& part, Index j, double weight, const boundary_side* side, weighted_nodes& result) {
    constexpr double negligible_fraction = 1e-3;  // Of the tolerance.
    node entry = part.get_nodes()[j];
    entry.weight = weight;
    entry.share = weight * entry.value / integral_;
    if (!(entry.share > negligible_fraction * outline_.tolerance)) return;
    if (part.inner_sections[j] >= 0) return collect_section(*sections_[part.inner_sections[j]], weight, side, result);
    (side != nullptr ? result.beside_breakpoints : result.interior).push_back(entry);
    if (side != nullptr) result.sides.push_back(*side);
  }

  void collect_section(section& part, double weight, const boundary_side* side, weighted_nodes& result) {
    for (Index j = 0; j < part.get_nodes().size(); ++j)
      collect_node(part, j, weight * part.get_nodes()[j].weight, side, result);
    for (const boundary& edge : part.boundaries) {
      for (Index j = 0; j < 2 && side == nullptr && edge.first_node >= 0; ++j) {
        const boundary_side beside{&edge.breakpoint, part.end - 1, j == 0 ? 1.0 : -1.0};
        collect_node(part, edge.first_node + j, weight, &beside, result);
      }
    }
  }

  // NOLINTEND(misc-no-recursion)

  void sum_moments(double integral, derivatives derivative_order) {
    integral_ = integral;
    weighted_nodes all;
    collect_section(*sections_[0], 1, nullptr, all);
    for (const list<node>* nodes : {&all.interior, &all.beside_breakpoints}) {
      for (Index first = 0; first < nodes->size(); first += lanes) {
        const Index count = std::min(lanes, nodes->size() - first);
        const block_point x = load_nodes([&](Index j) { return &(*nodes)[first + j]; }, count);
        if (nodes == &all.interior) {
          integrand_.evaluate(x, weights_, derivative_order);
        } else {
          integrand_.add_boundaries(x, weights_, all.sides.all().part(first, count), derivative_order, boundary_sums_);
        }
      }
    }
    for (block& sum : moments_.all()) sum = sum_of(sum);
    scale(moments_.all(), integral / larger(moments_.plain()[0], least_positive));
  }

  product_grid& grid_;
  posterior_moments& moments_;
  bent_integrand integrand_;
  boundary_moments boundary_sums_;
  const integration_rule* rule_ = nullptr;
  trapezoid_tree::outline outline_{};
  std::array<bool, max_dimensions> is_piecewise_{};
  bool has_derivatives_ = false;
  list<std::unique_ptr<section>> sections_;  // The first is the outermost. They are kept for their memory.
  Index used_sections_ = 0;
  Index node_count_ = 0;
  Index block_count_ = 0;
  node peak_{};  // The node with the largest value.
  double integral_ = 0;
  block weights_ = 0.0;  // Of the nodes last loaded.
};

}  // namespace jointhaz::detail
