# Checks of arguments, and the way in to the library.

fail <- function(...) stop(..., call. = FALSE)

# The library's errors keep their messages, and lose the call of this function.
engine <- function(routine, ...) {
  arguments <- list(...)
  tryCatch(.Call(routine, arguments), "C++Error" = function(error) fail(conditionMessage(error)))
}

listed <- function(x, most = 8) paste(c(utils::head(x, most), if (length(x) > most) "..."), collapse = ", ")

shown <- function(x) strtrim(deparse1(x), 60)

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

one_of <- function(x, choices, what) {
  if (!is.character(x) || length(x) != 1 || !x %in% choices) {
    fail(what, " must be one of ", listed(choices, Inf), "; got ", shown(x))
  }
  x
}

flag <- function(x, what) if (isTRUE(x) || isFALSE(x)) x else fail(what, " must be TRUE or FALSE, got ", shown(x))

number <- function(x, what) {
  if (!is.numeric(x) || length(x) != 1 || is.na(x)) fail(what, " must be one number, got ", shown(x))
  as.double(x)
}

numbers <- function(x, what) {
  if (!is.numeric(x) || length(x) == 0 || anyNA(x)) fail(what, " must be numbers without NA, got ", shown(x))
  as.double(x)
}

whole <- function(x, what, least = 1) {
  if (number(x, what) < least || x > .Machine$integer.max || x != round(x)) {
    fail(what, " must be a whole number from ", least, ", got ", x)
  }
  as.integer(x)
}

# Without a seed, R's generator gives one, so that set.seed() works.
seed_of <- function(seed) if (is.null(seed)) sample.int(.Machine$integer.max, 1) else whole(seed, "seed", 0)

require_columns <- function(data, names, what) {
  absent <- setdiff(names, names(data))
  if (length(absent) > 0) fail(what, " has no column ", listed(absent))
}

# A method would otherwise ignore an argument that is misspelt.
refuse_dots <- function(...) {
  if (...length() > 0) fail("unused argument ", listed(...names() %||% "without a name"))
}

# An argument that is one value for all the causes or markers, or a list with one for each: by name, or in order.
for_each <- function(x, owners, what, default) {
  is_one <- is.object(x) || is.function(x) || (!is.list(x) && is.null(names(x)))
  if (is_one) return(rep(list(x), length(owners)))
  if (is.null(names(x))) {
    if (length(x) != length(owners)) fail(what, " needs an entry for each of ", listed(owners), ", but has ", length(x))
    return(x)
  }
  if (!all(names(x) %in% owners) || anyDuplicated(names(x))) {
    fail("the names of ", what, " must be distinct and among ", listed(dQuote(owners, FALSE)), "; got ",
         listed(names(x)))
  }
  lapply(owners, function(owner) if (owner %in% names(x)) x[[owner]] else default)
}
