// The instructions that give a recorded function and its derivatives, for a block of lanes.
#pragma once

#include <algorithm>
#include <array>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/detail/formula/expression_graph.hpp"
#include "jointhaz/detail/formula/lane_operations.hpp"

namespace jointhaz::detail {

/// Which derivatives of a function are wanted.
struct function_shape {
  int inputs;  // The last is the *fast* one. What does not depend on it is computed once for many values of it.
  list<int> variables;  // The inputs that it is differentiated in.

  /// The value, then the gradient, then the second derivatives as a packed triangle.
  [[nodiscard]] Index outputs(int order) const {
    const Index size = variables.size();
    return 1 + (order > 0 ? size : 0) + (order > 1 ? size * (size + 1) / 2 : 0);
  }
};

/// Inputs are in the first registers.
class lane_program {
 public:
  lane_program(const recording& record, int result, const function_shape& shape) : registers_{shape.inputs} {
    expression_graph graph{record};
    const list<int> nodes = with_derivatives(graph, graph.of(result), shape);
    list<int> tested;
    for (const branch& one : record.branches) tested.push_back(graph.of(one.instruction));
    list<int> results = tested;
    results.append(nodes.begin(), nodes.end());

    place_lasting_nodes(graph, results, shape.inputs - 1);
    for (int order = 0; order < 3; ++order)
      schedule(graph, results.all().part(0, tested.size() + shape.outputs(order)), nth(fast_, order));
    for (Index k = 0; k < tested.size(); ++k)
      branches_.push_back({place_[tested[k]], record.branches[static_cast<std::size_t>(k)].is_positive});
    for (const int node : nodes) outputs_.push_back(place_[node]);
    for (int order = 0; order < 3; ++order) {
      if (std::ranges::none_of(nth(fast_, order), &step::is_absorbing)) continue;
      for (const int node : results.all().part(0, tested.size() + shape.outputs(order)))
        nth(checked_, order).push_back(place_[node]);
    }
  }

  [[nodiscard]] Index registers() const { return registers_; }
  [[nodiscard]] const block& output(Index k, slice<const block> registers) const { return registers[outputs_[k]]; }

  /// Call once the slow inputs are set.
  void prepare(slice<block> registers) const { run<true>(slow_, registers); }

  /// Absorbing products are taken as plain ones, unless that leaves a NaN.
  void evaluate(int order, slice<block> registers) const {
    run<false>(nth(fast_, order), registers);
    if (nth(checked_, order).empty()) return;
    block sum = 0.0;
    for (const int result : nth(checked_, order)) sum += registers[result];
    if (!all(absolute(sum) >= 0.0)) run<true>(nth(fast_, order), registers);
  }

  [[nodiscard]] bool has_branches() const { return !branches_.empty(); }

  /// After an evaluation, the lanes in which the function would have taken the recorded branches.
  [[nodiscard]] lane_mask where_it_holds(slice<const block> registers) const {
    lane_mask holds = ~lane_mask{};
    for (const branch& one : branches_)
      holds = holds & (one.is_positive ? registers[one.instruction] > 0.0 : ~(registers[one.instruction] > 0.0));
    return holds;
  }

 private:
  /// Its operands are registers.
  struct step : instruction {
    int target;
    bool is_absorbing;  // Whether its product is an absorbing_multiply.
  };

  /// A node, and then its derivatives in the order of the shape's outputs.
  [[nodiscard]] static list<int> with_derivatives(expression_graph& graph, int value, const function_shape& shape) {
    list<int> nodes{1, value};
    for (const int input : shape.variables) nodes.push_back(graph.derivatives({&value, 1}, graph.input(input))[0]);
    for (Index k = 0; k < shape.variables.size(); ++k) {
      const list<int> row = graph.derivatives(nodes.all().part(1, k + 1), graph.input(shape.variables[k]));
      nodes.append(row.begin(), row.end());
    }
    return nodes;
  }

  [[nodiscard]] static std::array<int, 3> operands(const instruction& node) { return {node.a, node.b, node.c}; }

  /// For each node, the last of the needed nodes that has it as an operand.
  [[nodiscard]] static list<Index> last_uses(const expression_graph& graph, const list<char>& is_needed) {
    list<Index> last_use{is_needed.size(), 0};
    for (Index k = 0; k < is_needed.size(); ++k) {
      if (is_needed[k] == 0) continue;
      for (const int operand : operands(graph.nodes()[k])) {
        if (operand >= 0) last_use[operand] = k;
      }
    }
    return last_use;
  }

  [[nodiscard]] step step_for(instruction node, int target) const {
    for (int* operand : {&node.a, &node.b, &node.c}) *operand = *operand < 0 ? 0 : place_[*operand];
    const bool is_absorbing = node.code == opcode::absorbing_multiply;
    if (is_absorbing) node.code = opcode::multiply;
    return {node, target, is_absorbing};
  }

