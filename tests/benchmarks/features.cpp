// Whole tasks beyond the plain fit, on a real study and on ten copies of it; and what a second thread gains.

#include <algorithm>
#include <cmath>
#include <jointhaz/jointhaz.hpp>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "harness.hpp"
#include "pbc.hpp"
#include "synthetic_trial.hpp"

namespace bench {
namespace {

namespace jh = jointhaz;

constexpr Index pbc_size = 312;
constexpr Index cgd_size = 128;

/// A table some times over, with new ids in each copy.
class copies {
 public:
  copies(const std::string& name, Index times) : rows_{pbc::read(name)}, times_{times} {}

  [[nodiscard]] Eigen::ArrayXd operator[](const std::string& name) const {
    constexpr double beyond_ids = 1000;
    Eigen::ArrayXd column = rows_[name].replicate(times_, 1);
    for (Index k = 1; k < times_ && name == "id"; ++k) column.tail((times_ - k) * rows_.size()) += beyond_ids;
    return column;
  }

 private:
  table rows_;
  Index times_;
};

struct trial {
  explicit trial(Index times) : people{"pbc_subjects", times}, labs{"pbc_labs", times} {}

  [[nodiscard]] jh::subjects deaths() const {
    return {people["id"], people["years"], people["death"], {people["drug"], people["age"]}, {"drug", "age"}};
  }

  [[nodiscard]] jh::subjects by_cause() const {
    return jh::subjects::by_cause(people["id"], people["years"], people["death"] + 2 * people["transplant"],
                                  {"death", "transplant"}, {people["drug"], people["age"]}, {"drug", "age"});
  }

  /// The first so many of three, on the log scale.
  [[nodiscard]] jh::visits markers(std::size_t count) const {
    std::vector<std::string> names{"bilirubin", "albumin", "prothrombin"};
    names.resize(count);
    std::vector<Eigen::ArrayXd> values(count);
    for (std::size_t k = 0; k < count; ++k) values[k] = labs[names[k]].log();
    return {labs["id"], labs["year"], values, names};
  }

