// Turns a cause's links into functions of time, and maps from the markers' coefficients to its predictors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "jointhaz/detail/design/comparison.hpp"
#include "jointhaz/detail/design/curves.hpp"
#include "jointhaz/detail/design/families.hpp"
#include "jointhaz/detail/design/function_set.hpp"
#include "jointhaz/detail/design/joint_design.hpp"
#include "jointhaz/detail/design/link_steps.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline basis<> one_function(const basis<>& functions, Index k) {
  return some_functions(functions, {1, k});
}

/// What one association multiplies: a link of a marker, one coefficient, or with neither the number 1; times a function
/// of time, and perhaps a column with a history.
struct link_request {
  link definition = link::value;
  Index marker = none;
  Index coefficient = none;
  std::optional<basis<>> in_time{};
  std::optional<covariate_column> changing{};
  bool is_plain = false;  // It has no other factor, so a baseline can take up the marker's origin.

  [[nodiscard]] basis<> time_factor() const { return in_time.value_or(monomials<0>()); }
};

/// Collects what enters a cause's log-hazard, and then sets its functions and the design's maps.
class link_builder {
 public:
  using target = own_predictor::target;

  /// Where a parameter acts. Predictors have their places only once all have been added.
  struct slot {
    enum class type : std::uint8_t { association, level, own, curved_weight };
    type kind;
    Index index = 0;
  };

  /// The candidates start with `first`: the constant, and for a Gompertz baseline t.
  link_builder(joint_design& design, cause_design& cause, const basis<>& first)
      : design_{design}, cause_{cause}, candidates_{first} {
    for (std::size_t k = 0; k < first.size(); ++k) sources_.push_back({none, none, none, true});
  }

  [[nodiscard]] slot add(const link_request& request) {
    if (request.marker == none) return add_linear(request, {request.time_factor()}, request.coefficient);
    const marker_design& marker = design_.markers[request.marker];
    if (request.definition.of_parameters()) return add_function(request, marker);
    linked_basis linked = apply_steps(request.definition, marker.functions, has_history(marker));
    const std::vector<link::step>& steps = request.definition.steps();
    const bool takes_mean = !steps.empty() && steps.back().kind == link::operation::expected;
    const auto transform =
        takes_mean ? inverse_link(marker.model.family, marker.model.name) : request.definition.transform();
    if (linked.is_over_time || transform) return add_transformed(request, linked, transform);
    return add_untransformed(request, std::move(linked));
  }

  /// The frailty itself, without an association.
  void add_frailty() { extra_.push_back({{slot::type::level}, {none, none, {1, {design_.coefficients - 1, 1}}}}); }

  /// Equal ones are merged, so that the rank of the random part is not overstated.
  [[nodiscard]] slot add_own(own_predictor wanted) {
    const auto is_same = [&](const own_predictor& one) {
      return !one.inner && !wanted.inner && one.adds_to == wanted.adds_to && one.curved == wanted.curved &&
             one.outer->name == wanted.outer->name && same_functions(one.function, wanted.function);
    };
    const Index place = std::find_if(cause_.own.begin(), cause_.own.end(), is_same) - cause_.own.begin();
    if (place == cause_.own.size()) cause_.own.push_back(std::move(wanted));
    return {slot::type::own, place};
  }

  /// `baseline` has the functions that are not among the first candidates, if there are any.
  void finish(const std::optional<basis<>>& baseline) {
    const Index first = cause_.predictors.first = design_.shape.predictors;
    cause_.functions = cause_.link_functions = candidates_.size() > 1 ? merge(first) : candidates_[0];
    if (baseline) cause_.functions = side_by_side<double>({cause_.link_functions, *baseline});
    auto next = static_cast<Index>(cause_.functions.size());
    for (Index k = 0; k < cause_.curved_links.size(); ++k) {
      cause_.curved_links[k].first_predictor = next++;
      for (const Index coefficient : curved_coefficients_[k])
        design_.links.push_back({none, first + next++, {1, {coefficient, 1}}});
    }
    cause_.predictors.size = next + cause_.shapes() + cause_.own.size();
    design_.shape.predictors += cause_.predictors.size;
    for (auto& [where, one] : extra_) {
      one.predictor = local_index(where);
      design_.links.push_back(std::move(one));
    }
  }

  /// Among the associations or the predictors, after `finish`.
  [[nodiscard]] Index local_index(slot where) const {
    if (where.kind == slot::type::association) return where.index;
    if (where.kind == slot::type::own) return cause_.predictors.end() - cause_.own.size() + where.index;
    return cause_.predictors.first +
           (where.kind == slot::type::level ? where.index : cause_.curved_links[where.index].first_predictor);
  }

 private:
  struct source {
    Index association;
    Index coefficient;
    Index centred_marker;
    bool goes_first;  // It is random, or one of the first candidates.
  };

  [[nodiscard]] static bool is_linked_history(const varying_function& one) { return !one.column.is_of_visit; }

  [[nodiscard]] static bool has_history(const marker_design& marker) {
    return std::any_of(marker.varying.begin(), marker.varying.end(), is_linked_history);
  }

  /// A link that is not a piecewise polynomial, because of a transform or a division by t.
  slot add_transformed(const link_request& request, const linked_basis& linked,
                       const std::function<double(double)>& transform) {
    const marker_design& marker = design_.markers[request.marker];
    const basis<> after = request.time_factor();
    add_histories(request,
                  {.adds_to = target::curved_argument,
                   .function = after,
                   .steps = request.definition,
                   .curved = cause_.curved_links.size()},
                  none);
    curved_link curved{request.definition.name(), transform, after, linked.functions, linked.is_over_time};
    if (marker.curve) curved.formula = linked_formula(request.definition, *marker.curve->formula, linked.is_over_time);
    list<Index> inputs;
    for (Index k = 0; k < std::ssize(linked.functions); ++k) inputs.push_back(marker.coefficients.first + k);
    for (const Index k : formula_inputs(marker)) inputs.push_back(k);
    return add_curved(request, std::move(curved), std::move(inputs));
  }

