// The variables of which every complete-data score is a sum of products, and their posterior second moments.
// docs/derivations.md defines them, under "Scores".
#pragma once

#include "jointhaz/detail/likelihood/subject_block.hpp"

namespace jointhaz::detail {

/// Each variable is a linear function of the features (1, x, g), plus normal noise that is independent of them: the
/// part of the random effects that no hazard sees. Its row has its loadings on the features, then on the noise.
///
/// Right-hand factors come first. They do not involve g.
class score_factors {
 public:
  explicit score_factors(const subject_block& block)
      : block_{block},
        design_{block.design},
        plain_{1 + block.shape.dimensions},
        features_{plain_ + design_.predictors()},
        noises_{block.gaussian.projects() ? design_.normals() : 0},
        rows_{total_slope(design_.coefficients), features_ + noises_},
        paired_{rows_.rows(), features_},
        feature_moments_{features_, features_},
        at_mode_{design_.coefficients},
        visit_slopes_{design_.coefficients} {
    rows_(one, 0) = 1.0;
    for (Index k = 0; k < design_.predictors(); ++k) rows_(hazard_slope(k), plain_ + k) = 1.0;
  }

  static constexpr Index one = 0;
  [[nodiscard]] static Index normal(Index j) { return 1 + j; }  // u_j.
  /// A coefficient less its value at the mode.
  [[nodiscard]] Index deviation(Index i) const { return normal(design_.normals()) + i; }
  [[nodiscard]] Index link_value(Index k) const { return deviation(design_.coefficients) + k; }
  /// g_k, the hazards' derivative in a predictor.
  [[nodiscard]] Index hazard_slope(Index k) const { return link_value(design_.links.size()) + k; }
  /// Minus the sum of the visits' derivatives in a coefficient, here and at the mode. Times the deviation, it is that
  /// coefficient's part of the change in the squared residuals.
  [[nodiscard]] Index residual_slope(Index i) const { return hazard_slope(design_.predictors()) + i; }
  /// The derivative of the visits and the hazards together in a coefficient.
  [[nodiscard]] Index total_slope(Index i) const { return residual_slope(design_.coefficients) + i; }

  [[nodiscard]] Index size() const { return rows_.rows(); }
  [[nodiscard]] Index plain_features() const { return plain_; }
  [[nodiscard]] Index features() const { return features_; }
  [[nodiscard]] const block& loading(Index variable, Index feature) const { return rows_(variable, feature); }
  [[nodiscard]] const block& feature_moment(Index a, Index b) const { return feature_moments_(a, b); }

  /// Each coefficient's random part at the mode, and the visits' derivative in it there.
  [[nodiscard]] const block_vector& at_mode() const { return at_mode_; }
  [[nodiscard]] const block_vector& visit_slopes() const { return visit_slopes_; }

  /// From the block's moments, which must have the derivatives wanted.
  void update(derivatives wanted) {
    set_normals();
    set_coefficients();
    set_slopes();
    const Index known = wanted == derivatives::second ? features_ : plain_;
    for (Index a = 0; a < known; ++a) {
      for (Index b = 0; b < features_; ++b) feature_moments_(a, b) = block_.integrator.mean(a, b);
    }
    for (Index v = 0; v < (wanted == derivatives::second ? size() : hazard_slope(0)); ++v) {
      fill(paired_.row(v), 0);
      for (Index a = 0; a < (v < hazard_slope(0) ? plain_ : features_); ++a) {
        if (a < plain_ || !is_zero(rows_(v, a))) add_multiple(paired_.row(v), rows_(v, a), feature_moments_.row(a));
      }
    }
  }

  /// The posterior mean of a product. Unless second derivatives were wanted, `b` must be a right-hand factor.
  [[nodiscard]] block moment(Index a, Index b) const {
    const block sum = dot(rows_.row(a).part(0, a < hazard_slope(0) ? plain_ : features_), paired_.row(b));
    return noises_ == 0 ? sum : sum + dot(rows_.row(a).from(features_), rows_.row(b).from(features_));
  }

