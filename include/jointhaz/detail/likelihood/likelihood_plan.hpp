// The integrals that make up a study's marginal likelihood.
#pragma once

#include "jointhaz/detail/likelihood/time_windows.hpp"

namespace jointhaz::detail {

/// A subject's likelihood is one integral, or with competing causes and an interval a window of them. Under delayed
/// entry it is divided by another: the marginal chance of surviving from the risk origin to entry.
class likelihood_plan {
 public:
  enum class purpose : std::uint8_t {
    likelihood,
    residuals,  // Only the time at risk is scored, and there is no divisor.
  };

  /// It takes one subject in every `stride`.
  likelihood_plan(const study& data, const marginal_options& options, purpose use = purpose::likelihood,
                  Index stride = 1)
      : runner{data, options, use == purpose::residuals && data.design->shape.dimensions > 0} {
    const event_table& events = events_of(data.people);
    if (use == purpose::likelihood) runner.case_weights = data.weights();
    // Without random effects in the hazards the divisor cancels, and the hazard before entry need not even be finite.
    const bool starts_at_entry = use == purpose::residuals || data.design->shape.dimensions == 0;
    const logged_time origin{data.design->get_risk_origin()};
    require_entries_from_origin(*data.design, data.people);
    own.reserve(events.size() / stride + 1);
    for (Index row = 0; row < events.size(); row += stride) {
      const logged_time entry{events.entry(row), events.log_of_entry(row)};
      const logged_time from = starts_at_entry ? entry : origin;
      if (data.episodes() != nullptr) {  // Its events are among its pieces.
        own.push_back({.row = row, .time = {events.time(row), events.log_of_time(row)}, .from = from});
      } else if (events.is_interval(row) && data.design->causes.size() > 1) {
        windows.windows.push_back({row, events.cause(row), events.time(row), events.upper(row), from});
      } else {
        own.push_back({row,
                       {events.time(row), events.log_of_time(row)},
                       events.cause(row),
                       {events.upper(row), events.log_of_upper(row)},
                       from});
      }
      if (entry.at > from.at)
        entries.push_back({.row = row, .time = entry, .from = from, .is_entry = true, .weight = -1});
    }
  }

  /// Sets every integral's value. No two blocks that reach `visit` at once share a subject.
  void evaluate(const model_point& point, const integration_rule& rule, derivatives wanted,
                const block_visitor& visit = {}) {
    runner.set_point(point);
    runner.sweep(own, grouping::any, rule, wanted, visit);
    runner.sweep(entries, grouping::any, rule, wanted, visit);
    evaluate_windows(rule, wanted, visit);
  }

  /// The same, forgetting earlier evaluations, so that the result depends on this point alone.
  void evaluate_afresh(const model_point& point, const integration_rule& rule, derivatives wanted,
                       const block_visitor& visit = {}) {
    for (list<effects_integral>* integrals : {&own, &entries}) {
      for (effects_integral& one : *integrals) one.rule = {};
    }
    evaluate(point, rule, wanted, visit);
  }

  void retry_cheaper_rules() {
    for (list<effects_integral>* integrals : {&own, &entries}) {
      for (effects_integral& one : *integrals) one.rule.retry_cheaper_rules();
    }
  }

  /// Calls add(row, part) for each part of a subject's log-likelihood. One who could not have entered is impossible.
  template <class Add>
  void for_each_part(const Add& add) const {
    for (const effects_integral& one : own) add(one.row, runner.case_weight(one.row) * one.log_value);
    for (const effects_integral& one : entries) {
      add(one.row, runner.case_weight(one.row) * (is_finite(one.log_value) ? -one.log_value : one.log_value));
    }
    for (const time_window& window : windows.windows)
      add(window.row, runner.case_weight(window.row) * window.log_value);
  }

  [[nodiscard]] double noise() const {
    double sum = 0;
    for (const list<effects_integral>* integrals : {&own, &entries, &windows.nodes}) {
      for (const effects_integral& one : *integrals)
        sum += runner.case_weight(one.row) * std::abs(one.weight) * one.noise;
    }
    return sum;
  }

  /// @throws convergence_error naming the first subject whose likelihood has no value, or if `positive`, is 0.
  void require_values(const char* who, bool positive = false) const {
    runner.require_values(who, own, positive);
    runner.require_values(who, entries, positive);
    runner.require_values(who, windows.nodes);
  }

  block_runner runner;
  list<effects_integral> own;
  list<effects_integral> entries;
  window_integrals windows;

 private:
  void evaluate_windows(integration_rule rule, derivatives wanted, const block_visitor& visit) {
    if (windows.windows.empty()) return;
    if (rule.control == error_control::frozen) {
      windows.reevaluate(runner, rule);
    } else {
      windows.integrate(runner, rule);
    }
    if (wanted == derivatives::none) return;
    rule.control = error_control::frozen;
    runner.sweep(windows.nodes, grouping::by_subject, rule, wanted, visit);
  }
};

}  // namespace jointhaz::detail
