// The priors and the quadrature of a fit as they stand in a file, so that a loaded model can be refitted with them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "jointhaz/detail/saving/json.hpp"
#include "jointhaz/inference/fit_status.hpp"

namespace jointhaz::detail {

struct saved_prior {
  /// A custom_prior is a function, and cannot be saved. A fit never has a horseshoe_prior.
  enum class type : std::uint8_t { normal, student_t, half_normal, half_student_t, lkj, ridge };

  std::string name{};
  type kind = type::normal;
  std::vector<double> arguments{};  // The fields of the prior's struct, in their order.
};

struct saved_quadrature {
  /// In the order of the alternatives of marginal_policy.
  enum class type : std::uint8_t { adaptive_gauss_hermite, fixed_gauss_hermite, quasi_monte_carlo };

  type kind = type::adaptive_gauss_hermite;
  std::optional<double> tolerance{};
  int nodes = 0;           // Or the order of a fixed rule.
  std::string seed = "0";  // As text, since a JSON number cannot hold 64 bits.
};

struct saved_fit_options {
  std::optional<std::vector<saved_prior>> priors{};  // An empty list means the defaults alone.
  saved_quadrature quadrature{};
};

[[nodiscard]] inline std::optional<saved_prior> make_saved_prior(const named_prior& given) {
  using type = saved_prior::type;
  const auto make = [&](type kind, std::vector<double> arguments) {
    return saved_prior{given.name, kind, std::move(arguments)};
  };
  if (const auto* p = std::get_if<normal_prior>(&given.prior)) return make(type::normal, {p->mean, p->sd});
  if (const auto* p = std::get_if<student_t_prior>(&given.prior))
    return make(type::student_t, {p->degrees_of_freedom, p->location, p->scale});
  if (const auto* p = std::get_if<half_normal_prior>(&given.prior)) return make(type::half_normal, {p->scale});
  if (const auto* p = std::get_if<half_student_t_prior>(&given.prior))
    return make(type::half_student_t, {p->degrees_of_freedom, p->scale});
  if (const auto* p = std::get_if<lkj_prior>(&given.prior)) return make(type::lkj, {p->shape});
  if (const auto* p = std::get_if<ridge_prior>(&given.prior)) return make(type::ridge, {p->scale});
  return std::nullopt;
}

[[nodiscard]] inline saved_quadrature make_saved_quadrature(const marginal_policy& policy) {
  saved_quadrature saved{static_cast<saved_quadrature::type>(policy.index())};
  if (const auto* rule = std::get_if<adaptive_gauss_hermite>(&policy)) saved.tolerance = rule->tolerance;
  if (const auto* rule = std::get_if<fixed_gauss_hermite>(&policy)) saved.nodes = rule->order;
  if (const auto* rule = std::get_if<quasi_monte_carlo>(&policy)) {
    saved.nodes = rule->nodes;
    saved.seed = std::to_string(rule->seed);
  }
  return saved;
}

/// Returns nothing if any of the priors cannot be saved.
[[nodiscard]] inline std::optional<saved_fit_options> make_saved_options(const fit_options& options) {
  saved_fit_options result{.quadrature = make_saved_quadrature(options.quadrature)};
  if (access::contents(options.priors) != nullptr) result.priors.emplace();
  for (const named_prior& given : options.priors.given()) {
    const std::optional<saved_prior> saved = make_saved_prior(given);
    if (!saved) return std::nullopt;
    result.priors->push_back(*saved);
  }
  return result;
}

[[nodiscard]] inline prior restore_prior(const saved_prior& saved) {
  using type = saved_prior::type;
  const std::vector<double>& x = saved.arguments;
  if (saved.kind == type::normal && x.size() == 2) return normal_prior{x[0], x[1]};
  if (saved.kind == type::student_t && x.size() == 3) return student_t_prior{x[0], x[1], x[2]};
  if (saved.kind == type::half_normal && x.size() == 1) return half_normal_prior{x[0]};
  if (saved.kind == type::half_student_t && x.size() == 2) return half_student_t_prior{x[0], x[1]};
  if (saved.kind == type::lkj && x.size() == 1) return lkj_prior{x[0]};
  if (saved.kind == type::ridge && x.size() == 1) return ridge_prior{x[0]};
  refuse_format("the prior for ", saved.name, " cannot have ", x.size(), " arguments");
}

[[nodiscard]] inline marginal_policy restore_quadrature(const saved_quadrature& saved) {
  using type = saved_quadrature::type;
  if (saved.kind == type::adaptive_gauss_hermite) return adaptive_gauss_hermite{saved.tolerance};
  if (saved.kind == type::fixed_gauss_hermite) return fixed_gauss_hermite{saved.nodes};
  return quasi_monte_carlo{saved.nodes, std::stoull(saved.seed)};
}

template <on_demand = void>
[[nodiscard]] fit_options restore_options(const saved_fit_options& saved) {
  fit_options options{.quadrature = restore_quadrature(saved.quadrature)};
  if (!saved.priors) return options;
  std::vector<named_prior> priors;
  for (const saved_prior& entry : *saved.priors) priors.push_back({entry.name, restore_prior(entry)});
  options.priors = std::move(priors);
  return options;
}

}  // namespace jointhaz::detail
