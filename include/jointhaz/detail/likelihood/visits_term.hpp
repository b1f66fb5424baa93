// The visits of a marker that cannot be absorbed, as a term: the sum of their log-densities.
#pragma once

#include "jointhaz/detail/formula/lane_function.hpp"
#include "jointhaz/detail/likelihood/cumulative_hazard.hpp"
#include "jointhaz/detail/likelihood/study.hpp"

namespace jointhaz::detail {

/// Its predictors are the marker's coefficients, then the family's parameters. It refers to the study.
class visits_term final : public term {
 public:
  visits_term(const study& data, Index marker)
      : marker_{data.design->markers[marker]},
        table_{data.measurements[marker]},
        size_{marker_.coefficients.size},
        own_{marker_.predictors.size - size_},
        density_{density_function(marker_.model.family, own_)},
        end_slopes_{marker_.predictors.size},
        slopes_{size_},
        sums_{marker_.has_level() ? 3 : 1, predictor_sums{marker_.predictors.size}} {
    if (!marker_.curve) return;
    curve_.emplace(*marker_.curve->formula);
    finder_.emplace(marker_.curve->formula->make_finder());
  }

  /// Visit j of each lane's subject goes to slot j. Of the predictors, it keeps the family's parameters.
  void load(const lane_integrals& integrals, slice<const block> predictors) {
    used_ = 0;
    fill(end_slopes_, 0);
    for (Index lane = 0; lane < lanes; ++lane) {
      const effects_integral& one = integrals[lane];
      const Index first = table_.first[one.row];
      for (Index j = 0; j < table_.first[one.row + 1] - first && !one.is_entry; ++j) {
        if (j == used_) open_slot(first + j, predictors.from(size_));
        slots_[j].is_there[lane] = 1;
        for_each_input(first + j, slots_[j], [&](block& input, double value) { input[lane] = value; });
        const double size = std::abs(table_.values[first + j].y);  // A proportional error has no other unit.
        const double unit = marker_.model.family.kind() == family_type::proportional && size > 0 ? size : 1;
        for (Index k = 0; k < size_; ++k) end_slopes_[k][lane] = table_.functions(k, first + j) / unit;
      }
    }
    if (marker_.sigma != none) sigma_ = lane_exp(clamped(predictors[size_], -700, 700));
    scale(end_slopes_, marker_.has_level() ? 0.0 : 1.0 / sigma_);
  }

  [[nodiscard]] bool is_concave() const override { return !curve_ && is_log_concave(marker_.model.family); }
  [[nodiscard]] block steepness(Index predictor) const override { return end_slopes_[predictor]; }

  void append_breakpoints(Index lane, const line_segment& segment, list<line_breakpoint>& breakpoints) override {
    for (Index j = 0; j < used_ && finder_ && slots_[j].is_there[lane] > 0; ++j)
      finder_->append_breakpoints(segment, marker_.curve->first, slots_[j].time[lane], breakpoints);
  }

  /// With a level the errors are Gaussian, so the value and its derivatives are quadratic in a shift of it.
  void move_to(slice<const block> predictors, derivatives wanted) override {
    const int order = order_for(wanted);
    for (predictor_sums& sums : sums_) sums.clear(depth_for(wanted));
    if (curve_) curve_->set_inputs(predictors.from(marker_.curve->first));
    for (slot& visit : slots_.all().part(0, used_)) {
      const block eta = linear_predictor(visit, predictors, order);
      density_.evaluate(visit.state, eta, marker_.has_level() ? std::max(order, 1) : order);
      add_visit(visit, order, sums_[0]);
      if (marker_.has_level()) add_to_shift_terms(visit, order);
    }
    if (marker_.has_level()) finish_shift_terms(order);
    drop_overflow(order);
  }

  void add_values(const level_shift& common, slice<const level_shift> line, slice<block> sums) override {
    shifts_.resize(line.size());
    for (Index j = 0; j < line.size() && marker_.has_level(); ++j) shifts_[j] = common.shift + line[j].shift;
    for (Index j = 0; j < line.size(); ++j)
      sums[j] += at_shift(j, [](const predictor_sums& part) -> const block& { return part.total; });
  }

