# Dynamic predictions, and simulated studies.

predict.joint_model <- function(object, subjects = NULL, visits = NULL, times = NULL, landmark = NULL, window = NULL,
                                type = c("survival", "risk", "marker", "response", "events", "state"), cause = NULL,
                                marker = NULL, state = NULL, level = 0.95, threads = 1, ...) {
  refuse_dots(...)
  type <- match.arg(type)
  if (is.null(times) == is.null(window)) fail("give either times or window")
  takes <- switch(type, survival = "", risk = , events = "cause", marker = , response = "marker", state = "state")
  for (name in setdiff(names(c(cause = cause[1], marker = marker[1], state = state[1])), takes)) {
    fail("a prediction of the type ", type, " takes no ", name)
  }
  of <- switch(takes, cause = chosen_cause(object, cause), marker = chosen_marker(object, marker)$name,
               state = one_of(state, unique(c(object$subjects$from, object$subjects$to)), "state"))
  study <- study_at(object, subjects, visits, landmark)
  if (is.null(window)) times <- numbers(times, "times") else window <- numbers(window, "window")
  task <- list(subjects = study$subjects, visits = study$visits, times = times, window = window, type = type, of = of,
               level = number(level, "level"), threads = whole(threads, "threads"))
  band <- if (inherits(object, "joint_posterior")) {
    do.call(engine, c(list(C_predict_posterior, posterior = live_posterior(object)), task))
  } else {
    do.call(with_estimates, c(list(C_predict, object), task))
  }
  each <- length(times %||% window)
  landmark <- rep(unname(study$landmark), each = each)
  result <- data.frame(id = rep(study$id, each = each), landmark = landmark, time = times %||% (landmark + window),
                       lapply(band, function(x) c(t(x))))
  names(result)[1] <- object$design$id %||% "id"
  result
}

predict.joint_posterior <- predict.joint_model

simulate.joint_model <- function(object, nsim = 1, seed = NULL, visit_times = NULL, follow_up = NULL, dropout_rate = 0,
                                 ...) {
  refuse_dots(...)
  if (length(readable(object)$visits$covariates) > 0) {
    fail("a model cannot be simulated if it takes columns from the visits: ", listed(names(object$visits$covariates)))
  }
  follow_up <- number(follow_up %||% max(object$subjects$time), "follow_up")
  if (length(object$design$markers) > 0) {
    most <- max(table(object$visits$id))
    visit_times <- numbers(visit_times %||% seq(get_risk_origin(object), max(object$visits$time), length.out = most),
                           "visit_times")
  }
  seeds <- (as.double(seed_of(seed)) + simulation_stride * (seq_len(whole(nsim, "nsim")) - 1)) %% .Machine$integer.max
  lapply(seeds, function(one) {
    simulated_frames(object, with_estimates(C_simulate, object, subjects = object$subjects, visit_times = visit_times,
                                            follow_up = follow_up, dropout_rate = number(dropout_rate, "dropout_rate"),
                                            seed = one))
  })
}

simulation_stride <- 1000003 # Between the seeds of one call's studies, so that calls with nearby seeds share none.

simulated_frames <- function(object, study) {
  design <- object$design
  id <- object$subjects$id
  people <- object$data$subjects[!duplicated(id), , drop = FALSE]
  ids <- stats::setNames(list(if (is.null(design$id)) unique(id) else people[[design$id]]), design$id %||% "id")
  is_fixed <- function(name) !changes_within(object$data$subjects[[name]], id)
  covariates <- people[Filter(is_fixed, intersect(design$of_subjects, setdiff(names(people), design$id)))]

  rows <- study$outcomes
  outcome <- if (rows$has_episodes) list(.start = rows$start, .stop = rows$stop) else list(.time = rows$stop)
  if (!rows$has_episodes && get_risk_origin(object) > 0) outcome$.entry <- get_risk_origin(object)
  if (length(rows$states) > 0) {
    outcome$.istate <- rows$states[rows$state + 1]
    rows$causes <- substring(rows$causes, regexpr("->", rows$causes, fixed = TRUE) + 2)
  }
  endings <- c("censored", rows$causes)
  outcome$.status <- if (identical(rows$causes, "")) rows$cause else factor(rows$cause, seq_along(endings) - 1, endings)
  frame <- function(...) data.frame(..., row.names = NULL, check.names = FALSE)
  result <- list(subjects = frame(lapply(ids, `[`, rows$subject), outcome, covariates[rows$subject, , drop = FALSE]))
  if (length(design$markers) > 0) {
    values <- stats::setNames(study$markers, vapply(design$markers, function(marker) deparse1(marker$response), ""))
    result$visits <- frame(lapply(ids, `[`, study$subject), stats::setNames(list(study$time), design$time), values)
  }
  c(result, list(random_effects = `dimnames<-`(study$effects, list(unique(id), object$effect_names))))
}
