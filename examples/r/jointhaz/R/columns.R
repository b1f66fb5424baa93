# Column types: user-missing values, and the conversion of a new column to the type of a fitted one.

# An error about one element. with_row_context() adds the row and the subject to its message.
fail_at <- function(index, ...) stop(errorCondition(paste0(...), index = index, class = "jointhaz_element_error"))

# Evaluates `code`, which reads columns of `data`. `id_column` may be NULL.
with_row_context <- function(code, data, id_column, table_name) {
  tryCatch(code, jointhaz_element_error = function(error) {
    id <- if (!is.null(id_column)) paste0(", ", id_column, " ", format_ids(data[[id_column]][error$index]))
    fail(conditionMessage(error), " (row ", rownames(data)[error$index], " of ", table_name, id, ")")
  })
}

# SPSS's user-missing codes, as haven stores them. They are read from the attributes, so haven need not be loaded.
get_missing_codes <- function(column) {
  codes <- list(values = attr(column, "na_values", exact = TRUE), range = attr(column, "na_range", exact = TRUE))
  if (any(lengths(codes) > 0)) codes
}

mask_missing_codes <- function(column, codes = get_missing_codes(column)) {
  if (is.null(codes)) return(column)
  values <- if (is.factor(column)) as.character(column) else as.vector(unclass(column))
  is_missing <- values %in% codes$values
  if (length(codes$range) == 2) {
    values <- suppressWarnings(as.double(values))
    is_missing <- is_missing | (values >= codes$range[1] & values <= codes$range[2]) %in% TRUE
  }
  structure(replace(unclass(column), is_missing, NA), na_values = NULL, na_range = NULL,
            class = setdiff(oldClass(column), "haven_labelled_spss"))
}

# The user-missing codes of each column of `data` that has any.
find_missing_codes <- function(data) Filter(Negate(is.null), lapply(data, get_missing_codes))

# A plain data frame with NA for user-missing values: those that its columns declare, and those in `fitted_codes`.
read_data_frame <- function(data, table_name, fitted_codes = NULL) {
  if (!is.data.frame(data)) fail(table_name, " must be a data frame, got ", class(data)[1])
  data <- as.data.frame(data)
  for (codes in list(find_missing_codes(data), fitted_codes)) {
    for (name in intersect(names(codes), names(data))) data[[name]] <- mask_missing_codes(data[[name]], codes[[name]])
  }
  data
}

get_column_type <- function(column) {
  if (is.factor(column)) return("factor")
  if (inherits(column, "POSIXt")) return("POSIXct")
  if (inherits(column, "Date")) return("Date")
  if (inherits(column, "difftime")) return("difftime")
  if (inherits(column, "Surv")) return(paste("Surv of type", attr(column, "type")))
  if (NCOL(column) > 1) return(paste("a matrix of", ncol(column), "columns"))
  mode(column)
}

# Returns `column` with the type, levels, units and time zone of `prototype`, which has elements of the fitted column.
# A conversion that could change the meaning of a value is an error.
conform_column <- function(column, prototype, label) {
  type <- get_column_type(column)
  fitted_type <- get_column_type(prototype)
  if (is.logical(column) && all(is.na(column))) return(select_rows(prototype, rep(NA_integer_, length(column))))
  is_binary <- function() all(unclass(prototype) %in% c(0, 1, NA))
  convertible_types <- switch(fitted_type,
                              factor = c("character", "numeric", "logical"),
                              character = c("factor", "numeric"),
                              logical = c("factor", "character", "numeric"),
                              numeric = c("factor", "character", if (is_binary()) "logical"))
  if (!type %in% c(fitted_type, convertible_types)) {
    fail(label, " must be ", fitted_type, " as in the fitted data, got ", type,
         if (type == "difftime") paste(" in", units(column)))
  }
  require_same_value_labels(column, prototype, label)
  if (NCOL(column) > 1 && !is.null(colnames(column)) && !all(colnames(column) == colnames(prototype))) {
    fail(label, " must have the columns ", listed(colnames(prototype)), " in that order, got ",
         listed(colnames(column)))
  }
  switch(fitted_type,
         factor = copy_attributes(match_levels(column, levels(prototype), label), prototype),
         character = , logical = , numeric = copy_attributes(convert_values(column, prototype, label), prototype),
         difftime = `units<-`(column, units(prototype)),
         POSIXct = structure(as.POSIXct(column), tzone = attr(as.POSIXct(prototype), "tzone")),
         if (inherits(column, "Surv")) conform_causes(column, attr(prototype, "states"), label) else column)
}

