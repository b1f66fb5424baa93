// The baselines of the conditional layer, with their parameters left to be estimated.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "jointhaz/baseline/generalised_gamma.hpp"
#include "jointhaz/baseline/log_logistic.hpp"
#include "jointhaz/baseline/log_normal.hpp"
#include "jointhaz/baseline/royston_parmar.hpp"
#include "jointhaz/basis/inspection.hpp"
#include "jointhaz/basis/splines.hpp"
#include "jointhaz/core/breakpoints.hpp"
#include "jointhaz/core/linkage.hpp"
#include "jointhaz/core/traced.hpp"
#include "jointhaz/hazard/proportional_hazard.hpp"
#include "jointhaz/model/time_basis.hpp"

namespace jointhaz {
namespace detail {
inline constexpr int least_penalised_functions = 3;  // For one second difference.
}

/// A number of pieces, as against the time of a cut.
struct pieces {
  explicit pieces(int number) : count{number} {}

  int count;
};

/// Whether a distribution's hazard has a free factor, exp(log_multiplier). Without one, moving the origin of a
/// covariate or a marker changes the model. With one, a Weibull is a limit of the family, and data that a Weibull fits
/// leave no maximum.
enum class multiplier : std::uint8_t { none, free };

template <class F>
concept baseline_maker = requires(const F& make, std::span<const double> p, double t) {
  { make(p).log_hazard(t) } -> std::convertible_to<double>;
};

class baseline_family {
 public:
  enum class type : std::uint8_t { weibull, gompertz, piecewise_constant, spline, custom };

  /// Which of the ready-made families one of the type `custom` is.
  enum class distribution : std::uint8_t { other, log_logistic, log_normal, generalised_gamma, royston_parmar };

  /// A baseline of the user's, at some values of its parameters.
  struct instance {
    std::function<double(double)> log_hazard;
    std::function<double(double)> next_breakpoint;
    std::function<double(double, double)> log_cumulative_hazard{};  // Of a closed_form_baseline alone.
  };

  using maker = std::function<instance(std::span<const double>)>;

  /// Parameters log_lambda and log_rho.
  [[nodiscard]] static baseline_family weibull() { return {type::weibull, std::nullopt}; }

  /// Parameters log_lambda and growth.
  [[nodiscard]] static baseline_family gompertz() { return {type::gompertz, detail::monomials<1>()}; }

  /// One log_rate for each piece.
  template <number_sequence Cuts = detail::braced>
  [[nodiscard]] static baseline_family piecewise_constant(const Cuts& cuts) {
    return {type::piecewise_constant, step_basis(cuts, "baseline_family::piecewise_constant")};
  }

  /// A fit cuts them at the quantiles of the events.
  [[nodiscard]] static baseline_family piecewise_constant(pieces number) {
    return {type::piecewise_constant, time_basis::steps(number.count)};
  }

  /// A B-spline log-hazard. The knots include both boundaries.
  template <number_sequence Knots = detail::braced>
  [[nodiscard]] static baseline_family spline(const Knots& knots, int degree = 3) {
    return spline(bspline_basis(knots, degree));
  }

  /// A log-hazard on any basis that starts with the constant 1, or sums to 1.
  [[nodiscard]] static baseline_family spline(time_basis functions) { return {type::spline, std::move(functions)}; }

  /// A spline with a penalty on the second differences of its coefficients, whose weight the fit chooses. The functions
  /// must sum to 1, as B-splines and steps do.
  [[nodiscard]] static baseline_family penalised_spline(time_basis functions = time_basis::bspline(penalised_df)) {
    return {type::spline, std::move(functions), true};
  }

