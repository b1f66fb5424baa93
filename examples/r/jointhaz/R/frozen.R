# A frozen expression gives each row of new data the value that it would have had in the fitted data.
#
# It has a `label`, the `column_names` that it reads, and either a `call` with its `scope` and some `reference` rows of
# the fitted data, or an `error_message` that says why it cannot be evaluated in new data.

row_tolerance <- 1e-10 # Relative to the largest value. poly() rounds differently once it is given its coefficients.
probe_count <- 6

freeze_expression <- function(expression, data, scope, id_column, label = deparse1(expression)) {
  column_names <- intersect(all.vars(expression), names(data))
  frozen <- structure(list(label = label, column_names = column_names, id_column = id_column),
                      class = "frozen_expression")
  columns <- as.list(data)[column_names]
  value <- try_evaluate(expression, create_frame(columns, scope))
  if (is.null(value)) return(disable_frozen(frozen, "needs a variable or a function that no longer exists"))
  if (NROW(value) == 1 && nrow(data) > 1) {
    return(replace(frozen, c("column_names", "constant"), list(character(), value)))
  }
  rows <- choose_probe_rows(c(columns, list(value)), nrow(data))
  is_column <- is.name(expression) && length(columns) == 1
  subject_count <- if (is.null(id_column)) nrow(data) else length(unique(data[[id_column]]))
  call <- if (is_column) expression else find_row_wise_call(expression, columns, scope, value, rows, subject_count)
  if (is.null(call)) {
    frozen$fitted <- list(value = value, row_names = attr(data, "row.names"))
    return(disable_frozen(frozen, row_dependence_message))
  }
  frozen$call <- call
  frozen$is_rewritten <- !identical(call, expression)
  frozen$column_names <- intersect(all.vars(call), column_names)
  frozen$reference <- list(columns = lapply(columns[frozen$column_names], select_rows, rows),
                           value = select_rows(value, rows))
  if (!is_column) frozen$scope <- snapshot_scope(call, scope, frozen$column_names)
  frozen
}

row_dependence_message <- paste("depends on other rows, or on a vector outside the data. Compute it as a column of the",
                                "data, and fit the model with that column")

disable_frozen <- function(frozen, reason) {
  frozen$error_message <- paste0(frozen$label, " cannot be evaluated in new data: it ", reason)
  frozen
}

# A user-defined function is rewritten only if it has to be, since that also removes its checks of its arguments.
find_row_wise_call <- function(expression, columns, scope, value, probe_rows, subject_count) {
  if (is_elementwise(expression, names(columns), scope)) return(rewrite_expression(expression, columns, scope, 0))
  for (call_depth in c(0, max_call_depth)) {
    call <- rewrite_expression(expression, columns, scope, call_depth, subject_count)
    if (is_row_wise(call, columns, scope, value, probe_rows)) return(call)
  }
  if (is_row_wise(expression, columns, scope, value, probe_rows)) expression
}

elementwise_functions <- c("(", "I", "+", "-", "*", "/", "^", "==", "!=", "<", "<=", ">", ">=", "!", "&", "|", "exp",
                           "log", "log2", "log10", "sqrt", "Surv")

# The commonest expressions need no probing, which would take about as long as a small fit.
is_elementwise <- function(expression, column_names, scope) {
  if (is.name(expression)) return(as.character(expression) %in% column_names)
  if (!is.call(expression)) return(length(expression) == 1)
  name <- call_name(expression)
  name %in% elementwise_functions &&
    identical(get0(name, scope, mode = "function"), get(name, topenv())) &&
    all(vapply(as.list(expression)[-1], is_elementwise, NA, column_names, scope))
}

# Evenly spaced rows, and for each column those of its extremes, its first distinct values and its first NA.
choose_probe_rows <- function(columns, row_count) {
  rows <- round(seq(1, row_count, length.out = probe_count))
  for (column in Filter(is.atomic, columns)) {
    values <- unclass(column)[seq_len(row_count)]
    rows <- c(rows, utils::head(which(!duplicated(values)), probe_count), which(is.na(values))[1],
              if (!is.character(values)) c(which.min(values), which.max(values)))
  }
  unique(rows[!is.na(rows)])
}

