// A marker whose curve is a function of the user's.
#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/core/sequence.hpp"
#include "jointhaz/core/traced.hpp"

namespace jointhaz {

/// A subject's value of it is a mean, plus the effects of some covariates, plus a random effect.
struct curve_parameter {
  std::string name;
  double start = 0;  // A rough value of the mean.
  bool is_random = true;
  std::vector<std::string> covariates{};
};

struct curve_options {
  std::vector<std::string> covariates{};  // Numbers that are fixed for each subject, such as a dose.
  std::vector<double> breakpoints{};      // Times at which the curve is not smooth.
};

/// f(t, p), or f(t, p, x) with the subject's covariates. It must be generic in its numbers, as with `const auto&`.
template <class F>
concept curve_function =
    std::is_invocable_r_v<traced, const F&, const traced&, const traced_values&> ||
    std::is_invocable_r_v<traced, const F&, const traced&, const traced_values&, const traced_values&>;

class nonlinear_curve {
 public:
  using function_type = std::function<traced(const traced&, const traced_values&, const traced_values&)>;

  template <curve_function Curve>
  nonlinear_curve(Curve curve, std::vector<curve_parameter> parameters, curve_options options = {})
      : parameters_{std::move(parameters)}, options_{std::move(options)} {
    if constexpr (std::invocable<const Curve&, const traced&, const traced_values&>) {
      function_ = [own = std::move(curve)](const traced& t, const traced_values& p,
                                           const traced_values& /*x*/) -> traced { return own(t, p); };
    } else {
      function_ = std::move(curve);
    }
    options_.breakpoints = detail::increasing_vector<double>("nonlinear_curve", "breakpoints", options_.breakpoints);
  }

  [[nodiscard]] const function_type& function() const { return function_; }
  [[nodiscard]] const std::vector<curve_parameter>& parameters() const { return parameters_; }
  [[nodiscard]] const curve_options& options() const { return options_; }

 private:
  function_type function_;
  std::vector<curve_parameter> parameters_;
  curve_options options_;
};

}  // namespace jointhaz
