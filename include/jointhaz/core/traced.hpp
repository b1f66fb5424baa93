// The number type that a fit gives to a function of the user's. It records the arithmetic, so that the engine can
// differentiate the function and evaluate it on vector lanes.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "jointhaz/core/errors.hpp"

namespace jointhaz {

namespace detail {

inline constexpr double log_root_two_pi = 0.91893853320467274;

enum class opcode : std::uint8_t {
  constant,
  input,
  add,
  subtract,
  multiply,
  absorbing_multiply,  // 0 if either operand is 0, even if the other is infinite or NaN.
  divide,
  exp,
  expm1,
  log,
  log1p,
  sqrt,
  sin,
  cos,
  atan,
  scaled_tail,    // exp(x^2) erfc(x), for x >= 0.
  is_number,      // 0 for NaN, and else 1.
  choose,         // The second operand where the first is positive, and else the third.
  variable,       // Its operand, as something to differentiate in,
  derivative,     // and the derivative of the first operand in such a second.
  plus_product,   // c + a b,
  minus_product,  // and c - a b. Neither is recorded: each stands for two steps of a program.
};

/// Its operands are earlier instructions.
struct instruction {
  opcode code;
  int a = -1;
  int b = -1;
  int c = -1;
  double value = 0;  // Of a constant, or the number of an input.
};

/// A comparison that the function made: the recording holds wherever this instruction is, or is not, positive.
struct branch {
  int instruction;
  bool is_positive;
};

/// An instruction at whose change of sign the function may not be smooth, and its value when it was recorded.
struct recorded_switch {
  int instruction = -1;
  double value = 0;
};

struct recording {
  std::vector<instruction> instructions;
  std::vector<branch> branches;
  std::vector<recorded_switch> switches;
  std::vector<branch>
      forced_branches;  // The next comparisons take these outcomes, from the back, and are not recorded.
};

[[nodiscard]] inline double scaled_tail(double x) {
  constexpr double far = 25;  // Beyond it erfc nears underflow, and the asymptotic series is exact to rounding.
  if (x < far) return std::exp(x * x) * std::erfc(x) * (1 + std::fma(x, x, -x * x));
  double sum = 1;
  for (int k = 8; k > 0; --k) sum = 1 - sum * (k - 0.5) / (x * x);
  return sum * std::numbers::inv_sqrtpi / x;
}

[[nodiscard, gnu::noinline]] inline double result_of(opcode code, double a, double b, double c) {
  switch (code) {
    case opcode::add:
      return a + b;
    case opcode::subtract:
      return a - b;
    case opcode::multiply:
      return a * b;
    case opcode::absorbing_multiply:
      return a == 0 || b == 0 ? 0 : a * b;
    case opcode::divide:
      return a / b;
    case opcode::exp:
      return std::exp(a);
    case opcode::expm1:
      return std::expm1(a);
    case opcode::log:
      return std::log(a);
    case opcode::log1p:
      return std::log1p(a);
    case opcode::sqrt:
      return std::sqrt(a);
    case opcode::sin:
      return std::sin(a);
    case opcode::cos:
      return std::cos(a);
    case opcode::atan:
      return std::atan(a);
    case opcode::scaled_tail:
      return scaled_tail(a);
    case opcode::is_number:
      return std::isnan(a) ? 0 : 1;
    case opcode::choose:
      return a > 0 ? b : c;
    default:
      return a;
  }
}

}  // namespace detail

/// It behaves as a double does, but for its functions being found unqualified. A comparison is allowed, and each of its
/// outcomes is recorded apart; fmax, fmin and abs need none. Without a recording it simply computes.
class traced {
  using op = detail::opcode;

 public:
  traced(double value = 0) : value_{value} {}
  traced(double value, detail::recording& record, int input)
      : value_{value}, record_{&record}, place_{append(record, {op::input, -1, -1, -1, static_cast<double>(input)})} {}

  /// For the library. A function that reads it hides its argument from the derivatives.
  [[nodiscard]] double unrecorded_value() const { return value_; }

  /// For the library: the recording that this number is part of, or null for a constant.
  [[nodiscard]] detail::recording* get_recording() const { return record_; }

