# The results that each saved fit must reproduce. create.R records them, and cases/saved_fits.R compares them.

new_subjects <- data.frame(id = c("A", "B"), age = c(45, 60), sex = c("f", "m"), site = "Rochester, MN")
new_visits <- data.frame(id = c("A", "A", "B"), year = c(1, 2, 1), bili = c(1.4, 2.8, 0.9), grade = c("1", "4", "2"))

get_marker_results <- function(fit) {
  list(summary = summary(fit)$coefficients[, 1:4],
       new = predict(fit, new_subjects, new_visits, landmark = 3, times = 8)[4:6],
       fitted = predict(fit, landmark = 9, times = 12)[4:6],
       scores = score_predictions(fit, 3, 8)$estimate,
       residuals = residuals(fit),
       effects = ranef(fit))
}

get_results <- list(
  delayed_entry = function(fit) {
    c(get_marker_results(fit), list(no_history = predict(fit, new_subjects, times = 8)[-1],
                                    simulated = simulate(fit, seed = 1)[[1]]$subjects$.time,
                                    cross_validated = score_predictions(fit, 3, 8, folds = 3, seed = 1)$estimate,
                                    profile = confint(fit, "alpha", method = "profile")))
  },
  penalised = get_marker_results,
  ordinal = get_marker_results,
  multi_state = function(fit) {
    list(state = predict(fit, data.frame(id = 1, sex = "F"), times = 60, type = "state", state = "dead")[4:6],
         fitted = predict(fit, landmark = 200, times = 250)[4:6],
         simulated = simulate(fit, seed = 1)[[1]]$subjects$.stop,
         residuals = residuals(fit))
  },
  posterior = function(fit) {
    list(draws = coef(fit), resampled = predict(fit, new_subjects, new_visits, landmark = 3, times = 8)$estimate)
  }
)
