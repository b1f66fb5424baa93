# Writes baseline_fits.csv: maxima for deaths in the PBC trial, by survreg or by optim on R's own distribution functions.
# Run it in this folder.
library(survival)
d <- read.csv("../../examples/data/pbc_subjects.csv")
y <- Surv(d$years, d$death)
knots <- log(c(0.1, 3, 12))
share <- (knots[3] - knots[2]) / (knots[3] - knots[1])
v <- function(x, n) pmax(x - knots[2], 0)^n - share * pmax(x - knots[1], 0)^n - (1 - share) * pmax(x - knots[3], 0)^n
t <- d$years
x <- log(t)
from_logs <- function(density, survival) list(log_h = density - survival, H = -survival)
forms <- list(
  log_logistic = function(p) from_logs(dlogis(x, p[1], exp(-p[2]), TRUE) - x, plogis(x, p[1], exp(-p[2]), FALSE, TRUE)),
  log_normal = function(p) from_logs(dlnorm(t, p[1], exp(p[2]), TRUE), plnorm(t, p[1], exp(p[2]), FALSE, TRUE)),
  generalised_gamma = function(p) {
    a <- 1 / p[3]^2
    u <- a * exp(p[3] * (x - p[1]) / exp(p[2]))
    from_logs(dgamma(u, a, log = TRUE) + log(u * abs(p[3]) / t) - p[2], pgamma(u, a, lower.tail = p[3] < 0, log.p = TRUE))
  },
  royston_parmar = function(p) {
    s <- p[1] + p[2] * x + p[3] * v(x, 3)
    list(log_h = s - x + log(p[2] + 3 * p[3] * v(x, 2)), H = exp(s))
  })
maximum <- function(form, start) {
  f <- function(p) with(forms[[form]](p), {
    eta <- p[length(p)] * d$drug
    -sum(d$death * (log_h + eta) - H * exp(eta))
  })
  for (i in 1:4) start <- suppressWarnings(optim(start, f, control = list(reltol = 1e-15, maxit = 9999)))$par
  error <- sqrt(diag(solve(optimHess(start, f, control = list(ndeps = rep(1e-4, length(start)))))))
  data.frame(family = form, drug = 1, log_likelihood = -f(start), first = start[1], error = error[1])
}
by_survreg <- function(form, dist) {
  fit <- survreg(y ~ 1, dist = dist)
  data.frame(family = form, drug = 0, log_likelihood = fit$loglik[1], first = coef(fit), error = sqrt(vcov(fit)[1, 1]))
}
write.csv(rbind(by_survreg("log_logistic", "loglogistic"), by_survreg("log_normal", "lognormal"),
                maximum("log_logistic", c(2, 0, 0)), maximum("log_normal", c(2, 0, 0)),
                maximum("generalised_gamma", c(2, 0, 0.8, 0)), maximum("royston_parmar", c(-2, 1, 0, 0))),
          "baseline_fits.csv", row.names = FALSE, quote = FALSE)
