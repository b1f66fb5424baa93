// Newton's method in a trust region, buying precision only as it is needed.
// docs/derivations.md describes it, under "The search".
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "jointhaz/detail/optimise/frame.hpp"
#include "jointhaz/detail/optimise/log_density.hpp"
#include "jointhaz/detail/optimise/quadratic_model.hpp"

namespace jointhaz::detail {

enum class search_state : std::uint8_t {
  climbing,
  arrived,  // At a maximum.
  flat,     // At the highest level there is, but some directions are not determined. They may lead to infinity.
  stalled,  // No step rises, though the model says that one should.
};

struct search_settings {
  double radius = 1;  // Of the first trust region, in the frame.
  /// How many standard errors count as near. The density is closer to quadratic the more data there are.
  double nearness = 1;
  precision first_precision = precision::rough;
  bool is_exact = false;  // The density is the same at every precision.
};

class newton_search {
 public:
  static constexpr double final_distance = 1e-4;  // In standard errors.

  /// `first` is the density at `start`, usable, at the settings' first precision.
  newton_search(log_density& density, frame axes, VectorXd start, evaluation first, const search_settings& settings)
      : density_{density},
        frame_{std::move(axes)},
        nearness_{settings.nearness},
        radius_{settings.radius},
        precision_{settings.is_exact ? precision::full : settings.first_precision},
        at_{std::move(start)} {
    adopt(std::move(first), precision_);
  }

  [[nodiscard]] search_state state() const {
    if (has_stalled_) return search_state::stalled;
    if (precision_ != precision::full || !is_level()) return search_state::climbing;
    return model_->is_flat() ? search_state::flat : search_state::arrived;
  }

  /// Moves to a higher point, or else computes the present one more closely, or else stalls.
  void step() {
    const precision wanted = next_precision();
    if (is_level() && model_->is_weak()) return look_again(wanted);
    if (precision_ == precision::full && is_quadratic()) return finish();
    for (int tries = 0; tries < max_tries; ++tries) {
      const VectorXd move = model_->step_within(radius_);
      if (try_step(move, wanted)) return;
      if (wanted != precision_) return look_again(wanted);  // The fault may be in the rougher value.
      if (precision_ == precision::full && is_beyond_reach(tries)) break;
      radius_ = shrinkage * std::min(radius_, length(move));
    }
    if (precision_ != precision::full) {
      radius_ = 1;
      return look_again(precision_ == precision::rough ? precision::close : precision::full);
    }
    has_stalled_ = true;
  }

  [[nodiscard]] const VectorXd& at() const { return at_; }
  [[nodiscard]] const evaluation& here() const { return here_; }
  [[nodiscard]] const quadratic_model& model() const { return *model_; }
  [[nodiscard]] const frame& coordinates() const { return frame_; }
  [[nodiscard]] precision present_precision() const { return precision_; }
  /// Whether the search is on a ridge along which the density says little.
  [[nodiscard]] bool is_on_weak_ridge() const {
    return std::abs(model_->least_eigenvalue()) < faint_information &&
           model_->determined_distance() < rough_distance * nearness_;
  }

  [[nodiscard]] double radius() const { return radius_; }

  /// Times its transpose, the inverse information in the parameters.
  [[nodiscard]] MatrixXd covariance_root() const { return product(frame_.axes, model_->inverse_root()); }

 private:
  static constexpr int max_tries = 14;
  static constexpr double shrinkage = 0.25;
  static constexpr double growth = 2.5;
  static constexpr double least_agreement = 0.05;  // Shares of the predicted rise: enough to take the step,
  static constexpr double fair_agreement = 0.3;    // to keep the radius,
  static constexpr double good_agreement = 0.7;    // and to widen it.
  /// Distances in standard errors, times the nearness.
  static constexpr double rough_distance = 1.5;       // From here a Newton step needs close values,
  static constexpr double close_distance = 0.1;       // and from here full ones.
  static constexpr double quadratic_distance = 5e-3;  // Within this the quadratic model is trusted.
  /// Along a flat direction the rise may go on for ever. The search ends one step after the distance is below this.
  static constexpr double flat_distance = 1e-3;
  static constexpr int enough_slow_steps = 3;
  static constexpr double faintest_information = 10 * lost_information;
  static constexpr double faint_information = 1e-4;  // An eigenvalue below this is lost in the errors of close values.
  /// An estimate on its way to infinity takes steps that are ever fewer standard errors, but no shorter in the frame.
  static constexpr double final_step = 30 * final_distance;

