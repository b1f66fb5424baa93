// The likelihood, priors and saving of every kind of joint model: on awkward input, and in any order and unit.
#include "support/saved_text.hpp"
#include "support/tiny_studies.hpp"

namespace awkward_model_tests {
namespace {

namespace tiny = tiny_studies;

constexpr double largest = std::numeric_limits<double>::max();
constexpr int rounds = 24;

/// The log-posterior is a number or -infinity, and its gradient is finite.
double checked_density(const jh::log_posterior& density, const Eigen::VectorXd& x) {
  std::vector<double> gradient(static_cast<std::size_t>(x.size()));
  const double value = density({x.data(), gradient.size()}, gradient);
  CHECK(std::ranges::all_of(gradient, [](double slope) { return std::isfinite(slope); }));
  return value;
}

TEST_CASE("every model's likelihood is the same with shuffled rows, other ids, and another unit of time") {
  draws draw{41};
  const std::vector all = tiny::examples();
  for (std::size_t k = 0; k < all.size(); ++k) {
    CAPTURE(all[k].name);
    const auto value = [](const tiny::example& one, const tiny::study& data, double unit) {
      const jh::marginal_likelihood likelihood{data.people(), data.measured(), one.model};
      return likelihood.log_likelihood(likelihood.to_vector(tiny::parameters_of(one, unit))) +
             data.exact_events() * std::log(unit);
    };
    const tiny::study data{all[k]};
    const double expected = value(all[k], data, 1);
    REQUIRE(std::isfinite(expected));
    CHECK(value(all[k], data.shuffled(draw), 1) == within(expected, 1e-10));
    for (const double unit : {1e-3, 365.25, 3e7}) {
      CAPTURE(unit);
      const tiny::example other = tiny::examples(unit)[k];
      CHECK(value(other, tiny::study{other, unit}, unit) == within(expected, 1e-7));
    }
  }
}

TEST_CASE_METHOD(awkward_inputs, "every model's likelihood is a number or a clear error") {
  draws draw{42};
  for (const tiny::example& one : tiny::examples()) {
    const tiny::study tidy{one};
    const jh::joint_parameters usual = tiny::parameters_of(one);
    for (int i = 0; i < rounds; ++i) {
      jh::joint_parameters p = usual;
      const tiny::study data = i % 2 == 0 ? tidy.spoilt(draw) : tidy;
      const std::string change = i % 2 == 0 ? data.change : tiny::spoil(draw, p);
      CAPTURE(one.name, change);
      const auto likelihood =
          unless_clearly_refused([&] { return jh::marginal_likelihood{data.people(), data.measured(), one.model}; });
      if (!likelihood) continue;
      const auto theta = unless_clearly_refused([&] { return likelihood->to_vector(p); });
      if (!theta) continue;
      check_range("value", -inf, largest, [&] { return likelihood->log_likelihood(*theta); });
      check_range("scores", 0, inf, [&] { return likelihood->scores(*theta).lpNorm<1>(); });
      check_range("posterior", 0, inf, [&] { return likelihood->posterior(*theta).covariance.lpNorm<1>(); });
    }
  }
}

TEST_CASE_METHOD(awkward_inputs, "awkward priors and coordinates give a log-posterior or a clear error") {
  draws draw{43};
  const tiny::example one{"plain", tiny::with(tiny::family::gaussian())};
  const tiny::study data{one};
  for (int i = 0; i < 2 * rounds; ++i) {
    const double a = perhaps_awkward(draw, 0.3, 3, 5);
    const double b = perhaps_awkward(draw, 0.3, 0.5, 1);
    const std::array<jh::named_prior, 7> priors{
        {{"death:gamma[x]", jh::normal_prior{a, b}},
         {"a:beta*", jh::student_t_prior{a, 0, b}},
         {"a:sigma", jh::half_normal_prior{b}},
         {"sd*", jh::half_student_t_prior{a, b}},
         {"*alpha*", jh::ridge_prior{b}},
         {"*gamma*", jh::horseshoe_prior{b}},
         {"flare:log_rho", jh::custom_prior{[b](double x) { return -b * x * x; }}}}};
    const jh::named_prior& prior = priors.at(static_cast<std::size_t>(i) % priors.size());
    CAPTURE(prior.name, a, b);
    const auto density = unless_clearly_refused([&]() -> std::optional<jh::log_posterior> {
      try {
        return jh::log_posterior{data.people(), data.measured(), one.model, {.priors = {prior}}};
      } catch (const jh::fit_error&) {  // There is no mode.
        return std::nullopt;
      }
    });
    if (!density || !*density) continue;
    Eigen::VectorXd x = (*density)->centre();
    CHECK(std::isfinite(checked_density(**density, x)));
    x[static_cast<Eigen::Index>(draw.uniform(0, static_cast<double>(x.size())))] = draw.among(awkward);
    CAPTURE(x);
    check_range("log_posterior", -inf, largest, [&] { return checked_density(**density, x); });
  }
}

TEST_CASE_METHOD(awkward_inputs, "a penalised fit with one awkward cell is refused, says why not, or can be saved") {
  int saved = 0;
  draws draw{44};
  for (const tiny::example& one : tiny::examples()) {
    const tiny::study data = tiny::study{one}.spoilt(draw);
    CAPTURE(one.name, data.change);
    const auto fit = unless_clearly_refused([&] {
      return jh::fit_joint_model(data.people(), data.measured(), one.model, {.priors = jh::prior_set::defaults()});
    });
    if (!fit) continue;
    CHECK_FALSE(fit->last_iterate().hasNaN());
    if (!fit->converged()) continue;
    const std::string text = saved_text::text_of(*fit);
    const jh::fitted_model back = saved_text::loaded(text, one.model);
    CHECK(std::ranges::equal(back.estimates(), fit->estimates()));
    CHECK(saved_text::text_of(back) == text);
    ++saved;
  }
  CHECK(saved >= 5);
}

}  // namespace
}  // namespace awkward_model_tests
