# Fits that version 0.2.0 saved give the results that they gave then.
source("saved/results.R", local = TRUE)
saved <- readRDS("saved/version_0.2.0.rds")

# That version did not keep the variables of a formula's environment.
predict_penalised <- function() predict(saved$fits$penalised, new_subjects, new_visits, landmark = 3, times = 8)
refused(predict_penalised(), "I(age > age_threshold) cannot be evaluated in new data")
assign("age_threshold", 70, globalenv())
refused(predict_penalised(), "has changed since the fit")
assign("age_threshold", 50, globalenv())

for (name in names(get_results)) {
  actual <- get_results[[name]](saved$fits[[name]])
  for (result in names(actual)) {
    cat(name, result, "\n")
    # A posterior is sampled again, and another compiler's rounding may change its 200 draws. Their mean then has a
    # Monte Carlo error of about 0.01.
    near(actual[[result]], saved$results[[name]][[result]], if (result == "resampled") 0.04 else 1e-4)
  }
}
rm("age_threshold", envir = globalenv())

# They counted survival from 0.
old_fit <- saved$fits$delayed_entry
refit <- function(...) update(old_fit, subjects = old_fit$data$subjects, visits = old_fit$data$visits, ...,
                              markers = log(bili) ~ year + (1 | id))
near(logLik(refit(risk_origin = 0)), logLik(old_fit), 1e-6)
stopifnot(abs(logLik(refit()) - logLik(old_fit)) > 1e-3)
