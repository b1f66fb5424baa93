// A name such as time2 or log_rate[1] means one function only among given knots or cuts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include "jointhaz/detail/design/comparison.hpp"
#include "jointhaz/detail/design/resolve.hpp"

namespace jointhaz::detail {

/// For messages, as in "5 functions of degree 3 that change form at 0, 4, 14".
[[nodiscard]] inline std::string described(const basis<>& functions) {
  std::string text = concatenate(functions.size(), functions.size() == 1 ? " function" : " functions", " of degree ",
                                 functions.order() - 1);
  for (std::size_t piece = 1; piece < functions.pieces(); ++piece) {
    text += concatenate(piece == 1 ? " that change form at " : ", ", functions.start(piece));
  }
  return text;
}

[[nodiscard]] inline std::string described(const baseline_family& family) {
  if (family.kind() != baseline_family::type::custom) {
    return family.functions() ? described(*family.functions()) : "a Weibull";
  }
  std::string text = "a baseline";
  for (std::size_t k = 0; k < family.parameters().size(); ++k)
    text += concatenate(k == 0 ? " with the parameters " : ", ", family.parameters()[k].name);
  for (std::size_t k = 0; k < family.knots().size(); ++k)
    text += concatenate(k == 0 ? " and knots at " : ", ", family.knots()[k]);
  return text;
}

/// Whether two families of the type `custom` are one. Functions of the user's cannot be compared, so they are taken to
/// be the same if their parameters have the same names, and they agree at the first's starts over 24 decades of time.
[[nodiscard]] inline bool same_custom_family(const baseline_family& a, const baseline_family& b) {
  const auto same_name = [](const named_start& x, const named_start& y) { return x.name == y.name; };
  if (a.form() != b.form() || a.knots() != b.knots() ||
      !std::equal(a.parameters().begin(), a.parameters().end(), b.parameters().begin(), b.parameters().end(),
                  same_name))
    return false;
  if (a.form() != baseline_family::distribution::other) return true;
  // Starts are often values at which families coincide, as zeros are, so each is moved a little.
  constexpr double nudge = 1e-4;
  constexpr double rounding = 1e-10;
  constexpr int last_step = 48;  // Steps are quarters of a decade, so times run from 1e-12 to 1e12.
  std::vector<double> values = a.starts(0);
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] += nudge * (values[k] == 0 ? 1 : values[k]) / static_cast<double>(k + 1);
  const baseline_family::instance first = a.make()(values);
  const baseline_family::instance second = b.make()(values);
  for (int step = -last_step; step <= last_step; ++step) {
    const double t = std::pow(10, step / 4.0);
    const double x = first.log_hazard(t);
    const double y = second.log_hazard(t);
    if (std::abs(x - y) > rounding * (1 + std::min(std::abs(x), std::abs(y)))) return false;
  }
  return true;
}

/// Whether the family is known to hold each multiple of its hazards, so that strata can stand for a covariate.
[[nodiscard]] inline bool has_free_level(const baseline_family& family) {
  return family.kind() != baseline_family::type::custom || family.factor() == multiplier::free ||
         !family.knots().empty();
}

/// Whether the larger family is known to hold the smaller, when either has the type `custom`. `is_constant` says that
/// the smaller has only constant hazards. A generalised gamma with a multiplier holds each Weibull many times over,
/// which the chi-squared test does not allow.
[[nodiscard]] inline bool holds_family(const baseline_family& larger, const baseline_family& smaller,
                                       bool is_constant) {
  using form = baseline_family::distribution;
  if (is_constant || smaller.kind() == baseline_family::type::weibull || smaller.knots().size() == 2) {
    return larger.kind() == baseline_family::type::weibull || larger.form() == form::royston_parmar ||
           (larger.form() == form::generalised_gamma && larger.factor() == multiplier::none);
  }
  if (larger.kind() != smaller.kind()) return false;
  if (smaller.form() == form::other) return same_custom_family(smaller, larger);
  const bool is_limit = smaller.form() == form::log_normal && larger.form() == form::generalised_gamma;
  return (is_limit || smaller.form() == larger.form()) &&
         (smaller.factor() == multiplier::none || larger.factor() == multiplier::free) &&
         std::includes(larger.knots().begin(), larger.knots().end(), smaller.knots().begin(), smaller.knots().end());
}

[[nodiscard]] inline bool same_functions(const baseline_family& a, const baseline_family& b) {
  if (a.kind() == baseline_family::type::custom || b.kind() == baseline_family::type::custom)
    return a.kind() == b.kind() && same_custom_family(a, b);
  return a.functions() && b.functions() ? same_functions(*a.functions(), *b.functions())
                                        : !a.functions() && !b.functions();
}

/// A covariate or a link that is multiplied by functions of time.
struct term_in_time {
  std::string name;    // As in gamma[age], alpha_slope or alpha:drug.
  std::string marker;  // Empty for a covariate, and for a link of every marker or of one without a name.
  basis<> functions;
};

[[nodiscard]] inline list<term_in_time> terms_in_time(const event_model& cause) {
  constexpr const char* kind = "time-varying effect's";
  list<term_in_time> terms;
  for (const varying_effect& effect : cause.varying_effects) {
    terms.push_back({"gamma[" + effect.covariate + "]", "", with_intercept(kind, effect.functions)});
  }
  for (const link& one : cause.links) {
    if (!one.time_functions()) continue;
    const std::string name = one.covariate().empty() ? one.name() : one.name() + ":" + one.covariate();
    terms.push_back({name, one.marker(), with_intercept(kind, *one.time_functions())});
  }
  return terms;
}

/// The functions that the same term has among `others`. If it is there more than once, equal ones are preferred. If it
/// is not there they are its own, since the parameters' names then show the difference.
[[nodiscard]] inline basis<> functions_among(const list<term_in_time>& others, const term_in_time& term) {
  basis<> found = term.functions;
  for (const term_in_time& other : others) {
    const bool is_same_marker = other.marker == term.marker || other.marker.empty() || term.marker.empty();
    if (other.name != term.name || !is_same_marker) continue;
    found = other.functions;
    if (same_functions(found, term.functions)) break;
  }
  return found;
}

/// Refuses values that were made for `given`, unless the design has the same bases.
inline void require_same_bases(const joint_model& given, const joint_design& design) {
  const auto require = [](const std::string& field, const char* part, const auto& theirs, const auto& models) {
    if (same_functions(theirs, models)) return;
    fail<std::invalid_argument>("joint_parameters", field, " belongs to another basis than the model's ", part,
                                ", with other knots, cuts or functions: it is for ", described(theirs),
                                ", and the model has ", described(models));
  };
  for (const cause_design& cause : design.causes) {
    const std::string& name = cause.model.name;
    const event_model& theirs = part_called(name, given.event, given.events);
    require(prefixed(name, "baseline"), "event.baseline", theirs.baseline, cause.model.baseline);
    const list<term_in_time> their_terms = terms_in_time(theirs);
    for (const term_in_time& term : terms_in_time(cause.model)) {
      require(prefixed(name, term.name), "functions of time", functions_among(their_terms, term), term.functions);
    }
  }
  for (const marker_design& marker : design.markers) {
    const std::string& name = marker.model.name;
    const marker_model& theirs = part_called(name, given.marker, given.markers);
    require(prefixed(name, "beta"), "marker.mean", with_intercept("mean", theirs.mean), marker.model.mean);
    require(prefixed(name, "D"), "marker.random", with_intercept("random", theirs.random), marker.model.random);
  }
}

}  // namespace jointhaz::detail
