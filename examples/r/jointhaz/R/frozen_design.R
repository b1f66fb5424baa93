# A design whose expressions are frozen at the fitted data. Every table of new data is read with one.

freeze_design <- function(design, data) {
  freeze <- function(expression, table, scope, ...) freeze_expression(expression, table, scope, design$id, ...)
  freeze_term <- function(term) {
    table <- if (term$is_of_visit) data$visits else data$subjects
    labels <- vapply(as.list(attr(term$terms, "variables"))[-1], deparse1, "")
    term$frozen <- Map(freeze, get_predvars(term), list(table), list(environment(term$terms)), labels)
    term$contrasts <- freeze_contrasts(term)
    term
  }
  design$markers <- lapply(design$markers, function(marker) {
    marker$response <- freeze(marker$response, data$visits, marker$scope)
    marker$offsets <- lapply(marker$offsets, freeze, data$visits, marker$scope)
    marker$terms <- lapply(marker$terms, freeze_term)
    marker
  })
  design$events <- lapply(design$events, function(event) {
    event$frozen_strata <- lapply(get_strata_variables(event), freeze, data$subjects, event$scope)
    event$terms <- lapply(event$terms, freeze_term)
    event
  })
  for (argument in c("entry", "istate", "weights")) {
    expression <- resolve_column_name(design[[argument]], data$subjects, design$scope)
    design[argument] <- list(if (!is.null(expression)) {
      freeze(expression, data$subjects, design$scope, paste(argument, "=", shown(expression)))
    })
  }
  design$response <- freeze(design$response, data$subjects, design$scope)
  design
}

# A contrast that is given by the name of a user-defined function becomes its matrix.
freeze_contrasts <- function(term) {
  contrasts <- term$contrasts
  for (name in intersect(names(Filter(is.character, contrasts)), names(term$levels))) {
    definition <- get0(contrasts[[name]], globalenv(), mode = "function")
    if (is_user_function(definition)) contrasts[[name]] <- definition(term$levels[[name]])
  }
  contrasts
}

# A fit saved by version 0.2.0 has no frozen design, so its expressions are frozen on use. Its environment may have
# changed since the fit, so they must reproduce the tables that were fitted.
get_frozen_design <- function(object) {
  if (!is.null(object$frozen_design)) return(object$frozen_design)
  design <- freeze_design(object$design, object$data)
  data <- lapply(object$data, mark_fitted_subset)
  reason <- "uses a variable or a function that has changed since the fit. Restore that, or fit the model again"
  require_unchanged <- function(actual, expected, labels = names(expected)) {
    for (label in labels[!as.logical(Map(are_values_equal, actual, expected))]) {
      fail(disable_frozen(list(label = label), reason)$error_message)
    }
  }
  fitted <- object$subjects
  rows <- subject_rows(design, data$subjects, list(start = fitted[["start"]]))
  require_unchanged(rows$covariates, fitted$covariates)
  get_levels <- function(table) lapply(table$strata, `[[`, "levels")
  require_unchanged(get_levels(subject_table(rows)), get_levels(fitted), names(rows$strata))
  for (marker in design$markers) {
    # The rows at which nothing was measured are compared too.
    expected <- object$visits$markers[[match(marker$label, names(design$markers))]]
    require_unchanged(list(measurements(marker, data$visits)$y),
                      list(expected[match(seq_len(nrow(data$visits)), object$visits$rows)]), marker$response$label)
  }
  require_unchanged(visit_table(design, data$visits)$covariates, object$visits$covariates)

  # Only some methods read these, so their errors are deferred.
  reproduces <- function(outcome, fields) {
    table <- tryCatch(subject_table(c(outcome, rows["id"])), error = function(error) NULL)
    !is.null(table) && all(mapply(are_values_equal, table[fields], fitted[fields]))
  }
  if (!reproduces(read_outcome(design, data$subjects, entry = NULL), c("upper", "cause", "from"))) {
    design$response <- disable_frozen(design$response, reason)
  }
  for (argument in Filter(function(argument) !is.null(design[[argument]]), c("entry", "weights"))) {
    get_outcome <- function() {
      stats::setNames(list(fitted[["start"]], subject_column(design, argument, data$subjects)), c("start", argument))
    }
    if (!reproduces(get_outcome(), argument)) design[[argument]] <- disable_frozen(design[[argument]], reason)
  }
  design
}

# Marks rows of the fit's own tables. An expression that cannot be frozen still has its fitted values for those.
mark_fitted_subset <- function(data) if (!is.null(data)) `attr<-`(data, "is_fitted_subset", TRUE)