  void gradient(Index predictor, slice<block> at_nodes) const override {
    for (Index j = 0; j < at_nodes.size(); ++j)
      at_nodes[j] = at_shift(j, [&](const predictor_sums& part) -> const block& { return part.gradient[predictor]; });
  }

  void weighted_curvature(slice<const block> weights, slice<block> sums) const override {
    fill(sums, 0);
    for (Index power = 0; power < sums_.size(); ++power) {
      block mass = 0.0;
      for (Index j = 0; j < weights.size(); ++j)
        mass += power == 0 ? weights[j] : power == 1 ? weights[j] * shifts_[j] : weights[j] * square(shifts_[j]);
      add_multiple(sums, mass, sums_[power].curvature);
    }
  }

 private:
  static constexpr int measurement_inputs = 5;
  static constexpr double largest_value = 1e100;  // Its square is finite.

  struct slot {
    function_state state;
    block_vector functions;
    block is_there;
    block time = 0.0;
  };

  /// Its inputs are the parameters, the measurement, and eta. It is differentiated in eta and then in the parameters.
  [[nodiscard]] static lane_function density_function(const marker_family& family, Index parameters) {
    const auto count = static_cast<std::size_t>(parameters);
    function_shape shape{static_cast<int>(parameters) + measurement_inputs + 1, {}};
    shape.variables.push_back(shape.inputs - 1);
    for (int k = 0; k < parameters; ++k) shape.variables.push_back(k);
    const auto density = [&family, count](traced_values x) {
      const traced_values seen = x.subspan(count);
      return log_density_of(family, {seen[0], seen[1], seen[2], seen[3], seen[4]}, x.back(), x.first(count));
    };
    return {density, std::move(shape)};
  }

  template <class Set>
  void for_each_input(Index value, slot& visit, const Set& set) const {
    const auto [y, offset, trials, lower, upper] = table_.values[value];
    for (Index k = own_; const double x : {y, offset, trials, lower, upper}) set(visit.state.inputs[k++], x);
    set(visit.time, table_.times[value]);
    for (Index k = 0; k < size_; ++k) set(visit.functions[k], table_.functions(k, value));
  }

  /// The lanes that have no such visit repeat this value, which is valid.
  void open_slot(Index value, slice<const block> parameters) {
    if (used_ == slots_.size()) slots_.push_back({density_.make_state(), block_vector{size_}, 0.0});
    slot& visit = slots_[used_++];
    visit.is_there = 0.0;
    visit.state.forget();
    assign(visit.state.inputs, parameters);
    for_each_input(value, visit, [](block& input, double x) { input = x; });
  }

  /// Leaves its derivatives in slopes_.
  [[nodiscard]] block linear_predictor(const slot& visit, slice<const block> predictors, int order) {
    if (order > 0) assign(slopes_, visit.functions);
    if (!curve_) return dot(visit.functions, predictors);
    curve_->evaluate(visit.time, order);
    for (Index k = 0; k < curve_->variables() && order > 0; ++k) slopes_[marker_.curve->first + k] = curve_->slope(k);
    return dot(visit.functions.all().part(0, marker_.curve->first), predictors) + curve_->value();
  }

