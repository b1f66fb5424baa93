// What a fit adds to the log-likelihood: a prior, or minus a penalty.
#pragma once

#include <string>
#include <vector>

#include "jointhaz/detail/design/coordinates.hpp"
#include "jointhaz/detail/optimise/log_density.hpp"

namespace jointhaz::detail {

class log_prior {
 public:
  log_prior() = default;
  log_prior(const log_prior&) = delete;
  log_prior& operator=(const log_prior&) = delete;
  virtual ~log_prior() = default;

  /// Its value, up to a constant, with its gradient and curvature in all of theta.
  [[nodiscard]] virtual evaluation at(const coordinates& in, const VectorXd& theta) const = 0;

  /// A line for each prior, to print.
  [[nodiscard]] virtual std::vector<std::string> in_words() const { return {}; }
};

inline void scale_evaluation(evaluation& one, double scale) {
  one.value *= scale;
  one.noise *= scale;
  for (Index k = 0; k < one.gradient.size(); ++k) one.gradient[k] *= scale;
  for (Index k = 0; k < one.information.size(); ++k) one.information.data()[k] *= scale;
}

inline void add_evaluation(evaluation& sum, const evaluation& part) {
  sum.value += part.value;
  sum.noise += part.noise;
  add_multiple(sum.gradient, 1, part.gradient);
  add_multiple(sum.information, 1, part.information);
}

/// Takes off theta' penalty theta / 2, unless the penalty is empty.
inline void subtract_penalty(evaluation& sum, const MatrixXd& penalty, const VectorXd& theta) {
  if (penalty.size() == 0) return;
  const VectorXd slope = product(penalty, theta);
  sum.value -= dot(theta, slope) / 2;
  add_multiple(sum.gradient, -1, slope);
  add_multiple(sum.information, 1, penalty);
}

}  // namespace jointhaz::detail