  copies people;
  copies labs;
};

/// prepare(copies) returns the work to time.
template <class Prepare>
void add_task(const std::string& row, Index size, Prepare prepare) {
  for (const Index times : {1, 10})
    cell(row, size * times, ours, [=] { return workload{prepare(times), size * times}; });
}

auto fitting(const jh::subjects& people, const jh::visits& measured, const jh::joint_model& model) {
  return [=] { return jh::fit_joint_model(people, measured, model).log_likelihood(); };
}

void add_models() {
  add_task("fit, a Gaussian and a binary marker", pbc_size, [](Index times) {
    const trial pbc{times};
    const jh::visits markers{pbc.labs["id"],
                             pbc.labs["year"],
                             {pbc.labs["bilirubin"].log(), pbc.labs["hepatomegaly"]},
                             {"bilirubin", "hepatomegaly"}};
    const jh::marker_model binary{
        .name = "hepatomegaly", .random = jh::polynomial_basis(0), .family = jh::marker_family::bernoulli()};
    return fitting(pbc.deaths(), markers, {.markers = {{.name = "bilirubin"}, binary}});
  });
  add_task("fit, penalised baseline", pbc_size, [](Index times) {
    const trial pbc{times};
    return fitting(pbc.deaths(), pbc.markers(1), {.event = {.baseline = jh::baseline_family::penalised_spline()}});
  });
  add_task("fit, log-normal with no marker", pbc_size, [](Index times) {
    return fitting(trial{times}.deaths(), {},
                   {.event = {.baseline = jh::baseline_family::log_normal()}, .has_markers = false});
  });
  add_task("fit, strata and robust errors with no marker", pbc_size, [](Index times) {
    return [people = trial{times}.deaths()] {
      return jh::fit_joint_model(people, {.covariates = {"age"}, .strata = "drug"}).robust().covariance()(0, 0);
    };
  });
  add_task("fit, recurrent events with a frailty", cgd_size, [](Index times) {
    const copies cgd{"cgd_episodes", times};
    const auto children = jh::subjects::episodes(cgd["id"], cgd["start"], cgd["stop"], cgd["infection"],
                                                 {cgd["interferon"], cgd["age"]}, {"interferon", "age"});
    return fitting(children, {}, {.event = {.frailty = true}, .has_markers = false});
  });
}

/// The work is scaled to 1,000 effective draws of the worst parameter, by the lesser of its bulk and tail sizes.
void add_posterior(const std::string& row, std::size_t markers) {
  cell(row, pbc_size, ours, [=] {
    const trial pbc{1};
    const auto run = [people = pbc.deaths(), measured = pbc.markers(markers)] {
      double least = std::numeric_limits<double>::infinity();
      for (const jh::posterior_summary& one : jh::sample_posterior(people, measured).summary())
        least = std::min({least, one.bulk_ess, one.tail_ess});
      return least;
    };
    return workload{run, std::lround(pbc_size * run() / 1000)};
  });
}

/// Of the trial's second patient, from year 2 to four horizons.
void add_incidence(const std::string& row, std::size_t markers) {
  cell(row, 1, ours, [=] {
    const trial pbc{1};
    const jh::landmark_study then = jh::at_landmark(pbc.by_cause(), pbc.markers(markers), 2.0);
    const jh::subjects patient = then.subjects.subset(std::vector<Index>{0});
    return workload{
        [fit = jh::fit_joint_model(pbc.by_cause(), pbc.markers(markers)), patient, seen = then.visits.of(patient)] {
          return jh::predict_incidence_band(fit, patient, seen, {3, 5, 8, 10}, "death").lower(0, 0);
        },
        1};
  });
}

/// Uniform risks of an event by time 1, exponential times, and censoring that is uniform up to 3.
workload scoring(Index count) {
  std::mt19937_64 engine{1};
  std::uniform_real_distribution<double> uniform;
  Eigen::ArrayXd risk(count);
  Eigen::ArrayXd time(count);
  Eigen::ArrayXd event(count);
  for (Index i = 0; i < count; ++i) {
    risk[i] = uniform(engine);
    const double when = std::log1p(-uniform(engine)) / std::log1p(-risk[i]);
    time[i] = std::min(when, 3 * uniform(engine));
    event[i] = time[i] == when ? 1 : 0;
  }
  const jh::subjects outcomes{Eigen::ArrayXd::LinSpaced(count, 1, static_cast<double>(count)), time, event};
  return {[=] { return jh::score_predictions(risk, outcomes, 0, 1).auc.estimate; }, count};
}

void add_validation() {
  for (const Index count : {1000, 1'000'000}) cell("score given risks", count, ours, [=] { return scoring(count); });
  add_task("AUC from a fit", pbc_size, [](Index times) {
    const trial pbc{times};
    return [people = pbc.deaths(), seen = pbc.markers(1), fit = jh::fit_joint_model(pbc.deaths(), pbc.markers(1))] {
      return jh::score_predictions(fit, people, seen, 2, 5).auc.estimate;
    };
  });
  add_task("Aalen-Johansen curves", pbc_size, [](Index times) {
    return [people = trial{times}.by_cause()] {
      return jh::aalen_johansen(people, {2, 5, 10}, "death", {.by = "drug"}).lower(0, 0);
    };
  });
  add_task("save and load a model", pbc_size, [](Index times) {
    const trial pbc{times};
    return [fit = jh::fit_joint_model(pbc.deaths(), pbc.markers(3))] {
      std::stringstream file;
      jh::save(fit, file);
      return jh::load_model(file).log_likelihood();
    };
  });
}

void add_threads() {
  for (const jh::threads team : {jh::threads{1}, jh::threads{2}}) {
    const std::string who = team.count == 1 ? ours : "two threads";
    cell("threads: a fit of 100,000 subjects and three markers", 100'000, who, [=] {
      return workload{
          [=, study = synthetic_trial{{.subjects = 100'000, .markers = 3}}.simulate(1)] {
            return jh::fit_joint_model(study.subjects, study.visits, {}, {.threads = team}).log_likelihood();
          },
          100'000};
    });
    cell("threads: ten folds of PBC with three markers", pbc_size, who, [=] {
      const trial pbc{1};
      return workload{
          [=, people = pbc.deaths(), seen = pbc.markers(3), fit = jh::fit_joint_model(pbc.deaths(), pbc.markers(3))] {
            return jh::cross_validate(fit, people, seen, {2}, {5}, {}, {.threads = team}).scores[0].auc.estimate;
          },
          pbc_size};
    });
    cell("threads: four chains on PBC", pbc_size, who, [=] {
      return workload{[=, people = pbc::subjects(), seen = pbc::visits()] {
                        return jh::sample_posterior(people, seen, {}, {.threads = team}).mean("alpha");
                      },
                      pbc_size};
    });
  }
}

void add_features() {
  add_models();
  add_posterior("1,000 effective draws, one marker", 1);
  add_posterior("1,000 effective draws, three markers", 3);
  add_incidence("predict incidence with intervals, one marker", 1);
  add_incidence("predict incidence with intervals, three markers", 3);
  add_validation();
  add_threads();
}

const bool features_added = (add_features(), true);

}  // namespace
}  // namespace bench
