// One subject's cumulative hazard, inversion and summaries; the floor; and a cohort's gradients.

#include <Eigen/Core>
#include <string>
#include <unsupported/Eigen/AutoDiff>
#include <vector>

#include "one_subject.hpp"

namespace bench {
namespace {

auto bent_model(const population& p, std::size_t i) {
  return jh::current_value_hazard{p.baseline, jh::polynomial_marker{nth(p.intercept, i), nth(p.slope, i), 0.004},
                                  alpha};
}

void add_cumulative_hazard(const std::string& suffix, double rho) {
  const auto error = [](const population& p, std::size_t i, double h) {
    return h / reference_integral(line_model(p, i), 0, p.seen[i].time()) - 1;
  };
  const auto gsl = [](const population& p, std::size_t i) { return kummer_hazard<gsl_kummer>(p, i, p.seen[i].time()); };
  const auto boost = [](const population& p, std::size_t i) {
    return kummer_hazard<boost_kummer>(p, i, p.seen[i].time());
  };
  for (const std::string& row : {"H, linear" + suffix, "H with construction" + suffix}) {
    single(row, "GSL 1F1", {.rho = rho}, gsl, error);
    single(row, "Boost 1F1", {.rho = rho}, boost, error);
  }
  single(
      "H, linear" + suffix, ours, {.rho = rho},
      [](const population& p, std::size_t i) { return jh::cumulative_hazard(line_model(p, i), p.seen[i].time()); },
      error);
  single(
      "H, linear" + suffix, "scalar panel", {.rho = rho},
      [](const population& p, std::size_t i) {
        const double level = p.baseline.log_lambda() + alpha * nth(p.intercept, i);
        return scalar_panel(
            p.setting.rho, [&](double t) { return level + alpha * nth(p.slope, i) * t; }, 0, p.seen[i].time());
      },
      error);
  single(
      "H with construction" + suffix, ours, {.rho = rho},
      [lambda = population{{.rho = rho}, 0}.baseline.lambda()](const population& p, std::size_t i) {
        std::array parameters{lambda, p.setting.rho};
        benchmark::DoNotOptimize(parameters);  // So that the construction stays in the loop.
        const jh::linear_marker line{nth(p.intercept, i), nth(p.slope, i)};
        return jh::cumulative_hazard(jh::current_value_hazard{jh::weibull{parameters[0], parameters[1]}, line, alpha},
                                     p.seen[i].time());
      },
      error);
}

double finite_or_zero(double t) { return std::isfinite(t) ? t : 0; }

void add_quantile(const std::string& suffix, double rho) {
  const std::string row = "quantile, linear" + suffix;
  single(
      row, ours, {.rho = rho},
      [](const population& p, std::size_t i) {
        return finite_or_zero(jh::quantile(line_model(p, i), probability(p, i)));
      },
      inversion_error(&line_model));
  single(
      row, "toms748 on GSL 1F1", {.rho = rho},
      [](const population& p, std::size_t i) {
        return by_toms748([&](double t) { return kummer_hazard<gsl_kummer>(p, i, t); }, target(p, i), 48);
      },
      inversion_error(&line_model));
}

double outer_integral(const gsl_function& f, double to) {
  static const std::shared_ptr<gsl_integration_workspace> space{gsl_integration_workspace_alloc(1000),
                                                                &gsl_integration_workspace_free};
  double result = 0;
  double error = 0;
  gsl_integration_qags(&f, 0, to, 0, 1e-10, 1000, space.get(), &result, &error);
  return result;
}

void add_summaries() {
  const double rho = scenario{}.rho;
  single(
      "quantile, curved", ours, {},
      [](const population& p, std::size_t i) {
        return finite_or_zero(jh::quantile(bent_model(p, i), probability(p, i)));
      },
      inversion_error(&bent_model));
  single(
      "quantile, curved", "toms748 on GSL qaws", {},
      [rule = quadpack{rho}](const population& p, std::size_t i) {
        return by_toms748([&](double t) { return rule(bent_model(p, i), 0, t); }, target(p, i), 36);
      },
      inversion_error(&bent_model));

  // The integral of weight(t) S(t) times the survival from a competing constant hazard.
  const auto add = [](const std::string& row, double competing, auto weight, auto compute) {
    const auto integrand = [=](const population& p, std::size_t i, double t) {
      return weight(p, i, t) * std::exp(-competing * t - kummer_hazard<gsl_kummer>(p, i, t));
    };
    const auto error = [=](const population& p, std::size_t i, double got) {
      return got / static_cast<double>(oracle::integral(
                       [&](oracle::real t) { return integrand(p, i, static_cast<double>(t)); }, 0, p.seen[i].time())) -
             1;
    };
    single(row, ours, {}, compute, error);
    single(
        row, "GSL qags on 1F1", {},
        [=](const population& p, std::size_t i) {
          const auto f = [&](double t) { return integrand(p, i, t); };
          return outer_integral(quadpack::wrap(f), p.seen[i].time());
        },
        error);
  };
  add(
      "restricted mean", 0, [](const population& /*p*/, std::size_t /*i*/, double /*t*/) { return 1.0; },
      [](const population& p, std::size_t i) { return jh::restricted_mean(line_model(p, i), p.seen[i].time()); });
  add(
      "cumulative incidence", 0.05,
      [](const population& p, std::size_t i, double t) {
        return p.setting.rho * std::exp(p.baseline.log_lambda() + (p.setting.rho - 1) * std::log(t) +
                                        alpha * (nth(p.intercept, i) + nth(p.slope, i) * t));
      },
      [other = jh::gompertz{0.05, 0}](const population& p, std::size_t i) {
        return jh::cumulative_incidence(jh::competing_risks{line_model(p, i), other}, 1, p.seen[i].time());
      });
}

void add_floor() {
  for (const Index size : cohort_sizes) {
    cell("linear, rho 1.3", size, "one exp", [size] {
      return workload{[x = Eigen::ArrayXd{population{{}, size}.intercept}] { return x.exp().sum(); }, size};
    });
  }
}

/// Forward-mode automatic differentiation through the fixed panel, in (log lambda, rho, alpha) and the coefficients.
template <int Terms>
double dual_gradient(const population& p, const jh::basis<>& functions, const Eigen::MatrixXd& c, std::size_t i) {
  using dual = Eigen::AutoDiffScalar<Eigen::Matrix<double, 3 + Terms, 1>>;
  const dual log_lambda{p.baseline.log_lambda(), 3 + Terms, 0};
  const dual rho{p.setting.rho, 3 + Terms, 1};
  const dual association{alpha, 3 + Terms, 2};
  const auto log_hazard = [&](double t) -> dual {
    dual m{0};
    functions.for_each_value(t, [&](std::size_t k, double b) {
      m += b * dual{c(static_cast<Index>(i), static_cast<Index>(k)), 3 + Terms, 3 + static_cast<int>(k)};
    });
    return log_lambda + association * m + (rho - 1) * std::log(t);
  };
  const jh::observation<>& seen = p.seen[i];
  dual sum{0};
  for (std::size_t j = 0; j < 15; ++j) {
    sum -= panel_rule.weights[j] * exp(log_hazard(seen.entry() + (seen.time() - seen.entry()) * panel_rule.nodes[j]));
  }
  sum *= rho * (seen.time() - seen.entry());
  if (seen.kind() == jh::censoring::none) sum += log(rho) + log_hazard(seen.time());
  return sum.derivatives().sum();
}

template <int Terms>
void add_gradient(const std::string& row, const scenario& setting, const jh::basis<>& functions,
                  bool hessians = false) {
  const auto coefficients = [](const population& p) {
    Eigen::MatrixXd c = p.wiggles;
    if (Terms == 2) c << p.intercept, p.slope;
    return c;
  };
  const auto add = [&](Index size, const std::string& who, int threads, bool gradient) {
    cell(row, size, who, [=] {
      const population p{setting, size, Terms};
      const jh::current_value_hazard model{jh::proportional_hazard{p.baseline, p.eta},
                                           jh::basis_markers{functions, coefficients(p)}, alpha};
      return workload{
          [=, data = jh::cohort{p.seen}, shared = Eigen::Vector3d{}, eta = Eigen::VectorXd(size),
           own = Eigen::MatrixXd(size, Terms), second = Eigen::MatrixXd(hessians ? size : 0, Terms * Terms)]() mutable {
            if (!gradient) return jh::log_likelihood(model, data, {threads});
            return jh::log_likelihood_gradient(
                model, data, {jh::buffer(shared), jh::buffer(eta), jh::buffer(own), {}, jh::buffer(second)}, {threads});
          },
          size};
    });
  };
  for (const Index size : cohort_sizes) {
    add(size, ours, 1, true);
    add(size, "value alone", 1, false);
  }
  add(cohort_sizes.back(), "two threads", 2, true);
  cell(row, 1, "duals through the panel", [=] {
    const auto p = std::make_shared<const population>(setting, sample, Terms);
    return one_by_one(sample, [p, functions, c = coefficients(*p)](std::size_t i) {
      return dual_gradient<Terms>(*p, functions, c, i);
    });
  });
}

void add_functions() {
  for (const auto& [suffix, rho] : {std::pair{", rho 0.6", 0.6}, {", rho 1.3", 1.3}, {", rho 3", 3.0}}) {
    add_cumulative_hazard(suffix, rho);
    add_quantile(suffix, rho);
  }
  add_summaries();
  add_floor();
  add_gradient<2>("gradient, linear", {}, jh::polynomial_basis(1));
  add_gradient<2>("gradient and Hessians, linear", {}, jh::polynomial_basis(1), true);
  add_gradient<2>("gradient, steep slopes", {.slope_spread = 1.2}, jh::polynomial_basis(1));
  add_gradient<2>("gradient, 1% extreme", {.extreme_share = 0.01}, jh::polynomial_basis(1));
  add_gradient<2>("gradient, delayed entry", {.kind = seen_as::delayed}, jh::polynomial_basis(1));
  add_gradient<4>("gradient, natural spline", {}, jh::natural_spline_basis({0, 1, 4, 12}));
}

const bool functions_added = (add_functions(), true);

}  // namespace
}  // namespace bench
