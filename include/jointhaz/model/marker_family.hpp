// The distribution of a measurement, given its marker's linear predictor eta.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/core/traced.hpp"

namespace jointhaz {

/// One number for every visit, or the name of a covariate of the visits or the subjects.
struct visit_value {
  double number = 0;
  std::string covariate{};

  visit_value() = default;
  visit_value(double value) : number{value} {}
  template <std::convertible_to<std::string_view> Name>
  visit_value(const Name& name) : covariate{std::string_view{name}} {}

  friend bool operator==(const visit_value&, const visit_value&) = default;
};

template <class F>
concept log_density_function =
    std::is_invocable_r_v<traced, const F&, const traced&, const traced&, const traced_values&>;

class marker_family {
 public:
  enum class type : std::uint8_t {
    gaussian,
    logit,
    probit,
    poisson,
    negative_binomial,
    ordinal,
    student_t,
    gamma,
    beta,
    detection_limit,
    proportional,
    combined,
    custom
  };

  /// What values a measurement can take.
  enum class support : std::uint8_t { real, positive, unit_interval, counts };

  using density = std::function<traced(const traced&, const traced&, const traced_values&)>;

  /// Everything that tells one family from another.
  struct settings {
    type kind = type::gaussian;
    bool is_stated = true;  // Otherwise it is Gaussian only by default.
    visit_value offset{};   // Added to eta in the measurement, and not in a hazard.
    visit_value trials = 1;
    visit_value lower = -std::numeric_limits<double>::infinity();
    visit_value upper = std::numeric_limits<double>::infinity();
    std::vector<double> levels{};
    double degrees_of_freedom = 0;  // 0 if they are estimated.
    std::string name{};             // The rest are for a family of the user's.
    std::vector<named_start> parameters{};
    support values = support::real;
    density log_density{};
  };

  marker_family() : settings_{.is_stated = false} {}
  explicit marker_family(settings chosen) : settings_{std::move(chosen)} {}

  [[nodiscard]] static marker_family gaussian() { return marker_family{{.kind = type::gaussian}}; }

  /// Values of 0 and 1, with log odds eta.
  [[nodiscard]] static marker_family bernoulli() { return binomial(1); }
  [[nodiscard]] static marker_family binomial(visit_value trials) {
    return marker_family{{.kind = type::logit, .trials = std::move(trials)}};
  }

  /// The same with the probability Phi(eta).
  [[nodiscard]] static marker_family probit(visit_value trials = 1) {
    return marker_family{{.kind = type::probit, .trials = std::move(trials)}};
  }

  /// Counts with the mean exp(eta + offset).
  [[nodiscard]] static marker_family poisson(visit_value offset = {}) {
    return marker_family{{.kind = type::poisson, .offset = std::move(offset)}};
  }

  /// The same with the variance mean + mean^2 / size.
  [[nodiscard]] static marker_family negative_binomial(visit_value offset = {}) {
    return marker_family{{.kind = type::negative_binomial, .offset = std::move(offset)}};
  }

  /// The log odds of exceeding level k are eta - cut[k]. The first cut is 0, since eta has an intercept.
  template <number_sequence Levels = detail::braced>
  [[nodiscard]] static marker_family ordinal(const Levels& levels) {
    return marker_family{{.kind = type::ordinal,
                          .levels = detail::increasing_vector<double>("marker_family::ordinal", "levels", levels)}};
  }

  /// eta + sigma t. Without degrees of freedom they are estimated.
  [[nodiscard]] static marker_family student_t() { return marker_family{{.kind = type::student_t}}; }
  [[nodiscard]] static marker_family student_t(double degrees_of_freedom) {
    return marker_family{{.kind = type::student_t,
                          .degrees_of_freedom = detail::require_positive("marker_family::student_t",
                                                                         "degrees_of_freedom", degrees_of_freedom)}};
  }

  /// Positive values with the mean exp(eta), and the variance mean^2 / shape.
  [[nodiscard]] static marker_family gamma() { return marker_family{{.kind = type::gamma}}; }

  /// Values within (0, 1), whose mean has the log odds eta. The variance is mean (1 - mean) / (1 + precision).
  [[nodiscard]] static marker_family beta() { return marker_family{{.kind = type::beta}}; }

  /// Gaussian, but a value at or beyond a limit is only known to be so. In a column of limits NaN is none.
  [[nodiscard]] static marker_family detection_limit(visit_value lower,
                                                     visit_value upper = std::numeric_limits<double>::infinity()) {
    return marker_family{{.kind = type::detection_limit, .lower = std::move(lower), .upper = std::move(upper)}};
  }

  [[nodiscard]] static marker_family upper_limit(visit_value upper) {
    return detection_limit(-std::numeric_limits<double>::infinity(), std::move(upper));
  }

  /// Gaussian, with the standard deviation cv |eta|. Any limits are those of detection_limit.
  [[nodiscard]] static marker_family proportional_error(visit_value lower = -std::numeric_limits<double>::infinity(),
                                                        visit_value upper = std::numeric_limits<double>::infinity()) {
    return marker_family{{.kind = type::proportional, .lower = std::move(lower), .upper = std::move(upper)}};
  }

  /// The same with the variance sigma^2 + (cv eta)^2.
  [[nodiscard]] static marker_family combined_error(visit_value lower = -std::numeric_limits<double>::infinity(),
                                                    visit_value upper = std::numeric_limits<double>::infinity()) {
    return marker_family{{.kind = type::combined, .lower = std::move(lower), .upper = std::move(upper)}};
  }

  // NOLINTBEGIN(performance-unnecessary-value-param): the check misses a move into a dependent call.

  /// Your own: log_density(y, eta, p) is a generic callable, and p holds the parameters, which may take any real value.
  template <log_density_function Density>
  [[nodiscard]] static marker_family of(std::string name, Density log_density, std::vector<named_start> parameters = {},
                                        support values = support::real) {
    return marker_family{{.kind = type::custom,
                          .name = std::move(name),
                          .parameters = std::move(parameters),
                          .values = values,
                          .log_density = std::move(log_density)}};
  }

  // NOLINTEND(performance-unnecessary-value-param)

  [[nodiscard]] type kind() const { return settings_.kind; }
  [[nodiscard]] const settings& details() const { return settings_; }

 private:
  settings settings_;
};

}  // namespace jointhaz
