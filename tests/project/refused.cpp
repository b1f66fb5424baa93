// With any of these macros defined, or with -ffast-math, this must not compile.

#ifdef NO_GRADIENT
#include <jointhaz/cohort.hpp>
#elif defined(MIXED_SCALES)
#include <jointhaz/basic.hpp>
#include <jointhaz/inference/estimate_vector.hpp>
jointhaz::unconstrained_vector mixed(const jointhaz::estimate_vector& estimates) { return estimates; }
#else
#include <jointhaz/basic.hpp>
#endif

struct neither {};

double survival_at_one() {
#if defined(WRONG_MARKER)
  const jointhaz::current_value_hazard model{jointhaz::weibull{1, 1}, neither{}, 1};
#elif defined(WRONG_BASELINE)
  const jointhaz::current_value_hazard model{neither{}, jointhaz::constant_marker{1}, 1};
#else
  const jointhaz::current_value_hazard model{jointhaz::weibull{1, 1}, jointhaz::constant_marker{1}, 1};
#endif
#ifdef NO_GRADIENT
  return jointhaz::log_likelihood_gradient(model, jointhaz::cohort{{1}, {0}}).log_likelihood;
#endif
  return jointhaz::survival(model, 1);
}
