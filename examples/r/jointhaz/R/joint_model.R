# From formulas and data frames to a fit.

joint_model <- function(event, markers = NULL, subjects, visits = NULL, time = NULL, family = NULL, links = "value",
                        baseline = "weibull", covariance = "unstructured", correlated_errors = FALSE, frailty = FALSE,
                        clock = "calendar", id = NULL, entry = NULL, istate = NULL, weights = NULL, robust = FALSE,
                        na.action = na.omit, accept_boundary = FALSE, allow_extrapolation = FALSE,
                        max_iterations = 500, threads = 1, risk_origin = NULL) {
  options <- list(robust = flag(robust, "robust"), accept_boundary = flag(accept_boundary, "accept_boundary"),
                  allow_extrapolation = flag(allow_extrapolation, "allow_extrapolation"),
                  max_iterations = whole(max_iterations, "max_iterations"), threads = whole(threads, "threads"))
  missing_codes <- c(if (is.data.frame(subjects)) find_missing_codes(subjects),
                     if (is.data.frame(visits)) find_missing_codes(visits))
  subjects <- read_data_frame(subjects, "subjects")
  if (nrow(subjects) == 0) fail("subjects has no rows")
  if (length(markers) > 0) {
    visits <- read_data_frame(visits, "visits")
    one_of(time, names(visits), "time")
  } else {
    if (!is.null(visits) || !is.null(family) || !missing(links)) {
      fail("visits, family and links need a marker's formula")
    }
    links <- NULL
  }
  design <- list(time = time, id = id, entry = substitute(entry), istate = substitute(istate),
                 weights = substitute(weights), columns = c(names(subjects), names(visits)),
                 missing_codes = missing_codes)
  design <- add_markers(design, markers, family, visits)
  design <- add_events(design, event, subjects,
                       list(links = links, baseline = baseline, frailty = frailty, clock = clock))
  design <- with_needs(design)
  study <- complete_study(design, share_columns(design, subjects, visits), match.fun(na.action))

  model <- list(markers = unname(lapply(study$design$markers, `[[`, "model")),
                events = lapply(study$design$events, `[[`, "model"),
                correlated_errors = flag(correlated_errors, "correlated_errors"),
                risk_origin = number(risk_origin %||% min(study$subjects$entry %||% 0), "risk_origin"))
  if (is.numeric(covariance)) {
    model$rank <- whole(covariance, "the rank in covariance")
  } else {
    model$covariance <- one_of(covariance, c("unstructured", "independent_markers", "diagonal"), "covariance")
  }
  new_fit(c(study, list(frozen_design = freeze_design(study$design, study$data), call = match.call(),
                        visit_names = rownames(visits), model = model, options = options,
                        risk_origin = model$risk_origin)))
}

# A fit saved by version 0.2.0 has none, and counted survival from 0.
get_risk_origin <- function(object) object$model$risk_origin %||% 0

add_markers <- function(design, markers, family, visits) {
  formulas <- marker_formulas(markers)
  if (is.character(family) && length(family) > 1) family <- as.list(family)
  design$markers <- Map(function(formula, label, family) {
    marker <- parse_marker(formula, design$time, design$columns)
    marker$label <- label
    marker$name <- if (is.list(markers)) label else ""
    with_family(marker, family, visits)
  }, formulas, names(formulas), for_each(family, names(formulas), "family", NULL))
  ids <- unique(c(design[["id"]], unlist(lapply(design$markers, `[[`, "id"))))
  if (length(ids) > 1 || !(is.null(ids) || is.character(ids))) fail("id must name one column, got ", shown(ids))
  design["id"] <- list(ids)
  design
}

# `choices` has the arguments that may differ by cause.
add_events <- function(design, event, subjects, choices) {
  formulas <- if (inherits(event, "formula")) list(event) else event
  if (!is.list(formulas) || !all(vapply(formulas, inherits, NA, "formula"))) {
    fail("event must be a formula, or a list with one for each cause")
  }
  with_response <- formulas[lengths(formulas) == 3]
  if (length(unique(lapply(with_response, `[[`, 2))) != 1) fail("event needs one Surv() response, for all its causes")
  design$response <- with_response[[1]][[2]]
  design$scope <- formula_scope(with_response[[1]])
  require_same_time_units(design, subjects)
  outcome <- read_outcome(design, subjects)
  if (!is.null(outcome$start) && is.null(design$id)) {
    fail("Surv(start, stop, event) needs id, to tell whose each row is")
  }
  causes <- outcome$causes %||% ""
  formulas <- for_each(event, causes, "event", NULL)
  for (cause in causes[vapply(formulas, is.null, NA)]) fail("event has no formula for the cause ", cause)
  defaults <- list(links = if (length(design$markers) > 0) "value", baseline = "weibull", frailty = FALSE,
                   clock = "calendar")
  choices <- Map(for_each, choices, list(causes), names(choices), defaults)
  design$events <- lapply(seq_along(causes), function(k) {
    c(parse_event(formulas[[k]], choices$links[[k]], design$time, design$columns),
      list(name = causes[k], baseline = choices$baseline[[k]], frailty = choices$frailty[[k]],
           clock = choices$clock[[k]]))
  })
  clusters <- unique(unlist(lapply(design$events, `[[`, "clusters")))
  if (length(clusters) > 1) fail("there can be one cluster(), got ", label_of(clusters))
  design$cluster <- clusters[[1]]
  design
}

