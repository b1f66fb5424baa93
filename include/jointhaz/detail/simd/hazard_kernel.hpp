// The log-hazard and its integral for a block of subjects. Each lane takes the fastest method that is exact for it.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <memory_resource>
#include <optional>
#include <span>
#include <stdexcept>

#include "jointhaz/detail/simd/arena.hpp"
#include "jointhaz/detail/simd/lone_subject.hpp"
#include "jointhaz/detail/simd/straight_kernel.hpp"
#include "jointhaz/detail/simd/taylor_kernel.hpp"

namespace jointhaz::detail {

/// What becomes of a curved lane that the Taylor series cannot do.
enum class last_resort : bool { none, quadrature };

/// Holds what all blocks share at one parameter value. Each thread needs its own.
template <depth Deepest, last_resort Rest = last_resort::quadrature>
class hazard_kernel {
 public:
  /// `curved_accuracy` is the size of the last terms kept where the model has no closed form.
  hazard_kernel(const hazard_form& form, std::pmr::memory_resource* memory, double curved_accuracy)
      : form_{form},
        rho_{form.baseline.rho()},
        log_rho_{std::log(rho_)},
        curved_accuracy_{curved_accuracy},
        spare_{memory} {
    if (straight_kernel<has_derivatives>::covers(form)) straight_.emplace(form);
  }

  [[nodiscard]] const hazard_form& form() const { return form_; }

  /// Chooses the subjects of the calls below. Their terms must last through those calls.
  [[gnu::flatten]] void select(const subject_terms& subjects) {
    subjects_.emplace(subjects);
    if (straight_) lines_ = straight_->lines(subjects);
  }

  /// The columns of hazard_form over [from, to]. A lane that has no value, or whose terms are not finite, gets NaN.
  template <depth Wanted>
  void integrate(const times& from, const times& to, std::span<block> out) {
    static_assert(Wanted <= Deepest);
    if (!straight_) return integrate_pieces(Wanted, from, to, out);
    straight_sums<block> sums;
    if (integrate_straight(Wanted, from, to, sums)) [[likely]] {
      straight_->set_columns(Wanted, sums, out);
    } else {
      finish_straight(Wanted, from, to, sums, out);
    }
  }

  /// log h(t) in each lane that has an event, and else 0. Unless only the value is wanted, the columns get its
  /// derivatives.
  template <depth Wanted>
  [[nodiscard]] block log_hazard(const times& t, const block& event, std::span<block> out) const {
    if (!straight_) return event * (log_power(t) + piecewise_log_hazard<Wanted>(t, event, out));
    if constexpr (Wanted != depth::value) {
      straight_->set_columns(event, t.of_events(event), event * by_log_rho(t), out);
      set_zero(out.subspan(form_.columns(depth::gradient)));
    }
    return event * straight_log_hazard(t);
  }

  /// event log h(time) - H(entry, time), and in the columns its derivatives. `scratch` is as long as they are.
  template <depth Wanted>
  [[nodiscard, gnu::flatten]] block survive(const outcomes& seen, std::span<block> out, std::span<block> scratch) {
    straight_sums<block> sums;
    if (!straight_) {
      integrate_pieces(Wanted, seen.entry, seen.time, scratch);
    } else if (!straight_->integrate(Wanted, lines_, seen.entry, seen.time, sums)) {
      finish_straight(Wanted, seen.entry, seen.time, sums, scratch);
    } else {  // Both terms have the same columns, so these are set once.
      const block event = block::load(seen.event);
      if constexpr (Wanted != depth::value) {
        straight_->set_columns(event - sums[of_h], seen.time.of_events(event) - sums[of_t_h],
                               event * by_log_rho(seen.time) - sums[of_h_by_log_rho], out);
      }
      if constexpr (Wanted == depth::hessian) straight_->set_pair_columns(sums, -1, out);
      return event * straight_log_hazard(seen.time) - sums[of_h];
    }
    const block result = log_hazard<Wanted>(seen.time, block::load(seen.event), out) - scratch[0];
    if constexpr (Wanted != depth::value) {
      for (std::size_t k = 0; k < out.size(); ++k) out[k] -= scratch[k];
    }
    return result;
  }

 private:
  static constexpr bool has_derivatives = Deepest != depth::value;

  [[nodiscard]] static block values_of(const times& t) { return t.all_zero() ? 0.0 : t.value(); }

  [[nodiscard]] block log_power(const times& t) const { return multiply_add(rho_ - 1, t.log(), log_rho_); }

  /// The derivative of log h in log rho. It stays finite at an infinite time, so that 0 times it is 0.
  [[nodiscard]] block by_log_rho(const times& t) const { return 1 + rho_ * smaller(t.log(), 1e3); }

  [[nodiscard, gnu::flatten]] block straight_log_hazard(const times& t) const {
    return multiply_add(lines_.rate, t.value(), log_power(t) + lines_.level);
  }

