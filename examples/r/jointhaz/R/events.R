# A cause's formula, links and baseline, as the library's event_model.

# The default number of pieces or of degrees of freedom, for a baseline that has knots.
baseline_sizes <- c(weibull = NA, gompertz = NA, log_logistic = NA, log_normal = NA, generalised_gamma = NA,
                    piecewise_constant = 5, spline = 5, penalised_spline = 12, royston_parmar = 3)

baseline_hazard <- function(kind, df = NULL, knots = NULL) {
  size <- baseline_sizes[[one_of(kind, names(baseline_sizes), "baseline")]]
  if (is.na(size) && !is.null(c(df, knots))) fail("the baseline ", kind, " takes neither df nor knots")
  if (!is.null(df) && !is.null(knots)) fail("a baseline takes df or knots, and not both")
  structure(list(kind = kind, df = if (!is.na(size)) whole(df %||% size, "df"),
                 knots = if (!is.null(knots)) numbers(knots, "knots")), class = "baseline_hazard")
}

plain_links <- c("value", "slope", "area", "average", "expected_value", "random_effects")
links_with_width <- c("lagged", "recent_area", "recent_change")

parse_links <- function(links, time, columns) {
  if (is.null(links) || is.character(links)) {
    for (link in links) one_of(link, plain_links, "a link that is given by name")
    links <- stats::reformulate(c("1", sprintf("%s()", links)), env = baseenv())
  }
  if (!inherits(links, "formula") || length(links) != 2) {
    fail("links must be names or a one-sided formula, got ", shown(links))
  }
  parts <- split_formula(links[[2]], function(variable) {
    if (call_name(variable) %in% c(plain_links, links_with_width)) "link" else kind_of(variable, time, columns)
  })
  refuse_kinds(parts$products, c("random", "cluster", "visit"), "links")
  for (variables in c(lapply(parts$offsets, list), lapply(parts$products, `[[`, "variables"))) {
    if (sum(vapply(variables, call_name, "") %in% c(plain_links, links_with_width)) != 1) {
      fail("each term of links needs one of ", listed(paste0(c(plain_links, links_with_width), "()"), Inf), "; got ",
           label_of(variables))
    }
  }
  list(products = parts$products, scope = formula_scope(links))
}

# From lagged(slope(bili), 1) to its marker and its steps, the innermost first. No marker stands for every one.
link_steps <- function(x, markers, scope) {
  if (is.null(x)) return(list(marker = "", steps = list()))
  if (!is.call(x)) return(list(marker = markers[[one_of(as.character(x), names(markers), "a link's marker")]]$name))
  kind <- one_of(call_name(x), c(plain_links, links_with_width), "a link")
  has_width <- kind %in% links_with_width
  if (if (has_width) length(x) != 3 else length(x) > 2) {
    fail(deparse1(x), " takes a marker or a link", if (has_width) ", and a length of time")
  }
  link <- link_steps(if (length(x) > 1) x[[2]], markers, scope)
  width <- if (has_width) number(eval(x[[3]], scope), paste("the length of time in", deparse1(x)))
  link$steps <- c(link$steps, list(list(kind = kind, width = width)))
  link
}

parse_event <- function(formula, links, time, columns) {
  parts <- split_formula(formula[[length(formula)]], function(variable) kind_of(variable, time, columns))
  if (length(parts$offsets) > 0) fail("a hazard cannot have an offset")
  refuse_kinds(parts$products, c("random", "visit"), "a hazard's formula")
  is_alone <- lengths(lapply(parts$products, `[[`, "kinds")) == 1
  refuse_kinds(parts$products[!is_alone], "cluster", "a hazard's formula")
  refuse_kinds(parts$products[!has_kind(parts$products, c("covariate", "strata"))], "time",
               "a hazard's formula alone: that is the baseline's part")
  special <- function(kind) unique(unlist(lapply(parts$products, part_of, kind)))
  list(scope = formula_scope(formula), strata = special("strata"), clusters = special("cluster"),
       products = parts$products[!(is_alone & has_kind(parts$products, c("strata", "cluster")))],
       links = parse_links(links, time, columns))
}

# Adds `model`, and the `terms` that make its covariates. `at` has the times of this cause's events.
resolve_event <- function(event, markers, subjects, time, at) {
  term_of <- function(product, scope = event$scope) covariate_term(product, scope, subjects, "subjects")
  is_timed <- has_kind(event$products, "time")
  covariates <- lapply(event$products[!is_timed], term_of)
  event$terms <- covariates
  event$tests <- unlist(lapply(covariates, function(term) parameter_group(event$name, "gamma", term$label, term$names)),
                        FALSE)

  varying <- list()
  for (group in by_other_part(event$products[is_timed])) {
    product <- group[[1]]
    if (length(part_of(product, c("covariate", "strata"))) == 1) {
      product$coding[] <- 1 # The baseline is time's own term.
    }
    term <- term_of(product)
    functions <- time_basis(group, event$scope, time, at)
    event$terms <- c(event$terms, list(term))
    event$tests <- c(event$tests, parameter_group(event$name, "gamma", paste0(term$label, ":", time),
                                                  outer(term$names, functions$names[-1], paste, sep = ":")))
    varying <- c(varying, lapply(term$names, function(name) list(covariate = name, functions = functions)))
  }

  links <- list()
  products <- event$links$products
  is_timed <- has_kind(products, "time")
  for (group in c(lapply(products[!is_timed], list), by_other_part(products[is_timed]))) {
    product <- group[[1]]
    link <- link_steps(part_of(product, "link")[[1]], markers, event$links$scope)
    if ("time" %in% product$kinds) link$functions <- time_basis(group, event$links$scope, time, at)
    term <- if (!all(product$kinds %in% c("link", "time"))) term_of(product, event$links$scope)
    event$terms <- c(event$terms, if (!is.null(term)) list(term))
    links <- c(links, lapply(term$names %||% "", function(name) c(link, list(covariate = name[nzchar(name)]))))
  }

  baseline <- if (inherits(event$baseline, "baseline_hazard")) event$baseline else baseline_hazard(event$baseline)
  event$model <- list(name = event$name, baseline = unclass(baseline), covariates = column_names(covariates),
                      strata = label_of(event$strata), links = links, varying_effects = varying,
                      frailty = flag(event$frailty, "frailty"),
                      clock = one_of(event$clock, c("calendar", "gap"), "clock"))
  event
}