  /// By the chain rule through eta.
  void add_visit(const slot& visit, int order, predictor_sums& sums) {
    const lane_mask is_there = visit.is_there > 0.0;
    const auto output = [&](Index k) { return select(is_there, density_[k], 0.0); };
    sums.total += output(0);
    if (order == 0) return;
    for (Index k = 0; k < size_ && curve_; ++k) slopes_[k] = select(is_there, slopes_[k], 0.0);
    add_multiple(sums.gradient, output(1), slopes_);
    for (Index j = 0; j < own_; ++j) sums.gradient[size_ + j] += output(2 + j);
    if (order == 1) return;
    const auto second = [&](Index a, Index b) { return output(2 + own_ + packed(a, b)); };
    const auto row = [&](Index k) { return sums.curvature.all().from(packed(k, 0)); };
    const block bend = second(0, 0);
    for (Index k = 0; k < size_; ++k) add_multiple(row(k), bend * slopes_[k], slopes_.all().part(0, k + 1));
    for (Index j = 0; j < own_; ++j) {
      add_multiple(row(size_ + j), second(1 + j, 0), slopes_);
      for (Index i = 0; i <= j; ++i) row(size_ + j)[size_ + i] += second(1 + j, 1 + i);
    }
    for (Index k = 0; curve_ && k < curve_->variables(); ++k) {
      for (Index l = 0; l <= k; ++l)
        row(marker_.curve->first + k)[marker_.curve->first + l] +=
            select(is_there, density_[1] * curve_->bend(k, l), 0.0);
    }
  }

  /// A shift s adds s (y - eta) / sigma^2 - s^2 / (2 sigma^2) for each visit. This sums the first factor, and the
  /// derivatives of eta, and counts the visits.
  [[gnu::flatten]] void add_to_shift_terms(const slot& visit, int order) {
    const lane_mask is_there = visit.is_there > 0.0;
    predictor_sums& linear = sums_[1];
    linear.total += select(is_there, density_[1], 0.0);
    sums_[2].total += visit.is_there;
    if (order == 0) return;
    add_multiple(linear.gradient, visit.is_there, slopes_);
    if (order == 1 || !curve_) return;
    const Index first = marker_.curve->first;
    for (Index k = 0; k < curve_->variables(); ++k) {
      for (Index l = 0; l <= k; ++l)
        linear.curvature[packed(first + k, first + l)] += select(is_there, curve_->bend(k, l), 0.0);
    }
  }

  /// Both factors go as 1 / sigma^2, so each derivative in log sigma, the last predictor, multiplies them by -2.
  void finish_shift_terms(int order) {
    const block bend = -1.0 / square(sigma_);
    sums_[2].total *= 0.5 * bend;
    if (order == 0) return;
    scale(sums_[1].gradient, bend);
    if (order > 1) scale(sums_[1].curvature, bend);
    for (predictor_sums& sums : sums_.all().from(1)) {
      sums.gradient.back() = -2.0 * sums.total;
      if (order > 1) add_multiple(sums.curvature.all().from(packed(size_, 0)), -2.0, sums.gradient);
    }
  }

  template <class Part>
  [[nodiscard]] block at_shift(Index j, const Part& of) const {
    if (sums_.size() == 1) return of(sums_[0]);
    return multiply_add(multiply_add(of(sums_[2]), shifts_[j], of(sums_[1])), shifts_[j], of(sums_[0]));
  }

  /// Far out a density can overflow, or have no value. Such a node has no weight.
  void drop_overflow(int order) {
    lane_mask is_possible = absolute(sums_[0].total) < largest_value;
    for (const block& x : sums_[0].gradient.all().part(0, order > 0 ? size_ : 0))
      is_possible = is_possible & (absolute(x) < largest_value);
    for (const block& x : sums_[0].curvature.all().part(0, order > 1 ? packed(size_, 0) : 0))
      is_possible = is_possible & (absolute(x) < square(largest_value));
    if (all(is_possible)) return;
    for (predictor_sums& sums : sums_) sums.take(~is_possible, nothing_);
    sums_[0].total = select(is_possible, sums_[0].total, -largest_cumulative_hazard);
  }

  const marker_design& marker_;
  const measurement_table& table_;
  Index size_;  // The coefficients,
  Index own_;   // and the family's parameters.
  lane_function density_;
  list<slot> slots_;
  Index used_ = 0;
  block_vector end_slopes_;
  std::optional<lane_curve> curve_;
  std::optional<breakpoint_finder> finder_;
  block_vector slopes_;
  block sigma_ = 1.0;
  list<predictor_sums> sums_;  // With a level, those that multiply 1, a shift of it, and its square.
  predictor_sums nothing_{marker_.predictors.size};
  block_vector shifts_;
};

}  // namespace jointhaz::detail
