// The deepest paths, on a thread whose stack is as small as musl's. Overflowing it ends the program.
#include <pthread.h>

#include <functional>
#include <sstream>

#include "support/studies.hpp"

namespace small_stacks_tests {
namespace {

double on_small_stack(const std::function<double()>& work) {
  constexpr std::size_t musl_stack = std::size_t{128} * 1024;
  struct call {
    const std::function<double()>& work;
    double result = not_a_number;
  } own{work};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, musl_stack) == 0);
#ifndef _WIN32
  pthread_attr_setguardsize(&attributes, 8 * musl_stack);  // So that no large frame steps over it.
#endif
  const auto start = [](void* given) -> void* {
    auto* const one = static_cast<call*>(given);
    one->result = one->work();
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, start, &own) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return own.result;
}

void check_on_small_stack(const std::function<double()>& work) { CHECK(on_small_stack(work) == work()); }

TEST_CASE("a small stack is enough for a cohort's derivatives") {
  const jh::basis<> spline = jh::bspline_basis({0.0, 2.0, 5.0, 9.0});
  const Eigen::MatrixXd coefficients = draws{1}.array(240, -1, 1).reshaped(40, 6);
  const jh::current_value_hazard model{jh::weibull{0.05, 0.8}, jh::basis_markers{spline, coefficients}, 0.5};
  const jh::cohort data{Eigen::ArrayXd::LinSpaced(40, 1, 9), Eigen::ArrayXi::Ones(40)};
  check_on_small_stack([&] { return jh::log_likelihood_gradient(model, data).parameters[1]; });
}

TEST_CASE("a small stack is enough to fit, sample, predict, simulate and save") {
  const jh::simulated_study study = plain_study(60, 33);
  const auto line = [](const auto& t, const auto& p) { return p[0] + sinh(p[1]) * t; };
  const jh::joint_model splines{.marker = {.mean = jh::time_basis::natural_spline(2)}};
  const jh::joint_model curve{.marker = {.curve = jh::nonlinear_curve{line, {{"level"}, {"rise"}}}}};
  const jh::subjects patient =
      jh::at_landmark(study.subjects, study.visits, 1.0).subjects.subset(std::vector<Eigen::Index>{1});
  for (const jh::joint_model& model : {jh::joint_model{}, splines, curve}) {
    check_on_small_stack([&] {
      const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model).accept_boundary();
      const jh::study_design design{.visit_times = {0, 1}, .follow_up = 3, .population = patient};
      return jh::predict_survival_band(fit, patient, {}, {3, 1e3}).lower(0, 0) + jh::cox_snell_residuals(fit).sum() +
             jh::simulate_study(fit.model(), fit.parameters(), design, 1).subjects.seen(0).time();
    });
  }
  check_on_small_stack([&] {
    std::stringstream file;
    jh::save(jh::sample_posterior(study.subjects, study.visits, {}, {.draws = 40, .chains = 1, .warm_up = 50})
                 .accept_unconverged(),
             file);
    return jh::load_posterior(file).mean("alpha");
  });
}

}  // namespace
}  // namespace small_stacks_tests