  /// A link that is linear in the marker. The formula of a nonlinear curve is a curved link with the same association.
  slot add_untransformed(const link_request& request, linked_basis linked) {
    const marker_design& marker = design_.markers[request.marker];
    const basis<> after = request.time_factor();
    if (request.in_time) linked.functions = products_with(linked.functions, after);
    add_histories(request, {target::log_hazard, after, request.changing, {}, request.definition, after},
                  design_.associations);
    const slot association = add_linear(request, linked, marker.coefficients.first);
    if (!marker.curve) return association;
    curved_link curved{{}, nullptr, after, no_functions(), false};
    curved.formula = linked_formula(request.definition, *marker.curve->formula, false);
    const slot weight = add_curved(request, std::move(curved), formula_inputs(marker));
    extra_.push_back({weight, {.association = association.index, .predictor = none, .constant = 1}});
    return association;
  }

  /// Function k multiplies coefficient first + k, or 1 if `first` is none.
  slot add_linear(const link_request& request, const linked_basis& linked, Index first) {
    const Index association = design_.associations++;
    const auto& effects = design_.effect_coefficients;
    for (Index k = 0; k < std::ssize(linked.functions); ++k) {
      const Index coefficient = first == none ? none : first + k;
      if (request.changing) {
        extra_.push_back(
            {add_own({target::log_hazard, one_function(linked.functions, k), request.changing}), {association, none}});
        add_entry(extra_.back().second, coefficient, 1);
      } else {
        sources_.push_back(
            {association, coefficient,
             request.is_plain && cause_.levels.size > 0 && linked.keeps_constants ? request.marker : none,
             std::find(effects.begin(), effects.end(), coefficient) != effects.end()});
      }
    }
    if (!request.changing) candidates_.push_back(linked.functions);
    return {slot::type::association, association};
  }

  [[nodiscard]] static list<Index> formula_inputs(const marker_design& marker) {
    list<Index> inputs;
    if (!marker.curve) return inputs;
    for (Index k = marker.curve->first; k < marker.coefficients.size; ++k)
      inputs.push_back(marker.coefficients.first + k);
    return inputs;
  }

  /// Returns the slot of its weight.
  slot add_curved(const link_request& request, curved_link one, list<Index> coefficients) {
    const Index curved = cause_.curved_links.size();
    cause_.curved_links.push_back(std::move(one));
    curved_coefficients_.push_back(std::move(coefficients));
    if (!request.changing) return {slot::type::curved_weight, curved};
    return add_own({.adds_to = target::curved_weight,
                    .function = cause_.curved_links.back().weights,
                    .outer = request.changing,
                    .curved = curved});
  }

  slot add_function(const link_request& request, const marker_design& marker) {
    if (!marker.curve)
      fail<std::invalid_argument>("function_of", request.definition.name(),
                                  " needs a marker with a nonlinear curve; see random_effects_of");
    list<Index> inputs = formula_inputs(marker);
    inputs.resize(marker.curve->formula->variables());
    inputs.insert(inputs.begin(), marker.coefficients.first);
    return add_curved(
        request,
        {{}, nullptr, request.time_factor(), no_functions(), false, function_of_parameters(request.definition, marker)},
        std::move(inputs));
  }

  /// Each history in the marker's mean gets a predictor like `form`.
  void add_histories(const link_request& request, own_predictor form, Index association) {
    const marker_design& marker = design_.markers[request.marker];
    for (Index k = 0; k < marker.varying.size(); ++k) {
      if (!is_linked_history(marker.varying[k])) continue;
      form.function = one_function(marker.functions, marker.varying[k].function);
      form.inner = marker.varying[k].column;
      extra_.push_back(
          {add_own(form), {association, none, {1, {marker.coefficients.first + std::ssize(marker.functions) + k, 1}}}});
    }
  }

  static void add_entry(linked_predictor& one, Index coefficient, double weight) {
    if (coefficient == none) {
      one.constant += weight;
    } else {
      one.entries.push_back({coefficient, weight});
    }
  }

  /// Random functions go before those of the means alone, so that as few predictors as possible are random.
  [[nodiscard]] basis<> merge(Index first_predictor) {
    list<Index> order;
    for (const bool early : {true, false}) {
      for (Index k = 0; k < sources_.size(); ++k) {
        if (sources_[k].goes_first == early) order.push_back(k);
      }
    }
    merged_functions set = merged(side_by_side(candidates_), order);
    const Index known = design_.links.size();
    for (const function_part& part : set.parts) {
      const source& from = sources_[part.candidate];
      if (from.association == none) continue;
      const Index predictor = first_predictor + part.member;
      Index k = known;
      const auto matches = [&](const linked_predictor& one) {
        return one.association == from.association && one.predictor == predictor;
      };
      while (k < design_.links.size() && !matches(design_.links[k])) ++k;
      if (k == design_.links.size())
        design_.links.push_back({from.association, predictor, {}, 0, part.member == 0 ? from.centred_marker : none});
      add_entry(design_.links[k], from.coefficient, part.weight);
    }
    return std::move(set.functions);
  }

  joint_design& design_;
  cause_design& cause_;
  std::vector<basis<>> candidates_;
  list<source> sources_;                           // Of each candidate function.
  list<list<Index>> curved_coefficients_;          // Those that are each curved link's predictors, after its weight.
  list<std::pair<slot, linked_predictor>> extra_;  // Those whose predictors are not among the merged functions.
};

}  // namespace jointhaz::detail
