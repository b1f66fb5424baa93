// Trapezoid rules nested one within another, each of which finds its own range and step.
//
// For a smooth integrand the rule converges geometrically, wherever its nodes start. So each line is centred and spaced
// like its neighbour, runs on until the integrand has faded, and is halved until its second differences say that it is
// resolved. That follows a posterior along a bent ridge, and far down a long tail.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/marginal/integrand.hpp"

namespace jointhaz::detail {

/// It asks for values, and is given them. Coordinates are in conditional standard deviations at the mode, and the
/// integrand is scaled so that its integral is about 1.
class trapezoid_tree {
 public:
  using point = std::array<double, max_dimensions>;

  struct node {
    point x;
    double share;  // Of the integral, at most: a guess from its neighbours, until `finish`.
    double value = 0;
    double weight = 0;  // Set by `finish`.
  };

  /// What is known at the mode. The coordinates are those from `innermost` to before `end`.
  struct outline {
    Index innermost;
    Index end;
    std::array<point, max_dimensions> slopes;  // Of each inner coordinate's conditional mean, along coordinate d.
    point reach;                               // The integrand is negligible further than this from 0.
    double tolerance;
    Index batch;  // About how many values it is as cheap to get as one.
  };

  /// The error is relative to the integral, or to this if that is less.
  static constexpr double least_total = 0.3;
  static constexpr double inner_share = 0.15;  // Of a line's allowed error, that each line within it is allowed.

  /// `centre` has the coordinates from `end` on, and a guess at the others' means. Whoever sets a node's value may also
  /// set its coordinates before `innermost` to their conditional means, from which later nodes start.
  void start(const outline& known, const point& centre = {}) {
    known_ = known;
    nodes.clear();
    used_lines_ = 0;
    total_ = least_total;
    guess first{centre, {}};
    first.steps.fill(first_step(known.tolerance));
    open_line(known.end - 1, first, 1);
  }

  /// Call when every node has its value. Returns whether the sum is settled; otherwise there are new nodes.
  [[nodiscard]] bool advance() { return advance(0); }

  /// Sets the weights, and returns the integral.
  double finish() {
    weigh(0, 1);
    return lines_[0].mass;
  }

  /// Of the coordinates, once the sum has converged.
  [[nodiscard]] const point& get_means() const { return lines_[0].found.centres; }

  list<node> nodes;

 private:
  /// Where some lines are expected to be, and how finely to step.
  struct guess {
    point centres;
    point steps;
    double share = 1;
  };

  struct line {
    Index dimension = 0;
    guess first{};     // The outer coordinates are exact.
    double start = 0;  // The coordinate of the first child.
    double step = 0;
    double weight = 0;       // Of its mass in the whole, when it was opened.
    list<Index> children{};  // Nodes, or lines.
    bool is_settled = false;
    double mass = 0;
    guess found{};  // Once it is settled: the mean of each coordinate, and the steps that would have done.
  };

  /// On a standard normal density a step h errs by 2 exp(-2 pi^2 / h^2). This is a little shorter than that allows.
  [[nodiscard]] static double first_step(double tolerance) {
    constexpr double margin = 4;  // In the logarithm of the error.
    constexpr double caution = 0.8;
    constexpr double longest = 1.2;
    return std::min(std::numbers::pi * std::sqrt(2.0 / (margin - std::log(tolerance))) * caution, longest);
  }

  /// The factor on a step that takes its relative error to the aim, since the logarithm of that goes as 1 / step^2.
  [[nodiscard]] static double step_factor(double error, double aim) {
    constexpr double least_error = 1e-30;
    constexpr double largest_error = 0.5;
    constexpr double least_factor = 0.5;
    constexpr double largest_factor = 1.6;
    const double factor = std::sqrt(std::log(std::clamp(error, least_error, largest_error)) / std::log(aim));
    return std::clamp(factor, least_factor, largest_factor);
  }

  [[nodiscard]] bool has_nodes(const line& one) const { return one.dimension == known_.innermost; }
  [[nodiscard]] double value_of(const line& one, Index child) const {
    return has_nodes(one) ? nodes[child].value : lines_[child].mass;
  }

  // NOLINTBEGIN(misc-no-recursion): there is one level for each coordinate.
  Index open_line(Index dimension, const guess& expected, double weight) {
    if (used_lines_ == lines_.size()) lines_.emplace_back();
    const Index k = used_lines_++;
    list<Index> children = std::move(lines_[k].children);
    children.clear();
    const Index half = dimension == known_.innermost ? 2 : 0;
    const double step = nth(expected.steps, dimension);
    lines_[k] = {dimension, expected, nth(expected.centres, dimension) - static_cast<double>(half) * step, step,
                 weight};
    for (Index j = 0; j <= 2 * half; ++j)
      children.push_back(open_child(k, lines_[k].start + static_cast<double>(j) * step, expected));
    lines_[k].children = std::move(children);
    return k;
  }

