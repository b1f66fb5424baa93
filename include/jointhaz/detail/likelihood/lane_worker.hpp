// The worker for the vectors that this file is compiled for.
#pragma once

#include <memory>
#include <optional>

#include "jointhaz/detail/likelihood/block_worker.hpp"
#include "jointhaz/detail/likelihood/information.hpp"
#include "jointhaz/detail/marginal/posterior_draw.hpp"

namespace jointhaz::detail {

/// The parts for derivatives are made when they are first needed.
class lane_worker final : public block_worker {
 public:
  lane_worker(const study& data, const block_layout& layout) : subjects_{data, layout} {}

  [[nodiscard]] static std::unique_ptr<block_worker> make(const study& data, const block_layout& layout) {
    return std::make_unique<lane_worker>(data, layout);
  }

  void set_point(const model_point& point) override { subjects_.set_point(point); }

  void integrate(slice<effects_integral* const> integrals, const integration_rule& rule, derivatives wanted) override {
    subjects_.integrate(integrals, rule, wanted);
  }

  void take_scores(const by_lane<double>& weights, derivatives wanted) override {
    weights_ = block::load(weights.data());
    counts_ = ~(absolute(weights_) <= 0.0);
    if (!scores_) scores_ = std::make_unique<block_scores>(subjects_);
    scores_->update(wanted);
  }

  void add_gradient(VectorXd& gradient) const override {
    for (Index k = 0; k < gradient.size(); ++k)
      gradient[k] += sum_of(select(counts_, weights_ * scores_->of_parameter(k), 0.0));
  }

  void add_information(MatrixXd& information) override {
    if (std::optional<lattice_sampler>& sampler = subjects_.integrator.sampler) {
      sampler->take_normal_moments();
      scores_->update(derivatives::second);
    }
    if (!information_) information_ = std::make_unique<block_information>(subjects_, *scores_);
    information_->add(counts_, weights_, information);
  }

  [[nodiscard]] by_lane<double> score(Index parameter) const override {
    return stored(scores_->of_parameter(parameter));
  }

  [[nodiscard]] by_lane<double> level_score(Index cause) const override {
    return stored(factors().mean(factors().hazard_slope(subjects_.design.causes[cause].predictors.first)));
  }

  [[nodiscard]] coefficient_posterior posterior_of(Index coefficient) const override {
    const block& mode = factors().at_mode()[coefficient];
    return {stored(subjects_.mean_coefficients()[coefficient]), stored(mode),
            stored(mode + factors().mean(factors().deviation(coefficient)))};
  }

  [[nodiscard]] by_lane<double> covariance_of(Index coefficient, Index other) const override {
    return stored(factors().coefficient_covariance(coefficient, other));
  }

  void draw_effects(slice<variates> streams) override {
    move_to_draw(subjects_.integrand, subjects_.integrator.grid.mode, streams);
  }

  [[nodiscard]] hazard_run drawn_hazard(Index cause) const override {
    return {stored(subjects_.hazards[cause]->survived()), stored(subjects_.hazards[cause]->window())};
  }

 private:
  [[nodiscard]] static by_lane<double> stored(const block& values) {
    by_lane<double> result{};
    values.store(result.data());
    return result;
  }

  [[nodiscard]] const score_factors& factors() const { return scores_->factors; }

  subject_block subjects_;
  std::unique_ptr<block_scores> scores_;
  std::unique_ptr<block_information> information_;
  block weights_;
  lane_mask counts_;
};

}  // namespace jointhaz::detail
