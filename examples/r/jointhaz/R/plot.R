# Plots, in base graphics.

marker_colour <- "#0072B2"
event_colour <- "#D55E00"
curve_points <- 60

plot.joint_model <- function(x, which = c("residuals", "prediction", "calibration"), ...) {
  switch(match.arg(which), residuals = plot_residuals, prediction = plot_prediction,
         calibration = plot_calibration)(readable(x), ...)
}

# Returns the settings to restore. One panel leaves the caller's layout alone.
side_by_side <- function(panels) {
  graphics::par(c(list(mar = c(4, 4.2, 2, 1), las = 1), if (panels > 1) list(mfrow = c(1, panels))))
}

draw_band <- function(x, estimate, lower, upper, colour) {
  graphics::polygon(c(x, rev(x)), c(lower, rev(upper)), col = grDevices::adjustcolor(colour, 0.2), border = NA)
  graphics::lines(x, estimate, col = colour, lwd = 2)
}

plot_residuals <- function(object, marker = NULL, cause = NULL, seed = 0) {
  has_marker <- length(object$design$markers) > 0
  # Over several rows, a subject's cumulative hazard is a unit exponential only if it stops at the first event.
  table <- object$subjects
  is_last <- table$time == stats::ave(table$time, table$id, FUN = max)
  has_one_event <- is.null(table$from) && all(table$cause[!is_last] == 0)
  before <- side_by_side(2 * has_marker + 1)
  on.exit(graphics::par(before))
  faint <- grDevices::adjustcolor(marker_colour, 0.3)
  if (has_marker) {
    label <- chosen_marker(object, marker %||% names(object$design$markers)[1])$label
    r <- stats::residuals(object, "quantile", marker = label, seed = seed)[rownames(object$data$visits)]
    t <- object$data$visits[[object$design$time]][!is.na(r)]
    r <- r[!is.na(r)]
    plot(t, r, pch = 16, cex = 0.7, col = faint, xlab = object$design$time, ylab = "Quantile residual", main = label)
    graphics::abline(h = 0, lty = 2)
    graphics::lines(stats::lowess(t, r), lwd = 2)
    stats::qqnorm(r, pch = 16, cex = 0.7, col = faint, xlab = "Normal quantile", ylab = "Quantile residual",
                  main = label)
    graphics::abline(0, 1, lty = 2)
  }
  title <- cause %||% if (length(table$causes) > 1) "Any event" else "Events"
  if (has_one_event) {
    counts <- if (is.null(cause)) table$cause > 0 else table$cause == match(chosen_cause(object, cause), table$causes)
    has_event <- subject_ids(object) %in% table$id[counts]
    residual <- stats::residuals(object, "cox_snell", cause = cause, seed = seed)
    plot(survfit(Surv(residual, has_event) ~ 1), col = event_colour, xlab = "Cox-Snell residual", ylab = "Kaplan-Meier",
         main = title)
    grid <- seq(0, max(residual), length.out = curve_points)
    graphics::lines(grid, exp(-grid), lwd = 2)
    graphics::legend("topright", "Unit exponential", lwd = 2, bty = "n")
  } else {
    plot(stats::residuals(object, "cox_snell", cause = cause), stats::residuals(object, cause = cause), pch = 16,
         col = event_colour, xlab = "Expected events", ylab = "Martingale residual", main = title)
    graphics::abline(h = 0, lty = 2)
  }
  invisible(object)
}

plot_prediction <- function(object, subjects, visits = NULL, landmark = NULL, horizon = max(object$subjects$time),
                            marker = NULL, cause = NULL, level = 0.95) {
  study <- study_at(object, subjects, visits, landmark)
  if (length(study$id) != 1) fail("a plot is of one subject, got ", length(study$id))
  landmark <- unname(study$landmark)
  if (number(horizon, "horizon") <= landmark) fail("horizon must be after the landmark, ", landmark)
  forecast <- function(from, ...) {
    stats::predict(object, subjects, visits, seq(from, horizon, length.out = curve_points), landmark, level = level,
                   ...)
  }
  risk <- if (is.null(cause)) forecast(landmark) else forecast(landmark, type = "risk", cause = cause)
  shown <- if (is.null(marker)) object$design$markers else list(chosen_marker(object, marker))
  before <- side_by_side(length(shown) + 1)
  on.exit(graphics::par(before))
  span <- range(get_risk_origin(object), landmark, study$visits$time, horizon)
  panel <- function(band, limits, label, colour) {
    plot(span, limits, type = "n", xlab = object$design$time %||% "Time", ylab = label)
    draw_band(band$time, band$estimate, band$lower, band$upper, colour)
    graphics::abline(v = landmark, lty = 3)
  }
  for (one in shown) {
    band <- forecast(max(span[1], 0), type = "response", marker = one$label)
    # An expected value is for one trial and no offset.
    exposure <- function(role, otherwise) study$visits$covariates[[family_column(one, role)]] %||% otherwise
    y <- study$visits$markers[[match(one$label, names(object$design$markers))]]
    y <- y / exposure("trials", 1) / exp(exposure("offset", 0))
    panel(band, range(band$lower, band$upper, y, finite = TRUE), deparse1(one$response), marker_colour)
    graphics::points(study$visits$time, y, pch = 16)
  }
  panel(risk, 0:1, if (is.null(cause)) "Probability of no event" else paste("Risk of", cause), event_colour)
  invisible(risk)
}

plot_calibration <- function(object, landmark, horizon, ...) {
  result <- calibration(object, landmark, horizon, ...)
  before <- side_by_side(1)
  on.exit(graphics::par(before))
  plot(0:1, 0:1, type = "n", xlab = "Predicted risk", ylab = "Observed risk",
       main = sprintf("From %g to %g", landmark, horizon))
  graphics::abline(0, 1, lty = 2)
  curve <- result$curve
  draw_band(curve$predicted, curve$observed, curve$lower, curve$upper, event_colour)
  groups <- result$groups
  graphics::segments(groups$predicted, groups$lower, y1 = groups$upper)
  graphics::points(groups$predicted, groups$observed, pch = 16)
  invisible(result)
}
