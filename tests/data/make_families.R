# Writes family_visits.csv and family_fits.csv: mixed models of each family, without any event, by lme4 and glmmTMB.
suppressMessages({library(lme4); library(glmmTMB)})
set.seed(1)
d <- expand.grid(time = c(0, 0.5, 1, 2), id = 1:60)
eta <- 0.3 + 0.2 * d$time + rnorm(60, sd = 0.8)[d$id]
n <- nrow(d)
d$trials <- sample(2:8, n, TRUE)
d$log_days <- round(runif(n, -0.5, 1), 2)
d$logit <- rbinom(n, 1, plogis(eta))
d$probit <- rbinom(n, 1, pnorm(eta))
d$binomial <- rbinom(n, d$trials, plogis(eta))
d$poisson <- rpois(n, exp(eta + d$log_days))
d$negative_binomial <- rnbinom(n, size = 2, mu = exp(eta + d$log_days))
d$gamma <- signif(rgamma(n, 3, 3 / exp(eta)), 4)
d$beta <- signif(rbeta(n, 12 * plogis(eta), 12 * plogis(-eta)), 5)
write.csv(d, "family_visits.csv", row.names = FALSE, quote = FALSE)

tight <- glmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10), tolPwrss = 1e-12)
by_lme4 <- function(formula, family) {
  fit <- glmer(formula, d, family, nAGQ = 25, control = tight)
  c(fixef(fit), VarCorr(fit)$id[1], NaN, sqrt(vcov(fit)[2, 2]))
}
by_tmb <- function(formula, family, dispersion = identity) {
  fit <- glmmTMB(formula, d, family)
  c(fixef(fit)$cond, VarCorr(fit)$cond$id[1], dispersion(sigma(fit)), sqrt(vcov(fit)$cond[2, 2]))
}
fits <- rbind(
  logit = by_lme4(logit ~ time + (1 | id), binomial),
  probit = by_lme4(probit ~ time + (1 | id), binomial("probit")),
  binomial = by_lme4(cbind(binomial, trials - binomial) ~ time + (1 | id), binomial),
  poisson = by_lme4(poisson ~ time + offset(log_days) + (1 | id), poisson),
  negative_binomial = by_tmb(negative_binomial ~ time + offset(log_days) + (1 | id), nbinom2),
  gamma = by_tmb(gamma ~ time + (1 | id), Gamma("log"), function(s) 1 / s^2),
  beta = by_tmb(beta ~ time + (1 | id), beta_family))
colnames(fits) <- c("intercept", "slope", "variance", "dispersion", "slope_se")
write.csv(data.frame(family = rownames(fits), signif(fits, 8)), "family_fits.csv", row.names = FALSE, quote = FALSE, na = "NaN")
