// What of a marker enters a log-hazard. These are the conditional layer's links, applied to a marker's name.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jointhaz/core/traced.hpp"
#include "jointhaz/model/time_basis.hpp"

namespace jointhaz {

/// A name converts to the value of that marker. A link without a name stands for that link of every marker.
class link {
 public:
  static const link& value;
  static const link& slope;
  static const link& area;

  /// The first six are linear in the marker. `effects` takes its random effects in its place, `expected` the mean of
  /// its family, and `function` a function of its curve's parameters. No step can follow one of these three.
  enum class operation : std::uint8_t {
    slope,
    area,
    average,
    lag,
    recent_area,
    recent_change,
    effects,
    expected,
    function
  };

  struct step {
    operation kind;
    double lag = 0;  // Or the width of a window.

    friend bool operator==(const step&, const step&) = default;
  };

  template <std::convertible_to<std::string_view> Name>
  link(const Name& marker) : marker_{std::string_view{marker}} {}

  [[nodiscard]] const std::string& marker() const { return marker_; }
  [[nodiscard]] const std::vector<step>& steps() const { return steps_; }  // In the order in which they apply.
  [[nodiscard]] const std::function<double(double)>& transform() const { return transform_; }  // It applies last.

  [[nodiscard]] const std::string& covariate() const { return covariate_; }  // What it is multiplied by, if anything.
  [[nodiscard]] const std::optional<time_basis>& time_functions() const { return time_functions_; }
  [[nodiscard]] const std::string& transform_name() const { return transform_name_; }  // Or that of `of_parameters`.
  [[nodiscard]] const std::function<traced(const traced_values&)>& of_parameters() const { return of_parameters_; }

  /// This link times a covariate, a factor or an interaction. It has an association for each of their columns.
  [[nodiscard]] link times(std::string_view covariate) const {
    link result = *this;
    result.covariate_.append(covariate_.empty() ? "" : ":").append(covariate);
    return result;
  }

  /// This link times every one of the functions but the constant. Beside the link itself, that lets its association
  /// change with time.
  [[nodiscard]] link times(time_basis functions) const {
    if (time_functions_) detail::fail<std::invalid_argument>("times", name(), " is already times functions of time");
    link result = *this;
    result.time_functions_ = std::move(functions);
    return result;
  }

  /// The name of its association, without the marker's: alpha, alpha_slope, alpha_lag2, ....
  [[nodiscard]] std::string name() const {
    constexpr std::array words{"_slope", "_area", "_average", "_lag", "_area", "_change", "_random", "_expected", ""};
    std::string text = "alpha";
    for (const step& next : steps_) {
      text += words.at(static_cast<std::size_t>(next.kind));
      if (next.kind == operation::lag || next.lag > 0) text += detail::concatenate(next.lag);
    }
    return transform_ || of_parameters_ ? text + "_" + transform_name_ : text;
  }

  /// The same link with other functions of time.
  [[nodiscard]] link with_time_functions(time_basis functions) const {
    link result = *this;
    result.time_functions_ = std::move(functions);
    return result;
  }

  /// The same link of another marker.
  [[nodiscard]] link of(std::string marker) const {
    link result = *this;
    result.marker_ = std::move(marker);
    return result;
  }

  /// Transforms are compared by name, and functions of time by their number.
  friend bool operator==(const link& a, const link& b) {
    return a.marker_ == b.marker_ && a.steps_ == b.steps_ && a.transform_name_ == b.transform_name_ &&
           a.covariate_ == b.covariate_ && a.time_function_count() == b.time_function_count();
  }

 private:
  friend link slope_of(link);
  friend link area_under(link);
  friend link time_average(link);
  friend link lagged(link, double);
  friend link recent_area(link, double);
  friend link recent_change(link, double);
  friend link random_effects_of(std::string_view);
  friend link expected_value_of(link);
  friend link function_of(std::string_view, std::function<traced(const traced_values&)>, std::string);
  friend link transformed(link, std::function<double(double)>, std::string);

  explicit link(operation only) : steps_{{only}} {}

  [[nodiscard]] std::size_t time_function_count() const { return time_functions_ ? time_functions_->size() : 0; }

