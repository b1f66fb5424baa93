// Maximum likelihood with Ceres, whose Jets differentiate the contributions: bilirubin carried forward from each
// visit, as a time-varying covariate in a Weibull model.

#include <ceres/ceres.h>

#include <iostream>
#include <jointhaz/conditional.hpp>
#include <map>
#include <vector>

#include "table.hpp"

namespace jh = jointhaz;

struct negative_log_likelihood {
  std::vector<jh::step_marker<>> markers;
  std::vector<jh::observation<>> seen;

  /// x is (log lambda, log rho, alpha), as doubles or as Jets.
  template <class T>
  bool operator()(const T* x, T* cost) const {
    using std::exp;
    const auto baseline = jh::weibull<T>::from_log_lambda(x[0], exp(x[1]));
    *cost = T{0};
    for (std::size_t i = 0; i < seen.size(); ++i) {
      *cost -= jh::log_contribution(jh::current_value_hazard{baseline, markers[i], x[2]}, seen[i]);
    }
    return true;
  }
};

int main() try {
  const table people{JOINTHAZ_EXAMPLE_DATA "/pbc_subjects.csv"};
  const table visits{JOINTHAZ_EXAMPLE_DATA "/pbc_visits.csv"};
  std::map<std::string, std::pair<std::vector<double>, std::vector<double>>> history;
  for (Eigen::Index i = 0; i < visits.size(); ++i) {
    history[visits.text(i, "id")].first.push_back(visits.number(i, "year"));
    history[visits.text(i, "id")].second.push_back(std::log(visits.number(i, "bilirubin")));
  }
  negative_log_likelihood cost;
  for (Eigen::Index i = 0; i < people.size(); ++i) {
    const auto& [years, values] = history.at(people.text(i, "id"));
    cost.markers.emplace_back(years, values);
    cost.seen.emplace_back(people.number(i, "years"), people.number(i, "death"));
  }

  std::array x{-3.0, 0.0, 0.0};
  const ceres::GradientProblem problem{
      new ceres::AutoDiffFirstOrderFunction<negative_log_likelihood, 3>{new negative_log_likelihood{cost}}};
  ceres::GradientProblemSolver::Options options;
  options.logging_type = ceres::SILENT;
  options.function_tolerance = 1e-14;
  ceres::GradientProblemSolver::Summary summary;
  ceres::Solve(options, problem, x.data(), &summary);
  std::cout << "log lambda " << x[0] << ", log rho " << x[1] << ", alpha " << x[2] << ", log-likelihood "
            << -summary.final_cost << '\n';

  // A step either way in any parameter must be worse, judged without derivatives.
  for (std::size_t k = 0; k < 6; ++k) {
    std::array moved = x;
    moved.at(k / 2) += k % 2 == 0 ? 1e-3 : -1e-3;
    double there = 0;
    if (!cost(moved.data(), &there) || there <= summary.final_cost) return 1;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
