// Lays out one cause: its predictors, and the parameters of its baselines, covariates and links.
#pragma once

#include "jointhaz/detail/design/columns.hpp"
#include "jointhaz/detail/design/linking.hpp"
#include "jointhaz/detail/design/naming.hpp"

namespace jointhaz::detail {

/// How a cause sees the frailty.
enum class frailty_use : std::uint8_t { absent, itself, with_power };

class cause_builder {
 public:
  /// The model has its covariates listed, and a marker's name in every link.
  cause_builder(joint_design& design, column_maker& columns, event_model model, frailty_use frailty)
      : design_{design},
        columns_{columns},
        cause_{std::move(model), no_functions(), no_functions()},
        links_{design, cause_, kind() == type::gompertz && !is_apart() ? monomials<1>() : monomials<0>()} {
    cause_.strata = columns.of_strata(cause_.model.strata);
    if (const auto& functions = cause_.model.baseline.functions())
      cause_.levels.size = constant_size("baseline's", *functions);
    if (cause_.is_custom()) cause_.levels = custom_levels();
    for (Index stratum = 0; stratum < cause_.baselines(); ++stratum) add_baseline(stratum);
    cause_.baseline_size = pending_.size();
    for (const std::string& term : cause_.model.covariates.names) add_covariate(term);
    for (const varying_effect& effect : cause_.model.varying_effects) add_varying_effect(effect);
    for (const link& one : cause_.model.links) add_link(one);
    if (frailty == frailty_use::itself) links_.add_frailty();
    if (frailty == frailty_use::with_power) {
      add("alpha[frailty]", "alpha_frailty", "alpha[frailty]", role::alpha,
          links_.add({.coefficient = design.coefficients - 1}));
    }
  }

  /// Appends the cause and its parameters to the design.
  void finish() && {
    links_.finish(is_apart() ? std::optional<basis<>>{*cause_.model.baseline.functions()} : std::nullopt);
    cause_.parameters = {design_.size(), pending_.size()};
    for (auto& [one, where] : pending_) {
      if (one.part == role::baseline && where.kind == slot::type::level) where.index = baseline_predictor(where.index);
      one.kind = where.kind == slot::type::association ? local_kind::association : local_kind::predictor;
      one.index = links_.local_index(where);
      add_parameter(design_, std::move(one));
    }
    design_.causes.push_back(std::move(cause_));
  }

 private:
  using type = baseline_family::type;
  using slot = link_builder::slot;
  using target = own_predictor::target;

  [[nodiscard]] type kind() const { return cause_.model.baseline.kind(); }

  [[nodiscard]] index_range custom_levels() const {
    const baseline_family& family = cause_.model.baseline;
    if (family.factor() == multiplier::free) return {cause_.shapes() - 1, 1};
    return {0, family.form() == baseline_family::distribution::royston_parmar ? 1 : 0};
  }

  /// Whether the baseline's functions stand apart from those of the links.
  [[nodiscard]] bool is_apart() const {
    return kind() == type::gompertz ? cause_.model.clock == time_scale::gap
                                    : cause_.model.baseline.functions().has_value();
  }

  /// How many of a baseline's parameters multiply functions of time. Its shapes follow them.
  [[nodiscard]] Index linear_size() const {
    if (cause_.is_custom()) return 0;
    return cause_.has_power() ? 1 : std::ssize(*cause_.model.baseline.functions());
  }

  [[nodiscard]] Index baseline_predictor(Index k) const {
    if (is_apart()) return std::ssize(cause_.link_functions) + k;
    return k < linear_size() ? k : cause_.first_shape() + k - linear_size();
  }

  [[nodiscard]] std::string baseline_name(Index k) const {
    if (cause_.is_custom()) return nth(cause_.model.baseline.parameters(), k).name;
    if (kind() == type::weibull) return k == 0 ? "log_lambda" : "log_rho";
    if (kind() == type::gompertz) return k == 0 ? "log_lambda" : "growth";
    const std::vector<std::string>& names = cause_.model.baseline.functions()->names();
    return concatenate(kind() == type::spline ? "spline[" : "log_rate[", names.empty() ? concatenate(k) : nth(names, k),
                       "]");
  }

  parameter& add(const std::string& name, const std::string& label, const std::string& term, role part, slot where,
                 Index covariate = none) {
    const std::string& owner = cause_.model.name;
    return pending_
        .emplace_back(parameter{prefixed(owner, name), label, part, {}, none, covariate, prefixed(owner, term)}, where)
        .first;
  }

