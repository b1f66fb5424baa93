// One cause's part of the log-contribution, as a term: log h(time) for an event, less H(from, time), plus
// log(1 - exp(-H(time, upper))) for an event in a window. A shift s of the level multiplies every H by exp(s).
#pragma once

#include <cmath>
#include <memory>

#include "jointhaz/detail/likelihood/subject_hazards.hpp"
#include "jointhaz/detail/simd/block_terms.hpp"

namespace jointhaz::detail {

class hazard_term final : public term {
 public:
  hazard_term(const study& data, Index cause)
      : hazards_{data, cause}, size_{data.design->causes[cause].predictors.size}, survived_{size_}, window_{size_} {}

  void set_point(const model_point& point) { hazards_.set_point(point); }

  /// The outcomes must last while the term is used.
  void load(const lane_outcomes& seen, const lane_integrals& integrals, double tolerance) {
    hazards_.load(seen, integrals, tolerance);
    open_ = indicator(hazards_.in_window);
    has_windows_ = any(hazards_.in_window);
  }

  [[nodiscard]] bool is_concave() const override { return !has_windows_ && hazards_.is_linear_in_effects(); }
  [[nodiscard]] block steepness(Index predictor) const override { return hazards_.end_slopes[predictor]; }

  void relax(const block& factor) override { hazards_.slack = factor; }

  void append_breakpoints(Index lane, const line_segment& segment, list<line_breakpoint>& breakpoints) override {
    hazards_.append_breakpoints(lane, segment, breakpoints);
  }

  void move_to(slice<const block> predictors, derivatives wanted) override {
    event_value_ = hazards_.log_hazards(predictors, wanted);
    integrate(false, predictors, wanted, survived_);
    if (has_windows_) integrate(true, predictors, wanted, window_);
  }

  [[gnu::flatten]] void add_values(const level_shift& common, slice<const level_shift> line,
                                   slice<block> sums) override {
    cumulative_.resize(line.size());
    const block base = survived_.total * common.factor;
    const block constant = multiply_add(hazards_.events, common.shift, event_value_);
    const block event = hazards_.events;
    for (Index j = 0; j < line.size(); ++j) {
      const block cumulative = smaller(base * line[j].factor, largest_cumulative_hazard);
      cumulative_[j] = cumulative;
      sums[j] = multiply_add(event, line[j].shift, sums[j] + constant) - cumulative;
    }
    if (has_windows_) add_windows(window_.total * common.factor, line, sums);
  }

  void gradient(Index predictor, slice<block> at_nodes) const override {
    const block of_event = hazards_.of_events().gradient[predictor];
    const block ratio = -survived_.gradient[predictor];
    for (Index j = 0; j < at_nodes.size(); ++j) at_nodes[j] = multiply_add(cumulative_[j], ratio, of_event);
    if (has_windows_) add_multiple(at_nodes, window_.gradient[predictor], window_slopes_);
  }

  void weighted_curvature(slice<const block> weights, slice<block> sums) const override {
    fill(sums, 0);
    add_multiple(sums, -dot(weights, cumulative_), survived_.curvature);
    block mass = 0.0;
    for (const block& weight : weights) mass += weight;
    add_multiple(sums, mass, hazards_.of_events().curvature);
    if (!has_windows_) return;
    add_multiple(sums, dot(weights, window_slopes_), window_.curvature);
    const block bend = dot(weights, window_bends_);
    for (Index k = 0; k < size_; ++k) {
      add_multiple(sums.from(packed(k, 0)), bend * window_.gradient[k], window_.gradient.all().part(0, k + 1));
    }
  }

  /// H(from, time) and H(time, upper) where the term now is.
  [[nodiscard]] const block& survived() const { return survived_.total; }
  [[nodiscard]] block window() const { return has_windows_ ? select(open_ > 0.0, window_.total, 0.0) : 0.0; }

 private:
  static constexpr double largest_ratio = 1e25;  // Times any cumulative hazard it is finite.

  /// Leaves the derivatives of H as ratios to H, which a shift of the level does not change.
  void integrate(bool is_window, slice<const block> predictors, derivatives wanted, predictor_sums& out) {
    hazards_.integrate(is_window, predictors, wanted, out);
    const lane_mask overflows = out.total >= largest_cumulative_hazard;
    out.total = select(overflows, infinity<double>(), out.total);
    if (wanted == derivatives::none) return;
    const lane_mask has_ratio = ~overflows & (out.gradient[0] > 0.0);
    const block inverse = 1.0 / larger(out.gradient[0], smallest_cumulative_hazard);
    const auto divide = [&](slice<block> sums) {
      for (block& sum : sums) sum = select(has_ratio, clamped(sum * inverse, -largest_ratio, largest_ratio), 0.0);
    };
    divide(out.gradient);
    if (wanted != derivatives::first) divide(out.curvature);
  }

  /// Keeps the first and second derivatives of each node's log-probability in the window's H, times H and H^2.
  [[gnu::noinline]] void add_windows(const block& base, slice<const level_shift> line, slice<block> sums) {
    window_slopes_.resize(line.size());
    window_bends_.resize(line.size());
    for (Index j = 0; j < line.size(); ++j) {
      const block w = smaller(base * line[j].factor, largest_cumulative_hazard);
      const window_terms terms{w, open_};
      const lane_mask underflows = (w < smallest_cumulative_hazard) & (open_ > 0.0);
      sums[j] += select(underflows, -largest_cumulative_hazard, lane_log(terms.probability) + 0.0 * w);
      window_slopes_[j] = select(w < 700.0, terms.slope * w, 0.0);
      window_bends_[j] = -window_slopes_[j] * (w + window_slopes_[j]);
    }
  }

  subject_hazards hazards_;
  Index size_;
  bool has_windows_ = false;
  block open_;
  block event_value_;
  predictor_sums survived_;
  predictor_sums window_;
  block_vector cumulative_;  // H(from, time) at each node of the line.
  block_vector window_slopes_;
  block_vector window_bends_;
};

}  // namespace jointhaz::detail
