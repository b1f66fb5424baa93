// What each family of measurements is: its parameters, its log-density, and the values that it allows.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string>

#include "jointhaz/core/list.hpp"
#include "jointhaz/model/marker_family.hpp"

namespace jointhaz::detail {

using family_type = marker_family::type;

/// A value, with what its family needs to know of its visit. An ordinal value is the place of its level.
template <class Number>
struct measurement {
  Number y;
  Number offset;
  Number trials;
  Number lower;
  Number upper;
};

struct family_parameter {
  std::string name;
  bool is_positive;  // It is then estimated by its logarithm.
  double start;      // On that scale.
};

/// Whether eta is in the units of the values, and the first parameter is their sigma.
[[nodiscard]] inline bool has_sigma(const marker_family& family) {
  return family.kind() == family_type::gaussian || family.kind() == family_type::student_t ||
         family.kind() == family_type::detection_limit || family.kind() == family_type::combined;
}

/// Whether the last parameter is a coefficient of variation.
[[nodiscard]] inline bool has_relative_error(const marker_family& family) {
  return family.kind() == family_type::proportional || family.kind() == family_type::combined;
}

/// Whether a value is eta plus an error.
[[nodiscard]] inline bool is_about_eta(const marker_family& family) {
  return has_sigma(family) || has_relative_error(family);
}

[[nodiscard]] inline bool has_limits(const marker_family& family) {
  const marker_family::settings usual;
  return family.details().lower != usual.lower || family.details().upper != usual.upper;
}

[[nodiscard]] inline bool is_log_concave(const marker_family& family) {
  return family.kind() != family_type::student_t && family.kind() != family_type::beta &&
         family.kind() != family_type::custom && !has_relative_error(family);
}

/// In the words of a summary or a message.
[[nodiscard]] inline std::string family_name(const marker_family& family) {
  const marker_family::settings& own = family.details();
  const auto text = [](const visit_value& x) { return x.covariate.empty() ? concatenate(x.number) : x.covariate; };
  const marker_family::settings usual;
  const auto unless_usual = [&](const char* words, visit_value marker_family::settings::* setting) {
    return own.*setting == usual.*setting ? "" : words + text(own.*setting);
  };
  constexpr std::array names{"Gaussian",
                             "binomial (logit)",
                             "binomial (probit)",
                             "Poisson (log)",
                             "negative binomial (log)",
                             "ordinal (cumulative logit)",
                             "Student's t",
                             "gamma (log)",
                             "beta (logit)",
                             "Gaussian",
                             "Gaussian (proportional error)",
                             "Gaussian (combined error)",
                             ""};
  return concatenate(names.at(static_cast<std::size_t>(own.kind)), own.name,
                     own.degrees_of_freedom > 0 ? concatenate(", df ", own.degrees_of_freedom) : "",
                     unless_usual(", trials ", &marker_family::settings::trials),
                     unless_usual(", offset ", &marker_family::settings::offset),
                     unless_usual(", lower limit ", &marker_family::settings::lower),
                     unless_usual(", upper limit ", &marker_family::settings::upper));
}

/// Whether the larger family has every distribution of the smaller, if only in the limit of a parameter.
[[nodiscard]] inline bool is_nested_family(const marker_family& larger, const marker_family& smaller) {
  const marker_family::settings& outer = larger.details();
  const marker_family::settings& inner = smaller.details();
  if (outer.kind == family_type::student_t && outer.degrees_of_freedom == 0)
    return inner.kind == family_type::gaussian || inner.kind == family_type::student_t;
  if (outer.kind == family_type::negative_binomial && inner.kind == family_type::poisson)
    return outer.offset == inner.offset;
  if (outer.kind == family_type::combined && inner.kind != family_type::student_t && is_about_eta(smaller))
    return outer.lower == inner.lower && outer.upper == inner.upper;
  return outer.kind == inner.kind && outer.levels == inner.levels && family_name(larger) == family_name(smaller) &&
         outer.parameters.size() >= inner.parameters.size();
}

inline constexpr double usual_cut_spacing = 2;

/// `noise` is the variance of the working values about each subject's own curve.
[[nodiscard]] inline list<family_parameter> parameters_of(const marker_family& family, double noise = 1) {
  constexpr double usual_degrees = 6;
  constexpr double usual_variation = 0.2;
  const marker_family::settings& own = family.details();
  list<family_parameter> all;
  if (has_sigma(family)) all.push_back({"sigma", true, std::log(noise) / 2});
  if (has_relative_error(family)) all.push_back({"cv", true, std::log(usual_variation)});
  if (own.kind == family_type::student_t && own.degrees_of_freedom == 0)
    all.push_back({"df", true, std::log(usual_degrees)});
  if (own.kind == family_type::negative_binomial) all.push_back({"size", true, -std::log(noise)});
  if (own.kind == family_type::gamma) all.push_back({"shape", true, -std::log(noise)});
  if (own.kind == family_type::beta) all.push_back({"precision", true, std::log(4 / noise)});
  if (own.kind == family_type::ordinal && own.levels.size() < 2)
    fail<std::invalid_argument>("marker_family::ordinal", "it needs two levels, got ", own.levels.size());
  for (std::size_t k = 1; k + 1 < own.levels.size(); ++k) {
    all.push_back({concatenate("cut[", own.levels[k], "|", own.levels[k + 1], "]"), false,
                   usual_cut_spacing * static_cast<double>(k)});
  }
  for (const named_start& one : own.parameters)
    all.push_back({one.name, false, require_finite("marker_family::of", one.name.c_str(), one.start)});
  return all;
}

[[nodiscard]] inline traced log_normal_density(const traced& y, const traced& mean, const traced& log_sigma) {
  const traced z = (y - mean) * exp(-log_sigma);
  return -0.5 * z * z - (log_sigma + log_root_two_pi);
}

/// The logarithm of a normal error's standard deviation.
[[nodiscard]] inline traced log_error_scale(const marker_family& family, const traced& eta, traced_values p) {
  if (family.kind() == family_type::proportional) return p[0] + log(abs(eta));
  return family.kind() == family_type::combined ? log(exp(2 * p[0]) + exp(2 * p[1]) * eta * eta) / 2 : p[0];
}

/// log(Gamma(x + d) / Gamma(x)). For a large x the two logarithms would cancel, so it is by Stirling's series.
[[nodiscard]] inline traced log_gamma_ratio(const traced& x, const traced& d) {
  constexpr double large = 1e4;  // From here the series' next term is below rounding.
  const traced series = (x - 0.5) * log1p(d / x) + d * (log(x + d) - 1) - d / (12 * x) / (x + d);
  return where_positive(x - large, series, lgamma(x + d) - lgamma(x));
}

/// P(cut below < logistic + eta <= cut above), as a product whose factors do not cancel.
[[nodiscard]] inline traced log_ordinal_density(const traced& level, const traced& eta, traced_values cuts) {
  constexpr double beyond_all = 1e4;  // Stands for an infinite cut, below the first level and above the last.
  traced below = where_positive(level, 0, -beyond_all);
  traced above = where_positive(level, beyond_all, 0);
  for (double k = 1; const traced& cut : cuts) {
    above = where_positive(abs(level - k), above, cut);
    below = where_positive(abs(level - (k + 1)), below, cut);
    ++k;
  }
  const traced over = eta - above;  // The sum of log1p_exp of these two takes one logarithm.
  const traced under = below - eta;
  return log(-expm1(below - above)) - (fmax(over, 0) + fmax(under, 0)) -
         log((1 + exp(-abs(over))) * (1 + exp(-abs(under))));
}

/// The parameters are on the scale on which they are estimated. What does not depend on eta is bracketed together, so
/// that it is computed once for each visit.
[[nodiscard]] inline traced log_density_of(const marker_family& family, const measurement<traced>& seen,
                                           const traced& linear, traced_values p) {
  const marker_family::settings& own = family.details();
  const traced& y = seen.y;
  const traced eta = own.offset == visit_value{} ? linear : linear + seen.offset;
  const auto log_choices = [&] { return lgamma(seen.trials + 1) - lgamma(y + 1) - lgamma(seen.trials - y + 1); };
  const bool is_binary = own.trials == visit_value{1};
  switch (own.kind) {
    case family_type::gaussian:
      return log_normal_density(y, eta, p[0]);
    case family_type::logit:
      return is_binary ? -log1p_exp((1 - 2 * y) * eta) : log_choices() + y * eta - seen.trials * log1p_exp(eta);
    case family_type::probit:
      return is_binary ? log_normal_cdf((2 * y - 1) * eta)
                       : log_choices() + y * log_normal_cdf(eta) + (seen.trials - y) * log_normal_cdf(-eta);
    case family_type::poisson:
      return y * eta - exp(eta) - lgamma(y + 1);
    case family_type::negative_binomial:
      return (log_gamma_ratio(exp(p[0]), y) - lgamma(y + 1)) + y * (eta - p[0]) -
             (y + exp(p[0])) * log1p_exp(eta - p[0]);
    case family_type::ordinal:
      return log_ordinal_density(y, eta, p);
    case family_type::student_t: {
      const traced df = own.degrees_of_freedom > 0 ? own.degrees_of_freedom : exp(p[1]);
      const traced z = (y - eta) * (exp(-p[0]) / sqrt(df));
      return (log_gamma_ratio(df / 2, 0.5) - log(std::numbers::pi * df) / 2 - p[0]) - (df + 1) / 2 * log1p(z * z);
    }
    case family_type::gamma:
      return (exp(p[0]) * (p[0] + log(y)) - log(y) - lgamma(exp(p[0]))) - exp(p[0]) * (eta + y * exp(-eta));
    case family_type::beta: {
      const traced a = exp(p[0]) / (1 + exp(-eta));
      const traced b = exp(p[0]) / (1 + exp(eta));
      return (lgamma(exp(p[0])) - log(y) - log1p(-y)) + a * log(y) + b * log1p(-y) - lgamma(a) - lgamma(b);
    }
    case family_type::detection_limit:
    case family_type::proportional:
    case family_type::combined: {  // A branch, so that a block without a censored value skips the tail.
      const traced log_scale = log_error_scale(family, eta, p);
      if (fmin(y - seen.lower, seen.upper - y) > 0) return log_normal_density(y, eta, log_scale);
      return log_normal_cdf((y - eta) * (where_positive(y - seen.lower, -1, 1) * exp(-log_scale)));  // At its limit.
    }
    default:
      return own.log_density(y, eta, p);
  }
}

[[nodiscard]] inline marker_family::support support_of(const marker_family& family) {
  using support = marker_family::support;
  if (family.kind() == family_type::custom || is_about_eta(family)) return family.details().values;
  if (family.kind() == family_type::gamma) return support::positive;
  return family.kind() == family_type::beta ? support::unit_interval : support::counts;
}

[[nodiscard]] inline bool has_trials(const marker_family& family) {
  return family.kind() == family_type::logit || family.kind() == family_type::probit;
}

/// Checks a value as it was given, and codes an ordinal one. Returns what it must be, if it is not.
[[nodiscard]] inline std::string admit(const marker_family& family, measurement<double>& seen) {
  using support = marker_family::support;
  const std::vector<double>& levels = family.details().levels;
  const auto is_count = [](double x) { return x >= 0 && x == std::trunc(x); };
  if (family.kind() == family_type::ordinal) {
    const auto level = std::find(levels.begin(), levels.end(), seen.y);
    seen.y = static_cast<double>(level - levels.begin());
    return level != levels.end()
               ? ""
               : concatenate("one of its ", levels.size(), " levels, from ", levels.front(), " to ", levels.back());
  }
  if (has_trials(family) && !(is_count(seen.trials) && is_count(seen.y) && seen.y <= seen.trials)) {
    return seen.trials == 1 ? "0 or 1"
                            : concatenate("a whole number from 0 to its whole number of trials, ", seen.trials);
  }
  if (!(seen.lower < seen.upper))
    return concatenate("measured between limits that rise, unlike ", seen.lower, " and ", seen.upper);
  seen.y = std::clamp(seen.y, seen.lower, seen.upper);
  if (family.kind() == family_type::proportional && seen.y == 0 && seen.lower < 0 && seen.upper > 0)
    return "other than 0 under a proportional error, unless a limit of detection is given";
  if (support_of(family) == support::counts && !is_count(seen.y)) return "a whole number, zero or more";
  if (support_of(family) == support::positive && !(seen.y > 0)) return "positive";
  return support_of(family) == support::unit_interval && !(seen.y > 0 && seen.y < 1) ? "strictly between 0 and 1" : "";
}

/// A rough value of eta from one measurement, for the starting values.
[[nodiscard]] inline double working_value(const marker_family& family, const measurement<double>& seen) {
  using support = marker_family::support;
  constexpr double probits_in_logit = 0.6;
  constexpr double added_count = 0.25;  // To the successes and the failures, so that the log odds are finite.
  if (family.kind() == family_type::ordinal) return usual_cut_spacing * (seen.y - 0.5);
  if (has_trials(family)) {
    const double log_odds = std::log((seen.y + added_count) / (seen.trials - seen.y + added_count));
    return family.kind() == family_type::probit ? probits_in_logit * log_odds : log_odds;
  }
  if (support_of(family) == support::unit_interval) return std::log(seen.y / (1 - seen.y));
  if (support_of(family) == support::real) return seen.y;
  return std::log(seen.y + (support_of(family) == support::counts ? 0.5 : 0)) - seen.offset;
}

/// The expected value at eta, for one trial and no offset. Null where that is eta itself.
[[nodiscard]] inline std::function<double(double)> inverse_link(const marker_family& family,
                                                                const std::string& marker) {
  if (family.kind() == family_type::ordinal || family.kind() == family_type::custom) {
    fail<std::invalid_argument>("expected_value_of", "the family of ", marker,
                                " has no expected value that depends on its linear predictor alone; use transformed");
  }
  if (is_about_eta(family)) return nullptr;
  if (family.kind() == family_type::probit) return [](double eta) { return std::erfc(-eta / std::numbers::sqrt2) / 2; };
  if (family.kind() == family_type::logit || family.kind() == family_type::beta)
    return [](double eta) { return 1 / (1 + std::exp(-eta)); };
  return [](double eta) { return std::exp(eta); };
}

}  // namespace jointhaz::detail
