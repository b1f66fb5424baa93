// A user's function may do anything between the nodes of a rule. For the length of one integral, each such function
// within a marker is wrapped, so that its samples are watched and what a search finds counts as its breakpoints.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

#include "jointhaz/marker/adaptor.hpp"
#include "jointhaz/quadrature/calculus.hpp"
#include "jointhaz/quadrature/feature_search.hpp"

namespace jointhaz::detail {

/// What the examined functions of one integral have shown so far.
struct findings {
  bool suspicious = false;
  bool has_new_cuts = false;
  std::size_t evaluations = 0;
};

/// Reverse-mode numbers hide their derivatives from the error control, and a term whose coefficient is near 0 is
/// missing from the value but not from the derivatives. Where the coefficient is outside a user's function, that
/// function is resolved on its own. Where it may be inside, nothing shows the term, so the range is cut into this many
/// equal panels; or into fewer for an integral of integrals, whose tape grows as the square.
inline constexpr int blind_panels = 64;
inline constexpr int nested_blind_panels = 16;

/// How to examine functions over [from, to], for an integral of type R.
template <scalar R>
struct examination {
  using real = real_t<R>;

  real from;
  real to;
  real tolerance;
  int panels = blind_panels;
  bool searches = false;
  findings* found = nullptr;

  /// For what is integrated from 0 up to each time in the range.
  [[nodiscard]] examination from_zero() const { return {real{0}, to, tolerance, nested_blind_panels, searches, found}; }

  [[nodiscard]] examination earlier(const real& lag) const {
    return {std::max<real>(from - lag, real{0}), std::max<real>(to - lag, real{0}), tolerance, panels, searches, found};
  }
};

/// A marker that is held elsewhere.
template <marker M>
struct marker_reference {
  using scalar_type = scalar_of<M>;
  static constexpr bool holds_user_function = false;

  const M* target;

  template <scalar Time>
  [[nodiscard]] auto value(const Time& t) const {
    return target->value(t);
  }

  template <std::size_t Count, std::size_t N>
  [[nodiscard]] std::array<double, N> value_at_nodes(const std::array<double, N>& t) const {
    return detail::value_at_nodes<Count>(*target, t);
  }

  template <scalar Real>
  [[nodiscard]] Real next_breakpoint(const Real& t) const {
    return detail::next_breakpoint(*target, t);
  }
};

/// One of the user's functions under examination.
template <marker M, scalar R>
class examined_marker {
  using Real = real_t<R>;

 public:
  using scalar_type = scalar_of<M>;
  static constexpr bool holds_user_function = false;

  examined_marker(M inner, const examination<R>& how)
      : inner_{std::move(inner)}, watch_{how.from, how.to}, found_{how.found} {
    if (!(how.from < how.to)) return;
    if (how.searches) search(how);
    if constexpr (hides_partials<R>) resolve_alone(how);
  }

  template <scalar Time>
  [[nodiscard]] auto value(const Time& t) const {
    auto result = inner_.value(t);
    note(static_cast<Real>(primal(t)), static_cast<Real>(primal(result)));
    return result;
  }

  /// Most panels are too wide to show a jump, and have no equal neighbours.
  template <std::size_t Count, std::size_t N>
    requires std::same_as<Real, double>
  [[nodiscard]] std::array<double, N> value_at_nodes(const std::array<double, N>& t) const {
    const std::array<double, N> values = detail::value_at_nodes<Count>(inner_, t);
    bool plain = t[1] - t[0] > watch_.step_at(t[0]);
#pragma GCC unroll 16
    for (std::size_t j = 1; j < Count; j += 2) plain = plain && values[j - 1] != values[j];
    if (plain) [[likely]] {
      watch_.pass_over(values[Count / 2], Count);
    } else {
      for (std::size_t j = 0; j < Count; ++j) note(t[j], values[j]);
    }
    return values;
  }

  template <scalar Time>
  [[nodiscard]] Time next_breakpoint(const Time& t) const {
    const Time declared = detail::next_breakpoint(inner_, t);
    return cuts_.empty() ? declared : std::min(declared, static_cast<Time>(first_after(cuts_, t)));
  }

 private:
  void note(const Real& t, const Real& value) const {
    if (watch_.is_suspicious(t, value)) found_->suspicious = true;
  }

  [[gnu::cold]] void search(const examination<R>& how) {
    const auto counted = [this](const Real& t) {
      ++found_->evaluations;
      return static_cast<Real>(primal(inner_.value(t)));
    };
    cuts_ = search_for_cuts(counted, inner_, how.from, how.to);
    if (!cuts_.empty()) found_->has_new_cuts = true;
  }

  void resolve_alone(const examination<R>& how) {
    if constexpr (hides_partials<scalar_type>) {
      const auto count = static_cast<std::size_t>(how.panels);
      for (std::size_t k = 1; k < count; ++k) insert_cut(cuts_, end_of_part(how.from, how.to, k, count));
    } else {
      std::vector<panel<Real, Real>> parts;
      const auto path = [this](const Real& t) { return static_cast<Real>(primal(value(t))); };
      resolve<Real>(path, *this, how.from, how.to, how.tolerance, parts);
      for (const auto& part : parts) insert_cut(cuts_, part.lo);
    }
  }

  M inner_;
  mutable sample_watch<Real> watch_;
  findings* found_;
  std::vector<Real> cuts_;
};

/// The same marker, with each of the user's functions examined. It refers to m. A link provides a member of this name.
template <marker M, scalar R>
[[nodiscard]] auto examined(const M& m, const examination<R>& how) {
  if constexpr (!holds_user_function<M>() && !hides_partials<R>) {
    return marker_reference<M>{&m};
  } else if constexpr (requires { m.examined(how); }) {
    return m.examined(how);
  } else if constexpr (holds_user_function<M>()) {
    return examined_marker{marker_reference<M>{&m}, how};
  } else {
    return marker_reference<M>{&m};
  }
}

/// integrate(examine(how)). If its samples were suspicious the functions are searched, and if that finds anything the
/// integral is taken again.
template <scalar R, class Examine, class Integrate>
[[nodiscard]] auto integrate_examined(examination<R> how, findings& found, const Examine& examine,
                                      const Integrate& integrate) {
  how.found = &found;
  auto result = integrate(examine(how));
  if (found.suspicious) [[unlikely]] {
    how.searches = true;
    const auto searched = examine(how);
    if (found.has_new_cuts) result = integrate(searched);
  }
  return result;
}

}  // namespace jointhaz::detail
