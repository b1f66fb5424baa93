// Simulates and refits studies, and reports the bias of each estimate and the coverage of its interval.
// Usage: coverage [STUDIES]          one marker and one cause, at two Weibull shapes
//        coverage several [STUDIES]  three markers and two causes
//        coverage curve [STUDIES]    a nonlinear tumour size, of whose fits 1% may fail to converge
// It takes 1000 studies by default, on all cores. It fails if a fit does not converge or a coverage is implausible.

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <jointhaz/jointhaz.hpp>
#include <mutex>
#include <string>
#include <string_view>

#include "curves.hpp"
#include "parallel.hpp"
#include "synthetic_trial.hpp"

namespace jh = jointhaz;

namespace {

/// How often chance alone may fail a run.
constexpr double false_alarm = 0.01;

void show_progress(int done, int studies) {
  constexpr int width = 40;
  const int filled = width * done / studies;
  if (done > 1 && filled == width * (done - 1) / studies) return;
  std::cerr << "\r[" << std::left << std::setw(width) << std::string(static_cast<std::size_t>(filled), '#') << "] "
            << done << " of " << studies << (done == studies ? "\n" : "");
}

/// Whether a 95% interval could cover so often, by an exact two-sided binomial test at this level.
bool is_plausible(double covered, int studies, double level) {
  const boost::math::binomial chance{static_cast<double>(studies), 0.95};
  const double as_few = cdf(chance, covered);
  const double as_many = 1 - as_few + pdf(chance, covered);
  return 2 * std::min(as_few, as_many) >= level;
}

/// The parameters' intervals share `level` equally, by Bonferroni's inequality.
bool has_coverage(const jh::joint_model& model, const jh::joint_parameters& truth, const jh::study_design& design,
                  int studies, double level, int allowed_failures = 0) {
  const auto parameters = std::ssize(truth.named);
  Eigen::ArrayXXd errors = Eigen::ArrayXXd::Zero(parameters, studies);
  Eigen::ArrayXXd covers = errors;
  std::mutex progress;
  int done = 0;
  int converged = studies;
  on_all_cores(studies, [&](int study) {
    const jh::simulated_study data = jh::simulate_study(model, truth, design, static_cast<std::uint64_t>(study));
    const jh::joint_fit fit = jh::fit_joint_model(data.subjects, data.visits, model);
    const std::scoped_lock lock{progress};
    show_progress(++done, studies);
    if (!fit.converged()) {
      std::cerr << "\nThe study with seed " << study << ": " << fit.message() << '\n';
      if (--converged < studies - allowed_failures) throw std::runtime_error{"too few fits converged"};
      return;
    }
    for (Eigen::Index k = 0; const auto& [name, value] : truth.named) {
      const jh::interval_estimate interval = fit.interval(name);
      errors(k, study) = interval.estimate - value;
      covers(k++, study) = interval.lower <= value && value <= interval.upper ? 1 : 0;
    }
  });

  std::cout << converged << " of " << studies << " fits converged\n"
            << "  parameter                            truth      bias      RMSE  coverage\n"
            << std::fixed;
  bool all_plausible = true;
  for (Eigen::Index k = 0; const auto& [name, value] : truth.named) {
    const bool plausible = is_plausible(covers.row(k).sum(), converged, level / static_cast<double>(parameters));
    all_plausible = all_plausible && plausible;
    std::cout << "  " << std::left << std::setw(32) << name << std::right << std::setprecision(4) << std::setw(10)
              << value << std::setw(10) << errors.row(k).sum() / converged << std::setw(10)
              << std::sqrt(errors.row(k).square().sum() / converged) << std::setprecision(1) << std::setw(9)
              << 100 * covers.row(k).sum() / converged << (plausible ? "%\n" : "%  implausible\n");
    ++k;
  }
  return all_plausible;
}

bool study_shape(double rho, int studies, double level) {
  // lambda gives each shape the same baseline risk by year 5.
  const jh::joint_parameters truth{.named = {{"log_lambda", std::log(0.2) - rho * std::log(5.0)},
                                             {"log_rho", std::log(rho)},
                                             {"gamma[treated]", -0.4},
                                             {"alpha", 0.8},
                                             {"beta[intercept]", 0.5},
                                             {"beta[time]", 0.2},
                                             {"sigma", 0.35},
                                             {"var[intercept]", 1.0},
                                             {"cov[intercept,time]", 0.07},
                                             {"var[time]", 0.04}}};
  const jh::study_design design{.size = 500,
                                .visit_times = {0, 0.5, 1, 2, 3, 4, 5, 6, 7},
                                .follow_up = 8,
                                .dropout_rate = 0.05,
                                .visit_jitter = 0.1,
                                .covariates = Eigen::VectorXd{Eigen::VectorXd::LinSpaced(500, 0, 1).array().round()},
                                .covariate_names = {"treated"}};
  std::cout << "500 subjects, one marker, rho = " << rho << '\n' << std::flush;
  return has_coverage({}, truth, design, studies, level);
}

bool study_one_marker(int studies) {
  const bool falling = study_shape(0.5, studies, false_alarm / 2);
  const bool rising = study_shape(1.5, studies, false_alarm / 2);
  return falling && rising;
}

bool study_several(int studies) {
  const synthetic_trial trial{{.subjects = 600, .markers = 3, .causes = 2}};
  std::cout << trial.design.size << " subjects, three markers, two causes\n" << std::flush;
  return has_coverage(trial.model, trial.truth, trial.design, studies, false_alarm);
}

bool study_curve(int studies) {
  const curve_trial trial = tumour_trial(400);
  std::cout << trial.design.size << " subjects, Stein and Fojo's curve\n" << std::flush;
  return has_coverage(trial.model, trial.truth, trial.design, studies, false_alarm, studies / 100);
}

}  // namespace

int main(int count, char** arguments) try {
  const std::string_view mode = count > 1 ? arguments[1] : "";
  const auto study = mode == "several" ? study_several : mode == "curve" ? study_curve : study_one_marker;
  const int studies = count > (study == study_one_marker ? 1 : 2) ? std::atoi(arguments[count - 1]) : 1000;
  if (studies < 1)
    throw std::invalid_argument{"usage: coverage [several | curve] [STUDIES], with a positive whole number of studies"};
  return study(studies) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
