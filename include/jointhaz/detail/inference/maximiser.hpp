// Finds the highest maximum of the marginal likelihood that it can, from several starts where one is in doubt.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "jointhaz/detail/design/matching.hpp"
#include "jointhaz/detail/inference/integration_error.hpp"
#include "jointhaz/detail/inference/verdict.hpp"

namespace jointhaz::detail {

struct fit_result {
  fit_outcome outcome;
  coordinates in;
  VectorXd theta;
  double log_likelihood = -infinity<double>();
  int iterations = 0;
  Index nodes = 0;  // If it sampled.
  std::optional<integration_error> error{};
};

class maximiser {
 public:
  /// With a prior it maximises the sum, and the covariance is the sum's. The log-likelihood is still without it.
  maximiser(const study& data, const fit_options& options, const log_prior* prior = nullptr)
      : data_{data}, options_{options}, start_{data}, watch_{options}, land_{data, start_, options, watch_, prior} {}

  [[nodiscard]] fit_result run() {
    best_ = std::make_unique<ascent>(land_, start_.theta);
    return result_of(&maximiser::search);
  }

  /// After a run that reached a maximum and a change in the prior, climbs on to the new one.
  [[nodiscard]] fit_result resume() { return result_of(&maximiser::search_on); }

  /// After a run that reached a maximum, even at a boundary where the outcome has none.
  [[nodiscard]] MatrixXd covariance_root() const { return unscaled(best_->search->covariance_root()); }

 private:
  static constexpr Index sample_for_each_parameter = 8;  // Subjects, in the sample that starts a large fit.
  static constexpr double sample_for_root_size = 20;     // The same, for the square root of the study's size.
  static constexpr Index least_sample = 1500;
  static constexpr int sample_iterations = 60;
  static constexpr Index few_events = 60;      // Of each cause. With fewer there may be several maxima.
  static constexpr double same_height = 1e-4;  // Maxima that differ by less are the same.

  /// A root of the covariance, from the search's scale to the likelihood's.
  [[nodiscard]] MatrixXd unscaled(MatrixXd root) const {
    for (Index k = 0; k < root.size(); ++k) root.data()[k] *= std::sqrt(land_.density.scale);
    return root;
  }

  [[nodiscard]] fit_result result_of(fit_outcome (maximiser::*find)()) {
    fit_outcome outcome;
    try {
      outcome = with_enough_nodes((this->*find)());
    } catch (const fit_cancelled&) {
      outcome = {fit_status::cancelled, "cancelled by the progress callback"};
    } catch (const callback_failure& failure) {
      std::rethrow_exception(failure.error);
    }
    const log_prior* prior = land_.density.prior;
    const double log_likelihood =
        best_->value() / land_.density.scale - (prior != nullptr ? prior->at(best_->in, best_->theta()).value : 0);
    outcome.covariance_root = unscaled(std::move(outcome.covariance_root));
    return {std::move(outcome),           best_->in, best_->theta(), log_likelihood, best_->iterations,
            land_.plan.runner.rule.nodes, error_};
  }

  /// Measures the error of sampling at a maximum. Unless the caller chose the nodes, it climbs on with more of them
  /// until that is small enough.
  [[nodiscard]] fit_outcome with_enough_nodes(fit_outcome outcome) {
    constexpr Index most_nodes = 1 << 17;
    constexpr double gain_of_doubling = 1.65;  // The error falls about as nodes^-0.7.
    Index& nodes = land_.plan.runner.rule.nodes;
    const bool is_chosen = std::holds_alternative<quasi_monte_carlo>(options_.quadrature);
    for (error_.reset(); nodes > 0 && outcome.covariance_root.size() > 0; error_.reset()) {
      error_ = sampling_error(land_.plan, {land_.design, best_->in, best_->theta()}, unscaled(outcome.covariance_root));
      if (is_chosen || error_->estimates < integration_error::target) break;
      if (nodes >= most_nodes) {
        outcome.reason += concatenate(", but with ", nodes, " nodes the integration error is still ", error_->estimates,
                                      " standard errors, above the target of ", integration_error::target);
        break;
      }
      double expected = error_->estimates;
      do {
        nodes *= 2;
        expected /= gain_of_doubling;
      } while (expected > integration_error::target && nodes < most_nodes);
      outcome = search_on();
    }
    return outcome;
  }

  [[nodiscard]] fit_outcome search_on() {
    if (!best_->begin_again()) return {fit_status::failed, "the likelihood is not finite; " + land_.density.trouble};
    best_->climb();
    return judge(land_, *best_);
  }

  [[nodiscard]] fit_outcome search() {
    if (!(options_.start ? begin_at_given_start() : begin())) {
      return {fit_status::failed, "the likelihood is not finite at the starting values; " + land_.density.trouble};
    }
    best_->climb();
    fit_outcome outcome = judge(land_, *best_);
    if (options_.start || !is_in_doubt(outcome)) return outcome;
    for (const VectorXd& theta : other_starts()) try_start(theta);
    return judge(land_, *best_);
  }

  /// The likelihood at the usual start, from which the landscape takes its reference.
  [[nodiscard]] std::optional<evaluation> survey(fit_landscape& land) const {
    land.density.in = &start_.in;
    evaluation first = land.density.evaluate(start_.theta, precision::rough);
    if (!first.is_usable()) return std::nullopt;
    land.set_reference(first.information);
    return first;
  }

