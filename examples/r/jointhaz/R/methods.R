# Estimates, tests and residuals.

coef.joint_model <- function(object, ...) readable(object)$coefficients

vcov.joint_model <- function(object, ...) readable(object)$vcov

# A case weight counts as that many subjects, as in the library's BIC.
nobs.joint_model <- function(object, ...) {
  if (is.null(object$subjects$weights)) length(subject_ids(object)) else sum(object$subjects$weights)
}

subject_ids <- function(object) unique(object$subjects$id)

logLik.joint_model <- function(object, ...) {
  structure(readable(object)$loglik, df = object$df, nobs = stats::nobs(object), class = "logLik")
}

estimate_table <- function(object, level, as_ratios = FALSE) {
  columns <- with_estimates(C_estimates, object, level = number(level, "level"), as_ratios = as_ratios)
  `rownames<-`(do.call(cbind, columns[-1]), columns$name)
}

percentages <- function(level) paste(format(100 * (1 + c(-1, 1) * level) / 2, trim = TRUE, digits = 3), "%")

confint.joint_model <- function(object, parm = object$names, level = 0.95, method = c("wald", "profile"), ...) {
  refuse_dots(...)
  if (is.numeric(parm)) parm <- object$names[parm]
  for (name in parm) one_of(name, object$names, "parm")
  bounds <- estimate_table(object, level)[parm, c("lower", "upper"), drop = FALSE]
  if (match.arg(method) == "profile") {
    for (name in parm) bounds[name, ] <- engine(C_profile, fit = live_fit(object), name = name, level = level)
  }
  `colnames<-`(bounds, percentages(level))
}

print_heading <- function(x) {
  cat("Call:\n", paste(deparse(x$call), collapse = "\n"), "\n\n", sep = "")
  causes <- x$subjects$causes %||% "events"
  counts <- c(paste(length(subject_ids(x)), "subjects"), paste(tabulate(x$subjects$cause, length(causes)), causes),
              sprintf("%d values of %s", vapply(x$visits$markers, function(y) sum(!is.na(y)), 0L),
                      names(x$design$markers)))
  writeLines(strwrap(paste(counts, collapse = ", ")))
  if (any(lengths(x$omitted) > 0)) {
    cat("Left out for missing values:", length(x$omitted$subjects), "subjects and", length(x$omitted$visits),
        "visits\n")
  }
  writeLines(strwrap(x$message))
  if (is.null(x$saved)) return()
  cat(sprintf("Log-likelihood %.4f on %s parameters, AIC %.2f, BIC %.2f\n", x$loglik, format(x$df, digits = 4),
              stats::AIC(x), stats::BIC(x)))
  if (x$clusters > 0) cat("Standard errors are robust, with", x$clusters, "clusters\n")
}

print.joint_model <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  print_heading(x)
  if (!is.null(x$saved)) {
    cat("\n")
    print(x$coefficients, digits = digits)
  }
  invisible(x)
}

summary.joint_model <- function(object, level = 0.95, ...) {
  refuse_dots(...)
  coefficients <- estimate_table(object, level)
  ratios <- estimate_table(object, level, as_ratios = TRUE)[, c("estimate", "lower", "upper"), drop = FALSE]
  colnames(coefficients) <- c("Estimate", "Std. Error", percentages(level), "z value", "Pr(>|z|)")
  colnames(ratios) <- c("Hazard ratio", percentages(level))
  structure(list(fit = object, coefficients = coefficients, hazard_ratios = ratios), class = "summary.joint_model")
}

print.summary.joint_model <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  print_heading(x$fit)
  cat("\n")
  stats::printCoefmat(x$coefficients, digits = digits, cs.ind = 1:4, tst.ind = 5, signif.stars = FALSE, na.print = "")
  if (nrow(x$hazard_ratios) > 0) {
    cat("\n")
    print(x$hazard_ratios, digits = digits)
  }
  invisible(x)
}

