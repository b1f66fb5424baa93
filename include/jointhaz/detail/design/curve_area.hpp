// The area under a recorded curve, as a formula of fixed size.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "jointhaz/detail/formula/expression_graph.hpp"
#include "jointhaz/quadrature/kronrod_rule.hpp"

namespace jointhaz::detail {

using time_function = std::function<traced(const traced&)>;

/// The times at which a function's switches change sign, as formulas of its other inputs. It refers to its arguments.
///
/// Each is the root of a secant. That is exact for a switch such as t - x or fmax(t - x, 0) - w, which is linear in t
/// there. A quadratic, as in (t - x)^2 - w, gives both of its roots. Any other gives a time that only splits a panel.
class switch_times {
 public:
  switch_times(const time_function& f, recording& record) : f_{f}, record_{record} {}

  /// Adds those of the switches on the path that the function takes at t.
  void add_path(const traced& t) {
    constexpr double far = 1 << 20;
    const auto first_branch = std::ssize(record_.branches);
    const std::size_t first_switch = record_.switches.size();
    static_cast<void>(f_(t));
    if (record_.switches.size() == first_switch) return;
    const std::vector<branch> path{record_.branches.begin() + first_branch, record_.branches.end()};
    std::vector<secant> secants;
    for (const double start : {1.0, far, -far})
      secants.push_back({start, replay(path, start), replay(path, 2 * start)});
    const parabola fitted{replay(path, -parabola::step), replay(path, 0), replay(path, parabola::step),
                          replay(path, 2 * parabola::step)};
    const expression_graph graph{record_};
    const auto get_node = [&](const traced& value) { return graph.of(value.place_in(record_)); };
    for (std::size_t k = 0; k < secants[0].at_start.size(); ++k) {
      const int node = get_node(secants[1].at_start[k]);
      if (node == get_node(secants[2].at_start[k]) || std::ranges::count(known_nodes_, node) > 0) continue;
      known_nodes_.push_back(node);
      const bool is_constant = graph.nodes()[node].code == opcode::constant;
      if (fitted.is_exact(k)) {
        for (const traced& root : fitted.find_roots(k)) {
          if (is_constant) constant_times.push_back(root.unrecorded_value());
          if (!is_constant) variable_times.push_back(fmax(root, 0));
        }
      } else if (is_constant) {
        for (const secant& line : std::span{secants}.subspan(1))
          constant_times.push_back(line.find_root(k).unrecorded_value());
      } else if (has_choice(graph, node)) {
        for (const secant& line : std::span{secants}.subspan(1)) variable_times.push_back(fmax(line.find_root(k), 0));
      } else {
        variable_times.push_back(fmax(secants[0].find_root(k), 0));
      }
    }
  }

  std::vector<double> constant_times;
  std::vector<traced> variable_times;

 private:
  /// The switches at some time, and at twice that.
  struct secant {
    double start;
    std::vector<traced> at_start;
    std::vector<traced> at_end;

    [[nodiscard]] traced find_root(std::size_t k) const {
      return start * (1 - at_start[k] / (at_end[k] - at_start[k]));
    }
  };

  /// The switches at -1, 0, 1 and 2 steps. The last only tests the parabola through the others.
  struct parabola {
    static constexpr double step = 1024;
    std::vector<traced> before;
    std::vector<traced> at_zero;
    std::vector<traced> after;
    std::vector<traced> beyond;

    /// Whether switch k is quadratic in t, and not linear.
    [[nodiscard]] bool is_exact(std::size_t k) const {
      constexpr double rounding = 1e-9;
      const double middle = at_zero[k].unrecorded_value();
      const double next = after[k].unrecorded_value();
      const double second_difference = before[k].unrecorded_value() - 2 * middle + next;
      const double third_difference = middle - 2 * next + beyond[k].unrecorded_value() - second_difference;
      return std::abs(second_difference) > rounding * (std::abs(middle) + std::abs(next)) &&
             std::abs(third_difference) < rounding * std::abs(second_difference);
    }

    /// Without real roots both are the vertex.
    [[nodiscard]] std::array<traced, 2> find_roots(std::size_t k) const {
      const traced second_difference = before[k] - 2 * at_zero[k] + after[k];
      const traced vertex = (before[k] - after[k]) / (2 * second_difference);
      const traced discriminant = vertex * vertex - 2 * at_zero[k] / second_difference;
      const traced half_width = where_positive(discriminant, sqrt(discriminant), 0);
      return {step * (vertex - half_width), step * (vertex + half_width)};
    }
  };