  template <depth Wanted>
  [[gnu::noinline]] block piecewise_log_hazard(const times& any, const block& event, std::span<block> out) const {
    if constexpr (Wanted != depth::value) {
      set_zero(out);
      out[0] = event;
      if (form_.baseline.has_power()) out[form_.power_column()] = event * by_log_rho(any);
    }
    const block t = any.of_events(event);
    block_polynomial powers;
    const auto powers_of = [&](const block& offset, const block& inside, std::size_t order) {
      powers[0] = event * inside;
      for (std::size_t k = 1; k < order; ++k) powers[k] = powers[k - 1] * offset;
      return std::span{powers}.first(order);
    };
    block sum = subjects_->eta;
    const auto add_baseline = [&](std::size_t piece, const block& inside, const block& offset) {
      const std::size_t order = form_.baseline.functions().order();
      const basis<>::polynomial_type p = form_.baseline.polynomial(piece);
      sum += inside * lane_horner(std::span{p}.first(order), offset);
      if constexpr (Wanted != depth::value) add_baseline_moments(form_, piece, powers_of(offset, inside, order), out);
    };
    const auto add_marker = [&](std::size_t piece, const block& inside, const block& offset) {
      const std::size_t order = form_.markers->order();
      block_polynomial p;
      set_marker_polynomial(form_, *subjects_, piece, std::span{p}.first(order));
      sum += inside * lane_horner(std::span<const block>{p}.first(order), offset);
      if constexpr (Wanted != depth::value) {
        add_marker_moments(form_, piece, powers_of(offset, inside, order), out);
      }
    };
    for_each_piece_of<closed_end::right>(form_.baseline.functions(), t, add_baseline);
    for_each_piece_of<closed_end::left>(*form_.markers, t, add_marker);
    return sum;
  }

  /// One copy of the code serves every depth.
  [[gnu::noinline, gnu::flatten]] bool integrate_straight(depth wanted, const times& from, const times& to,
                                                          straight_sums<block>& sums) const {
    return straight_->integrate(wanted, lines_, from, to, sums);
  }

  [[gnu::noinline]] void integrate_pieces(depth wanted, const times& any_from, const times& to, std::span<block> out) {
    const block from = values_of(any_from);
    if (is_finite(sum_of(to.value()))) {
      taylor().integrate(wanted, *subjects_, from, to.value(), out);
      if (is_finite(sum_of(out[0]))) return;
    } else {
      out[0] = unfinished;
    }
    for (Index i = 0; i < lanes; ++i) {
      if (is_finite(out[0][i])) continue;
      for (block& column : out) column[i] = 0;
      if (from[i] == to.at[i]) continue;
      if constexpr (Rest == last_resort::quadrature) {
        if (attempt([&] { integrate_alone<has_derivatives>(form_, *subjects_, i, from[i], to.at[i], out); })) continue;
      }
      out[0][i] = unfinished;
    }
  }

  /// The unfinished lanes go together if there are enough of them to pay for a whole block, and else one by one.
  [[gnu::noinline]] void finish_straight(depth wanted, const times& any_from, const times& to,
                                         straight_sums<block>& sums, std::span<block> out) {
    constexpr std::size_t enough_for_values = register_lanes == 2 ? 7 : 5;  // Measured on steep slopes.
    constexpr std::size_t enough_for_derivatives = 3;
    const std::size_t enough = wanted == depth::value ? enough_for_values : enough_for_derivatives;
    const block from = values_of(any_from);
    std::array<Index, lanes> waiting;  // Only the first `count` are read.
    std::size_t count = 0;
    for (Index i = 0; i < lanes; ++i) {
      waiting[count] = i;
      count += is_nan(sums[of_h][i]) ? 1U : 0U;
    }
    const bool together = count >= enough && is_finite(sum_of(to.value()));
    if (together) {
      block end = from;
      for (const Index i : std::span{waiting}.first(count)) end[i] = to.at[i];
      spare_.resize(out.size());
      taylor().integrate(wanted, *subjects_, from, end, spare_);
    }
    for (const Index i : std::span{waiting}.first(count)) {
      if (together && is_finite(spare_[0][i])) continue;
      for (block& sum : sums) sum[i] = 0;
      if (from[i] == to.at[i]) continue;
      const auto close = [&] {
        const auto lone = straight_->alone(wanted, lines_.level[i], lines_.rate[i], from[i], to.at[i]);
        for (std::size_t k = 0; k < lone.size(); ++k) sums[k][i] = lone[k];
      };
      if (!is_finite(lines_.level[i] + lines_.rate[i]) || !attempt(close)) sums[of_h][i] = unfinished;
    }
    const block totals = sums[of_h];
    if (wanted != depth::value) {
      const block least = smallest_cumulative_hazard * indicator(sums[of_t_h] > 0);
      sums[of_h] = smaller(larger(totals, least), largest_cumulative_hazard);
      straight_->set_columns(wanted, sums, out);
    }
    out[0] = totals;
    for (const Index i : std::span{waiting}.first(together ? count : 0)) {
      for (std::size_t k = 0; k < out.size() && is_finite(spare_[0][i]); ++k) out[k][i] = spare_[k][i];
    }
  }

  /// An error leaves the lane without a value. The caller knows whose lane it is, and reports it.
  template <class Compute>
  [[nodiscard]] static bool attempt(const Compute& compute) {
    try {
      compute();
      return true;
    } catch (const std::logic_error&) {
      return false;
    } catch (const convergence_error&) {
      return false;
    }
  }

  /// Its tables are made only if some lane needs them.
  const taylor_kernel<has_derivatives>& taylor() {
    return taylor_ ? *taylor_ : taylor_.emplace(form_, form_.order() <= 2 ? 2e-14 : curved_accuracy_);
  }

  straight_lines lines_;
  const hazard_form& form_;
  double rho_;
  double log_rho_;
  double curved_accuracy_;
  std::optional<subject_terms> subjects_;
  std::optional<straight_kernel<has_derivatives>> straight_;
  std::optional<taylor_kernel<has_derivatives>> taylor_;
  arena_blocks spare_;
};

}  // namespace jointhaz::detail
