# Takes formulas apart. A term is a product of variables; model.frame and model.matrix make its columns.

call_name <- function(x) {
  if (!is.call(x)) return("")
  deparse1(if (is.call(x[[1]]) && identical(x[[1]][[1]], quote(`::`))) x[[1]][[3]] else x[[1]])
}

joined <- function(parts, operator) Reduce(function(a, b) call(operator, a, b), parts)

label_of <- function(variables) paste(vapply(variables, deparse1, ""), collapse = ":")

# Unlike those of survival's strata(), these labels do not depend on what other rows there are. Where several are
# joined, one that has a comma or a quotation mark is quoted as in a CSV file, so that no two strata share a label.
stratum <- function(...) {
  if (any(nzchar(...names()))) fail("strata() takes only variables here, got ", listed(...names()))
  factors <- lapply(list(...), function(variable) {
    variable <- as.factor(variable)
    needs_quotes <- ...length() > 1 & grepl("[,\"]", levels(variable))
    levels(variable)[needs_quotes] <- paste0("\"", gsub("\"", "\"\"", levels(variable)[needs_quotes]), "\"")
    variable
  })
  interaction(factors, drop = TRUE, sep = ",")
}

formula_scope <- function(formula) {
  list2env(list(visit = identity, cluster = identity, offset = identity, strata = stratum),
           parent = environment(formula))
}

# `columns` are those of the data. Other names, such as a spline's knots, come from the formula's environment.
kind_of <- function(variable, time, columns) {
  name <- call_name(variable)
  if (name %in% c("|", "||")) return("random")
  if (name %in% c("strata", "cluster", "visit")) return(name)
  if (name %in% c("tt", "pspline", "ridge", "s", "te") || startsWith(name, "frailty")) {
    fail(deparse1(variable), " is not supported; see ?joint_model for splines, frailties and effects that vary")
  }
  used <- all.vars(variable)
  if (!any(used %in% time)) return("covariate")
  if (any(setdiff(used, time) %in% columns)) {
    fail(deparse1(variable), " mixes ", time, " with a covariate; write their product as an interaction")
  }
  "time"
}

# The right side of a formula. In `coding`, 1 asks for a factor's contrasts, and 2 for all its levels.
split_formula <- function(right, classify) {
  whole <- stats::terms(stats::as.formula(call("~", right)))
  variables <- as.list(attr(whole, "variables"))[-1]
  offsets <- attr(whole, "offset")
  products <- lapply(seq_along(attr(whole, "term.labels")), function(k) {
    coding <- attr(whole, "factors")[, k]
    own <- variables[coding > 0]
    list(variables = own, kinds = vapply(own, classify, ""), coding = coding[coding > 0])
  })
  list(products = products, offsets = variables[offsets], has_intercept = attr(whole, "intercept") == 1)
}

part_of <- function(product, kinds) product$variables[product$kinds %in% kinds]

has_kind <- function(products, kind) vapply(products, function(product) any(product$kinds %in% kind), NA)

refuse_kinds <- function(products, kinds, where) {
  for (product in products[has_kind(products, kinds)]) fail(label_of(product$variables), " cannot be in ", where)
}

# Groups the products that are the same but for their functions of time.
by_other_part <- function(products) {
  others <- vapply(products, function(product) label_of(product$variables[product$kinds != "time"]), "")
  unname(split(products, factor(others, unique(others))))
}

# The terms, levels and contrasts that make a formula's columns.
remembered <- function(right, scope, data, coding = NULL) {
  terms <- stats::terms(stats::as.formula(call("~", right), scope))
  attr(terms, "predvars") <- attr(terms, "variables") # rewrite_expression() fixes their parameters, at any depth.
  frame <- stats::model.frame(terms, data, na.action = stats::na.pass, drop.unused.levels = TRUE)
  terms <- attr(frame, "terms")
  if (!is.null(coding)) attr(terms, "factors")[, 1] <- as.integer(coding)
  levels <- stats::.getXlevels(terms, frame)
  for (name in names(levels)[lengths(levels) < 2]) fail("the factor ", name, " needs two levels, but has fewer")
  x <- stats::model.matrix(terms, frame)
  list(terms = terms, levels = levels, contrasts = attr(x, "contrasts"), names = colnames(x)[-1],
       frame = frame, x = x[, -1, drop = FALSE])
}

# The covariates in a product, without any function of time or link.
covariate_term <- function(product, scope, data, what) {
  is_covariate <- !product$kinds %in% c("time", "link")
  variables <- product$variables[is_covariate]
  for (variable in variables) {
    if (!any(all.vars(variable) %in% names(data))) fail(deparse1(variable), " is not a column of ", what)
  }
  term <- remembered(joined(variables, ":"), scope, data, product$coding[is_covariate])
  term$frame <- term$x <- NULL
  c(term, list(label = label_of(variables), is_of_visit = "visit" %in% product$kinds))
}

get_predvars <- function(term) as.list(attr(term$terms, "predvars"))[-1]

term_matrix <- function(term, data, what) {
  if (nrow(data) == 0) return(matrix(0, 0, length(term$names)))
  values <- lapply(term$frozen %||% get_predvars(term), evaluate_in, data, environment(term$terms), what)
  names(values) <- names(attr(term$terms, "dataClasses"))
  for (name in names(term$levels)) {
    levels <- term$levels[[name]]
    codes <- with_row_context(match_levels(values[[name]], levels, name), data, term$frozen[[1]]$id_column, what)
    values[[name]] <- structure(codes, levels = levels, class = "factor")
  }
  terms <- `attr<-`(term$terms, "predvars", as.call(c(quote(base::list), unname(values))))
  frame <- stats::model.frame(terms, list(), na.action = stats::na.pass)
  unname(stats::model.matrix(terms, frame, term$contrasts)[, -1, drop = FALSE])
}

# The columns of some terms, as a named list. Formulas share a column that they both have.
term_columns <- function(terms, data, what) {
  columns <- list()
  for (term in terms) {
    x <- term_matrix(term, data, what)
    for (k in seq_along(term$names)) {
      known <- columns[[term$names[k]]]
      if (!is.null(known) && !identical(known, x[, k])) fail("two different columns are called ", term$names[k])
      columns[[term$names[k]]] <- x[, k]
    }
  }
  columns
}

column_names <- function(terms) as.character(unlist(lapply(terms, `[[`, "names")))
