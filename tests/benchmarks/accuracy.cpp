// Prints, as Markdown, the worst relative error of H in each family of the exact tables, for the library and its peers.

#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "../support/curves.hpp"
#include "peers.hpp"

namespace {

namespace jh = jointhaz;

struct problem {
  double lambda, rho, alpha, from, to;
  std::function<double(double)> path;
  std::vector<double> breakpoints;

  [[nodiscard]] auto log_smooth() const {
    return [this](double t) { return std::log(lambda) + alpha * path(t); };
  }

  [[nodiscard]] auto by_quadrature() const {
    return jh::current_value_hazard{jh::weibull{lambda, rho}, jh::function_marker{path, breakpoints}, alpha};
  }
};

using method = std::pair<const char*, std::function<double(const problem&, const table&, Eigen::Index)>>;

/// Rows whose H is not a double are left out, since no peer returns its logarithm.
void print_table(const std::string& name, const std::vector<method>& methods) {
  const table rows{std::string{JOINTHAZ_TEST_DATA} + "/" + name + ".csv"};
  std::printf("| Family |");
  for (const method& m : methods) std::printf(" %s |", m.first);
  std::printf("\n|---|");
  for (std::size_t k = 0; k < methods.size(); ++k) std::printf("---:|");
  std::vector<double> worst(methods.size());
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    const auto at = [&](const char* column) { return rows.number(i, column); };
    problem p{at("lambda"), at("rho"), at("alpha"), at("from"), at("to"), {}, {}};
    if (name == "linear") {
      p.path = [a = at("intercept"), b = at("slope")](double t) { return a + b * t; };
    } else {
      p.path = curve{rows, i};
      p.breakpoints = curve{rows, i}.breakpoints();
    }
    const auto exact = static_cast<double>(std::exp(std::stold(rows.text(i, "log_cumulative_hazard"))));
    for (std::size_t k = 0; k < methods.size() && exact > 1e-300 && exact < 1e300; ++k) {
      const double error = std::abs(methods[k].second(p, rows, i) / exact - 1);
      worst[k] = std::max(worst[k], error < 1 ? error : 1);
    }
    if (i + 1 < rows.size() && rows.text(i + 1, "family") == rows.text(i, "family")) continue;
    std::printf("\n| `%s` |", rows.text(i, "family").c_str());
    for (double& error : worst) {
      error < 1 ? std::printf(" %.0e |", error) : std::printf(" ≥ 1 |");
      error = 0;
    }
  }
  std::printf("\n\n");
}

template <double (*Kummer)(double, double)>
double with_kummer(const problem& p, const table& rows, Eigen::Index i) try {
  return bench::by_kummer<Kummer>(p.rho, p.log_smooth()(0), p.alpha * rows.number(i, "slope"), p.from, p.to);
} catch (const std::exception&) {
  return 0;
}

}  // namespace

int main() try {
  gsl_set_error_handler_off();
  const method quadrature{"jointhaz, quadrature", [](const problem& p, auto&&...) {
                            return jh::cumulative_hazard(p.by_quadrature(), p.from, p.to);
                          }};
  const method quadpack{"GSL qaws, qag", [](const problem& p, auto&&...) {
                          return bench::quadpack{p.rho}(p.by_quadrature(), p.from, p.to);
                        }};
  const method panel{"15-point panel", [](const problem& p, auto&&...) {
                       return bench::scalar_panel(p.rho, p.log_smooth(), p.from, p.to);
                     }};
  const method closed{"jointhaz, closed form", [](const problem& p, const table& rows, Eigen::Index i) {
                        const jh::linear_marker line{rows.number(i, "intercept"), rows.number(i, "slope")};
                        return jh::cumulative_hazard(
                            jh::current_value_hazard{jh::weibull{p.lambda, p.rho}, line, p.alpha}, p.from, p.to);
                      }};
  print_table("linear", {closed,
                         quadrature,
                         {"Boost ₁F₁", &with_kummer<bench::boost_kummer>},
                         {"GSL ₁F₁", &with_kummer<bench::gsl_kummer>},
                         quadpack,
                         panel});
  print_table("curved", {quadrature, quadpack, panel});
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