  /// Slow nodes and results keep a register each.
  void place_lasting_nodes(const expression_graph& graph, slice<const int> results, int fast_input) {
    const list<char> is_needed = graph.needed_for(results);
    place_ = {is_needed.size(), -1};
    is_fast_ = {is_needed.size(), 0};
    for (Index k = 0; k < is_needed.size(); ++k) {
      const instruction& node = graph.nodes()[k];
      for (const int operand : operands(node)) {
        if (operand >= 0 && is_fast_[operand] != 0) is_fast_[k] = 1;
      }
      if (node.code == opcode::input) {
        place_[k] = static_cast<int>(node.value);
        is_fast_[k] = place_[k] == fast_input ? 1 : 0;
      } else if (is_needed[k] != 0 && is_fast_[k] == 0) {
        place_[k] = registers_++;
        slow_.push_back(step_for(node, place_[k]));
      }
    }
    for (const int node : results) {
      if (place_[node] < 0) place_[node] = registers_++;
    }
    lasting_ = registers_;
  }

  /// Any other node gives up its register after its last use.
  void schedule(const expression_graph& graph, slice<const int> results, list<step>& steps) {
    const list<char> is_needed = graph.needed_for(results);
    list<Index> last_use = last_uses(graph, is_needed);
    list<int> spare;
    int next = lasting_;
    Index previous = -1;
    for (Index k = 0; k < is_needed.size(); ++k) {
      if (is_needed[k] == 0 || is_fast_[k] == 0 || graph.nodes()[k].code == opcode::input) continue;
      const bool ends_previous = previous >= 0 && last_use[previous] == k && place_[previous] >= lasting_;
      for (const int operand : operands(graph.nodes()[k])) {
        if (operand < 0 || place_[operand] < lasting_ || last_use[operand] != k) continue;
        spare.push_back(place_[operand]);
        last_use[operand] = 0;  // It is freed once, even in x * x.
      }
      if (place_[k] < 0 || place_[k] >= lasting_) {
        if (spare.empty()) spare.push_back(next++);
        place_[k] = spare.back();
        spare.pop_back();
      }
      const step now = step_for(graph.nodes()[k], place_[k]);
      const bool is_fused = ends_previous && fuse(steps.back(), now);
      if (!is_fused) steps.push_back(now);
      previous = k;
    }
    registers_ = std::max(registers_, next);
  }

  /// Makes one step of a product and the sum that is its only use, if they are such. Returns whether it did.
  static bool fuse(step& product, const step& sum) {
    const bool takes_product = sum.code == opcode::add || (sum.code == opcode::subtract && sum.b == product.target);
    if (product.code != opcode::multiply || !takes_product || sum.a == sum.b) return false;
    product.code = sum.code == opcode::add ? opcode::plus_product : opcode::minus_product;
    product.c = sum.b == product.target ? sum.a : sum.b;
    product.target = sum.target;
    return true;
  }

  /// The same bits as the plain step, in the lanes where neither factor is 0.
  [[gnu::noinline]] static void run_absorbing_step(const step& product, block* r) {
    const lane_mask has_zero = (absolute(r[product.a]) <= 0.0) | (absolute(r[product.b]) <= 0.0);
    const block a = select(has_zero, 0.0, product.code == opcode::minus_product ? -r[product.a] : r[product.a]);
    const block b = select(has_zero, 0.0, r[product.b]);
    r[product.target] = product.code == opcode::multiply ? a * b : multiply_add(a, b, r[product.c]);
  }

  template <bool Absorbs>
  [[gnu::noinline, gnu::flatten]] static void run(const list<step>& steps, slice<block> registers) {
    block* const r = registers.begin();
    for (const step& one : steps) {
      if (Absorbs && one.is_absorbing) {
        run_absorbing_step(one, r);
        continue;
      }
      switch (one.code) {
        case opcode::constant:
          r[one.target] = one.value;
          break;
        case opcode::variable:
          r[one.target] = r[one.a];
          break;
        case opcode::add:
          r[one.target] = r[one.a] + r[one.b];
          break;
        case opcode::subtract:
          r[one.target] = r[one.a] - r[one.b];
          break;
        case opcode::multiply:
          r[one.target] = r[one.a] * r[one.b];
          break;
        case opcode::plus_product:
          r[one.target] = multiply_add(r[one.a], r[one.b], r[one.c]);
          break;
        case opcode::minus_product:
          r[one.target] = multiply_add(-r[one.a], r[one.b], r[one.c]);
          break;
        case opcode::divide:
          r[one.target] = r[one.a] / r[one.b];
          break;
        case opcode::exp:
          apply_exp(r[one.a], r[one.target]);
          break;
        case opcode::log:
          apply_log(r[one.a], r[one.target]);
          break;
        case opcode::choose:
          r[one.target] = select(r[one.a] > 0.0, r[one.b], r[one.c]);
          break;
        default:
          apply_function(one.code, r[one.a], r[one.target]);
      }
    }
  }

  int registers_;
  int lasting_ = 0;  // The registers before this one are never reused.
  list<int> place_;  // The register of each node.
  list<char> is_fast_;
  list<step> slow_;
  std::array<list<step>, 3> fast_;    // For each order of derivatives.
  std::array<list<int>, 3> checked_;  // The results' registers, for each order that has absorbing products.
  list<branch> branches_;
  list<int> outputs_;
};

}  // namespace jointhaz::detail
