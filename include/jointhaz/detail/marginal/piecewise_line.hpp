// An adaptive rule along one coordinate, whose Kronrod panels end at the integrand's breakpoints.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "jointhaz/core/errors.hpp"
#include "jointhaz/detail/marginal/trapezoid_tree.hpp"
#include "jointhaz/quadrature/kronrod_rule.hpp"

namespace jointhaz::detail {

/// Like a trapezoid_tree it requests values, and its coordinates and integrand have the same scale. Whoever sets a
/// node's value also sets its inner coordinates to their conditional means, from which later nodes start.
class piecewise_line {
 public:
  using point = trapezoid_tree::point;
  using node = trapezoid_tree::node;

  struct settings {
    Index dimension;
    point slopes;  // Of each inner coordinate's conditional mean, at the mode.
    double reach;  // The integrand is negligible further than this from 0.
    double tolerance;
    double min_lo;  // The panels cover at least the interval from min_lo
    double max_hi;  // to max_hi.
  };

  /// Of the first panels. Under a normal density two of them suffice.
  static constexpr double initial_width = 5.5;

  /// `centre` has the outer coordinates, and a guess at the others' means. `cuts` must be in increasing order.
  void start(const settings& options, const point& centre, const list<double>& cuts) {
    constexpr double max_shift = 2;  // A cut within this of the centre stands in for it, which saves a panel.
    options_ = options;
    centre_ = centre;
    cuts_ = cuts;
    nodes.clear();
    panels_.clear();
    evaluated_count_ = 0;
    const double middle = nth(centre, options.dimension);
    const auto* nearest = std::ranges::min_element(cuts_, {}, [&](double cut) { return std::abs(cut - middle); });
    lo_ = hi_ = nearest != cuts_.end() && std::abs(*nearest - middle) < max_shift ? *nearest : middle;
    extend_to(std::min(middle - initial_width, options.min_lo));
    extend_to(std::max(middle + initial_width, options.max_hi));
  }

  /// Call when every node has its value. Returns whether the sum has converged; otherwise there are new nodes.
  /// @throws convergence_error if it takes more than max_panel_count panels.
  [[nodiscard]] bool advance() {
    evaluated_count_ = nodes.size();
    integral_ = 0;
    double error = 0;
    for (const panel& part : panels_) {
      integral_ += sum_panel(part, part.rule->weights);
      error += estimate_error(part);
    }
    const double max_error = options_.tolerance * std::max(integral_, trapezoid_tree::least_total);
    const double width = std::max(initial_width, (hi_ - lo_) / 2);
    const bool extends_down = lo_ > -options_.reach && is_open_end(true, max_error);
    const bool extends_up = hi_ < options_.reach && is_open_end(false, max_error);
    if (extends_down) extend_to(lo_ - width);
    if (extends_up) extend_to(hi_ + width);
    if (extends_down || extends_up) return false;
    if (!(error > max_error)) return true;
    if (panels_.size() > max_panel_count) {
      fail<convergence_error>("marginal_likelihood", "the integral over the random effects did not converge in ",
                              max_panel_count, " panels");
    }
    bisect_panels(max_error / static_cast<double>(panels_.size()));
    return false;
  }

  [[nodiscard]] double get_integral() const { return integral_; }

  /// Of this coordinate and the inner ones, once the sum has converged.
  [[nodiscard]] point get_means() const {
    point means = centre_;
    if (!(integral_ > min_value)) return means;
    std::fill_n(means.begin(), options_.dimension + 1, 0.0);
    for (const node& entry : nodes) {
      for (Index d = 0; d <= options_.dimension; ++d)
        nth(means, d) += entry.weight * entry.value / integral_ * nth(entry.x, d);
    }
    return means;
  }

  [[nodiscard]] bool covers(double position) const { return position >= lo_ && position <= hi_; }

  /// A node of no weight. Its inner coordinates and its share are predicted from the nearest that has a value.
  [[nodiscard]] node make_node(double position) const {
    constexpr double max_rise = 30;  // Of the integrand, from that node.
    const auto get_distance = [&](const point& x) { return position - nth(x, options_.dimension); };
    const node* nearest = nullptr;
    for (const node& entry : nodes.all().part(0, evaluated_count_)) {
      if (entry.value > min_value &&
          (nearest == nullptr || std::abs(get_distance(entry.x)) < std::abs(get_distance(nearest->x))))
        nearest = &entry;
    }
    node result{nearest != nullptr ? nearest->x : centre_, nearest != nullptr ? max_rise * nearest->value : 1};
    const double distance = get_distance(result.x);
    for (Index d = 0; d < options_.dimension; ++d) nth(result.x, d) += distance * nth(options_.slopes, d);
    nth(result.x, options_.dimension) = position;
    if (std::abs(distance) > 1) result.share = 1;
    return result;
  }

