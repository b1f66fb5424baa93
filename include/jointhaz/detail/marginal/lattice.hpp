// Quasi-random points with nearly normal coordinates: a randomly shifted rank-1 lattice in each lane.
#pragma once

#include <array>
#include <cstdint>

#include "jointhaz/core/hashing.hpp"
#include "jointhaz/detail/marginal/block_algebra.hpp"
#include "jointhaz/detail/simd/elementary.hpp"

namespace jointhaz::detail {

/// The logarithm of a product of positive factors that might overflow.
class log_product {
 public:
  void multiply(const block& factor) {
    constexpr int most_factors = 16;  // So many of up to 1e19 stay in range.
    pending_ *= factor;
    if (++count_ % most_factors != 0) return;
    log_ = value();
    pending_ = 1.0;
  }

  [[nodiscard]] block value() const { return log_ + floored_log(pending_); }

 private:
  block log_ = 0.0;
  block pending_ = 1.0;
  int count_ = 0;
};

/// Point k of n has the coordinates u_j = k a_j / n + shift_j, modulo 1.
class shifted_lattice {
 public:
  explicit shifted_lattice(Index dimensions) : at_{dimensions}, steps_{dimensions} {}

  /// `points` is a power of 2. There is a key for each integral, which gives its shifts. The lanes repeat the integrals
  /// in order, and the copies of one take its points in turn.
  void begin(Index points, slice<const std::uint64_t> keys) {
    points_ = points;
    copies_ = lanes / keys.size();
    for (Index lane = 0; lane < lanes; ++lane) number_[lane] = static_cast<double>(Index{lane / keys.size()});
    number_ = select(number_ < static_cast<double>(copies_), number_, static_cast<double>(points));
    const auto size = static_cast<std::uint64_t>(points);
    for (Index j = 0; j < at_.size(); ++j) {
      const std::uint64_t generator = generator_of(static_cast<std::size_t>(j));
      const auto fraction = [&](Index k) {
        return static_cast<double>(static_cast<std::uint64_t>(k) * generator % size) / static_cast<double>(size);
      };
      steps_[j] = fraction(copies_);
      for (Index lane = 0; lane < lanes; ++lane) {
        // An odd multiple of 2^-33, so that every sum is exact and none is a whole number.
        const auto bits = hashed(keys[lane % keys.size()], static_cast<std::uint64_t>(j)) >> 31U | 1U;
        at_[j][lane] = static_cast<double>(bits) * 0x1p-33 + fraction(lane / keys.size());
      }
      wrap(at_[j]);
    }
  }

  [[nodiscard]] Index rounds() const { return (points_ + copies_ - 1) / copies_; }

  /// The lanes that still have a point.
  [[nodiscard]] lane_mask is_live() const { return number_ < static_cast<double>(points_); }

  /// 1 at the even points, which are a lattice of half the size, and -1 at the odd ones.
  [[nodiscard]] block parity() const {
    block signs;
    for (Index lane = 0; lane < lanes; ++lane) signs[lane] = static_cast<Index>(number_[lane]) % 2 == 0 ? 1 : -1;
    return signs;
  }

  /// Sets y = c L / (1 + b L^2)^(1/4), where L = logit(u), and returns the logarithm of the Jacobian, less a constant.
  /// At a `lightness` of 1, y is close to normal, with tails a little heavier. At 0, b is 0 and y is logistic.
  [[gnu::flatten]] block set_point(slice<const block> lightness, slice<block> y) const {
    constexpr double c = 0.627;
    constexpr double lightest = 0.035;
    log_product jacobian;
    for (Index j = 0; j < at_.size(); ++j) {
      const block& u = at_[j];
      const block logit = lane_log(u / (1.0 - u));
      const block bend = multiply_add(lightest * lightness[j] * logit, logit, 1.0);
      const block inverse = 1.0 / (root(root(bend)) * bend * u * (1.0 - u));
      y[j] = c * logit * inverse * bend * u * (1.0 - u);
      jacobian.multiply((1.0 + bend) * inverse * 0.125);  // 1 at the centre.
    }
    return jacobian.value();
  }

  void advance() {
    number_ += static_cast<double>(copies_);
    for (Index j = 0; j < at_.size(); ++j) wrap(at_[j] += steps_[j]);
  }

 private:
  /// The first are good up to 2^15 points; tests/data/make_lattice.R finds them. The higher bits, and any further
  /// generators, are random, which is good on average.
  [[nodiscard]] static std::uint64_t generator_of(std::size_t j) {
    constexpr std::array<std::uint64_t, 24> chosen{1,     22803, 25233, 15961, 22979, 12201, 13147, 31441,
                                                   20087, 1397,  8143,  18467, 29027, 25529, 8719,  13793,
                                                   10725, 20861, 11001, 21043, 17129, 30281, 25621, 24735};
    const std::uint64_t random = hashed(0, std::uint64_t{j});
    return j < chosen.size() ? chosen.at(j) | random << 15U : random | 1U;
  }

  static void wrap(block& u) { u -= indicator(u >= 1.0); }

  block_vector at_;
  list<double> steps_;
  block number_ = 0.0;  // Of each lane's present point.
  Index points_ = 0;
  Index copies_ = 1;
};

}  // namespace jointhaz::detail
