// Finds where a switch of a recorded function changes sign, along time or along a line in its variables.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "jointhaz/core/line_breakpoint.hpp"
#include "jointhaz/detail/formula/lane_function.hpp"
#include "jointhaz/detail/formula/switch_program.hpp"

namespace jointhaz::detail {

/// The function's inputs are its variables, some constants, and then time. Each thread needs its own finder.
///
/// The search steps to the nearest root that the switches' derivatives allow, so it finds a window of any width in a
/// few evaluations. Boost's root finders need a bracket and one fixed function, but a branch changes the switches.
class breakpoint_finder {
 public:
  breakpoint_finder(traced_function function, function_shape shape)
      : function_{std::move(function)},
        variable_count_{shape.variables.size()},
        differentiated_{std::move(shape.variables)},
        origin_{shape.inputs, 0.0},
        direction_{origin_},
        inputs_{origin_},
        is_used_{shape.inputs, 0} {
    differentiated_.push_back(shape.inputs - 1);
  }

  /// Whether the function is known to have no switch. It is false until the first search.
  [[nodiscard]] bool is_smooth() const { return is_smooth_; }

  /// Whether some switch that has been recorded so far depends on this input.
  [[nodiscard]] bool depends_on(Index input) const { return is_used_[input] != 0; }

  /// Records the switches at one point. A function that branches may have others elsewhere.
  void record_at(const double* inputs, double t) {
    set_line(inputs, t);
    evaluate(0);
  }

  /// The first breakpoint in time within (from, to), or null. It lasts until the next search.
  [[nodiscard]] const line_breakpoint* find_next_time(const double* inputs, double from, double to) {
    if (is_smooth_) return nullptr;
    bool is_repeated = last_range_ == std::pair{from, to};
    for (Index k = 0; k + 1 < origin_.size() && is_repeated; ++k)
      is_repeated = !depends_on(k) || inputs[k] == origin_[k];
    if (!is_repeated) {
      set_line(inputs, 0);
      direction_.back() = 1;
      has_found_ = find_next(from, to);
      last_range_ = {from, to};
    }
    return has_found_ ? &found_ : nullptr;
  }

  /// Appends the breakpoints of a segment at time t. The function's inputs start at variable `first` of the segment.
  void append_breakpoints(const line_segment& segment, Index first, double t, list<line_breakpoint>& breakpoints) {
    if (is_smooth_) return;
    set_line(segment.origin.begin() + first, t);
    std::copy_n(segment.direction.begin() + first, variable_count_, direction_.begin());
    double from = segment.lo;
    for (int count = 0; count < max_breakpoints && find_next(from, segment.hi); ++count) {
      from = found_.position;
      breakpoints.emplace_back(found_).first_variable = first;
    }
  }

 private:
  static constexpr Index max_programs = 32;    // Beyond so many, the last is replaced.
  static constexpr int max_breakpoints = 256;  // Of one segment. The quadrature's error control is left to find others.
  static constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

  /// A switch, and its first two derivatives along the line.
  struct expansion {
    double value;
    double first = 0;
    double second = 0;
  };

  /// Breakpoints that are closer than a few times this count as one.
  [[nodiscard]] static double get_resolution(double x) { return 1e-12 * (1 + std::abs(x)); }

  void set_line(const double* inputs, double t) {
    std::copy_n(inputs, origin_.size() - 1, origin_.begin());
    origin_.back() = t;
    std::ranges::fill(direction_, 0.0);
    last_range_ = {not_a_number, not_a_number};
  }

  /// Leaves the program that holds at x in `current_`, and its switches' signs in `signs_`.
  void evaluate(double x) {
    for (Index k = 0; k < inputs_.size(); ++k) inputs_[k] = origin_[k] + x * direction_[k];
    Index tried = 0;
    for (; tried < programs_.size() && !programs_[current_].evaluate(inputs_); ++tried)
      current_ = (current_ + 1) % programs_.size();
    if (tried == programs_.size()) record_program();
    const switch_program& program = programs_[current_];
    signs_.clear();
    for (const auto& nodes : program.get_switches()) signs_.push_back(program.get_value(nodes.node) > 0 ? 1 : 0);
  }

  [[gnu::cold]] void record_program() {
    recording record;
    record_function(function_, inputs_, record);
    if (programs_.size() == max_programs) programs_.pop_back();
    current_ = programs_.size();
    switch_program& program = programs_.emplace_back(record, differentiated_);
    static_cast<void>(program.evaluate(inputs_));  // It is taken even if rounding has turned a branch.
    program.mark_inputs(is_used_);
    is_smooth_ = program.get_switches().empty() && !program.has_branches();
  }

  [[nodiscard]] expansion expand_switch(Index index) const {
    const switch_program& program = programs_[current_];
    if (index >= program.get_switches().size()) return {not_a_number};
    const switch_program::switch_nodes& nodes = program.get_switches()[index];
    expansion result{program.get_value(nodes.node)};
    for (const auto [node, row, column] : nodes.gradient)
      result.first += direction_[row] == 0 ? 0 : direction_[row] * program.get_value(node);
    for (const auto [node, row, column] : nodes.hessian) {
      const double factor = (row == column ? 1 : 2) * direction_[row] * direction_[column];
      result.second += factor == 0 ? 0 : factor * program.get_value(node);
    }
    return result;
  }

