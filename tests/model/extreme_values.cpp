// Values that are valid but extreme must give their limit, or a clear error, and soon.

#include "../support/studies.hpp"

namespace extreme_values_tests {

using family = jh::marker_family;

double value_under(const family& of_marker, decltype(jh::joint_parameters::named) named, double entry = 0) {
  named.insert({{"log_lambda", -2},
                {"log_rho", 0.2},
                {"alpha", 0.4},
                {"beta[intercept]", 0.4},
                {"beta[time]", 0.12},
                {"var[intercept]", 0.4}});
  const jh::marginal_likelihood likelihood{jh::subjects{{1}, {3.0}, {0}}.with_entry({entry}),
                                           {{1, 1, 1}, {0.5, 1.0, 2.8}, {0.0, 1.0, 2.0}},
                                           {.marker = {.random = jh::polynomial_basis(0), .family = of_marker}}};
  return likelihood.log_likelihood(likelihood.to_vector({.named = named}));
}

TEST_CASE("a vast size is a Poisson, and vast degrees of freedom are a normal") {
  for (const double vast : {1e10, 1e15, 1e30}) {
    CHECK(value_under(family::negative_binomial(), {{"size", vast}}) ==
          within(value_under(family::poisson(), {}), 1e-7));
    CHECK(value_under(family::student_t(), {{"sigma", 0.4}, {"df", vast}}) ==
          within(value_under(family::gaussian(), {{"sigma", 0.4}}), 1e-6));
  }
  // Either side of where the formula changes.
  CHECK(value_under(family::negative_binomial(), {{"size", 10000.01}}) ==
        within(value_under(family::negative_binomial(), {{"size", 9999.99}}), 1e-8));
}

TEST_CASE("scores and Kaplan-Meier curves do not depend on the scale of the weights, or on one that has left") {
  const jh::subjects plain{{1, 2, 3, 4}, {1, 2, 3, 4}, {0, 1, 1, 0}};
  const auto auc = [](const jh::subjects& people) {
    return jh::score_predictions({0.9, 0.2, 0.6, 0.5}, people, 0, 3.5).auc;
  };
  const jh::group_curves curve = jh::kaplan_meier(plain, {2.5});
  for (const double w : {1e-170, 1e170}) {
    const jh::subjects scaled = plain.with_weights({w, w, w, w});
    CHECK(auc(scaled).estimate == relative(0.5, 1e-14));
    CHECK(auc(scaled).standard_error == relative(auc(plain).standard_error, 1e-14));
    CHECK(jh::kaplan_meier(scaled, {2.5}).lower(0, 0) == relative(curve.lower(0, 0), 1e-14));
  }
  const jh::group_curves outweighed = jh::kaplan_meier(plain.with_weights({1e17, 1.0, 1.0, 1.0}), {2.5});
  CHECK(outweighed.estimate(0, 0) == relative(2.0 / 3, 1e-14));
  CHECK(outweighed.lower(0, 0) == relative(curve.lower(0, 0), 1e-14));
}

TEST_CASE("under a vast variance the prior is flat, and its height is all that changes") {
  const auto with_variance = [](double variance) {
    return value_under(family::student_t(4), {{"sigma", 0.4}, {"var[intercept]", variance}}, 0.5);
  };
  CHECK(with_variance(1e30) == within(with_variance(1e16) - std::log(1e14) / 2, 1e-4));
}

}  // namespace extreme_values_tests
