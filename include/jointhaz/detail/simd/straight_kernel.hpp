// The fastest integral: straight markers under a Weibull or Gompertz baseline, for one exponential and one
// polynomial a subject.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

#include "jointhaz/detail/simd/elementary.hpp"
#include "jointhaz/detail/simd/hazard_form.hpp"
#include "jointhaz/detail/simd/outcomes.hpp"
#include "jointhaz/detail/simd/shape_rate_dual.hpp"
#include "jointhaz/detail/simd/steep_series.hpp"

namespace jointhaz::detail {

/// The log-hazard of each lane, less the power of t: level + rate t.
struct straight_lines {
  block level;
  block rate;
};

/// The integrals of h, t h, the derivative of h in log rho, and t^2 h. Only the first sums_for(wanted) are set.
template <class Value>
using straight_sums = std::array<Value, 4>;

inline constexpr std::size_t of_h = 0;
inline constexpr std::size_t of_t_h = 1;
inline constexpr std::size_t of_h_by_log_rho = 2;
inline constexpr std::size_t of_t2_h = 3;

[[nodiscard]] constexpr std::size_t sums_for(depth wanted) {
  return wanted == depth::value ? 1 : 2 + static_cast<std::size_t>(wanted);
}

/// Without `Derivatives` it gives only H.
template <bool Derivatives>
class straight_kernel {
 public:
  using sums = straight_sums<block>;

  [[nodiscard]] static bool covers(const hazard_form& form) {
    const auto is_straight = [](const basis<>& b) { return b.pieces() == 1 && b.order() <= 2 && b.start(0) == 0; };
    return is_straight(form.baseline.functions()) && is_straight(*form.markers) &&
           form.columns(depth::gradient) <= max_columns;
  }

  explicit straight_kernel(const hazard_form& form)
      : form_{form},
        rho_{form.baseline.rho()},
        series_{form.baseline.power_law().series()},
        shared_{form.baseline.polynomial(0)} {
    const auto note = [&](std::size_t column, std::span<const double> p) {
      std::copy(p.begin(), p.end(), lines_[column].begin());
    };
    form.baseline.functions().for_each_term(0,
                                            [&](std::size_t k, auto p) { note(hazard_form::baseline_column(k), p); });
    form.markers->for_each_term(0, [&](std::size_t k, auto p) { note(form.marker_column(k), p); });
    first_marker_ = form.marker_column(0);
    columns_ = form.columns(depth::gradient);
    power_column_ = form.baseline.has_power() ? form.power_column() : 0;
    is_plain_ = form.coefficients() == 2 && lines_[first_marker_][1] == 0 && lines_[first_marker_ + 1][0] == 0;
    if constexpr (Derivatives) {
      by_log_rho_ = series_.by_log_rho(form.baseline.rho());
      times_x_[0] = series_.times_x(series_.moments());
      times_x_[1] = series_.times_x(times_x_[0]);
    }
  }

  [[nodiscard, gnu::flatten]] straight_lines lines(const subject_terms& subjects) const {
    const std::span<const block> c = subjects.coefficients;
    const auto weight = [&](std::size_t k, std::size_t power) {
      return form_.alpha * lines_[first_marker_ + k][power];
    };
    if (is_plain_)
      return {multiply_add(weight(0, 0), c[0], subjects.eta + shared_[0]),
              multiply_add(weight(1, 1), c[1], shared_[1])};
    straight_lines sum{subjects.eta + shared_[0], shared_[1]};
    for (std::size_t k = 0; k < c.size(); ++k) {
      sum.level += weight(k, 0) * c[k];
      sum.rate += weight(k, 1) * c[k];
    }
    return sum;
  }

  /// Returns whether every lane is done. The others have `unfinished` in their first sum.
  [[gnu::flatten]] bool integrate(depth wanted, const straight_lines& lines, const times& from, const times& to,
                                  sums& whole) const {
    const bool done = from_zero(wanted, lines, to, whole);
    return from.all_zero() ? done : subtract_earlier(wanted, lines, from, to, whole) && done;
  }

  /// One lane at any slope, by the scalar closed forms: t^k h has the shape rho + k.
  [[nodiscard, gnu::noinline]] straight_sums<double> alone(depth wanted, double level, double rate, double from,
                                                           double to) const {
    if constexpr (Derivatives) {
      if (wanted != depth::value) return alone_with_derivatives(wanted, level, rate, from, to);
    }
    const weibull<>& power = form_.baseline.power_law();
    return {power.tilted_integral(rate, from, to).times_exp(level + rate * from - power.log_lambda()).value()};
  }

  /// Turns the sums into hazard_form's columns, up to the pairs.
  void set_columns(const block& h, const block& t_h, const block& by_log_rho, std::span<block> out) const {
    out[0] = h;
    for (std::size_t k = 1; k < columns_; ++k) {
      out[k] = k == power_column_ ? by_log_rho : multiply_add(lines_[k][0], h, lines_[k][1] * t_h);
    }
  }

  /// The pairs, times `sign`.
  void set_pair_columns(const sums& whole, double sign, std::span<block> out) const {
    std::size_t next = columns_;
    for (std::size_t j = first_marker_; j < columns_; ++j) {
      const std::array a{sign * lines_[j][0], sign * lines_[j][1]};
      for (std::size_t k = first_marker_; k < columns_; ++k) {
        const std::array b = lines_[k];
        out[next++] =
            a[0] * b[0] * whole[of_h] + (a[0] * b[1] + a[1] * b[0]) * whole[of_t_h] + a[1] * b[1] * whole[of_t2_h];
      }
    }
  }