# Whether `call` gives each row its `expected` value in other company: in reverse order, among the odd or the even rows,
# and for `probe_rows` alone. A lone row is given twice, since poly(x, y) takes a single y for the degree.
is_row_wise <- function(call, columns, scope, expected, probe_rows) {
  expected <- as_comparable(expected)
  all_rows <- seq_len(nrow(expected))
  subsets <- c(list(rev(all_rows), all_rows[all_rows %% 2 == 1], all_rows[all_rows %% 2 == 0]), as.list(probe_rows))
  subsets <- lapply(subsets[lengths(subsets) > 0], function(rows) if (length(rows) == 1) c(rows, rows) else rows)
  evaluate_subset <- function(rows) {
    # ns() fails if every value is missing.
    value <- tryCatch(as_comparable(eval(call, lapply(columns, select_rows, rows), scope)),
                      error = function(error) matrix(NA, length(rows), ncol(expected)))
    if (identical(dim(value), c(length(rows), ncol(expected)))) value
  }
  values <- suppressMessages(suppressWarnings(lapply(subsets, evaluate_subset)))
  are_values_equal(do.call(rbind, values), expected[unlist(subsets), , drop = FALSE])
}

as_comparable <- function(value) {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  matrix(if (is.factor(value)) as.character(value) else unclass(value), NROW(value))
}

are_values_equal <- function(actual, expected) {
  if (length(actual) != length(expected) || any(is.na(actual) != is.na(expected))) return(FALSE)
  if (!is.numeric(actual) || !is.numeric(expected)) return(all(actual == expected, na.rm = TRUE))
  tolerance <- row_tolerance * max(abs(expected[is.finite(expected)]), 0)
  all(actual == expected | abs(actual - expected) <= tolerance, na.rm = TRUE)
}

is_frozen <- function(expression) inherits(expression, "frozen_expression")

get_label <- function(expression) if (is_frozen(expression)) expression$label else deparse1(expression)

# Evaluates an expression of a design in `data`. It is frozen, unless the design is being fitted.
evaluate_in <- function(expression, data, scope, table_name) {
  if (!is_frozen(expression)) return(eval(expression, data, scope))
  if (!is.null(expression$constant)) return(rep(expression$constant, nrow(data)))
  if (!is.null(expression$fitted) && isTRUE(attr(data, "is_fitted_subset"))) {
    return(select_rows(expression$fitted$value, match(attr(data, "row.names"), expression$fitted$row_names)))
  }
  if (!is.null(expression$error_message)) fail(expression$error_message)
  require_columns(data, expression$column_names, table_name)
  with_row_context(evaluate_frozen(expression, data), data, expression$id_column, table_name)
}

evaluate_frozen <- function(frozen, data) {
  reference <- frozen$reference
  columns <- Map(conform_column, as.list(data)[frozen$column_names], reference$columns, frozen$column_names)
  if (is.name(frozen$call)) return(columns[[1]])

  # The reference rows show a change in what no snapshot holds, such as an option, a file or an S3 method.
  rows <- seq_len(nrow(data))
  columns <- Map(append_rows, columns, reference$columns)
  value <- eval(frozen$call, columns, frozen$scope)
  if (!are_values_equal(as_comparable(value)[-rows, ], as_comparable(reference$value))) {
    fail(disable_frozen(frozen, "no longer gives the fitted rows their fitted values")$error_message)
  }
  # A dependence may show only in the new rows, as that of a function that imputes their missing values does.
  if (!is_row_wise(frozen$call, columns, frozen$scope, value, choose_probe_rows(columns, nrow(data)))) {
    fail(disable_frozen(frozen, row_dependence_message)$error_message)
  }
  value <- select_rows(value, rows)
  if (frozen$is_rewritten && !anyNA(reference$value)) require_values(frozen, value, data)
  value
}

# Frozen breaks or a frozen table give NA for a value that they do not cover. In a marker, that would pass for a visit
# at which nothing was measured.
require_values <- function(frozen, value, data) {
  inputs <- data[frozen$column_names]
  for (index in which(is.na(as_comparable(value)[, 1]) & stats::complete.cases(inputs))) {
    text <- vapply(inputs[index, , drop = FALSE], function(input) listed(format(input)), "")
    fail_at(index, frozen$label, " has no value for ", listed(paste(names(inputs), "=", text)))
  }
}
