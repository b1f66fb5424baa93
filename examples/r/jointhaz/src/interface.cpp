// The routines that R calls. Each takes one named list.

#include <array>

#include "glue/posterior.hpp"
#include "glue/scores.hpp"

namespace {

/// An exception becomes an R error, and a Ctrl-C an R interrupt, once the C++ stack has unwound.
template <SEXP (*Routine)(const glue::fields&)>
SEXP guarded(SEXP arguments) {
  BEGIN_RCPP
  return Routine(arguments);
  END_RCPP
}

template <SEXP (*Routine)(const glue::fields&)>
R_CallMethodDef routine(const char* name) {
  return {name, reinterpret_cast<DL_FUNC>(reinterpret_cast<void (*)()>(&guarded<Routine>)), 1};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void R_init_jointhaz(DllInfo* library) {
  static const std::array routines{routine<glue::fit>("fit"),
                                   routine<glue::has_pointer>("has_pointer"),
                                   routine<glue::describe>("describe"),
                                   routine<glue::estimates>("estimates"),
                                   routine<glue::profile>("profile"),
                                   routine<glue::wald>("wald"),
                                   routine<glue::likelihood_ratio>("likelihood_ratio"),
                                   routine<glue::proportional_hazards>("proportional_hazards"),
                                   routine<glue::random_effects>("random_effects"),
                                   routine<glue::event_residuals>("event_residuals"),
                                   routine<glue::marker_residuals>("marker_residuals"),
                                   routine<glue::predict>("predict"),
                                   routine<glue::simulate>("simulate"),
                                   routine<glue::scores>("scores"),
                                   routine<glue::risks>("risks"),
                                   routine<glue::compare>("compare"),
                                   routine<glue::roc_curve>("roc_curve"),
                                   routine<glue::calibration>("calibration"),
                                   routine<glue::sample_posterior>("sample_posterior"),
                                   routine<glue::describe_posterior>("describe_posterior"),
                                   routine<glue::summarise_posterior>("summarise_posterior"),
                                   routine<glue::leave_one_out>("leave_one_out"),
                                   routine<glue::predict_posterior>("predict_posterior"),
                                   R_CallMethodDef{}};
  R_registerRoutines(library, nullptr, routines.data(), nullptr, nullptr);
  R_useDynamicSymbols(library, FALSE);
}
