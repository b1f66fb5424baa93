// Measures a model before it is resolved. A few bytes of text can name a vast one, as an interaction of factors or a
// chain of windows does.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "jointhaz/detail/design/columns.hpp"
#include "jointhaz/detail/saving/json.hpp"

namespace jointhaz::detail {

/// Resolving a model tabulates its functions of time on all their pieces. This is the most cells that it may need.
inline constexpr double max_saved_table = 250'000;

inline constexpr std::size_t max_saved_interaction = 16;

/// Counts are doubles, which do not overflow.
class model_size {
 public:
  model_size(const joint_model& model, const data_names& names) : model_{model}, names_{names} {}

  void require_at_most(std::size_t parameters) && {
    if (model_.events.empty()) refuse_format("the model has no events");
    if (model_.markers.size() > max_random_effects)
      refuse_format("there can be at most ", max_random_effects, " markers");
    spare_parameters_ = static_cast<double>(parameters);
    for (const marker_model& marker : model_.markers) add_marker(marker);
    for (const event_model& cause : model_.events) add_cause(cause);
  }

 private:
  struct table {
    double functions = 0;
    double knots = 0;
  };

  struct term_size {
    double columns = 1;
    bool varies = false;  // Then each column has functions of its own.
  };

  [[nodiscard]] static table table_of(const basis<>& source) {
    return {static_cast<double>(source.size()), static_cast<double>(source.pieces() - 1)};
  }

  [[nodiscard]] static table joined(table a, table b) { return {a.functions + b.functions, a.knots + b.knots}; }

  [[nodiscard]] static double levels_of(const std::vector<factor_levels>& factors, const std::string& name) {
    const factor_levels* factor = levels_in(factors, name);
    return factor == nullptr ? 1 : static_cast<double>(factor->levels.size());
  }

  /// Every term has a parameter at least, so their number is bounded too.
  void add_parameters(double count) {
    spare_parameters_ -= std::max(count, 1.0);
    if (spare_parameters_ < 0) refuse_format("the model has more parameters than there are names");
  }

  void add_table(table size) {
    cells_ += size.functions * (size.knots + 1);
    if (cells_ <= max_saved_table) return;
    refuse_format("the model's functions of time, times their pieces, can number at most ", max_saved_table);
  }

  [[nodiscard]] term_size size_of(const std::string& term) const {
    const std::vector<std::string> covariates = covariates_in(term, names_);
    if (covariates.size() > max_saved_interaction) {
      refuse_format("an interaction can have at most ", max_saved_interaction, " covariates");
    }
    term_size size;
    for (const std::string& name : covariates) {
      size.columns *= std::max(levels_of(model_.factors, name) - 1, 1.0);
      size.varies = size.varies || place_of(name, model_.changing_covariates) != none ||
                    place_of(name, model_.visit_covariates) != none;
    }
    return size;
  }

  void add_marker(const marker_model& marker) {
    const table mean = table_of(marker.mean);
    table all = joined(mean, table_of(marker.random));
    const auto add_term = [&](const std::string& term, double functions) {
      const term_size size = size_of(term);
      add_parameters(size.columns * functions);
      if (size.varies) all.functions += size.columns * functions;
    };
    const marker_family::settings& family = marker.family.details();
    const std::size_t cuts = std::max<std::size_t>(family.levels.size(), 2) - 2;
    add_parameters(mean.functions + static_cast<double>(cuts + family.parameters.size()));
    for (std::size_t k = 0; marker.curve && k < marker.curve->parameters().size(); ++k) {
      for (const std::string& term : marker.curve->parameters()[k].covariates) add_term(term, 1);
    }
    for (const std::string& term : marker.covariates) add_term(term, 1);
    for (const std::string& term : marker.time_interactions) add_term(term, mean.functions - 1);
    add_table(all);
    markers_.push_back(all);
  }

  /// The table of some functions times a term, and times each of `in_time` but the constant.
  [[nodiscard]] table add_product(table own, const std::string& term, table in_time) {
    const term_size size = size_of(term);
    const double factors = std::max(in_time.functions - 1, 1.0);
    add_parameters(size.columns * factors);
    return {own.functions * factors * (size.varies ? size.columns : 1), own.knots + in_time.knots};
  }

  /// A lag adds a knot, and a window also doubles them.
  [[nodiscard]] table add_link(const link& one) {
    const std::ptrdiff_t marker = place_of(one.marker(), names_of(model_.markers));
    if (marker < 0) refuse_format("a link is of \"", one.marker(), "\", which is not a marker of the model");
    table own = nth(markers_, marker);
    for (const link::step& next : one.steps()) {
      if (next.lag > 0) own.knots += next.kind == link::operation::lag ? 1 : own.knots + 1;
    }
    return add_product(own, one.covariate(), one.time_functions() ? table_of(*one.time_functions()) : table{});
  }

  /// A baseline's functions stay sparse, unless the strata change with time.
  void add_cause(const event_model& cause) {
    const auto shapes = static_cast<double>(cause.baseline.make() ? cause.baseline.parameters().size() : 2);
    const table baseline = cause.baseline.functions() ? table_of(*cause.baseline.functions()) : table{shapes, 0};
    const double parameters = baseline.functions * levels_of(model_.strata_levels, cause.strata);
    add_parameters(parameters);
    table all{place_of(cause.strata, model_.changing_covariates) != none ? parameters : 1, baseline.knots};
    for (const std::string& term : cause.covariates.names) add_parameters(size_of(term).columns);
    for (const varying_effect& effect : cause.varying_effects) {
      all = joined(all, add_product({1, 0}, effect.covariate, table_of(effect.functions)));
    }
    for (const link& one : cause.links) all = joined(all, add_link(one));
    add_table(all);
  }

  const joint_model& model_;
  const data_names& names_;
  std::vector<table> markers_;
  double spare_parameters_ = 0;
  double cells_ = 0;
};

}  // namespace jointhaz::detail
