# New data as the library's tables, for predictions and scores.

# Without `subjects`, these are the fit's own that are under observation at the landmark. Nothing that came after a
# subject's landmark is kept.
study_at <- function(object, subjects, visits, landmark) {
  design <- get_frozen_design(object)
  data <- if (is.null(subjects)) select_at_risk(object, visits, landmark) else read_new_data(object, subjects, visits)
  id <- ids_in(design, data$subjects, "subjects")
  ids <- unique(id)
  given_ids <- if (is.null(design$id)) ids else data$subjects[[design$id]][!duplicated(id)]
  has_rows <- !is.null(object$subjects$start) && has_columns(data$subjects, design$response)
  outcome <- if (has_rows) read_outcome(design, data$subjects)
  for (row in which(is.na(outcome$start + outcome$time))) fail(design$id, " ", id[row], " has a row without its times")
  owner <- if (!is.null(data$visits)) ids_in(design, data$visits, "visits")
  visit_times <- if (!is.null(data$visits)) as.double(data$visits[[design$time]])
  origin <- get_risk_origin(object)
  if (is.null(landmark)) {
    latest <- function(t, of) c(tapply(as.double(t[!is.na(t)]), factor(of[!is.na(t)], ids), max, default = origin))
    landmark <- if (has_rows) latest(outcome$time, id) else pmax(latest(visit_times, owner), origin)
  }
  if (!length(numbers(landmark, "landmark")) %in% c(1, length(ids))) {
    fail("landmark must be one number, or one for each subject")
  }
  landmark <- stats::setNames(rep_len(as.double(landmark), length(ids)), ids)

  if (has_rows) {
    rows <- find_known_rows(design, outcome, id, landmark)
    outcome <- cut_at(outcome_rows(outcome, rows), unname(landmark[id[rows]]))
    outcome$upper <- ifelse(outcome$cause > 0, outcome$time, Inf)
    outcome$entry <- find_prediction_entries(object, outcome, id[rows])
    data$subjects <- data$subjects[rows, , drop = FALSE]
  } else {
    outcome <- create_event_free_outcome(object, design, data$subjects, unname(landmark[id]))
  }
  if (!is.null(data$visits)) data$visits <- data$visits[!(visit_times > landmark[owner]) %in% TRUE, , drop = FALSE]
  list(subjects = subject_table(subject_rows(design, data$subjects, outcome)),
       visits = visit_table(design, data$visits), landmark = landmark, id = given_ids)
}

# A study with whole histories: the fit's own, or another with the same columns.
whole_study <- function(object, subjects, visits) {
  readable(object)
  if (is.null(subjects)) {
    require_no_visits(visits)
    return(object[c("subjects", "visits")])
  }
  design <- get_frozen_design(object)
  data <- share_columns(design, read_new_subjects(design, subjects),
                        if (length(design$markers) > 0) read_data_frame(visits, "visits", design$missing_codes))
  weights <- if (has_columns(data$subjects, design$weights)) subject_column(design, "weights", data$subjects)
  list(subjects = subject_table(subject_rows(design, data$subjects, read_outcome(design, data$subjects), weights)),
       visits = visit_table(design, data$visits))
}

require_no_visits <- function(visits) if (!is.null(visits)) fail("visits needs subjects, with a row for each id")

# Whether `data` has what an optional frozen expression reads. No table has what was a vector outside the data.
has_columns <- function(data, frozen) {
  !is.null(frozen$constant) || (length(frozen$column_names) > 0 && all(frozen$column_names %in% names(data))) ||
    (!is.null(frozen$fitted) && isTRUE(attr(data, "is_fitted_subset")))
}

select_at_risk <- function(object, visits, landmark) {
  require_no_visits(visits)
  if (is.null(landmark)) fail("a prediction for the fit's own subjects needs a landmark; or give subjects and visits")
  table <- object$subjects
  entry <- (table$entry %||% numeric(length(subject_ids(object))))[match(table$id, subject_ids(object))]
  is_at_risk <- table$time > number(landmark, "landmark") & (table$start %||% entry) <= landmark
  if (!any(is_at_risk)) fail("no subject is at risk at ", landmark)
  subjects <- object$data$subjects[table$id %in% table$id[is_at_risk], , drop = FALSE]
  list(subjects = mark_fitted_subset(subjects),
       visits = mark_fitted_subset(select_visits(object$design, object$data$visits, subjects)))
}

select_visits <- function(design, visits, subjects) {
  if (is.null(visits)) return(NULL)
  visits[ids_in(design, visits, "visits") %in% ids_in(design, subjects, "subjects"), , drop = FALSE]
}

read_new_subjects <- function(design, subjects) {
  subjects <- read_data_frame(subjects, "subjects", design$missing_codes)
  if (nrow(subjects) == 0) fail("subjects has no rows")
  subjects
}