  Index open_child(Index parent, double at, guess expected) {
    const line& own = lines_[parent];
    for (Index d = own.dimension; d < max_dimensions; ++d)
      nth(expected.centres, d) = d == own.dimension ? at : nth(own.first.centres, d);
    if (!has_nodes(own)) return open_line(own.dimension - 1, expected, own.weight * own.step);
    nodes.push_back({expected.centres, expected.share});
    return nodes.size() - 1;
  }

  bool advance(Index k) {
    if (lines_[k].is_settled) return true;
    bool are_settled = true;
    const Index inner_lines = has_nodes(lines_[k]) ? 0 : lines_[k].children.size();
    for (Index j = 0; j < inner_lines; ++j) are_settled = advance(lines_[k].children[j]) && are_settled;
    if (!are_settled) return false;
    line& own = lines_[k];
    own.mass = 0;
    for (const Index child : own.children) own.mass += own.step * value_of(own, child);
    total_ = std::max(total_, own.weight * own.mass);
    double allowed = known_.tolerance * total_ / own.weight;
    for (Index d = own.dimension + 1; d < known_.end; ++d) allowed *= inner_share;
    const bool extends_down = extend(k, true, allowed);
    if (extends_down || extend(k, false, allowed)) return false;
    const double error = relative_error(lines_[k]);
    constexpr double spike_error = 0.1;   // Above this one node has nearly all of the mass,
    constexpr double spike_margin = 1e3;  // and a far higher peak may lie between two.
    if (lines_[k].mass * (error > spike_error ? spike_margin : error) > allowed) {
      halve(k);
      return false;
    }
    summarise(lines_[k], error, allowed);
    return true;
  }

  void weigh(Index k, double weight) {
    for (const Index child : lines_[k].children) {
      if (!has_nodes(lines_[k])) {
        weigh(child, weight * lines_[k].step);
        continue;
      }
      nodes[child].weight = weight * lines_[k].step;
      nodes[child].share = nodes[child].weight * nodes[child].value / lines_[0].mass;
    }
  }
  // NOLINTEND(misc-no-recursion)

  [[nodiscard]] double share_beside(const line& one, double value) const {
    return value * one.step * one.weight / total_;
  }

  /// Adds to one end, if the integrand there matters or is still rising. Returns whether it did.
  bool extend(Index k, bool downwards, double allowed) {
    // The outermost line goes on further, which costs little, in case it is crossing a valley between two modes.
    const double share_of_allowed = k == 0 ? 1e-4 : 0.1;
    constexpr double steepest_rise = 30;  // From one child to the next, where it matters.
    const auto from_end = [&](Index j) {
      return lines_[k].children[downwards ? j : lines_[k].children.size() - 1 - j];
    };
    const auto end = [&] {
      return lines_[k].start + (downwards ? 0 : static_cast<double>(lines_[k].children.size() - 1) * lines_[k].step);
    };
    const double last = value_of(lines_[k], from_end(0));
    const bool is_alone = lines_[k].children.size() == 1;
    const bool rises = last > 0 && (is_alone || last > value_of(lines_[k], from_end(1)));
    const double step = downwards ? -lines_[k].step : lines_[k].step;
    if ((last * lines_[k].step <= share_of_allowed * allowed && !rises) ||
        end() * (downwards ? -1 : 1) > nth(known_.reach, lines_[k].dimension))
      return false;
    guess expected{};
    if (has_nodes(lines_[k])) {
      expected.centres = nodes[from_end(0)].x;
    } else {
      expected = lines_[from_end(0)].found;
      for (Index d = 0; d < lines_[k].dimension; ++d) {
        nth(expected.centres, d) += is_alone ? step * nth(nth(known_.slopes, lines_[k].dimension), d)
                                             : nth(expected.centres, d) - nth(lines_[from_end(1)].found.centres, d);
      }
    }
    expected.share = share_beside(lines_[k], last) * (rises ? steepest_rise : 1);
    constexpr Index long_line = 64;  // Each extension sums the line again, so a longer one grows in proportion.
    const Index size = lines_[k].children.size();
    const Index count = (has_nodes(lines_[k]) ? known_.batch : 1) + (size > long_line ? size / 8 : 0);
    const double from = end();
    for (Index j = 1; j <= count; ++j) {
      const Index child = open_child(k, from + static_cast<double>(j) * step, expected);
      lines_[k].children.push_back(child);
    }
    if (downwards) {
      list<Index>& children = lines_[k].children;
      std::reverse(children.begin(), children.begin() + size);
      std::reverse(children.begin(), children.end());
      lines_[k].start += static_cast<double>(count) * step;
    }
    return true;
  }

