// Reduces an integral up to infinity to a finite one, or finds that it diverges.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "jointhaz/core/checks.hpp"
#include "jointhaz/quadrature/integrand.hpp"

namespace jointhaz::detail {

/// How many octaves on either side of the unit of time are searched for an integrand's mass.
template <scalar Real>
inline constexpr int searched_octaves =
    static_cast<int>(std::min<long long>(std::numeric_limits<Real>::max_exponent, 1024)) / 3;

/// A time beyond which the integrand holds no mass that its number type could show, or infinity if it diverges.
/// t f(t) is the mass in an octave, and is sampled once in each up to the cube root of the largest number (about
/// 1e102). The integral diverges if that mass is no longer falling at the end.
template <class F, scalar Time>
[[nodiscard, gnu::noinline]] real_t<Time> effective_end(const F& integrand, const Time& from) {
  using std::ldexp, std::log;
  using Real = real_t<Time>;
  refuse_on_tape<integral_scalar_t<F, Time>>("quadrature", infinity<Real>());
  constexpr int octaves = searched_octaves<Real>;
  const auto time_at = [&](int octave) -> Real {
    return primal(from) + ldexp(std::max<Real>(primal(from), Real{1}), octave);
  };

  std::vector<Real> log_mass;
  for (int octave = -octaves; octave <= octaves && is_finite(time_at(octave)); ++octave) {
    const Real t = time_at(octave);
    log_mass.push_back(static_cast<Real>(primal(integrand.log_value(Time(t)))) + log(t - primal(from)));
    if (log_mass.back() == infinity<Real>()) return infinity<Real>();
  }
  const Real peak = *std::max_element(log_mass.begin(), log_mass.end());
  const Real negligible = peak + log(epsilon<Real>()) - 8;
  const auto last = std::find_if(log_mass.rbegin(), log_mass.rend(), [&](const Real& m) { return m >= negligible; });
  if (!is_finite(peak)) return time_at(0);
  if (last != log_mass.rbegin()) return time_at(static_cast<int>(log_mass.rend() - last) - octaves);

  const auto stretch = static_cast<std::ptrdiff_t>(octaves / 4);
  const Real late = *std::max_element(log_mass.rbegin(), log_mass.rbegin() + stretch);
  const Real earlier = *std::max_element(log_mass.rbegin() + stretch, log_mass.rbegin() + 2 * stretch);
  if (late < earlier - 1024 * epsilon<Real>()) {
    fail<convergence_error>("quadrature", "the integrand fades too slowly to be integrated up to infinity");
  }
  return infinity<Real>();
}

/// `to`, or in place of infinity the effective end.
template <class F, scalar Time>
[[nodiscard]] Time finite_end(const F& integrand, const Time& from, const Time& to) {
  return is_finite(to) ? to : Time(effective_end(integrand, from));
}

}  // namespace jointhaz::detail
