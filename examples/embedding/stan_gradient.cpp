// Reverse-mode derivatives with stan::math::var, through the closed form and through quadrature.

// Stan's headers configure Eigen, so they come first.
#include <stan/math/rev/core.hpp>
#include <stan/math/rev/scal.hpp>

#include <cmath>
#include <iostream>
#include <jointhaz/conditional.hpp>

namespace jh = jointhaz;
using stan::math::var;

namespace {

template <class T, class Marker>
T log_density(const std::array<T, 3>& x, const Marker& marker) {
  const jh::current_value_hazard model{jh::weibull{x[0], x[1]}, marker, x[2]};
  return jh::log_contribution(model, jh::delayed_entry{0.1, jh::event{2.0}});
}

/// Prints the gradient in (lambda, rho, alpha), and returns whether it agrees with central differences.
template <class Marker>
bool show(const char* title, const std::array<double, 3>& at, const Marker& marker) {
  const std::array<var, 3> x{at[0], at[1], at[2]};
  log_density(x, marker).grad();
  bool agrees = true;
  std::cout << title;
  for (std::size_t k = 0; k < 3; ++k) {
    std::array up = at;
    std::array down = at;
    up[k] += 1e-6;
    down[k] -= 1e-6;
    agrees = agrees && std::abs(x[k].adj() - (log_density(up, marker) - log_density(down, marker)) / 2e-6) < 1e-7;
    std::cout << ' ' << x[k].adj();
  }
  std::cout << '\n';
  stan::math::recover_memory();
  return agrees;
}

/// With h = exp(b sin(60 t)), dH(2)/db is the integral of the wave, although at b = 0 the hazard does not show it.
bool show_small_coefficient(double at) {
  const var b = at;
  const jh::function_marker marker{[&b](double t) -> var { return 1 + b * std::sin(60 * t); }};
  jh::cumulative_hazard(jh::current_value_hazard{jh::weibull{std::exp(-1.0), 1}, marker, 1}, 2).grad();
  const double derivative = b.adj();
  std::cout << "a coefficient of " << at << ": " << derivative << '\n';
  stan::math::recover_memory();
  return std::abs(derivative - (1 - std::cos(120.0)) / 60) < 1e-10;
}

}  // namespace

int main() try {
  const bool straight = show("closed form:", {0.04, 0.7, 0.5}, jh::linear_marker{2.0, 0.3});
  const bool wavy = show("quadrature, at rho = 1 and alpha = 0:", {0.4, 1, 0},
                         jh::function_marker{[](double t) { return std::sin(60 * t); }});
  return straight && wavy && show_small_coefficient(0) && show_small_coefficient(1e-12) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
