// The Aalen-Johansen estimate for each group of subjects. Without a cause it is Kaplan and Meier's.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "jointhaz/data/case_weights.hpp"
#include "jointhaz/detail/validate/groups.hpp"

namespace jointhaz::detail {

/// A sum that keeps what rounding takes, so that small terms are still there once a large one is taken out again.
class compensated_sum {
 public:
  void add(double x) {
    const double next = sum_ + x;
    lost_ += std::abs(sum_) > std::abs(x) ? (sum_ - next) + x : (x - next) + sum_;
    sum_ = next;
  }

  [[nodiscard]] double value() const { return sum_ + lost_; }

 private:
  double sum_ = 0;
  double lost_ = 0;
};

/// Sums over some subjects.
struct weight_sums {
  double count = 0;
  compensated_sum weights;
  compensated_sum squares;

  /// Adds or removes one row, whose `weight` is shared by `copies` independent subjects.
  void add(double sign, double weight, double copies) {
    count += sign * copies;
    weights.add(sign * weight);
    squares.add(sign * weight * weight / copies);
    if (count == 0) *this = {};
  }
};

/// Survival S and one incidence F, with their covariance by the delta method. At a time when a share h of the weight at
/// risk has an event, and a share a has the cause, F gains S a and S loses S h.
struct product_limit {
  double survival = 1;
  double incidence = 0;
  double survival_variance = 0;
  double incidence_variance = 0;
  double covariance = 0;

  void step(const weight_sums& at_risk, const weight_sums& events, const weight_sums& of_cause) {
    const auto share = [&](const weight_sums& some) {
      return some.count == at_risk.count ? 1 : some.weights.value() / at_risk.weights.value();
    };
    const double h = share(events);
    const double a = share(of_cause);
    // S^2 times the covariance of two shares x and y, where the subjects of the first are among those of the second.
    const auto noise = [&](double x, const weight_sums& first, double y, const weight_sums& second) {
      return std::pow(survival / at_risk.weights.value(), 2) *
             (first.squares.value() * (1 - y) - x * second.squares.value() + x * y * at_risk.squares.value());
    };
    incidence_variance += a * (2 * covariance + a * survival_variance) + noise(a, of_cause, a, of_cause);
    covariance = (1 - h) * (covariance + a * survival_variance) - noise(a, of_cause, h, events);
    survival_variance = (1 - h) * (1 - h) * survival_variance + noise(h, events, h, events);
    incidence += survival * a;
    survival *= 1 - h;
  }
};

/// One group's estimate, as time goes on. It refers to all that it is given.
class followed_group {
 public:
  /// The entries and the exits are sorted, and their places are rows. `causes` says how each row's follow-up ended.
  followed_group(const subjects& people, double unit, const Eigen::ArrayXd& copies, const list<sort_key>& entries,
                 const list<sort_key>& exits, const list<int>& causes, int cause)
      : people_{people},
        unit_{unit},
        copies_{copies},
        entries_{entries},
        exits_{exits},
        causes_{causes},
        cause_{cause} {}

  /// Takes in all that happens up to and at t. Returns how many were at risk at t, with those who leave then.
  double advance(double t) {
    while (left_ < exits_.size() && exits_[left_].value <= t) take_next_exits();
    admit_before(t);
    double leaving = 0;
    for (Index i = left_; i > 0 && exits_[i - 1].value == t; --i) leaving += copies_[exits_[i - 1].place];
    return at_risk_.count + leaving;
  }

  product_limit estimate;

 private:
  void add_row(weight_sums& sums, double sign, Index row) const {
    sums.add(sign, people_.weight(row) / unit_, copies_[row]);
  }

  /// Those who enter at 0 are at risk at 0.
  void admit_before(double t) {
    for (; entered_ < entries_.size() && (entries_[entered_].value < t || entries_[entered_].value == 0); ++entered_)
      add_row(at_risk_, 1, entries_[entered_].place);
  }

  /// Of all who leave at one time.
  void take_next_exits() {
    admit_before(exits_[left_].value);
    const weight_sums before = at_risk_;
    weight_sums events;
    weight_sums of_cause;
    for (const Index end = end_of_ties(exits_, left_); left_ < end; ++left_) {
      const Index row = exits_[left_].place;
      add_row(at_risk_, -1, row);
      if (causes_[row] == 0) continue;
      add_row(events, 1, row);
      if (causes_[row] == cause_) add_row(of_cause, 1, row);
    }
    estimate.step(before, events, of_cause);
  }

  const subjects& people_;
  double unit_;  // Of the weights.
  const Eigen::ArrayXd& copies_;
  const list<sort_key>& entries_;
  const list<sort_key>& exits_;
  const list<int>& causes_;
  int cause_;
  Index entered_ = 0;
  Index left_ = 0;
  weight_sums at_risk_;
};

/// Of a cause, or of survival if that is 0.
template <on_demand = void>
[[nodiscard]] group_curves nonparametric_curves(const char* who, const subjects& people, const time_list& given,
                                                int cause, const group_options& options) {
  const double critical_value = normal_half_width(who, options.level);
  const subject_groups groups{who, people, options.by};
  list<sort_key> times;
  for (const double t : given.values) times.push_back({require_non_negative(who, "times", t), times.size()});
  sort_keys(times);
  group_curves curves = groups.empty_curves(times.size(), true);
  const episode_table* episodes = access::contents(people).episodes.get();
  const double unit = largest_weight(people);
  const Eigen::ArrayXd copies = get_copy_counts(people, options.robust);
  list<int> causes(people.size());
  for (Index g = 0; g < groups.rows.size(); ++g) {
    list<sort_key> entries;
    list<sort_key> exits;
    for (const Index row : groups.rows[g]) {
      const double entry = episodes != nullptr ? episodes->of(row)[0].start : events_of(people).entry(row);
      const std::optional<next_event> next = next_event_after(who, people, row, entry, infinity<double>(), cause);
      if (!next) continue;
      entries.push_back({entry, row});
      exits.push_back({next->time, row});
      causes[row] = next->cause;
    }
    sort_keys(entries);
    sort_keys(exits);
    followed_group group{people, unit, copies, entries, exits, causes, cause};
    for (const auto& [t, j] : times) {
      curves.at_risk(g, j) = group.advance(t);
      const product_limit& now = group.estimate;
      const double variance = std::max(cause > 0 ? now.incidence_variance : now.survival_variance, 0.0);
      set_probability(curves, g, j, cause > 0 ? now.incidence : now.survival, std::sqrt(variance), critical_value,
                      cause > 0);
    }
  }
  return curves;
}

}  // namespace jointhaz::detail