  void halve(Index k) {
    const list<Index> before = lines_[k].children;
    list<Index> after{1, before[0]};
    lines_[k].step /= 2;
    for (Index j = 1; j < before.size(); ++j) {
      guess expected{};
      if (has_nodes(lines_[k])) expected.centres = nodes[before[j]].x;
      for (std::size_t d = 0; d < expected.steps.size() && !has_nodes(lines_[k]); ++d) {
        expected.centres[d] = (lines_[before[j - 1]].found.centres[d] + lines_[before[j]].found.centres[d]) / 2;
        expected.steps[d] = std::min(lines_[before[j - 1]].found.steps[d], lines_[before[j]].found.steps[d]);
      }
      expected.share = share_beside(lines_[k], value_of(lines_[k], before[j - 1]) + value_of(lines_[k], before[j]));
      after.push_back(open_child(k, lines_[k].start + static_cast<double>(2 * j - 1) * lines_[k].step, expected));
      after.push_back(before[j]);
    }
    lines_[k].children = std::move(after);
  }

  /// Where the log-integrand has the second difference k, it is locally a normal density, on which the rule errs by the
  /// share 2 exp(-2 pi^2 / |k|). A step in the integrand has an infinite k, and so counts in full.
  [[nodiscard]] double relative_error(const line& one) const {
    constexpr double tiny = 1e-100;
    // Where a ridge turns, the mass of the lines across it changes more sharply than its samples show.
    const double decay = (has_nodes(one) ? 2 : 1.2) * std::numbers::pi * std::numbers::pi;
    const auto value = [&](Index j) { return std::max(value_of(one, one.children[j]), tiny); };
    if (!(one.mass > tiny)) return error_of_slight_bends(one);
    double error = 0;
    for (Index j = 1; j + 1 < one.children.size(); ++j) {
      const double bend = std::abs(std::log(value(j - 1) / value(j) * (value(j + 1) / value(j))));
      error += 2 * value(j) * one.step / one.mass * std::exp(-decay / (bend + tiny));
    }
    return std::max(error, error_of_slight_bends(one));
  }

  /// A slight but sharp bend, as from a logistic factor, shows instead in the change from every other child. Halving
  /// the step squares that, relative to the bend's own size. A rough integral can do without this.
  [[nodiscard]] double error_of_slight_bends(const line& one) const {
    constexpr double rough_tolerance = 1e-3;
    constexpr double slight = 0.03;  // The size of such a bend, and so the most that it can cost.
    if (known_.tolerance >= rough_tolerance || !(one.mass > 0)) return 0;
    double change = 0;
    for (Index j = 0; j < one.children.size(); ++j) {
      const double weight = j == 0 || j + 1 == one.children.size() ? 0.5 : 1;  // A line that is cut short has no bend.
      change += (j % 2 == 0 ? weight : -weight) * value_of(one, one.children[j]) * one.step / one.mass;
    }
    return std::min(change * change / slight, slight);
  }

  /// The next line's step aims a little below the error that this one was allowed.
  void summarise(line& one, double error, double allowed) {
    constexpr double least_mass = 1e-150;  // A line with less says nothing of its neighbours.
    constexpr double aimed_share = 0.1;
    constexpr double loosest_aim = 2e-2;
    one.is_settled = true;
    one.found = one.first;
    if (!(one.mass > least_mass)) return;
    double heaviest = 0;
    std::fill_n(one.found.centres.begin(), one.dimension + 1, 0.0);
    for (const Index child : one.children) {
      const double share = value_of(one, child) * one.step / one.mass;
      const point& x = has_nodes(one) ? nodes[child].x : lines_[child].found.centres;
      for (Index d = 0; d <= one.dimension; ++d) nth(one.found.centres, d) += share * nth(x, d);
      if (share > heaviest && !has_nodes(one)) {
        heaviest = share;
        one.found.steps = lines_[child].found.steps;
      }
    }
    const double aim = std::min(aimed_share * allowed / one.mass, loosest_aim);
    nth(one.found.steps, one.dimension) = one.step * step_factor(error, aim);
  }

  outline known_{};
  list<line> lines_;  // The first is the outermost. They are kept from one integral to the next, for their memory.
  Index used_lines_ = 0;
  double total_ = 0;  // A lower bound on the integral.
};

}  // namespace jointhaz::detail