read_new_data <- function(object, subjects, visits) {
  design <- object$design
  subjects <- read_new_subjects(design, subjects)
  if (!is.null(visits)) visits <- read_data_frame(visits, "visits", design$missing_codes)
  if (length(design$markers) == 0 || identical(nrow(visits), 0L)) return(list(subjects = subjects))
  if (is.null(visits)) return(add_fitted_visits(object, subjects))
  require_visit_times(design, visits)
  require_same_id_format(design, subjects, visits, "visits")
  visits <- select_visits(design, visits, subjects)
  if (nrow(visits) == 0) warning("no visit has the ", design$id, " of any of the subjects", call. = FALSE)
  share_columns(design, subjects, visits)
}

# Without `visits`, a subject of the fit has their fitted visits. An id alone does not prove who is meant, since new
# subjects are often numbered from 1. A fitted subject has the fitted outcome and covariates too, and a new one has no
# outcome and other covariates. Anything else is ambiguous.
add_fitted_visits <- function(object, subjects) {
  design <- object$design
  fitted <- object$data$subjects
  require_same_id_format(design, subjects, fitted, "the fitted data")
  id <- ids_in(design, subjects, "subjects")
  has_fitted_id <- id %in% c(ids_in(design, fitted, "subjects"), format_ids(object$omitted$subjects))
  if (!any(has_fitted_id)) return(list(subjects = subjects))
  covariates <- intersect(design$of_subjects, names(fitted))
  outcome <- intersect(all.vars(design$response), names(fitted))
  find_fitted_rows <- function(names) format_rows(subjects[names]) %in% format_rows(fitted[names])
  compared <- c(design$id, intersect(covariates, names(subjects)))
  has_outcome <- all(outcome %in% names(subjects))
  is_fitted <- if (has_outcome) find_fitted_rows(union(compared, outcome)) else logical(length(id))
  is_new <- !has_outcome & !id %in% id[find_fitted_rows(compared)]
  remedy <- ". Give visits: the subject's own, or data.frame() for none"
  for (ambiguous in id[has_fitted_id & !is_fitted & !is_new]) {
    require_columns(subjects, setdiff(covariates, c(all.vars(design$cluster), names(object$data$visits))), "subjects")
    fail(design$id, " ", ambiguous, " is an id of the fit's data, but this is not a fitted row with its ",
         listed(union(compared, outcome)), remedy)
  }
  if (!has_outcome) {
    warning(design$id, " ", listed(unique(id[has_fitted_id])), " has other covariates in the fit, so it is taken for ",
            "a new subject without visits", remedy, call. = FALSE)
    return(list(subjects = subjects))
  }
  share_columns(design, subjects, mark_fitted_subset(select_visits(design, object$data$visits, subjects)))
}

format_rows <- function(data) {
  text <- matrix(unlist(lapply(data, format_ids)), nrow(data))
  do.call(paste, c(asplit(text, 2), sep = "\r"))
}

# The rows that had begun by each subject's landmark, by subject. A first row that begins at the landmark is kept too.
find_known_rows <- function(design, outcome, id, landmark) {
  is_first <- outcome$start == stats::ave(outcome$start, id, FUN = min)
  is_known <- outcome$start < landmark[id] | (is_first & outcome$start == landmark[id])
  for (late in setdiff(id, id[is_known])) fail(design$id, " ", late, " has no row before the landmark")
  for (early in setdiff(id, id[is_known & outcome$time >= landmark[id]])) {
    fail("the rows of ", design$id, " ", early, " end before the landmark")
  }
  which(is_known)[order(match(id[is_known], names(landmark)))]
}

# As in the fit, a late first row is by default a delayed entry, and survival until then informs the random effects.
# That does not hold for a first row in a later state, where the subject's earlier course is unknown.
find_prediction_entries <- function(object, outcome, id) {
  first_rows <- order(outcome$start)[match(id, id[order(outcome$start)])]
  entry <- outcome$entry %||% outcome$start[first_rows]
  later_states <- object$subjects$to[object$subjects$cause > 0]
  if (length(object$initial_states) == 1) later_states <- setdiff(later_states, object$initial_states)
  replace(entry, outcome$from[first_rows] %in% later_states, 0)
}

# Subjects without start-stop rows have had no event, and so have been in their state since the risk origin.
create_event_free_outcome <- function(object, design, subjects, landmark) {
  id <- ids_in(design, subjects, "subjects")
  if (!is.null(object$subjects$start) && anyDuplicated(id)) {
    fail(design$id, " ", id[anyDuplicated(id)], " has several rows, so subjects needs the columns of ",
         design$response$label)
  }
  outcome <- list(time = landmark, upper = rep(Inf, length(landmark)))
  if (!has_columns(subjects, design$istate)) {
    if (length(object$initial_states) > 1) {
      fail("subjects needs the column for ", design$istate$label,
           ", since the fitted subjects start in several states: ", listed(object$initial_states))
    }
    return(outcome)
  }
  state <- subject_column(design, "istate", subjects)
  zeros <- numeric(length(landmark))
  c(outcome, list(start = pmin(get_risk_origin(object), landmark), cause = zeros, entry = zeros,
                  from = state, to = state))
}
