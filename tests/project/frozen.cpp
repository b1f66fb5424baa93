// With any of these macros defined this must not compile, since a tape would freeze the method's branches.

#include <jointhaz/basic.hpp>

#include "../support/tape.hpp"

tape::number<true> survival_at_one(const tape::number<true>& x) {
  const jointhaz::weibull baseline{1, 2};
#if defined(CLOSED_FORM)
  return jointhaz::survival(jointhaz::current_value_hazard{baseline, jointhaz::linear_marker{0, 1}, x}, 1);
#elif defined(ADAPTIVE)
  return jointhaz::survival(jointhaz::current_value_hazard{baseline, jointhaz::polynomial_marker{0, 1, 2}, x}, 1);
#elif defined(TAPED_TIME)
  return jointhaz::survival(baseline, x);
#else
  return jointhaz::survival(jointhaz::proportional_hazard{baseline, x}, 1);
#endif
}