  /// Whether, at the present precision, nothing is left to gain.
  [[nodiscard]] bool is_level() const {
    if (model_->is_saddle()) return false;
    if (model_->is_flat()) {
      const bool is_spent = is_endless_ || (precision_ != precision::full && model_->distance() < flat_distance);
      return is_spent && model_->determined_distance() < quadratic_distance;
    }
    if (model_->distance() > final_distance) return false;
    return length(model_->newton_step()) < final_step || model_->least_eigenvalue() < flat_information;
  }

  /// Whether the maximum is so near that the model is as good as the density, or as good as it is computed.
  [[nodiscard]] bool is_quadratic() const {
    return !model_->is_weak() && model_->distance() < std::max(quadratic_distance * nearness_, here_.resolution);
  }

  [[nodiscard]] precision next_precision() const {
    if (precision_ == precision::full) return precision_;
    const double measured = model_->is_flat() ? model_->determined_distance() : model_->distance();
    const double distance = (measured - here_.resolution) / nearness_;

    if (precision_ == precision::rough) return distance < rough_distance ? precision::close : precision::rough;
    return is_on_weak_ridge() || distance < close_distance ? precision::full : precision::close;
  }

  /// Whether failed steps have met rounding, or a limit beyond which the density cannot be computed.
  [[nodiscard]] bool is_beyond_reach(int tries) const {
    constexpr int enough_failures = 3;
    constexpr double least_radius = 1e-9;
    if (refusals_ >= enough_failures || radius_ < least_radius) return true;
    if (!model_->is_flat()) return false;
    return model_->distance() < flat_distance ||
           (tries >= enough_failures && model_->determined_distance() < quadratic_distance);
  }

  /// The parameters after a move in the frame.
  [[nodiscard]] VectorXd moved(VectorXd x, const VectorXd& move) const {
    add_multiple(x, 1, product(frame_.axes, move));
    return x;
  }

  /// The change in the value. Where that is lost in the values' noise, the mean of the two slopes measures it.
  [[nodiscard]] double measured_rise(const VectorXd& move, const evaluation& there) const {
    const double by_values = there.value - here_.value;
    const double by_slopes =
        (dot(model_->gradient(), move) + dot(transposed_product(frame_.axes, there.gradient), move)) / 2;
    return std::abs(by_values - by_slopes) > here_.noise + there.noise ? by_values : by_slopes;
  }

  /// The last step needs no evaluation, unless it is long enough in the frame to change the information.
  void finish() {
    constexpr double max_length = 3 * quadratic_distance;
    const VectorXd move = model_->newton_step();
    at_ = moved(at_, move);
    here_.value += model_->rise(move);
    if (length(move) > max_length * nearness_ && here_.resolution == 0) {
      evaluation there = density_.evaluate(at_, precision_);
      if (there.is_usable() && !model_of(there).is_weak()) adopt(std::move(there), precision_);
    }
    here_.gradient = zeros(at_.size());
    model_->move_to_maximum();
  }