  /// The switches at time t, on a path that the function need not take there.
  [[nodiscard]] std::vector<traced> replay(const std::vector<branch>& path, double t) {
    const std::size_t first_switch = record_.switches.size();
    record_.forced_branches.assign(path.rbegin(), path.rend());
    static_cast<void>(f_(traced::make_recorded(t, record_, traced{t}.place_in(record_))));
    std::vector<traced> values;
    for (std::size_t k = first_switch; k < record_.switches.size(); ++k)
      values.push_back(traced::make_recorded(record_.switches[k].value, record_, record_.switches[k].instruction));
    record_.switches.resize(first_switch);
    return values;
  }

  /// A switch that contains a choice, as abs(t - x) - w does, is linear only far out, on either side.
  [[nodiscard]] static bool has_choice(const expression_graph& graph, int node) {
    const list<char> is_needed = graph.needed_for({&node, 1});
    for (int k = 0; k < node; ++k) {
      if (is_needed[k] != 0 && graph.nodes()[k].code == opcode::choose) return true;
    }
    return false;
  }

  const time_function& f_;
  recording& record_;
  std::vector<int> known_nodes_;
};

/// The positive breakpoints, and the times of the switches, in increasing order.
[[nodiscard]] inline std::vector<traced> sort_breakpoints(const std::vector<double>& declared, switch_times found) {
  constexpr double resolution = 1e-8;  // Of the times that were found.
  std::vector<double> constants = declared;
  for (const double t : found.constant_times) {
    const auto is_same = [&](double known) { return std::abs(known - t) < resolution; };
    if (std::isfinite(t) && t > resolution && std::ranges::none_of(constants, is_same)) constants.push_back(t);
  }
  std::erase_if(constants, [](double t) { return t <= 0; });
  std::ranges::sort(constants);
  std::vector<traced> sorted{constants.begin(), constants.end()};
  for (traced& time : found.variable_times) {  // An insertion sort without branches.
    for (traced& known : sorted) time = max(std::exchange(known, min(known, time)), time);
    sorted.push_back(time);
  }
  return sorted;
}

/// The integral over [0, t], by Kronrod panels between the breakpoints. Each interval has three, which end at 1/16,
/// 1/4 and 1 of it, since a curve changes fastest just after a dose. Where they do not resolve the function the result
/// is NaN. Its switches are those of f(t). The time t must be recorded.
[[nodiscard]] inline traced traced_area(const time_function& f, const traced& t,
                                        const std::vector<double>& breakpoints) {
  constexpr double tolerance = 1e-5;   // Of the interpolant. The rule's own error is about its power 1.5.
  constexpr double min_length = 1e-5;  // Relative to t. In a shorter interval rounding looks like an error of the rule.
  using rule_type = kronrod_rule<double, 15>;
  const rule_type& rule = rule_type::get();
  recording& record = *t.get_recording();
  switch_times found{f, record};
  found.add_path(t);
  const std::size_t switch_count = record.switches.size();
  found.add_path(traced::make_recorded(0, record, traced{}.place_in(record)));
  std::vector<traced> ends = sort_breakpoints(breakpoints, std::move(found));
  for (traced& end : ends) end = min(t, end);
  ends.push_back(t);

  traced area;
  traced size;
  traced error;
  for (traced from; const traced& to : ends) {
    const traced length = to - from;
    for (const auto& [start, fraction] : {std::pair{0.0, 1.0 / 16}, {1.0 / 16, 3.0 / 16}, {0.25, 0.75}}) {
      traced integral;
      traced absolute_integral;
      traced tail;
      for (std::size_t j = 0; j < rule.legendre.size(); ++j) {
        const traced value = f(from + (start + fraction * rule.nodes[j]) * length);
        integral += rule.weights[j] * value;
        absolute_integral += rule.weights[j] * abs(value);
        tail += rule.legendre.back()[j] * value;
      }
      const traced width = fraction * length;  // In an empty interval the function need not be finite.
      area += where_positive(width, width * integral, 0);
      size += where_positive(width, width * absolute_integral, 0);
      error += where_positive(length - min_length * t, width * abs(tail), 0);
    }
    from = to;
  }
  area = where_positive(error - tolerance * size, std::numeric_limits<double>::quiet_NaN(), area);
  record.switches.resize(switch_count);
  return area;
}

}  // namespace jointhaz::detail
