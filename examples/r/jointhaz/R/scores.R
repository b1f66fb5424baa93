# How well a fit's dynamic predictions discriminate, and how well they are calibrated.

score_columns <- c("estimate", "se", "lower", "upper", "p")

score_rows <- function(one) {
  values <- `colnames<-`(do.call(rbind, one$scores), score_columns)
  data.frame(one[c("landmark", "horizon", "at_risk", "cases")], score = names(one$scores), values, row.names = NULL)
}

score_predictions <- function(object, landmark, horizon = NULL, window = NULL, cause = NULL, subjects = NULL,
                              visits = NULL, folds = NULL, seed = NULL, level = 0.95, threads = 1) {
  if (is.null(horizon) == is.null(window)) fail("give either horizon or window")
  study <- whole_study(object, subjects, visits)
  grid <- with_estimates(C_scores, object, subjects = study$subjects, visits = study$visits,
                         landmark = numbers(landmark, "landmark"), cause = chosen_cause(object, cause),
                         times = if (is.null(window)) numbers(horizon, "horizon"),
                         window = if (is.null(horizon)) numbers(window, "window"),
                         folds = if (!is.null(folds)) whole(folds, "folds", 2),
                         seed = if (!is.null(folds)) seed_of(seed),
                         robust = has_robust_errors(object), level = number(level, "level"),
                         threads = whole(threads, "threads"))
  if (length(grid) == 0) fail("no horizon is after a landmark")
  result <- do.call(rbind, lapply(grid, score_rows))
  result[names(result) != "p"]
}

# What the routines for one landmark and one horizon take.
risks_in <- function(object, landmark, horizon, cause, subjects, visits) {
  study <- whole_study(object, subjects, visits)
  task <- list(subjects = study$subjects, landmark = number(landmark, "landmark"), horizon = number(horizon, "horizon"),
               cause = chosen_cause(object, cause), robust = has_robust_errors(object))
  c(task, list(risks = c(do.call(with_estimates, c(list(C_risks, object, visits = study$visits), task)))))
}

compare_predictions <- function(first, second, landmark, horizon, cause = NULL, subjects = NULL, visits = NULL,
                                level = 0.95) {
  one <- risks_in(first, landmark, horizon, cause, subjects, visits)
  other <- risks_in(second, landmark, horizon, cause, subjects, visits)
  outcome <- c("id", row_fields)
  if (!identical(unname(one$subjects[outcome]), unname(other$subjects[outcome]))) {
    fail("the two fits must have the same subjects, in the same order, and the same outcome")
  }
  score_rows(do.call(engine,
                     c(list(C_compare, first = one$risks, second = other$risks, level = number(level, "level")), one)))
}

roc_curve <- function(object, landmark, horizon, cause = NULL, subjects = NULL, visits = NULL) {
  as.data.frame(do.call(engine, c(list(C_roc_curve), risks_in(object, landmark, horizon, cause, subjects, visits))))
}

calibration <- function(object, landmark, horizon, cause = NULL, subjects = NULL, visits = NULL, groups = 10,
                        level = 0.95) {
  result <- do.call(engine, c(list(C_calibration, groups = whole(groups, "groups"), level = number(level, "level")),
                              risks_in(object, landmark, horizon, cause, subjects, visits)))
  list(groups = as.data.frame(result$groups), curve = as.data.frame(result$curve),
       regression = `colnames<-`(do.call(rbind, result[c("intercept", "slope")]), score_columns)[, 1:4])
}
