// Fits with several markers and causes: of the PBC trial, and of large simulated studies.

#include <cmath>
#include <jointhaz/jointhaz.hpp>
#include <string>
#include <vector>

#include "harness.hpp"
#include "pbc.hpp"
#include "synthetic_trial.hpp"

namespace bench {
namespace {

namespace jh = jointhaz;

/// `exact` is the maximum of an independent implementation of the likelihood.
void add_pbc(const std::string& model, const std::vector<std::string>& markers, bool transplant_competes,
             double exact) {
  cell("fit, " + model, 312, ours, [=] {
    const jh::subjects people = transplant_competes ? pbc::subjects_by_cause() : pbc::subjects({"drug", "age"});
    const auto run = [people, measured = pbc::markers(markers)] {
      return jh::fit_joint_model(people, measured).log_likelihood();
    };
    return workload{run, 312, std::abs(run() - exact)};
  });
}

void add_scale(const synthetic_trial::dimensions& size, bool low_rank = false) {
  const std::string row = jh::detail::concatenate("scale: ", size.markers, ", ", size.causes, ", ", size.covariates,
                                                  ", ", low_rank ? "low rank" : "unstructured");
  cell(row, size.subjects, ours, [=] {
    jh::joint_model model;
    if (low_rank) model.covariance = jh::covariance_structure::low_rank(synthetic_trial::rank);
    return workload{[model, study = synthetic_trial{size}.simulate(1)] {
                      return jh::fit_joint_model(study.subjects, study.visits, model).log_likelihood();
                    },
                    1};
  });
}

void add_several() {
  const std::vector<std::string> three{"bilirubin", "albumin", "prothrombin"};
  add_pbc("three markers", three, false, 1514.36821356);
  add_pbc("five markers", {"bilirubin", "albumin", "prothrombin", "ast", "platelets"}, false, 682.545758932);
  add_pbc("one marker, two causes", {"bilirubin"}, true, -2010.63476444);
  add_pbc("three markers, two causes", three, true, 1399.40123635);

  for (const int markers : {1, 3, 6, 12}) add_scale({.subjects = 3000, .markers = markers});
  for (const int causes : {2, 4, 8}) add_scale({.subjects = 3000, .markers = 1, .causes = causes});
  add_scale({.subjects = 3000, .markers = 3, .causes = 2});
  for (const int covariates : {100, 300}) add_scale({.subjects = 3000, .markers = 1, .covariates = covariates});
  add_scale({.subjects = 5000, .markers = 20}, true);
  for (const int markers : {1, 3}) add_scale({.subjects = cohort_sizes.back(), .markers = markers});
}

const bool several_added = (add_several(), true);

}  // namespace
}  // namespace bench
