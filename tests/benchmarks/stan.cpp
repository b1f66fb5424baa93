// Stan Math's reverse mode through a fixed 15-point panel, as rstanarm differentiates a joint model.

// Stan's headers configure Eigen, so they come first.
#include <stan/math/rev/core.hpp>
#include <stan/math/rev/scal.hpp>

#include <vector>

#include "peers.hpp"

namespace bench {
namespace {

using stan::math::var;

/// The nodes' logarithms are data, as they are in rstanarm.
double reverse_gradient(const population& p, const Eigen::ArrayXd& log_time) {
  const var log_lambda = p.baseline.log_lambda();
  const var rho = p.setting.rho;
  const var association = alpha;
  const var level = log_lambda + log(rho);
  const var power = rho - 1;
  var total = 0;
  for (Index i = 0; i < log_time.size(); ++i) {
    const double time = nth(p.seen, i).time();
    const var own_level = level + var{p.eta[i]} + association * var{p.intercept[i]};
    const var rate = association * var{p.slope[i]};
    for (std::size_t j = 0; j < 15; ++j) {
      total -= time * panel_rule.weights[j] *
               exp(own_level + power * (log_time[i] + panel_rule.log_nodes[j]) + rate * (time * panel_rule.nodes[j]));
    }
    if (nth(p.seen, i).kind() == jh::censoring::none) total += own_level + power * log_time[i] + rate * time;
  }
  total.grad();
  const double result = association.adj();
  stan::math::recover_memory();
  return result;
}

void add_all() {
  for (const Index size : {cohort_sizes[0], cohort_sizes[1]}) {
    cell("gradient, linear", size, "Stan Math through the panel", [size] {
      const population p{{}, size};
      const Eigen::ArrayXd log_time = vectorised_panel{p.seen}.time().head(size).log();
      return workload{[p, log_time] { return reverse_gradient(p, log_time); }, size};
    });
  }
}

const bool registered = (add_all(), true);

}  // namespace
}  // namespace bench
