// Plain structs that stand in a file for the classes with invariants. saved_form(x) makes one, and restored(form)
// checks it and makes x again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/detail/optimise/dense_algebra.hpp"
#include "jointhaz/detail/saving/saved_curve.hpp"

namespace jointhaz::detail {

using saved_rows = std::vector<std::vector<double>>;

[[nodiscard]] inline saved_rows saved_form(const MatrixXd& matrix) {
  saved_rows rows(static_cast<std::size_t>(matrix.rows()));
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) nth(rows, i).push_back(matrix(i, j));
  }
  return rows;
}

[[nodiscard]] inline MatrixXd restored(const saved_rows& rows) {
  for (const std::vector<double>& row : rows) {
    if (row.size() != rows[0].size()) refuse_format("its rows have ", rows[0].size(), " and ", row.size(), " entries");
  }
  MatrixXd matrix = zeros(std::ssize(rows), rows.empty() ? 0 : std::ssize(rows[0]));
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) matrix(i, j) = nth(nth(rows, i), j);
  }
  return matrix;
}

/// The polynomials themselves, so that any basis comes back with the same bits.
struct saved_basis {
  std::size_t size = 0;
  std::size_t degree = 0;
  std::vector<double> starts{};
  std::vector<std::vector<std::size_t>> functions{};  // For each piece, those that are not zero on it,
  saved_rows coefficients{};                          // and degree + 1 coefficients for each of them in turn.
  std::vector<std::string> names{};
};

[[nodiscard]] inline saved_basis saved_form(const time_basis& source) {
  saved_basis form{.size = source.size(), .degree = source.order() - 1, .names = source.names()};
  for (std::size_t piece = 0; piece < source.pieces(); ++piece) {
    form.starts.push_back(source.start(piece));
    std::vector<std::size_t>& functions = form.functions.emplace_back();
    std::vector<double>& coefficients = form.coefficients.emplace_back();
    source.for_each_term(piece, [&](std::size_t function, std::span<const double> p) {
      functions.push_back(function);
      for (const double coefficient : p) coefficients.push_back(coefficient);
    });
  }
  return form;
}

[[nodiscard]] inline time_basis restored(const saved_basis& form) {
  const std::size_t order = form.degree + 1;
  const std::size_t pieces = form.starts.size();
  if (form.size < 1 || form.size > max_parameters) refuse_format("size must be from 1 to ", max_parameters);
  if (pieces == 0 || form.starts[0] > 0) refuse_format("the first piece must start at or before 0");
  if (form.functions.size() != pieces || form.coefficients.size() != pieces) {
    refuse_format("each of its ", pieces, " pieces needs functions and coefficients");
  }
  basis<>::builder result{form.size, order, pieces};
  std::vector<std::size_t> latest_piece(form.size, pieces);  // Of each function.
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    if (piece > 0 && form.starts[piece] <= form.starts[piece - 1]) refuse_format("starts must increase");
    if (form.coefficients[piece].size() != form.functions[piece].size() * order) {
      refuse_format("piece ", piece, " needs ", order, " coefficients for each function");
    }
    result.add_piece(form.starts[piece]);
    const double* next = form.coefficients[piece].data();
    for (const std::size_t function : form.functions[piece]) {
      if (function >= form.size || latest_piece[function] == piece) {
        refuse_format("function ", function, " of piece ", piece, " is repeated or out of range");
      }
      latest_piece[function] = piece;
      for (double& coefficient : result.add_term(function)) coefficient = *next++;
    }
  }
  basis<> functions = std::move(result).finish();
  return form.names.empty() ? time_basis{std::move(functions)} : time_basis{std::move(functions), form.names};
}

struct saved_baseline {
  baseline_family::type kind = baseline_family::type::weibull;
  std::optional<time_basis> functions{};  // If it has knots.
  bool is_penalised = false;
  baseline_family::distribution ready_made = baseline_family::distribution::other;
  multiplier factor = multiplier::none;
  std::vector<double> knots{};            // A Royston-Parmar's.
  std::vector<named_start> parameters{};  // These two are for one of the user's.
  std::optional<probed_function> log_hazard{};
};

/// A baseline of the user's along a path through time, with parameters near the saved starting values.
[[nodiscard]] inline user_function along_probe_path(const baseline_family& family, const saved_baseline& form) {
  return
      [&family, &form](double x) { return family.make()(near(starts_of(form.parameters), x)).log_hazard(std::abs(x)); };
}

[[nodiscard]] inline baseline_family baseline_like(const saved_baseline& form, const joint_model& model) {
  if (!form.log_hazard) refuse_format("a baseline of this kind needs log_hazard");
  const auto differs = [&](const event_model& cause) -> std::optional<std::string> {
    if (cause.baseline.kind() != form.kind) return std::nullopt;
    return difference(*form.log_hazard, along_probe_path(cause.baseline, form), form.parameters,
                      cause.baseline.parameters());
  };
  return first_like("the baseline", with_default(model.events, model.event), differs).baseline;
}

[[nodiscard]] inline bool has_knots(baseline_family::type kind) {
  return kind == baseline_family::type::piecewise_constant || kind == baseline_family::type::spline;
}