# A column that holds a Surv object numbers its causes in its own order.
conform_causes <- function(column, causes, label) {
  if (is.null(causes)) return(column)
  values <- unclass(column)
  is_event <- (values[, "status"] > 0) %in% TRUE
  cause <- c(NA, attr(column, "states"))[values[, "status"] + 1]
  values[is_event, "status"] <- match_levels(cause, causes, label)[is_event]
  structure(values, states = causes, class = class(column))
}

# The index of each value in `levels`. A number matches its text in either notation, as an id does.
match_levels <- function(column, levels, label) {
  codes <- match(as.character(column), levels)
  codes[is.na(codes)] <- match(format_ids(column[is.na(codes)]), format_ids(levels))
  for (index in which(is.na(codes) & !is.na(column))) {
    fail_at(index, label, " has the level ", dQuote(format_ids(column[index]), FALSE), ", but the fitted levels are ",
            listed(levels))
  }
  codes
}

convert_values <- function(column, prototype, label) {
  values <- if (is.factor(column)) as.character(column) else as.vector(unclass(column))
  if (is.character(prototype)) return(if (is.numeric(values)) format_ids(values) else values)
  converted <- suppressWarnings(as.vector(values, mode(prototype)))
  if (is.logical(prototype) && is.numeric(values)) converted[!values %in% 0:1] <- NA
  for (index in which(is.na(converted) & !is.na(values))) {
    fail_at(index, label, " must be ", mode(prototype), " as in the fitted data, got ", shown(values[index]))
  }
  if (is.logical(prototype)) return(converted)
  # The storage mode decides how factor() and paste() write a number.
  fits_integer <- all(converted == round(converted) & abs(converted) <= .Machine$integer.max, na.rm = TRUE)
  if (is.integer(prototype) && fits_integer) as.integer(converted) else as.double(converted)
}

require_same_value_labels <- function(column, prototype, label) {
  codes <- attr(column, "labels", exact = TRUE)
  fitted_codes <- attr(prototype, "labels", exact = TRUE)
  for (name in intersect(names(codes), names(fitted_codes))) {
    if (setequal(codes[names(codes) == name], fitted_codes[names(fitted_codes) == name])) next
    fail(label, " codes ", dQuote(name, FALSE), " as ", codes[[name]], ", but the fitted data as ",
         fitted_codes[[name]])
  }
}

copy_attributes <- function(values, prototype) {
  copied <- attributes(prototype)
  copied[c("names", "dim", "dimnames", "tsp")] <- NULL
  attributes(values)[names(copied)] <- copied
  values
}

# Rows of a vector or a matrix. It keeps the attributes, whether or not the column's class has a method for `[`.
select_rows <- function(column, rows) {
  if (is.data.frame(column)) return(column[rows, , drop = FALSE])
  if (inherits(column, "POSIXlt")) column <- as.POSIXct(column)
  copy_attributes(if (is.matrix(column)) unclass(column)[rows, , drop = FALSE] else unclass(column)[rows], column)
}

# Both columns must have the same type, as after conform_column().
append_rows <- function(column, appended) {
  if (is.data.frame(column)) return(rbind(column, appended))
  combine <- if (is.matrix(appended)) function(x, y) rbind(matrix(x, ncol = ncol(y)), y) else c
  copy_attributes(combine(unclass(column), unclass(appended)), appended)
}
