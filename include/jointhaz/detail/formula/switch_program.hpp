// The switches of one recording, with two derivatives, evaluated at one point at a time.
//
// A switch is the argument of where_positive, or the difference in a comparison, fmax, fmin or abs. The recorded
// function is smooth wherever no switch changes sign.
#pragma once

#include <algorithm>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/formula/expression_graph.hpp"

namespace jointhaz::detail {

class switch_program {
 public:
  /// A first derivative in input `row`, or a second in `row` and `column` <= `row`. Those that are 0 are not listed.
  struct partial {
    int node;
    int row;
    int column = -1;
  };

  struct switch_nodes {
    int node;
    list<partial> gradient{};
    list<partial> hessian{};
  };

  /// `variables` are the inputs to differentiate in, in increasing order.
  switch_program(const recording& record, slice<const int> variables) {
    expression_graph graph{record};
    list<int> results;
    for (const recorded_switch& recorded : record.switches) {
      const int node = graph.of(recorded.instruction);
      if (graph.nodes()[node].code == opcode::constant || std::ranges::count(results, node) > 0) continue;
      results.push_back(node);
      switches_.push_back({node});
    }
    for (const branch& test : record.branches) {
      branches_.push_back({graph.of(test.instruction), test.is_positive});
      results.push_back(branches_.back().instruction);
    }
    for (switch_nodes& nodes : switches_) add_partials(graph, variables, nodes, results);

    const list<char> is_needed = graph.needed_for(results);
    values_ = {is_needed.size(), 0.0};
    for (int k = 0; k < is_needed.size(); ++k) {
      const instruction& node = graph.nodes()[k];
      if (node.code == opcode::constant) {
        values_[k] = node.value;
      } else if (is_needed[k] != 0) {
        (node.code == opcode::input ? inputs_ : steps_).push_back({node, k});
      }
    }
  }

  /// Returns whether the function takes the recorded branches at these inputs.
  [[nodiscard]] bool evaluate(slice<const double> inputs) {
    const auto get_operand = [&](int node) { return node < 0 ? 0 : values_[node]; };
    for (const step& input : inputs_) values_[input.target] = inputs[static_cast<std::ptrdiff_t>(input.value)];
    for (const step& next : steps_)
      values_[next.target] = result_of(next.code, get_operand(next.a), get_operand(next.b), get_operand(next.c));
    return std::all_of(branches_.begin(), branches_.end(),
                       [&](const branch& test) { return (values_[test.instruction] > 0) == test.is_positive; });
  }

  /// In the order of recording, so two recordings agree up to the first switch whose sign differs.
  [[nodiscard]] const list<switch_nodes>& get_switches() const { return switches_; }
  [[nodiscard]] double get_value(int node) const { return values_[node]; }
  [[nodiscard]] bool has_branches() const { return !branches_.empty(); }

  /// Sets the flag of each input that a switch or a branch depends on.
  void mark_inputs(slice<char> is_used) const {
    for (const step& input : inputs_) is_used[static_cast<std::ptrdiff_t>(input.value)] = 1;
  }

 private:
  struct step : instruction {
    int target;
  };

  static void add_partials(expression_graph& graph, slice<const int> variables, switch_nodes& nodes,
                           list<int>& results) {
    const auto differentiate = [&](int node, int input) {
      return results.emplace_back(graph.derivatives({&node, 1}, graph.input(input))[0]);
    };
    for (const int row : variables) {
      const int first = differentiate(nodes.node, row);
      if (first == expression_graph::zero) continue;
      nodes.gradient.push_back({first, row});
      for (const partial& other : nodes.gradient) {
        if (const int second = differentiate(first, other.row); second != expression_graph::zero)
          nodes.hessian.push_back({second, row, other.row});
      }
    }
  }

  list<switch_nodes> switches_;
  list<branch> branches_;
  list<step> inputs_;
  list<step> steps_;
  list<double> values_;  // Of each node of the graph.
};

}  // namespace jointhaz::detail
