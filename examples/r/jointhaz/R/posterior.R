# The posterior of a model's parameters.

prior_values <- list(normal = c("mean", "sd"), student_t = c("df", "location", "scale"), half_normal = "scale",
                     half_student_t = c("df", "scale"), lkj = "shape", ridge = "scale", horseshoe = "scale")

prior <- function(kind, ...) {
  wanted <- prior_values[[one_of(kind, names(prior_values), "a prior")]]
  values <- list(...)
  given <- names(values) %||% character(length(values))
  if (length(values) != length(wanted) || any(nzchar(given) & given != wanted)) {
    fail("the prior ", kind, " takes ", listed(wanted), ", in that order")
  }
  structure(list(kind = kind, values = unlist(Map(number, values, wanted), use.names = FALSE)), class = "joint_prior")
}

sample_posterior <- function(object, priors = list(), draws = 4000, chains = 4, seed = NULL, threads = 1,
                             accept_unconverged = FALSE) {
  if (!inherits(object, "joint_model")) fail("expected a fit from joint_model(), got ", class(object)[1])
  if (has_robust_errors(object)) fail("a posterior has no robust or clustered errors")
  if (!all(vapply(priors, inherits, NA, "joint_prior")) || sum(nzchar(names(priors))) != length(priors)) {
    fail("priors must be a list of prior(), each named by its parameters")
  }
  options <- list(priors = Map(function(name, one) c(one, name = name), names(priors), priors),
                  draws = whole(draws, "draws"),
                  chains = whole(chains, "chains"), seed = seed_of(seed), threads = whole(threads, "threads"),
                  accept_unconverged = flag(accept_unconverged, "accept_unconverged"),
                  allow_extrapolation = object$options$allow_extrapolation)
  shared_fields <- c("design", "frozen_design", "data", "omitted", "subjects", "visits", "model", "initial_states")
  result <- c(object[intersect(shared_fields, names(object))],
              list(options = options, cache = new.env(parent = emptyenv())))
  result <- c(result, engine(C_describe_posterior, posterior = live_posterior(result)))
  if (!result$converged) warning(result$message, call. = FALSE)
  if (!is.null(result$draws)) colnames(result$draws) <- result$names
  structure(result, class = "joint_posterior")
}

# After readRDS() it samples once more, and the seed gives the same draws.
live_posterior <- function(object) {
  if (!engine(C_has_pointer, fit = object$cache$posterior)) {
    object$cache$posterior <- engine(C_sample_posterior, subjects = object$subjects, visits = object$visits,
                                     model = object$model, options = object$options)
  }
  object$cache$posterior
}

as.matrix.joint_posterior <- function(x, ...) x$draws %||% fail("the posterior has no draws to read: ", x$message)

as.array.joint_posterior <- function(x, ...) {
  chains <- x$options$chains
  array(as.matrix(x), c(nrow(x$draws) / chains, chains, ncol(x$draws)),
        list(iteration = NULL, chain = NULL, variable = x$names))
}

coef.joint_posterior <- function(object, ...) colMeans(as.matrix(object))

summary.joint_posterior <- function(object, level = 0.95, ...) {
  refuse_dots(...)
  names <- colnames(as.matrix(object))
  data.frame(engine(C_summarise_posterior, posterior = live_posterior(object), level = number(level, "level")),
             row.names = names)
}

print.joint_posterior <- function(x, digits = max(3, getOption("digits") - 4), ...) {
  writeLines(strwrap(sprintf("Posterior of a joint model, %d draws in %d chains: %s", x$options$draws, x$options$chains,
                             x$message)))
  if (!is.null(x$draws)) {
    cat("\n")
    table <- summary(x)
    table[c("bulk_ess", "tail_ess")] <- round(table[c("bulk_ess", "tail_ess")])
    table$r_hat <- sprintf("%.3f", table$r_hat)
    print(table, digits = digits)
    cat("\nPriors:\n", paste0("  ", x$priors, "\n"), sep = "")
  }
  invisible(x)
}

leave_one_out <- function(posterior) {
  if (!inherits(posterior, "joint_posterior")) {
    fail("expected a result of sample_posterior(), got ", class(posterior)[1])
  }
  result <- engine(C_leave_one_out, posterior = live_posterior(posterior))
  ids <- subject_ids(posterior)
  names(result$pointwise) <- names(result$pareto_k) <- ids
  result$unreliable <- ids[result$unreliable]
  if (length(result$unreliable) > 0) {
    warning("Pareto's k is too high for the ids ", listed(result$unreliable), call. = FALSE)
  }
  result
}