  /// Returns whether it took the step.
  bool try_step(const VectorXd& move, precision wanted) {
    const double predicted = model_->rise(move);
    VectorXd next = moved(at_, move);
    evaluation there = density_.evaluate(next, wanted);
    if (!there.is_usable()) {
      if (is_on_weak_ridge()) ++refusals_;
      return false;
    }

    double rise = is_quadratic() ? predicted : measured_rise(move, there);  // So short a step only buys precision.
    std::optional<quadratic_model> local;
    if (is_on_weak_ridge() && wanted == precision_) {
      local = model_of(there);
      rise += regain_ridge(next, there, *local, rise, predicted);
    }
    if (!(rise > least_agreement * predicted)) return false;
    if (rise < fair_agreement * predicted) radius_ = std::min(radius_, length(move)) / growth;
    if (rise > good_agreement * predicted) radius_ = std::max(radius_, growth * length(move));

    const quadratic_model before = std::move(*model_);
    const bool was_full = precision_ == precision::full;
    at_ = std::move(next);
    adopt(std::move(there), wanted, std::move(local));
    if (was_full && model_->is_flat()) judge_flat_direction(before, length(move) >= length(before.newton_step()));
    return true;
  }

  /// Near a maximum a Newton step leaves the information as it was. On the way to infinity it takes most of it away,
  /// and if the density rises like -1 / x it leaves sqrt(2 / 3) of the distance.
  void judge_flat_direction(const quadratic_model& before, bool was_newtons_step) {
    constexpr double steady_share = 0.2;
    constexpr double slow_approach = 0.79;
    const double least = model_->least_eigenvalue();
    const bool is_steady =
        least > faintest_information && std::abs(least - before.least_eigenvalue()) < steady_share * least;
    const bool is_slow = model_->distance() > slow_approach * before.distance();
    if (was_newtons_step && is_steady && !is_slow) return model_->trust_flat_directions();
    const int weight = was_newtons_step ? enough_slow_steps : 1;  // One slow step is enough if it was not shortened.
    slow_steps_ = is_slow ? slow_steps_ + weight : 0;
    is_endless_ = before.distance() < flat_distance || least < faintest_information || slow_steps_ >= enough_slow_steps;
  }

  /// A long straight step falls off a ridge that bends. This climbs back across it, and returns what that gains.
  /// `local` is the model of `there`, and is kept so.
  double regain_ridge(VectorXd& x, evaluation& there, quadratic_model& local, double rise, double predicted) {
    constexpr int max_returns = 3;
    constexpr double negligible_share = 1e-3;                           // Of the predicted rise.
    constexpr double least_gain = final_distance * final_distance / 8;  // Of a step of half the final distance.
    const double first_value = there.value;
    for (int returns = 0; returns < max_returns; ++returns) {
      const VectorXd move = local.step_across(faint_information);
      const double gain = local.rise(move);
      const bool is_hopeless = rise + (there.value - first_value) + 2 * gain < least_agreement * predicted;
      if (is_hopeless || gain < std::max(negligible_share * predicted, least_gain)) break;
      VectorXd across = moved(x, move);
      evaluation higher = density_.evaluate(across, precision_);
      if (!higher.is_usable() || higher.value < there.value - there.noise) break;
      x = std::move(across);
      there = std::move(higher);
      local = model_of(there);
    }
    return there.value - first_value;
  }

  [[nodiscard]] quadratic_model model_of(const evaluation& found) const {
    return {transposed_product(frame_.axes, found.gradient),
            product(transposed(product(found.information, frame_.axes)), frame_.axes)};
  }

  void look_again(precision wanted) {
    evaluation again = density_.evaluate(at_, wanted);
    has_stalled_ = !again.is_usable();
    if (!has_stalled_) adopt(std::move(again), wanted);
  }

  void adopt(evaluation found, precision of, std::optional<quadratic_model> its_model = std::nullopt) {
    here_ = std::move(found);
    precision_ = of;
    is_endless_ = false;
    model_ = its_model ? std::move(*its_model) : model_of(here_);
  }

  log_density& density_;
  frame frame_;
  double nearness_;
  double radius_;
  precision precision_;
  int refusals_ = 0;  // Points along a faint ridge at which the density had no value.
  int slow_steps_ = 0;
  bool is_endless_ = false;  // No maximum is in reach along the flat directions.
  bool has_stalled_ = false;
  VectorXd at_;
  evaluation here_;
  std::optional<quadratic_model> model_;
};

}  // namespace jointhaz::detail