  /// Any baseline of the conditional layer, or of your own. make(p) builds it from parameters that may take any real
  /// value. It is called with doubles, and with `threads` from several at once.
  template <baseline_maker Make>
  [[nodiscard]] static baseline_family of(Make make, std::vector<named_start> parameters) {
    baseline_family result{type::custom, std::nullopt};
    std::vector<std::string> names;
    names.reserve(parameters.size());
    for (const named_start& one : parameters) {
      detail::require_finite("baseline_family::of", one.name.c_str(), one.start);
      names.push_back(one.name);
    }
    detail::require_own_names("baseline_family::of", "parameter", names);
    result.parameters_ = std::move(parameters);
    result.make_ = [own = std::move(make)](std::span<const double> p) {
      const auto made = own(p);
      instance functions{[made](double t) { return static_cast<double>(made.log_hazard(t)); },
                         [made](double t) -> double { return detail::next_breakpoint(made, t); }};
      if constexpr (detail::closed_form_baseline<std::remove_const_t<decltype(made)>>) {
        functions.log_cumulative_hazard = [made](double from, double to) {
          return made.cumulative_hazard(from, to).log();
        };
      }
      return functions;
    };
    return result;
  }

  /// Parameters log_scale and log_shape, and log_multiplier if it is free.
  template <detail::on_demand = void>
  [[nodiscard]] static baseline_family log_logistic(multiplier factor = multiplier::none) {
    const auto make = [](std::span<const double> p) { return jointhaz::log_logistic{std::exp(p[1]), std::exp(p[0])}; };
    return on_log_time(distribution::log_logistic, make, {{"log_scale", 0}, {"log_shape", 0}}, factor);
  }

  /// Parameters meanlog and log_sdlog, and log_multiplier if it is free.
  template <detail::on_demand = void>
  [[nodiscard]] static baseline_family log_normal(multiplier factor = multiplier::none) {
    const auto make = [](std::span<const double> p) { return jointhaz::log_normal{p[0], std::exp(p[1])}; };
    return on_log_time(distribution::log_normal, make, {{"meanlog", 0}, {"log_sdlog", 0.5}}, factor);
  }

  /// Parameters mu, log_sigma and Q, and log_multiplier if it is free. At Q = 1, a Weibull, the multiplier does what mu
  /// does, so a fit starts away from there.
  template <detail::on_demand = void>
  [[nodiscard]] static baseline_family generalised_gamma(multiplier factor = multiplier::none) {
    const auto make = [](std::span<const double> p) { return jointhaz::generalised_gamma{p[0], std::exp(p[1]), p[2]}; };
    return on_log_time(distribution::generalised_gamma, make, {{"mu", 0}, {"log_sigma", 0.25}, {"Q", 0.5}}, factor);
  }

  /// One parameter for each knot, from spline[0] on. The knots are times, and include both boundaries.
  template <number_sequence Knots = detail::braced>
  [[nodiscard]] static baseline_family royston_parmar(const Knots& knots) {
    const std::vector<double> times = detail::to_vector<double>("baseline_family::royston_parmar", "knots", knots);
    const auto make = [times](std::span<const double> p) { return jointhaz::royston_parmar<>{times, p}; };
    baseline_family result = of(make, spline_parameters(times.size()));
    static_cast<void>(make(result.starts(0)));  // It checks the knots.
    result.distribution_ = distribution::royston_parmar;
    result.knots_ = times;
    return result;
  }

  /// A fit puts the df + 1 knots at the first and last events and at the quantiles between. df = 1 is a Weibull.
  template <detail::on_demand Demand = void>
  [[nodiscard]] static baseline_family royston_parmar(int df) {
    baseline_family result{type::custom, time_basis::natural_spline(df)};
    result.distribution_ = distribution::royston_parmar;
    result.parameters_ = spline_parameters(static_cast<std::size_t>(df) + 1);
    result.on_knots_ = &royston_parmar<std::conditional_t<std::is_void_v<Demand>, std::vector<double>, Demand>>;
    result.make_ = [](std::span<const double> /*p*/) -> instance {
      detail::fail<std::invalid_argument>("baseline_family::royston_parmar", "without a fit it needs knots, not df");
    };
    return result;
  }

  // These five are of the type `custom` alone.
  [[nodiscard]] const maker& make() const { return make_; }
  [[nodiscard]] const std::vector<named_start>& parameters() const { return parameters_; }
  [[nodiscard]] distribution form() const { return distribution_; }
  [[nodiscard]] const std::vector<double>& knots() const { return knots_; }  // A Royston-Parmar's.
  [[nodiscard]] multiplier factor() const { return factor_; }