  void require_plain(const char* who) const {
    if (!covariate_.empty() || time_functions_)
      detail::fail<std::invalid_argument>(who, "`times` must come last, but it is applied to ", name());
    if (!steps_.empty() && steps_.back().kind >= operation::effects)
      detail::fail<std::invalid_argument>(who, "only `times` can follow ", name());
  }

  /// A lag commutes with a transform. The others do not.
  [[nodiscard]] link then(const char* who, step next) && {
    require_plain(who);
    if (transform_ && next.kind != operation::lag) {
      detail::fail<std::invalid_argument>(who, "in a fit a transform must come last, but it is applied to ", name());
    }
    steps_.push_back(next);
    return std::move(*this);
  }

  std::string marker_;
  std::vector<step> steps_;
  std::function<double(double)> transform_;
  std::function<traced(const traced_values&)> of_parameters_;
  std::string transform_name_;
  std::string covariate_;
  std::optional<time_basis> time_functions_;
};

/// m(t).
[[nodiscard]] inline link value_of(std::string_view marker) { return marker; }

/// m'(t).
[[nodiscard]] inline link slope_of(link inner) { return std::move(inner).then("slope_of", {link::operation::slope}); }

/// The integral of m over [0, t].
[[nodiscard]] inline link area_under(link inner) {
  return std::move(inner).then("area_under", {link::operation::area});
}

/// That integral divided by t.
[[nodiscard]] inline link time_average(link inner) {
  return std::move(inner).then("time_average", {link::operation::average});
}

/// m(t - lag), held at m(0) before then.
[[nodiscard]] inline link lagged(link inner, double lag) {
  return std::move(inner).then("lagged",
                               {link::operation::lag, detail::require_finite_non_negative("lagged", "lag", lag)});
}

/// The integral of m over the last `window` of time, or from 0 if that is less.
[[nodiscard]] inline link recent_area(link inner, double window) {
  return std::move(inner).then(
      "recent_area", {link::operation::recent_area, detail::require_positive("recent_area", "window", window)});
}

/// m(t) - m(t - window), or m(t) - m(0) before then.
[[nodiscard]] inline link recent_change(link inner, double window) {
  return std::move(inner).then(
      "recent_change", {link::operation::recent_change, detail::require_positive("recent_change", "window", window)});
}

/// The mean of a measurement whose linear predictor is the inner link: a probability, or a rate.
[[nodiscard]] inline link expected_value_of(link inner) {
  return std::move(inner).then("expected_value_of", {link::operation::expected});
}

/// A generic function of the subject's parameters of a nonlinear curve, such as a growth rate. Its association is
/// called alpha_<name>.
[[nodiscard]] inline link function_of(std::string_view marker, std::function<traced(const traced_values&)> function,
                                      std::string name) {
  if (!function || name.empty()) detail::fail<std::invalid_argument>("function_of", "it needs a function and a name");
  link result = value_of(marker).then("function_of", {link::operation::function});
  result.of_parameters_ = std::move(function);
  result.transform_name_ = std::move(name);
  return result;
}

/// Each of the marker's random effects, with an association of its own. Without a name, those of every marker.
[[nodiscard]] inline link random_effects_of(std::string_view marker = {}) {
  return value_of(marker).then("random_effects_of", {link::operation::effects});
}

/// transform(m(t)). The function should be smooth, and defined for every value that the marker can take.
/// Its association is called alpha_<name>.
[[nodiscard]] inline link transformed(link inner, std::function<double(double)> transform, std::string name) {
  if (!transform || name.empty()) detail::fail<std::invalid_argument>("transformed", "it needs a function and a name");
  inner.require_plain("transformed");
  if (inner.transform_) {
    name = inner.transform_name_ + "_" + name;
    transform = [outer = std::move(transform), first = inner.transform_](double m) { return outer(first(m)); };
  }
  inner.transform_ = std::move(transform);
  inner.transform_name_ = std::move(name);
  return inner;
}

[[nodiscard]] inline link transformed(link inner, std::function<double(double)> transform) {
  return transformed(std::move(inner), std::move(transform), "transformed");
}

// They are never destroyed, so a program that uses no link does not compile its destructor.
inline const link& link::value = *new link{""};
inline const link& link::slope = *new link{operation::slope};
inline const link& link::area = *new link{operation::area};

}  // namespace jointhaz
