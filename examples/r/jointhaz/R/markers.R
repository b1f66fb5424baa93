# A marker's formula and family, as the library's marker_model.

family_kinds <- c("gaussian", "binomial", "probit", "poisson", "negative_binomial", "ordinal", "student_t", "gamma",
                  "beta", "detection_limit", "proportional_error", "combined_error")

marker_family <- function(kind, df = NULL, lower = NULL, upper = NULL) {
  one_of(kind, family_kinds, "family")
  if (!is.null(df) && kind != "student_t") fail("df is for the family student_t, not ", kind)
  has_limit <- !is.null(c(lower, upper))
  if (kind == "detection_limit" && !has_limit) fail("the family detection_limit needs lower or upper")
  if (has_limit && !kind %in% c("detection_limit", "proportional_error", "combined_error")) {
    fail("the family ", kind, " takes no limits")
  }
  limit <- function(x, what) if (is.null(x) || (is.character(x) && length(x) == 1)) x else number(x, what)
  structure(list(kind = kind, df = if (!is.null(df)) number(df, "df"), lower = limit(lower, "lower"),
                 upper = limit(upper, "upper")), class = "marker_family")
}

as_marker_family <- function(family) {
  if (is.null(family)) return(list(kind = ""))
  if (is.function(family)) family <- family()
  if (inherits(family, "marker_family")) return(unclass(family))
  if (!inherits(family, "family")) return(unclass(marker_family(family)))
  known <- c("gaussian(identity)" = "gaussian", "binomial(logit)" = "binomial", "binomial(probit)" = "probit",
             "poisson(log)" = "poisson", "Gamma(log)" = "gamma")
  list(kind = known[[one_of(paste0(family$family, "(", family$link, ")"), names(known), "a family of glm()")]])
}

# A list of formulas, each named by its entry or by the first variable of its response.
marker_formulas <- function(markers) {
  if (inherits(markers, "formula")) markers <- list(markers)
  for (formula in markers) {
    if (!inherits(formula, "formula") || length(formula) != 3) {
      fail("markers must be a formula with a response, or a list of them; got ", shown(formula))
    }
  }
  given <- names(markers) %||% character(length(markers))
  labels <- ifelse(nzchar(given), given, vapply(markers, function(formula) all.vars(formula[[2]])[1], ""))
  if (anyDuplicated(labels)) fail("two markers are called ", labels[duplicated(labels)][1], "; name the list's entries")
  stats::setNames(as.list(markers), labels)
}

parse_marker <- function(formula, time, columns) {
  classify <- function(variable) kind_of(variable, time, columns)
  fixed <- split_formula(formula[[3]], classify)
  refuse_kinds(fixed$products, c("strata", "cluster"), "a marker's formula")
  is_random <- has_kind(fixed$products, "random")
  bar <- unlist(lapply(fixed$products[is_random], `[[`, "variables"))
  if (length(bar) != 1 || call_name(bar[[1]]) != "|" || !is.name(bar[[1]][[3]])) {
    fail(deparse1(formula), " needs one random term with one grouping column, such as (", time, " | id). ",
         "For independent effects, pass covariance = \"diagonal\"")
  }
  random <- split_formula(bar[[1]][[2]], classify)
  if (length(random$offsets) > 0 || !all(unlist(lapply(random$products, `[[`, "kinds")) == "time")) {
    fail("the random effects can only be of functions of ", time, ", got ", deparse1(bar[[1]]))
  }
  if (!fixed$has_intercept || !random$has_intercept) fail(deparse1(formula), " needs a fixed and a random intercept")
  list(response = formula[[2]], scope = formula_scope(formula), products = fixed$products[!is_random],
       offsets = fixed$offsets, random = random$products, id = as.character(bar[[1]][[3]]))
}

# The values as numbers, and the columns that the family takes from the visits.
measurements <- function(marker, visits) {
  evaluate <- function(expression) evaluate_in(expression, visits, marker$scope, "visits")
  label <- get_label(marker$response)
  y <- evaluate(marker$response)
  if (NROW(y) != nrow(visits)) fail(label, " must have a value for each row of visits")
  is_binomial <- marker$family$kind %in% c("binomial", "probit")
  columns <- list()
  if (is_binomial && NCOL(y) == 2) {
    columns$trials <- y[, 1] + y[, 2]
    y <- ifelse(is.na(y[, 2]), NA, y[, 1])
  } else if (!is.null(marker$levels)) {
    # An ordinal level that never occurred keeps its number, but the fit gives it no probability.
    codes <- marker$model$family$levels %||% seq_along(marker$levels)
    indices <- with_row_context(match_levels(y, marker$levels[codes], label), visits, marker$id, "visits")
    y <- codes[indices] - is_binomial
  }
  if (NCOL(y) != 1 || !(is.numeric(y) || is.logical(y))) {
    fail(label, " must be numeric, or a factor with the family binomial or ordinal")
  }
  is_given <- stats::complete.cases(visits[intersect(marker$needs, names(visits))])
  for (row in which(is.nan(y) & is_given)) {
    fail(label, " is NaN in row ", rownames(visits)[row], " of visits")
  }
  if (length(marker$offsets) > 0) columns$offset <- Reduce(`+`, lapply(marker$offsets, evaluate))
  for (side in c("lower", "upper")) {
    if (!is.character(marker$family[[side]])) next
    require_columns(visits, marker$family[[side]], "visits")
    columns[[side]] <- visits[[marker$family[[side]]]]
  }
  for (role in names(columns)) {
    if (!is.numeric(columns[[role]])) fail("the ", role, " of ", marker$label, " must be numeric")
  }
  list(y = as.double(y), columns = lapply(columns, as.double))
}

