// The log-likelihood's gradient and information, summed over a plan's blocks.
#pragma once

#include <array>
#include <functional>
#include <utility>

#include "jointhaz/detail/likelihood/likelihood_plan.hpp"
#include "jointhaz/detail/optimise/log_density.hpp"

namespace jointhaz::detail {

/// Each segment has its own sums, and they are added in order, so the bits do not depend on the threads.
class derivative_sums {
 public:
  /// It refers to the plan. Its memory serves any number of evaluations.
  explicit derivative_sums(likelihood_plan& plan) : plan_{plan}, size_{plan.runner.data.design->size()} {}

  /// The result lasts until the next call. With `afresh` it does not depend on the plan's earlier evaluations.
  evaluation& evaluate(const model_point& point, const integration_rule& rule, derivatives wanted,
                       bool afresh = false) {
    with_information_ = wanted == derivatives::second;
    is_used_ = {};
    set_zeros(window_scores_, size_, with_information_ ? plan_.windows.windows.size() : 0);
    const block_visitor visit = [this](const evaluated_block& done) { add(done); };
    if (afresh) {
      plan_.evaluate_afresh(point, rule, wanted, visit);
    } else {
      plan_.evaluate(point, rule, wanted, visit);
    }
    add_up();
    return total_;
  }

 private:
  void add(const evaluated_block& done) {
    evaluation& sums = nth(segments_, done.segment);
    if (!std::exchange(nth(is_used_, done.segment), true)) clear(sums);
    done.work.add_gradient(sums.gradient);
    if (!with_information_) return;
    if (is_window_node(done.integrals[0])) add_node_products(done, sums.information);
    done.work.add_information(sums.information);
  }

  [[nodiscard]] bool is_window_node(const effects_integral* one) const {
    const list<effects_integral>& nodes = plan_.windows.nodes;
    return !nodes.empty() && std::less_equal<>{}(nodes.data(), one) && std::less_equal<>{}(one, &nodes.back());
  }

  void add_up() {
    clear(total_);
    plan_.for_each_part([&](Index /*row*/, double part) { total_.value += part; });
    total_.noise = plan_.noise();
    for (std::size_t k = 0; k < segments_.size(); ++k) {
      if (!is_used_[k]) continue;
      add_multiple(total_.gradient, 1, segments_[k].gradient);
      add_multiple(total_.information, 1, segments_[k].information);
    }
    for (Index window = 0; window < window_scores_.cols(); ++window) {
      const double* score = column(window_scores_, window);
      const double weight = plan_.runner.case_weight(plan_.windows.windows[window].row);
      for (Index j = 0; j < size_; ++j) add_multiple(column(total_.information, j), score[j] / weight, score, j + 1);
    }
    mirror_upper(total_.information);
  }

  void clear(evaluation& sums) const {
    sums.value = 0;
    set_zeros(sums.gradient, size_);
    set_zeros(sums.information, with_information_ ? size_ : 0, with_information_ ? size_ : 0);
  }

  /// A window is a mixture of its nodes, so its second derivative also has the covariance of their scores.
  [[gnu::cold]] void add_node_products(const evaluated_block& done, MatrixXd& information) {
    done.add_scores(window_scores_, &effects_integral::slot);
    list<by_lane<double>> scores;
    for (Index j = 0; j < size_; ++j) scores.push_back(done.work.score(j));
    done.for_each_lane([&](std::size_t lane, const effects_integral& /*one*/) {
      for (Index j = 0; j < size_; ++j) {
        for (Index i = 0; i <= j; ++i) information(i, j) -= done.weights[lane] * scores[j][lane] * scores[i][lane];
      }
    });
  }

  likelihood_plan& plan_;
  Index size_;
  bool with_information_ = false;
  std::array<evaluation, segments::max_count> segments_;
  std::array<bool, segments::max_count> is_used_{};
  MatrixXd window_scores_;
  evaluation total_;
};

}  // namespace jointhaz::detail