  /// Where a fit starts if the events have this crude rate. A ready-made family's first parameter follows it.
  [[nodiscard]] std::vector<double> starts(double log_rate) const {
    std::vector<double> values(parameters_.size());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = parameters_[k].start;
    if (distribution_ != distribution::other) {
      values[0] += distribution_ == distribution::royston_parmar ? log_rate : -log_rate;
    }
    return values;
  }

  /// The same family on other functions.
  [[nodiscard]] baseline_family with_functions(time_basis functions) const {
    if (on_knots_ != nullptr) {  // A natural spline has a piece before its first knot.
      std::vector<double> knots(functions.pieces() - 1);
      for (std::size_t k = 0; k < knots.size(); ++k) knots[k] = functions.start(k + 1);
      return on_knots_(knots);
    }
    if (kind_ != type::spline && kind_ != type::piecewise_constant) {
      detail::fail<std::invalid_argument>("baseline_family::with_functions", "only splines and pieces have a choice");
    }
    return {kind_, std::move(functions), is_penalised_};
  }

  [[nodiscard]] type kind() const { return kind_; }
  [[nodiscard]] bool is_penalised() const { return is_penalised_; }

  /// The basis of the log-hazard; a Weibull and one of the user's have none.
  [[nodiscard]] const std::optional<time_basis>& functions() const { return functions_; }

 private:
  static constexpr int penalised_df = 12;  // A knot at each decile of the events.

  baseline_family(type kind, std::optional<time_basis> functions, bool is_penalised = false)
      : kind_{kind}, is_penalised_{is_penalised}, functions_{std::move(functions)} {
    if (is_penalised_ && functions_) require_penalisable(*functions_);
  }

  /// The first parameter is the location of log T.
  template <baseline_maker Make>
  [[nodiscard]] static baseline_family on_log_time(distribution form, const Make& make,
                                                   std::vector<named_start> parameters, multiplier factor) {
    const bool is_free = factor == multiplier::free;
    if (is_free) parameters.push_back({"log_multiplier", 0});
    const auto multiplied = [make, is_free](std::span<const double> p) {
      return proportional_hazard{make(p), is_free ? p.back() : 0.0};
    };
    baseline_family result = of(multiplied, std::move(parameters));
    result.distribution_ = form;
    result.factor_ = factor;
    return result;
  }

  /// They start as a constant hazard.
  [[nodiscard]] static std::vector<named_start> spline_parameters(std::size_t count) {
    std::vector<named_start> parameters(count);
    for (std::size_t k = 0; k < count; ++k) parameters[k] = {"spline[" + std::to_string(k) + "]", k == 1 ? 1.0 : 0.0};
    return parameters;
  }

  /// Only if the functions sum to 1 does a constant hazard go without a penalty.
  static void require_penalisable(const time_basis& functions) {
    constexpr const char* who = "baseline_family::penalised_spline";
    const std::optional<time_basis::knot_request>& request = functions.request();
    const std::size_t size = request ? static_cast<std::size_t>(request->functions) : functions.size();
    if (size < detail::least_penalised_functions) {
      detail::fail<std::invalid_argument>(who, "it needs at least ", detail::least_penalised_functions,
                                          " functions, got ", size);
    }
    const bool sums_to_one = request ? request->kind != time_basis::knot_request::type::natural_spline
                                     : detail::combines_to_one(functions, [](std::size_t /*k*/) { return 1.0; });
    if (!sums_to_one)
      detail::fail<std::invalid_argument>(who, "the functions must sum to 1, as B-splines and steps do");
  }

  type kind_;
  bool is_penalised_;
  std::optional<time_basis> functions_;
  maker make_;
  std::vector<named_start> parameters_;
  distribution distribution_ = distribution::other;
  multiplier factor_ = multiplier::none;
  std::vector<double> knots_;
  baseline_family (*on_knots_)(const std::vector<double>&) = nullptr;  // While the knots are left to the data.
};

}  // namespace jointhaz
