# Writes reporting.csv, for the PBC trial without markers, from R's survival, glm and nlme.
library(survival)
library(nlme)
d <- read.csv("../../examples/data/pbc_subjects.csv")
d$centre <- d$id %% 20
d$band <- factor(findInterval(d$age, c(45, 55)))
d$weight <- 1 + d$id %% 3
values <- c()

# survreg's coefficients are -gamma * scale, and its last parameter is log(scale).
gammas <- function(fit) {
  slopes <- coef(fit)[-1]
  jacobian <- cbind(0, -diag(length(slopes)), slopes) / fit$scale
  list(estimate = -slopes / fit$scale, covariance = jacobian %*% vcov(fit) %*% t(jacobian))
}
errors <- function(fit) setNames(sqrt(diag(gammas(fit)$covariance)), names(coef(fit))[-1])
wald <- function(fit, contrasts, null = 0) {
  gap <- contrasts %*% gammas(fit)$estimate - null
  drop(t(gap) %*% solve(contrasts %*% gammas(fit)$covariance %*% t(contrasts), gap))
}
form <- Surv(years, death) ~ drug + age + female
clustered <- survreg(form, d, cluster = centre, robust = TRUE)
weighted <- survreg(form, d, weights = weight)  # Its own robust = TRUE leaves the weights out of the scores.
weighted$var <- crossprod(d$weight * resid(weighted, "dfbeta", weighted = FALSE))
values <- c(values, robust = errors(survreg(form, d, robust = TRUE)), clustered = errors(clustered),
            weighted = errors(weighted),
            wald.pair = wald(survreg(form, d), diag(3)[c(1, 3), ]), wald.clustered = wald(clustered, diag(3)),
            wald.contrasts = wald(survreg(form, d), rbind(c(1, 0, -1), c(0, 10, 1)), c(0.2, 0.5)),
            wald.factor = wald(survreg(Surv(years, death) ~ drug + band, d), diag(3)[2:3, ]))

# A Weibull of a given shape is a Poisson regression, so its profiles are glm's deviances.
bounds <- function(loglik, range) {
  top <- optimize(loglik, range, maximum = TRUE, tol = 1e-9)
  gap <- function(x) 2 * (top$objective - loglik(x)) - qchisq(0.95, 1)
  c(lower = uniroot(gap, c(range[1], top$maximum), tol = 1e-9)$root,
    upper = uniroot(gap, c(top$maximum, range[2]), tol = 1e-9)$root)
}
at_shape <- function(log_rho, form, fixed = 0) {
  d$known <- exp(log_rho) * log(d$years) + fixed
  fit <- glm(form, poisson, d, offset = known, control = list(epsilon = 1e-12))
  as.numeric(logLik(fit)) + sum(d$death * (log_rho - log(d$years)))
}
over_shape <- function(...) optimize(at_shape, c(-1, 1), ..., maximum = TRUE, tol = 1e-9)$objective
values <- c(values, log_rho = bounds(function(x) at_shape(x, death ~ drug + age + female), c(-1, 1)),
            female = bounds(function(x) over_shape(death ~ drug + age, x * d$female), c(-2, 1)),
            log_lambda = bounds(function(x) over_shape(death ~ 0 + drug + age + female, x), c(-8, -2)))

# A Weibull's log-hazard is linear in (1, log t, covariates), so a score test needs only integrals of the hazard. These
# are by the midpoint rule in u, where t = years * u^3. The statistic is that of time and a term times time together,
# less that of time alone. The robust one has the variance of the clusters' efficient scores.
null <- survreg(Surv(years, death) ~ drug + age + band, d)
z <- model.matrix(null)
u <- (1:2000 - 0.5) / 2000
who <- rep(seq_len(nrow(d)), each = length(u))
t <- d$years[who] * u^3
mass <- exp(-drop(z %*% coef(null))[who] / null$scale) * t^(1 / null$scale) / null$scale * 3 / u / length(u)
columns <- function(z, t) cbind(log(t), z, z * t)
x <- columns(z[who, ], t)
scores <- d$death * columns(z, d$years) - rowsum(mass * x, who)
information <- crossprod(x, mass * x)
nuisance <- 1:7
rao <- function(k) drop(colSums(scores)[k] %*% solve(information[k, k], colSums(scores)[k]))
terms <- list(ph.drug = 8, ph.age = 9, ph.band = 10:11, ph.global = 8:11)
efficient <- rowsum(scores[, 8:11] - scores[, nuisance] %*% solve(information[nuisance, nuisance], information[nuisance, 8:11]), d$centre)
values <- c(values, sapply(terms, function(k) rao(c(nuisance, k)) - rao(nuisance)),
            ph.clustered = drop(colSums(efficient) %*% solve(crossprod(efficient), colSums(efficient))))
print(cox.zph(coxph(Surv(years, death) ~ drug + age + band, d), transform = "identity"))  # For comparison.

# A marker without a link is a mixed model. Here it has a random intercept, and the first 40 patients.
seen <- subset(read.csv("../../examples/data/pbc_visits.csv"), id <= 40)
seen$y <- log(seen$bilirubin)
mixed <- function(sigma2, variance) {
  root <- chol(sigma2 * diag(nrow(seen)) + variance * outer(seen$id, seen$id, "=="))
  white <- backsolve(root, cbind(seen$y, 1, seen$year), transpose = TRUE)
  -sum(log(diag(root))) - sum(lm.fit(white[, -1], white[, 1])$residuals^2) / 2
}
best <- function(f) optimize(f, c(0.05, 5), maximum = TRUE, tol = 1e-9)$objective
values <- c(values, variance = bounds(function(x) best(function(s) mixed(s, x)), c(0.2, 4)),
            sigma = bounds(function(x) best(function(v) mixed(x^2, v)), c(0.3, 1)))
slopes <- lme(y ~ year, seen, ~ year | id, method = "ML", control = list(tolerance = 1e-10, msTol = 1e-12, niterEM = 500))
# With a random slope too. Given the covariance, x has log sigma, the log of the intercept's SD, and the log of the
# variance that is left to the slope.
at_covariance <- function(covariance) {
  loglik <- function(x) {
    D <- matrix(c(exp(2 * x[2]), covariance, covariance, covariance^2 / exp(2 * x[2]) + exp(x[3])), 2)
    parts <- lapply(split(seen[c("y", "year")], seen$id), function(one) {
      z <- cbind(1, one$year)
      root <- chol(exp(2 * x[1]) * diag(nrow(z)) + z %*% D %*% t(z))
      cbind(backsolve(root, cbind(one$y, z), transpose = TRUE), log(diag(root)))
    })
    white <- do.call(rbind, parts)
    -sum(white[, 4]) - sum(lm.fit(white[, 2:3], white[, 1])$residuals^2) / 2
  }
  optim(c(-1, 0, -3), loglik, method = "BFGS", control = list(fnscale = -50, reltol = 1e-13))$value
}
values <- c(values, covariance = bounds(at_covariance, c(-0.15, 0.3)))
row <- 10
values <- c(values, residual.subject = unname(resid(slopes, type = "pearson")[row]),
            residual.population = unname(resid(slopes, level = 0)[row]) /
              sqrt(getVarCov(slopes, "2", type = "marginal")[[1]][row - 2, row - 2]))

write.csv(data.frame(name = names(values), value = signif(values, 10)), "reporting.csv", row.names = FALSE, quote = FALSE)