  /// For the library: the result of an instruction that is already recorded.
  [[nodiscard]] static traced make_recorded(double value, detail::recording& record, int instruction) {
    traced result{value};
    result.record_ = &record;
    result.place_ = instruction;
    return result;
  }

  [[nodiscard]] int place_in(detail::recording& record) const {
    return record_ != nullptr ? place_ : append(record, {op::constant, -1, -1, -1, value_});
  }

  friend traced operator+(const traced& a) { return a; }
  friend traced operator-(const traced& a) { return 0.0 - a; }
  friend traced operator+(const traced& a, const traced& b) { return apply(op::add, a, &b); }
  friend traced operator-(const traced& a, const traced& b) { return apply(op::subtract, a, &b); }
  friend traced operator*(const traced& a, const traced& b) { return apply(op::multiply, a, &b); }
  friend traced operator/(const traced& a, const traced& b) { return apply(op::divide, a, &b); }
  traced& operator+=(const traced& b) { return *this = *this + b; }
  traced& operator-=(const traced& b) { return *this = *this - b; }
  traced& operator*=(const traced& b) { return *this = *this * b; }
  traced& operator/=(const traced& b) { return *this = *this / b; }

  friend bool operator>(const traced& a, const traced& b) { return (a - b).record_switch().is_positive(); }
  friend bool operator<(const traced& a, const traced& b) { return b > a; }
  friend bool operator<=(const traced& a, const traced& b) { return !(a > b) && are_ordered(a, b); }
  friend bool operator>=(const traced& a, const traced& b) { return b <= a; }
  friend bool operator==(const traced& a, const traced& b) { return a <= b && a >= b; }

  friend traced exp(const traced& x) { return apply(op::exp, x); }
  friend traced expm1(const traced& x) { return apply(op::expm1, x); }
  friend traced log(const traced& x) { return apply(op::log, x); }
  friend traced log1p(const traced& x) { return apply(op::log1p, x); }
  friend traced sqrt(const traced& x) { return apply(op::sqrt, x); }
  friend traced sin(const traced& x) { return apply(op::sin, x); }
  friend traced cos(const traced& x) { return apply(op::cos, x); }
  friend traced atan(const traced& x) { return apply(op::atan, x); }

  /// `positive` where x > 0, and else `otherwise`, without a branch.
  friend traced where_positive(const traced& x, const traced& positive, const traced& otherwise) {
    return select(x.record_switch(), positive, otherwise);
  }

  /// The derivative of a function at x, which must be recorded. Its value is known only to the engine.
  [[nodiscard]] static traced slope(const std::function<traced(const traced&)>& function, const traced& x) {
    const traced variable = apply(op::variable, x);
    return apply(op::derivative, function(variable), &variable);
  }

  friend traced abs(const traced& x) { return where_positive(x, x, -x); }
  friend traced fabs(const traced& x) { return abs(x); }
  friend traced max(const traced& a, const traced& b) { return where_positive(b - a, b, a); }
  friend traced min(const traced& a, const traced& b) { return where_positive(a - b, b, a); }
  friend traced fmax(const traced& a, const traced& b) { return select(apply(op::is_number, b), max(b, a), a); }
  friend traced fmin(const traced& a, const traced& b) { return select(apply(op::is_number, a), min(a, b), b); }
  friend traced log10(const traced& x) { return log(x) / std::numbers::ln10; }
  friend traced log2(const traced& x) { return log(x) / std::numbers::ln2; }
  friend traced exp2(const traced& x) { return exp(x * std::numbers::ln2); }
  friend traced tan(const traced& x) { return sin(x) / cos(x); }
  friend traced sinh(const traced& x) { return (expm1(x) - expm1(-x)) / 2; }
  friend traced cosh(const traced& x) { return (exp(x) + exp(-x)) / 2; }
  friend traced tanh(const traced& x) {
    const traced fall = expm1(-2 * select(x, x, -x));
    return select(x, -fall, fall) / (2 + fall);
  }
  friend traced erfc(const traced& x) {
    const traced tail = apply(op::scaled_tail, select(x, x, -x)) * exp(-x * x);
    return select(x, tail, 2 - tail);
  }
  friend traced erf(const traced& x) { return 1 - erfc(x); }

  /// log(1 + exp(x)).
  friend traced log1p_exp(const traced& x) { return select(x, x, 0) + log1p(exp(select(x, -x, x))); }