  void add_baseline(Index stratum) {
    const covariate_column* indicator = cause_.strata.empty() ? nullptr : &cause_.strata[stratum];
    const basis<> functions = cause_.model.baseline.functions().value_or(monomials<0>());
    for (Index k = 0; k < linear_size() + cause_.shapes(); ++k) {
      const std::string name = baseline_name(k) + (indicator != nullptr ? "[" + indicator->name + "]" : "");
      if (indicator == nullptr || !indicator->changes) {
        add(name, name, name, role::baseline, {slot::type::level, k},
            indicator != nullptr ? covariate_place(design_, *indicator, false) : none);
        continue;
      }
      // A stratum that changes with time gives each parameter a predictor of the subject's own.
      own_predictor own{target::shape, monomials<0>(), *indicator};
      if (k < linear_size()) {
        own = {target::baseline, one_function(functions, k), *indicator};
      } else {
        own.curved = k - linear_size();
      }
      add(name, name, name, role::baseline, links_.add_own(std::move(own)));
    }
  }

  void add_covariate(const std::string& term) {
    for (const covariate_column& column : columns_.of_term(term, false)) {
      add("gamma[" + column.name + "]", column.name, "gamma[" + term + "]", role::gamma,
          column.changes ? links_.add_own({target::log_hazard, monomials<0>(), column}) : slot{slot::type::level},
          column.changes ? none : covariate_place(design_, column, cause_.levels.size > 0));
    }
  }

  /// Multiplies the request by each column of `term`, unless that is empty, and by each of the `given` functions but
  /// the constant, if there are any. For each product it calls name(column's name, function's name, slot, covariate).
  /// Fixed columns share an association.
  template <class Name>
  void for_each_product(link_request request, const std::string& term, const std::optional<time_basis>& given,
                        const Name& name) {
    const list<covariate_column> columns = term.empty() ? list<covariate_column>{} : columns_.of_term(term, false);
    const time_basis functions = given ? with_intercept("time-varying effect's", *given) : time_basis{monomials<1>()};
    if (functions.size() < 2)
      fail<std::invalid_argument>("joint_model", "an effect that varies in time needs a function beside the constant");
    for (Index k = 1; k < std::ssize(functions); ++k) {
      const std::string in_time = given ? ":" + function_name(functions, k) : "";
      if (given) request.in_time = one_function(functions, k);
      if (!columns.empty() && columns[0].changes) {
        for (const covariate_column& column : columns) {
          request.changing = column;
          name(column.name, in_time, links_.add(request), none);
        }
        continue;
      }
      const slot shared = links_.add(request);
      if (columns.empty()) name("", in_time, shared, none);
      for (const covariate_column& column : columns)
        name(column.name, in_time, shared, covariate_place(design_, column, false));
    }
  }

  void add_varying_effect(const varying_effect& effect) {
    if (effect.covariate.empty())
      fail<std::invalid_argument>("joint_model", "an effect that varies in time needs a covariate");
    for_each_product({}, effect.covariate, effect.functions,
                     [&](const std::string& column, const std::string& in_time, slot where, Index covariate) {
                       add("gamma[" + column + in_time + "]", column + in_time, "gamma[" + effect.covariate + ":time]",
                           role::gamma, where, covariate);
                     });
  }

  void add_link(const link& one) {
    Index marker = 0;
    while (design_.markers[marker].model.name != one.marker()) ++marker;
    const auto after_colon = [](const std::string& text) { return text.empty() ? text : ":" + text; };
    const std::string term =
        association_name(one) + after_colon(one.covariate()) + (one.time_functions() ? ":time" : "");
    const auto add_all = [&](const link_request& request, const std::string& name, const std::string& label) {
      for_each_product(request, one.covariate(), one.time_functions(),
                       [&](const std::string& column, const std::string& in_time, slot where, Index covariate) {
                         add(name + after_colon(column) + in_time, label + after_colon(column) + in_time, term,
                             role::alpha, where, covariate)
                             .marker = marker;
                       });
    };
    if (!takes_effects(one)) {
      return add_all(
          {.definition = one, .marker = marker, .is_plain = one.covariate().empty() && !one.time_functions()},
          association_name(one), one.name());
    }
    const marker_design& own = design_.markers[marker];
    for (Index k = own.effects.first; k < own.effects.end(); ++k) {
      add_all({.coefficient = design_.effect_coefficients[k]}, one.name() + "[" + nth(design_.effect_names, k) + "]",
              one.name() + "[" + nth(design_.effect_names, k).substr(prefixed(own.model.name, "").size()) + "]");
    }
  }

  joint_design& design_;
  column_maker& columns_;
  cause_design cause_;
  link_builder links_;
  list<std::pair<parameter, slot>> pending_;
};

}  // namespace jointhaz::detail
