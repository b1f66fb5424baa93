# The library takes functions of time as piecewise polynomials. These are read off R's own ns(), bs() and poly(), so
# they are R's functions everywhere, beyond the boundary knots too.

max_time_degree <- 8
basis_tolerance <- 1e-9 # Relative to a function's largest value. It is above the rounding of the interpolation.

# The constant, and the functions of time in some products. Knots by a count, and summaries such as
# mean(t), are those of `at`.
time_basis <- function(products, scope, time, at) {
  if (length(products) == 0) return(list(names = "intercept", starts = 0, order = 1, coefficients = 1))
  right <- joined(lapply(products, function(product) joined(part_of(product, "time"), ":")), "+")
  table_at <- function(t) list2DF(stats::setNames(list(t), time))
  term <- remembered(right, scope, table_at(at))
  names <- c("intercept", term$names)
  if (identical(term$names, c(time, sprintf("I(%s^%d)", time, seq_along(term$names)[-1])))) {
    return(list(names = names, starts = 0, order = length(names), coefficients = diag(length(names))))
  }

  attr(term$terms, "predvars") <- as.call(c(quote(list), lapply(get_predvars(term), rewrite_expression,
                                                                as.list(table_at(at)), scope, max_call_depth)))
  # bs() warns beyond its boundary knots.
  values <- function(t) cbind(1, suppressWarnings(term_matrix(term, table_at(t), "visits")))
  refuse <- function() {
    fail(deparse1(right), " is not a polynomial or a spline in ", time, "; use its powers, poly(), ns() or bs()")
  }
  ends <- piece_ends(term$frame, at)
  pieces <- lapply(seq_along(ends[-1]), function(j) piece_polynomials(values, ends[j], ends[j + 1]) %||% refuse())
  order <- max(vapply(pieces, function(piece) max(row(piece)[piece != 0]), 0))
  basis <- list(names = names, starts = utils::head(ends, -1), order = order,
                coefficients = unlist(lapply(pieces, utils::head, order)))

  # This finds a function that depends on the other rows, as rank(t) does, or that bends somewhere else.
  beyond <- max(ends) + c(0.1, 1, 10) * diff(range(ends))
  if (!is_near(basis_at(basis, at), cbind(1, term$x)) || !is_near(basis_at(basis, beyond), values(beyond), 1e-6)) {
    refuse()
  }
  basis
}

# The knots, with one more piece at each end. The library needs the first piece to start by time 0.
piece_ends <- function(frame, at) {
  knots <- sort(unique(unlist(lapply(frame, function(x) c(attr(x, "knots"), attr(x, "Boundary.knots"))))))
  if (length(knots) < 2) return(c(0, if (any(at != 0)) max(abs(at)) else 1))
  widths <- diff(knots)
  unname(c(min(0, knots[1] - widths[1]), knots, max(knots) + utils::tail(widths, 1)))
}

is_near <- function(x, y, tolerance = 10 * basis_tolerance) {
  isTRUE(all(t(abs(x - y)) <= tolerance * pmax(apply(abs(y), 2, max), 1)))
}

# Column k has function k's coefficients in powers of t - from, to the least degree that fits. NULL if none does.
piece_polynomials <- function(values, from, to) {
  points <- 2 * max_time_degree
  share <- (1 - cos(pi * (seq_len(points) - 0.5) / points)) / 2 # Chebyshev's points.
  y <- values(from + share * (to - from))
  if (!all(is.finite(y))) return(NULL)
  allowed <- basis_tolerance * apply(abs(y), 2, max)
  coefficients <- matrix(0, max_time_degree + 1, ncol(y))
  coefficients[1, 1] <- 1
  is_open <- seq_len(ncol(y)) > 1
  for (degree in 0:max_time_degree) {
    powers <- qr(outer(share, 0:degree, `^`))
    fits <- is_open & apply(abs(qr.resid(powers, y)), 2, max) <= allowed
    coefficients[0:degree + 1, fits] <- qr.coef(powers, y)[, fits] / (to - from)^(0:degree)
    is_open <- is_open & !fits
    if (!any(is_open)) return(coefficients)
  }
  NULL
}

basis_at <- function(basis, t) {
  coefficients <- array(basis$coefficients, c(basis$order, length(basis$names), length(basis$starts)))
  piece <- pmax(findInterval(t, basis$starts), 1)
  result <- matrix(0, length(t), length(basis$names))
  for (j in unique(piece)) {
    powers <- outer(t[piece == j] - basis$starts[j], seq_len(basis$order) - 1, `^`)
    result[piece == j, ] <- powers %*% matrix(coefficients[, , j], basis$order)
  }
  result
}
