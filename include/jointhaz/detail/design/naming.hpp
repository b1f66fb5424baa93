// A model's bases in their standard form, the names of its parameters, and their entry in the design.
#pragma once

#include "jointhaz/basis/inspection.hpp"
#include "jointhaz/detail/design/joint_design.hpp"

namespace jointhaz::detail {

/// How many of the first functions sum to 1: the first alone, or all.
inline Index constant_size(const char* name, const basis<>& functions) {
  if (functions.size() == 0)
    fail<std::invalid_argument>(
        "joint_model", "the ", name,
        " basis has its knots left to the data, but there are none; use a fit's model(), or give the knots");
  if (combines_to_one(functions, [](std::size_t k) { return k == 0 ? 1.0 : 0.0; })) return 1;
  if (combines_to_one(functions, [](std::size_t /*k*/) { return 1.0; })) return std::ssize(functions);
  fail<std::invalid_argument>("joint_model", "the ", name, " basis must start with the constant 1, or sum to 1");
}

/// A basis of the same span whose first function is the constant 1.
[[nodiscard]] inline time_basis with_intercept(const char* name, const time_basis& functions) {
  if (constant_size(name, functions) == 1 && is_polynomial_basis(functions)) return functions;
  basis<>::builder result{functions.size(), functions.order(), functions.pieces()};
  for (std::size_t piece = 0; piece < functions.pieces(); ++piece) {
    result.add_piece(functions.start(piece));
    result.add_term(0)[0] = 1;
    functions.for_each_term(piece, [&](std::size_t k, std::span<const double> p) {
      if (k > 0) std::copy(p.begin(), p.end(), result.add_term(k).begin());
    });
  }
  if (functions.names().empty()) return std::move(result).finish();
  return {std::move(result).finish(), functions.names()};
}

[[nodiscard]] inline std::string function_name(const time_basis& functions, Index k) {
  if (!functions.names().empty()) return nth(functions.names(), k);
  if (k == 0) return "intercept";
  if (!is_polynomial_basis(functions)) return concatenate("time", k);
  return k == 1 ? "time" : concatenate("time^", k);
}

/// "owner:name", or the name alone if the owner has none.
[[nodiscard]] inline std::string prefixed(const std::string& owner, const std::string& name) {
  return owner.empty() ? name : owner + ":" + name;
}

/// As in alpha_slope[albumin], or alpha_slope for a marker without a name.
[[nodiscard]] inline std::string association_name(const link& one) {
  return one.marker().empty() ? one.name() : one.name() + "[" + one.marker() + "]";
}

/// Appends a parameter to the layout.
inline parameter& add_parameter(joint_design& design, parameter one) {
  if (design.size() == max_parameters) fail("joint_model", "there can be at most ", max_parameters, " parameters");
  design.names.push_back(one.name);
  if (one.term.empty()) one.term = one.name;
  return design.parameters.emplace_back(std::move(one));
}

/// The place of a fixed column among the design's, to which it is added if it is new.
[[nodiscard]] inline Index covariate_place(joint_design& design, covariate_column column, bool is_centred) {
  column.is_centred = is_centred;
  const auto is_same = [&](const covariate_column& one) {
    return one.name == column.name && one.is_centred == is_centred;
  };
  const Index place =
      std::find_if(design.covariates.begin(), design.covariates.end(), is_same) - design.covariates.begin();
  if (place == design.covariates.size()) design.covariates.push_back(std::move(column));
  return place;
}

}  // namespace jointhaz::detail
