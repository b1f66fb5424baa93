// The coefficients of an effect that varies in time belong to its knots.

#include "../support/studies.hpp"

namespace varying_bases_tests {

jh::marginal_likelihood cut_at(double covariate_cut, double link_cut) {
  const jh::subjects patients{{1, 2, 3}, {4, 5, 6}, {1, 0, 1}, {{0, 1, 1}}, {"drug"}};
  const jh::visits measured{{1, 2, 3}, {1, 1, 1}, {0.3, 0.5, 0.4}};
  const jh::event_model event{.links = {jh::link::value, jh::link::value.times(jh::step_basis({link_cut}))},
                              .varying_effects = {{"drug", jh::step_basis({covariate_cut})}}};
  return {patients, measured, {.event = event}};
}

TEST_CASE("parameters are refused by an effect that varies with other cuts") {
  const jh::marginal_likelihood own = cut_at(2, 3);
  const Eigen::VectorXd theta = Eigen::VectorXd::Constant(own.size(), 0.1);
  const jh::joint_parameters values = own.to_parameters(theta);

  CHECK(cut_at(2, 3).log_likelihood(cut_at(2, 3).to_vector(values)) == within(own.log_likelihood(theta), 1e-10));
  CHECK_REFUSED(cut_at(2.5, 3).to_vector(values), "gamma[drug]", "another basis", "2.5");
  CHECK_REFUSED(cut_at(2, 3.5).to_vector(values), "alpha", "another basis", "3.5");
}

}  // namespace varying_bases_tests
