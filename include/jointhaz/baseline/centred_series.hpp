// The fast form of a Weibull hazard's integral under a linear marker, for moderate slopes.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cstddef>

namespace jointhaz::detail {

/// E[exp(z X)] for X ~ Beta(rho, 1), which is 1F1(rho; rho + 1; z), as exp(centre z) times a polynomial in z.
/// The coefficients are the central moments over k!. They depend on rho alone, so all subjects share them, and
/// centring at the mean keeps the polynomial at 1 or more, so that its terms barely cancel.
template <std::size_t Terms>
class beta_series {
 public:
  static_assert(Terms % 8 == 0);
  static constexpr std::size_t max_terms = Terms;
  static constexpr double reach = 7;  // The largest |z| for which 40 terms are exact to rounding.

  using coefficients = std::array<double, max_terms>;

  static constexpr coefficients inverse_factorials = [] {
    coefficients result{1};
    for (std::size_t k = 1; k < max_terms; ++k) result[k] = result[k - 1] / static_cast<double>(k);
    return result;
  }();

  /// By parts, a_k = (rho (1 - centre)^k / k! - centre a_(k-1)) / (rho + k).
  [[gnu::flatten]] explicit beta_series(double rho) : centre_{rho / (rho + 1)} {
    recur(rho, moments_, [](std::size_t /*k*/, const quad& powers) { return powers; });
    moments_[0] = 1;  // Exactly, so that a slope of 0 changes nothing.
  }

  /// Written out so that it uses vector registers: compilers copy an array of this size with a slow string move.
  beta_series(const beta_series& other) : centre_{other.centre_} {
#pragma GCC unroll 10
    for (std::size_t k = 0; k < max_terms; k += 4) Eigen::Map<quad>{&moments_[k]} = four(other.moments_, k);
  }
  beta_series& operator=(const beta_series& other) = default;
  ~beta_series() = default;

  [[nodiscard]] double centre() const { return centre_; }
  [[nodiscard]] const coefficients& moments() const { return moments_; }

  /// The coefficients of E[X exp(z X)], given those of E[exp(z X)]; applied again, those of E[X^2 exp(z X)].
  [[nodiscard]] coefficients times_x(const coefficients& a) const {
    coefficients result;
    for (std::size_t k = 0; k + 1 < Terms; ++k) result[k] = centre_ * a[k] + indices[k + 1] * a[k + 1];
    result.back() = centre_ * a.back();
    return result;
  }

  /// The coefficients of the derivative in log rho, from the recurrence differentiated with the centre held still.
  [[nodiscard, gnu::flatten]] coefficients by_log_rho(double rho) const {
    coefficients result;
    recur(rho, result, [&](std::size_t k, const quad& powers) { return quad{powers - four(moments_, k)}; });
    return result;
  }

  /// A number of terms, in whole fours, that is enough at every rho for |z| <= size <= reach.
  [[nodiscard]] static std::size_t terms_for(double size) {
    static constexpr auto table = [] {
      std::array<std::size_t, static_cast<std::size_t>(4 * reach) + 1> terms{};
      for (std::size_t i = 0; i < terms.size(); ++i) {
        const double z = static_cast<double>(i + 1) / 4;
        double power = z * z * z * z * z * z * z * z;
        // At any rho, the k-th central moment is below 0.4 / k^2.
        for (terms[i] = 8; terms[i] < max_terms; terms[i] += 4, power *= z * z * z * z) {
          const double k = indices[terms[i]];
          if (0.4 / (k * k) * power * inverse_factorials[terms[i]] < 5e-17) break;
        }
      }
      return terms;
    }();
    return table[static_cast<std::size_t>(4 * size)];
  }

  /// The polynomial at z, by Horner's rule on its even and odd parts. Value is a dual or a block of lanes.
  template <class Value>
  [[nodiscard]] static Value evaluate(const coefficients& a, const Value& z, std::size_t terms = max_terms) {
    const Value square = z * z;
    std::size_t k = terms - 4;
    Value even = a[k + 2] * square + a[k];
    Value odd = a[k + 3] * square + a[k + 1];
    while (k > 0) {
      k -= 2;
      even = even * square + a[k];
      odd = odd * square + a[k + 1];
    }
    return even + odd * z;
  }

  /// For one z, the vector registers run along the coefficients instead.
  [[nodiscard, gnu::flatten]] static double evaluate(const coefficients& a, double z) {
    const double z2 = z * z;
    const double z4 = z2 * z2;

    quad low = four(a, max_terms - 8);
    quad high = four(a, max_terms - 4);
#pragma GCC unroll 8
    for (std::size_t k = max_terms - 8; k > 0; k -= 8) {
      low = low * (z4 * z4) + four(a, k - 8);
      high = high * (z4 * z4) + four(a, k - 4);
    }
    low += z4 * high;
    return (low[0] + z2 * low[2]) + z * (low[1] + z2 * low[3]);
  }

 private:
  using quad = Eigen::Array4d;

  static constexpr coefficients indices = [] {
    coefficients result{};
    for (std::size_t k = 0; k < max_terms; ++k) result[k] = static_cast<double>(k);
    return result;
  }();

  [[nodiscard]] static Eigen::Map<const quad> four(const coefficients& a, std::size_t k) {
    return Eigen::Map<const quad>{&a[k]};
  }

  /// Solves (rho + k) a_k = rho source(k, (1 - centre)^k / k!) - centre a_(k-1). Building a weibull waits on this
  /// chain, so it advances two terms with each multiplication.
  template <class Source>
  void recur(double rho, coefficients& a, const Source& source) const {
    const double x = 1 / (rho + 1);
    quad powers{1.0, x, x * x, x * x * x};
    double previous = 0;
    for (std::size_t k = 0; k < max_terms; k += 4, powers *= (x * x) * (x * x)) {
      const quad share = (rho + four(indices, k)).inverse();
      const quad own = rho * share * source(k, quad{powers * four(inverse_factorials, k)});
      const quad link = -centre_ * share;
      a[k] = own[0] + link[0] * previous;
      previous = a[k + 1] = (own[1] + link[1] * own[0]) + (link[1] * link[0]) * previous;
      a[k + 2] = own[2] + link[2] * previous;
      previous = a[k + 3] = (own[3] + link[3] * own[2]) + (link[3] * link[2]) * previous;
    }
  }

  alignas(32) coefficients moments_;
  double centre_;
};

using centred_series = beta_series<40>;

}  // namespace jointhaz::detail
