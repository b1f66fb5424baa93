// A recorded function as a graph without repeats, to which derivatives are added symbolically.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <utility>

#include "jointhaz/core/list.hpp"
#include "jointhaz/core/traced.hpp"

namespace jointhaz::detail {

class expression_graph {
 public:
  static constexpr int zero = 0;
  static constexpr int one = 1;

  explicit expression_graph(const recording& record) {
    constant(0);
    constant(1);
    for (const instruction& next : record.instructions) recorded_.push_back(node_for(next));
  }

  /// The node of a recorded instruction.
  [[nodiscard]] int of(int recorded) const { return recorded < 0 ? -1 : recorded_[recorded]; }

  /// Each node comes after its operands.
  [[nodiscard]] const list<instruction>& nodes() const { return nodes_; }

  /// Marks the nodes that any of these depend on, and themselves.
  [[nodiscard]] list<char> needed_for(slice<const int> results) const {
    list<char> is_needed{nodes_.size(), 0};
    for (const int node : results) is_needed[node] = 1;
    for (std::ptrdiff_t k = nodes_.size(); k-- > 0;) {
      for (const int operand : {nodes_[k].a, nodes_[k].b, nodes_[k].c}) {
        if (operand >= 0 && is_needed[k] != 0) is_needed[operand] = 1;
      }
    }
    return is_needed;
  }

  [[nodiscard]] int input(int number) { return intern({opcode::input, -1, -1, -1, static_cast<double>(number)}); }

  /// The derivative of each of some nodes in an input or a variable.
  [[nodiscard]] list<int> derivatives(slice<const int> results, int variable) {
    const list<char> is_needed = needed_for(results);
    list<int> slopes{is_needed.size(), zero};
    for (int k = 0; k < slopes.size(); ++k) {
      if (is_needed[k] != 0) slopes[k] = k == variable ? one : derivative(k, slopes);
    }
    list<int> wanted;
    for (const int node : results) wanted.push_back(slopes[node]);
    return wanted;
  }

 private:
  int node_for(const instruction& recorded) {
    if (recorded.code == opcode::constant || recorded.code == opcode::input) return intern(recorded);
    const int a = of(recorded.a);
    if (recorded.code == opcode::derivative) return derivatives({&a, 1}, of(recorded.b))[0];
    if (recorded.code == opcode::absorbing_multiply) return times(a, of(recorded.b));
    return make(recorded.code, a, of(recorded.b), of(recorded.c));
  }

  using node_key = std::array<std::int64_t, 4>;

  [[nodiscard]] static node_key make_key(const instruction& node) {
    return {std::int64_t{node.a} << 8 | static_cast<std::int64_t>(node.code), node.b, node.c,
            std::bit_cast<std::int64_t>(node.value)};
  }

  int intern(const instruction& node) {
    const auto [place, is_new] = known_.emplace(make_key(node), static_cast<int>(nodes_.size()));
    if (is_new) nodes_.push_back(node);
    return place->second;
  }

  /// Adding 0 turns -0 into 0, so that there is one zero.
  int constant(double value) { return intern({opcode::constant, -1, -1, -1, value + 0.0}); }
  int plus(int a, int b) { return make(opcode::add, a, b); }
  int minus(int a, int b) { return make(opcode::subtract, a, b); }
  int reciprocal(int a) { return make(opcode::divide, one, a); }

  /// A product of the chain rule, in which 0 absorbs infinity: sqrt(k t) at t = 0 has the derivative t / (2 sqrt(k t))
  /// in k, which must be 0. A finite constant needs no such care, nor does a product that the function itself takes.
  int times(int a, int b) {
    if (a > b) std::swap(a, b);
    const auto is_finite_constant = [&](int node) {
      return nodes_[node].code == opcode::constant && std::isfinite(nodes_[node].value);
    };
    if (a == zero) return zero;
    const bool is_plain =
        is_finite_constant(a) || is_finite_constant(b) || known_.contains(make_key({opcode::multiply, a, b}));
    return make(is_plain ? opcode::multiply : opcode::absorbing_multiply, a, b);
  }

  /// Folds constants, and drops the zeros and ones that differentiation leaves.
  int make(opcode code, int a, int b = -1, int c = -1) {
    const auto is_known = [&](int node) { return node < 0 || nodes_[node].code == opcode::constant; };
    const auto value = [&](int node) { return node < 0 ? 0 : nodes_[node].value; };
    if (code != opcode::variable && is_known(a) && is_known(b) && is_known(c))
      return constant(result_of(code, value(a), value(b), value(c)));
    if (code == opcode::divide && is_known(b)) {
      code = opcode::multiply;
      b = constant(1 / value(b));
    }
    if ((code == opcode::add || code == opcode::multiply) && a > b) std::swap(a, b);
    if ((code == opcode::add && a == zero) || (code == opcode::multiply && a == one)) return b;
    if ((code == opcode::multiply || code == opcode::divide) && a == zero) return zero;
    if (code == opcode::subtract && b == zero) return a;
    if (code == opcode::choose && (b == c || is_known(a))) return value(a) > 0 ? b : c;
    return intern({code, a, b, c});
  }

  /// By the chain rule, from the derivatives of earlier nodes.
  int derivative(int k, const list<int>& slopes) {
    const auto [code, a, b, c, value] = nodes_[k];
    const auto slope = [&](int node) { return node < 0 ? zero : slopes[node]; };
    if (slope(a) == zero && slope(b) == zero && slope(c) == zero) return zero;
    switch (code) {
      case opcode::variable:
        return slope(a);
      case opcode::add:
        return plus(slope(a), slope(b));
      case opcode::subtract:
        return minus(slope(a), slope(b));
      case opcode::is_number:
        return zero;
      case opcode::multiply:
      case opcode::absorbing_multiply:
        return plus(times(slope(a), b), times(a, slope(b)));
      case opcode::divide:
        return times(minus(slope(a), times(k, slope(b))), reciprocal(b));
      case opcode::choose:
        return make(opcode::choose, a, slope(b), slope(c));
      default:
        return times(slope(a), own_derivative(code, a, k));
    }
  }

  /// Of y, a function of x alone.
  int own_derivative(opcode code, int x, int y) {
    switch (code) {
      case opcode::exp:
        return y;
      case opcode::expm1:
        return make(opcode::exp, x);
      case opcode::log:
        return reciprocal(x);
      case opcode::log1p:
        return reciprocal(plus(one, x));
      case opcode::sqrt:
        return reciprocal(plus(y, y));
      case opcode::sin:
        return make(opcode::cos, x);
      case opcode::cos:
        return minus(zero, make(opcode::sin, x));
      case opcode::atan:
        return reciprocal(plus(one, times(x, x)));
      default:  // The scaled tail, exp(x^2) erfc(x).
        return minus(times(plus(x, x), y), constant(2 * std::numbers::inv_sqrtpi));
    }
  }

  list<instruction> nodes_;
  list<int> recorded_;
  std::map<node_key, int> known_;
};

}  // namespace jointhaz::detail
