// The marginal likelihood, fits, prediction and simulation; and how time grows with visits and knots.

#include <chrono>
#include <jointhaz/jointhaz.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "one_subject.hpp"
#include "pbc.hpp"

namespace bench {
namespace {

const jh::joint_fit& pbc_fit() {
  static const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects(), pbc::visits());
  return fit;
}

/// The default schedule gives about six visits a subject.
jh::study_design design_of(Index size, Index scheduled = 9) {
  jh::study_design design{size,
                          {0, 0.5, 1, 2, 3, 4, 6, 8, 10},
                          12,
                          0.05,
                          0.1,
                          0,
                          Eigen::VectorXd{Eigen::VectorXd::LinSpaced(size, 0, 1).array().round()},
                          {"drug"}};
  for (Index k = 9; k < scheduled; ++k) design.visit_times.push_back(nth(design.visit_times, k % 9) + 0.01);
  return design;
}

jh::simulated_study study_of(Index size, Index scheduled = 9) {
  return jh::simulate_study({}, pbc_fit().parameters(), design_of(size, scheduled), 1);
}

/// Thirty subjects may leave a richer model on a boundary or undetermined. Finding that out is timed as a fit, and the
/// cell fails if it takes longer than a limit.
double timed_fit(const jh::simulated_study& study, const jh::joint_model& model) {
  if (study.subjects.size() > 30) return jh::fit_joint_model(study.subjects, study.visits, model).log_likelihood();
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds{2};
  const auto has_time = [limit](const jh::fit_progress& /*now*/) { return std::chrono::steady_clock::now() < limit; };
  const jh::joint_fit fit = jh::fit_joint_model(study.subjects, study.visits, model, {.progress = has_time});
  if (!has_time({})) throw std::runtime_error{"it took over two seconds"};
  return fit.iterations();
}

void add_fit(const std::string& row, const jh::joint_model& model, double exact = 0) {
  cell(row, 312, ours, [=] {
    const auto run = [model, people = pbc::subjects(), measured = pbc::visits()] {
      return jh::fit_joint_model(people, measured, model).log_likelihood();
    };
    return workload{run, 312, exact == 0 ? -1 : std::abs(run() - exact)};
  });
  for (const Index size : cohort_sizes) {
    if (size > 3000 && row != "fit, default") continue;  // The others would take minutes each.
    cell(row, size, ours,
         [=] { return workload{[model, study = study_of(size)] { return timed_fit(study, model); }, size}; });
  }
}

void add_fits() {
  add_fit("fit, default", {}, -1919.2130767829997);
  add_fit("fit, value and slope", {.event = {.links = {jh::link::value, jh::link::slope}}}, -1914.5108248200222);
  add_fit("fit, area link", {.event = {.links = {jh::link::area}}});
  add_fit("fit, spline mean", {.marker = {.mean = jh::natural_spline_basis({0.0, 1.0, 4.0, 14.2})}});
  add_fit("fit, piecewise baseline", {.event = {.baseline = jh::baseline_family::piecewise_constant({2, 4, 6, 9})}});
  add_fit("fit, spline baseline", {.event = {.baseline = jh::baseline_family::spline({0.0, 3.0, 7.0, 14.4})}});
  cell("fit, three random effects", 312, ours, [] {
    return workload{[people = pbc::subjects(), measured = pbc::visits()] {
                      return jh::fit_joint_model(
                                 people, measured,
                                 {.marker = {.mean = jh::polynomial_basis(2), .random = jh::polynomial_basis(2)}})
                          .log_likelihood();
                    },
                    312};
  });
  for (const Index size : {Index{30}, Index{312}, Index{3000}, cohort_sizes.back()}) {
    cell("fit, no marker", size, ours, [size] {
      return workload{[people = size == 312 ? pbc::subjects() : study_of(size).subjects] {
                        return jh::fit_joint_model(people).log_likelihood();
                      },
                      size};
    });
  }
}

/// The usual way: 9 by 9 Gauss-Hermite nodes, each with a 15-point panel. Only the panels are timed.
void add_marginal_likelihood() {
  for (const std::string row : {"marginal likelihood", "marginal gradient"}) {
    for (const Index size : {Index{1}, cohort_sizes[0], cohort_sizes[1], cohort_sizes[2]}) {
      cell(row, size, ours, [size, with_gradient = row == "marginal gradient"] {
        const jh::simulated_study study = study_of(size);
        const jh::marginal_likelihood likelihood{study.subjects, study.visits};
        return workload{[=, theta = likelihood.to_vector(pbc_fit().parameters())] {
                          return with_gradient ? likelihood.log_likelihood_gradient(theta).log_likelihood
                                               : likelihood.log_likelihood(theta);
                        },
                        size};
      });
    }
    cell(row, 1, "81 scalar panels", [] {
      return one_by_one(100, [p = std::make_shared<population>(scenario{}, 100)](std::size_t i) {
        double sum = 0;
        for (int node = 0; node < 81; ++node) {
          sum += scalar_panel(
              p->setting.rho, [&](double t) { return 0.01 * node + nth(p->slope, i) * t; }, 0, p->seen[i].time());
        }
        return sum;
      });
    });
  }
}

/// Patients alive at year 2, with three visits each, at four horizons.
template <class Predict>
void add_prediction(const std::string& row, Predict predict) {
  for (const Index size : {Index{1}, cohort_sizes[0], cohort_sizes[1], cohort_sizes[2]}) {
    if (size > 3000 && row != "predict survival") continue;
    cell(row, size, ours, [=] {
      const population p{{}, size};
      const Eigen::ArrayXd id = Eigen::ArrayXd::LinSpaced(size, 1, static_cast<double>(size));
      const Eigen::ArrayXd year = Eigen::RowVector3d{0, 0.5, 1}.replicate(size, 1).reshaped();
      const jh::subjects people{id, 2 + 0 * id, 0 * id, 1 + 0 * id, {"drug"}};
      const jh::visits measured{id.replicate(3, 1), year, p.intercept.replicate(3, 1) + p.slope.replicate(3, 1) * year};
      return workload{[=, &fit = pbc_fit()] { return predict(fit, people, measured, std::array{3, 5, 8, 10}); }, size};
    });
  }
}

/// The library draws a whole study, and the peer no more than its event times.
void add_simulation() {
  single(
      "simulate a study", "toms748 on GSL 1F1", {},
      [](const population& p, std::size_t i) {
        return by_toms748([&](double t) { return kummer_hazard<gsl_kummer>(p, i, t); }, target(p, i), 48);
      },
      inversion_error(&line_model));
  for (const Index size : cohort_sizes) {
    cell("simulate a study", size, ours, [size] {
      return workload{[design = design_of(size), truth = pbc_fit().parameters()] {
                        return jh::simulate_study({}, truth, design, 1).random_effects(0, 0);
                      },
                      size};
    });
  }
}

void add_growth() {
  for (const int times : {1, 10}) {
    const std::string who = std::to_string(times) + "x";
    const auto fit = [](const jh::simulated_study& study) {
      return workload{[study] { return jh::fit_joint_model(study.subjects, study.visits).log_likelihood(); }, 1};
    };
    cell("growth: fit, subjects (3,000)", 3000, who, [=] { return fit(study_of(Index{3000} * times)); });
    cell("growth: fit, visits a subject (6)", 3000, who, [=] { return fit(study_of(3000, Index{9} * times)); });
    cell("growth: cohort gradient, knots (6)", 3000, who, [=] {
      const jh::basis<> spline = jh::bspline_basis(Eigen::ArrayXd::LinSpaced(Index{6} * times, 0, 12));
      const population p{{}, 3000, static_cast<Index>(spline.size())};
      const jh::current_value_hazard model{p.baseline, jh::basis_markers{spline, p.wiggles}, alpha};
      return workload{
          [model, data = jh::cohort{p.seen}] { return jh::log_likelihood_gradient(model, data).log_likelihood; }, 1};
    });
    cell("growth: fit, baseline pieces (4)", 3000, who, [=] {
      const Index pieces = Index{4} * times;
      const jh::joint_model model{.event = {.baseline = jh::baseline_family::piecewise_constant(
                                                Eigen::ArrayXd::LinSpaced(pieces + 1, 0, 12).segment(1, pieces - 1))}};
      return workload{[model, study = study_of(3000)] {
                        return jh::fit_joint_model(study.subjects, study.visits, model).log_likelihood();
                      },
                      1};
    });
  }
}

void add_joint() {
  add_marginal_likelihood();
  add_fits();
  add_prediction("predict survival", [](const auto&... arguments) { return jh::predict_survival(arguments...)(0, 0); });
  add_prediction("predict survival with intervals",
                 [](const auto&... arguments) { return jh::predict_survival_band(arguments...).lower(0, 0); });
  add_simulation();
  add_growth();
}

const bool joint_added = (add_joint(), true);

}  // namespace
}  // namespace bench
