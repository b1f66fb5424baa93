// A recorded curve evaluated in the log domain, for points at which its intermediate values leave the range of double.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "jointhaz/detail/formula/curve_formula.hpp"

namespace jointhaz::detail {

/// The number sign * exp(log_abs).
struct signed_log {
  double sign = 1;
  double log_abs = 0;

  [[nodiscard]] static signed_log from_double(double x) { return {x < 0 ? -1.0 : 1.0, std::log(std::abs(x))}; }
  [[nodiscard]] double to_double() const { return sign * std::exp(log_abs); }
  [[nodiscard]] bool is_zero() const { return log_abs == -std::numeric_limits<double>::infinity(); }
  [[nodiscard]] bool is_positive() const { return sign > 0 && log_abs > -std::numeric_limits<double>::infinity(); }

  /// NaN for a negative number.
  [[nodiscard]] double get_log() const {
    return sign > 0 || is_zero() ? log_abs : std::numeric_limits<double>::quiet_NaN();
  }

  [[nodiscard]] friend signed_log operator+(signed_log a, signed_log b) {
    if (a.log_abs < b.log_abs) std::swap(a, b);
    if (b.is_zero()) return a;
    return {a.sign, a.log_abs + std::log1p(a.sign * b.sign * std::exp(b.log_abs - a.log_abs))};
  }
};

/// The counterpart of result_of. Operations that cannot return to the range of double from outside it use that one.
[[nodiscard]] inline signed_log apply_in_log_domain(opcode code, signed_log a, signed_log b, signed_log c) {
  const bool is_large = a.sign > 0 && a.log_abs > 0;
  if (code == opcode::variable) return a;
  if (code == opcode::add) return a + b;
  if (code == opcode::subtract) return a + signed_log{-b.sign, b.log_abs};
  if (code == opcode::absorbing_multiply && (a.is_zero() || b.is_zero())) return signed_log::from_double(0);
  if (code == opcode::multiply || code == opcode::absorbing_multiply) return {a.sign * b.sign, a.log_abs + b.log_abs};
  if (code == opcode::divide) return {a.sign * b.sign, a.log_abs - b.log_abs};
  if (code == opcode::exp) return {1, a.to_double()};
  if (code == opcode::expm1 && is_large) return signed_log{1, a.to_double()} + signed_log{-1, 0};
  if (code == opcode::log) return signed_log::from_double(a.get_log());
  if (code == opcode::log1p && is_large) return signed_log::from_double((a + signed_log{1, 0}).get_log());
  if (code == opcode::sqrt) return {1, a.get_log() / 2};
  if (code == opcode::choose && !std::isnan(a.log_abs)) return a.is_positive() ? b : c;
  return signed_log::from_double(result_of(code, a.to_double(), b.to_double(), c.to_double()));
}

/// Evaluates one point at a time. It refers to the formula, and each thread needs its own.
class log_domain_curve {
 public:
  explicit log_domain_curve(const curve_formula& formula) : formula_{formula}, inputs_{formula.size() + 1} {}

  /// The value at one lane of the inputs. NaN if the outcome of a comparison in the curve was changed by an overflow.
  [[nodiscard]] double evaluate(slice<const block> inputs, Index lane, double t) {
    for (Index k = 0; k < formula_.size(); ++k) inputs_[k] = inputs[k][lane];
    inputs_.back() = t;
    if (!graph_ || !evaluate_graph()) {
      record_graph();
      if (!evaluate_graph()) return std::numeric_limits<double>::quiet_NaN();
    }
    return values_[result_node_].to_double();
  }

 private:
  void record_graph() {
    record_ = {};
    const int result = record_function(formula_.function(), inputs_, record_);
    result_node_ = graph_.emplace(record_).of(result);
  }

  /// Returns whether the recorded branches hold at these inputs.
  [[nodiscard]] bool evaluate_graph() {
    const auto get_operand = [&](int node) { return node < 0 ? signed_log{} : values_[node]; };
    values_.clear();
    for (const instruction& node : graph_->nodes()) {
      if (node.code == opcode::constant) {
        values_.push_back(signed_log::from_double(node.value));
      } else if (node.code == opcode::input) {
        values_.push_back(signed_log::from_double(inputs_[static_cast<Index>(node.value)]));
      } else {
        values_.push_back(
            apply_in_log_domain(node.code, get_operand(node.a), get_operand(node.b), get_operand(node.c)));
      }
    }
    return std::all_of(record_.branches.begin(), record_.branches.end(), [&](const branch& test) {
      return values_[graph_->of(test.instruction)].is_positive() == test.is_positive;
    });
  }

  const curve_formula& formula_;
  list<double> inputs_;  // The last is the time.
  recording record_;
  std::optional<expression_graph> graph_;
  int result_node_ = 0;
  list<signed_log> values_;  // Of each node of the graph.
};

}  // namespace jointhaz::detail
