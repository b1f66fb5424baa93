// A function of traced numbers, evaluated with its derivatives on a block of lanes.
#pragma once

#include <functional>

#include "jointhaz/detail/formula/lane_program.hpp"

namespace jointhaz::detail {

using traced_function = std::function<traced(traced_values)>;

/// Records the function at these inputs, and returns the instruction that gives its value.
inline int record_function(const traced_function& function, slice<const double> values, recording& record) {
  std::vector<traced> inputs;
  inputs.reserve(static_cast<std::size_t>(values.size()));
  for (const double value : values) inputs.emplace_back(value, record, static_cast<int>(inputs.size()));
  return function(inputs).place_in(record);
}

/// The slow inputs of a lane_function, and what has been computed from them.
struct function_state {
  /// Call after changing `inputs`.
  void forget() { prepared.clear(); }

  /// The same number in every lane.
  void set(Index k, double value) {
    if (inputs[k][0] != value) forget();
    inputs[k] = value;
  }

  list<block> inputs;
  list<list<block>> registers{};  // For each program,
  list<Index> prepared{};         // and the number of the recording that they are ready for.
};

/// It is recorded at the first lane that needs it. A function that branches is recorded again for each way through it
/// that some lane takes. Each thread needs its own.
class lane_function {
 public:
  lane_function(traced_function function, function_shape shape)
      : function_{std::move(function)}, shape_{std::move(shape)}, outputs_{shape_.outputs(2)} {}

  [[nodiscard]] function_state make_state() const { return {list<block>{shape_.inputs - 1, 0.0}}; }

  /// Sets the outputs, to that order of derivatives.
  void evaluate(function_state& state, const block& fast, int order) {
    if (programs_.size() == 1 && !programs_[0].program.has_branches()) return run(0, state, fast, order);
    lane_mask is_left = ~lane_mask{};
    for (Index k = 0; k < programs_.size(); ++k) {
      run(k, state, fast, order);
      if (take_outputs(order, is_left)) return;
    }
    for (Index lane = 0; lane < lanes; ++lane) {
      if (!is_left[lane]) continue;
      block is_own = 0.0;
      is_own[lane] = 1;
      run(record_at(lane, state, fast), state, fast, order);
      if (take_outputs(order, is_left, is_own > 0.0)) return;
    }
  }

  /// As function_shape orders them. They last until the state or the function is next used.
  [[nodiscard]] const block& operator[](Index k) const {
    return whole_ != nullptr ? whole_->output(k, registers_) : outputs_[k];
  }

 private:
  static constexpr Index most_programs = 32;  // Beyond so many, the last is replaced.

  struct numbered_program {
    lane_program program;
    Index number;
  };

  Index record_at(Index lane, const function_state& state, const block& fast) {
    recording record;
    list<double> inputs;
    for (const block& input : state.inputs) inputs.push_back(input[lane]);
    inputs.push_back(fast[lane]);
    const int result = record_function(function_, inputs, record);
    if (programs_.size() == most_programs) programs_.pop_back();
    programs_.push_back({{record, result, shape_}, ++recordings_});
    return programs_.size() - 1;
  }

  /// As if that program held in every lane.
  void run(Index k, function_state& state, const block& fast, int order) {
    const lane_program& program = programs_[k].program;
    if (state.prepared.size() <= k) state.prepared.resize(k + 1);
    if (state.registers.size() <= k) state.registers.resize(k + 1);
    list<block>& registers = state.registers[k];
    if (state.prepared[k] != programs_[k].number) {
      state.prepared[k] = programs_[k].number;
      registers.resize(program.registers());
      std::copy(state.inputs.begin(), state.inputs.end(), registers.begin());
      program.prepare(registers);
    }
    registers[shape_.inputs - 1] = fast;
    program.evaluate(order, registers);
    whole_ = &program;
    registers_ = registers;
  }

  /// Keeps the last run's outputs in the lanes left where it holds, and returns whether no more are left. The lane that
  /// was recorded is taken even if rounding has turned a branch.
  bool take_outputs(int order, lane_mask& is_left, const lane_mask& recorded = lane_mask{}) {
    const lane_mask taken = is_left & (whole_->where_it_holds(registers_) | recorded);
    if (all(taken)) return true;
    for (Index j = 0; j < shape_.outputs(order) && any(taken); ++j)
      outputs_[j] = select(taken, whole_->output(j, registers_), outputs_[j]);
    whole_ = nullptr;
    is_left = is_left & ~taken;
    return !any(is_left);
  }

  traced_function function_;
  function_shape shape_;
  list<numbered_program> programs_;
  Index recordings_ = 0;
  const lane_program* whole_ = nullptr;  // The program that served every lane, if one did,
  slice<const block> registers_;         // and its registers.
  list<block> outputs_;                  // Otherwise, each lane's from its own.
};

}  // namespace jointhaz::detail
