# Reads a Surv object. An outcome has a `time`, an `upper` bound on the event's time, and a `cause`, which is 0 for
# censoring. Start-stop rows also have a `start`, and transitions `from` and `to`.

read_outcome <- function(design, subjects, entry = subject_column(design, "entry", subjects)) {
  label <- get_label(design$response)
  # Surv() only warns of a status or an interval that it cannot read, and makes it NA.
  y <- withCallingHandlers(evaluate_in(design$response, subjects, design$scope, "subjects"), warning = function(w) {
    fail(label, ": ", conditionMessage(w), ". For competing causes, give the status as a factor")
  })
  if (!inherits(y, "Surv") || nrow(y) != nrow(subjects)) {
    fail("the response must be a Surv object with a row for each of subjects, got ", label)
  }
  type <- attr(y, "type")
  causes <- attr(y, "states")
  y <- unname(unclass(y))
  status <- y[, ncol(y)]
  has_start <- type %in% c("counting", "mcounting")
  time <- y[, 1 + has_start]
  outcome <- list(time = time, upper = ifelse(status > 0, time, Inf), cause = status, causes = causes,
                  start = if (has_start) y[, 1], entry = entry)
  if (type %in% c("left", "interval")) {
    is_left <- status == if (type == "left") 0 else 2
    outcome$upper <- ifelse(is_left, time, if (type == "left") time else ifelse(status == 3, y[, 2], outcome$upper))
    outcome$time <- ifelse(is_left, outcome$entry %||% 0, time)
    outcome$cause <- ifelse(is.na(status), NA, as.double(is.finite(outcome$upper)))
  }
  from <- subject_column(design, "istate", subjects)
  if (is.null(from)) outcome else with_states(outcome, from)
}

# Surv() drops the units of each difftime without converting it.
require_same_time_units <- function(design, subjects) {
  if (call_name(design$response) != "Surv") return(invisible())
  values <- lapply(as.list(design$response)[-1], try_evaluate, create_frame(subjects, design$scope))
  time_units <- unique(unlist(lapply(Filter(function(value) inherits(value, "difftime"), values), units)))
  if (length(time_units) > 1) {
    fail("the times of ", deparse1(design$response), " must have one unit, got ", paste(time_units, collapse = " and "))
  }
}

# `entry`, `weights` and `istate` may give a column by its name as text, or as in subjects$column.
resolve_column_name <- function(expression, subjects, scope) {
  value <- try_evaluate(expression, create_frame(subjects, scope))
  if (is.character(value) && length(value) == 1 && value %in% names(subjects)) return(as.name(value))
  name <- if (call_name(expression) == "$") as.character(expression[[3]])
  if (!is.null(name) && !is.null(value) && identical(value, subjects[[name]])) as.name(name) else expression
}

# The value of `entry`, `weights` or `istate` in each row.
subject_column <- function(design, argument, subjects) {
  expression <- design[[argument]]
  if (is.null(expression)) return(NULL)
  if (!is_frozen(expression)) expression <- resolve_column_name(expression, subjects, design$scope)
  x <- mask_missing_codes(evaluate_in(expression, subjects, design$scope, "subjects"))
  if (is.null(x)) return(NULL)
  if (!length(x) %in% c(1, nrow(subjects))) fail(argument, " must be a column of subjects, got ", length(x), " values")
  if (argument != "istate" && !is.numeric(x)) fail(argument, " must be numeric, got ", class(x)[1])
  rep_len(if (argument == "istate") as.character(x) else as.double(x), nrow(subjects))
}

# Each transition that occurs is a cause.
with_states <- function(outcome, from) {
  if (is.null(outcome$start) || is.null(outcome$causes)) fail("istate needs Surv(start, stop, state), with a factor")
  to <- ifelse(outcome$cause > 0, c(NA, outcome$causes)[outcome$cause + 1], from)
  for (row in which(outcome$cause > 0 & from == to)) {
    fail("row ", row, " of subjects enters the state that it is in, ", to[row])
  }
  moves <- ifelse(from == to, NA, paste0(from, "->", to))
  causes <- sort(unique(moves))
  cause <- ifelse(is.na(outcome$cause), NA, match(moves, causes, 0))
  utils::modifyList(outcome, list(from = from, to = to, causes = causes, cause = cause))
}

row_fields <- c("time", "upper", "cause", "start", "entry", "from", "to")

outcome_rows <- function(outcome, rows) {
  fields <- intersect(row_fields, names(outcome))
  outcome[fields] <- lapply(outcome[fields], function(x) x[rows])
  outcome
}

# Each row as it stood at its subject's landmark. Rows that start from then on have to be dropped first.
cut_at <- function(outcome, landmark) {
  is_open <- outcome$time > landmark
  outcome$time[is_open] <- landmark[is_open]
  outcome$cause[is_open] <- 0
  if (!is.null(outcome$to)) outcome$to[is_open] <- outcome$from[is_open]
  outcome
}