  list<node> nodes;  // Those of a panel that was bisected have no weight.

 private:
  static constexpr Index max_panel_count = 1000;
  static constexpr double min_value = 1e-150;  // A node with less says nothing of its neighbours.

  /// A Kronrod rule on [0, 1], and the weights that give its interpolant's last two Legendre coefficients.
  struct panel_rule {
    std::span<const double> nodes;
    std::span<const double> weights;
    std::array<std::span<const double>, 2> tail;
  };

  struct panel {
    double lo;
    double hi;
    const panel_rule* rule;
    Index first_node;

    [[nodiscard]] Index get_node_count() const { return std::ssize(rule->nodes); }
  };

  template <std::size_t Points>
  [[nodiscard]] static const panel_rule* get_rule() {
    const auto& source = kronrod_rule<double, Points>::get();
    static const panel_rule rule{
        {source.nodes.data(), Points},
        {source.weights.data(), Points},
        {{{source.legendre[Points - 1].data(), Points}, {source.legendre[Points - 2].data(), Points}}}};
    return &rule;
  }

  [[nodiscard]] panel make_panel(double lo, double hi) {
    const double max_narrow_width = 12 * std::sqrt(std::sqrt(options_.tolerance));  // For 7 nodes on a normal density.
    const panel part{lo, hi, hi - lo < max_narrow_width ? get_rule<7>() : get_rule<15>(), nodes.size()};
    for (Index j = 0; j < part.get_node_count(); ++j)
      nodes.emplace_back(make_node(lo + (hi - lo) * nth(part.rule->nodes, j))).weight =
          (hi - lo) * nth(part.rule->weights, j);
    return part;
  }

  /// Adds panels from the nearer end to `target`. Their widths grow with the range that is covered.
  void extend_to(double target) {
    constexpr double width_margin = 1.4;  // So that a little more than a full width takes one panel.
    target = std::clamp(target, -options_.reach, options_.reach);
    while (target < lo_ || target > hi_) {
      const double width = width_margin * std::max(initial_width, (hi_ - lo_) / 2);
      if (target < lo_) {
        const auto* cut = std::ranges::lower_bound(cuts_, lo_);
        const double end = std::max({target, lo_ - width, cut == cuts_.begin() ? target : cut[-1]});
        panels_.insert(panels_.begin(), make_panel(end, lo_));
        lo_ = end;
      } else {
        const auto* cut = std::ranges::upper_bound(cuts_, hi_);
        const double end = std::min({target, hi_ + width, cut == cuts_.end() ? target : *cut});
        panels_.push_back(make_panel(hi_, end));
        hi_ = end;
      }
    }
  }

  /// Whether the integrand at one end matters, or is still rising.
  [[nodiscard]] bool is_open_end(bool is_lower, double max_error) const {
    constexpr double tail_fraction = 0.05;  // Of max_error.
    if (panels_.empty()) return false;
    const Index last =
        is_lower ? panels_[0].first_node : panels_.back().first_node + panels_.back().get_node_count() - 1;
    return nodes[last].value > std::min(tail_fraction * max_error, nodes[is_lower ? last + 1 : last - 1].value);
  }

  [[nodiscard]] double sum_panel(const panel& part, std::span<const double> weights) const {
    double sum = 0;
    for (Index j = 0; j < part.get_node_count(); ++j) sum += nth(weights, j) * nodes[part.first_node + j].value;
    return (part.hi - part.lo) * sum;
  }

  /// The interpolant's relative error is raised to the power 1.5 where it is small, as for a kronrod_panel.
  [[nodiscard]] double estimate_error(const panel& part) const {
    constexpr double caution = 10;
    constexpr double min_width = 1e-9;
    if (part.hi - part.lo < min_width) return 0;
    const double error = std::abs(sum_panel(part, part.rule->tail[0])) + std::abs(sum_panel(part, part.rule->tail[1]));
    const double integral = sum_panel(part, part.rule->weights);
    return caution * error < integral ? error * std::sqrt(caution * error / integral) : error;
  }

  void bisect_panels(double max_error) {
    for (Index k = panels_.size(); k-- > 0;) {
      const panel part = panels_[k];
      if (!(estimate_error(part) > max_error)) continue;
      for (node& entry : nodes.all().part(part.first_node, part.get_node_count())) entry.weight = 0;
      const double middle = (part.lo + part.hi) / 2;
      panels_[k] = make_panel(part.lo, middle);
      panels_.insert(panels_.begin() + k + 1, make_panel(middle, part.hi));
    }
  }

  settings options_{};
  point centre_{};
  list<double> cuts_;
  list<panel> panels_;  // From left to right.
  double lo_ = 0;
  double hi_ = 0;
  Index evaluated_count_ = 0;
  double integral_ = 0;
};

}  // namespace jointhaz::detail
