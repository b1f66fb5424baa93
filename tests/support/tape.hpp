// The least that behaves as CppAD's numbers do: operations are recorded once, and replayed at other values.
#pragma once

#include <cmath>
#include <cstddef>
#include <jointhaz/core/scalar_traits.hpp>
#include <vector>

namespace tape {

enum class operation : char { constant, input, add, multiply, divide, exp, log };

struct entry {
  operation kind;
  std::size_t first;
  std::size_t second;
  double value;
};

inline std::vector<entry> entries;

/// Its traits say nothing of replays if Replayed, as a user's might not, and otherwise that there are none.
template <bool Replayed>
struct number {
  std::size_t at;

  number(double constant = 0) : number{entry{operation::constant, 0, 0, constant}} {}
  explicit number(const entry& step) : at{entries.size()} { entries.push_back(step); }

  double value() const { return entries[at].value; }

  friend number operator+(number a, number b) { return number{{operation::add, a.at, b.at, a.value() + b.value()}}; }
  friend number operator*(number a, number b) {
    return number{{operation::multiply, a.at, b.at, a.value() * b.value()}};
  }
  friend number operator/(number a, number b) { return number{{operation::divide, a.at, b.at, a.value() / b.value()}}; }
  friend number operator-(number a) { return a * -1; }
  friend number operator-(number a, number b) { return a + -b; }
  friend number exp(number a) { return number{{operation::exp, a.at, 0, std::exp(a.value())}}; }
  friend number log(number a) { return number{{operation::log, a.at, 0, std::log(a.value())}}; }
  number& operator+=(number b) { return *this = *this + b; }
  number& operator*=(number b) { return *this = *this * b; }
};

/// Starts a new tape, whose one input has this value.
template <bool Replayed>
number<Replayed> record_from(double input) {
  entries.clear();
  return number<Replayed>{{operation::input, 0, 0, input}};
}

struct result {
  double value;
  double derivative;
};

template <bool Replayed>
result replay(number<Replayed> output, double input) {
  std::vector<result> r{{input, 1}};
  for (std::size_t k = 1; k <= output.at; ++k) {
    const auto [a, da] = r[entries[k].first];
    const auto [b, db] = r[entries[k].second];
    switch (entries[k].kind) {
      case operation::add:
        r.push_back({a + b, da + db});
        break;
      case operation::multiply:
        r.push_back({a * b, da * b + a * db});
        break;
      case operation::divide:
        r.push_back({a / b, (da - a / b * db) / b});
        break;
      case operation::exp:
        r.push_back({std::exp(a), std::exp(a) * da});
        break;
      case operation::log:
        r.push_back({std::log(a), da / a});
        break;
      default:
        r.push_back({entries[k].value, 0});
    }
  }
  return r.back();
}

template <bool Replayed>
struct traits {
  using plain = number<Replayed>;
  using real = double;
  static constexpr int order = 1;
  static double primal(const plain& x) { return x.value(); }
};

}  // namespace tape

template <>
struct jointhaz::scalar_traits<tape::number<true>> : tape::traits<true> {};

template <>
struct jointhaz::scalar_traits<tape::number<false>> : tape::traits<false> {
  static constexpr bool replayed = false;
};