  /// All the columns that are wanted.
  void set_columns(depth wanted, const sums& whole, std::span<block> out) const {
    if (wanted == depth::value) {
      out[0] = whole[of_h];
    } else {
      set_columns(whole[of_h], whole[of_t_h], whole[of_h_by_log_rho], out);
      if (wanted == depth::hessian) set_pair_columns(whole, 1, out);
    }
  }

 private:
  static constexpr std::size_t max_columns = 16;
  static constexpr double max_exponent = 600;

  [[nodiscard]] straight_sums<double> alone_with_derivatives(depth wanted, double level, double rate, double from,
                                                             double to) const {
    using number = shape_rate_dual;
    const double rho = rho_;
    const power_exponential<number> integrand{number{rho, number::pair{1, 0}}, number{rate, number::pair{0, 1}}};
    const number log_total = integrand.integral(number{from}, number{to}).log();
    const double total = std::exp(log_total.value + (level + rate * from));
    const double cumulative = is_finite(log_total) ? representable(total) : 0;
    straight_sums<double> result{total, cumulative * (from + log_total.partials[1]),
                                 cumulative * rho * log_total.partials[0]};
    if (wanted == depth::hessian && cumulative > 0) {
      const double log_second = power_exponential<double>{rho + 2, rate}.integral(from, to).log();
      result[of_t2_h] = cumulative * rho / (rho + 2) * std::exp(log_second - log_total.value);
    }
    return result;
  }

  [[gnu::noinline, gnu::flatten]] bool subtract_earlier(depth wanted, const straight_lines& lines, const times& from,
                                                        const times& to, sums& whole) const {
    sums before{};
    const bool done = from_zero(wanted, lines, from, before);
    const lane_mask open = to.value() > from.value();
    const lane_mask cancels = open & (before[of_h] > max_cancellation * whole[of_h]);
    for (std::size_t k = 0; k < sums_for(wanted); ++k) whole[k] = select(open, whole[k] - before[k], 0.0);
    if (!any(cancels)) return done;
    whole[of_h] = select(cancels, unfinished, whole[of_h]);
    return false;
  }

  [[gnu::flatten]] bool from_zero(depth wanted, const straight_lines& lines, const times& t, sums& out) const {
    const block z = lines.rate * t.value();
    const block log_power = rho_ * t.log();
    block exponent = multiply_add(series_.centre(), z, lines.level + log_power);
    if (t.has_zeros) exponent *= indicator(t.value() > 0);
    const double steepest = largest_of(absolute(z));
    const bool ordinary = steepest <= centred_series::reach && sum_of(square(exponent)) <= max_exponent * max_exponent;
    const std::size_t terms = ordinary ? centred_series::terms_for(steepest) : centred_series::max_terms;

    block scale = lane_exp(exponent);
    if (t.has_zeros) scale *= indicator(t.value() > 0);
    out[of_h] = scale * centred_series::evaluate(series_.moments(), z, terms);
    if (Derivatives && wanted != depth::value) {
      const std::size_t more = std::max<std::size_t>(terms - (terms < 24 ? 0 : 4), 12);  // Still good to 1e-12.
      out[of_t_h] = scale * t.value() * centred_series::evaluate(times_x_[0], z, more);
      out[of_h_by_log_rho] = log_power * out[of_h] + scale * centred_series::evaluate(by_log_rho_, z, more);
      if (wanted == depth::hessian) {
        out[of_t2_h] = scale * square(t.value()) * centred_series::evaluate(times_x_[1], z, more);
      }
    }
    if (ordinary) [[likely]] {
      return true;
    }
    const lane_mask in_reach = (absolute(z) <= centred_series::reach) & (absolute(exponent) <= max_exponent);
    out[of_h] = select(in_reach, out[of_h], unfinished);
    return finish_steep(wanted, lines, t, out);
  }

  /// Takes the unfinished lanes that the steep series reaches, and returns whether none is left.
  [[gnu::noinline]] bool finish_steep(depth wanted, const straight_lines& lines, const times& t, sums& out) const {
    const block slope = lines.rate * t.value();
    const block log_power = rho_ * t.log();
    const block exponent = lines.level + log_power + smaller(slope, 0.0);
    const lane_mask is_left = ~(out[of_h] >= 0.0);
    const lane_mask takes =
        is_left & (absolute(slope) <= steep_series::reach) & (absolute(exponent) <= max_exponent - steep_series::reach);
    if (!any(takes)) return !any(is_left);
    const block z = select(takes, slope, 0.0);
    const block scale = rho_ * lane_exp(select(takes, exponent, 0.0));
    const auto set = [&](std::size_t k, const block& value) { out[k] = select(takes, scale * value, out[k]); };
    const steep_series whole{rho_, z, wanted != depth::value};
    set(of_h, whole.sum);
    if (Derivatives && wanted != depth::value) {
      set(of_t_h, t.value() * steep_series{rho_ + 1, z}.sum);
      set(of_h_by_log_rho, (1 + log_power) * whole.sum + rho_ * whole.by_shape);
      if (wanted == depth::hessian) set(of_t2_h, square(t.value()) * steep_series{rho_ + 2, z}.sum);
    }
    return !any(is_left & ~takes);
  }

  const hazard_form& form_;
  double rho_;
  const centred_series& series_;
  basis<>::polynomial_type shared_;                         // The baseline's level and rate.
  std::array<std::array<double, 2>, max_columns> lines_{};  // The function behind each column, as a level and a rate.
  std::size_t first_marker_;
  std::size_t columns_;
  std::size_t power_column_;
  bool is_plain_;  // Whether the markers' coefficients are just an intercept and a slope.
  centred_series::coefficients by_log_rho_;
  std::array<centred_series::coefficients, 2> times_x_;
};

}  // namespace jointhaz::detail
