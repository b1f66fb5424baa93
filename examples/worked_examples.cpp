// One subject at a time: the examples of docs/model.md.

#include <iomanip>
#include <iostream>
#include <jointhaz/conditional.hpp>

namespace jh = jointhaz;

namespace {

void show(const char* name, double value) { std::cout << "  " << std::left << std::setw(44) << name << value << '\n'; }

}  // namespace

int main() try {
  std::cout << std::fixed << std::setprecision(4);

  std::cout << "A constant marker of 1.5; lambda 0.02, rho 2, alpha 0.4; day 3\n";
  const jh::current_value_hazard flat{jh::weibull{0.02, 2}, jh::constant_marker{1.5}, 0.4};
  show("cumulative hazard", jh::cumulative_hazard(flat, 3));
  show("hazard, per day", jh::hazard(flat, 3));
  show("contribution of an event, per day", jh::contribution(flat, jh::event{3}));
  show("contribution of censoring", jh::contribution(flat, jh::right_censored{3}));

  std::cout << "\nA marker of 2 + 0.3 t; lambda 0.04, rho 2, alpha 0.5; year 2\n";
  const jh::weibull baseline{0.04, 2};
  const jh::current_value_hazard rising{baseline, jh::linear_marker{2, 0.3}, 0.5};
  show("cumulative hazard", jh::cumulative_hazard(rising, 2));
  show("survival", jh::survival(rising, 2));
  show("density, per year", jh::density(rising, 2));
  show("median time to the event", jh::quantile(rising, 0.5));
  show("wrong survival, from the last marker alone",
       jh::survival(jh::current_value_hazard{baseline, jh::constant_marker{2.6}, 0.5}, 2));

  std::cout << "\nA marker of 2 + sin t by quadrature; lambda 0.04, rho 0.5, alpha 0.5; year 2\n";
  const jh::function_marker wave{[](double t) { return 2 + std::sin(t); }};
  const auto result = jh::integrate_hazard(jh::current_value_hazard{jh::weibull{0.04, 0.5}, wave, 0.5}, 0, 2);
  show("cumulative hazard", result.value());
  std::cout << "  error below " << std::scientific << std::setprecision(0) << result.error() << ", from "
            << result.evaluations << " evaluations\n\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
