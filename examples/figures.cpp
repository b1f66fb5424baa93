// Prints the numbers behind the manual's pictures, as named data blocks for gnuplot. docs/figures/draw plots them.

#include <iostream>
#include <jointhaz/jointhaz.hpp>

#include "pbc.hpp"

namespace jh = jointhaz;

namespace {

template <class... Columns>
void print_block(const std::string& name, const Columns&... columns) {
  std::cout << '$' << name << " << END\n";
  for (Eigen::Index i = 0; i < std::min({columns.size()...}); ++i) ((std::cout << columns(i) << ' '), ...) << '\n';
  std::cout << "END\n";
}

void print_band(const std::string& name, const Eigen::ArrayXd& times, const jh::prediction_band& band) {
  print_block(name, times, band.estimate, band.lower, band.upper);
}

std::vector<Eigen::Index> visits_until(const jh::visits& all, const std::string& id, double landmark) {
  std::vector<Eigen::Index> rows;
  for (Eigen::Index i = 0; i < all.size(); ++i) {
    if (all.id(i) == id && all.times()[i] <= landmark) rows.push_back(i);
  }
  return rows;
}

void print_patient(const std::string& id) {
  const jh::visits all = pbc::visits();
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects(), all);
  const Eigen::MatrixXd covariates = fit.data().covariates().row(fit.data().row_of(std::stoi(id)));
  for (const int landmark : {1, 4, 8}) {
    const std::vector<Eigen::Index> seen = visits_until(all, id, landmark);
    const jh::subjects patient{std::array{id}, std::array{landmark}, std::array{0}, covariates, {"drug"}};
    const jh::visits so_far{std::vector(seen.size(), id), all.times()(seen), all.values()(seen)};
    const Eigen::ArrayXd past = Eigen::ArrayXd::LinSpaced(61, 0, 14);
    const Eigen::ArrayXd future = Eigen::ArrayXd::LinSpaced(61, landmark, 14);
    print_block("visits" + std::to_string(landmark), so_far.times(), so_far.values());
    print_band("marker" + std::to_string(landmark), past, jh::predict_marker(fit, patient, so_far, past));
    print_band("survival" + std::to_string(landmark), future, jh::predict_survival_band(fit, patient, so_far, future));
  }
}

void print_competing_risks(const std::string& id, double landmark, double horizon) {
  const jh::visits all = pbc::markers();
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects_by_cause(), all);
  const std::vector<Eigen::Index> seen = visits_until(all, id, landmark);
  std::vector<Eigen::ArrayXd> values;
  values.reserve(all.names().size());
  for (const std::string& marker : all.names()) values.emplace_back(all.values(marker)(seen));
  const Eigen::MatrixXd covariates = fit.data().covariates().row(fit.data().row_of(std::stoi(id)));
  const jh::subjects patient{std::array{id}, std::array{landmark}, std::array{0}, covariates,
                             fit.data().covariate_names()};
  const jh::visits so_far{std::vector(seen.size(), id), all.times()(seen), values, all.names()};

  std::cout << "patient = " << id << "\npatient_landmark = " << landmark << "\npatient_horizon = " << horizon << '\n';
  const Eigen::ArrayXd times = Eigen::ArrayXd::LinSpaced(41, 0, horizon);
  for (const std::string& marker : all.names()) {
    print_block(marker + "_seen", so_far.times(), so_far.values(marker));
    print_band(marker, times, jh::predict_marker(fit, patient, so_far, times, marker));
  }
  const Eigen::ArrayXd future = Eigen::ArrayXd::LinSpaced(41, landmark, horizon);
  for (const std::string& cause : fit.data().cause_names()) {
    print_band(cause, future, jh::predict_incidence_band(fit, patient, so_far, future, cause));
  }
}

void print_pitfall() {
  const jh::weibull baseline{0.04, 2};
  const Eigen::ArrayXd times = Eigen::ArrayXd::LinSpaced(81, 0, 4);
  for (const auto& [name, slope] : {std::pair{"rising", 1.0}, {"falling", -1.0}}) {
    const jh::linear_marker line{2, slope};
    const auto right = [&](double t) { return jh::survival(jh::current_value_hazard{baseline, line, 0.8}, t); };
    const auto wrong = [&](double t) {
      return jh::survival(jh::current_value_hazard{baseline, jh::constant_marker{line.value(t)}, 0.8}, t);
    };
    print_block(name, times, times.unaryExpr(right), times.unaryExpr(wrong));
  }
}

void print_validation() {
  const jh::subjects people = pbc::subjects({"drug", "age"});
  const Eigen::ArrayXd landmarks = Eigen::ArrayXd::LinSpaced(7, 0, 6);
  for (const auto& [name, seen] : {std::pair{std::string{"one"}, pbc::visits()}, {"three", pbc::markers()}}) {
    const jh::joint_fit fit = jh::fit_joint_model(people, seen);
    const jh::roc_points roc = jh::roc_curve(fit, people, seen, 2, 5);
    print_block("roc_" + name, roc.specificity, roc.sensitivity);
    const jh::calibration_result found = jh::calibration(fit, people, seen, 2, 5, {}, {.groups = 5});
    for (const auto& [part, points] : {std::pair{"groups_", found.groups}, {"curve_", found.curve}})
      print_block(part + name, points.predicted, points.observed, points.lower, points.upper);
    std::cout << "$auc_" << name << " << END\n";
    for (const jh::prediction_scores& at : jh::score_grid(fit, people, seen, landmarks, jh::after_landmark({3})))
      std::cout << at.landmark << ' ' << at.auc.estimate << ' ' << at.auc.lower << ' ' << at.auc.upper << '\n';
    std::cout << "END\n";
  }
}

}  // namespace

int main() try {
  print_patient("2");
  print_competing_risks("5", 4, 8);
  print_pitfall();
  print_validation();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