[[nodiscard]] inline saved_baseline saved_form(const baseline_family& family) {
  saved_baseline form{family.kind(), {}, family.is_penalised(), family.form(), family.factor(), family.knots()};
  if (form.ready_made != baseline_family::distribution::other) return form;
  form.parameters = family.parameters();
  if (family.make()) form.log_hazard = probe("", along_probe_path(family, form));
  if (has_knots(form.kind)) form.functions = family.functions();
  return form;
}

template <on_demand Demand = void>
[[nodiscard]] baseline_family restored(const saved_baseline& form, const joint_model& with_functions) {
  using type = baseline_family::type;
  using enum baseline_family::distribution;
  using knots = std::conditional_t<std::is_void_v<Demand>, std::vector<double>, Demand>;
  if (form.ready_made != other && form.kind != type::custom) refuse_format("only a custom baseline has a distribution");
  if (form.ready_made == log_logistic) return baseline_family::log_logistic<Demand>(form.factor);
  if (form.ready_made == log_normal) return baseline_family::log_normal<Demand>(form.factor);
  if (form.ready_made == generalised_gamma) return baseline_family::generalised_gamma<Demand>(form.factor);
  if (form.ready_made == royston_parmar) return baseline_family::royston_parmar<knots>(form.knots);
  if (form.kind == type::custom) return baseline_like(form, with_functions);
  if (form.is_penalised && form.kind != type::spline) refuse_format("only a spline can be penalised");
  if (!has_knots(form.kind)) {
    if (form.functions) refuse_format("a baseline of this kind has no functions");
    return form.kind == type::weibull ? baseline_family::weibull() : baseline_family::gompertz();
  }
  if (!form.functions) refuse_format("a baseline of this kind needs functions");
  if (form.is_penalised) return baseline_family::penalised_spline(*form.functions);
  if (form.kind == type::spline) return baseline_family::spline(*form.functions);
  return baseline_family::piecewise_constant(pieces{1}).with_functions(*form.functions);
}

struct saved_link {
  std::string marker{};
  std::vector<link::step> steps{};
  std::optional<probed_function> transform{};
  std::string covariate{};
  std::optional<time_basis> time_functions{};
  std::optional<probed_function> of_parameters{};
};

[[nodiscard]] inline saved_link saved_form(const link& one) {
  saved_link form{one.marker(), one.steps(), {}, one.covariate(), one.time_functions()};
  if (one.transform()) form.transform = probe(one.transform_name(), one.transform());
  if (one.of_parameters()) form.of_parameters = probe(one.transform_name(), along_probe_path(one));
  return form;
}

[[nodiscard]] inline link with_step(link inner, const link::step& next) {
  switch (next.kind) {
    case link::operation::slope:
      return slope_of(std::move(inner));
    case link::operation::area:
      return area_under(std::move(inner));
    case link::operation::average:
      return time_average(std::move(inner));
    case link::operation::lag:
      return lagged(std::move(inner), next.lag);
    case link::operation::recent_area:
      return recent_area(std::move(inner), next.lag);
    case link::operation::recent_change:
      return recent_change(std::move(inner), next.lag);
    case link::operation::expected:
      return expected_value_of(std::move(inner));
    case link::operation::function:
      if (!inner.of_parameters()) refuse_format("function_of needs of_parameters");
      return inner;
    case link::operation::effects:
      break;
  }
  if (!inner.steps().empty()) refuse_format("random_effects must be a link's only step");
  return random_effects_of(inner.marker());
}

inline constexpr std::size_t max_saved_steps = 16;

[[nodiscard]] inline link restored(const saved_link& form, const joint_model& with_functions) {
  if (form.steps.size() > max_saved_steps) refuse_format("a link can have at most ", max_saved_steps, " steps");
  link result =
      form.of_parameters ? function_like(*form.of_parameters, form.marker, with_functions) : value_of(form.marker);
  for (const link::step& next : form.steps) result = with_step(std::move(result), next);
  if (form.transform) {
    result = transformed(std::move(result), transform_like(*form.transform, with_functions), form.transform->name);
  }
  if (!form.covariate.empty()) result = result.times(form.covariate);
  return form.time_functions ? result.times(*form.time_functions) : result;
}

struct saved_structure {
  covariance_structure::type kind = covariance_structure::type::unstructured;
  int rank = 0;
};

[[nodiscard]] inline saved_structure saved_form(const covariance_structure& structure) {
  return {structure.kind(), structure.rank()};
}

[[nodiscard]] inline covariance_structure restored(const saved_structure& form) {
  using type = covariance_structure::type;
  if (form.kind == type::low_rank) return covariance_structure::low_rank(form.rank);
  if (form.kind == type::independent_markers) return covariance_structure::independent_markers();
  return form.kind == type::diagonal ? covariance_structure::diagonal() : covariance_structure::unstructured();
}

/// A fitted model has listed its covariates.
[[nodiscard]] inline std::vector<std::string> saved_form(const covariate_choice& choice) { return choice.names; }
[[nodiscard]] inline covariate_choice restored(const std::vector<std::string>& names) { return names; }

}  // namespace jointhaz::detail