  [[nodiscard]] bool begin() {
    std::optional<evaluation> first = survey(land_);
    if (!first) return false;
    if (const std::optional<VectorXd> near = maximum_of_sample()) {
      auto warm = std::make_unique<ascent>(land_, *near);
      if (warm->begin() && warm->value() > first->value) {
        best_ = std::move(warm);
        return true;
      }
    }
    return best_->begin(std::move(first));
  }

  [[nodiscard]] bool begin_at_given_start() {
    VectorXd theta = to_vector(land_.design, *options_.start);
    move_origins(land_.design, start_.in, 1, theta);
    best_ = std::make_unique<ascent>(land_, std::move(theta));
    return survey(land_) && best_->begin();
  }

  /// A large study climbs most of the way on a sample of its subjects.
  [[nodiscard]] std::optional<VectorXd> maximum_of_sample() {
    constexpr Index least_stride = 3;
    const Index size = data_.people.size();
    const auto root_size = static_cast<Index>(sample_for_root_size * std::sqrt(static_cast<double>(size)));
    const Index wanted = std::max({least_sample, sample_for_each_parameter * land_.design.size(), root_size});
    const Index stride = (size / wanted) | 1;  // Odd, so that rows that alternate between two arms give both.
    if (stride < least_stride || land_.design.markers.empty()) return std::nullopt;
    fit_landscape sample{data_, start_, options_, watch_, land_.density.prior, stride};
    ascent climb{sample, start_.theta};
    std::optional<evaluation> first = survey(sample);
    if (!first || !climb.begin(std::move(first))) return std::nullopt;
    climb.climb([&] { return is_near_maximum(climb) || climb.iterations > sample_iterations; });
    const bool is_sound = is_near_maximum(climb) && climb.search->coordinates().unseen.cols() == 0;
    return is_sound ? std::optional{climb.unpivoted()} : std::nullopt;
  }

  [[nodiscard]] static bool is_near_maximum(const ascent& climb) {
    const quadratic_model& model = climb.search->model();
    return !model.is_flat() && model.distance() < 1;
  }

  /// Without associations each part of the likelihood has one maximum, in practice. With them, others appear where the
  /// events are few and the effects are weakly seen, or must also explain who survived to enter.
  [[nodiscard]] bool is_in_doubt(const fit_outcome& outcome) const {
    const joint_design& design = land_.design;
    if (design.shape.dimensions == 0 || best_->vanished_sigma() != none) return false;
    if (outcome.status == fit_status::iteration_limit || best_->search->coordinates().unseen.cols() > 0) return false;
    const Index events = data_.people.events();
    if (events < design.causes.back().parameters.end()) return false;  // No maximum is to be expected.
    if (outcome.status == fit_status::not_identified) return depends_on_effects(design, outcome.at_fault);
    if (outcome.covariance_root.size() == 0) return true;
    const bool is_weakly_seen = outcome.status != fit_status::converged || best_->search->model().is_weak();
    return events < few_events * design.causes.size() && (is_weakly_seen || !land_.plan.entries.empty());
  }

  /// Strong associations of either sign, with the usual variances and with larger ones.
  [[nodiscard]] list<VectorXd> other_starts() const {
    constexpr double strength = 2;  // In the log-hazard, for a standard deviation of the links.
    const joint_design& design = land_.design;
    double associations = 0;
    for (const parameter& one : design.parameters) associations += one.part == role::alpha ? 1 : 0;
    const double size = strength * std::sqrt(static_cast<double>(data_.people.events()) / associations);
    const VectorXd units = land_.frame_in(start_.in).units;
    list<VectorXd> starts;
    for (const double widening : {1.0, 2.5}) {
      for (const double sign : {1.0, -1.0}) {
        VectorXd& theta = starts.emplace_back(start_.theta);
        for (Index k = 0; k < design.size(); ++k) {
          if (design.parameters[k].part == role::alpha) theta[k] = sign * size * units[k] / widening;
          if (design.parameters[k].part == role::factor) theta[k] *= widening;
        }
      }
    }
    return starts;
  }

  /// A climb is given up once it is plainly bound for the best maximum or a lower one.
  void try_start(const VectorXd& theta) {
    constexpr double near = 0.5;   // In standard errors.
    constexpr double caution = 4;  // A quadratic has half the squared distance left to gain.
    auto other = std::make_unique<ascent>(land_, theta);
    if (!other->begin()) return;
    const auto is_no_better = [&] {
      const newton_search& search = *other->search;
      if (search.is_on_weak_ridge() && best_->search->is_on_weak_ridge()) return other->value() < best_->value();
      const double distance = search.model().distance();
      const double highest = other->value() + caution * distance * distance;
      return !search.model().is_saddle() && distance < near && highest < best_->value() + 10 * same_height;
    };
    other->climb(is_no_better);
    if (other->value() > best_->value() + same_height && !is_no_better()) best_ = std::move(other);
  }

  const study& data_;
  const fit_options& options_;
  fit_start start_;
  fit_watch watch_;
  fit_landscape land_;
  std::unique_ptr<ascent> best_;
  std::optional<integration_error> error_;
};

}  // namespace jointhaz::detail
