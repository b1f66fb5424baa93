// The definition of likelihood_ratio_test.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>

#include "jointhaz/detail/inference/fitted_model.hpp"
#include "jointhaz/detail/inference/nesting.hpp"
#include "jointhaz/inference/likelihood_ratio.hpp"

namespace jointhaz {

JOINTHAZ_ENGINE likelihood_ratio likelihood_ratio_test(const joint_fit& smaller, const joint_fit& larger) {
  constexpr const char* who = "likelihood_ratio_test";
  detail::require_model_based(who, smaller);
  detail::require_model_based(who, larger);
  if (!smaller.smoothness().empty() || !larger.smoothness().empty()) {
    detail::fail<std::invalid_argument>(who, "a penalised fit does not maximise the likelihood: use wald_test or aic");
  }
  const double statistic = 2 * (larger.log_likelihood() - smaller.log_likelihood());
  const detail::study& a = detail::access::contents(smaller).data;
  const detail::study& b = detail::access::contents(larger).data;
  detail::require_same_data(who, a, b);

  const auto extra = static_cast<int>(b.design->size() - a.design->size());
  if (extra <= 0) {
    detail::fail<std::invalid_argument>(who, "the smaller of two nested fits goes first, but they have ",
                                        a.design->size(), " and ", b.design->size(), " parameters");
  }
  if (const std::optional<std::string> lack = detail::lacking_in(*b.design, a)) {
    detail::fail<std::invalid_argument>(who, "the fits are not nested: the second lacks ", *lack);
  }
  constexpr double fitting_error = 1e-3;
  if (statistic < -fitting_error) {
    detail::fail<std::invalid_argument>(who, "the second fit has the lower log-likelihood, ", larger.log_likelihood(),
                                        " against ", smaller.log_likelihood(),
                                        ", so it is at a local maximum or its quadrature is too coarse");
  }
  return {std::max(statistic, 0.0), extra, detail::chi_squared_tail(statistic, extra)};
}

}  // namespace jointhaz
