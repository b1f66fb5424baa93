# From data frames to the lists of columns that src/glue/tables.hpp reads.

differs <- function(a, b) {
  is_quantity <- function(x) is.numeric(x) || inherits(x, "difftime")
  if (is_quantity(a) && is_quantity(b)) a != b else format_ids(a) != format_ids(b)
}

changes_within <- function(x, id) any(differs(x, x[match(id, id)]), na.rm = TRUE)

# Gives each table the other's columns that the formulas need there. A subject's covariate may be given in the visits,
# if it does not change.
share_columns <- function(design, subjects, visits) {
  id <- ids_in(design, subjects, "subjects")
  if (is.null(visits)) return(list(subjects = subjects))
  owner <- ids_in(design, visits, "visits")
  for (unknown in setdiff(owner, id)) fail(design$id, " ", unknown, " of the visits is not among the subjects")
  for (name in intersect(design$of_subjects, names(visits))) {
    x <- visits[[name]]
    if (!name %in% names(subjects)) {
      subjects[[name]] <- x[!is.na(x)][match(id, owner[!is.na(x)])]
    } else if (!name %in% design$in_means || changes_within(subjects[[name]], id)) {
      next
    }
    for (row in which(differs(x, subjects[[name]][match(owner, id)]))) {
      fail(name, " has several values for ", design$id, " ", owner[row], ". ",
           "If it describes a measurement, write visit(", name, ") in the marker's formula. ",
           "If it describes the subject, keep it in subjects only, with start-stop rows if it changes")
    }
  }
  for (name in setdiff(intersect(design$of_visits, names(subjects)), names(visits))) {
    if (changes_within(subjects[[name]], id)) fail(name, " changes between a subject's rows, so visits needs its own")
    visits[[name]] <- subjects[[name]][match(owner, id)]
  }
  list(subjects = subjects, visits = visits)
}

terms_of <- function(design, are_of_visits) {
  terms <- unlist(lapply(c(design$events, design$markers), `[[`, "terms"), FALSE)
  Filter(function(term) term$is_of_visit == are_of_visits, terms)
}

get_strata_variables <- function(event) unlist(lapply(event$strata, function(special) as.list(special)[-1]))

# Everything in these has an entry for each row of `subjects`.
subject_rows <- function(design, subjects, outcome, weights = NULL, clusters = NULL) {
  strata <- list()
  for (event in design$events[lengths(lapply(design$events, `[[`, "strata")) > 0]) {
    variables <- event$frozen_strata %||% get_strata_variables(event)
    values <- lapply(variables, evaluate_in, subjects, event$scope, "subjects")
    # The scope has stratum() as it was at the fit, so a saved fit keeps its labels.
    strata[[event$model$strata]] <- as.character(do.call(event$scope$strata, values))
  }
  c(outcome, list(id = ids_in(design, subjects, "subjects"), strata = strata,
                  covariates = term_columns(terms_of(design, FALSE), subjects, "subjects"), weights = weights,
                  clusters = clusters))
}

# Reduces to one entry for each subject what the library takes that way.
subject_table <- function(rows) {
  id <- rows$id
  is_first <- !duplicated(id)
  is_entry_given <- !is.null(rows$entry)
  for (field in c("entry", "weights", "clusters")) {
    if (is.null(rows[[field]]) || is.null(rows$start)) next
    if (changes_within(rows[[field]], id)) fail(field, " must be the same in all of a subject's rows")
    rows[[field]] <- rows[[field]][is_first]
  }
  if (!is.null(rows$start) && !is_entry_given) {
    by_start <- order(rows$start)
    rows$entry <- rows$start[by_start][match(id[is_first], id[by_start])]
    if (all(is_first) && is.null(rows$from)) rows$start <- NULL
  }
  if (all(rows$entry %in% 0)) rows$entry <- NULL
  rows$strata <- unname(Map(function(name, levels) {
    changes <- !is.null(rows$start) && changes_within(levels, id)
    list(name = name, changes = changes, levels = if (changes || is.null(rows$start)) levels else levels[is_first])
  }, names(rows$strata), rows$strata))
  rows
}

require_visit_times <- function(design, visits) {
  require_columns(visits, design$time, "visits")
  if (!is.numeric(visits[[design$time]])) fail(design$time, " must be numeric, got ", class(visits[[design$time]])[1])
}

# It leaves out the visits at which nothing was measured. `rows` has the places of the others.
visit_table <- function(design, visits) {
  if (length(design$markers) == 0 || NROW(visits) == 0) return(list())
  require_visit_times(design, visits)
  markers <- covariates <- list()
  is_incomplete <- is.na(visits[[design$time]])
  for (marker in design$markers) {
    measured <- measurements(marker, visits)
    own <- term_columns(Filter(function(term) term$is_of_visit, marker$terms), visits, "visits")
    for (x in c(own, measured$columns["offset"][!is.null(measured$columns$offset)])) {
      is_incomplete <- is_incomplete | (is.na(x) & !is.na(measured$y))
    }
    markers <- c(markers, stats::setNames(list(measured$y), marker$name))
    covariates[c(names(own), family_column(marker, names(measured$columns)))] <- c(own, measured$columns)
  }
  rows <- which(Reduce(`|`, lapply(markers, Negate(is.na))))
  list(id = ids_in(design, visits, "visits")[rows], time = as.double(visits[[design$time]][rows]), rows = rows,
       markers = lapply(markers, `[`, rows), covariates = lapply(covariates, `[`, rows),
       incomplete = rows[is_incomplete[rows]])
}

# For each row that lacks something, the name of one thing that it lacks.
missing_in <- function(rows) {
  columns <- c(rows[intersect(c("weights", "clusters", "entry"), names(rows))], rows$strata, rows$covariates,
               list("the outcome" = rows$time + rows$cause + (rows$start %||% 0), istate = rows$from))
  lacking <- rep(NA_character_, length(rows$id))
  for (name in names(columns)) lacking[is.na(columns[[name]])] <- name
  lacking
}