test_table <- function(rows, heading, before = NULL) {
  tests <- matrix(as.double(unlist(rows)), ncol = 3, byrow = TRUE,
                  dimnames = list(names(rows), c("Chisq", "Df", "Pr(>Chisq)")))
  structure(as.data.frame(cbind(before, tests)), heading = heading, class = c("anova", "data.frame"))
}

anova.joint_model <- function(object, ...) {
  if (...length() == 0) return(wald_tests(object))
  fits <- lapply(list(object, ...), readable)
  labels <- vapply(as.list(substitute(list(object, ...)))[-1], function(x) if (is.language(x)) deparse1(x) else "fit",
                   "")
  names(fits) <- make.unique(labels)
  fits <- fits[order(vapply(fits, `[[`, 0, "df"))]
  tests <- Map(function(smaller, larger) engine(C_likelihood_ratio, smaller = live_fit(smaller),
                                                larger = live_fit(larger)),
               utils::head(fits, -1), fits[-1])
  sizes <- t(vapply(fits, function(fit) c(npar = fit$df, logLik = fit$loglik, AIC = stats::AIC(fit),
                                          BIC = stats::BIC(fit)), numeric(4)))
  test_table(stats::setNames(c(list(rep(NA, 3)), tests), names(fits)), "Likelihood-ratio tests\n", sizes)
}

wald_tests <- function(object) {
  associations <- grep("^(.*:)?alpha($|[_:[])", object$names, value = TRUE)
  tests_of <- function(parts) unlist(unname(lapply(parts, `[[`, "tests")), FALSE)
  groups <- c(tests_of(object$design$events), as.list(stats::setNames(nm = associations)),
              tests_of(object$design$markers))
  test_table(lapply(groups, function(names) with_estimates(C_wald, object, names = names)),
             "Wald tests of each term, given all the others\n")
}

proportional_hazards_test <- function(object) {
  test_table(engine(C_proportional_hazards, fit = live_fit(object)), "Score tests of each term times time\n")
}

ranef.joint_model <- function(object, condVar = FALSE, ...) {
  refuse_dots(...)
  effects <- engine(C_random_effects, fit = live_fit(object))
  labels <- list(subject_ids(object), object$effect_names)
  means <- as.data.frame(`dimnames<-`(effects$mean, labels))
  if (flag(condVar, "condVar")) {
    attr(means, "postVar") <- array(t(effects$covariance), lengths(labels)[c(2, 2, 1)], labels[c(2, 2, 1)])
  }
  means
}

chosen_marker <- function(object, marker) {
  markers <- object$design$markers
  if (length(markers) == 0) fail("the model has no marker")
  if (is.null(marker) && length(markers) == 1) markers[[1]] else markers[[one_of(marker, names(markers), "marker")]]
}

chosen_cause <- function(object, cause) {
  causes <- object$subjects$causes
  if (is.null(cause) && length(causes) <= 1) return(causes %||% "")
  if (is.null(causes)) fail("the model has one kind of event, so it takes no cause")
  one_of(cause, causes, "cause")
}

residuals.joint_model <- function(object, type = c("martingale", "cox_snell", "response", "pearson", "quantile"),
                                  cause = NULL, marker = NULL, level = c("subject", "population"), seed = NULL, ...) {
  refuse_dots(...)
  type <- match.arg(type)
  if (type %in% c("martingale", "cox_snell")) {
    if (!is.null(marker)) fail("a marker's residuals have the type response, pearson or quantile")
    values <- engine(C_event_residuals, fit = live_fit(object), type = type, seed = if (!is.null(seed)) seed_of(seed),
                     cause = if (!is.null(cause)) chosen_cause(object, cause))
    return(stats::setNames(values, subject_ids(object)))
  }
  values <- engine(C_marker_residuals, fit = live_fit(object), visits = object$visits, type = type,
                   marker = chosen_marker(object, marker)$name, level = match.arg(level),
                   seed = if (type == "quantile") seed_of(seed))
  values <- values[match(object$visit_names, rownames(object$data$visits)[object$visits$rows])]
  stats::setNames(replace(values, is.nan(values), NA), object$visit_names)
}
