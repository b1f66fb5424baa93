// The marginal probability of an event of one cause, among others, within a window of time.
//
// It has no closed form given the random effects. But it is the integral over the window of the marginal density of
// that event, so it is a weighted sum of ordinary integrals: one for an event at each node of a rule in time.
#pragma once

#include <algorithm>
#include <cmath>

#include "jointhaz/detail/likelihood/block_runner.hpp"
#include "jointhaz/detail/likelihood/typical_predictors.hpp"

namespace jointhaz::detail {

struct time_window {
  Index row;
  int cause;
  double lo;
  double hi;  // Finite.
  logged_time from{0, log_time(0)};
  double log_value = 0;
};

class window_integrals {
 public:
  /// Chooses each window's nodes, to the rule's tolerance, and evaluates them. It sets needs_sampling and stops if
  /// any node exceeds the rule's node_budget.
  void integrate(block_runner& runner, const integration_rule& rule) {
    list<panel> pending;
    for (Index k = 0; k < windows.size(); ++k) add_first_panels(runner, rule, k, pending);
    list<list<panel>> panels{windows.size()};
    for (int round = 0; !pending.empty(); ++round) {
      if (round == max_rounds) {
        fail<convergence_error>("marginal_likelihood",
                                "the density of the event is too rough to integrate over its window (",
                                label(runner.data.people, windows[pending[0].window].row), ")");
      }
      integral_order order;
      for (panel& part : pending) {
        for (effects_integral& one : part.events) order.push_back(&one);
      }
      runner.sweep(order, grouping::by_subject, rule, derivatives::none);
      needs_sampling = std::any_of(order.begin(), order.end(),
                                   [](const effects_integral* event) { return event->rule.needs_sampling; });
      if (needs_sampling) return;
      list<Index> changed;
      for (panel& part : pending) {
        if (changed.empty() || changed.back() != part.window) changed.push_back(part.window);
        panels[changed.back()].push_back(std::move(part));
      }
      pending.clear();
      for (const Index k : changed) split_rough_panels(panels[k], rule.tolerance, pending);
    }
    keep_nodes(panels);
    weigh_nodes();
  }

  /// At the nodes and orders last chosen.
  void reevaluate(block_runner& runner, const integration_rule& rule) {
    runner.sweep(nodes, grouping::by_subject, rule, derivatives::none);
    weigh_nodes();
  }

  list<time_window> windows;
  /// Each has its window as its slot, and its share of the window's probability as its weight.
  list<effects_integral> nodes;
  bool needs_sampling = false;

 private:
  static constexpr int max_rounds = 60;

  /// A panel is in x, on [0, 1]. From a positive start the time is start (end / start)^x. From 0 it is end x^power,
  /// which smooths a Weibull's singularity.
  struct panel : kronrod_panel {
    Index window = 0;
    double start = 0;
    double end = 0;
    double power = 1;
    list<effects_integral> events{};
    list<double> log_jacobians{};
  };

  void add_first_panels(block_runner& runner, const integration_rule& rule, Index k, list<panel>& pending) const {
    const study& data = runner.data;
    const model_point& point = runner.point();
    const logged_time lo{windows[k].lo, log_time(windows[k].lo)};
    const typical_predictors typical{runner, rule, {.row = windows[k].row, .time = lo, .from = windows[k].from}};
    double power = 1;
    for (const cause_design& cause : point.design.causes) {
      for (Index stratum = 0; stratum < cause.baselines() && cause.has_power(); ++stratum)
        power = std::max({power, 2.0, 4 / point.rho(cause, stratum)});
    }
    for (double start = windows[k].lo; start < windows[k].hi;) {
      double end = std::min(windows[k].hi, typical.find_next_breakpoint(start));
      for (const auto& table : data.pieces) end = table ? std::min(end, table->next_end(windows[k].row, start)) : end;
      pending.push_back(with_events({{0, 1}, k, start, end, power}));
      start = end;
    }
  }

  [[nodiscard]] panel with_events(panel part) const {
    const time_window& window = windows[part.window];
    const double log_ratio = part.start > 0 ? std::log1p((part.end - part.start) / part.start) : 0;
    // No node may round to the start. The density there is the mean hazard, which is infinite if its tail is heavy.
    constexpr double min_log_offset = 1e-14;
    for (std::size_t j = 0; j < panel::samples; ++j) {
      const double x = part.node(j);
      const double log_offset = std::max(x * log_ratio, std::min(min_log_offset, log_ratio));
      const double log_t =
          part.start > 0 ? std::log(part.start) + log_offset : std::log(part.end) + part.power * std::log(x);
      const double t = part.start > 0 ? part.start * std::exp(log_offset) : std::exp(log_t);
      part.events.push_back(
          {.row = window.row, .time = {t, log_t}, .cause = window.cause, .from = window.from, .slot = part.window});
      part.log_jacobians.push_back(log_t + std::log(part.start > 0 ? log_ratio : part.power / x));
    }
    return part;
  }

  void split_rough_panels(list<panel>& panels, double tolerance, list<panel>& pending) const {
    double peak = -infinity<double>();
    for (const panel& part : panels) {
      for (Index j = 0; j < part.events.size(); ++j)
        peak = std::max(peak, part.events[j].log_value + part.log_jacobians[j]);
    }
    double mass = 0;
    double error = 0;
    for (panel& part : panels) {
      for (Index j = 0; j < part.events.size(); ++j) {
        nth(part.values, j) = std::exp(part.events[j].log_value + part.log_jacobians[j] - peak);
      }
      part.finish();
      mass += part.mass;
      error += part.error;
    }
    const double allowed = std::max(tolerance, 1e-13 * std::abs(peak)) * mass;
    if (!(error > allowed)) return;
    const double share = allowed / static_cast<double>(panels.size());
    for (const panel& part : panels) {
      if (part.error <= share) continue;
      const double middle = (part.lo + part.hi) / 2;
      pending.push_back(with_events({{part.lo, middle}, part.window, part.start, part.end, part.power}));
      pending.push_back(with_events({{middle, part.hi}, part.window, part.start, part.end, part.power}));
    }
    panels.erase_if([&](const panel& part) { return part.error > share; });
  }

  void keep_nodes(const list<list<panel>>& panels) {
    nodes.clear();
    log_weights_.clear();
    for (const list<panel>& of_window : panels) {
      for (const panel& part : of_window) {
        for (std::size_t j = 0; j < panel::points; ++j) {
          nodes.push_back(nth(part.events, j));
          log_weights_.push_back(nth(part.log_jacobians, j) + std::log(part.weight(j)));
        }
      }
    }
  }

  void weigh_nodes() {
    list<scaled<double>> sums{windows.size()};
    for (Index k = 0; k < nodes.size(); ++k) {
      const double term = nodes[k].log_value + log_weights_[k];
      sums[nodes[k].slot] = sums[nodes[k].slot] + (is_nan(term) ? scaled<double>{term, 0} : scaled<double>{1, term});
    }
    for (Index k = 0; k < windows.size(); ++k) windows[k].log_value = sums[k].log();
    for (Index k = 0; k < nodes.size(); ++k) {
      nodes[k].weight = std::exp(nodes[k].log_value + log_weights_[k] - windows[nodes[k].slot].log_value);
    }
  }

  list<double> log_weights_;
};

}  // namespace jointhaz::detail