# Notes which columns the formulas need for each subject, and which for each visit.
with_needs <- function(design) {
  used <- function(products) {
    names <- unlist(lapply(products, function(one) lapply(one$variables, all.vars)))
    setdiff(intersect(names, design$columns), design$time)
  }
  means <- unlist(lapply(design$markers, `[[`, "products"), FALSE)
  hazards <- unlist(lapply(design$events, function(event) {
    c(lapply(event$links$products, function(link) list(variables = part_of(link, c("covariate", "strata")))),
      event$products, list(list(variables = c(event$strata, event$clusters))))
  }), FALSE)
  offsets <- lapply(design$markers, function(marker) list(variables = marker$offsets))
  design$in_means <- used(means[!has_kind(means, "visit")])
  design$of_subjects <- union(design$in_means, used(hazards))
  design$of_visits <- used(c(means[has_kind(means, "visit")], offsets))
  design
}

# Knots and levels come from the data.
resolve <- function(design, data) {
  outcome <- read_outcome(design, data$subjects)
  design$markers <- lapply(design$markers, resolve_marker, data$subjects, data$visits, design$time)
  design$events <- lapply(design$events, function(event) {
    at <- ((outcome$time + outcome$upper) / 2)[which(outcome$cause == match(event$name, outcome$causes %||% ""))]
    resolve_event(event, design$markers, data$subjects, design$time, at)
  })
  weights <- subject_column(design, "weights", data$subjects)
  clusters <- if (!is.null(design$cluster)) format_ids(eval(design$cluster, data$subjects, design$scope))
  list(design = design, data = data, subjects = subject_rows(design, data$subjects, outcome, weights, clusters),
       visits = visit_table(design, data$visits))
}

complete_study <- function(design, data, na.action) {
  if (!identical(na.action, stats::na.omit) && !identical(na.action, stats::na.fail)) {
    fail("na.action must be na.omit or na.fail")
  }
  study <- resolve(design, data)
  id <- study$subjects$id
  lacking <- missing_in(study$subjects)
  omitted <- list(subjects = unique(id[!is.na(lacking)]), visits = rownames(data$visits)[study$visits$incomplete])
  reasons <- c(
    if (length(omitted$subjects) > 0) {
      paste0(length(omitted$subjects), " subjects lack ", listed(unique(stats::na.omit(lacking))), " (ids ",
             listed(omitted$subjects), ")")
    },
    if (length(omitted$visits) > 0) {
      paste0(length(omitted$visits), " visits lack a time or a covariate (rows ", listed(omitted$visits), ")")
    }
  )
  if (length(reasons) > 0) {
    if (identical(na.action, stats::na.fail) || all(id %in% omitted$subjects)) fail(paste(reasons, collapse = ", and "))
    warning(paste(reasons, collapse = ", and "), ". They are left out", call. = FALSE)
    data$subjects <- data$subjects[!id %in% omitted$subjects, , drop = FALSE]
    if (!is.null(data$visits)) {
      owner <- ids_in(design, data$visits, "visits")
      is_kept <- !owner %in% omitted$subjects & !rownames(data$visits) %in% omitted$visits
      data$visits <- data$visits[is_kept, , drop = FALSE]
    }
    study <- resolve(design, data)
  }
  study$subjects <- subject_table(study$subjects)
  c(study, list(omitted = omitted))
}

has_robust_errors <- function(object) object$options$robust || !is.null(object$design$cluster)

fit_pointer <- function(object, start = NULL) {
  engine(C_fit, subjects = object$subjects, visits = object$visits, model = object$model, options = object$options,
         saved = start)
}

new_fit <- function(object) {
  object$cache <- new.env(parent = emptyenv())
  object$cache$fit <- fit_pointer(object)
  object <- c(object, engine(C_describe, fit = object$cache$fit))
  if (is.null(object$saved)) {
    warning(object$message, call. = FALSE)
  } else {
    names(object$coefficients) <- object$names
    dimnames(object$vcov) <- list(object$names, object$names)
    dimnames(object$D) <- list(object$effect_names, object$effect_names)
  }
  structure(object, class = "joint_model")
}

readable <- function(object) {
  if (!inherits(object, "joint_model")) fail("expected a fit from joint_model(), got ", class(object)[1])
  if (is.null(object$saved)) fail("the fit has no estimates: ", object$message)
  object
}

# For a routine that needs only the estimates. After readRDS() it reads the saved text.
with_estimates <- function(routine, object, ...) {
  engine(routine, fit = readable(object)$cache$fit, saved = object$saved, ...)
}

# The fit with its data. After readRDS() it is fitted once more: from its estimates, unless the result would then
# depend on where the search began.
live_fit <- function(object) {
  if (!engine(C_has_pointer, fit = readable(object)$cache$fit)) {
    object$cache$fit <- fit_pointer(object, if (object$converged && !object$penalised) object$saved)
  }
  object$cache$fit
}