  /// The distance to the nearest root of any switch, if each curves towards 0 with its present second derivative.
  [[nodiscard]] double predict_distance() const {
    double distance = std::numeric_limits<double>::infinity();
    for (Index k = 0; k < signs_.size(); ++k) {
      const auto [value, first, second] = expand_switch(k);
      const double approach = value > 0 ? -first : first;
      const double radical = std::sqrt(first * first + 2 * std::abs(value * second));
      const double root =
          approach > 0 ? 2 * std::abs(value) / (approach + radical) : (radical - approach) / std::abs(second);
      if (root < distance) distance = root;
    }
    return distance;
  }

  /// Returns whether there is a breakpoint in (from, to), and leaves the first in `found_`.
  [[nodiscard]] bool find_next(double from, double to) {
    constexpr int max_predicted_steps = 60;  // A switch that only tends to 0 would take more, so the steps then double.
    double x = from + 4 * get_resolution(from);
    if (!(x < to)) return false;
    evaluate(x);
    first_signs_ = signs_;
    double step = 0;
    for (int count = 0; x < to && !is_smooth_; ++count) {
      step = std::max(predict_distance() + get_resolution(x), count < max_predicted_steps ? 0 : 2 * step);
      const double before = std::exchange(x, std::min(x + step + get_resolution(std::min(x + step, to)), to));
      evaluate(x);
      if (signs_ == first_signs_) continue;
      locate_root(before, x);
      return true;
    }
    return false;
  }

  /// Newton's method within a bracket whose upper end was evaluated last. Each step overshoots, to close the bracket.
  void locate_root(double lo, double hi) {
    constexpr int max_newton_steps = 12;  // Then it bisects.
    double x = hi;
    Index index = 0;  // The first switch whose sign differs between the ends.
    for (int count = 0;; ++count) {
      if (x == hi) index = std::ranges::mismatch(signs_, first_signs_).in1 - signs_.begin();
      const expansion local = expand_switch(index);
      const double root = x - local.value / local.first;
      if (hi - lo <= 4 * get_resolution(hi)) {
        found_.position = std::isnan(root) ? hi : std::clamp(root, lo, hi);
        return set_sensitivities(index, local);
      }
      const double next = root + (x == hi ? -1 : 1) * get_resolution(root);
      x = count < max_newton_steps && next > lo && next < hi ? next : (lo + hi) / 2;
      evaluate(x);
      (signs_ == first_signs_ ? lo : hi) = x;
    }
  }

  /// The derivatives of the root x of s(origin + x direction) in the origin, by the implicit function theorem.
  void set_sensitivities(Index index, const expansion& local) {
    const auto get_entry = [](Index row, Index column) { return row * (row + 1) / 2 + column; };
    for (const auto& [values, size] : {std::pair{&found_.gradient, variable_count_},
                                       {&found_.hessian, get_entry(variable_count_, 0)},
                                       {&mixed_, variable_count_}}) {
      values->clear();
      values->resize(size);
    }
    if (!std::isfinite(local.second / local.first) || !std::isfinite(local.first)) return;
    const switch_program& program = programs_[current_];
    for (const auto [node, row, column] : program.get_switches()[index].gradient) {
      if (row < variable_count_) found_.gradient[row] = -program.get_value(node) / local.first;
    }
    for (const auto [node, row, column] : program.get_switches()[index].hessian) {
      const double scaled = -program.get_value(node) / local.first;
      if (row < variable_count_) found_.hessian[get_entry(row, column)] = scaled;
      if (row < variable_count_) mixed_[row] += scaled * direction_[column];
      if (column < variable_count_ && column != row) mixed_[column] += scaled * direction_[row];
    }
    const list<double>& gradient = found_.gradient;
    for (Index k = 0; k < variable_count_; ++k) {
      for (Index l = 0; l <= k; ++l) {
        found_.hessian[get_entry(k, l)] +=
            mixed_[k] * gradient[l] + mixed_[l] * gradient[k] - local.second / local.first * gradient[k] * gradient[l];
      }
    }
  }

  traced_function function_;
  Index variable_count_;
  list<int> differentiated_;  // The variables, and time.
  list<double> origin_;
  list<double> direction_;
  list<double> inputs_;
  list<char> is_used_;
  bool is_smooth_ = false;
  list<switch_program> programs_;
  Index current_ = 0;
  list<char> signs_;
  list<char> first_signs_;  // At the start of the search.
  list<double> mixed_;      // Minus the switch's derivative in each variable and in x, over its derivative in x.
  line_breakpoint found_;
  bool has_found_ = false;
  std::pair<double, double> last_range_{not_a_number, not_a_number};  // Of a search in time. Lanes often repeat one.
};

}  // namespace jointhaz::detail