  /// The logarithm of the standard normal distribution function.
  friend traced log_normal_cdf(const traced& x) {
    const traced scaled = apply(op::scaled_tail, select(x, x, -x) / std::numbers::sqrt2) / 2;
    return select(x, log1p(-scaled * exp(-x * x / 2)), log(scaled) - x * x / 2);
  }

  /// For x > 0: Stirling's series at x + 8, brought down by the recurrence.
  friend traced lgamma(const traced& x) {
    const traced z = x + 8;
    const traced w = 1 / (z * z);
    traced series;
    for (const double c : {1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12})
      series = series * w + c;
    const traced ends = x * (x + 7);  // The factors x to x + 7, in pairs.
    return (z - 0.5) * log(z) - z + series / z + detail::log_root_two_pi -
           log(ends * (ends + 6) * (ends + 10) * (ends + 12));
  }

  /// A small whole power is a product, and so takes any base.
  friend traced pow(const traced& base, const traced& power) {
    constexpr double most_factors = 16;
    if (power.record_ == nullptr && power.value_ == std::trunc(power.value_) &&
        std::abs(power.value_) <= most_factors) {
      traced product = 1;
      for (int k = 0; k < std::abs(power.value_); ++k) product *= base;
      return power.value_ < 0 ? 1 / product : product;
    }
    const traced log_base = log(base);
    return exp(apply(op::absorbing_multiply, power, &log_base));
  }

 private:
  static int append(detail::recording& record, const detail::instruction& next) {
    record.instructions.push_back(next);
    return static_cast<int>(record.instructions.size()) - 1;
  }

  [[gnu::noinline]] static traced apply(op code, const traced& a, const traced* b = nullptr,
                                        const traced* c = nullptr) {
    traced result{detail::result_of(code, a.value_, b != nullptr ? b->value_ : 0, c != nullptr ? c->value_ : 0)};
    for (const traced* operand : {&a, b, c}) {
      if (operand != nullptr && operand->record_ != nullptr) result.record_ = operand->record_;
    }
    if (result.record_ == nullptr) return result;
    const auto place = [&](const traced* operand) {
      return operand != nullptr ? operand->place_in(*result.record_) : -1;
    };
    result.place_ = append(*result.record_, {code, place(&a), place(b), place(c)});
    return result;
  }

  /// where_positive without a switch, for arms that join smoothly.
  [[nodiscard]] static traced select(const traced& x, const traced& positive, const traced& otherwise) {
    return apply(op::choose, x, &positive, &otherwise);
  }

  [[nodiscard]] static bool are_ordered(const traced& a, const traced& b) {
    return apply(op::is_number, a).is_positive() && apply(op::is_number, b).is_positive();
  }

  [[nodiscard]] const traced& record_switch() const {
    if (record_ != nullptr) record_->switches.push_back({place_, value_});
    return *this;
  }

  [[nodiscard]] bool is_positive() const {
    if (record_ == nullptr) return value_ > 0;
    const bool is_forced = !record_->forced_branches.empty();
    const bool outcome = is_forced ? record_->forced_branches.back().is_positive : value_ > 0;
    if (is_forced) record_->forced_branches.pop_back();
    if (!is_forced) record_->branches.push_back({place_, outcome});
    return outcome;
  }

  double value_;
  detail::recording* record_ = nullptr;
  int place_ = -1;
};

/// A parameter of a function of the user's, with a rough starting value.
struct named_start {
  std::string name;
  double start = 0;
};

/// The parameters or covariates that such a function is given.
class traced_values : public std::span<const traced> {
 public:
  using span::span;  // NOLINT(modernize-use-equals-default): the check takes the inherited ones for ours.
  traced_values(span values) : span{values} {}

  /// @throws std::invalid_argument beyond the last.
  [[nodiscard]] const traced& operator[](std::integral auto k) const {
    if (static_cast<std::size_t>(k) >= size())
      detail::fail<std::invalid_argument>("joint_model", "a function of yours reads entry ", k,
                                          " of its parameters or covariates, but is given ", size(),
                                          empty() ? "; list a curve's covariates in its options" : "");
    return data()[k];
  }
};

}  // namespace jointhaz