family_column <- function(marker, role) sprintf("%s(%s)", role, marker$label)

with_family <- function(marker, family, visits) {
  marker$family <- as_marker_family(family)
  kind <- marker$family$kind
  if (length(marker$offsets) > 0 && !kind %in% c("poisson", "negative_binomial")) {
    fail("an offset needs the family poisson or negative_binomial, unlike that of ", marker$label)
  }
  marker$needs <- intersect(all.vars(marker$response), names(visits))
  if (length(marker$needs) == 0) fail(deparse1(marker$response), " is not a column of visits")
  y <- eval(marker$response, visits, marker$scope)
  if (is.factor(y) && kind %in% c("binomial", "probit", "ordinal")) {
    marker$levels <- levels(if (kind == "ordinal") y else droplevels(y))
    if (kind != "ordinal" && length(marker$levels) != 2) fail(marker$label, " needs two levels to be binomial")
  }
  marker
}

# The library multiplies a covariate by all the mean's functions of time, or by none.
require_whole_interaction <- function(group, trend) {
  times <- function(products) vapply(products, function(product) label_of(part_of(product, "time")), "")
  if (!setequal(times(group), times(trend))) {
    fail(label_of(group[[1]]$variables), ": a covariate must interact with all the mean's own functions of time, ",
         "which are ", if (length(trend) > 0) listed(times(trend)) else "none")
  }
}

# Adds `model`, and the `terms` that make its covariates.
resolve_marker <- function(marker, subjects, visits, time) {
  marker$model <- NULL
  measured <- measurements(marker, visits)
  at <- visits[[time]][!is.na(measured$y) & !is.na(visits[[time]])]
  if (length(at) == 0) fail(marker$label, " was never measured")
  if (marker$family$kind == "" && all(measured$y %in% c(0, 1, NA))) {
    fail(marker$label, " has only 0s and 1s: give it the family binomial, or gaussian if that is meant")
  }
  is_timed <- has_kind(marker$products, "time")
  is_trend <- !has_kind(marker$products, c("covariate", "visit"))
  term_of <- function(product) {
    if ("visit" %in% product$kinds) covariate_term(product, marker$scope, visits, "visits")
    else covariate_term(product, marker$scope, subjects, "subjects or visits")
  }
  covariates <- lapply(marker$products[!is_timed], term_of)
  interactions <- lapply(by_other_part(marker$products[is_timed & !is_trend]), function(group) {
    require_whole_interaction(group, marker$products[is_trend])
    term_of(group[[1]])
  })
  family <- marker$family
  family[names(measured$columns)] <- family_column(marker, names(measured$columns))
  if (family$kind == "ordinal") family$levels <- sort(unique(measured$y))
  marker$terms <- c(covariates, interactions)
  marker$model <- list(name = marker$name, family = family, covariates = column_names(covariates),
                       time_interactions = column_names(interactions),
                       mean = time_basis(marker$products[is_trend], marker$scope, time, as.double(at)),
                       random = time_basis(marker$random, marker$scope, time, as.double(at)))
  functions <- marker$model$mean$names[-1]
  marker$tests <- c(
    if (any(is_trend)) parameter_group(marker$name, "beta", time, functions),
    unlist(lapply(covariates, function(term) parameter_group(marker$name, "beta", term$label, term$names)), FALSE),
    unlist(lapply(interactions, function(term) {
      parameter_group(marker$name, "beta", paste0(time, ":", term$label),
                      outer(functions, term$names, paste, sep = ":"))
    }), FALSE)
  )
  marker
}

# The parameters of one term, by their names in the fit.
parameter_group <- function(owner, symbol, label, columns) {
  named <- function(x) paste0(owner, if (nzchar(owner)) ":", symbol, "[", x, "]")
  stats::setNames(list(named(columns)), named(label))
}