  [[nodiscard]] block mean(Index a) const { return dot(paired_.row(one), rows_.row(a)); }

  [[nodiscard]] block coefficient_covariance(Index i, Index j) const {
    return moment(deviation(i), deviation(j)) - mean(deviation(i)) * mean(deviation(j));
  }

 private:
  /// u = mean + C w, where w = directions' z + noise and z = mode + spread x.
  void set_normals() {
    const gaussian_part& gaussian = block_.gaussian;
    const normal_integrator& integrator = block_.integrator;
    for (Index j = 0; j < design_.normals(); ++j) {
      const slice<block> row = rows_.row(normal(j));
      const slice<const block> on_w = gaussian.factor.row(j);
      fill(row.part(0, plain_), 0);
      row[0] = gaussian.mean[j];
      assign(row.from(features_), on_w.part(0, noises_));
      for (Index d = 0; d + 1 < plain_; ++d) {
        const block on_z = noises_ == 0 ? on_w[d] : dot(on_w.from(j), gaussian.directions.row(d).from(j));
        row[0] += on_z * integrator.mode()[d];
        add_multiple(row.from(1), on_z, integrator.spread().row(d));
        add_multiple(row.from(features_), -on_z, gaussian.directions.row(d).part(0, noises_));
      }
    }
  }

  void set_coefficients() {
    for (Index v = deviation(0); v < hazard_slope(0); ++v) fill(rows_.row(v), 0);
    block_.for_each_factor_entry([&](Index i, Index j, double value) { add(deviation(i), value, normal(j)); });
    for (Index i = 0; i < design_.coefficients; ++i) at_mode_[i] = std::exchange(rows_(deviation(i), 0), 0.0);
    for (Index k = 0; k < design_.links.size(); ++k) {
      block& constant = rows_(link_value(k), 0);
      constant = block_.point->link_value(design_.links[k], block_.mean_coefficients());
      for (const linked_predictor::entry& entry : design_.links[k].entries) {
        constant += entry.weight * at_mode_[entry.coefficient];
        add(link_value(k), entry.weight, deviation(entry.coefficient));
      }
    }
  }

  void set_slopes() {
    const visit_quadratic& visits = block_.visits;
    for (Index i = 0; i < design_.coefficients; ++i) {
      const slice<block> residual = rows_.row(residual_slope(i));
      const slice<block> total = rows_.row(total_slope(i));
      fill(residual, 0);
      visit_slopes_[i] = visits.slope[i];
      for (Index j = visits.coupled[i].first; j < visits.coupled[i].end(); ++j) {
        visit_slopes_[i] -= visits.curvature(i, j) * at_mode_[j];
        add(residual_slope(i), visits.curvature(i, j), deviation(j));
      }
      for (Index k = 0; k < total.size(); ++k) total[k] = -residual[k];
      residual[0] = -2.0 * visit_slopes_[i];
      total[0] = visit_slopes_[i];
    }
    for (const linked_predictor& link : design_.links) {
      const auto alpha = block_.point->association<block>(link, block_.locals);
      for (const linked_predictor::entry& entry : link.entries) {
        rows_(total_slope(entry.coefficient), plain_ + link.predictor) += entry.weight * alpha;
      }
    }
  }

  /// The source is a right-hand factor.
  void add(Index target, const block& weight, Index source) {
    add_multiple(rows_.row(target), weight, rows_.row(source).part(0, plain_));
    if (noises_ > 0) add_multiple(rows_.row(target).from(features_), weight, rows_.row(source).from(features_));
  }

  const subject_block& block_;
  const joint_design& design_;
  Index plain_;  // The features without g.
  Index features_;
  Index noises_;
  block_matrix rows_;
  block_matrix paired_;  // The mean of each variable times each feature.
  block_matrix feature_moments_;
  block_vector at_mode_;
  block_vector visit_slopes_;
};

}  // namespace jointhaz::detail
