// What is integrated numerically: a standard normal vector, times terms whose predictors are linear in it.
#pragma once

#include <algorithm>
#include <array>

#include "jointhaz/detail/marginal/term.hpp"

namespace jointhaz::detail {

/// Of a grid. Sampling takes any number.
inline constexpr Index max_dimensions = 4;

/// A point in each lane. Only the first `dimensions` entries count.
using block_point = std::array<block, max_dimensions>;

/// A term, and its run of the predictors.
struct placed_term {
  term* density;
  Index first;
  Index size;
  bool is_scored = true;  // Otherwise it shapes the posterior, but its derivatives are left out of the moments.

  [[nodiscard]] bool holds(Index predictor) const { return predictor >= first && predictor < first + size; }
};

/// Which predictors the random effects move, and through how many directions.
struct integrand_shape {
  Index predictors = 0;
  list<Index> random_levels;  // The levels of terms that are random,
  list<Index> random_others;  // and the other random predictors.
  Index dimensions = 0;
  Index level_dimensions = 0;  // The first so many dimensions move levels alone.

  bool is_bent = false;       // Whether the posteriors may be far from normal.
  bool is_piecewise = false;  // Whether the random effects may move a kink or a jump of some term.

  bool has_curve = false;  // Whether a marker is nonlinear in the effects, so that they may have several modes.

  /// Some random predictors, and how many dimensions they add to those of the stages before.
  struct stage {
    list<Index> rows;
    Index dimensions;
  };

  /// Each takes the last dimensions that are left, so its predictors do not depend on those of any later stage. The
  /// levels are the last stage.
  list<stage> stages{};
};

/// exp(-z'z / 2) times the product of exp(l(c)) over the terms, where c = centre + loadings z.
struct normal_integrand {
  explicit normal_integrand(const integrand_shape& of)
      : shape{of}, centre{of.predictors}, loadings{of.predictors, of.dimensions} {}

  [[nodiscard]] Index dimensions() const { return shape.dimensions; }
  [[nodiscard]] Index levels() const { return shape.level_dimensions; }

  [[nodiscard]] slice<block> used(block_point& z) const { return {z.data(), dimensions()}; }
  [[nodiscard]] slice<const block> used(const block_point& z) const { return {z.data(), dimensions()}; }

  [[nodiscard]] bool is_concave() const {
    return std::all_of(terms.begin(), terms.end(), [](const placed_term& one) { return one.density->is_concave(); });
  }

  template <class Visit>
  void for_each_random_predictor(const Visit& visit) const {
    for (const Index k : shape.random_levels) visit(k);
    for (const Index k : shape.random_others) visit(k);
  }

  /// With z = mode + spread x, the predictors are origin + directions x. Sets those two.
  void change_coordinates(slice<const block> mode, const block_matrix& spread, slice<block> origin,
                          block_matrix& directions) const {
    assign(origin, centre);
    for_each_random_predictor([&](Index k) {
      origin[k] += dot(mode, loadings.row(k));
      fill(directions.row(k), 0);
      for (Index d = 0; d < dimensions(); ++d) add_multiple(directions.row(k), loadings(k, d), spread.row(d));
    });
  }

  /// Moves every term to origin + directions x. Entries of `predictors` that are not random must already be set.
  /// If `stays` is given, it marks the terms that are there already.
  void move_to(slice<const block> origin, const block_matrix& directions, slice<const block> x, derivatives wanted,
               slice<block> predictors, slice<const char> stays = {}) const {
    for_each_random_predictor([&](Index k) { predictors[k] = origin[k] + dot(x, directions.row(k)); });
    for (Index t = 0; t < terms.size(); ++t) {
      if (t >= stays.size() || stays[t] == 0)
        terms[t].density->move_to(predictors.part(terms[t].first, terms[t].size), wanted);
    }
  }

  void move_to(slice<const block> origin, const block_matrix& directions, const block_point& x, derivatives wanted,
               slice<block> predictors, slice<const char> stays = {}) const {
    move_to(origin, directions, used(x), wanted, predictors, stays);
  }

  /// The sum of the terms where they now are.
  [[nodiscard]] block value_of_terms() const {
    const level_shift none;
    block sum = 0.0;
    for (const placed_term& one : terms) one.density->add_values(none, {&none, 1}, {&sum, 1});
    return sum;
  }

  const integrand_shape& shape;
  list<placed_term> terms;
  block_vector centre;
  block_matrix loadings;
};

}  // namespace jointhaz::detail
